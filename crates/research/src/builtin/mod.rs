//! The analyst that needs no model: it plans by rule, ranks with BM25, and reports in quotations.

mod chain;
mod excerpt;
pub(crate) mod focus;
mod lookup;
mod planner;
mod researcher;
pub(crate) mod rewording;
mod survey;

use inquiro_core::Notice;
use inquiro_core::report::{Draft, DraftClaim};
use inquiro_core::step::{Outcome, Work};

use crate::{Analyst, Brief, Port};

pub struct Builtin;

#[async_trait::async_trait]
impl Analyst for Builtin {
    fn name(&self) -> &'static str {
        "builtin"
    }

    async fn run(&self, work: Work, brief: &Brief, port: &dyn Port) -> Result<Outcome, Notice> {
        Ok(match work {
            Work::Plan => Outcome::Planned(planner::plan(&brief.request)),
            Work::Research(assignment) => {
                Outcome::Researched(researcher::research(&assignment, brief, port).await)
            }
            Work::Write { topics, conclusion } => {
                // Without the reader a short answer is only a guess, fit to search with but not to print.
                let answer = conclusion.filter(|finding| !finding.is_answer_guessed);
                let answer = answer.and_then(|finding| {
                    Some(DraftClaim { text: finding.answer.clone()?, ..DraftClaim::of(&finding) })
                });
                Outcome::Written(Draft { is_quotations: true, answer, ..Draft::of_topics(&topics) })
            }
            Work::Evaluate { .. } => Outcome::Evaluated(None),
            Work::ProposeQueries { gaps } => {
                Outcome::Proposed(gaps.iter().map(|gap| rewording::alternatives(&gap.question)).collect())
            }
            // A draft from a model's worker, which this one took over, has claims that only a model can check.
            Work::Check { draft, .. } if !draft.is_quotations => Outcome::Checked(Draft::default()),
            Work::Check { draft, .. } => Outcome::Checked(draft),
        })
    }
}

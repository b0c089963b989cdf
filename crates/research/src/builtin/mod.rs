//! The analyst that needs no model: it plans by rule, ranks with BM25, and reports in quotations.

mod excerpt;
mod focus;
mod planner;
mod researcher;
pub(crate) mod rewording;
mod survey;

use inquiro_core::Notice;
use inquiro_core::report::Draft;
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
            Work::Write { topics } => {
                Outcome::Written(Draft { is_quotations: true, ..Draft::of_topics(&topics) })
            }
            Work::Evaluate { .. } => Outcome::Evaluated(None),
            Work::ProposeQueries { gaps } => {
                Outcome::Proposed(gaps.iter().map(|gap| rewording::alternatives(&gap.question)).collect())
            }
            // A draft from a model's worker, which this one took over, has claims that only a model can check.
            Work::Check { draft } if !draft.is_quotations => Outcome::Checked(Draft::default()),
            Work::Check { draft } => Outcome::Checked(draft),
        })
    }
}

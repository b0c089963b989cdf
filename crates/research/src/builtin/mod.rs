//! The analyst that needs no model: it plans by rule, ranks with BM25, and reports in quotations.

mod aspect;
mod chain;
mod digest;
mod excerpt;
mod facets;
pub(crate) mod focus;
mod goals;
mod lookup;
mod objections;
mod planner;
mod researcher;
pub(crate) mod rewording;
mod rows;
mod survey;

use inquiro_core::Notice;
use inquiro_core::report::Draft;
use inquiro_core::step::{Critique, Outcome, Work};

use crate::scout::scout;
use crate::{Analyst, Brief, Port, compute};

pub struct Builtin;

#[async_trait::async_trait]
impl Analyst for Builtin {
    fn name(&self) -> &'static str {
        "builtin"
    }

    async fn run(&self, work: Work, brief: &Brief, port: &dyn Port) -> Result<Outcome, Notice> {
        Ok(match work {
            Work::Plan(planning) if planning.reason.is_some() => {
                Outcome::Planned(Some(planner::plan_again(brief, &planning)))
            }
            Work::Plan(_) => {
                Outcome::Planned(planner::plan(&brief.request, &brief.commission, &scout(brief, port).await))
            }
            Work::ChooseGoal(agenda) => Outcome::Chose(goals::choose(&agenda)),
            // It has only lint to go by, and would plan the same again, so a doubt goes to a person.
            Work::Critique { warnings, .. } => {
                Outcome::Critiqued(warnings.is_empty().then(|| Critique { objections: vec![] }))
            }
            Work::WriteScript(_) => {
                return Err(Notice::new("no_script", "it has no `script`, and only a model can write one"));
            }
            Work::Compute { assignment, is_written } => {
                Outcome::Researched(compute::run(&assignment, is_written, brief, port).await)
            }
            Work::Conclude(assignment) => Outcome::Researched(goals::conclude(&assignment)),
            Work::Research(assignment) => {
                Outcome::Researched(researcher::research(&assignment, brief, port).await)
            }
            Work::Write { topics, conclusion } => Outcome::Written(digest::write(&topics, conclusion, brief)),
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

//! The analyst that needs no model: it plans by rule, ranks with BM25, and reports in quotations.

mod aspect;
mod chain;
mod constraints;
mod digest;
mod excerpt;
mod facets;
mod goals;
mod lookup;
mod nearest;
mod objections;
mod planner;
mod researcher;
mod rewording;
mod rows;
mod summary;
mod survey;

use inquiro_evidence::Notice;
use inquiro_workflow::step::{Critique, Outcome, Work};

use crate::preview::preview;
use crate::{Analyst, JobContext, Port, comparison, compute};

pub struct Builtin;

#[async_trait::async_trait]
impl Analyst for Builtin {
    fn name(&self) -> &'static str {
        inquiro_workflow::job::BUILTIN
    }

    async fn run(&self, work: Work, job: &JobContext, port: &dyn Port) -> Result<Outcome, Notice> {
        Ok(match work {
            Work::Understand(_) => Outcome::Understood(None),
            Work::WriteFromThread { topics, .. } => Outcome::Written(digest::write(&topics, None, job)),
            Work::Plan(planning) if planning.reason.is_some() => {
                Outcome::Planned(Some(planner::plan_again(job, &planning)))
            }
            Work::Plan(_) => {
                Outcome::Planned(planner::plan(&job.request, &job.report_spec, &preview(job, port).await))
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
                Outcome::Researched(compute::run(&assignment, is_written, job, port).await)
            }
            Work::Conclude(assignment) => Outcome::Researched(goals::conclude(&assignment)),
            Work::Research(assignment) => {
                Outcome::Researched(researcher::research(&assignment, job, port).await)
            }
            Work::Write { topics, conclusion, .. } => {
                Outcome::Written(digest::write(&topics, conclusion, job))
            }
            Work::Compare { earlier, current } => comparison::look_up(earlier, current, port).await,
            Work::Evaluate { .. } => Outcome::Evaluated(None),
            Work::ProposeQueries { gaps } => {
                Outcome::Proposed(gaps.iter().map(|gap| rewording::alternatives(&gap.question)).collect())
            }
            // A draft from a model's worker, which this one took over, has claims that only a model can check.
            Work::Check { draft, topics, .. } if !draft.is_quotations => {
                Outcome::Checked(digest::write(&topics, None, job))
            }
            Work::Check { draft, .. } => Outcome::Checked(*draft),
        })
    }
}

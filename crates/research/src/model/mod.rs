//! The analyst that uses chat models. Each role proposes; code checks what it proposed.

mod analysis;
mod ask;
mod checker;
mod claims;
mod composer;
mod critic;
mod evaluator;
mod findings;
mod goals;
mod planner;
mod programmer;
mod reading;
mod researcher;
mod reviewer;
mod verifier;
mod writer;

use std::collections::HashMap;

use inquiro_evidence::Notice;
use inquiro_workflow::budget::Role;
use inquiro_workflow::step::{Outcome, Work};

use crate::{Analyst, JobContext, Port, compute};
use ask::RoleContext;

pub struct ModelAnalyst {
    /// The context window of each role's model, in tokens.
    pub windows: HashMap<Role, u64>,
    /// Added to every cap on output, for models that think before they answer.
    pub reasoning_tokens: u64,
}

#[async_trait::async_trait]
impl Analyst for ModelAnalyst {
    fn name(&self) -> &'static str {
        "model"
    }

    async fn run(&self, work: Work, job: &JobContext, port: &dyn Port) -> Result<Outcome, Notice> {
        let role = &RoleContext { job, port, analyst: self };
        Ok(match work {
            Work::Plan(planning) => Outcome::Planned(planner::plan(role, &planning).await?),
            Work::ChooseGoal(agenda) => Outcome::Chose(goals::choose(role, &agenda).await?),
            Work::Critique { checklist, warnings } => {
                Outcome::Critiqued(critic::critique(role, &checklist, &warnings).await)
            }
            Work::WriteScript(assignment) => programmer::write(role, &assignment).await,
            Work::Compute { assignment, is_written } => {
                Outcome::Researched(compute::run(&assignment, is_written, job, port).await)
            }
            Work::Conclude(assignment) => Outcome::Researched(goals::conclude(role, &assignment).await),
            Work::Research(assignment) => Outcome::Researched(researcher::research(role, &assignment).await),
            Work::Write { topics, .. } => Outcome::Written(composer::draft(role, &topics).await),
            Work::Evaluate { synthesis, open_questions } => {
                Outcome::Evaluated(evaluator::evaluate(role, &synthesis, &open_questions).await)
            }
            Work::ProposeQueries { gaps } => Outcome::Proposed(evaluator::propose_queries(role, &gaps).await),
            Work::Check { draft, topics, open_questions } => {
                Outcome::Checked(composer::finish(role, draft, &topics, &open_questions).await)
            }
        })
    }
}

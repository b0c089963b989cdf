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

use inquiro_core::Notice;
use inquiro_core::budget::Role;
use inquiro_core::step::{Outcome, Work};

use crate::{Analyst, Brief, Port, compute};
use ask::Desk;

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

    async fn run(&self, work: Work, brief: &Brief, port: &dyn Port) -> Result<Outcome, Notice> {
        let desk = &Desk { brief, port, analyst: self };
        Ok(match work {
            Work::Plan(planning) => Outcome::Planned(planner::plan(desk, &planning).await?),
            Work::ChooseGoal(agenda) => Outcome::Chose(goals::choose(desk, &agenda).await?),
            Work::Critique { checklist, warnings } => {
                Outcome::Critiqued(critic::critique(desk, &checklist, &warnings).await)
            }
            Work::WriteScript(assignment) => programmer::write(desk, &assignment).await,
            Work::Compute { assignment, is_written } => {
                Outcome::Researched(compute::run(&assignment, is_written, brief, port).await)
            }
            Work::Conclude(assignment) => Outcome::Researched(goals::conclude(desk, &assignment).await),
            Work::Research(assignment) => Outcome::Researched(researcher::research(desk, &assignment).await),
            Work::Write { topics, .. } => Outcome::Written(composer::draft(desk, &topics).await),
            Work::Evaluate { synthesis, open_questions } => {
                Outcome::Evaluated(evaluator::evaluate(desk, &synthesis, &open_questions).await)
            }
            Work::ProposeQueries { gaps } => Outcome::Proposed(evaluator::propose_queries(desk, &gaps).await),
            Work::Check { draft, topics, open_questions } => {
                Outcome::Checked(composer::finish(desk, draft, &topics, &open_questions).await)
            }
        })
    }
}

//! The analyst that uses chat models. Each role proposes; code checks what it proposed.

mod agent;
mod ask;
mod critic;
mod evaluator;
mod follow_up;
mod goals;
mod planner;
mod programmer;
mod schema;
mod second_answer;
mod verifier;
mod write;

use std::collections::HashMap;

use inquiro_evidence::Notice;
use inquiro_report::DraftClaim;
use inquiro_workflow::budget::Role;
use inquiro_workflow::step::{Outcome, Work};

use crate::{Analyst, CallError, JobContext, Port, Profile, comparison, compute};
use ask::RoleContext;
use write::Writer;

pub struct ModelAnalyst {
    pub profiles: HashMap<Role, Profile>,
}

impl ModelAnalyst {
    /// What the verifier makes of one fact of a report. The outer error says that no verdict could be had.
    pub async fn verify(
        &self,
        claim: &DraftClaim,
        job: &JobContext,
        port: &dyn Port,
    ) -> Result<Result<(), Notice>, CallError> {
        let role = RoleContext { job, port, profiles: &self.profiles };
        verifier::verify(&role, &[verifier::Statement::of(claim)], "").await.remove(0)
    }
}

#[async_trait::async_trait]
impl Analyst for ModelAnalyst {
    fn name(&self) -> &'static str {
        "model"
    }

    async fn run(&self, work: Work, job: &JobContext, port: &dyn Port) -> Result<Outcome, Notice> {
        let role = &RoleContext { job, port, profiles: &self.profiles };
        Ok(match work {
            Work::Understand(conversation) => {
                Outcome::Understood(follow_up::understand(role, &conversation).await)
            }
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
            Work::Research(assignment) => Outcome::Researched(agent::research(role, &assignment).await),
            Work::Write { topics, open_questions, .. } => {
                Outcome::Written(Writer::new(role, &topics, &open_questions).draft().await)
            }
            Work::WriteFromThread { topics, earlier, open_questions } => Outcome::Written(
                Writer::new(role, &topics, &open_questions).at_once(earlier.as_deref()).await,
            ),
            Work::Compare { earlier, current } => comparison::look_up(earlier, current, port).await,
            Work::Evaluate { synthesis, open_questions } => {
                Outcome::Evaluated(evaluator::evaluate(role, &synthesis, &open_questions).await)
            }
            Work::ProposeQueries { gaps } => Outcome::Proposed(evaluator::propose_queries(role, &gaps).await),
            Work::Check { draft, topics, open_questions } => {
                Outcome::Checked(Writer::new(role, &topics, &open_questions).finish(*draft).await)
            }
        })
    }
}

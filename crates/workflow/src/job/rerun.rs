//! A new job from the plan of an earlier one.

use std::time::Duration;

use inquiro_evidence::{Code, Label, Notice};
use serde::Deserialize;
use utoipa::ToSchema;

use super::planning::FOLLOW_UP;
use super::state::Obstacle;
use super::{Inheritance, Job, Subtask};
use crate::Timestamp;
use crate::budget::Budget;
use crate::limits::Limits;
use crate::plan::{PlanInput, Strategy};
use crate::request::JobRequest;

/// With no field given, the plan runs as it was, and only what failed, was skipped or is out of date is done again.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rerun {
    /// The edited plan.
    pub plan: Option<PlanInput>,
    /// A follow-up question. The planner adds what the earlier findings leave open.
    pub query: Option<String>,
    /// Ids of subtasks to run again although nothing about them has changed.
    pub refresh: Vec<String>,
    /// Sets `sources.share_with_web` for the new job.
    pub share_with_web: bool,
    /// Each cap that is given takes the place of the earlier job's.
    pub budget: Budget,
}

impl Job {
    /// What was read on the web is reused for as long as `page_cache`.
    pub fn rerun(
        &self,
        rerun: Rerun,
        limits: &Limits,
        analyst: &str,
        page_cache: Duration,
        now: Timestamp,
    ) -> Result<Self, Notice> {
        if !self.state.status.has_ended() {
            return Err(Notice::of(
                Code::WrongStatus,
                format!("the job is {}; it can be run again once it has ended", self.state.status),
            ));
        }
        if let Some(unknown) =
            rerun.refresh.iter().find(|id| self.subtasks.iter().all(|subtask| subtask.spec.id != **id))
        {
            return Err(Notice::new(
                "invalid_request",
                format!("`refresh` names `{unknown}`, which is no subtask of the job"),
            ));
        }
        let request = self.request_for(&rerun);
        request.validate(limits)?;
        let mut job = Self::accept(request, analyst, now)?;
        self.pass_on_plan(&mut job);
        job.plan.follow_up = rerun
            .query
            .filter(|_| !job.subtasks.is_empty())
            .map(|_| Obstacle { subtask: None, reason: FOLLOW_UP.into() });
        if analyst == self.state.analyst {
            job.inheritance = Inheritance::Results(self.reusable(&rerun.refresh, page_cache));
        }
        job.changes.plan = true;
        Ok(job)
    }

    fn request_for(&self, rerun: &Rerun) -> JobRequest {
        let own = self.subtasks.iter().filter(|subtask| subtask.is_planned() && !self.is_challenge(subtask));
        let own = PlanInput { subtasks: own.map(|subtask| subtask.spec.clone()).collect() };
        let edited = rerun.plan.as_ref().map(|plan| self.following_edits(plan));
        let plan = edited.or(Some(own).filter(|plan| !plan.subtasks.is_empty() && !self.has_partial_plan()));
        let strategy = match self.request.strategy {
            same if plan.is_none() || same == Strategy::Sequential => same,
            _ => Strategy::Auto,
        };
        let mut request = JobRequest {
            strategy,
            plan,
            batch: None,
            parent: None,
            query: self.own_words().into(),
            budget: rerun.budget.or(self.request.budget),
            ..(*self.request).clone()
        };
        if rerun.share_with_web {
            request.sources.get_or_insert_default().share_with_web = true;
        }
        if let Some(follow_up) = rerun.query.clone() {
            let earlier = format!("This follows up on: {}", std::mem::replace(&mut request.query, follow_up));
            request.context =
                Some(request.context.into_iter().chain([earlier]).collect::<Vec<_>>().join("\n"));
        }
        request
    }

    /// What belongs to a plan beside its subtasks, as far as it still holds for the plan of `job`.
    fn pass_on_plan(&self, job: &mut Self) {
        let is_unchanged = |name: &String| {
            let asked = |job: &Self| job.attempts(name).next().map(|first| first.spec.description.clone());
            asked(job).is_some_and(|description| asked(self) == Some(description))
        };
        let superseded = self.plan.superseded.clone().filter(is_unchanged);
        // The objective of an incremental job. The gaps that an evaluator named have no planned subtask.
        let named = self.plan.named_gaps.iter().filter(|gap| job.attempts(&gap.name).next().is_some());
        (job.plan.named_gaps, job.plan.superseded) = (named.cloned().collect(), superseded);
        let specs: Vec<_> = job.subtasks.iter().map(|subtask| subtask.spec.clone()).collect();
        job.plan.grid = self.plan.grid.clone().and_then(|grid| grid.following(&specs));
        (job.plan.left_out, job.plan.guidance) = (self.plan.left_out.clone(), self.plan.guidance.clone());
        // Words that a model wrote do not become a person's by being sent back.
        for subtask in &mut job.subtasks {
            let has_script = |old: &&Subtask| old.run.wrote_script && old.spec.script == subtask.spec.script;
            let has_words =
                |old: &&Subtask| has_script(old) || old.spec.description == subtask.spec.description;
            let labels =
                self.subtasks.iter().filter(|old| old.is_planned()).filter(has_words).map(|old| old.label);
            subtask.label = labels.fold(subtask.label, Label::max);
            subtask.run.wrote_script = self.subtasks.iter().any(|old| has_script(&old));
        }
    }
}

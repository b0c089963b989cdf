//! A new job that takes over each result of an earlier one whose definition and inputs are unchanged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::state::Obstacle;
use super::{Job, Run, Subtask, SubtaskStatus};
use crate::plan::{PlanInput, SubtaskKind, SubtaskSpec};
use crate::request::{JobRequest, Limits, Strategy};
use crate::{Notice, Timestamp};

/// With no field given, the plan runs as it was, and only what failed or was skipped is done again.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rerun {
    /// The edited plan.
    pub plan: Option<PlanInput>,
    /// A follow-up question. The planner adds what the earlier findings leave open.
    pub query: Option<String>,
    /// Ids of subtasks to run again although nothing about them has changed.
    pub refresh: Vec<String>,
}

/// A finished subtask of an earlier job, and the inputs that it had.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Heirloom {
    subtask: Subtask,
    inputs: BTreeMap<String, Value>,
}

impl Job {
    pub fn rerun(
        &self,
        rerun: Rerun,
        limits: &Limits,
        analyst: &str,
        now: Timestamp,
    ) -> Result<Self, Notice> {
        if !self.state.status.has_ended() {
            return Err(Notice::new(
                "wrong_status",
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
        let own = self.subtasks.iter().filter(|subtask| subtask.parent.is_none());
        let own = own.filter(|subtask| rerun.query.is_none() || !self.is_challenge(subtask));
        let own = PlanInput { subtasks: own.map(|subtask| subtask.spec.clone()).collect() };
        let plan = rerun.plan.clone().or(Some(own).filter(|plan| !plan.subtasks.is_empty()));
        let keeps_strategy = plan.is_none() || self.request.strategy == Strategy::Sequential;
        let mut request = JobRequest {
            strategy: if keeps_strategy { self.request.strategy } else { Strategy::Auto },
            plan,
            batch: None,
            ..(*self.request).clone()
        };
        if let Some(follow_up) = rerun.query.clone() {
            let earlier = format!("This follows up on: {}", std::mem::replace(&mut request.query, follow_up));
            request.context =
                Some(request.context.into_iter().chain([earlier]).collect::<Vec<_>>().join("\n"));
        }
        request.validate(limits)?;
        let mut job = Self::accept(request, analyst, now)?;
        let is_produced =
            |name: &String| job.subtasks.iter().any(|subtask| subtask.spec.produces.contains(name));
        let grid = self.plan.grid.clone().filter(|grid| grid.products.iter().flatten().all(is_produced));
        let named_gaps: Vec<_> =
            self.plan.named_gaps.iter().filter(|gap| is_produced(&gap.name)).cloned().collect();
        job.plan.superseded = self.plan.superseded.clone().filter(is_produced);
        job.plan.challenge = self
            .plan
            .challenge
            .clone()
            .filter(|id| job.subtasks.iter().any(|subtask| subtask.spec.id == *id));
        (job.plan.grid, job.plan.named_gaps, job.plan.guidance) =
            (grid, named_gaps, self.plan.guidance.clone());
        job.plan.follow_up = rerun.query.filter(|_| !job.subtasks.is_empty()).map(|_| Obstacle {
            subtask: None,
            reason: "The question follows up on earlier research. Plan only what that has not found.".into(),
        });
        // A model's script stays under the guard that a person's is spared.
        for subtask in &mut job.subtasks {
            let is_same = |old: &Subtask| old.run.wrote_script && old.spec.script == subtask.spec.script;
            subtask.run.wrote_script = self.subtasks.iter().any(is_same);
        }
        job.inheritance = self.heirlooms(&rerun.refresh);
        job.changes.plan = true;
        Ok(job)
    }

    fn heirlooms(&self, refresh: &[String]) -> Vec<Heirloom> {
        let refreshed: Vec<&Subtask> =
            self.subtasks.iter().filter(|subtask| refresh.contains(&subtask.spec.id)).collect();
        // A later try for the same product goes with it.
        let is_refreshed = |subtask: &Subtask| {
            refreshed
                .iter()
                .any(|own| own.spec.produces.iter().any(|name| subtask.spec.produces.contains(name)))
        };
        let is_kept = |subtask: &&Subtask| {
            let ran_its_course = subtask.status == SubtaskStatus::Done
                || subtask.run.reason.as_ref().is_some_and(|reason| reason.code == "unanswered");
            ran_its_course
                && subtask.spec.for_each.is_none()
                && !std::iter::successors(Some(*subtask), |child| self.parent_of(child)).any(is_refreshed)
        };
        let heirloom =
            |subtask: &Subtask| Heirloom { subtask: subtask.clone(), inputs: self.fingerprint(subtask) };
        self.subtasks.iter().filter(is_kept).map(heirloom).collect()
    }

    /// The values that a subtask works from. For a group those include what its own subtasks found.
    fn fingerprint(&self, subtask: &Subtask) -> BTreeMap<String, Value> {
        let inner = self.children(subtask).flat_map(|child| &child.spec.produces);
        let inner = inner.map(|name| (format!("/{name}"), self.value(name).unwrap_or_default()));
        self.inputs(subtask).into_iter().map(|input| (input.name, input.value)).chain(inner).collect()
    }

    pub(super) fn heirloom_for(&self, subtask: &Subtask) -> Option<&Subtask> {
        // A child's id holds its place in a list, which may have moved.
        let definition = |spec: &SubtaskSpec, is_child: bool| SubtaskSpec {
            id: String::new(),
            produces: if is_child && spec.produces.len() == 1 { vec![] } else { spec.produces.clone() },
            dependencies: vec![],
            priority: None,
            ..spec.clone()
        };
        if self.inheritance.is_empty() || subtask.spec.kind == SubtaskKind::Group && !subtask.run.is_expanded
        {
            return None;
        }
        let (own, is_child) = (definition(&subtask.spec, subtask.parent.is_some()), subtask.parent.is_some());
        let mut alike = self.inheritance.iter().filter(|old| {
            old.subtask.spec.description == own.description && definition(&old.subtask.spec, is_child) == own
        });
        alike.find(|old| old.inputs == self.fingerprint(subtask)).map(|old| &old.subtask)
    }

    pub(super) fn reuse(&mut self, position: usize, old: Subtask) {
        let subtask = self.subtask_mut(position);
        let own = subtask.spec.clone();
        let renamed = |name: String| {
            old.spec
                .produces
                .iter()
                .position(|old| *old == name)
                .and_then(|at| own.produces.get(at))
                .cloned()
                .unwrap_or(name)
        };
        subtask.findings = old.findings;
        for finding in &mut subtask.findings {
            (finding.subtask, finding.requirement) =
                (own.id.clone(), renamed(std::mem::take(&mut finding.requirement)));
        }
        subtask.run = Run {
            outputs: old.run.outputs.into_iter().map(|(name, value)| (renamed(name), value)).collect(),
            values: old.run.values.into_iter().map(|(name, value)| (renamed(name), value)).collect(),
            queries: old.run.queries,
            sources: old.run.sources,
            is_reused: true,
            ..std::mem::take(&mut subtask.run)
        };
        self.end_subtask(position, old.status, old.run.reason);
    }
}

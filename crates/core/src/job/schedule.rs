//! The scheduler: which subtasks start now, which are skipped, and when a round is over.

use std::cmp::Reverse;

use serde_json::json;

use super::requirements::MIN_SOURCES;
use super::{Job, Stage, Subtask, SubtaskStatus};
use crate::Notice;
use crate::evidence::{Finding, independent_sources};
use crate::plan::template;
use crate::step::{Assignment, CutShort, Input, Research, Step, StepId, Work};
use crate::text::shorten;

pub(super) const MISSING_INPUT: &str = "missing_input";

pub(super) fn unanswered() -> Notice {
    Notice::new("unanswered", "no passage that was found answers it")
}

impl Job {
    pub(super) fn schedule(&mut self) -> Vec<Step> {
        self.skip_hopeless();
        let unfinished = || self.subtasks.iter().filter(|subtask| !subtask.status.has_ended());
        let Some(open_wave) = unfinished().map(|subtask| subtask.wave).min() else {
            return self.end_round();
        };
        let running = unfinished().filter(|subtask| subtask.status == SubtaskStatus::Running).count();
        let mut ready: Vec<usize> = unfinished()
            .filter(|subtask| self.is_ready(subtask))
            .filter(|subtask| !self.request.strict_waves || subtask.wave == open_wave)
            .map(|subtask| subtask.position)
            .collect();
        ready.sort_by_key(|position| Reverse(self.graph.remaining_chain(*position)));
        ready.truncate(self.request.max_parallel().saturating_sub(running));
        ready.into_iter().map(|position| self.start_subtask(position)).collect()
    }

    fn is_ready(&self, subtask: &Subtask) -> bool {
        subtask.status == SubtaskStatus::Pending
            && self.graph.waits_for(subtask.position).all(|earlier| self.subtasks[earlier].status.has_ended())
    }

    /// Goes in graph order, so that one pass skips a whole chain.
    fn skip_hopeless(&mut self) {
        let halt = self.halt();
        for position in self.graph.order().to_vec() {
            let subtask = &self.subtasks[position];
            let reason = match halt {
                Some(halt) if subtask.status == SubtaskStatus::Pending => Some(halt.notice()),
                None if self.is_ready(subtask) => self.lack_of_inputs(subtask),
                _ => None,
            };
            if reason.is_some() {
                self.end_subtask(position, SubtaskStatus::Skipped, reason);
            }
        }
    }

    fn missing_inputs(&self, subtask: &Subtask) -> Vec<String> {
        subtask.spec.consumes.iter().filter(|name| self.product(name).is_none()).cloned().collect()
    }

    fn lack_of_inputs(&self, subtask: &Subtask) -> Option<Notice> {
        let missing = self.missing_inputs(subtask);
        let is_hopeless = !missing.is_empty()
            && (missing.len() == subtask.spec.consumes.len()
                || template::names(&subtask.spec.description).any(|name| missing.iter().any(|m| m == name)));
        is_hopeless.then(|| {
            Notice::new(MISSING_INPUT, format!("it needs {}, which was not found", missing.join(", ")))
        })
    }

    fn start_subtask(&mut self, position: usize) -> Step {
        let (now, question) = (self.state.updated_at, self.question(position));
        let subtask = self.subtask_mut(position);
        subtask.status = SubtaskStatus::Running;
        subtask.run.started_at = Some(now);
        let data = json!({"id": subtask.spec.id, "wave": subtask.wave, "question": shorten(&question, 300)});
        self.log("subtask.started", data);
        self.research_step(position)
    }

    pub(super) fn research_step(&self, position: usize) -> Step {
        let subtask = &self.subtasks[position];
        let input = |name: &String| {
            let (producer, value) = self.product(name)?;
            let finding = producer.verified_findings().find(|finding| finding.requirement == *name)?;
            Some(Input { name: name.clone(), value: value.to_owned(), finding: finding.clone() })
        };
        let is_challenge = self.is_challenge(subtask);
        let target = subtask.spec.target_gap.as_deref();
        let earlier = self.subtasks[..position]
            .iter()
            .filter(|other| is_challenge || other.iteration < subtask.iteration);
        let known: Vec<Finding> = (earlier.flat_map(Subtask::verified_findings))
            .filter(|finding| {
                is_challenge || target.is_some_and(|name| name == MIN_SOURCES || name == finding.requirement)
            })
            .cloned()
            .collect();
        let quotas = subtask.spec.produces.iter().map(|name| self.quota(name, &self.question(position)));
        let quota = quotas.max_by_key(|quota| (quota.sources, quota.findings)).unwrap_or_default();
        let wants_other_sources = target == Some(MIN_SOURCES)
            || target.is_some() && independent_sources(known.iter()) < quota.sources;
        let known_spans = known.iter().filter(|_| wants_other_sources).flat_map(|finding| &finding.spans);
        let is_own = |name: &String| subtask.spec.produces.contains(name);
        let assignment = Assignment {
            spec: subtask.spec.clone(),
            wave: subtask.wave,
            question: self.question(position),
            query: subtask.spec.query.as_deref().map(|query| self.fill(query)),
            inputs: subtask.spec.consumes.iter().filter_map(input).collect(),
            missing_inputs: self.missing_inputs(subtask),
            checklist: self.short_checklist(position),
            is_link: !subtask.spec.consumes.is_empty()
                || self.subtasks.iter().any(|other| other.spec.consumes.iter().any(is_own)),
            subject: (self.request.plan.is_none() && self.plan.fields.iter().any(is_own)).then(|| {
                format!("{} {}", self.request.query, self.request.context.as_deref().unwrap_or_default())
            }),
            known_sources: known_spans.map(|span| span.source.hash.clone()).collect(),
            known,
            quota,
            is_cell: subtask.spec.produces.iter().any(|name| self.is_cell(name)),
            is_challenge,
        };
        Step {
            id: StepId::Subtask(position),
            iteration: self.state.iteration,
            work: Work::Research(Box::new(assignment)),
        }
    }

    pub(super) fn finish_subtask(&mut self, position: usize, research: Research) {
        let subtask = self.subtask_mut(position);
        subtask.findings = research.findings;
        subtask.run.outputs = research.outputs.into_iter().collect();
        subtask.run.queries = research.queries;
        subtask.run.sources = research.sources;
        let (status, reason) = match research.cut_short {
            _ if subtask.verified_findings().next().is_some() => (SubtaskStatus::Done, None),
            Some(CutShort::Failed(error)) => (SubtaskStatus::Failed, Some(error)),
            Some(CutShort::Stopped(reason)) => (SubtaskStatus::Unanswered, Some(reason)),
            None => (SubtaskStatus::Unanswered, Some(unanswered())),
        };
        self.end_subtask(position, status, reason);
    }

    pub(super) fn end_subtask(&mut self, position: usize, status: SubtaskStatus, reason: Option<Notice>) {
        let now = self.state.updated_at;
        let subtask = self.subtask_mut(position);
        subtask.status = status;
        subtask.run.reason = reason;
        subtask.run.finished_at = Some(now);
        let data = json!({
            "id": subtask.spec.id,
            "status": status,
            "answer": subtask.answer(),
            "findings": subtask.verified_findings().count(),
            "reason": subtask.run.reason,
        });
        self.state.subtasks_done += 1;
        self.log("subtask.finished", data);
    }

    /// A job fails only when none of its subtasks could work. Finding nothing is a result.
    fn end_round(&mut self) -> Vec<Step> {
        let mut attempted = self.subtasks.iter().filter(|subtask| subtask.status != SubtaskStatus::Skipped);
        let first_error = attempted.clone().find_map(|subtask| subtask.run.reason.clone());
        match first_error {
            Some(error) if self.halt().is_none() && attempted.all(|s| s.status == SubtaskStatus::Failed) => {
                self.fail(error)
            }
            _ => self.enter(Stage::Writing),
        }
    }
}

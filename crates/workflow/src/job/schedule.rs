//! The scheduler: which subtasks start now, which are skipped, and when a round is over.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use inquiro_evidence::{Code, Finding, Notice};
use inquiro_text::shorten;
use serde_json::json;

use super::{Job, Stage, Subtask, SubtaskStatus};
use crate::plan::{Strategy, SubtaskKind, template};
use crate::privacy;
use crate::step::{CutShort, Research, Step};

pub(super) fn unanswered() -> Notice {
    Notice::of(Code::Unanswered, "no passage that was found answers it")
}

/// It does not repeat the rejections, since they quote what is false.
fn rejected(findings: &[Finding]) -> Option<Notice> {
    let fault = |finding: &Finding| match finding.rejection.as_ref()?.known_code()? {
        Code::UnsupportedFigure => Some("a figure that is not in it"),
        Code::UnsupportedName => Some("a name that is not in it"),
        Code::WrongPeriod | Code::WrongColumn => Some("a figure from another column"),
        Code::WrongSign => Some("a figure with the wrong sign"),
        Code::Unsupported => Some("more than it says"),
        _ => None,
    };
    let faults = Vec::from_iter(BTreeSet::from_iter(findings.iter().filter_map(fault))).join(", or ");
    let message =
        format!("a passage was found, but what was claimed from it was rejected for giving {faults}");
    (!faults.is_empty()).then(|| Notice::of(Code::EvidenceRejected, message))
}

fn impossible(words: impl AsRef<str>) -> Notice {
    let words = words.as_ref();
    Notice::new("impossible", format!("the researcher gave up, saying “{}”", shorten(words, 300)))
}

impl Subtask {
    /// It has ended, and not merely because the job stopped before its turn.
    pub(super) fn counts_as_done(&self) -> bool {
        self.status.has_ended() && (self.status != SubtaskStatus::Skipped || self.lacked_input())
    }

    pub(super) fn lacked_input(&self) -> bool {
        self.run.reason.as_ref().is_some_and(|reason| reason.known_code() == Some(Code::MissingInput))
    }
}

impl Job {
    pub(super) fn schedule(&mut self) -> Vec<Step> {
        loop {
            self.skip_hopeless();
            let unfinished = || self.subtasks.iter().filter(|subtask| !subtask.status.has_ended());
            let running = unfinished().filter(|subtask| subtask.status == SubtaskStatus::Running).count();
            // The plan changes, or waits for a person, only when nothing of it is in flight.
            match () {
                () if self.halt().is_some() || self.plan.obstacle.is_none() && !self.plan.is_unapproved => {}
                () if running > 0 => return vec![],
                () if self.plan.obstacle.is_some() => return self.enter(Stage::Planning),
                () => return self.seek_approval(),
            }
            let Some(open_wave) = unfinished().map(|subtask| subtask.wave).min() else {
                return self.end_round();
            };
            let mut ready: Vec<usize> = unfinished()
                .filter(|subtask| self.is_ready(subtask))
                .filter(|subtask| !self.request.strict_waves || subtask.wave == open_wave)
                .map(|subtask| subtask.position)
                .collect();
            let mut has_moved = false;
            for position in ready.clone() {
                match self.settle_at_once(position) {
                    Ok(is_settled) => has_moved |= is_settled,
                    Err(error) => return self.fail(error),
                }
            }
            if !has_moved {
                ready.sort_by_key(|position| Reverse(self.graph.remaining_chain(*position)));
                ready.truncate(self.request.max_parallel().saturating_sub(running));
                return ready.into_iter().map(|position| self.start_subtask(position)).collect();
            }
        }
    }

    /// Does what needs no step, if that is what the subtask is due for.
    fn settle_at_once(&mut self, position: usize) -> Result<bool, Notice> {
        let subtask = &self.subtasks[position];
        if subtask.spec.kind == SubtaskKind::Compute && subtask.spec.script.is_none() {
            return Ok(false);
        } else if subtask.stands_for_others() && !subtask.run.is_expanded {
            self.expand(position)?;
        } else if subtask.spec.for_each.is_some() {
            self.gather(position);
        } else if let Some(old) = self.reusable_for(subtask) {
            self.reuse(position, old.clone());
        } else {
            return Ok(false);
        }
        Ok(true)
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

    pub(super) fn missing_inputs(&self, subtask: &Subtask) -> Vec<String> {
        subtask.spec.consumes.iter().filter(|name| self.product(name).is_none()).cloned().collect()
    }

    fn lack_of_inputs(&self, subtask: &Subtask) -> Option<Notice> {
        let missing = self.missing_inputs(subtask);
        let is_hopeless = !missing.is_empty()
            && (missing.len() == subtask.spec.consumes.len()
                || subtask.spec.for_each.as_ref().is_some_and(|list| missing.contains(list))
                || template::names(&subtask.spec.description).any(|name| missing.iter().any(|m| m == name)));
        is_hopeless.then(|| {
            Notice::of(Code::MissingInput, format!("it needs {}, which was not found", missing.join(", ")))
        })
    }

    fn start_subtask(&mut self, position: usize) -> Step {
        let (now, question, guidance) =
            (self.state.updated_at, self.question(position), self.plan.guidance.len());
        let fingerprint = self.fingerprint(&self.subtasks[position]);
        let subtask = self.subtask_mut(position);
        (subtask.status, subtask.run.guidance) = (SubtaskStatus::Running, guidance);
        subtask.run.fingerprint = fingerprint;
        subtask.run.started_at.get_or_insert(now);
        let data = json!({"id": subtask.spec.id, "wave": subtask.wave, "question": shorten(&question, 300)});
        self.log("subtask.started", data);
        self.subtask_step(position)
    }

    pub(super) fn finish_subtask(&mut self, position: usize, research: Research) {
        let subtask = self.subtask_mut(position);
        subtask.findings = research.findings;
        subtask.run.outputs = research.outputs.into_iter().collect();
        subtask.run.values = research.values.into_iter().collect();
        subtask.run.queries = research.queries;
        subtask.run.sources = research.sources;
        subtask.run.nearest = research.nearest;
        subtask.run.withheld = research.withheld;
        subtask.run.unknown = research.unknown;
        let (status, reason) = match research.cut_short {
            _ if subtask.verified_findings().next().is_some() => (SubtaskStatus::Done, None),
            Some(CutShort::Failed(error)) => (SubtaskStatus::Failed, Some(error)),
            Some(CutShort::Stopped(reason)) => (SubtaskStatus::Unanswered, Some(reason)),
            None if !subtask.run.withheld.is_empty() => {
                (SubtaskStatus::Unanswered, Some(privacy::withheld(&subtask.run.withheld)))
            }
            None => (
                SubtaskStatus::Unanswered,
                Some(
                    research
                        .obstacle
                        .as_ref()
                        .map(impossible)
                        .or_else(|| rejected(&subtask.findings))
                        .unwrap_or_else(unanswered),
                ),
            ),
        };
        self.end_subtask(position, status, reason);
        // The planner may hear only what was said with no private text in view.
        let said = match self.request.guards_private_text() {
            true => self.subtasks[position].run.public.as_ref().and_then(|public| public.obstacle.clone()),
            false => research.obstacle,
        };
        if let Some(words) = said {
            self.meet_obstacle(position, &words);
        }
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
            "answer": subtask.answer().map(|answer| shorten(answer, 300)),
            "findings": subtask.verified_findings().count(),
            "reason": subtask.run.reason,
            "queries": Vec::from_iter(subtask.run.queries.iter().map(|query| shorten(query, 300))),
            "is_reused": subtask.run.is_reused,
        });
        self.state.subtasks_done += usize::from(subtask.counts_as_done());
        self.log("subtask.finished", data);
    }

    /// A job fails only when none of its subtasks could work. Finding nothing is a result.
    fn end_round(&mut self) -> Vec<Step> {
        if let Some(follow_up) = self.plan.follow_up.take().filter(|_| self.halt().is_none()) {
            (self.plan.obstacle, self.changes.plan) = (Some(follow_up), true);
            return self.enter(Stage::Planning);
        }
        let mut attempted = self
            .subtasks
            .iter()
            .filter(|subtask| subtask.status != SubtaskStatus::Skipped && !subtask.run.is_expanded);
        let first_error = attempted.clone().find_map(|subtask| subtask.run.reason.clone());
        match first_error {
            Some(error) if self.halt().is_none() && attempted.all(|s| s.status == SubtaskStatus::Failed) => {
                self.fail(error)
            }
            // An incremental job is judged by code alone, and written once.
            _ if self.request.strategy == Strategy::Incremental => self.evaluate(None),
            _ => self.enter(Stage::Writing),
        }
    }
}

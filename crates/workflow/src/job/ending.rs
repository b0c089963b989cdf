//! The ways a job ends. Every stop delivers a report from the evidence so far.

use inquiro_evidence::{Code, Notice, Source};
use inquiro_report::{Confidence, Draft, Gap, JobSummary, StopReason};
use serde_json::json;

use super::{Job, Stage, Status, SubtaskStatus};
use crate::coverage::Rule;
use crate::step::Step;

const MAX_UNCITED_SOURCES: usize = 30;

impl Job {
    pub(super) fn finish_early(&mut self) {
        if !std::mem::replace(&mut self.state.is_finishing, true) {
            self.log("job.finishing", json!({}));
        }
        if !self.state.status.is_active() {
            self.state.status = Status::Queued;
        }
    }

    pub(super) fn stop(&mut self, reason: StopReason) -> Vec<Step> {
        self.state.stop_reason = Some(reason);
        self.log("research.stopped", json!({"stop_reason": reason}));
        self.enter(if self.is_drafted() { Stage::Checking } else { Stage::Writing })
    }

    pub(super) fn deliver(&mut self, mut draft: Draft) -> Vec<Step> {
        let (report_spec, requirements) = (self.request.report_spec(), self.requirements());
        let last = self.iterations.last();
        let mut unread: Vec<&Notice> =
            self.state.warnings.iter().filter(|w| w.known_code() == Some(Code::PageUnreadable)).collect();
        unread.sort_by_key(|warning| &warning.message);
        let disagreements = self.disagreements();
        let with_question = |gap: Gap| {
            let own = requirements.iter().find(|own| own.name == gap.requirement);
            (gap, own.map(|own| own.question.clone()).unwrap_or_default())
        };
        // A short answer would pick a side.
        let has_no_answer = !disagreements.is_empty() || draft.is_empty();
        draft.answer.take_if(|_| has_no_answer);
        let circumstances = JobSummary {
            query: &self.request.query,
            analyst: &self.state.analyst,
            coverage: self.state.coverage.unwrap_or(0.0),
            evaluated: last.map_or(Confidence::Low, |last| last.confidence),
            language: self.request.language.as_deref(),
            requirements: requirements.iter().filter(|own| own.counts).count(),
            fields: self.filled_fields(&disagreements),
            disagreements,
            is_thin: last.is_some_and(|last| last.rules.contains(&Rule::ThinSynthesis)),
            stop_reason: self.state.stop_reason.unwrap_or(StopReason::FinishedEarly),
            gaps: self.gaps(&requirements).into_iter().map(with_question).collect(),
            misses: self.misses(&requirements),
            read: self.sources_read(),
            unread,
            table: self.table(report_spec.wants_table),
            notes: self
                .plan
                .notes
                .iter()
                .cloned()
                .chain(self.challenge_note())
                .chain(self.omission_note())
                .collect(),
            findings: self.verified_findings().count(),
            report_spec,
            changes: self
                .baseline()
                .map(|own| (own.since.map(|id| id.to_string()), self.plan.comparison.as_ref())),
        };
        let delivered = draft.without_findings();
        let (report, coverage) = inquiro_report::assemble(draft, circumstances);
        // A follow-up starts from it.
        (self.draft, self.changes.draft) = (delivered, true);
        (self.changes.report, self.state.coverage) = (Some(report), self.state.coverage.map(|_| coverage));
        self.end(Status::Completed)
    }

    fn omission_note(&self) -> Option<Notice> {
        let omitted = &self.plan.grid.as_ref()?.omitted;
        let message =
            format!("The comparison is too large for this depth, and leaves out: {}.", omitted.join(", "));
        (!omitted.is_empty()).then(|| Notice::new("comparison_cut", message))
    }

    /// Every subtask's best source, then every subtask's second best, and so on. Second tries that found
    /// nothing come last, since their searches were only guesses.
    fn sources_read(&self) -> Vec<&Source> {
        let mut read: Vec<((bool, usize), &Source)> = Vec::new();
        for subtask in &self.subtasks {
            let is_guess = subtask.spec.target_gap.is_some() && subtask.status != SubtaskStatus::Done;
            read.extend(
                subtask.run.sources.iter().enumerate().map(|(rank, source)| ((is_guess, rank), source)),
            );
        }
        read.sort_by_key(|(order, _)| *order);
        read.into_iter().take(MAX_UNCITED_SOURCES).map(|(_, source)| source).collect()
    }

    pub(super) fn fail(&mut self, error: Notice) -> Vec<Step> {
        self.state.error = Some(error);
        self.end(Status::Failed)
    }

    pub(super) fn end(&mut self, status: Status) -> Vec<Step> {
        for position in 0..self.subtasks.len() {
            if !self.subtasks[position].status.has_ended() {
                let reason = Notice::of(Code::JobEnded, format!("the job ended first, as {status}"));
                self.end_subtask(position, SubtaskStatus::Skipped, Some(reason));
            }
        }
        self.state.status = status;
        self.state.finished_at = Some(self.state.updated_at);
        self.log(
            &format!("job.{status}"),
            json!({"stop_reason": self.state.stop_reason, "error": self.state.error}),
        );
        vec![]
    }
}

//! What a report says about its job, beside the draft.

use std::collections::HashSet;

use inquiro_evidence::changes::Comparison;
use inquiro_evidence::{Code, Finding, Notice, Source, Span, warning};
use inquiro_text::{counted, shorten, similarity, term_set};
use serde_json::Value;

use crate::output::{Field, FieldStatus};
use crate::phrases::Phrases;
use crate::{Confidence, Demand, Draft, Gap, ReportSpec, StopReason, TableData};

const LENGTH_TOLERANCE: f64 = 0.15;
const SAME_QUESTION: f64 = 0.5;
/// More than one claim in this many failed its checks.
const MAX_REMOVED_OF: usize = 4;

pub struct Disagreement<'a> {
    pub requirement: String,
    pub question: String,
    pub findings: Vec<&'a Finding>,
}

impl Disagreement<'_> {
    pub(crate) fn notice(&self) -> Notice {
        Notice::new(
            "sources_disagree",
            format!("Sources give different answers to “{}”", shorten(&self.question, 200)),
        )
    }
}

/// A question that was searched for in vain.
pub struct Miss<'a> {
    pub requirement: String,
    pub question: String,
    pub searched: Vec<String>,
    pub nearest: &'a [Span],
}

pub struct FilledField<'a> {
    pub field: Field,
    pub status: FieldStatus,
    pub value: Option<Value>,
    pub findings: Vec<&'a Finding>,
    /// Of a list of objects, each item's fields.
    pub rows: Vec<Vec<FilledField<'a>>>,
}

pub struct JobSummary<'a> {
    pub query: &'a str,
    /// The one that the request names.
    pub language: Option<&'a str>,
    pub analyst: &'a str,
    pub coverage: f64,
    /// What the last evaluation gave.
    pub evaluated: Confidence,
    pub is_thin: bool,
    pub stop_reason: StopReason,
    /// How many count towards the coverage.
    pub requirements: usize,
    /// Each with its question, if it has one.
    pub gaps: Vec<(Gap, String)>,
    pub misses: Vec<Miss<'a>>,
    pub read: Vec<&'a Source>,
    pub disagreements: Vec<Disagreement<'a>>,
    pub fields: Option<Vec<FilledField<'a>>>,
    pub unread: Vec<&'a Notice>,
    pub table: Option<TableData<'a>>,
    pub notes: Vec<Notice>,
    pub report_spec: ReportSpec,
    /// How many verified findings there were to write from.
    pub findings: usize,
    /// For a run of a schedule: the run before it, if there is one, and how they compare.
    pub changes: Option<(Option<String>, Option<&'a Comparison>)>,
}

impl JobSummary<'_> {
    /// Adds what the report itself lacks to the gaps and notes, and lowers the coverage to the share that it gives.
    pub(crate) fn hold_against(&mut self, draft: &Draft, words: usize, has_table: bool, phrases: &Phrases) {
        let gap = |Notice { code, message }| Gap { requirement: code.clone(), code, message, critical: true };
        if draft.is_empty() {
            let lost = Notice::of(
                Code::EvidenceRejected,
                "No sentence that was written from the evidence passed its checks.",
            );
            self.gaps.extend((self.findings > 0).then(|| (gap(lost), String::new())));
            self.coverage = 0.0;
            return;
        }
        let demands = self.report_spec.demands(draft, words, has_table, LENGTH_TOLERANCE);
        let unmet: Vec<Demand> =
            demands.iter().filter(|(_, is_met)| !is_met).map(|(demand, _)| *demand).collect();
        let open: Vec<&str> =
            draft.parts.iter().filter(|part| !part.is_answered).map(|part| part.question.as_str()).collect();
        let asked = draft.parts.len().max(self.requirements).max(1) + demands.len();
        self.coverage = self.coverage.min((asked - open.len() - unmet.len()) as f64 / asked as f64);
        let is_known = |question: &str| {
            self.gaps
                .iter()
                .any(|(_, known)| similarity(&term_set(known), &term_set(question)) >= SAME_QUESTION)
        };
        let part_gap = |question: &str| {
            let message = format!("“{}” is open: this report does not answer it.", shorten(question, 200));
            (gap(Notice::new("not_answered", message)), question.to_owned())
        };
        let parts = Vec::from_iter(open.into_iter().filter(|question| !is_known(question)).map(part_gap));
        let notes = [self.length_note(draft, words, &unmet, phrases), self.missing_sections(draft, phrases)];
        self.notes.splice(..0, notes.into_iter().flatten());
        self.gaps.extend(parts);
        self.gaps.extend(unmet.iter().filter_map(|demand| Some((gap(demand.gap()?), String::new()))));
    }

    fn length_note(
        &self,
        draft: &Draft,
        words: usize,
        unmet: &[Demand],
        phrases: &Phrases,
    ) -> Option<Notice> {
        let length = phrases.fill("length", &[&words, &self.report_spec.words?]);
        if unmet.contains(&Demand::FewEnoughWords) {
            return Some(Notice::new("long_report", length));
        }
        let causes = [
            Some(format!("the research gave {}", counted(self.findings, "verified finding"))),
            (!self.gaps.is_empty()).then(|| format!("{} of its questions stayed open", self.gaps.len())),
            (!draft.removed.is_empty())
                .then(|| format!("{} failed the checks", counted(draft.removed.len(), "claim"))),
            (self.stop_reason == StopReason::BudgetExhausted).then(|| self.stop_reason.in_words().to_owned()),
        ];
        let why =
            format!("It is not padded: {}.", causes.into_iter().flatten().collect::<Vec<_>>().join("; "));
        let message = format!("{length} {}", phrases.notice("not_padded", &why));
        unmet.contains(&Demand::EnoughWords).then(|| Notice::new("short_report", message))
    }

    /// Where something is open, its answer may be on a page that was not read. So then those are named for sources
    /// that are not cited too.
    pub(crate) fn source_warnings(&self, draft: &Draft, phrases: &Phrases) -> Vec<Notice> {
        let cited = draft.claims().flat_map(|claim| &claim.spans).map(|span| (&span.source, true));
        let others = self.read.iter().filter(|_| !self.gaps.is_empty()).map(|source| (*source, false));
        let (mut listed, mut notes) = (HashSet::new(), Vec::new());
        for (source, is_cited) in cited.chain(others).filter(|(source, _)| listed.insert(&source.hash)) {
            let name =
                shorten(source.document_id.as_ref().or(source.url.as_ref()).unwrap_or(&source.title), 300);
            let shown = source.warnings.iter().filter(|own| is_cited || own.code != warning::READ_BY_OCR);
            let note = |own: &Notice| {
                Notice::new(&own.code, format!("{name}: {}.", phrases.notice(&own.code, &own.message)))
            };
            notes.extend(shown.map(note));
        }
        notes
    }

    fn missing_sections(&self, draft: &Draft, phrases: &Phrases) -> Option<Notice> {
        let is_missing = |heading: &&String| {
            draft.sections.iter().all(|section| section.heading.to_lowercase() != heading.to_lowercase())
        };
        let missing = Vec::from_iter(
            self.report_spec.outline.iter().filter(is_missing).map(|heading| format!("“{heading}”")),
        );
        (!missing.is_empty())
            .then(|| Notice::new("empty_section", phrases.fill("empty_section", &[&missing.join(", ")])))
    }

    /// The first reason for doubt that applies decides. None raises what the evaluation gave.
    pub(crate) fn confidence(&self, draft: &Draft, phrases: &Phrases) -> (Confidence, Notice) {
        use Confidence::{High, Low, Medium};
        let spans: Vec<&Span> = draft.claims().flat_map(|claim| &claim.spans).collect();
        let weak = spans.iter().filter(|span| span.source.is_snippet || span.source.status.is_some()).count();
        let is_open = self.gaps.iter().any(|(gap, _)| gap.critical || self.evaluated != High);
        let doubts = [
            (draft.is_empty(), Low, "no_evidence"),
            (self.coverage < 0.5, Low, "open_parts"),
            (self.is_thin, Low, "thin_evidence"),
            (!self.disagreements.is_empty(), Medium, "conflicts"),
            (is_open, Medium, "open_parts"),
            (draft.is_quotations, Medium, "only_quoted"),
            (weak * 2 > spans.len(), Medium, "weak_sources"),
            (
                draft.removed.len() * MAX_REMOVED_OF > draft.claims().count() + draft.removed.len(),
                Medium,
                "failed_checks",
            ),
            (self.evaluated != High, Medium, "not_evaluated"),
        ];
        let (_, level, code) =
            doubts.into_iter().find(|(applies, ..)| *applies).unwrap_or((true, High, "supported"));
        let sources = spans.iter().filter(|span| !span.source.is_derivation).map(|span| &span.source.hash);
        (
            level.min(self.evaluated),
            Notice::new(code, phrases.fill(code, &[&sources.collect::<HashSet<_>>().len()])),
        )
    }
}

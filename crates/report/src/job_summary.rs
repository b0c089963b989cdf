//! What a report says about its job, beside the draft.

use std::collections::HashSet;

use inquiro_evidence::{Finding, Notice, Source, Span, warning};
use inquiro_text::{counted, shorten};
use serde_json::Value;

use crate::output::{Field, FieldStatus};
use crate::{Confidence, Draft, DraftClaim, Gap, ReportSpec, StopReason, TableData};

/// A report under this share of the length that was asked for says why.
const LONG_ENOUGH: f64 = 0.8;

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
}

pub struct JobSummary<'a> {
    pub query: &'a str,
    pub analyst: &'a str,
    pub coverage: f64,
    pub confidence: Confidence,
    pub is_thin: bool,
    pub stop_reason: StopReason,
    pub gaps: Vec<Gap>,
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
}

impl JobSummary<'_> {
    pub(crate) fn shortfall(&self, draft: &Draft, words: usize) -> Option<Notice> {
        let wanted = self.report_spec.words.filter(|_| !self.report_spec.is_ceiling)?;
        let causes = [
            Some(format!("the research gave {}", counted(self.findings, "verified finding"))),
            (!self.gaps.is_empty()).then(|| format!("{} of its questions stayed open", self.gaps.len())),
            (!draft.removed.is_empty())
                .then(|| format!("{} failed the checks", counted(draft.removed.len(), "claim"))),
            (self.stop_reason == StopReason::BudgetExhausted).then(|| self.stop_reason.in_words().to_owned()),
        ];
        let causes = causes.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let message =
            format!("This report has {words} of the {wanted} words asked for, and is not padded: {causes}.");
        ((words as f64) < wanted as f64 * LONG_ENOUGH).then(|| Notice::new("short_report", message))
    }

    /// The answer may be on a page that was not read, so those are named for sources that are not cited too.
    pub(crate) fn source_warnings(&self, draft: &Draft) -> Vec<Notice> {
        let cited: Vec<Span> = draft.claims().flat_map(DraftClaim::spans).collect();
        let sources = cited
            .iter()
            .map(|span| (&span.source, true))
            .chain(self.read.iter().map(|source| (*source, false)));
        let (mut listed, mut notes) = (HashSet::new(), Vec::new());
        for (source, is_cited) in sources.filter(|(source, _)| listed.insert(&source.hash)) {
            let name =
                shorten(source.document_id.as_ref().or(source.url.as_ref()).unwrap_or(&source.title), 300);
            let shown = source.warnings.iter().filter(|own| is_cited || own.code != warning::READ_BY_OCR);
            notes.extend(shown.map(|own| Notice::new(&own.code, format!("{name}: {own}."))));
        }
        notes
    }

    pub(crate) fn missing_sections(&self, draft: &Draft) -> Option<Notice> {
        let is_missing =
            |heading: &&String| draft.sections.iter().all(|section| section.heading != **heading);
        let missing: Vec<String> = self
            .report_spec
            .outline
            .iter()
            .filter(is_missing)
            .map(|heading| format!("“{heading}”"))
            .collect();
        let message =
            format!("No evidence was found for these sections of the outline: {}.", missing.join(", "));
        (!missing.is_empty()).then(|| Notice::new("empty_section", message))
    }
}

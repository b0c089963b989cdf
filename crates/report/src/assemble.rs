//! From the writer's draft to the report: code numbers the citations and renders the text.

mod commission;
mod draft;
mod escape;
mod markdown;
pub mod outline;
mod table;

use std::collections::{BTreeMap, HashSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use commission::{Commission, ReportOptions};
pub use draft::{ClaimKind, Draft, DraftClaim, RemovedClaim, Section};
pub(crate) use table::Material;
pub use table::Table;

use crate::Notice;
use crate::calc::Calculation;
use crate::coverage::{Confidence, Gap, StopReason};
use crate::evidence::{Finding, Source, Span, warning};
use crate::measure::{self, Row};
use crate::output::{Field, FieldResult, FieldStatus};
use crate::text::{counted, shorten};

/// A report under this share of the length that was asked for says why.
const LONG_ENOUGH: f64 = 0.8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// A few words, when the question has such an answer and it passed the checks.
    pub answer: Option<String>,
    pub markdown: String,
    pub claims: Vec<Claim>,
    /// A comparison of entities by aspects, or the table that was asked for.
    #[serde(default)]
    pub tables: Vec<Table>,
    pub citations: Vec<Citation>,
    /// The cited sources, then others that were read, most useful first.
    pub sources: Vec<SourceInfo>,
    pub gaps: Vec<Gap>,
    pub conflicts: Vec<Conflict>,
    pub removed_claims: Vec<RemovedClaim>,
    /// What else a reader should know, such as why the report is shorter than was asked for.
    #[serde(default)]
    pub notes: Vec<Notice>,
    /// Its length, without the gaps and sources.
    #[serde(default)]
    pub words: usize,
    pub confidence: Confidence,
    /// Shaped like `output_schema`, with null for each field that has no evidence. Null without a schema.
    #[schema(value_type = Option<Object>)]
    pub output: Option<Value>,
    /// By JSON pointer into `output`.
    pub output_fields: BTreeMap<String, FieldResult>,
    /// `builtin` or `model`.
    pub analyst: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub text: String,
    pub kind: ClaimKind,
    /// Ids in the report's `citations`.
    pub citations: Vec<usize>,
    /// The arithmetic behind its figures.
    #[serde(default)]
    pub calculations: Vec<Calculation>,
    /// What an estimate takes for granted.
    pub assumptions: Option<String>,
    /// Set when it rests on figures that cannot be compared.
    pub caveat: Option<Notice>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Citation {
    /// The number in brackets in the report's text.
    pub id: usize,
    #[serde(flatten)]
    pub quotation: Quotation,
}

/// `quote` equals the source's `text[start:end]`, counted in Unicode code points.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Quotation {
    pub source_id: String,
    pub quote: String,
    pub start: usize,
    pub end: usize,
    /// From 1, in a source that has pages.
    pub page: Option<u32>,
    /// For a row of a table: the row with its caption and its columns' names.
    pub row: Option<String>,
}

impl From<&Span> for Quotation {
    fn from(span: &Span) -> Self {
        let Span { start, end, page, .. } = *span;
        Self {
            source_id: span.source.id().to_owned(),
            quote: span.quote.clone(),
            start,
            end,
            page,
            row: span.row.as_ref().map(Row::text),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SourceInfo {
    pub id: String,
    pub title: String,
    pub url: Option<String>,
    /// Its id in a collection.
    pub document_id: Option<String>,
    pub published: Option<NaiveDate>,
    /// The site's own name for itself, or else its host.
    pub publisher: Option<String>,
    /// The page could not be read, so the text is only what a search engine showed of it.
    pub is_snippet: bool,
    /// The text is the record of a script or a calculation that the job itself ran.
    #[serde(default)]
    pub is_derivation: bool,
    /// What of its file was not read, or may have been misread.
    #[serde(default)]
    pub warnings: Vec<Notice>,
}

impl From<&Source> for SourceInfo {
    fn from(source: &Source) -> Self {
        let Source {
            title, url, document_id, published, publisher, is_snippet, is_derivation, warnings, ..
        } = source.clone();
        Self {
            id: source.id().to_owned(),
            title,
            url,
            document_id,
            published,
            publisher,
            is_snippet,
            is_derivation,
            warnings,
        }
    }
}

/// Sources that give different answers to one question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Conflict {
    #[serde(flatten)]
    pub about: Notice,
    pub requirement: String,
    /// The passages on each side, as ids in the report's `citations`.
    pub citations: Vec<usize>,
}

pub(crate) struct Disagreement<'a> {
    pub requirement: String,
    pub question: String,
    pub findings: Vec<&'a Finding>,
}

impl Disagreement<'_> {
    fn notice(&self) -> Notice {
        Notice::new(
            "sources_disagree",
            format!("Sources give different answers to “{}”", shorten(&self.question, 200)),
        )
    }
}

pub(crate) struct FilledField<'a> {
    pub field: Field,
    pub status: FieldStatus,
    pub value: Option<Value>,
    pub findings: Vec<&'a Finding>,
}

/// What a report says about the job, beside the draft.
pub(crate) struct Circumstances<'a> {
    pub query: &'a str,
    pub analyst: &'a str,
    pub coverage: f64,
    pub confidence: Confidence,
    pub is_thin: bool,
    pub stop_reason: StopReason,
    pub gaps: Vec<Gap>,
    pub read: Vec<&'a Source>,
    pub disagreements: Vec<Disagreement<'a>>,
    pub fields: Option<Vec<FilledField<'a>>>,
    pub unread: Vec<&'a Notice>,
    pub table: Option<Material<'a>>,
    pub notes: Vec<Notice>,
    pub commission: Commission,
    /// How many verified findings there were to write from.
    pub findings: usize,
}

impl Circumstances<'_> {
    fn shortfall(&self, draft: &Draft, words: usize) -> Option<Notice> {
        let wanted = self.commission.words.filter(|_| !self.commission.is_ceiling)?;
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
    fn source_warnings(&self, draft: &Draft) -> Vec<Notice> {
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

    fn missing_sections(&self, draft: &Draft) -> Option<Notice> {
        let is_missing =
            |heading: &&String| draft.sections.iter().all(|section| section.heading != **heading);
        let missing: Vec<String> =
            self.commission.outline.iter().filter(is_missing).map(|heading| format!("“{heading}”")).collect();
        let message =
            format!("No evidence was found for these sections of the outline: {}.", missing.join(", "));
        (!missing.is_empty()).then(|| Notice::new("empty_section", message))
    }
}

/// Gives each distinct span a number, in order of first use.
#[derive(Default)]
struct Numbering {
    spans: Vec<Span>,
}

impl Numbering {
    fn cite_all(&mut self, findings: &[&Finding]) -> Vec<usize> {
        self.cite(&DraftClaim {
            findings: findings.iter().copied().cloned().collect(),
            ..DraftClaim::default()
        })
    }

    fn cite(&mut self, claim: &DraftClaim) -> Vec<usize> {
        let place = |span: &Span| (span.start, span.end, span.source.hash.clone());
        let mut ids = Vec::new();
        for span in claim.spans() {
            let known =
                self.spans.iter().position(|other| other.start == span.start && place(other) == place(&span));
            ids.push(known.unwrap_or(self.spans.len()) + 1);
            self.spans.extend(known.is_none().then_some(span));
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

pub(crate) fn assemble(draft: Draft, mut job: Circumstances) -> Report {
    let mut numbering = Numbering::default();
    let opening = markdown::opening(&draft, &mut numbering);
    let tables = Vec::from_iter(job.table.as_ref().map(|table| table.fill(&mut numbering)));
    let body = [
        opening,
        tables.iter().flat_map(markdown::table).collect(),
        markdown::sections(&draft, &job, &mut numbering),
    ]
    .concat();
    let words = body.iter().map(|block| markdown::count_words(block)).sum();
    let own_notes = [job.shortfall(&draft, words), job.missing_sections(&draft)];
    job.notes.splice(..0, own_notes.into_iter().flatten());
    job.notes.extend(job.source_warnings(&draft));
    let markdown = markdown::render(body, &draft, &job, &mut numbering);
    let claim = |claim: &DraftClaim| Claim {
        text: claim.text.clone(),
        kind: claim.kind,
        citations: numbering.cite(claim),
        calculations: claim.calculations(),
        assumptions: Some(claim.assumptions.clone()).filter(|words| !words.is_empty()),
        caveat: measure::caveat(&claim.findings),
    };
    let claims = draft.claims().map(claim).collect();
    let conflict = |one: &Disagreement| Conflict {
        about: one.notice(),
        requirement: one.requirement.clone(),
        citations: numbering.cite_all(&one.findings),
    };
    let conflicts = job.disagreements.iter().map(conflict).collect();
    let (mut output, mut output_fields) = (serde_json::json!({}), BTreeMap::new());
    for FilledField { field, status, value, findings } in job.fields.iter().flatten() {
        field.place(&mut output, value.clone().unwrap_or_default());
        output_fields.insert(
            field.pointer(),
            FieldResult { status: *status, citations: numbering.cite_all(findings) },
        );
    }
    let mut listed = HashSet::new();
    let sources = numbering.spans.iter().map(|span| &span.source).chain(job.read);
    Report {
        answer: draft.answer.map(|answer| answer.text),
        markdown,
        claims,
        tables,
        notes: job.notes,
        words,
        sources: sources.filter(|source| listed.insert(&source.hash)).map(SourceInfo::from).collect(),
        citations: (1..)
            .zip(&numbering.spans)
            .map(|(id, span)| Citation { id, quotation: span.into() })
            .collect(),
        gaps: job.gaps,
        conflicts,
        output: job.fields.map(|_| output),
        output_fields,
        removed_claims: draft.removed,
        confidence: job.confidence,
        analyst: job.analyst.to_owned(),
    }
}

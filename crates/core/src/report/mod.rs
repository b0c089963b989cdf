//! From the writer's draft to the report: code numbers the citations and renders the text.

mod markdown;

use std::collections::{BTreeMap, HashSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Notice;
use crate::calc::Calculation;
use crate::coverage::{Confidence, Gap, StopReason};
use crate::evidence::{Finding, Source, Span};
use crate::output::{Field, FieldResult, FieldStatus};
use crate::step::Topic;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    #[default]
    Fact,
    Inference,
    Estimate,
    Judgement,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// A few words that answer the question.
    pub answer: Option<DraftClaim>,
    pub sections: Vec<Section>,
    /// Every claim is a source's own words.
    pub is_quotations: bool,
    pub removed: Vec<RemovedClaim>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub heading: String,
    pub claims: Vec<DraftClaim>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DraftClaim {
    pub text: String,
    pub kind: ClaimKind,
    pub findings: Vec<Finding>,
}

impl DraftClaim {
    /// A claim in the words of a verified finding, which needs no further check.
    pub fn of(finding: &Finding) -> Self {
        Self { text: finding.claim.clone(), kind: ClaimKind::Fact, findings: vec![finding.clone()] }
    }

    pub fn spans(&self) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for span in self.findings.iter().flat_map(|finding| &finding.spans) {
            if !spans.contains(span) {
                spans.push(span.clone());
            }
        }
        spans
    }

    pub fn calculations(&self) -> Vec<Calculation> {
        self.findings.iter().flat_map(|finding| finding.calculations.clone()).collect()
    }
}

impl Draft {
    /// The findings as they stand, under their questions. It is what is left when no writer can work.
    pub fn of_topics(topics: &[Topic]) -> Self {
        let section = |topic: &Topic| Section {
            heading: if topics.len() > 1 { topic.question.clone() } else { String::new() },
            claims: topic.findings.iter().map(DraftClaim::of).collect(),
        };
        Self { sections: topics.iter().map(section).collect(), ..Self::default() }
    }

    pub fn claims(&self) -> impl Iterator<Item = &DraftClaim> {
        self.sections.iter().flat_map(|section| &section.claims)
    }

    /// The text that the evaluator judges.
    pub fn synthesis(&self) -> String {
        let lines: Vec<&str> =
            self.answer.iter().chain(self.claims()).map(|claim| claim.text.as_str()).collect();
        lines.join("\n")
    }

    /// Adds each topic that no claim cites, so that a requirement counted as met is in the report.
    pub(crate) fn restore_uncited(&mut self, topics: &[Topic]) {
        let cited: HashSet<&str> =
            self.claims().flat_map(|c| &c.findings).map(|f| f.claim.as_str()).collect();
        let is_uncited = |topic: &&Topic| !topic.findings.iter().any(|f| cited.contains(f.claim.as_str()));
        let uncited = topics.iter().filter(is_uncited).flat_map(|topic| &topic.findings);
        let claims: Vec<DraftClaim> = uncited.map(DraftClaim::of).collect();
        self.sections.retain(|section| !section.claims.is_empty());
        if !claims.is_empty() {
            let heading = if self.sections.is_empty() { "" } else { "Other findings" };
            self.sections.push(Section { heading: heading.into(), claims });
        }
    }
}

/// A claim that failed its checks twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RemovedClaim {
    pub text: String,
    #[serde(flatten)]
    pub reason: Notice,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// A few words, when the question has such an answer and it passed the checks.
    pub answer: Option<String>,
    pub markdown: String,
    pub claims: Vec<Claim>,
    pub citations: Vec<Citation>,
    /// The cited sources, then others that were read, most useful first.
    pub sources: Vec<SourceInfo>,
    pub gaps: Vec<Gap>,
    pub conflicts: Vec<Conflict>,
    pub removed_claims: Vec<RemovedClaim>,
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
}

impl From<&Span> for Quotation {
    fn from(span: &Span) -> Self {
        let Span { start, end, page, .. } = *span;
        Self { source_id: span.source.id().to_owned(), quote: span.quote.clone(), start, end, page }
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
    /// The page could not be read, so the text is only what a search engine showed of it.
    pub is_snippet: bool,
}

impl From<&Source> for SourceInfo {
    fn from(source: &Source) -> Self {
        let Source { title, url, document_id, published, is_snippet, .. } = source.clone();
        Self { id: source.id().to_owned(), title, url, document_id, published, is_snippet }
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
            format!("Sources give different answers to “{}”", crate::text::shorten(&self.question, 200)),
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

pub(crate) fn assemble(draft: Draft, job: Circumstances) -> Report {
    let mut numbering = Numbering::default();
    let markdown = markdown::render(&draft, &job, &mut numbering);
    let claims = draft
        .claims()
        .map(|claim| Claim { text: claim.text.clone(), kind: claim.kind, citations: numbering.cite(claim) })
        .collect();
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

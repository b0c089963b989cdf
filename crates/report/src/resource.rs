//! A report as it is stored and served.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use inquiro_evidence::calc::Calculation;
use inquiro_evidence::{Notice, Row, Source, Span};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::output::FieldResult;
use crate::{Chart, ClaimKind, Confidence, Gap, RemovedClaim, ReportChanges};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The writer's, or else the question. Empty in a report of release 1.
    #[serde(default)]
    pub title: String,
    /// The opening, which gives the answer and its reasons, as plain text. Empty if it has none.
    #[serde(default)]
    pub summary: String,
    /// A few words, when the question has such an answer and it passed the checks.
    pub answer: Option<String>,
    pub markdown: String,
    /// The ISO 639-1 code of the language of its fixed wording.
    #[serde(default = "english")]
    pub language: String,
    /// Its sentences, in order.
    pub claims: Vec<Claim>,
    /// The writer's tables, a comparison of entities by aspects, or the table that was asked for.
    #[serde(default)]
    pub tables: Vec<Table>,
    #[serde(default)]
    pub charts: Vec<Chart>,
    pub citations: Vec<Citation>,
    /// The cited sources, then others that were read, most useful first.
    pub sources: Vec<SourceInfo>,
    pub gaps: Vec<Gap>,
    /// For each gap that nothing answers, what was tried.
    #[serde(default)]
    pub not_found: Vec<NotFound>,
    pub conflicts: Vec<Conflict>,
    pub removed_claims: Vec<RemovedClaim>,
    /// What else a reader should know, such as why the report is shorter than was asked for.
    #[serde(default)]
    pub notes: Vec<Notice>,
    /// Its length, without the gaps and sources.
    #[serde(default)]
    pub words: usize,
    pub confidence: Confidence,
    /// Why, in a line. Null in a report of release 1.
    pub confidence_reason: Option<Notice>,
    /// Shaped like `output_schema`, with null for each field that has no evidence. Null without a schema.
    #[schema(value_type = Option<Object>)]
    pub output: Option<Value>,
    /// By JSON pointer into `output`.
    pub output_fields: BTreeMap<String, FieldResult>,
    /// Null unless the job is a run of a schedule.
    #[serde(default)]
    pub changes: Option<ReportChanges>,
    /// `builtin` or `model`.
    pub analyst: String,
}

fn english() -> String {
    "en".into()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub text: String,
    pub kind: ClaimKind,
    /// At most three ids in the report's `citations`. A judgement that rests on the report's other sentences has none.
    pub citations: Vec<usize>,
    /// Any more that it rests on, such as further operands of its arithmetic.
    #[serde(default)]
    pub further_citations: Vec<usize>,
    /// The arithmetic behind its figures.
    #[serde(default)]
    pub calculations: Vec<Calculation>,
    /// What an estimate takes for granted, or the figures that the writer chose for advice or an example.
    pub assumptions: Option<String>,
    /// Set when it rests on figures that cannot be compared, or on a source that no longer holds.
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
    /// Its id in a collection, or at its connector.
    pub document_id: Option<String>,
    #[serde(default)]
    pub connector: Option<String>,
    pub published: Option<NaiveDate>,
    /// The site's own name for itself, or else its host.
    pub publisher: Option<String>,
    /// `withdrawn`, `rejected`, `superseded` or the like, if it says that it no longer holds.
    #[serde(default)]
    pub status: Option<String>,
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
            title,
            url,
            document_id,
            connector,
            published,
            publisher,
            status,
            is_snippet,
            is_derivation,
            warnings,
            ..
        } = source.clone();
        Self {
            id: source.id().to_owned(),
            title,
            url,
            document_id,
            connector,
            published,
            publisher,
            status,
            is_snippet,
            is_derivation,
            warnings,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NotFound {
    pub requirement: String,
    pub searched: Vec<String>,
    /// The passages that came closest, as ids in the report's `citations`. They are not an answer.
    pub nearest: Vec<usize>,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Table {
    /// What heads the first column, if anything.
    #[serde(default)]
    pub corner: String,
    /// Not counting the first column, which holds each row's `label`.
    pub columns: Vec<String>,
    pub rows: Vec<TableRow>,
    /// One for each column whose figures cannot be compared.
    pub notes: Vec<Notice>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TableRow {
    pub label: String,
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cell {
    /// Null where nothing was found.
    pub text: Option<String>,
    /// Ids in the report's `citations`.
    pub citations: Vec<usize>,
}

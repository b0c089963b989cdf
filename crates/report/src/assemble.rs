//! From the writer's draft to the report: code numbers the citations and renders the text.

use std::collections::{BTreeMap, HashSet};

use inquiro_evidence::Span;

use crate::numbering::Numbering;
use crate::output::FieldResult;
use crate::{
    Citation, Claim, Conflict, Disagreement, Draft, DraftClaim, FilledField, JobSummary, Miss, NotFound,
    Report, SourceInfo, markdown,
};

pub fn assemble(draft: Draft, mut job: JobSummary) -> Report {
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
        caveat: claim.caveat(),
    };
    let claims = draft.claims().map(claim).collect();
    let conflict = |one: &Disagreement| Conflict {
        about: one.notice(),
        requirement: one.requirement.clone(),
        citations: numbering.cite_all(&one.findings),
    };
    let conflicts = job.disagreements.iter().map(conflict).collect();
    let not_found = |miss: &Miss| NotFound {
        requirement: miss.requirement.clone(),
        searched: miss.searched.clone(),
        nearest: numbering.cite_spans(miss.nearest.to_vec()),
    };
    let not_found = job.misses.iter().map(not_found).collect();
    let (mut output, mut output_fields) = (serde_json::json!({}), BTreeMap::new());
    for FilledField { field, status, value, findings } in job.fields.iter().flatten() {
        field.place(&mut output, value.clone().unwrap_or_default());
        output_fields.insert(
            field.pointer(),
            FieldResult { status: *status, citations: numbering.cite_all(findings) },
        );
    }
    let mut listed = HashSet::new();
    // What only came near keeps its place among the sources that were read.
    let is_nearest = |span: &&Span| job.misses.iter().any(|miss| miss.nearest.contains(span));
    let (nearest, cited): (Vec<&Span>, Vec<&Span>) = numbering.spans.iter().partition(is_nearest);
    let sources =
        cited.iter().map(|span| &span.source).chain(job.read).chain(nearest.iter().map(|span| &span.source));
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
        not_found,
        conflicts,
        output: job.fields.map(|_| output),
        output_fields,
        removed_claims: draft.removed,
        confidence: job.confidence,
        analyst: job.analyst.to_owned(),
    }
}

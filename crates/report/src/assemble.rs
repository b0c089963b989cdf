//! From the writer's draft to the report: code numbers the citations and renders the text.

use std::collections::{BTreeMap, HashSet};

use inquiro_evidence::Span;
use inquiro_text::{Language, shorten};
use serde_json::Value;

use crate::markdown::{MAX_HEADING_CHARS, Page};
use crate::numbering::Numbering;
use crate::output::FieldResult;
use crate::phrases::Phrases;
use crate::{
    Block, Citation, Claim, Conflict, Disagreement, Draft, DraftClaim, FilledField, JobSummary, Miss,
    NotFound, Report, ReportChanges, SourceInfo,
};

/// The report, and how much of what was asked it covers.
pub fn assemble(draft: Draft, mut job: JobSummary) -> (Report, f64) {
    // Quotations are in their sources' languages.
    let own_words =
        if draft.is_quotations || draft.is_empty() { job.query.into() } else { draft.synthesis() };
    let phrases = job.language.map_or_else(|| Phrases::named(Language::code_of(&own_words)), Phrases::named);
    let mut page = Page::new(&draft, phrases);
    let changes = job.changes.take().map(|(since, own)| ReportChanges::of(since, own, &mut page.numbering));
    changes.iter().filter(|own| own.since.is_some()).for_each(|own| page.add_changes(own));
    page.add_opening();
    let has_own_table = draft.blocks().any(Block::is_table);
    if let Some(table) = job.table.as_ref().filter(|_| !has_own_table) {
        page.add_filled_table(table);
    }
    page.add_sections(job.query);
    let words = draft.words() + page.added_words;
    for note in &mut job.notes {
        note.message = phrases.notice(&note.code, &note.message).into();
    }
    job.hold_against(&draft, words, !page.tables.is_empty(), phrases);
    job.gaps.sort_by_key(|(gap, _)| !gap.critical);
    job.notes.extend(job.source_warnings(&draft, phrases));
    let (confidence, reason) = job.confidence(&draft, phrases);
    let title = shorten(if draft.title.is_empty() { job.query } else { &draft.title }, MAX_HEADING_CHARS);
    let claim = |claim: &DraftClaim| {
        let citations = page.numbering.cite(claim);
        let mut further_citations = page.numbering.cite_spans(&claim.spans);
        further_citations.retain(|id| !citations.contains(id));
        Claim {
            text: claim.text.clone(),
            kind: claim.kind,
            citations,
            further_citations,
            calculations: claim.all_calculations(),
            assumptions: Some(claim.assumptions.clone()).filter(|words| !words.is_empty()),
            caveat: claim.caveat(),
        }
    };
    let claims = draft.claims().filter(|claim| claim.is_sentence()).map(claim).collect();
    let markdown = page.finish(&title, &job, confidence, &reason);
    let Page { mut numbering, tables, charts, .. } = page;
    let conflict = |one: &Disagreement| Conflict {
        about: one.notice(),
        requirement: one.requirement.clone(),
        citations: numbering.cite_all(&one.findings),
    };
    let conflicts = job.disagreements.iter().map(conflict).collect();
    let not_found = |miss: &Miss| NotFound {
        requirement: miss.requirement.clone(),
        searched: miss.searched.clone(),
        nearest: numbering.cite_spans(miss.nearest),
    };
    let not_found = job.misses.iter().map(not_found).collect();
    let mut output_fields = BTreeMap::new();
    let output = job.fields.as_ref().map(|fields| fill(fields, "", &mut numbering, &mut output_fields));
    let mut listed = HashSet::new();
    // What only came near keeps its place among the sources that were read.
    let is_nearest = |span: &&Span| job.misses.iter().any(|miss| miss.nearest.contains(span));
    let (nearest, cited): (Vec<&Span>, Vec<&Span>) = numbering.spans.iter().partition(is_nearest);
    let sources =
        cited.iter().map(|span| &span.source).chain(job.read).chain(nearest.iter().map(|span| &span.source));
    let report = Report {
        title,
        summary: draft.opening.text(),
        language: phrases.code.into(),
        charts,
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
        gaps: job.gaps.into_iter().map(|(gap, _)| gap).collect(),
        not_found,
        conflicts,
        output,
        output_fields,
        changes,
        removed_claims: draft.removed,
        confidence,
        confidence_reason: Some(reason),
        analyst: job.analyst.to_owned(),
    };
    (report, job.coverage)
}

/// The object that `fields` make. `above` is its own JSON pointer.
fn fill(
    fields: &[FilledField],
    above: &str,
    numbering: &mut Numbering,
    results: &mut BTreeMap<String, FieldResult>,
) -> Value {
    let mut object = serde_json::json!({});
    for FilledField { field, status, value, findings, rows } in fields {
        let pointer = format!("{above}{}", field.pointer());
        results.insert(
            pointer.clone(),
            FieldResult { status: *status, citations: numbering.cite_all(findings) },
        );
        let items = rows
            .iter()
            .enumerate()
            .map(|(at, row)| fill(row, &format!("{pointer}/{at}"), numbering, results));
        field.place(
            &mut object,
            if rows.is_empty() { value.clone().unwrap_or_default() } else { items.collect() },
        );
    }
    object
}

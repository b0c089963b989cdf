//! Finds the document or section that is to be summarised, and reads it from end to end.

use inquiro_evidence::Source;
use inquiro_sources::part::{Part, WINDOW};
use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_text::question::{Period, Question, Summary};
use inquiro_text::{TermSet, term_set};

use crate::retrieve::search_once;
use crate::{Call, CallError, Inquiry, JobContext, Port};

/// "This document" stands for each of so many. With more, it is not known which is meant.
const MAX_DOCUMENTS: usize = 5;

/// None if the question asks for no summary of a text. Empty if that text is not there.
pub(crate) async fn read(
    inquiry: &Inquiry<'_>,
    job: &JobContext,
    port: &dyn Port,
) -> Result<Option<Vec<Passage>>, CallError> {
    let question = Question::read(&inquiry.question);
    // Only the asker's own documents and pages can be "this document".
    let Some(summary) = Summary::asked_by(&question.core).filter(|_| job.providers().is_empty()) else {
        return Ok(None);
    };
    let query = Query {
        question: inquiry.question.clone(),
        ..Query::of_words(&summary.document, 4 * MAX_DOCUMENTS, 1)
    };
    let found = search_once(inquiry.assignment, job, port, &query).await?.ranked.passages;
    let mut found: Vec<&Passage> = found.iter().map(|(passage, _)| passage).collect();
    let wanted = term_set(&Period::left_out_of(&summary.document));
    let heaviest = found.iter().filter_map(|own| Some(own.fit.as_ref()?.weight)).fold(0.0, f64::max);
    let is_heading = |own: &&Passage| {
        !summary.is_of_a_text && term_set(&own.section) == wanted && own.section != own.source.title
    };
    let headed: Vec<&Passage> = found.iter().copied().filter(is_heading).collect();
    found.retain(|own| {
        own.fit.as_ref().is_none_or(|fit| fit.weight == heaviest)
            && is_meant(own, &wanted, &question, &summary)
    });
    let (mut found, section) = match found.as_slice() {
        [] if headed.len() == 1 => (headed, &summary.document),
        // The words are then a topic, such as "the report on the storm".
        [] if summary.section.is_empty() && !summary.document.is_empty() => return Ok(None),
        _ => (found, &summary.section),
    };
    found.dedup_by_key(|own| &own.source.hash);
    let mut passages = Vec::new();
    for passage in found.iter().filter(|_| found.len() <= MAX_DOCUMENTS) {
        passages.extend(whole(&passage.source, section, port).await?);
    }
    Ok(Some(passages))
}

/// Every word that says which document is in its title or its file's name, or is what it is about.
fn is_meant(passage: &Passage, wanted: &TermSet, question: &Question, summary: &Summary) -> bool {
    let (source, fit) = (&passage.source, passage.fit.clone().unwrap_or_default());
    let title = term_set(&source.title);
    let known = &title
        | &term_set(&[source.document_id.clone().unwrap_or_default(), fit.about.join("; ")].join("; "));
    let is_of_the_period = question.period.years.is_subset(&fit.period.years);
    let is_named = summary.is_of_a_text
        || *wanted == title
        || question.identifiers.iter().any(|own| fit.about.contains(&own.written));
    fit.file.is_some() || wanted.is_subset(&known) && is_of_the_period && is_named
}

async fn whole(source: &Source, section: &str, port: &dyn Port) -> Result<Vec<Passage>, CallError> {
    let part = if section.is_empty() { Part::Whole } else { Part::Section(section.into()) };
    let mut passages: Vec<Passage> = Vec::new();
    loop {
        let from = passages.last().map_or(0, |last| last.start + 1);
        let window =
            port.passages(Call::Open { source: source.clone(), part: part.clone(), from }).await?.passages;
        let is_last = window.len() < WINDOW;
        passages.extend(window.into_iter().map(|(passage, _)| passage));
        if is_last {
            return Ok(passages);
        }
    }
}

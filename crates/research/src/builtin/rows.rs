//! Answers from a table, when the question names a row by its label.

use std::cmp::Reverse;
use std::sync::LazyLock;

use inquiro_evidence::measure::qualify;
use inquiro_evidence::{Row, Source};
use inquiro_sources::rank::{Query, Ranked, TermStats};
use inquiro_text::names::names;
use inquiro_text::{TermSet, pattern, term_set};
use regex::Regex;

use super::excerpt::{Excerpt, best_distinct};
use super::survey::read_each;
use crate::focus::Focus;
use crate::{CallError, Inquiry, Port};

const MAX_SOURCES: usize = 3;
/// A report gives one label to many rows: of the whole, of each part, and of each quarter.
const PASSAGES_READ: usize = 40;
/// A name in this share of a document's passages is its subject, and not one that it mentions.
const SUBJECT_SHARE: f64 = 0.03;

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\bstatements? of\b|\b(?:income|flows?) statements?\b|\bbalance sheets?\b")
});
static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:19|20)[0-9]{2}\b"));

struct Candidate {
    excerpt: Excerpt,
    /// How many of the question's terms its label has.
    named: usize,
    /// The cells under the columns that the question names.
    values: Vec<String>,
    is_in_statement: bool,
    /// Terms of its label's group and of its column that the question lacks. Each may narrow what it counts.
    qualifiers: usize,
}

/// The best row of each source that has one. Every term of the question must be met by the row, its table or its document.
pub(super) async fn find(
    inquiry: &Inquiry<'_>,
    focus: &Focus,
    ranked: &Ranked,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let mut sources: Vec<&Source> = Vec::new();
    for (passage, _) in &ranked.passages {
        let mut rows = passage.sentences.iter().filter_map(|sentence| sentence.row.as_ref());
        if sources.len() < MAX_SOURCES
            && !sources.contains(&&passage.source)
            && rows.any(|row| label(row, focus).is_some())
        {
            sources.push(&passage.source);
        }
    }
    let query = Query {
        text: focus.words.clone(),
        hints: String::new(),
        weigh: String::new(),
        limit: PASSAGES_READ,
        per_source: PASSAGES_READ,
    };
    let readings = read_each(sources, &query, ranked, inquiry, port).await?;
    let names = term_set(&names(&inquiry.question).join("; "));
    let mut best: Vec<Candidate> =
        readings.iter().filter_map(|reading| best_row(reading, focus, &names)).collect();
    let most = best.iter().map(|candidate| candidate.named).max();
    best.retain(|candidate| Some(candidate.named) == most);
    let is_agreed = best.windows(2).all(|pair| pair[0].values == pair[1].values);
    let with_answer = |Candidate { excerpt, values, .. }| match values.as_slice() {
        [value] if is_agreed => {
            Excerpt { answer: qualify(value, std::slice::from_ref(&excerpt.span)).ok(), ..excerpt }
        }
        _ => excerpt,
    };
    Ok(best_distinct(best.into_iter().map(with_answer).collect(), inquiry, &[], MAX_SOURCES))
}

/// The terms of a row's own label, if the question has them all.
fn label(row: &Row, focus: &Focus) -> Option<TermSet> {
    let [(_, label), _, ..] = row.cells.as_slice() else { return None };
    let own = TermSet::from_iter(Row::label_terms(label));
    Some(own).filter(|own| own.is_subset(&focus.terms) && own.iter().any(|term| !YEAR.is_match(term)))
}

fn best_row(reading: &Ranked, focus: &Focus, names: &TermSet) -> Option<Candidate> {
    let of_document = document_terms(&reading.passages.first()?.0.source, &reading.stats, names);
    let mut candidates = Vec::new();
    for (passage, _) in &reading.passages {
        for (index, row) in
            passage.sentences.iter().enumerate().filter_map(|(at, own)| Some((at, own.row.as_ref()?)))
        {
            let Some(own) = label(row, focus) else { continue };
            let (rest, around) = (&focus.terms - &own, format!("{}; {}", passage.section, row.caption));
            let shared = |name: &str| term_set(name).intersection(&rest).count();
            let most = row.cells[1..].iter().map(|(name, _)| shared(name)).max().unwrap_or(0);
            let cells: Vec<&(String, String)> =
                row.cells[1..].iter().filter(|(name, _)| shared(name) == most).collect();
            let (column, group) = (term_set(&cells[0].0), term_set(&row.cells[0].1));
            // Where the columns are years, the title's year says nothing about this cell's.
            let is_dated = row.cells.iter().any(|(name, _)| YEAR.is_match(name));
            let context = &term_set(&format!("{around}; {}", row.cells[0].0)) | &of_document;
            let is_met = |term: &String| {
                column.contains(term)
                    || group.contains(term)
                    || context.contains(term) && !(is_dated && YEAR.is_match(term))
            };
            let is_in_statement = STATEMENT.is_match(&row.caption);
            let is_answer = cells.iter().any(|(_, value)| focus.could_be_answered_by(value));
            if rest.iter().all(is_met) && is_answer && (most > 0 || is_in_statement) {
                candidates.push(Candidate {
                    excerpt: Excerpt::around(passage, index, false),
                    named: own.len(),
                    values: cells.iter().map(|(_, value)| value.clone()).collect(),
                    is_in_statement,
                    qualifiers: (&(&column | &group) - &focus.terms).len(),
                });
            }
        }
    }
    // The figure for the whole is the one that is given again and again.
    let digits =
        |candidate: &Candidate| candidate.values.concat().replace(|c: char| !c.is_alphanumeric(), "");
    let all: Vec<String> = candidates.iter().map(digits).collect();
    candidates.into_iter().max_by_key(|own| {
        let repeats = all.iter().filter(|other| **other == digits(own)).count();
        (
            own.named,
            own.is_in_statement,
            Reverse(own.values.len()),
            repeats,
            Reverse(own.qualifiers),
            Reverse(own.excerpt.span.start),
        )
    })
}

/// What the document as a whole is about, and so no passage of it has to say.
fn document_terms(source: &Source, stats: &TermStats, names: &TermSet) -> TermSet {
    let is_subject = |name: &&String| {
        let count = stats.containing.get(*name).copied().unwrap_or(0);
        count > 4 && count as f64 >= SUBJECT_SHARE * stats.passages as f64
    };
    let own = [Some(&source.title), source.document_id.as_ref(), source.publisher.as_ref()];
    own.into_iter()
        .flatten()
        .flat_map(|text| term_set(text))
        .chain(names.iter().filter(is_subject).cloned())
        .collect()
}

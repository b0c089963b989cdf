//! Answers from a table, when the question names a row by its label.

use std::cmp::Reverse;
use std::sync::LazyLock;

use inquiro_evidence::measure::qualify;
use inquiro_evidence::{Row, Source};
use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_text::question::Period;
use inquiro_text::{TermSet, pattern, plain_verb, term_set};
use regex::Regex;

use super::constraints::Constraints;
use super::excerpt::{Excerpt, best_distinct};
use super::survey::read_each;
use crate::{CallError, Inquiry, Port};

const MAX_SOURCES: usize = 3;
const MAX_OPERANDS: usize = 4;
/// A report gives one label to many rows: of the whole, of each part, and of each quarter.
const PASSAGES_READ: usize = 60;

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\bstatements? of\b|\b(?:income|flows?) statements?\b|\bbalance sheets?\b")
});
static OTHER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bother\b"));
/// A label or a question may have these or not, and mean the same figure.
static OPTIONAL: LazyLock<TermSet> = LazyLock::new(|| term_set("total amount value figure"));

#[derive(Default)]
pub(super) struct Rows {
    /// The best row of each source that has one. Every term of the question is met by it, its table or its document.
    pub answers: Vec<Excerpt>,
    /// Rows that the question names, where it asks for something that is worked out from them.
    pub operands: Vec<Excerpt>,
}

struct Candidate {
    excerpt: Excerpt,
    label: TermSet,
    /// The cells under the columns that the question names.
    values: Vec<String>,
    is_answer: bool,
    is_in_statement: bool,
    /// Terms of its label's group and of its column that the question lacks. Each may narrow what it counts.
    qualifiers: usize,
}

pub(super) async fn find(
    inquiry: &Inquiry<'_>,
    constraints: &Constraints,
    ranked: &Ranked,
    port: &dyn Port,
) -> Result<Rows, CallError> {
    let (focus, is_field) = (&constraints.focus, inquiry.assignment.is_field);
    let mut asked = &focus.terms | &focus.terms_of(&Period::left_out_of(&focus.question.definitions));
    // What is left after deductions is not the answer, but is worth quoting towards it.
    asked.insert("net".into());
    let mut sources: Vec<&Source> = Vec::new();
    for (passage, _) in
        ranked.passages.iter().filter(|(passage, _)| constraints.admits_source(&passage.source))
    {
        let mut rows = passage.sentences.iter().filter_map(|sentence| sentence.row.as_ref());
        let is_first_of_its_owners =
            sources.is_empty() && passage.fit.as_ref().is_some_and(|fit| fit.is_owned);
        if sources.len() < MAX_SOURCES
            && !sources.contains(&&passage.source)
            && (is_first_of_its_owners || rows.any(|row| label(row, &asked, constraints).is_some()))
        {
            sources.push(&passage.source);
        }
    }
    let weight = |source: &Source| constraints.fit(source).map_or(1.0, |fit| fit.weight);
    let query = Query::of_words(
        format!("{} {}", focus.words, focus.question.definitions),
        PASSAGES_READ,
        PASSAGES_READ,
    );
    let (mut best, mut operands) = (Vec::new(), Vec::new());
    for reading in read_each(sources, &query, ranked, inquiry, port).await? {
        let passages = reading.passages.iter().map(|(passage, _)| passage);
        let rows =
            passages.flat_map(|passage| (0..passage.sentences.len()).map(move |index| (passage, index)));
        let candidates = best_first(
            rows.filter_map(|(passage, index)| {
                Candidate::of(passage, index, &asked, (constraints, is_field))
            })
            .collect(),
        );
        let (answers, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|own| own.is_answer);
        best.extend(answers.into_iter().next());
        if operands.is_empty() && focus.may_need_calculation() {
            operands = of_distinct_labels(others);
        }
    }
    let rank = |own: &Candidate| (own.label.len(), weight(&own.excerpt.span.source).to_bits());
    let most = best.iter().map(rank).max();
    best.retain(|candidate| Some(rank(candidate)) == most);
    let is_agreed = best.windows(2).all(|pair| pair[0].values == pair[1].values);
    let with_answer = |Candidate { excerpt, values, .. }| match values.as_slice() {
        [value] if is_agreed => {
            Excerpt { answer: Some(qualify(value, std::slice::from_ref(&excerpt.span))), ..excerpt }
        }
        _ => excerpt,
    };
    Ok(Rows {
        answers: best_distinct(best.into_iter().map(with_answer).collect(), inquiry, &[], MAX_SOURCES),
        operands,
    })
}

/// The terms of a row's own label, if the question has them all.
fn label(row: &Row, asked: &TermSet, constraints: &Constraints) -> Option<TermSet> {
    let [(_, label), _, ..] = row.cells.as_slice() else { return None };
    let own = match constraints.focus.is_english() {
        true => Row::label_terms(label).into_iter().map(plain_verb).collect(),
        false => constraints.focus.terms_of(label.rsplit(Row::GROUP_MARK).next()?),
    };
    let needed = &own - &OPTIONAL;
    // "Other" is a stop word, yet "Other assets" are not the assets.
    let has_other = |text: &str| text.rsplit(Row::GROUP_MARK).next().is_some_and(|own| OTHER.is_match(own));
    if has_other(label) && !has_other(&constraints.focus.question.core) {
        return None;
    }
    let is_words = needed.iter().any(|term| term.contains(char::is_alphabetic) && term != "net");
    (is_words && needed.is_subset(asked)).then(|| &own & asked)
}

impl Candidate {
    fn of(
        passage: &Passage,
        index: usize,
        asked: &TermSet,
        (constraints, is_field): (&Constraints, bool),
    ) -> Option<Self> {
        let (row, focus) = (passage.sentences[index].row.as_ref()?, &constraints.focus);
        let (label, period) = (label(row, asked, constraints)?, &focus.question.period);
        let rest = &(&focus.terms - &label) - &OPTIONAL;
        // Where the columns are periods, the title's says nothing about a cell's.
        let is_dated = !period.years.is_empty()
            && row.cells[1..].iter().any(|(name, _)| !Period::of(name).years.is_empty());
        let is_of_the_period = |name: &str| {
            let own = Period::of(name);
            let is_other_part = own.is_part && !period.is_part
                || !own.quarters.is_empty() && own.quarters.is_disjoint(&period.quarters);
            !is_dated || !own.years.is_disjoint(&period.years) && !is_other_part
        };
        let mut cells: Vec<&(String, String)> =
            row.cells[1..].iter().filter(|(name, _)| is_of_the_period(name)).collect();
        // A field takes one value, and with no period named that is the latest.
        if is_field && period.years.is_empty() {
            let year = |name: &str| Period::of(name).years.into_iter().max();
            let latest = cells.iter().map(|(name, _)| year(name)).max()?;
            cells.retain(|(name, _)| year(name) == latest);
        }
        let shared = |name: &str| focus.terms_of(name).intersection(&rest).count();
        let most = cells.iter().map(|(name, _)| shared(name)).max()?;
        cells.retain(|(name, _)| shared(name) == most);
        let own = focus.terms_of(&format!("{}; {}", cells[0].0, row.cells[0].1));
        let source = &passage.source;
        let around = [&passage.headings(), &row.caption, &row.cells[0].0, &source.title];
        let around =
            around.into_iter().chain(&source.document_id).chain(&source.publisher).map(String::as_str);
        let context = &own | &focus.terms_of(&around.collect::<Vec<_>>().join("; "));
        let (is_in_statement, excerpt) =
            (STATEMENT.is_match(&row.caption), Excerpt::around(passage, index, false));
        let is_answer = rest.is_subset(&context)
            && label.is_subset(&focus.terms)
            && (most > 0 || is_dated || is_in_statement);
        let is_operand = is_in_statement || is_dated && label.len() > 1;
        let has_value = cells.iter().any(|(_, value)| focus.could_be_answered_by(value));
        ((is_answer || is_operand) && has_value && constraints.admits_anywhere(passage, &excerpt)).then(
            || Self {
                excerpt,
                label,
                values: cells.iter().map(|(_, value)| value.clone()).collect(),
                is_answer,
                is_in_statement,
                qualifiers: (&own - asked).len(),
            },
        )
    }
}

fn best_first(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    // The figure for the whole is the one that is given again and again.
    let digits =
        |candidate: &Candidate| candidate.values.concat().replace(|c: char| !c.is_alphanumeric(), "");
    let all: Vec<String> = candidates.iter().map(digits).collect();
    candidates.sort_by_cached_key(|own| {
        let repeats = all.iter().filter(|other| **other == digits(own)).count();
        (
            Reverse((own.label.len(), own.is_in_statement)),
            own.values.len(),
            Reverse(repeats),
            own.qualifiers,
            own.excerpt.span.start,
        )
    });
    candidates
}

/// A label that is part of a longer one names nothing of its own.
fn of_distinct_labels(mut candidates: Vec<Candidate>) -> Vec<Excerpt> {
    candidates.sort_by_key(|own| !own.is_in_statement);
    let mut chosen: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        if chosen.len() < MAX_OPERANDS && chosen.iter().all(|known| !candidate.label.is_subset(&known.label))
        {
            chosen.push(candidate);
        }
    }
    chosen.into_iter().map(|own| own.excerpt).collect()
}

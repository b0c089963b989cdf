//! The list that a person gets from a search: a hit for each page, and room for more than one document.

use std::collections::{HashMap, HashSet};

use inquiro_evidence::Span;
use inquiro_text::question::Question;

use crate::passage::Passage;
use crate::query::Query;

const MAX_HIT_CHARS: usize = 2000;
/// Passages are read for each hit that is wanted, since several lie on one page.
const PASSAGES_PER_HIT: usize = 6;
/// The share of its score that a page's second passage adds.
const SECOND_ON_A_PAGE: f64 = 0.2;
/// Each hit of a document counts for this share of the one before, so that a like document gets a place too.
const NEXT_OF_A_DOCUMENT: f64 = 0.97;

pub fn query(question: &str, limit: usize) -> Query {
    let limit = limit.max(10);
    Query::of_question(question, limit * PASSAGES_PER_HIT, limit * PASSAGES_PER_HIT / 2)
}

/// Each with its score, best first. A hit's `section` is its whole path of headings.
pub fn hits(passages: Vec<(Passage, f64)>, question: &str, limit: usize) -> Vec<(Span, f64)> {
    let (question, mut hits) = (Question::read(question), Vec::<(Span, f64)>::new());
    let (mut pages, mut counted) = (HashMap::new(), HashSet::new());
    for (passage, score) in passages {
        if !question.has_its_phrases(&passage.with_title()) {
            continue;
        }
        let at = match passage.page {
            Some(page) => *pages.entry((passage.source.hash.clone(), page)).or_insert(hits.len()),
            None => hits.len(),
        };
        match hits.get_mut(at) {
            Some((_, own)) if counted.insert(at) => *own += SECOND_ON_A_PAGE * score,
            Some(_) => {}
            None => hits.push((on_its_page(passage), score)),
        }
    }
    hits.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut shares: HashMap<String, f64> = HashMap::new();
    for (hit, score) in &mut hits {
        let share = shares.entry(hit.source.hash.clone()).or_insert(1.0);
        (*score, *share) = (*score * *share, *share * NEXT_OF_A_DOCUMENT);
    }
    hits.sort_by(|a, b| b.1.total_cmp(&a.1));
    hits.truncate(limit);
    hits
}

fn on_its_page(passage: Passage) -> Span {
    let first_page = passage.text.split('\u{c}').next().unwrap_or_default();
    let quote: String = first_page.trim_end().chars().take(MAX_HIT_CHARS).collect();
    let (section, start) = (passage.headings(), passage.start);
    Span {
        source: passage.source,
        section,
        page: passage.page,
        start,
        end: start + quote.chars().count(),
        quote,
        row: None,
    }
}

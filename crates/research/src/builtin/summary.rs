//! Summarises a text in its own sentences, taken from all along it.

use std::collections::HashMap;

use inquiro_sources::passage::Passage;
use inquiro_text::term_set;

use super::excerpt::{Excerpt, quotable};

/// About as many as a quotation has.
const WORDS_PER_EXCERPT: usize = 50;

/// The passages are cut into even stretches. From each comes the opening that has most of the text's recurring words.
pub(super) fn of(passages: &[Passage], words: usize) -> Vec<Excerpt> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for term in passages.iter().flat_map(|passage| term_set(&passage.text)) {
        *counts.entry(term).or_default() += 1;
    }
    let opening = |passage: &Passage| {
        let lead = Excerpt::lead(passage);
        let is_prose = lead.is_some();
        let excerpt = lead.or_else(|| Some(Excerpt::block(passage, quotable(passage).next()?)))?;
        let recurring: f64 =
            excerpt.terms.iter().filter_map(|term| counts.get(term)).map(|count| (*count as f64).ln()).sum();
        Some((is_prose, recurring / (excerpt.terms.len() as f64 + 1.0).sqrt(), excerpt))
    };
    let stretches = passages.chunks(passages.len().div_ceil((words / WORDS_PER_EXCERPT).max(1)).max(1));
    let best = stretches.filter_map(|stretch| {
        stretch.iter().filter_map(opening).max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
    });
    best.map(|(.., excerpt)| Excerpt { score: 1.0, ..excerpt }).collect()
}

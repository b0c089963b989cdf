//! Measures for long reports: the points that one makes, and how much of it repeats itself.

use inquiro_text::{TermSet, similarity, term_set, terms};
use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

const SAME_SENTENCE: f64 = 0.8;

#[derive(Deserialize)]
pub struct Point {
    /// It is made when one claim holds all the phrases of any one of these lists.
    phrases: Vec<Vec<String>>,
}

impl Point {
    pub fn is_made_by(&self, claims: &[&str]) -> bool {
        let makes_it = |claim: &&str| {
            let said = terms(claim);
            let holds = |phrase: &String| match terms(phrase).as_slice() {
                [] => claim.to_lowercase().contains(&phrase.to_lowercase()),
                wanted => said.windows(wanted.len()).any(|words| words == wanted),
            };
            self.phrases.iter().any(|phrases| !phrases.is_empty() && phrases.iter().all(holds))
        };
        claims.iter().any(makes_it)
    }
}

/// The share of sentences that have nearly the same words as an earlier one. None if there are none.
pub fn repeated_share(claims: &[&str]) -> Option<f64> {
    let sentences: Vec<TermSet> =
        claims.iter().flat_map(|claim| claim.unicode_sentences()).map(term_set).collect();
    let is_repeat = |at: &usize| {
        sentences[..*at].iter().any(|earlier| similarity(earlier, &sentences[*at]) >= SAME_SENTENCE)
    };
    (!sentences.is_empty())
        .then(|| (0..sentences.len()).filter(is_repeat).count() as f64 / sentences.len() as f64)
}

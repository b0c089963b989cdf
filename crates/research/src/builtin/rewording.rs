//! Other ways to search for a question that the first search did not answer.

use inquiro_text::names::names;
use inquiro_text::{is_stop_word, terms};

use crate::focus::Focus;

/// Each is broader than the question: its names alone, its longest words, each name, each half.
pub(super) fn alternatives(question: &str) -> Vec<String> {
    let focus = Focus::of(question);
    let words = focus.words.split_whitespace().map(|word| word.trim_end_matches(['?', ',', '.']));
    let words: Vec<&str> =
        words.filter(|w| !is_stop_word(&w.to_lowercase()) && !terms(w).is_empty()).take(30).collect();
    let mut longest = words.clone();
    longest.sort_by_key(|word| std::cmp::Reverse(word.len()));
    longest.truncate(words.len().div_ceil(2).min(4));
    let names = names(question);
    let halves = words.chunks(words.len().div_ceil(2).max(1)).map(|half| half.join(" "));
    [names.join(" "), longest.join(" ")].into_iter().chain(names.into_iter().take(4)).chain(halves).collect()
}

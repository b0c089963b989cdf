//! Words that are clipped from two, as "capex" is. The collection itself says from which.

use std::collections::BTreeMap;

use inquiro_text::{fold, terms};
use tantivy::Term;
use tantivy::query::{Bm25StatisticsProvider, RegexPhraseQuery};

use super::layout::IndexError;
use super::snapshot::Snapshot;

const LETTERS: std::ops::RangeInclusive<usize> = 4..=8;
/// A word in more passages than this is the collection's own.
const RARE: u64 = 3;
const MAX_WORDS: usize = 3;
const PASSAGES_READ: usize = 20;

/// `text`, with each such word followed by what it stands for.
pub(super) fn spelled_out(snapshot: &Snapshot, text: &str) -> Result<String, IndexError> {
    let (mut spelled, mut tried) = (text.to_owned(), 0);
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| LETTERS.contains(&word.len())) {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let Some(term) = terms(word).pop().filter(|_| is_plain && tried < MAX_WORDS) else { continue };
        if snapshot.doc_freq(&Term::from_field_text(snapshot.layout.body, &term))? <= RARE {
            tried += 1;
            if let Some(words) = commonest_pair(snapshot, &fold(word))? {
                spelled = spelled.replacen(word, &format!("{word} ({words})"), 1);
            }
        }
    }
    Ok(spelled)
}

fn commonest_pair(snapshot: &Snapshot, word: &str) -> Result<Option<String>, IndexError> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    // Two letters begin too many words, unless that is half of this one.
    for (first, second) in (word.len().div_ceil(2).min(3)..word.len() - 1).map(|at| word.split_at(at)) {
        // Each pattern is compiled anew, which takes far longer if it admits all of Unicode.
        let patterns = [first, second].map(|start| format!("{start}[a-z]+"));
        let query = RegexPhraseQuery::new(snapshot.layout.body, patterns.into());
        let mut found = Vec::new();
        // It fails where the letters begin too many words, and then they tell nothing.
        let _ = snapshot.each_match(&query, &mut |key, address, _| found.push((key, address)));
        found.sort_unstable();
        for (key, address) in found.iter().step_by(found.len().div_ceil(PASSAGES_READ).max(1)) {
            let text = fold(&snapshot.passage(*key, *address)?.text);
            let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).collect();
            for pair in words.array_windows().filter(|[a, b]| a.starts_with(first) && b.starts_with(second)) {
                *counts.entry(pair.join(" ")).or_default() += found.len().div_ceil(PASSAGES_READ);
            }
        }
    }
    Ok(counts.into_iter().max_by_key(|(_, count)| *count).map(|(words, _)| words))
}

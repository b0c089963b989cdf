//! Text to search terms. Indexing, ranking, scopes and duplicate checks all share this one analysis.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{is_stop_word, is_superscript};

pub type TermSet = BTreeSet<String>;

const MAX_TERM_BYTES: usize = 64;
const MAX_SYMBOL_BYTES: usize = 3;

/// The words of `text` in order: folded, stemmed, and without stop words.
pub fn terms(text: &str) -> Vec<String> {
    let text: Cow<str> =
        if text.is_ascii() { text.into() } else { text.chars().filter_map(searchable).nfkc().collect() };
    let mut terms = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let kind = Kind::of(first);
        let end = text[at..].find(|c| !kind.continues_with(c)).map_or(text.len(), |length| at + length);
        let (before, run, after) = (&text[..at], &text[at..end], &text[end..]);
        match kind {
            Kind::Word => terms.extend(word_term(before, run, after)),
            Kind::Unspaced => push_pairs(run, &mut terms),
            Kind::Symbol if is_named_symbol(before, run, after) => terms.push(run.to_owned()),
            Kind::Symbol | Kind::Separator => {}
        }
        at = end;
    }
    terms
}

/// A raised mark is no part of the word or figure before it.
fn searchable(c: char) -> Option<char> {
    match c {
        '\u{ad}' => None,
        _ if is_superscript(c) => Some(' '),
        _ => Some(c),
    }
}

pub fn term_set(text: &str) -> TermSet {
    terms(text).into_iter().collect()
}

/// The share of all terms that both sets have.
pub fn similarity(a: &TermSet, b: &TermSet) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

/// Whether `c` belongs to a script whose words cannot be told apart by spaces.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{2ffff}')
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    Unspaced,
    Symbol,
    Separator,
}

impl Kind {
    fn of(c: char) -> Self {
        match c {
            _ if is_unspaced(c) => Self::Unspaced,
            _ if c.is_alphanumeric() => Self::Word,
            _ if c.is_ascii_punctuation() && c != '`' => Self::Symbol,
            _ => Self::Separator,
        }
    }

    fn continues_with(self, c: char) -> bool {
        Self::of(c) == self || (self == Self::Word && !c.is_ascii() && is_combining_mark(c))
    }
}

/// An operator that the text talks about, as in "`?`" or "the ? operator".
fn is_named_symbol(before: &str, run: &str, after: &str) -> bool {
    let in_code = before.ends_with('`') && after.starts_with('`');
    let stands_alone = run == "?"
        && before.ends_with(' ')
        && after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
    run.len() <= MAX_SYMBOL_BYTES && (stands_alone || in_code && !run.starts_with([',', '/']))
}

fn word_term(before: &str, word: &str, after: &str) -> Option<String> {
    if word.len() > MAX_TERM_BYTES {
        return None;
    }
    let folded = fold(word);
    if let Some(suffix) = ["++", "#"].iter().find(|suffix| word.len() == 1 && after.starts_with(**suffix)) {
        return Some(folded + suffix);
    }
    // "WHO" and "`where`" name things, although "who" and "where" do not.
    let is_name = (word.len() > 1 && word.bytes().all(|b| b.is_ascii_uppercase())) || before.ends_with('`');
    if folded.is_empty() || is_stop_word(&folded) && !is_name {
        return None;
    }
    let algorithm = match folded.chars().next()? {
        '\u{0370}'..='\u{03ff}' => Algorithm::Greek,
        '\u{0400}'..='\u{04ff}' => Algorithm::Russian,
        '\u{0600}'..='\u{06ff}' => Algorithm::Arabic,
        _ => Algorithm::English,
    };
    Some(Stemmer::create(algorithm).stem(&folded).into_owned()).filter(|stem| !stem.is_empty())
}

/// Lower case without accents, so that a word matches however it was typed.
fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let is_accent =
        |c: &char| matches!(c, '\u{0300}'..='\u{036f}' | '\u{0591}'..='\u{05c7}' | '\u{064b}'..='\u{065f}');
    let mut folded = String::new();
    for c in word.to_lowercase().chars() {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            // A letter of its own, which the Russian stemmer needs.
            'й' => folded.push(c),
            _ => folded.extend(c.nfd().filter(|c| !is_accent(c))),
        }
    }
    folded
}

/// Overlapping pairs of characters match words without needing a dictionary.
fn push_pairs(run: &str, terms: &mut Vec<String>) {
    let chars: Vec<char> = run.chars().collect();
    // One ideograph can be a word; one letter of the other scripts only when it stands alone.
    let singles = chars.iter().filter(|c| chars.len() == 1 || matches!(c, '\u{3400}'..='\u{9fff}'));
    terms.extend(singles.map(char::to_string));
    terms.extend(chars.windows(2).map(String::from_iter));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_give_one_term() {
        for (a, b) in [
            ("Cafés", "cafe"),
            ("cafe\u{301}", "café"),
            ("eﬃcient", "efficient"),
            ("Straße", "strasse"),
            ("light\u{ad}house", "lighthouses"),
            ("маяки", "маяк"),
            ("ＡＢＣ", "abc"),
            ("Revenue²", "revenue"),
            ("CO₂", "co2"),
        ] {
            assert_eq!(terms(a), terms(b), "{a}");
            assert_eq!(terms(a).len(), 1, "{a}");
        }
    }

    #[test]
    fn symbols_and_short_names_are_kept_only_where_they_name_something() {
        assert_eq!(terms("What is the ? operator?"), ["?", "oper"]);
        assert_eq!(terms("Use `?`, `a`/`b` or C++"), ["use", "?", "a", "b", "c++"]);
        assert_eq!(terms("Who leads the WHO?"), ["lead", "who"]);
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(terms("東京タワー 2024"), ["東", "京", "東京", "京タ", "タワ", "ワー", "2024"]);
    }
}

//! Text to search terms. Indexing, ranking, scopes and duplicate checks all share this one analysis.

use std::borrow::Cow;
use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::fold::fold;
use crate::language::{Language, without_korean_ending};
use crate::raised::is_superscript;

pub type TermSet = BTreeSet<String>;

const MAX_TERM_BYTES: usize = 64;
const MAX_SYMBOL_BYTES: usize = 3;

/// The words of `text` in order: folded, stemmed as English where the script is Latin, and without stop words.
pub fn terms(text: &str) -> Vec<String> {
    terms_in(Language::English, text)
}

/// Two texts can be compared only if both are read in one language.
pub fn terms_in(language: Language, text: &str) -> Vec<String> {
    let text: Cow<str> =
        if text.is_ascii() { text.into() } else { text.chars().filter_map(searchable).nfkc().collect() };
    let mut terms = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let kind = Kind::of(first);
        let end = text[at..].find(|c| !kind.continues_with(c)).map_or(text.len(), |length| at + length);
        let (before, run, after) = (&text[..at], &text[at..end], &text[end..]);
        match kind {
            Kind::Word => push_word(language, [before, run, after], &mut terms),
            Kind::Unspaced => push_pairs(without_korean_ending(run), &mut terms),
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

/// "ERR4012" and "FY2022" are also written with a space or a dash, so they are two terms.
fn push_word(language: Language, [before, word, after]: [&str; 3], terms: &mut Vec<String>) {
    let (letters, digits) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    if letters.len() > 1 && digits.len() > 1 && letters.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        terms.extend(word_term(language, before, letters, ""));
        terms.extend(word_term(language, "", digits, after));
    } else {
        terms.extend(word_term(language, before, word, after));
    }
}

fn word_term(language: Language, before: &str, word: &str, after: &str) -> Option<String> {
    if word.len() > MAX_TERM_BYTES {
        return None;
    }
    // Numbers in names are padded to one length, but the zeros after a point or a comma count.
    if word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_digit()) && !before.ends_with(['.', ',']) {
        return Some(word.trim_start_matches('0'))
            .filter(|rest| !rest.is_empty())
            .or(Some("0"))
            .map(Into::into);
    }
    let folded = fold(word);
    if let Some(suffix) = ["++", "#"].iter().find(|suffix| word.len() == 1 && after.starts_with(**suffix)) {
        return Some(folded + suffix);
    }
    // "WHO" and "`where`" name things, although "who" and "where" do not.
    let is_name = (word.len() > 1 && word.bytes().all(|b| b.is_ascii_uppercase())) || before.ends_with('`');
    if folded.is_empty() || language.skips(&folded) && !is_name {
        return None;
    }
    Some(language.stem(folded)).filter(|stem| !stem.is_empty())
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
    fn forms_of_one_word_give_the_same_terms_in_its_language() {
        for (language, a, b) in [
            (Language::German, "die Anträge der Häuser", "ein Antrag des Hauses"),
            (Language::German, "Prüfungen", "Pruefung"),
            (Language::Spanish, "las instalaciones", "una instalacion"),
            (Language::Spanish, "se entregan", "entregada"),
            (Language::English, "회의실은 예약합니다", "회의실을 예약하나요"),
            (Language::English, "ticket TKT0412", "tickets tkt-412"),
        ] {
            assert_eq!(terms_in(language, a), terms_in(language, b), "{a}");
            assert!(!terms_in(language, a).is_empty());
        }
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(terms("東京タワー 2024"), ["東", "京", "東京", "京タ", "タワ", "ワー", "2024"]);
    }
}

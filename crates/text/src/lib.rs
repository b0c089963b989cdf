//! Reads plain text into terms, sentences, figures and names, in the one way that every layer must agree on.
//!
//! Internal to inquiro, with no stable API. Its functions are pure, and know no source or job.

pub mod addresses;
mod countries;
pub mod figures;
mod fold;
mod inline;
mod language;
pub mod names;
pub mod question;
mod raised;
mod retry_after;
mod sentences;
mod stop_words;
mod terms;
mod verbs;

pub use self::stop_words::{has_english_words, is_english, is_stop_word};
pub use fold::{fold, other_accents, plain_words};
pub use inline::readable;
pub use language::Language;
pub use raised::{is_superscript, normalize, subscript, superscript};
pub use retry_after::retry_after;
pub use sentences::sentences;
pub use terms::{TermSet, is_unspaced, similarity, term_set, terms, terms_in};
pub use verbs::plain_verb;

/// For patterns that are part of the program, and so cannot fail at run time.
pub fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a fixed pattern")
}

pub fn capitalise(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// "1 claim", "2 claims".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// In scripts without spaces each character counts, as it does when people there ask for a length.
pub fn count_words(text: &str) -> usize {
    let count = |word: &str| word.chars().filter(|c| is_unspaced(*c)).count().max(1);
    text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).map(count).sum()
}

/// `text` on one line, with single spaces and no control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// `text` with a space for each place where `words` stand whole, with any "'s" after them.
pub fn without_words(text: &str, words: &str) -> String {
    let joins = |c: Option<char>| c.is_some_and(|c| c.is_alphabetic() && !is_unspaced(c));
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(words).filter(|_| !words.is_empty()) {
        let after = &text[at + words.len()..];
        if at >= from && !joins(text[..at].chars().next_back()) && !joins(after.chars().next()) {
            kept.extend([&text[from..at], " "]);
            from = text.len() - after.strip_prefix("'s").unwrap_or(after).len();
        }
    }
    kept + &text[from..]
}

/// `text` on one line of at most `max_chars`, ending in an ellipsis if it was cut.
pub fn shorten(text: &str, max_chars: usize) -> String {
    let line = one_line(text);
    if line.chars().count() <= max_chars {
        return line;
    }
    let head: String = line.chars().take(max_chars.saturating_sub(1)).collect();
    let whole_words = head.rsplit_once(' ').map(|(words, _)| words).filter(|w| w.len() * 2 > head.len());
    format!("{}…", whole_words.unwrap_or(&head))
}

/// A `snake_case` name made of the first few meaningful words.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty() && !is_stop_word(w));
    let name: String = words.take(6).collect::<Vec<_>>().join("_").chars().take(48).collect();
    name.trim_end_matches('_').to_owned()
}

/// `base`, or `base_2`, `base_3` and so on: the first that is not taken.
pub fn unique_name(base: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = base.to_owned();
    let mut suffix = 1;
    while is_taken(&name) {
        suffix += 1;
        name = format!("{base}_{suffix}");
    }
    name
}

/// A cautious guess at a model's token count, for budgets and context windows.
pub fn estimate_tokens(text: &str) -> u64 {
    let sixths: u64 = text
        .chars()
        .map(|c| match c {
            _ if c.is_ascii_digit() => 4,
            _ if c.is_ascii() => 2,
            _ if is_unspaced(c) => 8,
            _ => 4,
        })
        .sum();
    sixths.div_ceil(6)
}

/// The longest start of `text` that is estimated to fit in `tokens`.
pub fn fit_tokens(text: &str, tokens: u64) -> &str {
    let mut fitted = text;
    while estimate_tokens(fitted) > tokens {
        let bytes = fitted.len() as u64 * tokens / estimate_tokens(fitted);
        fitted = &fitted[..fitted.floor_char_boundary(bytes as usize)];
    }
    fitted
}

/// An error and its causes, on one line.
pub fn error_chain(error: &dyn std::error::Error) -> String {
    let mut line = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lose_control_characters_and_are_cut_between_words() {
        assert_eq!(one_line(" a\r\n b\u{1b}[0m\0"), "a b [0m");
        assert_eq!(shorten("seven lighthouse keepers", 20), "seven lighthouse…");
        assert_eq!(shorten("灯台守の仕事", 4), "灯台守…");
    }

    #[test]
    fn only_whole_words_are_left_out() {
        assert_eq!(without_words("Block's Blockchain, by Block", "Block"), "  Blockchain, by  ");
    }

    #[test]
    fn fitted_text_stays_within_its_tokens() {
        assert_eq!(fit_tokens("abcdefghi", 2), "abcdef");
        assert_eq!(fit_tokens("灯台守の仕事", 4), "灯台守");
        assert_eq!(fit_tokens("abc", 0), "");
    }
}

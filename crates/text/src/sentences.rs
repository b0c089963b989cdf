//! Sentence boundaries: Unicode's, less those that an abbreviation, an initial or a code span causes.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

const ABBREVIATIONS: &str = "mr mrs ms dr prof st mt jr sr no vs inc ltd co corp gen col lt sgt rev fig vol approx ca cf al e.g i.e bros";
const MONTHS: &str = "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec";

/// The byte ranges of the sentences of one paragraph, trimmed.
pub fn sentences(paragraph: &str) -> Vec<Range<usize>> {
    let masked = mask(paragraph);
    let mut sentences: Vec<Range<usize>> = Vec::new();
    for (start, piece) in masked.split_sentence_bound_indices() {
        let end = start + piece.trim_end().len();
        let start = start + piece.len() - piece.trim_start().len();
        match sentences.last_mut() {
            _ if start >= end => {}
            Some(last) if runs_on(&masked[last.clone()], &masked[start..end]) => last.end = end,
            _ => sentences.push(start..end),
        }
    }
    sentences
}

/// The same bytes at the same offsets, but with no line breaks, and no punctuation inside code spans.
fn mask(paragraph: &str) -> String {
    let mut in_code = false;
    let has_spans = paragraph.matches('`').count().is_multiple_of(2);
    let hide = |c: char| {
        in_code ^= has_spans && c == '`';
        match c {
            '\n' => ' ',
            _ if c == '`' || in_code && c.is_ascii() => 'X',
            _ => c,
        }
    };
    paragraph.chars().map(hide).collect()
}

fn runs_on(sentence: &str, next: &str) -> bool {
    if next.starts_with(|c: char| c.is_lowercase() || "[(),".contains(c) && !sentence.ends_with('.')) {
        return true;
    }
    let last_word = sentence.rsplit([' ', '(']).next().unwrap_or_default();
    let Some(word) = last_word.strip_suffix('.') else { return false };
    let is_initials =
        word.split('.').all(|letter| letter.chars().count() == 1 && letter.starts_with(char::is_uppercase));
    let is_date =
        MONTHS.split(' ').any(|month| month == word) && next.starts_with(|c: char| c.is_ascii_digit());
    is_initials || is_date || ABBREVIATIONS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_only_where_a_sentence_ends() {
        let text = "Dr. Ilse J. Varn used\n`?` and `a.B`. `Try` came in 1.2 (e.g. Here) on Nov. 8. 灯台です。次の文。";
        let sentences: Vec<&str> = sentences(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(
            sentences,
            [
                "Dr. Ilse J. Varn used\n`?` and `a.B`.",
                "`Try` came in 1.2 (e.g. Here) on Nov. 8.",
                "灯台です。",
                "次の文。"
            ]
        );
    }
}

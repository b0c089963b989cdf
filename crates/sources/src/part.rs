//! A document or one of its sections, read from end to end.

use std::ops::Range;

use inquiro_documents::{Content, Heading};
use inquiro_evidence::Source;
use inquiro_text::{Language, plain_words, term_set};

use crate::chunk::chunks;
use crate::passage::Passage;

/// The most passages that one read gives.
pub const WINDOW: usize = 200;

/// The passages of `section`, or of the whole if that is empty, from the code point `from` on.
pub fn read(source: &Source, content: &Content, section: &str, from: usize) -> Vec<Passage> {
    let found = if section.is_empty() { Some(0..usize::MAX) } else { find(&content.outline(), section) };
    let (Some(chars), language) = (found, Language::of(&content.text)) else { return vec![] };
    let inside = chunks(content).skip_while(|chunk| chunk.start < chars.start.max(from));
    let window = inside.take_while(|chunk| chunk.start < chars.end).take(WINDOW);
    window.map(|chunk| chunk.passage(source, language, chunk.table_in(content))).collect()
}

/// The word before a heading's number, which may be empty, and that number.
fn numbering(heading: &str) -> Option<(String, String)> {
    let mut words = heading.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let is_number = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            || !word.is_empty() && (word.len() == 1 || word.chars().all(|c| "IVX".contains(c)))
    };
    match [words.next()?, words.next().unwrap_or_default()] {
        [first, _] if is_number(first) => Some((String::new(), first.to_lowercase())),
        [kind, number] => is_number(number).then(|| (kind.to_lowercase(), number.to_lowercase())),
    }
}

/// By its number or by the words of its heading. Of equals the longest is taken, as the others are in a table of contents.
fn find(outline: &[Heading], section: &str) -> Option<Range<usize>> {
    let (wanted, number) = (term_set(section), section.to_lowercase());
    let distance = |heading: &Heading| match numbering(&heading.text) {
        Some((_, own)) if own == number => Some(0),
        _ if plain_words(&heading.text) == plain_words(section) => Some(0),
        _ if !section.contains(char::is_lowercase) && section.len() < 5 => None,
        own => {
            let mut terms = term_set(&heading.text);
            let label = own.map(|(kind, number)| term_set(&format!("{kind} {number}"))).unwrap_or_default();
            let has_all = !wanted.is_empty() && wanted.is_subset(&terms);
            terms.retain(|term| !wanted.contains(term) && !label.contains(term));
            has_all.then_some(terms.len())
        }
    };
    let extent = |at: usize| {
        let (own, later) = (&outline[at], &outline[at + 1..]);
        // The levels of a PDF's headings follow their fonts, so a numbered series is the better guide.
        let series = numbering(&own.text).filter(|(kind, _)| !kind.is_empty());
        let is_next = |other: &&Heading| {
            let others = numbering(&other.text).zip(series.as_ref());
            others.is_some_and(|(other, own)| {
                other.0 == own.0 && other.1 != own.1 && !other.1.starts_with(&format!("{}.", own.1))
            })
        };
        let next = later.iter().find(is_next).or(later.iter().find(|other| other.level <= own.level));
        own.start..next.map_or(usize::MAX, |next| next.start)
    };
    let named =
        outline.iter().enumerate().filter_map(|(at, heading)| Some((distance(heading)?, at))).take(WINDOW);
    let best = named
        .map(|(distance, at)| (distance, extent(at)))
        .min_by_key(|(distance, chars)| (*distance, usize::MAX - chars.len()));
    best.map(|(_, chars)| chars)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_runs_to_the_next_of_its_series() {
        let text = "## Item 1. Trade\n\nA.\n\n## Item 2. Known risks\n\nB.\n\n## Storms\n\nC.\n\n### 2.1 Ice\n\nD.\n\n## Item 3. Staff\n\nE.";
        let content = Content::of_markdown(text.into());
        let texts = |section| {
            Vec::from_iter(read(&Source::default(), &content, section, 0).into_iter().map(|own| own.text))
                .concat()
        };
        assert_eq!(
            ["2", "known risks", "Storms", "2.1", "9", ""].map(texts),
            ["B.C.D.", "B.C.D.", "C.D.", "D.", "", "A.B.C.D.E."]
        );
    }
}

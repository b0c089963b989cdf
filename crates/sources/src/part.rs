//! A document or a part of it, read in order.

use std::ops::{Range, RangeInclusive};

use inquiro_documents::{Content, Heading};
use inquiro_evidence::Source;
use inquiro_text::{Language, fold, one_line, plain_words, term_set};
use serde::{Deserialize, Serialize};

use crate::chunk::chunks;
use crate::passage::Passage;

/// The most passages that one read gives.
pub const WINDOW: usize = 200;
const MAX_HEADINGS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Part {
    Whole,
    /// By its number or the words of its heading.
    Section(String),
    Pages(RangeInclusive<u32>),
    /// The passages that hold any of these phrases.
    Matching(Phrases),
    /// The passages that reach into any of these ranges of code points.
    Within(Vec<Range<usize>>),
}

/// Plain text, never a pattern that could be slow. Case, accents and spacing do not count.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Phrases(Vec<String>);

impl Phrases {
    /// A bar stands between two of them.
    pub fn new(text: &str) -> Self {
        Self(text.split('|').map(Self::plain).filter(|phrase| !phrase.is_empty()).take(20).collect())
    }

    fn plain(text: &str) -> String {
        fold(&one_line(text)).replace('’', "'")
    }

    pub fn are_in(&self, text: &str) -> bool {
        let text = Self::plain(text);
        self.0.iter().any(|phrase| text.contains(phrase))
    }
}

/// The passages of `part`, from the code point `from` on.
pub fn read(source: &Source, content: &Content, part: &Part, from: usize) -> Vec<Passage> {
    let found = match part {
        Part::Whole | Part::Matching(_) | Part::Within(_) => Some(0..usize::MAX),
        Part::Section(section) => find(&content.outline(), section),
        Part::Pages(numbers) => {
            let pages = content.pages().into_iter().filter(|page| numbers.contains(&page.number));
            pages.map(|page| page.chars).reduce(|first, last| first.start..last.end)
        }
    };
    let (Some(chars), language) = (found, Language::of(&content.text)) else { return vec![] };
    let inside = chunks(content).skip_while(|chunk| chunk.start < chars.start.max(from));
    let mut last_section = String::new();
    let wanted = inside.take_while(|chunk| chunk.start < chars.end).filter(|chunk| {
        let phrases = match part {
            Part::Matching(phrases) => phrases,
            Part::Within(ranges) => {
                let end = chunk.start + chunk.text.chars().count();
                return ranges.iter().any(|range| range.start < end && chunk.start < range.end);
            }
            _ => return true,
        };
        let opens_section = std::mem::replace(&mut last_section, chunk.section().into()) != chunk.section();
        phrases.are_in(chunk.text()) || opens_section && phrases.are_in(chunk.section())
    });
    wanted.take(WINDOW).map(|chunk| chunk.passage(source, language, chunk.table_in(content))).collect()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub pages: usize,
    pub chars: usize,
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub heading: String,
    pub level: u8,
    pub page: Option<u32>,
    /// Up to the next heading of its level or above.
    pub chars: usize,
}

impl Outline {
    pub fn of(content: &Content) -> Self {
        let (headings, chars) = (content.outline(), content.text.chars().count());
        let entry = |(at, own): (usize, &Heading)| {
            let end = headings[at + 1..]
                .iter()
                .find(|next| next.level <= own.level)
                .map_or(chars, |next| next.start);
            Entry { heading: own.text.clone(), level: own.level, page: own.page, chars: end - own.start }
        };
        Self {
            pages: content.pages().len(),
            chars,
            entries: headings.iter().enumerate().take(MAX_HEADINGS).map(entry).collect(),
        }
    }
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
            has_all.then_some(terms.len() + 1)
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
        let texts = |section: &str| {
            let part = if section.is_empty() { Part::Whole } else { Part::Section(section.into()) };
            Vec::from_iter(read(&Source::default(), &content, &part, 0).into_iter().map(|own| own.text))
                .concat()
        };
        assert_eq!(
            ["2", "known risks", "Storms", "2.1", "9", ""].map(texts),
            ["B.C.D.", "B.C.D.", "C.D.", "D.", "", "A.B.C.D.E."]
        );
    }
}

//! A document or a part of it, read in order.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use inquiro_documents::{Content, Heading};
use inquiro_evidence::Source;
use inquiro_text::{Language, fold, one_line, plain_words, term_set};
use serde::{Deserialize, Serialize};

use crate::chunk::{Chunk, chunks};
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
        self.are_in_plain(&Self::plain(text))
    }

    fn are_in_plain(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| text.contains(phrase))
    }
}

/// A text that is cut once, to be read many times.
pub struct Chunked {
    pub content: Content,
    language: Language,
    chunks: Vec<Chunk>,
    /// Of each chunk, what phrases are looked for in: its text, and its heading if it is the first under that.
    plain: OnceLock<Vec<String>>,
}

impl Chunked {
    pub fn new(content: Content) -> Self {
        let (language, chunks) = (Language::of(&content.text), chunks(&content).collect());
        Self { content, language, chunks, plain: OnceLock::new() }
    }

    /// The passages of `part`, from the code point `from` on.
    pub fn read(&self, source: &Source, part: &Part, from: usize) -> Vec<Passage> {
        let before = |start: usize| self.chunks.partition_point(|chunk| chunk.start < start);
        let before_page = |page: u64| {
            self.chunks.partition_point(|chunk| chunk.page.is_none_or(|own| u64::from(own) < page))
        };
        let inside = match part {
            Part::Whole | Part::Matching(_) | Part::Within(_) => 0..self.chunks.len(),
            Part::Section(section) => find(&self.content.outline(), section)
                .map_or(0..0, |chars| before(chars.start)..before(chars.end)),
            Part::Pages(pages) => {
                before_page((*pages.start()).into())..before_page(u64::from(*pages.end()) + 1)
            }
        };
        let is_wanted = |at: &usize| match (part, &self.chunks[*at]) {
            (Part::Matching(phrases), _) => phrases.are_in_plain(&self.plain()[*at]),
            (Part::Within(ranges), chunk) => {
                let end = chunk.start + chunk.text.chars().count();
                ranges.iter().any(|range| range.start < end && chunk.start < range.end)
            }
            _ => true,
        };
        let wanted = (inside.start.max(before(from))..inside.end).filter(is_wanted).take(WINDOW);
        let passage = |chunk: &Chunk| chunk.passage(source, self.language, chunk.table_in(&self.content));
        wanted.map(|at| passage(&self.chunks[at])).collect()
    }

    fn plain(&self) -> &[String] {
        let mut last = "";
        let plain = |chunk| {
            let (section, text) = (Chunk::section(chunk), Phrases::plain(&chunk.text));
            if std::mem::replace(&mut last, section) == section {
                text
            } else {
                format!("{}\n{text}", Phrases::plain(section))
            }
        };
        self.plain.get_or_init(|| self.chunks.iter().map(plain).collect())
    }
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
        let chunked = Chunked::new(Content::of_markdown(text.into()));
        let texts = |section: &str| {
            let part = if section.is_empty() { Part::Whole } else { Part::Section(section.into()) };
            Vec::from_iter(chunked.read(&Source::default(), &part, 0).into_iter().map(|own| own.text))
                .concat()
        };
        assert_eq!(
            ["2", "known risks", "Storms", "2.1", "9", ""].map(texts),
            ["B.C.D.", "B.C.D.", "C.D.", "D.", "", "A.B.C.D.E."]
        );
    }
}

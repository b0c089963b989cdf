//! From the text of a paragraph, an item or a cell to its claims.

use std::ops::Range;

use inquiro_text::{count_words, one_line, sentences};

use super::marks::{self, BOLD, CLOSE, Mark, OPEN};
use crate::{DraftClaim, Quotes};

const FULL_STOPS: [char; 5] = ['.', '!', '?', '。', '！'];
/// A bold opening that is no longer than this is a label, and no sentence of its own.
const MAX_LABEL_WORDS: usize = 3;

/// Text without its marks, and the byte at which each stood.
#[derive(Default)]
pub(super) struct Line<'a> {
    text: String,
    marks: Vec<(usize, &'a Mark)>,
    /// Where bold starts and ends, in turn.
    bold: Vec<usize>,
}

impl<'a> Line<'a> {
    pub fn of(marked: &str, all: &'a [Mark]) -> Self {
        let (marked, mut line) = (one_line(marked), Self::default());
        let mut chars = marked.chars();
        while let Some(c) = chars.next() {
            match c {
                BOLD => line.bold.push(line.text.len()),
                OPEN => {
                    line.text.truncate(line.text.trim_end().len());
                    let index =
                        chars.by_ref().take_while(|c| *c != CLOSE).collect::<String>().parse::<usize>();
                    line.marks.extend(index.ok().and_then(|index| Some((line.text.len(), all.get(index)?))));
                }
                // In "the U.S. [3]." the abbreviation's stop ends the sentence too.
                '.' if line.text.ends_with('.')
                    && line.marks.last().is_some_and(|(byte, _)| *byte == line.text.len()) => {}
                _ => line.text.push(c),
            }
        }
        line
    }

    /// The start of a sentence that is bold.
    fn lead(&self, sentence: &Range<usize>) -> &str {
        let bold = self.bold.chunks_exact(2).find(|bold| (bold[0]..bold[1]).contains(&sentence.start));
        bold.and_then(|bold| self.text.get(sentence.start..bold[1].min(sentence.end))).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        self.text.trim().to_owned()
    }

    /// None for a cell that says nothing. One with no mark takes those of its `row`'s label.
    pub fn cell(&self, labels: String, row: &Self, quotes: &Quotes) -> Option<DraftClaim> {
        let cell = DraftClaim { text: self.text(), labels: Some(labels), ..DraftClaim::default() };
        let marks: Vec<&Mark> =
            if self.marks.is_empty() { row } else { self }.marks.iter().map(|(_, mark)| *mark).collect();
        (count_words(&cell.text) > 0).then(|| marks::claim(cell, &marks, quotes))
    }

    pub fn claims(&self, quotes: &Quotes) -> Vec<DraftClaim> {
        let ranges = self.sentences();
        let claim = |(at, range): (usize, &Range<usize>)| {
            let (from, to) = (
                if at == 0 { 0 } else { range.start + 1 },
                ranges.get(at + 1).map_or(usize::MAX, |next| next.start),
            );
            let marks = Vec::from_iter(
                self.marks.iter().filter(|(byte, _)| (from..=to).contains(byte)).map(|own| own.1),
            );
            let text = self.text[range.clone()].to_owned();
            let lead = self.lead(range).to_owned();
            marks::claim(DraftClaim { text, lead, ..DraftClaim::default() }, &marks, quotes)
        };
        ranges.iter().enumerate().map(claim).collect()
    }

    /// A mark at a full stop ends a sentence, whatever comes next.
    fn sentences(&self) -> Vec<Range<usize>> {
        let end = |(byte, _): &(usize, &Mark)| match self.text[*byte..].chars().next() {
            Some(stop) if FULL_STOPS.contains(&stop) => Some(byte + stop.len_utf8()),
            _ => self.text[..*byte].trim_end_matches(['"', '”', ')']).ends_with(FULL_STOPS).then_some(*byte),
        };
        let (mut ranges, mut start) = (Vec::new(), 0);
        for end in self.marks.iter().filter_map(end).chain([self.text.len()]) {
            let piece = self.text.get(start..end).unwrap_or_default();
            ranges.extend(sentences(piece).into_iter().map(|own| start + own.start..start + own.end));
            start = start.max(end);
        }
        ranges.retain(|range| count_words(&self.text[range.clone()]) > 0);
        ranges.dedup_by(|next, label| {
            let is_label = self.lead(label).len() == label.len()
                && count_words(self.lead(label)) <= MAX_LABEL_WORDS
                && !self.marks.iter().any(|(byte, _)| (label.start + 1..=label.end).contains(byte));
            label.end = if is_label { next.end } else { label.end };
            is_label
        });
        ranges
    }
}

//! From the text of a paragraph, an item or a cell to its claims.

use std::ops::Range;

use inquiro_text::{count_words, one_line, sentences};

use super::marks::{self, CLOSE, Mark, OPEN};
use crate::{DraftClaim, Quotes};

const FULL_STOPS: [char; 5] = ['.', '!', '?', '。', '！'];
/// A bold opening that is no longer than this is a label, and no sentence of its own.
const MAX_LABEL_WORDS: usize = 3;

/// Text without its marks, and the byte at which each stood.
pub(super) struct Line<'a> {
    text: String,
    marks: Vec<(usize, &'a Mark)>,
}

impl<'a> Line<'a> {
    pub fn of(marked: &str, all: &'a [Mark]) -> Self {
        let marked = one_line(marked);
        let mut pieces = marked.split(OPEN);
        let mut line = Self { text: pieces.next().unwrap_or_default().into(), marks: vec![] };
        for (index, after) in pieces.filter_map(|piece| piece.split_once(CLOSE)) {
            line.text.truncate(line.text.trim_end().len());
            line.marks
                .extend(index.parse().ok().and_then(|index: usize| Some((line.text.len(), all.get(index)?))));
            line.text += after;
        }
        line
    }

    pub fn text(&self) -> String {
        self.text.trim().to_owned()
    }

    /// None for a cell that says nothing.
    pub fn cell(&self, labels: String, quotes: &Quotes) -> Option<DraftClaim> {
        let cell = DraftClaim { text: self.text(), labels: Some(labels), ..DraftClaim::default() };
        let marks: Vec<&Mark> = self.marks.iter().map(|(_, mark)| *mark).collect();
        (count_words(&cell.text) > 0).then(|| marks::claim(cell, &marks, quotes))
    }

    /// `lead` is the start of the text that is bold.
    pub fn claims(&self, lead: &str, quotes: &Quotes) -> Vec<DraftClaim> {
        let ranges = self.sentences(lead);
        let claim = |(at, range): (usize, &Range<usize>)| {
            let (from, to) = (
                if at == 0 { 0 } else { range.start + 1 },
                ranges.get(at + 1).map_or(usize::MAX, |next| next.start),
            );
            let marks = Vec::from_iter(
                self.marks.iter().filter(|(byte, _)| (from..=to).contains(byte)).map(|own| own.1),
            );
            let text = self.text[range.clone()].to_owned();
            let lead = if at == 0 && text.starts_with(lead) { lead.to_owned() } else { String::new() };
            marks::claim(DraftClaim { text, lead, ..DraftClaim::default() }, &marks, quotes)
        };
        ranges.iter().enumerate().map(claim).collect()
    }

    /// A mark at a full stop ends a sentence, whatever comes next.
    fn sentences(&self, lead: &str) -> Vec<Range<usize>> {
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
        if let [label, next, ..] = &ranges[..]
            && label.end <= lead.len()
            && count_words(lead) <= MAX_LABEL_WORDS
            && self.marks.iter().all(|(byte, _)| *byte > label.end)
        {
            ranges[1] = label.start..next.end;
            ranges.remove(0);
        }
        ranges
    }
}

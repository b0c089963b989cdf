//! Cuts a source into passages for ranking, and passages into sentences for quoting.

use std::ops::{Range, RangeInclusive};

use inquiro_core::evidence::{Source, Span};
use inquiro_core::measure::Row;
use inquiro_core::text::shorten;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use crate::{readable, sentences, table};

/// A passage ends at the first paragraph break after this many bytes, and at any sentence after the second.
const PASSAGE_BYTES: (usize, usize) = (500, 1100);
const MAX_SENTENCE_BYTES: usize = 900;
pub const PAGE_BREAK: char = '\u{c}';

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub source: Source,
    pub section: String,
    pub page: Option<u32>,
    /// Where `text` starts in the source, in code points.
    pub start: usize,
    pub text: String,
    pub sentences: Vec<Sentence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// In the passage's text.
    pub bytes: Range<usize>,
    pub kind: Kind,
    pub starts_block: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Prose,
    ListItem,
    TableHead,
    TableRow,
    Code,
}

impl Kind {
    pub fn is_quotable(self) -> bool {
        !matches!(self, Self::TableHead | Self::Code)
    }
}

impl Passage {
    pub fn sentence(&self, index: usize) -> &str {
        &self.text[self.sentences[index].bytes.clone()]
    }

    /// The span that covers these sentences. Code cuts it, so it is always verbatim.
    pub fn span(&self, sentences: RangeInclusive<usize>) -> Span {
        let bytes =
            self.sentences[*sentences.start()].bytes.start..self.sentences[*sentences.end()].bytes.end;
        let start = self.start + self.text[..bytes.start].chars().count();
        let quote = self.text[bytes].to_owned();
        let (source, section) = (self.source.clone(), self.section.clone());
        let row =
            self.sentences[*sentences.start()].row.clone().filter(|_| sentences.start() == sentences.end());
        Span { source, section, page: self.page, start, end: start + quote.chars().count(), quote, row }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.start == other.start && self.source.hash == other.source.hash
    }
}

pub fn split(source: &Source, text: &str) -> Vec<Passage> {
    let has_pages = text.contains(PAGE_BREAK);
    let mut passages = Vec::new();
    let (mut page_start, mut section) = (0, String::new());
    for (number, page) in (1..).zip(text.split(PAGE_BREAK)) {
        let (mut counted_bytes, mut counted_chars) = (0, page_start);
        for (heading, mut sentences) in groups(page, &mut section) {
            let (start, end) = (sentences[0].bytes.start, sentences[sentences.len() - 1].bytes.end);
            counted_chars += page[counted_bytes..start].chars().count();
            counted_bytes = start;
            sentences.iter_mut().for_each(|s| s.bytes = s.bytes.start - start..s.bytes.end - start);
            passages.push(Passage {
                source: source.clone(),
                section: heading,
                page: has_pages.then_some(number),
                start: counted_chars,
                text: page[start..end].to_owned(),
                sentences,
            });
        }
        page_start += page.chars().count() + 1;
    }
    passages
}

/// Runs of sentences under one heading, none of them empty.
fn groups(page: &str, section: &mut String) -> Vec<(String, Vec<Sentence>)> {
    let mut groups: Vec<(String, Vec<Sentence>)> = Vec::new();
    let mut is_open = false;
    let (blocks, mut header, mut caption) = (blocks(page), vec![], String::new());
    for (at, (range, kind)) in blocks.iter().cloned().enumerate() {
        let Some(kind) = kind else {
            *section = shorten(&readable(&page[range]), 200);
            is_open = false;
            continue;
        };
        if kind == Kind::TableHead {
            (header, caption) = (table::cells(&page[range.clone()]), caption_at(page, &blocks, at));
        }
        let is_row = kind == Kind::TableRow && range.len() <= MAX_SENTENCE_BYTES;
        for (index, bytes) in pieces(page, range, kind).into_iter().enumerate() {
            let row = is_row.then(|| table::row(&caption, &header, &page[bytes.clone()]));
            let sentence = Sentence { bytes, kind, starts_block: index == 0, row };
            let has_room = |group: &[Sentence]| {
                let used = sentence.bytes.start - group[0].bytes.start;
                used < if sentence.starts_block { PASSAGE_BYTES.0 } else { PASSAGE_BYTES.1 }
            };
            match groups.last_mut() {
                Some((_, group)) if is_open && has_room(group) => group.push(sentence),
                _ => groups.push((section.clone(), vec![sentence])),
            }
            is_open = true;
        }
    }
    // A page of nothing but a heading is still worth finding.
    if groups.is_empty() {
        let whole = pieces(page, 0..page.len(), Kind::Prose).into_iter();
        let alone = |bytes| {
            (String::new(), vec![Sentence { bytes, kind: Kind::Prose, starts_block: true, row: None }])
        };
        groups.extend(whole.map(alone));
    }
    groups
}

/// For the table whose header is the block at `at`. Of a long paragraph before it, only the end can be a caption.
fn caption_at(page: &str, blocks: &[(Range<usize>, Option<Kind>)], at: usize) -> String {
    let prose = |(range, kind): &(Range<usize>, Option<Kind>)| {
        (*kind == Some(Kind::Prose)).then(|| &page[range.clone()])
    };
    let mut before: Vec<&str> = blocks[..at].iter().rev().take(2).map_while(prose).collect();
    before.reverse();
    if let Some(long) = before.pop_if(|last| last.len() > table::MAX_CAPTION_BYTES) {
        before = Vec::from_iter(table::lead_in(long));
    }
    let after = blocks[at + 1..].iter().find(|(_, kind)| *kind != Some(Kind::TableRow));
    table::caption(&before, after.and_then(prose))
}

/// The blocks that hold text, in order. A heading has no kind.
fn blocks(page: &str) -> Vec<(Range<usize>, Option<Kind>)> {
    let mut blocks: Vec<(Range<usize>, Option<Kind>)> = Vec::new();
    let (mut kind, mut list_depth, mut is_open, mut covered) = (Some(Kind::Prose), 0, false, 0);
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(page, options).into_offset_iter() {
        let whole_block = match &event {
            Event::End(TagEnd::List(_)) => None,
            // Inside something that has been taken whole. An end has the range of its start.
            _ if range.start < covered => continue,
            Event::Start(Tag::TableHead) => Some(Kind::TableHead),
            Event::Start(Tag::TableRow) => Some(Kind::TableRow),
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_)) => {
                // Plain text is often indented, and is no less prose for it.
                Some(if is_wordy(&page[range.clone()]) { Kind::Prose } else { Kind::Code })
            }
            _ => None,
        };
        match event {
            _ if whole_block.is_some() => {
                (covered, is_open) = (range.end, false);
                blocks.push((range, whole_block));
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. })
            | Event::Text(_)
            | Event::Code(_)
            | Event::InlineHtml(_) => {
                covered = range.end;
                match blocks.last_mut() {
                    Some((open, _)) if is_open => open.end = range.end,
                    _ => blocks.push((range, kind)),
                }
                is_open = true;
            }
            Event::Start(_) | Event::End(_) => {
                list_depth += i32::from(matches!(event, Event::Start(Tag::List(_))));
                list_depth -= i32::from(matches!(event, Event::End(TagEnd::List(_))));
                let body = if list_depth > 0 { Kind::ListItem } else { Kind::Prose };
                kind = (!matches!(event, Event::Start(Tag::Heading { .. }))).then_some(body);
                is_open = false;
            }
            _ => {}
        }
    }
    blocks
}

fn is_wordy(block: &str) -> bool {
    let marks = block.chars().filter(|c| "`~{}<>=;_/\\|#:()[]".contains(*c)).count();
    !block.starts_with(['`', '~', '-', '<']) && marks * 40 < block.len()
}

fn pieces(page: &str, block: Range<usize>, kind: Kind) -> Vec<Range<usize>> {
    let text = &page[block.clone()];
    let whole = match kind {
        Kind::Prose | Kind::ListItem => sentences::split(text),
        Kind::TableHead | Kind::TableRow | Kind::Code => std::iter::once(0..text.trim_end().len()).collect(),
    };
    let mut pieces = Vec::new();
    for Range { mut start, end } in whole {
        while start < end {
            let mut cut = end;
            if end - start > MAX_SENTENCE_BYTES {
                let head = &text[start..text.floor_char_boundary(start + MAX_SENTENCE_BYTES)];
                let gap = head.rfind('\n').or(head.rfind(' ')).filter(|at| *at > 0);
                cut = start + gap.unwrap_or(head.len());
            }
            pieces.push(block.start + start..block.start + cut);
            start = end - text[cut..end].trim_start().len();
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_structure_of_the_text() {
        let text = "# Tower\n\nIt is *tall*. It is\nold.\n\n- One [item](u).\n\nMore.\n\n```\nlet a = 1;\n```\n\
            \u{c}## Keepers\n\n| a | b |\n|---|---|\n| 1 | 2 |\n";
        let passages = split(&Source::default(), text);
        let outline: Vec<_> = passages
            .iter()
            .flat_map(|p| {
                (0..p.sentences.len())
                    .map(|i| (p.section.as_str(), p.page, p.sentences[i].kind, p.sentence(i)))
            })
            .collect();
        assert_eq!(
            outline,
            [
                ("Tower", Some(1), Kind::Prose, "It is *tall*."),
                ("Tower", Some(1), Kind::Prose, "It is\nold."),
                ("Tower", Some(1), Kind::ListItem, "One [item](u)."),
                ("Tower", Some(1), Kind::Prose, "More."),
                ("Tower", Some(1), Kind::Code, "```\nlet a = 1;\n```"),
                ("Keepers", Some(2), Kind::TableHead, "| a | b |"),
                ("Keepers", Some(2), Kind::TableRow, "| 1 | 2 |"),
            ]
        );
    }

    #[test]
    fn every_span_equals_its_slice_of_any_text() {
        let long = "é".repeat(700);
        let bits = [
            "word ",
            "Añ. ",
            "灯台。",
            "😀",
            "\n",
            "\n\n",
            "\u{c}",
            "# ",
            "- ",
            "> ",
            "`",
            "```\n",
            "| a |\n|-|\n",
            "[x](y)",
            "*",
            "    ",
            "<b>",
            "\u{a0}",
            "\t",
            "---\n",
            "&amp;",
            "\\",
            "[x]: y\n",
            "\u{2028}",
            &long,
        ];
        for seed in 0..400 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let text: String = (0..rng.usize(..40)).map(|_| *rng.choice(&bits).unwrap()).collect();
            let chars: Vec<char> = text.chars().collect();
            for passage in split(&Source::default(), &text) {
                for index in 0..passage.sentences.len() {
                    let span = passage.span(index..=passage.sentences.len() - 1);
                    assert_eq!(span.quote, String::from_iter(&chars[span.start..span.end]), "seed {seed}");
                    readable(&span.quote);
                }
            }
        }
    }
}

//! The words of one block, in pieces that each have one style. None can hold markup, a link or an image.

use std::ops::{Not, Range};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;
use utoipa::ToSchema;

/// A longer line was wrapped by its writer's editor, and a shorter one ends where it was meant to.
const WRAPPED_BYTES: usize = 60;
/// Before a block's words, it keeps "1984." or "#" from being read as the start of another block.
const LEAD: &str = "x ";

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct TextPiece {
    pub text: String,
    /// It is part of the passage.
    #[serde(skip_serializing_if = "Not::not")]
    #[schema(required = false)]
    pub is_marked: bool,
    /// From the outermost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub styles: Vec<TextStyle>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TextStyle {
    Strong,
    Emphasis,
    Struck,
    Code,
}

pub(super) struct Pieces<'a> {
    passage: &'a Range<usize>,
    styles: Vec<TextStyle>,
    pieces: Vec<TextPiece>,
}

impl<'a> Pieces<'a> {
    pub fn marking(passage: &'a Range<usize>) -> Self {
        Self { passage, styles: vec![], pieces: vec![] }
    }

    /// `words` start at byte `start` of the document.
    pub fn of_plain(mut self, words: &str, start: usize) -> Vec<TextPiece> {
        self.push_split(words, start);
        self.pieces
    }

    pub fn of_markdown(mut self, words: &str, start: usize) -> Vec<TextPiece> {
        let (line, breaks) = as_one_line(words);
        for (event, range) in Parser::new_ext(&line, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
            let range = range.start.max(LEAD.len())..range.end.max(LEAD.len());
            let (source, at) = (&line[range.clone()], start + range.start - LEAD.len());
            let with_breaks = || -> String {
                let restore = |(byte, c)| breaks.binary_search(&(range.start + byte)).map_or(c, |_| '\n');
                source.char_indices().map(restore).collect()
            };
            match event {
                // An entity, such as `&amp;`.
                Event::Text(text) if source.starts_with('&') && !text.ends_with(source) => {
                    self.push(&text, self.passage.contains(&at))
                }
                Event::Text(_) | Event::InlineHtml(_) => self.push_split(&with_breaks(), at),
                Event::Code(_) => {
                    let code = source.trim_matches('`');
                    self.styles.push(TextStyle::Code);
                    self.push_split(code, at + (source.len() - code.len()) / 2);
                    self.styles.pop();
                }
                Event::Start(Tag::Strong) => self.styles.push(TextStyle::Strong),
                Event::Start(Tag::Emphasis) => self.styles.push(TextStyle::Emphasis),
                Event::Start(Tag::Strikethrough) => self.styles.push(TextStyle::Struck),
                Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough) => {
                    self.styles.pop();
                }
                _ => {}
            }
        }
        self.pieces
    }

    fn push_split(&mut self, words: &str, start: usize) {
        let place = |byte: usize| words.floor_char_boundary(byte.saturating_sub(start));
        let (from, to) = (place(self.passage.start), place(self.passage.end));
        for (words, is_marked) in [(&words[..from], false), (&words[from..to], true), (&words[to..], false)] {
            self.push(words, is_marked);
        }
    }

    fn push(&mut self, words: &str, is_marked: bool) {
        // Styles can nest without end.
        let styles = &self.styles[..self.styles.len().min(4)];
        match self.pieces.last_mut() {
            _ if words.is_empty() => {}
            Some(last) if last.is_marked == is_marked && last.styles == styles => last.text += words,
            _ => self.pieces.push(TextPiece { text: words.into(), is_marked, styles: styles.into() }),
        }
    }
}

/// After the lead, each byte keeps its place. Also gives the line breaks that are worth showing.
fn as_one_line(words: &str) -> (String, Vec<usize>) {
    let (mut joined, mut breaks) = (String::from(LEAD), vec![]);
    for (number, line) in words.split_inclusive('\n').enumerate() {
        let unquoted = if number > 0 { line.trim_start_matches(['>', ' ']) } else { line };
        joined += &" ".repeat(line.len() - unquoted.len());
        joined += &unquoted.replace(['\n', '\r'], " ");
        breaks.extend((line.ends_with('\n') && line.len() < WRAPPED_BYTES).then_some(joined.len() - 1));
    }
    (joined, breaks)
}

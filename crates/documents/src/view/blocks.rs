//! The text around a passage as headings, paragraphs, list items and tables, from the layout that was stored with it.

use std::ops::Range;

use serde::Serialize;
use utoipa::ToSchema;

use super::inline::{Pieces, TextPiece};
use crate::content::{BlockKind, Content, PAGE_BREAK, Table, cells};
use crate::format::Format;

/// An excerpt ends with a whole line, unless that takes more than this.
const MAX_OVERRUN_BYTES: usize = 5000;

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Excerpt {
    pub blocks: Vec<TextBlock>,
    pub has_more_before: bool,
    pub has_more_after: bool,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TextBlock {
    /// The blocks after it are on this page.
    Page {
        page: u32,
    },
    Heading {
        level: u8,
        text: Vec<TextPiece>,
    },
    Paragraph {
        text: Vec<TextPiece>,
    },
    Quote {
        text: Vec<TextPiece>,
    },
    /// `marker` is a bullet or a number, or empty when the text holds its own.
    Item {
        depth: usize,
        marker: String,
        text: Vec<TextPiece>,
    },
    Code {
        text: Vec<TextPiece>,
    },
    /// `header` is empty when there is none.
    Table {
        header: Vec<Vec<TextPiece>>,
        rows: Vec<Vec<Vec<TextPiece>>>,
    },
}

impl Content {
    /// From `context` bytes before a passage to as many after it. `file` is the document's id, if it has one.
    pub fn excerpt(&self, passage: Range<usize>, context: usize, file: Option<&str>) -> Excerpt {
        let (text, format) = (self.text.as_str(), file.and_then(Format::of_file));
        let start = text.floor_char_boundary(passage.start.saturating_sub(context));
        let end = text.floor_char_boundary(passage.end.saturating_add(context));
        let overrun = |bytes: Option<usize>| bytes.filter(|bytes| *bytes < MAX_OVERRUN_BYTES).unwrap_or(0);
        let window = start - overrun(text[..start].rsplit('\n').next().map(str::len))
            ..end + overrun(text[end..].split('\n').next().map(str::len));
        let (mut locate, mut last_page) = (self.locator(), None);
        let is_plain = locate(0).1.is_some() || matches!(format, Some(Format::Csv | Format::Json));
        let mut writer = Writer { text, passage, window: window.clone(), is_plain, blocks: vec![] };
        let is_shown = |bytes: &Range<usize>| bytes.start < window.end && window.start < bytes.end;
        let shown = self.layout.blocks.iter().filter(|block| is_shown(&block.bytes));
        let parts =
            shown.flat_map(|block| by_page(text, block.bytes.clone()).map(|bytes| (bytes, &block.kind)));
        for (bytes, kind) in parts.filter(|(bytes, _)| is_shown(bytes)) {
            let page = locate(bytes.start).1;
            if std::mem::replace(&mut last_page, page) != page {
                writer.blocks.extend(page.map(|page| TextBlock::Page { page }));
            }
            match kind {
                BlockKind::Table(table) => writer.table(bytes, table),
                _ if format == Some(Format::Source) => writer.code(bytes),
                BlockKind::Code => writer.code(without_fences(text, bytes)),
                kind => writer.prose(bytes, kind),
            }
        }
        Excerpt {
            blocks: writer.blocks,
            has_more_before: !text[..window.start].trim_start().is_empty(),
            has_more_after: !text[window.end..].trim_start().is_empty(),
        }
    }
}

struct Writer<'a> {
    text: &'a str,
    passage: Range<usize>,
    window: Range<usize>,
    /// No sign in it is one of Markdown's marks.
    is_plain: bool,
    blocks: Vec<TextBlock>,
}

impl Writer<'_> {
    fn clipped(&self, bytes: Range<usize>) -> Range<usize> {
        let clip = |at: usize| at.clamp(self.window.start, self.window.end);
        clip(bytes.start)..clip(bytes.end)
    }

    fn pieces(&self, bytes: Range<usize>) -> Vec<TextPiece> {
        let bytes = trimmed(self.text, bytes);
        let (pieces, words) = (Pieces::marking(&self.passage), &self.text[bytes.clone()]);
        if self.is_plain {
            pieces.of_plain(words, bytes.start)
        } else {
            pieces.of_markdown(words, bytes.start)
        }
    }

    fn prose(&mut self, bytes: Range<usize>, kind: &BlockKind) {
        let before = self.text[..bytes.start].rsplit(['\n', PAGE_BREAK]).next().unwrap_or_default();
        let text = self.pieces(self.clipped(bytes));
        self.blocks.push(match kind {
            BlockKind::Heading(level) => TextBlock::Heading { level: *level, text },
            BlockKind::ListItem => {
                let marker = match before.split_whitespace().next_back() {
                    Some("-" | "*" | "+") => "•",
                    Some(number) if number.starts_with(|c: char| c.is_ascii_digit()) => number,
                    _ => "",
                };
                let depth = (before.len() - before.trim_start().len()) / 2;
                TextBlock::Item { depth, marker: marker.into(), text }
            }
            _ if before.starts_with('>') => TextBlock::Quote { text },
            _ => TextBlock::Paragraph { text },
        });
    }

    fn code(&mut self, bytes: Range<usize>) {
        let bytes = self.clipped(bytes);
        let text = Pieces::marking(&self.passage).of_plain(&self.text[bytes.clone()], bytes.start);
        self.blocks.push(TextBlock::Code { text });
    }

    fn table(&mut self, bytes: Range<usize>, table: &Table) {
        let rows_start = table.rows_start.clamp(bytes.start, bytes.end);
        // Any header lines that have no columns, then the header, then the rule under it.
        let mut head = lines(self.text, bytes.start..rows_start);
        let header = head.pop().and_then(|_rule| head.pop());
        for line in head {
            self.blocks.push(TextBlock::Paragraph { text: self.pieces(line) });
        }
        let mut header = header.map(|line| self.row(line)).unwrap_or_default();
        if header.iter().all(Vec::is_empty) {
            header.clear();
        }
        let rows = lines(self.text, self.clipped(rows_start..bytes.end));
        self.blocks
            .push(TextBlock::Table { header, rows: rows.into_iter().map(|row| self.row(row)).collect() });
    }

    fn row(&self, line: Range<usize>) -> Vec<Vec<TextPiece>> {
        let row = self.text[line.clone()].trim_start_matches(['>', ' ']);
        let start = line.end - row.len();
        let cell = |cell: Range<usize>| {
            let mut pieces = self.pieces(start + cell.start..start + cell.end);
            pieces.iter_mut().for_each(|piece| piece.text = piece.text.replace("\\|", "|"));
            pieces
        };
        cells(row).map(cell).collect()
    }
}

/// A paragraph can run over a page break.
fn by_page(text: &str, bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = bytes.start;
    text[bytes].split(PAGE_BREAK).map(move |part| {
        let bytes = start..start + part.len();
        start = bytes.end + 1;
        bytes
    })
}

fn trimmed(text: &str, bytes: Range<usize>) -> Range<usize> {
    let words = text[bytes.clone()].trim_start();
    let start = bytes.end - words.len();
    start..start + words.trim_end().len()
}

/// Those that are not blank.
fn lines(text: &str, bytes: Range<usize>) -> Vec<Range<usize>> {
    let mut end = bytes.start;
    let line = |line: &str| {
        end += line.len();
        trimmed(text, end - line.len()..end)
    };
    text[bytes].split_inclusive('\n').map(line).filter(|line| !line.is_empty()).collect()
}

fn without_fences(text: &str, bytes: Range<usize>) -> Range<usize> {
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let code = text[bytes.clone()].trim_end();
    match code.split_once('\n').filter(|(first, _)| is_fence(first)) {
        Some((first, rest)) => {
            let body =
                rest.rsplit_once('\n').filter(|(_, last)| is_fence(last)).map_or(rest, |(body, _)| body);
            let start = bytes.start + first.len() + 1;
            start..start + body.len()
        }
        None => bytes.start..bytes.start + code.len(),
    }
}

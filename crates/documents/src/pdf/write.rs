//! The blocks of all pages as one text, in which sentences and tables go on over page breaks.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::prose::{Block, Paragraph, Words};
use super::tables::{Header, Table};
use crate::builder::Builder;
use crate::content::Content;
use crate::grid;

/// Undoes the typesetting: ligatures, the shaped forms of Arabic letters, and marks that show nothing.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefe}' | '\u{2f00}'..='\u{2fdf}' => {
                plain.extend(c.nfkc())
            }
            '\u{ad}' | '\u{200b}' | '\u{feff}' | '\0' => {}
            _ => plain.push(c),
        }
    }
    if plain.is_ascii() { plain } else { plain.nfc().collect() }
}

pub(super) fn content(mut pages: Vec<Vec<Block>>, words: &Words, body_size: f32) -> Content {
    let mut sizes: Vec<i32> =
        pages.iter().flatten().filter_map(|block| heading_size(block, body_size)).collect();
    sizes.sort_unstable_by_key(|size| -size);
    // A size that only a cover has would push every other heading down a level.
    let sizes: Vec<i32> = sizes
        .chunk_by(|a, b| a == b)
        .filter(|same| same.len() > 2 || pages.len() < 10)
        .map(|same| same[0])
        .collect();
    let mut writer = Writer { builder: Builder::default(), open_table: None };
    let mut runs_on = false;
    for at in 0..pages.len() {
        let mut blocks = std::mem::take(&mut pages[at]);
        let next = match pages.get_mut(at + 1).and_then(|next| next.first_mut()) {
            Some(Block::Text(next)) if !next.is_heading(body_size) => Some(next),
            _ => None,
        };
        let goes_on =
            next.is_some_and(|next| end_with_open_sentence(&mut blocks, next, words, usize::from(runs_on)));
        let earlier_table = writer.open_table.take();
        for (place, block) in blocks.into_iter().enumerate() {
            let level = heading_size(&block, body_size)
                .map(|size| 1 + sizes.iter().filter(|other| **other > size).count());
            match (block, level) {
                (Block::Table(table), _) => {
                    writer.table(table, earlier_table.as_ref().filter(|_| place == 0))
                }
                (Block::Text(text), _) if place == 0 && runs_on => {
                    writer.builder.run_on(" ", &plain(&text.text))
                }
                (Block::Text(text), level) => {
                    writer.open_table.take_if(|_| text.size > 0.9 * body_size);
                    match level {
                        Some(level) => writer.builder.heading(level.min(6) as u8, &plain(&text.text)),
                        None if text.has_bullet => writer.builder.list_item(0, None, &plain(&text.text)),
                        None => writer.builder.paragraph(&plain(&text.text)),
                    }
                }
            }
        }
        writer.builder.end_page();
        runs_on = goes_on;
    }
    writer.builder.finish()
}

fn heading_size(block: &Block, body_size: f32) -> Option<i32> {
    match block {
        Block::Text(text) if text.is_heading(body_size) => Some(text.size.round() as i32),
        _ => None,
    }
}

/// If the page's last sentence goes on in `next`, puts its footnotes before that paragraph, and mends a broken word.
/// The first `fixed` blocks stay first.
fn end_with_open_sentence(blocks: &mut [Block], next: &mut Paragraph, words: &Words, fixed: usize) -> bool {
    let is_footnote = |block: &Block| matches!(block, Block::Text(text) if text.size < 0.9 * next.size);
    let Some(at) = blocks.iter().rposition(|block| !is_footnote(block)) else { return false };
    let is_movable = at >= fixed || at + 1 == blocks.len();
    let Block::Text(open) = &mut blocks[at] else { return false };
    if !is_movable || open.text.is_empty() || !open.runs_on_in(next) {
        return false;
    }
    if open.text.ends_with(['-', '\u{ad}']) && words.joint(&mut open.text, &next.text).is_empty() {
        let end = next.text.find(' ').unwrap_or(next.text.len());
        open.text.extend(next.text.drain(..end));
    }
    open.size = next.size.min(open.size);
    open.is_bold = false;
    blocks[at..].rotate_left(1);
    true
}

struct Writer {
    builder: Builder,
    /// The header and columns of the table that the page ends with so far.
    open_table: Option<(Header, Vec<Range<f32>>)>,
}

impl Writer {
    fn table(&mut self, table: Table, earlier: Option<&(Header, Vec<Range<f32>>)>) {
        let tidy = |row: &Vec<String>| row.iter().map(|cell| plain(cell)).collect::<Vec<_>>();
        let rows: Vec<Vec<String>> = table.rows.iter().map(tidy).collect();
        // Columns of a browser's tables shift a little from page to page.
        let lines_up = |columns: &[Range<f32>]| {
            let is_near =
                |(a, b): (&Range<f32>, &Range<f32>)| a.start < b.end + 10.0 && b.start < a.end + 10.0;
            !columns.is_empty()
                && columns.len() == table.columns.len()
                && columns.iter().zip(&table.columns).all(is_near)
        };
        let earlier = earlier.filter(|(_, columns)| lines_up(columns)).map(|(header, _)| header.clone());
        let header = match (table.header, earlier) {
            (Header::Missing, Some(earlier)) => earlier,
            (Header::InRows, Some(Header::Names(names))) if !grid::starts_with_header(&rows, &names) => {
                Header::Names(names)
            }
            (own, _) => own,
        };
        let (unpaired, names) = match &header {
            Header::InRows => {
                let names = grid::write_table(&mut self.builder, rows, grid::Header::Unknown);
                return self.open_table = Some((Header::Names(names), table.columns));
            }
            Header::Names(names) => ("", tidy(names)),
            Header::Lines(lines) => (lines.as_str(), vec![]),
            Header::Missing => ("", vec![]),
        };
        let mut written =
            self.builder.table(&plain(unpaired), &names, rows.iter().map(Vec::len).max().unwrap_or(1));
        rows.iter().for_each(|row| written.push(row));
        table.groups.into_iter().for_each(|(rows, label)| written.group(rows, &plain(&label)));
        self.open_table = Some((header, table.columns));
    }
}

//! A document's text, and where its pages, headings, paragraphs and tables lie in it.

use std::ops::Range;

use inquiro_text::{readable, shorten};
use serde::{Deserialize, Serialize};

pub(crate) const PAGE_BREAK: char = '\u{c}';
const MAX_HEADING_CHARS: usize = 200;
const MAX_COLUMN_NAME_CHARS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// Markdown. A form feed ends a page.
    pub text: String,
    pub layout: Layout,
}

/// Stored as JSON beside its text, so a change to it needs a migration.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// In the order of the text. Only a paragraph or a list item can run over a page break.
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub bytes: Range<usize>,
    pub kind: BlockKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    Heading(u8),
    Paragraph,
    ListItem,
    Code,
    Table(Box<Table>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Its title and unit, and any header lines that could not be paired with columns.
    pub caption: String,
    /// A name for each column. Empty if there is no header, or none that is certain.
    pub header: Vec<String>,
    /// The byte at which its rows start. Each is one line.
    pub rows_start: usize,
    /// Rows, counted from 0, and the label that they stand under.
    pub groups: Vec<(Range<usize>, String)>,
}

impl Table {
    pub(crate) fn new(header: &[String], rows_start: usize) -> Self {
        let header = header.iter().map(|name| shorten(name, MAX_COLUMN_NAME_CHARS));
        let mut table = Self { header: header.collect(), rows_start, ..Self::default() };
        if table.header.iter().all(String::is_empty) {
            table.header.clear();
        }
        table
    }
}

/// Offsets here count code points, as the API does.
#[derive(Debug, Clone, PartialEq)]
pub struct Page {
    pub number: u32,
    pub chars: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Heading {
    pub text: String,
    pub level: u8,
    pub start: usize,
    pub page: Option<u32>,
}

impl Content {
    /// Empty for a text that has no pages.
    pub fn pages(&self) -> Vec<Page> {
        if !self.text.contains(PAGE_BREAK) {
            return vec![];
        }
        let mut start = 0;
        let page = |(number, text): (u32, &str)| {
            let chars = start..start + text.chars().count();
            start = chars.end + 1;
            Page { number, chars }
        };
        (1..).zip(self.text.split_terminator(PAGE_BREAK)).map(page).collect()
    }

    pub fn outline(&self) -> Vec<Heading> {
        let mut locate = self.locator();
        let heading = |block: &Block| {
            let BlockKind::Heading(level) = block.kind else { return None };
            let (start, page) = locate(block.bytes.start);
            Some(Heading { text: self.heading(block), level, start, page })
        };
        self.layout.blocks.iter().filter_map(heading).collect()
    }

    pub fn heading(&self, block: &Block) -> String {
        shorten(&readable(&self.text[block.bytes.clone()]), MAX_HEADING_CHARS)
    }

    /// Gives the code point and the page of each byte offset. The offsets must not go back.
    pub fn locator(&self) -> impl FnMut(usize) -> (usize, Option<u32>) {
        let (mut counted, mut chars, mut page) = (0, 0, self.text.contains(PAGE_BREAK).then_some(1));
        move |byte| {
            let passed = &self.text[counted..byte];
            chars += passed.chars().count();
            page = page.map(|page| page + passed.matches(PAGE_BREAK).count() as u32);
            counted = byte;
            (chars, page)
        }
    }
}

/// Where each cell of a table's row lies in it, without the bars.
pub fn cells(row: &str) -> impl Iterator<Item = Range<usize>> {
    let is_bar = move |at: &usize| !row[..*at].ends_with('\\');
    let mut start = usize::from(row.starts_with('|'));
    let bars = row.match_indices('|').map(|(at, _)| at).filter(move |at| *at > 0 && is_bar(at));
    let is_closed = row.ends_with('|') && is_bar(&(row.len() - 1));
    bars.chain((!is_closed).then_some(row.len())).map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

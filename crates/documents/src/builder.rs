//! Writes blocks as Markdown and notes where each lies, so that no reader has to parse the text again.

use std::ops::Range;

use inquiro_text::one_line;

use crate::caption;
use crate::content::{Block, BlockKind, Content, Layout, PAGE_BREAK, Table};

/// In a wider table, spaces around the cells could take more room than the cells.
const MAX_PADDED_COLUMNS: usize = 24;

#[derive(Default)]
pub(crate) struct Builder {
    text: String,
    blocks: Vec<Block>,
}

impl Builder {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn heading(&mut self, level: u8, text: &str) {
        let level = level.clamp(1, 6);
        self.block(&format!("{} ", "#".repeat(level.into())), &one_line(text), BlockKind::Heading(level));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.block("", &lines(text), BlockKind::Paragraph);
    }

    /// A number is part of the item, since other text may refer to it.
    pub fn list_item(&mut self, depth: usize, number: Option<&str>, text: &str) {
        let (indent, text) = ("  ".repeat(depth), lines(text));
        match number {
            Some(number) if !text.is_empty() => {
                self.block(&indent, &format!("{number} {text}"), BlockKind::ListItem)
            }
            _ => self.block(&format!("{indent}- "), &text, BlockKind::ListItem),
        }
    }

    pub fn code(&mut self, text: &str) {
        let text = text.trim_matches('\n').replace(['\0', '\r', PAGE_BREAK], "");
        if !text.trim().is_empty() {
            let fence = if text.contains("```") { "~~~~" } else { "```" };
            self.block("", &format!("{fence}\n{text}\n{fence}"), BlockKind::Code);
        }
    }

    /// Adds to the last paragraph or list item, even if its page has ended.
    pub fn run_on(&mut self, joint: &str, text: &str) {
        if !self.text.ends_with(PAGE_BREAK) {
            self.text += joint;
        }
        self.text += &lines(text);
        if let Some(last) = self.blocks.last_mut() {
            last.bytes.end = self.text.len();
        }
    }

    pub fn end_page(&mut self) {
        self.text.extend(['\n', PAGE_BREAK]);
    }

    /// `unpaired` holds header lines whose columns are not certain.
    pub fn table(&mut self, unpaired: &str, header: &[String], width: usize) -> Rows<'_> {
        self.start_block();
        let (start, unpaired) = (self.text.len(), lines(unpaired));
        if !unpaired.is_empty() {
            self.text += &format!("{unpaired}\n\n");
        }
        write_row(&mut self.text, header, width, true);
        self.text.push('\n');
        write_row(&mut self.text, &vec!["---".to_owned(); width], width, true);
        let table = Table { caption: unpaired.replace('\n', " / "), ..Table::new(header, self.text.len()) };
        self.blocks.push(Block { bytes: start..self.text.len(), kind: BlockKind::Table(table.into()) });
        Rows { builder: self, width }
    }

    pub fn append(&mut self, Content { text, layout }: Content) {
        self.start_block();
        let offset = self.text.len();
        self.text += &text.replace(PAGE_BREAK, "\n");
        self.blocks.extend(layout.blocks.into_iter().map(|mut block| {
            block.bytes = block.bytes.start + offset..block.bytes.end + offset;
            if let BlockKind::Table(table) = &mut block.kind {
                table.rows_start += offset;
            }
            block
        }));
    }

    /// For blocks whose tables have their captions already.
    pub fn into_content(self) -> Content {
        Content { text: self.text, layout: Layout { blocks: self.blocks } }
    }

    pub fn finish(self) -> Content {
        caption::add_to(self.into_content())
    }

    fn start_block(&mut self) {
        if !self.text.is_empty() {
            self.text += if self.text.ends_with(PAGE_BREAK) { "\n" } else { "\n\n" };
        }
    }

    fn block(&mut self, mark: &str, text: &str, kind: BlockKind) {
        if !text.is_empty() {
            self.start_block();
            self.text += mark;
            self.blocks.push(Block { bytes: self.text.len()..self.text.len() + text.len(), kind });
            self.text += text;
        }
    }
}

/// The table that is being written.
pub(crate) struct Rows<'a> {
    builder: &'a mut Builder,
    width: usize,
}

impl Rows<'_> {
    pub fn push(&mut self, row: &[String]) {
        let Builder { text, blocks } = &mut self.builder;
        text.push('\n');
        write_row(text, row, self.width, self.width <= MAX_PADDED_COLUMNS);
        if let Some(last) = blocks.last_mut() {
            last.bytes.end = text.len();
        }
    }

    pub fn group(&mut self, rows: Range<usize>, label: &str) {
        if let Some(Block { kind: BlockKind::Table(table), .. }) = self.builder.blocks.last_mut() {
            table.groups.push((rows, label.trim_end_matches(':').to_owned()));
        }
    }
}

fn write_row(text: &mut String, row: &[String], width: usize, fills_width: bool) {
    let padding = if width <= MAX_PADDED_COLUMNS { " " } else { "" };
    let missing = if fills_width { width.saturating_sub(row.len()) } else { 0 };
    text.push('|');
    for cell in row.iter().map(String::as_str).chain(std::iter::repeat_n("", missing)) {
        *text += padding;
        match cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.') {
            true => *text += cell,
            false => *text += &one_line(cell).replace('|', "\\|"),
        }
        // A backslash at the end would hide the bar after it.
        *text += if text.ends_with('\\') { " " } else { padding };
        text.push('|');
    }
}

fn lines(text: &str) -> String {
    text.lines().map(one_line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

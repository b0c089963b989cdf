//! The parser's blocks as ours.

use std::collections::HashMap;
use std::sync::LazyLock;

use anydoc::Format;
use anydoc::model::{Block, CellSlot, Document, Inline, List, Table, TableKind, checkbox_text};
use inquiro_text::pattern;
use regex::Regex;

use super::raised;
use crate::builder::Builder;
use crate::content::Content;
use crate::grid::{self, Header, MAX_REPEATED_BYTES};

/// A file with no pages has nowhere else to keep its `margins`, and they may say that it is superseded.
pub(super) fn write(document: &Document, format: Format, margins: &[String]) -> Content {
    let notes = document.notes.iter().map(|note| note.id.as_str()).zip(1..).collect();
    let mut writer = Writer { builder: Builder::default(), format, notes, slide: 0 };
    writer.blocks(&document.blocks, 0);
    for (number, note) in (1..).zip(&document.notes) {
        writer.builder.paragraph(&format!("[^{number}]: {}", writer.flat(&note.blocks)));
    }
    if !matches!(format, Format::Ods | Format::Odp) {
        margins.iter().for_each(|line| writer.builder.paragraph(line));
    }
    if writer.slide > 0 {
        writer.builder.end_page();
    }
    writer.builder.finish()
}

struct Writer<'a> {
    builder: Builder,
    format: Format,
    /// The number of each footnote, by its id.
    notes: HashMap<&'a str, usize>,
    slide: usize,
}

impl Writer<'_> {
    fn blocks(&mut self, blocks: &[Block], list_depth: usize) {
        for block in blocks {
            match block {
                Block::Paragraph(inlines) if let Some(slide) = self.slide_number(inlines) => {
                    (self.slide.max(1)..slide).for_each(|_| self.builder.end_page());
                    self.slide = slide;
                }
                Block::Heading { level, content, .. } => self.builder.heading(*level, &self.text(content)),
                Block::Paragraph(inlines) if list_depth == 0 && is_set_as_heading(inlines) => {
                    self.builder.heading(if self.builder.is_empty() { 1 } else { 4 }, &self.text(inlines))
                }
                Block::Paragraph(inlines) => self.builder.paragraph(&self.text(inlines)),
                Block::List(list) => self.list(list, list_depth),
                Block::Table(table) => self.table(table),
                Block::BlockQuote(inner) => self.blocks(inner, list_depth),
                Block::CodeBlock { text, .. } => self.builder.code(&raised::resolve(text)),
                Block::Math(latex) => self.builder.paragraph(&equation(latex)),
                Block::Rule => {}
            }
        }
    }

    fn slide_number(&self, inlines: &[Inline]) -> Option<usize> {
        let [Inline::Anchor(anchor)] = inlines else { return None };
        anchor.strip_prefix("slide-")?.parse().ok().filter(|_| self.format == Format::Pptx)
    }

    fn list(&mut self, list: &List, depth: usize) {
        for (number, item) in (list.start..).zip(&list.items) {
            let label = list
                .ordered()
                .then(|| item.marker_label.clone().unwrap_or_else(|| list.marker.label(number)));
            match item.blocks.as_slice() {
                [Block::Paragraph(first), rest @ ..] => {
                    self.builder.list_item(depth, label.as_deref(), &self.text(first));
                    self.blocks(rest, depth + 1);
                }
                [Block::Heading { level, content, .. }, rest @ ..] => {
                    self.builder
                        .heading(*level, &format!("{} {}", label.unwrap_or_default(), self.text(content)));
                    self.blocks(rest, depth + 1);
                }
                blocks => self.blocks(blocks, depth + 1),
            }
        }
    }

    fn table(&mut self, table: &Table) {
        let is_sheet = matches!(self.format, Format::Excel | Format::Ods);
        let cells = table.grid.iter().flatten().filter_map(|slot| match slot {
            CellSlot::Origin(cell) => Some(cell),
            CellSlot::Covered { .. } => None,
        });
        let holds_table =
            cells.clone().flat_map(|cell| &cell.blocks).any(|block| matches!(block, Block::Table(_)));
        if table.kind == TableKind::Layout || table.is_single_cell() || holds_table {
            return cells.for_each(|cell| self.blocks(&cell.blocks, 0));
        }
        let mut rows: Vec<Vec<String>> = Vec::new();
        for slots in &table.grid {
            rows.push(Vec::new());
            for slot in slots {
                let text = match slot {
                    CellSlot::Origin(cell) => self.flat(&cell.blocks),
                    CellSlot::Covered { origin_row, origin_col } => {
                        let origin = rows.get(*origin_row).and_then(|row| row.get(*origin_col));
                        origin.filter(|text| text.len() <= MAX_REPEATED_BYTES).cloned().unwrap_or_default()
                    }
                };
                rows.last_mut().into_iter().for_each(|row| row.push(text.clone()));
            }
        }
        let header = if is_sheet || table.header_rows > 0 { Header::Likely } else { Header::Unknown };
        grid::write_table(&mut self.builder, rows, header);
    }

    /// Blocks on one line, for a cell or a note.
    fn flat(&self, blocks: &[Block]) -> String {
        let flat = |block: &Block| match block {
            Block::Paragraph(content) | Block::Heading { content, .. } => self.text(content),
            Block::List(list) => {
                let item = |(number, item): (u64, &anydoc::model::ListItem)| {
                    format!("{} {}", list.marker.label(number), self.flat(&item.blocks))
                };
                (list.start..).zip(&list.items).map(item).collect::<Vec<_>>().join(" ")
            }
            Block::Table(table) => {
                let cell = |slot: &CellSlot| {
                    if let CellSlot::Origin(cell) = slot { Some(self.flat(&cell.blocks)) } else { None }
                };
                table.grid.iter().flatten().filter_map(cell).collect::<Vec<_>>().join("; ")
            }
            Block::BlockQuote(inner) => self.flat(inner),
            Block::CodeBlock { text, .. } => raised::resolve(text),
            Block::Math(latex) => equation(latex),
            Block::Rule => String::new(),
        };
        blocks.iter().map(flat).collect::<Vec<_>>().join(" ")
    }

    fn text(&self, inlines: &[Inline]) -> String {
        raised::resolve(&self.marked_text(inlines))
    }

    fn marked_text(&self, inlines: &[Inline]) -> String {
        let text = |inline: &Inline| match inline {
            // Struck text is there to be read as withdrawn.
            Inline::Text { text, style } if style.strike && !text.trim().is_empty() => {
                text.replacen(text.trim(), &format!("~~{}~~", text.trim()), 1)
            }
            Inline::Text { text, .. } => text.clone(),
            Inline::Link { content, .. } => self.marked_text(content),
            Inline::NoteRef(id) => self
                .notes
                .get(id.as_str())
                .map(|number| format!("{}[^{number}]", raised::END))
                .unwrap_or_default(),
            Inline::LineBreak => "\n".into(),
            Inline::Math(latex) => equation(latex),
            Inline::Checkbox(is_checked) => checkbox_text(*is_checked).into(),
            Inline::Image { .. } | Inline::Anchor(_) => String::new(),
        };
        inlines.iter().map(text).collect()
    }
}

/// Many people make a heading by making a line bold.
fn is_set_as_heading(inlines: &[Inline]) -> bool {
    let text = anydoc::model::inlines_to_plain_text(inlines);
    let is_bold = |inline: &Inline| match inline {
        Inline::Text { text, style } => style.bold || text.trim().is_empty(),
        other => matches!(other, Inline::Anchor(_)),
    };
    inlines.iter().all(is_bold)
        && text.chars().count() <= 120
        && !text.contains(": ")
        && !text.trim_end().ends_with(['.', '!', ','])
}

fn equation(latex: &str) -> String {
    // Word sets every digit and sign upright, which would hide 10^{4} from the checks on figures.
    static UPRIGHT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\\mathrm\{((?:[^{}a-zA-Z]|\\[a-zA-Z]+)*)\}"));
    format!("${}$", UPRIGHT.replace_all(latex.trim(), "$1"))
}

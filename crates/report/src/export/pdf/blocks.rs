//! Lays a report out, block by block.

use super::fonts::MONO;
use super::lines::{ACCENT, Colour, Link, Look, Paragraph, RULE, SHADE};
use super::shape::Shaper;
use super::sheet::{BOTTOM, Column, LEFT, Sheet, WIDTH};
use super::{chart, table};
use crate::export::document::{Block, Cited, Document, Inline, Style, plain};

const BODY: Look = Look::plain(10.0);
const SMALL: Look = Look::plain(8.8);
const GAP: f32 = 7.0;
/// What must fit under a heading.
const UNDER_HEADING: f32 = 60.0;
/// A question with no title of its own can fill a page.
const LONG_TITLE_CHARS: usize = 160;

pub(super) fn lay_out(document: &Document, shaper: &mut Shaper) -> Sheet {
    let mut writer = Writer { sheet: Sheet::new(), shaper };
    let is_long = plain(&document.title).chars().count() > LONG_TITLE_CHARS;
    writer.heading(&document.title, Look::bold(if is_long { 13.0 } else { 18.0 }));
    for section in &document.sections {
        writer.heading(&section.heading, Look::bold(12.5));
        section.blocks.iter().for_each(|block| writer.block(block));
    }
    if !document.sources.is_empty() {
        writer.heading(&[Inline::Text(document.sources_heading.into(), Style::default())], Look::bold(12.5));
        document.sources.iter().for_each(|cited| writer.source(cited));
    }
    writer.footer(&document.footer);
    writer.number_pages();
    writer.sheet
}

struct Writer<'a, 'f> {
    sheet: Sheet,
    shaper: &'a mut Shaper<'f>,
}

impl Writer<'_, '_> {
    fn heading(&mut self, line: &[Inline], look: Look) {
        if line.is_empty() {
            return;
        }
        let heading = Paragraph::of_line(line, look, self.shaper);
        self.sheet.skip(GAP);
        self.sheet.keep_together(heading.lines(WIDTH).len() as f32 * look.line_height() + UNDER_HEADING);
        self.sheet.headings.push((plain(line), self.sheet.at));
        self.sheet.write(&heading);
        self.sheet.skip(0.35 * look.size);
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Paragraph(line) => self.sheet.write(&Paragraph::of_line(line, BODY, self.shaper)),
            Block::Answer(line) => self.barred(line, Look::plain(11.0), ACCENT),
            Block::Quote(line) => self.barred(line, BODY, RULE),
            Block::List { first, items } => {
                for (item, at) in items.iter().zip(0..) {
                    let marker = first.map_or("•".into(), |first| format!("{}.", first.saturating_add(at)));
                    let item = Paragraph::of_line(item, BODY, self.shaper);
                    self.item(&marker, &item, if first.is_some() { 20.0 } else { 13.0 }, None);
                }
            }
            Block::Code(code) => self.code(code),
            Block::Table(rows) => table::lay_out(rows, &mut self.sheet, self.shaper),
            Block::Chart(own) => chart::lay_out(own, &mut self.sheet, self.shaper),
        }
        self.sheet.skip(GAP);
    }

    fn barred(&mut self, line: &[Inline], look: Look, colour: Colour) {
        let paragraph = Paragraph::of_line(line, look, self.shaper);
        let (bar, _) = Column::WHOLE.indented(2.0, &paragraph);
        let (_, column) = Column::WHOLE.indented(11.0, &paragraph);
        self.sheet.flow(&paragraph, column, |sheet, _| {
            sheet.fill(bar, sheet.at.y, look.line_height() + 0.3, colour)
        });
    }

    /// `passage` is the citation that leads to it.
    fn item(&mut self, marker: &str, item: &Paragraph, indent: f32, passage: Option<usize>) {
        let look = passage.map_or(item.look, |_| Look { colour: ACCENT, ..item.look });
        let mut marker = Paragraph::of_text(marker, look, self.shaper);
        marker.is_right_to_left = item.is_right_to_left;
        let (margin, column) = Column::WHOLE.indented(indent.max(marker.width() + 4.0), item);
        self.sheet.flow(item, column, |sheet, number| {
            if number == 0 {
                sheet.put(&marker, margin, sheet.at.y);
                sheet.passages.extend(passage.map(|id| (id, sheet.at)));
            }
        });
        self.sheet.skip(2.5);
    }

    fn code(&mut self, code: &str) {
        let look = Look { font: MONO, ..Look::plain(8.2) };
        let column = Column { x: LEFT + 6.0, width: WIDTH - 12.0 };
        for line in code.lines() {
            let line = Paragraph::of_text(&line.replace('\t', "    "), look, self.shaper);
            let shade =
                |sheet: &mut Sheet, _| sheet.fill(Column::WHOLE, sheet.at.y, look.line_height() + 0.3, SHADE);
            self.sheet.flow(&line, column, shade);
        }
    }

    fn source(&mut self, cited: &Cited) {
        let mut look = Look::bold(9.5);
        if let Some(address) = cited.link() {
            (look.colour, look.link) = (ACCENT, Some(Link::Web(self.sheet.addresses.len())));
            self.sheet.addresses.push(address);
        }
        self.sheet.keep_together(UNDER_HEADING);
        self.sheet.write(&Paragraph::of_text(&cited.title(), look, self.shaper));
        if let Some(imprint) = Some(cited.imprint()).filter(|imprint| !imprint.is_empty()) {
            self.sheet.write(&Paragraph::of_text(&imprint, Look::muted(8.2), self.shaper));
        }
        self.sheet.skip(2.5);
        for citation in &cited.passages {
            let passage = Paragraph::of_text(&cited.passage(citation), SMALL, self.shaper);
            self.item(&format!("[{}]", citation.id), &passage, 24.0, Some(citation.id));
        }
        self.sheet.skip(GAP);
    }

    fn footer(&mut self, line: &[Inline]) {
        self.sheet.keep_together(45.0);
        self.sheet.fill(Column::WHOLE, self.sheet.at.y, 0.5, RULE);
        self.sheet.at.y += GAP;
        self.sheet.write(&Paragraph::of_line(line, Look::muted(8.2), self.shaper));
    }

    fn number_pages(&mut self) {
        let count = self.sheet.pages.len();
        for page in 0..count {
            let number =
                Paragraph::of_text(&format!("{} / {count}", page + 1), Look::muted(8.2), self.shaper);
            self.sheet.at.page = page;
            self.sheet.put_centred(&number, Column::WHOLE, BOTTOM + 22.0);
        }
    }
}

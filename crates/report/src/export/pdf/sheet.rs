//! The pages as they fill. Lengths are in points, from the top left.

use std::collections::BTreeMap;

use super::lines::{Colour, Letter, Paragraph, width};

pub(super) const PAGE_WIDTH: f32 = 595.0;
pub(super) const PAGE_HEIGHT: f32 = 842.0;
pub(super) const LEFT: f32 = 62.0;
pub(super) const WIDTH: f32 = PAGE_WIDTH - 2.0 * LEFT;
pub(super) const TOP: f32 = 62.0;
pub(super) const BOTTOM: f32 = PAGE_HEIGHT - 68.0;

pub(super) enum Mark {
    Text { x: f32, baseline: f32, letters: Vec<Letter> },
    Fill { x: f32, y: f32, width: f32, height: f32, colour: Colour },
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub page: usize,
    pub y: f32,
}

/// The part of a page's width that some text has.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub x: f32,
    pub width: f32,
}

impl Column {
    pub const WHOLE: Self = Self { x: LEFT, width: WIDTH };

    /// The margin on the side where a paragraph's lines start, and the rest.
    pub fn indented(self, by: f32, paragraph: &Paragraph) -> (Self, Self) {
        let (margin, rest) = if paragraph.is_right_to_left { (self.width - by, 0.0) } else { (0.0, by) };
        (Self { x: self.x + margin, width: by }, Self { x: self.x + rest, width: self.width - by })
    }
}

pub(super) struct Sheet {
    pub pages: Vec<Vec<Mark>>,
    /// The page that is being filled, and how far down.
    pub at: Place,
    pub headings: Vec<(String, Place)>,
    /// By the number of their citation.
    pub passages: BTreeMap<usize, Place>,
    pub addresses: Vec<String>,
}

impl Sheet {
    pub fn new() -> Self {
        let at = Place { page: 0, y: TOP };
        Self { pages: vec![vec![]], at, headings: vec![], passages: BTreeMap::new(), addresses: vec![] }
    }

    pub fn room(&self) -> f32 {
        BOTTOM - self.at.y
    }

    pub fn turn_page(&mut self) {
        self.at = Place { page: self.pages.len(), y: TOP };
        self.pages.push(vec![]);
    }

    /// Starts a page, unless this one has room or is empty.
    pub fn keep_together(&mut self, height: f32) {
        if height > self.room() && self.at.y > TOP {
            self.turn_page();
        }
    }

    pub fn skip(&mut self, height: f32) {
        if self.at.y > TOP {
            self.at.y += height;
        }
    }

    pub fn fill(&mut self, Column { x, width }: Column, y: f32, height: f32, colour: Colour) {
        self.pages[self.at.page].push(Mark::Fill { x, y, width, height, colour });
    }

    /// One of a paragraph's lines, with its top at `y`.
    pub fn line(&mut self, paragraph: &Paragraph, letters: Vec<Letter>, column: Column, y: f32) {
        let x = column.x + if paragraph.is_right_to_left { column.width - width(&letters) } else { 0.0 };
        self.pages[self.at.page].push(Mark::Text { x, baseline: y + 1.06 * paragraph.look.size, letters });
    }

    /// All of a paragraph on this page, with its top at `y`. Returns its height.
    pub fn put(&mut self, paragraph: &Paragraph, column: Column, y: f32) -> f32 {
        let mut height = 0.0;
        for letters in paragraph.lines(column.width) {
            self.line(paragraph, letters, column, y + height);
            height += paragraph.look.line_height();
        }
        height
    }

    pub fn put_centred(&mut self, paragraph: &Paragraph, column: Column, y: f32) {
        let width = paragraph.width().min(column.width);
        self.put(paragraph, Column { x: column.x + (column.width - width) / 2.0, width }, y);
    }

    /// Over as many pages as it takes, with no single line left on either side of a break. `beside` is called before
    /// each line is drawn, with its number.
    pub fn flow(&mut self, paragraph: &Paragraph, column: Column, mut beside: impl FnMut(&mut Self, usize)) {
        let (lines, height) = (paragraph.lines(column.width), paragraph.look.line_height());
        let count = lines.len();
        for (number, letters) in lines.into_iter().enumerate() {
            let kept = match number {
                0 if count <= 3 => count,
                _ if number == 0 || number + 2 == count => 2,
                _ => 1,
            };
            self.keep_together(kept as f32 * height);
            beside(self, number);
            self.line(paragraph, letters, column, self.at.y);
            self.at.y += height;
        }
    }

    pub fn write(&mut self, paragraph: &Paragraph) {
        self.flow(paragraph, Column::WHOLE, |_, _| {});
    }
}

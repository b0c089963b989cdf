//! A table whose cells wrap, and which goes on over a page break with its header.

use std::collections::VecDeque;

use super::lines::{Letter, Look, Paragraph, RULE, SHADE};
use super::shape::Shaper;
use super::sheet::{BOTTOM, Column, LEFT, Sheet, TOP, WIDTH};
use crate::export::document::Line;

const SIZE: f32 = 8.5;
const PADDING: f32 = 4.0;
/// A longer word, such as an address, is broken.
const MAX_WORD_WIDTH: f32 = 95.0;
/// A column of sentences that is narrower would have a word to a line.
const MIN_PROSE_WIDTH: f32 = 55.0;
/// A taller row may break between its lines, and a taller header is not repeated.
const MAX_KEPT_HEIGHT: f32 = (BOTTOM - TOP) / 3.0;

/// The least width that a column can do with, and that at which nothing in it wraps.
#[derive(Clone, Copy)]
struct Need {
    least: f32,
    most: f32,
}

/// Columns that do not fit side by side go on in another table below, which repeats the first.
pub(super) fn lay_out(rows: &[Vec<Line>], sheet: &mut Sheet, shaper: &mut Shaper) {
    let row = |(at, row): (usize, &Vec<Line>)| {
        let look = if at == 0 { Look::bold(SIZE) } else { Look::plain(SIZE) };
        Vec::from_iter(row.iter().map(|cell| Paragraph::of_line(cell, look, shaper)))
    };
    let rows: Vec<Vec<Paragraph>> = rows.iter().enumerate().map(row).collect();
    let needs = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(|at| need(&rows, at)));
    let mut parts: Vec<Vec<usize>> = Vec::from_iter(needs.first().map(|_| vec![0]));
    for at in 1..needs.len() {
        let fits =
            |part: &[usize]| part.iter().chain([&at]).map(|own| needs[*own].least).sum::<f32>() <= WIDTH;
        match parts.last_mut() {
            Some(part) if fits(part) => part.push(at),
            _ => parts.push(vec![0, at]),
        }
    }
    for part in parts {
        let columns = columns(&part, &needs);
        let mut rows = rows.iter().map(|row| Row::of(row, &columns));
        let Some(header) = rows.next() else { return };
        let mut rows = rows.peekable();
        sheet.keep_together(header.kept_height() + rows.peek().map_or(0.0, Row::kept_height));
        Row { is_header: true, ..header.clone() }.draw(sheet, None);
        let header = Some(Row { is_header: true, ..header }).filter(|own| own.height() <= MAX_KEPT_HEIGHT);
        rows.for_each(|row| row.draw(sheet, header.as_ref()));
        sheet.skip(2.0 * PADDING);
    }
}

fn need(rows: &[Vec<Paragraph>], column: usize) -> Need {
    let widest = |of: fn(&Paragraph) -> f32| {
        rows.iter().filter_map(|row| row.get(column)).map(of).fold(SIZE, f32::max)
    };
    let most = widest(Paragraph::width);
    let least = widest(Paragraph::widest_word).clamp(MIN_PROSE_WIDTH.min(most), MAX_WORD_WIDTH);
    Need { least: least + 2.0 * PADDING, most: most.max(least) + 2.0 * PADDING }
}

/// Each has its least width. The rest is shared out by need, but so that short cells stay on one line.
fn columns(part: &[usize], needs: &[Need]) -> Vec<(usize, Column)> {
    let mut widths = Vec::from_iter(part.iter().map(|at| needs[*at].least));
    let want = |place: usize| needs[part[place]].most - needs[part[place]].least;
    let mut by_want = Vec::from_iter(0..part.len());
    by_want.sort_by(|a, b| want(*a).total_cmp(&want(*b)));
    for (done, place) in by_want.iter().enumerate() {
        let weights: f32 = by_want[done..].iter().map(|own| want(*own).sqrt()).sum();
        let share = (WIDTH - widths.iter().sum::<f32>()) * want(*place).sqrt() / weights.max(0.01);
        widths[*place] += share.min(want(*place));
    }
    let (stretch, mut x) = (WIDTH / widths.iter().sum::<f32>(), LEFT);
    let column = |(at, width): (&usize, f32)| {
        let column = Column { x: x + PADDING, width: width * stretch - 2.0 * PADDING };
        x += width * stretch;
        (*at, column)
    };
    part.iter().zip(widths).map(column).collect()
}

#[derive(Clone)]
struct Row<'a> {
    /// Each with the lines that are still to be drawn.
    cells: Vec<(&'a Paragraph, Column, VecDeque<Vec<Letter>>)>,
    is_header: bool,
}

impl<'a> Row<'a> {
    fn of(cells: &'a [Paragraph], columns: &[(usize, Column)]) -> Self {
        let cell = |(at, column): &(usize, Column)| {
            cells.get(*at).map(|cell| (cell, *column, cell.lines(column.width).into()))
        };
        Self { cells: columns.iter().filter_map(cell).collect(), is_header: false }
    }

    fn lines(&self) -> usize {
        self.cells.iter().map(|(.., lines)| lines.len()).max().unwrap_or(0)
    }

    fn height(&self) -> f32 {
        height_of(self.lines())
    }

    /// How much of it must fit on the page where it starts.
    fn kept_height(&self) -> f32 {
        if self.height() > MAX_KEPT_HEIGHT { height_of(3) } else { self.height() }
    }

    fn draw(mut self, sheet: &mut Sheet, header: Option<&Self>) {
        let step = Look::plain(SIZE).line_height();
        while self.lines() > 0 {
            if self.kept_height() > sheet.room() {
                sheet.turn_page();
                header.into_iter().for_each(|header| header.clone().draw(sheet, None));
            }
            let count = self.lines().min(((sheet.room() - 2.0 * PADDING + 0.01) / step) as usize);
            let (top, height) = (sheet.at.y, height_of(count));
            if self.is_header {
                sheet.fill(Column::WHOLE, top, height, SHADE);
            }
            for (cell, column, lines) in &mut self.cells {
                for (number, letters) in lines.drain(..count.min(lines.len())).enumerate() {
                    sheet.line(cell, letters, *column, top + PADDING + number as f32 * step);
                }
            }
            sheet.fill(Column::WHOLE, top + height - 0.5, 0.5, RULE);
            sheet.at.y += height;
        }
    }
}

fn height_of(lines: usize) -> f32 {
    lines as f32 * Look::plain(SIZE).line_height() + 2.0 * PADDING
}

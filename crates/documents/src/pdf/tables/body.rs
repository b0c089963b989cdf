//! The rows of a table: where they end, which column each cell is in, and which lines are one row.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use inquiro_text::pattern;
use regex::Regex;

use super::Row;
use super::cell::{Cell, ends_in_year};

/// In font sizes. After a wider gap, a table goes on only in the same columns, and after the second not at all.
const ROW_GAP: (f32, f32) = (3.0, 6.5);
/// How many lines with no figure can stand between two that have some.
const MAX_LABEL_LINES: usize = 6;

static RELATIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:(?:as an? )?(?:%|per ?cent)|(?:change|growth)(?:$| %| vs\b| versus ))")
});

pub(super) struct Columns {
    /// Where each lies. The first holds the rows' labels.
    pub spans: Vec<Range<f32>>,
    pub has_values: Vec<bool>,
}

pub(super) fn overlap(a: &Range<f32>, b: &Range<f32>) -> f32 {
    a.end.min(b.end) - a.start.max(b.start)
}

impl Columns {
    /// Cells that overlap from row to row are one column.
    fn of(rows: &[Row]) -> Self {
        let rows = || rows.iter().filter(|row| row.has_values());
        let mut cells: Vec<&Cell> = rows().flat_map(|row| row.cells.iter().skip(1)).collect();
        cells.sort_by(|a, b| a.digits_x0.total_cmp(&b.digits_x0));
        let (mut spans, mut has_values) = (vec![f32::MIN..f32::MIN], vec![false]);
        for cell in cells {
            let last = spans.len() - 1;
            if cell.digits_x0 < spans[last].end {
                let start = spans[last].start.min(cell.x0).max(spans[last - 1].end);
                spans[last] = start..spans[last].end.max(cell.x1);
                has_values[last] |= cell.is_figure;
            } else {
                spans.push(cell.x0.max(spans[last].end)..cell.x1);
                has_values.push(cell.is_figure);
            }
        }
        let edge = spans.get(1).map_or(f32::MAX, |first| first.start);
        let labels = || rows().map(|row| &row.cells[0]).filter(|cell| cell.x0 < edge);
        let start = labels().map(|cell| cell.x0).fold(edge, f32::min);
        spans[0] = start..labels().map(|cell| cell.x1).fold(start, f32::max).min(edge);
        Self { spans, has_values }
    }

    pub fn of_values(&self) -> usize {
        self.has_values.iter().filter(|has| **has).count()
    }

    pub fn nearest(&self, x: &Range<f32>) -> usize {
        let overlaps = self.spans.iter().map(|span| overlap(span, x)).enumerate();
        overlaps.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(column, _)| column)
    }

    fn column_of(&self, row: &Row, at: usize) -> usize {
        let cell = &row.cells[at];
        match at == 0
            && cell.x0 < self.spans[1].start - row.line.size
            && !(cell.is_figure && cell.x1 > self.spans[1].start)
        {
            true => 0,
            false => self.nearest(&(cell.digits_x0..cell.x1)),
        }
    }
}

/// Where the rows end that start at `first`, and their columns.
pub(super) fn starting_at(rows: &[Row], first: usize) -> Option<(usize, Columns)> {
    // A header's last line can hold a figure, as when "Level 3" has wrapped.
    let words = |row: &Row| row.cells.iter().skip(1).filter(|cell| !cell.is_value()).count();
    let is_mostly_words = |row: &Row| words(row) * 2 > row.cells.len() - 1;
    let next = rows[first + 1..].iter().take(3).find(|row| row.has_values());
    if !rows[first].has_values()
        || is_mostly_words(&rows[first]) && next.is_some_and(|next| words(next) == 0 && next.cells.len() > 2)
    {
        return None;
    }
    let (mut end, mut values) = (first + 1, Vec::<Range<f32>>::new());
    let mut left = rows[first].cells[0].x0;
    for at in first..rows.len() {
        let row = &rows[at];
        let widest_gap = (end..=at).map(|line| rows[line].gap_to(&rows[line - 1])).fold(0.0, f32::max);
        if at > end + MAX_LABEL_LINES || widest_gap > ROW_GAP.1 {
            break;
        }
        let is_under_values =
            |cell: &Cell| values.iter().any(|x| overlap(x, &(cell.digits_x0..cell.x1)) > 0.0);
        if row.has_values()
            || row.cells.len() == 1 && row.cells[0].is_value() && is_under_values(&row.cells[0])
        {
            let is_new = |cell: &&Cell| cell.is_value() && !is_under_values(cell);
            let new: Vec<_> = row.cells.iter().skip(1).filter(is_new).map(|cell| cell.x0..cell.x1).collect();
            let has_sentence = rows[end.min(at)..at].iter().any(|row| row.cells[0].text.ends_with('.'));
            if widest_gap > ROW_GAP.0 && (has_sentence || new.len() * 2 >= row.cells.len().max(2) - 1) {
                break;
            }
            values.extend(new);
            (end, left) = (at + 1, left.min(row.cells[0].x0));
            continue;
        }
        // Words over the figures are the header of another table, or prose. Only a long label may reach them.
        let is_long_label = |cell: &Cell| {
            row.cells.len() == 1
                && cell.x0 < left + 4.0 * row.line.size
                && !cell.text.ends_with('.')
                && row.gap_to(&rows[at - 1]) < 2.8
                && at < end + 2
                && rows.get(at + 1).is_some_and(|next| next.gap_to(row) < 2.0)
        };
        let is_mark = |cell: &Cell| !cell.text.contains(char::is_alphanumeric);
        if row.cells.iter().any(|cell| is_under_values(cell) && !is_long_label(cell) && !is_mark(cell)) {
            break;
        }
    }
    let columns = Columns::of(&rows[first..end]);
    // The last row's cells may wrap too.
    let wraps = |at: &usize| {
        let (row, cells) = (&rows[*at], &rows[*at].cells);
        let fits = |at: usize| {
            let column = columns.column_of(row, at);
            !columns.has_values[column]
                && columns.spans.get(column + 1).is_none_or(|next| cells[at].x1 < next.start)
        };
        let is_more =
            cells[0].text.starts_with(char::is_lowercase) || columns.column_of(row, cells.len() - 1) > 0;
        row.gap_to(&rows[at - 1]) < 1.4 && is_more && (0..cells.len()).all(fits)
    };
    Some((end + (end..rows.len()).take(MAX_LABEL_LINES).take_while(wraps).count(), columns))
}

pub(super) struct Body(Vec<BodyRow>);

struct BodyRow {
    cells: Vec<String>,
    /// Of its label.
    x: Range<f32>,
    size: f32,
    /// The baseline of its last line.
    y: f32,
    has_values: bool,
    is_bold: bool,
}

impl BodyRow {
    fn new(row: &Row, cells: Vec<String>) -> Self {
        let has_values =
            row.cells.iter().enumerate().any(|(at, cell)| cell.is_figure && (at > 0 || cells[0].is_empty()));
        let (x, is_bold) = (row.cells[0].x0..row.cells[0].x1, row.line.runs[0].is_bold);
        Self { cells, x, size: row.line.size, y: row.line.y, has_values, is_bold }
    }

    /// `edge` is where labels wrap.
    fn goes_on_in(&self, next: &Self, edge: f32) -> bool {
        let (label, next_label) = (&self.cells[0], &next.cells[0]);
        let gap = (self.y - next.y) / self.size;
        let first_word = next_label.split(' ').next().unwrap_or_default().chars().count() as f32;
        let is_full =
            self.x.end + 0.5 * self.size * (first_word + 1.0) > edge && label.split(' ').count() > 3;
        let is_unfinished = [",", " and", " of", " to", " for", " in", " from", " on", " the", "-", " at"]
            .iter()
            .any(|end| label.ends_with(end));
        let is_lower = next_label.starts_with(char::is_lowercase);
        match (self.has_values, next.has_values) {
            _ if gap > 1.7 => false,
            (true, true) => false,
            // Figures stand level with the middle of a label of two lines.
            _ if gap < 0.8 || gap < 1.1 && (label.is_empty() || next_label.is_empty()) => true,
            (true, false) if next.cells[1..].iter().any(|cell| !cell.is_empty()) => true,
            (true, false) => next_label.is_empty() || is_lower && !next_label.ends_with(':') || is_unfinished,
            (false, _) => {
                !label.ends_with(':')
                    && (is_lower
                        || is_unfinished
                        || next_label.is_empty()
                        || is_full && self.is_bold == next.is_bold && next.x.start >= self.x.start - 1.0)
            }
        }
    }
}

/// Where columns of words wrap, the gap that is wider than those within a row. None if lines are evenly spaced.
fn row_gap(rows: &[Row], columns: &Columns) -> Option<f32> {
    let wraps = |row: &Row| {
        !row.has_values()
            && columns.column_of(row, row.cells.len() - 1) > 0
            && !row.cells[row.cells.len() - 1].is_figure
    };
    rows.iter().any(wraps).then_some(())?;
    let gaps = || rows.windows(2).map(|pair| pair[1].gap_to(&pair[0]));
    let leading = gaps().filter(|gap| *gap > 0.95).fold(f32::MAX, f32::min);
    let is_one_row = |lines: &[Row]| lines.iter().filter(|row| row.has_values()).count() <= 1;
    Some(1.08 * leading).filter(|gap| rows.chunk_by(|a, b| b.gap_to(a) < *gap).all(is_one_row))
}

impl Body {
    /// None if two figures of a row fall in one column, since then the columns are not what they seem.
    pub fn in_columns(rows: &[Row], columns: &Columns) -> Option<Self> {
        let mut body: Vec<BodyRow> = Vec::new();
        let edge = columns.spans[0].end.max(columns.spans[1].start - 4.0 * rows[0].line.size);
        let row_gap = row_gap(rows, columns);
        for (at, row) in rows.iter().enumerate() {
            let (mut cells, mut has_figure) =
                (vec![String::new(); columns.spans.len()], vec![false; columns.spans.len()]);
            for (at, cell) in row.cells.iter().enumerate() {
                let column = columns.column_of(row, at);
                if cell.is_figure && std::mem::replace(&mut has_figure[column], true) {
                    return None;
                }
                append(&mut cells[column], &cell.text);
            }
            let mut next = BodyRow::new(row, cells);
            let is_same_row = |last: &BodyRow, next: &BodyRow| match row_gap {
                Some(gap) => row.gap_to(&rows[at - 1]) < gap && !(last.has_values && next.has_values),
                None => last.goes_on_in(next, edge),
            };
            // A label that is level with neither of two rows is the label of both.
            if let [.., above, label] = &rows[..at]
                && let Some(last) = body.last()
                && next.cells[0].is_empty()
                && next.has_values
                && above.has_values()
                && label.cells.len() == 1
                && row.gap_to(label) < 1.1
                && (row.gap_to(label) - label.gap_to(above)).abs() < 0.15
                && last.has_values
            {
                next.cells[0] = last.cells[0].clone();
            }
            match body.last_mut() {
                Some(last) if is_same_row(last, &next) => {
                    last.cells.iter_mut().zip(&next.cells).for_each(|(cell, more)| append(cell, more));
                    (last.y, last.has_values) = (next.y, last.has_values || next.has_values);
                    last.x.end = if next.cells[0].is_empty() { last.x.end } else { next.x.end };
                }
                _ => body.push(next),
            }
        }
        Some(Self(body))
    }

    pub fn as_they_stand(rows: &[Row]) -> Self {
        Self(
            rows.iter()
                .map(|row| BodyRow::new(row, row.cells.iter().map(|cell| cell.text.clone()).collect()))
                .collect(),
        )
    }

    /// An inner group comes after the one that holds it.
    pub fn groups(&self) -> Vec<(Range<usize>, String)> {
        let is_dated =
            |row: &BodyRow| !row.has_values && row.cells[0].len() < 60 && ends_in_year(&row.cells[0]);
        let group = |(at, head): (usize, &BodyRow)| {
            // A period says when the rows under it hold, however they are indented.
            if is_dated(head) {
                let count = self.0[at + 1..].iter().take_while(|row| !is_dated(row)).count();
                return Some((at + 1..at + 1 + count, head.cells[0].clone()));
            }
            let mut members = self.0[at + 1..].iter();
            let indent = members.clone().next()?.x.start;
            let is_outside = |row: &BodyRow| {
                row.x.start < indent - 1.0 || !row.has_values && row.x.start < head.x.start + 1.0
            };
            let count = members.position(is_outside).unwrap_or(self.0.len() - at - 1);
            let is_label = !head.has_values && !head.cells[0].is_empty() && head.cells[0].len() < 120;
            (is_label && indent > head.x.start + 0.3 * head.size)
                .then(|| (at + 1..at + 1 + count, head.cells[0].clone()))
        };
        let labelled = self.0.iter().enumerate().filter(|(_, row)| !row.has_values).filter_map(group);
        labelled.chain(self.relative_rows()).collect()
    }

    /// A row such as "Percent change" or "% of revenue" is about the figures above it. Only that tells it from its namesakes.
    fn relative_rows(&self) -> Vec<(Range<usize>, String)> {
        let mut counts = HashMap::<&str, usize>::new();
        self.0.iter().for_each(|row| *counts.entry(&row.cells[0]).or_default() += 1);
        let is_relative = |row: &BodyRow| row.has_values && RELATIVE.is_match(&row.cells[0]);
        let has_namesake = |row: &BodyRow| counts[row.cells[0].as_str()] > 1;
        let (mut groups, mut end) = (Vec::new(), 0);
        for rows in self.0.chunk_by(|_, next| is_relative(next) && has_namesake(next)) {
            let head = &rows[0];
            end += rows.len();
            if rows.len() > 1 && head.has_values && !head.cells[0].is_empty() && !is_relative(head) {
                groups.push((end + 1 - rows.len()..end, head.cells[0].clone()));
            }
        }
        groups
    }

    pub fn into_rows(self) -> Vec<Vec<String>> {
        self.0.into_iter().map(|row| row.cells).collect()
    }
}

pub(super) fn append(cell: &mut String, more: &str) {
    let is_hyphenated = cell.ends_with('-') && cell.len() > 2;
    cell.extend((!cell.is_empty() && !more.is_empty() && !is_hyphenated).then_some(' '));
    *cell += more;
}

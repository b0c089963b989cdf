//! Tables of figures, which seldom have lines between their columns. The parser's own layout often loses their
//! headers and runs close columns together, so they are found here, by how their figures line up.

mod body;
mod cell;
mod header;

use std::ops::Range;

use pdfboss_text::{Rect, Ruling};

use super::line::{self, Line};
use super::run::Run;
use body::{Body, Columns};
use cell::Cell;

pub(super) struct Table {
    pub area: Rect,
    pub header: Header,
    pub rows: Vec<Vec<String>>,
    /// Rows, and the label that they stand under.
    pub groups: Vec<(Range<usize>, String)>,
    /// Where each column but the first lies, by which its rows on the next page are known.
    pub columns: Vec<Range<f32>>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Header {
    Missing,
    Names(Vec<String>),
    /// Lines as they stand, since it is not certain which column each name is over.
    Lines(String),
    /// It is among the rows, if there is one.
    InRows,
}

struct Row<'a> {
    line: Line<'a>,
    cells: Vec<Cell>,
}

impl Row<'_> {
    fn has_values(&self) -> bool {
        self.cells.iter().skip(1).any(Cell::is_value)
    }

    /// How far below `above` it stands, in font sizes.
    fn gap_to(&self, above: &Row) -> f32 {
        (above.line.y - self.line.y) / self.line.size.max(above.line.size)
    }
}

/// Each table, with the runs that it is made of.
pub(super) fn find<'a>(
    runs: impl Iterator<Item = &'a Run>,
    rulings: &[Ruling],
) -> Vec<(Table, Vec<&'a Run>)> {
    let lines = line::lines(runs);
    let tab_stops = cell::tab_stops(&lines);
    let rows: Vec<Row> =
        lines.into_iter().map(|line| Row { cells: cell::cells(&line, &tab_stops), line }).collect();
    let (mut tables, mut free, mut at) = (Vec::new(), 0, 0);
    while at < rows.len() {
        let Some((end, columns)) = body::starting_at(&rows, at) else {
            at += 1;
            continue;
        };
        let (top, first) = header::extent(&rows[free..at], &rows[at], &columns, free == 0);
        let (top, mut first) = (free + top, free + first);
        first += usize::from(top == at && is_header_of_figures(&rows[at..end]));
        if is_table(&rows[at..end], &columns, top < first || top == 0) {
            let own = rows[top..end].iter().flat_map(|row| row.line.runs.iter().copied());
            tables.push((assemble(&rows[top..first], &rows[first..end], columns, rulings), own.collect()));
            free = end;
        }
        at = end;
    }
    tables
}

/// Models, sizes and months can name columns. They are set in bold, and have no sign or decimal mark.
fn is_header_of_figures(rows: &[Row]) -> bool {
    let is_bold = |row: &Row| row.line.runs.iter().all(|run| run.is_bold);
    let is_plain =
        |cell: &Cell| !cell.is_figure || cell.text.chars().all(|c| c.is_ascii_digit() || "/* ".contains(c));
    let mut below = rows.iter().skip(1).filter(|row| row.has_values());
    is_bold(&rows[0])
        && rows[0].cells.iter().all(is_plain)
        && rows[0].cells.len() > 2
        && below.next().is_some_and(|row| !is_bold(row))
}

/// Justified prose has wide gaps too, but they do not line up.
fn is_table(rows: &[Row], columns: &Columns, has_header: bool) -> bool {
    let values = rows.iter().flat_map(|row| row.cells.iter().skip(1)).filter(|cell| cell.is_value()).count();
    let is_wide = |row: &Row| row.cells.windows(2).any(|pair| pair[1].x1 - pair[0].x1 > 3.0 * row.line.size);
    let lines = rows.iter().filter(|row| row.has_values()).count();
    rows.iter().any(is_wide) && (lines > 1 && values > columns.of_values() || has_header && values > 1)
}

fn assemble(head: &[Row], rows: &[Row], mut columns: Columns, rulings: &[Ruling]) -> Table {
    let cells = || head.iter().chain(rows).flat_map(|row| &row.cells);
    let (top, bottom) = (&head.first().unwrap_or(&rows[0]).line, &rows[rows.len() - 1].line);
    let area = Rect {
        x0: cells().map(|cell| cell.x0).fold(f32::MAX, f32::min),
        x1: cells().map(|cell| cell.x1).fold(f32::MIN, f32::max),
        y0: bottom.y,
        y1: top.y + top.size,
    };
    header::fit_columns(head, rows, &mut columns);
    let names = header::names(head, &rows[0], &columns, rulings);
    let (body, names) = match (Body::in_columns(rows, &columns), names) {
        (Some(body), names) => (body, names),
        (None, _) => {
            columns.spans.clear();
            (Body::as_they_stand(rows), None)
        }
    };
    let as_it_stands =
        |row: &Row| row.cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join("; ");
    let header = match names {
        _ if head.is_empty() => Header::Missing,
        Some(names) => Header::Names(names),
        None => Header::Lines(head.iter().map(as_it_stands).collect::<Vec<_>>().join("\n")),
    };
    let groups = body.groups();
    Table {
        area,
        header,
        rows: body.into_rows(),
        groups,
        columns: columns.spans.into_iter().skip(1).collect(),
    }
}

//! The lines above a table's figures, and which columns each of their names stands over.

use std::collections::HashSet;
use std::ops::Range;

use pdfboss_text::Ruling;

use super::Row;
use super::body::{Columns, append, overlap};
use super::cell::{Cell, ends_in_year};
use crate::caption::names_unit;

const MAX_HEADER_LINES: usize = 9;
/// Lines such as "Assets" and "Current assets:", between the header and the first figures.
const MAX_LABEL_LINES: usize = 4;

/// Which of the lines `above` the first figures are the header. Those after it are rows.
pub(super) fn extent(above: &[Row], first: &Row, columns: &Columns, starts_page: bool) -> (usize, usize) {
    let (labels, values) =
        (&columns.spans[0], columns.spans[1].start..columns.spans[columns.spans.len() - 1].end);
    let size = first.line.size;
    let is_label = |cell: &Cell| cell.middle() < values.start - size && cell.x1 < values.start + size;
    let is_name = |cell: &Cell| {
        let starts_late = cell.x0 > labels.start + (0.3 * (values.start - labels.start)).max(size);
        starts_late
            && cell.x1 > values.start - 3.0 * size
            && cell.x0 < values.end + 6.0 * size
            && !cell.text.ends_with(':')
    };
    let is_title = |row: &Row| {
        let [cell] = row.cells.as_slice() else { return false };
        let is_centred = (cell.middle() - (labels.start + values.end) / 2.0).abs() < 2.0 * size;
        let is_wide = covered(cell, columns).len() > 1 || cell.x0 < values.start - 3.0 * size;
        row.line.size > 1.3 * size
            || is_centred
                && (is_wide || names_unit(&cell.text))
                && cell.x0 < values.start + 0.2 * (values.end - values.start)
    };
    let (mut top, mut end, mut below) = (above.len(), None, first);
    for (at, row) in above.iter().enumerate().rev() {
        // The first row's words may start above its figures.
        let is_wrapped = |cell: &Cell| !columns.has_values[columns.nearest(&(cell.x0..cell.x1))];
        let is_first_row =
            end.is_none() && below.gap_to(row) < 1.3 && row.cells.iter().all(is_wrapped) && at > 0;
        let only_labels = row.cells.iter().all(is_label) || end.is_none() && is_title(row) || is_first_row;
        let is_prose = matches!(row.cells.as_slice(), [start, next, ..] if start.text.split(' ').count() > 8 && next.x0 - start.x1 < 1.5 * size);
        let fits = row.cells.iter().all(|cell| is_label(cell) || is_name(cell))
            && !row.has_values_under(columns)
            && !is_prose;
        let (labels_passed, gap) = (top - at - usize::from(!only_labels), below.gap_to(row));
        let is_near = match end {
            None => gap < 4.2 && labels_passed <= MAX_LABEL_LINES,
            Some(end) => {
                gap < if labels_passed > 0 { 1.5 } else { 2.7 }
                    && labels_passed <= 1
                    && end - at <= MAX_HEADER_LINES
                    && !is_title(row)
            }
        };
        let is_group_label = end.is_none()
            && row.cells.len() == 1
            && row.cells[0].text.ends_with(':')
            && gap < 2.0
            && labels_passed == 1;
        if !is_near || !fits && !is_group_label {
            break;
        }
        if fits && !only_labels {
            (top, end) = (at, end.or(Some(at + 1)));
        }
        below = row;
    }
    let is_row = |row: &Row| {
        row.cells.iter().all(is_label) && !row.cells[0].text.ends_with('.') && row.line.size < 1.1 * size
    };
    match end {
        // A unit under the names belongs to the corner.
        Some(end) => {
            (top, end + above[end..].iter().take_while(|row| names_unit(&row.cells[0].text)).count())
        }
        // Rows that go on from the page before may start with a label.
        None if starts_page && above.len() <= 2 && above.iter().all(is_row) => (0, 0),
        None => (above.len(), above.len()),
    }
}

impl Row<'_> {
    /// A header may hold a figure, as in "Under | 1-3 | Over", but not one over every column.
    fn has_values_under(&self, columns: &Columns) -> bool {
        self.cells.iter().filter(|cell| cell.is_value()).count() * 2 > columns.of_values()
    }
}

/// The columns of figures that a name stands directly over.
fn covered(cell: &Cell, columns: &Columns) -> Range<usize> {
    let is_under = |column: &usize| {
        let span = &columns.spans[*column];
        overlap(span, &(cell.x0..cell.x1)) > 0.25 * (span.end - span.start).min(cell.x1 - cell.x0)
    };
    let mut under = (1..columns.spans.len()).filter(is_under);
    let first = under.next();
    first.map_or(0..0, |first| first..under.next_back().unwrap_or(first) + 1)
}

/// A name's words are joined only within one column, since names can stand closer than cells do.
fn names_in(row: &Row, columns: &Columns) -> Vec<Cell> {
    let column = |run: &super::Run| columns.nearest(&(run.x0..run.x1));
    let is_one_name = |a: &&super::Run, b: &&super::Run| {
        let gap = (b.x0 - a.x1) / row.line.size;
        gap < 0.45 || gap < 0.9 && column(a) == column(b)
    };
    row.line.runs.chunk_by(is_one_name).map(Cell::of).flat_map(|cell| apart(cell, columns)).collect()
}

/// Dates over close columns can be one run.
fn apart(cell: Cell, columns: &Columns) -> Vec<Cell> {
    let (under, words) = (covered(&cell, columns), cell.text.split(' ').collect::<Vec<_>>());
    if under.len() < 2 || words.len() % under.len() != 0 {
        return vec![cell];
    }
    let dates: Vec<String> = words.chunks(words.len() / under.len()).map(|words| words.join(" ")).collect();
    let own = |(text, span): (&String, &Range<f32>)| Cell {
        text: text.clone(),
        x0: span.start,
        x1: span.end,
        ..cell
    };
    match dates.iter().all(|date| ends_in_year(date)) {
        true => dates.iter().zip(&columns.spans[under]).map(own).collect(),
        false => vec![cell],
    }
}

/// Gives a column to each name that has only blanks under it, and joins columns that are one under their name.
pub(super) fn fit_columns(head: &[Row], rows: &[Row], columns: &mut Columns) {
    let is_filled = |row: &Row, span: &Range<f32>| {
        row.cells.iter().any(|cell| overlap(span, &(cell.digits_x0..cell.x1)) > 0.0)
    };
    let size = rows[0].line.size;
    for column in (2..columns.spans.len()).rev() {
        let (left, right) = (columns.spans[column - 1].clone(), columns.spans[column].clone());
        let has_own_name = |span: &Range<f32>, other: &Range<f32>| {
            let is_own = |cell: &Cell| {
                overlap(span, &(cell.x0..cell.x1)) > overlap(other, &(cell.x0..cell.x1)).max(-size)
            };
            head.iter().flat_map(|row| &row.cells).any(is_own)
        };
        let is_close = right.start - left.end < 2.0 * size
            && !(has_own_name(&left, &right) && has_own_name(&right, &left));
        if is_close && !rows.iter().any(|row| is_filled(row, &left) && is_filled(row, &right)) {
            columns.spans[column - 1].end = right.end;
            columns.spans.remove(column);
            columns.has_values[column - 1] |= columns.has_values.remove(column);
        }
    }
    let Some(lowest) = head.iter().rfind(|row| row.cells.len() > 1) else { return };
    let cells = names_in(lowest, columns);
    let is_blank = |cell: &Cell| {
        let column = columns.nearest(&(cell.x0..cell.x1));
        let has_better = |other: &Cell| overlap(&columns.spans[column], &(other.x0..other.x1)) > 0.0;
        overlap(&columns.spans[column], &(cell.x0..cell.x1)) <= 0.0
            && cell.x0 > columns.spans[0].end
            && cells.iter().any(has_better)
    };
    let blanks: Vec<Range<f32>> =
        cells.iter().filter(|cell| is_blank(cell)).map(|cell| cell.x0..cell.x1).collect();
    for span in blanks {
        let at = columns.spans.partition_point(|other| other.start < span.start).max(1);
        columns.spans.insert(at, span);
        columns.has_values.insert(at, false);
    }
}

/// A name for each column, or None if that is not certain.
pub(super) fn names(head: &[Row], first: &Row, columns: &Columns, rulings: &[Ruling]) -> Option<Vec<String>> {
    let mut names = vec![String::new(); columns.spans.len()];
    // The lowest name over each column, by its line and place. Columns under one name may share it.
    let mut lowest: Vec<Option<(usize, usize)>> = vec![None; names.len()];
    // Where the names so far lie, which a name above them is centred on.
    let mut spans = columns.spans.clone();
    // For each column, the columns that share a name with it. A name above cannot part them.
    let mut groups: Vec<Range<usize>> = (0..names.len()).map(|column| column..column + 1).collect();
    for (line, row) in head.iter().enumerate().rev() {
        let cells = names_in(row, columns);
        let direct = |cell: &Cell| {
            let nearest = columns.nearest(&(cell.x0..cell.x1));
            let is_unit = cells.iter().filter(|cell| cell.middle() > columns.spans[0].end).count() == 1
                && cell.text.starts_with('(')
                && names_unit(&cell.text);
            let is_corner =
                cell.middle() < columns.spans[0].end || cell.x0 < columns.spans[0].start + row.line.size;
            match covered(cell, columns) {
                _ if is_corner || is_unit => 0..1,
                under if under.is_empty() => nearest..nearest + 1,
                under => under,
            }
        };
        let mut placed: Vec<Range<usize>> = cells.iter().map(direct).collect();
        // A name that reaches over into its neighbour's column is not that column's.
        for at in 1..placed.len() {
            if placed[at - 1].end == placed[at].start + 1 && placed[at] != (0..1) {
                let share = |cell: &Cell| overlap(&columns.spans[placed[at].start], &(cell.x0..cell.x1));
                match (placed[at - 1].len() > 1, placed[at].len() > 1) {
                    (true, true) if share(&cells[at - 1]) > share(&cells[at]) => placed[at].start += 1,
                    (true, _) => placed[at - 1].end -= 1,
                    (false, true) => placed[at].start += 1,
                    (false, false) => {}
                }
            }
        }
        let whole = |under: &Range<usize>| groups[under.start].start..groups[under.end - 1].end;
        let below = head[line + 1..]
            .iter()
            .chain([first])
            .map(|row| row.line.y)
            .find(|y| *y < row.line.y - 0.8 * row.line.size);
        let rules = rules_between(row.line.y, below.unwrap_or(first.line.y), rulings);
        for (at, cell) in cells.iter().enumerate().filter(|(_, cell)| direct(cell) != (0..1)) {
            let start = if at == 0 { 1 } else { placed[at - 1].end.max(1) };
            let room = start..placed.get(at + 1).map_or(names.len(), |next| next.start);
            let is_own = |rule: &&Range<f32>| {
                rule.contains(&cell.middle())
                    && rule.start > columns.spans[0].start + row.line.size
                    && cells.iter().filter(|other| rule.contains(&other.middle())).count() == 1
            };
            let ruled = rules.iter().find(is_own).and_then(|rule| over_rule(rule, columns));
            let below = Below { names: &names, spans: &spans, groups: &groups };
            let is_unique = cells.iter().filter(|other| other.text == cell.text).count() == 1;
            // A name that ends where its column does has only wrapped.
            let is_flush =
                placed[at].len() == 1 && (spans[placed[at].start].end - cell.x1).abs() < 0.5 * row.line.size;
            let spread = || {
                below
                    .spread(cell, &placed[at], &room, row.line.size, is_unique)
                    .filter(|_| is_unique || !is_flush)
            };
            let under = ruled.or_else(spread).unwrap_or(placed[at].clone());
            placed[at] = Some(whole(&under))
                .filter(|whole| room.start <= whole.start && whole.end <= room.end)
                .unwrap_or(under);
        }
        if placed.windows(2).any(|pair| pair[0].end > pair[1].start && pair[1] != (0..1)) {
            return None;
        }
        for (at, (cell, under)) in cells.iter().zip(placed).enumerate().rev() {
            if let [span] = &mut spans[under.clone()] {
                *span = span.start.min(cell.x0)..span.end.max(cell.x1);
            }
            for column in under.clone() {
                groups[column] = under.clone();
                let mut name = cell.text.clone();
                append(&mut name, &names[column]);
                names[column] = name;
                lowest[column].get_or_insert((line, at));
            }
        }
    }
    // Two columns with one name have lost the name above that tells them apart.
    let named = || names.iter().zip(&lowest).skip(1).filter(|(name, _)| name.contains(char::is_numeric));
    let distinct: HashSet<&String> = named().map(|(name, _)| name).collect();
    (distinct.len() == named().collect::<HashSet<_>>().len()).then_some(names)
}

/// The lines that are drawn between two baselines, with touching pieces joined.
fn rules_between(upper: f32, lower: f32, rulings: &[Ruling]) -> Vec<Range<f32>> {
    let between = rulings
        .iter()
        .filter(|rule| rule.start.y == rule.end.y && rule.start.y < upper && rule.start.y > lower);
    let mut pieces: Vec<Range<f32>> = between.map(|rule| rule.start.x..rule.end.x).collect();
    pieces.sort_by(|a, b| a.start.total_cmp(&b.start));
    pieces.dedup_by(|next, rule| {
        let touches = next.start < rule.end + 1.0;
        rule.end = if touches { rule.end.max(next.end) } else { rule.end };
        touches
    });
    pieces
}

/// Only a rule over several columns says anything: one under a single name may be its underline.
fn over_rule(rule: &Range<f32>, columns: &Columns) -> Option<Range<usize>> {
    let is_under =
        |column: &usize| rule.contains(&((columns.spans[*column].start + columns.spans[*column].end) / 2.0));
    let mut under = (1..columns.spans.len()).filter(is_under);
    Some(under.next()?..under.next_back()? + 1)
}

/// The header so far, under the line that is being placed.
struct Below<'a> {
    names: &'a [String],
    spans: &'a [Range<f32>],
    groups: &'a [Range<usize>],
}

impl Below<'_> {
    /// The columns of a name that stands over other names, and has no rule under it.
    fn spread(
        &self,
        cell: &Cell,
        direct: &Range<usize>,
        room: &Range<usize>,
        size: f32,
        is_unique: bool,
    ) -> Option<Range<usize>> {
        let Self { names, spans, groups } = *self;
        let is_repeated = |column: usize| {
            !names[column].is_empty() && names.iter().filter(|name| **name == names[column]).count() > 1
        };
        let is_distinct = |columns: &Range<usize>| {
            names[columns.clone()].iter().collect::<HashSet<_>>().len() == columns.len()
        };
        let is_group = |columns: &Range<usize>| {
            let is_dated =
                || columns.clone().all(|column| ends_in_year(&names[column]) && groups[column].len() == 1);
            let is_whole =
                groups[columns.start].start == columns.start && groups[columns.end - 1].end == columns.end;
            let needs_name =
                columns.clone().filter(|column| is_repeated(*column)).count() * 2 > columns.len();
            is_whole
                && columns.clone().all(|column| !names[column].is_empty())
                && is_distinct(columns)
                && (needs_name || is_dated() && !ends_in_year(&cell.text))
        };
        let off_centre = |columns: &Range<usize>| {
            ((spans[columns.start].start + spans[columns.end - 1].end) / 2.0 - cell.middle()).abs()
        };
        let starts = (room.start..=direct.start).rev().take(16);
        let around = starts.flat_map(|start| (direct.end..=room.end).take(16).map(move |end| start..end));
        let candidates: Vec<Range<usize>> =
            around.filter(|columns| columns.len() > 1 && is_group(columns)).collect();
        let widest = candidates.iter().map(Range::len).max()?;
        let centred = candidates.iter().filter(|columns| {
            off_centre(columns)
                < 0.25 * (spans[columns.end - 1].end - spans[columns.start].start) / columns.len() as f32
                    + size
        });
        let centred =
            centred.max_by(|a, b| a.len().cmp(&b.len()).then(off_centre(b).total_cmp(&off_centre(a))));
        // A name at one end of its columns has the stretch in which the names below come round once.
        let mut start = 1;
        let turn = loop {
            let end = (start + 1..=names.len())
                .take_while(|end| is_distinct(&(start..*end)) && is_repeated(start) && is_repeated(end - 1))
                .last()
                .unwrap_or(start + 1);
            if end > direct.start {
                break start..end;
            }
            start = end;
        };
        centred
            .filter(|columns| columns.len() == widest)
            .or(candidates.iter().find(|columns| is_unique && **columns == turn))
            .or(centred)
            .cloned()
    }
}

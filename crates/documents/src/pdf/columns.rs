//! Columns of prose that were drawn line by line across the page, as OCR and some programs give them. The parser's
//! layout follows the order of drawing unless such columns fill the page, and so would read across them.

use std::ops::Range;

use super::line::{Line, lines, text_of};
use super::run::{Run, is_right_to_left};

const MIN_LINES: usize = 3;
const MAX_COLUMNS: usize = 8;

/// The parts of a page in reading order. Most pages are one.
pub(super) fn regions(runs: Vec<&Run>) -> Vec<Vec<&Run>> {
    let mut regions = Vec::new();
    split(runs, MAX_COLUMNS, &mut regions);
    regions
}

fn split<'a>(runs: Vec<&'a Run>, splits_left: usize, regions: &mut Vec<Vec<&'a Run>>) {
    let lines = if splits_left > 0 { lines(runs.iter().copied()) } else { vec![] };
    let Some((band, gutter)) = (0..lines.len()).find_map(|first| band_from(&lines, first)) else {
        return regions.extend((!runs.is_empty()).then_some(runs));
    };
    let (top, bottom) = (lines[band.start].y, lines[band.end - 1].y - 0.4 * lines[band.end - 1].size);
    let is_backwards = runs.iter().filter(|run| is_right_to_left(&run.text)).count() * 2 > runs.len();
    let mut parts: [Vec<&Run>; 4] = Default::default();
    for run in runs {
        let column = if (run.middle() < gutter) != is_backwards { 1 } else { 2 };
        parts[if run.y > top {
            0
        } else if run.y < bottom {
            3
        } else {
            column
        }]
        .push(run);
    }
    parts.into_iter().for_each(|part| split(part, splits_left - 1, regions));
}

/// The lines around `first` that a gutter runs through, and where it lies.
fn band_from(lines: &[Line], first: usize) -> Option<(Range<usize>, f32)> {
    let line = &lines[first];
    let gaps = line
        .runs
        .windows(2)
        .filter(|pair| pair[1].x0 - pair[0].x1 > 0.8 * line.size && is_wordy(&pair[1].text, 2));
    gaps.map(|pair| pair[1].x0 - 0.7 * line.size).find_map(|gutter| {
        let is_open =
            |line: &Line| line.runs.iter().all(|run| run.x1 < gutter || run.x0 > gutter + 0.2 * line.size);
        let goes_on = |pair: &&[Line]| pair.iter().all(is_open) && pair[0].y - pair[1].y < 4.0 * line.size;
        let end = first + 1 + lines[first..].windows(2).take_while(goes_on).count();
        let is_near = |pair: &&[Line]| goes_on(pair) && pair[0].y - pair[1].y < 1.7 * line.size;
        let start = first - lines[..=first].windows(2).rev().take_while(is_near).count();
        is_interleaved_prose(&lines[start..end], gutter).then_some((start..end, gutter))
    })
}

fn is_wordy(text: &str, words: usize) -> bool {
    text.split(' ').count() >= words
        || text.chars().filter(|c| inquiro_text::is_unspaced(*c)).count() >= 2 * words
}

/// What one line has on one side of the gutter.
struct Half {
    text: String,
    width: f32,
    order: usize,
}

fn halves(band: &[Line], gutter: f32, is_left: bool) -> Vec<Half> {
    let half = |line: &Line| {
        let (left, right) = line.runs.split_at(line.runs.partition_point(|run| run.x0 < gutter));
        let mut cells = if is_left { left } else { right }.chunk_by(|a, b| b.x0 - a.x1 < 2.0 * line.size);
        let cell = if is_left { cells.next_back() } else { cells.next() }?;
        Some(Half { text: text_of(cell), width: cell[cell.len() - 1].x1 - cell[0].x0, order: cell[0].order })
    };
    band.iter().filter_map(half).collect()
}

/// Most lines of prose are full and go on in the next. Most lines of a table's column start a cell.
fn is_prose(side: &[Half]) -> bool {
    let mut widths: Vec<f32> = side.iter().map(|half| half.width).collect();
    widths.sort_by(f32::total_cmp);
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or_default();
    let wraps = |pair: &&[Half]| {
        let starts_small = pair[1].text.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase());
        pair[0].width > 0.75 * width && is_wordy(&pair[0].text, 4) && starts_small
    };
    side.len() >= MIN_LINES && side.windows(2).filter(wraps).count() * 5 >= side.len() * 2
}

fn is_interleaved_prose(band: &[Line], gutter: f32) -> bool {
    let (left, right) = (halves(band, gutter, true), halves(band, gutter, false));
    let turns =
        |pair: &&[Half]| right.iter().any(|other| (pair[0].order..pair[1].order).contains(&other.order));
    // A table is drawn cell by cell, and not line by line.
    is_prose(&left)
        && is_prose(&right)
        && left.windows(2).filter(turns).count() * 5 >= (right.len().min(left.len()) - 1) * 3
}

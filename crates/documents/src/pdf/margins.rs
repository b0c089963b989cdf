//! Takes running headers, footers and page numbers out of the pages' text.

use std::collections::HashMap;

use super::line::{Line, lines, text_of};
use super::page::Page;
use super::run::Run;
use crate::caption::names_unit;
use crate::page_number::is_page_number;

/// How many lines at each edge can be running ones.
const EDGE_LINES: usize = 4;
/// A header that changes with the chapter must come again within this many pages.
const NEARBY_PAGES: usize = 4;
/// The share of a page's height, at each edge, that counts as its margin.
const EDGE: f32 = 0.18;

struct EdgeLine {
    /// Its text, with a mark for each number.
    shape: String,
    numbers: Vec<i64>,
    y: f32,
    /// The lowest and highest baseline of its runs.
    baselines: (f32, f32),
    /// Whether white space sets it off from the lines further in.
    is_set_off: bool,
    is_page_number: bool,
    is_at_edge: bool,
    /// It is not a title, a table's header or a unit, which are repeated too.
    may_run: bool,
}

/// Returns the margins of each page.
pub(super) fn take(pages: &mut [Page], body_size: f32) -> Vec<String> {
    let mut taken: Vec<Vec<Run>> =
        pages.iter_mut().map(|page| page.runs.extract_if(.., |run| run.is_margin).collect()).collect();
    for is_top in [true, false] {
        let edges: Vec<Vec<EdgeLine>> = pages.iter().map(|page| edge(page, is_top, body_size)).collect();
        let mut by_shape: HashMap<&str, Vec<(usize, &EdgeLine)>> = HashMap::new();
        for (number, lines) in edges.iter().enumerate() {
            lines.iter().for_each(|line| by_shape.entry(&line.shape).or_default().push((number, line)));
        }
        for (number, (page, lines)) in pages.iter_mut().zip(&edges).enumerate() {
            let runs =
                |line: &&EdgeLine| is_running(line, number, &by_shape[line.shape.as_str()], edges.len());
            let running: Vec<&EdgeLine> = lines.iter().take_while(runs).collect();
            if let Some(last) = running.iter().rfind(|line| line.is_set_off || line.is_page_number) {
                let is_outside = |run: &mut Run| {
                    if is_top { run.y >= last.baselines.0 } else { run.y <= last.baselines.1 }
                };
                taken[number].extend(page.runs.extract_if(.., is_outside));
            }
        }
    }
    let text = |runs: Vec<Run>| {
        lines(runs.iter()).iter().map(|line| text_of(&line.runs)).collect::<Vec<_>>().join("\n")
    };
    taken.into_iter().map(text).collect()
}

/// From the edge inward.
fn edge(page: &Page, is_top: bool, body_size: f32) -> Vec<EdgeLine> {
    let mut all = lines(page.runs.iter());
    if !is_top {
        all.reverse();
    }
    let describe = |(at, line): (usize, &Line)| {
        let text = text_of(&line.runs);
        let parts = line.runs.windows(2).filter(|pair| pair[1].x0 - pair[0].x1 > 2.0 * line.size).count() + 1;
        let gap = all.get(at + 1).map_or(f32::MAX, |next| (next.y - line.y).abs() / line.size.max(next.size));
        let from_edge = if is_top { page.area.y1 - line.y } else { line.y - page.area.y0 };
        let baselines = line.runs.iter().map(|run| run.y);
        let words = text.split(|c: char| c.is_ascii_digit()).filter(|words| !words.is_empty());
        EdgeLine {
            shape: words.collect::<Vec<_>>().join("#"),
            numbers: text
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|digits| digits.parse().ok())
                .collect(),
            y: line.y,
            baselines: (baselines.clone().fold(f32::MAX, f32::min), baselines.fold(f32::MIN, f32::max)),
            is_set_off: gap > if parts > 1 { 2.4 } else { 1.7 },
            is_page_number: is_page_number(&text),
            is_at_edge: from_edge < EDGE * (page.area.y1 - page.area.y0) && gap > 1.7,
            may_run: parts <= 3 && line.size <= 1.3 * body_size && !names_unit(&text) && text.len() < 250,
        }
    };
    // A page keeps a line, unless that is only its number.
    let lines = all.iter().enumerate().take(EDGE_LINES).map(describe).enumerate();
    lines.filter(|(at, line)| at + 1 < all.len() || line.is_page_number).map(|(_, line)| line).collect()
}

/// `alike` holds the lines of its shape, in the order of their pages.
fn is_running(line: &EdgeLine, page: usize, alike: &[(usize, &EdgeLine)], pages: usize) -> bool {
    let first = alike.partition_point(|(other, _)| other + NEARBY_PAGES < page);
    let nearby = alike[first..].iter().take_while(|(other, _)| *other <= page + NEARBY_PAGES);
    // Its numbers stay the same, or count the pages. Those of a table's rows do neither.
    let step_to = |(other_page, other): &&(usize, &EdgeLine)| {
        let steps =
            line.numbers.iter().zip(&other.numbers).map(|(own, other)| other - own).filter(|step| *step != 0);
        let steps: Vec<i64> = steps.collect();
        let counts_pages = steps == [*other_page as i64 - page as i64];
        let is_same = steps.is_empty() && ((line.y - other.y).abs() < 4.0 || alike.len() * 3 > pages.max(9));
        (*other_page != page && (counts_pages || is_same && !line.is_page_number)).then_some(counts_pages)
    };
    let repeats: Vec<bool> = nearby.filter_map(|other| step_to(&other)).collect();
    match line.is_page_number {
        true => {
            line.is_at_edge && (line.numbers.first() < Some(&1900) || pages > 1000) || !repeats.is_empty()
        }
        false => {
            line.may_run
                && (repeats.len() >= 2
                    || !repeats.is_empty() && (pages <= 3 || repeats[0]) && line.is_at_edge)
        }
    }
}

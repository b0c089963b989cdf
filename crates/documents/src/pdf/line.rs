//! Runs that share a baseline, right across the page.

use pdfboss_text::ReadingOrder;

use super::run::{Run, WORD_GAP, is_right_to_left};

pub(super) struct Line<'a> {
    pub y: f32,
    pub size: f32,
    /// From left to right.
    pub runs: Vec<&'a Run>,
}

/// From the top down.
pub(super) fn lines<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<Line<'a>> {
    let mut runs: Vec<&Run> = runs.collect();
    runs.sort_by(|a, b| b.y.total_cmp(&a.y));
    let mut lines: Vec<Line> = Vec::new();
    for run in runs {
        match lines.last_mut() {
            Some(line) if line.y - run.y < 0.4 * line.size.min(run.size) => {
                line.size = line.size.max(run.size);
                line.runs.push(run);
            }
            _ => lines.push(Line { y: run.y, size: run.size, runs: vec![run] }),
        }
    }
    for line in &mut lines {
        line.runs.sort_by(|a, b| a.x0.total_cmp(&b.x0));
        line.runs.dedup_by(|a, b| a.text == b.text && a.x0 - b.x0 < 0.1 * a.size);
    }
    lines
}

pub(super) fn text_of(runs: &[&Run]) -> String {
    if runs.iter().any(|run| is_right_to_left(&run.text)) {
        let spans: Vec<_> = runs.iter().map(|run| run.to_span()).collect();
        return inquiro_text::one_line(&pdfboss_output::layout(&spans, ReadingOrder::Content));
    }
    let mut text = String::new();
    for (at, run) in runs.iter().enumerate() {
        text.extend((at > 0 && run.x0 - runs[at - 1].x1 > WORD_GAP * run.size).then_some(' '));
        text += &run.text;
    }
    text
}

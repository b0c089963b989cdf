use std::collections::HashMap;

use pdfboss_text::{Rect, Ruling};

use super::run::{Run, upright, upright_box};

/// A page, turned so that most of its text is upright.
pub(super) struct Page {
    pub area: Rect,
    pub runs: Vec<Run>,
    /// Text that runs another way, such as a stamp along the edge.
    pub turned: Vec<Run>,
    pub rulings: Vec<Ruling>,
}

impl Page {
    pub fn new(area: Rect, mut runs: Vec<Run>, rulings: Vec<Ruling>) -> Self {
        runs.iter_mut().enumerate().for_each(|(order, run)| run.order = order);
        let turn = commonest(runs.iter(), |run| run.turn).unwrap_or(0);
        let (runs, turned) = runs.into_iter().partition(|run| run.turn == turn);
        let turned_ruling = |ruling: Ruling| {
            let (a, b) = (upright(ruling.start, turn), upright(ruling.end, turn));
            let (start, end) = if (a.x, a.y) <= (b.x, b.y) { (a, b) } else { (b, a) };
            Ruling { start, end, ..ruling }
        };
        Self {
            area: upright_box(area, turn),
            runs,
            turned,
            rulings: rulings.into_iter().map(turned_ruling).collect(),
        }
    }
}

/// The value that the most text has.
pub(super) fn commonest<'a>(runs: impl Iterator<Item = &'a Run>, value: impl Fn(&Run) -> i32) -> Option<i32> {
    let mut bytes: HashMap<i32, usize> = HashMap::new();
    runs.for_each(|run| *bytes.entry(value(run)).or_default() += run.text.len());
    bytes.into_iter().max_by_key(|(value, bytes)| (*bytes, -value)).map(|(value, _)| value)
}

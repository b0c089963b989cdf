//! Finds a stored passage among the words that a page draws.
//!
//! The stored text has columns, tables and footnotes in reading order, and the page has them in any. So all the page's
//! text is paired with what is drawn, the longest stretches first, which also tells apart words that it has twice.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use pdfboss_text::Rect;

use super::run::Run;
use super::words::{Drawn, Word, drawn, words};
use crate::view::Placement;

/// Fewer words in a row may be alike by chance.
const MIN_STRETCH: usize = 3;
/// Bounds the work on a page that repeats itself.
const MAX_WORDS: usize = 20_000;
const MAX_STRETCHES: usize = 500_000;
/// How far above or below its neighbour in the text a single word may lie, in lines.
const MAX_LINES_APART: f32 = 3.5;
/// The shares of a passage's characters that must be found, to call it whole and to mark it at all.
const WHOLE: f32 = 0.95;
const ENOUGH: f32 = 0.5;

/// A box for each line of the passage, with the turn under which it is upright.
pub(super) fn place(text: &str, passage: Range<usize>, runs: &[Run]) -> (Placement, Vec<(i32, Rect)>) {
    let stored: Vec<Word> = words(text).take(MAX_WORDS).collect();
    let drawn: Vec<Drawn> = runs.iter().flat_map(drawn).take(MAX_WORDS).collect();
    let wanted = stored.partition_point(|word| word.bytes.end <= passage.start)
        ..stored.partition_point(|word| word.bytes.start < passage.end);
    let mut pairs =
        Pairs { found: vec![0..0; stored.len()], is_taken: vec![false; drawn.len()], stored, drawn };
    pairs.pair_stretches();
    // Each word that is found gives its neighbours a place to be near, on either side.
    wanted.clone().chain(wanted.clone().rev()).for_each(|at| pairs.pair_word(at, &wanted));
    let size = |at: usize| pairs.stored[at].key.len();
    let found: usize = wanted.clone().filter(|at| !pairs.found[*at].is_empty()).map(size).sum();
    let share = found as f32 / words(&text[passage]).map(|word| word.key.len()).sum::<usize>().max(1) as f32;
    if share < ENOUGH {
        return (Placement::Unplaced, vec![]);
    }
    let marked = wanted.flat_map(|at| pairs.found[at].clone());
    (if share < WHOLE { Placement::Part } else { Placement::Whole }, lines(marked, &pairs.drawn))
}

struct Pairs {
    stored: Vec<Word>,
    drawn: Vec<Drawn>,
    /// For each stored word, the drawn ones that make it: two if a line's end broke it.
    found: Vec<Range<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    fn pair_stretches(&mut self) {
        let orders =
            [(0..self.drawn.len()).collect(), by_position(&self.drawn, 1.0), by_position(&self.drawn, -1.0)];
        let (stored_count, drawn_count) = (self.stored.len(), self.drawn.len());
        // Of stretches that are equally long, the one that is as far down the page as it is down the text.
        let stretch = |length: usize, order: usize, at: usize, place: usize| {
            (length, Reverse((at * drawn_count).abs_diff(place * stored_count)), order, at, place)
        };
        let mut stretches = BinaryHeap::new();
        for (which, order) in orders.iter().enumerate() {
            let alike = self.alike_stretches(order).into_iter();
            stretches.extend(alike.map(|(length, at, place)| stretch(length, which, at, place)));
        }
        while let Some((length, _, which, at, place)) = stretches.pop() {
            let drawn = &orders[which][place..place + length];
            let is_free = |step: &usize| self.found[at + step].is_empty() && !self.is_taken[drawn[*step]];
            let free: Vec<usize> = (0..length).filter(is_free).collect();
            if free.len() == length {
                drawn.iter().zip(at..).for_each(|(word, at)| self.pair(at, *word..word + 1));
                continue;
            }
            let parts = free.chunk_by(|a, b| a + 1 == *b).filter(|part| part.len() >= MIN_STRETCH);
            stretches.extend(parts.map(|part| stretch(part.len(), which, at + part[0], place + part[0])));
        }
    }

    /// Each one's length, and where it starts among the stored words and in `order`.
    fn alike_stretches(&self, order: &[usize]) -> Vec<(usize, usize, usize)> {
        let stored: Vec<&str> = self.stored.iter().map(|word| word.key.as_str()).collect();
        let drawn: Vec<&str> = order.iter().map(|at| self.drawn[*at].key.as_str()).collect();
        let mut places: HashMap<&[&str], Vec<usize>> = HashMap::new();
        drawn
            .windows(MIN_STRETCH)
            .zip(0..)
            .for_each(|(keys, place)| places.entry(keys).or_default().push(place));
        let starts = stored
            .windows(MIN_STRETCH)
            .enumerate()
            .flat_map(|(at, keys)| places.get(keys).into_iter().flatten().map(move |place| (at, *place)));
        let length = |at: usize, place: usize| {
            stored[at..].iter().zip(&drawn[place..]).take_while(|(a, b)| a == b).count()
        };
        starts
            .take(MAX_STRETCHES)
            .filter(|(at, place)| *at == 0 || *place == 0 || stored[at - 1] != drawn[place - 1])
            .map(|(at, place)| (length(at, place), at, place))
            .collect()
    }

    /// With the nearest that is drawn beside a neighbour's, or else with the only one that there is.
    fn pair_word(&mut self, at: usize, wanted: &Range<usize>) {
        if !self.found[at].is_empty() {
            return;
        }
        let key = self.stored[at].key.as_str();
        let spelling = |first: usize| match key.strip_prefix(self.drawn[first].key.as_str())? {
            "" => Some(first..first + 1),
            rest => (self.drawn.get(first + 1)?.key == rest).then_some(first..first + 2),
        };
        let alike: Vec<Range<usize>> = (0..self.drawn.len()).filter_map(spelling).collect();
        let is_found = |other: &usize| !self.found[*other].is_empty();
        let neighbours = [(wanted.start..at).rfind(is_found), (at..wanted.end).find(is_found)];
        let distance = |candidate: &Range<usize>| {
            let to =
                |other: &usize| distance(&self.drawn[candidate.start], &self.drawn[self.found[*other].start]);
            neighbours.iter().flatten().filter_map(to).min()
        };
        // A merged cell is stored once for each column that it covers, and drawn once.
        let is_repeated = |candidate: &Range<usize>| self.found[wanted.clone()].contains(candidate);
        let nearest = alike
            .iter()
            .filter(|own| !self.is_taken[own.start] || is_repeated(own))
            .filter_map(|own| Some(((self.is_taken[own.start], distance(own)?), own)))
            .min_by_key(|(rank, _)| *rank);
        let only = alike.first().filter(|own| alike.len() == 1 && !self.is_taken[own.start]);
        if let Some(drawn) = nearest.map(|(_, own)| own).or(only) {
            self.pair(at, drawn.clone());
        }
    }

    fn pair(&mut self, at: usize, drawn: Range<usize>) {
        self.is_taken[drawn.clone()].fill(true);
        self.found[at] = drawn;
    }
}

/// In tenths of a line up or down, and then in points sideways. None if they are too far apart to belong together.
fn distance(a: &Drawn, b: &Drawn) -> Option<(u32, u32)> {
    let lines = (a.area.y0 - b.area.y0).abs() / b.area.height();
    let apart = ((lines * 10.0) as u32, (a.area.x0 - b.area.x0).abs() as u32);
    (a.turn == b.turn && lines < MAX_LINES_APART).then_some(apart)
}

fn share_a_line(a: (i32, &Rect), b: (i32, &Rect)) -> bool {
    a.0 == b.0 && (a.1.y0 - b.1.y0).abs() < 0.4 * a.1.height().min(b.1.height())
}

/// Line by line across the whole page, as the rows of a table are read. With a `direction` of -1, from the right.
fn by_position(drawn: &[Drawn], direction: f32) -> Vec<usize> {
    let mut order: Vec<usize> = (0..drawn.len()).collect();
    let place = |at: &usize| (drawn[*at].turn, &drawn[*at].area);
    order.sort_by(|a, b| place(a).0.cmp(&place(b).0).then(place(b).1.y0.total_cmp(&place(a).1.y0)));
    for line in order.chunk_by_mut(|a, b| share_a_line(place(a), place(b))) {
        line.sort_by(|a, b| (direction * place(a).1.x0).total_cmp(&(direction * place(b).1.x0)));
    }
    order
}

/// Joins the marked words of a line, unless another word stands between them.
fn lines(marked: impl Iterator<Item = usize>, drawn: &[Drawn]) -> Vec<(i32, Rect)> {
    let mut is_marked = vec![false; drawn.len()];
    marked.for_each(|at| is_marked[at] = true);
    let place = |at: &usize| (drawn[*at].turn, &drawn[*at].area);
    let joined = |words: &[usize]| {
        let (turn, first) = place(&words[0]);
        let around = |all: Rect, (_, own): (i32, &Rect)| Rect {
            x0: all.x0.min(own.x0),
            y0: all.y0.min(own.y0),
            x1: all.x1.max(own.x1),
            y1: all.y1.max(own.y1),
        };
        (turn, words.iter().map(place).fold(*first, around))
    };
    by_position(drawn, 1.0)
        .chunk_by(|a, b| is_marked[*a] == is_marked[*b] && share_a_line(place(a), place(b)))
        .filter(|words| is_marked[words[0]])
        .map(joined)
        .collect()
}

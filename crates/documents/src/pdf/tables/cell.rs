//! A line cut into cells, each a figure or some words.

use std::collections::HashSet;
use std::sync::LazyLock;

use inquiro_text::pattern;
use regex::Regex;

use super::super::line::{Line, text_of};
use super::super::run::Run;

/// A gap of this many font sizes is no space between words.
const CELL_GAP: f32 = 0.9;
const NOTE_MARK: &str = r"(?:[*†‡⁰¹²³⁴-⁹⁽⁾, ]|\^\(.{1,8}\)|\((?:[0-9, ]{1,7}|[a-zA-Z])\))*";

static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let signs = r"[-−–—+~<>≈±($€£¥₹ ]";
    let unit = r"(?: ?(?:%|‰|¢|€|x|X|[kKMB]|bn|bps?|pts?|pp))?";
    let duration = r"[0-9]+\.[0-9]+ (?:years|months|days)";
    let none = r"[-−–—]+|(?i:n/?[am]|n\.[am]\.|nil|none)|\*+";
    // As in "$1.2B – $1.4B" and "3% to 4%", where each end of a range has its unit.
    let more = r"(?:[0-9.,:/'’ $%)(–-]|(?:[kKMBx]|bn) ?[-–/] ?[$€£]?[0-9]|(?:[kKMBx]|bn)? to [$€£(]*[0-9])*";
    pattern(&format!(
        r"^(?:{signs}*(?:[A-Z]{{1,2}}\$)?[.,]?[0-9]{more}|{duration}|[($€£ ]*(?:{none})\)?){unit} ?\)?{unit}{NOTE_MARK}$"
    ))
});
static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    let year = "(?:19|20)[0-9]{2}";
    pattern(&format!(
        r"^(?:{year}(?: ?[-/–] ?[0-9]{{2,4}}){{0,2}}|[0-9]{{1,2}}/(?:[0-9]{{1,2}}/[0-9]{{2,4}}|{year})|[0-9]{{1,2}}\.[0-9]{{1,2}}\.{year}){NOTE_MARK}$"
    ))
});
/// Digits in groups of three, or the two ends of a range.
static ONE_FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\W*[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?\W*$|^\S*[0-9]\S* [-–] \S*[0-9]\S*$|^\S+ \([0-9]\)$")
});

#[derive(Debug, Clone)]
pub(super) struct Cell {
    pub text: String,
    pub x0: f32,
    pub x1: f32,
    /// Where it starts, if a currency sign that stands apart is left out.
    pub digits_x0: f32,
    pub is_figure: bool,
}

impl Cell {
    pub fn of(runs: &[&Run]) -> Self {
        let (text, x0) = (text_of(runs), runs[0].x0);
        let x1 = runs.iter().map(|run| run.x1).fold(x0, f32::max);
        Self { is_figure: FIGURE.is_match(&text), text, x0, x1, digits_x0: x0 }
    }

    /// A year or a date, which can name a column.
    pub fn is_period(&self) -> bool {
        self.is_figure && PERIOD.is_match(&self.text)
    }

    pub fn is_value(&self) -> bool {
        self.is_figure && !self.is_period()
    }

    pub fn middle(&self) -> f32 {
        (self.x0 + self.x1) / 2.0
    }
}

pub(super) fn ends_in_year(text: &str) -> bool {
    static YEAR: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"\b(?:19|20)[0-9]{{2}}{NOTE_MARK}:?$")));
    YEAR.is_match(text)
}

fn is_currency(text: &str) -> bool {
    ["$", "€", "£", "¥", "₹", "($", "$(", "US$", "("].contains(&text)
}

fn is_closing(text: &str) -> bool {
    text.len() <= 4 && text.chars().all(|c| ")%x ".contains(c)) && text != "x"
        || ["bps", "pts"].contains(&text)
}

/// Where, in whole points, a cell starts in at least two lines.
pub(super) fn tab_stops(lines: &[Line]) -> HashSet<i32> {
    let starts = |line: &Line| {
        let apart = line.runs.windows(2).filter(|pair| pair[1].x0 - pair[0].x1 >= CELL_GAP * line.size);
        apart.map(|pair| pair[1].x0.round() as i32).collect::<Vec<_>>()
    };
    let mut seen = HashSet::new();
    lines.iter().flat_map(starts).filter(|start| !seen.insert(*start)).collect()
}

pub(super) fn cells(line: &Line, tab_stops: &HashSet<i32>) -> Vec<Cell> {
    let words: Vec<Run> = line.runs.iter().flat_map(|run| apart(run)).collect();
    let is_numeric = |run: &Run| is_currency(&run.text) || FIGURE.is_match(&run.text);
    let words: Vec<&Run> = words.iter().collect();
    let is_one_cell = |a: &&Run, b: &&Run| {
        let gap = (b.x0 - a.x1) / line.size;
        let is_apart =
            gap > 0.2 && tab_stops.contains(&(b.x0.round() as i32)) || is_numeric(a) && is_numeric(b);
        !is_currency(&b.text) && (gap < 0.1 || gap < CELL_GAP && !is_apart)
    };
    let signs_follow = words.last().is_some_and(|last| is_currency(&last.text));
    let mut cells: Vec<Cell> = Vec::new();
    for runs in words.chunk_by(is_one_cell) {
        // Much smaller digits are the mark of a note.
        let cell = Cell::of(runs);
        let cell = Cell { is_figure: cell.is_figure && runs[0].size > 0.72 * line.size, ..cell };
        match cells.last_mut() {
            Some(sign) if is_currency(&sign.text) && cell.is_figure && !signs_follow => {
                *sign = Cell { text: format!("{}{}", sign.text, cell.text), x0: sign.x0, ..cell }
            }
            Some(figure)
                if figure.is_figure
                    && (is_closing(&cell.text) && !figure.is_period()
                        || signs_follow && is_currency(&cell.text))
                    && cell.x0 - figure.x1 < 3.0 * line.size =>
            {
                figure.text += &cell.text
            }
            _ => cells.push(cell),
        }
    }
    cells
}

/// In close columns, several figures and their signs can be one run.
fn apart(run: &Run) -> Vec<Run> {
    let is_figures =
        run.text.split(' ').all(|word| is_currency(word) || is_closing(word) || FIGURE.is_match(word));
    let ends = match () {
        () if is_figures && !ONE_FIGURE.is_match(&run.text) => {
            run.text.match_indices(' ').map(|(at, _)| at).collect()
        }
        () if run.text.ends_with(" $") => vec![run.text.len() - 2],
        () => return vec![run.clone()],
    };
    let mut start = 0;
    let part = |end: usize| run.part(std::mem::replace(&mut start, end + 1)..end, false);
    ends.into_iter().chain([run.text.len()]).map(part).collect()
}

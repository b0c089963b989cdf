//! A PDF has no tables, only text at positions. Wide gaps on neighbouring lines give them away.

use pdf_extract::{MediaBox, OutputDev, OutputError, Transform};

use crate::table;

/// Around the horizontal position at which a run of text starts.
const MARK: [char; 2] = ['\u{1}', '\u{2}'];
/// In ems. Justified text seldom has a space this wide, and almost never on two lines in a row.
const CELL_GAP: f64 = 1.0;
const MAX_CELL_CHARS: usize = 60;

/// Passes text on, and marks where each run of it starts.
pub(super) struct MarkRuns<D> {
    inner: D,
    /// Where the last character ended.
    last: Option<(f64, f64)>,
}

impl<D> MarkRuns<D> {
    pub fn new(inner: D) -> Self {
        Self { inner, last: None }
    }
}

impl<D: OutputDev> OutputDev for MarkRuns<D> {
    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        size: f64,
        text: &str,
    ) -> Result<(), OutputError> {
        let (x, y, em) = (at.m31, at.m32, size * at.m11.abs());
        let mut text = text.replace(MARK, "");
        if !text.trim().is_empty() {
            if self.last.is_none_or(|(end, line)| x - end > em * CELL_GAP || (y - line).abs() > em / 2.0) {
                text = format!("{}{x:.0}{}{text}", MARK[0], MARK[1]);
            }
            self.last = Some((x + width * em, y));
        }
        self.inner.output_character(at, width, spacing, size, &text)
    }

    fn begin_page(
        &mut self,
        number: u32,
        media: &MediaBox,
        art: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        self.inner.begin_page(number, media, art)
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        self.inner.end_page()
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        self.inner.begin_word()
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        self.inner.end_word()
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        self.inner.end_line()
    }
}

struct Line {
    text: String,
    runs: Vec<(i64, String)>,
}

impl Line {
    fn of(marked: &str) -> Self {
        let (mut text, mut runs) = (String::new(), Vec::new());
        for piece in marked.split(MARK[0]) {
            let (x, words) = piece.split_once(MARK[1]).unwrap_or(("", piece));
            text += words;
            runs.extend(x.parse().ok().map(|x| (x, words.trim().to_owned())));
        }
        Self { text, runs }
    }

    fn is_row(&self) -> bool {
        self.runs.len() > 1 && self.runs.iter().all(|(_, cell)| cell.chars().count() <= MAX_CELL_CHARS)
    }
}

/// The page without its marks, and with its tables as Markdown.
pub(super) fn resolve(marked: &str) -> String {
    let lines: Vec<Line> = marked.lines().map(Line::of).collect();
    let is_in_table = |line: &Line| line.is_row() || line.text.trim().is_empty();
    let blocks = lines.chunk_by(|a, b| is_in_table(a) && is_in_table(b)).map(|block| {
        let plain = || block.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
        let rows = align(block.iter().filter(|line| line.is_row()));
        let has_figures = rows.iter().skip(1).any(|row| row[1..].concat().contains(char::is_numeric));
        if has_figures && table::has_header(&rows) {
            format!("\n{}\n", table::markdown(rows))
        } else {
            plain()
        }
    });
    blocks.collect::<Vec<_>>().join("\n")
}

/// Each run goes to the nearest column of the fullest row, so an empty cell shifts no figure under another header.
fn align<'a>(lines: impl Iterator<Item = &'a Line> + Clone) -> Vec<Vec<String>> {
    let Some(fullest) = lines.clone().max_by_key(|line| line.runs.len()) else { return vec![] };
    let width = fullest.runs.len();
    let row = |line: &Line| {
        let mut cells = vec![String::new(); width];
        for (at, (x, text)) in line.runs.iter().enumerate() {
            let nearest = (0..width).min_by_key(|column| fullest.runs[*column].0.abs_diff(*x)).unwrap_or(at);
            cells[if line.runs.len() == width { at } else { nearest }] += &format!("{text} ");
        }
        cells.iter().map(|cell| cell.trim().to_owned()).collect()
    };
    lines.map(row).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn cells_keep_their_columns_and_a_list_of_contents_is_no_table() {
        let page = |text: &str| super::resolve(&text.replace('<', "\u{1}").replace('>', "\u{2}"));
        assert_eq!(
            page("<50>Results\n<200>2022 <300>2023\n\n<50>Sales <205>7 <305>9\n<50>Staff <303>40"),
            "Results\n\n|  | 2022 | 2023 |\n| --- | --- | --- |\n| Sales | 7 | 9 |\n| Staff |  | 40 |\n"
        );
        assert_eq!(page("<50>1 <80>Tides <400>5\n<50>2 <80>Winds <400>9"), "1 Tides 5\n2 Winds 9");
    }
}

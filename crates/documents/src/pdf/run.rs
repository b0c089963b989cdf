//! The parser's spans, which can be single glyphs, mended into upright runs of whole words.

use std::sync::LazyLock;

use inquiro_text::{pattern, subscript, superscript};
use pdfboss_text::{ArtifactKind, Point, Rect, TextSpan};
use regex::Regex;

/// Gaps, in font sizes: the least between words, and the most within a run.
pub(super) const WORD_GAP: f32 = 0.15;
const RUN_GAP: f32 = 0.45;

/// Padding and dot leaders, which set cells apart inside one span.
static SPACER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*(?:[.…·_] ?){5,}\s*|\s{2,}|^\s|\s$"));

/// Coordinates are those in which the text is upright, with `y` growing upward.
#[derive(Debug, Clone, Default)]
pub(super) struct Run {
    pub text: String,
    pub x0: f32,
    pub x1: f32,
    /// The baseline.
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
    /// The file itself marks it as a page header or footer.
    pub is_margin: bool,
    /// The turn of the page, in degrees, under which it is upright.
    pub turn: i32,
    /// Right-to-left text that is in reading order already, and not in drawing order.
    pub is_logical: bool,
    pub glyph_x: Vec<f32>,
    /// Its coordinates keep it in reading order, and do not say where it is on the page.
    pub is_unplaced: bool,
    /// Its place among the page's runs, in the order in which they were drawn.
    pub order: usize,
}

pub(super) fn is_right_to_left(text: &str) -> bool {
    !text.is_ascii()
        && text.contains(
            |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}'),
        )
}

pub(super) fn upright(Point { x, y }: Point, turn: i32) -> Point {
    match turn {
        90 => Point { x: y, y: -x },
        180 => Point { x: -x, y: -y },
        270 => Point { x: -y, y: x },
        _ => Point { x, y },
    }
}

pub(super) fn upright_box(area: Rect, turn: i32) -> Rect {
    let [a, b] = [(area.x0, area.y0), (area.x1, area.y1)].map(|(x, y)| upright(Point { x, y }, turn));
    Rect { x0: a.x.min(b.x), y0: a.y.min(b.y), x1: a.x.max(b.x), y1: a.y.max(b.y) }
}

impl Run {
    fn of(span: TextSpan) -> Self {
        // Vertical writing reads like a page that is turned to the left.
        let turn = if span.vertical { 270 } else { span.rotate.rem_euclid(360) };
        let (start, area) = (upright(Point { x: span.x, y: span.y }, turn), upright_box(span.bbox, turn));
        let is_margin = span.artifact.is_some_and(|own| own.kind == ArtifactKind::Pagination);
        let mut run = Self {
            x0: area.x0,
            x1: area.x1,
            y: start.y,
            size: span.size.abs(),
            is_bold: span.bold,
            is_margin,
            turn,
            is_logical: span.logical,
            text: if span.text.is_ascii() { span.text } else { span.text.replace(char::is_whitespace, " ") },
            ..Self::default()
        };
        if is_right_to_left(&run.text) && turn == 0 && !run.is_logical {
            // Browsers draw the spaces of such text out of order.
            let mut glyphs: Vec<(f32, char)> = span.glyph_x.iter().copied().zip(run.text.chars()).collect();
            glyphs.sort_by(|a, b| a.0.total_cmp(&b.0));
            if glyphs.len() == run.text.chars().count() {
                (run.glyph_x, run.text) = glyphs.into_iter().unzip();
            }
        }
        run
    }

    pub fn middle(&self) -> f32 {
        (self.x0 + self.x1) / 2.0
    }

    pub fn is_in(&self, area: &Rect) -> bool {
        (area.x0..=area.x1).contains(&self.middle())
            && (area.y0..=area.y1).contains(&(self.y + 0.3 * self.size))
    }

    /// Some of its bytes. Where they lie is an estimate, since a span has no place for each glyph.
    pub fn part(&self, bytes: std::ops::Range<usize>, is_monospace: bool) -> Self {
        let width = |text: &str| {
            text.chars().map(|c| if !is_monospace && " .,".contains(c) { 0.5 } else { 1.0 }).sum::<f32>()
        };
        let scale = (self.x1 - self.x0) / width(&self.text).max(0.1);
        let x0 = self.x0 + scale * width(&self.text[..bytes.start]);
        let text = self.text[bytes].to_owned();
        Self { x0, x1: x0 + scale * width(&text), text, glyph_x: vec![], ..*self }
    }

    pub fn to_span(&self) -> TextSpan {
        let (ascent, descent) = (0.8 * self.size, -0.2 * self.size);
        TextSpan {
            text: self.text.clone(),
            logical: self.is_logical,
            x: self.x0,
            y: self.y,
            end_x: self.x1,
            end_y: self.y,
            rotate: 0,
            glyph_x: self.glyph_x.clone().into(),
            size: self.size,
            font: String::new(),
            font_name: String::new(),
            page: 0,
            bbox: Rect { x0: self.x0, y0: self.y + descent, x1: self.x1, y1: self.y + ascent },
            ascent,
            descent,
            bold: self.is_bold,
            italic: false,
            monospace: false,
            serif: false,
            font_family: String::new(),
            font_stretch: None,
            font_weight: None,
            rise: 0.0,
            vertical: false,
            invisible: false,
            color: None,
            underline: false,
            strikethrough: false,
            highlight: false,
            highlight_color: None,
            artifact: None,
            structure: None,
            alt: None,
            lang: None,
            expansion: None,
        }
    }
}

pub(super) fn of_spans(spans: Vec<TextSpan>) -> Vec<Run> {
    let mut joiner = Joiner::default();
    for span in spans {
        let (is_monospace, run) = (span.monospace, Run::of(span));
        if !(run.size > 0.0 && [run.x0, run.x1, run.y, run.size].iter().all(|value| value.is_finite())) {
            continue;
        }
        if is_right_to_left(&run.text) || !run.text.contains([' ', '.', '\t', '_', '…']) {
            joiner.push(run);
            continue;
        }
        let mut start = 0;
        for spacer in SPACER
            .find_iter(&run.text)
            .map(|found| found.range())
            .chain(std::iter::once(run.text.len()..run.text.len()))
        {
            joiner.push(run.part(start..spacer.start, is_monospace));
            if run.text[spacer.clone()].starts_with(char::is_whitespace) {
                joiner.space = Some(run.part(spacer.clone(), is_monospace).middle());
            }
            start = spacer.end;
        }
    }
    with_raised_text(without_leaders(joiner.runs))
}

/// Joins pieces in the order in which they were drawn.
#[derive(Default)]
pub(super) struct Joiner {
    pub runs: Vec<Run>,
    /// The middle of a space that was drawn after the last run.
    pub space: Option<f32>,
    /// The last run is read from right to left.
    is_backwards: bool,
}

impl Joiner {
    pub fn push(&mut self, run: Run) {
        if run.text.trim().is_empty() {
            self.space = Some(run.middle()).filter(|_| !run.text.is_empty()).or(self.space);
            return;
        }
        let (space, is_backwards) = (self.space.take(), is_right_to_left(&run.text));
        let follows_backwards = std::mem::replace(&mut self.is_backwards, is_backwards);
        let Some(last) = self.runs.last_mut() else { return self.runs.push(run) };
        let gap = (run.x0 - last.x1) / last.size;
        let is_alike = (last.turn, last.is_bold, last.is_margin) == (run.turn, run.is_bold, run.is_margin)
            && (last.size - run.size).abs() < 0.05 * last.size
            && (last.y - run.y).abs() < 0.1 * last.size;
        // Bold is sometimes faked by drawing the same text twice.
        let is_redrawn =
            last.text.ends_with(&run.text) && (last.x1 - run.x1).abs() < 0.08 * last.size && gap < -0.15;
        if is_alike && is_redrawn {
            self.is_backwards = follows_backwards;
            return;
        }
        if !is_alike || !(-0.4..RUN_GAP).contains(&gap) || is_backwards || follows_backwards {
            return self.runs.push(run);
        }
        // Some programs draw spaces on top of a figure's own digits.
        let is_spaced = space.is_some_and(|middle| (last.x1..=run.x0).contains(&middle));
        last.text.extend((gap > WORD_GAP || is_spaced).then_some(' '));
        last.text += &run.text;
        last.x1 = run.x1;
    }
}

/// Leaders that were drawn dot by dot.
fn without_leaders(runs: Vec<Run>) -> Vec<Run> {
    let split = |run: Run| {
        if !run.text.contains(".....") && !run.text.contains(". . . . .") {
            return vec![run];
        }
        let pieces = SPACER.split(&run.text).filter(|piece| !piece.is_empty());
        let start = |piece: &str| piece.as_ptr() as usize - run.text.as_ptr() as usize;
        pieces.map(|piece| run.part(start(piece)..start(piece) + piece.len(), false)).collect()
    };
    runs.into_iter().flat_map(split).collect()
}

/// Writes each superscript and subscript into the run that it touches. They are often drawn long after it.
fn with_raised_text(mut runs: Vec<Run>) -> Vec<Run> {
    let mut by_height: Vec<(f32, usize)> = runs.iter().map(|run| run.y).zip(0..).collect();
    by_height.sort_by(|a, b| a.0.total_cmp(&b.0));
    for at in 0..runs.len() {
        let mark = &runs[at];
        if mark.text.chars().nth(12).is_some() || is_right_to_left(&mark.text) {
            continue;
        }
        let first = by_height.partition_point(|(y, _)| *y < mark.y - 1.5 * mark.size);
        let near = by_height[first..].iter().take_while(|(y, _)| *y < mark.y + mark.size).take(2000);
        let distance = |host: &Run| {
            let (rise, is_small) = ((mark.y - host.y) / host.size, mark.size < 0.88 * host.size);
            let (after, before) = ((mark.x0 - host.x1) / host.size, (host.x0 - mark.x1) / host.size);
            let is_raised = (0.15..0.75).contains(&rise) && mark.size < 1.05 * host.size;
            let is_lowered = is_small && (-0.45..-0.08).contains(&rise);
            let reach = if is_small && is_raised { 0.6 } else { 0.12 };
            match () {
                () if host.turn != mark.turn || host.text.is_empty() || is_right_to_left(&host.text) => None,
                () if (is_raised || is_lowered) && (-0.3..reach).contains(&after) => Some(after),
                () if is_raised && is_small && (-0.3..reach).contains(&before) => Some(1.0 + before),
                () => None,
            }
        };
        let hosts = near.filter_map(|(_, host)| Some((*host, distance(&runs[*host])?)));
        let Some((host, _)) = hosts.min_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
        let mark = Run { text: std::mem::take(&mut runs[at].text), glyph_x: vec![], ..runs[at] };
        let host = &mut runs[host];
        let text = if mark.y > host.y { superscript(&mark.text) } else { subscript(&mark.text) };
        if mark.middle() > host.middle() {
            (host.text, host.x1) = (format!("{}{text}", host.text), mark.x1);
        } else {
            (host.text, host.x0) = (format!("{text} {}", host.text), mark.x0);
        }
    }
    runs.retain(|run| !run.text.is_empty());
    runs
}

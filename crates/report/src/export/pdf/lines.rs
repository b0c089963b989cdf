//! Breaks a paragraph into lines, and puts each in the order in which it is drawn.

use std::rc::Rc;

use unicode_bidi::{BidiInfo, Level, ParagraphBidiInfo};

use super::fonts::{BOLD, MONO, REGULAR};
use super::shape::{Cluster, Shaper};
use crate::export::document::Inline;

pub(super) type Colour = [u8; 3];
pub(super) const INK: Colour = [0x1c, 0x1f, 0x26];
pub(super) const MUTED: Colour = [0x5d, 0x64, 0x72];
pub(super) const ACCENT: Colour = [0x34, 0x53, 0xd1];
pub(super) const REASONED: Colour = [0x70, 0x38, 0xb8];
pub(super) const RULE: Colour = [0xd0, 0xd2, 0xce];
pub(super) const SHADE: Colour = [0xf3, 0xf3, 0xf0];
const LEADING: f32 = 1.45;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Passage(usize),
    /// Its place among the sheet's addresses.
    Web(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Look {
    pub size: f32,
    pub font: usize,
    pub colour: Colour,
    pub link: Option<Link>,
}

impl Look {
    pub const fn plain(size: f32) -> Self {
        Self { size, font: REGULAR, colour: INK, link: None }
    }

    pub const fn bold(size: f32) -> Self {
        Self { font: BOLD, ..Self::plain(size) }
    }

    pub const fn muted(size: f32) -> Self {
        Self { colour: MUTED, ..Self::plain(size) }
    }

    pub fn line_height(self) -> f32 {
        self.size * LEADING
    }
}

#[derive(Clone)]
pub(super) struct Letter {
    pub cluster: Rc<Cluster>,
    pub look: Look,
    level: Level,
    ends_word: bool,
}

impl Letter {
    pub fn width(&self) -> f32 {
        self.cluster.advance * self.look.size
    }
}

pub(super) fn width(letters: &[Letter]) -> f32 {
    letters.iter().map(Letter::width).sum()
}

pub(super) struct Paragraph {
    letters: Vec<Letter>,
    pub look: Look,
    pub is_right_to_left: bool,
}

impl Paragraph {
    pub fn of_text(text: &str, look: Look, shaper: &mut Shaper) -> Self {
        Self::of_spans(&[(text.into(), look)], look, shaper)
    }

    pub fn of_line(line: &[Inline], look: Look, shaper: &mut Shaper) -> Self {
        let span = |inline: &Inline| match inline {
            Inline::Citation(id) => {
                let link = Some(Link::Passage(*id));
                (format!("\u{202f}[{id}]"), Look { colour: ACCENT, link, ..Look::plain(0.82 * look.size) })
            }
            Inline::Dagger(sign) => (sign.to_string(), Look { colour: REASONED, ..look }),
            Inline::Text(text, style) if style.is_code => {
                (text.clone(), Look { font: MONO, size: 0.88 * look.size, ..look })
            }
            Inline::Text(text, style) if style.is_strong => (text.clone(), Look { font: BOLD, ..look }),
            Inline::Text(text, style) if style.is_aside => (text.clone(), Look { colour: MUTED, ..look }),
            Inline::Text(text, _) => (text.clone(), look),
        };
        let mut spans = Vec::from_iter(line.iter().map(span));
        // A mark brings its own space, at which no line breaks.
        for at in 1..spans.len() {
            if spans[at].1.link.is_some() {
                spans[at - 1].0 = spans[at - 1].0.trim_end().into();
            }
        }
        Self::of_spans(&spans, look, shaper)
    }

    pub fn of_spans(spans: &[(String, Look)], look: Look, shaper: &mut Shaper) -> Self {
        let (mut text, mut ends) = (String::new(), Vec::new());
        for (words, _) in spans {
            text += &words.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
            ends.push(text.len());
        }
        let bidi = ParagraphBidiInfo::new(&text, None);
        let (mut letters, mut start) = (Vec::<Letter>::new(), 0);
        for (end, _) in unicode_linebreak::linebreaks(&text) {
            while start < end {
                let (span, level) = (ends.partition_point(|own| *own <= start), bidi.levels[start]);
                let (limit, is_space) = (end.min(ends[span]), text[start..].starts_with(' '));
                let differs =
                    |at: &usize| bidi.levels[*at] != level || (text.as_bytes()[*at] == b' ') != is_space;
                let (next, look) = ((start..limit).find(differs).unwrap_or(limit), spans[span].1);
                let word = shaper.word(&text[start..next], look.font, level.is_rtl());
                letters.extend(word.iter().map(|own| Letter {
                    cluster: own.clone(),
                    look,
                    level,
                    ends_word: false,
                }));
                start = next;
            }
            letters.last_mut().into_iter().for_each(|last| last.ends_word = true);
        }
        Self { letters, look, is_right_to_left: bidi.paragraph_level.is_rtl() }
    }

    fn words(&self) -> impl Iterator<Item = &[Letter]> {
        self.letters.split_inclusive(|letter| letter.ends_word)
    }

    /// On one line.
    pub fn width(&self) -> f32 {
        width(&self.letters)
    }

    pub fn widest_word(&self) -> f32 {
        self.words().map(|word| width(trimmed(word))).fold(0.0, f32::max)
    }

    /// Each from left to right. A word that is wider than a line is broken anywhere.
    pub fn lines(&self, room: f32) -> Vec<Vec<Letter>> {
        // Widths that are summed in another order differ in their last digits.
        let room = room + 0.01;
        let (mut lines, mut start, mut end, mut used) = (Vec::new(), 0, 0, 0.0);
        for word in self.words() {
            for part in word.chunks(if width(trimmed(word)) > room { 1 } else { word.len() }) {
                if end > start && used + width(trimmed(part)) > room {
                    lines.push(as_drawn(&self.letters[start..end]));
                    (start, used) = (end, 0.0);
                }
                (end, used) = (end + part.len(), used + width(part));
            }
        }
        lines.push(as_drawn(&self.letters[start..]));
        lines
    }
}

fn trimmed(letters: &[Letter]) -> &[Letter] {
    &letters[..letters.iter().rposition(|letter| letter.cluster.text != " ").map_or(0, |last| last + 1)]
}

fn as_drawn(line: &[Letter]) -> Vec<Letter> {
    let levels = Vec::from_iter(trimmed(line).iter().map(|letter| letter.level));
    BidiInfo::reorder_visual(&levels).into_iter().map(|at| line[at].clone()).collect()
}

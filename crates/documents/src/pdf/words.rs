//! Words in a form that is the same in the stored text and on the page, and where those of a run lie.

use std::ops::Range;
use std::sync::LazyLock;

use inquiro_text::pattern;
use pdfboss_text::Rect;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::run::{Run, is_right_to_left};

/// A letter that counts by itself, a figure, or letters. Some scripts have no spaces, and those that run from right to
/// left are drawn in pieces of words.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let scripts = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Arabic}\p{Hebrew}";
    let single = format!(r"[[{scripts}]&&\p{{L}}]");
    let joined = format!(r"[\p{{L}}\p{{N}}--[0-9{single}]]");
    pattern(&format!(r"{single}|[0-9]+(?:[.,][0-9]+)*|{joined}[{joined}\p{{M}}]*"))
});

pub(super) struct Word {
    pub key: String,
    pub bytes: Range<usize>,
}

/// Its box is in the coordinates of its run, in which it is upright.
pub(super) struct Drawn {
    pub key: String,
    pub area: Rect,
    pub turn: i32,
}

pub(super) fn words(text: &str) -> impl Iterator<Item = Word> {
    WORD.find_iter(text).flat_map(|found| {
        let key: String = found.as_str().nfkc().flat_map(char::to_lowercase).collect();
        // A ligature of Arabic is stored as its letters.
        let keys = if is_right_to_left(&key) { key.chars().map(String::from).collect() } else { vec![key] };
        keys.into_iter().map(move |key| Word { key, bytes: found.range() })
    })
}

/// In reading order, each with the signs that touch it.
pub(super) fn drawn(run: &Run) -> Vec<Drawn> {
    let (text, is_reversed) = (run.text.as_str(), is_right_to_left(&run.text));
    let mut offsets = vec![0.0; text.len() + 1];
    text.char_indices().for_each(|(at, c)| offsets[at + c.len_utf8()] = offsets[at] + width(c));
    let x = |byte: usize| {
        let share = offsets[byte] / offsets[text.len()].max(0.01);
        run.x0 + (run.x1 - run.x0) * if is_reversed && run.is_logical { 1.0 - share } else { share }
    };
    let place = |Word { key, bytes }| {
        let start = text[..bytes.start].trim_end_matches(|c| "$€£¥([“‘\"".contains(c)).len();
        let end =
            text.len() - text[bytes.end..].trim_start_matches(|c| "%)].,;:!?”’\"。、".contains(c)).len();
        let (x0, x1) = (x(start).min(x(end)), x(start).max(x(end)));
        let area = Rect { x0, x1, y0: run.y - 0.25 * run.size, y1: run.y + 0.9 * run.size };
        Drawn { key, area, turn: run.turn }
    };
    let mut drawn: Vec<Drawn> = words(text).map(place).collect();
    if is_reversed && !run.is_logical {
        drawn.reverse();
    }
    drawn
}

/// In font sizes, between those of Times and Helvetica. A run has no place for each glyph.
fn width(c: char) -> f32 {
    match c {
        ' ' | 'i' | 'j' | 'l' | 't' | '.' | ',' | ':' | ';' | '\'' | '/' | '’' | '‘' => 0.26,
        'f' | 'r' | 'I' | '(' | ')' | '[' | ']' | '-' | '!' => 0.32,
        'c' | 's' | 'z' | 'J' | '“' | '”' | '"' => 0.44,
        'a' | 'e' | 'k' | 'v' | 'x' | 'y' => 0.49,
        'w' => 0.72,
        'm' | 'M' | 'W' | '%' | '@' | '&' => 0.83,
        'A'..='Z' => 0.68,
        '—' | '\u{2e80}'..='\u{d7ff}' | '\u{ff00}'..='\u{ff60}' => 1.0,
        _ => 0.53,
    }
}

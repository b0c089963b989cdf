//! Lines to headings, list items and paragraphs, with their words and sentences whole again.

use std::collections::HashSet;
use std::sync::LazyLock;

use inquiro_text::{is_superscript, is_unspaced, pattern};
use regex::Regex;

use super::flow::{Item, TextLine};
use super::tables::Table;

const MAX_HEADING_CHARS: usize = 160;
/// A shorter line that is followed by a capital has not wrapped.
const MIN_WRAPPED_CHARS: usize = 28;

static BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[•●▪■◦○‣∙·➢► \u{f0a7}\u{f0b7}\u{f0d8}\u{f0fc}]+ ?|[-–*] )"));
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\(?(?:[0-9]{1,2}|[a-z]|[ivx]{1,4})[.)] |[⁽⁰¹²³⁴-⁹]|\^\()"));

static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\p{Lu}[\p{L}-]*(?: [\p{L}-]+){0,3}: "));

pub(super) enum Block {
    Text(Paragraph),
    Table(Table),
}

pub(super) struct Paragraph {
    pub text: String,
    pub size: f32,
    pub is_bold: bool,
    pub has_bullet: bool,
    lines: usize,
    last: TextLine,
}

impl Paragraph {
    pub fn is_heading(&self, body_size: f32) -> bool {
        let is_large = self.size > 1.12 * body_size;
        (is_large || self.is_bold && self.size > 0.9 * body_size && !self.text.ends_with('.'))
            && !self.has_bullet
            && self.lines <= 3
            && self.text.chars().count() <= MAX_HEADING_CHARS
            && self.text.chars().filter(|c| c.is_alphabetic()).nth(1).is_some()
            && !self.text.starts_with('(')
            && !(self.text.ends_with([',', ';']) || self.text.ends_with('.') && self.lines > 1)
    }

    /// Whether its sentence goes on in `next`, which is in another column or on another page.
    pub fn runs_on_in(&self, next: &Self) -> bool {
        let is_alike = is_same_size(self.size, next.size) && self.is_bold == next.is_bold;
        let is_item = next.has_bullet || NUMBER.is_match(&next.text);
        let is_long =
            self.lines > 1 && self.last.x1 - self.last.x0 > 0.8 * self.last.width || self.text.len() > 60;
        let goes_on = next.text.starts_with(char::is_lowercase) || is_long && !self.is_bold;
        is_alike && !is_item && !ends_sentence(&self.text) && goes_on
    }
}

fn is_same_size(a: f32, b: f32) -> bool {
    (a - b).abs() < 0.1 * a
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(|c| is_superscript(c) || "\"”’')]".contains(c))
        .ends_with(['.', '!', '?', ':', '。', '！', '？'])
}

pub(super) fn blocks(items: Vec<Item>, words: &Words) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for item in items {
        match (item, blocks.last_mut()) {
            (Item::Table(table), _) => blocks.push(Block::Table(table)),
            (Item::Line(line), Some(Block::Text(open))) if wraps(&open.last, &line) => {
                let joint = words.joint(&mut open.text, &line.text);
                open.text += &format!("{joint}{}", line.text);
                (open.lines, open.is_bold) = (open.lines + 1, open.is_bold && line.is_bold);
                open.last = line;
            }
            (Item::Line(line), _) => {
                let text = BULLET.replace(&line.text, "").into_owned();
                let has_bullet = text.len() < line.text.len();
                blocks.push(Block::Text(Paragraph {
                    text,
                    size: line.size,
                    is_bold: line.is_bold,
                    has_bullet,
                    lines: 1,
                    last: line,
                }))
            }
        }
    }
    blocks
}

fn wraps(line: &TextLine, next: &TextLine) -> bool {
    let drop = (line.y - next.y) / line.size;
    let is_lower = next.text.starts_with(char::is_lowercase) && !NUMBER.is_match(&next.text);
    let first_word =
        next.text.split(' ').next().unwrap_or_default().chars().take_while(|c| !is_unspaced(*c)).count();
    let letter = (next.x1 - next.x0) / next.text.chars().count().max(1) as f32;
    let is_full =
        line.x1 - line.x0 + letter * (first_word + 3) as f32 + 3.0 * line.size > line.width.max(next.width);
    let is_long =
        line.text.len() >= MIN_WRAPPED_CHARS && is_full || line.text.ends_with(['-', '\u{ad}', ',']);
    match () {
        () if BULLET.is_match(&next.text) || !is_same_size(line.size, next.size) => false,
        () if FIELD.is_match(&line.text) && FIELD.is_match(&next.text) => false,
        // The foot of one column, and the head of the next.
        () if drop < -0.5 => {
            !ends_sentence(&line.text)
                && (is_lower || is_long && line.is_bold == next.is_bold && next.x0 > line.x1)
        }
        () if is_lower && !ends_sentence(&line.text) => drop < 3.0,
        () if NUMBER.is_match(&next.text)
            && (next.starts_block || ends_sentence(&line.text) || line.text.ends_with(';')) =>
        {
            false
        }
        () if next.starts_block => {
            drop < 1.5 && is_long && line.is_bold == next.is_bold && !ends_sentence(&line.text)
        }
        () => is_long && (line.is_bold == next.is_bold || !line.is_bold && !ends_sentence(&line.text)),
    }
}

/// A document's own words, which tell a hyphen that breaks a word from one that belongs to it.
pub(super) struct Words(HashSet<String>);

impl Words {
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let (mut known, mut is_broken) = (HashSet::new(), false);
        for line in lines {
            let was_broken = std::mem::replace(&mut is_broken, line.ends_with(['-', '\u{ad}']));
            let words = line.split(|c: char| !c.is_alphabetic() && c != '-').filter(|word| word.len() > 1);
            known.extend(words.skip(was_broken.into()).map(str::to_lowercase));
        }
        Self(known)
    }

    /// What goes between the end of a line and the start of the next. A hyphen that only breaks a word is dropped.
    pub fn joint(&self, before: &mut String, after: &str) -> &'static str {
        let Some(head) =
            before.strip_suffix(['-', '\u{ad}', '‐']).filter(|head| head.ends_with(char::is_alphanumeric))
        else {
            let is_unspaced =
                |c: char| is_unspaced(c) && !matches!(c, '\u{ac00}'..='\u{d7af}') || "，。、；：".contains(c);
            return if before.ends_with(is_unspaced) && after.starts_with(is_unspaced) { "" } else { " " };
        };
        let left =
            head.rsplit(|c: char| !c.is_alphabetic() && c != '-').next().unwrap_or_default().to_lowercase();
        let right = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let has = |word: &str| self.0.contains(word);
        if before.ends_with('-')
            && ["and", "or", "to", "und", "oder"].contains(&right)
            && !has(&format!("{left}{right}"))
        {
            return " ";
        }
        let is_compound = has(&format!("{left}-{right}"))
            || left.contains('-')
            || has(&left) && has(right) && right.len() > 2;
        let is_broken = !left.is_empty()
            && right.starts_with(char::is_lowercase)
            && (has(&format!("{left}{right}")) || !is_compound);
        if is_broken || before.ends_with('\u{ad}') {
            before.pop();
        }
        ""
    }
}

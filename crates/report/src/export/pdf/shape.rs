//! Turns words into glyphs, each in a font that has it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use rustybuzz::{Direction, Face, Script, ShapePlan, UnicodeBuffer};
use unicode_segmentation::UnicodeSegmentation;

use super::PdfError;
use super::fonts::{FontFile, MONO, REGULAR};

pub(super) struct Font<'a> {
    pub file: &'a FontFile,
    pub face: Face<'a>,
}

/// Lengths are in font sizes.
pub(super) struct Glyph {
    pub id: u16,
    pub advance: f32,
    pub x_offset: f32,
    pub y_offset: f32,
}

/// The fewest characters that can be drawn by themselves. Its glyphs run from left to right.
pub(super) struct Cluster {
    pub text: String,
    pub font: usize,
    pub glyphs: Vec<Glyph>,
    pub advance: f32,
}

type Word = Rc<[Rc<Cluster>]>;

pub(super) struct Shaper<'a> {
    pub fonts: Vec<Font<'a>>,
    /// The characters that no font has. Each was written as its number.
    pub missing: BTreeSet<char>,
    plans: HashMap<(usize, Direction, Script), ShapePlan>,
    words: HashMap<(String, usize, bool), Word>,
}

impl<'a> Shaper<'a> {
    pub fn new(files: &'a [FontFile]) -> Result<Self, PdfError> {
        let open = |file: &'a FontFile| {
            let face = Face::from_slice(&file.bytes, file.index);
            Ok(Font { file, face: face.ok_or_else(|| PdfError::BadFont(file.name.clone()))? })
        };
        let fonts = files.iter().map(open).collect::<Result<_, _>>()?;
        Ok(Self { fonts, missing: BTreeSet::new(), plans: HashMap::new(), words: HashMap::new() })
    }

    /// In reading order.
    pub fn word(&mut self, text: &str, preferred: usize, is_right_to_left: bool) -> Word {
        let key = (text.to_owned(), preferred, is_right_to_left);
        if let Some(word) = self.words.get(&key) {
            return word.clone();
        }
        // Letters join only within one font, so one that has the whole word comes first.
        let parts: Vec<(Option<usize>, &str)> = match self.font_for(text, preferred) {
            Some(font) => vec![(Some(font), text)],
            None => text.graphemes(true).flat_map(|own| self.parts_of(own, preferred)).collect(),
        };
        let mut clusters = Vec::new();
        for same in parts.chunk_by(|a, b| a.0 == b.0) {
            let text: String = same.iter().map(|(_, text)| *text).collect();
            clusters.extend(match same[0].0 {
                Some(font) => self.shape(&text, font, is_right_to_left),
                None => self.numbers(&text, is_right_to_left),
            });
        }
        self.words.entry(key).or_insert(clusters.into_iter().map(Rc::new).collect()).clone()
    }

    fn font_for(&self, text: &str, preferred: usize) -> Option<usize> {
        let has_all = |font: &usize| {
            let has = |c| self.fonts[*font].face.glyph_index(c).is_some_and(|glyph| glyph.0 > 0);
            text.chars().all(|c| is_invisible(c) || has(c))
        };
        [preferred, REGULAR].into_iter().chain(MONO + 1..self.fonts.len()).chain([MONO]).find(has_all)
    }

    fn parts_of<'t>(&self, grapheme: &'t str, preferred: usize) -> Vec<(Option<usize>, &'t str)> {
        match self.font_for(grapheme, preferred) {
            Some(font) => vec![(Some(font), grapheme)],
            None => grapheme.split_inclusive(|_| true).map(|c| (self.font_for(c, preferred), c)).collect(),
        }
    }

    fn numbers(&mut self, text: &str, is_right_to_left: bool) -> Vec<Cluster> {
        self.missing.extend(text.chars());
        let numbers: String = text.chars().map(|c| format!("[U+{:04X}]", u32::from(c))).collect();
        let mut clusters = self.shape(&numbers, REGULAR, false);
        // The line will turn them back.
        if is_right_to_left {
            clusters.reverse();
        }
        clusters
    }

    fn shape(&mut self, text: &str, font: usize, is_right_to_left: bool) -> Vec<Cluster> {
        let direction = if is_right_to_left { Direction::RightToLeft } else { Direction::LeftToRight };
        let (face, mut buffer) = (&self.fonts[font].face, UnicodeBuffer::new());
        buffer.push_str(text);
        buffer.set_direction(direction);
        buffer.set_flags(rustybuzz::BufferFlags::REMOVE_DEFAULT_IGNORABLES);
        buffer.guess_segment_properties();
        let script = buffer.script();
        buffer.set_script(script);
        // A ligature would make "fi" one glyph, which not every reader can search.
        let features = Vec::from_iter("-liga".parse().ok().filter(|_| script == rustybuzz::script::LATIN));
        let plan = || ShapePlan::new(face, direction, Some(script), None, &features);
        let plan = self.plans.entry((font, direction, script)).or_insert_with(plan);
        let shaped = rustybuzz::shape_with_plan(face, plan, buffer);
        let mut glyphs = Vec::from_iter(shaped.glyph_infos().iter().zip(shaped.glyph_positions()));
        glyphs.sort_by_key(|(info, _)| info.cluster);
        let em = |units: i32| units as f32 / face.units_per_em() as f32;
        let (mut end, mut clusters) = (text.len(), Vec::new());
        for same in glyphs.chunk_by(|a, b| a.0.cluster == b.0.cluster).rev() {
            let start = same[0].0.cluster as usize;
            let glyphs = same.iter().map(|(info, place)| Glyph {
                id: info.glyph_id as u16,
                advance: em(place.x_advance),
                x_offset: em(place.x_offset),
                y_offset: em(place.y_offset),
            });
            let (glyphs, text) = (Vec::from_iter(glyphs), text[start..end].to_owned());
            clusters.push(Cluster {
                text,
                font,
                advance: glyphs.iter().map(|own| own.advance).sum(),
                glyphs,
            });
            end = start;
        }
        clusters.reverse();
        clusters
    }
}

/// Joiners, marks of direction, variation selectors and the like, which the shaper draws as nothing.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
}

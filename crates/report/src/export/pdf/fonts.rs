//! The fonts in the binary, and those of the system for the characters that they lack.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use fontdb::{Database, FaceInfo, Stretch, Style};
use rustybuzz::ttf_parser::Face;
use unicode_script::{Script, UnicodeScript};

use super::PdfError;

/// The places of the bundled fonts.
pub(super) const REGULAR: usize = 0;
pub(super) const BOLD: usize = 1;
pub(super) const MONO: usize = 2;
/// Each is held in memory whole.
const MAX_INSTALLED_FONTS: usize = 32;
const MAX_SCRIPTS_NAMED: usize = 6;

pub(super) struct FontFile {
    pub name: String,
    pub bytes: Cow<'static, [u8]>,
    /// In a collection of fonts.
    pub index: u32,
}

impl FontFile {
    pub fn bundled() -> Vec<Self> {
        let fonts = [
            ("DejaVuSansCondensed", dejavu::sans_condensed::regular()),
            ("DejaVuSansCondensed-Bold", dejavu::sans_condensed::bold()),
            ("DejaVuSansMono", dejavu::sans_mono::regular()),
        ];
        fonts.map(|(name, bytes)| Self { name: name.into(), bytes: bytes.into(), index: 0 }).into()
    }
}

pub(super) fn installed() -> Database {
    let mut database = Database::new();
    database.load_system_fonts();
    database
}

/// As few as have all the letters that are `missing`, and as many of the other signs as can be had.
pub(super) fn covering(
    database: &Database,
    mut missing: BTreeSet<char>,
    language: &str,
) -> Result<Vec<FontFile>, PdfError> {
    let region = region(&missing, language);
    let coverage = |info: &FaceInfo| {
        let read = |bytes: &[u8], index| {
            let face = Face::parse(bytes, index).ok().filter(can_be_embedded)?;
            Some(Vec::from_iter(missing.iter().copied().filter(|c| face.glyph_index(*c).is_some())))
        };
        database.with_face_data(info.id, read).flatten()
    };
    // Apple's last resort has a box for every character.
    let faces = database.faces().filter(|info| !info.post_script_name.contains("LastResort"));
    let faces: Vec<(&FaceInfo, Vec<char>)> = faces.filter_map(|info| Some((info, coverage(info)?))).collect();
    let mut files = Vec::new();
    while files.len() < MAX_INSTALLED_FONTS {
        let count = |chars: &[char]| chars.iter().filter(|c| missing.contains(c)).count();
        let best = faces.iter().max_by_key(|(info, chars)| (count(chars), fitness(info, region)));
        let Some((info, chars)) = best.filter(|(_, chars)| count(chars) > 0) else { break };
        missing.retain(|c| chars.binary_search(c).is_err());
        let name = info.post_script_name.clone();
        let read = |bytes: &[u8], index| FontFile { name, bytes: bytes.to_vec().into(), index };
        files.extend(database.with_face_data(info.id, read));
    }
    refuse_letters(&missing).map(|()| files)
}

/// It has plain outlines, and its licence allows it.
fn can_be_embedded(face: &Face) -> bool {
    let tables = face.tables();
    let is_coloured = tables.colr.is_some() || tables.sbix.is_some() || tables.cbdt.is_some();
    let is_restricted = face.permissions() == Some(rustybuzz::ttf_parser::Permissions::Restricted);
    (tables.glyf.is_some() || tables.cff.is_some()) && !is_coloured && !is_restricted
}

/// As font names give it. Each region draws some Han characters in its own way.
fn region(chars: &BTreeSet<char>, language: &str) -> &'static str {
    let has = |script| chars.iter().any(|c| c.script() == script);
    match language {
        "zh" => "SC",
        _ if language == "ja" || has(Script::Hiragana) || has(Script::Katakana) => "JP",
        _ if language == "ko" || has(Script::Hangul) => "KR",
        _ => "SC",
    }
}

/// Higher for a face that looks more like the bundled text. The name makes the choice the same each time.
fn fitness<'a>(info: &'a FaceInfo, region: &str) -> impl Ord + use<'a> {
    let has = |word: &str| info.families.iter().any(|(name, _)| name.split(' ').any(|own| own == word));
    let is_plain = info.style == Style::Normal && info.stretch == Stretch::Normal && !has("Mono");
    let weight = -i32::from(info.weight.0.abs_diff(400));
    (is_plain, weight, has(region), has("Sans"), std::cmp::Reverse(&info.post_script_name))
}

/// A sign such as an emoji is written as its number instead, but a script cannot be read that way.
pub(super) fn refuse_letters(missing: &BTreeSet<char>) -> Result<(), PdfError> {
    let letters = missing.iter().rev().filter(|c| c.is_alphabetic() && c.script() != Script::Common);
    let scripts: BTreeMap<&str, char> = letters.map(|c| (c.script().full_name(), *c)).collect();
    let name = |(script, c): (&&str, &char)| {
        format!("the {} script ({c}, U+{:04X})", script.replace('_', " "), u32::from(*c))
    };
    match scripts.is_empty() {
        true => Ok(()),
        false => {
            Err(PdfError::NoFont(Vec::from_iter(scripts.iter().take(MAX_SCRIPTS_NAMED).map(name)).join(", ")))
        }
    }
}

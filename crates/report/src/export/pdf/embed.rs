//! Puts in the file only the glyphs of a font that it uses, with the text that each stands for.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use rustybuzz::ttf_parser::GlyphId;
use sha2::{Digest, Sha256};
use subsetter::GlyphRemapper;

use super::PdfError;
use super::shape::{Cluster, Font};

const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

pub(super) struct Subset<'a> {
    font: &'a Font<'a>,
    glyphs: GlyphRemapper,
    texts: BTreeMap<u16, String>,
}

pub(super) fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    // Writing to memory does not fail.
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap_or_default()
}

impl<'a> Subset<'a> {
    pub fn of(font: &'a Font<'a>) -> Self {
        Self { font, glyphs: GlyphRemapper::new(), texts: BTreeMap::new() }
    }

    pub fn is_used(&self) -> bool {
        self.glyphs.num_gids() > 1
    }

    /// How the file names a glyph.
    pub fn code(&mut self, glyph: u16) -> u16 {
        self.glyphs.remap(glyph)
    }

    /// In font sizes.
    pub fn advance(&self, glyph: u16) -> f32 {
        f32::from(self.font.face.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0))
            / self.font.face.units_per_em() as f32
    }

    /// False if a reader that copies its glyphs would get another text: a glyph can stand for only one.
    pub fn note_text(&mut self, Cluster { text, glyphs, .. }: &Cluster) -> bool {
        let [glyph] = &glyphs[..] else { return false };
        let code = self.code(glyph.id);
        self.texts.entry(code).or_insert_with(|| text.clone()) == text
    }

    pub fn write(&self, pdf: &mut Pdf, id: Ref, next: &mut Ref) -> Result<(), PdfError> {
        let Font { file, face } = self.font;
        let program = subsetter::subset(&file.bytes, file.index, &self.glyphs)
            .map_err(|_| PdfError::BadFont(file.name.clone()))?;
        let [glyphs_id, descriptor_id, texts_id, program_id] = std::array::from_fn(|_| next.bump());
        let tag: String =
            Sha256::digest(&program)[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect();
        let (name, is_true_type) = (format!("{tag}+{}", file.name), face.tables().glyf.is_some());
        let name = Name(name.as_bytes());
        pdf.type0_font(id)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs_id)
            .to_unicode(texts_id);

        let mut glyphs = pdf.cid_font(glyphs_id);
        glyphs.subtype(if is_true_type { CidFontType::Type2 } else { CidFontType::Type0 });
        glyphs.base_font(name).system_info(IDENTITY).font_descriptor(descriptor_id);
        glyphs.widths().consecutive(0, self.glyphs.remapped_gids().map(|glyph| 1000.0 * self.advance(glyph)));
        if is_true_type {
            glyphs.cid_to_gid_map_predefined(Name(b"Identity"));
        }
        glyphs.finish();

        let scaled = |units: i16| 1000.0 * f32::from(units) / face.units_per_em() as f32;
        let area = face.global_bounding_box();
        pdf.font_descriptor(descriptor_id)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(scaled(area.x_min), scaled(area.y_min), scaled(area.x_max), scaled(area.y_max)))
            .italic_angle(0.0)
            .ascent(scaled(face.ascender()))
            .descent(scaled(face.descender()))
            .cap_height(scaled(face.capital_height().unwrap_or(face.ascender())))
            .stem_v(80.0)
            .pair(Name(if is_true_type { b"FontFile2" } else { b"FontFile3" }), program_id);

        let mut texts = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.texts.iter().for_each(|(code, text)| texts.pair_with_multiple(*code, text.chars()));
        pdf.stream(texts_id, &deflated(&texts.finish())).filter(Filter::FlateDecode);

        // Of a font with PostScript outlines, every reader takes that table by itself.
        let outlines = rustybuzz::ttf_parser::RawFace::parse(&program, 0)
            .ok()
            .and_then(|face| face.table(rustybuzz::ttf_parser::Tag::from_bytes(b"CFF ")));
        let bytes = deflated(outlines.unwrap_or(&program));
        let mut stream = pdf.stream(program_id, &bytes);
        stream.filter(Filter::FlateDecode);
        match outlines {
            Some(_) => stream.pair(Name(b"Subtype"), Name(b"CIDFontType0C")),
            None => stream.pair(Name(b"Length1"), program.len() as i32),
        };
        Ok(())
    }
}

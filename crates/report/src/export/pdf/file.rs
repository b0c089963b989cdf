//! Writes laid-out pages as a PDF file.

use inquiro_text::shorten;
use pdf_writer::types::{ActionType, AnnotationType, PageMode, TextRenderingMode};
use pdf_writer::writers::Destination;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};

use super::PdfError;
use super::embed::{Subset, deflated};
use super::fonts::BOLD;
use super::lines::{Colour, Letter, Link, width};
use super::shape::Font;
use super::sheet::{Mark, PAGE_HEIGHT, PAGE_WIDTH, Place, Sheet};

const MAX_LABEL_CHARS: usize = 200;

pub(super) fn write(sheet: &Sheet, fonts: &[Font], title: &str, language: &str) -> Result<Vec<u8>, PdfError> {
    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, tree, outline, resources, info] = std::array::from_fn(|_| next.bump());
    let pages: Vec<Ref> = sheet.pages.iter().map(|_| next.bump()).collect();
    let mut subsets: Vec<Subset> = fonts.iter().map(Subset::of).collect();
    for (marks, id) in sheet.pages.iter().zip(&pages) {
        let mut painter = Painter { content: Content::new(), subsets: &mut subsets, links: vec![] };
        marks.iter().for_each(|mark| painter.paint(mark));
        let content = next.bump();
        pdf.stream(content, &deflated(&painter.content.finish())).filter(Filter::FlateDecode);
        let link = |(area, link)| write_link(&mut pdf, next.bump(), area, link, sheet, &pages);
        let links: Vec<Ref> = painter.links.into_iter().filter_map(link).collect();
        let mut page = pdf.page(*id);
        page.parent(tree).media_box(Rect::new(0.0, 0.0, PAGE_WIDTH, PAGE_HEIGHT)).contents(content);
        page.annotations(links).pair(Name(b"Resources"), resources);
    }
    let mut used = Vec::new();
    for (font, subset) in subsets.iter().enumerate().filter(|(_, subset)| subset.is_used()) {
        let id = next.bump();
        subset.write(&mut pdf, id, &mut next)?;
        used.push((font_name(font), id));
    }
    let names = used.iter().map(|(name, id)| (Name(name.as_bytes()), *id));
    pdf.indirect(resources).dict().insert(Name(b"Font")).dict().pairs(names);
    write_outline(&mut pdf, outline, &mut next, sheet, &pages);
    pdf.pages(tree).kids(pages.iter().copied()).count(pages.len() as i32);
    pdf.document_info(info).title(TextStr(&shorten(title, MAX_LABEL_CHARS))).producer(TextStr("inquiro"));
    pdf.catalog(catalog)
        .pages(tree)
        .outlines(outline)
        .page_mode(PageMode::UseOutlines)
        .lang(TextStr(language));
    Ok(pdf.finish())
}

fn font_name(font: usize) -> String {
    format!("F{font}")
}

fn lead_to(destination: Destination, Place { page, y }: Place, pages: &[Ref]) {
    destination.page(pages[page]).xyz(0.0, PAGE_HEIGHT - y + 6.0, None);
}

/// None for a citation that has no passage.
fn write_link(pdf: &mut Pdf, id: Ref, area: Rect, link: Link, sheet: &Sheet, pages: &[Ref]) -> Option<Ref> {
    if matches!(link, Link::Passage(citation) if !sheet.passages.contains_key(&citation)) {
        return None;
    }
    let mut annotation = pdf.annotation(id);
    annotation.subtype(AnnotationType::Link).rect(area).border(0.0, 0.0, 0.0, None);
    match link {
        Link::Passage(citation) => {
            lead_to(annotation.insert(Name(b"Dest")).start(), sheet.passages[&citation], pages)
        }
        Link::Web(at) => {
            annotation.action().action_type(ActionType::Uri).uri(Str(sheet.addresses[at].as_bytes()));
        }
    }
    Some(id)
}

fn write_outline(pdf: &mut Pdf, root: Ref, next: &mut Ref, sheet: &Sheet, pages: &[Ref]) {
    let ids: Vec<Ref> = sheet.headings.iter().map(|_| next.bump()).collect();
    let mut outline = pdf.outline(root);
    if let Some((first, last)) = ids.first().zip(ids.last()) {
        outline.first(*first).last(*last).count(ids.len() as i32);
    }
    outline.finish();
    for (at, (heading, place)) in sheet.headings.iter().enumerate() {
        let mut item = pdf.outline_item(ids[at]);
        item.title(TextStr(&shorten(heading, MAX_LABEL_CHARS))).parent(root);
        if let Some(earlier) = at.checked_sub(1) {
            item.prev(ids[earlier]);
        }
        if let Some(later) = ids.get(at + 1) {
            item.next(*later);
        }
        lead_to(item.dest(), *place, pages);
    }
}

/// Draws one page, in the file's coordinates, which grow upward.
struct Painter<'a, 'f> {
    content: Content,
    subsets: &'a mut [Subset<'f>],
    links: Vec<(Rect, Link)>,
}

impl Painter<'_, '_> {
    fn paint(&mut self, mark: &Mark) {
        match *mark {
            Mark::Fill { x, y, width, height, colour } => {
                self.set_colour(colour);
                self.content.rect(x, PAGE_HEIGHT - y - height, width, height).fill_nonzero();
            }
            Mark::Text { x, baseline, ref letters } => self.line(x, PAGE_HEIGHT - baseline, letters),
        }
    }

    fn set_colour(&mut self, colour: Colour) {
        let [red, green, blue] = colour.map(|part| f32::from(part) / 255.0);
        self.content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
    }

    fn line(&mut self, mut x: f32, y: f32, letters: &[Letter]) {
        for same in letters.chunk_by(|a, b| a.look == b.look) {
            let look = same[0].look;
            let area = Rect::new(x, y - 0.35 * look.size, x + width(same), y + 1.05 * look.size);
            self.links.extend(look.link.map(|link| (area, link)));
            self.set_colour(look.colour);
            let is_copyable = |own: &Letter| self.subsets[own.cluster.font].note_text(&own.cluster);
            let kinds =
                Vec::from_iter(same.iter().map(is_copyable).zip(same.iter().map(|own| own.cluster.font)));
            let mut rest = same;
            for kind in kinds.chunk_by(|a, b| a.0 && a == b) {
                let (run, is_copyable) = (rest.split_off(..kind.len()).unwrap_or_default(), kind[0].0);
                if !is_copyable {
                    let mut span = self.content.begin_marked_content_with_properties(Name(b"Span"));
                    span.properties().actual_text(TextStr(&run[0].cluster.text));
                }
                self.run(x, y, run);
                if !is_copyable {
                    self.content.end_marked_content();
                }
                x += width(run);
            }
        }
    }

    /// Letters of one font and one look.
    fn run(&mut self, x: f32, y: f32, letters: &[Letter]) {
        let (look, font) = (letters[0].look, letters[0].cluster.font);
        let (content, subset) = (&mut self.content, &mut self.subsets[font]);
        // Only the bundled font has a bold face, so the others are thickened.
        let is_thickened = look.font == BOLD && font != BOLD;
        content.set_line_width(0.03 * look.size).begin_text();
        content.set_text_rendering_mode(if is_thickened {
            TextRenderingMode::FillStroke
        } else {
            TextRenderingMode::Fill
        });
        content.set_font(Name(font_name(font).as_bytes()), look.size).next_line(x, y);
        let glyphs = Vec::from_iter(letters.iter().flat_map(|letter| &letter.cluster.glyphs));
        // How far the shaper's pen is ahead of the reader's, in font sizes.
        let mut ahead = 0.0_f32;
        for level in glyphs.chunk_by(|a, b| a.y_offset == b.y_offset) {
            let mut shown = content.set_rise(level[0].y_offset * look.size).show_positioned();
            let (mut items, mut codes) = (shown.items(), Vec::new());
            for glyph in level {
                if (ahead + glyph.x_offset).abs() > 0.0005 {
                    items.show(Str(&std::mem::take(&mut codes))).adjust(-1000.0 * (ahead + glyph.x_offset));
                }
                codes.extend(subset.code(glyph.id).to_be_bytes());
                ahead = glyph.advance - glyph.x_offset - subset.advance(glyph.id);
            }
            items.show(Str(&codes));
        }
        content.end_text();
    }
}

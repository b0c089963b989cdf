//! One page as an image, with boxes over the words of a passage.

use pdfboss_core::{Document as Pdf, Page};
use pdfboss_render::{GlyphPainting, ImageFormat, RenderOptions, SkippedKind, SubstituteSource};
use pdfboss_text::{FontCache, Rect};

use super::forms::Fields;
use super::place::place;
use super::run::upright_box;
use super::scans::Scans;
use crate::error::{Result, damaged};
use crate::limits::Limits;
use crate::progress::Progress;
use crate::view::{Highlight, PageImage, PageRequest, Placement};

const PIXELS_A_SIDE: f32 = 2000.0;
/// A page that is larger as a PNG is a photograph or a scan.
const MAX_PNG_BYTES: usize = 1 << 20;

pub(super) fn render_options() -> RenderOptions {
    RenderOptions {
        glyph_painting: GlyphPainting::Full,
        substitutes: SubstituteSource::Builtin,
        ..RenderOptions::default()
    }
}

pub(crate) fn draw(
    bytes: Vec<u8>,
    request: &PageRequest,
    limits: &Limits,
    progress: &mut dyn Progress,
) -> Result<PageImage> {
    let pdf = super::open(bytes)?;
    let page = pdf.page(request.number.saturating_sub(1) as usize).map_err(damaged)?;
    let (width, height) = page.size();
    let (image, report) = pdfboss_render::render_page_reporting(
        &pdf,
        &page,
        PIXELS_A_SIDE / width.max(height),
        &render_options(),
    )
    .map_err(damaged)?;
    let png = image.encode_png().map_err(damaged)?;
    let is_jpeg = png.len() > MAX_PNG_BYTES;
    let bytes = if is_jpeg { image.encode(ImageFormat::Jpeg { quality: 80 }).map_err(damaged)? } else { png };
    // The other kinds only change how something looks.
    let lost = [SkippedKind::PageContents, SkippedKind::Image, SkippedKind::Form, SkippedKind::Glyph];
    let is_incomplete = report.skipped.iter().any(|skipped| lost.contains(&skipped.kind));
    let (placement, boxes) = match request.passage.is_empty() {
        true => (Placement::Elsewhere, vec![]),
        false => highlight(&pdf, &page, request, Scans::new(limits, progress)),
    };
    Ok(PageImage {
        bytes,
        is_jpeg,
        width: image.width,
        height: image.height,
        is_incomplete,
        placement,
        boxes,
    })
}

/// No places are stored, so the page is read again as it was when it was uploaded, by OCR if need be.
fn highlight(pdf: &Pdf, page: &Page, request: &PageRequest, mut scans: Scans) -> (Placement, Vec<Highlight>) {
    let Some(read) = super::read_page(pdf, page.index, &FontCache::default(), &Fields::of(pdf), &mut scans)
    else {
        return (Placement::Unplaced, vec![]);
    };
    let mut runs: Vec<_> = read.runs.into_iter().chain(read.turned).filter(|run| !run.is_unplaced).collect();
    runs.sort_by_key(|run| run.order);
    let (placement, areas) = place(&request.text, request.passage.clone(), &runs);
    let sheet = upright_box(page.crop_box, page.rotate.rem_euclid(360));
    let on_image = |(turn, area): (i32, Rect)| {
        let area = upright_box(area, (page.rotate - turn).rem_euclid(360));
        let [left, right] = [area.x0, area.x1].map(|x| ((x - sheet.x0) / sheet.width()).clamp(0.0, 1.0));
        let [top, bottom] = [area.y1, area.y0].map(|y| ((sheet.y1 - y) / sheet.height()).clamp(0.0, 1.0));
        Highlight { left, top, width: right - left, height: bottom - top }
    };
    (placement, areas.into_iter().map(on_image).filter(|own| own.width > 0.0 && own.height > 0.0).collect())
}

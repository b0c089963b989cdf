//! PDF, and images of pages. `pdfboss` gives each page's spans and their reading order.

mod columns;
mod draw;
mod flow;
mod forms;
mod line;
mod margins;
mod page;
mod place;
mod prose;
mod run;
mod scans;
mod tables;
mod title;
mod words;
mod write;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdfboss_core::Document as Pdf;
use pdfboss_text::{FontCache, ReadingOrder, Rect, SkippedTextKind};

use crate::document::Document;
use crate::error::{DocumentError, Result, damaged};
use crate::limits::Limits;
use crate::progress::Progress;
pub(crate) use draw::draw;
use flow::Item;
use forms::Fields;
use page::Page;
use prose::Words;
use scans::Scans;

/// Tesseract takes anything else for a list of files to open.
const IMAGE_SIGNATURES: [&[u8]; 7] =
    [b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8", b"BM", b"RIFF"];

fn open(bytes: Vec<u8>) -> Result<Pdf> {
    match Pdf::load(bytes) {
        Ok(pdf) if !pdf.is_locked() => Ok(pdf),
        Ok(_) | Err(pdfboss_core::Error::Encrypted) => Err(DocumentError::Encrypted),
        Err(error) => Err(damaged(error)),
    }
}

pub(crate) fn read(bytes: Vec<u8>, limits: &Limits, progress: &mut dyn Progress) -> Result<Document> {
    let pdf = open(bytes)?;
    let count = pdf.flattened_page_count();
    limits.admit_pages(count)?;
    let (fonts, fields, mut scans) = (FontCache::default(), Fields::of(&pdf), Scans::new(limits, progress));
    // A page that cannot be read leaves a blank, so that the others keep their numbers.
    let read = |index: usize| {
        let page = catch_unwind(AssertUnwindSafe(|| read_page(&pdf, index, &fonts, &fields, &mut scans)));
        page.ok().flatten().unwrap_or_else(|| {
            scans.note_damaged(index);
            Page::new(Rect { x0: 0.0, y0: 0.0, x1: 1.0, y1: 1.0 }, vec![], vec![])
        })
    };
    let (pages, about) = ((0..count).map(read).collect(), pdf.metadata());
    let mut document = of_pages(pages, about.title.as_deref(), &scans)?;
    document.add_property("author", about.author.as_deref());
    Ok(document)
}

pub(crate) fn read_image(bytes: &[u8], limits: &Limits, progress: &mut dyn Progress) -> Result<Document> {
    let is_bitmap = |signature: &&[u8]| {
        bytes.starts_with(signature) && bytes[..bytes.len().min(32)].iter().any(|byte| *byte < 9)
    };
    if !IMAGE_SIGNATURES.iter().any(is_bitmap) {
        return Err(damaged("it is not an image"));
    }
    let mut scans = Scans::new(limits, progress);
    let pages = scans.read_image(bytes).into_iter().map(|(area, runs)| Page::new(area, runs, vec![]));
    of_pages(pages.collect(), None, &scans)
}

fn read_page(pdf: &Pdf, index: usize, fonts: &FontCache, fields: &Fields, scans: &mut Scans) -> Option<Page> {
    let page = pdf.page(index).ok()?;
    let (mut spans, mut rulings, report) =
        pdfboss_text::extract_spans_and_rulings_reporting_cached(pdf, &page, fonts, ReadingOrder::Content)
            .ok()?;
    pdfboss_output::retain_spans_on_page(&mut spans, &page);
    pdfboss_output::retain_rulings_on_page(&mut rulings, &page);
    // Text in a font that cannot be decoded is there, as marks that send it to OCR.
    if report.skipped.iter().any(|skipped| skipped.kind != SkippedTextKind::FontEncoding) {
        scans.note_damaged(index);
    }
    let mut runs = run::of_spans(spans);
    scans.complete(pdf, &page, fonts, &mut runs);
    fields.place(pdf, &page, &mut runs);
    Some(Page::new(page.crop_box, runs, rulings))
}

fn of_pages(mut pages: Vec<Page>, title: Option<&str>, scans: &Scans) -> Result<Document> {
    let Some(tenths) =
        page::commonest(pages.iter().flat_map(|page| &page.runs), |run| (run.size * 10.0) as i32)
    else {
        return Err(match scans.why_unread() {
            Some(cause) => DocumentError::Scanned(cause),
            None if scans.has_damage() || pages.is_empty() => damaged("none of its pages can be read"),
            None => DocumentError::Empty,
        });
    };
    let body_size = tenths as f32 / 10.0;
    let margins = margins::take(&mut pages, body_size).iter().map(|margin| write::plain(margin)).collect();
    let items: Vec<Vec<Item>> = pages.into_iter().map(|page| flow::items(&page)).collect();
    let lines = items
        .iter()
        .flatten()
        .filter_map(|item| if let Item::Line(line) = item { Some(line.text.as_str()) } else { None });
    let words = Words::of(lines);
    let blocks: Vec<_> = items.into_iter().map(|items| prose::blocks(items, &words)).collect();
    let title = title::find(&blocks, title, body_size).unwrap_or_default();
    let document = Document::of_prose(write::content(blocks, &words, body_size));
    Ok(Document { title, margins, warnings: scans.warnings(), ..document })
}

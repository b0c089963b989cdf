//! A4 pages that hold their fonts, with an outline, page numbers, and citations that lead to the passages at the end.

mod blocks;
mod chart;
mod embed;
mod file;
mod fonts;
mod lines;
mod shape;
mod sheet;
mod table;
#[cfg(test)]
mod tests;

use super::document::{Document, plain};
use fonts::FontFile;
use shape::Shaper;

#[derive(Debug, thiserror::Error)]
pub enum PdfError {
    #[error(
        "the report cannot be made into a PDF, because the service has no font for {0}. Install one where it runs, \
         such as with `apt install fonts-noto-core fonts-noto-cjk`, or export to HTML or Word"
    )]
    NoFont(String),
    #[error("the font {0} cannot be put in a PDF")]
    BadFont(String),
}

/// It reads the system's fonts when those in the binary are not enough, so it does not belong on an async thread.
pub fn render(document: &Document) -> Result<Vec<u8>, PdfError> {
    render_with(document, fonts::installed)
}

fn render_with(document: &Document, installed: fn() -> fontdb::Database) -> Result<Vec<u8>, PdfError> {
    let mut files = FontFile::bundled();
    // Laying it out is what tells exactly which characters it has.
    let missing = {
        let mut shaper = Shaper::new(&files)?;
        let sheet = blocks::lay_out(document, &mut shaper);
        if shaper.missing.is_empty() {
            return file::write(&sheet, &shaper.fonts, &plain(&document.title), document.language);
        }
        shaper.missing
    };
    files.extend(fonts::covering(&installed(), missing, document.language)?);
    let mut shaper = Shaper::new(&files)?;
    let sheet = blocks::lay_out(document, &mut shaper);
    fonts::refuse_letters(&shaper.missing)?;
    file::write(&sheet, &shaper.fonts, &plain(&document.title), document.language)
}

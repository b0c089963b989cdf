//! Text documents, spreadsheets, slides and books. `anydoc` parses them, after what it would drop has been marked.

mod blocks;
mod package;
mod raised;
mod rtf;
mod xls;

use anydoc::{ConvertError, Format};
use inquiro_evidence::{Notice, warning};
use parking_lot::Mutex;

use crate::archive;
use crate::document::Document;
use crate::error::{DocumentError, Result, damaged};
use crate::front;
use crate::limits::Limits;
use package::Properties;

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(crate) fn read(bytes: Vec<u8>, limits: &Limits) -> Result<Document> {
    let is_package = bytes.starts_with(b"PK");
    let package = is_package.then(|| archive::open(&bytes, limits)).transpose()?;
    let format = match Format::from_bytes(&bytes) {
        // Their raised text cannot be marked, so 10⁴ would be read as 104.
        Some(Format::Doc | Format::Ppt) => return Err(DocumentError::OldOffice),
        Some(format) if format != Format::Pdf => format,
        // A password turns a package into a compound file, and the parser then says so.
        _ if bytes.starts_with(COMPOUND_FILE) => Format::Docx,
        _ => return Err(damaged("it is not the kind of file that its name says")),
    };
    let (marked, properties) = match package {
        Some(package) => package::prepare(package, format)?,
        None if format == Format::Rtf => (rtf::prepare(&bytes), Properties::default()),
        None if format == Format::Excel => (xls::prepare(&bytes).unwrap_or(bytes), Properties::default()),
        None => (bytes, Properties::default()),
    };
    let _ = log::set_logger(&SKIPPED).map(|()| log::set_max_level(log::LevelFilter::Warn));
    SKIPPED.take();
    let parsed = anydoc::to_document(&marked, format).map_err(|error| match error {
        ConvertError::Encrypted => DocumentError::Encrypted,
        ConvertError::ResourceLimit { detail, .. } if matches!(format, Format::Excel | Format::Ods) => {
            DocumentError::TooLarge(format!("{detail}; save its sheets as CSV"))
        }
        ConvertError::ResourceLimit { detail, .. } => DocumentError::TooLarge(detail),
        other => damaged(other),
    })?;
    let content = blocks::write(&parsed, format, &properties.margins);
    limits.admit_pages(content.pages().len())?;
    let mut document = Document { warnings: SKIPPED.take(), ..Document::of_prose(content) };
    // A title property is often that of the template, so what the text says comes first.
    let property = properties.title.filter(|title| front::is_real_title(title));
    let is_slides = matches!(format, Format::Pptx | Format::Odp);
    let first_slide =
        || document.content.outline().into_iter().next().filter(|_| is_slides).map(|own| own.text);
    let title = front::title(&document.content, &document.metadata).or_else(first_slide);
    document.title = title.or(property).unwrap_or_default();
    document.add_property("author", properties.author.as_deref());
    Ok(document)
}

/// The parser says only in its log what it had to leave out.
static SKIPPED: Skipped = Skipped(Mutex::new(Vec::new()));

struct Skipped(Mutex<Vec<Notice>>);

impl Skipped {
    fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.0.lock())
    }
}

impl log::Log for Skipped {
    fn enabled(&self, about: &log::Metadata) -> bool {
        about.target().starts_with("anydoc")
    }

    fn log(&self, record: &log::Record) {
        let message = record.args().to_string();
        let is_loss =
            message.starts_with("skipping") && !message.contains("image") || message.contains("partial");
        if self.enabled(record.metadata()) && is_loss {
            let notice = Notice::new(warning::PARTLY_READ, format!("a part of it is damaged: {message}"));
            self.0.lock().push(notice);
        }
    }

    fn flush(&self) {}
}

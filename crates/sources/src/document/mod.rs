//! A file's bytes to the text that is stored, searched and quoted.

mod docx;
mod extractor;
mod format;
mod front;
mod html;
mod html_tables;
mod pdf;
mod pdf_tables;
mod records;

use chrono::NaiveDate;
use inquiro_core::evidence::Source;
use inquiro_core::text::shorten;
use serde::{Deserialize, Serialize};

pub use extractor::{Extractor, HELPER_COMMAND, run_helper};
pub use format::Format;
pub use records::csv_rows;

const MAX_TITLE_CHARS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub title: String,
    /// Markdown, or plain text with blank lines between paragraphs. A form feed ends a page.
    pub text: String,
    pub published: Option<NaiveDate>,
    pub publisher: Option<String>,
    pub links: Vec<Link>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub text: String,
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum DocumentError {
    #[error("its type is not one of {}", Format::extensions())]
    UnknownType,
    #[error("it is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    #[error("it holds no text")]
    Empty,
    #[error("it holds only images, as a scan does; run it through OCR first")]
    Scanned,
    #[error("it is encrypted; save a copy without the password")]
    Encrypted,
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("reading it {0}")]
    Aborted(String),
}

/// What is known about some bytes before they are read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    pub format: Format,
    /// The title, if the document has none of its own.
    pub name: String,
    /// The encoding that an HTTP header declared.
    pub charset: Option<String>,
}

impl Document {
    /// Takes the title and date from the head of `text` when they are not given. `name` is the last resort.
    pub fn new(text: &str, title: Option<&str>, name: &str) -> Result<Self, DocumentError> {
        let text =
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
        if text.trim().is_empty() {
            return Err(DocumentError::Empty);
        }
        let given = title.filter(|title| !title.trim().is_empty()).map(str::to_owned);
        let title = given.or_else(|| front::title(&text)).unwrap_or_else(|| name.to_owned());
        Ok(Self {
            title: shorten(&title, MAX_TITLE_CHARS),
            published: front::date(&text),
            text,
            ..Self::default()
        })
    }

    /// Only through an [`Extractor`], which keeps the parsers that can crash or spin in a process of their own.
    fn read(origin: &Origin, bytes: &[u8]) -> Result<Self, DocumentError> {
        let declared =
            origin.charset.as_deref().and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
        let text =
            || declared.map_or_else(|| decode(bytes), |encoding| Ok(encoding.decode(bytes).0.into_owned()));
        let text = match origin.format {
            Format::Html => return html::read(bytes, declared, &origin.name),
            Format::Pdf => pdf::text(bytes)?,
            Format::Docx => docx::text(bytes)?,
            Format::Text => text()?,
            Format::Csv => records::of_csv(&text()?)?,
            Format::Json => records::of_json(&text()?)?,
        };
        Self::new(&text, None, &origin.name)
    }

    pub fn source(&self) -> Source {
        let (title, published, publisher) = (self.title.clone(), self.published, self.publisher.clone());
        Source { hash: inquiro_core::digest(&self.text), title, published, publisher, ..Source::default() }
    }
}

/// UTF-8, or the encoding that a byte order mark names.
pub fn decode(bytes: &[u8]) -> Result<String, DocumentError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(DocumentError::NotUtf8) } else { Ok(text.into_owned()) }
}

fn damaged(cause: impl ToString) -> DocumentError {
    DocumentError::Damaged(shorten(&cause.to_string(), 200))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, bytes: &[u8]) -> Result<Document, DocumentError> {
        Document::read(&Origin::of_file(name)?, bytes)
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let text = "# Café notes\n\nDate: 2021-03-04\n\nThe tower is tall.\n";
        let clean = read("a/notes.md", text.as_bytes()).unwrap();
        assert_eq!((clean.title.as_str(), clean.published), ("Café notes", "2021-03-04".parse().ok()));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [windows.as_bytes(), &utf16, text.replace('\n', "\r").as_bytes()] {
            assert_eq!(read("NOTES.MD", bytes).unwrap(), clean);
        }
    }

    #[test]
    fn what_cannot_be_read_says_why() {
        assert_eq!(read("a.txt", b"caf\xe9"), Err(DocumentError::NotUtf8));
        assert_eq!(read("a.txt", b" \n"), Err(DocumentError::Empty));
        assert_eq!(read("a.exe", b"x"), Err(DocumentError::UnknownType));
        for name in ["a.pdf", "a.docx", "a.json"] {
            assert!(matches!(read(name, b"not that"), Err(DocumentError::Damaged(_))), "{name}");
        }
    }
}

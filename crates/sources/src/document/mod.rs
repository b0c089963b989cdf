//! A file's bytes to the text that is stored, searched and quoted.

mod front;

use std::path::Path;

use chrono::NaiveDate;
use inquiro_core::evidence::Source;
use inquiro_core::text::shorten;

const MAX_TITLE_CHARS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document {
    pub title: String,
    /// Markdown, or plain text with blank lines between paragraphs. A form feed ends a page.
    pub text: String,
    pub published: Option<NaiveDate>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Text,
}

impl Format {
    pub const EXTENSIONS: &str = ".md, .markdown, .txt, .text, .rst";

    pub fn of_file(name: &str) -> Option<Self> {
        match Path::new(name).extension()?.to_str()?.to_lowercase().as_str() {
            "md" | "markdown" | "txt" | "text" | "rst" => Some(Self::Text),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum DocumentError {
    #[error("its type is not one of {}", Format::EXTENSIONS)]
    UnknownType,
    #[error("it is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    #[error("it holds no text")]
    Empty,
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
        Ok(Self { title: shorten(&title, MAX_TITLE_CHARS), published: front::date(&text), text })
    }

    pub fn of_file(name: &str, bytes: &[u8]) -> Result<Self, DocumentError> {
        let Format::Text = Format::of_file(name).ok_or(DocumentError::UnknownType)?;
        let stem = Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name);
        Self::new(&decode(bytes)?, None, stem)
    }

    pub fn source(&self) -> Source {
        let (title, published) = (self.title.clone(), self.published);
        Source { hash: inquiro_core::digest(&self.text), title, published, ..Source::default() }
    }
}

/// UTF-8, or the encoding that a byte order mark names.
pub fn decode(bytes: &[u8]) -> Result<String, DocumentError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(DocumentError::NotUtf8) } else { Ok(text.into_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let text = "# Café notes\n\nDate: 2021-03-04\n\nThe tower is tall.\n";
        let clean = Document::of_file("a/notes.md", text.as_bytes()).unwrap();
        assert_eq!((clean.title.as_str(), clean.published), ("Café notes", "2021-03-04".parse().ok()));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [windows.as_bytes(), &utf16, text.replace('\n', "\r").as_bytes()] {
            assert_eq!(Document::of_file("NOTES.MD", bytes).unwrap(), clean);
        }
    }

    #[test]
    fn what_cannot_be_read_says_why() {
        assert_eq!(Document::of_file("a.txt", b"caf\xe9"), Err(DocumentError::NotUtf8));
        assert_eq!(Document::of_file("a.txt", b" \n"), Err(DocumentError::Empty));
        assert_eq!(Document::of_file("a.exe", b"x"), Err(DocumentError::UnknownType));
    }
}

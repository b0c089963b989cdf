//! Stored texts, and the spans cut from them.

use chrono::NaiveDate;
use inquiro_text::shorten;
use serde::{Deserialize, Serialize};

use crate::{Notice, Row};

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(sha2::Sha256::digest(bytes))
}

/// The codes of a source's warnings.
pub mod warning {
    /// Pages need OCR, and Tesseract is not installed.
    pub const OCR_MISSING: &str = "ocr_missing";
    /// Pages or parts were not read, or not read whole.
    pub const PARTLY_READ: &str = "partly_read";
    /// Pages were read by OCR, which can mistake a character.
    pub const READ_BY_OCR: &str = "read_by_ocr";
    /// Release 1 read it.
    pub const OLD_PARSER: &str = "old_parser";
}

/// A stored text, and where it came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The digest of the text. Copies of one text are one source.
    pub hash: String,
    pub title: String,
    pub url: Option<String>,
    pub document_id: Option<String>,
    /// The live source that it came from, where `document_id` is its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connector: Option<String>,
    pub published: Option<NaiveDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub publisher: Option<String>,
    /// `withdrawn`, `superseded` or the like, if it says that it no longer holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// The page could not be read, so the text is only what a search engine showed of it.
    pub is_snippet: bool,
    /// The text is the record of a script or a calculation that the job itself ran.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_derivation: bool,
    /// What of its file was not read, or may have been misread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Notice>,
}

impl Source {
    pub fn id(&self) -> &str {
        self.hash.get(..16).unwrap_or(&self.hash)
    }

    pub fn is_in_collection(&self) -> bool {
        self.document_id.is_some() && self.connector.is_none()
    }

    /// Its id in a collection, unless that is generated or is its title, and so says nothing.
    pub fn file(&self) -> Option<&str> {
        self.document_id.as_deref().filter(|id| id.contains(['.', '/']) && *id != self.title)
    }

    /// As a model is told of it.
    pub fn describe(&self) -> String {
        let (date, snippet) =
            (self.published.map(|date| date.to_string()), self.is_snippet.then_some("only a snippet"));
        let facts =
            [self.file(), self.publisher.as_deref(), date.as_deref(), self.status.as_deref(), snippet];
        let facts: Vec<String> = facts.into_iter().flatten().map(|fact| shorten(fact, 100)).collect();
        let title = shorten(&self.title, 200);
        if facts.is_empty() { title } else { format!("{title} ({})", facts.join(", ")) }
    }
}

/// A stretch of a source. `quote` is `text[start..end]`, counted in code points.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub source: Source,
    /// The heading that it stands under.
    pub section: String,
    pub page: Option<u32>,
    pub start: usize,
    pub end: usize,
    pub quote: String,
    /// When the quote is a row of a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
}

impl Span {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.start < other.end && other.start < self.end && self.source.hash == other.source.hash
    }

    /// Two spans with the same key quote the same words.
    pub fn key(&self) -> (&str, usize, usize) {
        (&self.source.hash, self.start, self.end)
    }

    /// What it says. For a row of a table that includes its header and caption.
    pub fn as_read(&self) -> String {
        self.row.as_ref().map_or_else(|| inquiro_text::readable(&self.quote), Row::text)
    }

    /// The title and heading, which tell what an "it" in the quote refers to.
    pub fn context(&self) -> String {
        let status = self.source.status.as_ref().map(|status| format!(" ({status})")).unwrap_or_default();
        if self.section.is_empty() || self.section == self.source.title {
            format!("{}{status}", self.source.title)
        } else {
            format!("{}{status}, {}", self.source.title, self.section)
        }
    }
}

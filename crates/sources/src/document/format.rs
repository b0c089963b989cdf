//! Telling a document's format from its name or its media type.

use std::path::Path;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{DocumentError, Origin};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Text,
    Html,
    Pdf,
    Docx,
    Csv,
    Json,
}

/// Each format's extensions and media subtypes.
const FORMATS: [(Format, &str, &str); 6] = [
    (Format::Text, "md markdown txt text rst", "plain markdown x-markdown"),
    (Format::Html, "html htm xhtml", "html xhtml+xml"),
    (Format::Pdf, "pdf", "pdf x-pdf"),
    (Format::Docx, "docx", "vnd.openxmlformats-officedocument.wordprocessingml.document"),
    (Format::Csv, "csv tsv", "csv tab-separated-values"),
    (Format::Json, "json jsonl ndjson", "json x-ndjson ld+json"),
];

impl Format {
    pub fn extensions() -> String {
        FORMATS
            .iter()
            .flat_map(|(_, names, _)| names.split(' '))
            .map(|name| format!(".{name}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn of_file(name: &str) -> Option<Self> {
        let extension = Path::new(name).extension()?.to_str()?.to_lowercase();
        FORMATS
            .iter()
            .find(|(_, names, _)| names.split(' ').any(|name| name == extension))
            .map(|(format, ..)| *format)
    }
}

impl Origin {
    pub fn of_file(name: &str) -> Result<Self, DocumentError> {
        let format = Format::of_file(name).ok_or(DocumentError::UnknownType)?;
        let stem = Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name);
        Ok(Self { format, name: stem.to_owned(), charset: None })
    }

    /// The media type decides, unless it is one that servers give to any file.
    pub fn of_page(url: &Url, content_type: &str) -> Result<Self, DocumentError> {
        let media_type: Option<mime::Mime> = content_type.parse().ok();
        let subtype =
            media_type.as_ref().and_then(|kind| kind.essence_str().split('/').nth(1)).unwrap_or_default();
        let declared =
            FORMATS.iter().find(|(_, _, subtypes)| subtypes.split(' ').any(|known| known == subtype));
        let declared = declared.map(|(format, ..)| *format).or(media_type.is_none().then_some(Format::Html));
        let is_vague = ["", "plain", "octet-stream"].contains(&subtype);
        Ok(Self {
            format: Format::of_file(url.path())
                .filter(|_| is_vague)
                .or(declared)
                .ok_or(DocumentError::UnknownType)?,
            name: format!("{}{}", url.host_str().unwrap_or_default(), url.path()),
            charset: media_type
                .and_then(|kind| kind.get_param(mime::CHARSET).map(|charset| charset.to_string())),
        })
    }
}

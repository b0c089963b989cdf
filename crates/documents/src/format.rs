//! Telling a document's format from its name or its media type.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{DocumentError, Result};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Text,
    Rst,
    Source,
    Html,
    /// The body of a page, as MediaWiki's API gives it.
    WikiPage,
    Pdf,
    /// Text documents, spreadsheets, slides and books. Their bytes tell which.
    Office,
    Csv,
    Json,
    Image,
    Mail,
    Mailbox,
    Zip,
}

const SOURCE_EXTENSIONS: &str = "bash bat c cc cfg cjs clj cmake conf cpp cs css cxx dart diff el erl ex exs go gradle graphql \
    groovy h hcl hpp hs ini java jl js jsx kt kts lua m mjs ml nix patch php pl proto ps1 py pyi r rb rs scala scss sh \
    sql svelte swift tex tf toml ts tsx vue xml yaml yml zig zsh";
const OFFICE_SUBTYPES: &str = "vnd.openxmlformats-officedocument.wordprocessingml.document \
    vnd.openxmlformats-officedocument.spreadsheetml.sheet vnd.openxmlformats-officedocument.presentationml.presentation \
    vnd.oasis.opendocument.text vnd.oasis.opendocument.spreadsheet vnd.oasis.opendocument.presentation \
    msword vnd.ms-excel rtf epub+zip";

/// Each format's extensions, or whole names that have none, and its media subtypes.
const FORMATS: [(Format, &str, &str); 13] = [
    (
        Format::Text,
        "md markdown mdx txt text log adoc org readme license changelog",
        "plain markdown x-markdown",
    ),
    (Format::Rst, "rst", "x-rst prs.fallenstein.rst"),
    (Format::Source, SOURCE_EXTENSIONS, "javascript x-python x-sh yaml toml"),
    (Format::Source, "makefile dockerfile", ""),
    (Format::Html, "html htm xhtml", "html xhtml+xml"),
    (Format::Pdf, "pdf", "pdf x-pdf"),
    (
        Format::Office,
        "doc docx docm odt rtf epub xls xlsx xlsm xlsb ods ppt pptx pptm ppsx odp",
        OFFICE_SUBTYPES,
    ),
    (Format::Csv, "csv tsv", "csv tab-separated-values"),
    (Format::Json, "json jsonl ndjson", "json x-ndjson ld+json"),
    (Format::Image, "png jpg jpeg tif tiff gif bmp webp", "png jpeg tiff gif bmp webp"),
    (Format::Mail, "eml", "rfc822"),
    (Format::Mailbox, "mbox", "mbox"),
    (Format::Zip, "zip", "zip x-zip-compressed"),
];

impl Format {
    /// For people.
    pub const NAMES: &str = "PDF, Word, spreadsheets, slides, EPUB, mail, HTML, Markdown, text, source code, CSV, JSON, images and ZIP";

    pub fn of_file(path: &str) -> Option<Self> {
        let (stem, extension) = split_name(path);
        // Only a few names tell a type by themselves: "c" or "log" may be a program.
        let name = extension.or(Some(stem).filter(|stem| stem.len() > 5))?.trim().to_lowercase();
        FORMATS
            .iter()
            .find(|(_, names, _)| names.split(' ').any(|own| own == name))
            .map(|(format, ..)| *format)
    }

    pub(crate) fn of_subtype(subtype: &str) -> Option<Self> {
        let has = |subtypes: &str| subtypes.split_whitespace().any(|own| own.eq_ignore_ascii_case(subtype));
        FORMATS.iter().find(|(.., subtypes)| has(subtypes)).map(|(format, ..)| *format)
    }
}

fn split_name(path: &str) -> (&str, Option<&str>) {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or((name, None), |(stem, extension)| (stem, Some(extension)))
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

impl Origin {
    pub(crate) fn new(format: Format, path: &str) -> Self {
        let whole = path.rsplit('/').next().unwrap_or(path);
        // `main.rs` and `main.py` are told apart only by their extensions.
        let stem =
            Some(split_name(path).0).filter(|stem| format != Format::Source && !stem.trim().is_empty());
        Self { format, name: stem.unwrap_or(whole).to_owned(), charset: None }
    }

    pub(crate) fn encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label(self.charset.as_ref()?.as_bytes())
    }

    pub fn of_file(path: &str) -> Result<Self> {
        Format::of_file(path).map(|format| Self::new(format, path)).ok_or(DocumentError::UnknownType)
    }

    /// The media type decides, unless it is one that servers give to any file.
    pub fn of_page(url: &Url, content_type: &str) -> Result<Self> {
        let media_type: Option<mime::Mime> = content_type.parse().ok();
        let subtype =
            media_type.as_ref().and_then(|kind| kind.essence_str().split('/').nth(1)).unwrap_or_default();
        let declared = Format::of_subtype(subtype).or(media_type.is_none().then_some(Format::Html));
        // Windows calls a CSV file an Excel workbook, and many office files are ZIP archives.
        let is_vague = ["", "plain", "octet-stream", "vnd.ms-excel", "zip"].contains(&subtype);
        // A page's address may end in the name of the program that makes it.
        let named =
            Format::of_file(url.path()).filter(|named| *named != Format::Source || media_type.is_some());
        Ok(Self {
            format: named.filter(|_| is_vague).or(declared).ok_or(DocumentError::UnknownType)?,
            name: format!("{}{}", url.host_str().unwrap_or_default(), url.path()),
            charset: media_type
                .and_then(|kind| kind.get_param(mime::CHARSET).map(|charset| charset.to_string())),
        })
    }
}

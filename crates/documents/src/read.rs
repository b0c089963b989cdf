//! Hands a file to the parser of its format.

use crate::content::Content;
use crate::document::Document;
use crate::error::Result;
use crate::format::{Format, Origin};
use crate::limits::Limits;
use crate::progress::Progress;
use crate::{archive, delimited, html, json, mail, office, pdf, rst, text};

/// None for a file that only holds others.
pub(crate) fn read(
    origin: &Origin,
    bytes: Vec<u8>,
    limits: &Limits,
    progress: &mut dyn Progress,
) -> Result<Option<Document>> {
    let declared = origin.encoding();
    let of_text = |parse: fn(&str) -> Result<Document>| {
        let decoded = declared.unwrap_or_else(|| text::guess(&bytes)).decode(&bytes).0;
        text::refuse_binary(&decoded)?;
        parse(&text::tidy(&decoded))
    };
    let document = match origin.format {
        Format::Text => of_text(|text| Ok(Document::of_prose(Content::of_markdown(text.into()))))?,
        Format::Source => of_text(|text| Ok(Document::of(text::of_source(text))))?,
        Format::Rst => of_text(rst::read)?,
        Format::Csv => of_text(|text| delimited::read(text).map(Document::of))?,
        Format::Json => of_text(|text| json::read(text).map(Document::of))?,
        Format::Html => html::read(&bytes, declared)?,
        Format::WikiPage => of_text(|markup| Ok(html::wiki::read(markup)))?,
        Format::Office => office::read(bytes, limits)?,
        Format::Pdf => pdf::read(bytes, limits, progress)?,
        Format::Image => pdf::read_image(&bytes, limits, progress)?,
        Format::Mail => mail::read(&bytes, progress)?,
        Format::Mailbox => return mail::read_mailbox(&bytes, limits, progress).map(|()| None),
        Format::Zip => return archive::read(&bytes, limits, progress).map(|()| None),
    };
    document.completed(&origin.name).map(Some)
}

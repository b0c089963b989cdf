use encoding_rs::{Encoding, UTF_8};

use super::{Document, DocumentError};

/// The main text of a page, without its menus and adverts.
pub(super) fn read(
    bytes: &[u8],
    header: Option<&'static Encoding>,
    name: &str,
) -> Result<Document, DocumentError> {
    let html = header.or_else(|| declared_in_page(bytes)).unwrap_or(UTF_8).decode(bytes).0;
    let page = rs_trafilatura::extract(&html).map_err(|_| DocumentError::Empty)?;
    let lines: Vec<&str> = page.content_text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let document = Document::new(&lines.join("\n\n"), page.metadata.title.as_deref(), name)?;
    Ok(Document { published: page.metadata.date.map(|date| date.date_naive()), ..document })
}

/// The extractor's own decoding looks for this only in the first kilobyte, and real pages put it later.
fn declared_in_page(bytes: &[u8]) -> Option<&'static Encoding> {
    let page = dom_query::Document::from(&*String::from_utf8_lossy(bytes));
    let meta = page.select_single("meta[charset], meta[http-equiv][content*='charset=' i]");
    let declaration = meta.attr("charset").or(meta.attr("content"))?;
    Encoding::for_label(declaration.rsplit('=').next()?.as_bytes()).map(Encoding::output_encoding)
}

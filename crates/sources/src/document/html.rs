use dom_query::Document as Page;
use encoding_rs::{Encoding, UTF_8};
use inquiro_core::text::{one_line, shorten};

use super::{Document, DocumentError, Link};
use crate::table;

const MAX_LINKS: usize = 200;

/// The main text of a page, without its menus and adverts.
pub(super) fn read(
    bytes: &[u8],
    header: Option<&'static Encoding>,
    name: &str,
) -> Result<Document, DocumentError> {
    let mut html = header.or_else(|| declared_in_page(bytes)).unwrap_or(UTF_8).decode(bytes).0;
    let whole = Page::from(&*html);
    if lift_captions(&whole) {
        html = whole.html().to_string().into();
    }
    let page = rs_trafilatura::extract(&html).map_err(|_| DocumentError::Empty)?;
    let document = Document::new(&paragraphs(&page.content_text), page.metadata.title.as_deref(), name)?;
    Ok(Document {
        published: page.metadata.date.map(|date| date.date_naive()),
        publisher: page.metadata.sitename.map(|name| shorten(&name, 100)).filter(|name| !name.is_empty()),
        links: links(&whole, &document.text),
        ..document
    })
}

/// The extractor's own decoding looks for this only in the first kilobyte, and real pages put it later.
fn declared_in_page(bytes: &[u8]) -> Option<&'static Encoding> {
    let page = Page::from(&*String::from_utf8_lossy(bytes));
    let meta = page.select_single("meta[charset], meta[http-equiv][content*='charset=' i]");
    let declaration = meta.attr("charset").or(meta.attr("content"))?;
    Encoding::for_label(declaration.rsplit('=').next()?.as_bytes()).map(Encoding::output_encoding)
}

/// The extractor drops a table's caption, which often holds its unit. As a first row it is kept.
fn lift_captions(page: &Page) -> bool {
    let captions = page.select("table > caption");
    for caption in captions.iter() {
        let text = html_escape::encode_text(&caption.text()).into_owned();
        let table = Page::from(format!("<table><tr><td>{text}</td></tr></table>"));
        caption.replace_with_selection(&table.select("tbody"));
    }
    captions.exists()
}

/// The extractor gives a line for each block, and for each row of a table with bars between its cells.
fn paragraphs(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let width = |line: &str| line.matches('|').count();
    let blocks = lines.chunk_by(|a, b| width(a) > 0 && width(a) == width(b)).map(|block| match block {
        [line] => (*line).to_owned(),
        rows => table::markdown(rows.iter().map(|row| row.split('|').map(str::to_owned).collect()).collect()),
    });
    blocks.collect::<Vec<_>>().join("\n\n")
}

/// Those whose words are in the main text, which leaves out most of the menus.
fn links(page: &Page, main_text: &str) -> Vec<Link> {
    let anchors = page.select("a[href]");
    let link = |anchor: dom_query::Selection| {
        let (text, url) = (one_line(&anchor.text()), anchor.attr("href")?.to_string());
        ((3..200).contains(&text.len()) && url.len() < 2000 && main_text.contains(&text))
            .then_some(Link { text, url })
    };
    anchors.iter().take(MAX_LINKS * 10).filter_map(link).take(MAX_LINKS).collect()
}

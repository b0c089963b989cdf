use dom_query::Document as Page;
use encoding_rs::{Encoding, UTF_8};
use inquiro_core::text::{one_line, shorten};

use super::html_tables::Tables;
use super::{Document, DocumentError, Link};

const MAX_LINKS: usize = 200;

/// The main text of a page, without its menus and adverts.
pub(super) fn read(
    bytes: &[u8],
    header: Option<&'static Encoding>,
    name: &str,
) -> Result<Document, DocumentError> {
    let whole = Page::from(&*header.or_else(|| declared_in_page(bytes)).unwrap_or(UTF_8).decode(bytes).0);
    // On a short page the extractor takes all the text there is, with nothing between the blocks.
    whole
        .select("p, li, td, th, br, h1, h2, h3, h4")
        .nodes()
        .iter()
        .for_each(|block| block.insert_after(&whole.tree.new_text("\n")));
    let anchors = anchors(&whole);
    let tables = Tables::take_from(&whole);
    let page = rs_trafilatura::extract(&whole.html()).map_err(|_| DocumentError::Empty)?;
    let document = Document::new(
        &tables.put_back(&page.content_text, paragraphs),
        page.metadata.title.as_deref(),
        name,
    )?;
    // Links whose words are not in the main text are mostly menus.
    let links =
        anchors.into_iter().filter(|link| document.text.contains(&link.text)).take(MAX_LINKS).collect();
    Ok(Document {
        published: page.metadata.date.map(|date| date.date_naive()),
        publisher: page.metadata.sitename.map(|name| shorten(&name, 100)).filter(|name| !name.is_empty()),
        links,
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

fn paragraphs(text: &str) -> String {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn anchors(page: &Page) -> Vec<Link> {
    let link = |anchor: dom_query::Selection| {
        let (text, url) = (one_line(&anchor.text()), anchor.attr("href")?.to_string());
        ((3..200).contains(&text.len()) && url.len() < 2000).then_some(Link { text, url })
    };
    page.select("a[href]").iter().take(MAX_LINKS * 10).filter_map(link).collect()
}

//! Web pages.

pub(crate) mod links;
mod marks;
mod tables;
mod whole;
pub(crate) mod wiki;

use std::collections::HashMap;

use dom_query::{Document as Page, NodeRef};
use encoding_rs::Encoding;
use inquiro_text::{one_line, shorten};

use crate::builder::Builder;
use crate::document::{Document, Link};
use crate::error::{DocumentError, Result};
use crate::{front, text};
use tables::Tables;

pub(crate) use whole::whole;

const MAX_LINKS: usize = 200;
const BOX_TITLES: &str = ":is(.admonition, .note, .tip, .important, .caution, .warning, [role=note]) > :is(h3, h4, h5, h6):first-child";

/// The main text of a page, without its menus and adverts.
pub(crate) fn read(bytes: &[u8], header: Option<&'static Encoding>) -> Result<Document> {
    let whole = parse(bytes, header);
    marks::write_out(&whole);
    join_lines(&whole);
    // What follows a box belongs to the heading before the box.
    whole.select(BOX_TITLES).rename("p");
    remove_contents_links(&whole);
    // On a short page the extractor takes all the text there is, with nothing between the blocks.
    whole
        .select("p, div, li, dt, dd, pre, blockquote, td, th, br, h1, h2, h3, h4, h5, h6")
        .nodes()
        .iter()
        .for_each(|block| block.insert_after(&whole.tree.new_text("\n")));
    let (anchors, headings, numbers) = (anchors(&whole), headings(&whole), item_numbers(&whole));
    let mut tables = Tables::take_from(&whole);
    let page = rs_trafilatura::extract(&whole.html()).map_err(|_| DocumentError::Empty)?;
    // The extractor gives only lines, so they are known again by their words.
    let (mut builder, mut numbers) = (Builder::default(), numbers.as_slice());
    tables.put_back(&page.content_text, &mut builder, |line, builder| {
        let item = numbers.iter().take(200).position(|(item, _)| starts_alike(item, line));
        match (headings.get(line), item) {
            (Some(level), _) => builder.heading(*level, line),
            (None, Some(at)) => {
                builder.list_item(0, Some(&numbers[at].1), line);
                numbers = &numbers[at + 1..];
            }
            (None, None) => builder.paragraph(line),
        }
    });
    let content = builder.finish();
    // Links whose words are not in the main text are mostly menus.
    let links =
        anchors.into_iter().filter(|link| content.text.contains(&link.text)).take(MAX_LINKS).collect();
    let metadata = front::fields(&content.text);
    let mut document = Document {
        title: page.metadata.title.unwrap_or_default(),
        published: page.metadata.date.map(|date| date.date_naive()).or_else(|| front::date(&metadata)),
        metadata,
        publisher: page.metadata.sitename.map(|name| shorten(&name, 100)).filter(|name| !name.is_empty()),
        links,
        ..Document::of(content)
    };
    document.add_property("author", page.metadata.author.as_deref());
    Ok(document)
}

fn parse(bytes: &[u8], header: Option<&'static Encoding>) -> Page {
    let encoding = header.or_else(|| declared_in_page(bytes)).unwrap_or_else(|| text::guess(bytes));
    Page::from(&*encoding.decode(bytes).0)
}

/// The extractor keeps the line breaks of the markup, which a browser shows as spaces.
fn join_lines(page: &Page) {
    let keeps_lines = |node: &NodeRef| {
        ["pre", "textarea", "script"].iter().any(|name| node.has_name(name))
            || node.attr("style").is_some_and(|style| style.replace(' ', "").contains("white-space:pre"))
    };
    let mut unvisited = vec![page.root()];
    while let Some(node) = unvisited.pop() {
        if !node.is_text() {
            unvisited.extend(node.children_it(false).filter(|child| !keeps_lines(child)));
        } else if node.text().contains('\n') {
            node.set_text(node.text().replace('\n', " "));
        }
    }
}

/// An entry in a table of contents has a heading's words, and would be taken for it.
fn remove_contents_links(page: &Page) {
    let headings = headings(page);
    for item in page.select("li, dt").nodes() {
        let links = dom_query::Selection::from(*item).select_single("a[href*='#']");
        let text = one_line(&links.text());
        if headings.contains_key(&text)
            && one_line(&item.text()).starts_with(&text)
            && one_line(&item.immediate_text()).is_empty()
        {
            links.remove();
        }
    }
}

/// The extractor's own decoding looks for this only in the first kilobyte, and real pages put it later.
fn declared_in_page(bytes: &[u8]) -> Option<&'static Encoding> {
    let page = Page::from(&*String::from_utf8_lossy(bytes));
    let meta = page.select_single("meta[charset], meta[http-equiv][content*='charset=' i]");
    let declaration = meta.attr("charset").or(meta.attr("content"))?;
    Encoding::for_label(declaration.rsplit('=').next()?.as_bytes()).map(Encoding::output_encoding)
}

fn headings(page: &Page) -> HashMap<String, u8> {
    let all = page.select("h1, h2, h3, h4, h5, h6");
    all.nodes()
        .iter()
        .filter_map(|node| Some((one_line(&node.text()), whole::heading_level(node)?)))
        .collect()
}

/// The first letters of each item of an ordered list, and its number.
fn item_numbers(page: &Page) -> Vec<(String, String)> {
    let lists = page.select("ol");
    let mut items: Vec<_> = lists.nodes().iter().flat_map(marks::numbered_items).collect();
    items.sort_by_key(|(item, _)| item.id);
    let opening = |item: &NodeRef| {
        let own =
            item.children().into_iter().take_while(|child| !child.has_name("ol") && !child.has_name("ul"));
        own.map(|child| child.text().to_string())
            .collect::<String>()
            .lines()
            .map(letters)
            .find(|line| !line.is_empty())
    };
    items.into_iter().filter_map(|(item, number)| Some((opening(&item)?, number))).collect()
}

/// The extractor puts spaces around inline elements.
fn letters(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).take(40).collect()
}

fn starts_alike(item: &str, line: &str) -> bool {
    let line = letters(line);
    line == item || item.len() > 15 && line.starts_with(item)
}

fn anchors(page: &Page) -> Vec<Link> {
    let link = |anchor: dom_query::Selection| {
        let (text, url) = (one_line(&anchor.text()), anchor.attr("href")?.to_string());
        ((3..200).contains(&text.len()) && url.len() < 2000).then_some(Link { text, url })
    };
    page.select("a[href]").iter().take(MAX_LINKS * 10).filter_map(link).collect()
}

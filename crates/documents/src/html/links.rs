//! What a crawler needs of a page beside its text.

use dom_query::Document as Page;
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

const MAX_LINKS: usize = 50_000;
const MAX_LINK_BYTES: usize = 2000;
/// A page with a password field and more text than this only has a login box at its side.
const LOGIN_PAGE_WORDS: usize = 150;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageLinks {
    pub base: Option<String>,
    /// As they are written, menus included.
    pub links: Vec<String>,
    pub is_login_page: bool,
}

pub(crate) fn read(bytes: &[u8], header: Option<&'static Encoding>) -> PageLinks {
    let page = super::parse(bytes, header);
    let anchors = page.select(":is(a, area)[href]:not([rel~=nofollow i]), :is(frame, iframe)[src]");
    let links = anchors.iter().filter_map(|link| Some(link.attr("href").or(link.attr("src"))?.to_string()));
    PageLinks {
        base: page.select_single("base[href]").attr("href").map(|base| base.to_string()),
        links: links.filter(|link| link.len() <= MAX_LINK_BYTES).take(MAX_LINKS).collect(),
        is_login_page: is_login_page(&page),
    }
}

fn is_login_page(page: &Page) -> bool {
    page.select("script, style, nav, header, footer").remove();
    page.select("input[type=password i]").exists()
        && inquiro_text::count_words(&page.select("body").text()) < LOGIN_PAGE_WORDS
}

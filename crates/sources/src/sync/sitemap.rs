//! Sitemaps and their indexes, plain or gzipped.

use std::io::Read;

use crate::web::WebError;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Sitemap {
    /// Each with its `lastmod`.
    pub pages: Vec<(String, Option<String>)>,
    pub sitemaps: Vec<String>,
}

pub(super) fn read(bytes: &[u8], max_bytes: usize) -> Result<Sitemap, WebError> {
    let broken =
        |cause: &dyn std::fmt::Display| WebError::permanent(format!("it is not a whole sitemap: {cause}"));
    let mut unpacked = Vec::new();
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut reader = flate2::read::GzDecoder::new(bytes).take(max_bytes as u64 + 1);
        if reader.read_to_end(&mut unpacked).map_err(|error| broken(&error))? > max_bytes {
            return Err(WebError::too_large(max_bytes));
        }
    }
    let text = inquiro_documents::decode(if unpacked.is_empty() { bytes } else { &unpacked });
    let tree = roxmltree::Document::parse(text.trim_start()).map_err(|error| broken(&error))?;
    let root = tree.root_element();
    let entries = root.children().filter_map(|entry| {
        let field =
            |name| Some(entry.children().find(|own| own.has_tag_name(name))?.text()?.trim().to_owned());
        Some((field("loc")?, field("lastmod")))
    });
    match root.tag_name().name() {
        "urlset" => Ok(Sitemap { pages: entries.collect(), sitemaps: vec![] }),
        "sitemapindex" => Ok(Sitemap { pages: vec![], sitemaps: entries.map(|(url, _)| url).collect() }),
        other => Err(broken(&format!("it begins with `{other}`"))),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const WHOLE: &str = "\u{feff}\n<?xml version=\"1.0\"?><urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\
        <url><loc>\n https://a.example/?a=1&amp;b=2 </loc><lastmod>2024-01-02</lastmod></url></urlset>";

    #[test]
    fn a_sitemap_is_read_as_it_is_served_and_refused_when_cut_short() {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(WHOLE.as_bytes()).unwrap();
        let packed = packed.finish().unwrap();
        for bytes in [WHOLE.as_bytes(), &packed] {
            let page = ("https://a.example/?a=1&b=2".to_owned(), Some("2024-01-02".to_owned()));
            assert_eq!(read(bytes, 1000).unwrap().pages, [page]);
            assert!(read(&bytes[..bytes.len() - 9], 1000).is_err());
        }
        assert!(read(&packed, 100).is_err() && read(b"<html/>", 1000).is_err());
    }
}

//! reStructuredText.

use std::collections::HashSet;

use docutils_core::settings::Settings;

use crate::document::Document;
use crate::error::{Result, damaged};
use crate::{front, html};

/// Markup and link targets are words too, so a sound result has somewhat fewer.
const MIN_WORDS_KEPT: f64 = 0.9;

/// Fails where the parser would lose text, so that the file is read as plain text instead.
pub(crate) fn read(text: &str) -> Result<Document> {
    let settings = Settings { report_level: 5, halt_level: 5, ..Settings::default() };
    // With no base folder, `include` reads no file.
    let (page, _) = docutils_core::core::publish_string_with(text, &settings, None).map_err(damaged)?;
    let content = html::whole(&page);
    let kept: HashSet<&str> = words(&content.text).collect();
    let is_markup = |line: &&str| {
        let line = line.trim_start();
        line.starts_with(".. ") && !line.starts_with(".. [") || line.starts_with(':') && line.len() < 30
    };
    let prose: Vec<&str> = text.lines().filter(|line| !is_markup(line)).flat_map(words).collect();
    if (prose.iter().filter(|word| kept.contains(*word)).count() as f64) < MIN_WORDS_KEPT * prose.len() as f64
    {
        return Err(damaged("the parser lost some of its words"));
    }
    let metadata = front::fields(text);
    Ok(Document { published: front::date(&metadata), metadata, ..Document::of(content) })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

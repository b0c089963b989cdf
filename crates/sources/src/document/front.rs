//! The title and date that a text states at its head.

use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;

use crate::readable;

const HEAD_LINES: usize = 15;
/// Headings that open many documents and so name none of them.
const GENERIC_HEADINGS: [&str; 5] = ["summary", "introduction", "overview", "abstract", "contents"];

static DATE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^[\W\w]{0,16}\b(?:date|published|created)\W{0,3}:\W{0,4}([0-9]{4}-[0-9]{2}-[0-9]{2})")
        .expect("a fixed pattern")
});

pub(super) fn title(text: &str) -> Option<String> {
    let head = || text.lines().take(HEAD_LINES).take_while(|line| !line.starts_with("```"));
    let field = head().find_map(|line| line.strip_prefix("title:")).filter(|_| text.starts_with("---"));
    let heading = || head().find(|line| line.starts_with('#'))?.strip_prefix("# ");
    let title = readable(field.or_else(heading)?.trim().trim_matches(['"', '\'']));
    Some(title)
        .filter(|title| !title.is_empty() && !GENERIC_HEADINGS.contains(&title.to_lowercase().as_str()))
}

pub(super) fn date(text: &str) -> Option<NaiveDate> {
    text.lines().take(HEAD_LINES).find_map(|line| DATE_FIELD.captures(line)?[1].parse().ok())
}

//! Markdown's inline marks.

use std::sync::LazyLock;

use pulldown_cmark::{BrokenLink, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::one_line;

static FOOTNOTE_MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(`[^`]*`)|\[\^[\w-]+\]:?").expect("a fixed pattern"));

/// A quote as a reader of its source would see it: on one line, with code spans but no link or emphasis marks.
pub fn readable(quote: &str) -> String {
    if !quote.contains(['*', '_', '[', '`', '<', '&', '\\', '\n']) {
        return one_line(quote);
    }
    // Nothing in a block of code is a mark.
    if quote.trim_start().starts_with("```") || quote.trim_end().ends_with("\n```") {
        let lines = quote.lines().filter(|line| !line.trim_start().starts_with("```"));
        return format!("`{}`", one_line(&Vec::from_iter(lines).join(" ")).replace('`', ""));
    }
    let unquoted: Vec<String> = quote.lines().enumerate().map(|(n, line)| continuation(n, line)).collect();
    // The leading word keeps a quote that starts with "1984." or "#" from being read as a block.
    let line = format!("x {}", FOOTNOTE_MARK.replace_all(&one_line(&unquoted.join(" ")), "$1"));
    let resolve = |link: BrokenLink| {
        let before = &line[..link.span.start];
        let label = line[link.span.clone()].split(']').next().unwrap_or_default();
        // Not a[i], #[test], [1] or an editor's [sic].
        let is_link = !before.ends_with(|c: char| c.is_alphanumeric() || "#!]".contains(c))
            && label.contains(char::is_alphabetic)
            && (link.link_type != LinkType::Shortcut || label.contains('`') || label.len() > 6);
        is_link.then_some((CowStr::from(""), CowStr::from("")))
    };
    let mut text = String::new();
    let mut kept_until = 0;
    for (event, range) in
        Parser::new_with_broken_link_callback(&line, Options::empty(), Some(resolve)).into_offset_iter()
    {
        match event {
            _ if range.start < kept_until => {}
            // Inside a word, as in 2*3*4, the marks are the text.
            Event::Start(Tag::Emphasis | Tag::Strong)
                if line[..range.start].ends_with(char::is_alphanumeric) =>
            {
                text.push_str(&line[range.clone()]);
                kept_until = range.end;
            }
            // As in `Poll<Self::Output>`.
            Event::Start(Tag::Link { link_type: LinkType::Autolink, ref dest_url, .. })
                if !dest_url.contains("://") =>
            {
                text.push_str(&line[range.clone()]);
                kept_until = range.end;
            }
            Event::Code(code) => text.push_str(&format!("`{code}`")),
            Event::Text(words) | Event::InlineHtml(words) => text.push_str(&words),
            Event::End(TagEnd::Paragraph) => break,
            _ => {}
        }
    }
    one_line(text.get(1..).unwrap_or_default())
}

/// A line without the marks that only continue its block.
fn continuation(number: usize, line: &str) -> String {
    let inner = line.trim_start();
    match inner.strip_prefix("> ") {
        _ if number == 0 => line.into(),
        Some(quoted) => quoted.into(),
        None => inner
            .strip_prefix("- ")
            .or(inner.strip_prefix("* "))
            .map_or(line.into(), |item| format!("• {item}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_marks_and_keeps_every_word() {
        for (quote, expected) in [
            (
                "See [the *first*\n> RFC](http://a) and [`Pin`] or [it][ref].",
                "See the first RFC and `Pin` or it.",
            ),
            ("1984. 2*3*4 is a[0][i] <b> [1]", "1984. 2*3*4 is a[0][i] <b> [1]"),
            ("As [RFC 15][15] says[^note] of `[^a]`", "As RFC 15 says of `[^a]`"),
            (
                "```rust\n/// *Waits*.\nfn poll() -> Poll<Self::Output>\n```",
                "`/// *Waits*. fn poll() -> Poll<Self::Output>`",
            ),
            ("It gives Poll<Self::Output>.", "It gives Poll<Self::Output>."),
            ("", ""),
        ] {
            assert_eq!(readable(quote), expected);
        }
    }
}

//! One file that needs nothing else: its style is inside it, and its citations lead to the passages at its end.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::chart;
use super::document::{Block, Cited, Document, Inline, Part, Section, claims, plain};

/// The pages use it too.
pub const STYLE: &str = include_str!("report.css");

/// How a content security policy names the export's style, and no other.
pub static STYLE_SOURCE: LazyLock<String> =
    LazyLock::new(|| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(STYLE))));

pub fn policy() -> String {
    format!("default-src 'none'; style-src {}; base-uri 'none'; form-action 'none'", *STYLE_SOURCE)
}

pub fn render(document: &Document) -> String {
    let page = html! {
        (DOCTYPE)
        html lang=(document.language) {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (plain(&document.title)) }
                style { (PreEscaped(STYLE)) }
            }
            body.export {
                article {
                    h1 dir="auto" { (line(&document.title)) }
                    @for own in &document.sections { (section(own)) }
                    @if !document.sources.is_empty() {
                        section.sources { h2 { (document.sources_heading) } @for cited in &document.sources { (source(cited)) } }
                    }
                    hr;
                    footer { (line(&document.footer)) }
                }
            }
        }
    };
    page.into_string()
}

fn section(Section { part, heading, blocks }: &Section) -> Markup {
    html! {
        section.conflicts[*part == Part::Conflicts].gaps[*part == Part::Gaps] {
            @if !heading.is_empty() { h2 dir="auto" { (line(heading)) } }
            @for block in blocks {
                @match block {
                    Block::Answer(text) => p.answer dir="auto" { (line(text)) },
                    Block::Paragraph(text) => p dir="auto" { (line(text)) },
                    Block::Quote(text) => blockquote dir="auto" { (line(text)) },
                    Block::List { first: None, items } => ul { (list(items)) },
                    Block::List { first: Some(first), items } => ol start=(first) { (list(items)) },
                    Block::Code(text) => pre { (text) },
                    Block::Chart(own) => (chart::render(own)),
                    Block::Table(rows) => div.wide { (table(rows)) },
                }
            }
        }
    }
}

fn list(items: &[Vec<Inline>]) -> Markup {
    html! { @for item in items { li dir="auto" { (line(item)) } } }
}

fn table(rows: &[Vec<Vec<Inline>>]) -> Markup {
    html! {
        table {
            thead { tr { @for cell in rows.iter().take(1).flatten() { th dir="auto" { (line(cell)) } } } }
            tbody {
                @for row in rows.iter().skip(1) {
                    tr {
                        @for cell in row.iter().take(1) { th scope="row" dir="auto" { (line(cell)) } }
                        @for cell in row.iter().skip(1) { td dir="auto" { (line(cell)) } }
                    }
                }
            }
        }
    }
}

fn line(inlines: &[Inline]) -> Markup {
    html! {
        @for (claim, is_reasoned) in claims(inlines) {
            @for inline in claim {
                @match inline {
                    Inline::Citation(id) => a.cite href={ "#cite-" (id) } aria-label={ "Citation " (id) } { (id) },
                    Inline::Dagger(sign) => span.dagger { (sign) },
                    Inline::Text(text, style) if style.is_code => code { (text) },
                    Inline::Text(text, style) if style.is_strong => strong { (text) },
                    Inline::Text(text, style) if style.is_aside => em class=(if is_reasoned { "label" } else { "note" }) { (text) },
                    Inline::Text(text, _) if is_reasoned && !text.trim().is_empty() => span.reasoned { (text) },
                    Inline::Text(text, _) => (text),
                }
            }
        }
    }
}

fn source(cited: &Cited) -> Markup {
    html! {
        h3 {
            @match cited.link() {
                Some(url) => a href=(url) rel="noopener noreferrer" { bdi { (cited.title()) } },
                None => bdi { (cited.title()) },
            }
            " " small { (cited.imprint()) }
        }
        ol.passages {
            @for citation in &cited.passages {
                li id={ "cite-" (citation.id) } {
                    a.cite href={ "#cite-" (citation.id) } { (citation.id) }
                    span dir="auto" { (cited.passage(citation)) }
                }
            }
        }
    }
}

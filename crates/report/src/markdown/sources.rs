//! The list of sources, and the definitions that make each citation a link.

use inquiro_evidence::{Source, Span};
use inquiro_text::shorten;

use super::Page;
use crate::escape::{escape, escape_url};
use crate::phrases::Phrases;

const MAX_QUOTE_CHARS: usize = 1000;

impl Page<'_> {
    pub(super) fn add_sources(&mut self) {
        let mut sources: Vec<(&Source, Vec<(usize, &Span)>)> = Vec::new();
        for (id, span) in (1..).zip(&self.numbering.spans) {
            match sources.iter_mut().find(|(source, _)| source.hash == span.source.hash) {
                Some((_, cited)) => cited.push((id, span)),
                None => sources.push((&span.source, vec![(id, span)])),
            }
        }
        let label = |(id, span): &(usize, &Span)| match span.page {
            Some(page) => format!("[{id}] {}", self.phrases.page(page)),
            None => format!("[{id}]"),
        };
        let item = |(source, cited): &(&Source, Vec<(usize, &Span)>)| {
            let quote = |own: &(usize, &Span)| {
                format!("\n  - {} “{}”", label(own), escape(&shorten(&own.1.as_read(), MAX_QUOTE_CHARS)))
            };
            source_line(source, self.phrases)
                + &match self.draft.is_quotations {
                    true => format!(": {}", Vec::from_iter(cited.iter().map(label)).join(", ")),
                    false => cited.iter().map(quote).collect(),
                }
        };
        let items = sources.iter().map(item).collect();
        let definitions =
            Vec::from_iter((1..).zip(&self.numbering.spans).map(|(id, span)| self.definition(id, span)));
        self.add_list("sources", items);
        self.blocks.extend((!definitions.is_empty()).then(|| definitions.join("\n")));
    }

    /// A web page has its address. A document has none, so its link leads to the list, and names it.
    fn definition(&self, id: usize, Span { source, page, .. }: &Span) -> String {
        if let Some(url) = web_address(source) {
            let page = page.filter(|_| !url.contains('#')).map(|page| format!("#page={page}"));
            return format!("[{id}]: {}{}", escape_url(url), page.unwrap_or_default());
        }
        let name =
            shorten(source.file().unwrap_or(&source.title), 80).replace(['"', '\\', '<', '>', '[', ']'], "");
        let page = page.map(|page| format!(", {}", self.phrases.page(page))).unwrap_or_default();
        format!("[{id}]: #{} \"{name}{page}\"", self.phrases.get("sources").to_lowercase())
    }
}

fn web_address(source: &Source) -> Option<&str> {
    source.url.as_deref().filter(|url| url.starts_with("https://") || url.starts_with("http://"))
}

fn source_line(source: &Source, phrases: &Phrases) -> String {
    let title = escape(&source.title);
    let named = match (web_address(source), &source.document_id) {
        (Some(url), _) => format!("[{title}]({})", escape_url(url)),
        (None, Some(id)) if id.rsplit_once('.').map_or(id.as_str(), |(stem, _)| stem) == source.title => {
            escape(id)
        }
        (None, Some(id)) if *id != source.title => format!("{title}, {}", escape(id)),
        (None, _) => title,
    };
    let snippet_note = source.is_snippet.then(|| format!(" ({})", phrases.get("snippet")));
    format!("{named}{}{}", imprint(source), snippet_note.unwrap_or_default())
}

pub(super) fn imprint(source: &Source) -> String {
    let known: Vec<String> = source
        .publisher
        .iter()
        .map(|name| escape(name))
        .chain(source.published.map(|date| date.to_string()))
        .chain(source.status.as_deref().map(escape))
        .collect();
    if known.is_empty() { String::new() } else { format!(" ({})", known.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_addresses_become_links() {
        let line = |url: &str| {
            source_line(
                &Source { title: "T".into(), url: Some(url.into()), ..Source::default() },
                Phrases::named("en"),
            )
        };
        assert_eq!(line("https://a.example/x_(y) z"), "[T](https://a.example/x_%28y%29%20z)");
        assert_eq!(line("javascript:alert(1)"), "T");
    }
}

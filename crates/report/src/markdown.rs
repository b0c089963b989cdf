//! The report as Markdown. Questions, titles, quotes and a model's words all stay text in it.

use std::sync::LazyLock;

use inquiro_evidence::{Row, Source, Span};
use inquiro_text::{pattern, shorten};
use regex::Regex;

use crate::escape::{escape, escape_url};
use crate::numbering::Numbering;
use crate::{ClaimKind, Draft, DraftClaim, JobSummary, Table};

const MAX_HEADING_CHARS: usize = 200;
const MAX_LISTED_QUOTE_CHARS: usize = 300;
const MAX_MISSES_SHOWN: usize = 10;
const CLAIMS_PER_PARAGRAPH: usize = 5;

static MARKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[0-9]+\]"));

pub(super) fn count_words(block: &str) -> usize {
    inquiro_text::count_words(&MARKS.replace_all(block, ""))
}

pub(super) fn opening(draft: &Draft, numbering: &mut Numbering) -> Vec<String> {
    let mut blocks = Vec::new();
    if let Some(answer) = &draft.answer {
        blocks.push(format!(
            "**Answer:** {}{} {}",
            escape(&answer.text),
            caveat(answer),
            marks(&numbering.cite(answer))
        ));
    }
    if draft.claims().next().is_none() {
        blocks.push(
            "Not found. No evidence that answers this question was found, so this report makes no claims."
                .into(),
        );
    }
    blocks.extend(paragraphs(&draft.summary, draft, numbering));
    blocks
}

pub(super) fn table(table: &Table) -> Vec<String> {
    // A bar ends a cell even inside a code span.
    let in_cell = |text: &str| escape(&text.replace('`', ""));
    let line = |label: &str, cells: Vec<String>| format!("| {} | {} |", in_cell(label), cells.join(" | "));
    let mut lines = vec![
        line("", table.columns.iter().map(|name| in_cell(name)).collect()),
        format!("|{}", "---|".repeat(table.columns.len() + 1)),
    ];
    for row in &table.rows {
        let cells = row.cells.iter().map(|cell| match &cell.text {
            Some(text) => format!("{} {}", in_cell(text), marks(&cell.citations)),
            None => "not found".into(),
        });
        lines.push(line(&row.label, cells.collect()));
    }
    let notes = table.notes.iter().map(|note| format!("*{}*", escape(&note.message)));
    [lines.join("\n")].into_iter().chain(notes).collect()
}

pub(super) fn sections(draft: &Draft, job: &JobSummary, numbering: &mut Numbering) -> Vec<String> {
    let mut blocks = Vec::new();
    let analysis = (!draft.analysis.is_empty()).then_some(("Analysis", &draft.analysis));
    let sections = draft.sections.iter().map(|section| (section.heading.as_str(), &section.claims));
    for (heading, claims) in sections.chain(analysis) {
        if !heading.is_empty() && heading != job.query {
            blocks.push(format!("## {}", escape(&shorten(heading, MAX_HEADING_CHARS))));
        }
        let first_source =
            claims.first().and_then(|claim| claim.spans().into_iter().next()).map(|span| span.source);
        match first_source.filter(|source| draft.is_quotations && source.title == heading) {
            Some(source) => {
                blocks.last_mut().into_iter().for_each(|heading| *heading += &imprint(&source));
                blocks.extend(quotations(claims, Some(source), numbering));
            }
            None => blocks.extend(paragraphs(claims, draft, numbering)),
        }
    }
    blocks
}

/// The title, `body`, and what follows it.
pub(super) fn render(
    body: Vec<String>,
    draft: &Draft,
    job: &JobSummary,
    numbering: &mut Numbering,
) -> String {
    let mut blocks = vec![format!("# {}", escape(&shorten(job.query, MAX_HEADING_CHARS)))];
    blocks.extend(body);
    blocks.extend((!job.disagreements.is_empty()).then(|| "## Conflicts".into()));
    for disagreement in &job.disagreements {
        blocks.push(escape(&disagreement.notice().message));
        for finding in &disagreement.findings {
            let quotes = finding.spans.iter().map(|span| {
                format!(
                    "“{}” ({})",
                    escape(&said(span)),
                    escape(&span.source.title)
                        + &imprint(&Source { status: span.source.status.clone(), ..Source::default() })
                )
            });
            blocks.push(format!(
                "> {} {}",
                quotes.collect::<Vec<_>>().join(" "),
                marks(&numbering.cite_all(&[finding]))
            ));
        }
    }
    blocks.extend(list("Gaps", job.gaps.iter().map(|gap| &gap.message)));
    blocks.extend(misses(job, numbering));
    blocks.extend(list("Notes", job.notes.iter().map(|note| &note.message)));
    if !numbering.spans.is_empty() {
        blocks.extend(["## Sources".into(), source_list(&numbering.spans, !draft.is_quotations)]);
    }
    blocks.extend(list("Pages that could not be read", job.unread.iter().map(|page| &page.message)));
    blocks.extend(["---".into(), footer(draft, job)]);
    blocks.join("\n\n") + "\n"
}

fn misses(job: &JobSummary, numbering: &mut Numbering) -> Vec<String> {
    let mut blocks = Vec::from_iter((!job.misses.is_empty()).then(|| "## What was searched".to_owned()));
    for miss in job.misses.iter().take(MAX_MISSES_SHOWN) {
        let quoted = |text: &String| format!("“{}”", escape(&shorten(text, MAX_HEADING_CHARS)));
        let about = if miss.question == job.query {
            "Searched".into()
        } else {
            format!("For {}, searched", quoted(&miss.question))
        };
        let lead =
            if miss.nearest.is_empty() { "" } else { " These passages came nearest, and are not an answer:" };
        blocks.push(format!(
            "{about} for {}.{lead}",
            miss.searched.iter().map(quoted).collect::<Vec<_>>().join(", ")
        ));
        let mut item = |span: &Span| {
            let page = span.page.map(|page| format!(", p. {page}")).unwrap_or_default();
            let (place, words) =
                (escape(&span.context()), escape(&shorten(&span.as_read(), MAX_LISTED_QUOTE_CHARS)));
            format!("- {place}{page}: “{words}” {}", marks(&numbering.cite_spans(vec![span.clone()])))
        };
        blocks.extend(
            (!miss.nearest.is_empty())
                .then(|| miss.nearest.iter().map(&mut item).collect::<Vec<_>>().join("\n")),
        );
    }
    blocks
}

fn list<'a>(heading: &str, items: impl Iterator<Item = &'a String>) -> Vec<String> {
    let lines: Vec<String> = items.map(|item| format!("- {}", escape(item))).collect();
    if lines.is_empty() { vec![] } else { vec![format!("## {heading}"), lines.join("\n")] }
}

fn paragraphs(claims: &[DraftClaim], draft: &Draft, numbering: &mut Numbering) -> Vec<String> {
    if draft.is_quotations {
        return quotations(claims, None, numbering);
    }
    let mut sentence = |claim: &DraftClaim| {
        format!("{}{}{} {}", escape(&claim.text), label(claim), caveat(claim), marks(&numbering.cite(claim)))
    };
    // Paragraphs of even length, so that the last is not one stray sentence.
    let size = claims.len().div_ceil(claims.len().div_ceil(CLAIMS_PER_PARAGRAPH).max(1)).max(1);
    claims.chunks(size).map(|claims| claims.iter().map(&mut sentence).collect::<Vec<_>>().join(" ")).collect()
}

/// It follows the sentence, so that a run of conclusions still reads as an argument.
fn label(claim: &DraftClaim) -> String {
    let sum = claim.calculation.iter().map(|own| format!(": {}", escape(&own.expression)));
    let assumed =
        (!claim.assumptions.is_empty()).then(|| format!(", assuming {}", escape(&claim.assumptions)));
    match claim.kind {
        ClaimKind::Fact => String::new(),
        kind => format!(" *({kind}{})*", sum.chain(assumed).collect::<String>()),
    }
}

fn caveat(claim: &DraftClaim) -> String {
    claim.caveat().map(|caveat| format!(" *({})*", escape(&caveat.message))).unwrap_or_default()
}

fn said(span: &Span) -> String {
    span.row.as_ref().map_or_else(|| span.quote.clone(), Row::text)
}

/// Block quotes, each run of them under the name of its source unless that is already the `current` one.
fn quotations(claims: &[DraftClaim], mut current: Option<Source>, numbering: &mut Numbering) -> Vec<String> {
    let mut blocks = Vec::new();
    for claim in claims {
        let source = claim.spans().into_iter().next().map(|span| span.source);
        if let Some(source) = source.as_ref().filter(|source| Some(*source) != current.as_ref()) {
            blocks.push(format!("**{}**{}", escape(&source.title), imprint(source)));
        }
        current = source;
        blocks.push(format!("> {}{} {}", escape(&claim.text), label(claim), marks(&numbering.cite(claim))));
    }
    blocks
}

fn source_list(spans: &[Span], with_quotes: bool) -> String {
    let mut sources: Vec<(&Source, Vec<(usize, &Span)>)> = Vec::new();
    for (id, span) in (1..).zip(spans) {
        match sources.iter_mut().find(|(source, _)| source.hash == span.source.hash) {
            Some((_, cited)) => cited.push((id, span)),
            None => sources.push((&span.source, vec![(id, span)])),
        }
    }
    let label = |(id, span): &(usize, &Span)| match span.page {
        Some(page) => format!("[{id}] p. {page}"),
        None => format!("[{id}]"),
    };
    let mut lines = Vec::new();
    for (source, cited) in sources {
        if with_quotes {
            lines.push(format!("- {}", source_line(source)));
            lines.extend(cited.iter().map(|citation| {
                format!(
                    "  - {} “{}”",
                    label(citation),
                    escape(&shorten(&said(citation.1), MAX_LISTED_QUOTE_CHARS))
                )
            }));
        } else {
            lines.push(format!(
                "- {}: {}",
                source_line(source),
                cited.iter().map(label).collect::<Vec<_>>().join(", ")
            ));
        }
    }
    lines.join("\n")
}

fn source_line(source: &Source) -> String {
    let title = escape(&source.title);
    let web_address =
        source.url.as_deref().filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    let named = match (web_address, &source.document_id) {
        (Some(url), _) => format!("[{title}]({})", escape_url(url)),
        (None, Some(id)) if id.rsplit_once('.').map_or(id.as_str(), |(stem, _)| stem) == source.title => {
            escape(id)
        }
        (None, Some(id)) if *id != source.title => format!("{title}, {}", escape(id)),
        (None, _) => title,
    };
    let snippet_note = if source.is_snippet { " (search snippet only)" } else { "" };
    format!("{named}{}{snippet_note}", imprint(source))
}

fn imprint(source: &Source) -> String {
    let known: Vec<String> = source
        .publisher
        .iter()
        .map(|name| escape(name))
        .chain(source.published.map(|date| date.to_string()))
        .chain(source.status.as_deref().map(escape))
        .collect();
    if known.is_empty() { String::new() } else { format!(" ({})", known.join(", ")) }
}

fn footer(draft: &Draft, job: &JobSummary) -> String {
    let method =
        if draft.is_quotations { ", which quotes the passages that best match the question" } else { "" };
    let thin = if job.is_thin { ", as the report is short" } else { "" };
    let removed = match draft.removed.len() {
        0 => String::new(),
        count => format!(" Claims removed because they failed their checks: {count}."),
    };
    format!(
        "Written by the {} analyst{method}. Coverage {:.0}%, confidence {}{thin}. Research stopped because {}.{removed}",
        job.analyst,
        job.coverage * 100.0,
        job.confidence,
        job.stop_reason.in_words(),
    )
}

fn marks(ids: &[usize]) -> String {
    ids.iter().map(|id| format!("[{id}]")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_addresses_become_links() {
        let line = |url: &str| {
            source_line(&Source { title: "T".into(), url: Some(url.into()), ..Source::default() })
        };
        assert_eq!(line("https://a.example/x_(y) z"), "[T](https://a.example/x_%28y%29%20z)");
        assert_eq!(line("javascript:alert(1)"), "T");
    }
}

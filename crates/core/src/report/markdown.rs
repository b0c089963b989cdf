//! The report as Markdown. Questions, titles, quotes and a model's words all stay text in it.

use super::{Circumstances, ClaimKind, Draft, DraftClaim, Numbering, Section};
use crate::evidence::{Source, Span};
use crate::text::{one_line, shorten};

const MAX_HEADING_CHARS: usize = 200;
const MAX_LISTED_QUOTE_CHARS: usize = 300;
const CLAIMS_PER_PARAGRAPH: usize = 5;

pub(super) fn render(draft: &Draft, job: &Circumstances, numbering: &mut Numbering) -> String {
    let mut blocks = vec![format!("# {}", escape(&shorten(job.query, MAX_HEADING_CHARS)))];
    if let Some(answer) = &draft.answer {
        blocks.push(format!("**Answer:** {} {}", escape(&answer.text), marks(&numbering.cite(answer))));
    }
    if draft.claims().next().is_none() {
        blocks
            .push("No evidence that answers this question was found, so this report makes no claims.".into());
    }
    for section in &draft.sections {
        if !section.heading.is_empty() && section.heading != job.query {
            blocks.push(format!("## {}", escape(&shorten(&section.heading, MAX_HEADING_CHARS))));
        }
        blocks.extend(if draft.is_quotations {
            quotations(section, numbering)
        } else {
            prose(section, numbering)
        });
    }
    blocks.extend((!job.disagreements.is_empty()).then(|| "## Conflicts".into()));
    for disagreement in &job.disagreements {
        blocks.push(escape(&disagreement.notice().message));
        for finding in &disagreement.findings {
            let quotes = finding
                .spans
                .iter()
                .map(|span| format!("“{}” ({})", escape(&span.quote), escape(&span.source.title)));
            blocks.push(format!(
                "> {} {}",
                quotes.collect::<Vec<_>>().join(" "),
                marks(&numbering.cite_all(&[finding]))
            ));
        }
    }
    if !job.gaps.is_empty() {
        let lines: Vec<String> = job.gaps.iter().map(|gap| format!("- {}", escape(&gap.message))).collect();
        blocks.extend(["## Gaps".into(), lines.join("\n")]);
    }
    if !numbering.spans.is_empty() {
        blocks.extend(["## Sources".into(), source_list(&numbering.spans, !draft.is_quotations)]);
    }
    if !job.unread.is_empty() {
        let lines: Vec<String> =
            job.unread.iter().map(|page| format!("- {}", escape(&page.message))).collect();
        blocks.extend(["## Pages that could not be read".into(), lines.join("\n")]);
    }
    blocks.extend(["---".into(), footer(draft, job)]);
    blocks.join("\n\n") + "\n"
}

fn prose(section: &Section, numbering: &mut Numbering) -> Vec<String> {
    let mut sentence = |claim: &DraftClaim| {
        let label = match claim.kind {
            ClaimKind::Fact => "",
            ClaimKind::Inference => "*Inference:* ",
            ClaimKind::Estimate => "*Estimate:* ",
            ClaimKind::Judgement => "*Judgement:* ",
        };
        format!("{label}{} {}", escape(&claim.text), marks(&numbering.cite(claim)))
    };
    let paragraphs = section.claims.chunks(CLAIMS_PER_PARAGRAPH);
    paragraphs.map(|claims| claims.iter().map(&mut sentence).collect::<Vec<_>>().join(" ")).collect()
}

/// Block quotes, each run of them under the name of its source.
fn quotations(section: &Section, numbering: &mut Numbering) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut current = None;
    for claim in &section.claims {
        let source = claim.spans().into_iter().next().map(|span| span.source);
        if let Some(source) = source.as_ref().filter(|source| Some(*source) != current.as_ref()) {
            blocks.push(format!("**{}**{}", escape(&source.title), date_note(source)));
        }
        current = source;
        blocks.push(format!("> {} {}", escape(&claim.text), marks(&numbering.cite(claim))));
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
                    escape(&shorten(&citation.1.quote, MAX_LISTED_QUOTE_CHARS))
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
    format!("{named}{}{snippet_note}", date_note(source))
}

fn date_note(source: &Source) -> String {
    source.published.map(|date| format!(" ({date})")).unwrap_or_default()
}

fn footer(draft: &Draft, job: &Circumstances) -> String {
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

fn escape_url(url: &str) -> String {
    let encode = |c: char| match c {
        '(' | ')' | '<' | '>' | '\\' | '"' | '`' | '\0'..=' ' | '\u{7f}' => format!("%{:02X}", c as u32),
        _ => c.to_string(),
    };
    url.chars().map(encode).collect()
}

/// Markdown that shows `text` on one line. Only simple code spans keep their meaning.
fn escape(text: &str) -> String {
    let line = one_line(text);
    let pieces: Vec<&str> = line.split('`').collect();
    let has_code_spans =
        pieces.len() % 2 == 1 && pieces[1..].iter().rev().skip(1).all(|piece| !piece.is_empty());
    let escaped = if has_code_spans {
        let piece = |(index, piece): (usize, &&str)| {
            if index % 2 == 1 { format!("`{piece}`") } else { escape_inline(piece) }
        };
        pieces.iter().enumerate().map(piece).collect()
    } else {
        escape_inline(&line)
    };
    escape_block_marker(escaped)
}

fn escape_inline(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '&' => after.split(' ').next().is_some_and(|word| word.contains(';')),
            '#' => after.is_empty(),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(c);
    }
    escaped
}

fn escape_block_marker(mut line: String) -> String {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.len() - after_digits.len();
    let starts_list = digits > 0 && (after_digits.starts_with(". ") || after_digits.starts_with(") "));
    if starts_list || line.starts_with(['#', '>', '-', '+', '=']) {
        line.insert(digits, '\\');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        for (text, expected) in [
            ("![x](http://a) <img src=x>", r"!\[x\](http://a) \<img src=x>"),
            ("# one\n\n- two\u{1b}", r"\# one - two"),
            ("1984. A *year* [1]", r"1984\. A \*year\* \[1\]"),
            ("`Vec<T>` in snake_case & _more_", r"`Vec<T>` in snake_case & \_more\_"),
            ("``` <b> `", r"\`\`\` \<b> \`"),
            (r"\`<b>`", r"\\`<b>`"),
            ("`a``<b>`", r"\`a\`\`\<b>\`"),
        ] {
            assert_eq!(escape(text), expected);
        }
    }

    #[test]
    fn only_web_addresses_become_links() {
        let line = |url: &str| {
            source_line(&Source { title: "T".into(), url: Some(url.into()), ..Source::default() })
        };
        assert_eq!(line("https://a.example/x_(y) z"), "[T](https://a.example/x_%28y%29%20z)");
        assert_eq!(line("javascript:alert(1)"), "T");
    }
}

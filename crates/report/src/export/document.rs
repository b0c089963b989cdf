//! A report's Markdown, read back into the few shapes that it is made of. None of them can hold markup or an image.

use std::ops::Range;

use inquiro_text::{one_line, readable};
use pulldown_cmark::{BrokenLink, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::markdown::{CHARTS, INFERRED, JUDGED};
use crate::phrases::Phrases;
use crate::{Chart, Citation, ClaimKind, Report, SourceInfo};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Style {
    pub is_strong: bool,
    /// A label or a caveat. Only code writes these, since all other text is escaped.
    pub is_aside: bool,
    pub is_code: bool,
}

#[derive(Debug, PartialEq)]
pub enum Inline {
    Text(String, Style),
    Citation(usize),
    /// The sign after a claim that is reasoned.
    Dagger(char),
}

pub type Line = Vec<Inline>;

pub enum Block<'a> {
    Answer(Line),
    Paragraph(Line),
    Quote(Line),
    List {
        /// The number of its first item, if they are numbered.
        first: Option<u64>,
        items: Vec<Line>,
    },
    Chart(&'a Chart),
    Code(String),
    /// The first row is the header.
    Table(Vec<Vec<Line>>),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Part {
    #[default]
    Body,
    Conflicts,
    Gaps,
}

#[derive(Default)]
pub struct Section<'a> {
    pub part: Part,
    pub heading: Line,
    pub blocks: Vec<Block<'a>>,
}

/// A source with the passages that are cited from it, in full.
pub struct Cited<'a> {
    source: &'a SourceInfo,
    phrases: &'static Phrases,
    /// A report of release 1 exports as it always did, with its quotes' own marks.
    keeps_marks: bool,
    pub passages: Vec<&'a Citation>,
}

#[derive(Default)]
pub struct Document<'a> {
    pub language: &'a str,
    pub title: Line,
    pub sections: Vec<Section<'a>>,
    pub sources_heading: &'a str,
    pub sources: Vec<Cited<'a>>,
    pub footer: Line,
}

impl<'a> Document<'a> {
    pub fn of(report: &'a Report) -> Self {
        let phrases = Phrases::named(&report.language);
        let mut document = Self::read(report, phrases);
        // A person's outline may use these headings too, but the report's own come last.
        let last = |heading: &str| {
            document.sections.iter().rposition(|own| plain(&own.heading) == phrases.get(heading))
        };
        let (conflicts, gaps, sources) = (last("conflicts_heading"), last("gaps"), last("sources"));
        for (at, part) in [
            (conflicts.filter(|_| !report.conflicts.is_empty()), Part::Conflicts),
            (gaps.filter(|_| !report.gaps.is_empty()), Part::Gaps),
        ] {
            at.into_iter().for_each(|at| document.sections[at].part = part);
        }
        if let Some(at) = sources.filter(|_| !report.citations.is_empty()) {
            document.sections.remove(at);
        }
        let cited = |source: &'a SourceInfo| {
            let passages = report.citations.iter().filter(|own| own.quotation.source_id == source.id);
            Some(Cited {
                source,
                phrases,
                keeps_marks: report.title.is_empty(),
                passages: passages.collect(),
            })
            .filter(|cited| !cited.passages.is_empty())
        };
        let sources = report.sources.iter().filter_map(cited).collect();
        Self { language: &report.language, sources_heading: phrases.get("sources"), sources, ..document }
    }

    fn read(report: &'a Report, phrases: &Phrases) -> Self {
        let (markdown, mut tables, mut fence, mut first) = (report.markdown.as_str(), 0, None, None);
        let is_answer = |line: &Line| matches!(line.first(), Some(Inline::Text(text, style)) if style.is_strong && text == phrases.get("answer"));
        let (mut document, mut section) = (Self::default(), Section::default());
        let (mut line, mut lines, mut rows, mut style) = (Line::new(), vec![], vec![], Style::default());
        let (mut is_quote, mut is_footer, mut is_marks) = (false, false, false);
        for (event, range) in events(markdown) {
            match event {
                Event::Start(Tag::Link { .. }) => {
                    let marks = markdown[range].split(['[', ']']).filter_map(|id| id.parse().ok());
                    if let [.., Inline::Citation(_) | Inline::Dagger(_), Inline::Text(space, _)] = &line[..]
                        && space == " "
                    {
                        line.pop();
                    }
                    line.extend(marks.map(Inline::Citation));
                    is_marks = true;
                }
                Event::End(TagEnd::Link) => is_marks = false,
                Event::Start(Tag::CodeBlock(kind)) => fence = Some(kind),
                Event::Text(text) if is_footer || fence.is_some() => push_text(&mut line, &text, style),
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) if !is_marks => {
                    push_prose(&mut line, &text, style)
                }
                Event::Code(text) => push_text(&mut line, &text, Style { is_code: true, ..style }),
                Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => style.is_strong ^= true,
                Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => style.is_aside ^= true,
                Event::Start(Tag::BlockQuote(_)) | Event::End(TagEnd::BlockQuote(_)) => is_quote ^= true,
                Event::Start(Tag::List(own)) => first = own,
                Event::Rule => is_footer = true,
                Event::End(end) => {
                    let line = std::mem::take(&mut line);
                    match end {
                        TagEnd::Heading(HeadingLevel::H1) => document.title = line,
                        TagEnd::Heading(_) => {
                            let next = Section { heading: line, ..Section::default() };
                            document.sections.push(std::mem::replace(&mut section, next));
                        }
                        TagEnd::Item | TagEnd::TableCell => lines.push(line),
                        TagEnd::TableHead | TagEnd::TableRow => rows.push(std::mem::take(&mut lines)),
                        TagEnd::Table => {
                            section.blocks.push(Block::Table(std::mem::take(&mut rows)));
                            tables += 1;
                        }
                        TagEnd::List(_) => {
                            section.blocks.push(Block::List { first, items: std::mem::take(&mut lines) })
                        }
                        TagEnd::CodeBlock if fence.take() == Some(CodeBlockKind::Fenced(CHARTS.into())) => {
                            let charts = report.charts.iter().filter(|chart| chart.table + 1 == tables);
                            section.blocks.extend(charts.map(Block::Chart));
                        }
                        TagEnd::CodeBlock => section.blocks.push(Block::Code(plain(&line))),
                        _ if is_footer => document.footer = line,
                        _ if is_quote => section.blocks.push(Block::Quote(line)),
                        _ if is_answer(&line) => section.blocks.push(Block::Answer(line)),
                        _ => section.blocks.push(Block::Paragraph(line)),
                    }
                }
                _ => {}
            }
        }
        document.sections.push(section);
        document.sections.retain(|section| !section.blocks.is_empty());
        document
    }
}

/// Every bracket that is not escaped is a citation's mark or a link of the source list, and is read as a link.
fn events(markdown: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let as_link = |_: BrokenLink| Some(("".into(), "".into()));
    Parser::new_with_broken_link_callback(markdown, Options::ENABLE_TABLES, Some(as_link)).into_offset_iter()
}

/// Where each mark such as `[3]` stands before the source list, in code points, and its number.
pub fn citation_marks(Report { markdown, language, .. }: &Report) -> Vec<(Range<usize>, usize)> {
    let heading = format!("\n## {}\n", Phrases::named(language).get("sources"));
    let body = markdown.rsplit_once(&heading).map_or(markdown.as_str(), |(body, _)| body);
    let (mut marks, mut bytes, mut chars) = (Vec::new(), 0, 0);
    for (_, link) in events(body).filter(|(event, _)| matches!(event, Event::Start(Tag::Link { .. }))) {
        chars += body[bytes..link.start].chars().count();
        for mark in body[link.clone()].split_inclusive(']') {
            let end = chars + mark.chars().count();
            marks.extend(mark.trim_matches(['[', ']']).parse().ok().map(|id| (chars..end, id)));
            chars = end;
        }
        bytes = link.end;
    }
    marks
}

fn push_prose(line: &mut Line, text: &str, style: Style) {
    for piece in text.split_inclusive([INFERRED, JUDGED]) {
        let dagger = piece.chars().next_back().filter(|last| [INFERRED, JUDGED].contains(last));
        push_text(line, &piece[..piece.len() - dagger.map_or(0, char::len_utf8)], style);
        line.extend(dagger.map(Inline::Dagger));
    }
}

fn push_text(line: &mut Line, text: &str, style: Style) {
    match line.last_mut() {
        Some(Inline::Text(earlier, same)) if *same == style => *earlier += text,
        _ => line.push(Inline::Text(text.into(), style)),
    }
}

pub fn plain(line: &[Inline]) -> String {
    line.iter().map(|inline| if let Inline::Text(text, _) = inline { text.as_str() } else { "" }).collect()
}

/// Each claim of a line, up to the end of its marks, and whether it is labelled in words as reasoned, as in release 1.
pub fn claims(line: &[Inline]) -> impl Iterator<Item = (&[Inline], bool)> {
    let is_label = |inline: &Inline| {
        let kinds = [ClaimKind::Inference, ClaimKind::Estimate, ClaimKind::Judgement];
        matches!(inline, Inline::Text(text, Style { is_aside: true, .. })
            if kinds.iter().any(|kind| text.starts_with(&format!("({kind}"))))
    };
    line.chunk_by(|a, b| !matches!((a, b), (Inline::Citation(_), Inline::Text(..))))
        .map(move |claim| (claim, claim.iter().any(is_label)))
}

impl Cited<'_> {
    pub fn title(&self) -> String {
        one_line(&self.source.title)
    }

    /// Only a web address, in the form that a browser would send.
    pub fn link(&self) -> Option<String> {
        let url = url::Url::parse(self.source.url.as_deref()?).ok()?;
        ["http", "https"].contains(&url.scheme()).then(|| url.into())
    }

    /// All that tells it from other sources on paper, where a link cannot be followed.
    pub fn imprint(&self) -> String {
        let SourceInfo { title, document_id, publisher, published, is_snippet, .. } = self.source;
        let known = [
            publisher.clone(),
            published.map(|date| date.to_string()),
            self.link().or(document_id.clone().filter(|id| id != title)),
            is_snippet.then(|| self.phrases.get("snippet").into()),
        ];
        one_line(&known.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    pub fn passage(&self, Citation { quotation, .. }: &Citation) -> String {
        let page = quotation.page.map(|page| format!(" ({})", self.phrases.page(page))).unwrap_or_default();
        let words = quotation.row.as_ref().unwrap_or(&quotation.quote);
        format!(
            "“{}”{page}",
            if self.keeps_marks { one_line(words) } else { readable(words).replace('`', "") }
        )
    }
}

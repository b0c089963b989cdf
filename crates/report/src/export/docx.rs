//! A Word document, with real headings, lists and tables, and citations that jump to their passages.

use std::io::Cursor;

use docx_rs::{
    AbstractNumbering, Docx, Hyperlink, HyperlinkType, IndentLevel, Level, LevelJc, LevelText, LineSpacing,
    NumberFormat, Numbering, NumberingId, Paragraph, Run, RunFonts, Shading, SpecialIndentType, Start, Style,
    StyleType, Table, TableCell, TableCellMargins, TableRow, WidthType,
};

use super::document::{Block, Cited, Document, Inline, Part, claims, plain};
use crate::Chart;

const ACCENT: &str = "3453D1";
const MUTED: &str = "5D6472";
const REASONED: &str = "7038B8";
const BULLETS: usize = 2;
/// In twentieths of a point, between the default margins of A4.
const TEXT_WIDTH: usize = 8500;
const INDENT: i32 = 480;

pub fn render(document: &Document) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut docx = with_styles().add_paragraph(paragraph("Title", &document.title));
    for section in &document.sections {
        if !section.heading.is_empty() {
            let style = if section.part == Part::Body { "Heading1" } else { "Caution" };
            docx = docx.add_paragraph(paragraph(style, &section.heading).keep_next(true));
        }
        docx = section.blocks.iter().fold(docx, add_block);
    }
    if !document.sources.is_empty() {
        docx =
            docx.add_paragraph(styled("Heading1", "").add_run(run(document.sources_heading)).keep_next(true));
    }
    let docx =
        document.sources.iter().fold(docx, add_source).add_paragraph(paragraph("Colophon", &document.footer));
    let mut bytes = Cursor::new(Vec::new());
    docx.build().pack(&mut bytes)?;
    Ok(bytes.into_inner())
}

fn fonts(name: &str) -> RunFonts {
    RunFonts::new().ascii(name).hi_ansi(name)
}

fn with_styles() -> Docx {
    let style = |id: &str, name: &str, before, after| {
        let spacing = LineSpacing::new().before(before).after(after);
        Style::new(id, StyleType::Paragraph).name(name).based_on("Normal").line_spacing(spacing)
    };
    let hanging = Some(SpecialIndentType::Hanging(INDENT));
    let styles = [
        style("Title", "Title", 0, 240).size(36).bold(),
        style("Heading1", "heading 1", 320, 100).size(28).bold().outline_lvl(0),
        style("Caution", "Caution", 320, 100).size(28).bold().outline_lvl(0).color("8F5A00"),
        style("Heading2", "heading 2", 200, 60).outline_lvl(1),
        style("BodyText", "Body Text", 60, 140),
        style("Answer", "Answer", 60, 200).size(26),
        style("Quote", "Quote", 60, 120).indent(Some(INDENT), None, None, None),
        style("Cell", "Cell", 40, 40).size(20),
        style("ChartTitle", "Chart Title", 200, 40).size(20).bold(),
        style("Passage", "Passage", 0, 60).size(20).indent(Some(INDENT), hanging, None, None),
        style("Colophon", "Colophon", 400, 0).size(18).color(MUTED),
    ];
    let docx = Docx::new().default_fonts(fonts("Calibri")).default_size(22);
    styles.into_iter().fold(with_numbering(docx, BULLETS, 1, "bullet", "•"), Docx::add_style)
}

fn with_numbering(docx: Docx, id: usize, first: usize, format: &str, text: &str) -> Docx {
    let level = Level::new(
        0,
        Start::new(first),
        NumberFormat::new(format),
        LevelText::new(text),
        LevelJc::new("left"),
    );
    let level = level.indent(Some(INDENT), Some(SpecialIndentType::Hanging(INDENT)), None, None);
    docx.add_abstract_numbering(AbstractNumbering::new(id).add_level(level))
        .add_numbering(Numbering::new(id, id))
}

/// XML has no way to write the two non-characters, and Word refuses a file that holds one.
fn run(text: &str) -> Run {
    Run::new().add_text(text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

/// An empty paragraph that runs in the direction of `text`, which Word does not work out by itself.
fn styled(style: &str, text: &str) -> Paragraph {
    let mut paragraph = Paragraph::new().style(style);
    if text.chars().find(|c| c.is_alphabetic()).is_some_and(|c| matches!(c, '\u{0590}'..='\u{08ff}')) {
        paragraph.property = paragraph.property.bidi(true);
    }
    paragraph
}

fn paragraph(style: &str, line: &[Inline]) -> Paragraph {
    let inlines =
        claims(line).flat_map(|(claim, is_reasoned)| claim.iter().map(move |inline| (inline, is_reasoned)));
    inlines.fold(styled(style, &plain(line)), |paragraph, (inline, is_reasoned)| match inline {
        Inline::Citation(id) => paragraph.add_hyperlink(
            Hyperlink::new(bookmark(*id), HyperlinkType::Anchor)
                .add_run(run(&format!("[{id}]")).color(ACCENT)),
        ),
        Inline::Dagger(sign) => paragraph.add_run(run(&sign.to_string()).color(REASONED)),
        Inline::Text(text, style) => paragraph.add_run(match run(text) {
            run if style.is_code => run.fonts(fonts("Consolas")),
            run if style.is_strong => run.bold(),
            run if style.is_aside => run.italic().color(if is_reasoned { REASONED } else { MUTED }),
            run => run,
        }),
    })
}

fn bookmark(citation: usize) -> String {
    format!("cite_{citation}")
}

fn add_block(docx: Docx, block: &Block) -> Docx {
    match block {
        Block::Answer(line) => docx.add_paragraph(paragraph("Answer", line)),
        Block::Paragraph(line) => docx.add_paragraph(paragraph("BodyText", line)),
        Block::Quote(line) => docx.add_paragraph(paragraph("Quote", line)),
        Block::List { first, items } => {
            // Each numbered list has a count of its own.
            let id = first.map_or(BULLETS, |_| BULLETS + docx.numberings.numberings.len());
            let docx = first
                .iter()
                .fold(docx, |docx, first| with_numbering(docx, id, *first as usize, "decimal", "%1."));
            let item =
                |item| paragraph("BodyText", item).numbering(NumberingId::new(id), IndentLevel::new(0));
            items.iter().map(Vec::as_slice).map(item).fold(docx, Docx::add_paragraph)
        }
        Block::Code(text) => text.lines().fold(docx, |docx, line| {
            docx.add_paragraph(styled("Cell", "").add_run(run(line).fonts(fonts("Consolas"))))
        }),
        Block::Chart(chart) => add_chart(docx, chart),
        Block::Table(rows) => {
            let columns = rows.first().map_or(1, Vec::len).max(1);
            let row = |(at, cells): (usize, &Vec<Vec<Inline>>)| {
                let cell = |line: &Vec<Inline>| {
                    let cell = TableCell::new()
                        .add_paragraph(paragraph("Cell", line))
                        .width(TEXT_WIDTH / columns, WidthType::Dxa);
                    if at == 0 { cell.shading(Shading::new().fill("E8EBF7")) } else { cell }
                };
                TableRow::new(cells.iter().map(cell).collect()).cant_split()
            };
            let table =
                Table::new(rows.iter().enumerate().map(row).collect())
                    .set_grid(vec![TEXT_WIDTH / columns; columns]);
            docx.add_table(
                table
                    .width(TEXT_WIDTH, WidthType::Dxa)
                    .margins(TableCellMargins::new().margin(20, 100, 20, 100)),
            )
        }
    }
}

/// In characters, since Word's own charts need a spreadsheet inside the file.
fn add_chart(docx: Docx, chart: &Chart) -> Docx {
    let widths = [TEXT_WIDTH / 4, TEXT_WIDTH * 3 / 4];
    chart.series.iter().fold(docx, |docx, series| {
        let row = |(label, point): (&String, &crate::Point)| {
            let bar = run(&chart.text_bar(point)).fonts(fonts("Consolas")).color(ACCENT);
            let figure = styled("Cell", "").add_run(bar).add_run(run(&format!(" {}", point.text)));
            let cells = [styled("Cell", label).add_run(run(label)), figure].into_iter().zip(widths);
            TableRow::new(
                cells
                    .map(|(own, width)| TableCell::new().add_paragraph(own).width(width, WidthType::Dxa))
                    .collect(),
            )
        };
        let bars = Table::without_borders(chart.labels.iter().zip(&series.points).map(row).collect());
        docx.add_paragraph(styled("ChartTitle", &series.name).add_run(run(&series.name)).keep_next(true))
            .add_table(bars.set_grid(widths.into()))
    })
}

fn add_source(docx: Docx, cited: &Cited) -> Docx {
    let (heading, title) = (styled("Heading2", &cited.title()).keep_next(true), run(&cited.title()).bold());
    let heading = match cited.link() {
        Some(url) => {
            heading.add_hyperlink(Hyperlink::new(url, HyperlinkType::External).add_run(title.color(ACCENT)))
        }
        None => heading.add_run(title),
    };
    let docx =
        docx.add_paragraph(heading.add_run(run(&format!(" {}", cited.imprint())).color(MUTED).size(18)));
    cited.passages.iter().fold(docx, |docx, citation| {
        let (id, text) = (citation.id, cited.passage(citation));
        let number = run(&format!("[{id}]")).color(ACCENT).add_tab();
        let marked = styled("Passage", &text)
            .add_bookmark_start(id, bookmark(id))
            .add_run(number)
            .add_bookmark_end(id);
        docx.add_paragraph(marked.add_run(run(&text)))
    })
}

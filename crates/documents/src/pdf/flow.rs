//! A page's lines and tables in reading order, which the parser's layout gives.

use std::collections::HashSet;
use std::sync::LazyLock;

use inquiro_text::{one_line, pattern};
use pdfboss_output::{BBox, Block, Cell};
use pdfboss_text::{ReadingOrder, Rect, Ruling};
use regex::Regex;

use super::columns;
use super::page::Page;
use super::run::Run;
use super::tables::{self, Header, Table};

static TWO_FIGURES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\W*[0-9][0-9.,]*[)%]* \W*[0-9][0-9.,]*[^\p{L}]*$"));

pub(super) enum Item {
    Line(TextLine),
    Table(Table),
}

#[derive(Clone)]
pub(super) struct TextLine {
    pub text: String,
    pub x0: f32,
    pub x1: f32,
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
    pub starts_block: bool,
    /// Of its block, at which its lines wrap.
    pub width: f32,
}

pub(super) fn items(page: &Page) -> Vec<Item> {
    let mut items: Vec<Item> =
        columns::regions(page.runs.iter().collect()).iter().flat_map(|runs| of_region(runs, page)).collect();
    for turn in [0, 90, 180, 270] {
        let blocks = layout(page.turned.iter().filter(|run| run.turn == turn), &[]);
        items.extend(blocks.into_iter().flat_map(|block| of_block(block, &[])));
    }
    items
}

fn of_region(runs: &[&Run], page: &Page) -> Vec<Item> {
    let runs = || runs.iter().copied();
    let mut found = tables::find(runs(), &page.rulings);
    let mut blocks = layout(runs(), &page.rulings);
    let mut tables = Vec::new();
    if !found.is_empty() {
        // The parser knows ruled grids better, and the prose of a neighbouring column is no part of a table.
        let others: Vec<Rect> =
            blocks.iter().flat_map(|block| not_for_figures(block, page, &found)).collect();
        if !others.is_empty() {
            found =
                tables::find(runs().filter(|run| !others.iter().any(|area| run.is_in(area))), &page.rulings);
        }
        let taken: HashSet<usize> = found.iter().flat_map(|(_, runs)| runs).map(|run| run.order).collect();
        blocks = layout(runs().filter(|run| !taken.contains(&run.order)), &page.rulings);
        tables.extend(found.into_iter().map(|(table, _)| table));
    }
    let mut items: Vec<Item> = blocks.into_iter().flat_map(|block| of_block(block, &page.rulings)).collect();
    tables.into_iter().for_each(|table| insert(&mut items, table));
    items
}

fn layout<'a>(runs: impl Iterator<Item = &'a Run>, rulings: &[Ruling]) -> Vec<Block> {
    let spans: Vec<_> = runs.map(Run::to_span).collect();
    if spans.is_empty() {
        vec![]
    } else {
        pdfboss_output::page_layout_with_rulings(&spans, rulings, ReadingOrder::Content).blocks
    }
}

fn area(&BBox { x0, y0, x1, y1 }: &BBox) -> Rect {
    Rect { x0, y0, x1, y1 }
}

fn text(line: &pdfboss_output::Line) -> String {
    one_line(&line.inlines.iter().map(|inline| inline.text.as_str()).collect::<String>())
}

fn is_bold(line: &pdfboss_output::Line) -> bool {
    line.inlines.iter().all(|inline| inline.bold || !inline.text.contains(char::is_alphanumeric))
}

/// The parts of the page that `block` keeps from being read as rows of figures.
fn not_for_figures(block: &Block, page: &Page, found: &[(Table, Vec<&Run>)]) -> Vec<Rect> {
    match block {
        Block::Table { rows, bbox } if is_grid(rows, bbox, &page.rulings) => vec![area(bbox)],
        Block::Paragraph { lines, bbox, .. } if is_column_of_prose(lines, bbox, page) => {
            let beside = found
                .iter()
                .map(|(table, _)| table.area)
                .filter(|table| table.y0 < bbox.y1 && bbox.y0 < table.y1);
            let room = 8.0 * lines[0].size;
            beside.map(|table| Rect { y0: table.y0 - room, y1: table.y1 + room, ..area(bbox) }).collect()
        }
        _ => vec![],
    }
}

fn is_column_of_prose(lines: &[pdfboss_output::Line], bbox: &BBox, page: &Page) -> bool {
    let width = bbox.x1 - bbox.x0;
    let is_full =
        |line: &&pdfboss_output::Line| line.end_x - line.x > 0.8 * width && text(line).split(' ').count() > 3;
    let goes_on =
        lines.iter().filter(is_full).filter(|line| text(line).starts_with(char::is_lowercase)).count();
    width < 0.5 * (page.area.x1 - page.area.x0) && goes_on >= 2 && goes_on * 5 >= lines.len() * 2
}

/// Whether lines are drawn between all its rows and columns.
fn is_grid(rows: &[Vec<Cell>], bbox: &BBox, rulings: &[Ruling]) -> bool {
    let middle = (bbox.y0 + bbox.y1) / 2.0 + 1.3;
    let crosses = |rule: &&Ruling| {
        rule.start.y < middle && middle < rule.end.y && (bbox.x0 + 5.0..bbox.x1 - 5.0).contains(&rule.start.x)
    };
    let dividers: HashSet<i32> =
        rulings.iter().filter(crosses).map(|rule| (rule.start.x / 4.0) as i32).collect();
    let mut texts = rows.iter().flatten().filter_map(|cell| cell.line.as_ref()).map(text);
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    rows.len() > 1
        && columns > 1
        && dividers.len() + 1 >= columns
        && !texts.any(|text| TWO_FIGURES.is_match(&text) || text == "$")
}

fn of_block(block: Block, rulings: &[Ruling]) -> Vec<Item> {
    let of_lines = |lines: &[pdfboss_output::Line], bbox: &BBox| {
        let line = |(at, line): (usize, &pdfboss_output::Line)| {
            let (x0, x1, width) = (line.x, line.end_x, bbox.x1 - bbox.x0);
            Item::Line(TextLine {
                text: text(line),
                x0,
                x1,
                y: line.y,
                size: line.size,
                is_bold: is_bold(line),
                starts_block: at == 0,
                width,
            })
        };
        lines.iter().filter(|line| !text(line).is_empty()).enumerate().map(line).collect::<Vec<_>>()
    };
    match block {
        Block::Heading { lines, bbox, .. } | Block::Paragraph { lines, bbox, .. } => of_lines(&lines, &bbox),
        Block::List { items, .. } => {
            items.iter().flat_map(|item| of_lines(&item.lines, &item.bbox)).collect()
        }
        Block::Table { rows, bbox } if is_list(&rows) => {
            let as_line = |row: &Vec<Cell>| {
                row.iter().filter_map(|cell| cell.line.clone()).reduce(|mut line, mut next| {
                    next.inlines.iter_mut().take(1).for_each(|first| first.text.insert(0, ' '));
                    line.inlines.extend(next.inlines);
                    pdfboss_output::Line { end_x: next.end_x, size: next.size, ..line }
                })
            };
            let items = rows.chunk_by(|_, next| next.first().is_none_or(|cell| cell.line.is_none()));
            items
                .flat_map(|rows| of_lines(&rows.iter().filter_map(as_line).collect::<Vec<_>>(), &bbox))
                .collect()
        }
        Block::Table { rows, bbox } => vec![Item::Table(of_table(&rows, &bbox, rulings))],
    }
}

/// Bullets, numbers and the marks of notes line up like a column.
fn is_list(rows: &[Vec<Cell>]) -> bool {
    let is_item = |row: &&Vec<Cell>| {
        let texts: Vec<String> = row.iter().filter_map(|cell| cell.line.as_ref()).map(text).collect();
        let is_marker = |text: &str| {
            text.chars().count() <= 5 && text.chars().filter(|c| c.is_alphabetic()).count() <= 1
                || text.starts_with('(')
        };
        texts.len() < 2 || texts.len() == 2 && is_marker(&texts[0])
    };
    rows.iter().all(|row| is_item(&row))
}

fn of_table(cells: &[Vec<Cell>], bbox: &BBox, rulings: &[Ruling]) -> Table {
    let is_ruled = is_grid(cells, bbox, rulings);
    let mut rows: Vec<Vec<String>> = Vec::new();
    // For each column, how many more rows the cell above covers.
    let mut covered: Vec<u8> = Vec::new();
    for row in cells {
        let mut texts: Vec<String> = Vec::new();
        let mut own = row.iter().flat_map(|cell| (0..cell.colspan.max(1)).map(move |copy| (cell, copy)));
        loop {
            let column = texts.len();
            covered.resize(covered.len().max(column + 1), 0);
            if covered[column] > 0 {
                covered[column] -= 1;
                texts.push(rows.last().and_then(|above| above.get(column)).cloned().unwrap_or_default());
                continue;
            }
            let Some((cell, copy)) = own.next() else { break };
            covered[column] = cell.rowspan.saturating_sub(1);
            texts.push(cell.line.as_ref().filter(|_| is_ruled || copy == 0).map(text).unwrap_or_default());
        }
        match rows.last_mut() {
            // Without rules, each line of a wrapped cell comes as a row.
            Some(last)
                if !is_ruled && texts.first().is_some_and(String::is_empty) && last.len() == texts.len() =>
            {
                last.iter_mut()
                    .zip(texts)
                    .for_each(|(cell, more)| *cell = one_line(&format!("{cell} {more}")))
            }
            _ => rows.push(texts),
        }
    }
    let is_row_bold = |row: Option<&Vec<Cell>>| {
        row.is_some_and(|row| row.iter().filter_map(|cell| cell.line.as_ref()).all(is_bold))
    };
    let has_bold_names = is_row_bold(cells.first()) && !is_row_bold(cells.last()) && rows.len() > 1;
    let is_certain = !is_row_bold(cells.get(1))
        && rows.first().is_some_and(|names| names.iter().skip(1).all(|name| !name.is_empty()))
        && cells.iter().flatten().all(|cell| cell.colspan <= 1);
    let header = match () {
        () if is_ruled => Header::InRows,
        () if has_bold_names && is_certain => Header::Names(rows.remove(0)),
        () if has_bold_names => Header::Lines(
            rows.remove(0).into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join("; "),
        ),
        () => Header::Missing,
    };
    let columns = vec![bbox.x0..bbox.x1; rows.iter().map(Vec::len).max().unwrap_or(1).saturating_sub(1)];
    Table { area: area(bbox), header, rows, groups: vec![], columns }
}

/// After the nearest thing that stands above it in its own column.
fn insert(items: &mut Vec<Item>, table: Table) {
    let own = table.area;
    let above = items.iter().enumerate().filter_map(|(at, item)| {
        let (x0, x1, y) = match item {
            Item::Line(line) => (line.x0, line.x1, line.y),
            Item::Table(other) => (other.area.x0, other.area.x1, other.area.y0),
        };
        let is_beside = (x1 < own.x0 || x0 > own.x1) && x1 - x0 > 100.0;
        (y > own.y0 && !is_beside).then_some((at, y))
    });
    let at = above.min_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0))).map_or(0, |(at, _)| at + 1);
    if let Some(Item::Line(next)) = items.get_mut(at) {
        next.starts_block = true;
    }
    items.insert(at, Item::Table(table));
}

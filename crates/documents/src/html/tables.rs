//! The extractor drops a table's caption, and on a short page runs its cells together. So each table of data goes
//! through it as one marked paragraph, and is put back afterwards if that paragraph was kept.

use std::sync::LazyLock;

use dom_query::{Document as Page, Selection};
use inquiro_text::{one_line, pattern};
use regex::Regex;

use crate::builder::Builder;
use crate::grid::{self, Header, MAX_REPEATED_BYTES};

const MAX_SPAN: usize = 64;
/// Longer cells are a page's layout, not data.
const MAX_MEAN_CELL_BYTES: usize = 200;

static MARKED: LazyLock<Regex> = LazyLock::new(|| pattern("\u{e000}([0-9]+)[^\u{e000}\u{e001}]*\u{e001}?"));

pub(super) struct Tables(Vec<Option<DataTable>>);

pub(super) struct DataTable {
    caption: String,
    rows: Vec<Vec<String>>,
    header: Header,
}

impl Tables {
    pub fn take_from(page: &Page) -> Self {
        let mut tables = Vec::new();
        for element in page.select("table").iter().filter(is_data) {
            let table = DataTable::of(&element);
            let words = html_escape::encode_text(&table.rows.concat().join(" ")).into_owned();
            element.replace_with_html(format!("<p>\u{e000}{} {words}\u{e001}</p>", tables.len()));
            tables.push(Some(table));
        }
        Self(tables)
    }

    /// `write_line` gets each line of the text between the tables.
    pub fn put_back(
        &mut self,
        text: &str,
        builder: &mut Builder,
        mut write_line: impl FnMut(&str, &mut Builder),
    ) {
        let mut write = |text: &str, builder: &mut Builder| {
            text.lines()
                .map(one_line)
                .filter(|line| !line.is_empty())
                .for_each(|line| write_line(&line, builder))
        };
        let mut start = 0;
        for found in MARKED.captures_iter(text) {
            if let Some(table) = found[1].parse().ok().and_then(|at: usize| self.0.get_mut(at)) {
                write(&text[start..found.get_match().start()], builder);
                table.take().into_iter().for_each(|table| table.write(builder));
                start = found.get_match().end();
            }
        }
        write(&text[start..], builder);
    }
}

pub(super) fn is_data(table: &Selection) -> bool {
    let (rows, cells, bytes) =
        (table.select("tr").length(), table.select("td, th").length(), one_line(&table.text()).len());
    rows > 1
        && cells > rows
        && !table.is("[role=presentation]")
        && !table.select("table").exists()
        && bytes <= cells * MAX_MEAN_CELL_BYTES
        && table.select("a").text().len() * 4 < bytes * 3
}

impl DataTable {
    pub fn of(table: &Selection) -> Self {
        table.select("br, p, div, li").after_html(" ");
        let first = table.select_single("tr");
        let is_declared = first.select("th").length() > 1 || table.select("thead th, thead td").length() > 1;
        let header = if is_declared { Header::Declared } else { Header::Unknown };
        Self { caption: one_line(&table.select("caption").text()), rows: rows(table), header }
    }

    pub fn write(self, builder: &mut Builder) {
        builder.paragraph(&self.caption);
        grid::write_table(builder, self.rows, self.header);
    }
}

/// A cell that spans rows or columns is repeated in each.
fn rows(table: &Selection) -> Vec<Vec<String>> {
    // For each column, how many more rows the cell above covers, and its text.
    let mut above: Vec<(usize, String)> = Vec::new();
    let row = |row: Selection| {
        let span = |cell: &Selection, name| {
            cell.attr(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1usize).max(1)
        };
        let own = row.select("td, th");
        let mut own = own.iter().flat_map(|cell| {
            let (text, rows) = (one_line(&cell.text()), span(&cell, "rowspan"));
            let copy = if text.len() <= MAX_REPEATED_BYTES { text.clone() } else { String::new() };
            let copies = std::iter::repeat_n((rows, copy), span(&cell, "colspan").min(MAX_SPAN) - 1);
            std::iter::once((rows, text)).chain(copies)
        });
        let mut cells = Vec::new();
        for column in 0.. {
            if above.get(column).is_none_or(|(rows, _)| *rows == 0) {
                let is_covered_later = || above.iter().skip(column).any(|(rows, _)| *rows > 0);
                let Some(next) = own.next().or_else(|| is_covered_later().then_some((1, String::new())))
                else {
                    break;
                };
                above.resize(above.len().max(column + 1), Default::default());
                above[column] = next;
            }
            let (rows, text) = &mut above[column];
            *rows -= 1;
            cells.push(if text.len() <= MAX_REPEATED_BYTES { text.clone() } else { std::mem::take(text) });
        }
        cells
    };
    table.select("tr").iter().map(row).collect()
}

//! The extractor drops a table's caption, and on a short page runs its cells together. So each table of data goes
//! through it as one marked paragraph, and is put back afterwards if that paragraph was kept.

use std::sync::LazyLock;

use dom_query::{Document as Page, Selection};
use inquiro_core::text::{one_line, pattern};
use regex::{Captures, Regex};

use crate::table;

const MAX_COLUMNS: usize = 64;
/// Longer cells are a page's layout, not data.
const MAX_MEAN_CELL_BYTES: usize = 200;

static MARKED: LazyLock<Regex> = LazyLock::new(|| pattern("\u{e000}([0-9]+)[^\u{e000}\u{e001}]*\u{e001}?"));

pub(super) struct Tables(Vec<String>);

impl Tables {
    pub fn take_from(page: &Page) -> Self {
        let mut tables = Vec::new();
        for element in page.select("table:not([role=presentation])").iter().filter(is_data) {
            let rows = rows(&element);
            let words = html_escape::encode_text(&rows.concat().join(" ")).into_owned();
            let caption = vec![one_line(&element.select("caption").text())];
            element.replace_with_html(format!("<p>\u{e000}{} {words}\u{e001}</p>", tables.len()));
            tables.push(table::markdown([vec![caption], rows].concat()));
        }
        Self(tables)
    }

    /// `plain` is applied to the text between the tables.
    pub fn put_back(&self, text: &str, plain: impl Fn(&str) -> String) -> String {
        if self.0.is_empty() {
            return plain(text);
        }
        let table = |found: Captures| {
            found[1].parse().ok().and_then(|at: usize| self.0.get(at)).cloned().unwrap_or_default()
        };
        let tables = MARKED.captures_iter(text).map(table).chain([String::new()]);
        let blocks = MARKED.split(text).zip(tables).flat_map(|(before, table)| [plain(before), table]);
        blocks.filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}

fn is_data(table: &Selection) -> bool {
    let (rows, cells, bytes) =
        (table.select("tr").length(), table.select("td, th").length(), one_line(&table.text()).len());
    rows > 1
        && cells > rows
        && !table.select("table").exists()
        && bytes <= cells * MAX_MEAN_CELL_BYTES
        && table.select("a").text().len() * 4 < bytes * 3
}

/// A cell that spans rows or columns is repeated in each.
fn rows(table: &Selection) -> Vec<Vec<String>> {
    let mut from_above: Vec<(usize, String)> = vec![Default::default(); MAX_COLUMNS];
    let row = |row: Selection| {
        let own = row.select("td, th");
        let span = |cell: &Selection, name| {
            cell.attr(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1usize).max(1)
        };
        let mut own = own.iter().flat_map(|cell| {
            std::iter::repeat_n((span(&cell, "rowspan"), one_line(&cell.text())), span(&cell, "colspan"))
        });
        let next = |column: &mut (usize, String)| {
            if column.0 == 0 {
                *column = own.next()?;
            }
            column.0 -= 1;
            Some(column.1.clone())
        };
        from_above.iter_mut().map_while(next).collect()
    };
    table.select("tr").iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_page_keeps_its_paragraphs_cells_and_caption_apart() {
        let page = "<article><p>One.</p><p>Two.</p><table><caption>In €m</caption><tr><th rowspan=2></th><th colspan=2>Sales</th></tr>\
            <tr><th>2022</th><th>2023</th></tr><tr><td>North</td><td>980</td><td>1,250</td></tr></table></article>";
        let text = crate::document::html::read(page.as_bytes(), None, "").unwrap().text;
        let (prose, table) = text.split_once("\n\nIn").unwrap();
        assert_eq!(Vec::from_iter(prose.split_whitespace()), ["One.", "Two."]);
        assert_eq!(
            table,
            " €m\n\n|  | Sales 2022 | Sales 2023 |\n| --- | --- | --- |\n| North | 980 | 1,250 |"
        );
    }
}

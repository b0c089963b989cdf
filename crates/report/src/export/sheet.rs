//! Rows of results as CSV or XLSX, which a spreadsheet opens as text and numbers, never as formulas.

use std::collections::{HashMap, HashSet};

use inquiro_text::unique_name;
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use serde_json::{Value, json};

use crate::rows::{CellCitation, ResultCell};

/// Excel counts up to 32,767 units of UTF-16, and a character may take two.
const MAX_CELL_CHARS: usize = 16_000;
const MAX_COLUMN_PIXELS: u32 = 400;

/// Columns of one group stay together, whichever row brings them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Group {
    Input,
    Job,
    Output,
    Quotes,
}

type Column = (Group, String);

#[derive(Default)]
pub struct Sheet {
    columns: Vec<Column>,
    positions: HashMap<Column, usize>,
    /// Each with its place in the order.
    rows: Vec<(u128, HashMap<usize, Value>)>,
}

impl ResultCell {
    /// Its value, which goes in `group`, its status, its sources and its quotes.
    pub fn into_columns(self, group: Group) -> [(Column, Value); 4] {
        let Self { column, value, status, citations } = self;
        let mut sources = Vec::from_iter(citations.iter().map(|own| own.source.as_str()));
        let mut listed = HashSet::new();
        sources.retain(|source| listed.insert(*source));
        let quote = |own: &CellCitation| {
            let page = own.page.map(|page| format!(", p. {page}")).unwrap_or_default();
            format!("{}{page}: “{}”", own.source, inquiro_text::one_line(&own.quote))
        };
        [
            ((group, column.clone()), value),
            ((Group::Output, format!("{column}_status")), json!(status)),
            ((Group::Output, format!("{column}_sources")), sources.join("; ").into()),
            (
                (Group::Quotes, format!("{column}_quotes")),
                Vec::from_iter(citations.iter().map(quote)).join("; ").into(),
            ),
        ]
    }
}

impl Sheet {
    pub fn of(rows: Vec<Vec<ResultCell>>) -> Self {
        let mut sheet = Self::default();
        for row in rows {
            sheet.add(0, row.into_iter().flat_map(|cell| cell.into_columns(Group::Output)));
        }
        sheet
    }

    /// Rows are sorted by `place`, and keep their order within one.
    pub fn add(&mut self, place: u128, cells: impl IntoIterator<Item = (Column, Value)>) {
        let mut row = HashMap::new();
        for ((group, name), value) in cells {
            let is_taken =
                |name: &str| self.positions.get(&(group, name.into())).is_some_and(|at| row.contains_key(at));
            let column = (group, if is_taken(&name) { unique_name(&name, is_taken) } else { name });
            let at = *self.positions.entry(column.clone()).or_insert(self.columns.len());
            self.columns.extend((at == self.columns.len()).then_some(column));
            row.insert(at, value);
        }
        self.rows.push((place, row));
    }

    /// The header first.
    fn into_lines(mut self) -> impl Iterator<Item = Vec<Value>> {
        let mut order: Vec<usize> = (0..self.columns.len()).collect();
        order.sort_by_key(|at| self.columns[*at].0);
        // The job's own columns keep their names, since programs look for them.
        let (mut names, mut taken) = (HashMap::new(), HashSet::new());
        for group in [Group::Job, Group::Output, Group::Input, Group::Quotes] {
            for (at, (_, name)) in self.columns.iter().enumerate().filter(|(_, (own, _))| *own == group) {
                let name = unique_name(name, |name| !name.is_empty() && taken.contains(name));
                names.insert(at, Value::from(name.as_str()));
                taken.insert(name);
            }
        }
        self.rows.sort_by_key(|(place, _)| *place);
        let rows = [names].into_iter().chain(self.rows.into_iter().map(|(_, row)| row));
        rows.map(move |mut row| order.iter().map(|at| row.remove(at).unwrap_or_default()).collect())
    }

    pub fn into_csv(self) -> Vec<u8> {
        // Without the mark, Excel reads UTF-8 in the system's own encoding.
        let mut writer = csv::Writer::from_writer(Vec::from("\u{feff}"));
        for line in self.into_lines() {
            let _ = writer.write_record(line.iter().map(|cell| inert(text(cell))));
        }
        writer.into_inner().unwrap_or_default()
    }

    pub fn into_xlsx(self) -> Result<Vec<u8>, XlsxError> {
        let mut book = Workbook::new();
        let sheet =
            book.add_worksheet().set_freeze_panes(1, 0)?.set_row_format(0, &Format::new().set_bold())?;
        for (row, line) in (0..).zip(self.into_lines()) {
            for (column, cell) in (0..=u16::MAX).zip(line) {
                // Past 15 digits, a spreadsheet would change a number.
                match (cell.as_f64().filter(|number| number.abs() < 1e15), &cell) {
                    (Some(number), _) => sheet.write_number(row, column, number)?,
                    (_, Value::Bool(is_so)) => sheet.write_boolean(row, column, *is_so)?,
                    _ => sheet.write_string(
                        row,
                        column,
                        String::from_iter(text(&cell).chars().take(MAX_CELL_CHARS)),
                    )?,
                };
            }
        }
        sheet.set_autofit_max_width(MAX_COLUMN_PIXELS).autofit();
        book.save_to_buffer()
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("; "),
        other => other.to_string(),
    }
}

/// A leading apostrophe makes a spreadsheet show the rest as text. A negative number needs none.
fn inert(cell: String) -> String {
    let could_run = cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_number = cell.starts_with('-') && cell.parse::<f64>().is_ok_and(f64::is_finite);
    if could_run && !is_number { format!("'{cell}") } else { cell }
}

//! The rows of a batch file, and the question that each one asks.

use std::path::Path;
use std::sync::LazyLock;

use inquiro_text::{pattern, unique_name};
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::settings::read_text;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{|\}\}|\{([^{}]+)\}"));

pub struct Row {
    /// As an error names it, such as "row 3".
    pub place: String,
    pub fields: Map<String, Value>,
}

pub fn read(file: &Path) -> Result<Vec<Row>, String> {
    let text = read_text(file)?;
    let rows = if text.trim_start().starts_with('{') { of_lines(&text) } else { of_csv(&text) };
    match rows.map_err(|error| format!("{}: {error}", file.display()))? {
        rows if rows.is_empty() => Err(format!("{} holds no rows below its header", file.display())),
        rows => Ok(rows),
    }
}

fn of_lines(text: &str) -> Result<Vec<Row>, String> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let row = |(number, line): (usize, &str)| {
        let place = format!("line {number}");
        Ok(Row {
            fields: serde_json::from_str(line)
                .map_err(|error| format!("{place} is not a JSON object: {error}"))?,
            place,
        })
    };
    lines.map(row).collect()
}

fn of_csv(text: &str) -> Result<Vec<Row>, String> {
    let table = inquiro_documents::csv_rows(text).map_err(|error| error.to_string())?;
    let mut rows = (1..).zip(table).filter(|(_, cells)| !cells.concat().trim().is_empty());
    let mut header: Vec<String> = Vec::new();
    for name in rows.next().into_iter().flat_map(|(_, names)| names) {
        header.push(unique_name(name.trim(), |name| {
            !name.is_empty() && header.iter().any(|taken| taken == name)
        }));
    }
    let row = |(number, cells): (usize, Vec<String>)| {
        if cells.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "row {number} has more cells than the header; put quotes around a cell that holds the separator"
            ));
        }
        let cells =
            cells.iter().map(|cell| Value::from(cell.trim())).chain(std::iter::repeat(Value::from("")));
        let fields =
            header.iter().cloned().zip(cells).filter(|(name, value)| !name.is_empty() || value != "");
        Ok(Row { place: format!("row {number}"), fields: fields.collect() })
    };
    rows.map(row).collect()
}

impl Row {
    pub fn get(&self, column: &str) -> Option<String> {
        let (_, value) = self.fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(column.trim()))?;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some(if value.is_null() { String::new() } else { text })
    }

    /// `template` with the row's values, or else its column `query`, or else its only column.
    pub fn query(&self, template: Option<&str>) -> Result<String, String> {
        let columns = || self.fields.keys().cloned().collect::<Vec<_>>().join(", ");
        let Some(template) = template else {
            let only = self.fields.keys().next().filter(|_| self.fields.len() == 1);
            let query = self.get("query").or_else(|| self.get("question")).or_else(|| self.get(only?));
            return query.ok_or_else(|| {
                format!("there is no column `query`; give --query with any of these in braces: {}", columns())
            });
        };
        let names =
            || PLACEHOLDER.captures_iter(template).filter_map(|found| found.get(1)).map(|name| name.as_str());
        if let Some(unknown) = names().find(|name| self.get(name).is_none()) {
            return Err(format!("there is no column `{unknown}`; there are: {}", columns()));
        }
        if names().all(|name| self.get(name).is_some_and(|value| value.is_empty())) {
            return Err("nothing from it goes into --query".into());
        }
        let value = |found: &Captures| {
            found.get(1).and_then(|name| self.get(name.as_str())).unwrap_or(found[0][..1].into())
        };
        Ok(PLACEHOLDER.replace_all(template, value).into_owned())
    }
}

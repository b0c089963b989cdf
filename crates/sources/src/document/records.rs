//! Tables and JSON as text. Each record becomes a paragraph in which every value stands beside its name,
//! so that a quoted figure keeps its meaning.

use std::collections::HashMap;

use inquiro_core::text::one_line;
use serde_json::Value;

use super::{DocumentError, damaged};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub(super) fn of_csv(text: &str) -> Result<String, DocumentError> {
    csv_rows(text).map(of_rows)
}

/// With whichever separator the file uses.
pub fn csv_rows(text: &str) -> Result<Vec<Vec<String>>, DocumentError> {
    // Excel names the separator on a first line of its own.
    let (separators, text) = match text.strip_prefix("sep=").and_then(|rest| rest.split_at_checked(1)) {
        Some((separator, rest)) => (separator.as_bytes(), rest),
        None => (&SEPARATORS[..], text),
    };
    let read = |separator: u8| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        reader.into_records().map(|row| Ok(row?.iter().map(str::to_owned).collect::<Vec<String>>()))
    };
    // The right separator gives many rows of one width. Decimal commas do that too, but not in the header.
    let evenness = |separator: &&u8| {
        let rows: Vec<Vec<String>> = read(**separator).take(200).map_while(csv::Result::ok).collect();
        let (width, count) = commonest(rows.iter().map(Vec::len).filter(|width| *width > 1));
        // A separator that does not split the header is only part of the text below it.
        (
            rows.first().is_some_and(|first| first.len() > 1) || count * 2 > rows.len(),
            count,
            width,
            **separator != b',',
        )
    };
    let separator = separators.iter().max_by_key(evenness).copied().unwrap_or(b',');
    read(separator).collect::<csv::Result<_>>().map_err(damaged)
}

/// The commonest value and its count. Of equally common ones, the largest.
fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|(value, count)| (*count, *value)).unwrap_or_default()
}

/// The header is the first row that fills most columns. Rows above it, such as a title, stay as they are.
fn of_rows(rows: Vec<Vec<String>>) -> String {
    let filled = |row: &Vec<String>| row.iter().filter(|cell| !cell.is_empty()).count();
    let tidy = |row: Vec<String>| row.iter().map(|cell| one_line(cell)).collect::<Vec<String>>();
    let mut rows: Vec<Vec<String>> = rows.into_iter().map(tidy).filter(|row| filled(row) > 0).collect();
    let widest = rows.iter().map(filled).max().unwrap_or(0);
    let is_header = |row: &Vec<String>| {
        filled(row) * 2 > widest && (filled(row) > 1 || widest == 1)
            || filled(row) * 2 == widest && row.first().is_some_and(String::is_empty)
    };
    let header_at = rows.iter().position(is_header).filter(|at| at + 1 < rows.len()).unwrap_or(rows.len());
    if rows.get(header_at + 1..).is_some_and(starts_with_names) {
        let second = rows.remove(header_at + 1);
        for (name, more) in rows[header_at].iter_mut().zip(second) {
            *name = format!("{name} {more}").trim().to_owned();
        }
    }
    let lines = rows.iter().enumerate().filter(|(at, _)| *at != header_at).map(|(at, row)| {
        let name = |column: usize| {
            rows.get(header_at).filter(|_| at > header_at).and_then(|header| header.get(column))
        };
        record(
            row.iter()
                .enumerate()
                .map(|(column, cell)| (name(column).cloned().unwrap_or_default(), cell.clone())),
        )
    });
    lines.collect::<Vec<_>>().join("\n\n")
}

/// Whether the first row is a second line of the header: it has words above every column of numbers.
fn starts_with_names(rows: &[Vec<String>]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    let is_number = |cell: &String| cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic);
    let mut above_numbers = first
        .iter()
        .enumerate()
        .filter(|(column, _)| {
            rest.len() > 1 && rest.iter().all(|row| row.get(*column).is_some_and(is_number))
        })
        .peekable();
    let is_name = |cell: &String| {
        cell.contains(char::is_alphabetic)
            && !["n/a", "na", "none", "null", "unknown"].contains(&cell.to_lowercase().as_str())
    };
    above_numbers.peek().is_some() && above_numbers.all(|(_, cell)| is_name(cell))
}

fn record(fields: impl Iterator<Item = (String, String)>) -> String {
    let filled = fields.filter(|(_, value)| !value.is_empty());
    let fields: Vec<String> = filled
        .map(|(name, value)| if name.is_empty() { value } else { format!("{name}: {value}") })
        .collect();
    fields.join("; ")
}

/// One JSON value, or several in a row as in JSON Lines.
pub(super) fn of_json(text: &str) -> Result<String, DocumentError> {
    let mut records = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
        push_record("", &value.map_err(damaged)?, &mut records);
    }
    records.retain(|record| !record.is_empty());
    Ok(records.join("\n\n"))
}

fn push_record(path: &str, value: &Value, records: &mut Vec<String>) {
    let (at, mut fields) = (records.len(), Vec::new());
    flatten(path, value, &mut fields, records);
    records.insert(at, record(fields.into_iter()));
}

/// Nested objects join their record under dotted names. The objects of a list are records of their own.
fn flatten(path: &str, value: &Value, fields: &mut Vec<(String, String)>, records: &mut Vec<String>) {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), one_line);
    match value {
        Value::Null => {}
        Value::Object(object) => {
            for (name, inner) in object {
                flatten(format!("{path}.{}", one_line(name)).trim_start_matches('.'), inner, fields, records);
            }
        }
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            items.iter().for_each(|item| push_record(path, item, records));
        }
        Value::Array(items) => {
            fields.push((path.into(), items.iter().map(plain).collect::<Vec<_>>().join(", ")))
        }
        scalar => fields.push((path.into(), plain(scalar))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_reads_the_same_with_any_separator_and_padding() {
        let expected = "Tower: Skarn, North; Height: 41,5\n\nTower: Birch; Height: 12,0";
        for text in [
            "Tower,Height\n\"Skarn, North\",\"41,5\"\nBirch,\"12,0\"\n",
            "Tower;Height\r\nSkarn, North;41,5\r\n;\r\nBirch;12,0",
            "Tower\tHeight\t\nSkarn, North\t41,5\t\n\nBirch\t 12,0 \t\n",
            "sep=|\r\nTower|Height\r\"Skarn,\nNorth\"|41,5\rBirch|12,0\r",
        ] {
            assert_eq!(of_csv(text).unwrap(), expected, "{text}");
        }
        assert_eq!(of_csv("Lights,\nTower,Height\nSkarn,41").unwrap(), "Lights\n\nTower: Skarn; Height: 41");
        assert_eq!(
            of_csv("Tower,Height\n,metres\nA,41\nB,9").unwrap(),
            "Tower: A; Height metres: 41\n\nTower: B; Height metres: 9"
        );
        assert_eq!(of_csv(",2020\nSales,41").unwrap(), "Sales; 2020: 41");
    }

    #[test]
    fn json_values_keep_their_names() {
        let text = r#"{"coast": "West", "towers": [{"name": "Skarn", "lamp": {"watts": 500}, "tags": ["a", 1], "x": null}]} {"n": 2}"#;
        let expected = "coast: West\n\ntowers.name: Skarn; towers.lamp.watts: 500; towers.tags: a, 1\n\nn: 2";
        assert_eq!(of_json(text).unwrap(), expected);
    }
}

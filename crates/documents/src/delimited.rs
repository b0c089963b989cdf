//! CSV and its kin, with whichever separator the file uses.

use std::collections::HashMap;

use crate::builder::Builder;
use crate::content::Content;
use crate::error::{DocumentError, Result, damaged};
use crate::grid::{self, Header};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
const MAX_COLUMNS: usize = 16_384;

pub(crate) fn read(text: &str) -> Result<Content> {
    let (mut builder, mut fault) = (Builder::default(), None);
    grid::write_rows(
        &mut builder,
        rows(text).map_while(|row| row.map_err(|error| fault = Some(error)).ok()),
        Header::Likely,
    );
    fault.map_or_else(|| Ok(builder.finish()), Err)
}

pub fn csv_rows(text: &str) -> Result<Vec<Vec<String>>> {
    rows(text).collect()
}

fn rows(text: &str) -> impl Iterator<Item = Result<Vec<String>>> {
    // Excel names the separator on a first line of its own.
    let (separators, text) = match text.strip_prefix("sep=").and_then(|rest| rest.split_at_checked(1)) {
        Some((separator, rest)) => (separator.as_bytes(), rest),
        None => (&SEPARATORS[..], text),
    };
    // The right separator gives many rows of one width. Decimal commas do that too, but not in the header.
    let evenness = |separator: &&u8| {
        let widths: Vec<usize> =
            records(text, **separator).take(200).map_while(|row| Some(row.ok()?.len())).collect();
        let (width, count) = commonest(widths.iter().copied().filter(|width| *width > 1));
        // A separator that does not split the header is only part of the text below it.
        let splits_header = widths.first().is_some_and(|first| *first > 1) || count * 2 > widths.len();
        (splits_header, count, width, **separator != b',')
    };
    let separator = separators.iter().max_by_key(evenness).copied().unwrap_or(b',');
    records(text, separator).flat_map(move |record| {
        let record = match record {
            Ok(record) if record.len() <= MAX_COLUMNS => record,
            Ok(_) => {
                return vec![Err(DocumentError::TooLarge(format!("a row has over {MAX_COLUMNS} columns")))];
            }
            Err(error) => return vec![Err(damaged(error))],
        };
        let row = record.iter().map(|cell| cell.trim().to_owned()).collect();
        // The reader passes over empty lines, which set a table apart from what stands above it.
        let start = record.position().map_or(0, |at| at.byte() as usize);
        let ends = text[start..].trim_start_matches(['\r', '\n']);
        let before = text[..text.len() - ends.len()].trim_end_matches(['\r', '\n']);
        let gap = &text[before.len()..text.len() - ends.len()];
        let is_apart = !before.is_empty() && ['\n', '\r'].iter().any(|end| gap.matches(*end).count() > 1);
        is_apart.then(Vec::new).into_iter().chain([row]).map(Ok).collect()
    })
}

fn records(text: &str, separator: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records()
}

/// The commonest value and its count. Of equally common ones, the largest.
fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|(value, count)| (*count, *value)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_table_reads_the_same_with_any_separator_and_padding() {
        let expected = "| Tower | Height |\n| --- | --- |\n| Skarn, North | 41,5 |\n| Birch | 12,0 |";
        for text in [
            "Tower,Height\n\"Skarn, North\",\"41,5\"\nBirch,\"12,0\"\n",
            "Tower;Height\r\nSkarn, North;41,5\r\n;\r\nBirch;12,0",
            "Tower\tHeight\t\nSkarn, North\t41,5\t\n\nBirch\t 12,0 \t\n",
            "sep=|\r\nTower|Height\r\"Skarn,\nNorth\"|41,5\rBirch|12,0\r",
            "Tower,Height\r\r\n\"Skarn, North\",\"41,5\"\r\r\nBirch,\"12,0\"\r\r\n",
        ] {
            assert_eq!(super::read(text).unwrap().text, expected, "{text}");
        }
    }
}

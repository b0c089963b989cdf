//! Tables. Every format stores them as Markdown, and a row is read together with its header and caption.

use std::sync::LazyLock;

use inquiro_core::measure::Row;
use inquiro_core::text::{one_line, pattern, shorten};
use regex::Regex;

use crate::{readable, sentences};

pub(crate) const MAX_CAPTION_BYTES: usize = 240;

static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:19|20)[0-9]{2}(?:/[0-9]{2})?\*?$"));
static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\W*(?:table|notes?|all (?:figures|amounts)|figures|amounts|in (?:thousand|[mb]illion)s)\b")
});

fn is_number(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic) && !YEAR.is_match(cell)
}

/// Whether the first row names the columns. Two columns of words are more often names and their values.
pub(crate) fn has_header(rows: &[Vec<String>]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    let has_digit = |row: &Vec<String>| row.get(1).is_some_and(|cell| cell.contains(char::is_numeric));
    !rest.is_empty()
        && !first.iter().any(|cell| is_number(cell))
        && (first.len() > 2 || rest.iter().all(has_digit))
}

/// Rows that span the table at its top become its caption, and a second line of header joins the first.
pub(crate) fn markdown(rows: Vec<Vec<String>>) -> String {
    let tidy =
        |row: Vec<String>| row.iter().map(|cell| one_line(cell).replace('|', "\\|")).collect::<Vec<_>>();
    let mut rows: Vec<Vec<String>> =
        rows.into_iter().map(tidy).filter(|row| !row.concat().is_empty()).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let is_title = |row: &&Vec<String>| row.iter().all(|cell| cell.is_empty() || *cell == row[0]);
    let titles = rows.iter().take_while(is_title).count();
    let mut blocks: Vec<String> = rows.drain(..titles).map(|mut row| row.swap_remove(0)).collect();
    rows.iter_mut().for_each(|row| row.resize(width, String::new()));
    let names_columns = |row: &Vec<String>| {
        row[1..].iter().all(|cell| !is_number(cell)) && (row[0].is_empty() || row[0] == rows[0][0])
    };
    if rows.len() > 2 && has_header(&rows) && names_columns(&rows[1]) {
        let second = rows.remove(1);
        for (name, more) in rows[0].iter_mut().zip(second).filter(|(name, more)| *name != more) {
            *name = format!("{name} {more}").trim().to_owned();
        }
    }
    if !rows.is_empty() {
        let header = if has_header(&rows) { rows.remove(0) } else { vec![String::new(); width] };
        let lines = [header, vec!["---".into(); width]].into_iter().chain(rows);
        blocks.push(lines.map(|row| format!("| {} |", row.join(" | "))).collect::<Vec<_>>().join("\n"));
    }
    blocks.join("\n\n")
}

/// The cells of a line of a Markdown table.
pub(crate) fn cells(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "\u{1}");
    let inner = line.strip_prefix('|').unwrap_or(&line);
    let inner = inner.strip_suffix('|').unwrap_or(inner);
    inner.split('|').map(|cell| readable(&cell.replace('\u{1}', "|"))).collect()
}

/// The end of a long paragraph: its last line if that stands by itself, as in a PDF, or else its last sentence.
pub(crate) fn lead_in(paragraph: &str) -> Option<&str> {
    let line = paragraph.lines().next_back()?;
    let starts: Vec<usize> = sentences::split(paragraph).iter().map(|sentence| sentence.start).collect();
    let line_start = paragraph.len() - line.trim_start().len();
    let last = &paragraph[*starts.last()?..];
    let is_unrelated = last.len() > MAX_CAPTION_BYTES && !line.starts_with(char::is_lowercase);
    let stands_alone = starts.contains(&line_start) || NOTE.is_match(line) || is_unrelated;
    Some(if stands_alone && line.len() <= MAX_CAPTION_BYTES { line } else { last })
}

/// What stands just before a table, and after it if that is a note on it.
pub(crate) fn caption(before: &[&str], after: Option<&str>) -> String {
    let is_short = |block: &&str| block.len() <= MAX_CAPTION_BYTES;
    let near = before.iter().rev().copied().take_while(is_short).enumerate();
    let mut parts: Vec<&str> = near
        .take_while(|(distance, block)| *distance == 0 || *distance == 1 && !block.ends_with('.'))
        .map(|(_, block)| block)
        .collect();
    parts.reverse();
    parts.extend(after.filter(|block| {
        is_short(block)
            && NOTE.is_match(block)
            && !(block.starts_with("Table") && parts.iter().any(|own| own.starts_with("Table")))
    }));
    let parts: Vec<String> =
        parts.iter().map(|part| readable(part).trim_end_matches([':', '.']).to_owned()).collect();
    shorten(&parts.join("; "), 2 * MAX_CAPTION_BYTES)
}

pub(crate) fn row(caption: &str, header: &[String], line: &str) -> Row {
    let values = cells(line);
    let cells = match values.as_slice() {
        [name, value] if header.concat().is_empty() => vec![(name.clone(), value.clone())],
        _ => header.iter().cloned().zip(values).collect(),
    };
    Row {
        caption: caption.to_owned(),
        cells: cells.into_iter().filter(|(_, value)| !value.is_empty()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passage::split;

    fn rows_read(before: &str, rows: &[&[&str]], after: &str) -> Vec<String> {
        let table =
            markdown(rows.iter().map(|row| row.iter().map(|cell| cell.to_string()).collect()).collect());
        let passages = split(&Default::default(), &format!("{before}\n\n{table}\n\n{after}"));
        passages
            .iter()
            .flat_map(|passage| &passage.sentences)
            .filter_map(|s| Some(s.row.as_ref()?.text()))
            .collect()
    }

    #[test]
    fn a_wrapped_paragraph_gives_a_caption_that_starts_a_sentence() {
        let story = "The ferries sail all year. ".repeat(10);
        let rows: &[&[&str]] = &[&["Seat", "Eastwick"]];
        for (end, caption) in [
            ("They stop at\nNorthby in winter. These are the facts:", "These are the facts"),
            ("These are the\nfacts:", "These are the facts"),
            ("Report for the year\nTable 2. Facts", "Table 2. Facts"),
        ] {
            assert_eq!(
                rows_read(&format!("{story}{end}"), rows, ""),
                [format!("{caption} — Seat: Eastwick")]
            );
        }
    }

    #[test]
    fn a_row_is_read_with_its_header_and_caption() {
        let two_headers: &[&[&str]] = &[
            &["Sales", "Sales", "Sales"],
            &["", "North", "North"],
            &["", "2022", "2023"],
            &["A|B", "1", "2"],
        ];
        assert_eq!(
            rows_read("A long story ends here.", two_headers, "All amounts in EUR million."),
            ["Sales; All amounts in EUR million — A|B; North 2022: 1; North 2023: 2"]
        );
        assert_eq!(
            rows_read("", &[&["Founded", "1990"], &["Seat", "Eastwick"]], "More."),
            ["Founded: 1990", "Seat: Eastwick"]
        );
    }
}

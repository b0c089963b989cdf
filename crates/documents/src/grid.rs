//! Rows of cells, from any format, to tables: which rows are a title, which the header, and where the next table starts.

use std::collections::VecDeque;
use std::sync::LazyLock;

use inquiro_text::{is_superscript, one_line, pattern};
use regex::Regex;

use crate::builder::Builder;

/// How many rows are looked at to find the header. The rest are written as they come.
const SAMPLE_ROWS: usize = 60;
const MAX_HEADER_ROWS: usize = 4;
/// A longer cell is not repeated in the cells that it spans.
pub(crate) const MAX_REPEATED_BYTES: usize = 300;
const BLANKS: [&str; 8] = ["n/a", "na", "n.a.", "none", "null", "nan", "unknown", "tbd"];

static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?:19|20)\d\d(?:[-/–.]\d{1,4}){0,2}|(?:\d\d?[-/.]){1,2}(?:19|20)\d\d)(?:\*| ?\(\w\))?$")
});

type Row = Vec<String>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Header {
    /// The file marks its first rows as a header.
    Declared,
    /// Such files nearly always have one, as spreadsheets do.
    Likely,
    Unknown,
}

/// A year or a date in digits, which can name a column.
pub(crate) fn is_period(cell: &str) -> bool {
    PERIOD.is_match(cell.trim_end_matches(is_superscript).trim_end())
}

fn has_only_digits(cell: &str) -> bool {
    cell.contains(|c: char| c.is_numeric() && !is_superscript(c)) && !cell.contains(char::is_alphabetic)
}

fn is_number(cell: &str) -> bool {
    has_only_digits(cell) && !is_period(cell)
}

fn filled(row: &Row) -> impl Iterator<Item = &String> + Clone {
    row.iter().filter(|cell| !cell.is_empty())
}

fn is_blank(row: &Row) -> bool {
    filled(row).next().is_none()
}

/// One cell, or one that spans the row.
fn is_title(row: &Row) -> bool {
    filled(row).all(|cell| *cell == row[0])
}

/// A whole table, in which a cell that spans others has been repeated in them. Returns its columns' names.
pub(crate) fn write_table(builder: &mut Builder, mut rows: Vec<Row>, header: Header) -> Row {
    rows.iter_mut().flatten().for_each(|cell| *cell = one_line(cell));
    write_rows(builder, without_split_columns(rows).into_iter(), header)
}

/// Rows that may be too many to hold, and may be several tables with blank rows between them.
pub(crate) fn write_rows(builder: &mut Builder, rows: impl Iterator<Item = Row>, header: Header) -> Row {
    let mut rows = rows.map(|mut row| {
        row.truncate(row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        row
    });
    let (mut ahead, mut names) = (VecDeque::new(), Row::new());
    loop {
        ahead.extend(rows.by_ref().take(SAMPLE_ROWS.saturating_sub(ahead.len())));
        if ahead.is_empty() {
            return names;
        }
        let (preamble, header_rows) = find_header(ahead.make_contiguous(), header);
        for mut row in ahead.drain(..preamble) {
            row.dedup();
            let line = filled(&row).map(String::as_str).collect::<Vec<_>>();
            let joint = if line.len() == 2 && !line[0].contains(':') { ": " } else { " " };
            builder.paragraph(line.join(joint).trim_start_matches(['#', ' ']));
        }
        names = column_names(ahead.drain(..header_rows).collect());
        if ahead.is_empty() || preamble == SAMPLE_ROWS {
            continue;
        }
        let width = ahead.iter().map(Vec::len).chain([names.len()]).max().unwrap_or(1);
        let mut table = builder.table("", &names, width);
        while let Some(row) = ahead.pop_front() {
            ahead.extend(rows.next());
            if !is_blank(&row) {
                table.push(if is_title(&row) && !has_only_digits(&row[0]) { &row[..1] } else { &row });
            } else if ahead.front().is_some_and(|next| !is_blank(next)) && opens_table(&ahead) {
                break;
            }
        }
    }
}

/// For rows that may go on from a table with these `names`: whether they repeat its header, or have their own.
pub(crate) fn starts_with_header(rows: &[Row], names: &[String]) -> bool {
    let is_repeated =
        |row: &Row| filled(row).all(|cell| names.iter().any(|name| name.contains(cell.as_str())));
    rows.first().is_some_and(is_repeated) || opens_at(rows, 0)
}

/// Whether these rows are perhaps a title, then names, and then figures under every name but the first.
fn opens_table(rows: &VecDeque<Row>) -> bool {
    let mut rows = rows.iter().skip_while(|row| is_title(row));
    let (Some(names), Some(values)) = (rows.next(), rows.next()) else { return false };
    let is_named = |(name, value): (&String, &String)| is_number(value) && is_name(name, value);
    !names.iter().any(|name| is_number(name)) && names.iter().zip(values).skip(1).any(is_named)
}

fn is_name(cell: &str, below: &str) -> bool {
    let is_words = cell.contains(char::is_alphabetic) && !BLANKS.contains(&cell.to_lowercase().as_str());
    is_words || is_period(cell) && !is_period(below)
}

/// How many rows stand above the header, and how many it has.
fn find_header(rows: &[Row], header: Header) -> (usize, usize) {
    let mut widths: Vec<usize> = rows.iter().filter(|row| !is_title(row)).map(Vec::len).collect();
    widths.sort_unstable();
    let Some(&width) = widths.get(widths.len() / 2) else { return (rows.len(), 0) };
    // Comments and lines such as "Farm, Nether Holding" are narrower than the table, or stand apart from it.
    let is_comment = |row: &Row| row.first().is_some_and(|cell| cell.starts_with("# ") && cell.contains(':'));
    let is_apart = |at: usize| {
        let next = rows[at..].iter().skip_while(|row| !is_blank(row)).skip_while(|row| is_blank(row));
        let is_near = rows[at..].iter().take(6).any(is_blank);
        rows[at].len() <= 2 && is_near && opens_table(&next.take(4).cloned().collect()) && !opens_at(rows, at)
    };
    let is_above = |at: &usize| {
        let row = &rows[*at];
        let is_narrow = row.len() < width && !row.first().is_some_and(String::is_empty);
        let has_names_below =
            || (at + 1..rows.len()).take(12).any(|at| rows[at].len() >= width && names_columns(rows, at));
        is_title(row)
            || is_comment(row)
            || is_apart(*at)
            || is_narrow && row.len() * 2 <= width + 1 && has_names_below()
    };
    let first = (0..rows.len()).find(|at| !is_above(at)).unwrap_or(rows.len());
    let body: Vec<&Row> = rows.iter().skip(first + 1).filter(|row| !is_title(row)).collect();
    let has_digit = |row: &&Row| row.get(1).is_some_and(|cell| cell.contains(char::is_numeric));
    let has_header = !body.is_empty()
        && match header {
            Header::Declared => true,
            Header::Likely => names_columns(rows, first),
            // Two columns of words are more often names and their values.
            Header::Unknown => names_columns(rows, first) && (width > 2 || body.iter().all(has_digit)),
        };
    if !has_header {
        // Without a header, a line above the rows may be the first of them.
        return (rows.iter().take_while(|row| is_title(row) || is_comment(row)).count(), 0);
    }
    let more = (first + 1..rows.len() - 1).take(MAX_HEADER_ROWS - 1);
    (first, 1 + more.take_while(|at| continues_header(rows, first, *at)).count())
}

fn opens_at(rows: &[Row], at: usize) -> bool {
    opens_table(&rows[at..].iter().take(2).cloned().collect())
}

fn names_columns(rows: &[Row], at: usize) -> bool {
    let below = rows[at + 1..].iter().find(|row| !is_title(row));
    let is_value = |(column, cell): (usize, &String)| {
        let below = below.and_then(|row| row.get(column)).map_or("", String::as_str);
        is_number(cell) || is_period(cell) && is_period(below)
    };
    !rows[at].iter().enumerate().any(is_value)
}

/// A further line of the header has no label of its own, or has words above every column of numbers.
fn continues_header(rows: &[Row], first: usize, at: usize) -> bool {
    let (row, body) = (&rows[at], rows[at + 1..].iter().filter(|row| !is_title(row)).collect::<Vec<_>>());
    if is_title(row) || body.is_empty() || !names_columns(rows, at) {
        return false;
    }
    let is_numeric = |column: usize| {
        let values = || body.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty());
        values().filter(|cell| is_number(cell)).count() * 3 > values().count() * 2
    };
    let over_numbers: Vec<&String> =
        (1..row.len()).filter(|column| is_numeric(*column)).map(|at| &row[at]).collect();
    let has_no_label = row[0].is_empty() || rows[first].first() == row.first() || rows[at - 1][0].is_empty();
    let has_gaps_above =
        rows[at - 1].len() < row.len() || rows[at - 1].windows(2).any(|pair| pair[0] == pair[1]);
    let is_unit = |cell: &&String| is_name(cell, "") || has_no_label && !cell.contains(char::is_numeric);
    match over_numbers.is_empty() {
        true => has_no_label && has_gaps_above,
        false => (has_no_label || body.len() > 1) && over_numbers.iter().all(is_unit),
    }
}

/// Joins the lines of a header, from the bottom.
fn column_names(mut lines: Vec<Row>) -> Row {
    let mut names = lines.pop().unwrap_or_default();
    for mut line in lines.into_iter().rev() {
        let width = names.len().max(line.len());
        line.resize(width, String::new());
        names.resize(width, String::new());
        // A file with no merged cells leaves blanks after a name that stands over several columns.
        let lower = names.clone();
        let mut counts = std::collections::HashMap::<&str, usize>::new();
        lower.iter().for_each(|name| *counts.entry(name).or_default() += 1);
        for column in 1..width {
            if line[column].is_empty()
                && column > 1
                && !lower[column].is_empty()
                && counts[&*lower[column]] > 1
            {
                line[column] = line[column - 1].clone();
            }
        }
        for (name, above) in
            names.iter_mut().zip(line).filter(|(name, above)| !name.starts_with(above.as_str()))
        {
            *name = format!("{above} {name}").trim().to_owned();
        }
    }
    names
}

/// Statements are often set with empty columns as spacers, and with "$" or ")" in columns of their own.
fn without_split_columns(rows: Vec<Row>) -> Vec<Row> {
    let is_affix = |cell: &str| cell.chars().count() <= 2 && cell.chars().all(|c| "$€£¥%)".contains(c));
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let cell = |row: &'_ Row, column: usize| row.get(column).cloned().unwrap_or_default();
    let mut joined: Vec<Row> = vec![Row::new(); rows.len()];
    for column in (0..width).filter(|column| rows.iter().any(|row| !cell(row, *column).is_empty())) {
        let pairs = || joined.iter().zip(&rows).map(|(left, row)| (left.last().cloned(), cell(row, column)));
        let fits = |(left, right): (Option<String>, String)| {
            left.is_some_and(|left| left == right || is_affix(&left) || is_affix(&right))
        };
        let is_split = |(left, right): (Option<String>, String)| {
            let left = left.unwrap_or_default();
            let is_opening = !left.is_empty() && is_affix(&left) && !left.contains(['%', ')']);
            is_opening && has_only_digits(&right) || right.starts_with([')', '%']) && has_only_digits(&left)
        };
        let is_copy = pairs().all(|(left, right)| left == Some(right));
        let joins = is_copy || pairs().all(fits) && pairs().any(is_split);
        for (left, row) in joined.iter_mut().zip(&rows) {
            let right = cell(row, column);
            match left.last_mut() {
                Some(last) if joins && *last != right => *last += &right,
                Some(_) if joins => {}
                _ => left.push(right),
            }
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(rows: &str, header: Header) -> String {
        let mut builder = Builder::default();
        write_table(
            &mut builder,
            rows.split('/').map(|row| row.split(',').map(String::from).collect()).collect(),
            header,
        );
        let text = builder.finish().text;
        text.lines().filter(|line| !line.is_empty() && !line.contains("---")).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn the_header_is_found_under_whatever_stands_above_it() {
        for (above, kept) in [
            ("", ""),
            ("Lights/", "Lights\n"),
            ("Lights,Lights,Lights/,,/", "Lights\n"),
            ("# Exported: today, by hand/", "Exported: today by hand\n"),
            ("Coast,West/Year,2023/", "Coast: West\nYear: 2023\n"),
        ] {
            assert_eq!(
                written(&format!("{above}Tower,Lamp,Height/Skarn,gas,41//Birch,,9"), Header::Likely),
                format!("{kept}| Tower | Lamp | Height |\n| Skarn | gas | 41 |\n| Birch |  | 9 |")
            );
        }
    }

    #[test]
    fn each_cell_stands_under_its_own_name_or_under_none() {
        for (rows, expected) in [
            ("Tower,Height/,metres/A,41/B,9", "| Tower | Height metres |\n| A | 41 |\n| B | 9 |"),
            (",2020/Sales,41", "|  | 2020 |\n| Sales | 41 |"),
            (
                ",2022,,2023,/,H1,H2,H1,H2/A,1,2,3,4",
                "|  | 2022 H1 | 2022 H2 | 2023 H1 | 2023 H2 |\n| A | 1 | 2 | 3 | 4 |",
            ),
            (",2022,2022,2022,/A,$,(1,),/B,7,7,,", "|  | 2022 |\n| A | $(1) |\n| B | 7 |"),
            ("Skarn,1871/Birch,1902", "|  |  |\n| Skarn | 1871 |\n| Birch | 1902 |"),
            ("Tower,Height/A,n-a/B,9", "| Tower | Height |\n| A | n-a |\n| B | 9 |"),
            (
                "Tower,Height/A,41//Boats/Boat,Crew/B,9",
                "| Tower | Height |\n| A | 41 |\nBoats\n| Boat | Crew |\n| B | 9 |",
            ),
            ("Coast,West//Tower,Height/A,41", "Coast: West\n| Tower | Height |\n| A | 41 |"),
        ] {
            assert_eq!(written(rows, Header::Likely), expected);
        }
        assert_eq!(
            written("Founded,1990/Seat,Eastwick", Header::Unknown),
            "|  |  |\n| Founded | 1990 |\n| Seat | Eastwick |"
        );
    }
}

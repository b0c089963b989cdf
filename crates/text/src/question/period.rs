//! The years and the part of a year that a text names.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{one_line, pattern};

const YEARS: std::ops::Range<u16> = 1900..2050;
const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];

static YEAR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?<fiscal>\b(?:[FC]Y|(?:fiscal|financial|calendar)(?: years?)?) ?['’-]?)?(?<digits>[0-9]+(?:,[0-9]{3}\b|\.[0-9]+)*)",
    )
});
static QUARTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\b|[0-9_])Q(?<number>[1-4])(?:\b|_|FY)|\b(?<before>[1-4])(?:Q\b|(?:st|nd|rd|th)[ -]quarter\b)|\b(?<ordinal>first|second|third|fourth)[ -](?:fiscal )?quarter\b",
    )
});
static PART_OF_A_YEAR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bH[12]\b|\b(?:first|second)[ -]half\b|\bhalf[ -]year\b|\bquarterly period\b|\b(?:quarter|(?:three|six|nine) months) end(?:ed|ing)\b",
    )
});
/// A year of 52 or 53 weeks may end in the first days of the next.
static ENDS_AT_NEW_YEAR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\bend(?:ed|ing) January [1-7] ?, ?([0-9]{4})"));
static AROUND_A_YEAR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:(?:the )?year[ -]end|(?:at )?(?:the )?end of|as (?:of|at)|full[ -]year)\b")
});

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Period {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub years: BTreeSet<u16>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub quarters: BTreeSet<u8>,
    /// A quarter or a half, with its number or without.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_part: bool,
}

fn year(text: &str, found: &regex::Captures) -> Option<u16> {
    let digits = found.name("digits")?;
    let (number, is_fiscal) = (digits.as_str().parse::<u16>().ok()?, found.name("fiscal").is_some());
    let is_amount = text[..digits.start()].ends_with(['$', '€', '£', '#']);
    match digits.len() {
        2 if is_fiscal && found["fiscal"].to_lowercase().contains('y') => Some(2000 + number),
        4 if !is_amount => Some(number).filter(|year| YEARS.contains(year)),
        _ => None,
    }
}

/// "2Q23" and "Q2'23" as "Q2 2023".
fn in_full(text: &str) -> Cow<'_, str> {
    static SHORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(?:([1-4])Q|Q([1-4]) ?['’])(?:20)?([0-9]{2})\b"));
    SHORT.replace_all(text, "Q$1$2 20$3")
}

impl Period {
    pub fn of(text: &str) -> Self {
        let text = &in_full(text);
        let mut years: BTreeSet<u16> =
            YEAR.captures_iter(text).filter_map(|found| year(text, &found)).collect();
        years.extend(
            ENDS_AT_NEW_YEAR.captures(text).and_then(|found| found[1].parse::<u16>().ok()?.checked_sub(1)),
        );
        let quarter = |found: regex::Captures| match found.name("ordinal") {
            Some(word) => {
                (1..).zip(ORDINALS).find(|(_, own)| own.eq_ignore_ascii_case(word.as_str())).map(|own| own.0)
            }
            None => found.name("number").or(found.name("before"))?.as_str().parse().ok(),
        };
        let quarters: BTreeSet<u8> = QUARTER.captures_iter(text).filter_map(quarter).collect();
        Self { years, is_part: !quarters.is_empty() || PART_OF_A_YEAR.is_match(text), quarters }
    }

    pub fn is_empty(&self) -> bool {
        self.years.is_empty() && !self.is_part
    }

    /// `text` with each year in four digits, and no word that only says what kind of year it is.
    pub fn spelled_out(text: &str) -> String {
        let text = &in_full(text);
        let plain =
            |found: &regex::Captures| year(text, found).map_or(found[0].to_owned(), |year| year.to_string());
        YEAR.replace_all(text, plain).into_owned()
    }

    /// `text` without the words that name its period.
    pub fn left_out_of(text: &str) -> String {
        if Self::of(text).is_empty() {
            return text.to_owned();
        }
        let text = &in_full(text);
        let others = |found: &regex::Captures| {
            if year(text, found).is_some() { " ".into() } else { found[0].to_owned() }
        };
        let rest = YEAR.replace_all(text, others).into_owned();
        one_line(
            &[&QUARTER, &PART_OF_A_YEAR, &AROUND_A_YEAR]
                .iter()
                .fold(rest, |rest, words| words.replace_all(&rest, " ").into()),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_read_in_each_usual_spelling() {
        for text in ["Q3 FY21", "third quarter of fiscal 2021", "ACME_2021Q3.pdf", "3Q FY 2021", "3Q21"] {
            assert_eq!(
                Period::of(text),
                Period { years: [2021].into(), quarters: [3].into(), is_part: true },
                "{text}"
            );
        }
        assert!(Period::of("$2021 for 12,021 of 20215 parts, 1.2021").years.is_empty());
        assert_eq!(Period::of("year ended January 2, 2022").years, [2021, 2022].into());
        assert_eq!(Period::left_out_of("tolls at the end of Q3 FY21"), "tolls");
    }
}

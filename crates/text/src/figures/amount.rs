//! Single figures, with their signs.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::read::{Figure, figures};
use super::rounding::Rounding;
use crate::{normalize, pattern};

pub(super) const MONTH_NAMES: &str = "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?\
    |Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?";

/// A number in digits, read the English way.
#[derive(Debug, Clone, PartialEq)]
pub struct Amount {
    pub written: String,
    pub bytes: Range<usize>,
    value: f64,
    pub scale: f64,
    /// It has a minus sign.
    pub is_negative: bool,
    rounding: Rounding,
}

impl Amount {
    pub fn full(&self) -> f64 {
        self.value * self.scale
    }

    /// Whether it is `exact`, or a rounding of that.
    pub fn stands_for(&self, exact: f64) -> bool {
        is_same(exact, self.full()) || self.rounding.admits(self.value, exact / self.scale, false)
    }

    pub fn is_year(&self) -> bool {
        self.written.len() == 4 && (1900.0..2100.0).contains(&self.full())
    }

    /// Whether it is a day of the month in the `text` that it was read from.
    pub fn is_day(&self, text: &str) -> bool {
        static BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b(?:{MONTH_NAMES})\.? $")));
        static AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^ (?:{MONTH_NAMES})\b")));
        self.written.len() <= 2
            && self.full() <= 31.0
            && (BEFORE.is_match(&text[..self.bytes.start]) || AFTER.is_match(&text[self.bytes.end..]))
    }
}

pub fn amounts(text: &str) -> Vec<Amount> {
    let amount = |Figure { written, bytes, values, scale, rounding, .. }| {
        let is_negative = has_minus(&text[..bytes.start]);
        Some(Amount { value: *values.first()?, written, bytes, scale, is_negative, rounding })
    };
    figures(text)
        .filter(|figure| figure.written.starts_with(|c: char| c.is_ascii_digit()))
        .filter_map(amount)
        .collect()
}

/// The one number that `text` states beside any dates, or else its one year.
pub fn only_amount(text: &str) -> Option<&str> {
    static SCALE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\)?(?: (?:thousand|[a-z]+illion)\b)?"));
    let mut all = amounts(text);
    all.retain(|amount| !amount.is_day(text));
    if !all.iter().all(Amount::is_year) {
        all.retain(|amount| !amount.is_year());
    }
    let [only] = all.as_slice() else { return None };
    // With its sign or brackets, and its scale.
    let start = text[..only.bytes.start].trim_end_matches(|c: char| !c.is_whitespace()).len();
    Some(&text[start..only.bytes.end + SCALE.find(&text[only.bytes.end..])?.end()])
}

/// The first number in `text`, with its sign and scale, read the English way.
pub fn first_value(text: &str) -> Option<f64> {
    let text = normalize(text);
    let figure = figures(&text).find(|figure| !figure.values.is_empty())?;
    let is_negative = has_minus(&text[..figure.bytes.start]);
    let value = figure.values[0] * figure.scale;
    // Scaling 1.1 by a million leaves a rounding error that would make it no integer.
    let value = if figure.scale > 1.0 { (value * 1e3).round() / 1e3 } else { value };
    Some(if is_negative { -value } else { value })
}

fn has_minus(before: &str) -> bool {
    let rest = before.trim_end_matches(['$', '€', '£']).strip_suffix(['-', '−']);
    rest.is_some_and(|rest| !rest.ends_with(|c: char| c.is_alphanumeric() || c == '%'))
}

pub fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= a.abs() * 1e-14
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_gives_an_amount_only_if_it_has_no_other() {
        for (sentence, amount) in [
            ("As of May 31, 2023, the yard had 1,200 hands.", Some("1,200")),
            ("In 2020 it lost $(1.5) million.", Some("$(1.5) million")),
            ("It was founded on 3 March 1871.", Some("1871")),
            ("It took 12 Marines and 40 boats.", None),
            ("In March 45 boats and 3 ships left.", None),
            ("It opened in 1994.", Some("1994")),
            ("It has 2.2 million staff, 1.5 million of them at home.", None),
            ("It ran from 1994 to 2001.", None),
        ] {
            assert_eq!(only_amount(sentence), amount, "{sentence}");
        }
    }
}

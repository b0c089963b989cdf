//! Single figures, with their signs.

use std::ops::Range;

use super::read::{Figure, figures};
use super::rounding::Rounding;
use crate::normalize;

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

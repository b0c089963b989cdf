//! The `calc` tool: arithmetic that remembers its operands, so that code can check where they came from.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_EXPRESSION_CHARS: usize = 400;

/// A comma between thousands, as figures are copied from a table.
static GROUPING: LazyLock<Regex> = LazyLock::new(|| inquiro_text::pattern(r",([0-9]{3})\b"));

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Calculation {
    pub expression: String,
    pub operands: Vec<f64>,
    pub value: f64,
}

impl Calculation {
    /// One figure is divided by another, and not by a count, so that as a share it is still to be multiplied by 100.
    pub fn is_ratio(&self) -> bool {
        let divisor = self.expression.split_once('/').map(|(_, rest)| rest.trim().trim_end_matches(')'));
        divisor.is_some_and(|rest| rest.parse::<u8>().ok().is_none_or(|count| count > 12))
            && !self.operands.contains(&100.0)
    }

    /// To this many significant digits, or to a whole number if it is larger.
    pub fn rounded(&self, significant: u8) -> String {
        let value = self.value.abs();
        let places = (f64::from(significant) - 1.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
        let digits = format!("{value:.places$}");
        let digits = if places > 0 { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits };
        format!("{}{digits}", if self.value < 0.0 { "-" } else { "" })
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CalcError {
    #[error("use at most {MAX_EXPRESSION_CHARS} characters: plain numbers, + - * / ^ and brackets")]
    Unreadable,
    #[error("the result is not a finite number")]
    NotFinite,
}

pub fn calculate(expression: &str) -> Result<Calculation, CalcError> {
    if expression.len() > MAX_EXPRESSION_CHARS {
        return Err(CalcError::Unreadable);
    }
    let expression = &GROUPING.replace_all(expression, "$1").replace('−', "-");
    let mut parser = Parser { rest: expression, operands: Vec::new() };
    let value = parser.sum().filter(|_| parser.rest.trim().is_empty()).ok_or(CalcError::Unreadable)?;
    if !value.is_finite() {
        return Err(CalcError::NotFinite);
    }
    Ok(Calculation {
        expression: expression.trim().to_owned(),
        operands: parser.operands,
        value: decimal(value),
    })
}

/// In binary, 23.3 - 22.4 is 0.9000000000000021. A large result has no digits to spare.
fn decimal(value: f64) -> f64 {
    format!("{value:.9e}").parse().ok().filter(|_| value.abs() < 1e7).unwrap_or(value)
}

struct Parser<'a> {
    rest: &'a str,
    operands: Vec<f64>,
}

impl Parser<'_> {
    fn take(&mut self, symbols: &str) -> Option<char> {
        self.rest = self.rest.trim_start();
        let symbol = self.rest.chars().next().filter(|c| symbols.contains(*c))?;
        self.rest = &self.rest[symbol.len_utf8()..];
        Some(symbol)
    }

    fn sum(&mut self) -> Option<f64> {
        let mut value = self.product()?;
        while let Some(symbol) = self.take("+-") {
            value += if symbol == '+' { self.product()? } else { -self.product()? };
        }
        Some(value)
    }

    fn product(&mut self) -> Option<f64> {
        let mut value = self.power()?;
        while let Some(symbol) = self.take("*×/") {
            value = if symbol == '/' { value / self.power()? } else { value * self.power()? };
        }
        Some(value)
    }

    fn power(&mut self) -> Option<f64> {
        if self.take("-").is_some() {
            return self.power().map(|value| -value);
        }
        let base = self.atom()?;
        if self.take("^").is_some() { self.power().map(|exponent| base.powf(exponent)) } else { Some(base) }
    }

    fn atom(&mut self) -> Option<f64> {
        if self.take("(").is_some() {
            let value = self.sum()?;
            return self.take(")").map(|_| value);
        }
        let length = self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
        let (number, rest) = self.rest.split_at(length);
        self.rest = rest;
        number.parse().ok().inspect(|value| self.operands.push(*value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_precedence_and_lists_operands() {
        let growth = calculate("(150 - 120) / 120 * 100").unwrap();
        assert_eq!((growth.value, growth.operands), (25.0, vec![150.0, 120.0, 120.0, 100.0]));
        assert_eq!(calculate("1,234,567 − 1,000").unwrap().value, 1_233_567.0);
        assert_eq!(["23.3 - 22.4", "5234.7 - 5234.1"].map(|sum| calculate(sum).unwrap().value), [0.9, 0.6]);
        assert_eq!(calculate("1234567890123.5 + 1").unwrap().value, 1_234_567_890_124.5);
        assert_eq!(calculate("535 / 2").unwrap().rounded(5), "267.5");
        assert_eq!(calculate("-2^2 + 2^3^2").unwrap().value, 508.0);
        let rounded =
            ["100 / 3", "1 - 3.5", "2 - 2", "1250 * 1.1"].map(|sum| calculate(sum).unwrap().rounded(3));
        assert_eq!(rounded, ["33.3", "-2.5", "0", "1375"]);
    }

    #[test]
    fn refuses_what_is_not_arithmetic() {
        for expression in ["", "2 +", "(1", "1 2", "1,5", "exit()", &"(".repeat(5000)] {
            assert_eq!(calculate(expression), Err(CalcError::Unreadable));
        }
        assert_eq!(calculate("1/0"), Err(CalcError::NotFinite));
    }
}

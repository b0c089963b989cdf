//! The numbers in a text, however they are written.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::rounding::Rounding;

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const ORDINALS: [&str; 12] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth",
];

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let words = [&SMALL[..], &TENS, &ORDINALS].concat().join("|");
    let digits = r"[0-9]{1,3}(?:[ '’][0-9]{3})+\b(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*";
    let scale = r" ?(?:hundred|thousand|million|billion|trillion|bn|mn|tn)\b|(?:mm|[kmb])\b| ?[万萬亿億]";
    let compound = format!("(?:{})[- ](?:{})", TENS.join("|"), SMALL[1..10].join("|"));
    let times_ten = r" ?(?:[×x*·]|\\times|\\cdot) ?\{?10";
    let exponent = r"⁻?[⁰¹²³⁴-⁹]+|\}?\^[{(]?[-−]?[0-9]+[})]?";
    let number = format!("({digits})(?:(?<times_ten>{times_ten})?(?<exponent>{exponent}))?");
    crate::pattern(&format!(r"(?i)(?:{number}|\b(?<words>{compound}|{words})\b)(?<scale>{scale})?"))
});
static UNIT: LazyLock<Regex> =
    LazyLock::new(|| crate::pattern(r"^(?: ?%| per ?cent(?:age of)?\b|([A-Z]{2,}\b)| ?(°))"));

/// A number as it was written, with each value that it could stand for.
#[derive(Clone, Default)]
pub(super) struct Figure {
    pub written: String,
    pub bytes: Range<usize>,
    pub values: Vec<f64>,
    pub scale: f64,
    pub rounding: Rounding,
    /// The sign or the letters that are joined to it.
    pub unit: Option<String>,
    /// Digit groups that may be numbers of their own, as in a version or a list.
    pub parts: Vec<f64>,
    /// What it comes to if its raised digits are an exponent, and not the mark of a note.
    pub power: Option<f64>,
    /// "One" and "first" are mostly not counts, and nor is an item's number, so a claim need not prove them.
    pub is_loose: bool,
}

impl Figure {
    pub fn is_spelled(&self) -> bool {
        self.written.starts_with(char::is_alphabetic)
    }

    /// The same for every way of writing its value.
    pub fn term(&self) -> String {
        self.values.first().map_or_else(|| self.written.clone(), |value| (value * self.scale).to_string())
    }
}

pub(super) fn figures(text: &str) -> impl Iterator<Item = Figure> {
    NUMBER.captures_iter(text).map(|found| {
        let scale = found.name("scale").map_or(1.0, |word| scale_of(&word.as_str().trim().to_lowercase()));
        let bytes = found.get_match().range();
        let unit = UNIT
            .captures(&text[bytes.end..])
            .map(|unit| unit.get(1).or(unit.get(2)).map_or("%", |own| own.as_str()).to_owned());
        let mut figure = Figure { written: found[0].to_owned(), bytes, scale, unit, ..Figure::default() };
        let (before, after) = (&text[..figure.bytes.start], &text[figure.bytes.end..]);
        let is_next =
            |number: u8| number == 1 || before.contains(&format!("\n{}.", number.saturating_sub(1)));
        let numbers_a_list = before.trim_end_matches(' ').ends_with('\n')
            && after.starts_with('.')
            && figure.written.parse().is_ok_and(is_next);
        if let Some(digits) = found.get(1).map(|digits| digits.as_str()) {
            let lacks_its_zero =
                before.strip_suffix('.').is_some_and(|rest| rest.ends_with([' ', '=', '<', '>', '(']));
            let digits = &if lacks_its_zero { format!("0.{digits}") } else { digits.to_owned() };
            (figure.values, figure.is_loose) = (read_digits(digits), numbers_a_list);
            if let Some(value) = figure.values.first() {
                figure.rounding = Rounding::of(&text[..figure.bytes.start], digits, *value);
            }
            if figure.values.is_empty() || digits.contains(' ') {
                let groups = digits.split(|c: char| !c.is_ascii_digit());
                figure.parts = groups.filter_map(|group| group.parse().ok()).collect();
            }
            let exponent = found.name("exponent").and_then(|raised| read_exponent(raised.as_str()));
            if let Some((exponent, base)) = exponent.zip(figure.values.first().copied()) {
                let factor = found.name("times_ten").map(|_| base).or((base == 10.0).then_some(1.0));
                let of_ten = factor.and_then(|factor| format!("{factor}e{exponent}").parse().ok());
                figure.power = of_ten.or(Some(base.powi(exponent))).filter(|power| power.is_finite());
                if of_ten.is_some() {
                    figure.values = Vec::from_iter(figure.power);
                }
            }
        } else {
            let words = found["words"].to_lowercase();
            figure.is_loose = scale == 1.0 && ["one", "first", "second", "third"].contains(&words.as_str());
            figure.values = vec![words.split(['-', ' ']).filter_map(word_value).sum::<usize>() as f64];
            figure.rounding = Rounding::of(before, &figure.values[0].to_string(), figure.values[0]);
        }
        figure
    })
}

fn read_exponent(raised: &str) -> Option<i32> {
    let size: i32 = raised.nfkc().filter(char::is_ascii_digit).collect::<String>().parse().ok()?;
    Some(if raised.contains(['-', '−', '⁻']) { -size } else { size })
}

/// "1,250" is read both ways, since the comma groups in English and is the decimal mark in German.
fn read_digits(digits: &str) -> Vec<f64> {
    let digits = digits.replace([' ', '\'', '’'], "");
    let read = |(group_mark, decimal_mark): (char, char)| {
        let (whole, fraction) = digits.split_once(decimal_mark).unwrap_or((&digits, "0"));
        let grouped_well = whole.rsplit_once(group_mark).is_none_or(|(_, last)| last.len() == 3);
        format!("{}.{fraction}", whole.replace(group_mark, "")).parse().ok().filter(|_| grouped_well)
    };
    let mut readings: Vec<f64> = [(',', '.'), ('.', ',')].into_iter().filter_map(read).collect();
    readings.dedup();
    readings
}

fn word_value(word: &str) -> Option<usize> {
    let index_in = |words: &[&str]| words.iter().position(|known| *known == word);
    index_in(&SMALL).or(index_in(&TENS).map(|i| 20 + 10 * i)).or(index_in(&ORDINALS).map(|i| i + 1))
}

fn scale_of(word: &str) -> f64 {
    match word {
        "hundred" => 1e2,
        "thousand" | "k" => 1e3,
        "万" | "萬" => 1e4,
        "million" | "m" | "mn" | "mm" => 1e6,
        "亿" | "億" => 1e8,
        "billion" | "bn" | "b" => 1e9,
        _ => 1e12,
    }
}

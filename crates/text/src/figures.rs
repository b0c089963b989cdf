//! Numbers and dates in text, so that a claim's figures can be looked for in its evidence.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::normalize;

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
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let words = [&SMALL[..], &TENS, &ORDINALS].concat().join("|");
    let digits = r"[0-9]{1,3}(?:[ '’][0-9]{3})+\b(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*";
    let scale = r" ?(?:hundred|thousand|million|billion|trillion|bn)\b|[kmb]\b| ?[万萬亿億]";
    let compound = format!("(?:{})[- ](?:{})", TENS.join("|"), SMALL[1..10].join("|"));
    let times_ten = r" ?(?:[×x*·]|\\times|\\cdot) ?\{?10";
    let exponent = r"⁻?[⁰¹²³⁴-⁹]+|\}?\^[{(]?[-−]?[0-9]+[})]?";
    let number = format!("({digits})(?:(?<times_ten>{times_ten})?(?<exponent>{exponent}))?");
    crate::pattern(&format!(r"(?i)(?:{number}|\b(?<words>{compound}|{words})\b)(?<scale>{scale})?"))
});
static MONTH: LazyLock<Regex> = LazyLock::new(|| {
    let names = "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?\
        |Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?";
    Regex::new(&format!(r"([0-9](?:st|nd|rd|th)? (?:of )?|\b[Ii]n )?\b({names})\b(\.?,? [0-9])?"))
        .expect("a fixed pattern")
});
static NUMERIC_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{4}[-/年]([0-9]{1,2})|([0-9]{1,2})[./]([0-9]{1,2})[./][0-9]{2,4}")
        .expect("a fixed pattern")
});

/// A number as it was written, with each value that it could stand for.
#[derive(Default)]
struct Figure {
    written: String,
    values: Vec<f64>,
    scale: f64,
    /// Digit groups that may be numbers of their own, as in a version or a list.
    parts: Vec<f64>,
    /// What it comes to if its raised digits are an exponent, and not the mark of a note.
    power: Option<f64>,
    /// "One" and "first" are mostly not counts, so a claim need not prove them.
    is_loose: bool,
}

/// Every number and month that some evidence states.
#[derive(Default)]
pub struct Stated {
    values: Vec<f64>,
    months: Vec<usize>,
    calculated: Vec<f64>,
    /// Arithmetic on figures in millions gives one in millions.
    scales: Vec<f64>,
}

impl Stated {
    pub fn of(evidence: &str) -> Self {
        let text = normalize(evidence);
        let mut stated = Self::default();
        for figure in figures(&text) {
            stated.values.extend(figure.values.iter().flat_map(|value| [*value, value * figure.scale]));
            stated.values.extend(figure.parts.into_iter().chain(figure.power));
            stated.scales.extend(Some(figure.scale).filter(|scale| !stated.scales.contains(scale)));
        }
        stated.months.extend(MONTH.captures_iter(&text).filter_map(|found| month_number(&found[2])));
        stated.values.extend(stated.months.iter().map(|month| *month as f64));
        for date in NUMERIC_DATE.captures_iter(&text) {
            stated
                .months
                .extend(date.iter().skip(1).flatten().filter_map(|m| m.as_str().parse::<usize>().ok()));
        }
        stated
    }

    /// Also accepts `value`, and the ways of rounding it.
    pub fn add_calculated(&mut self, value: f64) {
        self.calculated.extend(self.scales.iter().chain(&[1.0]).map(|scale| value.abs() * scale));
    }

    /// Also accepts a figure at the scale that its table gives it.
    pub fn add_scaled(&mut self, value: f64, scale: f64) {
        self.values.push(value * scale);
        self.scales.extend(Some(scale).filter(|scale| !self.scales.contains(scale)));
    }

    pub fn has(&self, value: f64) -> bool {
        let is_rounding = |exact: &f64| {
            (-12..=6).map(|places| 10f64.powi(places)).any(|step| {
                let rounded = (exact * step).round() / step;
                is_same(rounded, value) && (rounded - exact).abs() <= exact * 0.02
            })
        };
        self.values.iter().any(|stated| is_same(*stated, value)) || self.calculated.iter().any(is_rounding)
    }

    /// The numbers and months of `claim` that the evidence does not state.
    pub fn missing_from(&self, claim: &str) -> Vec<String> {
        let claim = normalize(claim);
        // In English "1,250" is not also one and a quarter.
        let readings = if crate::has_english_words(&claim) { 1 } else { usize::MAX };
        let is_stated = |figure: &Figure| {
            if let Some(power) = figure.power {
                return self.has(power * figure.scale);
            }
            figure.is_loose
                || figure.values.iter().take(readings).any(|value| self.has(value * figure.scale))
                || (figure.values.is_empty() && figure.parts.iter().all(|part| self.has(*part)))
        };
        let numbers = figures(&claim).filter(|figure| !is_stated(figure)).map(|figure| figure.written);
        let months = MONTH
            .captures_iter(&claim)
            .filter(|found| found.get(1).is_some() || found.get(3).is_some())
            .filter(|found| month_number(&found[2]).is_some_and(|month| !self.months.contains(&month)))
            .map(|found| found[2].to_owned());
        numbers.chain(months).collect()
    }
}

/// A number in digits, read the English way.
#[derive(Debug, Clone, PartialEq)]
pub struct Amount {
    pub written: String,
    value: f64,
    pub scale: f64,
}

impl Amount {
    pub fn full(&self) -> f64 {
        self.value * self.scale
    }

    pub fn is_year(&self) -> bool {
        self.written.len() == 4 && (1900.0..2100.0).contains(&self.full())
    }
}

pub fn amounts(text: &str) -> Vec<Amount> {
    let amount =
        |Figure { written, values, scale, .. }| Some(Amount { value: *values.first()?, written, scale });
    figures(text)
        .filter(|figure| figure.written.starts_with(|c: char| c.is_ascii_digit()))
        .filter_map(amount)
        .collect()
}

/// The first number in `text`, with its sign and scale, read the English way.
pub fn first_value(text: &str) -> Option<f64> {
    let text = normalize(text);
    let figure = figures(&text).find(|figure| !figure.values.is_empty())?;
    let before = text[..text.find(&figure.written)?].trim_end_matches(['$', '€', '£']);
    let is_negative =
        before.strip_suffix(['-', '−']).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
    let value = figure.values[0] * figure.scale;
    // Scaling 1.1 by a million leaves a rounding error that would make it no integer.
    let value = if figure.scale > 1.0 { (value * 1e3).round() / 1e3 } else { value };
    Some(if is_negative { -value } else { value })
}

pub fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= a.abs() * 1e-14
}

fn month_number(name: &str) -> Option<usize> {
    MONTHS.iter().position(|month| name.starts_with(month)).map(|index| index + 1)
}

fn figures(text: &str) -> impl Iterator<Item = Figure> {
    NUMBER.captures_iter(text).map(|found| {
        let scale = found.name("scale").map_or(1.0, |word| scale_of(&word.as_str().trim().to_lowercase()));
        let mut figure = Figure { written: found[0].to_owned(), scale, ..Figure::default() };
        if let Some(digits) = found.get(1).map(|digits| digits.as_str()) {
            figure.values = read_digits(digits);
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
    [(',', '.'), ('.', ',')].into_iter().filter_map(read).collect()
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
        "million" | "m" => 1e6,
        "亿" | "億" => 1e8,
        "billion" | "bn" | "b" => 1e9,
        _ => 1e12,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_match() {
        for (claim, evidence) in [
            ("1200 staff", "1,200 staff"),
            ("1,200.5 t", "1.200,5 t"),
            ("2,500,000", "2.5 million"),
            ("$3 billion", "$3bn"),
            ("21 keepers", "twenty-one keepers"),
            ("twelve ships", "12 ships"),
            ("on January 19, 2017", "Date: 2017-01-19"),
            ("2017-01-19", "19 January 2017"),
            ("the 4th edition", "the fourth edition"),
            ("30 million", "3000万"),
            ("12000", "12\u{202f}000"),
            ("version 1.26.0", "since 1.26.0."),
            ("10,000 cells, or 10^4", "10⁴ cells"),
            ("0.0025", "2.5 × 10⁻³"),
            ("2.5 × 10⁶", "$2.5\\times{10}^{6}$"),
            ("56 samples", "56³ samples"),
            ("one of the first", "no figures"),
            ("Theresa May spoke", "Theresa spoke"),
        ] {
            assert_eq!(Stated::of(evidence).missing_from(claim), [""; 0], "{claim}");
        }
    }

    #[test]
    fn altered_figures_are_named() {
        for (claim, evidence, missing) in [
            ("in 1998", "in 1989", "1998"),
            ("2.5 billion", "2.5 million", "2.5 billion"),
            ("25 t", "2.5 t", "25"),
            ("200 staff", "1,200 staff", "200"),
            ("104 cells", "10⁴ cells", "104"),
            ("10 cells", "10⁴ cells", "10"),
            ("10⁴ cells", "104 cells", "10⁴"),
            ("2¹⁰ bytes", "2⁸ bytes", "2¹⁰"),
            ("563 samples", "56³ samples", "563"),
            ("21 cups", "2½ cups", "21"),
            ("five ships", "four ships", "five"),
            ("on 3 March 2020", "on 3 April 2020", "March"),
        ] {
            assert_eq!(Stated::of(evidence).missing_from(claim), [missing]);
        }
    }

    #[test]
    fn a_calculated_value_may_be_rounded_but_not_changed() {
        let mut stated = Stated::default();
        stated.add_calculated(33.3333);
        assert!(stated.missing_from("33%, or 33.3%").is_empty());
        assert_eq!(stated.missing_from("30% or 34%"), ["30", "34"]);
    }
}

//! Numbers and dates in text, so that a claim's figures can be looked for in its evidence.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::normalize;
use crate::rounding::Rounding;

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
static UNIT: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"^(?: ?%| per ?cent\b|([A-Z]{2,}\b))"));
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
#[derive(Clone, Default)]
struct Figure {
    written: String,
    bytes: Range<usize>,
    values: Vec<f64>,
    scale: f64,
    rounding: Rounding,
    /// The sign or the letters that are joined to it.
    unit: Option<String>,
    /// Digit groups that may be numbers of their own, as in a version or a list.
    parts: Vec<f64>,
    /// What it comes to if its raised digits are an exponent, and not the mark of a note.
    power: Option<f64>,
    /// "One" and "first" are mostly not counts, and nor is an item's number, so a claim need not prove them.
    is_loose: bool,
}

/// Every number and month that some evidence states.
#[derive(Default)]
pub struct Stated {
    values: Vec<f64>,
    /// The values that have a unit joined to them.
    units: Vec<(String, f64)>,
    months: Vec<usize>,
    calculated: Vec<f64>,
    /// Arithmetic on figures in millions gives one in millions.
    scales: Vec<f64>,
}

impl Stated {
    pub fn of(evidence: &str) -> Self {
        let text = normalize(evidence);
        let mut stated = Self::default();
        let mut all: Vec<Figure> = figures(&text).collect();
        // In "3 to 5 million" and "3 to 5%", the scale and the unit are those of both.
        for at in (1..all.len()).rev() {
            let (to, from) = (all[at].clone(), &mut all[at - 1]);
            if ["-", "–", "to", "and", "or", ","]
                .contains(&text[from.bytes.end..to.bytes.start].trim_matches([' ', '$', '€', '£']))
            {
                stated
                    .values
                    .extend(from.values.first().filter(|_| from.scale == 1.0).map(|value| value * to.scale));
                from.unit = to.unit;
            }
        }
        for figure in all {
            stated.values.extend(short_year(&text, &figure));
            stated
                .units
                .extend(figure.values.iter().filter_map(|value| Some((figure.unit.clone()?, *value))));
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

    /// Only a result, at any scale.
    pub fn of_calculated(value: f64) -> Self {
        let mut stated = Self { scales: vec![1e3, 1e6, 1e9], ..Self::default() };
        stated.add_calculated(value);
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

    /// For a table, which gives a unit only in its header or its first row.
    pub fn forget_units(&mut self) {
        self.units.clear();
    }

    /// For results that are worked out from the figures of `other`.
    pub fn take_scales(&mut self, other: &Self) {
        self.scales.extend(&other.scales);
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
        let is_english = crate::has_english_words(&claim) || claim.contains(['$', '£']);
        let is_stated = |figure: &Figure| {
            if let Some(power) = figure.power {
                return self.has(power * figure.scale);
            }
            let after = claim[figure.bytes.end..].trim_start();
            // A ratio is also given in per cent, and a difference of shares in basis points.
            let factors: &[f64] = match () {
                () if ["%", "percent", "per cent"].iter().any(|unit| after.starts_with(unit)) => {
                    &[1.0, 100.0]
                }
                () if ["basis", "bp"].iter().any(|unit| after.starts_with(unit)) => &[1.0, 100.0, 1e4],
                () => &[1.0],
            };
            let is_known = |value: &f64| {
                let rounds = |exact: f64, is_calculated| {
                    is_same(exact, value * figure.scale)
                        || figure.rounding.admits(*value, exact / figure.scale, is_calculated)
                };
                // Where the evidence has shares, a share must be one of them, and not any of its numbers.
                let mut alike =
                    self.units.iter().filter(|(unit, _)| Some(unit) == figure.unit.as_ref()).peekable();
                let has_its_unit =
                    alike.peek().is_none() || alike.any(|(_, exact)| rounds(exact * figure.scale, false));
                has_its_unit && self.values.iter().any(|exact| rounds(*exact, false))
                    || self
                        .calculated
                        .iter()
                        .any(|exact| factors.iter().any(|factor| rounds(exact * factor, true)))
            };
            figure.is_loose
                || short_year(&claim, figure).is_some_and(|year| self.has(year))
                || figure.values.first().is_some_and(is_known)
                || !is_english && figure.values.iter().skip(1).any(|value| self.has(value * figure.scale))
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

/// The year that "FY22" stands for.
fn short_year(text: &str, figure: &Figure) -> Option<f64> {
    let is_short = figure.written.len() == 2
        && text[..figure.bytes.start].trim_end_matches([' ', '\'', '’']).ends_with("FY");
    figure.values.first().filter(|_| is_short).map(|year| 2000.0 + year)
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
        let bytes = found.get_match().range();
        let unit = UNIT
            .captures(&text[bytes.end..])
            .map(|unit| unit.get(1).map_or("%", |own| own.as_str()).to_owned());
        let mut figure = Figure { written: found[0].to_owned(), bytes, scale, unit, ..Figure::default() };
        let (before, after) = (&text[..figure.bytes.start], &text[figure.bytes.end..]);
        let is_next =
            |number: u8| number == 1 || before.contains(&format!("\n{}.", number.saturating_sub(1)));
        let numbers_a_list = before.trim_end_matches(' ').ends_with('\n')
            && after.starts_with('.')
            && figure.written.parse().is_ok_and(is_next);
        if let Some(digits) = found.get(1).map(|digits| digits.as_str()) {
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
            ("$1.6 billion", "1,577 million"),
            ("about 1,600, over 1,500, nearly 1,600", "1,577"),
            ("$3 million", "$3-5 million"),
            ("3% and 5 per cent", "3 to 5%"),
            ("in FY22", "in 2022"),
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
            ("$1.5 billion", "1,577 million", "1.5 billion"),
            ("$2 billion", "1,577 million", "2 billion"),
            ("the 1,600 of them", "1,577 staff", "1,600"),
            ("over 1,600", "1,577", "1,600"),
            ("around 2020", "in 2019", "2020"),
            ("a share of 60%", "50% of the 60 ships", "60"),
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
        let ratio = Stated::of_calculated(0.0142);
        assert!(ratio.missing_from("0.01, 1.4% or 142 basis points").is_empty());
        assert_eq!(ratio.missing_from("0.02, or 1.4"), ["0.02", "1.4"]);
    }
}

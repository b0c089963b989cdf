//! What some evidence states, and which figures of a claim it does not.

use std::sync::LazyLock;

use regex::Regex;

use super::amount::{MONTH_NAMES, is_same};
use super::read::{Figure, figures};
use crate::names::is_month;
use crate::{normalize, terms};

/// A long text has most small numbers somewhere, so one of those must also stand by the right words.
const SMALL_NUMBER: f64 = 100.0;
const MAX_COUNTED: usize = 12;
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

static MONTH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        r"([0-9](?:st|nd|rd|th)? (?:of )?|\b[Ii]n )?\b({MONTH_NAMES}|{})\b(\.?,? [0-9])?",
        MONTH_NAMES.to_uppercase()
    ))
    .expect("a fixed pattern")
});
static NUMERIC_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{4}[-/年]([0-9]{1,2})|([0-9]{1,2})[./]([0-9]{1,2})[./][0-9]{2,4}")
        .expect("a fixed pattern")
});

/// Every number and month that some evidence states.
#[derive(Default)]
pub struct Stated {
    values: Vec<f64>,
    /// The values that have a unit joined to them.
    units: Vec<(String, f64)>,
    /// The small ones, with the terms beside them.
    neighbours: Vec<(String, f64)>,
    /// How many things are cited. A claim may count them, in words.
    pub items: usize,
    months: Vec<usize>,
    /// Each with whether it is a ratio, which is a hundredth of its percentage.
    calculated: Vec<(f64, bool)>,
    /// Arithmetic on figures in millions gives one in millions.
    scales: Vec<f64>,
}

impl Stated {
    pub fn of(evidence: &str) -> Self {
        let text = normalize(evidence);
        let mut stated = Self::default();
        let mut all: Vec<Figure> = figures(&text).collect();
        let between = |one: &Figure, next: &Figure| {
            text[one.bytes.end..next.bytes.start].trim_matches([' ', '$', '€', '£', ','])
        };
        let is_joined =
            |pair: &[Figure]| ["", "-", "–", "to", "and", "or"].contains(&between(&pair[0], &pair[1]));
        let joins: Vec<bool> = all.windows(2).map(is_joined).collect();
        // In "3 to 5 million" and "stages 3 and 5", the scale, the unit and the words are those of both.
        for run in Vec::from_iter(0..all.len()).chunk_by(|at, _| joins[*at]) {
            let (first, last) = (&all[run[0]], all[run[run.len() - 1]].clone());
            let words = [neighbours(&text, first), neighbours(&text, &last)].concat();
            // A comma alone makes no list: "in week 12, 40 million".
            let is_list = run.len() < 2 || !between(&all[run[run.len() - 2]], &last).is_empty();
            for at in run {
                let own = &mut all[*at];
                let unscaled = own.values.first().filter(|_| is_list && own.scale == 1.0);
                stated.values.extend(unscaled.map(|value| value * last.scale));
                stated
                    .neighbours
                    .extend(words.iter().filter_map(|word| Some((word.clone(), *own.values.first()?))));
                own.unit = own.unit.take().or(last.unit.clone().filter(|_| is_list));
            }
        }
        for figure in all {
            stated.values.extend(short_year(&text, &figure));
            let points = figure.values.first().filter(|_| is_basis_points(&text[figure.bytes.end..]));
            stated.values.extend(points.map(|points| points / 100.0));
            stated
                .units
                .extend(figure.values.iter().filter_map(|value| Some((figure.unit.clone()?, *value))));
            stated.values.extend(figure.values.iter().flat_map(|value| [*value, value * figure.scale]));
            stated.values.extend(figure.parts.into_iter().chain(figure.power));
            stated.scales.extend(Some(figure.scale).filter(|scale| !stated.scales.contains(scale)));
        }
        stated.months.extend(MONTH.captures_iter(&text).filter_map(|found| month_number(&found[2])));
        for date in NUMERIC_DATE.captures_iter(&text) {
            stated
                .months
                .extend(date.iter().skip(1).flatten().filter_map(|m| m.as_str().parse::<usize>().ok()));
        }
        stated
    }

    /// For words that cite nothing, such as a heading. They may repeat any figure of `known`, and count things.
    pub fn for_remark(known: &str) -> Self {
        let mut stated = Self { items: MAX_COUNTED, ..Self::of(known) };
        stated.forget_units();
        stated
    }

    /// Nothing yet. A result that is added counts at any scale.
    pub fn at_any_scale() -> Self {
        Self { scales: vec![1e3, 1e6, 1e9], ..Self::default() }
    }

    /// Also accepts `value`, and the ways of rounding it.
    pub fn add_calculated(&mut self, value: f64, is_ratio: bool) {
        self.calculated.extend(self.scales.iter().chain(&[1.0]).map(|scale| (value.abs() * scale, is_ratio)));
    }

    /// Also accepts a figure at the scale that its table gives it.
    pub fn add_scaled(&mut self, value: f64, scale: f64) {
        self.values.push(value * scale);
        self.scales.extend(Some(scale).filter(|scale| !self.scales.contains(scale)));
    }

    /// For a table, which gives a unit or a name only in its header or its first row.
    pub fn forget_units(&mut self) {
        self.units.clear();
        self.neighbours.clear();
    }

    /// For results that are worked out from the figures of `other`.
    pub fn take_scales(&mut self, other: &Self) {
        self.scales.extend(&other.scales);
    }

    pub fn has(&self, value: f64) -> bool {
        let is_rounding = |(exact, _): &(f64, bool)| {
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
                () if is_basis_points(after) => &[1.0, 100.0, 1e4],
                () => &[1.0],
            };
            let (words, is_spelled) = (neighbours(&claim, figure), figure.is_spelled());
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
                let mut beside = self.neighbours.iter().filter(|(word, _)| words.contains(word)).peekable();
                let has_its_words = beside.peek().is_none()
                    || is_spelled
                    || beside.any(|(_, exact)| rounds(exact * figure.scale, false));
                has_its_unit && has_its_words && self.values.iter().any(|exact| rounds(*exact, false))
                    || self.calculated.iter().any(|(exact, is_ratio)| {
                        factors
                            .iter()
                            .skip(usize::from(*is_ratio && factors.len() > 1))
                            .any(|factor| rounds(exact * factor, true))
                    })
            };
            let (before, value) =
                (&claim[..figure.bytes.start], figure.values.first().copied().unwrap_or_default());
            let may_be_metres = figure.written.ends_with('m') && !before.ends_with(['$', '€', '£']);
            let may_be_a_month = before.ends_with(['-', '/', '.', '年']) || after.starts_with(['/', '月']);
            // "The two" refers to things that the claim has named.
            let is_pair = figure.written == "two" && (before.ends_with(" the ") || before == "The ");
            let counts_items = is_spelled
                && (is_pair || figure.scale * value <= self.items as f64)
                && !self.neighbours.iter().any(|(word, _)| words.contains(word));
            let spans_years = || {
                let years = || self.values.iter().filter(|year| (1000.0..2100.0).contains(*year));
                after.trim_start_matches('-').starts_with("year")
                    && years().any(|year| years().any(|other| year - other == value))
            };
            figure.is_loose
                || is_spelled && spans_years()
                || is_basis_points(after)
                    && self.units.iter().any(|(unit, share)| unit == "%" && is_same(share * 100.0, value))
                || counts_items
                || may_be_metres && self.has(value)
                || may_be_a_month && self.months.iter().any(|month| *month as f64 == value)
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

fn is_basis_points(after: &str) -> bool {
    ["basis", "bp"].iter().any(|unit| after.trim_start_matches([' ', '-']).starts_with(unit))
}

/// The year that "FY22" stands for.
fn short_year(text: &str, figure: &Figure) -> Option<f64> {
    let is_short = figure.written.len() == 2
        && text[..figure.bytes.start].trim_end_matches([' ', '\'', '’']).ends_with("FY");
    figure.values.first().filter(|_| is_short).map(|year| 2000.0 + year)
}

fn month_number(name: &str) -> Option<usize> {
    MONTHS.iter().position(|month| name[..3].eq_ignore_ascii_case(month)).map(|index| index + 1)
}

/// The terms on either side of a small whole number.
fn neighbours(text: &str, figure: &Figure) -> Vec<String> {
    if !matches!(figure.values[..], [value] if value < SMALL_NUMBER && value.fract() == 0.0) {
        return vec![];
    }
    let words = [
        text[..figure.bytes.start].trim_end_matches(' ').rsplit(|c: char| !c.is_alphabetic()).next(),
        text[figure.bytes.end..].trim_start_matches([' ', '-']).split(|c: char| !c.is_alphabetic()).next(),
    ];
    words.into_iter().flatten().filter(|word| !is_month(word)).flat_map(terms).collect()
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
            ("$1,577 million and $1.2 trillion", "$1,577mn and $1.2tn"),
            ("300m tall, 5mm thick", "300 metres, 5 millimetres"),
            ("no fewer than 40, over 2000", "43 of 2,140"),
            ("at stage 4, p was 0.05", "at stages 3 and 4, p = .05"),
            ("at May 31, 2019", "MAY 31, 2019"),
            ("in FY22", "in 2022"),
            ("about six years", "6.07 years"),
            ("2.5 points", "250 basis points"),
            ("25 basis points", "by 0.25%"),
            ("a six-year gain", "from 2017 to 2023"),
            ("The two agreed", "Ilse and Tor agreed"),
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
            ("no more than 40", "47", "40"),
            ("about $1 billion", "$510 million", "1 billion"),
            ("at stage 4", "at stage 3, as figure 4 shows", "4"),
            ("up 3%", "up on 5 March", "3"),
            ("12 million", "in week 12, 40 million", "12 million"),
            ("a 5-year lease", "3 years, on 5 hectares", "5"),
            ("up 5°C", "up 3 °C at station 5", "5"),
            ("p was 5", "p = .05", "5"),
            ("five years", "from 2017 to 2023", "five"),
            ("at the two plants", "at the five plants", "two"),
            ("five ships", "four ships", "five"),
            ("on 3 March 2020", "on 3 April 2020", "March"),
        ] {
            assert_eq!(Stated::of(evidence).missing_from(claim), [missing]);
        }
    }

    #[test]
    fn a_calculated_value_may_be_rounded_but_not_changed() {
        let mut stated = Stated::default();
        stated.add_calculated(33.3333, false);
        assert!(stated.missing_from("33%, or 33.3%").is_empty());
        assert_eq!(stated.missing_from("30% or 34%"), ["30", "34"]);
        let mut ratio = Stated::at_any_scale();
        ratio.add_calculated(0.0142, false);
        assert!(ratio.missing_from("0.01, 1.4% or 142 basis points").is_empty());
        assert_eq!(ratio.missing_from("0.02, or 1.4"), ["0.02", "1.4"]);
    }
}

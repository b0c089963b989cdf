//! Which exact values a figure stands for, by the digits that it is written with and the word before it.

use std::sync::LazyLock;

use regex::Regex;

static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    let about = r"about|around|approximately|roughly|some|close to|estimated|circa";
    let above = r"over|above|more than|at least|exceed\w*";
    let below = r"nearly|almost|under|below|less than|fewer than|at most";
    let bound = format!(r"(?<not>\b(?:no|not|never) |n't )?\b(?:(?<above>{above})|(?<below>{below}))");
    crate::pattern(&format!(r"(?i)(?:\b(?:{about})|[~≈]|{bound}) ?\p{{Sc}}?$"))
});

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Hedge {
    #[default]
    None,
    About,
    Above,
    Below,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Rounding {
    /// The place of the last digit, and of the last one that is no zero.
    step: f64,
    loose_step: f64,
    hedge: Hedge,
}

impl Rounding {
    /// `value` is what `digits` come to, before any scale.
    pub fn of(before: &str, digits: &str, value: f64) -> Self {
        let whole: f64 = digits.replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap_or(0.0);
        let hedge =
            match HEDGE.captures(&before[before.ceil_char_boundary(before.len().saturating_sub(24))..]) {
                None => Hedge::None,
                Some(found) => match ["above", "below", "not"].map(|group| found.name(group).is_some()) {
                    [true, _, false] | [_, true, true] => Hedge::Above,
                    [_, true, false] | [true, _, true] => Hedge::Below,
                    _ => Hedge::About,
                },
            };
        let is_bound = matches!(hedge, Hedge::Above | Hedge::Below) && digits.ends_with("00");
        let is_year =
            digits.len() == 4 && (1000.0..2100.0).contains(&value) && value.fract() == 0.0 && !is_bound;
        if whole == 0.0 || is_year {
            return Self::default();
        }
        let zeros =
            digits.chars().rev().filter(char::is_ascii_digit).take_while(|digit| *digit == '0').count();
        let step = value / whole;
        Self { step, loose_step: if step < 0.5 { step } else { 10f64.powi(zeros as i32) }, hedge }
    }

    /// A source's figure may lose little unless the claim says so. A result may be given to any number of places.
    pub fn admits(self, value: f64, exact: f64, is_calculated: bool) -> bool {
        let (off, slack) = (exact - value, 1.0 + 1e-9);
        let is_within = |step: f64, share: f64| off.abs() <= step * slack && off.abs() <= exact * share;
        match self.hedge {
            Hedge::None if is_calculated => {
                is_within(self.step / 2.0, 1.0) || is_within(self.loose_step / 2.0, 0.02)
            }
            Hedge::None => is_within(self.step / 2.0, 0.05),
            Hedge::About => {
                is_within(self.step / 2.0, if is_calculated { 1.0 } else { 0.2 })
                    || is_within(self.loose_step / 2.0, 0.1)
            }
            Hedge::Above => off > 0.0 && off < self.loose_step && is_within(self.loose_step, 0.3),
            Hedge::Below => off < 0.0 && -off < self.loose_step && is_within(self.loose_step, 0.1),
        }
    }
}

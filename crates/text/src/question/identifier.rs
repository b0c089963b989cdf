//! Things that go by a number, such as `RFC 1859` or `INC-2087`.

use std::sync::LazyLock;

use regex::Regex;

use crate::names::is_month;
use crate::{is_stop_word, pattern};

/// With fewer digits, a number after a word is seldom a key.
const MIN_KEY_DIGITS: usize = 3;
/// They say what kind of number follows.
const NO_PREFIXES: &str =
    "fy cy fiscal financial calendar year usd eur gbp chf jpy cad aud cny inr top last past next first";

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?<prefix>[A-Za-z]+)(?<gap>[-_–‑]|s?#| #| [Nn]o\. ?| )?(?<number>[0-9]+(?:[-.,][0-9]+)*)(?<rest>\w*)",
    )
});

#[derive(Debug, Clone, PartialEq)]
pub struct Identifier {
    pub written: String,
    /// In lower case.
    pub prefix: String,
    /// Without leading zeros.
    pub number: String,
    /// It is written as only a key is. "Room 12" may be one, or a word before a count.
    pub is_key: bool,
}

impl Identifier {
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        NUMBERED.captures_iter(text).filter_map(|found| {
            let (written, digits, gap) =
                (&found["prefix"], &found["number"], found.name("gap").map(|gap| gap.as_str()));
            let (prefix, is_capitals) = (written.to_lowercase(), !written.contains(char::is_lowercase));
            let is_spaced = gap == Some(" ");
            // A small number after a plain word is a count, and one with a letter after it is a name or a measure.
            let is_count = !found["rest"].is_empty() || digits.len() < MIN_KEY_DIGITS && prefix == written;
            let is_word = is_spaced && is_count
                || is_month(&prefix)
                || NO_PREFIXES.split_whitespace().any(|word| word == prefix)
                || is_spaced && (prefix.len() == 1 || !is_capitals && is_stop_word(&prefix));
            let is_year = digits.parse::<u16>().is_ok_and(|year| (1950..2050).contains(&year));
            let is_key = digits.len() >= MIN_KEY_DIGITS
                && !digits.contains([',', '.'])
                && if is_spaced { is_capitals && !is_year } else { is_capitals || !is_year };
            let number = digits.trim_start_matches('0').to_owned() + &found["rest"].to_lowercase();
            let is_period = is_year && !is_key && !is_capitals || prefix.len() == 1 && digits.len() == 1;
            (!is_word && !is_period && !digits.contains(',')).then(|| Self {
                written: found[0].to_owned(),
                prefix,
                number,
                is_key,
            })
        })
    }

    /// True if `text` has it, false if it has only others of its kind, and None if it has none of its kind.
    pub fn is_in(&self, text: &str) -> Option<bool> {
        let alike = Self::all_in(text).filter(|other| other.prefix == self.prefix);
        alike
            .map(|other| {
                other.number == self.number || other.number.starts_with(&format!("{}_", self.number))
            })
            .max()
    }

    /// A file or a title often has only the number, as in `0235-collections.md`.
    pub fn names(&self, title: &str) -> bool {
        let opens = |part: &str| {
            let number =
                part.trim_start().trim_start_matches('0').split(|c: char| !c.is_alphanumeric()).next();
            number == Some(&self.number)
        };
        self.is_in(title).unwrap_or_else(|| self.number.len() > 1 && title.split(['/', ';']).any(opens))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_equals_its_spellings_and_not_its_neighbours() {
        let asked = Identifier::all_in("Who closed TKT-412 in FY2022 for USD 300?").collect::<Vec<_>>();
        let [asked] = asked.as_slice() else { panic!("{asked:?}") };
        assert!(asked.is_key);
        for text in ["tkt412", "See TKT 0412.", "TKT_412", "tkt #412", "TKT-7 and TKT-412"] {
            assert_eq!(asked.is_in(text), Some(true), "{text}");
        }
        assert_eq!(
            [asked.is_in("TKT-421"), asked.is_in("TKT-4120"), asked.is_in("412")],
            [Some(false), Some(false), None]
        );
        assert!(asked.names("Late mail; open/0412-late-mail.md") && !asked.names("ERR-412"));
    }
}

//! What the figures in a table's row mean, by its header and caption.

use std::sync::LazyLock;

use inquiro_text::figures::{Amount, amounts};
use inquiro_text::{TermSet, pattern, term_set, terms};
use regex::Regex;

use super::{CURRENCY, DEFINITION, Measure, UNIT, periods};
use crate::{Row, Span};

static SCALES: LazyLock<[(&str, f64, Regex); 3]> = LazyLock::new(|| {
    let short = |letters: &str| {
        format!(r"(?:[$€£]|\b(?:USD|EUR|GBP|JPY|CHF|CNY|CAD|AUD|INR|SEK|NOK|DKK) ?)(?:{letters})\b")
    };
    [
        ("billion", 1e9, format!(r"(?i:\bbillions?\b)|{}", short("bn"))),
        ("million", 1e6, format!(r"(?i:\bmillions?\b)|{}", short("m|mn|mm|M"))),
        ("thousand", 1e3, format!(r"(?i:\bthousands?\b)|['’(]000s?\b|\b000s\b|{}", short("k|000"))),
    ]
    .map(|(word, factor, ways)| (word, factor, pattern(&ways)))
});
/// What a caption's "in millions of euros" is never meant for.
static NOT_MONEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)%|\b(employees|staff|headcount|workforce|number|count|ratio|margin|per share|founded)\b")
});
/// A year in such a column is a fact of its own, not the period of the row's figures.
static ORIGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(founded|established|born|built|opened)\b"));
/// In "raised $5 million", the scale belongs to that figure and not to the table.
static SCALED_FIGURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:[$€£]\d[\d.,]*|\b\d{1,3}(?:[.,]\d+)*) (?:thousand|million|billion)\b"));
/// A note on the unit, as against "millions of people".
static UNIT_NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\bin |\(|[$€£] ?)(?:[$€£] ?|[A-Z]{3} )?(?:thousand|million|billion)s?\b|[$€£](?:m|mn|bn|000)\b",
    )
});
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[QH][1-4](?: \d{4})?|\d{1,2} \p{L}{3,9} \d{4}|\p{L}{3,9} \d{1,2}, \d{4})$")
});

pub(super) fn is_date(cell: &str) -> bool {
    DATE.is_match(cell)
}

pub(super) fn is_share(column: &str, value: &str) -> bool {
    UNIT.in_text(column).contains("%") || value.contains('%')
}

fn scale_in(text: &str) -> Option<(&'static str, f64)> {
    let text = SCALED_FIGURE.replace_all(text, "");
    SCALES.iter().find(|(.., ways)| ways.is_match(&text)).map(|(word, factor, _)| (*word, *factor))
}

/// The noun of each thing in a list such as "per share data and financial ratios".
fn exceptions(list: &str) -> TermSet {
    let vague = term_set("data amounts figures information values");
    let items =
        list.split([')', ';']).next().unwrap_or_default().split(',').flat_map(|item| item.split(" and "));
    items.filter_map(|item| terms(item).into_iter().rfind(|term| !vague.contains(term))).collect()
}

/// The figures of `spans` that stand for more than their digits, each with its factor. A table says so in its header
/// or caption. Where it does not, as for prose, the heading or another cited sentence may.
pub(crate) fn scaled_figures(spans: &[Span]) -> Vec<(f64, f64)> {
    let mut scaled = Vec::new();
    for span in spans {
        let own = span.row.iter().flat_map(Row::figures).filter(|(_, measure)| measure.scale.is_some());
        let before = scaled.len();
        scaled.extend(own.map(|(amount, measure)| (amount.full(), measure.factor())));
        let notes = spans.iter().filter(|note| note.row.is_none() && note.source.hash == span.source.hash);
        let mut scopes = [&span.section].into_iter().chain(notes.map(|note| &note.quote));
        let declared = scopes.find_map(|text| scale_in(UNIT_NOTE.find(text)?.as_str()));
        let is_silent =
            scaled.len() == before && span.row.as_ref().is_none_or(|row| scale_in(&row.caption).is_none());
        if let Some((_, factor)) = declared.filter(|_| is_silent) {
            let bare = amounts(&span.quote).into_iter().filter(|amount| amount.scale == 1.0);
            scaled.extend(bare.map(|amount| (amount.full(), factor)));
        }
    }
    scaled
}

impl Row {
    pub(super) fn measure(&self, (name, value): &(String, String)) -> Measure {
        let is_label = |(name, value): &&(String, String)| {
            (is_date(value) || amounts(value).iter().all(Amount::is_year)) && !ORIGIN.is_match(name)
        };
        let labels: Vec<&str> = self.cells.iter().filter(is_label).map(|(_, label)| label.as_str()).collect();
        let labels = labels.join("; ");
        let own = format!("{name}; {labels}");
        let corner = self.cells.first().map_or("", |(corner, _)| corner);
        let (general, excepted) = self.caption.split_once(" except ").unwrap_or((&self.caption, ""));
        let general = format!("{corner}; {general}");
        let is_excepted = !exceptions(excepted).is_disjoint(&term_set(&own))
            || !CURRENCY.in_text(&general).is_empty()
                && (NOT_MONEY.is_match(&format!("{own}; {value}")) || !UNIT.in_text(&own).is_empty());
        let is_share = is_share(name, value);
        let is_year = amounts(value).iter().all(Amount::is_year) && name.to_lowercase().trim() == "year";
        let scopes = if is_share || is_year {
            ["", ""]
        } else {
            [own.as_str(), if is_excepted { "" } else { &general }]
        };
        let is_scaled = amounts(value).iter().any(|amount| amount.scale > 1.0);
        Measure {
            period: Measure::in_scopes(&[name, &labels, &general]).period,
            currency: Measure::in_scopes(&[value, scopes[0], scopes[1]]).currency,
            unit: Measure::in_scopes(&[value, &own]).unit,
            definition: DEFINITION.in_text(&own),
            scale: scopes.into_iter().find_map(scale_in).filter(|_| !is_scaled),
        }
    }

    /// Each figure of the row as it is written, with its meaning.
    pub(crate) fn figures(&self) -> impl Iterator<Item = (Amount, Measure)> {
        self.cells
            .iter()
            .filter(|(_, value)| !is_date(value))
            .flat_map(|cell| amounts(&cell.1).into_iter().map(|amount| (amount, self.measure(cell))))
    }
}

impl Measure {
    pub(crate) fn factor(&self) -> f64 {
        self.scale.map_or(1.0, |(_, factor)| factor)
    }
}

pub(super) fn holds(cell: &Amount, measure: &Measure, amount: &Amount) -> bool {
    [1.0, measure.factor()].iter().any(|factor| amount.stands_for(cell.full() * factor))
}

/// The meaning of each cited cell that holds `amount`, as it is written there or scaled.
pub(super) fn measures_of(amount: &Amount, spans: &[Span]) -> Vec<Measure> {
    let is_it = |(cell, measure): &(Amount, Measure)| holds(cell, measure, amount);
    spans.iter().flat_map(|span| &span.row).flat_map(Row::figures).filter(is_it).map(|(_, own)| own).collect()
}

/// `claim` with the scale, currency and period that it leaves out of the figures it takes from tables.
pub fn qualify(claim: &str, spans: &[Span]) -> String {
    let (stated_periods, has_currency) = (periods(claim), !CURRENCY.in_text(claim).is_empty());
    let is_stated = |period: &String| stated_periods.iter().any(|stated| period == stated);
    let (mut qualified, mut rest, mut missing_periods) = (String::new(), claim, Vec::new());
    for amount in amounts(claim) {
        let (passed, after) = rest.split_at(amount.bytes.end - (claim.len() - rest.len()));
        (qualified, rest) = (qualified + passed, after);
        let cells = if amount.is_year() { vec![] } else { measures_of(&amount, spans) };
        let fits = |cell: &&Measure| stated_periods.is_empty() || cell.period.as_ref().is_none_or(is_stated);
        // A day of the month, or the end of a name such as Q4, can have the digits of a cell by chance.
        let is_label = amount.is_day(claim) || claim[..amount.bytes.start].ends_with(char::is_alphabetic);
        let Some(cell) = cells.iter().find(fits).or(cells.first()).filter(|_| !is_label) else { continue };
        let has_unit = rest.starts_with('%')
            || rest.split(' ').nth(1).is_some_and(|word| rest.starts_with(' ') && !terms(word).is_empty());
        let mut written = spans.iter().flat_map(|span| &span.row).flat_map(Row::figures);
        let is_bare = written.any(|(own, _)| own.written == amount.written) && !UNIT_NOTE.is_match(claim);
        let scale = cell.scale.filter(|_| is_bare).map(|(word, _)| word);
        for word in scale.into_iter().chain(cell.currency.filter(|_| !has_currency)).filter(|_| !has_unit) {
            qualified += &format!(" {word}");
        }
        let period =
            cell.period.clone().filter(|own| stated_periods.is_empty() && !missing_periods.contains(own));
        missing_periods.extend(period.filter(|_| cells.iter().all(|other| other.period == cell.period)));
    }
    let body = rest.trim_end_matches(['.', '。']);
    let note =
        if missing_periods.is_empty() { String::new() } else { format!(" ({})", missing_periods.join(", ")) };
    format!("{qualified}{body}{note}{}", &rest[body.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Given, check_claim};

    fn row(caption: &str, cells: &[(&str, &str)]) -> [Span; 1] {
        let cells = cells.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        [Span { row: Some(Row { caption: caption.into(), cells }), ..Span::default() }]
    }

    #[test]
    fn a_figure_gets_back_what_its_header_and_caption_say() {
        let revenue =
            row("Alder, in millions of euros", &[("", "Revenue"), ("2022", "980"), ("2023", "1,250")]);
        for (claim, expected) in [
            ("Revenue was 1,250.", "Revenue was 1,250 million EUR (2023)."),
            ("Revenue was €1,250 in 2023.", "Revenue was €1,250 million in 2023."),
            (
                "It rose from 980 to 1.25 billion",
                "It rose from 980 million EUR to 1.25 billion EUR (2022, 2023)",
            ),
        ] {
            assert_eq!(qualify(claim, &revenue), expected);
            assert_eq!(qualify(expected, &revenue), expected);
            assert_eq!(check_claim(expected, &revenue, &[], Given::default()), Ok(()));
        }
        for altered in ["Revenue was $1,250 million.", "Revenue was 1,250 billion euros."] {
            assert_eq!(
                check_claim(altered, &revenue, &[], Given::default()).unwrap_err().code,
                "unsupported_figure"
            );
        }
    }

    #[test]
    fn shares_dates_and_founding_years_take_nothing_from_a_caption() {
        let growth = row("", &[("", "Revenue (€m)"), ("2023", "1,250"), ("Growth", "12%")]);
        assert_eq!(qualify("Revenue grew 12%.", &growth), "Revenue grew 12%.");
        let quarter = row("in millions of euros", &[("Quarter", "Q3 2023"), ("Revenue", "980")]);
        assert_eq!(
            qualify("Revenue was 980 in Q3 2023.", &quarter),
            "Revenue was 980 million EUR in Q3 2023."
        );
        let boats =
            row("Alder raised $5 million.", &[("ITEM", "Boats"), ("Founded", "1990"), ("Count", "12")]);
        assert_eq!(qualify("It has 12 boats.", &boats), "It has 12 boats.");
    }

    #[test]
    fn a_captions_money_does_not_apply_to_counts() {
        let staff = row("USD thousands", &[("Year", "2021"), ("Sales", "70"), ("Employees", "410")]);
        assert_eq!(qualify("It had 410 employees.", &staff), "It had 410 employees (2021).");
        assert_eq!(qualify("It sold 70 boats.", &staff), "It sold 70 boats (2021).");
        let year = row(
            "($ in millions)",
            &[("", "Profit"), ("Full Year 2022", "$17,941"), ("2022 Percent to Sales", "67.3")],
        );
        assert_eq!(qualify("It was $17,941, or 67.3%.", &year), "It was $17,941 million, or 67.3% (2022).");
        assert_eq!(qualify("It sold 70.", &staff), "It sold 70 thousand USD (2021).");
    }
}

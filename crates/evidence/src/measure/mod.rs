//! What a figure means beside its digits: its period, currency, scale, unit and definition.

mod cells;
mod clauses;
mod compare;
mod row;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use inquiro_text::figures::amounts;
use inquiro_text::pattern;
use regex::Regex;

use crate::Finding;

pub(crate) use cells::{check_cells, labels};
pub use compare::{caveat, differences};
pub use row::qualify;
pub(crate) use row::scaled_figures;

/// Each with the ways of writing it. The longer sign comes first where one holds another.
const CURRENCIES: [(&str, &str); 14] = [
    ("CAD", r"\bCA?\$|\bCAD\b|(?i:canadian dollars?)"),
    ("AUD", r"\bAU?\$|\bAUD\b|(?i:australian dollars?)"),
    ("HKD", r"\bHK\$|\bHKD\b|(?i:hong kong dollars?)"),
    ("BRL", r"\bR\$|\bBRL\b"),
    ("USD", r"\$|\bUSD\b|(?i:\bdollars?\b)|美元"),
    ("EUR", r"€|\bEUR\b|(?i:\beuros?\b)|欧元"),
    ("GBP", r"£|\bGBP\b|(?i:\bpounds? sterling\b)"),
    ("JPY", r"\bJPY\b|(?i:\byen\b)|円|日元"),
    ("CNY", r"\bCNY\b|\bRMB\b|(?i:\byuan\b|renminbi)|人民币"),
    ("INR", r"₹|\bINR\b|(?i:\brupees?\b)"),
    ("CHF", r"\bCHF\b|(?i:swiss francs?)"),
    ("SEK", r"\bSEK\b|(?i:\bkronor\b)"),
    ("NOK", r"\bNOK\b|(?i:norwegian kroner)"),
    ("DKK", r"\bDKK\b|(?i:danish kroner)"),
];
const UNITS: [(&str, &str); 11] = [
    ("%", r"%|\bper ?cent\b"),
    ("km", r"\bkm\b|\bkilomet(?:re|er)s?\b"),
    ("miles", r"\bmiles?\b"),
    ("metres", r"\bmet(?:re|er)s?\b"),
    ("feet", r"\bfeet\b|\bft\b"),
    ("kg", r"\bkg\b|\bkilograms?\b"),
    ("lb", r"\blbs?\b"),
    ("tonnes", r"\btonnes?\b"),
    ("MWh", r"\bMWh\b"),
    ("GWh", r"\bGWh\b"),
    ("kWh", r"\bkWh\b"),
];
/// Words that make two figures of one name differ in what they count.
const DEFINITIONS: [(&str, &str); 8] = [
    ("adjusted", r"\badjusted\b|\bunderlying\b|\bnon-GAAP\b"),
    ("pro forma", r"\bpro[ -]forma\b"),
    ("gross", r"\bgross\b"),
    ("net", r"\bnet\b"),
    ("full-time equivalents", r"\bFTEs?\b|\bfull[ -]time equivalents?\b"),
    ("forecast", r"\bforecast\w*|\bprojected\b|\bguidance\b"),
    ("per share", r"\bper share\b"),
    ("per person", r"\bper (?:capita|person|head)\b"),
];

/// Names, and one pattern with a group for each.
struct Lexicon(Vec<&'static str>, Regex);

impl Lexicon {
    fn new(flags: &str, entries: &[(&'static str, &str)]) -> Self {
        let groups: Vec<String> = entries.iter().map(|(_, ways)| format!("({ways})")).collect();
        Self(
            entries.iter().map(|(name, _)| *name).collect(),
            pattern(&format!("{flags}{}", groups.join("|"))),
        )
    }

    fn in_text(&self, text: &str) -> BTreeSet<&'static str> {
        let name =
            |found: regex::Captures| Some(self.0[found.iter().skip(1).position(|group| group.is_some())?]);
        self.1.captures_iter(text).filter_map(name).collect()
    }
}

static CURRENCY: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new("", &CURRENCIES));
static UNIT: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new("(?i)", &UNITS));
static DEFINITION: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new("(?i)", &DEFINITIONS));
static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?<part>[QH][1-4]) |\bFY ?|\b)(?<year>(?:19|20)[0-9]{2})(?:\b|年)|\bFY ?(?<short>[0-9]{2})\b",
    )
});

fn periods(text: &str) -> BTreeSet<String> {
    let period = |found: regex::Captures| match found.name("part") {
        Some(part) => format!("{} {}", part.as_str(), &found["year"]),
        None => found
            .name("short")
            .map_or_else(|| found["year"].to_owned(), |year| format!("20{}", year.as_str())),
    };
    PERIOD.captures_iter(text).map(period).collect()
}

/// The currencies of `claim` that `evidence` contradicts. A plain "$" may be any country's.
pub(crate) fn foreign_currencies(claim: &str, evidence: &str, given: &str) -> Vec<String> {
    let mut stated = CURRENCY.in_text(evidence);
    // A statement puts the sign on only its first and last rows.
    if stated.is_empty() {
        return vec![];
    }
    stated.extend(
        CURRENCY
            .in_text(given)
            .into_iter()
            .filter(|_| evidence.contains('$'))
            .filter(|name| name.ends_with('D')),
    );
    let has_dollars = stated.iter().any(|name| name.ends_with('D'));
    let is_foreign =
        |name: &&str| !(stated.contains(name) || *name == "USD" && has_dollars && !claim.contains("US"));
    CURRENCY.in_text(claim).into_iter().filter(is_foreign).map(str::to_owned).collect()
}

/// "EUR" is no name that the evidence must spell that way.
pub(crate) fn without_currencies(text: &str) -> std::borrow::Cow<'_, str> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"\b(?:US\$|(?:{})\b)", CURRENCIES.map(|(code, _)| code).join("|")))
    });
    CODE.replace_all(text, " ")
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Measure {
    pub period: Option<String>,
    currency: Option<&'static str>,
    unit: Option<&'static str>,
    definition: BTreeSet<&'static str>,
    /// What a header or caption says that the digits stand for, as a word and a factor.
    scale: Option<(&'static str, f64)>,
}

impl Measure {
    /// That of the figure which a finding gives as its answer. None if it gives no figure.
    pub fn of(finding: &Finding) -> Option<Self> {
        let said = finding.answer.as_ref().unwrap_or(&finding.claim);
        let amount = amounts(said).into_iter().find(|amount| !amount.is_year())?;
        let mut in_cells = row::measures_of(&amount, &finding.spans);
        let asked = periods(&finding.claim);
        in_cells.sort_by_key(|cell| cell.period.as_ref().is_none_or(|period| !asked.contains(period)));
        in_cells.into_iter().next().or_else(|| {
            let quotes = finding.spans.iter().map(|span| span.quote.as_str());
            let scopes: Vec<&str> = [said.as_str(), &finding.claim].into_iter().chain(quotes).collect();
            Some(Self { definition: DEFINITION.in_text(&finding.claim), ..Self::in_scopes(&scopes) })
        })
    }

    /// Each part comes from the first scope that names it, unless that scope names several.
    fn in_scopes(scopes: &[&str]) -> Self {
        fn only<T: Ord>(scopes: &[&str], find: impl Fn(&str) -> BTreeSet<T>) -> Option<T> {
            let mut found = scopes.iter().map(|scope| find(scope)).find(|found| !found.is_empty())?;
            found.pop_first().filter(|_| found.is_empty())
        }
        Self {
            period: only(scopes, periods),
            currency: only(scopes, |scope| CURRENCY.in_text(scope)),
            unit: only(&scopes[..scopes.len().min(2)], |scope| UNIT.in_text(scope)),
            ..Self::default()
        }
    }

    /// `figure` with the period and definition that it leaves out, so that it can stand alone in a table.
    pub fn label(&self, figure: &str) -> String {
        let stated = DEFINITION.in_text(figure);
        let period = self.period.as_deref().filter(|_| periods(figure).is_empty());
        let missing: Vec<&str> =
            period.into_iter().chain(self.definition.difference(&stated).copied()).collect();
        if missing.is_empty() { figure.to_owned() } else { format!("{figure} ({})", missing.join(", ")) }
    }
}

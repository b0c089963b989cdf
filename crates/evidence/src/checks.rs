//! Sources, the spans cut from them, and the findings that rest on those spans.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::Notice;
use crate::calc::Calculation;
use crate::figures::Stated;
use crate::measure::{self, Row};
use crate::privacy::Label;
use crate::{names, text};

/// Operands that arithmetic needs and no source has to state: halves, percentages, units of time.
const PLAIN_CONSTANTS: [f64; 11] = [0.5, 1.0, 2.0, 7.0, 10.0, 12.0, 24.0, 60.0, 100.0, 365.0, 1000.0];

/// The codes of a source's warnings.
pub mod warning {
    /// Pages need OCR, and Tesseract is not installed.
    pub const OCR_MISSING: &str = "ocr_missing";
    /// Pages or parts were not read, or not read whole.
    pub const PARTLY_READ: &str = "partly_read";
    /// Pages were read by OCR, which can mistake a character.
    pub const READ_BY_OCR: &str = "read_by_ocr";
    /// Release 1 read it.
    pub const OLD_PARSER: &str = "old_parser";
}

/// A stored text, and where it came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The digest of the text. Copies of one text are one source.
    pub hash: String,
    pub title: String,
    pub url: Option<String>,
    pub document_id: Option<String>,
    pub published: Option<NaiveDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub publisher: Option<String>,
    /// The page could not be read, so the text is only what a search engine showed of it.
    pub is_snippet: bool,
    /// The text is the record of a script or a calculation that the job itself ran.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_derivation: bool,
    /// What of its file was not read, or may have been misread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Notice>,
}

impl Source {
    pub fn id(&self) -> &str {
        self.hash.get(..16).unwrap_or(&self.hash)
    }
}

/// A stretch of a source. `quote` is `text[start..end]`, counted in code points.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub source: Source,
    /// The heading that it stands under.
    pub section: String,
    pub page: Option<u32>,
    pub start: usize,
    pub end: usize,
    pub quote: String,
    /// When the quote is a row of a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
}

impl Span {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.start < other.end && other.start < self.end && self.source.hash == other.source.hash
    }

    /// What it says. For a row of a table that includes its header and caption.
    pub fn as_read(&self) -> String {
        self.row.as_ref().map_or_else(|| text::readable(&self.quote), Row::text)
    }

    /// The title and heading, which tell what an "it" in the quote refers to.
    pub fn context(&self) -> String {
        if self.section.is_empty() || self.section == self.source.title {
            self.source.title.clone()
        } else {
            format!("{}, {}", self.source.title, self.section)
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub subtask: String,
    /// The product that it serves.
    pub requirement: String,
    pub claim: String,
    /// The name, date or figure that was asked for, when there is a short one.
    pub answer: Option<String>,
    /// A rule picked the answer out of the claim, and no model did.
    #[serde(default)]
    pub is_answer_guessed: bool,
    /// How much it adds, for an analyst that must choose among its findings by rule.
    #[serde(default)]
    pub weight: f64,
    pub spans: Vec<Span>,
    pub calculations: Vec<Calculation>,
    /// Why it does not count. A rejected finding is kept for inspection and never reaches the writer.
    pub rejection: Option<Notice>,
    /// The job sets it, by what the step had seen.
    #[serde(default, skip_serializing_if = "Label::is_private")]
    pub label: Label,
}

impl Finding {
    pub fn is_derived(&self) -> bool {
        self.spans.iter().any(|span| span.source.is_derivation)
    }

    pub fn is_verified(&self) -> bool {
        self.rejection.is_none()
    }
}

/// Checks that `claim` states something, cites something, and brings no number, date or name of its own.
pub fn check_claim(claim: &str, spans: &[Span], calculations: &[Calculation]) -> Result<(), Notice> {
    check_with_given(claim, spans, calculations, "")
}

/// The same, where the claim may also use the figures in `given`.
pub(crate) fn check_with_given(
    claim: &str,
    spans: &[Span],
    calculations: &[Calculation],
    given: &str,
) -> Result<(), Notice> {
    // Small models hand the question back, and small verifiers approve it.
    if claim.trim_end().ends_with(['?', '？']) {
        return Err(Notice::new("not_a_claim", "it is a question, not a statement"));
    }
    if spans.is_empty() {
        return Err(Notice::new("no_evidence", "it cites no passage that exists"));
    }
    let evidence = evidence_text(spans);
    let mut stated = stated_by(spans, given);
    calculations.iter().for_each(|calculation| stated.add_calculated(calculation.value));
    let lacks = [
        ("unsupported_figure", stated.missing_from(claim)),
        ("unsupported_figure", measure::foreign_currencies(claim, &format!("{evidence}{given}"))),
        ("unsupported_name", names::missing_from(&measure::without_currencies(claim), &evidence)),
    ];
    match lacks.into_iter().find(|(_, missing)| !missing.is_empty()) {
        Some((code, missing)) => {
            Err(Notice::new(code, format!("its evidence does not state {}", missing.join(", "))))
        }
        None => Ok(()),
    }
}

fn stated_by(spans: &[Span], given: &str) -> Stated {
    let mut stated = Stated::of(&format!("{given}\n{}", evidence_text(spans)));
    for (amount, measure) in spans.iter().flat_map(|span| &span.row).flat_map(Row::figures) {
        stated.add_scaled(amount.full(), measure.factor());
    }
    stated
}

/// The calculations whose operands all come from `spans`, from `given`, or from an earlier one.
pub fn grounded_calculations(all: &[Calculation], spans: &[Span], given: &str) -> Vec<Calculation> {
    let mut stated = stated_by(spans, given);
    let mut grounded = Vec::new();
    for calculation in all {
        // A rate of 5% is written as 0.05, 1.05 or 0.95.
        let is_known = |value: &f64| {
            let as_percent = |rate: f64| rate < 1.0 && stated.has((rate * 1e8).round() / 1e6);
            stated.has(*value)
                || PLAIN_CONSTANTS.contains(value)
                || as_percent(*value)
                || as_percent((value - 1.0).abs())
        };
        if calculation.operands.iter().all(is_known) {
            stated.add_calculated(calculation.value);
            grounded.push(calculation.clone());
        }
    }
    grounded
}

/// A short answer goes into later questions, so it may say only what its evidence does. Words at its end
/// that the evidence lacks, as in a company's full legal name, are cut off if two or more remain.
pub fn grounded_answer(answer: &str, spans: &[Span], calculations: &[Calculation]) -> Option<String> {
    let answer = text::shorten(answer, 1000);
    let beginnings = answer.match_indices(' ').skip(1).map(|(end, _)| answer[..end].trim_end_matches(','));
    let mut candidates: Vec<&str> =
        beginnings.filter(|words| words.len() * 2 >= answer.len() && text::terms(words).len() > 1).collect();
    candidates.push(&answer);
    candidates.into_iter().rfind(|words| is_grounded_answer(words, spans, calculations)).map(str::to_owned)
}

fn is_grounded_answer(answer: &str, spans: &[Span], calculations: &[Calculation]) -> bool {
    let known = text::term_set(&evidence_text(spans));
    let is_known = |term: &String| known.contains(term) || term.starts_with(|c: char| c.is_ascii_digit());
    let words = text::terms(&measure::without_currencies(answer));
    let is_verdict = ["yes", "no"].contains(&answer.trim_end_matches('.').to_lowercase().as_str());
    is_verdict
        || !words.is_empty() && words.iter().all(is_known) && check_claim(answer, spans, calculations).is_ok()
}

pub fn evidence_text(spans: &[Span]) -> String {
    let lines = spans.iter().map(|span| {
        let date = span.source.published.map(|date| date.to_string()).unwrap_or_default();
        let said = span.row.as_ref().map_or_else(|| text::one_line(&span.quote), Row::text);
        format!("{}; {date}; {said}\n", span.context())
    });
    lines.collect()
}

/// How many sources the findings rest on. One that only repeats another's words is a copy, and does not count.
pub fn independent_sources<'a>(findings: impl Iterator<Item = &'a Finding>) -> usize {
    let mut quotes = HashSet::new();
    let original = findings
        .flat_map(|finding| &finding.spans)
        .filter(|span| !span.source.is_derivation && quotes.insert(text::terms(&span.quote)));
    original.map(|span| &span.source.hash).collect::<HashSet<_>>().len()
}

/// Drops each finding that repeats an earlier one. Callers pass plan order, so timing changes nothing.
pub fn without_repeats<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    let mut seen = HashSet::new();
    findings.filter(|finding| seen.insert(text::one_line(&finding.claim).to_lowercase())).collect()
}

/// The same, but a finding keeps the evidence of a repeat that another source states in its own words,
/// and goes to the requirement for which it weighs most.
pub fn merged<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let (mut kept, mut positions) = (Vec::<Finding>::new(), HashMap::new());
    for finding in findings {
        let at = *positions.entry(text::one_line(&finding.claim).to_lowercase()).or_insert(kept.len());
        match kept.get_mut(at) {
            Some(first)
                if independent_sources([&*first, finding].into_iter())
                    > independent_sources([&*first].into_iter()) =>
            {
                first.spans.extend(finding.spans.clone());
            }
            Some(first) if finding.weight > 0.0 && finding.weight >= first.weight => {
                *first = Finding { spans: std::mem::take(&mut first.spans), ..finding.clone() }
            }
            Some(_) => {}
            None => kept.push(finding.clone()),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calc::calculate;

    fn quoting(quote: &str) -> [Span; 1] {
        [Span { quote: quote.into(), ..Span::default() }]
    }

    #[test]
    fn a_figure_must_be_cited_or_calculated_from_cited_ones() {
        let spans = quoting("Sales rose from 120 to 150.");
        let honest = calculate("(150 - 120) / 120 * 100").unwrap();
        let laundered = calculate("77 * 1").unwrap();
        let grounded = grounded_calculations(&[honest.clone(), laundered], &spans, "");
        assert_eq!(grounded, [honest]);
        assert!(check_claim("Sales grew 25%.", &spans, &grounded).is_ok());
        assert_eq!(check_claim("Sales grew 77%.", &spans, &grounded).unwrap_err().code, "unsupported_figure");
        assert_eq!(check_claim("Sales grew.", &[], &[]).unwrap_err().code, "no_evidence");
    }

    #[test]
    fn a_short_answer_may_not_bring_in_a_name() {
        let spans = quoting("The tower was designed by Ilse Varn in 1871.");
        let grounded = |answer| grounded_answer(answer, &spans, &[]);
        assert_eq!([grounded("Ilse Varn").unwrap(), grounded("Ilse Varn, Jr.").unwrap()], ["Ilse Varn"; 2]);
        assert_eq!([grounded("Ilse Brandt"), grounded("1872"), grounded("")], [None, None, None]);
    }
}

//! A claim with the spans that it rests on.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::calc::Calculation;
use crate::{Label, Notice, Span};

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
    /// It gives a figure that the answer would be worked out from, and so meets no requirement by itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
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

/// How many sources the findings rest on. One that only repeats another's words is a copy, and does not count.
pub fn independent_sources<'a>(findings: impl Iterator<Item = &'a Finding>) -> usize {
    let mut quotes = HashSet::new();
    let original = findings
        .flat_map(|finding| &finding.spans)
        .filter(|span| !span.source.is_derivation && quotes.insert(inquiro_text::terms(&span.quote)));
    original.map(|span| &span.source.hash).collect::<HashSet<_>>().len()
}

/// Drops each finding that repeats an earlier one. Callers pass plan order, so timing changes nothing.
pub fn without_repeats<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    let mut seen = HashSet::new();
    findings.filter(|finding| seen.insert(inquiro_text::one_line(&finding.claim).to_lowercase())).collect()
}

/// The same, but a finding keeps the evidence of a repeat that another source states in its own words,
/// and goes to the requirement for which it weighs most.
pub fn merged<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let (mut kept, mut positions) = (Vec::<Finding>::new(), HashMap::new());
    for finding in findings {
        let at =
            *positions.entry(inquiro_text::one_line(&finding.claim).to_lowercase()).or_insert(kept.len());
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

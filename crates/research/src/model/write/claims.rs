//! From a model's sentences and finding numbers to claims.

use std::sync::LazyLock;

use inquiro_evidence::{Finding, evidence_text};
use inquiro_report::{ClaimKind, DraftClaim};
use inquiro_text::{pattern, shorten, term_set, terms};
use inquiro_workflow::budget::Role;
use regex::Regex;

use super::ask::RoleContext;

/// Only code numbers citations.
static OWN_CITATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i) (?:\[[0-9, ]+\])+| ?\(findings? [0-9, ]+\)"));

pub(super) fn clean(text: &str) -> String {
    shorten(&OWN_CITATION.replace_all(text, ""), 1000)
}

/// A claim that cites any finding that does not exist is left with none, and so fails its check.
pub(super) fn cited(numbers: &[i64], findings: &[&Finding]) -> Vec<Finding> {
    let finding =
        |number: &i64| findings.get(usize::try_from(*number).ok()?.checked_sub(1)?).copied().cloned();
    numbers.iter().take(findings.len() + 1).map(finding).collect::<Option<_>>().unwrap_or_default()
}

/// The short answer is a conclusion from all of `findings`. With no answer to give, a small model writes why not, so
/// from one it must be a few words, all of them from the question or the findings.
pub(super) fn short_answer(role: &RoleContext<'_>, text: &str, findings: &[&Finding]) -> Option<DraftClaim> {
    let is_guided = role.profile(Role::Writer).needs_guidance;
    let is_in_known_words = || {
        let found: String =
            findings.iter().map(|own| format!("{}\n{}", own.claim, evidence_text(&own.spans))).collect();
        let known = term_set(&format!("{}\nyes\n{found}", role.job.request.query));
        terms(text).iter().all(|term| known.contains(term) || term.starts_with(char::is_numeric))
    };
    let is_short = (1..=if is_guided { 12 } else { 40 }).contains(&text.split_whitespace().count());
    (is_short && (!is_guided || is_in_known_words())).then(|| DraftClaim {
        text: shorten(&clean(text), 400),
        kind: ClaimKind::Inference,
        findings: findings.iter().copied().cloned().collect(),
        ..DraftClaim::default()
    })
}

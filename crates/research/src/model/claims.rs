//! From a model's sentences and finding numbers to claims.

use std::sync::LazyLock;

use inquiro_evidence::Finding;
use inquiro_report::{ClaimKind, DraftClaim};
use inquiro_text::{pattern, shorten};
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

/// The short answer is a conclusion from all of `findings`. From a small model a whole sentence is none: with no
/// answer to give, it writes one about why not.
pub(super) fn short_answer(role: &RoleContext<'_>, text: &str, findings: &[&Finding]) -> Option<DraftClaim> {
    let most_words = if role.profile(Role::Writer).needs_guidance { 12 } else { 40 };
    (1..=most_words).contains(&text.split_whitespace().count()).then(|| DraftClaim {
        text: shorten(&clean(text), 400),
        kind: ClaimKind::Inference,
        findings: findings.iter().copied().cloned().collect(),
        ..DraftClaim::default()
    })
}

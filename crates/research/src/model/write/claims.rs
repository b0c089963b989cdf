//! From a small model's sentences and finding numbers to claims.

use std::sync::LazyLock;

use inquiro_evidence::{Finding, evidence_text};
use inquiro_report::{ClaimKind, DraftClaim};
use inquiro_text::{names, pattern, shorten, term_set};
use regex::Regex;

use crate::model::second_answer::is_handed_back;

const MAX_GUIDED_ANSWER_WORDS: usize = 12;

/// Only code numbers citations.
static OWN_CITATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i) (?:\[(?:inference |judgement )?[0-9, ]+\])+| ?\(findings? [0-9, ]+\)"));

pub fn clean(text: &str) -> String {
    shorten(&OWN_CITATION.replace_all(text, ""), 1000)
}

/// A claim that cites any finding that does not exist is left with none, and so fails its check.
pub fn cited(numbers: &[i64], findings: &[&Finding]) -> Vec<Finding> {
    let finding =
        |number: &i64| findings.get(usize::try_from(*number).ok()?.checked_sub(1)?).copied().cloned();
    numbers.iter().take(findings.len() + 1).map(finding).collect::<Option<_>>().unwrap_or_default()
}

pub(super) fn short_answer(text: &str, max_words: usize) -> Option<String> {
    let text = shorten(&clean(text), 400);
    (1..=max_words).contains(&text.split_whitespace().count()).then_some(text)
}

/// A small model fills in an answer whether or not it has one: it writes why not, hands the question back, or takes a
/// fact about someone else. So its answer must be in the words of the quotes or the question and say something new, and the evidence must have
/// every name that the question has.
pub(super) fn guided_answer(text: &str, question: &str, findings: &[&Finding]) -> Option<DraftClaim> {
    let text = short_answer(text, MAX_GUIDED_ANSWER_WORDS)?;
    let evidence: String = findings.iter().map(|own| evidence_text(&own.spans)).collect();
    let (said, asked, known) = (term_set(&text), term_set(question), term_set(&format!("yes\n{evidence}")));
    let is_known =
        |term: &String| asked.contains(term) || known.contains(term) || term.starts_with(char::is_numeric);
    (said.iter().all(is_known)
        && !is_handed_back(&said, &asked)
        && names::missing_from(question, &evidence).is_empty())
    .then(|| DraftClaim::citing(text, ClaimKind::Inference, findings.iter().copied().cloned().collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use inquiro_evidence::Span;

    #[test]
    fn a_small_models_answer_must_add_to_the_question_and_be_about_its_subject() {
        let quote = "The Alder ferry was built by Ilse Varn, before the Birch ferry.";
        let finding =
            Finding { spans: vec![Span { quote: quote.into(), ..Span::default() }], ..Finding::default() };
        let stands = |question, answer| guided_answer(answer, question, &[&finding]).is_some();
        assert!(stands("Who built the Alder ferry?", "Ilse Varn"));
        assert!(stands("Which ferry was built first, the Alder or the Birch?", "The Alder"));
        assert!(!stands("Who built the Alder ferry?", "The Alder ferry was built."));
        assert!(!stands("Who built the Alder ferry?", "Unknown, as nothing says."));
        assert!(!stands("Who built the ferry that Olaf Brandt sailed?", "Ilse Varn"));
    }
}

//! From what a researcher proposes to findings, with all that code can check.

use std::borrow::Cow;
use std::sync::LazyLock;

use inquiro_evidence::calc::Calculation;
use inquiro_evidence::conflict::contradict;
use inquiro_evidence::measure::qualify;
use inquiro_evidence::{Code, Finding, Notice, Span};
use inquiro_text::names::names;
use inquiro_text::{pattern, shorten, term_set};
use inquiro_workflow::plan::wanted::check_answer;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::reading::Reading;
use crate::Inquiry;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct FindingReply {
    sentences: Vec<i64>,
    answer: String,
    pub claim: String,
}

/// `derived` is the record of the calculations, for a claim that rests on nothing but the question's own figures.
pub(super) fn check(
    form: &FindingReply,
    inquiry: &Inquiry,
    reading: &Reading,
    made: &[Calculation],
    derived: Option<&Span>,
) -> Finding {
    let Inquiry { assignment, product, question } = inquiry;
    let claim = shorten(&without_source_letters(&form.claim), 1000);
    let cited = reading.spans(&form.sentences);
    let mut spans = cited.clone().unwrap_or_default();
    let mut calculations = Vec::new();
    let stands_alone = made.is_empty() && inquiro_evidence::check_claim(&claim, &spans, &[]).is_ok();
    let has_lists = assignment.inputs.iter().any(|input| input.value.is_array());
    if cited.is_some() && !stands_alone && (has_lists || !spans.is_empty() || !made.is_empty()) {
        spans.extend(derived.filter(|_| form.sentences.is_empty()).cloned());
        // A claim that names or calculates from what earlier steps found rests on their evidence too.
        spans.extend(
            assignment
                .inputs
                .iter()
                .flat_map(|input| &input.findings)
                .flat_map(|finding| finding.spans.clone()),
        );
        calculations = inquiro_evidence::grounded_calculations(made, &spans, question);
    }
    let checked = match cited {
        Some(_) => check_answer(question, &claim, &form.answer)
            .and_then(|()| inquiro_evidence::check_claim(&claim, &spans, &calculations)),
        None => Err(Notice::new("no_evidence", "it cites a sentence that does not exist")),
    };
    let in_scope = checked.and_then(|()| assignment.spec.boundaries.check(question, &claim));
    let (claim, rejection) = match in_scope.and_then(|()| qualify(&claim, &spans)) {
        Ok(qualified) => (qualified, None),
        Err(rejection) => (claim, Some(rejection)),
    };
    Finding {
        subtask: assignment.spec.id.clone(),
        requirement: (*product).to_owned(),
        answer: inquiro_evidence::grounded_answer(&form.answer, &spans, &calculations),
        claim,
        spans,
        calculations,
        rejection,
        ..Finding::default()
    }
}

/// Small models pick the right sentence and answer, and then pad the claim with the question's own words.
/// The sentence that holds the answer then takes the claim's place, and goes to the verifier like any other.
pub(super) fn in_its_sources_words(rejected: &Finding, inquiry: &Inquiry) -> Option<Finding> {
    let reason = rejected.rejection.as_ref()?;
    let answer = term_set(rejected.answer.as_ref()?);
    let is_padded = matches!(reason.known_code(), Some(Code::UnsupportedFigure | Code::UnsupportedName))
        && !answer.is_subset(&term_set(&inquiry.question));
    let span =
        rejected.spans.iter().find(|span| is_padded && answer.is_subset(&term_set(&span.as_read())))?;
    // The name check is also what keeps out a sentence about someone else.
    let (mut subjects, said) =
        (names(&inquiry.question), term_set(&inquiro_evidence::evidence_text(std::slice::from_ref(span))));
    subjects.retain(|name| name.contains(char::is_alphabetic));
    if !subjects.is_empty() && !subjects.iter().any(|name| term_set(name).is_subset(&said)) {
        return None;
    }
    let quoted = quoting(span.clone(), rejected);
    let in_scope = inquiry.assignment.spec.boundaries.check(&inquiry.question, &quoted.claim);
    in_scope.ok().map(|()| Finding { answer: rejected.answer.clone(), ..quoted })
}

/// The sentences of other sources that contradict the evidence of `finding`, and are as much about the question.
pub(super) fn rivals(finding: &Finding, question: &str, reading: &Reading) -> Vec<Finding> {
    let asked = term_set(question);
    let is_as_relevant =
        |own: &Span, other: &Span| (&term_set(&own.quote) & &asked).is_subset(&term_set(&other.quote));
    let is_rival = |other: &Span| {
        finding.spans.iter().all(|own| own.source.hash != other.source.hash)
            && other.row.is_none()
            && finding
                .spans
                .iter()
                .any(|own| is_as_relevant(own, other) && contradict(&own.quote, &other.quote))
    };
    reading.all_spans().filter(is_rival).take(2).map(|span| quoting(span, finding)).collect()
}

fn quoting(span: Span, like: &Finding) -> Finding {
    let (subtask, requirement) = (like.subtask.clone(), like.requirement.clone());
    Finding { subtask, requirement, claim: span.as_read(), spans: vec![span], ..Finding::default() }
}

/// The letters name sources within one prompt, and mean nothing to the report's reader.
fn without_source_letters(claim: &str) -> Cow<'_, str> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r",? (?:as \w+ (?:in|by)|according to) (?:the sources(?<end>[.,])|[Ss]ources? [A-Z]\b(?:(?:,? and|,) [A-Z]\b)*)",
        )
    });
    MENTION.replace_all(claim, "$end")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_loses_the_prompts_source_letters() {
        assert_eq!(without_source_letters("It opened, as described in sources A, B, and C."), "It opened.");
        assert_eq!(without_source_letters("It opened, as stated in the sources."), "It opened.");
        let named = "It opened according to Source Weekly.";
        assert_eq!(without_source_letters(named), named);
    }
}

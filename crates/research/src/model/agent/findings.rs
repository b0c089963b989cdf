//! From what a researcher proposes to findings, with all that code can check.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::LazyLock;

use inquiro_evidence::calc::Calculation;
use inquiro_evidence::conflict::{contradict, disagree};
use inquiro_evidence::measure::qualify;
use inquiro_evidence::{
    Code, Finding, Given, Notice, Span, calculations_for, check_claim, grounded_answer, grounded_calculations,
};
use inquiro_text::names::names;
use inquiro_text::{TermSet, pattern, shorten, similarity, term_set};
use inquiro_workflow::plan::wanted::check_answer;
use regex::Regex;

use super::shown::Shown;
use super::tools::Proposed;
use crate::Inquiry;

/// Sentences that are less alike than this cannot differ in just one thing.
const ALIKE: f64 = 0.3;

/// What a finding is checked against, beside its own sentences.
pub(super) struct Grounds<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub shown: &'a Shown,
    /// Each with the sentences that were cited for it.
    pub calculations: &'a [(Calculation, Vec<Span>)],
    /// The record of the calculations, for a claim that rests on nothing but the question's own figures.
    pub derived: Option<Span>,
    /// The questions whose figures and names a claim may use.
    pub asked: &'a str,
    /// Code then puts back the units and years that a claim leaves out.
    pub is_guided: bool,
}

impl Grounds<'_> {
    pub fn check(&self, form: &Proposed) -> Finding {
        let Inquiry { assignment, product, question } = self.inquiry;
        let claim = shorten(&without_source_ids(&form.claim), 1000);
        let cited = self.shown.spans(&form.sentences);
        let mut spans = cited.clone().unwrap_or_default();
        // A heading has no number, so a model cites a sentence under it.
        let heading = self.shown.heading_with(&form.answer, &spans);
        spans.splice(..0, heading);
        let used = calculations_for(&claim, &spans, &[], self.calculations);
        let stands_alone = used.is_empty() && check_claim(&claim, &spans, &[], Given::default()).is_ok();
        let has_lists = assignment.inputs.iter().any(|input| input.value.is_array());
        if cited.is_some() && !stands_alone && (has_lists || !spans.is_empty() || !used.is_empty()) {
            let mut more: Vec<&Span> = used.iter().flat_map(|(_, spans)| spans).collect();
            more.extend(self.derived.as_ref().filter(|_| spans.is_empty() && more.is_empty()));
            // A claim that names or calculates from what earlier steps found rests on their evidence too.
            more.extend(self.inquiry.input_spans());
            for span in more {
                spans.extend((!spans.contains(span)).then(|| span.clone()));
            }
        }
        let used: Vec<Calculation> = used.into_iter().map(|(calculation, _)| calculation.clone()).collect();
        let calculations = grounded_calculations(&used, &spans, &format!("{question}\n{}", self.asked));
        let given = Given { question: self.asked, findings: "", documents: &self.shown.text_around(&spans) };
        let checked = match cited {
            Some(_) => check_answer(question, &claim, &form.answer)
                .and_then(|()| check_claim(&claim, &spans, &calculations, given)),
            None => Err(Notice::new("no_evidence", "it cites a sentence that does not exist")),
        };
        let rejection = checked.and_then(|()| assignment.spec.boundaries.check(question, &claim)).err();
        Finding {
            subtask: assignment.spec.id.clone(),
            requirement: (*product).to_owned(),
            answer: grounded_answer(&form.answer, &spans, &calculations),
            claim: if rejection.is_none() && self.is_guided { qualify(&claim, &spans) } else { claim },
            spans,
            calculations,
            rejection,
            ..Finding::default()
        }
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
    if subjects.iter().filter(|name| term_set(name).is_subset(&said)).count() * 2 < subjects.len() {
        return None;
    }
    let quoted = quoting(span.clone(), rejected);
    let in_scope = inquiry.assignment.spec.boundaries.check(&inquiry.question, &quoted.claim);
    in_scope.ok().map(|()| Finding { answer: rejected.answer.clone(), ..quoted })
}

/// The sentences of other sources that contradict the evidence of `finding`, and are as much about the question.
pub(super) fn rivals(findings: &[&Finding], question: &str, shown: &Shown) -> Vec<Finding> {
    let asked = term_set(question);
    let prose = LazyCell::new(|| Vec::from_iter(shown.prose().map(|span| (term_set(&span.quote), span))));
    let of_finding = |finding: &&Finding| {
        let own: Vec<(TermSet, &Span)> =
            finding.spans.iter().map(|span| (term_set(&span.quote), span)).collect();
        let is_rival = |(terms, other): &&(TermSet, Span)| {
            own.iter().all(|(_, own)| own.source.hash != other.source.hash)
                && own.iter().any(|(own_terms, own)| {
                    similarity(own_terms, terms) >= ALIKE
                        && (own_terms & &asked).is_subset(terms)
                        && contradict(&own.quote, &other.quote)
                })
        };
        let quoted = prose.iter().filter(is_rival).map(|(_, span)| quoting(span.clone(), finding));
        let said = Finding { claim: finding.spans[0].as_read(), answer: None, ..(*finding).clone() };
        Vec::from_iter(quoted.filter(|rival| disagree(question, &said, rival)).take(2))
    };
    findings.iter().flat_map(of_finding).collect()
}

fn quoting(span: Span, like: &Finding) -> Finding {
    let (subtask, requirement) = (like.subtask.clone(), like.requirement.clone());
    Finding { subtask, requirement, claim: span.as_read(), spans: vec![span], ..Finding::default() }
}

/// The ids name sources within one transcript, and mean nothing to the report's reader.
fn without_source_ids(claim: &str) -> Cow<'_, str> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r",? (?:as \w+ (?:in|by)|according to) (?:the sources(?<end>[.,])|[Ss]ources? D\d+\b(?:(?:,? and|,) D\d+\b)*)",
        )
    });
    MENTION.replace_all(claim, "$end")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_loses_the_prompts_source_ids() {
        assert_eq!(without_source_ids("It opened, as described in sources D1, D2, and D10."), "It opened.");
        assert_eq!(without_source_ids("It opened, as stated in the sources."), "It opened.");
        let named = "It opened according to Source Weekly.";
        assert_eq!(without_source_ids(named), named);
    }
}

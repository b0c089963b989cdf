//! The verifier sees a question, a claim and its evidence, and nothing else.

use inquiro_core::Notice;
use inquiro_core::budget::Role;
use inquiro_core::calc::Calculation;
use inquiro_core::evidence::{Finding, Span};
use inquiro_core::text::fit_tokens;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};
use crate::CallError;

/// The outer error says that no verdict could be had; the inner one is a rejection.
pub(super) type Verdict = Result<Result<(), Notice>, CallError>;

#[derive(Deserialize, JsonSchema)]
struct VerdictForm {
    supported: bool,
    relevant: bool,
}

impl Form for VerdictForm {
    const NAME: &'static str = "verdict";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/verifier.txt");
    const OUTPUT_TOKENS: u64 = 200;
}

#[derive(Deserialize, JsonSchema)]
struct ReasoningForm {
    follows: bool,
}

impl Form for ReasoningForm {
    const NAME: &'static str = "reasoning";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/reasoning.txt");
    const OUTPUT_TOKENS: u64 = 200;
}

pub(super) fn evidence_lines(spans: &[Span], calculations: &[Calculation]) -> String {
    let quotes = spans.iter().map(|span| format!("- From \"{}\": {}\n", span.context(), span.as_read()));
    quotes
        .chain(calculations.iter().map(|c| format!("- Calculated: {} = {}\n", c.expression, c.value)))
        .collect()
}

/// A finding counts once it is supported and answers its question.
pub(super) async fn verify_finding(desk: &Desk<'_>, question: &str, finding: &Finding) -> Verdict {
    let evidence = evidence_lines(&finding.spans, &finding.calculations);
    let verdict = judge(desk, question, &finding.claim, &evidence).await?;
    Ok(require_support(&verdict).and(match verdict.relevant {
        true => Ok(()),
        false => Err(Notice::new("not_an_answer", "it does not answer the question")),
    }))
}

/// A report's fact may be background, so it need only be supported.
pub(super) async fn verify_fact(desk: &Desk<'_>, claim: &str, evidence: &str) -> Verdict {
    Ok(require_support(&judge(desk, &desk.brief.request.query, claim, evidence).await?))
}

pub(super) async fn verify_conclusion(desk: &Desk<'_>, conclusion: &str, premises: &str) -> Verdict {
    let prompt = |room| format!("Premises:\n{}\nConclusion: {conclusion}", fit_tokens(premises, room / 2));
    Ok(match desk.ask::<ReasoningForm>(prompt).await?.follows {
        true => Ok(()),
        false => Err(Notice::new("does_not_follow", "it does not follow from its evidence")),
    })
}

async fn judge(
    desk: &Desk<'_>,
    question: &str,
    claim: &str,
    evidence: &str,
) -> Result<VerdictForm, CallError> {
    desk.ask(|room| {
        let (evidence, question) = (fit_tokens(evidence, room / 2), fit_tokens(question, room / 6));
        format!("Evidence:\n{evidence}\nClaim: {claim}\nQuestion: {question}")
    })
    .await
}

fn require_support(verdict: &VerdictForm) -> Result<(), Notice> {
    verdict
        .supported
        .then_some(())
        .ok_or_else(|| Notice::new("unsupported", "its evidence does not support it"))
}

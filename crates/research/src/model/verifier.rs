//! The verifier sees a question, a claim and its evidence, and nothing else.

use inquiro_evidence::calc::Calculation;
use inquiro_evidence::{Finding, Notice, Span};
use inquiro_text::fit_tokens;
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use crate::CallError;

/// The outer error says that no verdict could be had; the inner one is a rejection.
pub(super) type Verdict = Result<Result<(), Notice>, CallError>;

#[derive(Deserialize, JsonSchema)]
struct VerdictReply {
    supported: bool,
    relevant: bool,
}

impl ReplySchema for VerdictReply {
    const NAME: &'static str = "verdict";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/verifier.txt");
    const OUTPUT_TOKENS: u64 = 200;
}

#[derive(Deserialize, JsonSchema)]
struct ReasoningReply {
    follows: bool,
}

impl ReplySchema for ReasoningReply {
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
pub(super) async fn verify_finding(role: &RoleContext<'_>, question: &str, finding: &Finding) -> Verdict {
    let evidence = evidence_lines(&finding.spans, &finding.calculations);
    let verdict = judge(role, question, &finding.claim, &evidence).await?;
    Ok(require_support(&verdict).and(match verdict.relevant {
        true => Ok(()),
        false => Err(Notice::new("not_an_answer", "it does not answer the question")),
    }))
}

/// A report's fact may be background, so it need only be supported.
pub(super) async fn verify_fact(role: &RoleContext<'_>, claim: &str, evidence: &str) -> Verdict {
    Ok(require_support(&judge(role, &role.job.request.query, claim, evidence).await?))
}

pub(super) async fn verify_conclusion(role: &RoleContext<'_>, conclusion: &str, premises: &str) -> Verdict {
    let prompt = |room| format!("Premises:\n{}\nConclusion: {conclusion}", fit_tokens(premises, room / 2));
    Ok(match role.ask::<ReasoningReply>(prompt).await?.follows {
        true => Ok(()),
        false => Err(Notice::new("does_not_follow", "it does not follow from its evidence")),
    })
}

async fn judge(
    role: &RoleContext<'_>,
    question: &str,
    claim: &str,
    evidence: &str,
) -> Result<VerdictReply, CallError> {
    role.ask(|room| {
        let (evidence, question) = (fit_tokens(evidence, room / 2), fit_tokens(question, room / 6));
        format!("Evidence:\n{evidence}\nClaim: {claim}\nQuestion: {question}")
    })
    .await
}

fn require_support(verdict: &VerdictReply) -> Result<(), Notice> {
    verdict
        .supported
        .then_some(())
        .ok_or_else(|| Notice::new("unsupported", "its evidence does not support it"))
}

//! The step before writing: what follows from the findings taken together. Code does its arithmetic.

use inquiro_evidence::Finding;
use inquiro_evidence::calc::calculate;
use inquiro_report::{ClaimKind, Draft, DraftClaim, Topic};
use inquiro_text::{estimate_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::claims::{cited, clean, short_answer};

const MAX_FINDINGS: usize = 120;
const MAX_CONCLUSIONS: usize = 8;
const MAX_SUMMARY_CLAIMS: usize = 4;
/// Where the model wants the result of its calculation.
const RESULT: &str = "{}";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct AnalysisReply {
    conclusions: Vec<ConclusionReply>,
    summary: Vec<ConclusionReply>,
    answer: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ConclusionReply {
    findings: Vec<i64>,
    kind: KindReply,
    calc: String,
    assumptions: String,
    text: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum KindReply {
    #[default]
    Inference,
    Estimate,
    Judgement,
}

impl ReplySchema for AnalysisReply {
    const NAME: &'static str = "analysis";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/analyst.txt");
    const OUTPUT_TOKENS: u64 = 1400;
    const MAX_ITEMS: &'static [(&'static str, usize)] =
        &[("conclusions", MAX_CONCLUSIONS), ("summary", MAX_SUMMARY_CLAIMS), ("findings", 30)];
}

/// A draft with no sections yet. It is empty if the model cannot be used.
pub(super) async fn analyse(role: &RoleContext<'_>, topics: &[Topic]) -> Draft {
    let mut shown: Vec<&Finding> = Vec::new();
    let prompt = |room: u64| {
        shown = within(topics, room * 2 / 3);
        let listed: String =
            (1..).zip(&shown).map(|(n, finding)| format!("[{n}] {}\n", finding.claim)).collect();
        format!("Findings:\n{listed}\n{}", role.report_spec(room / 3))
    };
    let Some(form) = role.or_warn(role.ask::<AnalysisReply>(prompt).await) else { return Draft::default() };
    let claims = |forms: Vec<ConclusionReply>, limit: usize| -> Vec<DraftClaim> {
        let stated = forms.into_iter().filter(|form| !form.text.trim().is_empty());
        stated.take(limit).map(|form| conclusion(form, &shown)).collect()
    };
    let (summary, analysis) =
        (claims(form.summary, MAX_SUMMARY_CLAIMS), claims(form.conclusions, MAX_CONCLUSIONS));
    let mut premises: Vec<&Finding> = shown.clone();
    premises
        .retain(|finding| summary.is_empty() || summary.iter().any(|claim| claim.findings.contains(finding)));
    Draft { answer: short_answer(role, &form.answer, &premises), summary, analysis, ..Draft::default() }
}

/// Every topic's first finding, then every topic's second, for as long as they fit. They keep their order.
fn within(topics: &[Topic], room: u64) -> Vec<&Finding> {
    let ranked = topics.iter().flat_map(|topic| topic.findings.iter().enumerate());
    let mut all: Vec<(usize, (usize, &Finding))> = ranked.enumerate().collect();
    all.sort_by_key(|(_, (rank, _))| *rank);
    let mut used = 0;
    let fits = |(_, (_, finding)): &(usize, (usize, &Finding))| {
        used += estimate_tokens(&finding.claim) + 4;
        used <= room
    };
    let mut kept: Vec<_> = all.into_iter().take(MAX_FINDINGS).take_while(fits).collect();
    kept.sort_by_key(|(position, _)| *position);
    kept.into_iter().map(|(_, (_, finding))| finding).collect()
}

fn conclusion(form: ConclusionReply, findings: &[&Finding]) -> DraftClaim {
    let calculation = calculate(&form.calc.replace(',', "")).ok().filter(|sum| sum.operands.len() > 1);
    let kind = match form.kind {
        KindReply::Inference => ClaimKind::Inference,
        KindReply::Estimate => ClaimKind::Estimate,
        KindReply::Judgement => ClaimKind::Judgement,
    };
    let text = clean(&form.text);
    let is_whole = calculation.is_some() || !text.contains(RESULT);
    DraftClaim {
        text: calculation.as_ref().map_or(text.clone(), |sum| text.replace(RESULT, &sum.rounded())),
        kind,
        // With no result to put in it the sentence is broken, and fails its check for want of evidence.
        findings: if is_whole { cited(&form.findings, findings) } else { vec![] },
        calculation,
        assumptions: match kind {
            ClaimKind::Estimate => shorten(form.assumptions.trim_end_matches('.'), 300),
            _ => String::new(),
        },
    }
}

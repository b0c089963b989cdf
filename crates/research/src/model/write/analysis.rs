//! A small model's step before a long report: what follows from the findings taken together. Code does its arithmetic.

use inquiro_evidence::Finding;
use inquiro_evidence::calc::calculate;
use inquiro_report::{ClaimKind, Draft, DraftClaim, Section, Topic};
use inquiro_text::{estimate_tokens, shorten, term_set};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::claims::{cited, clean, guided_answer};
use super::part::within;
use crate::model::ask::{ReplySchema, RoleContext};

const HEADING: &str = "Analysis";
/// The share of a conclusion's words that one finding must hold to have said it already.
const RESTATES: f64 = 0.8;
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
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/analyst.txt");
    const OUTPUT_TOKENS: u64 = 1400;
    const MAX_ITEMS: &'static [(&'static str, usize)] =
        &[("conclusions", MAX_CONCLUSIONS), ("summary", MAX_SUMMARY_CLAIMS), ("findings", 30)];
}

/// The answer, the opening and a section of conclusions. It is empty if the model cannot be used.
pub(super) async fn analyse(role: &RoleContext<'_>, topics: &[Topic]) -> Draft {
    let mut chosen: Vec<Topic> = Vec::new();
    let prompt = |room: u64| {
        let least = room * 2 / 3 / MAX_FINDINGS as u64;
        chosen = within(topics, room * 2 / 3, |_, finding| (estimate_tokens(&finding.claim) + 4).max(least));
        let findings = chosen.iter().flat_map(|topic| &topic.findings);
        let listed: String =
            (1..).zip(findings).map(|(n, finding)| format!("[{n}] {}\n", finding.claim)).collect();
        format!("Findings:\n{listed}\n{}", role.report_spec(room / 3))
    };
    let Some(form) = role.or_warn(role.ask::<AnalysisReply>(prompt).await) else { return Draft::default() };
    let shown: Vec<&Finding> = chosen.iter().flat_map(|topic| &topic.findings).collect();
    let claims = |forms: Vec<ConclusionReply>, limit: usize| -> Vec<DraftClaim> {
        let stated = forms.into_iter().filter(|form| !form.text.trim().is_empty());
        stated.take(limit).map(|form| conclusion(form, &shown)).collect()
    };
    let (summary, mut analysis) =
        (claims(form.summary, MAX_SUMMARY_CLAIMS), claims(form.conclusions, MAX_CONCLUSIONS));
    analysis.retain(|claim| !restates_a_finding(claim));
    let mut premises: Vec<&Finding> = shown.clone();
    premises
        .retain(|finding| summary.is_empty() || summary.iter().any(|claim| claim.findings.contains(finding)));
    Draft {
        answer: guided_answer(&form.answer, &role.job.report_spec.matter, &premises),
        opening: Section::of("", summary),
        sections: vec![Section::of(HEADING, analysis)],
        ..Draft::default()
    }
}

/// What [`analyse`] gave, out of the provisional draft that was made of it.
pub(super) fn without_findings(mut draft: Draft) -> Draft {
    let analysis = draft.sections.pop().filter(|last| last.heading == HEADING && !last.blocks.is_empty());
    Draft { sections: Vec::from_iter(analysis), is_provisional: false, ..draft }
}

/// A conclusion that only rewords one of its premises concludes nothing.
fn restates_a_finding(claim: &DraftClaim) -> bool {
    let own = term_set(&claim.text);
    let shared = |finding: &Finding| own.intersection(&term_set(&finding.claim)).count();
    claim.own_calculations.is_empty()
        && claim.findings.iter().any(|finding| shared(finding) as f64 >= own.len() as f64 * RESTATES)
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
    let text = calculation.as_ref().map_or(text.clone(), |sum| text.replace(RESULT, &sum.rounded(3)));
    DraftClaim {
        own_calculations: Vec::from_iter(calculation),
        assumptions: match kind {
            ClaimKind::Estimate => shorten(form.assumptions.trim_end_matches('.'), 300),
            _ => String::new(),
        },
        // With no result to put in it the sentence is broken, and fails its check for want of evidence.
        ..DraftClaim::citing(text, kind, if is_whole { cited(&form.findings, findings) } else { vec![] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_analysis_keeps_only_what_no_single_finding_says() {
        let findings = ["The Alder, a ferry of Eastwick, was built in 1921.", "The Birch was built in 1950."]
            .map(|claim| Finding { claim: claim.into(), ..Finding::default() });
        let restates = |text: &str| {
            restates_a_finding(&DraftClaim::citing(text.into(), ClaimKind::Inference, findings.to_vec()))
        };
        assert!(restates("The Alder was built in 1921.") && !restates("The Alder is older than the Birch."));
    }
}

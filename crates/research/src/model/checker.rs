//! The last check of a report. A claim that fails is rewritten once, then removed and listed.

use futures::future::{OptionFuture, join, join_all};
use inquiro_core::Notice;
use inquiro_core::budget::Role;
use inquiro_core::evidence;
use inquiro_core::figures::Stated;
use inquiro_core::names;
use inquiro_core::report::{ClaimKind, Draft, DraftClaim, RemovedClaim, Section};
use inquiro_core::text::{fit_tokens, shorten};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};
use super::verifier::{self, Verdict, evidence_lines};

#[derive(Deserialize, JsonSchema)]
struct RewriteForm {
    text: String,
}

impl Form for RewriteForm {
    const NAME: &'static str = "rewrite";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/rewriter.txt");
    const OUTPUT_TOKENS: u64 = 300;
}

pub(super) async fn check(desk: &Desk<'_>, draft: Draft) -> Draft {
    let answer: OptionFuture<_> = draft.answer.map(|answer| check_answer(desk, answer)).into();
    let sections = join_all(draft.sections.into_iter().map(|section| check_section(desk, section)));
    let (answer, sections) = join(answer, sections).await;
    let (sections, removed): (Vec<Section>, Vec<Vec<RemovedClaim>>) = sections.into_iter().unzip();
    let mut removed = removed.concat();
    let answer = answer.and_then(|checked| checked.map_err(|rejected| removed.push(rejected)).ok());
    Draft { answer, sections, removed, ..draft }
}

async fn check_section(desk: &Desk<'_>, section: Section) -> (Section, Vec<RemovedClaim>) {
    let (mut claims, mut removed) = (Vec::<DraftClaim>::new(), Vec::new());
    for checked in join_all(section.claims.into_iter().map(|claim| check_claim(desk, claim))).await {
        match checked {
            Ok(claim) if claims.iter().any(|kept| kept.text == claim.text) => {}
            Ok(claim) => claims.push(claim),
            Err(rejected) => removed.push(rejected),
        }
    }
    // A heading cites nothing, so it may state no figure or name of its own.
    let said: Vec<&str> =
        claims.iter().map(|claim| claim.text.as_str()).chain([&*desk.brief.request.query]).collect();
    let said = said.join("\n");
    let after_first_word = section.heading.split_once(' ').map_or("", |(_, rest)| rest);
    let is_plain = Stated::of(&said).missing_from(&section.heading).is_empty()
        && names::missing_from(after_first_word, &said).is_empty();
    (Section { heading: if is_plain { section.heading } else { "Findings".into() }, claims }, removed)
}

async fn check_claim(desk: &Desk<'_>, claim: DraftClaim) -> Result<DraftClaim, RemovedClaim> {
    let reason = match verify(desk, &claim).await {
        Ok(Ok(())) => return Ok(claim),
        Ok(Err(reason)) => reason,
        Err(error) => return Err(unchecked(claim, &error.notice())),
    };
    if let Some(rewritten) = rewrite(desk, &claim, &reason).await
        && verify(desk, &rewritten).await == Ok(Ok(()))
    {
        return Ok(rewritten);
    }
    Err(RemovedClaim { text: claim.text, reason })
}

async fn verify(desk: &Desk<'_>, claim: &DraftClaim) -> Verdict {
    let (spans, calculations) = (claim.spans(), claim.calculations());
    if let Err(reason) = evidence::check_claim(&claim.text, &spans, &calculations) {
        return Ok(Err(reason));
    }
    let evidence = evidence_lines(&spans, &calculations);
    match claim.kind {
        _ if claim.findings.iter().any(|finding| finding.claim == claim.text) => Ok(Ok(())),
        ClaimKind::Fact => verifier::verify_fact(desk, &claim.text, &evidence).await,
        _ => verifier::verify_conclusion(desk, &claim.text, &evidence).await,
    }
}

async fn rewrite(desk: &Desk<'_>, claim: &DraftClaim, reason: &Notice) -> Option<DraftClaim> {
    if claim.findings.is_empty() {
        return None;
    }
    let evidence = evidence_lines(&claim.spans(), &claim.calculations());
    let prompt = |room| {
        format!(
            "Evidence:\n{}\nSentence: {}\nIt failed because {reason}.",
            fit_tokens(&evidence, room / 2),
            claim.text
        )
    };
    let text = shorten(&desk.or_warn(desk.ask::<RewriteForm>(prompt).await)?.text, 1000);
    (!text.is_empty()).then(|| DraftClaim { text, ..claim.clone() })
}

/// The short answer is a conclusion from all the findings, and is checked as one.
async fn check_answer(desk: &Desk<'_>, answer: DraftClaim) -> Result<DraftClaim, RemovedClaim> {
    let (spans, calculations) = (answer.spans(), answer.calculations());
    let conclusion =
        format!("The answer to \"{}\" is: {}", shorten(&desk.brief.request.query, 500), answer.text);
    let verdict = match evidence::check_claim(&answer.text, &spans, &calculations) {
        Ok(()) => {
            verifier::verify_conclusion(desk, &conclusion, &evidence_lines(&spans, &calculations)).await
        }
        rejected => Ok(rejected),
    };
    match verdict {
        Ok(Ok(())) => Ok(answer),
        Ok(Err(reason)) => Err(RemovedClaim { text: answer.text, reason }),
        Err(error) => Err(unchecked(answer, &error.notice())),
    }
}

fn unchecked(claim: DraftClaim, why: &Notice) -> RemovedClaim {
    RemovedClaim {
        text: claim.text,
        reason: Notice::new("unchecked", format!("it could not be checked: {why}")),
    }
}

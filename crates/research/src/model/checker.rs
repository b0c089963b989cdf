//! The last check of a report. A claim that fails is rewritten once, then removed and listed.

use futures::future::{OptionFuture, join, join_all};
use inquiro_evidence::Notice;
use inquiro_report::{ClaimKind, Draft, DraftClaim, RemovedClaim, Section};
use inquiro_text::figures::Stated;
use inquiro_text::{fit_tokens, names, one_line, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::verifier::{self, Verdict, evidence_lines};

#[derive(Deserialize, JsonSchema)]
struct RewriteReply {
    text: String,
}

impl ReplySchema for RewriteReply {
    const NAME: &'static str = "rewrite";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/rewriter.txt");
    const OUTPUT_TOKENS: u64 = 300;
}

pub(super) async fn check(role: &RoleContext<'_>, draft: Draft) -> Draft {
    let Draft { answer, summary, sections, analysis, .. } = draft;
    let answer: OptionFuture<_> = answer.map(|answer| check_answer(role, answer)).into();
    let (headings, body): (Vec<String>, Vec<_>) =
        sections.into_iter().map(|section| (section.heading, section.claims)).unzip();
    let lists =
        join_all([summary, analysis].into_iter().chain(body).map(|claims| check_claims(role, claims)));
    let (answer, lists) = join(answer, lists).await;
    let (lists, removed): (Vec<Vec<DraftClaim>>, Vec<Vec<RemovedClaim>>) = lists.into_iter().unzip();
    let (mut lists, mut removed) = (lists.into_iter(), removed.concat());
    let answer = answer.and_then(|checked| checked.map_err(|rejected| removed.push(rejected)).ok());
    let (summary, analysis) = (lists.next().unwrap_or_default(), lists.next().unwrap_or_default());
    let section = |(heading, claims): (String, Vec<DraftClaim>)| {
        let said: Vec<&str> = claims.iter().map(|claim| claim.text.as_str()).collect();
        Section { heading: plain_heading(role, &heading, &said.join("\n")), claims }
    };
    let sections = headings.into_iter().zip(lists).map(section).collect();
    Draft { answer, summary, sections, analysis, removed, ..draft }
}

async fn check_claims(
    role: &RoleContext<'_>,
    unchecked: Vec<DraftClaim>,
) -> (Vec<DraftClaim>, Vec<RemovedClaim>) {
    let (mut claims, mut removed) = (Vec::<DraftClaim>::new(), Vec::new());
    for checked in join_all(unchecked.into_iter().map(|claim| check_claim(role, claim))).await {
        match checked {
            Ok(claim) if claims.iter().any(|kept| kept.text == claim.text) => {}
            Ok(claim) => claims.push(claim),
            Err(rejected) => removed.push(rejected),
        }
    }
    (claims, removed)
}

/// A heading cites nothing, so it may state no figure or name beyond the question's and those in `said`.
pub(super) fn plain_heading(role: &RoleContext<'_>, heading: &str, said: &str) -> String {
    let said = format!("{said}\n{}", role.job.request.query);
    // In title case a capital marks no name, and small models write it whatever they are told.
    let is_title_case =
        heading.split(' ').filter(|word| word.len() > 4).all(|word| word.starts_with(char::is_uppercase));
    let after_first_word = heading.split_once(' ').map_or("", |(_, rest)| rest);
    let strangers = names::missing_from(after_first_word, &said);
    match () {
        () if !Stated::of(&said).missing_from(heading).is_empty() => "Findings".into(),
        () if strangers.is_empty() => one_line(heading),
        () if is_title_case => strangers
            .iter()
            .fold(one_line(heading), |heading, word| heading.replace(word, &word.to_lowercase())),
        () => "Findings".into(),
    }
}

async fn check_claim(role: &RoleContext<'_>, mut claim: DraftClaim) -> Result<DraftClaim, RemovedClaim> {
    let reason = match verify(role, &mut claim).await {
        Ok(Ok(())) => return Ok(claim),
        Ok(Err(reason)) => reason,
        Err(error) => return Err(unchecked(claim, &error.notice())),
    };
    if let Some(mut rewritten) = rewrite(role, &claim, &reason).await
        && verify(role, &mut rewritten).await == Ok(Ok(()))
    {
        return Ok(rewritten);
    }
    Err(RemovedClaim { text: claim.text, reason })
}

async fn verify(role: &RoleContext<'_>, claim: &mut DraftClaim) -> Verdict {
    if let Err(reason) = claim.check(&role.job.request.query) {
        return Ok(Err(reason));
    }
    if claim.findings.iter().any(|finding| finding.claim == claim.text) {
        return Ok(Ok(()));
    }
    let evidence = evidence_lines(&claim.spans(), &claim.calculations());
    match claim.kind {
        ClaimKind::Fact => verifier::verify_fact(role, &claim.text, &evidence).await,
        ClaimKind::Estimate => {
            verifier::verify_conclusion(
                role,
                &claim.text,
                &format!("- Assumed: {}\n{evidence}", claim.assumptions),
            )
            .await
        }
        _ => verifier::verify_conclusion(role, &claim.text, &evidence).await,
    }
}

async fn rewrite(role: &RoleContext<'_>, claim: &DraftClaim, reason: &Notice) -> Option<DraftClaim> {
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
    let text = shorten(&role.or_warn(role.ask::<RewriteReply>(prompt).await)?.text, 1000);
    (!text.is_empty()).then(|| DraftClaim { text, ..claim.clone() })
}

/// The short answer is a conclusion from all the findings, and is checked as one.
async fn check_answer(role: &RoleContext<'_>, answer: DraftClaim) -> Result<DraftClaim, RemovedClaim> {
    let (spans, calculations) = (answer.spans(), answer.calculations());
    let conclusion =
        format!("The answer to \"{}\" is: {}", shorten(&role.job.request.query, 500), answer.text);
    let verdict = match inquiro_evidence::check_claim(&answer.text, &spans, &calculations) {
        Ok(()) => {
            verifier::verify_conclusion(role, &conclusion, &evidence_lines(&spans, &calculations)).await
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

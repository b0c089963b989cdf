//! The last check of a report. A claim that fails is rewritten once, then removed and listed.

use futures::future::join_all;
use inquiro_evidence::Notice;
use inquiro_report::{Draft, DraftClaim, RemovedClaim, Section};
use inquiro_text::figures::Stated;
use inquiro_text::{fit_tokens, names, one_line, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::verifier::{self, Statement, Verdict};
use crate::CallError;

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
    let (headings, body): (Vec<String>, Vec<_>) =
        sections.into_iter().map(|section| (section.heading, section.claims)).unzip();
    let lists: Vec<Vec<DraftClaim>> = [summary, analysis].into_iter().chain(body).collect();
    let is_answer = |at: usize| answer.is_some() && at == lists.iter().map(Vec::len).sum::<usize>();
    let mut claims: Vec<DraftClaim> = lists.iter().flatten().chain(&answer).cloned().collect();
    let mut verdicts = verify(role, &mut claims, is_answer).await;
    let failed = verdicts.iter().enumerate().filter(|(at, _)| !is_answer(*at));
    let rewrites = failed.filter_map(|(at, verdict)| Some((at, verdict.as_ref().ok()?.as_ref().err()?)));
    let rewrites =
        join_all(rewrites.map(async |(at, reason)| Some((at, rewrite(role, &claims[at], reason).await?))))
            .await;
    let (places, mut rewritten): (Vec<usize>, Vec<DraftClaim>) = rewrites.into_iter().flatten().unzip();
    let again = verify(role, &mut rewritten, |_| false).await;
    for ((at, claim), _) in
        places.into_iter().zip(rewritten).zip(again).filter(|(_, verdict)| *verdict == Ok(Ok(())))
    {
        (claims[at], verdicts[at]) = (claim, Ok(Ok(())));
    }
    let (mut checked, mut removed) = (claims.into_iter().zip(verdicts), Vec::new());
    let mut take = |count: usize| {
        let mut kept: Vec<DraftClaim> = Vec::new();
        for (claim, verdict) in checked.by_ref().take(count) {
            match verdict.unwrap_or_else(|error| Err(unchecked(&error.notice()))) {
                Ok(()) if kept.iter().any(|known| known.text == claim.text) => {}
                Ok(()) => kept.push(claim),
                Err(reason) => removed.push(RemovedClaim { text: claim.text, reason }),
            }
        }
        kept
    };
    let mut lists = Vec::from_iter(lists.iter().map(|list| take(list.len()))).into_iter();
    let answer = take(1).pop();
    let (summary, analysis) = (lists.next().unwrap_or_default(), lists.next().unwrap_or_default());
    let section = |(heading, claims): (String, Vec<DraftClaim>)| {
        let said: Vec<&str> = claims.iter().map(|claim| claim.text.as_str()).collect();
        Section { heading: plain_heading(role, &heading, &said.join("\n")), claims }
    };
    let sections = headings.into_iter().zip(lists).map(section).collect();
    Draft { answer, summary, sections, analysis, removed, ..draft }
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

/// Code's checks, and then the verifier's. The short answer is checked as a conclusion from all the findings.
async fn verify(
    role: &RoleContext<'_>,
    claims: &mut [DraftClaim],
    is_answer: impl Fn(usize) -> bool,
) -> Vec<Verdict> {
    let (query, is_guided) = (&role.job.request.query, role.profile(Role::Writer).needs_guidance);
    let mut verdicts: Vec<Verdict> =
        claims.iter_mut().map(|claim| Ok(claim.check(query, is_guided))).collect();
    let is_a_finding =
        |at: usize| !is_answer(at) && claims[at].findings.iter().any(|own| own.claim == claims[at].text);
    let was_verified = |at: usize| is_a_finding(at) && role.profile(Role::Researcher).verifies_each;
    let due: Vec<usize> =
        (0..claims.len()).filter(|at| verdicts[*at] == Ok(Ok(())) && !was_verified(*at)).collect();
    let statement = |at: &usize| match Statement::of(&claims[*at]) {
        own if is_answer(*at) => Statement {
            text: format!("The answer to \"{}\" is: {}", shorten(query, 500), own.text),
            is_conclusion: true,
            ..own
        },
        own => own,
    };
    let statements: Vec<Statement> = due.iter().map(statement).collect();
    for (at, verdict) in due.into_iter().zip(verifier::verify(role, &statements).await) {
        // With no budget left, a finding stands on code's checks.
        if !(matches!(verdict, Err(CallError::Halted(_))) && is_a_finding(at)) {
            verdicts[at] = verdict;
        }
    }
    verdicts
}

async fn rewrite(role: &RoleContext<'_>, claim: &DraftClaim, reason: &Notice) -> Option<DraftClaim> {
    if claim.findings.is_empty() {
        return None;
    }
    let evidence = Statement::of(claim).listed_evidence();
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

fn unchecked(why: &Notice) -> Notice {
    Notice::new("unchecked", format!("it could not be checked: {why}"))
}

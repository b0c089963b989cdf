//! Reflection from evidence: a reviewer sees what the checks found, and the writer tries again.

use inquiro_report::{Draft, DraftClaim};
use inquiro_text::{count_words, fit_tokens, shorten, similarity, term_set};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::checker;
use super::writer::Part;

const REPEATS: f64 = 0.8;

#[derive(Deserialize, JsonSchema)]
struct ReviewReply {
    advice: Vec<String>,
}

impl ReplySchema for ReviewReply {
    const NAME: &'static str = "review";
    const ROLE: Role = Role::Evaluator;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/reviewer.txt");
    const OUTPUT_TOKENS: u64 = 300;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("advice", 3)];
}

/// The checked draft, or a revision of it that has fewer faults.
pub(super) async fn check_and_revise(
    role: &RoleContext<'_>,
    draft: Draft,
    part: &Part,
    open_questions: &[String],
    revisions: usize,
) -> Draft {
    let mut best = checker::check(role, draft).await;
    for _ in 0..revisions {
        let found = faults(&best, part);
        if found.is_empty() {
            break;
        }
        let gaps: String =
            open_questions.iter().map(|question| format!("Open gap: {}\n", shorten(question, 200))).collect();
        let prompt = |room: u64| {
            let (draft, found) = (best.synthesis(), found.join("\n"));
            let parts =
                [fit_tokens(&draft, room / 2), fit_tokens(&found, room / 4), fit_tokens(&gaps, room / 10)];
            format!("Draft:\n{}\n\nFaults:\n{}\n{}{}", parts[0], parts[1], parts[2], role.question(room / 10))
        };
        let Some(review) =
            role.or_warn(role.ask::<ReviewReply>(prompt).await).filter(|review| !review.advice.is_empty())
        else {
            break;
        };
        let advice: Vec<String> = review.advice.iter().take(3).map(|line| shorten(line, 300)).collect();
        let Some(revision) = part.write_heeding(role, &advice).await else { break };
        let revision = checker::check(role, revision).await;
        if faults(&revision, part).len() >= found.len()
            || (best.answer.is_some() && revision.answer.is_none())
        {
            break;
        }
        best = revision;
    }
    best
}

/// What code can hold against a checked draft. Leaving findings out counts, so a revision cannot win by saying less.
fn faults(draft: &Draft, part: &Part) -> Vec<String> {
    let claims: Vec<&DraftClaim> = draft.claims().collect();
    let removed =
        draft.removed.iter().map(|claim| format!("Failed, because {}: {}", claim.reason, claim.text));
    let is_repeat = |at: &usize| {
        claims[..*at]
            .iter()
            .any(|earlier| similarity(&term_set(&earlier.text), &term_set(&claims[*at].text)) >= REPEATS)
    };
    let repeated = (0..claims.len()).filter(is_repeat).map(|at| format!("Said twice: {}", claims[at].text));
    let has_room = part.words.is_none_or(|words| count_words(&draft.synthesis()) < words);
    let findings = part.findings().filter(|_| has_room);
    let unused = findings.filter(|finding| !claims.iter().any(|claim| claim.findings.contains(finding)));
    removed.chain(repeated).chain(unused.map(|finding| format!("Left out: {}", finding.claim))).collect()
}

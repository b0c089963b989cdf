//! Reads a follow-up beside its thread.

use inquiro_evidence::{Finding, Span};
use inquiro_text::{estimate_tokens, fit_tokens, one_line, shorten, similarity, term_set};
use inquiro_workflow::budget::Role;
use inquiro_workflow::plan::{self, PlanStep, Strategy};
use inquiro_workflow::step::{Conversation, Intent, Turn};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::planner::StepReply;

const MAX_STEPS: usize = 5;

#[derive(Deserialize, JsonSchema)]
struct FollowUpReply {
    rewrite: bool,
    #[serde(default)]
    question: String,
    #[serde(default)]
    evidence: Vec<usize>,
    #[serde(default)]
    steps: Vec<StepReply>,
    #[serde(default)]
    words: u32,
    #[serde(default)]
    language: String,
    #[serde(default)]
    table: bool,
}

impl ReplySchema for FollowUpReply {
    const NAME: &'static str = "follow_up";
    const ROLE: Role = Role::Planner;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/follow_up.txt");
    const OUTPUT_TOKENS: u64 = 700;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("evidence", 100), ("steps", MAX_STEPS)];
}

pub(super) async fn understand(role: &RoleContext<'_>, conversation: &Conversation) -> Option<Intent> {
    let query = &conversation.asked;
    let prompt = |room: u64| {
        let (evidence, turns) =
            (evidence(&conversation.evidence, query, room / 2), turns(&conversation.turns, room / 4));
        format!(
            "Evidence:\n{evidence}\n{turns}{}Question: {}",
            role.guidance(room / 20),
            fit_tokens(query, room / 6)
        )
    };
    let reply: FollowUpReply = role.or_warn(role.ask(prompt).await)?;
    if reply.rewrite {
        let language = Some(shorten(&reply.language, 40)).filter(|name| !name.is_empty());
        let words = (reply.words > 0).then_some(reply.words.clamp(20, 50_000));
        return Some(Intent::Rewrite { words, language, wants_table: reply.table });
    }
    let steps: Vec<PlanStep> = reply.steps.into_iter().take(MAX_STEPS).map(Into::into).collect();
    let subtasks = match steps.is_empty() {
        true => Some(vec![]),
        false => plan::derive_subtasks(&steps, &reply.question, Strategy::Auto).ok(),
    };
    // Without its steps, part of an answer would pass for the whole.
    let evidence = reply
        .evidence
        .iter()
        .filter(|_| subtasks.is_some())
        .filter_map(|number| number.checked_sub(1))
        .collect();
    Some(Intent::Question { question: reply.question, evidence, subtasks: subtasks.unwrap_or_default() })
}

/// The latest has half the room, the one before it a quarter, and so on.
fn turns(all: &[Turn], room: u64) -> String {
    let shown = |(back, turn): (usize, &Turn)| {
        let room = room >> (back + 1).min(all.len() - 1).min(8);
        let (asked, answer) = (one_line(&turn.asked), one_line(&turn.answer));
        format!(
            "They asked: {}\nThe answer, of {} words: {}\n\n",
            fit_tokens(&asked, room / 2),
            turn.words,
            fit_tokens(&answer, room * 2 / 3)
        )
    };
    all.iter().rev().enumerate().rev().map(shown).collect()
}

/// Where not all fits, what shares most words with the question does.
fn evidence(all: &[Finding], question: &str, room: u64) -> String {
    let listed = |(number, finding): (usize, &Finding)| {
        let quote =
            |span: &Span| format!("    {}: {}\n", span.source.describe(), shorten(&span.as_read(), 800));
        (
            number,
            format!(
                "[{number}] {}\n{}",
                one_line(&finding.claim),
                finding.spans.iter().map(quote).collect::<String>()
            ),
        )
    };
    let (mut items, asked, mut used) = (Vec::from_iter((1..).zip(all).map(listed)), term_set(question), 0);
    items.sort_by_cached_key(|(_, text)| {
        std::cmp::Reverse((similarity(&term_set(text), &asked) * 1e6) as u64)
    });
    items.retain(|(_, text)| {
        used += estimate_tokens(text);
        used <= room
    });
    items.sort();
    items.into_iter().map(|(_, text)| text).collect()
}

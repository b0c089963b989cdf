//! The evaluator, which advises on coverage, and the generator of searches for what is still open.

use futures::future::join_all;
use inquiro_text::{estimate_tokens, fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::coverage::{Advice, AdvisedGap};
use inquiro_workflow::step::OpenGap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};

#[derive(Deserialize, JsonSchema)]
struct CoverageReply {
    #[serde(default)]
    gaps: Vec<GapReply>,
    coverage: f64,
    #[serde(default)]
    should_continue: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GapReply {
    question: String,
    critical: bool,
}

impl ReplySchema for CoverageReply {
    const NAME: &'static str = "coverage";
    const ROLE: Role = Role::Evaluator;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/evaluator.txt");
    const OUTPUT_TOKENS: u64 = 400;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("gaps", 3)];
}

#[derive(Deserialize, JsonSchema)]
struct QueriesReply {
    queries: Vec<String>,
}

impl ReplySchema for QueriesReply {
    const NAME: &'static str = "queries";
    const ROLE: Role = Role::Planner;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/gaps.txt");
    const OUTPUT_TOKENS: u64 = 200;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("queries", 3)];
}

pub(super) async fn evaluate(
    role: &RoleContext<'_>,
    synthesis: &str,
    open_questions: &[String],
) -> Option<Advice> {
    let open: String =
        open_questions.iter().take(5).map(|q| format!("Known to be open: {}\n", shorten(q, 200))).collect();
    let prompt = |room: u64| {
        format!(
            "Report:\n{}\n\n{}{}",
            condense(synthesis, room * 2 / 3),
            fit_tokens(&open, room / 10),
            role.question(room / 5)
        )
    };
    let form: CoverageReply = role.or_warn(role.ask(prompt).await)?;
    let gaps = form
        .gaps
        .into_iter()
        .map(|gap| AdvisedGap { question: shorten(&gap.question, 400), critical: gap.critical });
    // Some models answer in per cent.
    let coverage = if form.coverage > 1.0 { form.coverage / 100.0 } else { form.coverage };
    Some(Advice {
        coverage: coverage.clamp(0.0, 1.0),
        should_continue: form.should_continue,
        gaps: gaps.collect(),
        may_reopen: !role.profile(Role::Evaluator).needs_guidance,
    })
}

/// Shortens every line rather than dropping the last ones, which the evaluator would then name as gaps.
pub(super) fn condense(synthesis: &str, room: u64) -> String {
    if estimate_tokens(synthesis) <= room {
        return synthesis.to_owned();
    }
    let each = room / synthesis.lines().count().max(1) as u64;
    synthesis.lines().map(|line| fit_tokens(line, each.saturating_sub(1))).collect::<Vec<_>>().join("\n")
}

pub(super) async fn propose_queries(role: &RoleContext<'_>, gaps: &[OpenGap]) -> Vec<Vec<String>> {
    let propose = async |gap: &OpenGap| {
        // Nothing has been tried for a gap that the evaluator has just named, so its own words are the search.
        if gap.tried.is_empty() {
            return vec![gap.question.clone()];
        }
        let said = gap.unknown.iter().rev().take(3).map(|part| format!("A researcher left open: {part}\n"));
        let tried: String =
            said.chain(gap.tried.iter().map(|query| format!("Tried: {}\n", shorten(query, 200)))).collect();
        let prompt = |room| format!("{}Question: {}", fit_tokens(&tried, room / 2), gap.question);
        let form = role.or_warn(role.ask::<QueriesReply>(prompt).await);
        form.iter().flat_map(|form| &form.queries).map(|query| shorten(query, 400)).collect()
    };
    join_all(gaps.iter().map(propose)).await
}

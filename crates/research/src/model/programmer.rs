//! Writes the script of a `compute` subtask that came without one.

use inquiro_text::fit_tokens;
use inquiro_workflow::budget::Role;
use inquiro_workflow::step::{Assignment, Outcome, Research};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use crate::compute;

#[derive(Deserialize, JsonSchema)]
struct ScriptReply {
    script: String,
}

impl ReplySchema for ScriptReply {
    const NAME: &'static str = "script";
    const ROLE: Role = Role::Researcher;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/programmer.txt");
    const OUTPUT_TOKENS: u64 = 900;
}

pub(super) async fn write(role: &RoleContext<'_>, assignment: &Assignment) -> Outcome {
    let mut inputs = compute::inputs(assignment);
    if let Some(list) = &assignment.spec.for_each {
        inputs["item"] = inputs[list][0].clone();
    }
    let inputs = inputs.to_string();
    let prompt = |room: u64| {
        format!(
            "inputs = {}\n{}Question: {}",
            fit_tokens(&inputs, room / 2),
            role.guidance(room / 8),
            fit_tokens(&assignment.question, room / 3)
        )
    };
    match role.ask::<ScriptReply>(prompt).await {
        Ok(form) => Outcome::Scripted(form.script),
        Err(error) => {
            Outcome::Researched(Research { cut_short: Some(error.cut_short()), ..Research::default() })
        }
    }
}

//! Writes the script of a `compute` subtask that came without one.

use inquiro_core::budget::Role;
use inquiro_core::step::{Assignment, Outcome, Research};
use inquiro_core::text::fit_tokens;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};
use crate::compute;

#[derive(Deserialize, JsonSchema)]
struct ScriptForm {
    script: String,
}

impl Form for ScriptForm {
    const NAME: &'static str = "script";
    const ROLE: Role = Role::Researcher;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/programmer.txt");
    const OUTPUT_TOKENS: u64 = 900;
}

pub(super) async fn write(desk: &Desk<'_>, assignment: &Assignment) -> Outcome {
    let mut inputs = compute::inputs(assignment);
    if let Some(list) = &assignment.spec.for_each {
        inputs["item"] = inputs[list][0].clone();
    }
    let inputs = inputs.to_string();
    let prompt = |room: u64| {
        format!(
            "inputs = {}\n{}Question: {}",
            fit_tokens(&inputs, room / 2),
            desk.guidance(room / 8),
            fit_tokens(&assignment.question, room / 3)
        )
    };
    match desk.ask::<ScriptForm>(prompt).await {
        Ok(form) => Outcome::Scripted(form.script),
        Err(error) => {
            Outcome::Researched(Research { cut_short: Some(error.cut_short()), ..Research::default() })
        }
    }
}

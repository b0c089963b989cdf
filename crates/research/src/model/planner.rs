//! The decomposer.

use inquiro_core::Notice;
use inquiro_core::budget::Role;
use inquiro_core::plan::{self, PlanStep};
use inquiro_core::request::Strategy;
use inquiro_core::step::Proposal;
use inquiro_core::text::fit_tokens;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};
use crate::CallError;

const MAX_REPAIRS: usize = 2;

#[derive(Deserialize, JsonSchema)]
struct PlanForm {
    steps: Vec<StepForm>,
    #[serde(default)]
    complexity: f64,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct StepForm {
    question: String,
    product: String,
    scope: String,
}

impl Form for PlanForm {
    const NAME: &'static str = "plan";
    const ROLE: Role = Role::Planner;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/planner.txt");
    const OUTPUT_TOKENS: u64 = 900;
}

/// None when the job should run `direct`.
pub(super) async fn plan(desk: &Desk<'_>) -> Result<Option<Proposal>, Notice> {
    let request = &desk.brief.request;
    let (mut rejected, mut problem) = (String::new(), String::new());
    for _ in 0..=MAX_REPAIRS {
        let form: PlanForm = match desk.ask(|room| prompt(desk, &rejected, room)).await {
            Ok(form) => form,
            Err(CallError::Halted(_)) => return Ok(None),
            Err(CallError::Failed(error)) => return Err(error),
            Err(error) => {
                problem = error.notice().message;
                break;
            }
        };
        let step = |StepForm { question, product, scope }| PlanStep { question, product, scope };
        let steps: Vec<PlanStep> = form.steps.into_iter().map(step).collect();
        match plan::derive_subtasks(&steps, &request.query, request.strategy) {
            Ok(subtasks) if subtasks.len() == 1 && request.strategy == Strategy::Auto => return Ok(None),
            Ok(subtasks) => {
                return Ok(Some(Proposal { complexity: form.complexity.clamp(0.0, 1.0), subtasks }));
            }
            Err(error) => problem = error.message,
        }
        let listed = (1..).zip(&steps).map(|(n, step)| format!("{n}. {}: {}\n", step.product, step.question));
        rejected += &format!("\n\nThis plan was rejected, because {problem}. Write a correct one.\n");
        rejected.extend(listed);
    }
    let message =
        format!("no valid plan came from the planner ({problem}), so the question is researched directly");
    desk.port.warn(Notice::new("plan_fallback", message));
    Ok(None)
}

fn prompt(desk: &Desk, rejected: &str, room: u64) -> String {
    let brief = desk.brief;
    let places = [(!brief.collections.is_empty(), "the user's documents"), (brief.uses_web(), "the web")];
    let places: Vec<&str> =
        places.into_iter().filter(|(is_used, _)| *is_used).map(|(_, place)| place).collect();
    let mut prompt =
        format!("Today is {}. Tools: search and read ({}), calc.\n", brief.today, places.join(", "));
    if brief.request.strategy == Strategy::Parallel {
        prompt += "All steps run at once, so none may refer to another.\n";
    }
    prompt + &desk.question(room * 2 / 3) + fit_tokens(rejected, room / 4)
}

//! The critic, which reviews a plan that it did not write.

use inquiro_core::Notice;
use inquiro_core::budget::Role;
use inquiro_core::step::Critique;
use inquiro_core::text::{fit_tokens, shorten};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};

const MAX_OBJECTIONS: usize = 3;

#[derive(Deserialize, JsonSchema)]
struct CritiqueForm {
    objections: Vec<String>,
}

impl Form for CritiqueForm {
    const NAME: &'static str = "critique";
    const ROLE: Role = Role::Critic;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/critic.txt");
    const OUTPUT_TOKENS: u64 = 300;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("objections", MAX_OBJECTIONS)];
}

pub(super) async fn critique(desk: &Desk<'_>, checklist: &str, warnings: &[Notice]) -> Option<Critique> {
    let warnings: String = warnings.iter().map(|warning| format!("A check warns: {warning}\n")).collect();
    let prompt = |room: u64| {
        format!(
            "Plan:\n{}\n{}{}",
            fit_tokens(checklist, room / 2),
            fit_tokens(&warnings, room / 8),
            desk.question(room / 3)
        )
    };
    let form: CritiqueForm = desk.or_warn(desk.ask(prompt).await)?;
    let objections =
        form.objections.iter().map(|objection| shorten(objection, 300)).filter(|words| !words.is_empty());
    Some(Critique { objections: objections.take(MAX_OBJECTIONS).collect() })
}

//! The critic, which reviews a plan that it did not write.

use inquiro_evidence::Notice;
use inquiro_text::{fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::step::Critique;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};

const MAX_OBJECTIONS: usize = 3;

#[derive(Deserialize, JsonSchema)]
struct CritiqueReply {
    objections: Vec<String>,
}

impl ReplySchema for CritiqueReply {
    const NAME: &'static str = "critique";
    const ROLE: Role = Role::Critic;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/critic.txt");
    const OUTPUT_TOKENS: u64 = 300;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("objections", MAX_OBJECTIONS)];
}

pub(super) async fn critique(
    role: &RoleContext<'_>,
    checklist: &str,
    warnings: &[Notice],
) -> Option<Critique> {
    let warnings: String = warnings.iter().map(|warning| format!("A check warns: {warning}\n")).collect();
    let prompt = |room: u64| {
        format!(
            "Plan:\n{}\n{}{}",
            fit_tokens(checklist, room / 2),
            fit_tokens(&warnings, room / 8),
            role.question(room / 3)
        )
    };
    let form: CritiqueReply = role.or_warn(role.ask(prompt).await)?;
    let objections =
        form.objections.iter().map(|objection| shorten(objection, 300)).filter(|words| !words.is_empty());
    Some(Critique { objections: objections.take(MAX_OBJECTIONS).collect() })
}

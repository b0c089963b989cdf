//! Reads a long report against each part of the question.

use inquiro_report::{AskedPart, Draft};
use inquiro_text::shorten;
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Writer;
use crate::model::ask::ReplySchema;
use crate::model::evaluator::condense;

const MAX_PARTS: usize = 12;

#[derive(Deserialize, JsonSchema)]
struct ReviewReply {
    asked: Vec<PartReply>,
}

#[derive(Deserialize, JsonSchema)]
struct PartReply {
    part: String,
    answered: bool,
}

impl ReplySchema for ReviewReply {
    const NAME: &'static str = "review";
    const ROLE: Role = Role::Evaluator;
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/reviewer.txt");
    const OUTPUT_TOKENS: u64 = 400;
}

impl Writer<'_> {
    /// None for a small model, which would hand the question back as a gap.
    pub(super) async fn review(&self, draft: &Draft) -> Vec<AskedPart> {
        let (role, text) = (self.role, draft.synthesis());
        if role.profile(Role::Evaluator).needs_guidance {
            return vec![];
        }
        let prompt =
            |room: u64| format!("Report:\n{}\n\n{}", condense(&text, room * 2 / 3), role.question(room / 4));
        let parts =
            role.or_warn(role.ask::<ReviewReply>(prompt).await).into_iter().flat_map(|reply| reply.asked);
        parts
            .take(MAX_PARTS)
            .map(|own| AskedPart { question: shorten(&own.part, 200), is_answered: own.answered })
            .collect()
    }
}

//! The one try at what failed. A capable model mends whole paragraphs together, and a small one each sentence.

use futures::future::join_all;
use inquiro_evidence::Notice;
use inquiro_report::{Block, Draft, DraftClaim, prose};
use inquiro_text::{estimate_tokens, fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Writer;
use super::check::UNCHECKED;
use crate::model::ask::{ReplySchema, in_batches};
use crate::model::verifier::Statement;

#[derive(Deserialize, JsonSchema)]
struct RewriteReply {
    text: String,
}

impl ReplySchema for RewriteReply {
    const NAME: &'static str = "rewrite";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/rewriter.txt");
    const OUTPUT_TOKENS: u64 = 300;
}

#[derive(Deserialize, JsonSchema)]
struct MendReply {
    mended: Vec<PartReply>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct PartReply {
    part: usize,
    text: String,
}

impl ReplySchema for MendReply {
    const NAME: &'static str = "mend";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/mender.txt");
    const OUTPUT_TOKENS: u64 = 2000;
}

/// Other words would not mend the lack of a verdict.
fn mendable_fault(claim: &DraftClaim) -> Option<&Notice> {
    claim.fault().filter(|fault| fault.code != UNCHECKED)
}

impl Writer<'_> {
    /// What it changes is left with no verdict.
    pub(super) async fn mend(&self, draft: &mut Draft) {
        if self.is_guided {
            join_all(
                draft
                    .all_sections_mut()
                    .flat_map(|section| section.claims_mut())
                    .map(|claim| self.rewrite(claim)),
            )
            .await;
            return;
        }
        let failed =
            draft.blocks().filter(|block| block.claims().any(|claim| mendable_fault(claim).is_some()));
        let failed = Vec::from_iter(failed.map(|block| (block.clone(), self.with_faults(block))));
        let size = |(block, text): &(Block, String)| {
            estimate_tokens(text)
                + estimate_tokens(&self.quotes.passages(block.claims().flat_map(|claim| &claim.spans)))
        };
        let room = self.role.room::<MendReply>() * 3 / 4;
        let reply = self.role.profile(Role::Writer).reply_tokens(MendReply::OUTPUT_TOKENS);
        // Each part is written out again, so it takes its share of the reply too.
        let share = |own: &(Block, String)| size(own).max(estimate_tokens(&own.1) * room / reply.max(1));
        let batches = in_batches(&failed, usize::MAX, room, share);
        let mended = join_all(batches.into_iter().map(|batch| self.mend_together(batch))).await.concat();
        for section in draft.all_sections_mut() {
            let replace = |block: Block| match failed.iter().position(|(own, _)| *own == block) {
                Some(at) if !mended[at].is_empty() => mended[at].clone(),
                _ => vec![block],
            };
            section.blocks = std::mem::take(&mut section.blocks).into_iter().flat_map(replace).collect();
        }
    }

    fn with_faults(&self, block: &Block) -> String {
        let fault = |claim: &DraftClaim| {
            let results =
                claim.own_calculations.iter().map(|own| format!(" {} is {}.", own.expression, own.value));
            Some(format!(
                "\nFailed, because {}: {}{}",
                mendable_fault(claim)?,
                claim.statement(),
                results.collect::<String>()
            ))
        };
        format!(
            "{}\n{}",
            prose::write(block, &self.quotes),
            block.claims().filter_map(fault).collect::<String>()
        )
    }

    /// For each block, those that take its place, or none.
    async fn mend_together(&self, failed: &[(Block, String)]) -> Vec<Vec<Block>> {
        let parts: String =
            (1..).zip(failed).map(|(number, (_, text))| format!("\nPart {number}:\n{text}\n")).collect();
        let cited = || failed.iter().flat_map(|own| own.0.claims()).flat_map(|claim| &claim.spans);
        let prompt = |room: u64| {
            // Another passage may say what the cited one does not.
            let (all, room) = (
                self.quotes.passages(self.quotes.near(cited())),
                room.saturating_sub(estimate_tokens(&parts) + 8),
            );
            let passages = if estimate_tokens(&all) <= room { all } else { self.quotes.passages(cited()) };
            format!("Passages:{}{parts}", fit_tokens(&passages, room))
        };
        let reply = self
            .role
            .or_warn(self.role.ask::<MendReply>(prompt).await)
            .map(|reply| reply.mended)
            .unwrap_or_default();
        let mended = |(number, (old, _)): (usize, &(Block, String))| {
            let text = reply.iter().find(|own| own.part == number).map_or("", |own| &own.text);
            let mut blocks = prose::read_blocks(text, &self.quotes);
            for claim in blocks.iter_mut().flat_map(|block| &mut block.items).flatten() {
                let is_same =
                    |own: &&DraftClaim| **own == DraftClaim { verdict: own.verdict.clone(), ..claim.clone() };
                claim.verdict = old.claims().find(is_same).and_then(|own| own.verdict.clone());
            }
            blocks
        };
        (1..).zip(failed).map(mended).collect()
    }

    async fn rewrite(&self, claim: &mut DraftClaim) {
        let Some(reason) = mendable_fault(claim).filter(|_| !claim.spans.is_empty()) else { return };
        let evidence = Statement::of(claim).listed_evidence();
        let prompt = |room| {
            format!(
                "Evidence:\n{}\nSentence: {}\nIt failed because {reason}.",
                fit_tokens(&evidence, room / 2),
                claim.text
            )
        };
        let reply = self.role.or_warn(self.role.ask::<RewriteReply>(prompt).await);
        if let Some(text) = reply.map(|own| shorten(&own.text, 1000)).filter(|text| !text.is_empty()) {
            (claim.text, claim.verdict) = (text, None);
        }
    }
}

//! How much a model is given to do at once, and how closely it is watched.

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProfileName {
    Small,
    Capable,
}

/// Where there are three values, they are for the three depths.
#[derive(Debug, Clone, Copy)]
pub struct Profile {
    pub window: u64,
    /// Added to every cap on output.
    pub thinking_tokens: u64,
    /// Times the cap that holds a small model's reply.
    pub output_factor: u64,
    /// Otherwise it uses them through structured output, which a grammar holds it to.
    pub calls_tools: bool,
    pub turns: [usize; 3],
    /// Turns in a row that bring nothing new, and turns for mending refused findings.
    pub idle_turns: usize,
    pub mending_turns: usize,
    /// Passages for each search.
    pub hits: [usize; 3],
    pub read_tokens: u64,
    /// How many titles the planner and each researcher see unasked.
    pub documents_listed: usize,
    /// Each finding and each claim gets a verifier call of its own. Otherwise one call takes a report's claims.
    pub verifies_each: bool,
    /// A report from more findings is written only once, when research has stopped.
    pub short_report_findings: usize,
    /// Small models pad claims with the question's words, stop at their first finding, drop parts of a question and
    /// hand it back as a gap. Code then allows for each of these.
    pub needs_guidance: bool,
}

impl Profile {
    pub fn named(name: ProfileName) -> Self {
        match name {
            ProfileName::Small => Self {
                window: 8192,
                thinking_tokens: 0,
                output_factor: 1,
                calls_tools: false,
                turns: [6; 3],
                idle_turns: 0,
                mending_turns: 1,
                hits: [3, 4, 8],
                read_tokens: 3500,
                documents_listed: 0,
                verifies_each: true,
                short_report_findings: 8,
                needs_guidance: true,
            },
            ProfileName::Capable => Self {
                window: 128_000,
                thinking_tokens: 16_000,
                output_factor: 4,
                calls_tools: true,
                turns: [8, 20, 40],
                idle_turns: 3,
                mending_turns: 2,
                hits: [8, 8, 12],
                read_tokens: 16_000,
                documents_listed: 12,
                verifies_each: false,
                short_report_findings: 20,
                needs_guidance: false,
            },
        }
    }

    /// The cap on a reply that a small model fits in `tokens`.
    pub(crate) fn output_cap(&self, tokens: u64) -> u64 {
        (tokens * self.output_factor).saturating_add(self.thinking_tokens).min(self.window / 3)
    }

    /// The part of that cap which is for the reply itself.
    pub(crate) fn reply_tokens(&self, tokens: u64) -> u64 {
        (tokens * self.output_factor).min(self.output_cap(tokens))
    }
}

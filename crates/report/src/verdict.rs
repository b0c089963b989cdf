//! What a report says of its own research: how sure it is, what is open, and why it stopped.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StopReason {
    CoverageMet,
    MaxIterations,
    BudgetExhausted,
    NoNewQueries,
    FinishedEarly,
}

impl StopReason {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::CoverageMet => "the coverage target was met",
            Self::MaxIterations => "the limit on iterations was reached",
            Self::BudgetExhausted => "the budget was spent",
            Self::NoNewQueries => "there was nothing new to search for",
            Self::FinishedEarly => "it was asked to finish early",
        }
    }
}

/// Something that the job should have found, and has not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Gap {
    /// Why it is open, such as `unanswered`, `search_failed` or `missing_input`.
    pub code: String,
    pub message: String,
    /// The name that a gap subtask's `target_gap` refers to.
    pub requirement: String,
    pub critical: bool,
}

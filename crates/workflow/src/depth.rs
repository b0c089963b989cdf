//! How thorough a job is. Depth only sets defaults: an explicit limit wins.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How much is read, and how much evidence meets a requirement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    Quick,
    #[default]
    Standard,
    Deep,
}

impl Depth {
    /// One of three values, from the least thorough to the most.
    pub fn pick<T>(self, [quick, standard, deep]: [T; 3]) -> T {
        match self {
            Self::Quick => quick,
            Self::Standard => standard,
            Self::Deep => deep,
        }
    }
}

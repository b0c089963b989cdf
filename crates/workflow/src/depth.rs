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

/// The evidence that meets one requirement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Quota {
    pub findings: usize,
    /// Independent ones, where one is not enough.
    pub sources: usize,
}

impl Depth {
    pub fn quota(self, is_broad: bool, is_critical: bool) -> Quota {
        Quota {
            findings: if is_broad { self.pick([1, 3, 5]) } else { 1 },
            sources: if is_critical { self.pick([0, 0, 2]) } else { 0 },
        }
    }

    /// One of three values, from the least thorough to the most.
    pub fn pick<T>(self, [quick, standard, deep]: [T; 3]) -> T {
        match self {
            Self::Quick => quick,
            Self::Standard => standard,
            Self::Deep => deep,
        }
    }
}

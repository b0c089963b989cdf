//! Whether a text may go to the web.

use serde::{Deserialize, Serialize};

/// Text from a collection is private, and so is all that is made after seeing it. The asker's own words are public.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Public,
    /// What was stored with no label may hold anything.
    #[default]
    Private,
}

impl Label {
    pub fn public_if(is_public: bool) -> Self {
        if is_public { Self::Public } else { Self::Private }
    }

    pub fn is_public(&self) -> bool {
        *self == Self::Public
    }

    pub fn is_private(&self) -> bool {
        *self == Self::Private
    }
}

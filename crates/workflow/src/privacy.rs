//! What may be sent to the web by a job that also reads private text.

use serde::{Deserialize, Serialize};

use crate::Notice;
use crate::text::shorten;

pub const PRIVATE_QUERY: &str = "private_query";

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

/// Shows the searches that would have been sent.
pub fn withheld(queries: &[String]) -> Notice {
    const SHOWN: usize = 3;
    let shown: Vec<String> =
        queries.iter().take(SHOWN).map(|query| format!("“{}”", shorten(query, 150))).collect();
    let more =
        if queries.len() > SHOWN { format!(" and {} more", queries.len() - SHOWN) } else { String::new() };
    let message = format!(
        "the web was not searched for {}{more}, which was made from your documents; to allow that, set `share_with_web`",
        shown.join(", ")
    );
    Notice::new(PRIVATE_QUERY, message)
}

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A warning or an error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Notice {
    /// For programs. Expect new values.
    pub code: String,
    /// For people.
    pub message: String,
}

impl Notice {
    /// Reports list the warnings that have this code.
    pub const PAGE_UNREADABLE: &str = "page_unreadable";

    /// Messages quote what other programs sent, so they are cut to one bounded line.
    pub fn new(code: &str, message: impl AsRef<str>) -> Self {
        Self { code: code.to_owned(), message: inquiro_text::shorten(message.as_ref(), 1000) }
    }
}

/// For a rule that a request must keep.
pub fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Notice> {
    if holds { Ok(()) } else { Err(Notice::new("invalid_request", message())) }
}

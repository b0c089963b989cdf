//! The limits on what a person may send.

use inquiro_evidence::{Notice, require};

const MAX_NAME_CHARS: usize = 100;
const MAX_LABEL_CHARS: usize = 8192;
pub(crate) const MAX_LIST_ITEMS: usize = 100;

/// The limits that a request is checked against.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub query_chars: usize,
    pub subtasks: usize,
    pub iterations: u32,
    /// Groups within groups.
    pub nesting: usize,
}

impl Limits {
    pub const NONE: Self =
        Self { query_chars: usize::MAX, subtasks: usize::MAX, iterations: u32::MAX, nesting: usize::MAX };
}

impl Default for Limits {
    fn default() -> Self {
        Self { query_chars: 20_000, subtasks: 500, iterations: 10, nesting: 2 }
    }
}

/// Checks a name that a person chose, such as a collection's or a subtask's.
pub fn check_name(what: &str, name: &str) -> Result<(), Notice> {
    let is_valid =
        !name.trim().is_empty() && name.chars().count() <= MAX_NAME_CHARS && !name.contains(char::is_control);
    require(is_valid, || format!("{what} must be 1 to {MAX_NAME_CHARS} characters on one line"))
}

/// Checks an id, a title, an address or the like.
pub fn check_label(what: &str, label: &str) -> Result<(), Notice> {
    check_length(what, label, MAX_LABEL_CHARS)
}

pub(crate) fn check_length(what: &str, text: &str, limit: usize) -> Result<(), Notice> {
    require(text.chars().nth(limit).is_none(), || {
        format!("{what} is longer than the limit of {limit} characters")
    })
}

pub(crate) fn check_list(what: &str, items: &[String], limit: usize) -> Result<(), Notice> {
    require(items.len() <= limit, || format!("{what} has more than the limit of {limit} items"))?;
    items.iter().try_for_each(|item| check_label(&format!("an item of {what}"), item))
}

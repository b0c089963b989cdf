//! Searching and reading the web.

mod wikipedia;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

pub use wikipedia::Wikipedia;

/// A search result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub url: String,
    pub title: String,
    pub snippet: String,
    pub published: Option<NaiveDate>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct WebError {
    pub message: String,
    pub is_transient: bool,
}

impl From<reqwest::Error> for WebError {
    fn from(error: reqwest::Error) -> Self {
        let is_transient = error.status().is_none_or(|status| status.is_server_error() || status == 429);
        Self { message: inquiro_core::text::error_chain(&error.without_url()), is_transient }
    }
}

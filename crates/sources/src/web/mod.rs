//! Searching and reading the web.

mod address;
mod fetch;
mod providers;
mod results;
mod robots;
mod search;

use std::time::{Duration, SystemTime};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

pub use address::AddressGuard;
pub use fetch::{FetchLimits, Fetcher, Page};
pub(crate) use fetch::{FetchOptions, Fetched};
pub use providers::Provider;
pub(crate) use results::web_url;
pub use results::{Filter, fuse};
pub(crate) use robots::forbidden;
pub use search::Searcher;

/// A search result, or a page that a request named.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub url: String,
    pub title: String,
    pub snippet: String,
    pub published: Option<NaiveDate>,
    /// Wikipedia found it, so its text comes from Wikipedia's API.
    pub is_wiki_page: bool,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct WebError {
    pub kind: WebErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WebErrorKind {
    /// With the wait that the server asked for, if it did.
    RateLimited(Option<Duration>),
    /// Worth trying again.
    Transient,
    /// The request was sent and no reply came, so it may be billed.
    TimedOut,
    /// The server says that there is no such thing.
    NotFound,
    Permanent,
}

impl WebErrorKind {
    pub fn may_pass(self) -> bool {
        !matches!(self, Self::NotFound | Self::Permanent)
    }
}

impl WebError {
    pub fn permanent(message: impl ToString) -> Self {
        Self { kind: WebErrorKind::Permanent, message: message.to_string() }
    }

    pub(crate) fn too_large(limit: usize) -> Self {
        Self::permanent(format!("it is larger than the limit of {limit} bytes"))
    }

    fn transient(message: impl ToString) -> Self {
        Self { kind: WebErrorKind::Transient, message: message.to_string() }
    }

    pub(crate) fn of_status(response: &reqwest::Response) -> Self {
        let header = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        let kind = match response.status().as_u16() {
            429 => WebErrorKind::RateLimited(inquiro_text::retry_after(None, header, SystemTime::now())),
            404 | 410 => WebErrorKind::NotFound,
            408 | 500.. => WebErrorKind::Transient,
            _ => WebErrorKind::Permanent,
        };
        Self { kind, message: format!("HTTP {}", response.status().as_u16()) }
    }
}

impl From<reqwest::Error> for WebError {
    /// Without the URL, which can hold a key.
    fn from(error: reqwest::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.skip(1).last().map(ToString::to_string);
        let was_sent = error.is_timeout() && !error.is_connect();
        let kind = if was_sent { WebErrorKind::TimedOut } else { WebErrorKind::Transient };
        Self { kind, message: cause.unwrap_or_else(|| error.without_url().to_string()) }
    }
}

//! Sorts the many ways in which model servers say no into the few that call for different handling.

use serde_json::Value;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ChatError {
    pub kind: ChatErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChatErrorKind {
    KeyRefused,
    ContextOverflow,
    /// Worth trying again.
    Unavailable,
    /// The same request would be refused again.
    Rejected,
}

impl ChatError {
    pub(crate) fn of_reply(status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let said = json["error"]["message"].as_str().unwrap_or(body);
        let kind = match status {
            401 => ChatErrorKind::KeyRefused,
            408 | 409 | 429 | 500.. => ChatErrorKind::Unavailable,
            _ if body.contains("context") => ChatErrorKind::ContextOverflow,
            _ => ChatErrorKind::Rejected,
        };
        Self { kind, message: format!("HTTP {status}: {said}") }
    }
}

impl From<reqwest::Error> for ChatError {
    fn from(error: reqwest::Error) -> Self {
        let cause =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
        Self { kind: ChatErrorKind::Unavailable, message: cause.map(ToString::to_string).unwrap_or_default() }
    }
}

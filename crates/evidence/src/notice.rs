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

/// The codes that the program itself acts on. Any other is only passed on to a person or a client.
#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    // Why a claim is rejected.
    UnsupportedFigure,
    UnsupportedName,
    WrongPeriod,
    WrongColumn,
    WrongSign,
    Unsupported,
    // Why a subtask has no answer.
    Unanswered,
    EvidenceRejected,
    NotCalculated,
    MissingInput,
    LeftOut,
    PrivateQuery,
    PageUnreadable,
    IndexUnwritable,
    ScriptFailed,
    ScriptLimit,
    ScriptUnsupported,
    BudgetExhausted,
    FinishedEarly,
    // Why a request is refused.
    IdempotencyKeyReused,
    UnknownDocument,
    // Why a job is in no state for a command.
    JobEnded,
    WrongStatus,
    StaleVersion,
    SubtaskStarted,
}

impl Notice {
    pub fn of(code: Code, message: impl AsRef<str>) -> Self {
        Self::new(code.into(), message)
    }

    pub fn known_code(&self) -> Option<Code> {
        self.code.parse().ok()
    }

    /// Messages quote what other programs sent, so they are cut to one bounded line.
    pub fn new(code: &str, message: impl AsRef<str>) -> Self {
        Self { code: code.to_owned(), message: inquiro_text::shorten(message.as_ref(), 1000) }
    }
}

/// For a rule that a request must keep.
pub fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Notice> {
    if holds { Ok(()) } else { Err(Notice::new("invalid_request", message())) }
}

use inquiro_text::shorten;
use serde::{Deserialize, Serialize};

/// Why a file gave no document. Each reads as the end of a sentence that starts with the file's name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum DocumentError {
    #[error("its type is not one that can be read")]
    UnknownType,
    #[error("it is not text, although its name says so")]
    NotText,
    #[error("it is in the format of Office 2003; save it as .docx, .pptx or PDF")]
    OldOffice,
    #[error("it holds no text")]
    Empty,
    #[error("it holds only images, as a scan does, and {0}")]
    Scanned(String),
    #[error("it is encrypted; save a copy without the password")]
    Encrypted,
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it is too large: {0}")]
    TooLarge(String),
    #[error("reading it {0}")]
    Aborted(String),
}

pub(crate) type Result<T> = std::result::Result<T, DocumentError>;

pub(crate) fn damaged(cause: impl ToString) -> DocumentError {
    DocumentError::Damaged(shorten(&cause.to_string(), 200))
}

/// `what` says what there is too much of, and `setting` raises the limit.
pub(crate) fn past_limit(what: &str, setting: &str) -> DocumentError {
    DocumentError::TooLarge(format!("{what}, and {setting} allows no more"))
}

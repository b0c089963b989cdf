//! Decides what a source can be cited for.
//!
//! Internal to inquiro, with no stable API. A quote is always a span of a stored text, and no check here calls a model.

pub mod calc;
pub mod changes;
mod checks;
pub mod conflict;
mod finding;
mod label;
pub mod measure;
mod notice;
mod row;
mod source;

pub use checks::{
    Given, calculations_for, check_addresses, check_claim, check_uncited, evidence_text, grounded_answer,
    grounded_calculations, is_yes_or_no,
};
pub use finding::{Finding, independent_sources, merged, without_repeats};
pub use label::Label;
pub use notice::{Code, Notice, require};
pub use row::Row;
pub use source::{Source, Span, digest, warning};

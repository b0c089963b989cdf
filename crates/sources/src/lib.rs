//! Where evidence comes from: documents turned into text, passages ranked, and the web searched.
//!
//! Internal to inquiro, with no stable API. Nothing here calls a chat model.

pub mod document;
pub mod index;
pub mod passage;
pub mod rank;
pub mod web;

mod inline;
mod sentences;
mod table;

pub use inline::{as_read, readable};

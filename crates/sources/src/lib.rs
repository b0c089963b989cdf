//! Finds passages, in an index or on the web.
//!
//! Internal to inquiro, with no stable API. Nothing here calls a model.

pub mod connectors;
pub mod hits;
pub mod index;
pub mod listing;
pub mod part;
pub mod passage;
pub mod query;
pub mod rank;
pub mod secrets;
pub mod sync;
pub mod web;

pub use inquiro_documents::Link;

mod chunk;

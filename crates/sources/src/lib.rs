//! Finds passages, in an index or on the web.
//!
//! Internal to inquiro, with no stable API. Nothing here calls a chat model.

pub mod index;
mod integrity;
pub mod passage;
pub mod rank;
pub mod web;

mod chunk;

//! The index of one collection. It is a cache on disk: Postgres holds the documents.

mod catalog;
mod clipped;
mod integrity;
mod layout;
mod search;
mod selection;
mod snapshot;
mod statistics;
mod update;
mod vectors;

pub use catalog::Catalog;
pub use layout::{IndexError, key_of};
pub use search::Search;
pub use snapshot::Snapshot;
pub use update::{Earlier, Update};
pub use vectors::Vectors;

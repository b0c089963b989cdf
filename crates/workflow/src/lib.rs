//! Decides what a job does next.
//!
//! Internal to inquiro, with no stable API. No clock, network or database is reachable from here.

pub mod announcement;
pub mod batch_budget;
pub mod budget;
pub mod coverage;
pub mod depth;
pub mod diff;
pub mod job;
pub mod limits;
pub mod plan;
mod privacy;
pub mod request;
pub mod schedule;
pub mod step;
pub mod sync;
mod time;

pub use time::Timestamp;

//! The rules of inquiro: plans, evidence, coverage, budgets and the job state machine.
//!
//! Internal to inquiro, with no stable API. No clock, network or database is reachable from here.

pub mod budget;
pub mod calc;
pub mod conflict;
pub mod coverage;
pub mod depth;
pub mod diff;
pub mod evidence;
pub mod figures;
pub mod job;
pub mod measure;
pub mod names;
pub mod output;
pub mod pace;
pub mod plan;
pub mod privacy;
pub mod report;
pub mod request;
pub mod step;
pub mod text;

mod notice;
mod time;
pub mod webhook;

pub use notice::Notice;
pub use time::Timestamp;

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(sha2::Sha256::digest(bytes))
}

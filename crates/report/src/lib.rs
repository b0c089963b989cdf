//! Turns a draft into a cited report, in each of its formats.
//!
//! Internal to inquiro, with no stable API. Code numbers every citation, and fetched text stays text in every format.

mod assemble;
mod draft;
mod escape;
pub mod export;
mod job_summary;
mod markdown;
mod numbering;
pub mod outline;
pub mod output;
mod resource;
mod spec;
mod table;
mod topic;
mod verdict;

pub use assemble::assemble;
pub use draft::{ClaimKind, Draft, DraftClaim, RemovedClaim, Section};
pub use job_summary::{Disagreement, FilledField, JobSummary, Miss};
pub use resource::{
    Cell, Citation, Claim, Conflict, NotFound, Quotation, Report, SourceInfo, Table, TableRow,
};
pub use spec::{ReportOptions, ReportSpec};
pub use table::TableData;
pub use topic::Topic;
pub use verdict::{Confidence, Gap, StopReason};

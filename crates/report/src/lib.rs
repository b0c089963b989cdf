//! Turns a draft into a cited report, in each of its formats.
//!
//! Internal to inquiro, with no stable API. Code numbers every citation, and fetched text stays text in every format.

mod assemble;
mod changes;
mod chart;
mod claim;
mod draft;
mod escape;
pub mod export;
mod fulfilment;
mod job_summary;
mod markdown;
mod numbering;
pub mod outline;
pub mod output;
mod phrases;
pub mod prose;
mod quotes;
mod removal;
mod resource;
pub mod rows;
mod spec;
mod table;
#[cfg(test)]
mod tests;
mod topic;
mod verdict;

pub use assemble::assemble;
pub use changes::{Change, ReportChanges};
pub use chart::{Chart, Point, Series};
pub use claim::{Allowance, ClaimKind, DraftClaim};
pub use draft::{AskedPart, Block, Draft, RemovedClaim, Section, Shape};
pub use fulfilment::Demand;
pub use job_summary::{Disagreement, FilledField, JobSummary, Miss};
pub use quotes::Quotes;
pub use resource::{
    Cell, Citation, Claim, Conflict, NotFound, Quotation, Report, SourceInfo, Table, TableRow,
};
pub use spec::{ReportOptions, ReportSpec};
pub use table::TableData;
pub use topic::Topic;
pub use verdict::{Confidence, Gap, StopReason};

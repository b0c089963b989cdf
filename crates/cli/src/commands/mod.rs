pub mod ask;
pub mod docs;
pub mod doctor;
pub mod eval;
mod follow;
pub mod jobs;
pub mod serve;

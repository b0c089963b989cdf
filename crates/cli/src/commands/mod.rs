pub mod ask;
pub mod docs;
mod follow;
pub mod jobs;
pub mod serve;

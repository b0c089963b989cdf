pub mod ask;
pub mod docs;
pub mod doctor;
mod follow;
pub mod jobs;
pub mod serve;

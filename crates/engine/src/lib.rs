//! Claims jobs, runs the state machine's steps, and commits their results.
//!
//! Internal to inquiro, with no stable API. It holds no rule about research.

mod commands;
mod doorway;
mod driver;
mod guard;
mod hold;
mod janitor;
mod metrics;
pub mod outside;
mod port;
mod tenure;
mod trace;
mod webhooks;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use inquiro_core::Timestamp;
use inquiro_core::request::Limits;
use inquiro_research::Analyst;
use inquiro_store::Store;
use inquiro_store::queue::Queue;

pub use commands::{CommandError, Envelope};
pub use doorway::Doorway;
pub use hold::Hold;
pub use metrics::Metrics;
pub use trace::trace_id;

/// What one process has for its jobs, whether it accepts them, runs them, or both.
pub struct Engine {
    pub store: Store,
    pub doorway: Doorway,
    pub analyst: Box<dyn Analyst>,
    pub outside: outside::Outside,
    pub hold: Hold,
    /// How often a held node asks the model whether it works again.
    pub hold_probe_time: Duration,
    pub metrics: Metrics,
    pub limits: Limits,
    pub job_settings: inquiro_core::job::Settings,
    pub scripts: Arc<inquiro_research::compute::Sandbox>,
    /// For each tenant.
    pub max_unfinished_jobs: i64,
    /// How long in all a job waits for providers that are down.
    pub outage_patience: Duration,
    /// Where the jobs that this process accepts go.
    pub queue: Queue,
    /// How long a subtask may take, from its own start.
    pub subtask_time: Duration,
}

pub fn now() -> Timestamp {
    Timestamp(chrono::Utc::now())
}

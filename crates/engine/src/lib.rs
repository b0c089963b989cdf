//! Runs jobs durably: it claims them, runs the state machine's steps, and commits their results.
//!
//! Internal to inquiro, with no stable API. It holds no rule about research.

mod batches;
mod circuit_breaker;
mod cleanup;
pub mod clients;
mod commands;
mod direct_start;
mod driver;
mod duty;
mod guard;
mod lease;
mod metrics;
mod observe;
mod pace;
mod port;
mod retry;
mod schedules;
mod search;
mod sync;
mod takeover;
mod trace;
mod waits;
mod webhooks;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use inquiro_research::Analyst;
use inquiro_store::Store;
use inquiro_store::queue::Queue;
use inquiro_workflow::Timestamp;
use inquiro_workflow::limits::Limits;

pub use circuit_breaker::{CircuitBreaker, Fault};
pub use commands::{CommandError, SubmitOptions};
pub use direct_start::DirectStart;
pub use duty::Duty;
pub use metrics::Metrics;
pub use search::Hit;
pub use sync::StandingLimits;
pub use trace::{SpanIds, trace_id};

/// What one process has for its jobs, whether it accepts them, runs them, or both.
pub struct Engine {
    pub store: Store,
    pub direct_start: DirectStart,
    pub analyst: Box<dyn Analyst>,
    pub clients: clients::Clients,
    pub circuit_breaker: CircuitBreaker,
    /// How often a node whose circuit breaker has tripped asks the model whether it works again.
    pub probe_interval: Duration,
    pub metrics: Metrics,
    pub limits: Limits,
    pub standing_limits: StandingLimits,
    pub job_settings: inquiro_workflow::job::Settings,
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

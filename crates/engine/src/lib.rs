//! Claims jobs, runs the state machine's steps, and commits their results.
//!
//! Internal to inquiro, with no stable API. It holds no rule about research.

mod commands;
mod driver;
mod hold;
pub mod outside;
mod port;
mod trace;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use inquiro_core::Timestamp;
use inquiro_core::request::Limits;
use inquiro_research::Analyst;
use inquiro_store::Store;
use inquiro_store::queue::Queue;
use inquiro_store::signals::Signals;

pub use commands::CommandError;
pub use hold::Hold;
pub use trace::trace_id;
pub use worker::Intake;

/// What one process has for its jobs, whether it accepts them, runs them, or both.
pub struct Engine {
    pub store: Store,
    pub signals: Arc<Signals>,
    pub analyst: Box<dyn Analyst>,
    pub outside: outside::Outside,
    pub hold: Hold,
    /// How often a held node asks the model whether it works again.
    pub hold_probe_time: Duration,
    pub limits: Limits,
    /// Where the jobs that this process accepts go.
    pub queue: Queue,
    /// How long a subtask may take, from its own start.
    pub subtask_time: Duration,
}

fn now() -> Timestamp {
    Timestamp(chrono::Utc::now())
}

//! One limiter for each model or search provider, shared by all the jobs of a node.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::Wait;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

use crate::pace::Pace;
use crate::{now, waits};

/// A call that has been refused this often is not going to get through.
const MAX_REFUSALS: usize = 30;

/// What an error means for the next try.
pub(super) enum RetryKind {
    RateLimited(Option<Duration>),
    Transient,
    Final,
}

/// Who is called, and what helps when calls to it must wait.
pub(super) struct Callee {
    pub name: String,
    pub when_refused: &'static str,
    pub when_full: &'static str,
}

pub struct Limiter {
    slots: Arc<Semaphore>,
    /// First come, first served, so that no job starves.
    line: tokio::sync::Mutex<()>,
    pace: Mutex<Pace>,
    call_ended: Notify,
    since: Instant,
    created_at: Timestamp,
}

impl Limiter {
    pub fn new(at_once: usize, min_interval: Duration) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(at_once.clamp(1, Semaphore::MAX_PERMITS))),
            line: Default::default(),
            pace: Mutex::new(Pace::at_most_every(min_interval)),
            call_ended: Notify::new(),
            since: Instant::now(),
            created_at: now(),
        }
    }

    /// One for another model of the same server. They share its calls at once, and not their pauses.
    pub fn beside(&self) -> Self {
        Self { slots: self.slots.clone(), ..Self::new(1, Duration::ZERO) }
    }

    /// Makes a call in its turn. A refusal slows every caller, and a passing fault gets three more tries.
    /// None if the provider has asked for a pause longer than `patience`.
    pub(super) async fn run<T, E, F: Future<Output = Result<T, E>>>(
        &self,
        patience: Duration,
        callee: impl Fn() -> Callee,
        call: impl Fn() -> F,
        retry_kind: impl Fn(&E) -> RetryKind,
    ) -> Option<Result<T, E>> {
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(400))
            .with_max_times(3)
            .with_jitter()
            .build();
        let mut refusals = 0;
        loop {
            let (turn, slot) = waits::shown(self.turn(patience), || self.wait(callee())).await?;
            let result = call().await;
            let retry_kind = result.as_ref().err().map_or(RetryKind::Final, &retry_kind);
            if let RetryKind::RateLimited(wait) = retry_kind {
                self.pace().refused(self.since.elapsed(), wait);
                refusals += 1;
            }
            drop((turn, slot));
            match retry_kind {
                RetryKind::RateLimited(_) if refusals < MAX_REFUSALS => {}
                RetryKind::Transient if let Some(pause) = pauses.next() => {
                    let message = format!("a call to {} failed, and is tried again", callee().name);
                    Box::pin(waits::pause(pause, "retrying", message)).await;
                }
                _ => return Some(result),
            }
        }
    }

    async fn turn(&self, patience: Duration) -> Option<(Turn<'_>, SemaphorePermit<'_>)> {
        let _first_in_line = self.line.lock().await;
        loop {
            let slot = self.slots.acquire().await.ok()?;
            let started = self.pace().start(self.since.elapsed());
            match started {
                Ok(()) => return Some((Turn(self), slot)),
                Err(wait) if wait > patience => return None,
                Err(wait) => {
                    drop(slot);
                    let _ = timeout(wait, self.call_ended.notified()).await;
                }
            }
        }
    }

    fn wait(&self, Callee { name, when_refused, when_full }: Callee) -> Wait {
        let resumed = self.pace().resumed();
        let paused_until = resumed.filter(|resumed| *resumed > self.since.elapsed());
        let is_full = paused_until.is_none() && self.slots.available_permits() == 0;
        let (code, message) = match resumed.filter(|_| !is_full) {
            Some(_) => ("rate_limited", format!("{name} has refused calls for their rate; {when_refused}")),
            None => ("in_line", format!("other calls to {name} are ahead; {when_full}")),
        };
        Wait {
            code: code.into(),
            message,
            next_try_at: paused_until.and_then(|time| self.created_at.checked_add(time)),
        }
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock()
    }
}

/// A call in flight. It also ends when the call is dropped.
struct Turn<'a>(&'a Limiter);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.pace().end();
        self.0.call_ended.notify_one();
    }
}

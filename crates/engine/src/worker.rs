//! One reader for the process: it claims as many jobs as it has free slots, and keeps their leases.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use inquiro_core::Notice;
use inquiro_core::job::Event;
use inquiro_core::text::error_chain;
use inquiro_store::StoreError;
use inquiro_store::queue::{LEASE, Lease, Queue};
use inquiro_store::signals::POLL;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, Id, JoinError, JoinSet};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::driver::Driver;
use crate::{Engine, now};

const RENEW_EVERY: Duration = Duration::from_secs(2);

/// Which jobs a worker takes.
#[derive(Clone, Copy)]
pub enum Intake {
    /// Any job in the shared queue, up to this many at once.
    Shared(usize),
    /// This job of a stand-alone command, and no other.
    Only(Uuid),
}

struct Held {
    lease: Lease,
    /// When the last statement that is known to have extended the lease was sent.
    renewed: Instant,
    nudge: Arc<Notify>,
    task: AbortHandle,
}

struct Worker {
    engine: Arc<Engine>,
    held: Mutex<HashMap<Id, Held>>,
}

impl Engine {
    /// Runs jobs until `shutdown`, and then hands those that are unfinished to the next worker.
    pub async fn work(self: Arc<Self>, intake: Intake, shutdown: CancellationToken) {
        let worker = Worker { engine: self, held: Mutex::default() };
        let mut drivers = JoinSet::new();
        tokio::select! {
            () = worker.take_jobs(intake, &mut drivers, &shutdown) => {}
            () = worker.keep_leases() => {}
            () = worker.probe_while_held() => {}
        }
        drivers.shutdown().await;
        let leases = worker.leases();
        if !leases.is_empty()
            && !matches!(timeout(POLL, worker.engine.store.release(&leases)).await, Ok(Ok(())))
        {
            tracing::warn!("could not hand over the running jobs; they resume when their leases lapse");
        }
    }
}

impl Worker {
    async fn take_jobs(
        &self,
        intake: Intake,
        drivers: &mut JoinSet<Result<(), StoreError>>,
        shutdown: &CancellationToken,
    ) {
        let (queue, slots, only) = match intake {
            Intake::Shared(slots) => (Queue::Shared, slots, None),
            Intake::Only(job) => (Queue::Attended, 1, Some(job)),
        };
        let (mut is_down, mut may_have_more) = (false, true);
        loop {
            let free = slots.saturating_sub(drivers.len());
            if free > 0 && may_have_more && self.engine.hold.reason().is_none() {
                let asked = Instant::now();
                let claimed = self.engine.store.claim(queue, free, only).await;
                match &claimed {
                    Err(error) if !is_down => {
                        tracing::warn!(error = error_chain(error), "cannot read the queue; waiting")
                    }
                    Ok(_) if is_down => tracing::info!("the queue can be read again"),
                    _ => {}
                }
                is_down = claimed.is_err();
                let leases = claimed.unwrap_or_default();
                may_have_more = leases.len() == free;
                leases.into_iter().for_each(|lease| self.start(lease, asked, drivers));
            }
            tokio::select! {
                biased;
                () = shutdown.cancelled() => return,
                Some(ended) = drivers.join_next_with_id() => {
                    self.forget(ended).await;
                    while let Some(ended) = drivers.try_join_next_with_id() {
                        self.forget(ended).await;
                    }
                }
                _ = timeout(POLL, self.engine.signals.queue.notified()) => may_have_more = true,
            }
        }
    }

    fn start(&self, lease: Lease, renewed: Instant, drivers: &mut JoinSet<Result<(), StoreError>>) {
        let nudge = Arc::new(Notify::new());
        let (engine, nudged) = (self.engine.clone(), nudge.clone());
        let task = drivers.spawn(async move { Driver::run(engine, lease, &nudged).await });
        self.held().insert(task.id(), Held { lease, renewed, nudge, task });
    }

    /// A driver that panicked, or whose commit can never succeed, would do the same on every worker.
    async fn forget(&self, ended: Result<(Id, Result<(), StoreError>), JoinError>) {
        let (task, fault) = match ended {
            Ok((task, result)) => (task, result.err().map(|error| error_chain(&error))),
            Err(error) => (error.id(), error.is_panic().then(|| "the job's driver panicked".to_owned())),
        };
        let (Some(held), Some(fault)) = (self.held().remove(&task), fault) else { return };
        tracing::error!(job.id = %held.lease.job, fault, "the job cannot go on");
        let failed = Event::Failed(Notice::new("internal_error", fault));
        if let Err(error) =
            self.engine.store.seize(None, held.lease.job, |job| job.apply(failed, now()).map(drop)).await
        {
            tracing::error!(job.id = %held.lease.job, error = error_chain(&error), "could not mark the job as failed");
        }
    }

    async fn probe_while_held(&self) {
        loop {
            tokio::time::sleep(self.engine.hold_probe_time).await;
            if self.engine.hold.reason().is_some() && self.engine.outside.models.accept_calls().await {
                self.engine.hold.lift();
            }
        }
    }

    async fn keep_leases(&self) {
        let mut last_renewal = Instant::now();
        loop {
            let _ = timeout(POLL, self.engine.signals.control.notified()).await;
            let (leases, asked) = (self.leases(), Instant::now());
            if leases.is_empty() {
                continue;
            }
            let is_due = asked - last_renewal >= RENEW_EVERY;
            if let Ok(Ok(())) = timeout(RENEW_EVERY, self.look_after(&leases, is_due.then_some(asked))).await
                && is_due
            {
                last_renewal = asked;
            }
            // Another worker may be about to take these, and two must not pay for the same calls.
            let held = self.held();
            held.values()
                .filter(|held| held.renewed.elapsed() > LEASE - POLL)
                .for_each(|held| held.task.abort());
        }
    }

    /// Stops the jobs that are no longer ours, and wakes those that have commands.
    async fn look_after(&self, leases: &[Lease], renew_at: Option<Instant>) -> Result<(), StoreError> {
        if renew_at.is_some() {
            self.engine.store.renew(leases).await?;
        }
        let jobs: Vec<Uuid> = leases.iter().map(|lease| lease.job).collect();
        let mut standing: HashMap<Uuid, Option<(i64, bool)>> = jobs.iter().map(|job| (*job, None)).collect();
        let found = self.engine.store.standing(&jobs).await?;
        standing
            .extend(found.into_iter().map(|(job, epoch, has_commands)| (job, Some((epoch, has_commands)))));
        for held in self.held().values_mut() {
            match standing.get(&held.lease.job) {
                Some(Some((epoch, has_commands))) if *epoch == held.lease.epoch => {
                    held.renewed = held.renewed.max(renew_at.unwrap_or(held.renewed));
                    if *has_commands {
                        held.nudge.notify_one();
                    }
                }
                // Claimed, or claimed again, since the list was made.
                None => {}
                Some(Some((epoch, _))) if *epoch < held.lease.epoch => {}
                Some(_) => held.task.abort(),
            }
        }
        Ok(())
    }

    fn leases(&self) -> Vec<Lease> {
        self.held().values().map(|held| held.lease).collect()
    }

    fn held(&self) -> MutexGuard<'_, HashMap<Id, Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

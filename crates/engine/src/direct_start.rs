//! Starts a job in the process that accepts it, with no pass through the queue.
//!
//! The worker allows that only while its last look at the queue left nothing waiting, so such a job
//! overtakes none that has waited for longer than a notification takes.

use std::sync::Arc;
use std::time::Duration;

use inquiro_store::StoreError;
use inquiro_store::accept::{Acceptance, NewJob};
use inquiro_store::jobs::Loaded;
use inquiro_store::queue::Lease;
use inquiro_workflow::job::Job;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::Instant;

use crate::Engine;

#[derive(Default)]
pub struct DirectStart(Mutex<Option<WorkerInbox>>);

#[derive(Clone)]
pub(crate) struct WorkerInbox {
    pub slots: Arc<Semaphore>,
    pub claimed_jobs: mpsc::UnboundedSender<ClaimedJob>,
}

/// A job that has been claimed for this worker.
pub(crate) struct ClaimedJob {
    pub lease: Lease,
    /// When the statement that claimed it was sent.
    pub claimed: Instant,
    pub slot: OwnedSemaphorePermit,
    /// The job as it is stored, if that is at hand.
    pub loaded: Option<Box<Loaded>>,
}

impl DirectStart {
    pub(crate) fn set_inbox(&self, inbox: Option<WorkerInbox>) {
        *self.0.lock() = inbox;
    }

    fn free_slot(&self) -> Option<(OwnedSemaphorePermit, mpsc::UnboundedSender<ClaimedJob>)> {
        let WorkerInbox { slots, claimed_jobs } = self.0.lock().clone()?;
        Some((slots.try_acquire_owned().ok()?, claimed_jobs))
    }
}

impl Engine {
    /// Stores a new job, and starts it here if it can.
    pub(crate) async fn store_and_start(
        &self,
        mut new: NewJob,
        mut job: Job,
    ) -> Result<Acceptance, StoreError> {
        // A rerun or a follow-up is loaded again, since its inheritance is gone if the earlier job was erased meanwhile.
        let may_start = job.state.status.is_active()
            && new.inherits_from.is_empty()
            && self.circuit_breaker.reason().is_none();
        let (store, place) = (self.store.clone(), may_start.then(|| self.direct_start.free_slot()).flatten());
        // A task of its own, or a client that hangs up would leave the job claimed and not running.
        let task = tokio::spawn(async move {
            let claimed = Instant::now();
            let acceptance = store.accept(&mut new, &mut job, place.is_some()).await;
            match (place, &acceptance) {
                (Some((slot, claimed_jobs)), &Ok(Acceptance::Stored(Some(lease)))) => {
                    let loaded = Loaded {
                        tenant: new.tenant,
                        setup: new.setup,
                        commands_sent: 0,
                        commands_done: 0,
                        job,
                    };
                    if claimed_jobs
                        .send(ClaimedJob { lease, claimed, slot, loaded: Some(Box::new(loaded)) })
                        .is_err()
                    {
                        // The worker has stopped. If this fails too, the job starts when its lease lapses.
                        let _ = Box::pin(store.release(&[lease], Duration::ZERO)).await;
                    }
                }
                (None, _) => {}
                // Another job may have been queued for want of this slot.
                (unused, _) => {
                    drop(unused);
                    store.signals.queue.notify_one();
                }
            }
            acceptance
        });
        task.await.map_err(|_| StoreError::Interrupted)?
    }
}

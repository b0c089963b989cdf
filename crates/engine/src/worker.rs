//! One reader for the process: it claims as many jobs as it has free slots, and keeps their leases.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use inquiro_evidence::Notice;
use inquiro_store::StoreError;
use inquiro_store::queue::{Intake, Lease};
use inquiro_store::signals::POLL;
use inquiro_text::error_chain;
use inquiro_workflow::job::{Event, Suspicion};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::{AbortHandle, Id, JoinError, JoinSet};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::direct_start::{ClaimedJob, WorkerInbox};
use crate::driver::Driver;
use crate::lease::HeldLease;
use crate::retry::retry_transient;
use crate::{Engine, Fault};

const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Long enough for another worker to take the job that this one gave back.
const DISK_PROBE_EVERY: Duration = Duration::from_secs(5);
/// How long a suspect waits before it asks again for a node's one place for suspects.
const SUSPECTS_WAIT: Duration = Duration::from_secs(1);

type Drivers = JoinSet<Result<(), StoreError>>;

struct Worker {
    engine: Arc<Engine>,
    held: Mutex<HashMap<Id, (Arc<HeldLease>, AbortHandle)>>,
    /// Jobs that were stopped here, to be given back as soon as the database answers.
    dropped: Mutex<Vec<Lease>>,
    suspects_place: Arc<Semaphore>,
    inbox: WorkerInbox,
}

impl Engine {
    /// Runs up to `slots` jobs at once until `shutdown`, and then hands those that are unfinished to the next worker.
    pub(crate) async fn work(self: Arc<Self>, intake: Intake, slots: usize, shutdown: CancellationToken) {
        let (sender, mut claimed_jobs) = mpsc::unbounded_channel();
        let worker = Worker {
            engine: self,
            held: Mutex::default(),
            dropped: Mutex::default(),
            suspects_place: Arc::new(Semaphore::new(1)),
            inbox: WorkerInbox {
                slots: Arc::new(Semaphore::new(slots.min(Semaphore::MAX_PERMITS))),
                claimed_jobs: sender,
            },
        };
        let mut drivers = JoinSet::new();
        tokio::select! {
            () = worker.take_jobs(&intake, &mut claimed_jobs, &mut drivers, &shutdown) => {}
            () = worker.keep_leases() => {}
            () = worker.probe_while_tripped(Fault::Model, worker.engine.probe_interval) => {}
            () = worker.probe_while_tripped(Fault::IndexDisk, DISK_PROBE_EVERY) => {}
            () = worker.engine.free_jobs_of_the_dead() => {}
        }
        worker.engine.direct_start.set_inbox(None);
        claimed_jobs.close();
        drivers.shutdown().await;
        let mut leases = [worker.leases(), std::mem::take(&mut worker.dropped.lock())].concat();
        while let Some(claimed_job) = claimed_jobs.recv().await {
            leases.push(claimed_job.lease);
        }
        if !matches!(timeout(POLL, worker.engine.store.release(&leases, Duration::ZERO)).await, Ok(Ok(()))) {
            tracing::warn!("could not hand over the running jobs; they resume when their leases lapse");
        }
    }
}

impl Worker {
    async fn take_jobs(
        &self,
        intake: &Intake,
        claimed_jobs: &mut mpsc::UnboundedReceiver<ClaimedJob>,
        drivers: &mut Drivers,
        shutdown: &CancellationToken,
    ) {
        let mut is_down = false;
        loop {
            let (free, mut has_room) = (self.inbox.slots.available_permits(), false);
            if free > 0 && self.engine.circuit_breaker.reason().is_none() {
                let asked = Instant::now();
                let mut claim = std::pin::pin!(self.engine.store.claim(intake, free));
                let claimed = loop {
                    tokio::select! {
                        claimed = &mut claim => break claimed,
                        Some(claimed_job) = claimed_jobs.recv() => self.start(claimed_job, None, drivers),
                    }
                };
                match &claimed {
                    Err(error) if !is_down => {
                        tracing::warn!(error = error_chain(error), "cannot read the queue; waiting")
                    }
                    Ok(_) if is_down => tracing::info!("the queue can be read again"),
                    _ => {}
                }
                is_down = claimed.is_err();
                if let Ok(claim) = claimed {
                    has_room = self.start_claimed(claim.leases, asked, drivers).await && claim.is_queue_empty;
                }
            }
            // Under a cap, only admission knows whether a tenant may run another job.
            let is_open = has_room && matches!(intake, Intake::Shared { tenant_cap: i32::MAX });
            self.engine.direct_start.set_inbox(is_open.then(|| self.inbox.clone()));
            let mut news = std::pin::pin!(timeout(POLL, self.engine.store.signals.queue.notified()));
            loop {
                tokio::select! {
                    biased;
                    () = shutdown.cancelled() => return,
                    Some(claimed_job) = claimed_jobs.recv() => self.start(claimed_job, None, drivers),
                    _ = &mut news => break,
                    Some(ended) = drivers.join_next_with_id() => {
                        self.forget(ended).await;
                        // A job that ends makes room for another only if a limit was holding that one back.
                        if !is_open {
                            break;
                        }
                    }
                }
            }
            while let Some(ended) = drivers.try_join_next_with_id() {
                self.forget(ended).await;
            }
        }
    }

    /// Gives back the jobs that cannot start. True if there was a slot for each.
    async fn start_claimed(&self, leases: Vec<Lease>, claimed: Instant, drivers: &mut Drivers) -> bool {
        let (slots, mut suspects, mut surplus) = (&self.inbox.slots, Vec::new(), Vec::new());
        for lease in leases {
            let is_suspect = matches!(Suspicion::after(lease.crashes), Suspicion::Suspect);
            let place = is_suspect.then(|| self.suspects_place.clone().try_acquire_owned()).transpose();
            match (slots.clone().try_acquire_owned(), place) {
                (_, Err(_)) => suspects.push(lease),
                // A job that started directly during the claim has the slot.
                (Err(_), _) => surplus.push(lease),
                (Ok(slot), Ok(place)) => {
                    self.start(ClaimedJob { lease, claimed, slot, loaded: None }, place, drivers)
                }
            }
        }
        let _ = self.engine.store.release(&suspects, SUSPECTS_WAIT).await;
        let _ = self.engine.store.release(&surplus, Duration::ZERO).await;
        surplus.is_empty()
    }

    fn start(
        &self,
        claimed_job: ClaimedJob,
        suspects_place: Option<OwnedSemaphorePermit>,
        drivers: &mut Drivers,
    ) {
        let ClaimedJob { lease, claimed, slot, loaded } = claimed_job;
        if lease.follows_crash {
            self.engine.metrics.took_over();
        }
        let (engine, held_lease) =
            (self.engine.clone(), Arc::new(HeldLease::new(lease, claimed, suspects_place)));
        let own = held_lease.clone();
        let task = drivers.spawn(async move {
            let _slot = slot;
            match Suspicion::after(lease.crashes) {
                Suspicion::Guilty(error) => return Box::pin(engine.fail(lease.job, error)).await,
                // Only from here on is a crash held against a suspect.
                Suspicion::Suspect => retry_transient(|| engine.store.mark_held(&lease)).await?,
                Suspicion::None => {}
            }
            Driver::run(engine, own, loaded).await
        });
        self.held.lock().insert(task.id(), (held_lease, task));
    }

    /// A driver that panicked, or whose commit can never succeed, would do the same on every worker.
    async fn forget(&self, ended: Result<(Id, Result<(), StoreError>), JoinError>) {
        let (task, fault) = match ended {
            Ok((task, result)) => {
                (task, result.err().filter(|error| !error.is_transient()).map(|error| error_chain(&error)))
            }
            Err(error) => (error.id(), error.is_panic().then(|| "the job's driver panicked".to_owned())),
        };
        let Some((held_lease, _)) = self.held.lock().remove(&task) else { return };
        held_lease.clear_of_suspicion();
        if held_lease.has_lapsed() {
            self.dropped.lock().push(held_lease.lease);
        }
        if let Some(fault) = fault
            && let Err(error) =
                self.engine.fail(held_lease.lease.job, Notice::new("internal_error", fault)).await
        {
            tracing::error!(job.id = %held_lease.lease.job, error = error_chain(&error), "could not mark the job as failed");
        }
    }

    async fn probe_while_tripped(&self, fault: Fault, interval: Duration) {
        let (breaker, clients) = (&self.engine.circuit_breaker, &self.engine.clients);
        loop {
            let is_tripped = breaker.reason_of(fault).is_some();
            tokio::time::sleep(if is_tripped { interval } else { POLL }).await;
            let works = match fault {
                _ if !is_tripped => false,
                Fault::Model => clients.models.accept_calls().await,
                Fault::IndexDisk => clients.indexes.can_write().await,
            };
            if works {
                breaker.reset(fault);
            }
        }
    }

    async fn keep_leases(&self) {
        let mut last_renewal = Instant::now();
        loop {
            // Twice a second, so that a cancel whose notification was lost still takes under one.
            let _ = timeout(POLL / 2, self.engine.store.signals.control.notified()).await;
            self.held
                .lock()
                .values()
                .filter(|(held_lease, _)| held_lease.has_lapsed())
                .for_each(|(_, task)| task.abort());
            let asked = Instant::now();
            let is_due = asked - last_renewal >= RENEW_EVERY;
            if let Ok(Ok(())) = timeout(RENEW_EVERY, self.check_leases(is_due.then_some(asked))).await
                && is_due
            {
                last_renewal = asked;
            }
        }
    }

    /// Stops the jobs that are no longer ours, and wakes those that have commands.
    async fn check_leases(&self, renew_at: Option<Instant>) -> Result<(), StoreError> {
        let (store, leases, dropped) = (&self.engine.store, self.leases(), self.dropped.lock().clone());
        store.release(&dropped, Duration::ZERO).await?;
        self.dropped.lock().drain(..dropped.len());
        if leases.is_empty() {
            return Ok(());
        }
        if renew_at.is_some() {
            store.renew(&leases).await?;
        }
        let jobs: Vec<Uuid> = leases.iter().map(|lease| lease.job).collect();
        let mut lease_states: HashMap<Uuid, Option<(i64, bool)>> =
            jobs.iter().map(|job| (*job, None)).collect();
        let found = store.lease_states(&jobs).await?;
        lease_states
            .extend(found.into_iter().map(|(job, epoch, has_commands)| (job, Some((epoch, has_commands)))));
        for (held_lease, task) in self.held.lock().values() {
            match lease_states.get(&held_lease.lease.job) {
                Some(Some((epoch, has_commands))) if *epoch == held_lease.lease.epoch => {
                    renew_at.into_iter().for_each(|sent| held_lease.renewed_at(sent));
                    if *has_commands {
                        held_lease.nudge.notify_one();
                    }
                }
                // Claimed, or claimed again, since the list was made.
                None => {}
                Some(Some((epoch, _))) if *epoch < held_lease.lease.epoch => {}
                Some(_) => task.abort(),
            }
        }
        Ok(())
    }

    fn leases(&self) -> Vec<Lease> {
        self.held.lock().values().map(|(held_lease, _)| held_lease.lease).collect()
    }
}

impl Engine {
    async fn fail(&self, job: Uuid, error: Notice) -> Result<(), StoreError> {
        tracing::error!(job.id = %job, %error, "the job cannot go on");
        self.lock_and_update(None, job, Some(Event::Failed(error))).await.map(drop)
    }
}

//! The way from accepting a job to running it in the same process, past the queue.
//!
//! The worker holds it open only while its last look at the queue left nothing waiting, so a job that comes this way
//! overtakes none that has waited for longer than a notification takes.

use std::sync::{Arc, Mutex};

use inquiro_store::jobs::Loaded;
use inquiro_store::queue::Lease;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::Instant;

use crate::tenure::locked;

#[derive(Default)]
pub struct Doorway(Mutex<Option<Entrance>>);

#[derive(Clone)]
pub(crate) struct Entrance {
    pub slots: Arc<Semaphore>,
    pub arrivals: mpsc::UnboundedSender<Arrival>,
}

/// A job that has been claimed for this worker.
pub(crate) struct Arrival {
    pub lease: Lease,
    /// When the statement that claimed it was sent.
    pub claimed: Instant,
    pub slot: OwnedSemaphorePermit,
    /// The job as it is stored, if that is at hand.
    pub loaded: Option<Box<Loaded>>,
}

/// A free slot, kept for a job while that is being stored.
pub(crate) struct Ticket {
    slot: OwnedSemaphorePermit,
    taken: Instant,
    arrivals: mpsc::UnboundedSender<Arrival>,
}

impl Doorway {
    pub(crate) fn lead_to(&self, entrance: Option<Entrance>) {
        *locked(&self.0) = entrance;
    }

    pub(crate) fn ticket(&self) -> Option<Ticket> {
        let Entrance { slots, arrivals } = locked(&self.0).clone()?;
        Some(Ticket { slot: slots.try_acquire_owned().ok()?, taken: Instant::now(), arrivals })
    }
}

impl Ticket {
    /// False if the worker has stopped meanwhile.
    pub fn enter(self, lease: Lease, loaded: Loaded) -> bool {
        let Self { slot, taken, arrivals } = self;
        arrivals.send(Arrival { lease, claimed: taken, slot, loaded: Some(Box::new(loaded)) }).is_ok()
    }
}

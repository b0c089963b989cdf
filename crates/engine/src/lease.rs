//! A worker's lease on one job, as its driver and its calls see it.

use std::future::poll_fn;
use std::task::Poll;

use inquiro_store::queue::{LEASE, Lease};
use inquiro_store::signals::POLL;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit};
use tokio::time::Instant;

pub(crate) struct HeldLease {
    pub lease: Lease,
    /// Commands may be waiting.
    pub nudge: Notify,
    /// When the last statement that is known to have extended the lease was sent.
    renewed: Mutex<Instant>,
    /// The node's one place for a job that is suspected of crashing workers.
    suspects_place: Mutex<Option<OwnedSemaphorePermit>>,
}

impl HeldLease {
    pub fn new(lease: Lease, claimed: Instant, suspects_place: Option<OwnedSemaphorePermit>) -> Self {
        Self {
            lease,
            nudge: Notify::new(),
            renewed: Mutex::new(claimed),
            suspects_place: Mutex::new(suspects_place),
        }
    }

    /// Another worker may be about to take the job. Once true it stays true.
    pub fn has_lapsed(&self) -> bool {
        self.renewed.lock().elapsed() > LEASE - POLL
    }

    pub fn renewed_at(&self, sent: Instant) {
        let mut renewed = self.renewed.lock();
        if renewed.elapsed() <= LEASE - POLL {
            *renewed = sent.max(*renewed);
        }
    }

    pub fn clear_of_suspicion(&self) {
        self.suspects_place.lock().take();
    }

    /// `work` stops where it is once the lease has lapsed, so that a process that was frozen starts no call
    /// on waking. The worker then drops it.
    pub async fn guard<T>(&self, work: impl Future<Output = T>) -> T {
        tokio::pin!(work);
        poll_fn(|context| if self.has_lapsed() { Poll::Pending } else { work.as_mut().poll(context) }).await
    }
}

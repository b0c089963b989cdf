//! Wake-ups through LISTEN and NOTIFY. They are hints: whoever waits also looks again every second.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use sqlx::postgres::PgListener;
use tokio::sync::{Notify, watch};
use uuid::Uuid;

use crate::Store;

pub const POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Signals {
    /// A job may be waiting in the queue.
    pub queue: Notify,
    /// A job may have a command, or have been taken from its worker.
    pub control: Notify,
    /// Documents have been erased, which indexes may still hold.
    pub erased: Notify,
    watchers: Mutex<HashMap<Uuid, watch::Sender<()>>>,
}

impl Signals {
    /// Start watching before reading the job, so that no change falls in between.
    pub fn watch(self: &Arc<Self>, job: Uuid) -> Watch {
        let receiver = self.watchers().entry(job).or_default().subscribe();
        Watch { signals: self.clone(), job, receiver }
    }

    /// Passes on notifications until it is dropped.
    pub async fn listen(&self, store: &Store) {
        loop {
            if let Err(error) = self.relay(store).await {
                tracing::debug!(%error, "lost the connection that listens for notifications");
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn relay(&self, store: &Store) -> sqlx::Result<()> {
        let mut listener = PgListener::connect_with(&store.pool).await?;
        listener.eager_reconnect(false);
        listener.listen_all(["inquiro_queue", "inquiro_control", "inquiro_jobs", "inquiro_erased"]).await?;
        self.queue.notify_one();
        self.watchers().values().for_each(|watchers| watchers.send_replace(()));
        while let Some(notification) = listener.try_recv().await? {
            match (notification.channel(), notification.payload().parse::<Uuid>()) {
                ("inquiro_queue", _) => self.queue.notify_one(),
                ("inquiro_erased", _) => self.erased.notify_one(),
                (_, Ok(job)) => self.watchers().get(&job).map_or((), |watchers| watchers.send_replace(())),
                _ => self.control.notify_one(),
            }
        }
        Ok(())
    }

    fn watchers(&self) -> std::sync::MutexGuard<'_, HashMap<Uuid, watch::Sender<()>>> {
        self.watchers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Watch {
    signals: Arc<Signals>,
    job: Uuid,
    receiver: watch::Receiver<()>,
}

impl Watch {
    /// Returns when the job may have changed.
    pub async fn changed(&mut self) {
        let _ = tokio::time::timeout(POLL, self.receiver.changed()).await;
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watchers = self.signals.watchers();
        if watchers.get(&self.job).is_some_and(|sender| sender.receiver_count() == 1) {
            watchers.remove(&self.job);
        }
    }
}

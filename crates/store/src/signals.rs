//! Wake-ups through LISTEN and NOTIFY. They are hints: whoever waits also looks again every second.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use inquiro_core::job::Status;
use sqlx::postgres::PgListener;
use tokio::sync::{Notify, watch};
use uuid::Uuid;

use crate::Store;

pub const POLL: Duration = Duration::from_secs(1);

/// Marks a notification that this process has already acted on without waiting for it.
pub(crate) static THIS_PROCESS: LazyLock<String> = LazyLock::new(|| Uuid::now_v7().to_string());

const AT_REST: &str = " at rest";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Interest {
    AnyEvent,
    /// Only that the job has ended, or waits for a person.
    Rest,
}

pub(crate) fn of_change(job: Uuid, status: Status) -> String {
    format!("{job}{}", if status.is_active() { "" } else { AT_REST })
}

#[derive(Default)]
pub struct Signals {
    /// A job may be waiting in the queue.
    pub queue: Notify,
    /// A job may have a command, or have been taken from its worker.
    pub control: Notify,
    /// Documents have been erased, which indexes may still hold.
    pub erased: Notify,
    watchers: Mutex<HashMap<(Uuid, Interest), watch::Sender<()>>>,
}

impl Signals {
    /// Start watching before reading the job, so that no change falls in between.
    pub fn watch(self: &Arc<Self>, job: Uuid, interest: Interest) -> Watch {
        let receiver = self.watchers().entry((job, interest)).or_default().subscribe();
        Watch { signals: self.clone(), key: (job, interest), receiver }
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
            match notification.channel() {
                "inquiro_queue" if notification.payload() == *THIS_PROCESS => {}
                "inquiro_queue" => self.queue.notify_one(),
                "inquiro_erased" => self.erased.notify_one(),
                "inquiro_jobs" => self.wake_watchers(notification.payload()),
                _ => self.control.notify_one(),
            }
        }
        Ok(())
    }

    fn wake_watchers(&self, change: &str) {
        let Ok(job) = change.trim_end_matches(AT_REST).parse() else { return };
        let interests =
            [Interest::AnyEvent].into_iter().chain(change.ends_with(AT_REST).then_some(Interest::Rest));
        let watchers = self.watchers();
        interests.filter_map(|interest| watchers.get(&(job, interest))).for_each(|own| own.send_replace(()));
    }

    fn watchers(&self) -> std::sync::MutexGuard<'_, HashMap<(Uuid, Interest), watch::Sender<()>>> {
        self.watchers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Watch {
    signals: Arc<Signals>,
    key: (Uuid, Interest),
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
        if watchers.get(&self.key).is_some_and(|sender| sender.receiver_count() == 1) {
            watchers.remove(&self.key);
        }
    }
}

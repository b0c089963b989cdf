//! Wake-ups through LISTEN and NOTIFY. They are hints: whoever waits also looks again every second.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use inquiro_workflow::job::Status;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::PgPool;
use sqlx::postgres::PgListener;
use tokio::sync::{Notify, watch};
use uuid::Uuid;

use crate::Store;

pub const POLL: Duration = Duration::from_secs(1);

/// Marks a notification that this process has already acted on without waiting for it.
static THIS_PROCESS: LazyLock<String> = LazyLock::new(|| Uuid::now_v7().to_string());

/// Other nodes are told of changes at most this often, all in one statement.
const TELL_EVERY: Duration = Duration::from_millis(25);
/// A notification holds under 8,000 bytes.
const CHANGES_PER_NOTIFICATION: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Interest {
    AnyEvent,
    /// Only that the job has ended, or waits for a person.
    Rest,
}

type Topic = (Uuid, Interest);

#[derive(Default)]
pub struct Signals {
    /// A job may be waiting in the queue.
    pub queue: Notify,
    /// A job may have a command, or have been taken from its worker.
    pub control: Notify,
    /// Documents have been erased, which indexes may still hold.
    pub erased: Notify,
    watchers: Mutex<HashMap<Topic, watch::Sender<()>>>,
    untold: Mutex<HashSet<Topic>>,
    is_queue_untold: AtomicBool,
    has_untold: Notify,
}

impl Signals {
    /// Start watching before reading the job, so that no change falls in between.
    pub fn watch(self: &Arc<Self>, job: Uuid, interest: Interest) -> Watch {
        let receiver = self.watchers.lock().entry((job, interest)).or_default().subscribe();
        Watch { signals: self.clone(), key: (job, interest), receiver }
    }

    /// A change to the job has been committed. A notification inside that commit would make Postgres take such commits one at a time.
    pub(crate) fn changed(&self, job: Uuid, status: Status) {
        let interests =
            [Interest::AnyEvent].into_iter().chain((!status.is_active()).then_some(Interest::Rest));
        let topics: Vec<Topic> = interests.map(|interest| (job, interest)).collect();
        self.wake(&topics);
        self.untold.lock().extend(topics);
        self.has_untold.notify_one();
    }

    /// A new job waits to be admitted.
    pub(crate) fn queued(&self) {
        self.queue.notify_one();
        self.is_queue_untold.store(true, Ordering::Relaxed);
        self.has_untold.notify_one();
    }

    async fn tell_others(&self, pool: &PgPool) {
        loop {
            self.has_untold.notified().await;
            let statement = "select pg_notify('inquiro_jobs', unnest($1::text[]))
                union all select pg_notify('inquiro_queue', $2) where $3";
            let notify = sqlx::query(statement).bind(self.take_untold(&THIS_PROCESS)).bind(&*THIS_PROCESS);
            let _ = notify.bind(self.is_queue_untold.swap(false, Ordering::Relaxed)).execute(pool).await;
            tokio::time::sleep(TELL_EVERY).await;
        }
    }

    fn take_untold(&self, sender: &str) -> Vec<String> {
        let topics = Vec::from_iter(std::mem::take(&mut *self.untold.lock()));
        topics.chunks(CHANGES_PER_NOTIFICATION).map(|some| json!((sender, some)).to_string()).collect()
    }

    fn hear(&self, payload: &str) {
        if let Ok((sender, topics)) = serde_json::from_str::<(&str, Vec<Topic>)>(payload)
            && sender != *THIS_PROCESS
        {
            self.wake(&topics);
        }
    }

    async fn hear_others(&self, pool: &PgPool) {
        loop {
            if let Err(error) = self.relay(pool).await {
                tracing::debug!(%error, "lost the connection that listens for notifications");
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn relay(&self, pool: &PgPool) -> sqlx::Result<()> {
        let mut listener = PgListener::connect_with(pool).await?;
        listener.eager_reconnect(false);
        listener.listen_all(["inquiro_queue", "inquiro_control", "inquiro_jobs", "inquiro_erased"]).await?;
        self.queue.notify_one();
        self.watchers.lock().values().for_each(|watchers| watchers.send_replace(()));
        while let Some(notification) = listener.try_recv().await? {
            match notification.channel() {
                "inquiro_queue" if notification.payload() == *THIS_PROCESS => {}
                "inquiro_queue" => self.queue.notify_one(),
                "inquiro_erased" => self.erased.notify_one(),
                "inquiro_jobs" => self.hear(notification.payload()),
                _ => self.control.notify_one(),
            }
        }
        Ok(())
    }

    fn wake(&self, topics: &[Topic]) {
        let watchers = self.watchers.lock();
        topics.iter().filter_map(|topic| watchers.get(topic)).for_each(|own| own.send_replace(()));
    }
}

impl Store {
    /// Passes signals to and from the other nodes until it is dropped.
    pub async fn exchange_signals(&self) {
        tokio::join!(self.signals.hear_others(&self.pool), self.signals.tell_others(&self.lease_pool));
    }
}

pub struct Watch {
    signals: Arc<Signals>,
    key: Topic,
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
        let mut watchers = self.signals.watchers.lock();
        if watchers.get(&self.key).is_some_and(|sender| sender.receiver_count() == 1) {
            watchers.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_wake_only_those_who_wait_for_them_here_and_on_other_nodes() {
        let [here, there]: [Arc<Signals>; 2] = Default::default();
        let jobs: Vec<Uuid> = (0..300).map(Uuid::from_u128).collect();
        let watch = |node: &Arc<Signals>| {
            [(1, Interest::AnyEvent), (1, Interest::Rest), (2, Interest::Rest), (0, Interest::AnyEvent)]
                .map(|(at, interest)| node.watch(jobs[at], interest))
        };
        let watches = [watch(&here), watch(&there)];
        here.changed(jobs[1], Status::Running);
        jobs[2..].iter().for_each(|job| here.changed(*job, Status::Completed));
        for payload in here.take_untold(&Uuid::max().to_string()) {
            assert!(payload.len() < 8000);
            there.hear(&payload);
        }
        for node in watches {
            assert_eq!(node.map(|watch| watch.receiver.has_changed().unwrap()), [true, false, true, false]);
        }
    }
}

//! Storing a job's step. The steps of all the jobs that are ready at one moment go in one statement and one fsync.

use sqlx::{PgConnection, PgExecutor, PgPool};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;
use uuid::Uuid;

use crate::queue::{LEASE, Lease};
use crate::step::{self, Step};
pub use crate::step::{Commit, StoredCall};
use crate::{Result, Store};

/// A group takes no further step once it is this large.
const GROUP_BYTES: usize = 512 << 10;
/// Matching rows to their jobs takes time with the square of this.
const GROUP_STEPS: usize = 64;

impl Commit<'_> {
    /// For a caller that holds the job's row lock. False if `epoch` is no longer the job's.
    pub(crate) async fn write(self, executor: impl PgExecutor<'_>, id: Uuid, epoch: i64) -> Result<bool> {
        Ok(!write(executor, &[Step::of(self, id, epoch)?]).await?.is_empty())
    }
}

/// Returns the jobs whose steps were stored.
async fn write(executor: impl PgExecutor<'_>, steps: &[Step]) -> sqlx::Result<Vec<Uuid>> {
    step::statement(include_str!("../sql/commit.sql"), steps).fetch_all(executor).await
}

/// The sender is told only if the step was stored.
pub(crate) type Waiting = (Step, oneshot::Sender<()>);

/// The writers end when the last sender is dropped.
pub(crate) fn start_writers(pool: PgPool, writers: usize) -> mpsc::UnboundedSender<Waiting> {
    let (sender, mut inbox) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        // They keep their connections, since giving one back to the pool costs a round trip. The last used is the warmest.
        let (mut idle, mut writing) = (Vec::new(), JoinSet::new());
        loop {
            tokio::select! {
                biased;
                Some(ended) = writing.join_next() => idle.extend(ended.ok().flatten()),
                first = inbox.recv(), if writing.len() < writers => {
                    let Some(first) = first else { return };
                    writing.spawn(write_group(pool.clone(), idle.pop(), group(first, &mut inbox)));
                }
            }
        }
    });
    sender
}

/// Returns its connection, if that still works.
async fn write_group(pool: PgPool, kept: Option<PgConnection>, group: Vec<Waiting>) -> Option<PgConnection> {
    let (steps, senders): (Vec<Step>, Vec<_>) = group.into_iter().unzip();
    let attempt = async {
        let mut connection = match kept {
            Some(connection) => connection,
            None => pool.acquire().await?.detach(),
        };
        write(&mut connection, &steps).await.map(|stored| (connection, stored))
    };
    // A connection that hangs must not take the writer with it.
    let (connection, stored) = timeout(LEASE / 2, attempt).await.ok()?.ok()?;
    for (_, sender) in steps.iter().zip(senders).filter(|(step, _)| stored.contains(&step.job())) {
        let _ = sender.send(());
    }
    Some(connection)
}

/// Whatever waits now. Nothing is held back to make a group larger, so a job alone loses no time.
fn group(first: Waiting, inbox: &mut mpsc::UnboundedReceiver<Waiting>) -> Vec<Waiting> {
    let (mut bytes, mut group) = (first.0.bytes(), vec![first]);
    while bytes < GROUP_BYTES
        && group.len() < GROUP_STEPS
        && let Ok((step, sender)) = inbox.try_recv()
    {
        // A job that was lost and claimed again may be here twice, and the reply could not tell the two apart.
        if !sender.is_closed() && group.iter().all(|(other, _)| other.job() != step.job()) {
            bytes += step.bytes();
            group.push((step, sender));
        }
    }
    group
}

impl Store {
    /// False when the lease is lost, and then nothing is written.
    pub async fn commit(&self, lease: &Lease, commit: Commit<'_>) -> Result<bool> {
        let (stored, outcome) = oneshot::channel();
        let _ = self.steps.send((Step::of(commit, lease.job, lease.epoch)?, stored));
        let is_stored = matches!(timeout(LEASE / 2, outcome).await, Ok(Ok(())))
            || Box::pin(self.commit_alone(lease, commit)).await?;
        if is_stored && !commit.changes.events.is_empty() {
            self.signals.changed(lease.job, commit.job.state.status);
        }
        Ok(is_stored)
    }

    /// Alone, it can wait for a lock without holding up other jobs, and an error is its own.
    async fn commit_alone(&self, lease: &Lease, commit: Commit<'_>) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let lock = sqlx::query("select from jobs where id = $1 for no key update").bind(lease.job);
        lock.execute(&mut *transaction).await?;
        let is_stored = commit.write(&mut *transaction, lease.job, lease.epoch).await?;
        transaction.commit().await?;
        Ok(is_stored)
    }
}

//! Storing a job's step. The steps of all the jobs that are ready at one moment go in one statement and one fsync.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use inquiro_core::evidence::Source;
use inquiro_core::job::{Changes, Job, LoggedEvent, PlanInfo, PlanVersion, State, Status, Subtask};
use inquiro_core::report::Draft;
use inquiro_core::webhook::{Announcement, announcements};
use serde::Serialize;
use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, PgPool};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::timeout;
use uuid::Uuid;

use crate::queue::{LEASE, Lease};
use crate::{Result, Store, signals};

/// While one statement waits for the disk, the next can be at work.
pub(crate) const WRITERS: u32 = 2;
/// A group takes no further step once it is this large.
const GROUP_BYTES: usize = 512 << 10;

/// Orders the writes of one epoch, which all come from one process.
static WRITES: AtomicI64 = AtomicI64::new(0);

#[derive(Debug, Clone, Serialize, sqlx::FromRow)]
pub struct StoredCall {
    pub step: String,
    pub key: String,
    pub result: String,
}

#[derive(Clone, Copy)]
pub struct Commit<'a> {
    pub job: &'a Job,
    pub changes: &'a Changes,
    pub calls: &'a [StoredCall],
    pub commands_done: i32,
    /// A step or a paid call has ended, which clears the job of its earlier crashes.
    pub has_progress: bool,
    /// Otherwise the job loses its message, and gets a new one when it can go on.
    pub keeps_lease: bool,
}

/// The record that `commit.sql` reads.
#[derive(Serialize)]
struct Record<'a> {
    id: Uuid,
    epoch: i64,
    number: i64,
    status: Status,
    state: &'a State,
    plan: Option<&'a PlanInfo>,
    draft: Option<&'a Draft>,
    /// As text, since jsonb would lose the order of its keys.
    report: Option<String>,
    commands_done: i32,
    has_ended: bool,
    keeps_lease: bool,
    delay: f64,
    has_progress: bool,
    subtask_count: usize,
    signal: Option<String>,
    subtasks: Vec<&'a Subtask>,
    plan_versions: &'a [PlanVersion],
    sources: BTreeMap<&'a str, &'a Source>,
    iterations: &'a [inquiro_core::coverage::Iteration],
    events: &'a [LoggedEvent],
    webhooks: Vec<Announcement<'a>>,
    calls: &'a [StoredCall],
}

macro_rules! parts {
    ($($name:literal if $is_needed:expr,)*) => {
        &[$((concat!(", ", $name, " as (", include_str!(concat!("../sql/commit/", $name, ".sql")), ")"), $is_needed)),*]
    };
}

type Part = (&'static str, fn(&Record) -> bool);

/// Postgres opens the table and indexes of every part in a statement, even one with no rows to write.
const PARTS: &[Part] = parts!(
    "subtask" if |step| !step.subtasks.is_empty(),
    "dropped_subtask" if |step| step.plan.is_some(),
    "plan_version" if |step| !step.plan_versions.is_empty(),
    "source" if |step| !step.sources.is_empty(),
    "iteration" if |step| !step.iterations.is_empty(),
    "event" if |step| !step.events.is_empty(),
    "webhook" if |step| !step.webhooks.is_empty(),
    "call" if |step| !step.calls.is_empty(),
    "spent_calls" if |step| step.has_ended,
);

struct Step {
    job: Uuid,
    record: String,
    /// Which of [`PARTS`] it needs.
    parts: [bool; PARTS.len()],
}

fn encoded(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))?)
}

impl<'a> Commit<'a> {
    pub fn of(job: &'a Job, changes: &'a Changes, commands_done: i32) -> Self {
        Self { job, changes, calls: &[], commands_done, has_progress: false, keeps_lease: false }
    }

    /// For a caller that holds the job's row lock. False if `epoch` is no longer the job's.
    pub(crate) async fn write(self, executor: impl PgExecutor<'_>, id: Uuid, epoch: i64) -> Result<bool> {
        Ok(!write(executor, &[self.step(id, epoch)?]).await?.is_empty())
    }

    fn step(self, id: Uuid, epoch: i64) -> Result<Step> {
        let Self { job, changes, calls, commands_done, has_progress, keeps_lease } = self;
        let subtasks: Vec<&Subtask> =
            changes.subtasks.iter().map(|position| &job.subtasks[*position]).collect();
        let sources = subtasks.iter().flat_map(|subtask| {
            let cited = subtask.findings.iter().flat_map(|finding| &finding.spans).map(|span| &span.source);
            subtask.run.sources.iter().chain(cited).map(|source| (source.id(), source))
        });
        let status = job.state.status;
        let record = Record {
            id,
            epoch,
            number: WRITES.fetch_add(1, Ordering::Relaxed),
            status,
            state: &job.state,
            plan: changes.plan.then_some(&job.plan),
            draft: changes.draft.then_some(&job.draft),
            report: changes.report.as_ref().map(encoded).transpose()?,
            commands_done,
            has_ended: status.has_ended(),
            keeps_lease,
            delay: changes.delay.as_secs_f64(),
            has_progress,
            subtask_count: job.subtasks.len(),
            signal: (!changes.events.is_empty()).then(|| signals::of_change(id, status)),
            sources: sources.collect(),
            subtasks,
            plan_versions: &changes.plan_versions,
            iterations: &changes.iterations,
            events: &changes.events,
            webhooks: announcements(&id.to_string(), job, &changes.events),
            calls,
        };
        Ok(Step { job: id, record: encoded(&record)?, parts: std::array::from_fn(|at| PARTS[at].1(&record)) })
    }
}

/// Returns the jobs whose steps were stored.
async fn write(executor: impl PgExecutor<'_>, steps: &[Step]) -> Result<Vec<Uuid>> {
    let needed = PARTS.iter().enumerate().filter(|(at, _)| steps.iter().any(|step| step.parts[*at]));
    let parts: String = needed.map(|(_, (sql, _))| *sql).collect();
    let statement =
        sqlx::query_scalar(AssertSqlSafe(include_str!("../sql/commit.sql").replace("/* parts */", &parts)));
    let (ids, records): (Vec<Uuid>, Vec<&str>) =
        steps.iter().map(|step| (step.job, step.record.as_str())).unzip();
    Ok(statement.bind(ids).bind(format!("[{}]", records.join(","))).fetch_all(executor).await?)
}

/// The sender is told only if the step was stored.
pub(crate) struct Waiting(Step, oneshot::Sender<()>);

type Inbox = Arc<Mutex<mpsc::UnboundedReceiver<Waiting>>>;

/// The writers end when the last sender is dropped.
pub(crate) fn start_writers(pool: &PgPool) -> mpsc::UnboundedSender<Waiting> {
    let (sender, receiver) = mpsc::unbounded_channel();
    let inbox = Arc::new(Mutex::new(receiver));
    for _ in 0..WRITERS {
        tokio::spawn(write_groups(pool.clone(), inbox.clone()));
    }
    sender
}

/// It keeps its connection, since giving one back to the pool costs a round trip.
async fn write_groups(pool: PgPool, inbox: Inbox) {
    let mut kept: Option<PgConnection> = None;
    while let Some((steps, senders)) = next_group(&inbox).await {
        let attempt = async {
            let mut connection = match kept.take() {
                Some(connection) => connection,
                None => pool.acquire().await?.detach(),
            };
            write(&mut connection, &steps).await.inspect(|_| kept = Some(connection))
        };
        // A connection that hangs must not take the writer with it.
        let Ok(Ok(stored)) = timeout(LEASE / 2, attempt).await else { continue };
        for (_, sender) in steps.iter().zip(senders).filter(|(step, _)| stored.contains(&step.job)) {
            let _ = sender.send(());
        }
    }
}

/// Whatever waits now. Nothing is held back to make a group larger, so a job alone loses no time.
async fn next_group(inbox: &Inbox) -> Option<(Vec<Step>, Vec<oneshot::Sender<()>>)> {
    let mut inbox = inbox.lock().await;
    let Waiting(first, sender) = inbox.recv().await?;
    let (mut bytes, mut steps, mut senders) = (first.record.len(), vec![first], vec![sender]);
    while bytes < GROUP_BYTES
        && let Ok(Waiting(step, sender)) = inbox.try_recv()
    {
        // A job that was lost and claimed again may be here twice, and the reply could not tell the two apart.
        if !sender.is_closed() && steps.iter().all(|other| other.job != step.job) {
            bytes += step.record.len();
            steps.push(step);
            senders.push(sender);
        }
    }
    Some((steps, senders))
}

impl Store {
    /// False when the lease is lost, and then nothing is written.
    pub async fn commit(&self, lease: &Lease, commit: Commit<'_>) -> Result<bool> {
        let (stored, outcome) = oneshot::channel();
        let _ = self.steps.send(Waiting(commit.step(lease.job, lease.epoch)?, stored));
        if let Ok(Ok(())) = timeout(LEASE / 2, outcome).await {
            return Ok(true);
        }
        Box::pin(self.commit_alone(lease, commit)).await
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

//! The queues of jobs: one message for each job that has been admitted to run. pgmq checks no ownership, so these statements do.

use std::time::Duration;

use inquiro_workflow::job::Suspicion;
use serde_json::json;
use sqlx::AssertSqlSafe;
use uuid::Uuid;

use crate::holders::HOLDER;
use crate::{Result, Store, messages};

/// How long a message stays hidden after it was read or renewed.
pub const LEASE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Queue {
    /// Read by every worker.
    Shared,
    /// Jobs of stand-alone commands. Each is read only by a process that asks for it by id.
    Attended,
}

impl Queue {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Shared => messages::SHARED_JOBS,
            Self::Attended => messages::ATTENDED_JOBS,
        }
    }
}

/// Which jobs a worker takes.
#[derive(Clone)]
pub enum Intake {
    /// Any job of the shared queue, while its tenant has fewer than this many running.
    Shared {
        tenant_cap: i32,
    },
    /// This job of a stand-alone command, and no other.
    Job(Uuid),
    Batch(String),
}

/// The unfinished jobs of the shared queue.
#[derive(sqlx::FromRow)]
pub struct Backlog {
    pub queued: i64,
    pub running: i64,
    pub parked: i64,
    pub oldest_seconds: f64,
}

/// The right to work on a job, for as long as its message is renewed.
#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub job: Uuid,
    pub epoch: i64,
    /// How often a worker has died with it since it last made progress.
    pub crashes: i32,
    pub follows_crash: bool,
    queue: Queue,
    message: i64,
    read_count: i32,
}

pub struct Claim {
    pub leases: Vec<Lease>,
    /// No further job could be admitted. Few leases do not show that, since another worker may have read the messages.
    pub is_queue_empty: bool,
}

impl Lease {
    /// Of a job that was stored as claimed, whose message nobody has had to read.
    pub(crate) fn first(job: Uuid, queue: Queue, message: i64) -> Self {
        Self { job, epoch: 1, crashes: 0, follows_crash: false, queue, message, read_count: 0 }
    }
}

impl Store {
    /// Takes up to `count` jobs: first those that a worker left, then waiting ones, tenant by tenant.
    pub async fn claim(&self, intake: &Intake, count: usize) -> Result<Claim> {
        let (queue, tenant_cap, wanted) = match intake {
            Intake::Shared { tenant_cap } => (Queue::Shared, *tenant_cap, json!({})),
            Intake::Job(job) => (Queue::Attended, i32::MAX, json!({"job": job})),
            Intake::Batch(name) => (Queue::Attended, i32::MAX, json!({"batch": name})),
        };
        let count = i32::try_from(count).unwrap_or(i32::MAX);
        let admit = sqlx::query_scalar("select admit_jobs($1, $2, $3, $4)").bind(queue.name()).bind(count);
        let readable: i32 = admit.bind(tenant_cap).bind(&wanted).fetch_one(&self.pool).await?;
        let is_queue_empty = readable < count;
        if readable == 0 {
            return Ok(Claim { leases: vec![], is_queue_empty });
        }
        type Row = (i64, i32, Option<Uuid>, Option<i64>, Option<i32>, Option<bool>);
        let rows: Vec<Row> = sqlx::query_as(include_str!("../sql/claim.sql"))
            .bind(queue.name())
            .bind(LEASE.as_secs() as i32)
            .bind(count)
            .bind(wanted)
            .bind(Suspicion::SUSPECT_AFTER)
            .bind(*HOLDER)
            .fetch_all(&self.pool)
            .await?;
        let (mut leases, mut unclaimed) = (Vec::new(), Vec::new());
        for (message, read_count, job, epoch, crashes, was_held) in rows {
            let lease = Lease {
                job: job.unwrap_or_default(),
                epoch: epoch.unwrap_or_default(),
                crashes: crashes.unwrap_or_default(),
                follows_crash: was_held.unwrap_or_default(),
                queue,
                message,
                read_count,
            };
            if epoch.is_some() {
                leases.push(lease);
                continue;
            }
            if job.is_none() {
                self.archive_message(queue.name(), message).await?;
                continue;
            }
            // pgmq reads with a newer snapshot than the claim's, so it can return the message of a job that
            // the claim could not yet see. Only a later statement can tell that a message is stale.
            let statement = "select pgmq.delete($1, $2) where not exists (
                select from jobs where id = $3 and queue = $1 and message_id = $2 and status in ('queued', 'running'))";
            let drop_stale = sqlx::query(statement).bind(queue.name()).bind(message).bind(job);
            if drop_stale.fetch_optional(&self.pool).await?.is_none() {
                unclaimed.push(lease);
            }
        }
        self.hide_for(&unclaimed, Duration::ZERO).await?;
        Ok(Claim { leases, is_queue_empty })
    }

    /// Extends the leases that nobody else has taken meanwhile.
    pub async fn renew(&self, leases: &[Lease]) -> Result<()> {
        self.hide_for(leases, LEASE).await
    }

    /// Gives jobs back, for the next worker to take after `delay`. That does not count as a crash.
    pub async fn release(&self, leases: &[Lease], delay: Duration) -> Result<()> {
        if leases.is_empty() {
            return Ok(());
        }
        self.set_held(leases, false).await?;
        self.hide_for(leases, delay).await?;
        if delay.is_zero() {
            sqlx::query("notify inquiro_queue").execute(&self.lease_pool).await?;
        }
        Ok(())
    }

    pub async fn mark_held(&self, lease: &Lease) -> Result<()> {
        self.set_held(&[*lease], true).await
    }

    async fn set_held(&self, leases: &[Lease], is_held: bool) -> Result<()> {
        let (jobs, epochs): (Vec<Uuid>, Vec<i64>) =
            leases.iter().map(|lease| (lease.job, lease.epoch)).unzip();
        let statement = "update jobs set is_held = $3 from unnest($1::uuid[], $2::bigint[]) own (id, epoch)
            where (jobs.id, jobs.epoch) = (own.id, own.epoch)";
        sqlx::query(statement).bind(jobs).bind(epochs).bind(is_held).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn backlog(&self) -> Result<Backlog> {
        let statement = "select count(*) filter (where status = 'queued') queued, count(*) filter (where status = 'running') running,
                count(*) filter (where status not in ('queued', 'running')) parked,
                greatest(extract(epoch from now() - min(ready_at) filter (where status = 'queued')), 0)::float8 oldest_seconds
            from jobs where finished_at is null and queue = $1";
        Ok(sqlx::query_as(statement).bind(Queue::Shared.name()).fetch_one(&self.pool).await?)
    }

    /// A message that is locked is being deleted. Waiting for it would hold up the others, or deadlock with a group of steps.
    async fn hide_for(&self, leases: &[Lease], duration: Duration) -> Result<()> {
        for queue in [Queue::Shared, Queue::Attended] {
            let own = leases.iter().filter(|lease| lease.queue == queue);
            let (messages, read_counts): (Vec<i64>, Vec<i32>) =
                own.map(|l| (l.message, l.read_count)).unzip();
            if messages.is_empty() {
                continue;
            }
            let statement = format!(
                "select count(*) from pgmq.set_vt('{0}', array(
                    select msg_id from pgmq.q_{0} q join unnest($1::bigint[], $2::integer[]) own (msg_id, read_ct)
                    using (msg_id, read_ct) for update of q skip locked
                ), clock_timestamp() + make_interval(secs => $3))",
                queue.name()
            );
            let statement = sqlx::query(AssertSqlSafe(statement)).bind(messages).bind(read_counts);
            statement.bind(duration.as_secs_f64()).execute(&self.lease_pool).await?;
        }
        Ok(())
    }

    /// The current epoch of each of these jobs, and whether commands wait for it.
    pub async fn lease_states(&self, jobs: &[Uuid]) -> Result<Vec<(Uuid, i64, bool)>> {
        let statement = "select id, epoch, commands_sent > commands_done from jobs where id = any ($1)";
        Ok(sqlx::query_as(statement).bind(jobs).fetch_all(&self.lease_pool).await?)
    }
}

//! Writing jobs: loading one for a worker, committing its steps, and taking it away.

use std::collections::BTreeMap;

use inquiro_core::Notice;
use inquiro_core::budget::Budget;
use inquiro_core::evidence::Source;
use inquiro_core::job::{Changes, Event, Job, State, Subtask};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::queue::Lease;
use crate::{Result, Store, StoreError};

/// What is settled about a job when it is accepted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub collections: Vec<Pin>,
    pub providers: Vec<String>,
    pub hosts: Vec<String>,
    /// The request's, so that a poll need not read the request.
    pub budget: Budget,
    /// Names the root span, as a W3C `traceparent`.
    pub traceparent: String,
    /// For a job that came through another protocol, the fields of its request that replies must repeat.
    #[serde(skip_serializing_if = "serde_json::Value::is_null")]
    pub echo: serde_json::Value,
}

#[derive(Debug, Clone, Serialize, Deserialize, sqlx::FromRow)]
pub struct Pin {
    pub name: String,
    pub id: Uuid,
    pub version: i64,
}

pub struct Loaded {
    pub tenant: String,
    pub setup: Setup,
    pub commands_sent: i32,
    pub commands_done: i32,
    pub job: Job,
}

/// Something that a person asks of a running job, and that its worker applies.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Finish,
    Steer { guidance: String },
}

impl From<Command> for Event {
    fn from(command: Command) -> Self {
        match command {
            Command::Finish => Self::Finish,
            Command::Steer { guidance } => Self::Steer(guidance),
        }
    }
}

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

impl<'a> Commit<'a> {
    pub fn of(job: &'a Job, changes: &'a Changes, commands_done: i32) -> Self {
        Self { job, changes, calls: &[], commands_done, has_progress: false, keeps_lease: false }
    }
}

impl Store {
    /// A worker passes no tenant.
    pub async fn load(&self, tenant: Option<&str>, id: Uuid) -> Result<Option<Loaded>> {
        load(&mut *self.pool.acquire().await?, tenant, id).await
    }

    /// False when the lease is lost, and then nothing is written.
    pub async fn commit(&self, lease: &Lease, changes: Commit<'_>) -> Result<bool> {
        commit(&self.pool, lease.job, lease.epoch, changes).await
    }

    /// Takes a job away from its worker, if it has one, and changes it. `change` also gets the commands that
    /// the worker had not yet applied. None if there is no such job.
    pub async fn seize(
        &self,
        tenant: Option<&str>,
        id: Uuid,
        change: impl FnOnce(&mut Job, Vec<Command>) -> std::result::Result<(), Notice>,
    ) -> Result<Option<std::result::Result<State, Notice>>> {
        let mut transaction = self.pool.begin().await?;
        let fence = "update jobs set epoch = epoch + 1 where id = $1 and ($2::text is null or tenant = $2)
            returning epoch, pg_notify('inquiro_control', ''), pg_notify('inquiro_queue', '')";
        let epoch = sqlx::query_scalar(fence).bind(id).bind(tenant).fetch_optional(&mut *transaction).await?;
        let (Some(epoch), Some(Loaded { mut job, commands_sent, commands_done, .. })) =
            (epoch, load(&mut transaction, tenant, id).await?)
        else {
            return Ok(None);
        };
        let waiting = if commands_sent > commands_done {
            commands_after(&mut *transaction, id, commands_done).await?
        } else {
            vec![]
        };
        if let Err(refusal) = change(&mut job, waiting) {
            return Ok(Some(Err(refusal)));
        }
        let changes = job.take_changes();
        commit(&mut *transaction, id, epoch, Commit::of(&job, &changes, commands_sent)).await?;
        transaction.commit().await?;
        Ok(Some(Ok(job.state)))
    }

    /// False unless the job is queued or running.
    pub async fn send_command(&self, tenant: &str, id: Uuid, command: &Command) -> Result<bool> {
        let statement = "with job as (
                update jobs set commands_sent = commands_sent + 1
                where id = $1 and tenant = $2 and status in ('queued', 'running')
                returning id, tenant, commands_sent
            )
            insert into commands select id, tenant, commands_sent, $3 from job
            returning pg_notify('inquiro_control', '')";
        Ok(sqlx::query(statement)
            .bind(id)
            .bind(tenant)
            .bind(Json(command))
            .fetch_optional(&self.pool)
            .await?
            .is_some())
    }

    pub async fn commands_after(&self, id: Uuid, done: i32) -> Result<Vec<Command>> {
        commands_after(&self.pool, id, done).await
    }

    pub async fn stored_calls(&self, id: Uuid, steps: &[String]) -> Result<Vec<StoredCall>> {
        let statement = "select step, key, result from calls where job_id = $1 and step = any ($2)";
        Ok(sqlx::query_as(statement).bind(id).bind(steps).fetch_all(&self.pool).await?)
    }
}

async fn commands_after(executor: impl PgExecutor<'_>, id: Uuid, done: i32) -> Result<Vec<Command>> {
    let statement = "select command from commands where job_id = $1 and seq > $2 order by seq";
    let commands: Vec<Json<Command>> =
        sqlx::query_scalar(statement).bind(id).bind(done).fetch_all(executor).await?;
    Ok(commands.into_iter().map(|command| command.0).collect())
}

async fn load(connection: &mut PgConnection, tenant: Option<&str>, id: Uuid) -> Result<Option<Loaded>> {
    let row: Option<(String, Json<Setup>, i32, i32, String)> =
        sqlx::query_as(include_str!("../sql/load.sql"))
            .bind(id)
            .bind(tenant)
            .fetch_optional(connection)
            .await?;
    let Some((tenant, Json(setup), commands_sent, commands_done, stored)) = row else { return Ok(None) };
    let stored = serde_json::from_str(&stored).map_err(|error| StoreError::Unreadable(error.to_string()))?;
    let job = Job::restore(stored).map_err(|error| StoreError::Unreadable(error.message))?;
    Ok(Some(Loaded { tenant, setup, commands_sent, commands_done, job }))
}

pub(crate) async fn commit(
    executor: impl PgExecutor<'_>,
    id: Uuid,
    epoch: i64,
    commit: Commit<'_>,
) -> Result<bool> {
    let Commit { job, changes, calls, commands_done, has_progress, keeps_lease } = commit;
    let subtasks: Vec<&Subtask> = changes.subtasks.iter().map(|position| &job.subtasks[*position]).collect();
    let mut sources: BTreeMap<&str, &Source> = BTreeMap::new();
    for subtask in &subtasks {
        let cited = subtask.findings.iter().flat_map(|finding| &finding.spans).map(|span| &span.source);
        sources.extend(subtask.run.sources.iter().chain(cited).map(|source| (source.id(), source)));
    }
    let row = sqlx::query(include_str!("../sql/commit.sql"))
        .bind(id)
        .bind(epoch)
        .bind(job.state.status.to_string())
        .bind(Json(&job.state))
        .bind(changes.plan.then_some(Json(&job.plan)))
        .bind(changes.draft.then_some(Json(&job.draft)))
        .bind(changes.report.as_ref().map(|report| json!(report).to_string()))
        .bind(commands_done)
        .bind(Json(subtasks))
        .bind(Json(sources))
        .bind(Json(&changes.iterations))
        .bind(Json(&changes.events))
        .bind(Json(calls))
        .bind(job.state.status.has_ended())
        .bind(keeps_lease)
        .bind(changes.delay.as_secs_f64())
        .bind(has_progress)
        .bind(job.subtasks.len() as i32)
        .bind(Json(&changes.plan_versions))
        .bind(Json(inquiro_core::webhook::announcements(&id.to_string(), job, &changes.events)))
        .fetch_optional(executor)
        .await?;
    Ok(row.is_some())
}

//! Writing jobs: accepting one, loading it for a worker, and committing its steps.

use std::collections::BTreeMap;

use inquiro_core::Notice;
use inquiro_core::evidence::Source;
use inquiro_core::job::{Changes, Job, Subtask};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::queue::{Lease, Queue};
use crate::{Result, Store, StoreError};

/// What is settled about a job when it is accepted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub collections: Vec<Pin>,
    pub providers: Vec<String>,
    pub hosts: Vec<String>,
    /// Names the root span, as a W3C `traceparent`.
    pub traceparent: String,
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
}

#[derive(Debug, Clone, Serialize, sqlx::FromRow)]
pub struct StoredCall {
    pub step: String,
    pub key: String,
    pub result: String,
}

pub struct Commit<'a> {
    pub job: &'a Job,
    pub changes: &'a Changes,
    pub calls: &'a [StoredCall],
    pub commands_done: i32,
}

pub struct NewJob<'a> {
    pub id: Uuid,
    pub tenant: &'a str,
    pub queue: Queue,
    pub setup: Setup,
}

impl Store {
    /// Stores the job, pins its collections and queues it, all or nothing.
    pub async fn accept(
        &self,
        mut new: NewJob<'_>,
        job: &mut Job,
    ) -> Result<std::result::Result<(), Notice>> {
        let mut transaction = self.pool.begin().await?;
        let names =
            job.request.sources.as_ref().map(|sources| sources.collections.as_slice()).unwrap_or_default();
        if !names.is_empty() {
            // The lock keeps an upload from sweeping away the pinned version before this job can be seen.
            let pin = "select name, id, version from collections where tenant = $1 and name = any ($2) order by name for share";
            new.setup.collections =
                sqlx::query_as(pin).bind(new.tenant).bind(names).fetch_all(&mut *transaction).await?;
        }
        if let Some(name) =
            names.iter().find(|name| new.setup.collections.iter().all(|pin| pin.name != **name))
        {
            return Ok(Err(Notice::new(
                "unknown_collection",
                format!("there is no collection named `{name}`"),
            )));
        }
        let insert = "insert into jobs (id, tenant, query, batch, metadata, request, setup, status, state, queue, message_id)
            select $1, $2, $3, $4, $5::json, $6::json, $7, 'queued', '{}', $8, pgmq.send($8, jsonb_build_object('job', $1))
            returning pg_notify('inquiro_queue', '')";
        sqlx::query(insert)
            .bind(new.id)
            .bind(new.tenant)
            .bind(&job.request.query)
            .bind(&job.request.batch)
            .bind(job.request.metadata.as_ref().map(|metadata| json!(metadata).to_string()))
            .bind(json!(job.request).to_string())
            .bind(Json(&new.setup))
            .bind(new.queue.name())
            .execute(&mut *transaction)
            .await?;
        let changes = job.take_changes();
        commit(&mut *transaction, new.id, 0, Commit { job, changes: &changes, calls: &[], commands_done: 0 })
            .await?;
        transaction.commit().await?;
        Ok(Ok(()))
    }

    /// A worker passes no tenant.
    pub async fn load(&self, tenant: Option<&str>, id: Uuid) -> Result<Option<Loaded>> {
        load(&mut *self.pool.acquire().await?, tenant, id).await
    }

    /// False when the lease is lost, and then nothing is written.
    pub async fn commit(&self, lease: &Lease, changes: Commit<'_>) -> Result<bool> {
        commit(&self.pool, lease.job, lease.epoch, changes).await
    }

    /// Takes a job away from its worker, if it has one, and changes it. None if there is no such job.
    pub async fn seize(
        &self,
        tenant: Option<&str>,
        id: Uuid,
        change: impl FnOnce(&mut Job) -> std::result::Result<(), Notice>,
    ) -> Result<Option<std::result::Result<(), Notice>>> {
        let mut transaction = self.pool.begin().await?;
        let fence = "update jobs set epoch = epoch + 1 where id = $1 and ($2::text is null or tenant = $2)
            returning epoch, pg_notify('inquiro_control', '')";
        let epoch = sqlx::query_scalar(fence).bind(id).bind(tenant).fetch_optional(&mut *transaction).await?;
        let (Some(epoch), Some(Loaded { mut job, commands_done, .. })) =
            (epoch, load(&mut transaction, tenant, id).await?)
        else {
            return Ok(None);
        };
        if let Err(refusal) = change(&mut job) {
            return Ok(Some(Err(refusal)));
        }
        let changes = job.take_changes();
        commit(
            &mut *transaction,
            id,
            epoch,
            Commit { job: &job, changes: &changes, calls: &[], commands_done },
        )
        .await?;
        transaction.commit().await?;
        Ok(Some(Ok(())))
    }

    /// False when the job has ended, or does not exist.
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
        let statement = "select command from commands where job_id = $1 and seq > $2 order by seq";
        let commands: Vec<Json<Command>> =
            sqlx::query_scalar(statement).bind(id).bind(done).fetch_all(&self.pool).await?;
        Ok(commands.into_iter().map(|command| command.0).collect())
    }

    pub async fn stored_calls(&self, id: Uuid, steps: &[String]) -> Result<Vec<StoredCall>> {
        let statement = "select step, key, result from calls where job_id = $1 and step = any ($2)";
        Ok(sqlx::query_as(statement).bind(id).bind(steps).fetch_all(&self.pool).await?)
    }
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

async fn commit(executor: impl PgExecutor<'_>, id: Uuid, epoch: i64, commit: Commit<'_>) -> Result<bool> {
    let Commit { job, changes, calls, commands_done } = commit;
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
        .fetch_optional(executor)
        .await?;
    Ok(row.is_some())
}

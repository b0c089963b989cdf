//! Writing jobs: loading one for a worker, committing its steps, and taking it away.

use std::collections::BTreeMap;

use inquiro_evidence::Notice;
use inquiro_workflow::budget::Budget;
use inquiro_workflow::job::{Event, Job, State};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::commit::{Commit, StoredCall};
use crate::{Result, Store, StoreError};

/// What is settled about a job when it is accepted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub collections: Vec<Pin>,
    pub providers: Vec<String>,
    pub hosts: Vec<String>,
    /// Each role with its model, as the node that accepted the job had them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub models: BTreeMap<String, String>,
    /// The models and paid providers that had no price.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<String>,
    /// The request's, so that a poll need not read the request.
    pub budget: Budget,
    /// Names the root span, as a W3C `traceparent`.
    pub traceparent: String,
    /// For a job that came through another protocol, the fields of its request that replies must repeat.
    #[serde(skip_serializing_if = "serde_json::Value::is_null")]
    pub echo: serde_json::Value,
}

impl Setup {
    /// Whether two jobs search the same documents and providers, with the same models.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.collections, &self.providers, &self.models)
            == (&other.collections, &other.providers, &other.models)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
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

impl Store {
    /// A worker passes no tenant.
    pub async fn load(&self, tenant: Option<&str>, id: Uuid) -> Result<Option<Loaded>> {
        load(&mut *self.pool.acquire().await?, tenant, id).await
    }

    /// Takes a job away from its worker, if it has one, and changes it. `change` also gets the commands that
    /// the worker had not yet applied. None if there is no such job.
    pub async fn lock_and_update(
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
        Commit::of(&job, &changes, commands_sent).write(&mut *transaction, id, epoch).await?;
        transaction.commit().await?;
        self.signals.changed(id, job.state.status);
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

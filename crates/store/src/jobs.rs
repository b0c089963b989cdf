//! Writing jobs: loading one for a worker, committing its steps, and taking it away.

use std::collections::BTreeMap;

use inquiro_evidence::Notice;
use inquiro_workflow::Timestamp;
use inquiro_workflow::budget::Budget;
use inquiro_workflow::job::{Changes, Event, Job};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::commit::{Commit, StoredCall};
use crate::{Result, Store, StoreError, remains};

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
    /// The same of the span that the request named as its parent.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub caller_traceparent: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
    /// The first job of its thread, unless it is that job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun_of: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<ScheduledRun>,
    /// For a job that came through another protocol, the fields of its request that replies must repeat.
    #[serde(skip_serializing_if = "serde_json::Value::is_null")]
    pub echo: serde_json::Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScheduledRun {
    pub schedule_id: Uuid,
    pub schedule: String,
    /// None for one that a person started.
    pub due_at: Option<Timestamp>,
    /// The run that it is compared with, and the collections as that saw them.
    pub since: Option<(Uuid, Vec<Pin>)>,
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
    /// the worker had not yet applied. With `is_ending`, a job that cannot be read is changed too. None if there is no such job.
    pub async fn lock_and_update(
        &self,
        (tenant, id): (Option<&str>, Uuid),
        is_ending: bool,
        change: impl FnOnce(&mut Job, Vec<Command>) -> std::result::Result<(), Notice>,
    ) -> Result<Option<std::result::Result<(Loaded, Changes), Notice>>> {
        let mut transaction = self.pool.begin().await?;
        let fence = "update jobs set epoch = epoch + 1 where id = $1 and ($2::text is null or tenant = $2)
            returning epoch, pg_notify('inquiro_control', ''), pg_notify('inquiro_queue', '')";
        let epoch = sqlx::query_scalar(fence).bind(id).bind(tenant).fetch_optional(&mut *transaction).await?;
        let Some(epoch) = epoch else { return Ok(None) };
        let (mut loaded, waiting) = match load_with_commands(&mut transaction, id).await {
            Err(StoreError::Unreadable(_)) if is_ending => {
                (remains::load(&mut transaction, id).await?, vec![])
            }
            whole => whole?,
        };
        if let Err(refusal) = change(&mut loaded.job, waiting) {
            return Ok(Some(Err(refusal)));
        }
        let changes = loaded.job.take_changes();
        Commit::of(&loaded.job, &changes, loaded.commands_sent).write(&mut *transaction, id, epoch).await?;
        transaction.commit().await?;
        self.signals.changed(id, loaded.job.state.status);
        Ok(Some(Ok((loaded, changes))))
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
    let statement = "select command::text from commands where job_id = $1 and seq > $2 order by seq";
    let commands: Vec<String> = sqlx::query_scalar(statement).bind(id).bind(done).fetch_all(executor).await?;
    commands.iter().map(|command| parse(command)).collect()
}

async fn load_with_commands(connection: &mut PgConnection, id: Uuid) -> Result<(Loaded, Vec<Command>)> {
    let loaded = load(connection, None, id).await?.ok_or(sqlx::Error::RowNotFound)?;
    let waiting = match loaded.commands_sent > loaded.commands_done {
        true => commands_after(connection, id, loaded.commands_done).await?,
        false => vec![],
    };
    Ok((loaded, waiting))
}

async fn load(connection: &mut PgConnection, tenant: Option<&str>, id: Uuid) -> Result<Option<Loaded>> {
    let row: Option<(String, String, i32, i32, String)> = sqlx::query_as(include_str!("../sql/load.sql"))
        .bind(id)
        .bind(tenant)
        .fetch_optional(connection)
        .await?;
    let Some((tenant, setup, commands_sent, commands_done, stored)) = row else { return Ok(None) };
    let job = Job::restore(parse(&stored)?).map_err(|error| StoreError::Unreadable(error.message))?;
    Ok(Some(Loaded { tenant, setup: parse(&setup)?, commands_sent, commands_done, job }))
}

fn parse<T: DeserializeOwned>(stored: &str) -> Result<T> {
    serde_json::from_str(stored).map_err(|error| StoreError::Unreadable(error.to_string()))
}

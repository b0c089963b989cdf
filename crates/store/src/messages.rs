//! Durable work on pgmq. A new kind of work needs a name in `QUEUES` and a type for its messages.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::{PgExecutor, PgPool};

use crate::{Result, Store, StoreError};

/// Of the SQL in the `pgmq` crate. A test fails when an update of the crate changes it.
pub const PGMQ_VERSION: &str = "1.13.0";
pub(crate) const SHARED_JOBS: &str = "inquiro_shared";
pub(crate) const ATTENDED_JOBS: &str = "inquiro_attended";
pub(crate) const WEBHOOKS: &str = "inquiro_webhooks";
pub(crate) const SYNCS: &str = "inquiro_syncs";
pub(crate) const QUEUES: [&str; 4] = [SHARED_JOBS, ATTENDED_JOBS, WEBHOOKS, SYNCS];

/// Installs pgmq's SQL, or brings it up to the version of its crate, and makes the queues that are missing.
/// Where pgmq is an extension, it is its owner's to update.
pub(crate) async fn install(pool: &PgPool) -> Result<()> {
    // Of the functions that are called, this one is the newest.
    let extension =
        "select extversion, to_regprocedure('pgmq.set_vt(text, bigint[], timestamptz)') is not null
        from pg_extension where extname = 'pgmq'";
    // The installer takes a lock that would make every start wait for a running backup.
    let current = sqlx::query("select from pgmq.__pgmq_migrations where version = $1").bind(PGMQ_VERSION);
    match sqlx::query_as(extension).fetch_optional(pool).await? {
        Some((version, false)) => return Err(StoreError::OldPgmq(version)),
        Some((_, true)) => {}
        None if matches!(current.fetch_optional(pool).await, Ok(Some(_))) => {}
        None => pgmq::install::install_sql_from_embedded(pool).await?,
    }
    let create = "select pgmq.create(name) from unnest($1::text[]) name
        where name not in (select queue_name from pgmq.list_queues())";
    sqlx::query(create).bind(QUEUES).execute(pool).await?;
    Ok(())
}

impl Store {
    /// Takes messages that hold `wanted`, with their ids. They come back after `lease` unless they are deleted.
    pub(crate) async fn read_messages<T: DeserializeOwned>(
        &self,
        queue: &str,
        wanted: Value,
        count: usize,
        lease: Duration,
    ) -> Result<Vec<(i64, T)>> {
        let read = sqlx::query_as("select msg_id, message from pgmq.read($1, $2, $3, $4)").bind(queue);
        let read = read.bind(lease.as_secs() as i32).bind(count as i32).bind(wanted);
        let rows: Vec<(i64, Option<Value>)> = read.fetch_all(&self.pool).await?;
        let mut messages = Vec::new();
        for (id, message) in rows {
            match serde_json::from_value(message.unwrap_or_default()) {
                Ok(message) => messages.push((id, message)),
                Err(_) => self.archive_message(queue, id).await?,
            }
        }
        Ok(messages)
    }

    /// For a message that this program cannot read. Somebody sent it, so it is kept.
    pub(crate) async fn archive_message(&self, queue: &str, id: i64) -> Result<()> {
        tracing::warn!(queue, id, "a message that is not ours was moved to pgmq's archive");
        sqlx::query("select pgmq.archive($1, $2)").bind(queue).bind(id).execute(&self.pool).await?;
        Ok(())
    }
}

/// Shows the messages again after `delay`, or with none deletes them.
pub(crate) async fn settle(
    executor: impl PgExecutor<'_>,
    queue: &str,
    ids: &[i64],
    delay: Option<Duration>,
) -> Result<()> {
    let statement = match delay {
        _ if ids.is_empty() => return Ok(()),
        Some(delay) => sqlx::query("select from pgmq.set_vt($2, $3, $1)").bind(delay.as_secs() as i32),
        None => sqlx::query("select from pgmq.delete($1, $2)"),
    };
    statement.bind(queue).bind(ids).execute(executor).await?;
    Ok(())
}

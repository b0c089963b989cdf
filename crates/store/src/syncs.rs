//! The syncs of collections: their settings, when they are due, and who runs one.

use std::time::Duration;

use chrono::{DateTime, Utc};
use inquiro_evidence::Notice;
use inquiro_workflow::sync::SyncSettings;
use serde::Deserialize;
use serde_json::json;
use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use crate::collections::lock_collection;
use crate::messages::{self, SYNCS};
use crate::queue::LEASE;
use crate::{Result, Store};

/// A collection's sync as it now stands. While one runs, the counts are those so far.
#[derive(sqlx::FromRow)]
pub struct SyncState {
    pub name: String,
    #[sqlx(json)]
    pub settings: SyncSettings,
    pub status: String,
    pub next_at: Option<DateTime<Utc>>,
    pub ended_at: Option<DateTime<Utc>>,
    pub added: i64,
    pub changed: i64,
    pub removed: i64,
    pub error: Option<Json<Notice>>,
    pub listed: i64,
    pub checked: i64,
    pub failures: i64,
    /// The first of them, each with its item's id.
    #[sqlx(json)]
    pub failed: Vec<(String, Notice)>,
}

/// The right to run a sync, for as long as it is renewed.
#[derive(sqlx::FromRow)]
pub struct SyncLease {
    pub collection_id: Uuid,
    pub tenant: String,
    #[sqlx(json)]
    pub settings: SyncSettings,
    /// An earlier worker has stored the whole listing.
    pub is_listed: bool,
    pub(crate) epoch: i64,
    pub(crate) run: i64,
    message_id: i64,
}

#[derive(Deserialize)]
struct Due {
    collection: Uuid,
}

/// Gives a message to each sync that is due, or to that of one collection.
async fn queue_due(executor: impl PgExecutor<'_>, only: Option<Uuid>) -> Result<()> {
    let statement = "update syncs set status = 'queued', next_at = null,
            message_id = (select pgmq.send($1, jsonb_build_object('collection', collection_id)))
        where collection_id = any (array(
            select collection_id from syncs
            where next_at <= now() and message_id is null and ($2::uuid is null or collection_id = $2)
            for no key update skip locked))";
    sqlx::query(statement).bind(SYNCS).bind(only).execute(executor).await?;
    Ok(())
}

impl Store {
    /// New settings start a sync, in the place of one that runs. With none, the documents stay as they are.
    pub async fn set_sync(&self, tenant: &str, name: &str, settings: Option<&SyncSettings>) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let Some((id, _)) = lock_collection(&mut transaction, tenant, name).await? else { return Ok(()) };
        let statement = match settings {
            None => sqlx::query("delete from syncs where collection_id = $1").bind(id),
            Some(settings) => sqlx::query(
                "with forgotten as (
                    delete from sync_items i using syncs s
                    where i.collection_id = $1 and s.collection_id = $1 and settings ->> 'url' <> $3::jsonb ->> 'url'
                )
                insert into syncs as old (collection_id, tenant, settings) values ($1, $2, $3::json)
                on conflict (collection_id) do update
                set settings = $3::json, next_at = now(), message_id = null, epoch = old.epoch + 1
                where old.settings::jsonb <> $3::jsonb",
            )
            .bind(id)
            .bind(tenant)
            .bind(Json(settings)),
        };
        statement.execute(&mut *transaction).await?;
        queue_due(&mut *transaction, Some(id)).await?;
        Ok(transaction.commit().await?)
    }

    /// One that is queued will do. One that runs may have passed what has changed, so another follows it.
    /// False if the collection has no sync.
    pub async fn request_sync(&self, tenant: &str, name: &str) -> Result<bool> {
        let statement = "update syncs set next_at = case when status <> 'queued' then now() end
            where collection_id = (select id from collections where tenant = $1 and name = $2) returning collection_id";
        let mut transaction = self.pool.begin().await?;
        let id =
            sqlx::query_scalar(statement).bind(tenant).bind(name).fetch_optional(&mut *transaction).await?;
        if id.is_some() {
            queue_due(&mut *transaction, id).await?;
            transaction.commit().await?;
        }
        Ok(id.is_some())
    }

    /// Of those of these collections that have one.
    pub async fn sync_states(&self, tenant: &str, names: &[&str], max_failed: i64) -> Result<Vec<SyncState>> {
        let statement = "select name, s.*, listed, checked, failures, (
                select coalesce(jsonb_agg(jsonb_build_array(id, failure)), '[]') from (
                    select id, failure from sync_items
                    where collection_id = c.id and checked_in = run and failure is not null order by id limit $3
                ) first
            ) failed
            from collections c join syncs s on collection_id = c.id, lateral (
                select count(*) listed, count(*) filter (where checked_in = run) checked,
                    count(failure) filter (where checked_in = run) failures
                from sync_items where collection_id = c.id and listed_in = run
            ) items
            where c.tenant = $1 and name = any ($2)";
        Ok(sqlx::query_as(statement).bind(tenant).bind(names).bind(max_failed).fetch_all(&self.pool).await?)
    }

    /// Takes up to `count` of the syncs that are due, or only that of the collection `only`.
    pub async fn claim_syncs(&self, only: Option<&str>, count: usize) -> Result<Vec<SyncLease>> {
        let wanted = match only {
            None => queue_due(&self.pool, None).await.map(|()| json!({}))?,
            Some(name) => {
                let waiting = "select id from collections join syncs on collection_id = id where name = $1 and message_id is not null";
                let id: Option<Uuid> =
                    sqlx::query_scalar(waiting).bind(name).fetch_optional(&self.pool).await?;
                json!({"collection": id.unwrap_or_default()})
            }
        };
        let mut leases = Vec::new();
        for (message, Due { collection }) in self.read_messages(SYNCS, wanted, count, LEASE).await? {
            let claim = "update syncs set epoch = epoch + 1, status = 'running', error = null,
                    run = run + (status = 'queued')::integer, is_listed = is_listed and status = 'running',
                    added = added * (status = 'running')::integer, changed = changed * (status = 'running')::integer,
                    removed = 0
                where collection_id = $1 and message_id = $2 returning *";
            match sqlx::query_as(claim).bind(collection).bind(message).fetch_optional(&self.pool).await? {
                Some(lease) => leases.push(lease),
                None => messages::settle(&self.pool, SYNCS, &[message], None).await?,
            }
        }
        Ok(leases)
    }

    /// False when another worker has it, or its settings have changed.
    pub async fn renew_sync(&self, lease: &SyncLease) -> Result<bool> {
        let statement = "select (select count(*) from pgmq.set_vt($1, message_id, $2)) from syncs where collection_id = $3 and epoch = $4 and message_id = $5";
        let renew = sqlx::query(statement).bind(SYNCS).bind(LEASE.as_secs() as i32).bind(lease.collection_id);
        Ok(renew.bind(lease.epoch).bind(lease.message_id).fetch_optional(&self.lease_pool).await?.is_some())
    }

    /// With no `error` the listing was whole, and what is gone is removed. The next is due after `wait`.
    pub async fn end_sync(&self, lease: &SyncLease, error: Option<&Notice>, wait: Duration) -> Result<()> {
        let Some(mut progress) = self.begin_sync_progress(lease).await? else { return Ok(()) };
        let removed = if error.is_none() { progress.remove_gone().await? } else { 0 };
        let statement = "update syncs set status = case when $2 is null then 'completed' else 'failed' end, error = $2,
                removed = $3, ended_at = now(), message_id = null, next_at = coalesce(next_at, now() + make_interval(secs => $4))
            where collection_id = $1";
        let end = sqlx::query(statement).bind(lease.collection_id).bind(error.map(Json)).bind(removed);
        let transaction = &mut *progress.upload.transaction;
        end.bind(wait.as_secs_f64()).execute(&mut *transaction).await?;
        messages::settle(&mut *transaction, SYNCS, &[lease.message_id], None).await?;
        queue_due(transaction, Some(lease.collection_id)).await?;
        progress.upload.commit().await.map(drop)
    }

    pub(crate) async fn holds_sync(executor: impl PgExecutor<'_>, lease: &SyncLease) -> Result<bool> {
        let statement =
            "select from syncs where collection_id = $1 and epoch = $2 and message_id = $3 for no key update";
        let lock = sqlx::query(statement).bind(lease.collection_id).bind(lease.epoch).bind(lease.message_id);
        Ok(lock.fetch_optional(executor).await?.is_some())
    }
}

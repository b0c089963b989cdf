//! How far a sync has got. What it found of an item is stored with that item's documents, so a crash repeats only the last few.

use inquiro_evidence::{Notice, digest};
use serde_json::Value;
use sqlx::types::Json;

use crate::syncs::SyncLease;
use crate::upload::{NewFile, Upload};
use crate::{Result, Store};

/// The `origin` of the documents that a sync stores, and may remove.
const ORIGIN: &str = "sync";

#[derive(sqlx::FromRow)]
pub struct SyncItem {
    pub id: String,
    pub version: Option<String>,
    pub validators: Option<Value>,
    pub digest: Option<String>,
    /// The collection has a document from it.
    pub is_stored: bool,
    /// When it last answered, it was not there or had moved.
    pub was_gone: bool,
}

pub enum ItemOutcome {
    Unchanged,
    /// With no digest it has no text, and so no document.
    Read {
        validators: Value,
        digest: Option<String>,
    },
    Gone,
    Failed,
}

/// Nothing is stored unless it is committed.
pub struct SyncProgress<'a> {
    pub(crate) upload: Upload<'a>,
    lease: &'a SyncLease,
}

impl Store {
    /// None when the lease is lost.
    pub async fn begin_sync_progress<'a>(&self, lease: &'a SyncLease) -> Result<Option<SyncProgress<'a>>> {
        let upload = self.begin_upload_by_id(&lease.tenant, lease.collection_id, Some(ORIGIN)).await?;
        let Some(mut upload) = upload else { return Ok(None) };
        Ok(Self::holds_sync(&mut *upload.transaction, lease).await?.then_some(SyncProgress { upload, lease }))
    }

    /// Those that this run has listed and not yet checked, or only the one with that id.
    pub async fn unchecked_items(
        &self,
        lease: &SyncLease,
        only: Option<&str>,
        limit: usize,
    ) -> Result<Vec<SyncItem>> {
        let statement = "select id, version, validators, digest, gone_since is not null was_gone,
                exists (select from documents d where d.collection_id = $1 and d.id_hash = i.id_hash and removed is null and origin = $5)
                or exists (select from documents d where d.collection_id = $1 and part_of_hash = i.id_hash and removed is null) is_stored
            from sync_items i
            where collection_id = $1 and checked_in < $2 and listed_in = $2 and ($3::text is null or id_hash = $3)
            order by checked_in limit $4";
        let select = sqlx::query_as(statement).persistent(false).bind(lease.collection_id).bind(lease.run);
        Ok(select.bind(only.map(digest)).bind(limit as i64).bind(ORIGIN).fetch_all(&self.pool).await?)
    }

    /// An item that failed in this run, if none could be read.
    pub async fn only_failure(&self, lease: &SyncLease) -> Result<Option<(String, Json<Notice>)>> {
        let statement = "select id, failure from sync_items where collection_id = $1 and checked_in = $2 and failure is not null
            and not exists (
                select from sync_items where collection_id = $1 and checked_in = $2 and gone_since is null
                    and (failure is null or digest is not null and failure ->> 'code' = 'unreadable_file'))
            order by id limit 1";
        Ok(sqlx::query_as(statement)
            .bind(lease.collection_id)
            .bind(lease.run)
            .fetch_optional(&self.pool)
            .await?)
    }
}

impl SyncProgress<'_> {
    /// Each is an id, with its version if that is known. Returns how many this run has listed.
    /// Addresses that lead nowhere count only once they outnumber the rest.
    pub async fn list(&mut self, items: &[(String, Option<String>)]) -> Result<usize> {
        let statement = "insert into sync_items as old (collection_id, tenant, id_hash, id, version, listed_in)
            select distinct on (id_hash) $1, $2, id_hash, id, version, $3 from unnest($4::text[], $5::text[], $6::text[]) new (id_hash, id, version)
            on conflict (collection_id, id_hash) do update set listed_in = $3, version = excluded.version
            where old.listed_in <> $3 or excluded.version is not null";
        let (ids, versions): (Vec<&str>, Vec<Option<&str>>) =
            items.iter().map(|(id, version)| (id.as_str(), version.as_deref())).unzip();
        let hashes = Vec::from_iter(ids.iter().map(digest));
        let (lease, transaction) = (self.lease, &mut *self.upload.transaction);
        let insert = sqlx::query(statement).bind(lease.collection_id).bind(&lease.tenant).bind(lease.run);
        insert.bind(hashes).bind(ids).bind(versions).execute(&mut *transaction).await?;
        let count = "select greatest(count(*) - count(gone_since), count(gone_since)) from sync_items where collection_id = $1 and listed_in = $2";
        let count: i64 = sqlx::query_scalar(count)
            .bind(lease.collection_id)
            .bind(lease.run)
            .fetch_one(transaction)
            .await?;
        Ok(count as usize)
    }

    /// With `keeps_known`, what earlier runs knew counts as listed. An address that has led nowhere is tried for a month.
    pub async fn end_listing(&mut self, keeps_known: bool) -> Result<()> {
        let statement = "with kept as (
                update sync_items set listed_in = $2, version = null
                where $3 and collection_id = $1 and listed_in <> $2 and coalesce(gone_since > now() - interval '30 days', true)
            )
            update syncs set is_listed = true where collection_id = $1";
        let update =
            sqlx::query(statement).bind(self.lease.collection_id).bind(self.lease.run).bind(keeps_known);
        update.execute(&mut *self.upload.transaction).await?;
        Ok(())
    }

    /// Stores the documents of files, and counts them as added or changed.
    pub async fn put(&mut self, files: &[NewFile], are_new: bool) -> Result<()> {
        let before = self.upload.changed;
        self.upload.put_files(files).await?;
        let count = (self.upload.changed - before) as i64;
        let statement =
            "update syncs set added = added + $2, changed = changed + $3 where collection_id = $1";
        let (added, changed) = if are_new { (count, 0) } else { (0, count) };
        let update = sqlx::query(statement).bind(self.lease.collection_id).bind(added).bind(changed);
        update.execute(&mut *self.upload.transaction).await?;
        Ok(())
    }

    pub async fn checked(&mut self, id: &str, outcome: &ItemOutcome, failure: Option<&Notice>) -> Result<()> {
        let statement = "update sync_items set checked_in = $3,
                failure = case when $4 = 'unchanged' and failure ->> 'code' = 'unreadable_file' then failure else $5 end,
                validators = case $4 when 'read' then $6 when 'gone' then null else validators end,
                digest = case $4 when 'read' then $7 when 'gone' then null else digest end,
                gone_since = case $4 when 'gone' then coalesce(gone_since, now()) when 'failed' then gone_since end
            where collection_id = $1 and id_hash = $2";
        let (kind, validators, text_digest) = match outcome {
            ItemOutcome::Unchanged => ("unchanged", None, None),
            ItemOutcome::Read { validators, digest } => ("read", Some(validators), digest.as_ref()),
            ItemOutcome::Gone => ("gone", None, None),
            ItemOutcome::Failed => ("failed", None, None),
        };
        let update =
            sqlx::query(statement).bind(self.lease.collection_id).bind(digest(id)).bind(self.lease.run);
        let update = update.bind(kind).bind(failure.map(Json)).bind(validators).bind(text_digest);
        update.execute(&mut *self.upload.transaction).await?;
        Ok(())
    }

    pub(crate) async fn remove_gone(&mut self) -> Result<i64> {
        let statement = "with forgotten as (delete from sync_items where collection_id = $1 and listed_in <> $2)
            update documents d set removed = $3 where collection_id = $1 and removed is null and origin = $4 and not exists (
                select from sync_items i
                where i.collection_id = $1 and i.id_hash = coalesce(d.part_of_hash, d.id_hash) and listed_in = $2
                    and (digest is not null or failure is not null))";
        let remove =
            sqlx::query(statement).persistent(false).bind(self.lease.collection_id).bind(self.lease.run);
        let removed =
            remove.bind(self.upload.version).bind(ORIGIN).execute(&mut *self.upload.transaction).await?;
        self.upload.has_removed |= removed.rows_affected() > 0;
        Ok(removed.rows_affected() as i64)
    }

    pub async fn commit(self) -> Result<()> {
        self.upload.commit().await.map(drop)
    }
}

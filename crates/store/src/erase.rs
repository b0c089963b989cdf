//! Erasing jobs, documents and cached pages, and with them each text that nothing else points at.
//!
//! Whoever stores a text holds the tenant's text lock shared, and whoever erases one holds it alone.

use std::time::Duration;

use sqlx::{PgConnection, Postgres, Transaction};
use uuid::Uuid;

use crate::{Result, Store};

const ROWS_PER_SWEEP: i64 = 500;

/// Takes the text lock of tenant `$1`, shared.
macro_rules! storing_lock {
    () => {
        "select pg_advisory_xact_lock_shared(hashtext('inquiro texts'), hashtext($1))"
    };
}
pub(crate) use storing_lock;

impl Store {
    pub(crate) async fn begin_storing(&self, tenant: &str) -> Result<Transaction<'static, Postgres>> {
        self.begin_with(storing_lock!(), tenant).await
    }

    async fn begin_erasing(&self, tenant: &str) -> Result<Transaction<'static, Postgres>> {
        self.begin_with("select pg_advisory_xact_lock(hashtext('inquiro texts'), hashtext($1))", tenant).await
    }

    async fn begin_with(&self, lock: &'static str, tenant: &str) -> Result<Transaction<'static, Postgres>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query(lock).bind(tenant).execute(&mut *transaction).await?;
        Ok(transaction)
    }

    /// Also drops the cached pages that they read. A worker that has one of them can write nothing more.
    pub async fn erase_jobs(&self, tenant: &str, ids: &[Uuid]) -> Result<usize> {
        let mut transaction = self.begin_erasing(tenant).await?;
        let lock = "select id, case when message_id is not null then pgmq.delete(queue, message_id) end
            from (select * from jobs where tenant = $1 and id = any ($2) order by id for update) doomed";
        let found: Vec<Uuid> =
            sqlx::query_scalar(lock).bind(tenant).bind(ids).fetch_all(&mut *transaction).await?;
        let erase = "with read as (select distinct text_hash from sources where job_id = any ($2)),
                uncached as (delete from pages where tenant = $1 and text_hash in (select text_hash from read)),
                erased as (delete from jobs where id = any ($2) returning pg_notify('inquiro_control', ''))
            select text_hash from read";
        let texts: Vec<String> =
            sqlx::query_scalar(erase).bind(tenant).bind(&found).fetch_all(&mut *transaction).await?;
        erase_unused(&mut transaction, tenant, &texts).await?;
        transaction.commit().await?;
        Ok(found.len())
    }

    /// Erases the removed documents that no unfinished job has pinned, and a deleted collection once it is empty.
    pub async fn purge(&self, tenant: &str, collection: Uuid) -> Result<()> {
        let mut transaction = self.begin_erasing(tenant).await?;
        sqlx::query("select from collections where id = $1 for update")
            .bind(collection)
            .execute(&mut *transaction)
            .await?;
        let statement = "with pinned as (
                select (pin ->> 'version')::bigint pinned_version from jobs, jsonb_array_elements(setup -> 'collections') pin
                where tenant = $1 and finished_at is null and pin ->> 'id' = $2::text
            ), erased as (
                delete from documents
                where collection_id = $2 and removed is not null
                  and not exists (select from pinned where added <= pinned_version and pinned_version < removed)
                returning text_hash, original_hash
            ), counted as (
                update collections set purges = purges + 1 where id = $2 and exists (select from erased)
            )
            select array(select distinct text_hash from erased), array(select distinct original_hash from erased where original_hash is not null),
                not exists (select from pinned)";
        let (texts, originals, is_unpinned): (Vec<String>, Vec<String>, bool) =
            sqlx::query_as(statement).bind(tenant).bind(collection).fetch_one(&mut *transaction).await?;
        let finish =
            "with gone as (delete from collections where id = $1 and name is null and $2 returning id)
            select pg_notify('inquiro_erased', '') where $3 or exists (select from gone)";
        sqlx::query(finish)
            .bind(collection)
            .bind(is_unpinned)
            .bind(!texts.is_empty())
            .execute(&mut *transaction)
            .await?;
        erase_unused(&mut transaction, tenant, &texts).await?;
        let statement = "delete from originals where tenant = $1 and hash = any ($2)
            and not exists (select from documents where tenant = $1 and original_hash = hash)";
        sqlx::query(statement).bind(tenant).bind(originals).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Purges each collection that has something to erase, for one tenant or for all.
    pub async fn purge_all(&self, tenant: Option<&str>) -> Result<()> {
        let statement = "select tenant, id from collections c
            where ($1::text is null or tenant = $1)
                and (name is null or exists (select from documents where collection_id = c.id and removed is not null))";
        let due: Vec<(String, Uuid)> = sqlx::query_as(statement).bind(tenant).fetch_all(&self.pool).await?;
        for (tenant, collection) in due {
            self.purge(&tenant, collection).await?;
        }
        Ok(())
    }

    pub async fn erase_jobs_older_than(&self, age: Duration) -> Result<()> {
        let statement = "select tenant, array_agg(id) from (
                select tenant, id from jobs where finished_at < now() - make_interval(secs => $1) limit $2
            ) old group by tenant";
        loop {
            let due = sqlx::query_as(statement).bind(age.as_secs_f64()).bind(ROWS_PER_SWEEP);
            let due: Vec<(String, Vec<Uuid>)> = due.fetch_all(&self.pool).await?;
            if due.is_empty() {
                return Ok(());
            }
            for (tenant, ids) in due {
                self.erase_jobs(&tenant, &ids).await?;
            }
        }
    }

    pub async fn erase_pages_older_than(&self, age: Duration) -> Result<()> {
        let due = "select distinct tenant from pages where fetched_at < now() - make_interval(secs => $1)";
        for tenant in
            sqlx::query_scalar::<_, String>(due).bind(age.as_secs_f64()).fetch_all(&self.pool).await?
        {
            let mut transaction = self.begin_erasing(&tenant).await?;
            let erase = "delete from pages where tenant = $1 and fetched_at < now() - make_interval(secs => $2) returning text_hash";
            let texts: Vec<String> = sqlx::query_scalar(erase)
                .bind(&tenant)
                .bind(age.as_secs_f64())
                .fetch_all(&mut *transaction)
                .await?;
            erase_unused(&mut transaction, &tenant, &texts).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}

async fn erase_unused(connection: &mut PgConnection, tenant: &str, hashes: &[String]) -> Result<()> {
    let statement = "delete from texts where tenant = $1 and hash = any ($2)
        and not exists (select from documents where tenant = $1 and text_hash = hash)
        and not exists (select from sources where tenant = $1 and text_hash = hash)
        and not exists (select from pages where tenant = $1 and text_hash = hash)";
    sqlx::query(statement).bind(tenant).bind(hashes).execute(connection).await?;
    Ok(())
}

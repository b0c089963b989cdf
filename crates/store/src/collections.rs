//! Collections, their documents, and the texts behind them.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use inquiro_core::digest;
use inquiro_core::evidence::Source;
use serde_json::json;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Collection {
    pub name: String,
    pub version: i64,
    pub documents: i64,
    pub created_at: DateTime<Utc>,
}

pub struct NewDocument {
    pub id: String,
    /// The digest of what was uploaded, by which a client knows that it need not send it again.
    pub fingerprint: String,
    pub source: Source,
    pub text: String,
}

#[derive(sqlx::FromRow)]
pub struct StoredDocument {
    pub id: String,
    pub id_hash: String,
    pub fingerprint: String,
    pub origin: Option<String>,
    #[sqlx(json)]
    pub source: Source,
}

/// One version of a document, and the versions of the collection that it is part of.
#[derive(sqlx::FromRow)]
pub struct CatalogEntry {
    #[sqlx(json)]
    pub source: Source,
    pub added: i64,
    pub removed: Option<i64>,
}

impl Store {
    /// False if it was there already.
    pub async fn create_collection(&self, tenant: &str, name: &str) -> Result<bool> {
        let statement =
            "insert into collections (id, tenant, name) values ($1, $2, $3) on conflict do nothing";
        Ok(sqlx::query(statement)
            .bind(Uuid::now_v7())
            .bind(tenant)
            .bind(name)
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0)
    }

    pub async fn collection(&self, tenant: &str, name: &str) -> Result<Option<Collection>> {
        Ok(self.collections(tenant, name, 1).await?.pop().filter(|collection| collection.name == name))
    }

    /// In order of name, starting at `from`.
    pub async fn collections(&self, tenant: &str, from: &str, limit: usize) -> Result<Vec<Collection>> {
        let statement = "select name, version, created_at,
                (select count(*) from documents where collection_id = c.id and removed is null) documents
            from collections c where tenant = $1 and name >= $2 order by name limit $3";
        Ok(sqlx::query_as(statement).bind(tenant).bind(from).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// It is gone from sight at once. A purge erases it when no unfinished job has it pinned.
    pub async fn delete_collection(&self, tenant: &str, name: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let Some((id, version)) = lock_collection(&mut transaction, tenant, name).await? else {
            return Ok(false);
        };
        let statement =
            "with removed as (update documents set removed = $2 where collection_id = $1 and removed is null)
            update collections set name = null, version = $2 where id = $1";
        sqlx::query(statement).bind(id).bind(version + 1).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// The tenant of each of these collections that exists, and how often documents have been erased from it.
    pub async fn purge_counts(&self, ids: &[Uuid]) -> Result<Vec<(Uuid, String, i64)>> {
        let statement = "select id, tenant, purges from collections where id = any ($1)";
        Ok(sqlx::query_as(statement).bind(ids).fetch_all(&self.pool).await?)
    }

    /// Stores documents, each in place of its earlier version, and returns how many were new or changed.
    /// None if there is no such collection.
    pub async fn put_documents(
        &self,
        tenant: &str,
        name: &str,
        origin: Option<&str>,
        documents: &[NewDocument],
    ) -> Result<Option<usize>> {
        // Where an id comes twice, the later one wins.
        let by_id: BTreeMap<String, &NewDocument> =
            documents.iter().map(|new| (digest(&new.id), new)).collect();
        let rows = by_id.iter().map(|(id_hash, new)| {
            json!({"id": new.id, "id_hash": id_hash, "fingerprint": new.fingerprint, "source": new.source})
        });
        let rows = Json(rows.collect::<Vec<_>>());
        let texts = by_id.values().map(|new| (new.source.hash.as_str(), new.text.as_str())).collect();
        let mut transaction = self.begin_storing(tenant).await?;
        let Some((id, version)) = lock_collection(&mut transaction, tenant, name).await? else {
            return Ok(None);
        };
        put_texts(&mut transaction, tenant, texts).await?;
        let statement = "with new as (
                select * from jsonb_to_recordset($3) new (id text, id_hash text, fingerprint text, source jsonb)
                where not exists (
                    select from documents old
                    where collection_id = $1 and old.id_hash = new.id_hash and removed is null
                        and (old.fingerprint, old.source, old.origin) is not distinct from (new.fingerprint, new.source, $5)
                )
            ), replaced as (
                update documents set removed = $2
                where collection_id = $1 and removed is null and id_hash in (select id_hash from new)
            )
            insert into documents (collection_id, tenant, id, id_hash, added, fingerprint, origin, text_hash, source)
            select $1, $4, id, id_hash, $2, fingerprint, $5, source ->> 'hash', source from new";
        let insert = sqlx::query(statement).bind(id).bind(version + 1).bind(rows).bind(tenant).bind(origin);
        let changed = insert.execute(&mut *transaction).await?.rows_affected();
        if changed > 0 {
            raise_version(&mut transaction, id).await?;
        }
        transaction.commit().await?;
        Ok(Some(changed as usize))
    }

    pub async fn delete_document(&self, tenant: &str, name: &str, document: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let Some((id, version)) = lock_collection(&mut transaction, tenant, name).await? else {
            return Ok(false);
        };
        let statement =
            "update documents set removed = $2 where collection_id = $1 and id_hash = $3 and removed is null";
        let remove = sqlx::query(statement).bind(id).bind(version + 1).bind(digest(document));
        if remove.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        raise_version(&mut transaction, id).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// In order of the ids' hashes, starting at `from`.
    pub async fn documents(
        &self,
        tenant: &str,
        name: &str,
        from: &str,
        limit: usize,
    ) -> Result<Vec<StoredDocument>> {
        let statement = "select id, id_hash, fingerprint, origin, source from documents
            where collection_id = (select id from collections where tenant = $1 and name = $2)
                and removed is null and id_hash >= $3
            order by id_hash limit $4";
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(name)
            .bind(from)
            .bind(limit as i64)
            .fetch_all(&self.pool)
            .await?)
    }

    /// Every document version that is kept, and a collection version that the list is complete for.
    pub async fn catalog(&self, collection: Uuid) -> Result<Option<(i64, Vec<CatalogEntry>)>> {
        let version = sqlx::query_scalar("select version from collections where id = $1").bind(collection);
        let Some(version) = version.fetch_optional(&self.pool).await? else { return Ok(None) };
        let statement =
            "select source, added, removed from documents where collection_id = $1 order by added, id_hash";
        Ok(Some((version, sqlx::query_as(statement).bind(collection).fetch_all(&self.pool).await?)))
    }

    /// The texts that exist, by hash.
    pub async fn texts(&self, tenant: &str, hashes: &[&str]) -> Result<BTreeMap<String, String>> {
        let statement = "select hash, text from texts where tenant = $1 and hash = any ($2)";
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(hashes)
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .collect())
    }
}

/// In order of hash, so that two uploads of the same texts cannot deadlock.
async fn put_texts(connection: &mut PgConnection, tenant: &str, texts: BTreeMap<&str, &str>) -> Result<()> {
    let (hashes, texts): (Vec<&str>, Vec<&str>) = texts.into_iter().unzip();
    let statement =
        "insert into texts select $1, * from unnest($2::text[], $3::text[]) on conflict do nothing";
    sqlx::query(statement).bind(tenant).bind(hashes).bind(texts).execute(connection).await?;
    Ok(())
}

async fn lock_collection(
    connection: &mut PgConnection,
    tenant: &str,
    name: &str,
) -> Result<Option<(Uuid, i64)>> {
    let statement = "select id, version from collections where tenant = $1 and name = $2 for no key update";
    Ok(sqlx::query_as(statement).bind(tenant).bind(name).fetch_optional(connection).await?)
}

async fn raise_version(connection: &mut PgConnection, collection: Uuid) -> Result<()> {
    sqlx::query("update collections set version = version + 1 where id = $1")
        .bind(collection)
        .execute(connection)
        .await?;
    Ok(())
}

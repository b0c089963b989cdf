//! Collections and their versions.

use chrono::{DateTime, Utc};
use inquiro_documents::Metadata;
use inquiro_evidence::{Source, digest};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::jobs::Pin;
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Collection {
    pub name: String,
    pub version: i64,
    pub documents: i64,
    pub created_at: DateTime<Utc>,
}

/// One version of a document, and the versions of the collection that it is part of.
#[derive(sqlx::FromRow)]
pub struct CatalogEntry {
    #[sqlx(json)]
    pub source: Source,
    #[sqlx(json)]
    pub metadata: Metadata,
    pub part_of: Option<String>,
    pub added: i64,
    pub removed: Option<i64>,
}

pub enum Renaming {
    Done,
    Missing,
    NameTaken,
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

    /// Unfinished jobs have pinned it by its id, so they go on.
    pub async fn rename_collection(&self, tenant: &str, name: &str, new_name: &str) -> Result<Renaming> {
        let statement = "update collections set name = $3 where tenant = $1 and name = $2";
        match sqlx::query(statement).bind(tenant).bind(name).bind(new_name).execute(&self.pool).await {
            Ok(updated) if updated.rows_affected() == 0 => Ok(Renaming::Missing),
            Ok(_) => Ok(Renaming::Done),
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(Renaming::NameTaken),
            Err(error) => Err(error.into()),
        }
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

    /// Those that exist, as they are now.
    pub async fn pins(&self, tenant: &str, names: &[String]) -> Result<Vec<Pin>> {
        let statement =
            "select name, id, version from collections where tenant = $1 and name = any ($2) order by name";
        Ok(sqlx::query_as(statement).bind(tenant).bind(names).fetch_all(&self.pool).await?)
    }

    /// The first of `ids` that is neither a document of these collections nor a file that held some.
    pub async fn unknown_document(
        &self,
        tenant: &str,
        names: &[String],
        ids: &[String],
    ) -> Result<Option<String>> {
        let statement = "with own as (select id from collections where tenant = $1 and name = any ($2))
            select id from unnest($3::text[], $4::text[]) wanted (id, hash) where not exists (
                select from documents where collection_id in (select id from own) and removed is null and id_hash = hash
            ) and not exists (
                select from documents where collection_id in (select id from own) and removed is null and part_of_hash = hash
            ) limit 1";
        let select = sqlx::query_scalar(statement).bind(tenant).bind(names).bind(ids);
        Ok(select.bind(ids.iter().map(digest).collect::<Vec<_>>()).fetch_optional(&self.pool).await?)
    }

    /// It is gone from sight at once. A purge erases it when no unfinished job has it pinned.
    pub async fn delete_collection(&self, tenant: &str, name: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let Some((id, version)) = lock_collection(&mut transaction, tenant, name).await? else {
            return Ok(false);
        };
        let statement =
            "with removed as (update documents set removed = $2 where collection_id = $1 and removed is null),
                unsynced as (delete from syncs where collection_id = $1)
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

    /// Every document version that is kept, and a collection version that the list is complete for.
    pub async fn catalog(&self, collection: Uuid) -> Result<Option<(i64, Vec<CatalogEntry>)>> {
        let version = sqlx::query_scalar("select version from collections where id = $1").bind(collection);
        let Some(version) = version.fetch_optional(&self.pool).await? else { return Ok(None) };
        let statement = "select source, metadata, part_of, added, removed from documents where collection_id = $1 order by added, id_hash";
        Ok(Some((version, sqlx::query_as(statement).bind(collection).fetch_all(&self.pool).await?)))
    }
}

pub(crate) async fn lock_collection(
    connection: &mut PgConnection,
    tenant: &str,
    name: &str,
) -> Result<Option<(Uuid, i64)>> {
    let statement = "select id, version from collections where tenant = $1 and name = $2 for no key update";
    Ok(sqlx::query_as(statement).bind(tenant).bind(name).fetch_optional(connection).await?)
}

pub(crate) async fn raise_version(connection: &mut PgConnection, collection: Uuid) -> Result<()> {
    sqlx::query("update collections set version = version + 1 where id = $1")
        .bind(collection)
        .execute(connection)
        .await?;
    Ok(())
}

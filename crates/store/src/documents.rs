//! Reading and removing a collection's documents.

use inquiro_documents::Metadata;
use inquiro_evidence::{Source, digest};
use uuid::Uuid;

use crate::collections::{lock_collection, raise_version};
use crate::texts::Text;
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct StoredDocument {
    pub id: String,
    pub id_hash: String,
    /// What lists are in order of.
    pub sort_title: String,
    pub fingerprint: String,
    pub origin: Option<String>,
    pub part_of: Option<String>,
    #[sqlx(json)]
    pub source: Source,
    #[sqlx(json)]
    pub metadata: Metadata,
}

#[derive(sqlx::FromRow)]
pub struct WholeDocument {
    #[sqlx(flatten)]
    pub about: StoredDocument,
    #[sqlx(flatten)]
    pub text: Text,
    #[sqlx(json)]
    pub margins: Vec<String>,
}

/// A text, and what there is of the file that it was read from.
#[derive(sqlx::FromRow)]
pub struct Viewed {
    #[sqlx(json)]
    pub source: Source,
    #[sqlx(flatten)]
    pub text: Text,
    /// The version of a document that it was read from is still stored.
    pub has_document: bool,
    pub original_hash: Option<String>,
    /// The file's first kilobyte.
    pub original_head: Option<Vec<u8>>,
}

/// The current documents of tenant `$1`'s collection `$2`.
macro_rules! select_documents {
    ($more_columns:literal, $join:literal, $rest:literal) => {
        concat!(
            "select id, id_hash, lower(source ->> 'title') sort_title, fingerprint, origin, part_of, source, metadata",
            $more_columns,
            " from documents d ",
            $join,
            " where collection_id = (select id from collections where tenant = $1 and name = $2) and removed is null and ",
            $rest
        )
    };
}

impl Store {
    /// In order of title and then of the id's hash, starting at `from`. `words` must all be in its title, id or metadata.
    pub async fn documents(
        &self,
        tenant: &str,
        name: &str,
        words: &[&str],
        from: (&str, &str),
        limit: usize,
    ) -> Result<Vec<StoredDocument>> {
        let statement = select_documents!(
            "",
            "",
            "num_nulls(removed) = 1 and (lower(source ->> 'title'), id_hash) >= ($3, $4) and not exists (
                select from unnest($5::text[]) word where strpos(
                    lower(concat_ws(' ', source ->> 'title', id, (select string_agg(value, ' ') from jsonb_each_text(metadata)))),
                    lower(word)
                ) = 0
            )
            order by lower(source ->> 'title'), id_hash limit $6"
        );
        let select = sqlx::query_as(statement).bind(tenant).bind(name).bind(from.0).bind(from.1);
        Ok(select.bind(words).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    pub async fn document(&self, tenant: &str, name: &str, id: &str) -> Result<Option<WholeDocument>> {
        let statement = select_documents!(
            ", text, layout, margins",
            "join texts t on (t.tenant, t.hash) = (d.tenant, d.text_hash)",
            "id_hash = $3"
        );
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(name)
            .bind(digest(id))
            .fetch_optional(&self.pool)
            .await?)
    }

    /// The hash and length of the bytes that a document was made from, if they were kept.
    pub async fn original(&self, tenant: &str, name: &str, id: &str) -> Result<Option<(String, i64)>> {
        let statement = "select hash, sum(length(bytes)) from documents d join originals o on (o.tenant, o.hash) = (d.tenant, d.original_hash)
            where collection_id = (select id from collections where tenant = $1 and name = $2) and removed is null and id_hash = $3
            group by hash";
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(name)
            .bind(digest(id))
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn original_part(&self, tenant: &str, hash: &str, part: i32) -> Result<Option<Vec<u8>>> {
        let statement = "select bytes from originals where tenant = $1 and hash = $2 and part = $3";
        Ok(sqlx::query_scalar(statement)
            .bind(tenant)
            .bind(hash)
            .bind(part)
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn whole_original(&self, tenant: &str, hash: &str) -> Result<Option<Vec<u8>>> {
        let statement = "select bytes from originals where tenant = $1 and hash = $2 order by part";
        let parts: Vec<Vec<u8>> =
            sqlx::query_scalar(statement).bind(tenant).bind(hash).fetch_all(&self.pool).await?;
        Ok(parts.into_iter().reduce(|mut whole, part| {
            whole.extend(part);
            whole
        }))
    }

    pub async fn viewed_document(&self, tenant: &str, name: &str, id: &str) -> Result<Option<Viewed>> {
        let statement = select_documents!(
            ", text, layout, true has_document, original_hash, substring(o.bytes for 1024) original_head",
            "join texts t on (t.tenant, t.hash) = (d.tenant, d.text_hash)
            left join originals o on (o.tenant, o.hash, o.part) = (d.tenant, d.original_hash, 0)",
            "id_hash = $3"
        );
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(name)
            .bind(digest(id))
            .fetch_optional(&self.pool)
            .await?)
    }

    /// Two files can have one text, so the file is only that of the version which the job pinned.
    pub async fn viewed_source(&self, tenant: &str, job: Uuid, source_id: &str) -> Result<Option<Viewed>> {
        let statement = "select s.source, text, layout, d.added is not null has_document, original_hash,
                substring(o.bytes for 1024) original_head
            from sources s
            join jobs j on j.id = s.job_id
            join texts t on (t.tenant, t.hash) = (s.tenant, s.text_hash)
            left join lateral (
                select added, original_hash
                from documents d join jsonb_array_elements(j.setup -> 'collections') pin on pin ->> 'id' = collection_id::text
                where (d.tenant, d.text_hash, d.id) = (s.tenant, s.text_hash, s.source ->> 'document_id')
                    and added <= (pin ->> 'version')::bigint
                    and (removed is null or j.finished_at is null and (pin ->> 'version')::bigint < removed)
                order by original_hash nulls last limit 1
            ) d on true
            left join originals o on (o.tenant, o.hash, o.part) = (s.tenant, d.original_hash, 0)
            where s.tenant = $1 and job_id = $2 and s.id = $3";
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(job)
            .bind(source_id)
            .fetch_optional(&self.pool)
            .await?)
    }

    /// With the documents that were uploaded inside it.
    pub async fn delete_documents(&self, tenant: &str, name: &str, ids: &[String]) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let Some((id, version)) = lock_collection(&mut transaction, tenant, name).await? else {
            return Ok(0);
        };
        let statement = "update documents set removed = $2
            where collection_id = $1 and (id_hash = any ($3) or part_of_hash = any ($3)) and removed is null";
        let remove =
            sqlx::query(statement).bind(id).bind(version + 1).bind(Vec::from_iter(ids.iter().map(digest)));
        let removed = remove.execute(&mut *transaction).await?.rows_affected();
        if removed > 0 {
            raise_version(&mut transaction, id).await?;
            transaction.commit().await?;
        }
        Ok(removed)
    }
}

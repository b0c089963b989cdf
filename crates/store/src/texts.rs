//! The texts behind documents, pages and sources.

use std::collections::BTreeMap;

use inquiro_documents::{Content, Layout};
use inquiro_evidence::{Source, digest};
use sqlx::types::Json;
use uuid::Uuid;

use crate::jobs::Pin;
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Text {
    pub text: String,
    layout: Option<Json<Layout>>,
}

impl Text {
    /// It may have to parse the text, so it does not belong on an async thread.
    pub fn into_content(self) -> Content {
        match self.layout {
            Some(Json(layout)) => Content { text: self.text, layout },
            None => Content::of_markdown(self.text),
        }
    }

    pub(crate) fn layout(&self) -> Option<&Json<Layout>> {
        self.layout.as_ref()
    }
}

impl From<Content> for Text {
    fn from(Content { text, layout }: Content) -> Self {
        Self { text, layout: Some(Json(layout)) }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { text, layout: None }
    }
}

impl Store {
    /// Those that exist, by hash, from the first of `hashes` until they come to `bytes`.
    pub async fn texts(&self, tenant: &str, hashes: &[&str], bytes: usize) -> Result<BTreeMap<String, Text>> {
        let statement = "select hash, text, layout from (
                select hash, text, layout, sum(octet_length(text)) over (order by place) - octet_length(text) bytes_before
                from unnest($2::text[]) with ordinality wanted (hash, place) join texts using (hash) where tenant = $1
            ) found where bytes_before < $3";
        let select = sqlx::query_as(statement).bind(tenant).bind(hashes).bind(bytes as i64);
        let mut connection = self.pool.acquire().await?;
        let rows: Vec<(String, String, Option<Json<Layout>>)> = select.fetch_all(&mut *connection).await?;
        sqlx::Connection::shrink_buffers(&mut *connection);
        Ok(rows.into_iter().map(|(hash, text, layout)| (hash, Text { text, layout })).collect())
    }

    /// The hashes of the texts that the document with this id has in any of these versions of collections.
    pub async fn texts_of_document(&self, pins: &[Pin], id: &str) -> Result<Vec<String>> {
        let statement = "select text_hash from documents join unnest($1::uuid[], $2::bigint[]) pin (collection_id, version) using (collection_id)
            where id_hash = $3 and added <= version and coalesce(version < removed, true)";
        let (ids, versions): (Vec<Uuid>, Vec<i64>) = pins.iter().map(|pin| (pin.id, pin.version)).unzip();
        let select = sqlx::query_scalar(statement).bind(ids).bind(versions).bind(digest(id));
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// The hashes of the texts that a job read under the id or address of `source`.
    pub async fn texts_read_as(&self, job: Uuid, source: &Source) -> Result<Vec<String>> {
        let statement = "select text_hash from sources where job_id = $1 and (text_hash = $5 or source ->> 'is_snippet' = 'false'
            and (source ->> 'connector', coalesce(source ->> 'document_id', source ->> 'url')) is not distinct from ($2, coalesce($3, $4)))";
        let select =
            sqlx::query_scalar(statement).bind(job).bind(&source.connector).bind(&source.document_id);
        Ok(select.bind(&source.url).bind(&source.hash).fetch_all(&self.pool).await?)
    }
}

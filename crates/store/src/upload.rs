//! Storing an upload: a few documents at a time, and all in one transaction.

use inquiro_documents::{Document, Entry, Layout};
use inquiro_evidence::{Notice, Source, digest};
use serde_json::json;
use sqlx::types::Json;
use sqlx::{Connection, Postgres, Transaction};
use uuid::Uuid;

use crate::collections::raise_version;
use crate::{Result, Store};

const ORIGINAL_PART_BYTES: usize = 1 << 20;
/// Documents go to the database when this many, or this much text, are waiting.
pub const BATCH: (usize, usize) = (500, 1 << 20);

pub struct NewDocument {
    pub id: String,
    /// The digest of what was uploaded, by which a client knows that it need not send it again.
    pub fingerprint: String,
    /// The id of the uploaded file that held it.
    pub part_of: Option<String>,
    pub original_hash: Option<String>,
    pub source: Source,
    pub document: Document,
}

impl NewDocument {
    pub fn new(id: &str, url: Option<String>, fingerprint: String, document: Document) -> Self {
        let source = Source { url, document_id: Some(id.into()), ..document.source() };
        Self { id: id.into(), fingerprint, part_of: None, original_hash: None, source, document }
    }
}

/// A file, and what was read of it and of the files inside it.
pub struct NewFile {
    pub id: String,
    pub url: Option<String>,
    pub fingerprint: String,
    pub entries: Vec<Entry>,
}

/// Nothing is stored unless it is committed.
pub struct Upload<'a> {
    pub(crate) transaction: Transaction<'static, Postgres>,
    tenant: &'a str,
    origin: Option<&'a str>,
    collection: Uuid,
    pub(crate) version: i64,
    pub(crate) changed: u64,
    pub(crate) has_removed: bool,
}

impl Store {
    /// None if there is no such collection.
    pub async fn begin_upload<'a>(
        &self,
        tenant: &'a str,
        name: &str,
        origin: Option<&'a str>,
    ) -> Result<Option<Upload<'a>>> {
        match self.pins(tenant, &[name.to_owned()]).await?.pop() {
            Some(pin) => self.begin_upload_by_id(tenant, pin.id, origin).await,
            None => Ok(None),
        }
    }

    pub(crate) async fn begin_upload_by_id<'a>(
        &self,
        tenant: &'a str,
        collection: Uuid,
        origin: Option<&'a str>,
    ) -> Result<Option<Upload<'a>>> {
        let mut transaction = self.begin_storing(tenant).await?;
        // Two uploads of the same texts in another order would otherwise deadlock. A large text takes a while to prepare,
        // and Postgres's own compression would be most of the time of storing it.
        let take_turn = "select pg_advisory_xact_lock(hashtext('inquiro uploads'), hashtext($1)),
            set_config('idle_in_transaction_session_timeout', '60s', true),
            (select set_config(name, 'lz4', true) from pg_settings where name = 'default_toast_compression' and 'lz4' = any (enumvals))";
        sqlx::query(take_turn).bind(tenant).execute(&mut *transaction).await?;
        let lock = "select version from collections where id = $1 and name is not null for no key update";
        let found = sqlx::query_scalar(lock).bind(collection).fetch_optional(&mut *transaction).await?;
        Ok(found.map(|version: i64| Upload {
            transaction,
            tenant,
            origin,
            collection,
            version: version + 1,
            changed: 0,
            has_removed: false,
        }))
    }
}

impl Upload<'_> {
    /// Returns the warnings of the documents, each with its document's id.
    pub async fn put_files(&mut self, files: &[NewFile]) -> Result<Vec<(String, Notice)>> {
        let (mut warnings, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
        let (mut kept, mut unread) = (Vec::new(), Vec::new());
        for file in files {
            for Entry { id, parsed } in &file.entries {
                let Ok(parsed) = parsed else {
                    unread.push(id.as_str());
                    continue;
                };
                let original_hash = Some(self.put_original(parsed.original().await?).await?);
                let document = parsed.document().await?;
                warnings.extend(document.warnings.iter().map(|warning| (id.clone(), warning.clone())));
                bytes += document.content.text.len();
                let new = NewDocument::new(id, file.url.clone(), file.fingerprint.clone(), document);
                batch.push(NewDocument {
                    original_hash,
                    part_of: (*id != file.id).then(|| file.id.clone()),
                    ..new
                });
                kept.push(id.as_str());
                if batch.len() >= BATCH.0 || bytes >= BATCH.1 {
                    self.put(std::mem::take(&mut batch)).await?;
                    bytes = 0;
                }
            }
        }
        self.put(batch).await?;
        // A member that cannot be read now keeps its earlier version, and so does all that was inside it.
        let is_whole = |file: &&NewFile| file.entries.iter().any(|entry| entry.parsed.is_ok());
        let ids: Vec<&str> = files.iter().filter(is_whole).map(|file| file.id.as_str()).collect();
        self.remove_other_parts(&ids, &kept, &unread).await?;
        Ok(warnings)
    }

    /// Returns their hash, which a document that is put later must name.
    async fn put_original(&mut self, bytes: Vec<u8>) -> Result<String> {
        let hash = digest(&bytes);
        for (part, bytes) in (0_i32..).zip(bytes.chunks(ORIGINAL_PART_BYTES)) {
            let insert = sqlx::query("insert into originals values ($1, $2, $3, $4) on conflict do nothing");
            let insert = insert.bind(self.tenant).bind(&hash).bind(part).bind(bytes);
            if insert.execute(&mut *self.transaction).await?.rows_affected() == 0 {
                break;
            }
        }
        Ok(hash)
    }

    /// Each takes the place of its earlier version. No id may come twice in one upload.
    pub async fn put(&mut self, documents: Vec<NewDocument>) -> Result<()> {
        let row =
            |NewDocument { id, fingerprint, part_of, original_hash, source, document }: &NewDocument| {
                json!({
                    "id": id, "id_hash": digest(id), "fingerprint": fingerprint, "source": source,
                    "margins": document.margins, "metadata": document.metadata, "original_hash": original_hash,
                    "part_of": part_of, "part_of_hash": part_of.as_ref().map(digest),
                })
            };
        let rows = Json(documents.iter().map(row).collect::<Vec<_>>());
        let hashes: Vec<&str> = documents.iter().map(|new| new.source.hash.as_str()).collect();
        let contents = || documents.iter().map(|new| &new.document.content);
        let texts: Vec<&str> = contents().map(|content| content.text.as_str()).collect();
        let layouts: Vec<String> =
            contents().map(|content| encode(&content.layout)).collect::<Result<_>>()?;
        let statement = "insert into texts select $1, hash, text, layout::json
            from unnest($2::text[], $3::text[], $4::text[]) new (hash, text, layout) on conflict do nothing";
        let insert = sqlx::query(statement).bind(self.tenant).bind(hashes).bind(texts).bind(layouts);
        // The query has its own copy.
        drop(documents);
        insert.execute(&mut *self.transaction).await?;
        self.transaction.shrink_buffers();
        let statement = "with new as (
                select new.*, old.added old_added from jsonb_to_recordset($3) new (
                    id text, id_hash text, fingerprint text, source jsonb, margins jsonb, metadata jsonb,
                    original_hash text, part_of text, part_of_hash text
                )
                left join lateral (
                    select * from documents where collection_id = $1 and id_hash = new.id_hash and removed is null limit 1
                ) old on true
                where (old.fingerprint, old.source, old.metadata, old.original_hash, old.part_of, old.origin) is distinct from
                    (new.fingerprint, new.source, new.metadata, new.original_hash, new.part_of, $5)
            ), replaced as (
                update documents set removed = $2
                where collection_id = $1 and removed is null and id_hash = any (array(select id_hash from new where old_added is not null))
            )
            insert into documents (
                collection_id, tenant, id, id_hash, added, fingerprint, origin, text_hash, source,
                margins, metadata, original_hash, part_of, part_of_hash
            )
            select $1, $4, id, id_hash, $2, fingerprint, $5, source ->> 'hash', source,
                margins, metadata, original_hash, part_of, part_of_hash
            from new";
        // A plan that was made while the table was small would read all of it for each later document.
        let insert =
            sqlx::query(statement).persistent(false).bind(self.collection).bind(self.version).bind(rows);
        self.changed +=
            insert.bind(self.tenant).bind(self.origin).execute(&mut *self.transaction).await?.rows_affected();
        Ok(())
    }

    /// Removes what earlier versions of these files held, but for the ids in `kept` and all that is at or under those in `unread`.
    async fn remove_other_parts(&mut self, files: &[&str], kept: &[&str], unread: &[&str]) -> Result<()> {
        let statement = "update documents set removed = $2
            where collection_id = $1 and part_of_hash = any ($3) and removed is null
                and not exists (select from unnest($4::text[]) kept where kept = id)
                and not exists (select from unnest($5::text[]) unread where starts_with(id || '/', unread || '/'))";
        let files: Vec<String> = files.iter().map(digest).collect();
        let remove = sqlx::query(statement).persistent(false).bind(self.collection).bind(self.version);
        let remove = remove.bind(files).bind(kept).bind(unread);
        self.has_removed |= remove.execute(&mut *self.transaction).await?.rows_affected() > 0;
        Ok(())
    }

    /// Returns how many documents were new or changed.
    pub async fn commit(mut self) -> Result<usize> {
        if self.changed > 0 || self.has_removed {
            raise_version(&mut self.transaction, self.collection).await?;
        }
        self.transaction.commit().await?;
        Ok(self.changed as usize)
    }
}

fn encode(layout: &Layout) -> Result<String> {
    Ok(serde_json::to_string(layout).map_err(|error| sqlx::Error::Encode(error.into()))?)
}

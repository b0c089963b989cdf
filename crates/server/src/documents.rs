//! The documents of a collection.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::{
    CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::NaiveDate;
use futures::stream;
use inquiro_documents::Metadata;
use inquiro_evidence::Notice;
use inquiro_store::documents::{StoredDocument, WholeDocument};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Shared;
use crate::access::Tenant;
use crate::collections::find;
use crate::input::Fields;
use crate::page::{Page, Paging};
use crate::problem::Problem;

const MAX_FILTER_WORDS: usize = 32;

#[derive(Serialize, ToSchema)]
pub struct Document {
    id: String,
    title: String,
    url: Option<String>,
    published: Option<NaiveDate>,
    /// The SHA-256 of the file or text that was uploaded.
    sha256: String,
    /// The label that it was uploaded with.
    origin: Option<String>,
    /// The id of the archive, mailbox or message that it was uploaded in.
    part_of: Option<String>,
    /// What it says of itself, and what was attached to it.
    #[schema(value_type = Object)]
    metadata: Metadata,
    /// What of its file was not read, or may have been misread.
    warnings: Vec<Notice>,
}

impl From<StoredDocument> for Document {
    fn from(
        StoredDocument { id, fingerprint, origin, part_of, source, metadata, .. }: StoredDocument,
    ) -> Self {
        let (title, url, published, warnings) = (source.title, source.url, source.published, source.warnings);
        Self { id, title, url, published, sha256: fingerprint, origin, part_of, metadata, warnings }
    }
}

#[derive(Serialize, ToSchema)]
pub struct DocumentText {
    #[serde(flatten)]
    about: Document,
    /// Markdown. Offsets into it count Unicode code points.
    text: String,
    /// Empty for a format that has none.
    pages: Vec<DocumentPage>,
    outline: Vec<Heading>,
}

#[derive(Serialize, ToSchema)]
struct DocumentPage {
    page: u32,
    start: usize,
    end: usize,
    /// Its running headers, footers and page number, which are not in the text.
    margins: String,
}

#[derive(Serialize, ToSchema)]
struct Heading {
    heading: String,
    level: u8,
    start: usize,
    page: Option<u32>,
}

impl From<WholeDocument> for DocumentText {
    fn from(WholeDocument { about, text, margins }: WholeDocument) -> Self {
        let (content, mut margins) = (text.into_content(), margins.into_iter());
        let page = |own: inquiro_documents::Page| {
            let margins = margins.next().unwrap_or_default();
            DocumentPage { page: own.number, start: own.chars.start, end: own.chars.end, margins }
        };
        let heading = |inquiro_documents::Heading { text, level, start, page }| Heading {
            heading: text,
            level,
            start,
            page,
        };
        let (pages, outline) = (
            content.pages().into_iter().map(page).collect(),
            content.outline().into_iter().map(heading).collect(),
        );
        Self { about: about.into(), text: content.text, pages, outline }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DocumentFilter {
    /// Only those that have each of these words in their title, id or metadata, in any case.
    q: Option<String>,
}

pub fn no_document(id: &str, name: &str) -> Problem {
    Problem::not_found(format!("document `{id}` in `{name}`"))
}

/// List a collection's documents
#[utoipa::path(get, path = "/v1/collections/{name}/documents", tag = "collections", params(("name" = String, Path), DocumentFilter, Paging),
    responses((status = 200, description = "A page of documents, by title", body = Page<Document>)))]
pub async fn list_documents(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Query(filter): Query<DocumentFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Document>>, Problem> {
    find(&api, &tenant, &name).await?;
    let words: Vec<&str> = filter.q.iter().flat_map(|words| words.split_whitespace()).collect();
    if words.len() > MAX_FILTER_WORDS {
        return Err(Problem::invalid(format!("`q` has over {MAX_FILTER_WORDS} words")));
    }
    let Cursor(title, id_hash) = paging.cursor()?.unwrap_or_default();
    let rows =
        api.engine.store.documents(&tenant, &name, &words, (&title, &id_hash), paging.rows_wanted()?).await?;
    let cursor = |_: &_, next: &StoredDocument| {
        format!("{}.{}", URL_SAFE_NO_PAD.encode(&next.sort_title), next.id_hash)
    };
    paging.page(rows, cursor, Into::into).map(Json)
}

#[derive(Default)]
struct Cursor(String, String);

impl std::str::FromStr for Cursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (title, id_hash) = text.split_once('.').ok_or(())?;
        let title = URL_SAFE_NO_PAD.decode(title).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        Ok(Self(title.ok_or(())?, id_hash.into()))
    }
}

/// Read a document's text, pages and outline
#[utoipa::path(get, path = "/v1/collections/{name}/documents/{id}", tag = "collections",
    params(("name" = String, Path), ("id" = String, Path)), responses((status = 200, description = "The document", body = DocumentText)))]
pub async fn get_document(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path((name, id)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let found =
        api.engine.store.document(&tenant, &name, &id).await?.ok_or_else(|| no_document(&id, &name))?;
    tokio::task::spawn_blocking(|| Json(DocumentText::from(found)).into_response())
        .await
        .map_err(Problem::internal)
}

/// Download the file that a document was made from
///
/// 404 for a document that was posted as text, or stored by a version that kept no originals.
#[utoipa::path(get, path = "/v1/collections/{name}/documents/{id}/original", tag = "collections",
    params(("name" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "Its bytes", content((String = "application/octet-stream")))))]
pub async fn get_original(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path((name, id)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let found = api.engine.store.original(&tenant, &name, &id).await?;
    let (hash, length) =
        found.ok_or_else(|| Problem::not_found(format!("original of a document `{id}` in `{name}`")))?;
    let parts = stream::try_unfold((api, tenant, hash, 0), async |(api, tenant, hash, part)| {
        let bytes = api.engine.store.original_part(&tenant, &hash, part).await;
        bytes.map(|bytes| Some((bytes?, (api, tenant, hash, part + 1))))
    });
    let file_name: String = id
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .chars()
        .rev()
        .take(200)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect();
    let encoded = url::form_urlencoded::byte_serialize(file_name.as_bytes()).collect::<String>();
    // Whatever it holds, a browser only saves it.
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (
            CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", encoded.replace('+', "%20").replace('*', "%2A")),
        ),
        (CONTENT_LENGTH, length.to_string()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (CONTENT_SECURITY_POLICY, "sandbox".into()),
    ];
    Ok((headers, Body::from_stream(parts)).into_response())
}

/// A file's id is its path, so the two routes share one that takes slashes. An id that itself ends in `/original`
/// is told apart by its encoded slash.
pub async fn get_document_or_original(
    api: Shared,
    tenant: Tenant,
    Path((name, id)): Path<(String, String)>,
    uri: Uri,
) -> Result<Response, Problem> {
    match id.strip_suffix("/original").filter(|_| uri.path().ends_with("/original")) {
        Some(id) => get_original(api, tenant, Path((name, id.to_owned()))).await,
        None => get_document(api, tenant, Path((name, id))).await,
    }
}

/// Remove a document
///
/// The id of an archive, mailbox or message also removes the documents that were in it.
#[utoipa::path(delete, path = "/v1/collections/{name}/documents/{id}", tag = "collections",
    params(("name" = String, Path), ("id" = String, Path)), responses((status = 204, description = "It is gone")))]
pub async fn delete_document(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path((name, id)): Path<(String, String)>,
) -> Result<StatusCode, Problem> {
    let was_there = api.engine.store.delete_documents(&tenant, &name, std::slice::from_ref(&id)).await? > 0;
    api.engine.erase_removed(&tenant).await?;
    was_there.then_some(StatusCode::NO_CONTENT).ok_or_else(|| no_document(&id, &name))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Removal {
    /// One that the collection does not have is passed over.
    ids: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Removed {
    /// How many documents were removed, with those inside archives.
    removed: u64,
}

/// Remove many documents at once
#[utoipa::path(post, path = "/v1/collections/{name}/remove", tag = "collections", params(("name" = String, Path)),
    request_body = Removal, responses((status = 200, description = "They are gone", body = Removed)))]
pub async fn remove_documents(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Fields(Removal { ids }): Fields<Removal>,
) -> Result<Json<Removed>, Problem> {
    find(&api, &tenant, &name).await?;
    let removed = api.engine.store.delete_documents(&tenant, &name, &ids).await?;
    api.engine.erase_removed(&tenant).await?;
    Ok(Json(Removed { removed }))
}

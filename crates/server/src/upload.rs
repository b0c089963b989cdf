//! Adding documents to a collection, as JSON, JSON Lines or files.

use axum::Json;
use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use inquiro_core::evidence::Source;
use inquiro_core::text::{one_line, shorten};
use inquiro_core::{Notice, digest};
use inquiro_sources::document::{self, Document};
use inquiro_store::collections::NewDocument;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::access::Tenant;
use crate::collections::{self, no_collection};
use crate::problem::Problem;
use crate::{Api, Shared, input};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DocumentInput {
    /// It replaces an earlier document with this id. Default: derived from the text.
    id: Option<String>,
    title: Option<String>,
    /// Markdown or plain text.
    text: String,
    url: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Origin {
    /// A label for where the documents came from, by which a client can tell its own from others.
    origin: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Upload {
    /// The ids of the documents that the collection now holds from this request.
    ids: Vec<String>,
    /// How many of them are new or changed.
    changed: usize,
    /// The files that could not be read. They do not stop the rest.
    failed: Vec<FailedFile>,
}

#[derive(Serialize, ToSchema)]
struct FailedFile {
    id: String,
    #[serde(flatten)]
    reason: Notice,
}

/// Add documents
///
/// Any job submitted after the reply finds them. A file's id is its name in the form, which may be a path.
/// JSON with a fault stores nothing. When no file can be read, the reply is 422.
#[utoipa::path(post, path = "/v1/collections/{name}/documents", tag = "collections", params(("name" = String, Path), Origin),
    request_body(content((DocumentInput = "application/json"), (String = "application/x-ndjson"), (Object = "multipart/form-data"))),
    responses((status = 200, description = "What was stored", body = Upload)))]
pub async fn add_documents(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Query(Origin { origin }): Query<Origin>,
    request: Request,
) -> Result<Json<Upload>, Problem> {
    collections::find(&api, &tenant, &name).await?;
    let media_type = request
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|kind| kind.to_str().ok())
        .unwrap_or_default()
        .to_lowercase();
    let (documents, failed) = if media_type.starts_with("multipart/") {
        read_files(&api, request).await?
    } else {
        let text = input::read_text(request.into_body(), "the upload", api.limits.upload_bytes).await?;
        (read_json(&text, media_type.contains("ndjson") || media_type.contains("jsonl"))?, vec![])
    };
    if documents.is_empty() {
        let reasons: Vec<&str> = failed.iter().map(|file| file.reason.message.as_str()).collect();
        return Err(match reasons.as_slice() {
            [] => Problem::invalid("the request holds no documents"),
            _ => Notice::new("unreadable_file", reasons.join("; ")).into(),
        });
    }
    let changed = api.engine.store.put_documents(&tenant, &name, origin.as_deref(), &documents).await?;
    let changed = changed.ok_or_else(|| no_collection(&name))?;
    api.engine.store.purge_all(Some(&tenant)).await?;
    Ok(Json(Upload { ids: documents.into_iter().map(|document| document.id).collect(), changed, failed }))
}

fn read_json(text: &str, is_lines: bool) -> Result<Vec<NewDocument>, Problem> {
    if is_lines {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let read = |(n, line)| {
            input::parse_json(line).and_then(of_json).map_err(|problem| problem.at(format!("line {n}")))
        };
        return lines.map(read).collect();
    }
    match input::parse_json(text)? {
        Value::Array(items) => (1..)
            .zip(items)
            .map(|(n, item)| of_json(item).map_err(|problem| problem.at(format!("item {n}"))))
            .collect(),
        single => Ok(vec![of_json(single)?]),
    }
}

fn of_json(mut json: Value) -> Result<NewDocument, Problem> {
    // Exports from spreadsheets and databases number their rows.
    if let Some(id) = json.get_mut("id").filter(|id| id.is_number()) {
        *id = id.to_string().into();
    }
    let DocumentInput { id, title, text, url } = input::typed(json)?;
    input::refuse_nul(&serde_json::json!({"id": id, "url": url}))?;
    let fingerprint = digest(&text);
    let fallback_title = id.clone().unwrap_or_else(|| shorten(&text, 60));
    let document = Document::new(&text, title.as_deref(), &fallback_title)
        .map_err(|error| Problem::invalid(error.to_string()))?;
    let id = id.filter(|id| !id.is_empty()).unwrap_or_else(|| fingerprint[..16].to_owned());
    Ok(stored(id, url, fingerprint, document))
}

fn stored(id: String, url: Option<String>, fingerprint: String, document: Document) -> NewDocument {
    let source = Source { url, document_id: Some(id.clone()), ..document.source() };
    NewDocument { id, fingerprint, source, text: document.text }
}

async fn read_files(api: &Api, request: Request) -> Result<(Vec<NewDocument>, Vec<FailedFile>), Problem> {
    let broken = |detail: String| Problem::new(StatusCode::BAD_REQUEST, "invalid_form", detail);
    let unreadable = |error: MultipartError| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Problem::too_large("the upload", api.limits.upload_bytes),
        _ => broken(error.body_text()),
    };
    let mut form = Multipart::from_request(request, &()).await.map_err(|error| broken(error.body_text()))?;
    let mut files = Vec::new();
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        let Some(id) = field.file_name().map(|name| name.replace('\0', "")) else {
            return Err(Problem::invalid(format!(
                "the part `{}` has no file name",
                one_line(field.name().unwrap_or_default())
            )));
        };
        files.push((id, Vec::from(field.bytes().await.map_err(unreadable)?)));
    }
    let read = async |(id, bytes): (String, Vec<u8>)| {
        let fingerprint = digest(&bytes);
        let document =
            async { api.engine.outside.extractor.extract(document::Origin::of_file(&id)?, bytes).await }
                .await;
        match document {
            Ok(document) => Ok(stored(id, None, fingerprint, document)),
            Err(error) => {
                Err(FailedFile { reason: Notice::new("unreadable_file", format!("{id}: {error}")), id })
            }
        }
    };
    let (mut documents, mut failed) = (Vec::new(), Vec::new());
    for result in futures::future::join_all(files.into_iter().map(read)).await {
        result.map_or_else(|file| failed.push(file), |document| documents.push(document));
    }
    Ok((documents, failed))
}

//! Adding documents to a collection, as JSON, JSON Lines or files.

mod files;
mod json;

use axum::Json;
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use inquiro_evidence::Notice;
use inquiro_store::upload as stored;
use inquiro_workflow::limits::check_label;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::Tenant;
use crate::collections::{self, no_collection};
use crate::problem::Problem;
use crate::{Api, Shared, input};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Origin {
    /// A label for where the documents came from, by which a client can tell its own from others.
    origin: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Upload {
    /// The ids of the documents that the collection now holds from this request.
    ids: Vec<String>,
    /// How many of them are new or changed.
    changed: usize,
    /// The files that could not be read. They do not stop the rest.
    failed: Vec<FailedFile>,
    /// What of the stored files was not read, or may have been misread.
    warnings: Vec<FailedFile>,
}

#[derive(Serialize, ToSchema)]
pub struct FailedFile {
    id: String,
    #[serde(flatten)]
    reason: Notice,
}

impl FailedFile {
    pub fn new(id: &str, code: &str, cause: impl std::fmt::Display) -> Self {
        let name = inquiro_text::shorten(id, 500);
        Self { id: id.into(), reason: Notice::new(code, format!("{name}: {cause}")) }
    }
}

/// Add documents
///
/// Any job submitted after the reply finds them. A file's id is its name in the form, which may be a path.
/// Each file in an archive, mailbox or message is a document of its own.
/// JSON with a fault stores nothing. When no file can be read, the reply is 422.
#[utoipa::path(post, path = "/v1/collections/{name}/documents", tag = "collections", params(("name" = String, Path), Origin),
    request_body(content((json::DocumentInput = "application/json"), (String = "application/x-ndjson"), (Object = "multipart/form-data"))),
    responses((status = 200, description = "What was stored", body = Upload)))]
pub async fn add_documents(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Query(Origin { origin }): Query<Origin>,
    request: Request,
) -> Result<Json<Upload>, Problem> {
    collections::find(&api, &tenant, &name).await?;
    check_label("`origin`", origin.as_deref().unwrap_or_default())?;
    let media_type = request.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let media_type = media_type.unwrap_or_default().to_lowercase();
    let target = Target { api: &api, tenant: &tenant, collection: &name, origin: origin.as_deref() };
    let upload = if media_type.starts_with("multipart/") {
        files::add(&target, request).await?
    } else {
        let text = input::read_text(request.into_body(), "the upload", api.limits.upload_bytes).await?;
        json::add(&target, text, media_type.contains("ndjson") || media_type.contains("jsonl")).await?
    };
    api.engine.store.purge_all(Some(&tenant)).await?;
    api.engine.clone().prepare_search(tenant, name);
    Ok(Json(upload))
}

struct Target<'a> {
    api: &'a Api,
    tenant: &'a str,
    collection: &'a str,
    origin: Option<&'a str>,
}

impl Target<'_> {
    async fn begin(&self) -> Result<stored::Upload<'_>, Problem> {
        let upload = self.api.engine.store.begin_upload(self.tenant, self.collection, self.origin).await?;
        upload.ok_or_else(|| no_collection(self.collection))
    }

    fn admit(&self, documents: usize) -> Result<(), Problem> {
        let limit = self.api.limits.upload_documents;
        let message =
            format!("the upload holds over {limit} documents, the limit of INQUIRO_MAX_UPLOAD_DOCUMENTS");
        if documents > limit {
            Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message))
        } else {
            Ok(())
        }
    }
}

fn no_documents() -> Problem {
    Problem::invalid("the request holds no documents")
}

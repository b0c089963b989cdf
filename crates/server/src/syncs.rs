//! Collections that keep themselves current.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use inquiro_evidence::Notice;
use inquiro_store::syncs::SyncState;
use inquiro_workflow::Timestamp;
use inquiro_workflow::sync::{Interval, SyncKind, SyncSettings};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Shared;
use crate::access::Tenant;
use crate::collections::{self, Collection};
use crate::problem::Problem;
use crate::upload::FailedFile;

/// While a sync runs, the counts are those so far.
#[derive(Serialize, ToSchema)]
pub struct SyncStatus {
    kind: SyncKind,
    url: String,
    every: Option<Interval>,
    credentials: Option<String>,
    /// `queued`, `running`, `completed` or `failed`.
    status: String,
    /// When the last one ended.
    at: Option<Timestamp>,
    next_at: Option<Timestamp>,
    /// Pages or objects that it knows of.
    listed: i64,
    checked: i64,
    added: i64,
    changed: i64,
    removed: i64,
    /// How many could not be fetched or read. Each keeps the document that it had.
    failures: i64,
    /// The first 1,000 of them, or 10 in a list of collections.
    failed: Vec<FailedFile>,
    /// Why it failed as a whole. It then removed nothing.
    error: Option<Notice>,
}

impl From<SyncState> for SyncStatus {
    fn from(state: SyncState) -> Self {
        let SyncState { status, added, changed, removed, listed, checked, failures, .. } = state;
        let SyncSettings { kind, url, every, credentials } = state.settings;
        Self {
            kind,
            url,
            every,
            credentials,
            status,
            at: state.ended_at.map(Timestamp),
            next_at: state.next_at.map(Timestamp),
            listed,
            checked,
            added,
            changed,
            removed,
            failures,
            failed: state.failed.iter().map(|(id, why)| FailedFile::new(id, &why.code, why)).collect(),
            error: state.error.map(|error| error.0),
        }
    }
}

/// Sync a collection now
///
/// If a sync is running, another follows it. 409 for a collection that has no `sync`.
#[utoipa::path(post, path = "/v1/collections/{name}/sync", tag = "collections", params(("name" = String, Path)),
    responses((status = 202, description = "A sync is queued", body = Collection)))]
pub async fn sync_collection(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<(StatusCode, Json<Collection>), Problem> {
    let has_sync = api.engine.store.request_sync(&tenant, &name).await?;
    let collection = collections::describe(&api, &tenant, &name).await?;
    let no_sync = || Problem::new(StatusCode::CONFLICT, "no_sync", format!("`{name}` has no `sync`"));
    has_sync.then_some((StatusCode::ACCEPTED, Json(collection))).ok_or_else(no_sync)
}

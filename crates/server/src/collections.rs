//! What a job can search: collections, and the providers of web search.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use inquiro_store::collections::{self as stored, Renaming};
use inquiro_workflow::Timestamp;
use inquiro_workflow::limits::check_name;
use inquiro_workflow::sync::SyncSettings;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::access::{Identity, Tenant};
use crate::input::Fields;
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::syncs::SyncStatus;
use crate::{AccessRole, Api, Shared};

const MAX_FAILED: i64 = 1000;
const MAX_FAILED_IN_LIST: i64 = 10;

pub fn routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(list_collections))
        .routes(routes!(put_collection, get_collection, delete_collection))
        .routes(routes!(rename_collection))
        .routes(routes!(get_search_providers))
}

/// An `Option` would be described as "or null", and some generated clients then fail when it is left out.
pub fn document_optional_body(spec: &mut utoipa::openapi::OpenApi) {
    let put = spec.paths.paths.get_mut("/v1/collections/{name}").and_then(|path| path.put.as_mut());
    if let Some(utoipa::openapi::RefOr::T(body)) = put.and_then(|put| put.request_body.as_mut()) {
        body.required = None;
    }
}

#[derive(Serialize, ToSchema)]
pub struct Collection {
    name: String,
    /// Raised by each change. A job searches the version that it was submitted at.
    version: i64,
    /// How many it holds.
    documents: i64,
    created_at: Timestamp,
    /// In documents. Only when one collection is read, and this node is building its index. Searches wait for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    indexing: Option<Count>,
    /// In passages that can be found by meaning. Only when one collection is read, and this node has started on its vectors.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    embedding: Option<Count>,
    /// Null unless it keeps itself current.
    sync: Option<SyncStatus>,
}

#[derive(Serialize, ToSchema)]
struct Count {
    done: usize,
    total: usize,
}

impl From<stored::Collection> for Collection {
    fn from(stored::Collection { name, version, documents, created_at }: stored::Collection) -> Self {
        Self {
            name,
            version,
            documents,
            created_at: Timestamp(created_at),
            indexing: None,
            embedding: None,
            sync: None,
        }
    }
}

pub fn no_collection(name: &str) -> Problem {
    Problem::not_found(format!("collection named `{name}`"))
}

pub async fn find(api: &Api, tenant: &str, name: &str) -> Result<Collection, Problem> {
    api.engine.store.collection(tenant, name).await?.map(Into::into).ok_or_else(|| no_collection(name))
}

/// With its sync.
pub async fn describe(api: &Api, tenant: &str, name: &str) -> Result<Collection, Problem> {
    let sync = api.engine.store.sync_states(tenant, &[name], MAX_FAILED).await?.pop().map(Into::into);
    Ok(Collection { sync, ..find(api, tenant, name).await? })
}

/// List collections by name
#[utoipa::path(get, path = "/v1/collections", tag = "collections", params(Paging),
    responses((status = 200, description = "A page of collections", body = Page<Collection>)))]
pub async fn list_collections(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Collection>>, Problem> {
    let from: String = paging.cursor()?.unwrap_or_default();
    let rows = api.engine.store.collections(&tenant, &from, paging.rows_wanted()?).await?;
    let names = Vec::from_iter(rows.iter().map(|row| row.name.as_str()));
    let mut syncs = api.engine.store.sync_states(&tenant, &names, MAX_FAILED_IN_LIST).await?;
    let with_sync = |row: stored::Collection| {
        let sync = syncs.extract_if(.., |sync| sync.name == row.name).next().map(Into::into);
        Collection { sync, ..row.into() }
    };
    paging.page(rows, |_, next| next.name.clone(), with_sync).map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CollectionSettings {
    /// Only for an admin. New settings start a sync. Null ends syncing, and keeps the documents. Left out, it stays as it is.
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<SyncSettings>)]
    sync: Option<Option<SyncSettings>>,
}

fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<SyncSettings>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// Create a collection unless it exists, and set what it is synced with
#[utoipa::path(put, path = "/v1/collections/{name}", tag = "collections", params(("name" = String, Path)),
    request_body = CollectionSettings,
    responses((status = 201, description = "It is new", body = Collection), (status = 200, description = "It existed", body = Collection)))]
pub async fn put_collection(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Extension(identity): Extension<Identity>,
    Fields(CollectionSettings { sync }): Fields<CollectionSettings>,
) -> Result<(StatusCode, Json<Collection>), Problem> {
    check_name("a collection's name", &name)?;
    // A sync uses secrets and erases documents.
    sync.iter().try_for_each(|_| identity.role.require(AccessRole::Admin))?;
    sync.iter().flatten().try_for_each(|settings| api.engine.check_sync(&tenant, settings))?;
    let is_new = api.engine.store.create_collection(&tenant, &name).await?;
    if let Some(settings) = sync {
        api.engine.store.set_sync(&tenant, &name, settings.as_ref()).await?;
    }
    Ok((
        if is_new { StatusCode::CREATED } else { StatusCode::OK },
        Json(describe(&api, &tenant, &name).await?),
    ))
}

/// Read a collection
#[utoipa::path(get, path = "/v1/collections/{name}", tag = "collections", params(("name" = String, Path)),
    responses((status = 200, description = "The collection", body = Collection)))]
pub async fn get_collection(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<Json<Collection>, Problem> {
    let own = api.engine.preparation(&tenant, &name).await?;
    let [indexing, embedding] =
        [own.indexed, own.embedded].map(|own| own.map(|(done, total)| Count { done, total }));
    Ok(Json(Collection { indexing, embedding, ..describe(&api, &tenant, &name).await? }))
}

/// Delete a collection
///
/// Its documents are erased as soon as no unfinished job uses it. Jobs keep the sources that they read.
#[utoipa::path(delete, path = "/v1/collections/{name}", tag = "collections", params(("name" = String, Path)),
    responses((status = 204, description = "It is gone")))]
pub async fn delete_collection(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<StatusCode, Problem> {
    let was_there = api.engine.store.delete_collection(&tenant, &name).await?;
    api.engine.erase_removed(&tenant).await?;
    was_there.then_some(StatusCode::NO_CONTENT).ok_or_else(|| no_collection(&name))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewName {
    #[serde(default)]
    #[schema(required = true, min_length = 1, max_length = 100)]
    name: String,
}

/// Rename a collection
///
/// Jobs keep it, and so do their reruns and follow-ups. A request that has the old name no longer finds it. 409 if the name is taken.
#[utoipa::path(post, path = "/v1/collections/{name}/rename", tag = "collections", params(("name" = String, Path)),
    request_body = NewName, responses((status = 200, description = "The collection", body = Collection)))]
pub async fn rename_collection(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Fields(NewName { name: new_name }): Fields<NewName>,
) -> Result<Json<Collection>, Problem> {
    find(&api, &tenant, &name).await?;
    check_name("a collection's name", &new_name)?;
    match api.engine.store.rename_collection(&tenant, &name, &new_name).await? {
        Renaming::Done => describe(&api, &tenant, &new_name).await.map(Json),
        Renaming::Missing => Err(no_collection(&name)),
        Renaming::NameTaken => Err(Problem::new(
            StatusCode::CONFLICT,
            "name_taken",
            format!("there is already a collection named `{new_name}`"),
        )),
    }
}

#[derive(Serialize, ToSchema)]
pub struct SearchProviders {
    /// The service refuses web sources and pages, so a job must name collections.
    is_offline: bool,
    /// The names that `sources.web` may hold.
    available: Vec<String>,
    /// What a job that names no source searches.
    defaults: Vec<String>,
    /// The names that `sources.connectors` may hold.
    connectors: Vec<String>,
    /// The names that `sync.credentials` may hold.
    credentials: Vec<String>,
}

/// Read which providers of web search a job can use
#[utoipa::path(get, path = "/v1/search-providers", tag = "jobs",
    responses((status = 200, description = "The providers", body = SearchProviders)))]
pub async fn get_search_providers(State(api): Shared, Tenant(tenant): Tenant) -> Json<SearchProviders> {
    let web = &api.engine.clients.web;
    let is_offline = web.is_offline;
    Json(SearchProviders {
        is_offline,
        connectors: api
            .engine
            .clients
            .connectors
            .all_granted(&tenant)
            .map(|(name, _)| name.clone())
            .collect(),
        credentials: api
            .engine
            .clients
            .secrets
            .all_granted(&tenant)
            .map(|secret| secret.name.clone())
            .collect(),
        available: web.providers.keys().filter(|_| !is_offline).map(ToString::to_string).collect(),
        defaults: web.defaults().iter().filter(|_| !is_offline).map(ToString::to_string).collect(),
    })
}

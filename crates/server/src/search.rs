//! Search over collections.

use axum::Json;
use axum::extract::State;
use inquiro_workflow::request::{Conditions, Sources};
use serde::{Deserialize, Serialize};
use tracing::Instrument;
use utoipa::ToSchema;

use crate::Shared;
use crate::access::Tenant;
use crate::input::Fields;
use crate::problem::Problem;

const USUAL_HITS: usize = 10;
const MAX_HITS: usize = 100;
const MAX_QUERY_CHARS: usize = 4000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchRequest {
    /// A question or some words. What stands in quotation marks must be in a hit.
    #[schema(min_length = 1, max_length = 4000)]
    query: String,
    #[schema(min_items = 1)]
    collections: Vec<String>,
    /// Only the documents with these ids.
    documents: Option<Vec<String>>,
    #[serde(rename = "where")]
    conditions: Option<Conditions>,
    /// 10 by default.
    #[schema(minimum = 1, maximum = 100)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Hits {
    /// Best first.
    items: Vec<Hit>,
}

/// `text` equals the document's `text[start:end]`, counted in Unicode code points. It lies on one page.
#[derive(Serialize, ToSchema)]
struct Hit {
    collection: String,
    document_id: String,
    title: String,
    /// `withdrawn`, `rejected`, `superseded` or the like, if the document says that it no longer holds.
    status: Option<String>,
    page: Option<u32>,
    /// Those that it stands under, from the top.
    heading: String,
    text: String,
    start: usize,
    end: usize,
    /// It compares only with the others of one reply.
    score: f64,
}

impl From<inquiro_engine::Hit> for Hit {
    fn from(inquiro_engine::Hit { collection, span, score }: inquiro_engine::Hit) -> Self {
        let inquiro_evidence::Span { source, section: heading, page, start, end, quote: text, .. } = span;
        let (document_id, title, status) =
            (source.document_id.unwrap_or_default(), source.title, source.status);
        Self { collection, document_id, title, status, page, heading, text, start, end, score }
    }
}

/// Search collections
///
/// Documents that meet the query's names, period, file or identifier come first.
#[utoipa::path(post, path = "/v1/search", tag = "collections", request_body = SearchRequest,
    responses((status = 200, description = "The best passages", body = Hits)))]
pub async fn search(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Fields(request): Fields<SearchRequest>,
) -> Result<Json<Hits>, Problem> {
    let SearchRequest { query, collections, documents, conditions, limit } = request;
    let limit = limit.unwrap_or(USUAL_HITS);
    let faults = [
        (query.trim().is_empty(), "`query` is empty".to_owned()),
        (
            query.chars().count() > MAX_QUERY_CHARS,
            format!("`query` is over the limit of {MAX_QUERY_CHARS} characters"),
        ),
        (collections.is_empty(), "`collections` is empty".to_owned()),
        (!(1..=MAX_HITS).contains(&limit), format!("`limit` must be from 1 to {MAX_HITS}")),
    ];
    if let Some((_, fault)) = faults.into_iter().find(|(holds, _)| *holds) {
        return Err(Problem::invalid(fault));
    }
    let conditions = conditions.unwrap_or_default();
    let sources = Sources { collections: Some(collections), documents, conditions, ..Sources::default() };
    // An index that this starts to build is finished even if the caller gives up.
    let search = tokio::spawn(
        async move { api.engine.search(&tenant, &query, &sources, limit).await }.in_current_span(),
    );
    let hits = search.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
    Ok(Json(Hits { items: hits.into_iter().map(Into::into).collect() }))
}

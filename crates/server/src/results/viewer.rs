//! A source or a document as a reader is shown it: its text around a passage, and the pages of its PDF.

use std::ops::Range;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use inquiro_documents::Content;
use inquiro_documents::view::{Excerpt, Highlight, PageImage, Placement, is_pdf};
use inquiro_report::SourceInfo;
use inquiro_store::documents::Viewed;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::access::Tenant;
use crate::documents::no_document;
use crate::input::JobId;
use crate::problem::Problem;
use crate::{Api, Shared};

const USUAL_CONTEXT: usize = 20_000;
const MAX_CONTEXT: usize = 500_000;
const MAX_PASSAGE_CHARS: usize = 100_000;

/// Each turn holds a whole file, and a helper. They are apart from those of uploads, which can last for minutes.
static DRAWING: Semaphore = Semaphore::const_new(2);

pub fn routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(view_source))
        .routes(routes!(draw_source_page))
        .routes(routes!(view_document))
        .routes(routes!(draw_document_page))
}

#[derive(Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Passage {
    /// Where the passage to mark starts in the stored text, in code points.
    start: Option<usize>,
    /// At most 100,000 after `start`.
    end: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Context {
    /// About how many bytes of text to give on either side of the passage: 20,000 by default, 500,000 at most.
    context: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhichDocument {
    /// The document's id.
    document: String,
    /// The `source.id` of an earlier view. 409 if the document's text is no longer that one.
    source_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct SourceView {
    source: SourceInfo,
    original: Original,
    /// 0 for a format that has none.
    pages: usize,
    /// Of the passage.
    first_page: Option<u32>,
    last_page: Option<u32>,
    /// The stored text from `start` to `end`.
    quote: String,
    excerpt: Excerpt,
}

/// What there is of the file behind a text. Only a `pdf` has pages to draw. `gone`: the document that the job read has
/// been removed or replaced. `not_kept`: it was fetched, posted as text, or stored by a version that kept no files.
#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Original {
    Pdf,
    OtherFormat,
    NotKept,
    Gone,
}

#[derive(Serialize, ToSchema)]
pub struct DrawnPage {
    /// A `data:` URL of a PNG or a JPEG that the service drew.
    image: String,
    /// In pixels.
    width: u32,
    height: u32,
    /// Some of the page could not be drawn.
    is_incomplete: bool,
    placement: Placement,
    boxes: Vec<Highlight>,
}

/// Read a job's source around a passage, as headings, paragraphs, lists and tables
#[utoipa::path(get, path = "/v1/jobs/{id}/sources/{source_id}/view", tag = "results",
    params(("id" = Uuid, Path), ("source_id" = String, Path), Passage, Context),
    responses((status = 200, description = "The text, with the passage marked", body = SourceView)))]
pub async fn view_source(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Path((_, source_id)): Path<(String, String)>,
    Query(passage): Query<Passage>,
    Query(context): Query<Context>,
) -> Result<Json<SourceView>, Problem> {
    view(find_source(&api, &tenant, id, &source_id).await?, passage, context).await
}

/// Draw a page of the PDF that a job read, and find a passage on it
///
/// 404 once that version of the file is no longer stored.
#[utoipa::path(get, path = "/v1/jobs/{id}/sources/{source_id}/pages/{page}", tag = "results",
    params(("id" = Uuid, Path), ("source_id" = String, Path), ("page" = u32, Path), Passage),
    responses((status = 200, description = "The page, and boxes to lay over it", body = DrawnPage)))]
pub async fn draw_source_page(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Path((_, source_id, page)): Path<(String, String, u32)>,
    Query(passage): Query<Passage>,
) -> Result<Json<DrawnPage>, Problem> {
    let _turn = DRAWING.acquire().await;
    draw(&api, &tenant, find_source(&api, &tenant, id, &source_id).await?, page, passage).await
}

/// Read a document around a passage, as headings, paragraphs, lists and tables
#[utoipa::path(get, path = "/v1/collections/{name}/view", tag = "collections",
    params(("name" = String, Path), WhichDocument, Passage, Context),
    responses((status = 200, description = "The text, with the passage marked", body = SourceView)))]
pub async fn view_document(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Query(which): Query<WhichDocument>,
    Query(passage): Query<Passage>,
    Query(context): Query<Context>,
) -> Result<Json<SourceView>, Problem> {
    view(find_document(&api, &tenant, &name, which).await?, passage, context).await
}

/// Draw a page of an uploaded PDF, and find a passage on it
#[utoipa::path(get, path = "/v1/collections/{name}/pages/{page}", tag = "collections",
    params(("name" = String, Path), ("page" = u32, Path), WhichDocument, Passage),
    responses((status = 200, description = "The page, and boxes to lay over it", body = DrawnPage)))]
pub async fn draw_document_page(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path((name, page)): Path<(String, u32)>,
    Query(which): Query<WhichDocument>,
    Query(passage): Query<Passage>,
) -> Result<Json<DrawnPage>, Problem> {
    let _turn = DRAWING.acquire().await;
    draw(&api, &tenant, find_document(&api, &tenant, &name, which).await?, page, passage).await
}

async fn find_source(api: &Api, tenant: &str, job: Uuid, id: &str) -> Result<Viewed, Problem> {
    let found = api.engine.store.viewed_source(tenant, job, id).await?;
    found.ok_or_else(|| Problem::not_found(format!("source `{id}` in this job")))
}

async fn find_document(api: &Api, tenant: &str, name: &str, which: WhichDocument) -> Result<Viewed, Problem> {
    let found = api.engine.store.viewed_document(tenant, name, &which.document).await?;
    let found = found.ok_or_else(|| no_document(&which.document, name))?;
    if which.source_id.is_some_and(|id| id != found.source.id()) {
        let detail = "the document has been replaced since it was opened";
        return Err(Problem::new(StatusCode::CONFLICT, "document_changed", detail));
    }
    Ok(found)
}

impl Original {
    fn of(viewed: &Viewed) -> Self {
        match &viewed.original_head {
            Some(head) if is_pdf(head) && viewed.text.text.contains('\u{c}') => Self::Pdf,
            Some(_) => Self::OtherFormat,
            None if viewed.source.is_in_collection() && !viewed.has_document => Self::Gone,
            None => Self::NotKept,
        }
    }
}

impl Passage {
    fn bytes_in(self, content: &Content) -> Result<Range<usize>, Problem> {
        let chars = match (self.start, self.end) {
            (None, None) => 0..0,
            (Some(start), Some(end)) if start <= end && end - start <= MAX_PASSAGE_CHARS => start..end,
            _ => {
                return Err(Problem::invalid(format!(
                    "a passage needs a `start`, and an `end` that is 0 to {MAX_PASSAGE_CHARS} after it"
                )));
            }
        };
        content.bytes_of(chars).ok_or_else(|| Problem::invalid("`end` lies past the end of the text"))
    }
}

async fn view(
    viewed: Viewed,
    passage: Passage,
    Context { context }: Context,
) -> Result<Json<SourceView>, Problem> {
    let context = context.unwrap_or(USUAL_CONTEXT);
    if context > MAX_CONTEXT {
        return Err(Problem::invalid(format!("`context` is over {MAX_CONTEXT}")));
    }
    let read = move || {
        let (original, source, content) = (Original::of(&viewed), viewed.source, viewed.text.into_content());
        let passage = passage.bytes_in(&content)?;
        let (first_page, last_page) = content.pages_of(passage.clone()).unzip();
        Ok(Json(SourceView {
            source: (&source).into(),
            original,
            pages: content.pages().len(),
            first_page,
            last_page,
            quote: content.text[passage.clone()].into(),
            excerpt: content.excerpt(passage, context, source.document_id.as_deref()),
        }))
    };
    spawn_blocking(read).await.map_err(Problem::internal)?
}

async fn draw(
    api: &Api,
    tenant: &str,
    viewed: Viewed,
    number: u32,
    passage: Passage,
) -> Result<Json<DrawnPage>, Problem> {
    let no_pdf = || Problem::not_found("stored PDF behind this text");
    let hash =
        viewed.original_hash.clone().filter(|_| Original::of(&viewed) == Original::Pdf).ok_or_else(no_pdf)?;
    let prepare = move || {
        let content = viewed.text.into_content();
        let request = content.page_request(number, passage.bytes_in(&content)?);
        request.ok_or_else(|| Problem::not_found(format!("page {number} in this file")))
    };
    let request = spawn_blocking(prepare).await.map_err(Problem::internal)??;
    let file = api.engine.store.whole_original(tenant, &hash).await?.ok_or_else(no_pdf)?;
    let PageImage { bytes, is_jpeg, width, height, is_incomplete, placement, boxes } =
        api.engine.clients.extractor.draw_page(file, request).await.map_err(|error| {
            let detail = format!("page {number} cannot be drawn: {error}");
            Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "page_not_drawn", detail)
        })?;
    let image = format!(
        "data:image/{};base64,{}",
        if is_jpeg { "jpeg" } else { "png" },
        BASE64_STANDARD.encode(bytes)
    );
    Ok(Json(DrawnPage { image, width, height, is_incomplete, placement, boxes }))
}

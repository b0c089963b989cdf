//! OpenAI's Responses API, as deep-research clients use it. A response is a job under another name,
//! and so is a chat completion.

mod chat;
mod request;
mod transcript;

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::to_bytes;
use axum::extract::{Path, Query, Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::{StreamExt, TryFutureExt, stream};
use inquiro_engine::CommandError;
use inquiro_store::reads::Summary;
use inquiro_workflow::job::{self, LoggedEvent};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::{Fields, no_job};
use crate::problem::Problem;
use crate::{Api, Shared, events, jobs};
use request::Create;
use transcript::Transcript;

const ROOT: &str = "/v1/responses";
const MAX_EVENTS: usize = 100_000;

pub fn routes() -> Router<Arc<Api>> {
    Router::new()
        .route(ROOT, post(create))
        .route("/v1/responses/{id}", get(retrieve).delete(delete))
        .route("/v1/responses/{id}/cancel", post(cancel))
        .route("/v1/chat/completions", post(chat::create))
        .route("/v1/models", get(chat::list_models))
        .route("/v1/models/{*id}", get(chat::get_model))
}

/// One response, as one caller sees it.
struct Viewer {
    api: Arc<Api>,
    tenant: String,
    job: Uuid,
    /// Where the caller reaches the pages, which show the sources that have no address of their own.
    origin: String,
}

fn job_of(response: &str) -> Result<Uuid, Problem> {
    let id = response.strip_prefix("resp_").and_then(|id| id.parse().ok());
    id.ok_or_else(|| Problem::not_found("such response"))
}

impl Viewer {
    fn new(api: Arc<Api>, tenant: String, job: Uuid, headers: &HeaderMap) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
        Self {
            api,
            tenant,
            job,
            origin: format!("{scheme}://{}", header(HOST.as_str()).unwrap_or("localhost")),
        }
    }

    async fn begin(&self) -> Result<Transcript, Problem> {
        Ok(Transcript::of(&jobs::summary(&self.api, &self.tenant, self.job).await?, self.report_page()))
    }

    async fn tell(&self, transcript: &mut Transcript, event: &LoggedEvent) -> Result<(), Problem> {
        if !LoggedEvent::ENDINGS.contains(&event.kind.as_str()) {
            transcript.progress(event);
            return Ok(());
        }
        let state = jobs::summary(&self.api, &self.tenant, self.job).await?.state;
        transcript.end(&state, self.api.engine.store.report(&self.tenant, self.job).await?.as_ref());
        Ok(())
    }

    async fn current(&self) -> Result<Response, Problem> {
        let mut transcript = self.begin().await?;
        for event in self.api.engine.store.events(&self.tenant, self.job, 0, MAX_EVENTS).await? {
            self.tell(&mut transcript, &event).await?;
        }
        Ok(Json(transcript.response).into_response())
    }

    /// Always told from the job's first event, so that a sequence number means the same on every node and connection.
    fn stream(self, transcript: Transcript, after: Option<u64>) -> Response {
        let events = Box::pin(events::follow(self.api.clone(), self.tenant.clone(), self.job, 0));
        let batches = stream::unfold(Some((self, transcript, events)), move |state| async move {
            let (viewer, mut transcript, mut events) = state?;
            let told = match events.next().await {
                Some(event) => viewer.tell(&mut transcript, &event).await.is_ok(),
                None => false,
            };
            let mut unseen = transcript.take_events();
            unseen.retain(|event| event["sequence_number"].as_u64() > after);
            unseen.extend((!told).then(|| transcript.interruption()));
            Some((
                stream::iter(unseen),
                (told && !transcript.has_ended).then_some((viewer, transcript, events)),
            ))
        });
        let as_sse = |event: Value| {
            Ok::<_, Infallible>(
                Event::default().event(event["type"].as_str().unwrap_or_default()).data(event.to_string()),
            )
        };
        Sse::new(batches.flatten().map(as_sse)).keep_alive(KeepAlive::default()).into_response()
    }

    fn report_page(&self) -> String {
        format!("{}/#/jobs/{}/report", self.origin, self.job)
    }

    async fn when_ended(&self) -> Result<Summary, Problem> {
        let (engine, shutdown) = (&self.api.engine, &self.api.shutdown);
        while !shutdown.is_cancelled() {
            match engine.wait_for(&self.tenant, self.job, shutdown.cancelled()).await {
                Ok(summary) if summary.as_ref().is_none_or(|job| job.state.status.has_ended()) => {
                    return summary.ok_or_else(no_job);
                }
                // It is paused, or the database is away for a moment.
                _ => tokio::time::sleep(inquiro_store::signals::POLL).await,
            }
        }
        let message = format!(
            "this node is stopping; the research goes on as resp_{}, at {}",
            self.job.simple(),
            self.report_page()
        );
        Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "shutting_down", message))
    }
}

async fn create(
    State(api): Shared,
    Tenant(tenant): Tenant,
    headers: HeaderMap,
    Fields(create): Fields<Create>,
) -> Result<Response, Problem> {
    let has_collections = !api.engine.store.collections(&tenant, "", 1).await?.is_empty();
    let mut request = create.job_request(&api, has_collections)?;
    if let Some(earlier) = &create.previous_response_id {
        request.parent = Some(jobs::summary(&api, &tenant, job_of(earlier)?).await?.id);
    }
    // OpenAI's SDKs count their own repeats in this header, and send no idempotency key.
    let is_repeat = headers.get("x-stainless-retry-count").is_some_and(|count| count != "0");
    let submit_options = jobs::submit_options(&headers).echoing(create.echo()).repeatable(is_repeat);
    let job = api.engine.submit(&tenant, request, submit_options).await?;
    let viewer = Viewer::new(api, tenant, job.id, &headers);
    let transcript = Transcript::of(&job, viewer.report_page());
    let response = match (create.stream, create.background) {
        (Some(true), _) => viewer.stream(transcript, None),
        (_, Some(true)) => Json(transcript.response).into_response(),
        _ => viewer.when_ended().and_then(|_| viewer.current()).await.into_response(),
    };
    // Whatever goes wrong from here on, a retry would start the same research a second time.
    Ok(([("x-should-retry", "false")], response).into_response())
}

#[derive(Deserialize)]
struct Retrieve {
    stream: Option<bool>,
    starting_after: Option<u64>,
}

async fn retrieve(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(id): Path<String>,
    Query(query): Query<Retrieve>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let viewer = Viewer::new(api, tenant, job_of(&id)?, &headers);
    if query.stream != Some(true) {
        return viewer.current().await;
    }
    let transcript = viewer.begin().await?;
    Ok(viewer.stream(transcript, query.starting_after))
}

async fn cancel(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    match api.engine.command(&tenant, job_of(&id)?, job::Event::Cancel).await {
        Ok(()) | Err(CommandError::Conflict(_)) => {
            Viewer::new(api, tenant, job_of(&id)?, &headers).current().await
        }
        Err(error) => Err(error.into()),
    }
}

async fn delete(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(id): Path<String>,
) -> Result<Json<Value>, Problem> {
    api.engine.erase(&tenant, job_of(&id)?).await?;
    Ok(Json(json!({"id": id, "object": "response", "deleted": true})))
}

/// These routes' clients read OpenAI's error object, and expect a 400 for a request that is at fault.
pub async fn reword_errors(request: Request, next: Next) -> Response {
    let is_ours =
        [ROOT, "/v1/chat/", "/v1/models"].iter().any(|start| request.uri().path().starts_with(start));
    let response = next.run(request).await;
    if !is_ours || response.status().as_u16() < 400 {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let problem: Value =
        serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap_or_default()).unwrap_or_default();
    if [StatusCode::UNPROCESSABLE_ENTITY, StatusCode::CONFLICT].contains(&parts.status) {
        parts.status = StatusCode::BAD_REQUEST;
    }
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.remove(CONTENT_TYPE);
    let kind = if parts.status.is_server_error() { "server_error" } else { "invalid_request_error" };
    let error = json!({"message": problem["detail"], "type": kind, "param": null, "code": problem["code"]});
    (parts.status, parts.headers, Json(json!({"error": error}))).into_response()
}

//! A job's history, as a list or as a stream.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use inquiro_store::signals::{Interest, Watch};
use inquiro_workflow::job::LoggedEvent;
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::JobId;
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::{Api, Shared, jobs};

const EVENTS_PER_READ: usize = 500;

/// List or stream a job's events
///
/// With `Accept: text/event-stream` they stream until the job ends, starting after `Last-Event-ID`.
#[utoipa::path(get, path = "/v1/jobs/{id}/events", tag = "results",
    params(("id" = Uuid, Path), Paging, ("Last-Event-ID" = Option<u32>, Header)),
    responses((status = 200, description = "The events, oldest first",
        content((Page<LoggedEvent> = "application/json"), (String = "text/event-stream")))))]
pub async fn list_events(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(paging): Query<Paging>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    jobs::summary(&api, &tenant, id).await?;
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let after = header("last-event-id").and_then(|seq| seq.parse().ok()).or(paging.cursor()?).unwrap_or(0);
    if header(ACCEPT.as_str()).is_some_and(|accept| accept.contains("text/event-stream")) {
        let as_sse = |event: LoggedEvent| {
            Event::default().id(event.seq.to_string()).event(&event.kind).json_data(&event)
        };
        return Ok(Sse::new(follow(api, tenant, id, after).map(as_sse))
            .keep_alive(KeepAlive::default())
            .into_response());
    }
    let rows = api.engine.store.events(&tenant, id, after, paging.rows_wanted()?).await?;
    Ok(Json(paging.page(rows, |last, _| last.seq.to_string(), |event| event)?).into_response())
}

/// It also ends on an error or a shutdown. The client then reconnects, and loses nothing.
pub fn follow(api: Arc<Api>, tenant: String, id: Uuid, after: u32) -> impl Stream<Item = LoggedEvent> {
    let start = (api.engine.store.signals.watch(id, Interest::AnyEvent), api, tenant, after);
    let batches = stream::unfold(start, move |(mut watch, api, tenant, after)| async move {
        let events =
            api.shutdown.run_until_cancelled(next_events(&api, &tenant, id, after, &mut watch)).await??;
        let after = events.last()?.seq;
        Some((stream::iter(events), (watch, api, tenant, after)))
    });
    batches.flatten()
}

async fn next_events(
    api: &Api,
    tenant: &str,
    id: Uuid,
    after: u32,
    watch: &mut Watch,
) -> Option<Vec<LoggedEvent>> {
    loop {
        let state = jobs::summary(api, tenant, id).await.ok()?.state;
        if state.events > after || state.status.has_ended() {
            return api.engine.store.events(tenant, id, after, EVENTS_PER_READ).await.ok();
        }
        watch.changed().await;
    }
}

//! The limits that hold for every route, as one layer: a tenant's rate, the bytes that a node holds at once,
//! and how slowly they may come.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use futures::{StreamExt, stream};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use crate::Shared;
use crate::access::Tenant;
use crate::problem::Problem;

/// Smaller bodies never wait, so that uploads cannot hold up jobs.
const SMALL_BODY_BYTES: usize = 64 << 10;
const ROOM_WAIT: Duration = Duration::from_secs(60);
const MIN_BYTES_PER_SECOND: u32 = 32 << 10;

/// Whose requests are counted together.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Sender {
    Tenant(String),
    /// Those who open the links to this job's report. They cannot use up its tenant's rate.
    Visitors(Uuid),
}

pub struct Limits {
    pub(crate) request_bytes: usize,
    pub(crate) upload_bytes: usize,
    pub(crate) upload_documents: usize,
    rate: Option<(NonZeroU32, DefaultKeyedRateLimiter<Sender>)>,
    /// How far a body may fall behind the lowest rate.
    body_slack: Duration,
    /// In KiB.
    room: (u32, Semaphore),
}

impl Limits {
    pub fn new(
        request_bytes: usize,
        upload_bytes: usize,
        upload_documents: usize,
        bytes_in_flight: usize,
        requests_per_second: Option<NonZeroU32>,
        body_slack: Duration,
    ) -> Self {
        let room = kibibytes(bytes_in_flight).max(1);
        Self {
            request_bytes,
            upload_bytes,
            upload_documents,
            body_slack,
            rate: requests_per_second.map(|rate| (rate, RateLimiter::keyed(Quota::per_second(rate)))),
            room: (room, Semaphore::new(room as usize)),
        }
    }

    pub(crate) fn count_visit(&self, job: Uuid) -> Result<(), Problem> {
        self.count(Sender::Visitors(job), "this report")
    }

    fn count(&self, sender: Sender, who: &str) -> Result<(), Problem> {
        match &self.rate {
            Some((rate, limiter)) if limiter.check_key(&sender).is_err() => {
                let message = format!("{who} is past its limit of {rate} requests a second");
                Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message))
            }
            _ => Ok(()),
        }
    }
}

fn kibibytes(bytes: usize) -> u32 {
    (bytes >> 10).try_into().unwrap_or(u32::MAX)
}

pub async fn enforce(
    State(api): Shared,
    Tenant(tenant): Tenant,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let limits = &api.limits;
    limits.count(Sender::Tenant(tenant), "the tenant")?;
    let (what, limit) = match request.uri().path().ends_with("/documents") {
        true => ("the upload", limits.upload_bytes),
        false => ("the request", limits.request_bytes),
    };
    let bytes = request
        .body()
        .size_hint()
        .upper()
        .map_or(limit, |declared| declared.try_into().unwrap_or(usize::MAX));
    if bytes > limit {
        return Err(Problem::too_large(what, limit));
    }
    let (all, room) = &limits.room;
    let _room = if bytes > SMALL_BODY_BYTES {
        let waiting = timeout(ROOM_WAIT, room.acquire_many(kibibytes(bytes).min(*all)));
        let busy = |_| {
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", "the node is busy with other uploads")
        };
        waiting.await.map_err(busy)?.ok()
    } else {
        None
    };
    if bytes == 0 {
        return Ok(next.run(request).await);
    }
    let is_late = Arc::new(AtomicBool::new(false));
    let response = next.run(request.map(|body| paced(body, limits.body_slack, is_late.clone()))).await;
    if is_late.load(Ordering::Relaxed) {
        let message = format!(
            "{what} fell {} s behind the lowest rate, {MIN_BYTES_PER_SECOND} bytes a second",
            limits.body_slack.as_secs()
        );
        return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", message));
    }
    Ok(response)
}

/// Ends a body that stalls or trickles, so that it gives up its room. Only time spent waiting for the client counts.
fn paced(body: Body, slack: Duration, is_late: Arc<AtomicBool>) -> Body {
    let next = move |(mut chunks, left): (BodyDataStream, Duration)| {
        let is_late = is_late.clone();
        async move {
            let asked = Instant::now();
            let chunk =
                timeout(left, chunks.next()).await.inspect_err(|_| is_late.store(true, Ordering::Relaxed));
            let Some(chunk) = chunk.map_err(axum::Error::new)?.transpose()? else {
                return Ok::<_, axum::Error>(None);
            };
            let earned = Duration::from_secs(chunk.len() as u64) / MIN_BYTES_PER_SECOND;
            Ok(Some((chunk, (chunks, (left.saturating_sub(asked.elapsed()) + earned).min(slack)))))
        }
    };
    Body::from_stream(stream::try_unfold((body.into_data_stream(), slack), next))
}

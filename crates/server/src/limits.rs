//! The limits that hold for every route, as one layer: a tenant's rate, and the bytes that a node holds at once.

use std::num::NonZeroU32;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::Semaphore;

use crate::Shared;
use crate::access::Tenant;
use crate::problem::Problem;

/// Smaller bodies never wait, so that uploads cannot hold up jobs.
const SMALL_BODY_BYTES: usize = 64 << 10;
const ROOM_WAIT: Duration = Duration::from_secs(60);

pub struct Limits {
    pub(crate) request_bytes: usize,
    pub(crate) upload_bytes: usize,
    pub(crate) upload_documents: usize,
    rate: Option<(NonZeroU32, DefaultKeyedRateLimiter<String>)>,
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
    ) -> Self {
        let room = kibibytes(bytes_in_flight).max(1);
        Self {
            request_bytes,
            upload_bytes,
            upload_documents,
            rate: requests_per_second.map(|rate| (rate, RateLimiter::keyed(Quota::per_second(rate)))),
            room: (room, Semaphore::new(room as usize)),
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
    if let Some((rate, _)) = limits.rate.as_ref().filter(|(_, limiter)| limiter.check_key(&tenant).is_err()) {
        let message = format!("the tenant is past its limit of {rate} requests a second");
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message));
    }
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
        let waiting = tokio::time::timeout(ROOM_WAIT, room.acquire_many(kibibytes(bytes).min(*all)));
        let busy = |_| {
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", "the node is busy with other uploads")
        };
        waiting.await.map_err(busy)?.ok()
    } else {
        None
    };
    Ok(next.run(request).await)
}

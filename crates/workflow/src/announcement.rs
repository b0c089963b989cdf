//! What a job's `webhook_url` is told, and how often it is tried.

use std::time::Duration;

use serde_json::json;

use crate::job::{Job, LoggedEvent};

/// Nearly two days in all.
const RETRY_SECONDS: [u64; 8] = [5, 60, 300, 1800, 7200, 18_000, 36_000, 86_400];

pub struct Announcement<'a> {
    pub seq: u32,
    pub kind: &'a str,
    pub url: &'a str,
    pub body: String,
}

/// The body is small, and holds neither the question nor the report: those need a key.
pub fn announcements<'a>(id: &str, job: &'a Job, events: &'a [LoggedEvent]) -> Vec<Announcement<'a>> {
    let Some(url) = &job.request.webhook_url else { return vec![] };
    let announce = |event: &'a LoggedEvent| {
        let state = &job.state;
        let data = json!({
            "id": id,
            "status": state.status,
            "stop_reason": state.stop_reason,
            "error": state.error,
            "batch": job.request.batch,
            "plan_version": job.plan.version,
        });
        let body = json!({"type": event.kind, "timestamp": event.at, "data": data}).to_string();
        Announcement { seq: event.seq, kind: &event.kind, url, body }
    };
    let is_announced = |kind: &str| LoggedEvent::ENDINGS.contains(&kind) || kind == "job.awaiting_approval";
    events.iter().filter(|event| is_announced(&event.kind)).map(announce).collect()
}

/// The wait after so many failed attempts, or None when it is time to give up.
pub fn retry_after(attempts: usize) -> Option<Duration> {
    RETRY_SECONDS.get(attempts.saturating_sub(1)).copied().map(Duration::from_secs)
}

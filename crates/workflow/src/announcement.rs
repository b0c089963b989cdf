//! What a job's `webhook_url` is told.

use serde_json::json;

use crate::job::{Changes, Job, LoggedEvent};
use crate::schedule::Notify;

pub struct Announcement<'a> {
    pub seq: u32,
    pub kind: &'a str,
    pub url: &'a str,
    pub body: String,
}

/// The body is small, and holds neither the question nor the report: those need a key. Whoever asks to hear of
/// changes is told them.
pub fn announcements<'a>(
    id: &str,
    job: &'a Job,
    Changes { events, report, .. }: &'a Changes,
) -> Vec<Announcement<'a>> {
    let Some(url) = &job.request.webhook_url else { return vec![] };
    let wants_changes = job.baseline().is_some_and(|own| own.notify == Notify::OnChange);
    let changes = report.as_ref().and_then(|report| report.changes.as_ref()).filter(|own| !own.is_empty());
    if wants_changes && changes.is_none() {
        return vec![];
    }
    let announce = |event: &'a LoggedEvent| {
        let state = &job.state;
        let mut data = json!({
            "id": id,
            "status": state.status,
            "stop_reason": state.stop_reason,
            "error": state.error,
            "batch": job.request.batch,
            "plan_version": job.plan.version,
        });
        if let Some(baseline) = job.baseline() {
            data["schedule"] = json!(baseline.schedule);
        }
        if wants_changes {
            data["changes"] = json!(changes);
        }
        let body = json!({"type": event.kind, "timestamp": event.at, "data": data}).to_string();
        Announcement { seq: event.seq, kind: &event.kind, url, body }
    };
    let is_announced = |kind: &str| LoggedEvent::ENDINGS.contains(&kind) || kind == "job.awaiting_approval";
    events.iter().filter(|event| is_announced(&event.kind)).map(announce).collect()
}

//! What can still be had of a stored job that cannot be read whole: enough to list it, and to end it.

use inquiro_evidence::Notice;
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::{Job, State};
use inquiro_workflow::request::JobRequest;
use serde_json::Value;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::Result;
use crate::jobs::Loaded;

pub(crate) async fn load(connection: &mut PgConnection, id: Uuid) -> Result<Loaded> {
    let statement = "select tenant, setup, request::text, batch, status, state::text, commands_sent,
            (select coalesce(max(seq), 0) from events where job_id = $1)
        from jobs where id = $1";
    let (tenant, setup, request, batch, status, stored, commands_sent, events): (
        _,
        Value,
        String,
        _,
        String,
        String,
        _,
        i32,
    ) = sqlx::query_as(statement).bind(id).fetch_one(connection).await?;
    let request: Value = serde_json::from_str(&request).unwrap_or_default();
    let webhook_url = request["webhook_url"].as_str().map(str::to_owned);
    let state = State { events: events as u32, ..state(id, &status, &stored) };
    let job = Job::bare(JobRequest { webhook_url, batch, ..JobRequest::default() }, state);
    let setup = serde_json::from_value(setup).unwrap_or_default();
    Ok(Loaded { tenant, setup, commands_sent, commands_done: commands_sent, job })
}

/// The stored state, or else the little that the job's row and id tell.
pub(crate) fn state(id: Uuid, status: &str, stored: &str) -> State {
    serde_json::from_str(stored).unwrap_or_else(|error| {
        let seconds = id.get_timestamp().map_or(0, |time| time.to_unix().0 as i64);
        let created_at = Timestamp(chrono::DateTime::from_timestamp(seconds, 0).unwrap_or_default());
        State {
            status: serde_json::from_value(status.into()).unwrap_or_default(),
            warnings: vec![Notice::new(
                "unreadable_job",
                format!("its stored state cannot be read: {error}"),
            )],
            created_at,
            updated_at: created_at,
            ..State::default()
        }
    })
}

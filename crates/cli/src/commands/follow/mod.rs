//! Shows a job's progress until it ends, and then prints its report.

mod board;

use std::time::Duration;

use anyhow::bail;
use inquiro_store::queue::Intake;
use inquiro_text::{counted, shorten};
use inquiro_workflow::job::LoggedEvent;
use reqwest::header::ACCEPT;
use serde_json::Value;
use uuid::Uuid;

use self::board::Board;
use crate::BadUsage;
use crate::client::{Client, field};
use crate::terminal::{note, print_json, print_markdown};

/// For how many seconds a service may be away, as during a restart, before the command gives up.
const PATIENCE: u32 = 60;

pub async fn follow(client: &Client<'_>, job: Uuid, as_json: bool) -> anyhow::Result<()> {
    let _attending = client.attend(Intake::Job(job), 1);
    let id = job.to_string();
    let mut hint = ResumeHint(Some(job));
    let ended = match Board::open() {
        None => until_it_ends(client, &id, false).await,
        Some(board) => {
            let ended = tokio::select! {
                ended = until_it_ends(client, &id, true) => ended,
                () = board.keep_current(client, &id) => Ok(()),
            };
            board.close(client, &id).await;
            ended
        }
    };
    hint.0.take_if(|_| ended.as_ref().err().is_none_or(anyhow::Error::is::<BadUsage>));
    ended?;
    let job = client.json(client.get(&["jobs", &id])).await?;
    if let Some(url) = job["trace_url"].as_str() {
        note(format!("Trace: {url}"));
    }
    match field(&job, "status") {
        "completed" => print_report(client, &id, as_json).await,
        "failed" => bail!("the job failed: {}", field(&job["error"], "message")),
        status => bail!("the job was {status}"),
    }
}

async fn print_report(client: &Client<'_>, id: &str, as_json: bool) -> anyhow::Result<()> {
    let report = client.json(client.get(&["jobs", id, "report"])).await?;
    Ok(if as_json { print_json(&report) } else { print_markdown(field(&report, "markdown")) }?)
}

/// Says how to pick the job up again if the command ends before the job does.
struct ResumeHint(Option<Uuid>);

impl Drop for ResumeHint {
    fn drop(&mut self) {
        if let Some(job) = self.0 {
            note(format!("The job is kept. Pick it up again with: inquiro jobs watch {job}"));
        }
    }
}

async fn until_it_ends(client: &Client<'_>, id: &str, has_board: bool) -> anyhow::Result<()> {
    let (mut seen, mut failures) = (0, 0);
    loop {
        match show_events(client, id, &mut seen, has_board).await {
            Ok(true) => return Ok(()),
            Ok(false) => failures = 0,
            Err(error) if error.is::<BadUsage>() || failures == PATIENCE => return Err(error),
            Err(_) => failures += 1,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// True once the job has ended; false if the stream broke off first.
async fn show_events(client: &Client<'_>, id: &str, seen: &mut u64, has_board: bool) -> anyhow::Result<bool> {
    let request = client
        .get(&["jobs", id, "events"])
        .header(ACCEPT, "text/event-stream")
        .header("last-event-id", *seen);
    let mut response = client.send(request).await?;
    let mut pending = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        pending.extend(chunk);
        while let Some(end) = pending.iter().position(|byte| *byte == b'\n') {
            let line: Vec<u8> = pending.drain(..=end).collect();
            let Some(data) = line.strip_prefix(b"data:") else { continue };
            let event: Value = serde_json::from_slice(data)?;
            *seen = event["seq"].as_u64().unwrap_or(*seen);
            if LoggedEvent::ENDINGS.contains(&field(&event, "type")) {
                return Ok(true);
            }
            if field(&event, "type") == "job.awaiting_approval" {
                ask_for_approval(client, id).await?;
            }
            let is_on_board = has_board && field(&event, "type").starts_with("subtask.");
            describe(&event).filter(|_| !is_on_board).into_iter().for_each(note);
        }
    }
    Ok(false)
}

/// The command goes on waiting, so the plan can be approved from another terminal or a program.
async fn ask_for_approval(client: &Client<'_>, id: &str) -> anyhow::Result<()> {
    if client.json(client.get(&["jobs", id])).await?["status"] != "awaiting_approval" {
        return Ok(());
    }
    let plan = client.json(client.get(&["jobs", id, "plan"])).await?;
    note(client.text(client.get(&["jobs", id, "plan"]).query(&[("format", "checklist")])).await?);
    let list = |name: &str| plan[name].as_array().into_iter().flatten();
    list("warnings").for_each(|warning| note(format!("warning: {}", field(warning, "message"))));
    list("questions")
        .for_each(|question| note(format!("The planner asks: {}", question.as_str().unwrap_or_default())));
    note(format!(
        "Waiting for: inquiro jobs approve {id} --version {} (or reject, or edit)",
        plan["version"]
    ));
    if let Some(node) = client.own {
        node.engine.flush_webhooks().await;
    }
    Ok(())
}

fn describe(event: &Value) -> Option<String> {
    let data = &event["data"];
    let (id, list) = (field(data, "id"), |name: &str| data[name].as_array().cloned().unwrap_or_default());
    Some(match field(event, "type") {
        "job.resumed" => "Resumed".into(),
        "job.paused" => "Paused".into(),
        "job.postponed" | "job.waiting" => format!("Waiting: {}", field(data, "message")),
        "job.warning" => format!("warning: {}", field(data, "message")),
        "plan.created" | "plan.extended" => {
            format!("Iteration {}: {}", data["iteration"], counted(list("subtasks").len(), "subtask"))
        }
        "plan.revised" => format!("Plan version {}: {}", data["version"], field(data, "reason")),
        "plan.approved" => format!("Approved by the {}", field(data, "by")),
        "subtask.expanded" => format!("[~] {id}: {}", counted(list("subtasks").len(), "subtask")),
        "subtask.started" => format!("[~] {id}: {}", shorten(field(data, "question"), 120)),
        "subtask.finished" if data["status"] == "done" => {
            format!("[x] {id} -> {}", shorten(field(data, "answer"), 120))
        }
        "subtask.finished" => format!("[!] {id}: {}", field(&data["reason"], "message")),
        "coverage.evaluated" => {
            let next = if data["should_continue"] == true { "going on" } else { "stopping" };
            let rule = match list("rules").first()?.as_str()? {
                "coverage_met" if data["should_continue"] == true => "still learning".into(),
                rule => rule.replace('_', " "),
            };
            format!("Coverage {:.0}%: {next} ({rule})", data["coverage"].as_f64()? * 100.0)
        }
        _ => return None,
    })
}

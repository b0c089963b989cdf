//! The live checklist on a terminal: subtasks by wave, then coverage and spend.

use std::time::Duration;

use console::{Term, style, truncate_str};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use inquiro_text::{capitalise, one_line};
use inquiro_workflow::budget::Usage;
use serde::Deserialize;
use serde_json::Value;

use crate::client::{Client, field};
use crate::terminal::{BARS, note};

const REFRESH: Duration = Duration::from_millis(400);
/// Rows left for the summary, the notes above it, and other bars.
const SPARE_ROWS: usize = 6;

pub struct Board(ProgressBar);

impl Board {
    /// None unless stderr is a terminal.
    pub fn open() -> Option<Self> {
        let style = ProgressStyle::with_template("{prefix}{spinner:.cyan} {msg}").ok()?;
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        (!BARS.is_hidden()).then(|| Self(BARS.add(bar)))
    }

    /// Never returns. A service that is away leaves the last picture standing.
    pub async fn keep_current(&self, client: &Client<'_>, id: &str) {
        self.0.enable_steady_tick(Duration::from_millis(120));
        loop {
            if let Ok((checklist, summary)) = read(client, id).await {
                self.0.set_prefix(checklist);
                self.0.set_message(summary);
            }
            tokio::time::sleep(REFRESH).await;
        }
    }

    /// Leaves the last state in the scrollback.
    pub async fn close(self, client: &Client<'_>, id: &str) {
        drop(self);
        if let Ok((checklist, summary)) = read(client, id).await {
            note(console::strip_ansi_codes(&format!("{checklist}{summary}\n ")));
        }
    }
}

async fn read(client: &Client<'_>, id: &str) -> anyhow::Result<(String, String)> {
    let job = client.json(client.get(&["jobs", id])).await?;
    let plan = client.json(client.get(&["jobs", id, "plan"])).await?;
    let (rows, columns) = Term::stderr().size();
    let fit = |line: &str| truncate_str(line, usize::from(columns).saturating_sub(3), "…").into_owned();
    let subtasks = plan["subtasks"].as_array().map(Vec::as_slice).unwrap_or_default();
    let lines = checklist(subtasks, usize::from(rows).saturating_sub(SPARE_ROWS).max(2));
    Ok((lines.iter().map(|line| fit(line) + "\n").collect(), fit(&summary(&job))))
}

/// A plan that is too long for the screen shows what runs, then what went wrong, then what is next.
fn checklist(subtasks: &[Value], rows: usize) -> Vec<String> {
    let mut shown: Vec<(usize, &Value)> = subtasks.iter().enumerate().collect();
    let urgency = ["running", "failed", "unanswered", "pending"];
    shown.sort_by_key(|(_, own)| {
        urgency.iter().position(|status| own["status"] == *status).unwrap_or(urgency.len())
    });
    shown.truncate(if subtasks.len() > rows { rows - 1 } else { rows });
    shown.sort_by_key(|(position, own)| (own["wave"].as_u64(), *position));
    let mut lines = Vec::new();
    for wave in shown.chunk_by(|(_, a), (_, b)| a["wave"] == b["wave"]) {
        for (at, (_, subtask)) in wave.iter().enumerate() {
            let label = if at == 0 { format!("Wave {}", subtask["wave"]) } else { String::new() };
            lines.push(format!("{} {}", style(format!("{label:<7}")).for_stderr().dim(), item(subtask)));
        }
    }
    lines.extend(
        (shown.len() < subtasks.len()).then(|| format!("{:7} and {} more", "", subtasks.len() - shown.len())),
    );
    lines
}

fn item(subtask: &Value) -> String {
    let mark = |text| style(text).for_stderr();
    let mark = match field(subtask, "status") {
        "pending" => mark("[ ]").dim(),
        "running" => mark("[~]").cyan(),
        "done" => mark("[x]").green(),
        "failed" => mark("[!]").red(),
        _ => mark("[!]").yellow(),
    };
    let result = subtask["answer"].as_str().or(subtask["reason"]["message"].as_str());
    let result = result.map(|result| format!(" -> {}", one_line(result))).unwrap_or_default();
    format!("{mark} {}{}", one_line(field(subtask, "question")), style(result).for_stderr().dim())
}

fn summary(job: &Value) -> String {
    let (usage, budget, progress) = (&job["usage"], &job["budget"], &job["progress"]);
    let number = |value: &Value| value.as_f64().unwrap_or_default();
    let counted = Usage::deserialize(usage).unwrap_or_default().cost();
    let (tokens, usd) = (counted.tokens, counted.usd);
    let of_cap = budget["usd"].as_f64().map(|cap| format!(" of ${cap:.2}"));
    let at_least = if usage["unpriced"][0].is_null() { "" } else { "at least " };
    let digits = if usd > 0.0 && usd < 0.1 { 4 } else { 2 };
    let parts = [
        Some(capitalise(&job["phase"].as_str().unwrap_or(field(job, "status")).replace('_', " "))),
        Some(format!("{} of {} subtasks", progress["done"], progress["total"])),
        job["coverage"].as_f64().map(|share| format!("coverage {:.0}%", share * 100.0)),
        Some(format!("{tokens} of {} tokens", budget["tokens"])),
        (usd > 0.0 || of_cap.is_some())
            .then(|| format!("{at_least}${usd:.digits$}{}", of_cap.unwrap_or_default())),
        Some(format!("{:.0} s", number(&job["running_seconds"]))),
    ];
    one_line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}

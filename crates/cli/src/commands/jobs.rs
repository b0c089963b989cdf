use std::path::PathBuf;

use inquiro_text::shorten;
use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use super::ask::JobArguments;
use super::follow::follow;
use super::submission::read_plan;
use crate::client::{Client, field, with_service};
use crate::settings::Settings;
use crate::terminal::{note, print, print_file, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Submit a job and print its id, without waiting for it
    Submit(JobArguments),
    /// List jobs, newest first
    List {
        /// Words that must all be in the question or the report
        words: Option<String>,
        /// Any job of a thread
        #[arg(long, value_name = "ID")]
        thread: Option<String>,
        #[arg(long)]
        status: Option<String>,
        #[arg(long)]
        batch: Option<String>,
        #[arg(long, value_name = "REASON")]
        stop_reason: Option<String>,
        /// A day, or a time such as 2026-05-01T12:00:00Z
        #[arg(long, value_name = "TIME")]
        created_after: Option<String>,
        #[arg(long, value_name = "TIME")]
        created_before: Option<String>,
        #[arg(long, default_value = "20")]
        limit: u32,
        /// Print the page as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a job as JSON
    Get {
        id: Uuid,
        /// Wait up to this long for it to end
        #[arg(long, value_name = "SECONDS")]
        wait: Option<u32>,
    },
    /// Follow a job and print its report. The job of an interrupted `ask` goes on where it stopped
    Watch(ReportArguments),
    /// Print a job's report
    Report {
        #[command(flatten)]
        job: ReportArguments,
        #[arg(long, default_value = "markdown", value_parser = ["markdown", "html", "docx", "pdf", "csv", "xlsx"], conflicts_with = "json")]
        format: String,
    },
    /// Print a job's plan
    Plan {
        id: Uuid,
        #[arg(long, default_value = "checklist", value_parser = ["checklist", "mermaid", "json"])]
        format: String,
        /// An earlier version of it
        #[arg(long)]
        version: Option<u32>,
    },
    /// Let a plan that awaits approval run
    Approve {
        id: Uuid,
        /// The version that you read
        #[arg(long)]
        version: Option<u32>,
        /// An answer to each of the planner's questions, in order
        #[arg(long, value_name = "TEXT")]
        answer: Vec<String>,
    },
    /// Send a plan back with feedback, or cancel its job without any
    Reject { id: Uuid, feedback: Option<String> },
    /// Replace the plan of a job that is paused or awaits approval
    Edit { id: Uuid, plan: PathBuf },
    /// Add guidance for the steps that are yet to start
    Steer { id: Uuid, guidance: String },
    /// Run a job again, reusing what is unchanged, and print the new report
    Rerun {
        id: Uuid,
        /// A follow-up question
        question: Option<String>,
        /// The edited plan
        #[arg(long, value_name = "FILE")]
        plan: Option<PathBuf>,
        /// A subtask to run again although it is unchanged
        #[arg(long, value_name = "ID")]
        refresh: Vec<String>,
        /// Let searches made from your documents go to the web
        #[arg(long)]
        share_with_web: bool,
    },
    /// Print what the second job adds, removes and changes
    Diff { id: Uuid, other: Uuid },
    /// Print the coverage and the decision of each iteration
    Coverage { id: Uuid },
    /// Print a job's verified findings
    Findings { id: Uuid },
    /// Print a job's events
    Events { id: Uuid },
    /// Print a source that a job read, with its text
    Source { id: Uuid, source_id: String },
    /// End a job at once, with no report
    Cancel { id: Uuid },
    /// Stop a job's research, and have it report what it has
    Finish { id: Uuid },
    /// Hold a job where it is
    Pause { id: Uuid },
    /// Let a paused job go on
    Resume { id: Uuid },
    /// Erase a job, with its report and the pages that only it read
    Delete { id: Uuid },
}

#[derive(clap::Args)]
pub struct ReportArguments {
    id: Uuid,
    /// Print the report resource as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    let Command::Submit(arguments) = command else {
        return with_service(settings, async |client| execute(command, client).await).await;
    };
    let submission = arguments.prepare(settings)?;
    with_service(settings, async |client| {
        let job = submission.submit(client).await?;
        if client.own.is_some() {
            note(format!(
                "INQUIRO_URL names no service, so the job waits for: inquiro jobs watch {}",
                field(&job, "id")
            ));
        }
        Ok(print(field(&job, "id"))?)
    })
    .await
}

async fn execute(command: Command, client: &Client<'_>) -> anyhow::Result<()> {
    let route = |method, id: Uuid, rest: &[&str]| {
        client.request(method, &[&["jobs", &id.to_string()], rest].concat())
    };
    let all = async |id: Uuid, list| client.all(&["jobs", &id.to_string(), list]).await;
    let reply = match command {
        Command::Submit(_) => return Ok(()),
        Command::Watch(job) => return follow(client, job.id, job.json).await,
        Command::Report { job, .. } if job.json => {
            client.json(route(Method::GET, job.id, &["report"])).await?
        }
        Command::Report { job, format } => {
            let report =
                client.send(route(Method::GET, job.id, &["report"]).query(&[("format", &format)])).await?;
            return if ["docx", "pdf", "csv", "xlsx"].contains(&format.as_str()) {
                print_file(&report.bytes().await?)
            } else {
                Ok(print(report.text().await?)?)
            };
        }
        Command::List {
            words,
            thread,
            status,
            batch,
            stop_reason,
            created_after,
            created_before,
            limit,
            json,
        } => {
            let request = client.get(&["jobs"]).query(&[
                ("status", status),
                ("batch", batch),
                ("q", words),
                ("thread", thread),
                ("stop_reason", stop_reason),
                ("created_after", created_after),
                ("created_before", created_before),
                ("limit", Some(limit.to_string())),
            ]);
            let page = client.json(request).await?;
            if json {
                return Ok(print_json(&page)?);
            }
            for job in page["items"].as_array().into_iter().flatten() {
                let [id, status, created, query] =
                    ["id", "status", "created_at", "query"].map(|name| field(job, name));
                print(format!("{id}  {status:<17}  {created}  {}", shorten(query, 80)))?;
            }
            return Ok(());
        }
        Command::Plan { id, format, version } => {
            let request = route(Method::GET, id, &["plan"])
                .query(&[("format", &format)])
                .query(&[("version", version)]);
            if format != "json" {
                return Ok(print(client.text(request).await?)?);
            }
            client.json(request).await?
        }
        Command::Approve { id, version, answer } => {
            client
                .json(
                    route(Method::POST, id, &["approve"])
                        .json(&json!({"version": version, "answers": answer})),
                )
                .await?
        }
        Command::Reject { id, feedback } => {
            client.json(route(Method::POST, id, &["reject"]).json(&json!({"feedback": feedback}))).await?
        }
        Command::Edit { id, plan } => {
            client.json(route(Method::PUT, id, &["plan"]).json(&read_plan(&plan)?)).await?
        }
        Command::Steer { id, guidance } => {
            client.json(route(Method::POST, id, &["steer"]).json(&json!({"guidance": guidance}))).await?
        }
        Command::Rerun { id, question, plan, refresh, share_with_web } => {
            let body = json!({"query": question, "plan": plan.as_deref().map(read_plan).transpose()?, "refresh": refresh, "share_with_web": share_with_web});
            let job = client.json(route(Method::POST, id, &["rerun"]).json(&body)).await?;
            note(format!("Job {}", field(&job, "id")));
            return follow(client, field(&job, "id").parse()?, false).await;
        }
        Command::Diff { id, other } => {
            client.json(route(Method::GET, id, &["diff", &other.to_string()])).await?
        }
        Command::Get { id, wait } => {
            client.json(route(Method::GET, id, &[]).query(&[("wait", wait)])).await?
        }
        Command::Coverage { id } => client.json(route(Method::GET, id, &["coverage"])).await?,
        Command::Findings { id } => all(id, "findings").await?.into(),
        Command::Events { id } => all(id, "events").await?.into(),
        Command::Source { id, source_id } => {
            client.json(route(Method::GET, id, &["sources", &source_id])).await?
        }
        Command::Cancel { id } => client.json(route(Method::POST, id, &["cancel"])).await?,
        Command::Finish { id } => client.json(route(Method::POST, id, &["finish"])).await?,
        Command::Pause { id } => client.json(route(Method::POST, id, &["pause"])).await?,
        Command::Resume { id } => client.json(route(Method::POST, id, &["resume"])).await?,
        Command::Delete { id } => return client.send(route(Method::DELETE, id, &[])).await.map(drop),
    };
    Ok(print_json(&reply)?)
}

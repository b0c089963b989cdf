//! Many jobs from one file, followed and exported together.

mod rows;

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use inquiro_store::queue::Intake;
use inquiro_workflow::request::JobRequest;
use reqwest::Method;
use serde_json::json;

use super::submission::{JobOptions, Submission, read_json};
use crate::bad_usage;
use crate::client::{Client, with_service};
use crate::settings::Settings;
use crate::terminal::{note, print, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Submit a job for each row of a file. Run again, it submits only the rows that are missing
    Submit(Box<SubmitArguments>),
    /// Print a batch's counts and usage as JSON
    Get { name: String },
    /// Follow a batch until its jobs have ended
    Watch { name: String },
    /// Cancel a batch's unfinished jobs
    Cancel { name: String },
    /// Submit a batch's failed and cancelled jobs again
    Retry { name: String },
    /// Print a batch's results as CSV
    Export { name: String },
}

#[derive(clap::Args)]
pub struct SubmitArguments {
    /// CSV with a header, or JSON Lines
    file: PathBuf,
    /// The batch's name
    #[arg(long)]
    name: String,
    /// Each row's question, with column names in braces [default: the column `query`]
    #[arg(long, value_name = "TEMPLATE")]
    query: Option<String>,
    /// The `output_schema` of every job
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Follow the batch, and print its CSV when it has ended
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    options: JobOptions,
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    let post = async |client: &Client<'_>, name: &str, action| {
        Ok(print_json(&client.json(client.request(Method::POST, &["batches", name, action])).await?)?)
    };
    match command {
        Command::Submit(arguments) => submit(*arguments, settings).await,
        Command::Get { name } => {
            with_service(settings, async |client| {
                Ok(print_json(&client.json(client.get(&["batches", &name])).await?)?)
            })
            .await
        }
        Command::Watch { name } => {
            with_service(settings, async |client| watch(client, &name, settings).await).await
        }
        Command::Cancel { name } => {
            with_service(settings, async |client| post(client, &name, "cancel").await).await
        }
        Command::Retry { name } => {
            with_service(settings, async |client| post(client, &name, "retry").await).await
        }
        Command::Export { name } => with_service(settings, async |client| export(client, &name).await).await,
    }
}

/// Every row is checked before any is submitted.
async fn submit(arguments: SubmitArguments, settings: &Settings) -> anyhow::Result<()> {
    let SubmitArguments { file, name, query, schema, wait, options } = arguments;
    let mut fields = json!({"query": "each row's", "batch": name});
    if let Some(schema) = schema {
        fields["output_schema"] = read_json(&schema)?;
    }
    let submission = Submission::prepare(fields, options, settings)?;
    let mut varying = Vec::new();
    for row in rows::read(&file).map_err(bad_usage)? {
        let at_row = |error: String| bad_usage(format!("{}, {}: {error}", file.display(), row.place));
        let context = row.get("context").filter(|context| !context.is_empty());
        let own = JobRequest {
            query: row.query(query.as_deref()).map_err(at_row)?,
            context,
            ..JobRequest::default()
        };
        own.validate(&submission.limits).map_err(|error| at_row(error.message))?;
        varying.push((own.query, own.context, row.fields));
    }
    with_service(settings, async |client| {
        let (shared, total) = (submission.with_sources(client).await?, varying.len());
        let mut copies: HashMap<String, usize> = HashMap::new();
        for (query, context, fields) in varying {
            let metadata = Some(shared.metadata.clone().into_iter().flatten().chain(fields).collect());
            let request =
                JobRequest { query, context: context.or(shared.context.clone()), metadata, ..shared.clone() };
            let copy = copies.entry(request.digest()).and_modify(|count| *count += 1).or_default();
            let post = client
                .request(Method::POST, &["jobs"])
                .header("idempotency-key", format!("{}-{copy}", request.digest()));
            client.send(post.json(&request)).await?;
        }
        note(format!("Batch {name}: {total} jobs"));
        if wait {
            let ended = watch(client, &name, settings).await;
            return export(client, &name).await.and(ended);
        }
        if client.own.is_some() {
            note(format!("INQUIRO_URL names no service, so the jobs wait for: inquiro batch watch {name}"));
        }
        Ok(())
    })
    .await
}

async fn watch(client: &Client<'_>, name: &str, settings: &Settings) -> anyhow::Result<()> {
    let _attending = client.attend(Intake::Batch(name.into()), settings.max_running_jobs);
    let mut shown = String::new();
    loop {
        let batch = client.json(client.get(&["batches", name])).await?;
        let count = |status: &str| batch["counts"][status].as_u64().unwrap_or(0);
        let counts = batch["counts"].as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
        let line = counts
            .map(|(status, count)| format!("{count} {}", status.replace('_', " ")))
            .collect::<Vec<_>>()
            .join(", ");
        if line != shown {
            note(&line);
            shown = line;
        }
        if count("queued") + count("running") == 0 {
            anyhow::ensure!(
                count("failed") == 0,
                "{} jobs failed; try them again with: inquiro batch retry {name}",
                count("failed")
            );
            return Ok(());
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// A file gets the bytes as they are. A terminal gets no control characters.
async fn export(client: &Client<'_>, name: &str) -> anyhow::Result<()> {
    let bytes = client.send(client.get(&["batches", name, "export"])).await?.bytes().await?;
    match std::io::stdout().is_terminal() {
        true => Ok(print(String::from_utf8_lossy(&bytes))?),
        false => Ok(std::io::stdout().write_all(&bytes)?),
    }
}

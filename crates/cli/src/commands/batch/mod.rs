//! Many jobs from one file or one collection, followed and exported together.

mod rows;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use inquiro_store::queue::Intake;
use inquiro_workflow::budget::Budget;
use inquiro_workflow::request::JobRequest;
use reqwest::Method;
use serde_json::{Value, json};

use super::submission::{JobOptions, Submission, read_json};
use crate::bad_usage;
use crate::client::{Client, with_service};
use crate::settings::Settings;
use crate::terminal::{note, print_file, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Submit a job for each row of a file. Run again, it submits only the rows that are missing
    Submit(Box<SubmitArguments>),
    /// Ask one question of each document. Run again, it submits only the documents that are missing
    Documents(Box<DocumentsArguments>),
    /// Set the one budget of a batch
    Budget {
        name: String,
        #[command(flatten)]
        total: Total,
    },
    /// Print a batch's counts and usage as JSON
    Get { name: String },
    /// Follow a batch until its jobs have ended
    Watch { name: String },
    /// Cancel a batch's unfinished jobs
    Cancel { name: String },
    /// Submit a batch's failed and cancelled jobs again, and those that its budget cut short
    Retry { name: String },
    /// Print a batch's results as a sheet
    Export {
        name: String,
        #[arg(long, default_value = "csv", value_parser = ["csv", "xlsx"])]
        format: String,
    },
}

#[derive(clap::Args)]
pub struct SubmitArguments {
    /// CSV with a header, or JSON Lines
    file: PathBuf,
    /// Each row's question, with column names in braces [default: the column `query`]
    #[arg(long, value_name = "TEMPLATE")]
    query: Option<String>,
    #[command(flatten)]
    batch: BatchOptions,
}

#[derive(clap::Args)]
pub struct DocumentsArguments {
    question: String,
    #[command(flatten)]
    batch: BatchOptions,
}

#[derive(clap::Args)]
struct BatchOptions {
    /// The batch's name
    #[arg(long)]
    name: String,
    /// The `output_schema` of every job
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    total: Total,
    /// Follow the batch, and print its CSV when it has ended
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    options: JobOptions,
}

#[derive(clap::Args)]
pub struct Total {
    /// The most for all its jobs together to spend, in dollars
    #[arg(long, value_name = "N")]
    total_usd: Option<f64>,
    /// The same in tokens
    #[arg(long, value_name = "N")]
    total_tokens: Option<u64>,
}

impl Total {
    fn budget(&self) -> Option<Budget> {
        Some(Budget { usd: self.total_usd, tokens: self.total_tokens, ..Budget::default() })
            .filter(|own| *own != Budget::default())
    }
}

async fn set_up(
    client: &Client<'_>,
    name: &str,
    total: &Total,
    request: Option<JobRequest>,
) -> anyhow::Result<Value> {
    let settings = json!({"budget": total.budget(), "for_each_document": request});
    client.json(client.request(Method::PUT, &["batches", name]).json(&settings)).await
}

fn prepare(
    query: &str,
    name: &str,
    schema: Option<PathBuf>,
    options: JobOptions,
    settings: &Settings,
) -> anyhow::Result<Submission> {
    let schema = schema.as_deref().map(read_json).transpose()?;
    Submission::prepare(json!({"query": query, "batch": name, "output_schema": schema}), options, settings)
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    let post = async |client: &Client<'_>, name: &str, action| {
        Ok(print_json(&client.json(client.request(Method::POST, &["batches", name, action])).await?)?)
    };
    match command {
        Command::Submit(arguments) => submit(*arguments, settings).await,
        Command::Documents(arguments) => {
            let BatchOptions { name, schema, total, wait, options } = arguments.batch;
            let submission = prepare(&arguments.question, &name, schema, options, settings)?;
            with_service(settings, async |client| {
                let batch =
                    set_up(client, &name, &total, Some(submission.with_sources(client).await?)).await?;
                submitted(client, &name, &batch["total"], wait, settings).await
            })
            .await
        }
        Command::Budget { name, total } => {
            with_service(settings, async |client| {
                Ok(print_json(&set_up(client, &name, &total, None).await?)?)
            })
            .await
        }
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
        Command::Export { name, format } => {
            with_service(settings, async |client| export(client, &name, &format).await).await
        }
    }
}

/// Every row is checked before any is submitted.
async fn submit(arguments: SubmitArguments, settings: &Settings) -> anyhow::Result<()> {
    let SubmitArguments { file, query, batch: BatchOptions { name, schema, total, wait, options } } =
        arguments;
    let submission = prepare("each row's", &name, schema, options, settings)?;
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
        let (shared, count) = (submission.with_sources(client).await?, varying.len());
        if total.budget().is_some() {
            set_up(client, &name, &total, None).await?;
        }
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
        submitted(client, &name, &json!(count), wait, settings).await
    })
    .await
}

async fn submitted(
    client: &Client<'_>,
    name: &str,
    jobs: &Value,
    wait: bool,
    settings: &Settings,
) -> anyhow::Result<()> {
    note(format!("Batch {name}: {jobs} jobs"));
    if wait {
        let ended = watch(client, name, settings).await;
        return export(client, name, "csv").await.and(ended);
    }
    if client.own.is_some() {
        note(format!("INQUIRO_URL names no service, so the jobs wait for: inquiro batch watch {name}"));
    }
    Ok(())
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

async fn export(client: &Client<'_>, name: &str, format: &str) -> anyhow::Result<()> {
    print_file(
        &client
            .send(client.get(&["batches", name, "export"]).query(&[("format", format)]))
            .await?
            .bytes()
            .await?,
    )
}

use std::path::{Path, PathBuf};

use inquiro_core::request::JobRequest;
use reqwest::Method;
use serde_json::{Value, json};

use super::follow::follow;
use crate::bad_usage;
use crate::client::{Client, field, with_service};
use crate::folder::Folder;
use crate::settings::{Settings, read_text};
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: JobArguments,
    /// Print the report resource as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct JobArguments {
    /// The question
    #[arg(required_unless_present = "request")]
    question: Option<String>,
    /// Research this folder or file instead of the web
    #[arg(long, value_name = "PATH")]
    docs: Vec<PathBuf>,
    /// Research this collection instead of the web
    #[arg(long, value_name = "NAME")]
    collection: Vec<String>,
    /// How much to read
    #[arg(long, value_parser = ["quick", "standard", "deep"])]
    depth: Option<String>,
    /// The most to spend, in dollars
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// A plan to run, in place of the decomposer's
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// A job request, as for POST /v1/jobs. The other arguments override its fields
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<()> {
    let submission = Submission::prepare(arguments.job, settings)?;
    with_service(settings, async |client| {
        let job = submission.submit(client).await?;
        follow(client, field(&job, "id").parse()?, arguments.json).await
    })
    .await
}

/// A request that has been checked as far as it can be, before anything is started or stored.
pub struct Submission {
    request: JobRequest,
    folders: Vec<Folder>,
}

impl Submission {
    pub fn prepare(arguments: JobArguments, settings: &Settings) -> anyhow::Result<Self> {
        let mut fields = read_request(arguments.request.as_deref())?;
        let plan = arguments.plan.as_deref().map(read_json).transpose()?;
        let plan = plan.map(|plan| if plan.is_array() { json!({"subtasks": plan}) } else { plan });
        for (name, value) in [
            ("query", arguments.question.map(Value::from)),
            ("depth", arguments.depth.map(Value::from)),
            ("plan", plan),
        ] {
            if let Some(value) = value {
                fields[name] = value;
            }
        }
        let mut request: JobRequest = serde_path_to_error::deserialize(fields).map_err(bad_usage)?;
        request.budget.usd = arguments.budget_usd.or(request.budget.usd);
        // A service elsewhere has limits of its own, and applies them.
        let limits =
            if settings.url.is_some() { inquiro_core::request::Limits::NONE } else { settings.limits() };
        request.validate(&limits).map_err(bad_usage)?;
        let folders: Vec<Folder> =
            arguments.docs.iter().map(|path| Folder::scan(path)).collect::<Result<_, _>>()?;
        if !folders.is_empty() || !arguments.collection.is_empty() {
            let sources = request.sources.get_or_insert_default();
            (sources.collections, sources.web, sources.urls) = (arguments.collection, vec![], vec![]);
        }
        Ok(Self { request, folders })
    }

    pub async fn submit(mut self, client: &Client<'_>) -> anyhow::Result<Value> {
        if let Some(sources) = &mut self.request.sources {
            for name in &sources.collections {
                client.send(client.get(&["collections", name])).await?;
            }
            for folder in &self.folders {
                folder.sync(client, &folder.own_collection()).await?;
                sources.collections.push(folder.own_collection());
            }
        }
        let job = client.json(client.request(Method::POST, &["jobs"]).json(&self.request)).await?;
        let hosts: Vec<String> = serde_json::from_value(job["hosts"].clone()).unwrap_or_default();
        let hosts = if hosts.is_empty() { "none".to_owned() } else { hosts.join(", ") };
        note(format!(
            "Job {} · analyst: {} · outside hosts: {hosts}",
            field(&job, "id"),
            field(&job, "analyst")
        ));
        job["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|warning| note(format!("warning: {}", field(warning, "message"))));
        Ok(job)
    }
}

/// The fields in a request file, or none.
pub fn read_request(file: Option<&Path>) -> anyhow::Result<Value> {
    let fields = file.map_or(Ok(json!({})), read_json)?;
    if fields.is_object() { Ok(fields) } else { Err(bad_usage("the request file must hold a JSON object")) }
}

fn read_json(file: &Path) -> anyhow::Result<Value> {
    serde_json::from_str(&read_text(file).map_err(bad_usage)?)
        .map_err(|error| bad_usage(format!("{} is not valid JSON: {error}", file.display())))
}

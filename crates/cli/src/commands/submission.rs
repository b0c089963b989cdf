//! From a command's arguments to a submitted job.

use std::path::{Path, PathBuf};

use inquiro_workflow::limits::Limits;
use inquiro_workflow::request::JobRequest;
use reqwest::Method;
use serde_json::{Value, json};

use super::scope::{self, ScopeArguments};
use crate::bad_usage;
use crate::client::{Client, field};
use crate::folder::Folder;
use crate::settings::{Settings, read_text};
use crate::terminal::note;

#[derive(clap::Args)]
pub struct JobOptions {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Use this live source of the operator's, and not the web
    #[arg(long, value_name = "NAME")]
    connector: Vec<String>,
    /// In a job with both documents and the web, let searches made from the documents go to the web
    #[arg(long)]
    share_with_web: bool,
    /// How much to read
    #[arg(long, value_parser = ["quick", "standard", "deep"])]
    depth: Option<String>,
    /// The most for a job to spend, in dollars
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// A plan to run, in JSON or YAML, in place of the planner's
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// A job request, as for POST /v1/jobs. The other arguments override its fields
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
}

/// A request that has been checked as far as it can be, before anything is started or stored.
pub struct Submission {
    request: JobRequest,
    folders: Vec<Folder>,
    pub limits: Limits,
}

impl Submission {
    /// The fields in `own` that are not null override those of the request file.
    pub fn prepare(mut own: Value, options: JobOptions, settings: &Settings) -> anyhow::Result<Self> {
        let mut fields = read_request(options.request.as_deref())?;
        own["depth"] = json!(options.depth);
        own["plan"] = json!(options.plan.as_deref().map(read_plan).transpose()?);
        for (name, value) in own.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            fields[name] = value.clone();
        }
        let mut request: JobRequest = serde_path_to_error::deserialize(fields).map_err(bad_usage)?;
        request.budget.usd = options.budget_usd.or(request.budget.usd);
        // A service elsewhere has limits of its own, and applies them.
        let limits = if settings.url.is_some() { Limits::NONE } else { settings.limits() };
        request.validate(&limits).map_err(bad_usage)?;
        let (names_sources, mut folders) =
            (options.scope.names_sources() || !options.connector.is_empty(), vec![]);
        if !options.connector.is_empty() {
            request.sources.get_or_insert_default().connectors = Some(options.connector);
        }
        if options.scope.is_given() {
            folders = options.scope.apply(request.sources.get_or_insert_default())?;
        }
        match request.sources.as_mut().filter(|_| names_sources) {
            Some(sources) if !options.share_with_web => (sources.web, sources.urls) = (None, None),
            Some(_) => {}
            None => request.sources().refuse_empty_lists().map_err(bad_usage)?,
        }
        if options.share_with_web {
            request.sources.get_or_insert_default().share_with_web = true;
        }
        Ok(Self { request, folders, limits })
    }

    /// The request, once its folders have been loaded into their collections.
    pub async fn with_sources(mut self, client: &Client<'_>) -> anyhow::Result<JobRequest> {
        if let Some(sources) = &mut self.request.sources {
            scope::load(&self.folders, sources, client).await?;
        }
        Ok(self.request)
    }

    pub async fn submit(self, client: &Client<'_>) -> anyhow::Result<Value> {
        let request = self.with_sources(client).await?;
        let job = client.json(client.request(Method::POST, &["jobs"]).json(&request)).await?;
        let hosts: Vec<String> = serde_json::from_value(job["hosts"].clone()).unwrap_or_default();
        let hosts = if hosts.is_empty() { "none".to_owned() } else { hosts.join(", ") };
        note(format!(
            "Job {} · analyst: {} · outside hosts: {hosts}",
            field(&job, "id"),
            field(&job, "analyst")
        ));
        for warning in job["warnings"].as_array().into_iter().flatten() {
            note(format!("warning: {}", field(warning, "message")));
        }
        Ok(job)
    }
}

/// The fields in a request file, or none.
pub fn read_request(file: Option<&Path>) -> anyhow::Result<Value> {
    let fields = file.map_or(Ok(json!({})), read_json)?;
    if fields.is_object() { Ok(fields) } else { Err(bad_usage("the request file must hold a JSON object")) }
}

/// A plan, or only its list of subtasks.
pub fn read_plan(file: &Path) -> anyhow::Result<Value> {
    read_json(file).map(|plan| if plan.is_array() { json!({"subtasks": plan}) } else { plan })
}

/// JSON, or YAML if the file's name says so.
pub fn read_json(file: &Path) -> anyhow::Result<Value> {
    let text = read_text(file).map_err(bad_usage)?;
    let invalid =
        |format: &str, error: String| bad_usage(format!("{} is not valid {format}: {error}", file.display()));
    match file
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
    {
        true => yaml_serde::from_str(&text).map_err(|error| invalid("YAML", error.to_string())),
        false => serde_json::from_str(&text).map_err(|error| invalid("JSON", error.to_string())),
    }
}

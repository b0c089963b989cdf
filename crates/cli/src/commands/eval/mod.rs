//! Scores a question set, through the REST API like any other client.

mod claims;
mod points;
mod question;
mod score;

use std::collections::HashMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use futures::{StreamExt, stream};
use inquiro_store::queue::Intake;
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bad_usage;
use crate::client::{Client, field, with_service};
use crate::settings::{Settings, read_text};
use crate::terminal::{note, print};
use question::Question;
use score::Outcome;

const LINES_PER_UPLOAD: usize = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON Lines of {question, answer?, answer_aliases?, support_ids?, points?, answerable?, id?, plan?, decomposition?}
    questions: PathBuf,
    /// The file holds {question, claim, evidence[], support?}. Run a report's checks on each, and write {accepted, reasons[]}
    #[arg(long, requires = "results", conflicts_with_all = ["corpus", "collection", "request", "gold_plans", "baseline"])]
    claims: bool,
    /// JSON Lines of {id, title, text} to search. It is loaded into a collection of its own
    #[arg(long, value_name = "FILE", conflicts_with = "collection")]
    corpus: Option<PathBuf>,
    /// A collection to search
    #[arg(long, value_name = "NAME")]
    collection: Option<String>,
    /// Fields for every job, such as {"strategy": "direct"}
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
    /// Run each question's own plan or decomposition
    #[arg(long)]
    gold_plans: bool,
    /// Keep each result here as it comes, and skip the questions that are already there
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// The results of another run, to compare with on the same questions
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Only the first N questions
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Jobs at once
    #[arg(long, value_name = "N", default_value = "2")]
    parallel: NonZeroUsize,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<()> {
    if let (true, Some(results)) = (arguments.claims, &arguments.results) {
        let mut rows: Vec<claims::Row> = read_lines(&arguments.questions)?;
        rows.truncate(arguments.limit.unwrap_or(usize::MAX));
        if rows.is_empty() {
            return Err(bad_usage(format!("{} holds no claims", arguments.questions.display())));
        }
        if results
            .canonicalize()
            .is_ok_and(|own| arguments.questions.canonicalize().is_ok_and(|read| own == read))
        {
            return Err(bad_usage("--results names the file of claims, which it would overwrite"));
        }
        return claims::run(&rows, results, arguments.parallel.get(), settings).await;
    }
    let mut questions: Vec<Question> = read_lines(&arguments.questions)?;
    questions.truncate(arguments.limit.unwrap_or(usize::MAX));
    if questions.is_empty() {
        return Err(bad_usage(format!("{} holds no questions", arguments.questions.display())));
    }
    let mut template = super::submission::read_request(arguments.request.as_deref())?;
    let corpus = arguments.corpus.as_deref().map(read_text).transpose().map_err(bad_usage)?;
    let collection = corpus
        .as_ref()
        .map(|text| format!("eval-{}", &inquiro_evidence::digest(text)[..12]))
        .or(arguments.collection.clone());
    if let Some(name) = &collection {
        template["sources"] = json!({"collections": [name]});
    }
    let requests: Vec<Value> = questions
        .iter()
        .map(|question| question.request(&template, arguments.gold_plans))
        .collect::<Result<_, _>>()?;
    let baseline: Option<Vec<Outcome>> = arguments.baseline.as_deref().map(read_lines).transpose()?;
    let mut results = Results::open(arguments.results.as_deref())?;
    with_service(settings, async |client| {
        if let Some((text, name)) = corpus.as_ref().zip(collection.as_ref()) {
            load(client, name, text).await?;
        }
        let (done, to_run): (Vec<_>, Vec<_>) = questions.iter().zip(&requests).partition(|(question, _)| results.done.contains_key(question.key()));
        let mut outcomes = Vec::new();
        for (question, request) in done {
            let outcome = &results.done[question.key()];
            if outcome.request != inquiro_evidence::digest(request.to_string()) {
                return Err(bad_usage("the results file is of a run with other options; give another, and compare with --baseline"));
            }
            outcomes.push(outcome.clone());
        }
        let models = results.done.values().next().map(|earlier| earlier.models.clone());
        let mut running = stream::iter(to_run).map(|(question, request)| ask(client, question, request, models.as_ref())).buffer_unordered(arguments.parallel.get());
        while let Some(outcome) = running.next().await {
            outcomes.push(results.keep(outcome?)?);
            if outcomes.len() % questions.len().div_ceil(10) == 0 {
                note(format!("{} of {}", outcomes.len(), questions.len()));
            }
        }
        Ok(print(score::table(&outcomes, baseline.as_deref()))?)
    })
    .await
}

fn read_lines<T: DeserializeOwned>(file: &Path) -> anyhow::Result<Vec<T>> {
    let text = read_text(file).map_err(bad_usage)?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(n, line)| {
            serde_json::from_str(line)
                .map_err(|error| bad_usage(format!("{}, line {n}: {error}", file.display())))
        })
        .collect()
}

struct Results {
    done: HashMap<String, Outcome>,
    file: Option<std::fs::File>,
}

impl Results {
    fn open(path: Option<&Path>) -> anyhow::Result<Self> {
        let open = |path: &Path| {
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(path)
                .with_context(|| format!("cannot write {}", path.display()))
        };
        let file = path.map(open).transpose()?;
        let earlier: Vec<Outcome> = path.map(read_lines).transpose()?.unwrap_or_default();
        Ok(Self { done: earlier.into_iter().map(|outcome| (outcome.id.clone(), outcome)).collect(), file })
    }

    fn keep(&mut self, outcome: Outcome) -> std::io::Result<Outcome> {
        if let Some(file) = &mut self.file {
            // One write for the whole line, so that an interruption leaves no half of one.
            file.write_all(format!("{}\n", json!(outcome)).as_bytes())?;
        }
        Ok(outcome)
    }
}

async fn load(client: &Client<'_>, name: &str, corpus: &str) -> anyhow::Result<()> {
    client.send(client.request(Method::PUT, &["collections", name])).await?;
    let lines: Vec<&str> = corpus.trim_end().lines().collect();
    for (batch, lines) in lines.chunks(LINES_PER_UPLOAD).enumerate() {
        // Blank lines stand for those already sent, so that an error names the line of the file.
        let body = "\n".repeat(batch * LINES_PER_UPLOAD) + &lines.join("\n");
        let request = client.request(Method::POST, &["collections", name, "documents"]);
        client.send(request.header("content-type", "application/x-ndjson").body(body)).await?;
    }
    Ok(())
}

/// `models` are those of the results that the run resumes from.
async fn ask(
    client: &Client<'_>,
    question: &Question,
    request: &Value,
    models: Option<&Value>,
) -> anyhow::Result<Outcome> {
    let started = Instant::now();
    let mut job = client.json(client.request(Method::POST, &["jobs"]).json(request)).await?;
    let id = field(&job, "id").to_owned();
    if models.is_some_and(|models| *models != job["models"]) {
        client.send(client.request(Method::DELETE, &["jobs", &id])).await?;
        return Err(bad_usage(
            "the results file is of a run with other models; give another, and compare with --baseline",
        ));
    }
    let _attending = client.attend(Intake::Job(id.parse()?), 1);
    while ["queued", "running"].contains(&field(&job, "status")) {
        job = client.json(client.get(&["jobs", &id]).query(&[("wait", 60)])).await?;
    }
    // A job that could not work says nothing about quality, so it is not scored. The run can be resumed.
    anyhow::ensure!(
        job["status"] == "completed",
        "job {id} ended as {}: {}",
        field(&job, "status"),
        field(&job["error"], "message")
    );
    let seconds = started.elapsed().as_secs_f64();
    let report = client.json(client.get(&["jobs", &id, "report"])).await?;
    let mut exact_quotes = Vec::new();
    for citation in report["citations"].as_array().into_iter().flatten() {
        let source = client.json(client.get(&["jobs", &id, "sources", field(citation, "source_id")])).await?;
        let [start, end] =
            ["start", "end"].map(|bound| citation[bound].as_u64().unwrap_or_default() as usize);
        exact_quotes
            .push(field(&source, "text").chars().take(end).skip(start).eq(field(citation, "quote").chars()));
    }
    Ok(Outcome {
        request: inquiro_evidence::digest(request.to_string()),
        models: job["models"].clone(),
        seconds,
        exact_quotes,
        ..Outcome::of(question, &job, &report)
    })
}

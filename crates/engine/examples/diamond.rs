//! The peers' workloads on the real queue, state machine and store, with each role replaced by one POST.
//! `bench/performance` runs it. Usage: diamond DATABASE_URL STUB_URL [TENANT_CAP]
//!
//! Each line on stdin is `SHAPE CLIENTS SECONDS`, and is answered with the seconds that each job took.

use std::sync::Arc;
use std::time::{Duration, Instant};

use inquiro_documents::Extractor;
use inquiro_engine::clients::{Clients, Indexes, Limiter, Model, Models, Pages, Web};
use inquiro_engine::{Engine, SubmitOptions};
use inquiro_evidence::{Finding, Notice};
use inquiro_llm::{
    ChatError, ChatModel, ChatReply, ChatRequest, Expected, Message, ModelInfo, Provider, Turn,
};
use inquiro_report::{Draft, DraftClaim, Section};
use inquiro_research::compute::{Sandbox, ScriptLimits};
use inquiro_research::{Analyst, Call, JobContext, Port, Reply};
use inquiro_sources::web::{AddressGuard, FetchLimits, Fetcher};
use inquiro_store::Store;
use inquiro_store::queue::{Intake, Queue};
use inquiro_workflow::budget::Role;
use inquiro_workflow::job::Status;
use inquiro_workflow::plan::{PlanInput, Strategy, SubtaskSpec};
use inquiro_workflow::request::JobRequest;
use inquiro_workflow::step::{Outcome, Proposal, Research, Work};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

type Failure = Box<dyn std::error::Error + Send + Sync>;

const SLOTS: usize = 1000;

/// A prompt's `system` is the delay that the stub is asked for.
struct Stub(reqwest::Client, ModelInfo);

#[async_trait::async_trait]
impl ChatModel for Stub {
    fn info(&self) -> &ModelInfo {
        &self.1
    }

    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError> {
        let post = self.0.post(format!("{}step?d={}", self.1.base_url, request.system));
        let reply: Value =
            post.json(&json!({"inputs": request.messages})).send().await?.error_for_status()?.json().await?;
        Ok(ChatReply {
            turn: Turn::of_text(reply["text"].as_str().unwrap_or_default()),
            ..ChatReply::default()
        })
    }

    async fn served_window(&self) -> Option<u64> {
        None
    }
}

/// Each subtask's description is its delay.
fn subtasks(steps: &[(&str, &str, &str)]) -> Vec<SubtaskSpec> {
    let spec = |(id, inputs, delay): &(&str, &str, &str)| SubtaskSpec {
        id: id.to_string(),
        description: delay.to_string(),
        consumes: inputs.split_whitespace().map(Into::into).collect(),
        ..SubtaskSpec::default()
    };
    steps.iter().map(spec).map(SubtaskSpec::completed).collect()
}

struct OnePost;

#[async_trait::async_trait]
impl Analyst for OnePost {
    fn name(&self) -> &'static str {
        "model"
    }

    async fn run(&self, work: Work, context: &JobContext, port: &dyn Port) -> Result<Outcome, Notice> {
        let post = async |role, delay: &str, user: String| {
            let request = ChatRequest {
                system: delay.into(),
                messages: vec![Message::user(user)],
                expected: Expected::Json { name: "step", schema: Value::Null },
                min_output_tokens: 400,
                max_output_tokens: 400,
            };
            match port.call(Call::Chat(role, request)).await {
                Ok(Reply::Chat { reply, .. }) => Ok(reply.turn.text),
                other => Err(Notice::new("stub_failed", format!("{other:?}"))),
            }
        };
        // The peers' skewed workload is its two chains and nothing else.
        let (delay, is_diamond) = (context.request.query.as_str(), context.request.plan.is_none());
        Ok(match work {
            Work::Plan(_) => {
                post(Role::Planner, delay, "question".into()).await?;
                let shape = [("a", ""), ("b", "a"), ("c", "a"), ("d", "a"), ("e", "b c d")];
                let subtasks = subtasks(&shape.map(|(id, inputs)| (id, inputs, delay)));
                Outcome::Planned(Some(Proposal { subtasks, ..Proposal::default() }))
            }
            Work::Research(task) => {
                let inputs = task.inputs.iter().map(|input| input.text.as_str()).collect();
                let (id, text) =
                    (task.spec.id.clone(), post(Role::Researcher, &task.question, inputs).await?);
                let claim = format!("Step {id}{id} is done.");
                let finding =
                    Finding { subtask: id.clone(), requirement: id.clone(), claim, ..Finding::default() };
                Outcome::Researched(Research {
                    findings: vec![finding],
                    outputs: vec![(id, text)],
                    ..Research::default()
                })
            }
            Work::Write { topics, .. } if is_diamond => {
                let text =
                    post(Role::Writer, delay, topics.iter().map(|topic| topic.question.as_str()).collect())
                        .await?;
                Outcome::Written(Draft {
                    opening: Section::of("", vec![DraftClaim { text, ..DraftClaim::default() }]),
                    ..Draft::default()
                })
            }
            Work::Write { .. } => Outcome::Written(Draft::default()),
            Work::Evaluate { synthesis, .. } if is_diamond => {
                post(Role::Evaluator, delay, synthesis).await.map(|_| Outcome::Evaluated(None))?
            }
            Work::Evaluate { .. } => Outcome::Evaluated(None),
            Work::Check { draft, .. } => Outcome::Checked(*draft),
            _ => return Err(Notice::new("unexpected_step", "the workloads have no such step")),
        })
    }
}

async fn engine(database: &str, stub: &str) -> Result<Engine, Failure> {
    let http = || reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let info =
        ModelInfo { provider: Provider::OpenAi, name: "stub".into(), base_url: stub.parse()?, window: 8192 };
    let limiter = Limiter::new(usize::MAX, Duration::ZERO);
    let model = Arc::new(Model { client: Box::new(Stub(http().build()?, info)), limiter, price: None });
    let no_pages = FetchLimits { bytes: 0, time: Duration::ZERO, redirects: 0, per_host: 1 };
    let hour = Duration::from_secs(3600);
    Ok(Engine {
        store: Store::open(database.parse()?, inquiro_store::DEFAULT_CONNECTIONS).await?,
        direct_start: Default::default(),
        analyst: Box::new(OnePost),
        clients: Clients {
            models: Models {
                by_role: Role::iter().map(|role| (role, model.clone())).collect(),
                fallback: None,
            },
            texts: Default::default(),
            indexes: Indexes::new(Default::default()),
            web: Web { providers: Default::default(), is_offline: false },
            pages: Pages::new(Fetcher::new(http(), AddressGuard::default(), None, no_pages)?, hour),
            encoders: None,
            extractor: Extractor::new(Default::default(), Default::default()),
            secrets: Default::default(),
            connectors: Default::default(),
        },
        circuit_breaker: Default::default(),
        probe_interval: hour,
        metrics: Default::default(),
        limits: Default::default(),
        standing_limits: Default::default(),
        job_settings: Default::default(),
        scripts: Arc::new(Sandbox::new(
            Default::default(),
            ScriptLimits { seconds: 0, bytes: 0, tool_calls: 0 },
        )),
        max_unfinished_jobs: 10_000,
        outage_patience: Duration::ZERO,
        queue: Queue::Shared,
        subtask_time: hour,
    })
}

fn request(shape: &str) -> Result<JobRequest, Failure> {
    let chains = [
        ("a", "", "1.0"),
        ("b", "a", "0.1"),
        ("c", "b", "0.1"),
        ("x", "", "0.1"),
        ("y", "x", "0.1"),
        ("z", "y", "1.0"),
    ];
    Ok(JobRequest {
        query: if shape == "waiting" { "120" } else { "0" }.into(),
        strategy: Strategy::Dag,
        plan: (shape == "skewed").then(|| PlanInput { subtasks: subtasks(&chains) }),
        // A request must name a source. Nothing reads it.
        sources: serde_json::from_value(json!({"urls": ["http://127.0.0.1/"]}))?,
        ..JobRequest::default()
    })
}

/// Submits jobs one after another, and waits for each as `GET /v1/jobs/{id}?wait` does.
async fn client(engine: Arc<Engine>, request: JobRequest, until: Instant) -> Result<Vec<f64>, Failure> {
    let mut seconds = Vec::new();
    while Instant::now() < until {
        let start = Instant::now();
        let job = engine.submit("default", request.clone(), SubmitOptions::default()).await?;
        let state =
            engine.wait_for("default", job.id, std::future::pending()).await?.ok_or("the job is gone")?.state;
        if state.status != Status::Completed || state.coverage != Some(1.0) {
            return Err(format!("a job did not complete: {state:?}").into());
        }
        seconds.push(start.elapsed().as_secs_f64());
    }
    Ok(seconds)
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    #[allow(deprecated, reason = "the binary uses ring too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let [_, database, stub, cap @ ..] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give two URLs".into());
    };
    let tenant_cap = cap.first().map_or(Ok(i32::MAX), |cap| cap.parse())?;
    let engine = Arc::new(engine(database, stub).await?);
    let listener = engine.clone();
    tokio::spawn(async move { listener.store.exchange_signals().await });
    tokio::spawn(engine.clone().perform(
        inquiro_engine::Duty::RunJobs { intake: Intake::Shared { tenant_cap }, slots: SLOTS },
        Default::default(),
    ));
    for line in std::io::stdin().lines() {
        let line = line?;
        let [shape, clients, seconds] = Vec::from_iter(line.split(' '))[..] else {
            return Err("bad line".into());
        };
        let (request, until) = (request(shape)?, Instant::now() + Duration::from_secs(seconds.parse()?));
        let clients = (0..clients.parse()?)
            .map(|_: usize| tokio::spawn(client(engine.clone(), request.clone(), until)));
        let seconds =
            futures::future::try_join_all(clients).await?.into_iter().collect::<Result<Vec<_>, _>>()?;
        println!("{}", json!(seconds.concat()));
    }
    Ok(())
}

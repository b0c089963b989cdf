//! OpenAI's chat protocol, by which a chat front end uses the service as a model.

use std::convert::Infallible;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use inquiro_report::Report;
use inquiro_report::export::citation_marks;
use inquiro_store::reads::Summary;
use inquiro_workflow::job::LoggedEvent;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::Viewer;
use super::request::{Create, text_of};
use super::transcript::link_of;
use crate::access::Tenant;
use crate::input::Fields;
use crate::problem::Problem;
use crate::{Api, Shared, events, jobs};

const MODEL: &str = "inquiro";
const MAX_MODELS: usize = 1000;

/// Fields that only tune a model are ignored. So is `max_tokens`, which front ends set far too low for research.
#[derive(Deserialize)]
pub struct Completion {
    model: String,
    messages: Vec<Value>,
    stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
    reasoning_effort: Option<String>,
    #[serde(default)]
    response_format: Value,
    metadata: Option<Map<String, Value>>,
}

fn model(id: &str) -> Value {
    json!({"id": id, "object": "model", "created": 0, "owned_by": MODEL})
}

pub async fn list_models(State(api): Shared, Tenant(tenant): Tenant) -> Result<Json<Value>, Problem> {
    let collections = api.engine.store.collections(&tenant, "", MAX_MODELS).await?;
    let web = (!api.engine.clients.web.is_offline).then(|| model(MODEL));
    let all = web.into_iter().chain(collections.iter().map(|own| model(&format!("{MODEL}/{}", own.name))));
    Ok(Json(json!({"object": "list", "data": Vec::from_iter(all)})))
}

pub async fn get_model(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(id): Path<String>,
) -> Result<Json<Value>, Problem> {
    tool_of(&api, &tenant, &id).await.map(|_| Json(model(&id)))
}

/// The source that a model stands for. A mistyped name must not send a private question to the web.
async fn tool_of(api: &Api, tenant: &str, model: &str) -> Result<Value, Problem> {
    match model.split_once('/') {
        None if model == MODEL => Ok(json!({"type": "web_search"})),
        Some((MODEL, name)) if !api.engine.store.pins(tenant, &[name.to_owned()]).await?.is_empty() => {
            Ok(json!({"type": "file_search", "vector_store_ids": [name]}))
        }
        _ => {
            let message =
                format!("there is no model `{}`; /v1/models lists them", inquiro_text::shorten(model, 200));
            Err(Problem::new(StatusCode::NOT_FOUND, "model_not_found", message))
        }
    }
}

/// A front end sends the conversation back, and each answer ends with a link to its job.
fn last_job(messages: &[Value]) -> Option<Uuid> {
    let answer =
        text_of(&messages.iter().rfind(|message| message["role"] == "assistant")?["content"]).ok()?;
    answer.rsplit_once("/#/jobs/")?.1.get(..36)?.parse().ok()
}

pub async fn create(
    State(api): Shared,
    Tenant(tenant): Tenant,
    headers: HeaderMap,
    Fields(asked): Fields<Completion>,
) -> Result<Response, Problem> {
    let (store, mut messages) = (&api.engine.store, asked.messages);
    let tool = tool_of(&api, &tenant, &asked.model).await?;
    messages.retain(|message| !message["content"].is_null());
    let parent = match last_job(&messages) {
        Some(id) => store.summary(&tenant, id).await?.map(|job| job.id),
        None => None,
    };
    if let Some(last) =
        messages.iter().rposition(|message| message["role"] == "assistant").filter(|_| parent.is_some())
    {
        // The thread has those turns already.
        messages
            .extract_if(..=last, |message| message["role"] != "system" && message["role"] != "developer")
            .for_each(drop);
    }
    let format = json!({"type": asked.response_format["type"], "schema": asked.response_format["json_schema"]["schema"]});
    let create = Create::of_chat(messages, tool, asked.reasoning_effort, format, asked.metadata);
    let mut request = create.job_request(&api, !store.collections(&tenant, "", 1).await?.is_empty())?;
    request.parent = parent;
    // A front end that has lost its connection sends the same again, and says nothing of that.
    let job = api.engine.submit(&tenant, request, jobs::submit_options(&headers).repeatable(true)).await?;
    let head = json!({"id": format!("chatcmpl-{}", job.id.simple()), "created": job.state.created_at.0.timestamp(), "model": asked.model});
    let chat = Chat { viewer: Viewer::new(api, tenant, job.id, &headers), head };
    Ok(match asked.stream {
        Some(true) => chat.stream(asked.stream_options["include_usage"] == true),
        _ => ([("x-should-retry", "false")], chat.whole().await).into_response(),
    })
}

struct Chat {
    viewer: Viewer,
    /// The fields that every object of the reply has.
    head: Value,
}

impl Chat {
    fn object(&self, kind: &str, choices: Value, usage: Value) -> Value {
        let mut object = self.head.clone();
        (object["object"], object["choices"], object["usage"]) = (kind.into(), choices, usage);
        object
    }

    fn chunk(&self, delta: Value, finish_reason: Option<&str>) -> String {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]);
        self.object("chat.completion.chunk", choices, Value::Null).to_string()
    }

    /// The text and the usage, once the job has ended.
    async fn answer(&self) -> Result<(String, Value), Problem> {
        let Summary { state, .. } = self.viewer.when_ended().await?;
        let Some(report) = self.viewer.api.engine.store.report(&self.viewer.tenant, self.viewer.job).await?
        else {
            let why = state
                .error
                .map_or("the research was cancelled".into(), |error| format!("the research failed: {error}"));
            return Err(Problem::new(StatusCode::BAD_GATEWAY, "research_failed", why));
        };
        let used = state.ledger.total;
        let usage = json!({
            "prompt_tokens": used.input_tokens,
            "completion_tokens": used.output_tokens,
            "total_tokens": used.input_tokens.saturating_add(used.output_tokens),
        });
        let text = report
            .output
            .as_ref()
            .map_or_else(|| with_links(&report, &self.viewer.report_page()), Value::to_string);
        Ok((text, usage))
    }

    async fn whole(&self) -> Result<Json<Value>, Problem> {
        let (text, usage) = self.answer().await?;
        let choices =
            json!([{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]);
        Ok(Json(self.object("chat.completion", choices, usage)))
    }

    /// Progress goes as reasoning, which front ends show apart and do not send back.
    fn stream(self, includes_usage: bool) -> Response {
        let Viewer { api, tenant, job, .. } = &self.viewer;
        let events = Box::pin(events::follow(api.clone(), tenant.clone(), *job, 0));
        let opening =
            format!("Researching. It goes on if this connection is lost: {}\n\n", self.viewer.report_page());
        let first =
            self.chunk(json!({"role": "assistant", "content": "", "reasoning_content": opening}), None);
        let rest = stream::unfold(Some((self, events)), move |state| async move {
            let (chat, mut events) = state?;
            Some(match events.next().await {
                Some(event) => {
                    let line = progress(&event)
                        .map(|line| chat.chunk(json!({"reasoning_content": line + "\n\n"}), None));
                    (Vec::from_iter(line), Some((chat, events)))
                }
                None => (chat.last_chunks(includes_usage).await, None),
            })
        });
        let data = stream::iter([first]).chain(rest.flat_map(stream::iter));
        Sse::new(data.map(|data| Ok::<_, Infallible>(Event::default().data(data))))
            .keep_alive(KeepAlive::default())
            .into_response()
    }

    async fn last_chunks(&self, includes_usage: bool) -> Vec<String> {
        let (text, usage) = match self.answer().await {
            Ok(answer) => answer,
            Err(problem) => {
                let problem = json!(problem);
                return vec![json!({"error": {"message": problem["detail"], "type": "server_error", "code": problem["code"]}}).to_string()];
            }
        };
        let text = text.split_inclusive("\n\n").map(|part| self.chunk(json!({"content": part}), None));
        let usage =
            includes_usage.then(|| self.object("chat.completion.chunk", json!([]), usage).to_string());
        text.chain([self.chunk(json!({}), Some("stop"))]).chain(usage).chain(["[DONE]".into()]).collect()
    }
}

/// Front ends show it as Markdown, so what a model or a source worded goes in as code.
fn progress(LoggedEvent { kind, data, .. }: &LoggedEvent) -> Option<String> {
    let quoted =
        |name: &str| Some(format!("` {} `", inquiro_text::one_line(data[name].as_str()?).replace('`', "'")));
    Some(match kind.as_str() {
        "subtask.started" => format!("Researching {}", quoted("question")?),
        "subtask.tool_used" => {
            format!("{}: {}", inquiro_text::capitalise(data["tool"].as_str()?), quoted("text")?)
        }
        "subtask.finished" => format!("Found {}", quoted("answer")?),
        "job.waiting" | "job.postponed" => format!("Waiting: {}", quoted("message")?),
        "research.stopped" => "Writing and checking the report".into(),
        _ => return None,
    })
}

/// Each citation as a link of its own, since a front end may draw each paragraph alone.
fn with_links(report: &Report, report_page: &str) -> String {
    let (mut chars, mut read, mut text) = (report.markdown.chars(), 0, String::new());
    for (mark, id) in citation_marks(report) {
        let Some((url, _)) = link_of(report, id, report_page) else { continue };
        text.extend(chars.by_ref().take(mark.start - read));
        chars.by_ref().take(mark.len()).for_each(drop);
        let url = url::Url::parse(&url).map(String::from).unwrap_or_default();
        text += &format!("[\\[{id}\\]]({})", url.replace('(', "%28").replace(')', "%29").replace('|', "%7C"));
        read = mark.end;
    }
    let rest = chars.as_str().trim_end().split("\n\n").filter(|block| !block.starts_with("[1]: "));
    format!("{text}{} [inquiro]({report_page})", Vec::from_iter(rest).join("\n\n"))
}

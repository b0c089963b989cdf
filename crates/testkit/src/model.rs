//! A scripted model server. Where a test's script has nothing to say, it behaves like a careful model
//! that reads facts of the form "The THING is VALUE." and answers "What is the THING?".

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{Mock, eventually};

#[derive(Debug, Clone)]
pub struct Prompt {
    /// The form of reply that is asked for: `plan`, `research`, `verdict`, `report`, `coverage` and so on.
    pub form: String,
    /// All that the user and the tools have said.
    pub user: String,
    /// How many prompts of this form came before it.
    pub earlier: usize,
    pub at: Instant,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Prompt {
    pub fn question(&self) -> &str {
        self.user.rsplit_once("Question: ").map_or("", |(_, rest)| rest.lines().next().unwrap_or_default())
    }

    pub fn researches(&self, words: &str) -> bool {
        self.form == "research" && self.question().contains(words)
    }

    /// The numbered sentences or findings.
    pub fn numbered(&self) -> Vec<(u64, &str)> {
        let items = self.user.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] "));
        items.filter_map(|(number, text)| Some((number.parse().ok()?, text))).collect()
    }

    /// The number of the first sentence that has these words.
    pub fn number_of(&self, words: &str) -> u64 {
        let found = self.numbered().into_iter().find(|(_, text)| text.contains(words));
        found.unwrap_or_else(|| panic!("no sentence has `{words}`:\n{}", self.user)).0
    }

    /// How many turns the model has had in this transcript, in OpenAI's chat format.
    pub fn turn(&self) -> usize {
        self.body["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count()
    }

    /// What a careful model would say.
    pub fn careful_reply(&self) -> Value {
        match self.form.as_str() {
            "plan" => {
                json!({"steps": [{"question": self.question(), "product": "it", "scope": "it"}], "complexity": 0.1})
            }
            "research" => {
                let thing = self
                    .question()
                    .trim_start_matches("What is the ")
                    .trim_start_matches("Describe the ")
                    .trim_end_matches('?');
                let opening = format!("The {thing} is ");
                let finding = |(number, text): (u64, &str)| {
                    let value = text.strip_prefix(&opening)?.trim_end_matches('.');
                    Some(json!({"sentences": [number], "claim": text, "answer": value}))
                };
                let findings: Vec<Value> = self.numbered().into_iter().filter_map(finding).collect();
                json!({"findings": findings, "action": "finish", "argument": ""})
            }
            "verdict" => json!({"supported": true, "relevant": true}),
            "verdicts" => {
                let verdict = |(number, _)| json!({"claim": number, "fault": "", "verdict": "supported"});
                json!({"verdicts": Vec::from_iter(self.numbered().into_iter().map(verdict))})
            }
            "second_answer" => {
                let quotes = self.user.lines().filter_map(|line| line.strip_prefix("- "));
                json!({"answer": Vec::from_iter(quotes).join(" ")})
            }
            "reasoning" => json!({"follows": true}),
            "report" => {
                let claim = |(number, text)| json!({"text": text, "findings": [number], "kind": "fact"});
                let claims: Vec<Value> = self.numbered().into_iter().map(claim).collect();
                json!({"sections": [{"heading": "Findings", "claims": claims}], "answer": ""})
            }
            "comparison" => json!({"entities": [], "aspects": [], "other_questions": []}),
            "analysis" => json!({"conclusions": [], "summary": [], "answer": ""}),
            "outline" => json!({"outline": []}),
            "critique" => json!({"objections": []}),
            "clarify" => json!({"ask": []}),
            "goal_check" => {
                let found = &Self { form: "research".into(), ..self.clone() }.careful_reply()["findings"][0];
                json!({"met": !found.is_null(), "findings": found["sentences"], "answer": found["answer"], "claim": found["claim"]})
            }
            "prose" => {
                let notes = self.user.split_once("\nNotes:\n").map_or("", |(_, notes)| notes).lines();
                let notes = Vec::from_iter(
                    notes.take_while(|line| !line.is_empty()).filter_map(|line| line.strip_prefix("- ")),
                )
                .join(" ");
                match self.user.contains("Write only \"summary\"") {
                    true => json!({"title": "What was found"}),
                    false => json!({"body": notes}),
                }
            }
            "follow_up" => {
                let opening = format!(
                    "The {} is ",
                    self.question().trim_start_matches("What is the ").trim_end_matches('?')
                );
                let known = self.numbered().into_iter().filter(|(_, text)| text.starts_with(&opening));
                json!({"rewrite": false, "question": self.question(), "evidence": Vec::from_iter(known.map(|own| own.0))})
            }
            "mend" => json!({"mended": []}),
            "review" => json!({"asked": []}),
            "rewrite" => json!({"text": ""}),
            "coverage" => json!({"gaps": [], "coverage": 1.0, "should_continue": false}),
            "queries" => {
                json!({"queries": [format!("{} try{}", self.question(), self.user.matches("Tried: ").count())]})
            }
            other => panic!("no careful reply for `{other}`"),
        }
    }

    /// `text` as the reply of the API that this prompt came through.
    pub fn envelope(&self, text: &str) -> Value {
        let (input, output) = (self.user.len() / 4 + 100, text.len() / 4);
        if self.path.ends_with("/messages") {
            let content =
                [json!({"type": "thinking", "thinking": "…"}), json!({"type": "text", "text": text})];
            let usage =
                json!({"input_tokens": 10, "cache_read_input_tokens": input - 10, "output_tokens": output});
            json!({"content": content, "stop_reason": "end_turn", "usage": usage})
        } else if self.path.ends_with("/api/chat") {
            json!({"message": {"content": text}, "done_reason": "stop", "prompt_eval_count": input, "eval_count": output})
        } else {
            let usage = json!({"prompt_tokens": input, "completion_tokens": output});
            json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": usage})
        }
    }
}

pub enum Answer {
    Careful,
    Json(Value),
    Text(String),
    /// Tools by name, with their arguments, in OpenAI's chat format.
    Calls(Vec<(&'static str, Value)>),
    Http(Response),
    /// Waits at the gate, and then answers carefully.
    After(Gate),
    Slow(Duration),
    /// This answer, after a while.
    Late(Duration, Box<Answer>),
}

/// Holds calls until a test lets them through.
#[derive(Clone, Default)]
pub struct Gate {
    is_open: watch::Sender<bool>,
}

impl Gate {
    pub fn open(&self) {
        self.is_open.send_replace(true);
    }

    /// Calls that wait here now. One whose caller has hung up no longer does.
    pub fn waiting(&self) -> usize {
        self.is_open.receiver_count()
    }

    pub async fn holds(&self, calls: usize) {
        eventually(&format!("{calls} calls at the gate"), async || (self.waiting() == calls).then_some(()))
            .await;
    }

    pub async fn pass(&self) {
        self.is_open.subscribe().wait_for(|is_open| *is_open).await.unwrap();
    }
}

pub struct ModelServer {
    pub mock: Mock,
    prompts: Arc<Mutex<Vec<Prompt>>>,
}

impl ModelServer {
    pub async fn start(script: impl Fn(&Prompt) -> Answer + Send + Sync + 'static) -> Self {
        let prompts = Arc::new(Mutex::new(Vec::<Prompt>::new()));
        let (seen, script) = (prompts.clone(), Arc::new(script));
        let handle = move |uri: Uri, headers: HeaderMap, body: String| {
            let prompt = record(&seen, uri, headers, serde_json::from_str(&body).unwrap_or_default());
            respond(script(&prompt), prompt)
        };
        Self { mock: Mock::serve(Router::new().fallback(handle)).await, prompts }
    }

    /// Every prompt so far that `is_wanted`.
    pub fn prompts(&self, is_wanted: impl Fn(&Prompt) -> bool) -> Vec<Prompt> {
        self.prompts.lock().unwrap().iter().filter(|prompt| is_wanted(prompt)).cloned().collect()
    }

    pub fn count(&self, form: &str) -> usize {
        self.prompts(|prompt| prompt.form == form).len()
    }
}

/// Knows the form by the instructions, since a server without schema support is sent no name for it.
fn record(seen: &Mutex<Vec<Prompt>>, uri: Uri, headers: HeaderMap, body: Value) -> Prompt {
    let places =
        ["/system/0/text", "/systemInstruction/parts/0/text", "/input/0/content", "/messages/0/content"];
    let system = places.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or_default();
    let forms = [
        ("rewrite", "follow_up"),
        ("verdicts", "verdicts"),
        ("sentences", "research"),
        ("goal", "goal"),
        ("met", "goal_check"),
        ("objections", "critique"),
        ("ask", "clarify"),
        ("script", "script"),
        ("entities", "comparison"),
        ("conclusions", "analysis"),
        ("body", "prose"),
        ("mended", "mend"),
        ("outline", "outline"),
        ("steps", "plan"),
        ("supported", "verdict"),
        ("follows", "reasoning"),
        ("sections", "report"),
        ("gaps", "coverage"),
        ("queries", "queries"),
        ("asked", "review"),
        ("text", "rewrite"),
        ("answer", "second_answer"),
    ];
    let form = forms
        .iter()
        .find(|(key, _)| system.contains(&format!("\"{key}\":")))
        .map_or(if body["tools"].is_array() { "research" } else { "other" }, |(_, form)| form);
    let messages =
        ["messages", "input", "contents"].into_iter().filter_map(|list| body[list].as_array()).flatten();
    let is_heard = |own: &&Value| {
        own["role"] == "user" || own["role"] == "tool" || own["type"] == "function_call_output"
    };
    let user = Vec::from_iter(messages.filter(is_heard).flat_map(texts_in)).join("\n");
    let mut seen = seen.lock().unwrap();
    let earlier = seen.iter().rfind(|prompt| prompt.form == form).map_or(0, |last| last.earlier + 1);
    let prompt = Prompt {
        form: form.into(),
        user,
        earlier,
        at: Instant::now(),
        path: uri.path().into(),
        headers,
        body,
    };
    seen.push(prompt.clone());
    prompt
}

fn texts_in(value: &Value) -> Vec<&str> {
    let keys = ["content", "text", "output", "parts", "functionResponse", "response"];
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        _ => keys.iter().filter_map(|key| value.get(key)).flat_map(texts_in).collect(),
    }
}

async fn respond(answer: Answer, prompt: Prompt) -> Response {
    let text = match answer {
        Answer::Careful => prompt.careful_reply().to_string(),
        Answer::Json(value) => value.to_string(),
        Answer::Text(text) => text,
        Answer::Http(response) => return response,
        Answer::Calls(calls) => {
            let call = |(at, (name, arguments)): (usize, &(&str, Value))| {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                json!({"id": format!("c{}_{at}", prompt.turn()), "type": "function", "function": function})
            };
            let mut reply = prompt.envelope("");
            reply["choices"][0]["message"]["tool_calls"] = calls.iter().enumerate().map(call).collect();
            return axum::Json(reply).into_response();
        }
        Answer::Slow(delay) => {
            tokio::time::sleep(delay).await;
            prompt.careful_reply().to_string()
        }
        Answer::Late(delay, answer) => {
            tokio::time::sleep(delay).await;
            return Box::pin(respond(*answer, prompt)).await;
        }
        Answer::After(gate) => {
            gate.pass().await;
            prompt.careful_reply().to_string()
        }
    };
    axum::Json(prompt.envelope(&text)).into_response()
}

//! End-to-end tests: the real binary, on real Postgres, over real HTTP. One test binary keeps the build quick.

mod access;
mod adapting;
mod agent;
mod answers;
mod api;
mod batches;
mod builtin;
mod commands;
mod connectors;
mod coverage;
mod direct_start;
mod disks;
mod documents;
mod durability;
mod erasure;
mod eval;
mod evidence;
mod examples;
mod faults;
mod folders;
mod growth;
mod habits;
mod limits;
mod models;
mod nodes;
mod parts;
mod planning;
mod privacy;
mod queues;
mod reports;
mod reruns;
mod schedules;
mod scripts;
mod search;
mod spending;
mod steering;
mod syncs;
mod tables;
mod tenants;
mod threads;
mod tracing;
mod trust;
mod upgrade;
mod uploads;
mod vendors;
mod web;
mod webhooks;
mod writing;

use inquiro_testkit::{Answer, ModelServer, Prompt, Service, Site};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_inquiro");

const FACTS: [&str; 5] = [
    "The tower is Skarn. It stands on a cape.",
    "The height of Skarn is 41 metres.",
    "The keeper of Skarn is Ilse Varn.",
    "The home of Ilse Varn is Østby.",
    "The lamp is electric.",
];

/// A service with a scripted model, and the collection `facts`.
struct Lab {
    service: Service,
    model: ModelServer,
    site: Site,
}

async fn lab(script: impl Fn(&Prompt) -> Answer + Send + Sync + 'static) -> Lab {
    lab_with(script, |_| {}).await
}

async fn lab_with(
    script: impl Fn(&Prompt) -> Answer + Send + Sync + 'static,
    set_up: impl FnOnce(&mut Site),
) -> Lab {
    let (mut site, model) = (Site::new(BINARY).await, ModelServer::start(script).await);
    set_up(site.use_model(&model));
    let service = site.serve().await;
    service.collect("facts", &FACTS).await;
    Lab { service, model, site }
}

/// The same, where the model is taken for a capable one.
async fn capable_lab(script: impl Fn(&Prompt) -> Answer + Send + Sync + 'static) -> Lab {
    lab_with(script, |site| {
        site.set("INQUIRO_MODEL_CONTEXT", 200_000);
    })
    .await
}

/// A request over `facts`, with `more` fields on top.
fn request(query: &str, more: Value) -> Value {
    let mut request = json!({"query": query, "sources": {"collections": ["facts"]}});
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

/// A request whose plan has, for each `(id, thing)`, a subtask that asks "What is the THING?".
fn planned(subtasks: &[(&str, &str)], more: Value) -> Value {
    let subtask =
        |(id, thing): &(&str, &str)| json!({"id": id, "description": format!("What is the {thing}?")});
    let mut request = request("Tell me about the tower", more);
    request["plan"] = json!({"subtasks": subtasks.iter().map(subtask).collect::<Vec<_>>()});
    request
}

const DIAMOND: [(&str, &str); 4] =
    [("a", "tower"), ("b", "height of {a}"), ("c", "keeper of {a}"), ("d", "home of {c}")];

/// A, then B and C, then D.
fn diamond() -> Value {
    let mut request = planned(&DIAMOND, json!({}));
    request["plan"]["subtasks"][3]["consumes"] = json!(["b"]);
    request
}

/// A planner's reply, with a step that asks "What is the THING?" for each thing.
fn steps(things: &[&str]) -> Answer {
    let step =
        |thing: &&str| json!({"question": format!("What is the {thing}?"), "product": thing, "scope": thing});
    Answer::Json(json!({"steps": Vec::from_iter(things.iter().map(step)), "complexity": 0.5}))
}

/// One field of every item of a list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

//! What an earlier version stored must open, and its unfinished jobs must finish.
//!
//! Each file in `fixtures` is a `pg_dump` and is never edited. `NEW_FIXTURE=NAME cargo test new_fixture -- --ignored` adds one.

use std::path::Path;
use std::process::Command;

use inquiro_testkit::{Answer, Gate, ModelServer, Prompt, Signal, Site, json_reply};
use serde_json::{Value, json};

use crate::{BINARY, diamond, each, lab_with, planned, request, text};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const STATES: [&str; 7] =
    ["completed", "failed", "cancelled", "paused", "awaiting_approval", "running", "queued"];

/// A database with a job in each of `STATES`, whose `batch` names that state.
async fn dump() -> String {
    let gate = Gate::default();
    let held = gate.clone();
    let script = move |prompt: &Prompt| match prompt.form.as_str() {
        _ if prompt.researches("ghost") => Answer::Http(json_reply(400, json!({"error": "no"}))),
        "verdict" if prompt.question().contains("keeper") => Answer::After(held.clone()),
        _ => Answer::Careful,
    };
    let mut lab = lab_with(script, |site| {
        site.set("INQUIRO_MAX_RUNNING_JOBS", 1);
    })
    .await;
    let service = &lab.service;
    for state in STATES {
        let mut request = match state {
            "completed" => {
                planned(&[("a", "lamp"), ("b", "moat")], json!({"depth": "deep", "report": {"words": 100}}))
            }
            "failed" => request("What is the ghost?", json!({})),
            _ => diamond(),
        };
        request["batch"] = json!(state);
        request["approval"] = json!(if state == "awaiting_approval" { "required" } else { "none" });
        let id = service.submit(request).await;
        match state {
            "queued" => drop(
                service.post(&format!("/v1/jobs/{id}/steer"), &json!({"guidance": "Be brief."})).await.ok(),
            ),
            "running" => gate.holds(1).await,
            "cancelled" | "paused" => {
                gate.holds(1).await;
                service
                    .send(
                        "POST",
                        &format!("/v1/jobs/{id}/{}", if state == "paused" { "pause" } else { "cancel" }),
                    )
                    .await
                    .ok();
                gate.holds(0).await;
            }
            _ => assert_eq!(service.wait(&id).await["status"], state),
        }
    }
    lab.service.stop(Signal::KILL).await;
    let options = ["--inserts", "--no-owner", "--no-privileges", "--no-comments", &lab.site.database().url()];
    let dumped = String::from_utf8(Command::new("pg_dump").args(options).output().unwrap().stdout).unwrap();
    // What only psql, or only the newest servers, understand.
    let is_portable = |line: &&str| !line.starts_with('\\') && !line.starts_with("SET transaction_timeout");
    dumped.lines().filter(is_portable).collect::<Vec<_>>().join("\n") + "\n"
}

async fn opens_and_finishes(dump: &str) {
    let (mut site, model) = (Site::new(BINARY).await, ModelServer::start(|_| Answer::Careful).await);
    site.database().execute(dump).await;
    let stored: Value =
        site.database().rows("select report from jobs where status = 'completed'").await.remove(0)["report"]
            .take();
    let api = site.use_model(&model).serve_as("api").await;
    let mut jobs = api.send("GET", "/v1/jobs").await.ok()["items"].take();
    jobs.as_array_mut().unwrap().reverse();
    assert_eq!([each(&jobs, "status"), each(&jobs, "batch")], [json!(STATES), json!(STATES)]);
    let ids: Vec<&str> = jobs.as_array().unwrap().iter().map(|job| text(&job["id"])).collect();
    for (id, part) in ids.iter().flat_map(|id| {
        ["/plan", "/plan?version=1", "/coverage", "/findings", "/events"].map(|part| (id, part))
    }) {
        api.read(id, part).await;
    }
    let report = &api.completed(ids[0]).await["report"];
    assert_eq!([&report["markdown"], &report["citations"]], [&stored["markdown"], &stored["citations"]]);

    let _worker = site.serve_as("worker").await;
    for (id, command) in [(ids[3], "resume"), (ids[4], "approve")] {
        api.send("POST", &format!("/v1/jobs/{id}/{command}")).await.ok();
    }
    for id in &ids[3..] {
        assert_eq!(
            each(&api.completed(id).await["plan"]["subtasks"], "answer"),
            json!(["Skarn", "41 metres", "Ilse Varn", "Østby"])
        );
    }
}

#[tokio::test]
async fn every_fixture_opens_and_its_jobs_finish() {
    let files: Vec<_> = std::fs::read_dir(FIXTURES).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        opens_and_finishes(&std::fs::read_to_string(file).unwrap()).await;
    }
}

#[tokio::test]
#[ignore = "it needs pg_dump, and is run when a release changes what is stored"]
async fn new_fixture() {
    let dump = dump().await;
    opens_and_finishes(&dump).await;
    let file = Path::new(FIXTURES).join(std::env::var("NEW_FIXTURE").unwrap() + ".sql");
    std::io::Write::write_all(&mut std::fs::File::create_new(file).unwrap(), dump.as_bytes()).unwrap();
}

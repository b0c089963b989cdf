//! What an earlier version stored must open, and its unfinished jobs must finish.
//!
//! Each `.sql` in `fixtures` is a `pg_dump`, and the `.json` beside it holds that version's keys and replies. They are
//! never edited. `NEW_FIXTURE=NAME cargo test new_fixture -- --ignored` adds a pair.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use axum::Router;
use inquiro_testkit::{
    Answer, Gate, Mock, ModelServer, Prompt, Reply, Service, Signal, Site, docx, eventually, json_reply, pdf,
    pdf_table,
};
use serde_json::{Value, json};

use crate::{BINARY, Lab, diamond, each, lab_with, planned, request, text};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const STATES: [&str; 7] =
    ["completed", "failed", "cancelled", "paused", "awaiting_approval", "running", "queued"];
/// The tenant that has files, a batch and webhooks. The default one has a job in each of `STATES`.
const ARCHIVE: &str = "archive";
const SUBMIT_BATCH: [&str; 9] = [
    "batch",
    "submit",
    "rows.csv",
    "--name",
    "rows",
    "--collection",
    "files",
    "--query",
    "What is the {thing}?",
];

fn write_files(site: &Site) {
    site.write("files/survey.pdf", pdf(&["The reef is long.", "", "The foghorn is steam."], None));
    let sales: &[&[&str]] =
        &[&["Port", "2022", "2023"], &["Eastwick", "980", "1,250"], &["Northby", "70", "85"]];
    site.write("files/sales.pdf", pdf_table("Sales in EUR million", sales));
    site.write("files/log.docx", docx("<w:p><w:r><w:t>The lamp is gas.</w:t></w:r></w:p>"));
    site.write("files/crew.csv", "Name,Wage\nMara Quill,1200\n");
    site.write("files/notes/inn.md", "# The inn\n\nDate: 2021-03-04\n\nThe inn is Café Nord.\n");
    site.write("rows.csv", "thing\nreef\nlamp\n");
}

async fn submit_with_key(service: &Service) -> String {
    let asked = json!({"query": "What is the foghorn?", "sources": {"collections": ["files"]}});
    let post = service.request("POST", "/v1/jobs").header("idempotency-key", "once").json(&asked);
    text(&Reply::of(post).await.ok()["id"]).to_owned()
}

async fn fill_archive(Lab { service, site, .. }: &mut Lab) {
    let page = || async { axum::response::Html("<title>Quay</title><p>The quay is granite.</p>") };
    let web = Mock::serve(Router::new().route("/quay", axum::routing::get(page).post(page))).await;
    write_files(site);
    site.set("INQUIRO_URL", &service.url).set("INQUIRO_API_KEY", service.key.as_ref().unwrap());
    site.succeed(&["docs", "add", "files", "files"]).await;
    site.succeed(&[&SUBMIT_BATCH[..], &["--wait"]].concat()).await;
    service.completed(&submit_with_key(service).await).await;
    for (query, sources, hook, outcome) in [
        ("What is the inn?", json!({"collections": ["files"]}), "quay", "delivered_at"),
        ("What is the quay?", json!({"urls": [format!("{}/quay", web.url)]}), "missing", "last_error"),
    ] {
        let asked = json!({"query": query, "sources": sources, "webhook_url": format!("{}/{hook}", web.url)});
        let id = text(&service.research(asked).await["id"]).to_owned();
        let is_tried = async || service.read(&id, "/webhooks").await["items"][0][outcome].as_str().map(drop);
        eventually("a webhook", is_tried).await;
    }
}

/// Leaves a job in each of `STATES`, whose `batch` names that state.
async fn fill_states(service: &Service, gate: &Gate) {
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
                let command = if state == "paused" { "pause" } else { "cancel" };
                service.send("POST", &format!("/v1/jobs/{id}/{command}")).await.ok();
                gate.holds(0).await;
            }
            _ => assert_eq!(service.wait(&id).await["status"], state),
        }
    }
}

async fn reply(api: &Service, path: &str) -> Value {
    let mut reply = api.send("GET", path).await;
    assert_eq!(reply.status, 200, "{path}: {}", reply.text);
    // Release 1 promised no order.
    if path.ends_with("/documents") {
        reply.json["items"].as_array_mut().unwrap().sort_by_key(|document| document["id"].to_string());
    }
    if reply.json.is_null() { reply.text.into() } else { reply.json }
}

/// Everything that a tenant can read, by path.
async fn replies(api: &Service) -> BTreeMap<String, Value> {
    let mut paths: Vec<String> = ["/v1/collections", "/v1/webhook-secret"].map(String::from).into();
    for collection in reply(api, "/v1/collections").await["items"].as_array().unwrap() {
        paths.push(format!("/v1/collections/{}/documents", text(&collection["name"])));
    }
    for job in reply(api, "/v1/jobs").await["items"].as_array().unwrap() {
        let own = format!("/v1/jobs/{}", text(&job["id"]));
        let mut parts =
            vec!["", "/plan", "/plan?version=1", "/coverage", "/findings", "/events", "/webhooks"];
        if job["status"] == "completed" {
            parts.extend(["/report", "/report?format=markdown"]);
        }
        paths.extend(parts.iter().map(|part| format!("{own}{part}")));
        paths.extend(job["batch"].as_str().map(|name| format!("/v1/batches/{name}")));
        for source in reply(api, &format!("{own}/sources")).await["items"].as_array().unwrap() {
            paths.push(format!("{own}/sources/{}", text(&source["id"])));
        }
    }
    let mut replies = BTreeMap::new();
    for path in paths {
        replies.insert(path.clone(), reply(api, &path).await);
    }
    replies
}

/// A dump, and each tenant's key and replies.
async fn record() -> (String, Value) {
    let gate = Gate::default();
    let held = gate.clone();
    let script = move |prompt: &Prompt| match prompt.form.as_str() {
        _ if prompt.researches("ghost") => Answer::Http(json_reply(400, json!({"error": "no"}))),
        "verdict" if prompt.question().contains("keeper") => Answer::After(held.clone()),
        _ => Answer::Careful,
    };
    let mut lab = lab_with(script, |site| {
        site.set("INQUIRO_MAX_RUNNING_JOBS", 1).set("INQUIRO_FETCH_ALLOW", "127.0.0.1");
    })
    .await;
    let mut tenants = json!({});
    for tenant in [ARCHIVE, "default"] {
        tenants[tenant]["key"] =
            lab.site.succeed(&["keys", "create", "--tenant", tenant]).await.stdout.trim().into();
    }
    lab.service.key = Some(text(&tenants[ARCHIVE]["key"]).into());
    fill_archive(&mut lab).await;
    lab.service.key = Some(text(&tenants["default"]["key"]).into());
    fill_states(&lab.service, &gate).await;
    lab.service.stop(Signal::KILL).await;
    let mut api = lab.site.serve_as("api").await;
    for tenant in tenants.as_object_mut().unwrap().values_mut() {
        api.key = Some(text(&tenant["key"]).into());
        tenant["replies"] = json!(replies(&api).await);
    }
    let options = ["--inserts", "--no-owner", "--no-privileges", "--no-comments", &lab.site.database().url()];
    let dumped = String::from_utf8(Command::new("pg_dump").args(options).output().unwrap().stdout).unwrap();
    // What only psql, or only the newest servers, understand.
    let is_portable = |line: &&str| !line.starts_with('\\') && !line.starts_with("SET transaction_timeout");
    (dumped.lines().filter(is_portable).collect::<Vec<_>>().join("\n") + "\n", tenants)
}

/// A later version may add fields, and must change none.
fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(fields), _) => fields
            .iter()
            // The clock of a job that was running has gone on.
            .filter(|(name, _)| *name != "running_seconds" || then["status"] != "running")
            .for_each(|(name, field)| assert_kept(field, &now[name], &format!("{place}.{name}"))),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, &format!("{place}[]")))
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

async fn opens_and_finishes(dump: &str, tenants: &Value) {
    let (mut site, model) = (Site::new(BINARY).await, ModelServer::start(|_| Answer::Careful).await);
    site.database().execute(dump).await;
    let stored = "select report from jobs where status = 'completed' and tenant = 'default'";
    let stored: Value = site.database().rows(stored).await.remove(0)["report"].take();
    let mut api = site.use_model(&model).serve_as("api").await;
    for tenant in tenants.as_object().into_iter().flat_map(|tenants| tenants.values()) {
        api.key = Some(text(&tenant["key"]).into());
        assert_kept(&tenant["replies"], &json!(replies(&api).await), "");
    }
    api.key = tenants["default"]["key"].as_str().map(str::to_owned);
    let mut jobs = api.send("GET", "/v1/jobs").await.ok()["items"].take();
    jobs.as_array_mut().unwrap().reverse();
    assert_eq!([each(&jobs, "status"), each(&jobs, "batch")], [json!(STATES), json!(STATES)]);
    let ids: Vec<&str> = jobs.as_array().unwrap().iter().map(|job| text(&job["id"])).collect();
    replies(&api).await;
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
    if let Some(key) = tenants[ARCHIVE]["key"].as_str() {
        let retried = "select 1 from webhooks where delivered_at is null and attempts > 1";
        eventually("the undelivered webhook's next try", async || site.database().rows(retried).await.pop())
            .await;
        api.key = Some(key.into());
        archive_goes_on(site.set("INQUIRO_URL", &api.url).set("INQUIRO_API_KEY", key), &api).await;
    }
}

/// Its quotes equal their spans, what is submitted again is not doubled, and its documents are searched.
async fn archive_goes_on(site: &Site, api: &Service) {
    let jobs = async || each(&api.send("GET", "/v1/jobs").await.ok()["items"], "id");
    let before = jobs().await;
    for id in before.as_array().unwrap() {
        assert_ne!(api.completed(text(id)).await["report"]["citations"], json!([]));
    }
    write_files(site);
    site.succeed(&SUBMIT_BATCH).await;
    submit_with_key(api).await;
    assert_eq!(jobs().await, before);
    let asked = json!({"query": "What is the foghorn?", "sources": {"collections": ["files"]}});
    let cited = &api.research(asked).await["report"]["citations"][0];
    assert_eq!(json!([cited["quote"], cited["page"]]), json!(["The foghorn is steam.", 3]));
    // Files that an earlier parser read open as they are, and are sent again.
    let survey = "/v1/collections/files/documents/survey.pdf";
    let stored = api.send("GET", survey).await.ok();
    assert_eq!(each(&stored["pages"], "page"), json!([1, 2, 3]));
    let is_old = api.send("GET", &format!("{survey}/original")).await.status == 404;
    assert_eq!(stored["warnings"][0]["code"] == "old_parser", is_old);
    // As if the folder were where it was when the fixture was made.
    let folder = site.path().join("files").canonicalize().unwrap();
    let origin = &inquiro_evidence::digest(folder.as_os_str().as_encoded_bytes())[..12];
    site.database()
        .execute(&format!("update documents set origin = '{origin}' where origin is not null"))
        .await;
    site.succeed(&["docs", "add", "files", "files"]).await;
    assert_eq!(api.send("GET", survey).await.ok()["warnings"], json!([]));
    assert_eq!(api.send("GET", &format!("{survey}/original")).await.status, 200);
    for id in before.as_array().unwrap() {
        api.completed(text(id)).await;
    }
}

#[tokio::test]
async fn every_fixture_opens_and_its_jobs_finish() {
    let files = std::fs::read_dir(FIXTURES).unwrap().map(|file| file.unwrap().path());
    let dumps: Vec<_> = files.filter(|file| file.extension().is_some_and(|own| own == "sql")).collect();
    assert!(!dumps.is_empty());
    for dump in dumps {
        let tenants = std::fs::read_to_string(dump.with_extension("json")).map(|json| json.parse().unwrap());
        opens_and_finishes(&std::fs::read_to_string(dump).unwrap(), &tenants.unwrap_or_default()).await;
    }
}

#[tokio::test]
#[ignore = "it needs pg_dump, and is run when a release changes what is stored"]
async fn new_fixture() {
    let (dump, tenants) = record().await;
    opens_and_finishes(&dump, &tenants).await;
    for (extension, content) in [("sql", dump), ("json", format!("{tenants}\n"))] {
        let file = Path::new(FIXTURES).join(format!("{}.{extension}", std::env::var("NEW_FIXTURE").unwrap()));
        std::io::Write::write_all(&mut std::fs::File::create_new(file).unwrap(), content.as_bytes()).unwrap();
    }
}

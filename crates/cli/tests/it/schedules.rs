//! Runs on a timetable, and what they say has changed.

use std::sync::{Arc, Mutex};

use axum::Router;
use inquiro_testkit::{Answer, Mock, Reply, Service, Signal, Site, eventually};
use serde_json::{Value, json};

use crate::webhooks::{allow_loopback, receiver};
use crate::{BINARY, FACTS, each, lab_with, planned, request, text};

async fn put(service: &Service, name: &str, schedule: Value) -> Reply {
    Reply::of(service.request("PUT", &format!("/v1/schedules/{name}")).json(&schedule)).await
}

async fn run(service: &Service) -> Value {
    let job = service.send("POST", "/v1/schedules/watch/run").await.ok();
    assert_eq!(job["schedule"], "watch");
    service.completed(text(&job["id"])).await
}

/// Added, changed and removed.
fn counts(job: &Value) -> [usize; 3] {
    ["added", "changed", "removed"].map(|kind| job["report"]["changes"][kind].as_array().unwrap().len())
}

#[tokio::test]
async fn three_nodes_start_each_run_once_through_a_kill_and_the_end_of_summer_time() {
    let site = Site::new(BINARY).await;
    let database = site.database();
    // Only schedules ask for the time by this name.
    database
        .execute(
            "create table clock as select timestamptz '2027-10-31 00:00Z' at;
            create function transaction_timestamp() returns timestamptz stable language sql as 'select at from clock';
            do $$ begin execute format('alter database %I set search_path = public, pg_catalog', current_database()); end $$",
        )
        .await;
    let mut nodes = [site.serve().await, site.serve().await, site.serve().await];
    nodes[0].collect("facts", &FACTS).await;
    for number in 0..100 {
        let cron = if number < 80 { "30 2 * * *" } else { "30 * * * *" };
        let schedule = json!({"cron": cron, "timezone": "Europe/Oslo", "request": request("What is the lamp?", json!({}))});
        assert_eq!(put(&nodes[number % 3], &format!("s{number}"), schedule).await.status, 201);
    }
    let set_clock = async |time: &str| database.execute(&format!("update clock set at = '{time}'")).await;
    let settled = async || {
        let busy = "select from schedules, clock where next_at <= at union all select from jobs where finished_at is null";
        eventually("all runs", async || database.rows(busy).await.is_empty().then_some(())).await
    };
    set_clock("2027-10-31 00:30Z").await;
    eventually("the first runs", async || (database.rows("select from jobs").await.len() > 10).then_some(()))
        .await;
    nodes[1].stop(Signal::KILL).await;
    settled().await;
    for time in ["2027-10-31 01:30Z", "2027-10-31 02:30Z", "2027-11-04 12:00Z"] {
        set_clock(time).await;
        settled().await;
    }
    let runs = "select setup #>> '{run,due_at}' due, count(*) jobs, count(distinct setup #>> '{run,schedule}') schedules
        from jobs where status = 'completed' group by 1 order by 1";
    let runs = database.rows(runs).await;
    let due = ["10-31T00:30", "10-31T01:30", "10-31T02:30", "10-31T03:30", "11-01T01:30"];
    let wanted = due.iter().zip([100, 20, 20, 20, 80]);
    assert_eq!(
        runs,
        Vec::from_iter(wanted.map(
            |(due, count)| json!({"due": format!("2027-{due}:00.000Z"), "jobs": count, "schedules": count})
        ))
    );
    assert_eq!(nodes[0].send("GET", "/v1/schedules/s0").await.ok()["next_at"], "2027-11-05T01:30:00.000Z");
}

#[tokio::test]
async fn only_a_changed_finding_sends_a_webhook_however_the_model_words_it() {
    let (mock, received) = receiver(&[]).await;
    let script = |prompt: &inquiro_testkit::Prompt| {
        let mut reply = prompt.careful_reply();
        if let Some(claim) = reply
            .pointer_mut("/findings/0/claim")
            .filter(|_| prompt.form == "research" && prompt.earlier % 4 > 1)
        {
            let (thing, value) = text(claim).trim_end_matches('.').split_once(" is ").unwrap();
            *claim = json!(format!("{value}: that is {}.", thing.replace("The", "the")));
        }
        Answer::Json(reply)
    };
    let lab = lab_with(script, allow_loopback).await;
    let service = &lab.service;
    let asked = planned(
        &[("height", "height of Skarn"), ("lamp", "lamp")],
        json!({"webhook_url": mock.url, "max_iterations": 1}),
    );
    let schedule = |cron: &str| json!({"cron": cron, "request": asked, "notify": "on_change"});
    put(service, "watch", schedule("* * * * * *")).await.assert_problem(422, "INQUIRO_MIN_PERIOD_SECONDS");
    put(service, "watch", schedule("0 0 29 2 *")).await.ok();
    let first = run(service).await;
    assert_eq!(first["report"]["changes"], json!({"since": null, "added": [], "changed": [], "removed": []}));

    let edit = async |id: u8, text: &str| {
        service
            .post("/v1/collections/facts/documents", &json!({"id": id, "title": "Notes", "text": text}))
            .await
            .ok()
    };
    let same = run(service).await;
    assert_ne!(same["report"]["claims"], first["report"]["claims"]);
    assert_eq!((counts(&same), &same["report"]["changes"]["since"]), ([0; 3], &first["id"]));
    assert!(text(&same["report"]["markdown"]).contains("**Nothing has changed since the last run.**"));
    edit(1, "The cape is windy. The height of Skarn is 41 metres.").await;
    assert_eq!(counts(&run(service).await), [0; 3]);

    edit(1, "The cape is windy. The height of Skarn is 43 metres.").await;
    let changed = run(service).await;
    assert_eq!(counts(&changed), [0, 1, 0]);
    let opening = text(&changed["report"]["markdown"]).split("\n\n").nth(2).unwrap();
    assert!(
        opening.starts_with("- Changed: ") && opening.contains("43 metres") && opening.contains("41 metres"),
        "{opening}"
    );
    let webhook = eventually("a webhook", async || received.lock().unwrap().first().cloned()).await.1;
    assert_eq!(
        [&webhook["data"]["id"], &webhook["data"]["changes"]],
        [&changed["id"], &changed["report"]["changes"]]
    );
    assert_eq!(lab.site.database().rows("select from webhooks").await.len(), 1);

    service.post("/v1/collections/facts/rename", &json!({"name": "renamed"})).await.ok();
    service.send("DELETE", "/v1/collections/renamed/documents/4").await.ok();
    assert_eq!(counts(&run(service).await), [0, 0, 1]);
    service.post("/v1/collections/renamed/documents", &json!({"text": "The lamp is solar."})).await.ok();
    assert_eq!(counts(&run(service).await), [1, 0, 0]);
    assert_eq!(
        each(&service.send("GET", "/v1/jobs?schedule=watch").await.ok()["items"], "id")
            .as_array()
            .unwrap()
            .len(),
        6
    );
}

#[tokio::test]
async fn a_run_reads_pages_afresh_and_commands_manage_it() {
    let page = Arc::new(Mutex::new("The height of Skarn is 41 metres."));
    let own = page.clone();
    let mock =
        Mock::serve(Router::new().route("/tower", axum::routing::get(async move || *own.lock().unwrap())))
            .await;
    let mut site = Site::new(BINARY).await;
    site.set("INQUIRO_FETCH_ALLOW", "127.0.0.1");
    site.write("asked.json", json!({"sources": {"urls": [format!("{}/tower", mock.url)]}}).to_string());
    let question = "What is the height of Skarn?";
    site.succeed(&["schedules", "set", "watch", question, "--cron", "@daily", "--request", "asked.json"])
        .await;
    site.succeed(&["schedules", "run", "watch"]).await;
    *page.lock().unwrap() = "The height of Skarn is 43 metres.";
    let report = site.succeed(&["schedules", "run", "watch"]).await.stdout;
    assert!(
        report.contains("Changed: The height of Skarn is 43 metres. [1] Before: The height of Skarn is 41"),
        "{report}"
    );
    assert!(site.succeed(&["schedules", "list"]).await.stdout.starts_with("watch\t@daily\tUTC\t"));
    site.succeed(&["schedules", "delete", "watch"]).await;
    assert_eq!(site.run(&["schedules", "get", "watch"]).await.code, Some(2));
}

#[tokio::test]
async fn a_run_that_is_due_waits_while_the_last_one_is_paused() {
    let (site, _model, gate) = crate::nodes::gated("lamp").await;
    let service = &site.serve().await;
    service.collect("facts", &FACTS).await;
    for (name, query) in [("watch", "What is the lamp?"), ("other", "What is the tower?")] {
        put(service, name, json!({"cron": "0 0 29 2 *", "request": request(query, json!({}))})).await.ok();
    }
    let first = service.send("POST", "/v1/schedules/watch/run").await.ok();
    let command =
        async |name| service.send("POST", &format!("/v1/jobs/{}/{name}", text(&first["id"]))).await.ok();
    gate.holds(1).await;
    command("pause").await;
    site.database().execute("update schedules set next_at = now() - interval '1 second'").await;
    let runs = async |name| {
        service.send("GET", &format!("/v1/jobs?schedule={name}")).await.ok()["items"]
            .as_array()
            .unwrap()
            .clone()
    };
    eventually("the other's run", async || {
        runs("other").await.pop().filter(|job| job["status"] == "completed")
    })
    .await;
    assert_eq!(runs("watch").await.len(), 1);
    command("cancel").await;
    eventually("the run that waited", async || (runs("watch").await.len() == 2).then_some(())).await;
}

//! Several nodes on one database: commands across them, outages, and jobs that kill their workers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::join_all;
use inquiro_testkit::{Answer, Gate, ModelServer, Signal, Site, eventually, json_reply};
use serde_json::json;

use crate::{BINARY, FACTS, diamond, each, lab_with, planned, request, text};

pub async fn gated(words: &'static str) -> (Site, ModelServer, Gate) {
    let gate = Gate::default();
    let held = gate.clone();
    let model = ModelServer::start(move |prompt| {
        if prompt.researches(words) { Answer::After(held.clone()) } else { Answer::Careful }
    })
    .await;
    let mut site = Site::new(BINARY).await;
    site.use_model(&model);
    (site, model, gate)
}

#[tokio::test]
async fn nodes_that_start_together_share_uploads_and_commands() {
    let (site, model, gate) = gated("keeper").await;
    let [first, second, _, _] =
        &join_all(["api", "api", "worker", "worker"].map(|role| site.serve_as(role))).await[..]
    else {
        panic!()
    };
    first.collect("facts", &FACTS).await;
    let id = second.submit(diamond()).await;
    gate.holds(1).await;
    eventually("two subtasks", async || (first.read(&id, "").await["progress"]["done"] == 2).then_some(()))
        .await;
    let command = async |node: &inquiro_testkit::Service, name: &str| {
        node.send("POST", &format!("/v1/jobs/{id}/{name}")).await
    };
    let (waited, one, other) =
        tokio::join!(first.wait(&id), command(first, "pause"), command(second, "pause"));
    assert_eq!(
        (text(&waited["status"]), one.status.min(other.status), one.status.max(other.status)),
        ("paused", 200, 409)
    );
    gate.holds(0).await;
    assert!(site.database().rows("select 1 from pgmq.q_inquiro_shared").await.is_empty());

    // However commands and workers interleave, the job is left in a state that it can go on from.
    gate.open();
    join_all((0..20).map(|n| command([first, second][n % 2], ["resume", "pause", "resume"][n % 3]))).await;
    command(first, "resume").await;
    let job = second.completed(&id).await;
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["Skarn", "41 metres", "Ilse Varn", "Østby"]));
    assert_eq!(model.prompts(|prompt| prompt.researches("tower") || prompt.researches("height")).len(), 2);
    let events = first.read(&id, "/events").await["items"].take();
    assert_eq!(each(&events, "seq"), json!(Vec::from_iter(1..=events.as_array().unwrap().len())));
}

#[tokio::test]
async fn a_job_that_keeps_killing_its_worker_fails_and_its_neighbours_do_not() {
    let (poison, neighbours) = (Gate::default(), Gate::default());
    let gates = (poison.clone(), neighbours.clone());
    let model = ModelServer::start(move |prompt| {
        Answer::After(if prompt.researches("lamp") { &gates.0 } else { &gates.1 }.clone())
    })
    .await;
    let mut site = Site::new(BINARY).await;
    let api = site.use_model(&model).serve_as("api").await;
    api.collect("facts", &FACTS).await;
    let ids = join_all(
        ["tower", "lamp", "keeper of Skarn"].map(|thing| api.submit(planned(&[("a", thing)], json!({})))),
    )
    .await;
    let mut kills = 0;
    loop {
        let mut worker = site.serve_as("worker").await;
        let has_failed = eventually("the poison's call, or its end", async || {
            let has_failed = api.read(&ids[1], "").await["status"] == "failed";
            (has_failed || poison.waiting() == 1 && (kills >= 2 || neighbours.waiting() == 2))
                .then_some(has_failed)
        });
        if has_failed.await {
            assert_eq!((kills, &api.read(&ids[1], "").await["error"]["code"]), (5, &json!("crash_loop")));
            join_all([&ids[0], &ids[2]].map(|id| api.completed(id))).await;
            return;
        }
        worker.stop(Signal::KILL).await;
        poison.holds(0).await;
        kills += 1;
        // The neighbours have made no progress through two crashes either, so they are suspects too.
        if kills == 2 {
            neighbours.open();
        }
        site.database().execute("update pgmq.q_inquiro_shared set vt = now()").await;
    }
}

#[tokio::test]
async fn an_outage_makes_jobs_wait_without_their_slots_up_to_a_limit() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = is_down.clone();
    let script = move |prompt: &inquiro_testkit::Prompt| match prompt.researches("lamp")
        || prompt.researches("keeper") && down.load(Ordering::SeqCst)
    {
        true => Answer::Http(json_reply(503, json!({"error": {"message": "overloaded"}}))),
        false => Answer::Careful,
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_OUTAGE_SECONDS", 1).set("INQUIRO_MAX_RUNNING_JOBS", 1);
    })
    .await;
    let waiting = lab.service.submit(diamond()).await;
    lab.service.research(request("What is the tower?", json!({}))).await;
    assert_eq!(each(&lab.service.read(&waiting, "").await["warnings"], "code"), json!(["provider_outage"]));
    is_down.store(false, Ordering::SeqCst);
    assert_eq!(lab.service.completed(&waiting).await["coverage"], 1.0);
    assert_eq!(lab.model.prompts(|prompt| prompt.researches("height")).len(), 1);

    let hopeless = lab.service.wait(&lab.service.submit(planned(&[("a", "lamp")], json!({}))).await).await;
    assert_eq!([&hopeless["status"], &hopeless["error"]["code"]], ["failed", "model_unavailable"]);
    let metrics = lab.service.send("GET", "/metrics").await.text;
    for line in [
        r#"inquiro_jobs_ended_total{status="completed",stop_reason="coverage_met"} 2"#,
        r#"inquiro_provider_errors_total{provider="openai",code="model_unavailable"} 3"#,
        r#"inquiro_tokens_total{role="verifier",direction="input"}"#,
        "inquiro_queue_depth 0",
    ] {
        assert!(metrics.contains(line), "{line}\n{metrics}");
    }
}

#[tokio::test]
async fn a_call_that_outlasts_its_lease_is_started_once() {
    let (site, model, gate) = gated("lamp").await;
    let (service, _other) = (site.serve().await, site.serve_as("worker").await);
    service.collect("facts", &FACTS).await;
    let id = service.submit(request("What is the lamp?", json!({}))).await;
    gate.holds(1).await;
    // With the long fault run it lasts five leases.
    tokio::time::sleep(Duration::from_secs(if std::env::var("FAULT_JOBS").is_ok() { 51 } else { 12 })).await;
    gate.open();
    service.completed(&id).await;
    assert_eq!(model.count("research"), 1);
}

#[tokio::test]
async fn two_asks_share_a_data_directory_and_either_may_end_first() {
    for first_ends_first in [true, false] {
        let gates = [Gate::default(), Gate::default()];
        let held = gates.clone();
        let model = ModelServer::start(move |prompt| {
            Answer::After(held[usize::from(prompt.question().contains("lamp"))].clone())
        })
        .await;
        let mut site = Site::without_database(BINARY).await;
        site.use_model(&model).write("notes/a.md", FACTS.join("\n\n"));
        let mut asks = Vec::new();
        for (question, gate) in ["What is the tower?", "What is the lamp?"].iter().zip(&gates) {
            asks.push(site.spawn(&["ask", question, "--docs", "notes"]));
            gate.holds(1).await;
        }
        for at in if first_ends_first { [0, 1] } else { [1, 0] } {
            gates[at].open();
            assert_eq!(asks[at].exit_code().await, Some(0));
        }
    }
}

#[tokio::test]
async fn a_locked_job_holds_up_no_other_and_a_write_that_comes_late_changes_nothing() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = crate::lab(
        move |prompt| if prompt.researches("") { Answer::After(held.clone()) } else { Answer::Careful },
    )
    .await;
    let (service, database) = (&lab.service, lab.site.database());
    let ids = join_all([(); 3].map(|()| service.submit(planned(&[("a", "tower")], json!({}))))).await;
    let [locked, overtaken, free] = [&ids[0], &ids[1], &ids[2]];
    gate.holds(3).await;
    // As if a later write of its epoch had been stored already.
    database
        .execute(&format!("update jobs set last_write = array[epoch, 1e15] where id = '{overtaken}'"))
        .await;
    let meanwhile = async {
        gate.open();
        service.completed(free).await;
        assert_eq!(service.read(locked, "").await["progress"]["done"], 0);
    };
    database.while_locked(&format!("from jobs where id = '{locked}' for update"), meanwhile).await;
    for (id, takeovers) in [(locked, 0), (overtaken, 1)] {
        service.completed(id).await;
        let events = each(&service.read(id, "/events").await["items"], "type").to_string();
        assert_eq!(events.matches("job.resumed").count(), takeovers, "{events}");
    }
}

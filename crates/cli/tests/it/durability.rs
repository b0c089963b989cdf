//! Crashes, handovers, and stopping a job that is running.

use inquiro_testkit::{Answer, Gate, Signal, json_reply};
use serde_json::json;

use crate::{Lab, diamond, each, lab, lab_with, planned, request, text};

/// The diamond, with A and B done, and C waiting for the verifier after its first call has returned.
async fn held_mid_job() -> (Lab, Gate, String) {
    let gate = Gate::default();
    let held = gate.clone();
    let is_held =
        |prompt: &inquiro_testkit::Prompt| prompt.form == "verdict" && prompt.question().contains("keeper");
    let lab =
        lab(move |prompt| if is_held(prompt) { Answer::After(held.clone()) } else { Answer::Careful }).await;
    let id = lab.service.submit(diamond()).await;
    gate.holds(1).await;
    let done = async || (lab.service.read(&id, "").await["progress"]["done"] == 2).then_some(());
    inquiro_testkit::eventually("two subtasks", done).await;
    (lab, gate, id)
}

#[tokio::test]
async fn after_a_kill_or_a_shutdown_only_the_call_in_flight_is_repeated() {
    for signal in [Signal::KILL, Signal::TERM] {
        let (mut lab, gate, id) = held_mid_job().await;
        lab.service.stop(signal).await;
        gate.open();
        // A dead worker's lease is not waited for.
        lab.site
            .database()
            .execute("update pgmq.q_inquiro_shared set vt = now() + interval '1 hour' where vt > now()")
            .await;
        let restarted = lab.site.serve().await;
        let job = restarted.completed(&id).await;
        assert_eq!(
            each(&job["plan"]["subtasks"], "answer"),
            json!(["Skarn", "41 metres", "Ilse Varn", "Østby"])
        );
        assert_eq!([lab.model.count("research"), lab.model.count("verdict")], [4, 5]);
        let events = restarted.read(&id, "/events").await["items"].take();
        let count =
            |kind: &str| events.as_array().unwrap().iter().filter(|event| event["type"] == kind).count();
        assert_eq!(
            ["subtask.started", "subtask.finished", "job.resumed", "job.completed"].map(count),
            [4, 4, 1, 1]
        );
        assert_eq!(each(&events, "seq"), json!(Vec::from_iter(1..=events.as_array().unwrap().len())));
        let left = "select 1 from calls union all select 1 from pgmq.q_inquiro_shared";
        assert!(lab.site.database().rows(left).await.is_empty());
    }
}

#[tokio::test]
async fn cancel_ends_the_job_and_drops_its_calls() {
    let (lab, gate, id) = held_mid_job().await;
    lab.service.send("GET", &format!("/v1/jobs/{id}/report")).await.assert_problem(409, "running");
    assert_eq!(lab.service.send("POST", &format!("/v1/jobs/{id}/cancel")).await.ok()["status"], "cancelled");
    gate.holds(0).await;
    assert_eq!(
        each(&lab.service.read(&id, "/plan").await["subtasks"], "status"),
        json!(["done", "done", "skipped", "skipped"])
    );
    for command in ["cancel", "finish"] {
        lab.service.send("POST", &format!("/v1/jobs/{id}/{command}")).await.assert_problem(409, "cancelled");
    }
}

#[tokio::test]
async fn finish_reports_the_evidence_so_far() {
    let (lab, _gate, id) = held_mid_job().await;
    lab.service.send("POST", &format!("/v1/jobs/{id}/finish")).await.ok();
    let job = lab.service.completed(&id).await;
    assert_eq!((text(&job["stop_reason"]), job["coverage"].as_f64()), ("finished_early", Some(0.5)));
    assert_eq!(
        each(&job["report"]["claims"], "text"),
        json!(["The tower is Skarn.", "The height of Skarn is 41 metres."])
    );
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["finished_early", "finished_early"]));
}

#[tokio::test]
async fn a_job_waits_in_the_queue_with_its_commands_and_its_pinned_documents() {
    let site = inquiro_testkit::Site::new(crate::BINARY).await;
    let api = site.serve_as("api").await;
    api.collect("facts", &["The lamp is electric."]).await;
    let [pinned, finished] =
        [api.submit(request("What is the lamp?", json!({}))).await, api.submit(diamond()).await];
    api.send("POST", &format!("/v1/jobs/{finished}/finish")).await.ok();
    api.collect("facts", &["The lamp is broken."]).await;
    let later = api.submit(request("What is the lamp?", json!({}))).await;
    assert_eq!(api.read(&pinned, "?wait=0.2").await["status"], "queued");

    let _worker = site.serve_as("worker").await;
    assert_eq!(
        each(&api.completed(&pinned).await["report"]["claims"], "text"),
        json!(["The lamp is electric."])
    );
    assert_eq!(
        each(&api.completed(&later).await["report"]["claims"], "text"),
        json!(["The lamp is broken."])
    );
    assert_eq!(api.completed(&finished).await["stop_reason"], "finished_early");
}

#[tokio::test]
async fn a_deadline_or_a_time_budget_ends_a_call_that_never_returns() {
    let hangs = || {
        let gate = Gate::default();
        move |prompt: &inquiro_testkit::Prompt| {
            if prompt.researches("lamp") { Answer::After(gate.clone()) } else { Answer::Careful }
        }
    };
    let subtasks = [("a", "tower"), ("slow", "lamp")];
    let impatient = lab_with(hangs(), |site| {
        site.set("INQUIRO_SUBTASK_SECONDS", 3);
    })
    .await;
    let patient = lab(hangs()).await;
    let (by_deadline, by_budget) = tokio::join!(
        impatient.service.research(planned(&subtasks, json!({"max_iterations": 1}))),
        patient.service.research(planned(&subtasks, json!({"budget": {"seconds": 4}}))),
    );
    assert_eq!(each(&by_deadline["report"]["gaps"], "code"), json!(["deadline"]));
    assert_eq!(by_budget["stop_reason"], "budget_exhausted");
    assert_eq!(each(&by_budget["report"]["claims"], "text"), json!(["The tower is Skarn."]));
}

#[tokio::test]
async fn a_job_fails_only_when_it_could_not_work() {
    let lab = lab(|prompt| match prompt.researches("lamp") {
        true => Answer::Http(json_reply(400, json!({"error": {"message": "no such model"}}))),
        false => Answer::Careful,
    })
    .await;
    let partly =
        lab.service.research(planned(&[("a", "tower"), ("b", "lamp")], json!({"max_iterations": 1}))).await;
    assert_eq!(each(&partly["plan"]["subtasks"], "status"), json!(["done", "failed"]));
    let failed = lab.service.wait(&lab.service.submit(planned(&[("b", "lamp")], json!({}))).await).await;
    assert_eq!(failed["status"], "failed");
    assert!(text(&failed["error"]["message"]).contains("no such model"), "{failed}");
}

#[tokio::test]
async fn a_job_that_is_accepted_while_a_worker_reads_the_queue_is_not_taken_for_a_stale_message() {
    let lab = lab(|_| Answer::Careful).await;
    // The worker's next poll begins before the job is committed, waits at this lock, and then sees its message.
    let delay = "create function delay() returns trigger language plpgsql as
            'begin lock pgmq.q_inquiro_shared in exclusive mode; perform pg_sleep(1.5); return new; end';
        create trigger delay after insert on jobs for each row execute function delay();
        select pgmq.send('inquiro_shared', '{\"job\": \"nonsense\"}')";
    lab.site.database().execute(delay).await;
    assert_eq!(lab.site.serve_as("api").await.research(diamond()).await["coverage"], 1.0);
    assert!(lab.site.database().rows("select 1 from pgmq.q_inquiro_shared").await.is_empty());
}

#[tokio::test]
async fn a_client_that_hangs_up_while_its_job_is_stored_does_not_strand_it() {
    let lab = lab(|_| Answer::Careful).await;
    let database = lab.site.database();
    let delay = "create function delay() returns trigger language plpgsql as
            'begin perform pg_sleep(80); return new; exception when query_canceled then return new; end';
        create trigger delay after insert on jobs for each row execute function delay()";
    database.execute(delay).await;
    let asleep = "wait_event = 'PgSleep'";
    tokio::select! {
        _ = lab.service.submit(diamond()) => panic!("the insert was not held"),
        _ = inquiro_testkit::eventually("the insert", async || database.sessions("pid", asleep).await.pop()) => {}
    }
    lab.service.send("GET", "/v1/jobs").await.ok();
    database.sessions("pg_cancel_backend(pid)", asleep).await;
    let ended = "select epoch from jobs where status = 'completed'";
    let job = inquiro_testkit::eventually("the job", async || database.rows(ended).await.pop()).await;
    assert_eq!(job["epoch"], 1, "it was taken over");
}

//! No money is spent unasked, or shown as less than it may be.

use inquiro_testkit::{Answer, Gate, Reply};
use serde_json::json;

use crate::{each, lab, lab_with, planned, request};

#[tokio::test]
async fn a_call_that_times_out_is_charged_and_uses_up_the_jobs_patience() {
    let gate = Gate::default();
    let lab = lab_with(
        move |_| Answer::After(gate.clone()),
        |site| {
            site.set("INQUIRO_MODEL_TIMEOUT_SECONDS", 1).set("INQUIRO_OUTAGE_SECONDS", 4);
            site.write("inquiro.toml", "[prices]\n\"openai:scripted\" = { input = 1.0, output = 1.0 }");
        },
    )
    .await;
    let subtasks = [("a", "tower"), ("b", "lamp"), ("c", "moat")];
    let job =
        lab.service.wait(&lab.service.submit(planned(&subtasks, json!({"max_parallel": 1}))).await).await;
    let (calls, usage) = (lab.model.prompts(|_| true).len(), &job["usage"]);
    assert_eq!(
        json!([job["status"], job["error"]["code"], usage["model_calls"]]),
        json!(["failed", "model_unavailable", calls])
    );
    assert!(
        calls <= 2
            && usage["output_tokens"].as_u64() >= Some(700 * calls as u64)
            && usage["usd"].as_f64() > Some(0.0),
        "{calls}: {job}"
    );
}

#[tokio::test]
async fn a_model_with_no_price_is_named_beside_the_dollars() {
    let lab = lab(|_| Answer::Careful).await;
    let job = lab.service.research(request("What is the lamp?", json!({}))).await;
    assert_eq!(job["usage"]["unpriced"], json!(["openai:scripted"]));
}

#[tokio::test]
async fn an_sdks_repeat_joins_the_first_call_and_a_new_call_does_not() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab(move |_| Answer::After(held.clone())).await;
    let body = json!({"input": "What is the lamp?", "tools": [{"type": "file_search", "vector_store_ids": ["facts"]}]});
    let send = |count: &str| {
        Reply::of(
            lab.service.request("POST", "/v1/responses").header("x-stainless-retry-count", count).json(&body),
        )
    };
    tokio::select! {
        _ = send("0") => panic!("it did not wait"),
        () = gate.holds(1) => gate.open(),
    }
    let jobs = async || each(&lab.service.send("GET", "/v1/jobs").await.ok()["items"], "status");
    assert_eq!(send("1").await.ok()["status"], "completed");
    assert_eq!(jobs().await, json!(["completed"]));
    send("0").await.ok();
    assert_eq!(jobs().await, json!(["completed", "completed"]));
}

#[tokio::test]
async fn an_eval_does_not_resume_with_another_model() {
    let mut lab = lab(|_| Answer::Careful).await;
    lab.site.write(
        "set.jsonl",
        "{\"question\": \"What is the lamp?\"}\n{\"question\": \"What is the tower?\"}\n",
    );
    let eval = ["eval", "set.jsonl", "--collection", "facts", "--results", "out.jsonl", "--limit"];
    lab.site.succeed(&[&eval[..], &["1"]].concat()).await;
    let refused = lab.site.set("INQUIRO_MODEL", "openai:other").run(&[&eval[..], &["2"]].concat()).await;
    assert!(refused.code == Some(2) && refused.stderr.contains("other models"), "{}", refused.stderr);
    lab.site.set("INQUIRO_MODEL", "openai:scripted").succeed(&[&eval[..], &["2"]].concat()).await;
}

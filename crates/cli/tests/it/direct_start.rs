//! Jobs that start on the node that accepts them, and those that must not.

use inquiro_testkit::{Gate, Service, Site, eventually};
use serde_json::{Value, json};

use crate::nodes::gated;
use crate::{FACTS, each, planned};

async fn submit(node: &Service, thing: &str) -> String {
    node.submit(planned(&[("a", thing)], json!({}))).await
}

/// Only a job that passed through the queue has had its message read.
async fn reads(site: &Site) -> Value {
    each(&json!(site.database().rows("select read_ct from pgmq.q_inquiro_shared").await), "read_ct")
}

/// None does until the worker has had its first look at the queue.
async fn a_job_that_skips_the_queue(site: &Site, node: &Service, gate: &Gate) -> String {
    eventually("a job that skips the queue", async || {
        let id = submit(node, "tower").await;
        gate.holds(1).await;
        if reads(site).await == json!([0]) {
            return Some(id);
        }
        node.send("POST", &format!("/v1/jobs/{id}/cancel")).await.ok();
        gate.holds(0).await;
        None
    })
    .await
}

async fn session_where(site: &Site, condition: &str) {
    eventually(condition, async || site.database().sessions("pid", condition).await.pop()).await;
}

#[tokio::test]
async fn a_job_starts_where_it_is_accepted_unless_the_slots_are_full_or_others_wait() {
    let (mut site, model, gate) = gated("").await;
    let node = site.set("INQUIRO_MAX_RUNNING_JOBS", 2).serve().await;
    node.collect("facts", &FACTS).await;
    let first = a_job_that_skips_the_queue(&site, &node, &gate).await;
    let (_second, waiting) = (submit(&node, "tower").await, submit(&node, "lamp").await);
    gate.holds(2).await;
    assert_eq!(
        (reads(&site).await, node.read(&waiting, "").await["status"].take()),
        (json!([0, 0]), json!("queued"))
    );

    node.send("POST", &format!("/v1/jobs/{first}/cancel")).await.ok();
    let late = submit(&node, "moat").await;
    eventually("the job that waited", async || model.prompts(|prompt| prompt.researches("lamp")).pop()).await;
    assert_eq!(node.read(&late, "").await["status"], "queued");
    gate.open();
    node.completed(&late).await;
}

#[tokio::test]
async fn a_job_starts_while_its_worker_waits_for_admission() {
    let (site, _model, gate) = gated("").await;
    let node = site.serve().await;
    node.collect("facts", &FACTS).await;
    a_job_that_skips_the_queue(&site, &node, &gate).await;
    let meanwhile = async {
        session_where(&site, "wait_event = 'advisory'").await;
        let id = submit(&node, "lamp").await;
        gate.open();
        node.completed(&id).await;
    };
    site.database().while_locked("pg_advisory_xact_lock(hashtext('inquiro admission'), 0)", meanwhile).await;
}

#[tokio::test]
async fn a_worker_that_loses_its_messages_to_another_still_sees_the_backlog() {
    let (mut site, model, gate) = gated("").await;
    let api = site.set("INQUIRO_MAX_RUNNING_JOBS", 1).serve_as("api").await;
    api.collect("facts", &FACTS).await;
    submit(&api, "tower").await;
    submit(&api, "lamp").await;
    site.database().execute("select admit_jobs('inquiro_shared', 1, 1, '{}')").await;
    let meanwhile = async {
        let node = site.serve().await;
        session_where(&site, "query like '%pgmq.read%' and state = 'idle'").await;
        let late = submit(&node, "moat").await;
        assert_eq!(reads(&site).await, json!([0]), "the late job was stored as claimed");
        (node, late)
    };
    // The lock stands for another worker that is reading the first job's message.
    let (node, late) = site.database().while_locked("from pgmq.q_inquiro_shared for update", meanwhile).await;
    gate.open();
    node.completed(&late).await;
    let researched = model.prompts(|prompt| prompt.researches(""));
    assert_eq!(researched.iter().position(|prompt| prompt.researches("moat")), Some(2));
}

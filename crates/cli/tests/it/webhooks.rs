//! Webhooks: queued with the event, retried, and kept off addresses that are not allowed.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use inquiro_testkit::{Answer, Gate, Mock, Service, Signal, Site, eventually};
use serde_json::{Value, json};

use crate::{BINARY, each, lab, lab_with, request, text};

type Received = Arc<Mutex<Vec<(String, Value)>>>;

/// Gives these answers in turn, and 200 after them.
pub async fn receiver(statuses: &'static [u16]) -> (Mock, Received) {
    let received = Received::default();
    let kept = received.clone();
    let receive = async move |headers: HeaderMap, body: String| {
        let mut kept = kept.lock().unwrap();
        kept.push((headers["webhook-id"].to_str().unwrap().into(), body.parse().unwrap()));
        (
            StatusCode::from_u16(*statuses.get(kept.len() - 1).unwrap_or(&200)).unwrap(),
            [("location", "/elsewhere")],
        )
    };
    (Mock::serve(Router::new().fallback(receive)).await, received)
}

pub fn allow_loopback(site: &mut Site) {
    site.set("INQUIRO_FETCH_ALLOW", "127.0.0.1");
}

async fn last_webhook(service: &Service, job: &str, is_ready: impl Fn(&Value) -> bool) -> Value {
    let read =
        async || service.read(job, "/webhooks").await["items"].as_array()?.last().cloned().filter(&is_ready);
    eventually("a webhook", read).await
}

#[tokio::test]
async fn a_webhook_outlives_its_node_and_a_refusal_and_keeps_its_id() {
    let (mock, received) = receiver(&[307]).await;
    let mut lab = lab_with(|_| Answer::Careful, allow_loopback).await;
    lab.service.stop(Signal::TERM).await;
    let mut api = lab.site.serve_as("api").await;
    let id = api.submit(request("What is the lamp?", json!({"webhook_url": mock.url}))).await;
    api.post(&format!("/v1/jobs/{id}/cancel"), &json!({})).await.ok();
    api.stop(Signal::KILL).await;
    assert!(received.lock().unwrap().is_empty());

    let service = lab.site.serve().await;
    let refused = last_webhook(&service, &id, |own| own["last_error"].is_string()).await;
    assert!(text(&refused["last_error"]).contains("307") && refused["next_attempt_at"].is_string());
    let delivered = last_webhook(&service, &id, |own| own["delivered_at"].is_string()).await;
    assert_eq!(json!([delivered["attempts"], delivered["next_attempt_at"]]), json!([2, null]));
    let received = received.lock().unwrap();
    assert_eq!(*received, [received[0].clone(), received[0].clone()]);
    assert_eq!(json!([received[0].1["type"], received[0].1["data"]["id"]]), json!(["job.cancelled", id]));
}

#[tokio::test]
async fn a_receiver_that_is_gone_is_not_tried_again_and_a_command_sends_its_own() {
    let (mock, received) = receiver(&[410]).await;
    let mut lab = lab_with(|_| Answer::Careful, allow_loopback).await;
    let asked = request("What is the lamp?", json!({"webhook_url": mock.url}));
    let id = lab.service.submit(asked.clone()).await;
    assert!(
        last_webhook(&lab.service, &id, |own| own["last_error"].is_string()).await["next_attempt_at"]
            .is_null()
    );

    lab.service.stop(Signal::TERM).await;
    lab.site.write("request.json", asked.to_string());
    lab.site.succeed(&["ask", "--request", "request.json"]).await;
    let bodies: Value = received.lock().unwrap().iter().map(|(_, body)| body.clone()).collect();
    assert_eq!(each(&bodies, "type"), json!(["job.completed", "job.completed"]));
}

#[tokio::test]
async fn a_webhook_goes_to_no_address_that_a_fetch_may_not_reach() {
    let ((mock, received), lab) = (receiver(&[]).await, lab(|_| Answer::Careful).await);
    let with = |url: &str| request("What is the lamp?", json!({"webhook_url": url}));
    lab.service.post("/v1/jobs", &with(&mock.url)).await.assert_problem(422, "not a public address");
    lab.service.post("/v1/jobs", &with("mailto:x")).await.assert_problem(422, "not an http or https URL");
    let id = lab.service.submit(with(&mock.url.replace("127.0.0.1", "localhost"))).await;
    let refused = last_webhook(&lab.service, &id, |own| own["last_error"].is_string()).await;
    assert!(text(&refused["last_error"]).contains("not a public address"), "{refused}");
    assert!(received.lock().unwrap().is_empty());
}

#[tokio::test]
async fn one_tenants_slow_receiver_holds_up_no_other_tenants_webhook() {
    let gate = Gate::default();
    let held = gate.clone();
    let slow = Mock::serve(Router::new().fallback(async move || held.pass().await)).await;
    let (quick, mut site) = (receiver(&[]).await.0, Site::new(BINARY).await);
    allow_loopback(&mut site);
    let (mut api, mut last) = (site.serve_as("api").await, String::new());
    for (tenant, url, count) in [("slow", &slow.url, 80), ("quick", &quick.url, 1)] {
        api.key = Some(site.succeed(&["keys", "create", "--tenant", tenant]).await.stdout.trim().into());
        for _ in 0..count {
            last = api.submit(json!({"query": "Why?", "webhook_url": url})).await;
            api.post(&format!("/v1/jobs/{last}/cancel"), &json!({})).await.ok();
        }
    }
    let _worker = site.serve_as("worker").await;
    last_webhook(&api, &last, |own| own["delivered_at"].is_string()).await;
    let tried = site.database().rows("select 1 from webhooks where tenant = 'slow' and attempts > 0").await;
    assert!((16..=32).contains(&tried.len()), "{}", tried.len());
}

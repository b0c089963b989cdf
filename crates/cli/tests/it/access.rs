//! Who is let in, and for how long.

mod roles;
pub mod routes;
mod shares;

use inquiro_testkit::{Answer, Gate, Reply, Site};
use serde_json::json;

use crate::{BINARY, lab, request};

async fn key(site: &Site, arguments: &[&str]) -> Option<String> {
    Some(site.succeed(&[&["keys", "create"], arguments].concat()).await.stdout.trim().to_owned())
}

#[tokio::test]
async fn streams_and_waits_end_with_their_key() {
    let gate = Gate::default();
    let held = gate.clone();
    let mut lab = lab(move |_| Answer::After(held.clone())).await;
    lab.service.key = key(&lab.site, &["--tenant", "default"]).await;
    let (service, id) = (&lab.service, lab.service.submit(request("What is the lamp?", json!({}))).await);
    let open = async |path: String| {
        service.request("GET", &path).header("accept", "text/event-stream").send().await.unwrap()
    };
    let streams = [
        open(format!("/v1/jobs/{id}/events")).await,
        open(format!("/v1/responses/resp_{id}?stream=true")).await,
    ];
    let revoke = async {
        gate.holds(1).await;
        lab.site.succeed(&["keys", "revoke", service.key.as_ref().unwrap()]).await;
        gate.open();
    };
    let (wait, ()) =
        tokio::join!(Reply::of(service.request("GET", &format!("/v1/jobs/{id}?wait=60"))), revoke);
    wait.assert_problem(401, "revoked");
    for stream in streams {
        let events = stream.text().await.unwrap();
        assert!(events.contains("created") && !events.contains("electric"), "{events}");
    }
}

#[tokio::test]
async fn only_an_operators_key_opens_the_metrics_and_it_opens_nothing_else() {
    let site = Site::new(BINARY).await;
    let mut service = site.serve().await;
    assert_eq!(service.send("GET", "/metrics").await.status, 200);
    service.key = key(&site, &["--tenant", "default"]).await;
    service.send("GET", "/metrics").await.assert_problem(403, "--operator");
    service.key = key(&site, &["--operator"]).await;
    assert!(service.send("GET", "/metrics").await.text.contains("inquiro_queue_depth"));
    service.send("GET", "/v1/jobs").await.assert_problem(403, "only /metrics");
}

#[tokio::test]
async fn a_request_with_a_proxys_signs_needs_a_key() {
    let site = Site::new(BINARY).await;
    let mut service = site.serve().await;
    for sign in ["forwarded", "via", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "cf-connecting-ip"]
    {
        Reply::of(service.request("GET", "/v1/jobs").header(sign, "x")).await.assert_problem(403, sign);
    }
    service.key = key(&site, &["--tenant", "default"]).await;
    Reply::of(service.request("GET", "/v1/jobs").header("via", "1.1 proxy")).await.ok();
}

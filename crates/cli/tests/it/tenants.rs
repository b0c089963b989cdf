//! Keys, tenants, and the limits that keep tenants apart.

use std::collections::HashSet;

use axum::Router;
use axum::http::{HeaderMap, Uri};
use futures::future::join_all;
use inquiro_testkit::{Answer, Collector, Gate, Mock, Reply, Service, Signal, Site, json_reply};
use serde_json::json;

use crate::access::routes::Routes;
use crate::{BINARY, FACTS, each, lab, lab_with, request, text};

async fn key(site: &Site, tenant: &str) -> Option<String> {
    Some(site.succeed(&["keys", "create", "--tenant", tenant]).await.stdout.trim().to_owned())
}

#[tokio::test]
async fn every_route_refuses_no_key_and_a_revoked_key_and_shows_nothing_to_another_tenant() {
    let mut lab = lab(|_| Answer::Careful).await;
    let (service, site) = (&mut lab.service, &lab.site);
    let Routes { job, link, mut all } = Routes::of(service).await;
    let id = text(&job["id"]);
    let [owner, revoked, stranger] =
        [key(site, "default").await, key(site, "default").await, key(site, "other").await];
    site.succeed(&["keys", "revoke", revoked.as_ref().unwrap()]).await;
    let listed = site.succeed(&["keys", "list"]).await.stdout;
    assert_eq!([listed.matches("active").count(), listed.matches("revoked").count()], [2, 1]);

    // Making its own collection of the same name would turn the stranger's 404s into answers.
    all.sort_by_key(|route| route.method == "PUT" && route.template.contains("collections"));
    for route in all {
        for key in [&None, &revoked] {
            assert_eq!(
                route.call(service, key).await.status,
                if route.is_probe() { 200 } else { 401 },
                "{route}"
            );
        }
        let foreign = route.call(service, &stranger).await;
        let expected = match (route.method.as_str(), route.template.as_str()) {
            ("PUT", "/v1/collections/{name}") => 201,
            ("POST", "/v1/jobs" | "/v1/search") | ("PUT", "/v1/schedules/{name}" | "/v1/batches/{name}") => {
                422
            }
            ("POST", "/v1/responses" | "/v1/chat/completions") => 400,
            ("GET", "/metrics") => 403,
            (_, template) if template.contains('{') => 404,
            _ => 200,
        };
        assert_eq!(foreign.status, expected, "{route}: {}", foreign.text);
        assert!(foreign.json["items"][0].is_null() && !foreign.text.contains("lamp"), "{route}");
    }
    service.key = owner;
    assert_eq!(service.completed(id).await["report"], job["report"]);
    assert_eq!(service.read(id, "/shares").await["items"][0]["id"], link["id"]);
    let named_host = service.request("GET", "/v1/collections/facts").header("host", "research.example");
    assert_eq!(Reply::of(named_host).await.ok()["documents"], 5);
}

#[tokio::test]
async fn one_tenants_backlog_does_not_starve_another() {
    let mut lab = lab_with(
        |_| Answer::Careful,
        |site| {
            site.set("INQUIRO_MAX_RUNNING_JOBS", 1);
        },
    )
    .await;
    lab.service.stop(Signal::TERM).await;
    let mut api = lab.site.serve_as("api").await;
    let backlog = join_all((0..30).map(|_| api.submit(request("What is the tower?", json!({}))))).await;
    api.key = key(&lab.site, "small").await;
    api.collect("facts", &FACTS).await;
    let lone = api.submit(request("What is the lamp?", json!({}))).await;
    let _worker = lab.site.serve_as("worker").await;
    api.completed(&lone).await;
    let order = lab.model.prompts(|prompt| prompt.form == "research");
    assert_eq!((order.iter().position(|prompt| prompt.researches("lamp")), backlog.len()), (Some(1), 30));
}

#[tokio::test]
async fn a_tenant_is_held_to_its_running_jobs_unfinished_jobs_and_rate() {
    let gate = Gate::default();
    let held = gate.clone();
    let mut lab = lab_with(
        move |_| Answer::After(held.clone()),
        |site| {
            site.set("INQUIRO_TENANT_MAX_RUNNING_JOBS", 2).set("INQUIRO_TENANT_MAX_UNFINISHED_JOBS", 5);
        },
    )
    .await;
    let (_second, body) = (lab.site.serve_as("worker").await, request("What is the lamp?", json!({})));
    let replies = join_all((0..12).map(|_| lab.service.post("/v1/jobs", &body))).await;
    let (accepted, refused): (Vec<Reply>, Vec<Reply>) =
        replies.into_iter().partition(|reply| reply.status == 202);
    assert_eq!(accepted.len(), 5);
    refused[0].assert_problem(429, "limit of 5 unfinished jobs");
    gate.holds(2).await;
    lab.service.key = key(&lab.site, "other").await;
    lab.service.collect("facts", &FACTS).await;
    lab.service.submit(body).await;
    gate.holds(3).await;
    assert_eq!(lab.site.database().rows("select 1 from jobs where status = 'running'").await.len(), 3);

    let mut limited = lab.site.set("INQUIRO_TENANT_REQUESTS_PER_SECOND", 1).serve_as("api").await;
    limited.key = lab.service.key.clone();
    let replies = join_all((0..20).map(|_| limited.send("GET", "/v1/jobs"))).await;
    let refused = replies.iter().find(|reply| reply.status != 200).unwrap();
    refused.assert_problem(429, "limit of 1 requests a second");
    assert_eq!(refused.headers["retry-after"], "1");
    limited.key = key(&lab.site, "third").await;
    limited.send("GET", "/v1/jobs").await.ok();
}

#[tokio::test]
async fn concurrent_retries_under_one_key_make_one_job() {
    let site = Site::new(BINARY).await;
    let mut nodes = [site.serve_as("api").await, site.serve_as("api").await];
    let post = async |node: &Service, body: &'static str| {
        Reply::of(node.request("POST", "/v1/jobs").header("idempotency-key", "k".repeat(9000)).body(body))
            .await
    };
    let bodies = [
        r#"{"query": "Q", "metadata": {"a": 1, "b": 2}}"#,
        r#"{"metadata": {"b": 2, "a": 1}, "query": "Q"}"#,
    ];
    let replies = join_all((0..16).map(|n| post(&nodes[n % 2], bodies[n / 8]))).await;
    let ids: HashSet<String> = replies.into_iter().map(|reply| reply.ok()["id"].to_string()).collect();
    assert_eq!((ids.len(), site.database().rows("select 1 from jobs").await.len()), (1, 1));
    post(&nodes[0], r#"{"query": "Another"}"#).await.assert_problem(422, "different request");
    nodes[0].key = key(&site, "other").await;
    assert!(!ids.contains(&post(&nodes[0], bodies[0]).await.ok()["id"].to_string()));
}

#[tokio::test]
async fn no_key_reaches_a_log_a_span_a_reply_or_a_row() {
    let echo = async |uri: Uri, headers: HeaderMap| {
        json_reply(400, json!({"error": {"message": format!("bad: {uri} {headers:?}")}}))
    };
    let (echoing, collector) = (Mock::serve(Router::new().fallback(echo)).await, Collector::start().await);
    let mut site = Site::new(BINARY).await;
    let url = site.database().url().replace("inquiro@", "inquiro:SECRET-database@");
    site.set("DATABASE_URL", url)
        .set("RUST_LOG", "debug")
        .set("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.mock.url);
    site.set("INQUIRO_MODEL", "openai:m").set("INQUIRO_MODEL_FALLBACK", "anthropic:m");
    for provider in ["OPENAI", "ANTHROPIC", "BRAVE", "TAVILY", "EXA", "OPENALEX"] {
        site.set(&format!("INQUIRO_{provider}_URL"), &echoing.url)
            .set(&format!("{provider}_API_KEY"), format!("SECRET-{provider}"));
    }
    let mut service = site.serve().await;
    service.key = key(&site, "default").await;
    service.collect("facts", &FACTS).await;
    let sources = json!({"collections": ["facts"], "web": ["brave", "tavily", "exa", "openalex"]});
    let job =
        service.wait(&service.submit(json!({"query": "What is the lamp?", "sources": sources})).await).await;
    assert!(
        job["status"] == "failed" && each(&job["warnings"], "message").to_string().contains("[key]"),
        "{job}"
    );
    let doctor = site.run(&["doctor"]).await;
    service.stop(Signal::TERM).await;
    let spans = format!("{:?}", collector.spans());
    assert!(spans.contains("chat m"));
    for (place, said) in [
        ("reply", job.to_string()),
        ("log", service.log()),
        ("spans", spans),
        ("rows", site.database().everything().await),
        ("doctor", doctor.stdout + &doctor.stderr),
    ] {
        assert!(!said.contains("SECRET") && !said.contains(service.key.as_ref().unwrap()), "{place}: {said}");
    }
}

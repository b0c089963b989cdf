//! The routes themselves: errors, lists, streams and collections.

use inquiro_testkit::{Answer, Gate, Reply, Site};
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::{BINARY, diamond, each, lab, planned, request, text};

#[test]
fn the_committed_openapi_document_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../openapi.yaml");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, inquiro_server::openapi_yaml()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == inquiro_server::openapi_yaml();
    assert!(is_current, "write it again with: UPDATE_OPENAPI=1 cargo test openapi");
}

#[tokio::test]
async fn bad_requests_name_their_cause_and_create_nothing() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.collect("facts", &["The lamp is electric."]).await;
    let long_plan: Vec<_> = (0..501).map(|n| json!({"id": format!("s{n}"), "description": "x"})).collect();
    for (body, cause) in [
        (json!({}), "missing field `query`"),
        (json!([]), "must be a JSON object"),
        (json!({"query": " \n"}), "`query` is empty"),
        (json!({"query": "a\0b"}), "query: it holds a NUL"),
        (json!({"query": "x".repeat(20_001)}), "limit of 20000 characters"),
        (json!({"query": "q", "max_iteration": 2}), "unknown field `max_iteration`"),
        (json!({"query": "q", "budget": {"tokens": -1}}), "budget.tokens"),
        (json!({"query": "q", "max_iterations": 11}), "limit of 10"),
        (json!({"query": "q", "coverage_target": 85}), "`coverage_target`"),
        (json!({"query": "q", "sources": {"collections": ["facts", "nope"]}}), "no collection named `nope`"),
        (json!({"query": "q", "sources": {"web": ["altavista"]}}), "`altavista`"),
        (json!({"query": "q", "plan": {"subtasks": long_plan}}), "limit of 500"),
        (planned(&[("a", "{b}"), ("b", "{a}")], json!({})), "cycle: a -> b -> a"),
        (planned(&[("a", "x"), ("b", "{a}")], json!({"strategy": "parallel"})), "contradicts the plan"),
        (planned(&[("a", "x"), ("b", "y")], json!({"strategy": "direct"})), "contradicts the plan"),
    ] {
        service.post("/v1/jobs", &body).await.assert_problem(422, cause);
    }
    Reply::of(service.request("POST", "/v1/jobs").body("{\"query\": "))
        .await
        .assert_problem(400, "not valid JSON");
    service
        .post("/v1/jobs", &json!({"query": "x".repeat(1 << 20)}))
        .await
        .assert_problem(413, "limit of 1048576 bytes");
    for (method, path, status, cause) in [
        ("GET", "/v1/jobs/not-an-id", 404, "no such job"),
        ("POST", "/v1/jobs/01890000-0000-7000-8000-000000000000/cancel", 404, "no such job"),
        ("GET", "/v1/jobs?status=asleep", 400, "asleep"),
        ("GET", "/v1/jobs?limit=0", 422, "`limit`"),
        ("GET", "/v1/jobs?cursor=x", 422, "`cursor`"),
        ("GET", "/v1/collections/a%00b", 422, "NUL"),
        ("PATCH", "/v1/jobs", 405, "Method Not Allowed"),
        ("GET", "/nowhere", 404, "Not Found"),
    ] {
        service.send(method, path).await.assert_problem(status, cause);
    }
    assert!(
        site.database()
            .rows("select 1 from jobs union all select 1 from pgmq.q_inquiro_shared")
            .await
            .is_empty()
    );
}

#[tokio::test]
async fn only_this_machine_and_its_own_pages_may_call() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let with =
        async |name, value: &str| Reply::of(service.request("GET", "/v1/jobs").header(name, value)).await;
    with("host", "rebound.example").await.assert_problem(403, "rebound.example");
    with("origin", "https://other.example").await.assert_problem(403, "other.example");
    with("origin", &service.url).await.ok();
    for probe in ["/healthz", "/readyz"] {
        assert_eq!(
            Reply::of(service.request("GET", probe).header("host", "pod.example")).await.ok()["status"],
            "ok"
        );
    }
    let exposed = site.run(&["serve", "--listen", "0.0.0.0:0"]).await;
    assert!(exposed.code == Some(2) && exposed.stderr.contains("--allow-anonymous"), "{}", exposed.stderr);
}

#[tokio::test]
async fn jobs_are_accepted_and_listed_page_by_page() {
    let site = Site::new(BINARY).await;
    let service = site.serve_as("api").await;
    let created = service.post("/v1/jobs", &json!({"query": "one", "metadata": {"z": 1, "a": [2]}})).await;
    assert_eq!(created.status, 202);
    let location = created.headers["location"].to_str().unwrap();
    let polled = service.send("GET", location).await;
    assert_eq!(polled.json, created.json);
    assert!(polled.text.contains(r#""metadata":{"z":1,"a":[2]}"#));
    assert_eq!((text(&polled.json["created_at"]).len(), text(&polled.json["trace_id"]).len()), (24, 32));
    for query in ["two", "three"] {
        service.submit(json!({"query": query, "batch": "q3"})).await;
    }
    service.send("POST", &format!("{location}/cancel")).await.ok();
    let list = async |query: &str| service.send("GET", &format!("/v1/jobs?{query}")).await.ok();
    let first = list("limit=2").await;
    let second = list(&format!("limit=2&cursor={}", text(&first["next_cursor"]))).await;
    assert_eq!(
        [each(&first["items"], "query"), each(&second["items"], "query")],
        [json!(["three", "two"]), json!(["one"])]
    );
    assert_eq!(second["next_cursor"], json!(null));
    assert_eq!(each(&list("status=cancelled").await["items"], "query"), json!(["one"]));
    assert_eq!(each(&list("batch=q3").await["items"], "query"), json!(["three", "two"]));
}

#[tokio::test]
async fn events_stream_until_the_job_ends_and_resume_after_the_last_one_seen() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab(move |_| Answer::After(held.clone())).await;
    let id = lab.service.submit(diamond()).await;
    let stream =
        lab.service.request("GET", &format!("/v1/jobs/{id}/events")).header("accept", "text/event-stream");
    let open = stream.header("last-event-id", "2").send().await.unwrap();
    gate.open();
    let streamed = open.text().await.unwrap();
    let streamed: Vec<serde_json::Value> =
        streamed.lines().filter_map(|line| line.strip_prefix("data: ")?.parse().ok()).collect();
    let listed = lab.service.read(&id, "/events").await["items"].take();
    assert_eq!(streamed, listed.as_array().unwrap()[2..]);
    assert_eq!([&listed[1]["type"], &streamed.last().unwrap()["type"]], ["plan.created", "job.completed"]);
}

#[tokio::test]
async fn documents_arrive_in_three_forms_and_can_be_replaced_and_removed() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let path = "/v1/collections/facts/documents";
    service.post(path, &json!({"text": "x"})).await.assert_problem(404, "no collection named `facts`");
    assert_eq!(service.send("PUT", "/v1/collections/facts").await.status, 201);
    let lines = async |body: &'static str| {
        Reply::of(service.request("POST", path).header("content-type", "application/x-ndjson").body(body))
            .await
    };
    lines("{\"text\": \"kept out\"}\n{\"txt\": 1}").await.assert_problem(422, "line 2");
    lines("\u{feff}{\"id\": \"a\", \"text\": \"The lamp is oil.\"}\r\n\r\n").await.ok();
    let long_id = "é".repeat(5000);
    service
        .post(
            path,
            &json!([{"id": "a", "text": "The lamp is\0 electric."}, {"id": long_id, "text": "Long."}]),
        )
        .await
        .ok();
    let file = |name: &str, bytes: &'static [u8]| Part::bytes(bytes).file_name(name.to_owned());
    let form = Form::new()
        .part("f", file("sub/B.MD", b"The lamp is round."))
        .part("f", file("bad.txt", b"\x01\x02\x03"));
    let upload = Reply::of(service.request("POST", path).multipart(form)).await.ok();
    assert_eq!((&upload["ids"], each(&upload["failed"], "id")), (&json!(["sub/B.MD"]), json!(["bad.txt"])));

    let found = async || {
        each(&service.research(request("What is the lamp?", json!({}))).await["report"]["claims"], "text")
            .to_string()
    };
    let both = found().await;
    assert!(both.contains("is electric") && both.contains("round") && !both.contains("oil"), "{both}");
    assert_eq!(service.send("DELETE", &format!("{path}/sub/B.MD")).await.status, 204);
    assert_eq!(found().await, r#"["The lamp is electric."]"#);
    assert_eq!(service.send("GET", "/v1/collections/facts").await.ok()["documents"], 2);
    assert_eq!(service.send("DELETE", "/v1/collections/facts").await.status, 204);
    assert_eq!(service.send("GET", "/v1/collections").await.ok()["items"], json!([]));
}

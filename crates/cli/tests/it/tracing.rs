use std::time::Duration;

use axum::http::HeaderMap;
use axum::response::IntoResponse;
use inquiro_testkit::{
    Answer, Collector, Gate, Mock, Prompt, Reply, SeenSpan, Signal, Site, eventually, json_reply,
};
use serde_json::{Value, json};

use crate::{BINARY, diamond, each, lab_with, planned, text};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319d";
const CALLER: &str = "00f067aa0ba902b8";

#[tokio::test]
async fn a_job_is_one_trace_across_a_crash_and_continues_the_callers() {
    let (collector, gate) = (Collector::start().await, Gate::default());
    let held = gate.clone();
    let script = move |prompt: &Prompt| match prompt.researches("of Skarn") {
        true => Answer::After(held.clone()),
        false => Answer::Careful,
    };
    let mut lab = lab_with(script, |site| {
        site.set("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.mock.url)
            .set("INQUIRO_JAEGER_URL", "http://127.0.0.1:16686/");
        site.set("OPENAI_API_KEY", "secret-key").set("OTEL_BSP_SCHEDULE_DELAY", 10);
    })
    .await;
    let post =
        lab.service.request("POST", "/v1/jobs").header("traceparent", format!("00-{TRACE}-{CALLER}-01"));
    let job = Reply::of(post.json(&diamond())).await.ok();
    assert_eq!(job["trace_url"], format!("http://127.0.0.1:16686/trace/{TRACE}"));
    gate.holds(2).await;
    let searches = || collector.spans().iter().filter(|span| span.name == "search facts").count();
    eventually("the searches of subtasks that have not ended", async || (searches() >= 3).then_some(()))
        .await;
    lab.service.stop(Signal::KILL).await;
    gate.holds(0).await;
    let mut restarted = lab.site.serve().await;
    gate.holds(2).await;
    gate.open();
    restarted.completed(text(&job["id"])).await;
    restarted.stop(Signal::TERM).await;

    let spans = collector.spans();
    let last =
        |name: &str| spans.iter().rfind(|span| span.name == name).unwrap_or_else(|| panic!("no span {name}"));
    let parent = |name: &str| &spans.iter().find(|span| span.id == last(name).parent).unwrap().name;
    assert!(spans.iter().all(|span| span.trace == TRACE));
    assert_eq!(last("job").parent, CALLER);
    assert!(spans.iter().all(|span| span.name == "job" || spans.iter().any(|other| other.id == span.parent)));
    assert_eq!(
        ["iteration 1", "subtask d", "search facts", "chat scripted"].map(parent),
        ["job", "iteration 1", "subtask d", "evaluation"]
    );
    assert_eq!(parent("execute_tool finish"), "subtask d");
    let (b, c) = (&last("subtask b").nanos, &last("subtask c").nanos);
    assert!(b.start < c.end && c.start < b.end);
    assert_eq!(last("subtask d").attributes["subtask.wave"], "2");
    assert_eq!(last("evaluation").attributes["evaluation.rules"], "coverage_met");
    assert_eq!(last("chat scripted").attributes["gen_ai.operation.name"], "chat");
    assert!(last("chat scripted").attributes["gen_ai.usage.input_tokens"].parse::<u64>().unwrap() > 0);
    let whole = last("job");
    let said = ["job.status", "job.stop_reason", "job.coverage"].map(|name| whole.attributes[name].as_str());
    assert_eq!((said, whole.is_error), (["completed", "coverage_met", "1"], false));
    assert!(
        whole.nanos.start <= last("subtask a").nanos.start
            && last("check report").nanos.end <= whole.nanos.end
    );
    assert_eq!(last("subtask b").attributes["subtask.status"], "done");
    assert_eq!(parent("wait for takeover"), "job");
    assert_eq!(
        spans.iter().filter(|span| ["job", "iteration 1", "subtask b"].contains(&span.name.as_str())).count(),
        3
    );
    let everything = format!("{spans:?}{}", restarted.log());
    assert!(!everything.contains("Skarn") && !everything.contains("secret-key"));
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_up_no_job() {
    let silent = Mock::serve(axum::Router::new().fallback(std::future::pending::<()>)).await;
    let mut lab = lab_with(
        |_| Answer::Careful,
        |site| {
            site.set("OTEL_EXPORTER_OTLP_ENDPOINT", &silent.url)
                .set("OTEL_BSP_SCHEDULE_DELAY", 1)
                .set("OTEL_EXPORTER_OTLP_TIMEOUT", 600_000);
        },
    )
    .await;
    assert_eq!(lab.service.research(diamond()).await["coverage"], 1.0);
    assert_eq!(lab.service.stop(Signal::TERM).await, Some(0));
}

fn named<'a>(spans: &'a [SeenSpan], name: &str) -> &'a SeenSpan {
    spans.iter().find(|span| span.name == name).unwrap_or_else(|| panic!("no span {name}: {spans:?}"))
}

#[tokio::test]
async fn a_throttled_job_says_why_it_waits_on_itself_in_its_events_and_in_its_trace() {
    let collector = Collector::start().await;
    let script = |prompt: &Prompt| match prompt.form == "research" && prompt.earlier == 0 {
        true => Answer::Http(
            ([("retry-after", "7")], json_reply(429, json!({"error": {"message": "slow down"}})))
                .into_response(),
        ),
        false => Answer::Careful,
    };
    let lab = lab_with(script, |site| {
        site.set("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.mock.url).set("OTEL_BSP_SCHEDULE_DELAY", 10);
    })
    .await;
    let id = lab.service.submit(planned(&[("a", "tower")], json!({}))).await;
    let waiting = eventually("its wait", async || {
        Some(lab.service.read(&id, "").await["waiting"].take()).filter(Value::is_object)
    })
    .await;
    assert_eq!(waiting["code"], "rate_limited");
    assert!(
        text(&waiting["message"]).contains("INQUIRO_MODEL_CONCURRENCY") && waiting["next_try_at"].is_string()
    );
    let job = lab.service.completed(&id).await;
    assert!(job["waiting"].is_null());
    let events = each(&lab.service.read(&id, "/events").await["items"], "type").to_string();
    assert!(events.contains(r#""job.waiting","job.proceeding""#), "{events}");
    let spans = collector.whole_trace(&job).await;
    let wait = named(&spans, "wait: rate_limited");
    assert_eq!(wait.parent, named(&spans, "subtask a").id);
    assert!(Duration::from_nanos(wait.nanos.end - wait.nanos.start) > Duration::from_secs(6));
}

#[tokio::test]
async fn jobs_that_fail_or_are_cancelled_are_marked_in_the_trace_the_log_and_the_metrics() {
    let collector = Collector::start().await;
    let refuse = |_: &Prompt| Answer::Http(json_reply(400, json!({"error": {"message": "no"}})));
    let lab = lab_with(refuse, |site| {
        site.set("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.mock.url).set("OTEL_BSP_SCHEDULE_DELAY", 10);
    })
    .await;
    let failed = lab.service.wait(&lab.service.submit(planned(&[("a", "tower")], json!({}))).await).await;
    let spans = collector.whole_trace(&failed).await;
    for span in ["job", "subtask a"].map(|name| named(&spans, name)) {
        assert_eq!((span.is_error, span.attributes["error.type"].as_str()), (true, "model_rejected"));
    }
    let direct =
        lab.service.wait(&lab.service.submit(crate::request("What is the tower?", json!({}))).await).await;
    named(&collector.whole_trace(&direct).await, "subtask 1");
    let id = lab.service.submit(planned(&[("a", "tower")], json!({"approval": "required"}))).await;
    let cancelled = lab.service.send("POST", &format!("/v1/jobs/{id}/cancel")).await.ok();
    let spans = collector.whole_trace(&cancelled).await;
    assert_eq!(
        (named(&spans, "job").is_error, named(&spans, "job").attributes["job.status"].as_str()),
        (true, "cancelled")
    );
    eventually("the wait", async || {
        collector.spans().into_iter().find(|span| span.name == "wait for approval")
    })
    .await;

    for (job, what) in [(&failed, "job started"), (&failed, "job failed"), (&cancelled, "job cancelled")] {
        let is_it = |line: &str| {
            [what, text(&job["id"]), text(&job["trace_id"])].iter().all(|part| line.contains(part))
        };
        eventually(what, async || lab.service.log().lines().any(is_it).then_some(())).await;
    }
    let metrics = lab.service.send("GET", "/metrics").await.text;
    for line in [
        r#"inquiro_job_duration_seconds_count{status="failed"} 2"#,
        r#"inquiro_job_duration_seconds_count{status="cancelled"} 1"#,
        r#"inquiro_queue_wait_seconds_count{} 2"#,
        r#"inquiro_call_duration_seconds_count{kind="collection_search"} 2"#,
        r#"inquiro_request_duration_seconds_count{method="POST",route="/v1/jobs/{id}/cancel",status="200"} 1"#,
    ] {
        assert!(metrics.contains(line), "{line}\n{metrics}");
    }
}

#[tokio::test]
async fn a_hosted_collector_gets_its_key_and_compression_and_a_wrong_setting_stops_no_command() {
    let take = async |headers: HeaderMap, body: axum::body::Bytes| {
        let is_right = headers.get("x-key").is_some_and(|key| key == "own") && body.starts_with(b"\x1f\x8b");
        json_reply(if is_right { 200 } else { 401 }, json!({}))
    };
    let hosted = Mock::serve(axum::Router::new().fallback(take)).await;
    let mut site = Site::new(BINARY).await;
    site.set("OTEL_EXPORTER_OTLP_ENDPOINT", &hosted.url).set("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip");
    let keyless = site.run(&["doctor"]).await.stdout;
    assert!(
        keyless.contains("FAIL  collector") && keyless.contains("OTEL_EXPORTER_OTLP_HEADERS"),
        "{keyless}"
    );
    assert!(
        site.set("OTEL_EXPORTER_OTLP_HEADERS", "x-key=own")
            .succeed(&["doctor"])
            .await
            .stdout
            .contains("it takes spans")
    );

    site.set("OTEL_EXPORTER_OTLP_ENDPOINT", "by pigeon").set("INQUIRO_LOG_FORMAT", "json");
    let line: Value = site.succeed(&["jobs", "list"]).await.stderr.parse().unwrap();
    assert!(line["level"] == "WARN" && text(&line["message"]).contains("pigeon"), "{line}");
}

use inquiro_testkit::{Answer, Collector, Gate, Reply, Signal};

use crate::{diamond, lab_with, text};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319d";
const CALLER: &str = "00f067aa0ba902b8";

#[tokio::test]
async fn a_job_is_one_trace_across_a_restart_and_continues_the_callers() {
    let (collector, gate) = (Collector::start().await, Gate::default());
    let held = gate.clone();
    let script = move |prompt: &inquiro_testkit::Prompt| match prompt.researches("of Skarn") {
        true => Answer::After(held.clone()),
        false => Answer::Careful,
    };
    let mut lab = lab_with(script, |site| {
        site.set("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.mock.url)
            .set("INQUIRO_JAEGER_URL", "http://127.0.0.1:16686/");
        site.set("OPENAI_API_KEY", "secret-key");
    })
    .await;
    let post =
        lab.service.request("POST", "/v1/jobs").header("traceparent", format!("00-{TRACE}-{CALLER}-01"));
    let job = Reply::of(post.json(&diamond())).await.ok();
    assert_eq!(job["trace_url"], format!("http://127.0.0.1:16686/trace/{TRACE}"));
    gate.holds(2).await;
    lab.service.stop(Signal::TERM).await;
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
    let everything = format!("{spans:?}{}", restarted.log());
    assert!(!everything.contains("Skarn") && !everything.contains("secret-key"));
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_up_no_job() {
    let silent = inquiro_testkit::Mock::serve(axum::Router::new().fallback(std::future::pending::<()>)).await;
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

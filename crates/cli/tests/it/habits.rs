//! The habits of real model servers.

use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use futures::StreamExt;
use inquiro_llm::{ChatModel, ChatRequest, Expected, HttpModel, Message, ModelInfo, Provider};
use inquiro_testkit::{Answer, Prompt, json_reply};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::{Lab, capable_lab, each, lab, lab_with, request};

async fn answers(lab: &Lab) -> Value {
    let job = lab.service.research(request("What is the lamp?", json!({"max_iterations": 1}))).await;
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["The lamp is electric."]), "{job}");
    job
}

fn error(status: u16, message: &str) -> Answer {
    Answer::Http(json_reply(status, json!({"error": {"message": message}})))
}

fn message(message: Value) -> Answer {
    Answer::Http(json_reply(200, json!({"choices": [{"message": message, "finish_reason": "stop"}]})))
}

/// The careful reply in six chunks with a pause before each, and then perhaps its last event.
fn trickle(prompt: &Prompt, pause: Duration, ends: bool) -> Answer {
    let text: Vec<char> = prompt.careful_reply().to_string().chars().collect();
    let deltas = text
        .chunks(text.len().div_ceil(6))
        .map(|part| json!({"delta": {"content": String::from_iter(part)}}));
    let choices: Vec<Value> = deltas.chain(ends.then(|| json!({"finish_reason": "stop"}))).collect();
    let body = futures::stream::iter(choices).then(move |choice| async move {
        tokio::time::sleep(pause).await;
        Ok::<_, std::io::Error>(format!("data: {}\n\n", json!({"choices": [choice]})))
    });
    Answer::Http(([("content-type", "text/event-stream")], Body::from_stream(body)).into_response())
}

#[tokio::test]
async fn a_reply_may_stand_in_the_reasoning() {
    answers(
        &lab(|prompt| {
            message(json!({"content": "", "reasoning_content": prompt.careful_reply().to_string()}))
        })
        .await,
    )
    .await;
}

#[tokio::test]
async fn a_server_may_refuse_the_system_role_streams_thinking_and_a_high_cap() {
    let lab = capable_lab(|prompt| match &prompt.body {
        body if body["messages"][0]["role"] == "system" => error(500, "System role not supported"),
        body if body["stream_options"].is_object() => {
            error(400, "Unrecognized request argument: stream_options")
        }
        body if body["stream"] == true => {
            error(400, "Your organization must be verified to stream this model")
        }
        body if body["enable_thinking"] != false => {
            error(400, "enable_thinking must be set to false for non-streaming calls")
        }
        body if body["max_tokens"].as_u64() > Some(8192) => {
            error(400, "the valid range of max_tokens is [1, 8192]")
        }
        _ => Answer::Careful,
    })
    .await;
    answers(&lab).await;
    assert_eq!(lab.model.count("prose"), 1);
}

#[tokio::test]
async fn a_server_that_takes_no_tools_gets_them_as_structured_output() {
    let complaint =
        "\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set";
    let lab =
        capable_lab(
            |prompt| if prompt.body["tools"].is_array() { error(400, complaint) } else { Answer::Careful },
        )
        .await;
    for _ in 0..2 {
        assert_eq!(answers(&lab).await["warnings"], json!([]));
    }
    assert_eq!(lab.model.prompts(|prompt| prompt.body["tools"].is_array()).len(), 1);
}

#[tokio::test]
async fn a_stray_error_that_mentions_tools_does_not_turn_them_off() {
    let stray = "Failed to parse tool call from stream. Try again or contact support.";
    let lab = capable_lab(|prompt| {
        if prompt.form == "research" && prompt.earlier == 0 { error(500, stray) } else { Answer::Careful }
    })
    .await;
    answers(&lab).await;
    let [first, second] = &lab.model.prompts(|prompt| prompt.form == "research")[..] else { panic!() };
    assert_eq!(first.body, second.body);
}

#[tokio::test]
async fn arguments_may_be_an_object_or_loose_text_and_a_call_may_lack_its_id() {
    let lab = capable_lab(|prompt| {
        let call = |name: &str, arguments: Value| {
            message(json!({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}))
        };
        match (prompt.form.as_str(), prompt.turn()) {
            ("research", 0) => call("search", json!({"queries": "keeper"})),
            ("research", 1) => call("open", json!("{{{")),
            ("research", 2) => message(json!({"content": "The lamp is electric, I think."})),
            ("research", _) => call("finish", format!("```json\n{}\n```", prompt.careful_reply()).into()),
            _ => Answer::Careful,
        }
    })
    .await;
    answers(&lab).await;
    let last = lab.model.prompts(|prompt| prompt.form == "research").pop().unwrap();
    let messages = &last.body["messages"];
    assert!(messages[2]["tool_calls"][0]["id"].is_string());
    assert_eq!(messages[2]["tool_calls"][0]["id"], messages[3]["tool_call_id"]);
    assert!(last.user.contains("Ilse Varn") && last.user.contains("Its arguments are not JSON."));
}

#[tokio::test]
async fn no_call_of_a_cut_reply_is_made_and_a_cut_may_be_reported_as_an_error() {
    let lab = capable_lab(|prompt| match (prompt.form.as_str(), prompt.earlier) {
        ("research", 0) => {
            let calls = [json!({"id": "c", "function": {"name": "search", "arguments": "{\"queries\": [\"keeper\"]}"}})];
            Answer::Http(json_reply(200, json!({"choices": [{"message": {"tool_calls": calls}, "finish_reason": "length"}]})))
        }
        ("prose", 0) => error(400, "Could not finish the message because max_tokens or model output limit was reached."),
        _ => Answer::Careful,
    })
    .await;
    assert_eq!(answers(&lab).await["usage"]["searches"], 1);
    for form in ["research", "prose"] {
        let caps = Vec::from_iter(
            lab.model.prompts(|own| own.form == form).iter().map(|own| own.body["max_tokens"].as_u64()),
        );
        assert!(caps.len() == 2 && caps[0] < caps[1], "{caps:?}");
    }
}

#[tokio::test]
async fn a_reply_is_timed_by_its_silence_and_fails_without_its_last_event_or_past_its_size() {
    let script = |prompt: &Prompt| match prompt.form.as_str() {
        _ if prompt.body["model"] == "spare" => Answer::Careful,
        "research" => trickle(prompt, Duration::from_millis(700), true),
        "verdict" => trickle(prompt, Duration::ZERO, false),
        "second_answer" => Answer::Careful,
        "report" => trickle(prompt, Duration::from_secs(600), true),
        _ => Answer::Http(
            Body::from_stream(futures::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b' '; 1 << 20])))
                .into_response(),
        ),
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_MODEL_TIMEOUT_SECONDS", 4).set("INQUIRO_MODEL_FALLBACK", "openai:spare");
    })
    .await;
    let warnings = answers(&lab).await["warnings"].to_string();
    let spared = lab.model.prompts(|prompt| prompt.body["model"] == "spare");
    assert_eq!(
        Vec::from_iter(spared.iter().map(|prompt| prompt.form.as_str())),
        ["verdict", "report", "coverage"]
    );
    assert!(
        warnings.contains("before the last event") && warnings.contains("longer than 48 MiB"),
        "{warnings}"
    );
}

#[tokio::test]
async fn one_models_quota_does_not_pause_the_fallback_on_the_same_server() {
    for details in [
        json!([{"retryDelay": "3000s"}]),
        json!([{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "1s"}]),
    ] {
        let script = move |prompt: &Prompt| match prompt.body["model"] == "spare" {
            true => Answer::Careful,
            false => Answer::Http(json_reply(429, json!([{"error": {"code": 429, "details": details}}]))),
        };
        let lab = lab_with(script, |site| {
            site.set("INQUIRO_MODEL_FALLBACK", "openai:spare").set("INQUIRO_MODEL_CONCURRENCY", 1);
        })
        .await;
        assert_eq!(answers(&lab).await["warnings"][0]["code"], "model_fallback");
        assert!(lab.model.prompts(|prompt| prompt.body["model"] != "spare").len() <= 5);
    }
}

#[tokio::test]
async fn a_fallback_gets_the_transcript_without_the_other_models_thinking() {
    let script = |prompt: &Prompt| match (prompt.body["model"] == "spare", prompt.turn()) {
        (false, 0) if prompt.form == "research" => {
            let calls = [
                json!({"id": "c", "function": {"name": "search", "arguments": "{\"queries\": [\"keeper\"]}"}}),
            ];
            message(json!({"reasoning_content": "sealed", "tool_calls": calls}))
        }
        (false, 1) => error(404, "gone"),
        _ => Answer::Careful,
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_MODEL_FALLBACK", "openai:spare").set("INQUIRO_MODEL_PROFILE", "capable");
    })
    .await;
    answers(&lab).await;
    let sent = lab.model.prompts(|prompt| prompt.body["model"] == "spare").remove(0).body["messages"].take();
    assert_eq!(
        json!([sent[2]["reasoning_content"], sent[2]["tool_calls"][0]["id"], sent[3]["tool_call_id"]]),
        json!([null, "c", "c"])
    );
}

#[tokio::test]
async fn a_server_may_drop_a_connection_that_it_offered_to_keep() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = format!("http://{}/v1", listener.local_addr().unwrap()).parse().unwrap();
    let server = tokio::spawn(async move {
        let body = json!({"choices": [{"message": {"content": "{}"}, "finish_reason": "stop"}]}).to_string();
        let reply = format!(
            "HTTP/1.1 200 OK\r\nKeep-Alive: timeout=5\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        while let Ok((mut socket, _)) = listener.accept().await {
            let mut request = Vec::new();
            while !request.ends_with(b"}") {
                socket.read_buf(&mut request).await.unwrap();
            }
            socket.write_all(reply.as_bytes()).await.unwrap();
            // It closes once the client does, or has sent its next request.
            let _ = socket.read_u8().await;
        }
    });
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let info = ModelInfo { provider: Provider::OpenAi, name: "local".into(), base_url, window: 8192 };
    let model = HttpModel::new(http, info, None, None, None);
    let request = ChatRequest {
        system: "Reply.".into(),
        messages: vec![Message::user("Ready?")],
        expected: Expected::Json { name: "probe", schema: json!({"type": "object"}) },
        max_output_tokens: 32,
        min_output_tokens: 32,
    };
    for _ in 0..3 {
        assert_eq!(model.chat(&request).await.unwrap().turn.text, "{}");
    }
    server.abort();
}

//! Model providers, and what they really send back.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use inquiro_testkit::{Answer, Gate, ModelServer, Prompt, eventually, json_reply};
use serde_json::{Value, json};

use crate::{Lab, each, lab, lab_with, planned, request, text};

fn lamp() -> Value {
    request("What is the lamp?", json!({"max_iterations": 1}))
}

async fn answers(lab: &Lab) -> Value {
    let job = lab.service.research(lamp()).await;
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["The lamp is electric."]), "{job}");
    job
}

fn error(status: u16, fields: Value) -> Answer {
    Answer::Http(json_reply(status, json!({"error": fields})))
}

/// A reply in OpenAI's shape, with one field of its choice changed.
fn choice(prompt: &Prompt, content: &str, field: &str, value: Value) -> Answer {
    let mut reply = prompt.envelope(content);
    reply["choices"][0][field] = value;
    Answer::Http(json_reply(200, reply))
}

#[tokio::test]
async fn each_role_can_have_a_provider_of_its_own() {
    let other = ModelServer::start(|_| Answer::Careful).await;
    let lab = lab_with(
        |_| Answer::Careful,
        |site| {
            let roles = [
                ("RESEARCHER", "anthropic"),
                ("VERIFIER", "ollama"),
                ("WRITER", "gemini"),
                ("EVALUATOR", "azure"),
            ];
            for (role, provider) in roles {
                site.set(&format!("INQUIRO_MODEL_{role}"), format!("{provider}:name:8b"));
                site.set(
                    &format!("INQUIRO_{}_URL", provider.to_uppercase()),
                    format!("{}/{provider}/v1", other.mock.url),
                );
            }
            site.set("ANTHROPIC_API_KEY", "a-key")
                .set("GEMINI_API_KEY", "g-key")
                .set("AZURE_OPENAI_API_KEY", "z-key");
            site.set("INQUIRO_MODEL_CONTEXT", 6000);
        },
    )
    .await;
    let job = answers(&lab).await;
    let [anthropic, ollama, gemini, azure] = ["research", "verdict", "report", "coverage"]
        .map(|form| other.prompts(|prompt| prompt.form == form).remove(0));
    assert_eq!(
        (anthropic.path.as_str(), anthropic.headers["x-api-key"].as_bytes()),
        ("/anthropic/v1/messages", &b"a-key"[..])
    );
    let schema = &anthropic.body["output_config"]["format"]["schema"];
    assert_eq!(
        (&schema["required"], &schema["additionalProperties"]),
        (&json!(["findings", "action", "argument"]), &json!(false))
    );
    assert!(
        !["$ref", "oneOf", "default", "format"].iter().any(|word| schema.to_string().contains(word)),
        "{schema}"
    );
    assert_eq!(job["usage"]["by_role"]["researcher"]["input_tokens"], anthropic.user.len() / 4 + 100);
    assert_eq!((ollama.path.as_str(), text(&ollama.body["model"])), ("/ollama/api/chat", "name:8b"));
    assert_eq!(
        json!([ollama.body["options"]["num_ctx"], ollama.body["truncate"], ollama.body["shift"]]),
        json!([6000, false, false])
    );
    assert_eq!(gemini.headers["authorization"], "Bearer g-key");
    assert!(gemini.body["max_tokens"].is_number() && gemini.body.get("temperature").is_none());
    assert!(azure.headers["api-key"] == "z-key" && azure.body["max_completion_tokens"].is_number());
    assert!(lab.model.prompts(|_| true).is_empty());
}

#[tokio::test]
async fn ollama_gets_one_call_at_a_time() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab_with(
        move |_| Answer::After(held.clone()),
        |site| {
            site.set("INQUIRO_MODEL", "ollama:any");
        },
    )
    .await;
    let id = lab.service.submit(planned(&[("a", "tower"), ("b", "lamp")], json!({}))).await;
    eventually("both searches", async || {
        (lab.service.read(&id, "").await["usage"]["searches"] == 2).then_some(())
    })
    .await;
    gate.holds(1).await;
    lab.service.read(&id, "?wait=0.3").await;
    assert_eq!(lab.model.count("research"), 1);
    gate.open();
    assert_eq!(lab.service.completed(&id).await["coverage"], 1.0);
}

#[tokio::test]
async fn replies_are_read_through_prose_fences_thinking_loose_types_and_nul() {
    let style = Arc::new(AtomicUsize::new(0));
    let current = style.clone();
    let lab = lab(move |prompt| {
        let mut json = prompt.careful_reply();
        json["note"] = json!("in ``` and }");
        Answer::Text(match current.load(SeqCst) {
            0 => format!("Here it is {{as asked}}:\n```json\n{json:#}\n```\nDone."),
            1 => format!("<think>Perhaps {{\"findings\": []}} [1]</think>\n{json}"),
            2 => json.to_string().replace("[1]", "\"1\"").replace("true", "\"yes\""),
            3 => format!("\0{}", json.to_string().replace("lamp is", "lamp\\u0000 is")),
            _ if prompt.user.contains("could not be used") => json.to_string(),
            _ => "<think>So {\"findings\": []} and then".into(),
        })
    })
    .await;
    for next in 1..=5 {
        assert_eq!(answers(&lab).await["warnings"], json!([]));
        style.store(next, SeqCst);
    }
}

#[tokio::test]
async fn what_a_server_refuses_is_left_out_from_then_on() {
    let refuses = |prompt: &Prompt| {
        let complaint = match () {
            () if prompt.body.get("temperature").is_some() => {
                "Unsupported value: 'temperature' does not support 0"
            }
            () if prompt.body.get("max_tokens").is_some() => {
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."
            }
            () if prompt.body.get("response_format").is_some() => "response_format is unavailable",
            () => return Answer::Careful,
        };
        error(400, json!({"message": complaint}))
    };
    let lab = lab_with(refuses, |site| {
        site.set("INQUIRO_MODEL_TEMPERATURE", 0);
    })
    .await;
    answers(&lab).await;
    assert_eq!([lab.model.count("research"), lab.model.count("verdict")], [5, 1]);
}

#[tokio::test]
async fn a_cut_reply_gets_a_higher_cap_and_an_overflow_a_shorter_prompt() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "research" if prompt.user.len() > 1200 => {
            error(400, json!({"code": 400, "type": "exceed_context_size_error"}))
        }
        "verdict" if prompt.body["max_tokens"].as_u64() < Some(1000) => {
            choice(prompt, "{\"relevant\": true, \"supported\": fal", "finish_reason", json!("length"))
        }
        _ => Answer::Careful,
    })
    .await;
    let filler = |n| format!("Room {n} has a lamp. {}", "It is a room like many others. ".repeat(30));
    lab.service
        .collect("facts", &["The lamp is electric.", &filler(1), &filler(2), &filler(3), "None."])
        .await;
    answers(&lab).await;
    let sizes: Vec<usize> = lab
        .model
        .prompts(|prompt| prompt.form == "research")
        .iter()
        .map(|prompt| prompt.user.len())
        .collect();
    assert!(sizes.len() > 1 && sizes.is_sorted_by(|a, b| a > b), "{sizes:?}");
    assert_eq!(lab.model.count("verdict"), 2);
}

#[tokio::test]
async fn a_refusal_is_a_named_gap_and_an_error_inside_a_200_is_tried_again() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        _ if prompt.researches("tower") => {
            choice(prompt, "", "message", json!({"content": null, "refusal": "I cannot help."}))
        }
        "verdict" if prompt.earlier == 0 => error(200, json!({"code": 502, "message": "upstream\0 failed"})),
        _ => Answer::Careful,
    })
    .await;
    let job =
        lab.service.research(planned(&[("a", "tower"), ("b", "lamp")], json!({"max_iterations": 1}))).await;
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["model_refused"]));
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["The lamp is electric."]));
}

#[tokio::test]
async fn the_fallback_model_stands_in_and_the_job_says_so() {
    let main_is_gone = |prompt: &Prompt| match prompt.body["model"] == "scripted" {
        true => error(404, json!({"message": "no such model"})),
        false => Answer::Careful,
    };
    let lab = lab_with(main_is_gone, |site| {
        site.set("INQUIRO_MODEL_FALLBACK", "openai:spare");
    })
    .await;
    assert_eq!(each(&answers(&lab).await["warnings"], "code"), json!(["model_fallback"]));
}

#[tokio::test]
async fn a_refused_key_or_an_empty_account_fails_one_job_and_holds_the_rest() {
    for (status, fields, words) in [
        (401, json!({"message": "Incorrect API key: the-key"}), "refused the key"),
        (429, json!({"type": "insufficient_quota"}), "the account is empty"),
    ] {
        let is_mended = Arc::new(AtomicBool::new(false));
        let mended = is_mended.clone();
        let script = move |prompt: &Prompt| match prompt.form.as_str() {
            _ if !mended.load(SeqCst) => error(status, fields.clone()),
            "other" => Answer::Text("{}".into()),
            _ => Answer::Careful,
        };
        let lab = lab_with(script, |site| {
            site.set("OPENAI_API_KEY", "the-key").set("INQUIRO_MODEL_PROBE_SECONDS", 1);
        })
        .await;
        let ids = futures::future::join_all((0..6).map(|_| lab.service.submit(lamp()))).await;
        let list = async |status: &str| {
            lab.service.send("GET", &format!("/v1/jobs?status={status}")).await.ok()["items"].take()
        };
        let held = eventually("five held jobs", async || {
            let (failed, held) = (list("failed").await, list("queued").await);
            (failed[0].is_object() && held[4].is_object()).then_some(held)
        })
        .await;
        let failed = list("failed").await;
        assert!(text(&failed[0]["error"]["message"]).contains(words), "{failed}");
        assert_eq!(each(&held[0]["warnings"], "code"), json!(["jobs_held"]));
        assert!(!format!("{failed}{}", lab.service.log()).contains("the-key"));
        is_mended.store(true, SeqCst);
        for id in ids.iter().filter(|id| failed[0]["id"] != **id) {
            assert_eq!(lab.service.completed(id).await["coverage"], 1.0);
        }
    }
}

#[tokio::test]
async fn fifty_jobs_get_through_a_model_that_allows_five_requests_a_second() {
    let (served, refusals) = (Mutex::new(Vec::<Instant>::new()), Arc::new(AtomicUsize::new(0)));
    let refused = refusals.clone();
    let lab = lab(move |_| {
        let mut served = served.lock().unwrap();
        if served.iter().filter(|at| at.elapsed() < Duration::from_secs(1)).count() >= 5 {
            refused.fetch_add(1, SeqCst);
            return Answer::Http((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response());
        }
        served.push(Instant::now());
        Answer::Careful
    })
    .await;
    let ids = futures::future::join_all((0..50).map(|_| lab.service.submit(lamp()))).await;
    for id in ids {
        let job = lab.service.completed(&id).await;
        assert_eq!((&job["coverage"], &job["warnings"]), (&json!(1.0), &json!([])));
    }
    let (calls, refusals) = (lab.model.prompts(|_| true).len(), refusals.load(SeqCst));
    println!("{refusals} of {calls} calls were refused");
    assert!(calls - refusals == 250 && refusals * 10 < calls, "{refusals} of {calls}");
}

#[tokio::test]
async fn parallel_subtasks_cannot_overshoot_a_budget_and_a_report_still_comes() {
    // Bills each call for the whole of its cap on output, which is the worst that it can cost.
    let dear = |prompt: &Prompt| {
        let mut reply = prompt.envelope(&prompt.careful_reply().to_string());
        reply["usage"]["completion_tokens"] = prompt.body["max_tokens"].clone();
        Answer::Http(json_reply(200, reply))
    };
    let lab = lab_with(dear, |site| {
        site.write("inquiro.toml", "[prices]\n\"openai:scripted\" = { input = 10, output = 10.0 }")
    })
    .await;
    let ids: Vec<String> = (0..12).map(|n| format!("s{n}")).collect();
    let subtasks: Vec<(&str, &str)> = ids.iter().map(|id| (id.as_str(), "lamp")).collect();
    for budget in [json!({"tokens": 9000}), json!({"usd": 0.09})] {
        let job =
            lab.service.research(planned(&subtasks, json!({"budget": budget, "max_parallel": 3}))).await;
        let tokens = |usage: &Value| {
            usage["input_tokens"].as_u64().unwrap() + usage["output_tokens"].as_u64().unwrap()
        };
        let (usage, by_role) = (&job["usage"], job["usage"]["by_role"].as_object().unwrap());
        assert!(
            tokens(usage) <= 9000
                && (usage["usd"].as_f64().unwrap() - tokens(usage) as f64 / 1e5).abs() < 1e-9,
            "{usage}"
        );
        assert_eq!(
            (text(&job["stop_reason"]), each(&job["report"]["claims"], "text")),
            ("budget_exhausted", json!(["The lamp is electric."]))
        );
        assert_eq!(by_role.values().map(tokens).sum::<u64>(), tokens(usage));
        let by_subtask: u64 =
            each(&job["plan"]["subtasks"], "usage").as_array().unwrap().iter().map(tokens).sum();
        assert_eq!(by_subtask, tokens(&by_role["researcher"]) + tokens(&by_role["verifier"]));
    }
}

#[tokio::test]
async fn a_dollar_cap_with_no_price_shows_the_line_to_add() {
    let mut lab = lab_with(
        |_| Answer::Careful,
        |site| {
            site.set("INQUIRO_MODEL", "openai:Model-4.1");
        },
    )
    .await;
    let capped = request("What is the lamp?", json!({"budget": {"usd": 1}}));
    let line = r#""openai:Model-4.1" = { input = 0.0, output = 0.0 }"#;
    lab.service.post("/v1/jobs", &capped).await.assert_problem(422, line);
    lab.site.write("inquiro.toml", format!("\u{feff}[prices]\r\n{line}\r\n"));
    lab.service = lab.site.serve().await;
    assert_eq!(lab.service.research(capped).await["coverage"], 1.0);
}

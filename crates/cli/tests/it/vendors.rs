//! A whole job through each vendor's wire format, against mocks that stream as it does and refuse what it refuses.

use axum::response::IntoResponse;
use inquiro_testkit::{Answer, Prompt, Site, json_reply};
use serde_json::{Value, json};

use crate::{Lab, each, lab_with, request};

type Refusal = Result<(), &'static str>;

fn require(holds: bool, complaint: &'static str) -> Refusal {
    holds.then_some(()).ok_or(complaint)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// What the model says: text, and calls. It first reads, and then finishes with what only those reads can have shown.
fn turn(prompt: &Prompt) -> (String, Vec<(&'static str, Value)>) {
    if prompt.form != "research" {
        return (prompt.careful_reply().to_string(), vec![]);
    }
    if !prompt.user.contains("Østby") {
        let calls = vec![("search", json!({"queries": ["home Varn"]})), ("open", json!({"document": "D1"}))];
        return ("I will read on.".into(), calls);
    }
    let finding = |text: &str| json!({"sentences": [prompt.number_of(text)], "claim": text});
    (String::new(), vec![("finish", json!({"findings": FOUND.map(finding)}))])
}

const FOUND: [&str; 2] = ["The lamp is electric.", "The home of Ilse Varn is Østby."];

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn events(events: Vec<Value>) -> Answer {
    let body: String = events.iter().map(|event| format!(": keep-alive\n\ndata: {event}\n\n")).collect();
    Answer::Http(([("content-type", "text/event-stream")], body).into_response())
}

fn has_no_bounds(body: &Value) -> Refusal {
    require(!["maxItems", "$ref", "oneOf"].iter().any(|word| body.to_string().contains(word)), "bad schema")
}

/// Every call is billed 1,000 tokens in, 800 of them from the cache, and 100 out, 60 of them for thinking.
async fn research(
    model: &str,
    url: (&str, &str),
    refuse: fn(&Prompt) -> Refusal,
    stream: fn(&Prompt) -> Answer,
) -> (Lab, Value) {
    let script = move |prompt: &Prompt| match refuse(prompt) {
        Ok(()) => stream(prompt),
        Err(complaint) => Answer::Http(json_reply(400, json!({"error": {"message": complaint}}))),
    };
    let set_up = |site: &mut Site| {
        let base = site.get("INQUIRO_MODEL_BASE_URL").replace("/v1", url.1);
        site.set("INQUIRO_MODEL", model).set("INQUIRO_MODEL_BASE_URL", base).set(url.0, "the-key");
        site.set("INQUIRO_MODEL_PROFILE", "capable")
            .set("INQUIRO_MODEL_EFFORT", "high")
            .set("INQUIRO_MODEL_CONTEXT", 50_000);
        site.write("inquiro.toml", format!("[prices]\n\"{model}\" = {{ input = 1000, output = 2000 }}"));
    };
    let lab = lab_with(script, set_up).await;
    let job = lab.service.research(request("What is the lamp?", json!({}))).await;
    assert_eq!((each(&job["report"]["claims"], "text"), &job["warnings"]), (json!(FOUND), &json!([])));
    let usage = &job["usage"]["by_role"]["researcher"];
    let counts =
        ["model_calls", "input_tokens", "cached_input_tokens", "output_tokens"].map(|name| &usage[name]);
    assert_eq!(json!(counts), json!([2, 2000, 1600, 200]));
    assert!((usage["usd"].as_f64().unwrap() - 2.0 * (0.2 + 0.08 + 0.2)).abs() < 1e-9, "{usage}");
    (lab, usage["reasoning_tokens"].clone())
}

fn chat_message(text: &str, calls: &[(&str, Value)]) -> Value {
    let call = |(at, (name, arguments)): (usize, &(&str, Value))| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"id": format!("c{at}"), "type": "function", "function": function, "extra_content": {"signature": "s"}})
    };
    let details = [json!({"type": "reasoning.text", "index": 0, "text": "Let me think."})];
    let calls: Vec<Value> = calls.iter().enumerate().map(call).collect();
    json!({"role": "assistant", "reasoning_content": "Let me think.", "reasoning_details": details, "content": text, "tool_calls": calls})
}

#[tokio::test]
async fn chat_completions() {
    let refuse = |prompt: &Prompt| {
        let messages = list(&prompt.body["messages"]);
        require(
            prompt.path == "/v1/chat/completions" && prompt.body["reasoning_effort"] == "high",
            "no such route",
        )?;
        require(prompt.body["response_format"]["type"] != "json_schema", "response_format is unavailable")?;
        let [_, _, said, rest @ ..] = messages else { return Ok(()) };
        let (text, calls) = turn(&Prompt { user: String::new(), ..prompt.clone() });
        require(*said == chat_message(&text, &calls), "the turn was not passed back whole")?;
        require(each(&json!(rest), "tool_call_id") == json!(["c0", "c1"]), "a call has no result")
    };
    let stream = |prompt: &Prompt| {
        let (text, calls) = turn(prompt);
        let mut deltas = Vec::new();
        for (thought, text) in halves("Let me think.").into_iter().zip(halves(&text)) {
            let details = [json!({"type": "reasoning.text", "index": 0, "text": thought})];
            deltas.push(json!({"role": "assistant", "reasoning_content": thought, "reasoning_details": details, "content": text}));
        }
        let whole = chat_message("", &calls);
        for half in 0..2 {
            for (index, call) in list(&whole["tool_calls"]).iter().enumerate() {
                let mut delta = if half == 0 { call.clone() } else { json!({"id": null, "function": {}}) };
                delta["function"]["arguments"] =
                    halves(crate::text(&call["function"]["arguments"]))[half].into();
                delta["index"] = index.into();
                if half == 1 {
                    delta.as_object_mut().unwrap().remove("id");
                }
                deltas.push(json!({"tool_calls": [delta]}));
            }
        }
        let mut all: Vec<Value> =
            deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})).collect();
        all.push(json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}));
        let usage = json!({"prompt_tokens": 1000, "prompt_cache_hit_tokens": 800, "completion_tokens": 40, "total_tokens": 1100});
        all.extend(
            (prompt.body["stream_options"]["include_usage"] == true)
                .then(|| json!({"choices": [], "usage": usage})),
        );
        events(all)
    };
    assert_eq!(research("deepseek:any", ("DEEPSEEK_API_KEY", "/v1"), refuse, stream).await.1, 120);
}

fn response_items(text: &str, calls: &[(&str, Value)]) -> Vec<Value> {
    let thought = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    let content = [json!({"type": "output_text", "text": text})];
    let said = json!({"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": content});
    let call = |(at, (name, arguments)): (usize, &(&str, Value))| json!({"type": "function_call", "id": format!("fc_{at}"), "call_id": format!("c{at}"), "name": name, "arguments": arguments.to_string()});
    [thought, said].into_iter().chain(calls.iter().enumerate().map(call)).collect()
}

#[tokio::test]
async fn responses() {
    let refuse = |prompt: &Prompt| {
        let body = &prompt.body;
        require(
            prompt.path == "/v1/responses",
            "Function tools with reasoning are not supported. Use /v1/responses.",
        )?;
        require(body["store"] == false && body["reasoning"]["effort"] == "high", "it would be kept")?;
        require(list(&body["tools"]).iter().all(|tool| tool["name"].is_string()), "missing parameter: name")?;
        let [_, _, rest @ .., first, second] = list(&body["input"]) else { return Ok(()) };
        let (text, calls) = turn(&Prompt { user: String::new(), ..prompt.clone() });
        require(rest == response_items(&text, &calls), "an item lacks the one that it came with")?;
        require(each(&json!([first, second]), "call_id") == json!(["c0", "c1"]), "a call has no output")
    };
    let stream = |prompt: &Prompt| {
        let (text, calls) = turn(prompt);
        let added = json!({"type": "response.output_item.added", "item": {"type": "reasoning", "encrypted_content": "sea"}});
        let done = response_items(&text, &calls)
            .into_iter()
            .map(|item| json!({"type": "response.output_item.done", "item": item}));
        let usage = json!({
            "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800},
            "output_tokens": 100, "output_tokens_details": {"reasoning_tokens": 60},
        });
        let last = json!({"type": "response.completed", "response": {"status": "completed", "error": null, "usage": usage}});
        events([added].into_iter().chain(done).chain([last]).collect())
    };
    let (lab, reasoning) = research("openai:any", ("OPENAI_API_KEY", "/v1"), refuse, stream).await;
    assert_eq!(
        (lab.model.prompts(|prompt| prompt.path != "/v1/responses").len(), reasoning),
        (1, json!(120))
    );
    let keys = each(
        &lab.model.prompts(|prompt| prompt.form == "research")[1..]
            .iter()
            .map(|own| own.body.clone())
            .collect(),
        "prompt_cache_key",
    );
    assert!(keys[0].is_string() && keys[0] == keys[1], "{keys}");
}

/// The signature binds the thinking to all that came before it.
fn anthropic_blocks(body: &Value, text: &str, calls: &[(&str, Value)]) -> Vec<Value> {
    let signature =
        inquiro_evidence::digest(json!([body["system"], body["tools"], body["messages"][0]]).to_string());
    let thought = [
        json!({"type": "thinking", "thinking": "Hm.", "signature": signature}),
        json!({"type": "redacted_thinking", "data": "x"}),
    ];
    let call = |(at, (name, input)): (usize, &(&str, Value))| json!({"type": "tool_use", "id": format!("c{at}"), "name": name, "input": input});
    thought
        .into_iter()
        .chain([json!({"type": "text", "text": text})])
        .chain(calls.iter().enumerate().map(call))
        .collect()
}

#[tokio::test]
async fn anthropic() {
    let refuse = |prompt: &Prompt| {
        let body = &prompt.body;
        require(
            prompt.headers.contains_key("anthropic-version") && prompt.headers["x-api-key"] == "the-key",
            "no key",
        )?;
        require(body["max_tokens"].is_number() && body.get("tool_choice").is_none(), "bad request")?;
        require(
            body["thinking"]["type"] == "adaptive" && body["output_config"]["effort"] == "high",
            "bad request",
        )?;
        require(
            body["cache_control"].is_object() == body["tools"].is_array(),
            "a transcript would not be cached",
        )?;
        has_no_bounds(body)?;
        let [_, said, results] = list(&body["messages"]) else { return Ok(()) };
        let (text, calls) = turn(&Prompt { user: String::new(), ..prompt.clone() });
        require(
            said["content"] == json!(anthropic_blocks(body, &text, &calls)),
            "bound to a different conversation",
        )?;
        require(
            each(&json!(list(&results["content"])[..2]), "tool_use_id") == json!(["c0", "c1"]),
            "results come first",
        )
    };
    let stream = |prompt: &Prompt| {
        let (text, calls) = turn(prompt);
        let usage = json!({"input_tokens": 200, "cache_read_input_tokens": 800, "cache_creation_input_tokens": null, "output_tokens": 1});
        let mut all =
            vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
        for (index, block) in anthropic_blocks(&prompt.body, &text, &calls).into_iter().enumerate() {
            let (mut start, mut deltas) = (block.clone(), Vec::new());
            for key in ["thinking", "signature", "text"].into_iter().filter(|key| block[key].is_string()) {
                start[key] = "".into();
                deltas.extend(
                    halves(crate::text(&block[key]))
                        .map(|half| json!({"type": format!("{key}_delta"), key: half})),
                );
            }
            if let Some(input) = block.get("input") {
                start["input"] = json!({});
                deltas.extend(
                    halves(&input.to_string())
                        .map(|half| json!({"type": "input_json_delta", "partial_json": half})),
                );
            }
            all.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
            all.extend(
                deltas
                    .into_iter()
                    .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
            );
        }
        let usage = json!({"input_tokens": null, "output_tokens": 100, "output_tokens_details": {"thinking_tokens": 60}});
        all.extend([
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
        events(all)
    };
    assert_eq!(research("anthropic:any", ("ANTHROPIC_API_KEY", "/v1"), refuse, stream).await.1, 120);
}

fn gemini_parts(text: &str, calls: &[(&str, Value)]) -> Vec<Value> {
    let mut parts = vec![json!({"text": "{\"claims\": \"a thought\"}", "thought": true})];
    parts.extend(halves(text).into_iter().filter(|half| !half.is_empty()).map(|half| json!({"text": half})));
    for (at, (name, arguments)) in calls.iter().enumerate() {
        let call = json!({"name": name, "args": arguments});
        parts.push(if at == 0 {
            json!({"functionCall": call, "thoughtSignature": "s"})
        } else {
            json!({"functionCall": call})
        });
    }
    parts
}

#[tokio::test]
async fn gemini() {
    let refuse = |prompt: &Prompt| {
        let body = &prompt.body;
        require(
            prompt.path == "/v1beta/models/any:streamGenerateContent"
                && prompt.headers["x-goog-api-key"] == "the-key",
            "no key",
        )?;
        require(
            body["generationConfig"]["thinkingConfig"] == json!({"thinkingLevel": "high"}),
            "bad request",
        )?;
        has_no_bounds(body)?;
        let [_, said, results] = list(&body["contents"]) else { return Ok(()) };
        let (text, calls) = turn(&Prompt { user: String::new(), ..prompt.clone() });
        require(
            *said == json!({"role": "model", "parts": gemini_parts(&text, &calls)}),
            "a call lacks its signature",
        )?;
        require(
            each(&each(&results["parts"], "functionResponse"), "name") == json!(["search", "open"]),
            "a call has no response",
        )
    };
    let stream = |prompt: &Prompt| {
        let (text, calls) = turn(prompt);
        let parts = gemini_parts(&text, &calls)
            .into_iter()
            .map(|part| json!({"candidates": [{"content": {"parts": [part]}}]}));
        let usage = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 800, "candidatesTokenCount": 40, "thoughtsTokenCount": 60});
        events(
            parts
                .chain([json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage})])
                .collect(),
        )
    };
    assert_eq!(research("gemini:any", ("GEMINI_API_KEY", "/v1beta"), refuse, stream).await.1, 120);
}

fn ollama_calls(calls: &[(&str, Value)]) -> Vec<Value> {
    calls
        .iter()
        .map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}}))
        .collect()
}

#[tokio::test]
async fn ollama() {
    let refuse = |prompt: &Prompt| {
        require(prompt.body["think"] != "high", "\"any\" does not support thinking")?;
        let [_, _, said, rest @ ..] = list(&prompt.body["messages"]) else { return Ok(()) };
        let (text, calls) = turn(&Prompt { user: String::new(), ..prompt.clone() });
        let whole = json!({"role": "assistant", "content": text, "tool_calls": ollama_calls(&calls)});
        require(*said == whole, "cannot unmarshal")?;
        require(each(&json!(rest), "tool_name") == json!(["search", "open"]), "a call has no result")
    };
    let stream = |prompt: &Prompt| {
        let (text, calls) = turn(prompt);
        let texts = halves(&text).map(|half| json!({"role": "assistant", "content": half}));
        let calls = ollama_calls(&calls)
            .into_iter()
            .map(|call| json!({"role": "assistant", "content": "", "tool_calls": [call]}));
        let last = json!({"done": true, "prompt_eval_count": 1000, "prompt_eval_cached_count": 800, "eval_count": 100});
        let lines = texts
            .into_iter()
            .chain(calls)
            .map(|message| json!({"message": message, "done": false}))
            .chain([last]);
        let body: String = lines.map(|line| format!("{line}\n")).collect();
        Answer::Http(([("content-type", "application/x-ndjson")], body).into_response())
    };
    research("ollama:any", ("OLLAMA_API_KEY", ""), refuse, stream).await;
}

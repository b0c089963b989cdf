//! Anthropic's Messages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::json::{count, id_of, items, merge, set, text_of, without_nulls};
use super::outgoing::{Outgoing, Wire};
use crate::chat::{ChatReply, Message, Tokens, Tool, ToolCall, Turn};

pub const VERSION: &str = "2026-10-21";

pub struct Anthropic;

fn message(outgoing: &Outgoing, at: usize, message: &Message) -> Value {
    let said = |text: &str| (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
    match message {
        Message::Assistant(turn) => {
            let calls = turn.calls.iter().enumerate().map(|(place, call)| {
                json!({"type": "tool_use", "id": id_of(call, at + 1, place), "name": call.name, "input": call.object()})
            });
            let content = outgoing.original(turn).cloned();
            json!({"role": "assistant", "content": content.unwrap_or_else(|| said(&turn.text).into_iter().chain(calls).collect())})
        }
        Message::User { results, text } if results.is_empty() => json!({"role": "user", "content": text}),
        Message::User { results, text } => {
            let results = results.iter().enumerate().map(|(place, result)| {
                let id = id_of(&result.call, at, place);
                json!({"type": "tool_result", "tool_use_id": id, "content": result.text, "is_error": result.is_error})
            });
            json!({"role": "user", "content": Vec::from_iter(results.chain(said(text)))})
        }
    }
}

impl Wire for Anthropic {
    fn path(&self, _: &Outgoing) -> String {
        "/v1/messages".into()
    }

    fn body(&self, outgoing: &Outgoing) -> Value {
        let dialect = outgoing.dialect;
        let mark = outgoing.is_worth_caching().then(|| json!({"type": "ephemeral"}));
        let tool = |Tool { name, description, parameters }: &Tool| json!({"name": name, "description": description, "input_schema": parameters});
        let format = outgoing.schema().map(|(_, schema)| json!({"type": "json_schema", "schema": schema}));
        let config = without_nulls(json!({"format": format, "effort": dialect.effort}));
        let messages = outgoing.messages();
        without_nulls(json!({
            "model": outgoing.model.name,
            "max_tokens": outgoing.cap(),
            // Every subtask shares the prefix up to this mark. The one at the top moves with the transcript, and edits no turn.
            "system": outgoing.system().map(|text| [without_nulls(json!({"type": "text", "text": text, "cache_control": mark}))]),
            "cache_control": mark,
            "tools": outgoing.tools(tool),
            "messages": Vec::from_iter(messages.iter().enumerate().map(|(at, own)| message(outgoing, at, own))),
            "temperature": dialect.temperature,
            "thinking": dialect.effort.map(|_| json!({"type": "adaptive"})),
            "output_config": (config != json!({})).then_some(config),
            "stream": dialect.streams,
        }))
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let (mut blocks, mut usage, mut stop) =
            (BTreeMap::<u64, Value>::new(), serde_json::Map::new(), Value::Null);
        for event in &events {
            let counts =
                [&event["message"]["usage"], &event["usage"]].into_iter().filter_map(Value::as_object);
            usage.extend(
                counts.flatten().filter(|(_, n)| !n.is_null()).map(|(name, n)| (name.clone(), n.clone())),
            );
            match event["type"].as_str()? {
                "content_block_start" => {
                    drop(blocks.insert(count(&event["index"]), event["content_block"].clone()))
                }
                "content_block_delta" => merge(
                    blocks.get_mut(&count(&event["index"]))?,
                    event["delta"].as_object().cloned().into(),
                ),
                "message_delta" => stop = event["delta"]["stop_reason"].clone(),
                _ => {}
            }
        }
        for block in blocks.values_mut() {
            let input = block.as_object_mut().and_then(|fields| fields.shift_remove("partial_json"));
            if let Some(input) = input.and_then(|text| serde_json::from_str(text.as_str()?).ok()) {
                set(block, "input", input);
            }
        }
        let whole =
            json!({"content": Vec::from_iter(blocks.into_values()), "stop_reason": stop, "usage": usage});
        events.iter().any(|event| event["type"] == "message_stop").then_some(whole)
    }

    fn read(&self, reply: &Value) -> (ChatReply, Option<Value>) {
        let (stop, usage) = (&reply["stop_reason"], &reply["usage"]);
        let content = if stop == "schema_enforcement_failed" { &Value::Null } else { &reply["content"] };
        let uses = items(content).filter(|block| block["type"] == "tool_use");
        let calls = uses.map(|block| ToolCall::new(&block["id"], &block["name"], &block["input"])).collect();
        // Unlike OpenAI's, these counts do not include one another.
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let reply = ChatReply {
            turn: Turn { calls, ..Turn::of_text(text_of(content)) },
            is_cut: stop == "max_tokens" || stop == "model_context_window_exceeded",
            is_refusal: stop == "refusal",
            tokens: Tokens {
                input: inputs.iter().filter_map(|field| usage[field].as_u64()).reduce(u64::saturating_add),
                cache_read: count(&usage["cache_read_input_tokens"]),
                cache_written: count(&usage["cache_creation_input_tokens"]),
                output: usage["output_tokens"].as_u64(),
                reasoning: count(&usage["output_tokens_details"]["thinking_tokens"]),
            },
        };
        (reply, Some(content.clone()))
    }
}

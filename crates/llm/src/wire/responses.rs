//! OpenAI's Responses. Its newer models take tools only here.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::json::{count, id_of, items, text_of, without_nulls};
use super::outgoing::{Outgoing, Wire};
use crate::chat::{ChatReply, Message, Tokens, Tool, ToolCall, Turn};
use crate::dialect::Format;

pub struct Responses;

fn input(outgoing: &Outgoing) -> Vec<Value> {
    let mut input =
        Vec::from_iter(outgoing.system().map(|text| json!({"role": "developer", "content": text})));
    let said = |role: &str, text: &str| (!text.is_empty()).then(|| json!({"role": role, "content": text}));
    for (at, message) in outgoing.messages().iter().enumerate() {
        match message {
            Message::Assistant(turn) if let Some(output) = outgoing.original(turn) => {
                input.extend(items(output).cloned())
            }
            Message::Assistant(turn) => {
                input.extend(said("assistant", &turn.text));
                input.extend(turn.calls.iter().enumerate().map(|(place, call)| {
                    let (id, arguments) = (id_of(call, at + 1, place), call.object().to_string());
                    json!({"type": "function_call", "call_id": id, "name": call.name, "arguments": arguments})
                }));
            }
            Message::User { results, text } => {
                input.extend(results.iter().enumerate().map(|(place, result)| {
                    json!({"type": "function_call_output", "call_id": id_of(&result.call, at, place), "output": result.text})
                }));
                input.extend(said("user", text));
            }
        }
    }
    input
}

/// The same for every turn of a transcript, so that they reach the same cache.
fn cache_key(input: &[Value]) -> String {
    let mut hasher = DefaultHasher::new();
    input.iter().find(|item| item["role"] == "user").hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

impl Wire for Responses {
    fn path(&self, _: &Outgoing) -> String {
        "responses".into()
    }

    fn body(&self, outgoing: &Outgoing) -> Value {
        let (dialect, input) = (outgoing.dialect, input(outgoing));
        // Left unsaid, `strict` would make every optional argument a required one.
        let tool = |Tool { name, description, parameters }: &Tool| json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false});
        let format = match outgoing.schema() {
            Some((name, schema)) => {
                Some(json!({"type": "json_schema", "name": name, "strict": true, "schema": schema}))
            }
            None => (outgoing.format() == Format::AnyJson).then(|| json!({"type": "json_object"})),
        };
        without_nulls(json!({
            "model": outgoing.model.name,
            // Otherwise the vendor keeps every prompt.
            "store": false,
            "prompt_cache_key": outgoing.is_worth_caching().then(|| cache_key(&input)),
            "input": input,
            "tools": outgoing.tools(tool),
            "max_output_tokens": outgoing.cap(),
            "temperature": dialect.temperature,
            "reasoning": dialect.effort.map(|effort| json!({"effort": effort})),
            "include": dialect.effort.map(|_| ["reasoning.encrypted_content"]),
            "stream": dialect.streams,
            "text": format.map(|format| json!({"format": format})),
        }))
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let is_last =
            |event: &&Value| event["type"] == "response.completed" || event["type"] == "response.incomplete";
        let mut response = events.iter().find(is_last)?["response"].as_object()?.clone();
        let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
        let output: Vec<Value> = done.map(|event| event["item"].clone()).collect();
        response.extend((!output.is_empty()).then(|| ("output".into(), output.into())));
        Some(response.into())
    }

    fn read(&self, reply: &Value) -> (ChatReply, Option<Value>) {
        let (output, usage) = (&reply["output"], &reply["usage"]);
        let of_type = |kind: &'static str| items(output).filter(move |item| item["type"] == kind);
        let call = |item: &Value| ToolCall::new(&item["call_id"], &item["name"], &item["arguments"]);
        let text: String = of_type("message").map(|item| text_of(&item["content"])).collect();
        let is_filtered = reply["incomplete_details"]["reason"] == "content_filter";
        let reply = ChatReply {
            turn: Turn { calls: of_type("function_call").map(call).collect(), ..Turn::of_text(text) },
            is_cut: reply["status"] == "incomplete" && !is_filtered,
            is_refusal: is_filtered
                || of_type("message")
                    .flat_map(|item| items(&item["content"]))
                    .any(|part| part["type"] == "refusal"),
            tokens: Tokens {
                input: usage["input_tokens"].as_u64(),
                cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
                cache_written: count(&usage["input_tokens_details"]["cache_write_tokens"]),
                output: usage["output_tokens"].as_u64(),
                reasoning: count(&usage["output_tokens_details"]["reasoning_tokens"]),
            },
        };
        (reply, Some(output.clone()))
    }
}

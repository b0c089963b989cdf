//! Ollama's native API. Its OpenAI-compatible one cannot set the window, and cuts long prompts without a word.

use serde_json::{Value, json};

use super::chat::{calls_in, function};
use super::json::{count, merge, text_of, without_nulls};
use super::outgoing::{Outgoing, Wire};
use crate::chat::{ChatReply, Message, Tokens, ToolCall, Turn};
use crate::dialect::Format;

pub struct Ollama;

fn messages(outgoing: &Outgoing) -> Vec<Value> {
    let mut messages =
        Vec::from_iter(outgoing.system().map(|text| json!({"role": "system", "content": text})));
    let call = |call: &ToolCall| json!({"function": {"name": call.name, "arguments": call.object()}});
    for message in outgoing.messages() {
        match message {
            Message::Assistant(turn) => messages.push(outgoing.original(&turn).cloned().unwrap_or_else(|| {
                json!({"role": "assistant", "content": turn.text, "tool_calls": Vec::from_iter(turn.calls.iter().map(call))})
            })),
            Message::User { results, text } => {
                messages.extend(results.iter().map(|result| {
                    let id = Some(&result.call.id).filter(|id| !id.is_empty());
                    without_nulls(json!({"role": "tool", "tool_name": result.call.name, "tool_call_id": id, "content": result.text}))
                }));
                messages.extend((!text.is_empty()).then(|| json!({"role": "user", "content": text})));
            }
        }
    }
    messages
}

impl Wire for Ollama {
    fn path(&self, _: &Outgoing) -> String {
        "/api/chat".into()
    }

    fn body(&self, outgoing: &Outgoing) -> Value {
        let (model, dialect) = (outgoing.model, outgoing.dialect);
        let options = json!({"num_ctx": model.window, "num_predict": outgoing.cap(), "temperature": dialect.temperature});
        let any_json = (outgoing.format() == Format::AnyJson).then(|| "json".into());
        without_nulls(json!({
            "model": model.name,
            "messages": messages(outgoing),
            "tools": outgoing.tools(function),
            "stream": dialect.streams,
            "truncate": false,
            "shift": false,
            // Unasked, a model thinks, and can spend the whole cap on it.
            "think": dialect.effort.map(|effort| json!(effort)).or(dialect.turns_thinking_off.then_some(false.into())),
            "options": without_nulls(options),
            "format": outgoing.schema().map(|(_, schema)| schema).or(any_json),
        }))
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let mut message = json!({"role": "assistant"});
        events.iter().for_each(|event| merge(&mut message, event["message"].as_object().cloned().into()));
        let mut last = events.into_iter().rfind(|event| event["done"] == true)?;
        last["message"] = message;
        Some(last)
    }

    fn read(&self, reply: &Value) -> (ChatReply, Option<Value>) {
        let message = &reply["message"];
        let read = ChatReply {
            turn: Turn { calls: calls_in(message), ..Turn::of_text(text_of(&message["content"])) },
            is_cut: reply["done_reason"] == "length",
            is_refusal: false,
            tokens: Tokens {
                input: reply["prompt_eval_count"].as_u64(),
                cache_read: count(&reply["prompt_eval_cached_count"]),
                output: reply["eval_count"].as_u64(),
                ..Tokens::default()
            },
        };
        (read, message.get("role").map(|_| message.clone()))
    }
}

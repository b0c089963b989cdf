//! OpenAI's Chat Completions, which most servers speak.

use serde_json::{Value, json};

use super::json::{count, id_of, items, merge, set, text_of, without_nulls};
use super::outgoing::{Outgoing, Wire};
use crate::chat::{ChatReply, Message, Tokens, Tool, ToolCall, Turn};
use crate::dialect::Format;

pub struct Chat;

pub fn function(Tool { name, description, parameters }: &Tool) -> Value {
    json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
}

pub fn calls_in(message: &Value) -> Vec<ToolCall> {
    let call =
        |call: &Value| ToolCall::new(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
    items(&message["tool_calls"]).map(call).collect()
}

fn assistant(outgoing: &Outgoing, turn: &Turn, at: usize) -> Value {
    let call = |call: &ToolCall| json!({"type": "function", "function": {"name": call.name, "arguments": call.object().to_string()}});
    let mut message = outgoing.original(turn).cloned().unwrap_or_else(|| {
        let calls = Some(Vec::from_iter(turn.calls.iter().map(call))).filter(|calls| !calls.is_empty());
        without_nulls(json!({"role": "assistant", "content": turn.text, "tool_calls": calls}))
    });
    let sent = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (place, (sent, call)) in sent.zip(&turn.calls).enumerate() {
        set(sent, "id", id_of(call, at, place).into());
    }
    message
}

impl Wire for Chat {
    fn path(&self, _: &Outgoing) -> String {
        "chat/completions".into()
    }

    fn body(&self, outgoing: &Outgoing) -> Value {
        let mut messages =
            Vec::from_iter(outgoing.system().map(|text| json!({"role": "system", "content": text})));
        for (at, message) in outgoing.messages().iter().enumerate() {
            match message {
                Message::Assistant(turn) => messages.push(assistant(outgoing, turn, at + 1)),
                Message::User { results, text } => {
                    messages.extend(results.iter().enumerate().map(|(place, result)| {
                        json!({"role": "tool", "tool_call_id": id_of(&result.call, at, place), "content": result.text})
                    }));
                    messages.extend((!text.is_empty()).then(|| json!({"role": "user", "content": text})));
                }
            }
        }
        let dialect = outgoing.dialect;
        let cap = if dialect.has_new_cap_name { "max_completion_tokens" } else { "max_tokens" };
        without_nulls(json!({
            "model": outgoing.model.name,
            "messages": messages,
            "tools": outgoing.tools(function),
            cap: outgoing.cap(),
            "temperature": dialect.temperature,
            "reasoning_effort": dialect.effort,
            "enable_thinking": dialect.turns_thinking_off.then_some(false),
            "stream": dialect.streams.then_some(true),
            "stream_options": (dialect.streams && dialect.asks_for_usage).then(|| json!({"include_usage": true})),
            "response_format": match outgoing.schema() {
                Some((name, schema)) => {
                    json!({"type": "json_schema", "json_schema": {"name": name, "strict": true, "schema": schema}})
                }
                None => (outgoing.format() == Format::AnyJson).then(|| json!({"type": "json_object"})).into(),
            },
        }))
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let (mut message, mut finish, mut usage) = (json!({"role": "assistant"}), None, Value::Null);
        for event in events {
            let choice = &event["choices"][0];
            merge(&mut message, choice["delta"].as_object().cloned().into());
            finish =
                choice["finish_reason"].as_str().filter(|why| !why.is_empty()).map(str::to_owned).or(finish);
            if event["usage"].is_object() {
                usage = event["usage"].clone();
            }
        }
        let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        calls.filter_map(Value::as_object_mut).for_each(|call| drop(call.shift_remove("index")));
        Some(json!({"choices": [{"message": message, "finish_reason": finish?}], "usage": usage}))
    }

    fn read(&self, reply: &Value) -> (ChatReply, Option<Value>) {
        let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
        let (message, finish) = (&choice["message"], &choice["finish_reason"]);
        let mut turn = Turn { calls: calls_in(message), ..Turn::of_text(text_of(&message["content"])) };
        let mut original = without_nulls(message.clone());
        set(&mut original, "role", "assistant".into());
        if let (Some(fields), true) = (original.as_object_mut(), turn.calls.is_empty()) {
            fields.shift_remove("tool_calls");
        }
        let is_silent = turn.text.trim().is_empty() && turn.calls.is_empty();
        // Under a schema, some servers take the whole reply for thinking.
        if is_silent {
            turn.text = text_of(message.get("reasoning_content").unwrap_or(&message["reasoning"]));
        }
        let (input, written) = (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64());
        // Gemini leaves its thinking out of the completion, but not out of the total.
        let unlisted = written.zip(input).map_or(0, |(written, input)| {
            count(&usage["total_tokens"]).saturating_sub(input).saturating_sub(written)
        });
        let cached = &usage["prompt_tokens_details"];
        let tokens = Tokens {
            input,
            cache_read: count(&cached["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"])),
            cache_written: count(&cached["cache_write_tokens"]),
            output: written.map(|written| written.saturating_add(unlisted)),
            reasoning: count(&usage["completion_tokens_details"]["reasoning_tokens"]).max(unlisted),
        };
        let is_refusal = finish == "content_filter" || !text_of(&message["refusal"]).is_empty();
        (
            ChatReply { turn, is_cut: finish == "length", is_refusal, tokens },
            Some(original).filter(|_| !is_silent),
        )
    }
}

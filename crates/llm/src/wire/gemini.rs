//! Gemini's own API.

use serde_json::{Value, json};

use super::json::{count, items, without_nulls};
use super::outgoing::{Outgoing, Wire};
use crate::chat::{ChatReply, Message, Tokens, Tool, ToolCall, Turn};
use crate::dialect::Format;

/// What Gemini takes for a signature on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";
const REFUSALS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

pub struct Gemini;

fn content(outgoing: &Outgoing, message: &Message) -> Value {
    let said = |text: &str| (!text.is_empty()).then(|| json!({"text": text}));
    let id = |call: &ToolCall| Some(call.id.clone()).filter(|id| !id.is_empty());
    match message {
        Message::Assistant(turn) => {
            let calls = turn.calls.iter().map(|call| {
                let made = without_nulls(json!({"id": id(call), "name": call.name, "args": call.object()}));
                json!({"functionCall": made, "thoughtSignature": NO_SIGNATURE})
            });
            let parts = outgoing.original(turn).cloned();
            json!({"role": "model", "parts": parts.unwrap_or_else(|| said(&turn.text).into_iter().chain(calls).collect())})
        }
        Message::User { results, text } => {
            let results = results.iter().map(|result| {
                let response = json!({if result.is_error { "error" } else { "output" }: result.text});
                json!({"functionResponse": without_nulls(json!({"id": id(&result.call), "name": result.call.name, "response": response}))})
            });
            json!({"role": "user", "parts": Vec::from_iter(results.chain(said(text)))})
        }
    }
}

impl Wire for Gemini {
    fn path(&self, outgoing: &Outgoing) -> String {
        let method = if outgoing.dialect.streams { "streamGenerateContent" } else { "generateContent" };
        format!("models/{}:{method}", outgoing.model.name.trim_start_matches("models/"))
    }

    fn body(&self, outgoing: &Outgoing) -> Value {
        let tool = |Tool { name, description, parameters }: &Tool| json!({"name": name, "description": description, "parametersJsonSchema": parameters});
        without_nulls(json!({
            "systemInstruction": outgoing.system().map(|text| json!({"parts": [{"text": text}]})),
            "tools": outgoing.tools(tool).map(|tools| [json!({"functionDeclarations": tools})]),
            "contents": Vec::from_iter(outgoing.messages().iter().map(|message| content(outgoing, message))),
            "generationConfig": without_nulls(json!({
                "maxOutputTokens": outgoing.cap(),
                "temperature": outgoing.dialect.temperature,
                "thinkingConfig": outgoing.dialect.effort.map(|effort| json!({"thinkingLevel": effort})),
                "responseMimeType": (outgoing.format() != Format::Text).then_some("application/json"),
                "responseJsonSchema": outgoing.schema().map(|(_, schema)| schema),
            })),
        }))
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let last = |pointer: &str| events.iter().rev().find_map(|event| event.pointer(pointer));
        let (finish, blocked) = (last("/candidates/0/finishReason"), last("/promptFeedback/blockReason"));
        let parts = events.iter().flat_map(|event| items(&event["candidates"][0]["content"]["parts"]));
        let parts: Vec<&Value> = parts.filter(|part| **part != json!({"text": ""})).collect();
        finish.or(blocked).map(|_| {
            json!({
                "candidates": [{"content": {"parts": parts}, "finishReason": finish}],
                "promptFeedback": {"blockReason": blocked},
                "usageMetadata": last("/usageMetadata"),
            })
        })
    }

    fn read(&self, reply: &Value) -> (ChatReply, Option<Value>) {
        let (candidate, usage) = (&reply["candidates"][0], &reply["usageMetadata"]);
        let (parts, finish) = (&candidate["content"]["parts"], &candidate["finishReason"]);
        let spoken = items(parts).filter(|part| part["thought"] != true);
        let text: String = spoken.filter_map(|part| part["text"].as_str()).collect();
        let calls = items(parts).filter_map(|part| part.get("functionCall"));
        let calls = calls.map(|call| ToolCall::new(&call["id"], &call["name"], &call["args"])).collect();
        let reasoning = count(&usage["thoughtsTokenCount"]);
        let reply = ChatReply {
            turn: Turn { calls, ..Turn::of_text(text) },
            is_cut: finish == "MAX_TOKENS",
            is_refusal: REFUSALS.iter().any(|why| finish == why)
                || reply["promptFeedback"]["blockReason"].is_string(),
            tokens: Tokens {
                input: usage["promptTokenCount"].as_u64(),
                cache_read: count(&usage["cachedContentTokenCount"]),
                cache_written: 0,
                output: usage
                    .is_object()
                    .then(|| count(&usage["candidatesTokenCount"]).saturating_add(reasoning)),
                reasoning,
            },
        };
        (reply, Some(parts.clone()))
    }
}

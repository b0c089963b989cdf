//! OpenAI's Chat Completions, which most servers also speak.

use serde_json::{Value, json};

use super::{Dialect, Format, messages, text_of, without_nulls};
use crate::{ChatReply, ChatRequest, ModelInfo};

pub fn body(model: &ModelInfo, request: &ChatRequest, dialect: Dialect) -> Value {
    let cap = if dialect.has_new_cap_name { "max_completion_tokens" } else { "max_tokens" };
    without_nulls(json!({
        "model": model.name,
        "messages": messages(request),
        cap: request.max_output_tokens,
        "temperature": dialect.temperature,
        "response_format": match dialect.format {
            Format::Schema => json!({
                "type": "json_schema",
                "json_schema": {"name": request.schema_name, "strict": true, "schema": request.schema},
            }),
            Format::AnyJson => json!({"type": "json_object"}),
            Format::Text => Value::Null,
        },
    }))
}

pub fn read(reply: &Value) -> ChatReply {
    let (message, finish) = (&reply["choices"][0]["message"], &reply["choices"][0]["finish_reason"]);
    ChatReply {
        text: text_of(&message["content"]),
        is_cut: finish == "length",
        is_refusal: finish == "content_filter"
            || message["refusal"].as_str().is_some_and(|words| !words.is_empty()),
        input_tokens: reply["usage"]["prompt_tokens"].as_u64(),
        output_tokens: reply["usage"]["completion_tokens"].as_u64(),
    }
}

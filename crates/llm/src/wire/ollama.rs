//! Ollama's native API. Its OpenAI-compatible one cannot set the window, and cuts long prompts without a word.

use serde_json::{Value, json};

use super::{Dialect, Format, messages, text_of, without_nulls};
use crate::{ChatReply, ChatRequest, ModelInfo};

pub fn body(model: &ModelInfo, request: &ChatRequest, dialect: Dialect) -> Value {
    let options = json!({"num_ctx": model.window, "num_predict": request.max_output_tokens, "temperature": dialect.temperature});
    without_nulls(json!({
        "model": model.name,
        "messages": messages(request),
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": without_nulls(options),
        "format": match dialect.format {
            Format::Schema => request.schema.clone(),
            Format::AnyJson => "json".into(),
            Format::Text => Value::Null,
        },
    }))
}

pub fn read(reply: &Value) -> ChatReply {
    ChatReply {
        text: text_of(&reply["message"]["content"]),
        is_cut: reply["done_reason"] == "length",
        is_refusal: false,
        input_tokens: reply["prompt_eval_count"].as_u64(),
        output_tokens: reply["eval_count"].as_u64(),
    }
}

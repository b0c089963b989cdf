//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{Dialect, Format, text_of, without_nulls};
use crate::{ChatReply, ChatRequest, ModelInfo};

pub const VERSION: &str = "2026-10-21";

pub fn body(model: &ModelInfo, request: &ChatRequest, dialect: Dialect) -> Value {
    let format = json!({"format": {"type": "json_schema", "schema": request.schema}});
    without_nulls(json!({
        "model": model.name,
        "max_tokens": request.max_output_tokens,
        "system": [{"type": "text", "text": request.system}],
        "messages": [{"role": "user", "content": request.user}],
        "temperature": dialect.temperature,
        "output_config": (dialect.format == Format::Schema).then_some(format),
    }))
}

pub fn read(reply: &Value) -> ChatReply {
    let (stop, usage) = (&reply["stop_reason"], &reply["usage"]);
    // Unlike OpenAI's, these counts do not include one another.
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    ChatReply {
        text: if stop == "schema_enforcement_failed" { String::new() } else { text_of(&reply["content"]) },
        is_cut: stop == "max_tokens" || stop == "model_context_window_exceeded",
        is_refusal: stop == "refusal",
        input_tokens: inputs.iter().filter_map(|field| usage[field].as_u64()).reduce(u64::saturating_add),
        output_tokens: usage["output_tokens"].as_u64(),
    }
}

//! Each API's request and reply, as functions that need no network.

pub mod anthropic;
pub mod ollama;
pub mod openai;

use serde_json::{Value, json};

use crate::ChatRequest;

/// How to word a request for one server.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dialect {
    pub format: Format,
    /// `max_completion_tokens` rather than `max_tokens`.
    pub has_new_cap_name: bool,
    pub temperature: Option<f64>,
}

/// How a reply is held to JSON. The instructions show its shape in any case.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Schema,
    AnyJson,
    Text,
}

impl Dialect {
    /// This dialect less whatever `complaint` names. None if it names nothing that can be given up.
    pub fn without(self, complaint: &str) -> Option<Self> {
        let complaint = complaint.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
        let cap = if self.has_new_cap_name { "max_completion_tokens" } else { "max_tokens" };
        let names_format = names(&[
            "response_format",
            "json_schema",
            "json_object",
            "output_config",
            "structured output",
            "grammar",
        ]);
        Some(match self.format {
            _ if self.temperature.is_some() && names(&["temperature"]) => Self { temperature: None, ..self },
            _ if names(&[cap])
                && names(&["unsupported", "not supported", "unknown", "unrecognized", "not permitted"]) =>
            {
                Self { has_new_cap_name: !self.has_new_cap_name, ..self }
            }
            Format::Schema if names_format => Self { format: Format::AnyJson, ..self },
            Format::AnyJson if names_format => Self { format: Format::Text, ..self },
            _ => return None,
        })
    }
}

fn messages(request: &ChatRequest) -> Value {
    json!([{"role": "system", "content": request.system}, {"role": "user", "content": request.user}])
}

/// Servers differ on null, so a field with no value is left out.
fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// A string, or the text blocks of a list.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

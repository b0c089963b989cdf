//! A transcript and its reply, in no vendor's words.

use inquiro_text::estimate_tokens;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ChatRequest {
    /// The fixed part of the prompt. It goes first, so that prefix caches hit.
    pub system: String,
    /// A later request may only add to them: vendors refuse a transcript that was edited.
    pub messages: Vec<Message>,
    pub expected: Expected,
    /// With any thinking.
    pub max_output_tokens: u64,
    /// How far a tight budget may lower that cap.
    pub min_output_tokens: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Expected {
    Json { name: &'static str, schema: Value },
    Calls(Vec<Tool>),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: String,
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Message {
    /// `results` answer every call of the turn before, in order.
    User {
        results: Vec<ToolResult>,
        text: String,
    },
    Assistant(Turn),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolResult {
    pub call: ToolCall,
    pub text: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The vendor's own JSON, with its thinking and signatures, and who wrote it. It goes back only to them.
    pub(crate) original: Option<(String, Value)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Empty where the server gives none.
    pub id: String,
    pub name: String,
    /// An object, or the text that could not be read as one.
    pub arguments: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChatReply {
    pub turn: Turn,
    /// It stopped at the cap on output tokens.
    pub is_cut: bool,
    /// The model declined to answer. Its tokens are billed all the same.
    pub is_refusal: bool,
    pub tokens: Tokens,
}

/// The totals include their parts, however the vendor counts. They are None when the server does not say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: Option<u64>,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: Option<u64>,
    pub reasoning: u64,
}

/// How long a thinking model thinks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
}

impl ChatRequest {
    /// A cautious guess at the size of the prompt.
    pub fn estimated_tokens(&self) -> u64 {
        let of_tool =
            |tool: &Tool| estimate_tokens(&tool.description) + estimate_tokens(&tool.parameters.to_string());
        let messages = self.messages.iter().map(Message::estimated_tokens);
        estimate_tokens(&self.system) + self.tools().iter().map(of_tool).chain(messages).sum::<u64>()
    }

    /// Later calls are likely to repeat it, with more turns.
    pub fn is_transcript(&self) -> bool {
        !self.tools().is_empty() || self.messages.len() > 1
    }

    pub(crate) fn tools(&self) -> &[Tool] {
        match &self.expected {
            Expected::Calls(tools) => tools,
            Expected::Json { .. } => &[],
        }
    }
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { results: vec![], text: text.into() }
    }

    pub fn estimated_tokens(&self) -> u64 {
        match self {
            Self::User { results, text } => results
                .iter()
                .map(|result| &result.text)
                .chain([text])
                .map(|text| estimate_tokens(text))
                .sum(),
            Self::Assistant(turn) => turn.estimated_tokens(),
        }
    }
}

impl Turn {
    pub fn of_text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn estimated_tokens(&self) -> u64 {
        let calls = self.calls.iter().map(|call| estimate_tokens(&call.arguments.to_string()));
        estimate_tokens(&self.text) + calls.sum::<u64>()
    }
}

impl ToolCall {
    /// Servers send the arguments as an object or as a string of JSON.
    pub(crate) fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments.as_str() {
            Some(text) if !text.trim().is_empty() => serde_json::from_str(text).unwrap_or(arguments.clone()),
            _ => Value::Object(arguments.as_object().cloned().unwrap_or_default()),
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self { id: text(id), name: text(name), arguments }
    }

    /// For an API that takes nothing else.
    pub(crate) fn object(&self) -> Value {
        Value::Object(self.arguments.as_object().cloned().unwrap_or_default())
    }
}

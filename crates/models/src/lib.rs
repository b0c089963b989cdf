//! Chat model clients behind one narrow trait.
//!
//! Internal to inquiro, with no stable API. Nothing here knows what a job is.

mod error;
mod openai;
pub mod reply;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use error::{ChatError, ChatErrorKind};
pub use openai::OpenAiModel;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ChatRequest {
    /// The fixed part of the prompt. It goes first, so that prefix caches hit.
    pub system: String,
    pub user: String,
    /// The JSON schema of the reply, and a name for it.
    pub schema_name: &'static str,
    pub schema: Value,
    pub max_output_tokens: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChatReply {
    pub text: String,
    /// It stopped at the cap on output tokens.
    pub is_cut: bool,
    /// The model declined to answer. Its tokens are billed all the same.
    pub is_refusal: bool,
    /// None when the server does not say.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// Which model a client talks to.
#[derive(Debug, Clone)]
pub struct ModelInfo {
    pub provider: String,
    pub name: String,
    pub base_url: url::Url,
    /// The context window, in tokens.
    pub window: u64,
}

#[async_trait::async_trait]
pub trait ChatModel: Send + Sync {
    fn info(&self) -> &ModelInfo;

    /// One attempt. Retries and limits are the caller's business.
    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError>;
}

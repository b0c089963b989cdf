//! Talks to chat models, behind one narrow trait.
//!
//! Internal to inquiro, with no stable API. Nothing here knows what a job is.

mod client;
mod error;
mod provider;
pub mod reply;
mod wire;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use client::HttpModel;
pub use error::{ChatError, ChatErrorKind};
pub use provider::Provider;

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
    pub provider: Provider,
    pub name: String,
    pub base_url: url::Url,
    /// The context window, in tokens.
    pub window: u64,
}

impl ModelInfo {
    /// `provider:name`, as people write it in the settings.
    pub fn label(&self) -> String {
        format!("{}:{}", self.provider, self.name)
    }
}

#[async_trait::async_trait]
pub trait ChatModel: Send + Sync {
    fn info(&self) -> &ModelInfo;

    /// One attempt. Retries and limits are the caller's business.
    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError>;

    /// The window that the server really has, if it says.
    async fn served_window(&self) -> Option<u64>;
}

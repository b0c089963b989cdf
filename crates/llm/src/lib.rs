//! Talks to chat models, behind one narrow trait.
//!
//! Internal to inquiro, with no stable API. Nothing here knows what a job is.

mod chat;
mod client;
mod dialect;
mod error;
mod provider;
pub mod reply;
mod stream;
mod wire;

pub use chat::{ChatReply, ChatRequest, Effort, Expected, Message, Tokens, Tool, ToolCall, ToolResult, Turn};
pub use client::HttpModel;
pub use error::{ChatError, ChatErrorKind};
pub use provider::{ModelInfo, Provider};

#[async_trait::async_trait]
pub trait ChatModel: Send + Sync {
    fn info(&self) -> &ModelInfo;

    /// One attempt. Retries and limits are the caller's business.
    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError>;

    /// The window that the server really has, if it says.
    async fn served_window(&self) -> Option<u64>;
}

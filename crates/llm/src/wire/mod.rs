//! Each API's request and reply, as functions that need no network.

pub mod anthropic;
mod chat;
mod gemini;
mod json;
mod ollama;
mod outgoing;
mod responses;

pub use outgoing::{Outgoing, Wire};

use crate::dialect::Api;

pub fn of(api: Api) -> &'static dyn Wire {
    match api {
        Api::Chat => &chat::Chat,
        Api::Responses => &responses::Responses,
        Api::Anthropic => &anthropic::Anthropic,
        Api::Gemini => &gemini::Gemini,
        Api::Ollama => &ollama::Ollama,
    }
}

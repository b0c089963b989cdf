//! Reads a reply's body, streamed or whole, as JSON events.

use std::convert::Infallible;

use futures::{StreamExt, stream};
use serde_json::Value;

use crate::error::{ChatError, ChatErrorKind};

/// An event for each token of the longest reply that a vendor allows comes to less.
const MAX_BYTES: usize = 48 << 20;

pub(crate) enum Body {
    /// Null if it is not JSON.
    Whole(Value),
    Events(Vec<Value>),
}

/// The client's timeout is on each read, so a long reply fails only by its silence.
pub(crate) async fn text_of(mut response: reqwest::Response) -> Result<String, ChatError> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > MAX_BYTES {
            let message = format!("the reply is longer than {} MiB", MAX_BYTES >> 20);
            return Err(ChatError { kind: ChatErrorKind::NoReply, message });
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(String::from_utf8_lossy(&bytes).replace('\0', ""))
}

/// Some servers answer a request for a stream with one object.
pub(crate) async fn parse(text: &str, content_type: &str) -> Body {
    let json = |text: &str| serde_json::from_str(text).ok();
    if content_type.contains("ndjson") {
        return Body::Events(text.lines().filter_map(json).collect());
    }
    if !content_type.contains("event-stream") {
        return Body::Whole(json(text).unwrap_or_default());
    }
    let bytes = stream::iter([text.as_bytes(), b"\n\n"].map(Ok::<_, Infallible>));
    let events: Vec<_> = sse_stream::SseStream::from_bytes_stream(bytes).collect().await;
    Body::Events(events.into_iter().filter_map(|event| json(&event.ok()?.data?)).collect())
}

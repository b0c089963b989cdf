//! OpenAI's Chat Completions, which most model servers also speak.

use serde_json::{Value, json};

use crate::{ChatError, ChatModel, ChatReply, ChatRequest, ModelInfo};

pub struct OpenAiModel {
    pub http: reqwest::Client,
    pub info: ModelInfo,
    pub key: Option<String>,
}

#[async_trait::async_trait]
impl ChatModel for OpenAiModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError> {
        let body = json!({
            "model": self.info.name,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "max_tokens": request.max_output_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": request.schema_name, "strict": true, "schema": request.schema},
            },
        });
        let url = format!("{}/chat/completions", self.info.base_url.as_str().trim_end_matches('/'));
        let mut post = self.http.post(url).json(&body);
        if let Some(key) = &self.key {
            post = post.bearer_auth(key);
        }
        let response = post.send().await?;
        let (status, text) = (response.status(), response.text().await?);
        if !status.is_success() {
            return Err(ChatError::of_reply(status.as_u16(), &text));
        }
        let reply: Value = serde_json::from_str(&text).map_err(|_| ChatError::of_reply(502, &text))?;
        let choice = &reply["choices"][0];
        Ok(ChatReply {
            text: choice["message"]["content"].as_str().unwrap_or_default().replace('\0', ""),
            is_cut: choice["finish_reason"] == "length",
            is_refusal: choice["message"]["refusal"].is_string(),
            input_tokens: reply["usage"]["prompt_tokens"].as_u64(),
            output_tokens: reply["usage"]["completion_tokens"].as_u64(),
        })
    }
}

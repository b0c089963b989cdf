//! One client for every provider. It learns what a server refuses, and stops sending it.

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::wire::{Dialect, Format, anthropic, ollama, openai};
use crate::{ChatError, ChatErrorKind, ChatModel, ChatReply, ChatRequest, ModelInfo, Provider};

/// One for each thing that a dialect can give up, and one to succeed.
const MAX_ATTEMPTS: usize = 5;

pub struct HttpModel {
    http: reqwest::Client,
    info: ModelInfo,
    key: Option<String>,
    dialect: Mutex<Dialect>,
}

impl HttpModel {
    pub fn new(
        http: reqwest::Client,
        info: ModelInfo,
        key: Option<String>,
        temperature: Option<f64>,
    ) -> Self {
        let dialect = Dialect {
            format: if info.provider == Provider::DeepSeek { Format::AnyJson } else { Format::Schema },
            // Other servers ignore the newer name without a word, and then have no cap at all.
            has_new_cap_name: info.provider == Provider::Azure
                || info.base_url.host_str() == Some("api.openai.com"),
            temperature,
        };
        Self { http, info, key, dialect: Mutex::new(dialect) }
    }

    /// `path` goes after the base URL, or with a leading slash after the server's root.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.info.base_url.clone();
        let base = url.path().trim_end_matches('/');
        url.set_path(&match path.starts_with('/') {
            true => format!("{}{path}", base.trim_end_matches("/v1")),
            false => format!("{base}/{path}"),
        });
        let request = self.http.request(method, url);
        match (self.info.provider, &self.key) {
            (Provider::Anthropic, key) => request
                .header("anthropic-version", anthropic::VERSION)
                .header("x-api-key", key.as_deref().unwrap_or_default()),
            (Provider::Azure, Some(key)) => request.header("api-key", key),
            (_, Some(key)) => request.bearer_auth(key),
            (_, None) => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, ChatError> {
        let response = request.send().await?;
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let wait = inquiro_text::retry_after(
            header("retry-after-ms"),
            header("retry-after"),
            std::time::SystemTime::now(),
        );
        let (status, body) = (response.status().as_u16(), response.text().await?.replace('\0', ""));
        let json = serde_json::from_str(&body).unwrap_or_default();
        let Some(mut error) = ChatError::in_reply(status, wait, &body, &json) else { return Ok(json) };
        // Some servers quote the key that they refuse.
        if let Some(key) = &self.key {
            error.message = error.message.replace(key, "[key]");
        }
        Err(error)
    }

    /// Vendors refuse bounds in a schema. A server of one's own turns them into a grammar, and small models need that.
    fn acceptable(&self, request: &ChatRequest) -> ChatRequest {
        let ModelInfo { provider, base_url, .. } = &self.info;
        let is_elsewhere = provider.default_url().is_some_and(|usual| !base_url.as_str().starts_with(usual));
        let mut request = request.clone();
        if *provider != Provider::Ollama && !(*provider == Provider::OpenAi && is_elsewhere) {
            drop_bounds(&mut request.schema);
        }
        request
    }

    async fn attempt(&self, request: &ChatRequest, dialect: Dialect) -> Result<ChatReply, ChatError> {
        let (path, body, read): (_, _, fn(&Value) -> ChatReply) = match self.info.provider {
            Provider::Anthropic => {
                ("/v1/messages", anthropic::body(&self.info, request, dialect), anthropic::read)
            }
            Provider::Ollama => ("/api/chat", ollama::body(&self.info, request, dialect), ollama::read),
            _ => ("chat/completions", openai::body(&self.info, request, dialect), openai::read),
        };
        let reply = read(&self.send(self.request(Method::POST, path).json(&body)).await?);
        Ok(ChatReply { text: reply.text.replace('\0', ""), ..reply })
    }
}

#[async_trait::async_trait]
impl ChatModel for HttpModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError> {
        let request = &self.acceptable(request);
        let known = *self.dialect.lock();
        let (mut dialect, mut attempts) = (known, 1);
        loop {
            let result = self.attempt(request, dialect).await;
            let may_be_our_wording = |error: &&ChatError| {
                matches!(error.kind, ChatErrorKind::Rejected | ChatErrorKind::Unavailable)
            };
            match result
                .as_ref()
                .err()
                .filter(may_be_our_wording)
                .and_then(|error| dialect.without(&error.message))
            {
                Some(plainer) if attempts < MAX_ATTEMPTS => (dialect, attempts) = (plainer, attempts + 1),
                _ => {
                    // Kept only once it has worked, so that a stray error cannot cost every later call its schema.
                    if result.is_ok() && dialect != known {
                        *self.dialect.lock() = dialect;
                    }
                    return result;
                }
            }
        }
    }

    async fn served_window(&self) -> Option<u64> {
        if self.info.provider == Provider::Ollama {
            let show = self.request(Method::POST, "/api/show").json(&json!({"model": self.info.name}));
            let shown = self.send(show).await.ok()?;
            return shown["model_info"]
                .as_object()?
                .iter()
                .find(|(key, _)| key.ends_with(".context_length"))?
                .1
                .as_u64();
        }
        let models = self.send(self.request(Method::GET, "models")).await.unwrap_or_default();
        let listed =
            models["data"].as_array().into_iter().flatten().find(|model| model["id"] == self.info.name);
        let fields = ["max_model_len", "context_length", "max_input_tokens"];
        match listed.and_then(|model| fields.iter().find_map(|field| model[field].as_u64())) {
            Some(window) => Some(window),
            // llama.cpp lists what the model was trained for, and says here what it was started with.
            None => self.send(self.request(Method::GET, "/props")).await.ok()?["default_generation_settings"]
                ["n_ctx"]
                .as_u64(),
        }
    }
}

fn drop_bounds(schema: &mut Value) {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.shift_remove("maxItems");
        keywords.values_mut().for_each(drop_bounds);
    }
}

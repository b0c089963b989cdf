//! One client for every provider. It learns what a server refuses, and stops sending it.

use parking_lot::Mutex;
use reqwest::header::{CONNECTION, HeaderValue};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::dialect::{Api, Dialect};
use crate::stream::{self, Body};
use crate::wire::{self, Outgoing, anthropic};
use crate::{
    ChatError, ChatErrorKind, ChatModel, ChatReply, ChatRequest, Effort, Expected, ModelInfo, Provider,
};

/// More than any one server has to complain of.
const MAX_ATTEMPTS: usize = 12;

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
        effort: Option<Effort>,
    ) -> Self {
        let dialect = Mutex::new(Dialect::of(&info, temperature, effort));
        Self { http, info, key, dialect }
    }

    /// `path` goes after the base URL, or with a leading slash after the server's root.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.info.base_url.clone();
        let base = url.path().trim_end_matches('/');
        url.set_path(&match path.starts_with('/') {
            true => format!("{}{path}", base.trim_end_matches("/v1")),
            false => format!("{base}/{path}"),
        });
        // llama.cpp offers to keep a connection and then drops it after a stream, which fails the call that was next in
        // line. Without TLS a new one costs next to nothing.
        let closing = (url.scheme() == "http").then(|| (CONNECTION, HeaderValue::from_static("close")));
        let request = self.http.request(method, url).headers(closing.into_iter().collect());
        match (self.info.provider, &self.key) {
            (Provider::Anthropic, key) => request
                .header("anthropic-version", anthropic::VERSION)
                .header("x-api-key", key.as_deref().unwrap_or_default()),
            (Provider::Azure, Some(key)) => request.header("api-key", key),
            (_, Some(key)) if self.dialect.lock().api == Api::Gemini => request.header("x-goog-api-key", key),
            (_, Some(key)) => request.bearer_auth(key),
            (_, None) => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Body, ChatError> {
        let response = request.send().await?;
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let wait = inquiro_text::retry_after(
            header("retry-after-ms"),
            header("retry-after"),
            std::time::SystemTime::now(),
        );
        let (status, kind) =
            (response.status().as_u16(), header("content-type").filter(|_| response.status().is_success()));
        let kind = kind.unwrap_or_default().to_owned();
        let text = stream::text_of(response).await?;
        let body = stream::parse(&text, &kind).await;
        let error = match &body {
            Body::Whole(json) => ChatError::in_reply(status, wait, &text, json),
            Body::Events(events) => events.iter().find_map(ChatError::in_event),
        };
        let Some(mut error) = error else { return Ok(body) };
        // Some servers quote the key that they refuse.
        if let Some(key) = &self.key {
            error.message = error.message.replace(key, "[key]");
        }
        Err(error)
    }

    /// Null if the server does not answer it.
    async fn look_up(&self, request: RequestBuilder) -> Value {
        match self.send(request).await {
            Ok(Body::Whole(json)) => json,
            _ => Value::Null,
        }
    }

    async fn attempt(&self, request: &ChatRequest, dialect: Dialect) -> Result<ChatReply, ChatError> {
        if !dialect.takes_tools && !request.tools().is_empty() {
            return Err(ChatError { kind: ChatErrorKind::NoTools, message: "it takes no tools".into() });
        }
        let (wire, outgoing) = (wire::of(dialect.api), Outgoing { model: &self.info, request, dialect });
        let mut post = self.request(Method::POST, &wire.path(&outgoing)).json(&wire.body(&outgoing));
        if dialect.api == Api::Gemini && dialect.streams {
            post = post.query(&[("alt", "sse")]);
        }
        let whole = match self.send(post).await {
            Ok(Body::Whole(whole)) => whole,
            Ok(Body::Events(events)) => wire.assemble(events).ok_or_else(|| ChatError {
                kind: ChatErrorKind::NoReply,
                message: "its stream ended before the last event".into(),
            })?,
            Err(error) if error.kind == ChatErrorKind::Cut => {
                let tokens = crate::Tokens { output: Some(outgoing.cap()), ..Default::default() };
                return Ok(ChatReply { is_cut: true, tokens, ..ChatReply::default() });
            }
            Err(error) => return Err(error),
        };
        let (mut reply, original) = wire.read(&whole);
        reply.turn.text = reply.turn.text.replace('\0', "");
        // Half an argument can ask for something else than the whole.
        reply.turn.calls.retain(|_| !reply.is_cut);
        reply.turn.original = original.filter(|_| !reply.is_cut).map(|json| (outgoing.author(), json));
        Ok(reply)
    }
}

#[async_trait::async_trait]
impl ChatModel for HttpModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ChatError> {
        let known = *self.dialect.lock();
        let (mut dialect, mut attempts) = (known, 1);
        loop {
            let result = self.attempt(request, dialect).await;
            let kind = result.as_ref().err().map(|error| error.kind);
            let complaint = result
                .as_ref()
                .err()
                .filter(|_| matches!(kind, Some(ChatErrorKind::Rejected | ChatErrorKind::Unavailable)));
            let has_tools = matches!(request.expected, Expected::Calls(_));
            match complaint
                .and_then(|error| dialect.without(&error.message, request.max_output_tokens, has_tools))
            {
                Some(plainer) if attempts < MAX_ATTEMPTS => (dialect, attempts) = (plainer, attempts + 1),
                _ => {
                    // Kept only once it has worked, so that a stray error cannot cost every later call its schema.
                    if matches!(kind, None | Some(ChatErrorKind::NoTools)) && dialect != known {
                        *self.dialect.lock() = dialect;
                    }
                    return result;
                }
            }
        }
    }

    async fn served_window(&self) -> Option<u64> {
        let (name, api) = (&self.info.name, self.dialect.lock().api);
        let get = |path: &str| self.look_up(self.request(Method::GET, path));
        match api {
            Api::Ollama => {
                let shown =
                    self.look_up(self.request(Method::POST, "/api/show").json(&json!({"model": name}))).await;
                shown["model_info"]
                    .as_object()?
                    .iter()
                    .find(|(key, _)| key.ends_with(".context_length"))?
                    .1
                    .as_u64()
            }
            Api::Gemini => get(&format!("models/{name}")).await["inputTokenLimit"].as_u64(),
            Api::Chat | Api::Responses | Api::Anthropic => {
                let models = get("models").await;
                let listed =
                    models["data"].as_array().into_iter().flatten().find(|model| model["id"] == *name);
                let fields = ["max_model_len", "context_length", "max_input_tokens"];
                match listed.and_then(|model| fields.iter().find_map(|field| model[field].as_u64())) {
                    Some(window) => Some(window),
                    // llama.cpp lists what the model was trained for, and says here what it was started with.
                    None => get("/props").await["default_generation_settings"]["n_ctx"].as_u64(),
                }
            }
        }
    }
}

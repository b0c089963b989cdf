//! A session with an MCP server. It is opened at the first call, and again after it has broken.

use std::process::Stdio;
use std::sync::Arc;

use reqwest::header::HeaderMap;
use rmcp::model::CallToolRequestParams;
use rmcp::service::{RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;
use url::Url;

use crate::web::Fetcher;

/// A server gets none of the service's own variables but these, since they hold its keys.
const INHERITED: [&str; 4] = ["PATH", "HOME", "LANG", "TMPDIR"];

pub(super) enum Address {
    Stdio { command: Vec<String>, env: Vec<(String, String)> },
    Http { url: Url, headers: HeaderMap },
}

struct Session {
    service: RunningService<RoleClient, ()>,
    _process: Option<Child>,
}

pub(super) struct Server {
    address: Address,
    session: Mutex<Option<Arc<Session>>>,
}

impl Server {
    pub fn new(address: Address) -> Self {
        Self { address, session: Mutex::default() }
    }

    /// Its structured result, or else its content, where each text that is JSON is read as that.
    pub async fn call(&self, fetcher: &Fetcher, tool: &str, arguments: Value) -> Result<Value, String> {
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = arguments.as_object().cloned();
        let (mut session, is_new) = self.session(fetcher).await?;
        let mut result = session.service.call_tool(request.clone()).await;
        if matches!(result, Err(ServiceError::TransportClosed | ServiceError::TransportSend(_))) {
            self.session.lock().await.take_if(|own| Arc::ptr_eq(own, &session));
            // It may have ended while nobody was asking.
            if !is_new {
                (session, _) = self.session(fetcher).await?;
                result = session.service.call_tool(request).await;
            }
        }
        let mut result = match result {
            Err(ServiceError::TransportClosed) => return Err("it ended before it answered".into()),
            result => serde_json::json!(result.map_err(|error| error.to_string())?),
        };
        let blocks = result["content"].as_array().into_iter().flatten();
        if result["isError"] == true {
            let said = Vec::from_iter(blocks.filter_map(|block| block["text"].as_str())).join(" ");
            return Err(format!("its tool `{tool}` failed: {said}"));
        }
        let mut values = Vec::from_iter(blocks.map(|block| match block["text"].as_str() {
            Some(text) => parsed(text),
            None => block.get("resource").unwrap_or(block).clone(),
        }));
        Ok(match result["structuredContent"].take() {
            // A tool that returns JSON as a string has it wrapped, unread.
            structured if !structured.is_null() && !structured["result"].is_string() => structured,
            _ if values.len() == 1 => values.remove(0),
            _ => values.into(),
        })
    }

    /// After a call that got no answer. That ends a process of ours.
    pub fn close(&self) {
        if let Ok(mut session) = self.session.try_lock() {
            *session = None;
        }
    }

    /// With whether it has just been opened.
    async fn session(&self, fetcher: &Fetcher) -> Result<(Arc<Session>, bool), String> {
        let mut session = self.session.lock().await;
        match &*session {
            Some(open) => Ok((open.clone(), false)),
            None => Ok((session.insert(Arc::new(self.open(fetcher).await?)).clone(), true)),
        }
    }

    async fn open(&self, fetcher: &Fetcher) -> Result<Session, String> {
        let max_bytes = fetcher.limits.bytes;
        let (service, process) = match &self.address {
            Address::Http { url, headers } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                config.custom_headers =
                    headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
                (config.max_sse_event_size, config.max_json_response_size) = (max_bytes, max_bytes);
                let http = fetcher.client_for(url).await?.clone();
                (().serve(StreamableHttpClientTransport::with_client(http, config)).await, None)
            }
            Address::Stdio { command, env } => {
                let inherited =
                    std::env::vars_os().filter(|(name, _)| INHERITED.iter().any(|own| name == own));
                let mut process = Command::new(&command[0]);
                process.args(&command[1..]).env_clear().envs(inherited).envs(env.iter().cloned());
                // What it logs may hold its secrets.
                process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
                let mut process =
                    process.spawn().map_err(|error| format!("it cannot be started: {error}"))?;
                let (output, input) =
                    process.stdout.take().zip(process.stdin.take()).ok_or("it has no pipes")?;
                let transport = AsyncRwTransport::new_client(output, input).with_max_line_length(max_bytes);
                (().serve(transport).await, Some(process))
            }
        };
        let service = service.map_err(|error| format!("it did not open a session: {error}"))?;
        Ok(Session { service, _process: process })
    }
}

fn parsed(text: &str) -> Value {
    let json = serde_json::from_str(text).ok().filter(|json: &Value| json.is_object() || json.is_array());
    json.unwrap_or_else(|| text.into())
}

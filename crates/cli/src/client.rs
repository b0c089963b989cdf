//! The REST client behind every command. It is the only path from a command to the engine.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};
use inquiro_engine::Duty;
use inquiro_server::{Anonymous, Listener};
use inquiro_store::queue::{Intake, Queue};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use url::Url;

use crate::bad_usage;
use crate::node::{Interrupted, Node, StopSignals};
use crate::settings::Settings;

pub struct Client<'a> {
    http: reqwest::Client,
    base: Url,
    key: Option<String>,
    /// The service in this process, when `INQUIRO_URL` names none.
    pub own: Option<&'a Node>,
    pub data_dir: Option<PathBuf>,
}

/// Runs `command` against `INQUIRO_URL`, or else against a service of its own on a private socket.
pub async fn with_service(
    settings: &Settings,
    command: impl AsyncFnOnce(&Client) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut stop = StopSignals::catch()?;
    let run = async move |client: Client| {
        tokio::select! {
            result = command(&client) => result,
            interrupted = stop.received() => Err(interrupted.into()),
        }
    };
    let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(10));
    let (key, data_dir) = (settings.api_key.clone(), settings.data_dir().ok());
    if let Some(base) = settings.url.clone() {
        return run(Client { http: http.build()?, base, key, own: None, data_dir }).await;
    }
    let folder = inquiro_store::cluster::socket_folder()?;
    let socket = folder.path().join("api");
    let listener = tokio::net::UnixListener::bind(&socket)?;
    let http = http.unix_socket(socket).tls_certs_only([]).build()?;
    let node = Node::start(settings, Queue::Attended).await?;
    node.serve(Listener::Unix(listener), settings, Anonymous::Trusted, false);
    let result =
        run(Client { http, base: "http://localhost".parse()?, key, own: Some(&node), data_dir }).await;
    if !result.as_ref().is_err_and(anyhow::Error::is::<Interrupted>) {
        node.engine.flush_webhooks().await;
    }
    node.stop().await;
    result
}

impl Client<'_> {
    /// The same service, for a task that outlives the borrow. It cannot attend jobs.
    pub fn detached(&self) -> Client<'static> {
        Client {
            http: self.http.clone(),
            base: self.base.clone(),
            key: self.key.clone(),
            own: None,
            data_dir: None,
        }
    }

    /// Each segment is encoded, so a name with a slash in it stays one name.
    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("v1").extend(segments);
        }
        let request = self.http.request(method, url);
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    pub fn get(&self, segments: &[&str]) -> RequestBuilder {
        self.request(Method::GET, segments)
    }

    /// Waits out a rate limit. Any other error reply becomes an error with the problem's detail.
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let mut next = Some(request);
        while let Some(request) = next.take() {
            next = request.try_clone();
            let response = request.send().await.map_err(reqwest::Error::without_url);
            let response = response.with_context(|| {
                format!("cannot reach the service at {}", self.base.origin().ascii_serialization())
            })?;
            let status = response.status();
            if status.is_success() {
                return Ok(response);
            }
            let problem: Value = response.json().await.unwrap_or_default();
            if problem["code"] == "rate_limited" && next.is_some() {
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
            let detail =
                problem["detail"].as_str().map_or(format!("the service answered {status}"), str::to_owned);
            let is_callers = status.is_client_error()
                && ![StatusCode::CONFLICT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
            return Err(if is_callers { bad_usage(detail) } else { anyhow!(detail) });
        }
        Err(anyhow!("the request could not be sent again"))
    }

    pub async fn json(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        Ok(self.send(request).await?.json().await?)
    }

    pub async fn text(&self, request: RequestBuilder) -> anyhow::Result<String> {
        Ok(self.send(request).await?.text().await?)
    }

    /// Every item of a list, page by page.
    pub async fn all(&self, segments: &[&str]) -> anyhow::Result<Vec<Value>> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let mut page =
                self.json(self.get(segments).query(&[("limit", "1000"), ("cursor", &cursor)])).await?;
            items.append(page["items"].as_array_mut().context("the service sent no list")?);
            match page["next_cursor"].as_str() {
                Some(next) => cursor = next.to_owned(),
                None => return Ok(items),
            }
        }
    }

    /// Has this process run those jobs, if they are a stand-alone command's, until the guard is dropped.
    pub fn attend(&self, jobs: Intake, slots: usize) -> Option<tokio_util::sync::DropGuard> {
        self.own.map(|node| node.perform(Duty::RunJobs { intake: jobs, slots }).drop_guard())
    }
}

/// A text field of a reply, or nothing.
pub fn field<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

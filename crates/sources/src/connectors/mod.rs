//! Live sources that the operator has set up: MCP servers, and search services that answer in JSON.

mod mcp;
mod records;
mod settings;

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use crate::secrets::{Mask, Secrets};
use crate::web::{Fetcher, WebError, WebErrorKind};
pub use records::Record;
pub use settings::ConnectorSettings;
use settings::{Operation, fill_json, fill_url};

pub struct Connector {
    settings: ConnectorSettings,
    /// None for a JSON service.
    server: Option<mcp::Server>,
    /// Where its requests go, unless it is a command.
    pub origin: Option<Url>,
    headers: HeaderMap,
    mask: Mask,
    fetcher: Fetcher,
}

impl Connector {
    pub fn new(settings: ConnectorSettings, secrets: &Secrets, fetcher: Fetcher) -> Result<Self, String> {
        let is_mcp = !settings.command.is_empty() || settings.url.is_some();
        let operations = || [&settings.search].into_iter().chain(&settings.read);
        let is_sound = |own: &Operation| match is_mcp {
            true => own.tool.is_some() && own.url.is_none() && own.body.is_none(),
            false => own.url.is_some() && own.tool.is_none() && own.arguments.is_none(),
        };
        if !operations().all(is_sound) || !settings.command.is_empty() && settings.url.is_some() {
            return Err("give it one of `command` and `url`, and a `tool` in `search` and `read`; or neither, and a `url` in each".into());
        }
        let templates = settings.url.iter().chain(operations().flat_map(|own| &own.url));
        let urls: Vec<Url> = templates.map(|url| fetcher.destination(url)).collect::<Result<_, _>>()?;
        if urls.iter().any(|url| url.origin() != urls[0].origin() || !url.username().is_empty()) {
            return Err("its addresses must have one origin, and no user or password".into());
        }
        let origin = urls.first().and_then(|url| url.join("/").ok());
        let secret = settings.credentials.as_ref().map(|name| {
            let secret =
                secrets.named(name).filter(|secret| origin.as_ref().is_some_and(|url| secret.is_for(url)));
            secret.ok_or(format!("there is no secret `{name}` for its origin"))
        });
        let secret = secret.transpose()?;
        let headers =
            secret.zip(origin.as_ref()).map(|(secret, url)| secret.headers_for(url)).unwrap_or_default();
        let env = settings.env.iter().map(|(name, value)| Ok((name.clone(), value.read()?)));
        let env: Vec<(String, String)> = env.collect::<Result<_, String>>()?;
        let values =
            env.iter().map(|(_, value)| value).chain(secret.iter().flat_map(|secret| &secret.values));
        let mask = Mask::of(&Vec::from_iter(values.cloned()));
        let address = match urls.into_iter().next() {
            None => Some(mcp::Address::Stdio { command: settings.command.clone(), env }),
            Some(url) => is_mcp.then(|| mcp::Address::Http { url, headers: headers.clone() }),
        };
        Ok(Self { settings, server: address.map(mcp::Server::new), origin, headers, mask, fetcher })
    }

    pub fn is_public(&self) -> bool {
        self.settings.public
    }

    pub fn is_granted_to(&self, tenant: &str) -> bool {
        self.settings.tenants.iter().any(|own| own == tenant)
    }

    /// Best first. Where it can read, their texts are at most excerpts.
    pub async fn search(&self, query: &str) -> Result<Vec<Record>, WebError> {
        let ConnectorSettings { search, read, fields, .. } = &self.settings;
        let reply = self.ask(search, "query", query).await?;
        records::results(&reply, search.result.as_deref(), fields, read.is_some())
            .map_err(WebError::permanent)
    }

    pub async fn read(&self, found: &Record) -> Result<Record, WebError> {
        let Some(read) = &self.settings.read else { return Ok(found.clone()) };
        let reply = self.ask(read, "id", &found.id).await?;
        records::document(&reply, read.result.as_deref(), &self.settings.fields, found)
            .map_err(WebError::permanent)
    }

    async fn ask(&self, operation: &Operation, name: &str, value: &str) -> Result<Value, WebError> {
        let time =
            self.settings.seconds.map_or(self.fetcher.limits.time, |own| Duration::from_secs(own.into()));
        let reply = async {
            let Some((server, tool)) = self.server.as_ref().zip(operation.tool.as_ref()) else {
                return self.request(operation, name, value).await;
            };
            let arguments =
                operation.arguments.as_ref().map_or(json!({name: value}), |own| fill_json(own, name, value));
            // Some servers take a key in their address, which a failed request names.
            let address = self.settings.url.as_deref().and_then(|url| url.parse::<Url>().ok());
            let without_address = |why: String| {
                address
                    .iter()
                    .fold(why, |why, url| why.replace(url.as_str(), &url.origin().ascii_serialization()))
            };
            server
                .call(&self.fetcher, tool, arguments)
                .await
                .map_err(|why| WebError::permanent(without_address(why)))
        };
        let reply = tokio::time::timeout(time, reply).await.unwrap_or_else(|_| {
            self.server.iter().for_each(mcp::Server::close);
            Err(WebError {
                kind: WebErrorKind::TimedOut,
                message: format!("it did not answer in {} s", time.as_secs()),
            })
        });
        let mut reply =
            reply.map_err(|error| WebError { message: self.mask.text(&error.message), ..error })?;
        self.mask.json(&mut reply);
        Ok(reply)
    }

    /// It follows no redirect.
    async fn request(&self, operation: &Operation, name: &str, value: &str) -> Result<Value, WebError> {
        let url = operation.url.as_ref().and_then(|url| fill_url(url, name, value)?.parse::<Url>().ok());
        let url = url.filter(|url| self.origin.as_ref().is_some_and(|own| own.origin() == url.origin()));
        let url =
            url.ok_or_else(|| WebError::permanent(format!("that {name} cannot stand in its address")))?;
        let http = self.fetcher.client_for(&url).await.map_err(WebError::permanent)?;
        let request = match &operation.body {
            Some(body) => http.post(url).json(&fill_json(body, name, value)),
            None => http.get(url),
        };
        let mut response = request.headers(self.headers.clone()).send().await?;
        if !response.status().is_success() {
            return Err(WebError::of_status(&response));
        }
        let (mut bytes, limit) = (Vec::new(), self.fetcher.limits.bytes);
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > limit {
                return Err(WebError::too_large(limit));
            }
            bytes.extend(chunk);
        }
        serde_json::from_slice(&bytes)
            .map_err(|error| WebError::permanent(format!("its reply is not JSON: {error}")))
    }
}

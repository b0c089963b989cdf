//! The operator's credentials, and where they may go. No type here can be printed or serialised.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use inquiro_evidence::Notice;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

const MASK: &str = "[secret]";
/// A shorter value would be found in any text.
const MIN_MASKED_BYTES: usize = 6;

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "text, or { env = \"VARIABLE\" }")]
pub enum SecretValue {
    Text(String),
    Variable { env: String },
}

impl SecretValue {
    pub(crate) fn read(&self) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Variable { env } => {
                let value = std::env::var(env).ok().map(|value| value.trim().to_owned());
                value.filter(|value| !value.is_empty()).ok_or_else(|| format!("{env} is not set"))
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretSettings {
    tenants: Vec<String>,
    origin: Url,
    token: Option<SecretValue>,
    username: Option<SecretValue>,
    password: Option<SecretValue>,
    #[serde(default)]
    headers: BTreeMap<String, SecretValue>,
    access_key_id: Option<SecretValue>,
    secret_access_key: Option<SecretValue>,
    session_token: Option<SecretValue>,
    region: Option<String>,
}

/// Takes secrets out of what a server sends back.
#[derive(Clone, Default)]
pub struct Mask(Option<regex::bytes::Regex>);

impl Mask {
    pub(crate) fn of(values: &[String]) -> Self {
        // A server may repeat only the token of "Bearer TOKEN", or the value of one cookie.
        let parts = values.iter().flat_map(|value| value.split(';')).filter_map(|part| {
            part.trim_end_matches('=')
                .rsplit([' ', '='])
                .next()
                .filter(|part| part.len() > 2 * MIN_MASKED_BYTES)
        });
        let whole = values.iter().map(String::as_str).filter(|value| value.len() >= MIN_MASKED_BYTES);
        let any = Vec::from_iter(whole.chain(parts).map(regex::escape)).join("|");
        Self(regex::bytes::Regex::new(&any).ok().filter(|_| !any.is_empty()))
    }

    pub fn bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        match &self.0 {
            Some(any) if any.is_match(&bytes) => any.replace_all(&bytes, MASK.as_bytes()).into_owned(),
            _ => bytes,
        }
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.into())).into_owned()
    }

    pub(crate) fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.json(field)),
            _ => {}
        }
    }
}

pub struct Secret {
    pub name: String,
    pub origin: Url,
    pub mask: Mask,
    tenants: Vec<String>,
    headers: HeaderMap,
    pub(crate) values: Vec<String>,
    pub(crate) signing_key: Option<rusty_s3::Credentials>,
    pub(crate) region: Option<String>,
}

impl Secret {
    fn new(name: &str, settings: &SecretSettings) -> Result<Self, String> {
        let origin = &settings.origin;
        if !["http", "https"].contains(&origin.scheme())
            || origin.as_str() != format!("{}/", origin.origin().ascii_serialization())
        {
            return Err(
                "`origin` must be only a scheme, a host and a port, such as https://wiki.example.org".into(),
            );
        }
        let mut values = Vec::new();
        let mut read = |value: Option<&SecretValue>| {
            value.map(SecretValue::read).transpose().inspect(|value| values.extend(value.clone()))
        };
        let mut headers = Vec::new();
        for (name, value) in &settings.headers {
            headers.extend(read(Some(value))?.map(|value| (name.as_str(), value)));
        }
        headers
            .extend(read(settings.token.as_ref())?.map(|token| ("authorization", format!("Bearer {token}"))));
        let password = read(settings.password.as_ref())?.unwrap_or_default();
        let session_token = read(settings.session_token.as_ref())?;
        let signing_key =
            match (read(settings.access_key_id.as_ref())?, read(settings.secret_access_key.as_ref())?) {
                (Some(id), Some(key)) => Some(match session_token {
                    Some(token) => rusty_s3::Credentials::new_with_token(id, key, token),
                    None => rusty_s3::Credentials::new(id, key),
                }),
                (None, None) => None,
                _ => return Err("`access_key_id` and `secret_access_key` go together".into()),
            };
        if let Some(username) = &settings.username {
            let pair = BASE64_STANDARD.encode(format!("{}:{password}", username.read()?));
            headers.push(("authorization", format!("Basic {pair}")));
            values.push(pair);
        }
        if headers.is_empty() && signing_key.is_none() {
            return Err("it needs a `token`, a `username`, `headers` or an `access_key_id`".into());
        }
        let header = |(name, value): (&str, String)| {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = parsed.ok_or(format!("`{name}` cannot be sent as a header"))?;
            value.set_sensitive(true);
            Ok((name, value))
        };
        Ok(Self {
            name: name.into(),
            origin: origin.clone(),
            mask: Mask::of(&values),
            tenants: settings.tenants.clone(),
            headers: headers.into_iter().map(header).collect::<Result<_, String>>()?,
            values,
            signing_key,
            region: settings.region.clone(),
        })
    }

    pub(crate) fn is_for(&self, url: &Url) -> bool {
        url.origin() == self.origin.origin()
    }

    /// None for any other origin than its own.
    pub(crate) fn headers_for(&self, url: &Url) -> HeaderMap {
        if self.is_for(url) { self.headers.clone() } else { HeaderMap::new() }
    }
}

#[derive(Default)]
pub struct Secrets(BTreeMap<String, Secret>);

impl Secrets {
    pub fn new(settings: &BTreeMap<String, SecretSettings>) -> Result<Self, String> {
        let secret = |(name, own): (&String, _)| {
            Ok((name.clone(), Secret::new(name, own).map_err(|why| format!("the secret `{name}`: {why}"))?))
        };
        settings.iter().map(secret).collect::<Result<_, String>>().map(Self)
    }

    /// Another tenant's secret is refused in the same words as one that does not exist.
    pub fn granted(&self, tenant: &str, name: &str) -> Result<&Secret, Notice> {
        self.all_granted(tenant).find(|secret| secret.name == name).ok_or_else(|| {
            Notice::new(
                "unknown_credentials",
                format!("the operator has granted this tenant no secret named `{name}`"),
            )
        })
    }

    pub fn all_granted(&self, tenant: &str) -> impl Iterator<Item = &Secret> {
        self.0.values().filter(move |secret| secret.tenants.iter().any(|own| own == tenant))
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Secret> {
        self.0.get(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_whole_or_by_its_token() {
        let mask =
            Mask::of(&["Bearer 0123456789abcdef".into(), "a=1; id=fedcba9876543210".into(), "ab".into()]);
        assert_eq!(
            mask.text("Bearer 0123456789abcdef, 0123456789abcdef, fedcba9876543210, Bearer, cab"),
            "[secret], [secret], [secret], Bearer, cab"
        );
    }
}

//! A connector as the operator writes it, and the filling in of its templates.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use crate::secrets::SecretValue;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConnectorSettings {
    pub(super) tenants: Vec<String>,
    #[serde(default)]
    pub(super) public: bool,
    /// An MCP server on stdio.
    #[serde(default)]
    pub(super) command: Vec<String>,
    #[serde(default)]
    pub(super) env: BTreeMap<String, SecretValue>,
    /// An MCP server over HTTP.
    pub(super) url: Option<String>,
    pub(super) credentials: Option<String>,
    /// Addresses that are not public, and that this connector alone may reach.
    pub allow: Option<String>,
    pub(super) seconds: Option<u32>,
    pub(super) search: Operation,
    pub(super) read: Option<Operation>,
    #[serde(default)]
    pub(super) fields: Fields,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Operation {
    pub tool: Option<String>,
    pub arguments: Option<Value>,
    pub url: Option<String>,
    pub body: Option<Value>,
    /// A JSON pointer to the list of results, or to the document.
    pub result: Option<String>,
}

/// JSON pointers into one result.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fields {
    pub id: Option<String>,
    pub title: Option<String>,
    pub text: Option<String>,
    pub url: Option<String>,
}

/// Only strings are filled in, so a value cannot change the shape of a request.
pub(super) fn fill_json(template: &Value, name: &str, value: &str) -> Value {
    match template {
        Value::String(text) => text.replace(&format!("{{{name}}}"), value).into(),
        Value::Array(items) => items.iter().map(|item| fill_json(item, name, value)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, own)| (key.clone(), fill_json(own, name, value))).collect()
        }
        other => other.clone(),
    }
}

/// None for a value that would be a step up in a path, which no encoding prevents.
pub(super) fn fill_url(template: &str, name: &str, value: &str) -> Option<String> {
    let encoded = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
    (!["", ".", ".."].contains(&value)).then(|| template.replace(&format!("{{{name}}}"), &encoded))
}

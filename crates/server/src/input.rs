//! Reading requests, with errors that say what is wrong and where.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use http_body_util::LengthLimitError;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::Api;
use crate::problem::Problem;

/// The `{id}` of a job's route. One that is no UUID names no job, so it is a 404 like any other.
pub struct JobId(pub Uuid);

impl<S: Send + Sync> FromRequestParts<S> for JobId {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let parameters = RawPathParams::from_request_parts(parts, state).await.ok();
        let id =
            parameters.iter().flatten().find(|(name, _)| *name == "id").and_then(|(_, id)| id.parse().ok());
        id.map(Self).ok_or_else(no_job)
    }
}

pub fn no_job() -> Problem {
    Problem::not_found("such job")
}

/// A JSON object of the API's own. An empty body counts as one with no fields.
pub struct Fields<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<Api>> for Fields<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        let text = read_text(request.into_body(), "the request", api.limits.request_bytes).await?;
        let json = parse_json(if text.is_empty() { "{}" } else { &text })?;
        refuse_nul(&json)?;
        typed(json).map(Self)
    }
}

/// A body that declares a length past the limit is refused earlier. This catches one that is sent in chunks.
pub async fn read_text(body: Body, what: &str, limit: usize) -> Result<String, Problem> {
    let bytes: Bytes = to_bytes(body, limit).await.map_err(|error| match error.into_inner() {
        cause if cause.is::<LengthLimitError>() => Problem::too_large(what, limit),
        cause => Problem::new(
            StatusCode::BAD_REQUEST,
            "broken_body",
            format!("the body did not arrive whole: {cause}"),
        ),
    })?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed { Err(broken("it is not UTF-8")) } else { Ok(text.into_owned()) }
}

pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(broken)
}

fn broken(cause: impl std::fmt::Display) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "invalid_json", format!("the body is not valid JSON: {cause}"))
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, Problem> {
    if !value.is_object() {
        return Err(Problem::invalid("the body must be a JSON object"));
    }
    serde_path_to_error::deserialize(value).map_err(|error| Problem::invalid(error.to_string()))
}

/// The same without a tree of values, which takes many times the size of its text.
pub fn typed_text<T: DeserializeOwned>(json: &RawValue) -> Result<T, Problem> {
    if !json.get().starts_with('{') {
        return Err(Problem::invalid("the body must be a JSON object"));
    }
    serde_path_to_error::deserialize(json).map_err(|error| Problem::invalid(error.to_string()))
}

/// Postgres stores no NUL in text.
pub fn refuse_nul(value: &Value) -> Result<(), Problem> {
    match value {
        Value::String(text) if text.contains('\0') => Err(Problem::invalid("it holds a NUL character")),
        Value::Array(items) => items.iter().try_for_each(refuse_nul),
        Value::Object(fields) => fields.iter().try_for_each(|(name, field)| {
            refuse_nul(&name.as_str().into())?;
            refuse_nul(field).map_err(|problem| problem.at(name))
        }),
        _ => Ok(()),
    }
}

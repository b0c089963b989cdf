//! Reading requests, with errors that say what is wrong and where.

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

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

/// Refuses a body that says it is too long before reading any of it.
pub fn check_length(headers: &HeaderMap, what: &str, limit: usize) -> Result<(), Problem> {
    let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > limit) { Err(Problem::too_large(what, limit)) } else { Ok(()) }
}

pub async fn read_text(headers: &HeaderMap, body: Body, what: &str, limit: usize) -> Result<String, Problem> {
    check_length(headers, what, limit)?;
    let bytes: Bytes = to_bytes(body, limit).await.map_err(|_| Problem::too_large(what, limit))?;
    inquiro_sources::document::decode(&bytes).map_err(|_| broken("it is not UTF-8"))
}

pub fn parse_json(text: &str) -> Result<Value, Problem> {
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

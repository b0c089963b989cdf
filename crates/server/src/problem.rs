//! Errors as RFC 9457 problem details.

use axum::body::to_bytes;
use axum::http::StatusCode;
use axum::http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use inquiro_engine::CommandError;
use inquiro_evidence::{Code, Notice};
use inquiro_store::StoreError;
use inquiro_text::error_chain;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    /// `urn:inquiro:problem:` and the code.
    #[serde(rename = "type")]
    kind: String,
    title: &'static str,
    status: u16,
    /// Names the cause.
    detail: String,
    /// For programs. Expect new values.
    code: String,
    /// The same as `detail`, so that a problem reads like any other error object.
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl AsRef<str>) -> Self {
        let Notice { code, message } = Notice::new(code, detail);
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            kind: format!("urn:inquiro:problem:{code}"),
            title,
            status: status.as_u16(),
            detail: message.clone(),
            code,
            message,
        }
    }

    pub fn invalid(detail: impl AsRef<str>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_request", detail)
    }

    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", format!("there is no {what}"))
    }

    pub fn too_large(what: &str, limit: usize) -> Self {
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("{what} is larger than the limit of {limit} bytes"),
        )
    }

    pub fn internal(error: impl std::error::Error) -> Self {
        tracing::error!(error = error_chain(&error), "a request failed");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal_error",
            "the request failed; the service's log says why",
        )
    }

    pub fn at(self, place: impl std::fmt::Display) -> Self {
        let detail = format!("{place}: {}", self.detail);
        Self { message: detail.clone(), detail, ..self }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let advice = match status {
            // The rest of the body is not read, so the connection cannot carry another request.
            StatusCode::PAYLOAD_TOO_LARGE | StatusCode::REQUEST_TIMEOUT => Some([(CONNECTION, "close")]),
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        (status, advice, [(CONTENT_TYPE, MEDIA_TYPE)], axum::Json(self)).into_response()
    }
}

impl From<Notice> for Problem {
    fn from(notice: Notice) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, &notice.code, notice.message)
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        if let StoreError::Unreadable(_) = error {
            return Self::new(
                StatusCode::CONFLICT,
                "unreadable_job",
                format!("{error}; it can be cancelled or deleted"),
            );
        }
        if error.is_disk_full() {
            return Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "database_unavailable",
                "the database's disk is full",
            );
        }
        if error.is_transient() {
            tracing::debug!(error = error_chain(&error), "a request found the database unavailable");
            return Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "database_unavailable",
                "the database cannot be reached",
            );
        }
        Self::internal(error)
    }
}

impl From<CommandError> for Problem {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::Invalid(notice) => notice.into(),
            CommandError::Conflict(notice) => Self::new(StatusCode::CONFLICT, &notice.code, notice.message),
            CommandError::Limited(notice) => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, &notice.code, notice.message)
            }
            CommandError::NotFound => Self::not_found("such job"),
            CommandError::Failed(error) if error.known_code() == Some(Code::IndexUnwritable) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, &error.code, error.message)
            }
            CommandError::Failed(error) => Self::internal(error),
            CommandError::Store(error) => error.into(),
        }
    }
}

/// Rewrites the plain errors that the framework makes itself, such as 405, so that all errors look alike.
pub async fn as_problem(response: Response) -> Response {
    let status = response.status();
    // Plain JSON is an error of MCP's, whose clients read it as it is. HTML is for a person.
    let is_worded = response.headers().get(CONTENT_TYPE).is_some_and(|kind| {
        kind == MEDIA_TYPE || kind == "application/json" || kind.as_bytes().starts_with(b"text/html")
    });
    if status.as_u16() < 400 || is_worded {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let reason = status.canonical_reason().unwrap_or_default();
    let text = to_bytes(body, 1 << 16).await.unwrap_or_default();
    let detail = if text.is_empty() { reason.into() } else { String::from_utf8_lossy(&text) };
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.remove(CONTENT_TYPE);
    (parts.headers, Problem::new(status, &reason.to_lowercase().replace(' ', "_"), detail)).into_response()
}

/// Says once for every operation that its errors are problems.
pub fn document(spec: &mut OpenApi) {
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let problem = ResponseBuilder::new().description("An error").content(MEDIA_TYPE, content).build();
    for path in spec.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
}

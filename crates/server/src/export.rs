//! A report's exports as HTTP replies.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use inquiro_report::Report;
use inquiro_report::export::{Document, docx, html};
use uuid::Uuid;

use crate::plans::text;
use crate::problem::Problem;

const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

pub fn as_html(report: &Report) -> Response {
    let policy = [(CONTENT_SECURITY_POLICY, format!("{}; frame-ancestors 'none'", html::policy()))];
    (policy, text("text/html", html::render(&Document::of(report)))).into_response()
}

pub fn as_docx(report: &Report, job: Uuid) -> Result<Response, Problem> {
    let bytes = docx::render(&Document::of(report)).map_err(|error| {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", error.to_string())
    })?;
    let name = format!("attachment; filename=\"report-{job}.docx\"");
    Ok(([(CONTENT_TYPE, DOCX.to_owned()), (CONTENT_DISPOSITION, name)], bytes).into_response())
}

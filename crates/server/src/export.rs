//! A report's exports as HTTP replies.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use inquiro_report::Report;
use inquiro_report::export::pdf::{self, PdfError};
use inquiro_report::export::{Document, docx, html};
use tokio::sync::Semaphore;
use uuid::Uuid;

use crate::plans::text;
use crate::problem::Problem;

const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

/// Each turn takes a core, and may hold large fonts.
static TYPESETTING: Semaphore = Semaphore::const_new(2);

pub fn as_html(report: &Report) -> Response {
    let policy = [(CONTENT_SECURITY_POLICY, format!("{}; frame-ancestors 'none'", html::policy()))];
    (policy, text("text/html", html::render(&Document::of(report)))).into_response()
}

pub fn as_docx(report: &Report, job: Uuid) -> Result<Response, Problem> {
    let bytes = docx::render(&Document::of(report)).map_err(|error| {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", error.to_string())
    })?;
    Ok(attachment(DOCX, &format!("report-{job}.docx"), bytes))
}

pub async fn as_pdf(report: Report, job: Uuid) -> Result<Response, Problem> {
    let turn = TYPESETTING.acquire().await;
    let render = move || {
        // The work goes on when its client has left, so the turn must too.
        let _turn = turn;
        pdf::render(&Document::of(&report))
    };
    match tokio::task::spawn_blocking(render).await.map_err(Problem::internal)? {
        Ok(bytes) => Ok(attachment("application/pdf", &format!("report-{job}.pdf"), bytes)),
        Err(error @ PdfError::NoFont(_)) => {
            Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "no_font", error.to_string()))
        }
        Err(error) => Err(Problem::internal(error)),
    }
}

fn attachment(media_type: &str, name: &str, bytes: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, disposition)], bytes).into_response()
}

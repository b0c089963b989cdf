//! A report's exports as HTTP replies.

use axum::http::StatusCode;
use axum::http::header::{
    CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use inquiro_report::Report;
use inquiro_report::export::pdf::{self, PdfError};
use inquiro_report::export::sheet::Sheet;
use inquiro_report::export::{Document, docx, html};
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::plans::text;
use crate::problem::Problem;

const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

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

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SheetFormat {
    Csv,
    Xlsx,
}

pub async fn as_sheet(sheet: Sheet, format: SheetFormat, name: &str) -> Result<Response, Problem> {
    let (media_type, extension, write): (_, _, fn(Sheet) -> _) = match format {
        SheetFormat::Csv => ("text/csv; charset=utf-8", "csv", |sheet| Ok(sheet.into_csv())),
        SheetFormat::Xlsx => (XLSX, "xlsx", Sheet::into_xlsx),
    };
    let bytes = tokio::task::spawn_blocking(move || write(sheet)).await.map_err(Problem::internal)?;
    let bytes = bytes.map_err(|error| Problem::invalid(format!("it does not fit in a workbook: {error}")))?;
    Ok(([(X_CONTENT_TYPE_OPTIONS, "nosniff")], attachment(media_type, &format!("{name}.{extension}"), bytes))
        .into_response())
}

/// The report's output, or else its first table.
pub async fn table_as_sheet(report: &Report, format: SheetFormat, job: Uuid) -> Result<Response, Problem> {
    let no_table = || {
        Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "no_table", "the report has no `output` and no table")
    };
    let rows = report.output_rows().or_else(|| report.table_rows()).ok_or_else(no_table)?;
    as_sheet(Sheet::of(rows), format, &format!("report-{job}")).await
}

fn attachment(media_type: &str, name: &str, bytes: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, disposition)], bytes).into_response()
}

//! Replies to a browser that has no key, at an address that may hold a secret.

use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use inquiro_report::export::html::{STYLE, policy};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Api;
use crate::plans::text;

/// Keeps the reply and its address from caches, search engines, frames and the sites that it links to.
pub async fn keep_private(response: Response) -> Response {
    let fixed = [
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "no-referrer"),
        (HeaderName::from_static("x-robots-tag"), "noindex, nofollow"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let policy = format!("{}; frame-ancestors 'none'", policy());
    (fixed, [(CONTENT_SECURITY_POLICY, policy)], response).into_response()
}

/// An error that a person reads, and no program.
pub fn error_page(status: StatusCode, title: &str, explanation: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body.export { article { h1 { (title) } (explanation) } }
        }
    };
    (status, text("text/html", page.into_string())).into_response()
}

/// With no slash at its end. Unless the operator has named it, it is the one that this caller used.
pub fn own_address(api: &Api, headers: &HeaderMap) -> String {
    if let Some(url) = &api.public_url {
        return url.as_str().trim_end_matches('/').to_owned();
    }
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    format!("{scheme}://{}", header("host").unwrap_or("localhost"))
}

use std::collections::HashMap;

use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde_json::{Value, json};

use crate::Mock;

pub fn json_reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

/// MediaWiki's API over a few pages of HTML. Like the real one, its search wants every word.
pub struct Wikipedia;

impl Wikipedia {
    pub async fn serve(pages: &'static [(&'static str, &'static str)]) -> Mock {
        let api = move |Query(query): Query<HashMap<String, String>>| async move {
            let Some(search) = query.get("srsearch") else {
                let (title, text) = pages.iter().find(|(title, _)| *title == query["page"]).unwrap();
                return json_reply(200, json!({"parse": {"title": title, "text": {"*": text}}}));
            };
            let has_all = |text: &str| {
                search.split_whitespace().all(|word| text.to_lowercase().contains(&word.to_lowercase()))
            };
            let hits = pages.iter().filter(|(title, text)| has_all(&format!("{title} {text}")));
            let hits: Vec<Value> =
                hits.map(|(title, _)| json!({"title": title, "snippet": "<span>…</span>"})).collect();
            json_reply(200, json!({"query": {"search": hits}}))
        };
        Mock::serve(Router::new().route("/w/api.php", get(api))).await
    }
}

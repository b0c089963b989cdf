//! Refuses a query parameter that a route does not have. A misspelt filter would otherwise pass for one that matches all.

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::extract::{MatchedPath, Request};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use inquiro_text::shorten;
use utoipa::openapi::RefOr;
use utoipa::openapi::path::{Operation, Parameter, ParameterIn};

use crate::problem::Problem;

/// At the end of a parameter's name, it stands for any text.
const PLACEHOLDER: &str = "KEY";

/// By method and route, from the OpenAPI document.
static KNOWN: LazyLock<HashMap<(Method, String), Vec<String>>> = LazyLock::new(|| {
    let names = |operation: Operation| {
        let all = operation.parameters.into_iter().flatten();
        let name = |own| match own {
            RefOr::T(Parameter { name, parameter_in: ParameterIn::Query, .. }) => Some(name),
            _ => None,
        };
        all.filter_map(name).collect()
    };
    let mut known = HashMap::new();
    for (route, path) in crate::documented_routes().into_openapi().paths.paths {
        let operations = [
            (Method::GET, path.get),
            (Method::POST, path.post),
            (Method::PUT, path.put),
            (Method::DELETE, path.delete),
        ];
        known.extend(
            operations.into_iter().filter_map(|(method, own)| Some(((method, route.clone()), names(own?)))),
        );
    }
    known
});

pub async fn refuse_unknown(request: Request, next: Next) -> Result<Response, Problem> {
    if let Some((query, route)) = request.uri().query().zip(request.extensions().get::<MatchedPath>())
        && let Some(known) = KNOWN.get(&(request.method().clone(), route.as_str().replace("{*", "{")))
    {
        let is_known = |name: &str| {
            known
                .iter()
                .any(|own| own.strip_suffix(PLACEHOLDER).map_or(own == name, |start| name.starts_with(start)))
        };
        if let Some((name, _)) =
            url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| !is_known(name))
        {
            let others = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(Problem::invalid(format!(
                "there is no parameter `{}`; this route has {others}",
                shorten(&name, 100)
            )));
        }
    }
    Ok(next.run(request).await)
}

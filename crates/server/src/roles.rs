//! What each role may do.

use axum::http::{Method, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;

use crate::problem::Problem;

/// A `reader` starts and changes nothing. A `member` researches and adds documents. An `admin` also erases and
/// manages secrets.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AccessRole {
    Reader,
    Member,
    Admin,
}

impl AccessRole {
    /// A name that this version does not know gives the fewest rights.
    pub(crate) fn from_stored(name: &str) -> Self {
        name.parse().unwrap_or(Self::Reader)
    }

    /// The method decides, so a new route is guarded without being named here. `route` is its template.
    fn needed_for(method: &Method, route: &str) -> Self {
        match (method.as_str(), route) {
            _ if route.starts_with("/v1/webhook-secret") => Self::Admin,
            ("POST", "/v1/collections/{name}/remove") => Self::Admin,
            ("POST", "/v1/search") => Self::Reader,
            // Each tool calls a route, which is checked in its turn.
            (_, "/mcp") => Self::Reader,
            // Whoever may make a link or a schedule may take one back.
            ("DELETE", "/v1/jobs/{id}/shares/{share_id}" | "/v1/schedules/{name}") => Self::Member,
            ("GET" | "HEAD", _) => Self::Reader,
            ("POST" | "PUT" | "PATCH", _) => Self::Member,
            _ => Self::Admin,
        }
    }

    pub(crate) fn check(self, method: &Method, route: &str) -> Result<(), Problem> {
        self.require(Self::needed_for(method, route))
    }

    pub(crate) fn require(self, needed: Self) -> Result<(), Problem> {
        if self >= needed {
            return Ok(());
        }
        let why = format!("this needs the role {needed}, and yours is {self}");
        Err(Problem::new(StatusCode::FORBIDDEN, "wrong_role", why))
    }
}

//! Tells a caller who it is.

use axum::{Extension, Json};

use crate::access::Identity;

/// Read the caller's tenant and role
#[utoipa::path(get, path = "/v1/me", tag = "access", responses((status = 200, description = "The caller", body = Identity)))]
pub async fn get_me(Extension(identity): Extension<Identity>) -> Json<Identity> {
    Json(identity)
}

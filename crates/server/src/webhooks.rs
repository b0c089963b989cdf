//! The secret that signs a tenant's webhooks, and what became of a job's.

use axum::Json;
use axum::extract::{Query, State};
use inquiro_store::webhooks as stored;
use inquiro_workflow::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::Tenant;
use crate::input::JobId;
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::{Shared, jobs};

#[derive(Serialize, ToSchema)]
pub struct WebhookSecret {
    /// `whsec_` and base64, as Standard Webhooks libraries take it.
    secret: String,
}

/// Read the secret that signs this tenant's webhooks
#[utoipa::path(get, path = "/v1/webhook-secret", tag = "webhooks",
    responses((status = 200, description = "The secret", body = WebhookSecret)))]
pub async fn get_webhook_secret(
    State(api): Shared,
    Tenant(tenant): Tenant,
) -> Result<Json<WebhookSecret>, Problem> {
    Ok(Json(WebhookSecret { secret: api.engine.webhook_secret(&tenant).await? }))
}

/// Replace the secret
///
/// For a day, webhooks are signed with both the new secret and the one before it.
#[utoipa::path(post, path = "/v1/webhook-secret/rotate", tag = "webhooks",
    responses((status = 200, description = "The new secret", body = WebhookSecret)))]
pub async fn rotate_webhook_secret(
    State(api): Shared,
    Tenant(tenant): Tenant,
) -> Result<Json<WebhookSecret>, Problem> {
    Ok(Json(WebhookSecret { secret: api.engine.rotate_webhook_secret(&tenant).await? }))
}

#[derive(Serialize, ToSchema)]
pub struct Webhook {
    /// Its `webhook-id` header.
    id: String,
    r#type: String,
    attempts: i32,
    delivered_at: Option<Timestamp>,
    /// Null once it has been delivered or given up.
    next_attempt_at: Option<Timestamp>,
    last_error: Option<String>,
}

/// List a job's webhooks, oldest first
#[utoipa::path(get, path = "/v1/jobs/{id}/webhooks", tag = "webhooks", params(("id" = Uuid, Path), Paging),
    responses((status = 200, description = "A page of webhooks", body = Page<Webhook>)))]
pub async fn list_webhooks(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Webhook>>, Problem> {
    jobs::summary(&api, &tenant, id).await?;
    let shown = |webhook: stored::Webhook| Webhook {
        id: webhook.id(),
        r#type: webhook.kind,
        attempts: webhook.attempts,
        delivered_at: webhook.delivered_at.map(Timestamp),
        next_attempt_at: webhook.due_at.map(Timestamp),
        last_error: webhook.last_error,
    };
    paging.page_of(api.engine.store.webhooks(&tenant, id).await?.into_iter().map(shown)).map(Json)
}

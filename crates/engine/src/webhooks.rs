//! Sends webhooks, signed as the Standard Webhooks specification says. Each is sent at least once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use inquiro_store::StoreError;
use inquiro_store::signals::POLL;
use inquiro_store::webhooks::Webhook;
use inquiro_text::{error_chain, shorten};
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use tokio::task::{Id, JoinSet};

use crate::{Engine, now};

const AT_ONCE: usize = 64;
const ONE_CLAIM: usize = 16;
const REPLY_TIME: Duration = Duration::from_secs(15);
const LEASE: Duration = Duration::from_secs(30);

/// Nearly two days in all.
const RETRY_SECONDS: [u64; 8] = [5, 60, 300, 1800, 7200, 18_000, 36_000, 86_400];

/// The wait after so many failed attempts, or None when it is time to give up.
fn retry_after(attempts: usize) -> Option<Duration> {
    RETRY_SECONDS.get(attempts.saturating_sub(1)).copied().map(Duration::from_secs)
}

struct Failure {
    reason: String,
    /// The receiver says that it wants no more.
    is_final: bool,
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { reason: error_chain(&error), is_final: false }
    }
}

fn new_secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has random bytes");
    format!("whsec_{}", BASE64_STANDARD.encode(bytes))
}

impl Engine {
    pub async fn webhook_secret(&self, tenant: &str) -> Result<String, StoreError> {
        Ok(self.store.webhook_secrets(tenant, new_secret).await?.0)
    }

    pub async fn rotate_webhook_secret(&self, tenant: &str) -> Result<String, StoreError> {
        let secret = new_secret();
        self.store.rotate_webhook_secret(tenant, &secret).await.map(|()| secret)
    }

    /// Runs until it is dropped, unless the node is offline. One tenant's slow receiver takes under half of the places, and holds up no other's.
    pub(crate) async fn send_webhooks(self: Arc<Self>) {
        if self.clients.web.is_offline {
            return;
        }
        let (mut sending, mut tenants) = (JoinSet::new(), HashMap::<Id, String>::new());
        loop {
            let is_busy =
                |tenant: &&String| tenants.values().filter(|other| other == tenant).count() >= ONE_CLAIM;
            let busy: Vec<String> = tenants.values().filter(is_busy).cloned().collect();
            let count = (AT_ONCE - sending.len()).min(ONE_CLAIM);
            let claim = self.store.claim_webhooks(None, &busy, count, LEASE).await;
            let may_have_more = claim.as_ref().is_ok_and(|claim| claim.may_have_more);
            for webhook in claim.into_iter().flat_map(|claim| claim.webhooks) {
                let (engine, tenant) = (self.clone(), webhook.tenant.clone());
                tenants.insert(sending.spawn(async move { engine.attempt(webhook).await }).id(), tenant);
            }
            tokio::select! {
                Some(ended) = sending.join_next_with_id() => drop(tenants.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id))),
                () = tokio::time::sleep(if may_have_more { Duration::ZERO } else { POLL }) => {}
            }
        }
    }

    /// One attempt at each that is due for this process's queue, for a command that runs no sender.
    pub async fn flush_webhooks(&self) {
        while !self.clients.web.is_offline
            && let Ok(claim) = self.store.claim_webhooks(Some(self.queue), &[], AT_ONCE, LEASE).await
        {
            futures::future::join_all(claim.webhooks.into_iter().map(|webhook| self.attempt(webhook))).await;
            if !claim.may_have_more {
                break;
            }
        }
    }

    async fn attempt(&self, webhook: Webhook) {
        let failure = self.post(&webhook).await.err();
        let retry =
            failure.as_ref().filter(|failure| !failure.is_final).and(retry_after(webhook.attempts as usize));
        let reason = failure.map(|failure| shorten(&failure.reason, 300));
        if reason.is_some() && retry.is_none() {
            tracing::warn!(job.id = %webhook.job_id, reason, "gave up a webhook");
        }
        // If this is lost, the lease runs out and the webhook is sent again.
        let _ = self.store.settle_webhook(&webhook, reason.as_deref(), retry).await;
    }

    async fn post(&self, webhook: &Webhook) -> Result<(), Failure> {
        let (id, time) = (webhook.id(), now().0.timestamp());
        let (secret, previous) = self.store.webhook_secrets(&webhook.tenant, new_secret).await?;
        let sign = |secret: String| {
            standardwebhooks::Webhook::new(&secret)?.sign(&id, time, webhook.body.as_bytes())
        };
        let signatures: Vec<String> =
            [secret].into_iter().chain(previous).map(sign).collect::<Result<_, _>>()?;
        let request = self
            .clients
            .pages
            .fetcher
            .post(&webhook.url)
            .await
            .map_err(|reason| Failure { reason, is_final: false })?;
        let request = request
            .header("webhook-id", &id)
            .header("webhook-timestamp", time)
            .header("webhook-signature", signatures.join(" "))
            .header(CONTENT_TYPE, "application/json")
            .body(webhook.body.clone());
        // The address may hold a token, so it stays out of the error.
        match request.timeout(REPLY_TIME).send().await.map_err(reqwest::Error::without_url)?.status() {
            status if status.is_success() => Ok(()),
            status => {
                Err(Failure { reason: format!("it answered {status}"), is_final: status == StatusCode::GONE })
            }
        }
    }
}

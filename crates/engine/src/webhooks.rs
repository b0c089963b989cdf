//! Sends webhooks, signed as the Standard Webhooks specification says. Each is sent at least once.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use inquiro_core::text::{error_chain, shorten};
use inquiro_core::webhook::retry_after;
use inquiro_store::StoreError;
use inquiro_store::signals::POLL;
use inquiro_store::webhooks::Webhook;
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;

use crate::{Engine, now};

const AT_ONCE: usize = 64;
const REPLY_TIME: Duration = Duration::from_secs(15);
const LEASE: Duration = Duration::from_secs(30);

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
        Ok(self.store.webhook_secrets(tenant, &new_secret()).await?.0)
    }

    pub async fn rotate_webhook_secret(&self, tenant: &str) -> Result<String, StoreError> {
        let secret = new_secret();
        self.store.rotate_webhook_secret(tenant, &secret).await.map(|()| secret)
    }

    /// Runs until it is dropped. A slow receiver takes one place, and holds up no other.
    pub async fn send_webhooks(&self) {
        let mut sending = FuturesUnordered::new();
        loop {
            let claim = self.store.claim_webhooks(None, AT_ONCE - sending.len(), LEASE);
            tokio::pin!(claim);
            let claimed = loop {
                tokio::select! {
                    claimed = &mut claim => break claimed.unwrap_or_default(),
                    Some(()) = sending.next() => {}
                }
            };
            sending.extend(claimed.into_iter().map(|webhook| self.attempt(webhook)));
            tokio::select! {
                Some(()) = sending.next() => {}
                () = tokio::time::sleep(POLL) => {}
            }
        }
    }

    /// One attempt at each that is due for this process's queue, for a command that is about to end.
    pub async fn flush_webhooks(&self) {
        while let Ok(due) = self.store.claim_webhooks(Some(self.queue), AT_ONCE, LEASE).await {
            let is_last = due.len() < AT_ONCE;
            futures::future::join_all(due.into_iter().map(|webhook| self.attempt(webhook))).await;
            if is_last {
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
        let (secret, previous) = self.store.webhook_secrets(&webhook.tenant, &new_secret()).await?;
        let sign = |secret: String| {
            standardwebhooks::Webhook::new(&secret)?.sign(&id, time, webhook.body.as_bytes())
        };
        let signatures: Vec<String> =
            [secret].into_iter().chain(previous).map(sign).collect::<Result<_, _>>()?;
        let request = self
            .outside
            .pages
            .fetcher
            .post(&webhook.url)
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

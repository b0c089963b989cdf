//! Webhooks, and the secrets that sign them. The statement that stores an event also sends its webhook to pgmq.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::messages::{self, WEBHOOKS};
use crate::queue::Queue;
use crate::{Result, Store};

const BUSY_DELAY: Duration = Duration::from_secs(5);

#[derive(sqlx::FromRow)]
pub struct Webhook {
    pub job_id: Uuid,
    pub tenant: String,
    pub seq: i32,
    #[sqlx(rename = "type")]
    pub kind: String,
    pub url: String,
    pub body: String,
    pub attempts: i32,
    pub due_at: Option<DateTime<Utc>>,
    pub delivered_at: Option<DateTime<Utc>>,
    pub last_error: Option<String>,
    /// Set on one that has been claimed.
    #[sqlx(default)]
    message: i64,
}

/// The message of a webhook.
#[derive(Deserialize)]
struct Due {
    job: Uuid,
    seq: i32,
    tenant: String,
}

pub struct Claim {
    pub webhooks: Vec<Webhook>,
    pub may_have_more: bool,
}

impl Webhook {
    /// The same for every attempt, so that a receiver can drop a repeat.
    pub fn id(&self) -> String {
        format!("msg_{}_{}", self.job_id.simple(), self.seq)
    }
}

impl Store {
    /// Takes webhooks that are due, of one queue's jobs or of all. Those of a node that dies are due again after `lease`.
    /// A busy tenant's are put off, so that they stand before nobody else's.
    pub async fn claim_webhooks(
        &self,
        queue: Option<Queue>,
        busy_tenants: &[String],
        limit: usize,
        lease: Duration,
    ) -> Result<Claim> {
        let wanted = queue.map_or(json!({}), |queue| json!({"queue": queue.name()}));
        let due: Vec<(i64, Due)> = self.read_messages(WEBHOOKS, wanted, limit, lease).await?;
        let may_have_more = limit > 0 && due.len() == limit;
        let (put_off, due): (Vec<_>, Vec<_>) =
            due.into_iter().partition(|(_, due)| busy_tenants.contains(&due.tenant));
        let put_off: Vec<i64> = put_off.into_iter().map(|(message, _)| message).collect();
        messages::settle(&self.pool, WEBHOOKS, &put_off, Some(BUSY_DELAY)).await?;
        if due.is_empty() {
            return Ok(Claim { webhooks: vec![], may_have_more });
        }
        let (mut read, (jobs, seqs)): (Vec<i64>, (Vec<Uuid>, Vec<i32>)) =
            due.into_iter().map(|(message, due)| (message, (due.job, due.seq))).unzip();
        let statement =
            "update webhooks w set attempts = attempts + 1, due_at = now() + make_interval(secs => $4)
            from unnest($1::bigint[], $2::uuid[], $3::integer[]) due (message, job_id, seq)
            where (w.job_id, w.seq) = (due.job_id, due.seq) and due_at is not null returning w.*, message";
        let attempts = sqlx::query_as(statement).bind(&read).bind(jobs).bind(seqs).bind(lease.as_secs_f64());
        let mut webhooks: Vec<Webhook> = attempts.fetch_all(&self.pool).await?;
        webhooks.sort_by_key(|webhook| webhook.message);
        // The jobs of the rest have been erased.
        read.retain(|message| webhooks.iter().all(|webhook| webhook.message != *message));
        messages::settle(&self.pool, WEBHOOKS, &read, None).await?;
        Ok(Claim { webhooks, may_have_more })
    }

    /// With no `error` it was delivered. With no `retry` it is not tried again.
    pub async fn settle_webhook(
        &self,
        webhook: &Webhook,
        error: Option<&str>,
        retry: Option<Duration>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let statement = "update webhooks set last_error = $3, due_at = now() + make_interval(secs => $4),
                delivered_at = case when $3::text is null then now() end
            where job_id = $1 and seq = $2 and delivered_at is null";
        let update = sqlx::query(statement).bind(webhook.job_id).bind(webhook.seq).bind(error);
        update.bind(retry.map(|wait| wait.as_secs_f64())).execute(&mut *transaction).await?;
        messages::settle(&mut *transaction, WEBHOOKS, &[webhook.message], retry).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn webhooks(&self, tenant: &str, job: Uuid) -> Result<Vec<Webhook>> {
        let statement = "select * from webhooks where tenant = $1 and job_id = $2 order by seq";
        Ok(sqlx::query_as(statement).bind(tenant).bind(job).fetch_all(&self.pool).await?)
    }

    /// The tenant's secret, and for a day after a rotation the one before it. `fresh` makes one if there is none.
    pub async fn webhook_secrets(
        &self,
        tenant: &str,
        fresh: fn() -> String,
    ) -> Result<(String, Option<String>)> {
        let statement = "select secret, case when rotated_at > now() - interval '1 day' then previous end
            from webhook_secrets where tenant = $1";
        let select = || sqlx::query_as(statement).bind(tenant);
        if let Some(secrets) = select().fetch_optional(&self.pool).await? {
            return Ok(secrets);
        }
        let insert = "insert into webhook_secrets (tenant, secret) values ($1, $2) on conflict do nothing";
        sqlx::query(insert).bind(tenant).bind(fresh()).execute(&self.pool).await?;
        Ok(select().fetch_one(&self.pool).await?)
    }

    pub async fn rotate_webhook_secret(&self, tenant: &str, fresh: &str) -> Result<()> {
        let statement = "insert into webhook_secrets as old (tenant, secret) values ($1, $2)
            on conflict (tenant) do update set secret = $2, previous = old.secret, rotated_at = now()";
        sqlx::query(statement).bind(tenant).bind(fresh).execute(&self.pool).await?;
        Ok(())
    }
}

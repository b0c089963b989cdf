//! Webhooks that wait to be sent, and the secrets that sign them. `commit.sql` queues them.

use std::time::Duration;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use crate::queue::Queue;
use crate::{Result, Store};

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
}

impl Webhook {
    /// The same for every attempt, so that a receiver can drop a repeat.
    pub fn id(&self) -> String {
        format!("msg_{}_{}", self.job_id.simple(), self.seq)
    }
}

impl Store {
    /// Takes webhooks that are due, of one queue's jobs or of all. Those of a node that dies are due again after `lease`.
    pub async fn claim_webhooks(
        &self,
        queue: Option<Queue>,
        busy_tenants: Vec<String>,
        limit: usize,
        lease: Duration,
    ) -> Result<Vec<Webhook>> {
        let statement = "with due as materialized (
                select job_id, seq from webhooks
                where due_at <= now() and tenant <> all ($4)
                    and ($1::text is null or exists (select from jobs where id = job_id and queue = $1))
                order by due_at limit $2 for update skip locked
            )
            update webhooks w set attempts = attempts + 1, due_at = now() + make_interval(secs => $3)
            from due where (w.job_id, w.seq) = (due.job_id, due.seq) returning w.*";
        let claim = sqlx::query_as(statement)
            .bind(queue.map(Queue::name))
            .bind(limit as i64)
            .bind(lease.as_secs_f64());
        Ok(claim.bind(busy_tenants).fetch_all(&self.pool).await?)
    }

    /// With no `error` it was delivered. With no `retry` it is not tried again.
    pub async fn settle_webhook(
        &self,
        webhook: &Webhook,
        error: Option<&str>,
        retry: Option<Duration>,
    ) -> Result<()> {
        let statement = "update webhooks set last_error = $3, due_at = now() + make_interval(secs => $4),
                delivered_at = case when $3::text is null then now() end
            where job_id = $1 and seq = $2 and delivered_at is null";
        let update = sqlx::query(statement).bind(webhook.job_id).bind(webhook.seq).bind(error);
        update.bind(retry.map(|wait| wait.as_secs_f64())).execute(&self.pool).await?;
        Ok(())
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

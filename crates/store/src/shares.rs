//! Links to reports. Only the digests of their tokens are stored, and one that has expired is as good as gone.

use chrono::{DateTime, Utc};
use inquiro_evidence::digest;
use uuid::Uuid;

use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Share {
    pub id: Uuid,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct SharedJob {
    pub tenant: String,
    pub job_id: Uuid,
}

impl Store {
    /// None unless the tenant has that job, and the job has a report.
    pub async fn add_share(
        &self,
        tenant: &str,
        job: Uuid,
        token: &str,
        expires_at: DateTime<Utc>,
    ) -> Result<Option<Share>> {
        // The lock waits for an erasure that is under way, which would otherwise break the foreign key.
        let statement = "insert into shares (id, job_id, hash, expires_at)
            select $3, id, $4, $5 from jobs where tenant = $1 and id = $2 and report is not null for key share
            returning id, created_at, expires_at";
        let insert = sqlx::query_as(statement).bind(tenant).bind(job).bind(Uuid::now_v7());
        Ok(insert.bind(digest(token)).bind(expires_at).fetch_optional(&self.pool).await?)
    }

    /// Oldest first, beginning with the id `from`.
    pub async fn shares(&self, tenant: &str, job: Uuid, from: Uuid, limit: usize) -> Result<Vec<Share>> {
        let statement = "select shares.id, shares.created_at, expires_at from shares join jobs on jobs.id = job_id
            where tenant = $1 and job_id = $2 and shares.id >= $3 and expires_at > now() order by shares.id limit $4";
        let select = sqlx::query_as(statement).bind(tenant).bind(job).bind(from).bind(limit as i64);
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// False if the tenant's job has no such link.
    pub async fn revoke_share(&self, tenant: &str, job: Uuid, id: Uuid) -> Result<bool> {
        let statement = "delete from shares using jobs
            where jobs.id = job_id and tenant = $1 and job_id = $2 and shares.id = $3 and expires_at > now()";
        let delete = sqlx::query(statement).bind(tenant).bind(job).bind(id);
        Ok(delete.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn shared_job(&self, token: &str) -> Result<Option<SharedJob>> {
        let statement = "select tenant, job_id from shares join jobs on jobs.id = job_id where hash = $1 and expires_at > now()";
        Ok(sqlx::query_as(statement).bind(digest(token)).fetch_optional(&self.pool).await?)
    }

    pub async fn erase_expired_shares(&self) -> Result<()> {
        sqlx::query("delete from shares where expires_at <= now()").execute(&self.pool).await?;
        Ok(())
    }
}

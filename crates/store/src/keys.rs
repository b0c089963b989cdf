//! API keys. Only their digests are stored.

use chrono::{DateTime, Utc};
use inquiro_evidence::digest;
use uuid::Uuid;

use crate::{Result, Store};

const HINT_CHARS: usize = 10;

#[derive(sqlx::FromRow)]
pub struct Key {
    pub id: Uuid,
    /// None for an operator's key.
    pub tenant: Option<String>,
    pub role: String,
    pub hint: String,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

#[derive(sqlx::FromRow)]
pub struct Access {
    /// That of the key, unless it is unknown or revoked.
    pub tenant: Option<String>,
    pub role: Option<String>,
    pub is_operator: bool,
    /// Revoked ones count, so that revoking the last key does not open the service to everyone.
    pub has_keys: bool,
}

impl Store {
    /// With no tenant it is an operator's, whatever its role. Nodes that start together may each add the same one.
    pub async fn add_key(&self, tenant: Option<&str>, role: &str, key: &str) -> Result<Uuid> {
        let (id, hint) = (Uuid::now_v7(), key.chars().take(HINT_CHARS).collect::<String>());
        let insert = sqlx::query(
            "insert into api_keys (id, tenant, role, hash, hint) values ($1, $2, $3, $4, $5) on conflict (hash) do nothing",
        );
        insert.bind(id).bind(tenant).bind(role).bind(digest(key)).bind(hint).execute(&self.pool).await?;
        Ok(id)
    }

    pub async fn keys(&self) -> Result<Vec<Key>> {
        let statement =
            "select id, tenant, role, hint, created_at, revoked_at from api_keys order by tenant, id";
        Ok(sqlx::query_as(statement).fetch_all(&self.pool).await?)
    }

    /// By its id, or by the key itself. False if there is no such key.
    pub async fn revoke_key(&self, id_or_key: &str) -> Result<bool> {
        let statement =
            "update api_keys set revoked_at = coalesce(revoked_at, now()) where id = $1 or hash = $2";
        let update = sqlx::query(statement).bind(id_or_key.parse::<Uuid>().ok()).bind(digest(id_or_key));
        Ok(update.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn access(&self, key: Option<&str>) -> Result<Access> {
        let statement = "select own.tenant, own.role, own.id is not null and own.tenant is null is_operator,
            exists (select from api_keys) has_keys
            from (select) one left join api_keys own on own.hash = $1 and own.revoked_at is null";
        Ok(sqlx::query_as(statement).bind(key.map(digest)).fetch_one(&self.pool).await?)
    }
}

//! The sessions of people who have signed in. Only the digests of their secrets are stored.

use std::time::Duration;

use inquiro_evidence::digest;

use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Session {
    pub tenant: String,
    pub role: String,
    pub name: String,
}

impl Store {
    pub async fn add_session(&self, secret: &str, session: &Session, lifetime: Duration) -> Result<()> {
        let statement = "insert into sessions (hash, tenant, role, name, expires_at)
            values ($1, $2, $3, $4, now() + make_interval(secs => $5))";
        let Session { tenant, role, name } = session;
        let insert = sqlx::query(statement).bind(digest(secret)).bind(tenant).bind(role).bind(name);
        insert.bind(lifetime.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn session(&self, secret: &str) -> Result<Option<Session>> {
        let statement = "select tenant, role, name from sessions where hash = $1 and expires_at > now()";
        Ok(sqlx::query_as(statement).bind(digest(secret)).fetch_optional(&self.pool).await?)
    }

    pub async fn end_session(&self, secret: &str) -> Result<()> {
        sqlx::query("delete from sessions where hash = $1").bind(digest(secret)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn erase_expired_sessions(&self) -> Result<()> {
        sqlx::query("delete from sessions where expires_at <= now()").execute(&self.pool).await?;
        Ok(())
    }
}

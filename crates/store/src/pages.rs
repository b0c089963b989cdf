//! The cache of fetched pages.

use std::time::Duration;

use inquiro_core::digest;
use inquiro_core::evidence::Source;
use sqlx::types::Json;

use crate::{Result, Store};

impl Store {
    pub async fn cached_page(
        &self,
        tenant: &str,
        url: &str,
        max_age: Duration,
    ) -> Result<Option<(Source, String)>> {
        let statement =
            "select source, text from pages p join texts t on (t.tenant, t.hash) = (p.tenant, p.text_hash)
            where p.tenant = $1 and url_hash = $2 and fetched_at > now() - make_interval(secs => $3)";
        let select = sqlx::query_as(statement).bind(tenant).bind(digest(url)).bind(max_age.as_secs_f64());
        let row: Option<(Json<Source>, String)> = select.fetch_optional(&self.pool).await?;
        Ok(row.map(|(source, text)| (source.0, text)))
    }

    pub async fn cache_page(&self, tenant: &str, url: &str, source: &Source, text: &str) -> Result<()> {
        let statement = "with stored as (insert into texts values ($1, $3, $5) on conflict do nothing)
            insert into pages (tenant, url_hash, text_hash, source) values ($1, $2, $3, $4)
            on conflict (tenant, url_hash) do update set text_hash = $3, source = $4, fetched_at = now()";
        let insert = sqlx::query(statement)
            .bind(tenant)
            .bind(digest(url))
            .bind(&source.hash)
            .bind(Json(source))
            .bind(text);
        insert.execute(&self.pool).await?;
        Ok(())
    }
}

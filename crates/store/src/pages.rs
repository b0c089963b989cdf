//! Web pages: the cache of those that were fetched, and the record of those that a job read.

use std::time::Duration;

use inquiro_evidence::{Source, digest};
use serde_json::Value;
use sqlx::types::Json;
use uuid::Uuid;

use crate::erase::storing_lock;
use crate::texts::Text;
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Page {
    #[sqlx(json)]
    pub source: Source,
    #[sqlx(flatten)]
    pub text: Text,
    pub links: Value,
}

impl Store {
    pub async fn cached_page(&self, tenant: &str, url: &str, max_age: Duration) -> Result<Option<Page>> {
        let statement = "select source, text, layout, links from pages p join texts t on (t.tenant, t.hash) = (p.tenant, p.text_hash)
            where p.tenant = $1 and url_hash = $2 and fetched_at > now() - make_interval(secs => $3)";
        let select = sqlx::query_as(statement).bind(tenant).bind(digest(url)).bind(max_age.as_secs_f64());
        Ok(select.fetch_optional(&self.pool).await?)
    }

    /// Keeps the page's text for as long as the job exists, and caches it if it was just fetched from `url`.
    /// Nothing is stored for a job that has been erased meanwhile.
    pub async fn keep_page(
        &self,
        tenant: &str,
        job: Uuid,
        page: &Page,
        fetched_from: Option<&str>,
    ) -> Result<()> {
        let statement = concat!("with locked as materialized (", storing_lock!(), "),
                job as (select id from jobs, locked where id = $2 for key share of jobs),
                stored as (insert into texts select $1, $3, $4, $9::json from job on conflict do nothing),
                read as (insert into sources select id, $1, $5, $3, $6::json from job on conflict do nothing)
            insert into pages (tenant, url_hash, text_hash, source, links) select $1, $7, $3, $6, $8 from job where $7 is not null
            on conflict (tenant, url_hash) do update set text_hash = $3, source = $6, links = $8, fetched_at = now()");
        sqlx::query(statement)
            .bind(tenant)
            .bind(job)
            .bind(&page.source.hash)
            .bind(&page.text.text)
            .bind(page.source.id())
            .bind(Json(&page.source))
            .bind(fetched_from.map(digest))
            .bind(&page.links)
            .bind(page.text.layout())
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

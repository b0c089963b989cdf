//! Reading jobs for the API. Every statement names the tenant.

use inquiro_evidence::Source;
use inquiro_report::{Report, StopReason};
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::{LoggedEvent, PlanVersion, State, Status};
use serde_json::Value;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, QueryBuilder, Row};
use uuid::Uuid;

use crate::jobs::Setup;
use crate::{Result, Store, remains};

const SELECT_SUMMARY: &str =
    "select id, query, batch, metadata, status, state::text, setup::text from jobs where tenant = ";

/// As much of a job as a poll needs.
pub struct Summary {
    pub id: Uuid,
    pub query: String,
    pub batch: Option<String>,
    pub metadata: Option<Value>,
    pub state: State,
    pub setup: Setup,
}

/// One job that cannot be read must not hide a list of others.
impl FromRow<'_, PgRow> for Summary {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let id = row.try_get("id")?;
        Ok(Self {
            id,
            query: row.try_get("query")?,
            batch: row.try_get("batch")?,
            metadata: row.try_get("metadata")?,
            state: remains::state(id, row.try_get("status")?, row.try_get("state")?),
            setup: serde_json::from_str(row.try_get("setup")?).unwrap_or_default(),
        })
    }
}

#[derive(Default)]
pub struct JobFilter {
    pub status: Option<Status>,
    pub batch: Option<String>,
    pub schedule: Option<String>,
    pub stop_reason: Option<StopReason>,
    pub created_after: Option<Timestamp>,
    pub created_before: Option<Timestamp>,
    /// Keys, each with its value as text.
    pub metadata: Vec<(String, String)>,
    /// Any job of it.
    pub thread: Option<Uuid>,
    /// Each must be in the question or the report.
    pub words: Vec<String>,
    pub before: Option<Uuid>,
}

impl Store {
    pub async fn summary(&self, tenant: &str, id: Uuid) -> Result<Option<Summary>> {
        self.in_turn(|| async {
            let mut select = QueryBuilder::new(SELECT_SUMMARY);
            select.push_bind(tenant).push(" and id = ").push_bind(id);
            Ok(select.build_query_as().fetch_optional(&self.pool).await?)
        })
        .await
    }

    /// Newest first.
    pub async fn summaries(&self, tenant: &str, filter: JobFilter, limit: usize) -> Result<Vec<Summary>> {
        let mut select = QueryBuilder::new(SELECT_SUMMARY);
        select.push_bind(tenant);
        if let Some(status) = filter.status {
            select.push(" and status = ").push_bind(status.to_string());
        }
        if let Some(batch) = filter.batch {
            select.push(" and batch = ").push_bind(batch);
        }
        if let Some(name) = filter.schedule {
            select
                .push(" and setup #>> '{run,schedule_id}' = (select id::text from schedules where tenant = ");
            select.push_bind(tenant).push(" and name = ").push_bind(name).push(")");
        }
        if let Some(reason) = filter.stop_reason {
            select.push(" and state ->> 'stop_reason' = ").push_bind(reason.to_string());
        }
        for (bound, sign) in [(filter.created_after, ">"), (filter.created_before, "<")] {
            if let Some(Timestamp(time)) = bound {
                select
                    .push(format_args!(" and (state ->> 'created_at')::timestamptz {sign} "))
                    .push_bind(time);
            }
        }
        for (key, value) in filter.metadata {
            select.push(" and metadata ->> ").push_bind(key).push(" = ").push_bind(value);
        }
        if let Some(member) = filter.thread {
            let first =
                self.summary(tenant, member).await?.and_then(|job| job.setup.thread).unwrap_or(member);
            select
                .push(" and (id = ")
                .push_bind(first)
                .push(" or setup ->> 'thread' = ")
                .push_bind(first.to_string())
                .push(")");
        }
        if !filter.words.is_empty() {
            // The offset has the report parsed once, and not for each word.
            select.push(" and exists (select from (select lower(concat(query, ' ', report ->> 'markdown')) said offset 0) own where true");
            for word in filter.words {
                // The database's locale may know the cases of no letters but English ones.
                let forms = [
                    word.to_lowercase(),
                    word.to_uppercase(),
                    inquiro_text::capitalise(&word.to_lowercase()),
                    word,
                ];
                select
                    .push(" and exists (select from unnest(")
                    .push_bind(forms)
                    .push("::text[]) form where strpos(said, lower(form)) > 0)");
            }
            select.push(")");
        }
        if let Some(before) = filter.before {
            select.push(" and id < ").push_bind(before);
        }
        select.push(" order by id desc limit ").push_bind(limit as i64);
        Ok(select.build_query_as().fetch_all(&self.pool).await?)
    }

    /// What these collections are called now.
    pub async fn collection_names(&self, ids: &[Uuid]) -> Result<Vec<(Uuid, String)>> {
        if ids.is_empty() {
            return Ok(vec![]);
        }
        let statement = "select id, name from collections where id = any ($1) and name is not null";
        Ok(sqlx::query_as(statement).bind(ids).fetch_all(&self.pool).await?)
    }

    /// Those of `hashes` that are the text of a document in one of these collections.
    pub async fn current_texts(
        &self,
        tenant: &str,
        collections: &[String],
        hashes: &[&str],
    ) -> Result<Vec<String>> {
        let statement =
            "select distinct text_hash from documents join collections on collections.id = collection_id
            where documents.tenant = $1 and name = any ($2) and text_hash = any ($3) and removed is null";
        Ok(sqlx::query_scalar(statement)
            .bind(tenant)
            .bind(collections)
            .bind(hashes)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn report(&self, tenant: &str, id: Uuid) -> Result<Option<Report>> {
        let statement = "select report from jobs where tenant = $1 and id = $2 and report is not null";
        let report: Option<Json<Report>> =
            sqlx::query_scalar(statement).bind(tenant).bind(id).fetch_optional(&self.pool).await?;
        Ok(report.map(|report| report.0))
    }

    pub async fn plan_version(&self, tenant: &str, id: Uuid, version: u32) -> Result<Option<PlanVersion>> {
        let statement = "select record from plan_versions where tenant = $1 and job_id = $2 and version = $3";
        let select = sqlx::query_scalar::<_, Json<PlanVersion>>(statement)
            .bind(tenant)
            .bind(id)
            .bind(i64::from(version));
        Ok(select.fetch_optional(&self.pool).await?.map(|record| record.0))
    }

    pub async fn events(&self, tenant: &str, id: Uuid, after: u32, limit: usize) -> Result<Vec<LoggedEvent>> {
        let statement =
            "select record from events where tenant = $1 and job_id = $2 and seq > $3 order by seq limit $4";
        let select = sqlx::query_scalar(statement).bind(tenant).bind(id).bind(i64::from(after));
        let events: Vec<Json<LoggedEvent>> = select.bind(limit as i64).fetch_all(&self.pool).await?;
        Ok(events.into_iter().map(|event| event.0).collect())
    }

    /// A source that the job read, with its text.
    pub async fn source(&self, tenant: &str, id: Uuid, source_id: &str) -> Result<Option<(Source, String)>> {
        let statement =
            "select source, text from sources s join texts t on (t.tenant, t.hash) = (s.tenant, s.text_hash)
            where s.tenant = $1 and job_id = $2 and id = $3";
        let row: Option<(Json<Source>, String)> = sqlx::query_as(statement)
            .bind(tenant)
            .bind(id)
            .bind(source_id)
            .fetch_optional(&self.pool)
            .await?;
        Ok(row.map(|(source, text)| (source.0, text)))
    }
}

//! Reading the jobs of a batch together. A job that has been retried counts only for what it spent.

use inquiro_workflow::budget::Usage;
use inquiro_workflow::job::Status;
use serde_json::Value;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store};

pub struct BatchSummary {
    pub counts: Vec<(String, i64)>,
    pub usage: Usage,
}

#[derive(sqlx::FromRow)]
pub struct BatchRow {
    pub id: Uuid,
    /// Sorts the rows as they were first submitted.
    pub place: Uuid,
    pub query: String,
    pub status: String,
    pub metadata: Option<Value>,
    pub error: Option<String>,
    pub report: Option<Json<inquiro_report::Report>>,
}

impl Store {
    pub async fn batch(&self, tenant: &str, name: &str) -> Result<BatchSummary> {
        let statement = "select status, count(*) filter (where not is_retried), jsonb_build_object(
                'input_tokens', least(sum(input_tokens), 1e18), 'output_tokens', least(sum(output_tokens), 1e18),
                'model_calls', sum(model_calls), 'searches', sum(searches), 'usd', sum(usd))
            from jobs, json_to_record(state #> '{ledger,total}')
                used (input_tokens numeric, output_tokens numeric, model_calls numeric, searches numeric, usd float8)
            where tenant = $1 and batch = $2 group by status";
        let rows: Vec<(String, i64, Json<Usage>)> =
            sqlx::query_as(statement).bind(tenant).bind(name).fetch_all(&self.pool).await?;
        let mut summary = BatchSummary { counts: vec![], usage: Usage::default() };
        for (status, count, used) in rows {
            summary.counts.push((status, count));
            summary.usage.add(used.0);
        }
        Ok(summary)
    }

    /// Oldest first.
    pub async fn batch_jobs(&self, tenant: &str, name: &str, statuses: &[Status]) -> Result<Vec<Uuid>> {
        let statement = "select id from jobs where tenant = $1 and batch = $2 and status = any ($3) and not is_retried order by id";
        let statuses: Vec<String> = statuses.iter().map(ToString::to_string).collect();
        Ok(sqlx::query_scalar(statement).bind(tenant).bind(name).bind(statuses).fetch_all(&self.pool).await?)
    }

    /// Oldest first.
    pub async fn jobs_to_retry(&self, tenant: &str, name: &str) -> Result<Vec<Uuid>> {
        let statement = "select id from jobs where tenant = $1 and batch = $2 and not is_retried and (status in ('failed', 'cancelled')
            or status = 'completed' and (state ->> 'was_refused_by_batch')::boolean) order by id";
        Ok(sqlx::query_scalar(statement).bind(tenant).bind(name).fetch_all(&self.pool).await?)
    }

    /// In order, starting at `from`.
    pub async fn batch_names(&self, tenant: &str, from: &str, limit: usize) -> Result<Vec<String>> {
        let statement =
            "select distinct batch from jobs where tenant = $1 and batch >= $2 order by batch limit $3";
        Ok(sqlx::query_scalar(statement)
            .bind(tenant)
            .bind(from)
            .bind(limit as i64)
            .fetch_all(&self.pool)
            .await?)
    }

    /// In order of id.
    pub async fn batch_rows(
        &self,
        tenant: &str,
        name: &str,
        after: Uuid,
        limit: usize,
    ) -> Result<Vec<BatchRow>> {
        let statement = "select id, coalesce(retry_of, id) place, query, status, metadata, state #>> '{error,message}' error, report
            from jobs where tenant = $1 and batch = $2 and id > $3 and not is_retried order by id limit $4";
        Ok(sqlx::query_as(statement)
            .bind(tenant)
            .bind(name)
            .bind(after)
            .bind(limit as i64)
            .fetch_all(&self.pool)
            .await?)
    }
}

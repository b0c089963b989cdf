//! Schedules. They go by the database's clock, which all nodes share.

use std::time::Duration;

use chrono::{DateTime, Utc};
use inquiro_evidence::Notice;
use inquiro_workflow::Timestamp;
use inquiro_workflow::schedule::ScheduleSettings;
use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use crate::jobs::Pin;
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Schedule {
    pub id: Uuid,
    pub tenant: String,
    pub name: String,
    #[sqlx(json)]
    pub settings: ScheduleSettings,
    #[sqlx(json)]
    pub pins: Vec<Pin>,
    pub next_at: Option<DateTime<Utc>>,
    pub error: Option<Json<Notice>>,
    pub created_at: DateTime<Utc>,
    pub last_run: Option<Uuid>,
    pub last_status: Option<String>,
    /// When it was read.
    pub now: DateTime<Utc>,
}

pub enum Saved {
    New,
    Replaced,
    TooMany,
}

macro_rules! select_schedules {
    ($rest:literal) => {
        concat!(
            "select s.*, last_run, last_status, transaction_timestamp() now from schedules s left join lateral (
                select id last_run, status last_status from jobs where setup #>> '{run,schedule_id}' = s.id::text order by id desc limit 1
            ) latest on true where ",
            $rest
        )
    };
}

/// False if it is no longer due at that time.
pub(crate) async fn move_on(
    executor: impl PgExecutor<'_>,
    id: Uuid,
    due_at: Timestamp,
    next: Option<Timestamp>,
) -> Result<bool> {
    let update = sqlx::query(
        "update schedules set next_at = $3, error = null, retry_at = null where id = $1 and next_at = $2",
    );
    let update = update.bind(id).bind(due_at.0).bind(next.map(|next| next.0));
    Ok(update.execute(executor).await?.rows_affected() > 0)
}

impl Store {
    pub async fn clock(&self) -> Result<Timestamp> {
        Ok(Timestamp(sqlx::query_scalar("select transaction_timestamp()").fetch_one(&self.pool).await?))
    }

    /// While its timetable stays the same, so does its next run.
    pub async fn save_schedule(
        &self,
        (tenant, name): (&str, &str),
        settings: &ScheduleSettings,
        pins: &[Pin],
        first_run: Timestamp,
        limit: usize,
    ) -> Result<Saved> {
        let mut transaction = self.pool.begin().await?;
        let lock = sqlx::query("select pg_advisory_xact_lock(hashtext('inquiro schedules'), hashtext($1))");
        lock.bind(tenant).execute(&mut *transaction).await?;
        let statement = "insert into schedules as old (id, tenant, name, settings, pins, next_at)
            select $1, $2, $3, $4::json, $5::json, $6 where (select count(*) from schedules where tenant = $2 and name <> $3) < $7
            on conflict (tenant, name) do update set settings = excluded.settings, pins = excluded.pins, error = null, retry_at = null,
                next_at = case when (old.settings ->> 'cron', old.settings ->> 'timezone')
                    is not distinct from (excluded.settings ->> 'cron', excluded.settings ->> 'timezone') then old.next_at else $6 end
            returning id = $1";
        let save = sqlx::query_scalar(statement).bind(Uuid::now_v7()).bind(tenant).bind(name);
        // As text, since jsonb would lose the order of a schema's fields.
        let save = save
            .bind(serde_json::json!(settings).to_string())
            .bind(Json(pins))
            .bind(first_run.0)
            .bind(limit as i64);
        let is_new: Option<bool> = save.fetch_optional(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(is_new.map_or(Saved::TooMany, |is_new| if is_new { Saved::New } else { Saved::Replaced }))
    }

    pub async fn schedule(&self, tenant: &str, name: &str) -> Result<Option<Schedule>> {
        Ok(self.schedules(tenant, name, 1).await?.pop().filter(|schedule| schedule.name == name))
    }

    /// In order of name, starting at `from`.
    pub async fn schedules(&self, tenant: &str, from: &str, limit: usize) -> Result<Vec<Schedule>> {
        let select = sqlx::query_as(select_schedules!("tenant = $1 and name >= $2 order by name limit $3"));
        Ok(select.bind(tenant).bind(from).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// Its runs stay.
    pub async fn delete_schedule(&self, tenant: &str, name: &str) -> Result<bool> {
        let delete =
            sqlx::query("delete from schedules where tenant = $1 and name = $2").bind(tenant).bind(name);
        Ok(delete.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// A run waits for the one before it. They come in no order, so that nodes mostly take different ones.
    pub async fn due_schedules(&self, limit: usize) -> Result<Vec<Schedule>> {
        let select = sqlx::query_as(select_schedules!(
            "next_at <= transaction_timestamp() and coalesce(retry_at <= now(), true)
                and coalesce(last_status in ('completed', 'failed', 'cancelled'), true) order by random() limit $1"
        ));
        Ok(select.bind(limit as i64).fetch_all(&self.pool).await?)
    }

    pub async fn last_completed_run(&self, schedule: Uuid) -> Result<Option<Uuid>> {
        let statement = "select id from jobs where setup #>> '{run,schedule_id}' = $1::text and status = 'completed' order by id desc limit 1";
        Ok(sqlx::query_scalar(statement).bind(schedule).fetch_optional(&self.pool).await?)
    }

    /// The run stays due.
    pub async fn postpone_run(&self, schedule: Uuid, error: &Notice, wait: Duration) -> Result<()> {
        let update = sqlx::query(
            "update schedules set error = $2, retry_at = now() + make_interval(secs => $3) where id = $1",
        );
        update.bind(schedule).bind(Json(error)).bind(wait.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }
}

//! Accepting a job.

use inquiro_evidence::Notice;
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::{Inheritance, Job};
use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::commit::Commit;
use crate::holders::HOLDER;
use crate::jobs::{ScheduledRun, Setup};
use crate::queue::{LEASE, Lease, Queue};
use crate::step::{self, Step};
use crate::{Result, Store, schedules};

/// More than this many are never being accepted at once, so further from the limit no lock is needed.
const NEAR_THE_LIMIT: i64 = 200;

pub struct NewJob {
    pub id: Uuid,
    pub tenant: String,
    pub queue: Queue,
    pub setup: Setup,
    pub idempotency: Option<Idempotency>,
    /// The job of a batch that this one takes the place of.
    pub replaces: Option<Uuid>,
    /// The jobs that its inheritance comes from.
    pub inherits_from: Vec<Uuid>,
    /// That of the job that it is a rerun of.
    pub earlier_setup: Option<Setup>,
    /// For a run that is due, when the next one is.
    pub next_run: Option<Timestamp>,
    pub max_unfinished: i64,
}

/// The digests of a caller's key and of the request that came with it.
#[derive(Clone)]
pub struct Idempotency {
    pub key: Option<String>,
    pub request: String,
    /// With no key: the caller says that it has sent this before, and got no reply.
    pub is_repeat: bool,
}

pub enum Acceptance {
    /// With a lease if it starts here.
    Stored(Option<Lease>),
    /// The same request came with the same key before, and made this job.
    Repeated(Uuid),
    KeyReused,
    /// Another node has started that run of the schedule.
    AlreadyRun,
    TooManyUnfinished,
    Invalid(Notice),
}

impl Store {
    /// Stores the job and pins its collections, all or nothing. From then on a worker will run it.
    /// One that `starts_here` is stored as claimed by the caller.
    pub async fn accept(&self, new: &mut NewJob, job: &mut Job, starts_here: bool) -> Result<Acceptance> {
        let acceptance = self.in_turn(move || self.store_new(new, job, starts_here)).await?;
        if matches!(acceptance, Acceptance::Stored(None)) {
            self.signals.queued();
        }
        Ok(acceptance)
    }

    async fn store_new(&self, new: &mut NewJob, job: &mut Job, starts_here: bool) -> Result<Acceptance> {
        let changes = job.take_changes();
        let step = [Step::of(Commit::of(job, &changes, 0), new.id, starts_here.into())?];
        let request = job.request.clone();
        let names = request.sources().collections();
        let needs_locks = !names.is_empty()
            || new.idempotency.is_some()
            || new.replaces.is_some()
            || new.setup.run.is_some()
            || !new.inherits_from.is_empty();
        if !needs_locks
            && let stored @ Acceptance::Stored(_) = insert(
                &self.intake_pool,
                new,
                job,
                &step,
                starts_here,
                None,
                new.max_unfinished - NEAR_THE_LIMIT,
            )
            .await?
        {
            return Ok(stored);
        }
        let mut transaction = match new.inherits_from.is_empty() {
            false => self.begin_storing(&new.tenant).await?,
            true => self.pool.begin().await?,
        };
        if let Some(earlier) = earlier_use(&mut transaction, new).await? {
            return Ok(earlier);
        }
        if let Some(ScheduledRun { schedule_id, due_at: Some(due_at), .. }) = new.setup.run
            && !schedules::move_on(&mut *transaction, schedule_id, due_at, new.next_run).await?
        {
            return Ok(Acceptance::AlreadyRun);
        }
        if !has_room(&mut transaction, new).await? {
            return Ok(Acceptance::TooManyUnfinished);
        }
        if !names.is_empty() {
            // The lock keeps a purge from erasing the pinned version before this job can be seen.
            let pin = "select name, id, version from collections where tenant = $1 and name = any ($2) order by name for share";
            new.setup.collections =
                sqlx::query_as(pin).bind(&new.tenant).bind(names).fetch_all(&mut *transaction).await?;
        }
        if let Some(name) =
            names.iter().find(|name| new.setup.collections.iter().all(|pin| pin.name != **name))
        {
            let message = format!("there is no collection named `{name}`");
            return Ok(Acceptance::Invalid(Notice::new("unknown_collection", message)));
        }
        let mut retry_of = None;
        if let Some(replaced) = new.replaces {
            let replace = "update jobs set is_retried = true where id = $1 and tenant = $2 returning coalesce(retry_of, id)";
            retry_of = sqlx::query_scalar(replace)
                .bind(replaced)
                .bind(&new.tenant)
                .fetch_optional(&mut *transaction)
                .await?;
        }
        let stored = insert(&mut *transaction, new, job, &step, starts_here, retry_of, i64::MAX).await?;
        let has_inheritance = match &job.inheritance {
            Inheritance::Results(results) => {
                !results.is_empty()
                    && new.earlier_setup.as_ref().is_some_and(|earlier| earlier.is_like(&new.setup))
            }
            Inheritance::Thread(_) | Inheritance::Run(_) => true,
        };
        if has_inheritance {
            let inherit = "with copied as (
                    insert into sources select $1, tenant, id, text_hash, source from sources where job_id = any ($2) on conflict do nothing
                )
                update jobs set inheritance = $3::json where id = $1 and (select count(*) from jobs where id = any ($2)) = cardinality($2)";
            sqlx::query(inherit)
                .bind(new.id)
                .bind(&new.inherits_from)
                .bind(json!(job.inheritance).to_string())
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(stored)
    }
}

async fn insert(
    executor: impl PgExecutor<'_>,
    new: &NewJob,
    job: &Job,
    step: &[Step],
    starts_here: bool,
    retry_of: Option<Uuid>,
    max_unfinished: i64,
) -> Result<Acceptance> {
    let stored: Option<Option<i64>> = step::statement(include_str!("../sql/accept.sql"), step)
        .bind(&new.tenant)
        .bind(&job.given.query)
        .bind(&job.request.batch)
        .bind(job.request.metadata.as_ref().map(|metadata| json!(metadata).to_string()))
        .bind(json!(job.given).to_string())
        .bind(Json(&new.setup))
        .bind(new.queue.name())
        .bind(new.idempotency.as_ref().and_then(|given| given.key.as_ref()))
        .bind(new.idempotency.as_ref().map(|given| &given.request))
        .bind(retry_of)
        .bind(max_unfinished)
        .bind(starts_here.then_some(LEASE.as_secs_f64()))
        .bind(*HOLDER)
        .fetch_optional(executor)
        .await?;
    Ok(stored.map_or(Acceptance::TooManyUnfinished, |message| {
        Acceptance::Stored(message.map(|message| Lease::first(new.id, new.queue, message)))
    }))
}

/// The lock makes a concurrent retry wait for the first request, and then find its job.
async fn earlier_use(connection: &mut PgConnection, new: &NewJob) -> Result<Option<Acceptance>> {
    let Some(given) = &new.idempotency else { return Ok(None) };
    let lock = "select pg_advisory_xact_lock(hashtext('inquiro idempotency'), hashtext($1 || $2))";
    let name = given.key.as_ref().unwrap_or(&given.request);
    sqlx::query(lock).bind(&new.tenant).bind(name).execute(&mut *connection).await?;
    if given.key.is_none() {
        // A client waits up to a minute before it repeats, and the job may end meanwhile.
        let find =
            "select id from jobs where tenant = $1 and request_hash = $2 and idempotency_hash is null and $3
            and (finished_at is null or finished_at > now() - interval '1 minute') order by id desc limit 1";
        let found = sqlx::query_scalar(find).bind(&new.tenant).bind(&given.request).bind(given.is_repeat);
        return Ok(found.fetch_optional(connection).await?.map(Acceptance::Repeated));
    }
    let find = "select id, request_hash = $3 from jobs where tenant = $1 and idempotency_hash = $2";
    let found = sqlx::query_as(find).bind(&new.tenant).bind(&given.key).bind(&given.request);
    let found: Option<(Uuid, bool)> = found.fetch_optional(connection).await?;
    Ok(found.map(|(id, is_same)| if is_same { Acceptance::Repeated(id) } else { Acceptance::KeyReused }))
}

async fn has_room(connection: &mut PgConnection, new: &NewJob) -> Result<bool> {
    let count = || {
        sqlx::query_scalar("select count(*) from jobs where tenant = $1 and finished_at is null")
            .bind(&new.tenant)
    };
    let mut unfinished: i64 = count().fetch_one(&mut *connection).await?;
    if unfinished + NEAR_THE_LIMIT >= new.max_unfinished {
        let lock = "select pg_advisory_xact_lock(hashtext('inquiro unfinished'), hashtext($1))";
        sqlx::query(lock).bind(&new.tenant).execute(&mut *connection).await?;
        unfinished = count().fetch_one(connection).await?;
    }
    Ok(unfinished < new.max_unfinished)
}

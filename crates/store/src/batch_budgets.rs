//! The budgets of batches, and the grants that their jobs hold.

use inquiro_workflow::batch_budget::{Account, Grant};
use inquiro_workflow::budget::{Admission, Budget, Cost, Ledger};
use sqlx::types::Json;
use uuid::Uuid;

use crate::queue::Lease;
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
struct Holder {
    job_id: Uuid,
    #[sqlx(json)]
    granted: Cost,
    /// None if the job has been erased.
    ledger: Option<Json<Ledger>>,
    has_ended: bool,
    is_held: bool,
}

impl Store {
    /// What its jobs have spent before it had one counts too.
    pub async fn set_batch_budget(&self, tenant: &str, name: &str, budget: Budget) -> Result<()> {
        let statement = "with batch as (
                insert into batches (tenant, name, budget) values ($1, $2, $3::json)
                on conflict (tenant, name) do update set budget = excluded.budget returning xmax = 0 is_new
            )
            insert into batch_grants select id, tenant, jobs.batch, 0, '{}' from jobs, batch
            where is_new and tenant = $1 and jobs.batch = $2 and epoch > 0 on conflict do nothing";
        sqlx::query(statement).bind(tenant).bind(name).bind(Json(budget)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn batch_budget(&self, tenant: &str, name: &str) -> Result<Option<Budget>> {
        let select = sqlx::query_scalar("select budget from batches where tenant = $1 and name = $2")
            .bind(tenant)
            .bind(name);
        Ok(select.fetch_optional(&self.pool).await?.map(|budget: Json<Budget>| budget.0))
    }

    /// Replaces the job's grant by what `share` makes of the batch's account. None if the batch has no budget.
    pub async fn renew_grant(
        &self,
        (tenant, name): (&str, &str),
        lease: &Lease,
        share: impl FnOnce(&Account) -> (Admission, Grant),
    ) -> Result<Option<(Admission, Grant)>> {
        let mut transaction = self.pool.begin().await?;
        // The commit of the job's reservation follows this one, and flushes it.
        let lock = "select budget, spent, set_config('synchronous_commit', 'off', true) from batches
            where tenant = $1 and name = $2 for no key update";
        let batch: Option<(Json<Budget>, Json<Cost>, String)> =
            sqlx::query_as(lock).bind(tenant).bind(name).fetch_optional(&mut *transaction).await?;
        let Some((Json(budget), Json(spent), _)) = batch else { return Ok(None) };
        let holders = "select job_id, granted, state -> 'ledger' ledger, j.id is null or finished_at is not null has_ended,
                coalesce(j.epoch = g.epoch and message_id is not null, false) is_held
            from batch_grants g left join lateral (select * from jobs where id = job_id offset 0) j on true
            where g.tenant = $1 and g.batch = $2 and job_id <> $3";
        let holders: Vec<Holder> = sqlx::query_as(holders)
            .bind(tenant)
            .bind(name)
            .bind(lease.job)
            .fetch_all(&mut *transaction)
            .await?;
        let (mut account, mut ended) = (Account { budget, spent, others: vec![] }, Vec::new());
        for Holder { job_id, granted, ledger, has_ended, is_held } in holders {
            match ledger.map(|ledger| ledger.0) {
                Some(ledger) if !has_ended => account.others.push((ledger, is_held.then_some(granted))),
                ledger => {
                    account.spent = account.spent.plus(ledger.map_or(granted, |ledger| ledger.committed()));
                    ended.push(job_id);
                }
            }
        }
        let (admission, grant) = share(&account);
        let statement = "with closed as (delete from batch_grants where job_id = any ($3)),
                counted as (update batches set spent = $4::json where tenant = $1 and name = $2 and cardinality($3) > 0)
            insert into batch_grants as old select id, $1, $2, epoch, $7::json from jobs where id = $5 and epoch = $6
            on conflict (job_id) do update set epoch = excluded.epoch, granted = excluded.granted";
        let store = sqlx::query(statement).bind(tenant).bind(name).bind(ended).bind(Json(account.spent));
        store.bind(lease.job).bind(lease.epoch).bind(Json(grant.cost)).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Some((admission, grant)))
    }
}

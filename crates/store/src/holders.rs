//! Tells a worker that has died from one that is slow. Postgres drops a dead one's lock with its connection.

use std::sync::LazyLock;

use uuid::Uuid;

use crate::{Result, Store};

/// Any number that no other program on the database is likely to lock.
const LOCK_CLASS: i32 = 0x696e_7175;

/// This process's number. The last bits of such a UUID are random.
pub(crate) static HOLDER: LazyLock<i32> = LazyLock::new(|| (Uuid::now_v7().as_u128() as u32 >> 1) as i32);

/// For the connection on which leases are renewed.
pub(crate) fn take_lock() -> String {
    format!("select pg_advisory_lock_shared({LOCK_CLASS}, {})", *HOLDER)
}

impl Store {
    /// The processes that have jobs, and are not connected.
    pub async fn absent_holders(&self) -> Result<Vec<i32>> {
        let statement = "select holder from (select distinct holder from jobs where message_id is not null and holder is not null) held
            where not exists (
                select from pg_locks where locktype = 'advisory' and (classid, objid, objsubid) = ($1::oid, holder::oid, 2))";
        Ok(sqlx::query_scalar(statement).bind(LOCK_CLASS).fetch_all(&self.lease_pool).await?)
    }

    /// Ends their leases now. A job that is locked is being claimed or written, and is left as it is.
    pub async fn expire_leases_of(&self, holders: &[i32]) -> Result<()> {
        let statement = "with freed as (
                update jobs set holder = null where id = any (array(
                    select id from jobs where message_id is not null and holder = any ($1) for no key update skip locked))
                returning queue, message_id
            )
            select pg_notify('inquiro_queue', '') from freed, pgmq.set_vt(queue, message_id, 0)";
        sqlx::query(statement).bind(holders).execute(&self.pool).await?;
        Ok(())
    }
}

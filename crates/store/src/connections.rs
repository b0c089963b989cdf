//! A node's connections to Postgres: how many, with which settings, and through which poolers.

use std::collections::HashSet;
use std::time::Duration;

use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool, Row};

use crate::{Address, Result, StoreError};

pub const DEFAULT_CONNECTIONS: u32 = 17;
pub const MIN_CONNECTIONS: u32 = 6;
pub(crate) const CONNECTION_WAIT: Duration = Duration::from_secs(5);
/// A node that freezes inside a transaction must not hold its locks for long. Compiling a statement never pays here.
pub(crate) const SESSION: &str = "set idle_in_transaction_session_timeout = '10s'; set jit = off";
/// Their statements are each planned once, and so must use the keys even while the tables are still small.
pub(crate) const WRITERS_SESSION: &str = "set jit = off; set plan_cache_mode = force_generic_plan; set enable_seqscan = off; \
    set enable_hashjoin = off; set enable_mergejoin = off; set enable_bitmapscan = off; set enable_material = off";

/// How a node's connections are divided, beside the one for leases.
pub(crate) struct Shares {
    /// While one statement waits for the disk, the next can be at work.
    pub writers: u32,
    pub intake: u32,
    pub general: u32,
}

impl Shares {
    pub fn of(connections: u32) -> Self {
        let all = connections.max(MIN_CONNECTIONS);
        let (writers, intake) = (if all < 10 { 1 } else { 2 }, all / 4);
        Self { writers, intake, general: all - 1 - writers - intake }
    }
}

/// PgBouncer refuses a client that sends this parameter.
fn plain(address: &Address) -> Address {
    address.clone().extra_float_digits(None)
}

/// A connection that has a server process to itself. Through a pooler in transaction mode, either it would not keep
/// its process, or it would share it with the next connection. That is found out before anything is set, locked or prepared.
pub(crate) async fn own_session(address: &Address) -> Result<PgConnection> {
    let address = plain(address);
    let mut pair = [PgConnection::connect_with(&address).await?, PgConnection::connect_with(&address).await?];
    let mut processes: [HashSet<i32>; 2] = Default::default();
    for turn in [0, 0, 1, 0, 1, 1] {
        let row = sqlx::raw_sql("select pg_backend_pid()").fetch_one(&mut pair[turn]).await?;
        processes[turn].insert(row.try_get(0)?);
    }
    let [own, other] = pair;
    other.close().await?;
    let are_own = processes.iter().all(|seen| seen.len() == 1) && processes[0] != processes[1];
    are_own.then_some(own).ok_or(StoreError::TransactionPooler)
}

pub(crate) fn pool(address: &Address, connections: u32, session: impl Into<String>) -> PgPool {
    let session: String = session.into();
    PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(CONNECTION_WAIT)
        .test_before_acquire(false)
        // Only a connection that has been idle is worth a round trip to check.
        .before_acquire(|connection, about| {
            Box::pin(async move { Ok(about.idle_for.as_millis() < 200 || connection.ping().await.is_ok()) })
        })
        .after_connect(move |connection, _| {
            let session = AssertSqlSafe(session.clone());
            Box::pin(async move { sqlx::raw_sql(session).execute(connection).await.map(drop) })
        })
        .connect_lazy_with(plain(address))
}

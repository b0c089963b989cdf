//! Keeps everything in Postgres, which it starts if the user has none.
//!
//! Internal to inquiro, with no stable API. It guards and persists, and decides nothing.

pub mod accept;
pub mod batches;
pub mod cluster;
pub mod collections;
pub mod commit;
pub mod documents;
mod erase;
pub mod jobs;
pub mod keys;
pub mod messages;
pub mod pages;
pub mod queue;
pub mod reads;
pub mod signals;
mod step;
pub mod texts;
pub mod upload;
pub mod webhooks;

use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, PgConnection, PgPool};
use tokio::sync::Semaphore;
use tokio::time::timeout;

pub use sqlx::postgres::PgConnectOptions as Address;

const POOL_CONNECTIONS: u32 = 10;
const INTAKE_CONNECTIONS: u32 = 4;
const CONNECTION_WAIT: Duration = Duration::from_secs(5);
const TURNS_AT_ONCE: usize = 64;
/// A node that freezes inside a transaction must not hold its locks for long. Compiling a statement never pays here.
const SESSION: &str = "set idle_in_transaction_session_timeout = '10s'; set jit = off";
/// Their statements are each planned once, and so must use the keys even while the tables are still small.
const WRITERS_SESSION: &str = "set jit = off; set plan_cache_mode = force_generic_plan; set enable_seqscan = off; \
    set enable_hashjoin = off; set enable_mergejoin = off; set enable_bitmapscan = off; set enable_material = off";
/// Any number that no other program on the database is likely to lock.
const SET_UP_LOCK: i64 = 0x696e_7175_6972_6f00;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed")]
    Database(#[from] sqlx::Error),
    #[error("could not migrate the database")]
    Migrate(#[from] sqlx::migrate::MigrateError),
    #[error("could not set up the queues")]
    Queue(#[from] pgmq::PgmqError),
    #[error("a stored job cannot be read: {0}")]
    Unreadable(String),
    #[error("the write was interrupted")]
    Interrupted,
}

impl StoreError {
    /// Whether the same statement may work later, as after a restart of Postgres.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Database(sqlx::Error::Database(error)) => {
                let passing = ["08", "25", "40", "53", "55", "57", "58"];
                error.code().is_some_and(|code| passing.iter().any(|class| code.starts_with(class)))
            }
            Self::Database(error) => !matches!(
                error,
                sqlx::Error::Decode(_)
                    | sqlx::Error::ColumnDecode { .. }
                    | sqlx::Error::Encode(_)
                    | sqlx::Error::RowNotFound
            ),
            Self::Interrupted => true,
            Self::Migrate(_) | Self::Queue(_) | Self::Unreadable(_) => false,
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// Leases are renewed on a connection of their own, so that a busy pool cannot let them lapse.
    lease_pool: PgPool,
    /// For the one statement that stores most new jobs.
    intake_pool: PgPool,
    turns: Arc<Semaphore>,
    pub signals: Arc<signals::Signals>,
    steps: tokio::sync::mpsc::UnboundedSender<commit::Waiting>,
}

impl Store {
    /// Connects and migrates. Any number of nodes may do so at the same moment.
    pub async fn open(address: Address) -> Result<Self> {
        let mut connection = PgConnection::connect_with(&address).await?;
        sqlx::query("select pg_advisory_lock($1)").bind(SET_UP_LOCK).execute(&mut connection).await?;
        let store = Self {
            pool: pool(&address, POOL_CONNECTIONS, SESSION),
            lease_pool: pool(&address, 1, SESSION),
            intake_pool: pool(&address, INTAKE_CONNECTIONS, WRITERS_SESSION),
            steps: commit::start_writers(pool(&address, commit::WRITERS as u32, WRITERS_SESSION)),
            turns: Arc::new(Semaphore::new(TURNS_AT_ONCE)),
            signals: Arc::default(),
        };
        // First, since a migration may send messages.
        messages::install(&store.pool).await?;
        sqlx::migrate!("./migrations").run(&mut connection).await?;
        connection.close().await?;
        Ok(store)
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("select 1").execute(&self.pool).await?;
        Ok(())
    }

    /// For statements that come in crowds. Each would hold 13 KB or more while it waited for a connection.
    async fn in_turn<T, F: Future<Output = Result<T>>>(&self, statement: impl FnOnce() -> F) -> Result<T> {
        let _turn =
            timeout(CONNECTION_WAIT, self.turns.acquire()).await.or(Err(sqlx::Error::PoolTimedOut))?;
        Box::pin(statement()).await
    }
}

fn pool(address: &Address, connections: u32, session: &'static str) -> PgPool {
    PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(CONNECTION_WAIT)
        .test_before_acquire(false)
        // Only a connection that has been idle is worth a round trip to check.
        .before_acquire(|connection, about| {
            Box::pin(async move { Ok(about.idle_for.as_millis() < 200 || connection.ping().await.is_ok()) })
        })
        .after_connect(move |connection, _| {
            Box::pin(async move { sqlx::raw_sql(session).execute(connection).await.map(drop) })
        })
        .connect_lazy_with(address.clone())
}

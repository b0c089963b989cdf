//! Keeps everything in Postgres, which it starts if the user has none.
//!
//! Internal to inquiro, with no stable API. It guards and persists, and decides nothing.

pub mod accept;
pub mod batch_budgets;
pub mod batches;
pub mod cluster;
pub mod collections;
pub mod commit;
mod connections;
pub mod documents;
mod erase;
mod holders;
pub mod jobs;
pub mod keys;
pub mod messages;
pub mod pages;
pub mod queue;
pub mod reads;
mod remains;
pub mod schedules;
mod schema;
pub mod sessions;
pub mod shares;
pub mod signals;
mod step;
pub mod sync_items;
pub mod syncs;
pub mod texts;
pub mod upload;
pub mod webhooks;

use std::sync::Arc;

use sqlx::PgPool;
use tokio::sync::Semaphore;
use tokio::time::timeout;

pub use connections::{DEFAULT_CONNECTIONS, MIN_CONNECTIONS};
pub use schema::migrate;
pub use sqlx::postgres::PgConnectOptions as Address;

use connections::{CONNECTION_WAIT, SESSION, Shares, WRITERS_SESSION, pool};

const TURNS_AT_ONCE: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed")]
    Database(#[from] sqlx::Error),
    #[error("could not migrate the database")]
    Migrate(#[from] sqlx::migrate::MigrateError),
    #[error("could not set up the queues")]
    Queue(#[from] pgmq::PgmqError),
    #[error(
        "the pgmq extension is at version {0}, which lacks a function that is needed; run `alter extension pgmq update`"
    )]
    OldPgmq(String),
    #[error("a later version of inquiro has migrated this database (migration {0}); upgrade this one")]
    Newer(i64),
    #[error(
        "this role may not set up the database; run `inquiro migrate --grant ROLE` as the database's owner"
    )]
    NotOwner(#[source] Box<StoreError>),
    #[error(
        "the connection goes through a pooler in transaction mode, where locks and settings would reach other clients; use session mode, or connect directly"
    )]
    TransactionPooler,
    #[error("a stored job cannot be read: {0}")]
    Unreadable(String),
    #[error("a temporary file cannot be read")]
    Spool(#[from] std::io::Error),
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
            _ => false,
        }
    }

    pub fn is_disk_full(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.code().is_some_and(|code| code == "53100"))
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
    /// Connects, and migrates if that is needed.
    pub async fn open(address: Address, connections: u32) -> Result<Self> {
        migrate(&address, None).await?;
        let Shares { writers, intake, general } = Shares::of(connections);
        Ok(Self {
            pool: pool(&address, general, SESSION),
            lease_pool: pool(&address, 1, format!("{SESSION}; {}", holders::take_lock())),
            intake_pool: pool(&address, intake, WRITERS_SESSION),
            steps: commit::start_writers(pool(&address, writers, WRITERS_SESSION), writers as usize),
            turns: Arc::new(Semaphore::new(TURNS_AT_ONCE)),
            signals: Arc::default(),
        })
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

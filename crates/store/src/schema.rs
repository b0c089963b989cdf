//! Makes the tables and queues, and brings them up to date. Where they are, it needs no right but to read.

use sqlx::migrate::Migrator;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool};

use crate::connections::{self, SESSION};
use crate::{Address, Result, StoreError, messages};

static MIGRATIONS: Migrator = sqlx::migrate!("./migrations");
/// Any number that no other program on the database is likely to lock.
const SET_UP_LOCK: i64 = 0x696e_7175_6972_6f00;

/// Any number of nodes may do so at the same moment. `role` is given what a node needs.
pub async fn migrate(address: &Address, role: Option<&str>) -> Result<()> {
    let mut connection = connections::own_session(address).await?;
    sqlx::query("select pg_advisory_lock($1)").bind(SET_UP_LOCK).execute(&mut connection).await?;
    let pool = connections::pool(address, 1, SESSION);
    let updated = update(&mut connection, &pool).await;
    pool.close().await;
    updated
        .map_err(|error| if lacks_a_right(&error) { StoreError::NotOwner(Box::new(error)) } else { error })?;
    if let Some(role) = role {
        grant(&mut connection, role).await?;
    }
    Ok(connection.close().await?)
}

async fn update(connection: &mut PgConnection, pool: &PgPool) -> Result<()> {
    // First, since a migration may send messages.
    messages::install(pool).await?;
    let applied =
        sqlx::query_as("select version, checksum from _sqlx_migrations where success order by version");
    let applied: Vec<(i64, Vec<u8>)> = applied.fetch_all(pool).await.unwrap_or_default();
    let own = || MIGRATIONS.iter().map(|migration| (migration.version, migration.checksum.to_vec()));
    if let Some((version, _)) = applied.get(own().count()) {
        return Err(StoreError::Newer(*version));
    }
    // Even with nothing to do, the migrator needs the right to create a table.
    if !own().eq(applied) {
        MIGRATIONS.run(connection).await?;
    }
    Ok(())
}

fn lacks_a_right(error: &StoreError) -> bool {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.any(|cause| {
        let refusal = cause.downcast_ref::<sqlx::Error>().and_then(sqlx::Error::as_database_error);
        refusal.and_then(|refusal| refusal.code()).is_some_and(|code| code == "42501")
    })
}

async fn grant(connection: &mut PgConnection, role: &str) -> Result<()> {
    let statements = sqlx::query_scalar(include_str!("../sql/grants.sql")).bind(role).bind(messages::QUEUES);
    let statements: String = statements.fetch_one(&mut *connection).await?;
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(connection).await?;
    Ok(())
}

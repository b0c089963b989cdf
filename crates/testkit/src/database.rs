use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use inquiro_store::cluster::Cluster;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

/// An empty database of its own, in a private cluster that all tests share and the last one stops.
pub struct Database {
    name: String,
    cluster: Arc<Cluster>,
}

impl Database {
    pub async fn create() -> Self {
        let folder =
            std::env::temp_dir().join(format!("inquiro-tests-{}", rustix::process::geteuid().as_raw()));
        Self::in_cluster(&folder).await
    }

    pub async fn in_cluster(folder: &Path) -> Self {
        let download_url = Some(inquiro_store::cluster::DEFAULT_DOWNLOAD_URL);
        let cluster = Cluster::open(folder, download_url).await.unwrap_or_else(|error| panic!("{error}"));
        let name = format!("test_{}", uuid::Uuid::now_v7().simple());
        execute(&cluster.url("postgres"), format!("create database {name}")).await;
        Self { name, cluster: Arc::new(cluster) }
    }

    pub fn url(&self) -> String {
        self.cluster.url(&self.name)
    }

    pub async fn listen(&self, channel: &str) -> sqlx::postgres::PgListener {
        let mut listener = sqlx::postgres::PgListener::connect(&self.url()).await.unwrap();
        listener.listen(channel).await.unwrap();
        listener
    }

    pub async fn execute(&self, statements: &str) {
        execute(&self.url(), statements.to_owned()).await;
    }

    /// Another session holds the locks of `select {what}` for as long as `meanwhile` runs.
    pub async fn while_locked<T>(&self, what: &str, meanwhile: impl Future<Output = T>) -> T {
        let mut connection = PgConnection::connect(&self.url()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("begin; select {what}"))).execute(&mut connection).await.unwrap();
        let outcome = meanwhile.await;
        connection.close().await.unwrap();
        outcome
    }

    /// Selects `what` for each other session on this database that meets `condition`.
    pub async fn sessions(&self, what: &str, condition: &str) -> Vec<serde_json::Value> {
        let others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
        self.rows(&format!("select {what} {others} and ({condition})")).await
    }

    /// Only for a cluster that no other test shares.
    pub async fn interrupt(&self, downtime: Duration) {
        let cluster = self.cluster.clone();
        tokio::task::spawn_blocking(move || cluster.interrupt(downtime).unwrap()).await.unwrap();
    }

    /// Starts its server, if that has stopped.
    pub async fn revive(&self) -> bool {
        let cluster = self.cluster.clone();
        tokio::task::spawn_blocking(move || cluster.revive().is_ok()).await.unwrap()
    }

    /// Every row of every table, as text.
    pub async fn everything(&self) -> String {
        let tables = "select schemaname || '.' || tablename name from pg_tables where schemaname in ('public', 'pgmq')";
        let selects: Vec<String> = self
            .rows(tables)
            .await
            .iter()
            .map(|table| format!("select t::text from {} t", table["name"].as_str().unwrap()))
            .collect();
        format!("{:?}", self.rows(&selects.join(" union all ")).await)
    }

    /// The rows of a query, as JSON objects.
    pub async fn rows(&self, query: &str) -> Vec<serde_json::Value> {
        let mut connection = PgConnection::connect(&self.url()).await.unwrap();
        let query = AssertSqlSafe(format!("select to_jsonb(row) from ({query}) row"));
        sqlx::query_scalar(query).fetch_all(&mut connection).await.unwrap()
    }
}

async fn execute(url: &str, statements: String) {
    let mut connection = PgConnection::connect(url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await.unwrap();
}

impl Drop for Database {
    fn drop(&mut self) {
        let (url, statement) =
            (self.cluster.url("postgres"), format!("drop database {} with (force)", self.name));
        // A runtime cannot be waited for from inside another, so this one gets a thread.
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let _ = std::thread::spawn(move || runtime().block_on(execute(&url, statement))).join();
    }
}

//! What the tests run against: real Postgres, the real binary, and mock servers on loopback.
//!
//! Internal to inquiro, with no stable API. It is never part of the binary.

mod collector;
mod database;
mod encoders;
mod files;
mod model;
mod process;
mod web;

use std::time::{Duration, Instant};

use tokio::task::AbortHandle;

pub use collector::{Collector, SeenSpan};
pub use database::Database;
pub use encoders::encoder_file;
pub use files::{docx, gzip_bomb, pdf, pdf_of, pdf_table, scanned_page, text_at, zip};
pub use model::{Answer, Gate, ModelServer, Prompt};
pub use process::{Output, Reply, Service, Signal, Site};
pub use web::{Wikipedia, json_reply};

/// Only a hung test ever waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// An HTTP server on a free loopback port, until it is dropped.
pub struct Mock {
    pub url: String,
    task: AbortHandle,
}

impl Mock {
    pub async fn serve(router: axum::Router) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        Self { url, task: tokio::spawn(axum::serve(listener, router).into_future()).abort_handle() }
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Looks again and again until `probe` gives something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

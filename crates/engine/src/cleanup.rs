//! Erases what is due: old jobs, expired pages, links and sessions, and removed documents once no job needs them.

use std::time::Duration;

use inquiro_store::StoreError;
use inquiro_text::error_chain;

use crate::Engine;

impl Engine {
    /// Runs until it is dropped. Every node of a service may do so.
    pub(crate) async fn sweep_every(&self, interval: Duration, retention: Option<Duration>) {
        loop {
            if let Err(error) = self.sweep(retention).await
                && !error.is_transient()
            {
                tracing::error!(error = error_chain(&error), "could not erase what is due");
            }
            let next = tokio::time::sleep(interval);
            tokio::pin!(next);
            loop {
                self.clients.indexes.tidy(&self.store).await;
                tokio::select! {
                    () = &mut next => break,
                    () = self.store.signals.erased.notified() => {}
                }
            }
        }
    }

    async fn sweep(&self, retention: Option<Duration>) -> Result<(), StoreError> {
        if let Some(age) = retention {
            self.store.erase_jobs_older_than(age).await?;
        }
        self.store.erase_pages_older_than(self.clients.pages.cache_time).await?;
        self.store.erase_expired_shares().await?;
        self.store.erase_expired_sessions().await?;
        self.store.purge_all(None).await
    }

    /// After a deletion: erases what it has freed, from the database and from this node's indexes.
    pub async fn erase_removed(&self, tenant: &str) -> Result<(), StoreError> {
        self.store.purge_all(Some(tenant)).await?;
        self.clients.indexes.tidy(&self.store).await;
        Ok(())
    }
}

//! Finding the database that the settings name, or starting the private one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use inquiro_store::cluster::Cluster;
use inquiro_store::{Address, Store};
use inquiro_text::error_chain;

use crate::bad_usage;
use crate::settings::Settings;

const WATCH_EVERY: Duration = Duration::from_secs(2);

/// The private cluster runs for as long as it is held.
pub async fn address(settings: &Settings) -> anyhow::Result<(Address, Option<Cluster>)> {
    if let Some(url) = &settings.database_url {
        let address = url.parse().ok().filter(|_| url.starts_with("postgres"));
        return Ok((address.ok_or_else(|| bad_usage("DATABASE_URL is not a postgres:// URL"))?, None));
    }
    let download_url = Some(settings.postgres_download_url.as_str()).filter(|_| !settings.offline);
    let cluster = Cluster::open(&settings.data_dir()?, download_url).await?;
    Ok((cluster.address(), Some(cluster)))
}

pub async fn open_store(settings: &Settings) -> anyhow::Result<(Store, Option<Cluster>)> {
    let (address, cluster) = address(settings).await?;
    let which = if cluster.is_some() { "the private database" } else { "the database at DATABASE_URL" };
    let store = Store::open(address, settings.database_connections).await;
    Ok((store.with_context(|| format!("cannot use {which}"))?, cluster))
}

/// Postgres stops for good when its disk is full, and nobody else would start this one again.
pub async fn keep_running(cluster: Arc<Cluster>) {
    let mut is_down = false;
    loop {
        tokio::time::sleep(WATCH_EVERY).await;
        if cluster.is_running() {
            continue;
        }
        let own = cluster.clone();
        let Ok(revived) = tokio::task::spawn_blocking(move || own.revive()).await else { return };
        match &revived {
            Ok(()) => tracing::warn!("the private Postgres had stopped, and runs again"),
            Err(_) if is_down => {}
            Err(error) => {
                tracing::error!(error = error_chain(error), "the private Postgres has stopped; trying on")
            }
        }
        is_down = revived.is_err();
    }
}

//! Sets what a collection is synced with, and follows one sync.

use std::time::Duration;

use inquiro_engine::Duty;
use reqwest::Method;
use serde_json::json;

use crate::client::{Client, field};
use crate::progress;
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Arguments {
    collection: String,
    /// A sitemap, a page under which links are followed, or s3://BUCKET/PREFIX [default: the one that it has]
    url: Option<String>,
    /// Take an http or https address for a bucket's
    #[arg(long, requires = "url")]
    s3: bool,
    /// How often a service syncs it again, such as 15m or 6h [default: 1d]
    #[arg(long, value_name = "TIME", requires = "url")]
    every: Option<String>,
    /// A secret in the operator's settings
    #[arg(long, value_name = "NAME", requires = "url")]
    credentials: Option<String>,
    /// Sync it no more, and keep its documents
    #[arg(long, conflicts_with = "url")]
    stop: bool,
}

pub async fn run(arguments: Arguments, client: &Client<'_>) -> anyhow::Result<()> {
    let Arguments { collection, url, s3, every, credentials, stop } = arguments;
    let (route, now) = (["collections", &collection], ["collections", &collection, "sync"]);
    if stop {
        client.send(client.get(&route)).await?;
        return client.send(client.request(Method::PUT, &route).json(&json!({"sync": null}))).await.map(drop);
    }
    let mut is_queued = false;
    if let Some(url) = url {
        let kind = if s3 || url.starts_with("s3://") { "s3" } else { "site" };
        let settings =
            json!({"sync": {"kind": kind, "url": url, "every": every, "credentials": credentials}});
        is_queued = client.json(client.request(Method::PUT, &route).json(&settings)).await?["sync"]["status"]
            == "queued";
    }
    if !is_queued {
        client.send(client.request(Method::POST, &now)).await?;
    }
    let duty = Duty::SyncCollections { only: Some(collection.clone()) };
    let _attending = client.own.map(|node| node.perform(duty).drop_guard());
    let what = format!("Syncing {collection}");
    let progress =
        tracing::info_span!(target: progress::TARGET, "progress", %what, total = 0_u64, done = 0_u64);
    let sync = loop {
        let sync = client.json(client.get(&route)).await?["sync"].take();
        if !["queued", "running"].contains(&field(&sync, "status")) {
            break sync;
        }
        progress.record("total", sync["listed"].as_u64()).record("done", sync["checked"].as_u64());
        tokio::time::sleep(Duration::from_millis(250)).await;
    };
    drop(progress);
    sync["failed"]
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|own| note(format!("warning: {}", field(own, "message"))));
    let [added, changed, removed, failed] =
        ["added", "changed", "removed", "failures"].map(|count| &sync[count]);
    note(format!("{collection}: {added} added, {changed} changed, {removed} removed, {failed} failed"));
    anyhow::ensure!(sync["error"].is_null(), "{}", field(&sync["error"], "message"));
    Ok(())
}

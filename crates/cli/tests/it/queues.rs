//! What is left to pgmq.

use inquiro_store::messages::PGMQ_VERSION;
use inquiro_testkit::{Site, eventually};
use serde_json::json;

use crate::BINARY;

#[tokio::test]
async fn an_older_pgmq_is_upgraded_when_a_node_starts() {
    let site = Site::new(BINARY).await;
    let versions =
        async || site.database().rows("select version from pgmq.__pgmq_migrations order by run_at").await;
    site.succeed(&["keys", "list"]).await;
    assert_eq!(versions().await, [json!({"version": PGMQ_VERSION})]);
    let downgrade = "update pgmq.__pgmq_migrations set version = '1.12.0';
        drop function pgmq.create_partitioned;
        alter type pgmq.metrics_result drop attribute default_partition_length";
    site.database().execute(downgrade).await;
    site.succeed(&["keys", "list"]).await;
    assert_eq!(versions().await.last(), Some(&json!({"version": PGMQ_VERSION})));
}

#[tokio::test]
async fn a_message_that_is_not_ours_is_archived() {
    let site = Site::new(BINARY).await;
    let _node = site.serve().await;
    for queue in ["inquiro_shared", "inquiro_webhooks"] {
        site.database()
            .execute(&format!("select pgmq.send('{queue}', jsonb_build_object('order', 7))"))
            .await;
        let archive = format!("select message from pgmq.a_{queue}");
        let archived = eventually("the archive", async || site.database().rows(&archive).await.pop()).await;
        assert_eq!(archived["message"], json!({"order": 7}));
    }
}

#[tokio::test]
async fn a_node_that_accepts_a_job_and_cannot_run_it_tells_the_workers() {
    let site = Site::new(BINARY).await;
    let api = site.serve_as("api").await;
    api.collect("facts", &crate::FACTS).await;
    let mut listener = site.database().listen("inquiro_queue").await;
    api.submit(crate::diamond()).await;
    tokio::time::timeout(std::time::Duration::from_secs(60), listener.recv()).await.unwrap().unwrap();
}

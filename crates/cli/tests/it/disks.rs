//! Disks that cannot be written, and rows that cannot be read.

use inquiro_testkit::{Answer, ModelServer, Site, eventually};
use serde_json::json;

use crate::{BINARY, FACTS, diamond, each, lab, planned, text};

#[tokio::test]
async fn a_node_that_cannot_write_its_index_says_so_and_leaves_its_jobs_to_a_peer_until_it_can() {
    let (mut site, model) = (Site::new(BINARY).await, ModelServer::start(|_| Answer::Careful).await);
    // A file in the folder's place stops root too.
    site.use_model(&model).set("INQUIRO_OUTAGE_SECONDS", 600).write("data dir/index", "");
    let sick = site.serve().await;
    sick.collect("facts", &FACTS).await;
    let id = sick.submit(diamond()).await;
    let waiting = eventually("its hand-over", async || {
        sick.read(&id, "").await["waiting"]["code"].as_str().map(str::to_owned)
    });
    assert_eq!(waiting.await, "index_unwritable");
    sick.send("GET", "/readyz").await.assert_problem(503, "INQUIRO_DATA_DIR");
    let search = json!({"query": "tower", "collections": ["facts"]});
    sick.post("/v1/search", &search).await.assert_problem(503, "index cannot be written");

    let other_folder = site.path().join("other");
    let peer = site.set("INQUIRO_DATA_DIR", other_folder.display()).serve_as("worker").await;
    assert_eq!(sick.completed(&id).await["coverage"], 1.0);
    drop(peer);
    std::fs::remove_file(site.path().join("data dir/index")).unwrap();
    eventually("its recovery", async || (sick.send("GET", "/readyz").await.status == 200).then_some(()))
        .await;
    assert_eq!(sick.research(diamond()).await["coverage"], 1.0);
}

#[tokio::test]
async fn the_private_postgres_is_started_again_when_it_has_stopped() {
    let site = Site::without_database(BINARY).await;
    let mut service = site.serve().await;
    service.collect("facts", &FACTS).await;
    let pid_file =
        std::fs::read_to_string(site.path().join("data dir/postgres/data/postmaster.pid")).unwrap();
    let stop = std::process::Command::new("sh")
        .args(["-c", "kill -QUIT $0", pid_file.lines().next().unwrap()])
        .status();
    assert!(stop.unwrap().success());
    service.logged_after("had stopped, and").await;
    let read =
        async || Some(service.send("GET", "/v1/collections/facts").await).filter(|reply| reply.status == 200);
    assert_eq!(eventually("the database", read).await.json["documents"], FACTS.len());
    assert_eq!(service.stop(inquiro_testkit::Signal::TERM).await, Some(0));
}

#[tokio::test]
async fn a_stored_job_that_cannot_be_read_is_listed_and_can_be_cancelled_and_a_worker_fails_it() {
    let lab = lab(|_| Answer::Careful).await;
    let (service, mut ids) = (&lab.service, Vec::new());
    for damage in [
        "state = '{\"status\": 7}'",
        "request = '[]'",
        "plan = '{\"version\": \"x\"}'",
        "setup = '{\"hosts\": 1}'",
    ] {
        let [cancelled, run] =
            [(); 2].map(|()| service.submit(planned(&[("a", "tower")], json!({"approval": "required"}))));
        let (cancelled, run) = (cancelled.await, run.await);
        let spoil = format!(
            "update jobs set {damage} where id in ('{cancelled}', '{run}'); update jobs set status = 'queued' where id = '{run}'"
        );
        lab.site.database().execute(&spoil).await;
        service
            .send("POST", &format!("/v1/jobs/{cancelled}/approve"))
            .await
            .assert_problem(409, "cannot be read");
        assert_eq!(
            service.send("POST", &format!("/v1/jobs/{cancelled}/cancel")).await.ok()["status"],
            "cancelled"
        );
        let failed = eventually("its end", async || {
            Some(service.read(&run, "").await).filter(|job| job["status"] == "failed")
        })
        .await;
        assert!(text(&failed["error"]["message"]).contains("cannot be read"), "{failed}");
        ids.extend([cancelled, run]);
    }
    ids.reverse();
    assert_eq!(each(&service.send("GET", "/v1/jobs").await.ok()["items"], "id"), json!(ids));
}

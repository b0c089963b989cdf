//! The files in `examples/`, run as its README says.

use inquiro_testkit::Site;

use crate::BINARY;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

async fn checkout() -> Site {
    let site = Site::new(BINARY).await;
    std::os::unix::fs::symlink(format!("{ROOT}/examples"), site.path().join("examples")).unwrap();
    site
}

#[tokio::test]
async fn each_request_gives_its_report_with_no_model() {
    let site = checkout().await;
    for (name, expected) in [
        ("critic", "Northby Yard"),
        ("replan", "no dry dock"),
        ("for-each", "**Answer:** 127"),
        ("group", "opened in 1921"),
        ("compute", "**Answer:** 2"),
        ("incremental", "Northby Yard"),
        ("comparison", "| not found |"),
    ] {
        let report = site
            .succeed(&["ask", "--request", &format!("examples/{name}.json"), "--docs", "examples/notes"])
            .await
            .stdout;
        assert!(report.contains(expected), "{name}: {report}");
    }
    let batch = [
        "batch",
        "submit",
        "examples/ferries.csv",
        "--name",
        "ferries",
        "--schema",
        "examples/schema.json",
        "--docs",
        "examples/notes",
        "--wait",
    ];
    assert!(site.succeed(&batch).await.stdout.contains(",62,found,ferries.md"));
}

#[tokio::test]
async fn a_command_waits_for_approval_from_another() {
    let site = checkout().await;
    let mut ask = site.spawn(&["ask", "--request", "examples/approval.json", "--docs", "examples/notes"]);
    let id = ask.logged_after("inquiro jobs approve ").await;
    assert!(ask.log().contains("[ ] alder_built: Where was the Alder built?"), "{}", ask.log());
    site.succeed(&["jobs", "approve", &id, "--version", "1"]).await;
    assert_eq!(ask.exit_code().await, Some(0));
}

#[tokio::test]
async fn the_script_steers_reruns_and_compares() {
    let mut site = checkout().await;
    let programs = std::path::Path::new(BINARY).parent().unwrap().display();
    site.set("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    let printed = site.succeed_with("examples/steer-and-rerun.sh").await.stdout;
    assert!(printed.split_once("\"claims\"").unwrap().1.contains("opened in 1921"), "{printed}");
}

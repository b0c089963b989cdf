//! Many jobs from one file.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use inquiro_testkit::{Answer, Gate, Site, eventually, json_reply};
use serde_json::json;

use crate::{BINARY, lab};

const SCHEMA: &str = r#"{"type": "object", "properties": {"motto": {"type": "string"}}}"#;

#[tokio::test]
async fn a_batch_is_submitted_once_cancelled_retried_and_exported_as_inert_text() {
    let (gate, is_broken) = (Gate::default(), Arc::new(AtomicBool::new(true)));
    let (held, broken) = (gate.clone(), is_broken.clone());
    let mut lab = lab(move |prompt| match () {
        () if prompt.researches("Alder") && broken.load(Ordering::SeqCst) => {
            Answer::Http(json_reply(400, json!({"error": "no"})))
        }
        () if prompt.researches("Birch") => Answer::After(held.clone()),
        () => Answer::Careful,
    })
    .await;
    let facts = [
        "The motto of Alder is =HYPERLINK(evil).",
        "The motto of Birch is onward, Østby.",
        "The motto of Cedar is calm.",
    ];
    lab.service.collect("facts", &facts).await;
    let site = lab.site.set("INQUIRO_URL", &lab.service.url);
    site.write("schema.json", SCHEMA);
    site.write(
        "yards.csv",
        "\u{feff}Yard name;status\r\nAlder;@risk\r\nBirch;-5\r\n;\r\nCedar;\r\nRowan;\r\n",
    );
    let submit = [
        "batch",
        "submit",
        "yards.csv",
        "--name",
        "q3",
        "--schema",
        "schema.json",
        "--collection",
        "facts",
        "--query",
    ];
    let misspelt = site.run(&[&submit[..], &["{Yard}"]].concat()).await;
    assert!(
        misspelt.code == Some(2) && misspelt.stderr.contains("row 2: there is no column `Yard`"),
        "{}",
        misspelt.stderr
    );
    for _ in 0..2 {
        site.succeed(&[&submit[..], &["{yard name}"]].concat()).await;
    }
    let batch = async || lab.service.send("GET", "/v1/batches/q3").await.ok();
    eventually("three jobs", async || {
        let counts = batch().await["counts"].take();
        (counts["completed"] == 2 && counts["failed"] == 1).then_some(())
    })
    .await;
    site.succeed(&["batch", "cancel", "q3"]).await;
    assert_eq!([&batch().await["total"], &batch().await["counts"]["cancelled"]], [4, 1]);

    is_broken.store(false, Ordering::SeqCst);
    gate.open();
    tokio::join!(site.succeed(&["batch", "retry", "q3"]), site.succeed(&["batch", "retry", "q3"]));
    assert!(site.succeed(&["batch", "watch", "q3"]).await.stderr.ends_with("4 completed\n"));
    let csv = site.succeed(&["batch", "export", "q3"]).await.stdout;
    let without_ids = |line: &str| {
        line.split(',')
            .enumerate()
            .filter(|(at, _)| *at != 3)
            .map(|(_, cell)| cell)
            .collect::<Vec<_>>()
            .join(",")
    };
    assert_eq!(
        Vec::from_iter(csv.lines().map(without_ids)),
        [
            "\u{feff}Yard name,status_2,query,status,error,answer,motto,motto_status,motto_sources,motto_quotes",
            "Alder,'@risk,Alder,completed,,,'=HYPERLINK(evil),found,0,0: “The motto of Alder is =HYPERLINK(evil).”",
            "Birch,-5,Birch,completed,,,\"onward, Østby\",found,1,\"1: “The motto of Birch is onward, Østby.”\"",
            "Cedar,,Cedar,completed,,,calm,found,2,2: “The motto of Cedar is calm.”",
            "Rowan,,Rowan,completed,,,,not_found,,",
        ]
    );
}

#[tokio::test]
async fn a_batch_runs_with_no_service() {
    let site = Site::new(BINARY).await;
    site.write("notes/a.md", "The motto of Alder is Onward Ho.");
    site.write("schema.json", SCHEMA);
    site.write("rows.jsonl", "{\"query\": \"Alder\", \"n\": 1}\n\n{\"query\": \"Alder\", \"n\": 1}\n");
    let output = site
        .succeed(&[
            "batch",
            "submit",
            "rows.jsonl",
            "--name",
            "b",
            "--schema",
            "schema.json",
            "--docs",
            "notes",
            "--wait",
        ])
        .await;
    assert_eq!(output.stdout.matches("Onward Ho,found,a.md").count(), 2, "{}", output.stdout);
}

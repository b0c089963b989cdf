//! `inquiro eval`, following names between passages, and the local encoders.

use axum::extract::Path;
use inquiro_testkit::{Mock, Site, encoder_file};
use serde_json::{Value, json};

use crate::{BINARY, each};

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\r\n")).collect()
}

/// The line of a measure, as its words.
fn row(table: &str, measure: &str) -> String {
    let line = table.lines().find_map(|line| line.strip_prefix(measure)).unwrap_or_else(|| panic!("{table}"));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn eval_scores_resumes_and_compares() {
    let model =
        inquiro_testkit::ModelServer::start(|prompt| match (prompt.form.as_str(), prompt.careful_reply()) {
            ("report", reply) => inquiro_testkit::Answer::Json(
                json!({"sections": reply["sections"], "answer": "the Ilse Varn."}),
            ),
            _ => inquiro_testkit::Answer::Careful,
        })
        .await;
    let mut site = Site::new(BINARY).await;
    let corpus = crate::FACTS
        .iter()
        .enumerate()
        .map(|(id, text)| json!({"id": id.to_string(), "title": "Notes", "text": text}));
    site.write("corpus.jsonl", lines(&corpus.collect::<Vec<_>>()));
    let steps =
        |last: &str| json!([{"question": "What is the tower?"}, {"question": last, "depends_on": [1]}]);
    let questions = [
        json!({"question": "a", "answer": "x", "answer_aliases": ["Ilse Varn"], "support_ids": ["0", "2"], "decomposition": steps("#1 >> keeper")}),
        json!({"question": "b", "answer": "Varn family", "support_ids": ["2", "gone"], "decomposition": steps("#1 >> keeper")}),
        json!({"question": "c", "answerable": false, "decomposition": steps("#1 >> ghost")}),
    ];
    site.write("set.jsonl", lines(&questions));
    let command =
        ["eval", "set.jsonl", "--corpus", "corpus.jsonl", "--results", "gold.jsonl", "--gold-plans"];
    site.use_model(&model).succeed(&[&command[..], &["--limit", "1"]].concat()).await;
    let table = site.succeed(&command).await.stdout;
    assert_eq!(site.database().rows("select 1 from jobs").await.len(), 3);
    assert_eq!(row(&table, "recall@5"), "2 75.0 19.8 to 97.3");
    assert!(
        row(&table, "answer F1").starts_with("2 75.0") && row(&table, "exact match").starts_with("2 50.0"),
        "{table}"
    );
    assert!(row(&table, "unanswerable, declined").starts_with("1 100.0"), "{table}");

    assert!(site.run(&command[..6]).await.stderr.contains("other options"));
    let compared = site.succeed(&[&command[..4], &["--baseline", "gold.jsonl"]].concat()).await.stdout;
    assert!(row(&compared, "answer F1").ends_with("-75.0 ± 49.0 (n=2)"), "{compared}");
}

#[tokio::test]
async fn builtin_follows_a_name_to_the_passage_that_answers() {
    let site = Site::new(BINARY).await;
    site.write("files/Skarn Tower.txt", "The Skarn Tower was designed by Mara Quill.");
    site.write("files/Mara Quill.txt", "She liked boats. She was born in the town of Eastwick.");
    site.write("files/Piet Haas.txt", "Piet Haas designed a tower. He was born in the town of Northby.");
    site.write("files/Weather.txt", "It rains.");
    let output = site
        .succeed(&[
            "ask",
            "In which town was the person who designed the Skarn Tower born?",
            "--docs",
            "files",
            "--json",
        ])
        .await;
    let claims = each(&output.stdout.parse::<Value>().unwrap()["claims"], "text").to_string();
    assert!(
        claims.contains("Mara Quill") && claims.contains("Eastwick") && !claims.contains("Northby"),
        "{claims}"
    );
}

#[tokio::test]
async fn encoders_are_downloaded_once_and_a_job_goes_on_without_them() {
    let ask = ["ask", "Who designed the tower?", "--docs", "tower.txt", "--json"];
    let mut site = Site::new(BINARY).await;
    site.write("tower.txt", "It is old. The tower was designed by Varn in stone.");
    let without = site.set("INQUIRO_ENCODERS", "auto").succeed(&ask).await;
    assert!(without.stderr.contains("goes on without the local encoders"), "{}", without.stderr);
    let report: Value = without.stdout.parse().unwrap();
    assert_eq!(
        json!([report["answer"], each(&report["claims"], "text")]),
        json!([null, ["The tower was designed by Varn in stone."]])
    );

    let serve = async |Path(path): Path<String>| encoder_file(&path, "Varn");
    let hub = Mock::serve(axum::Router::new().route("/{*path}", axum::routing::get(serve))).await;
    let downloading = site.set("INQUIRO_ENCODERS_URL", &hub.url).succeed(&ask).await;
    drop(hub);
    let offline = site.set("INQUIRO_OFFLINE", 1).succeed(&ask).await;
    assert!(
        downloading.stderr.contains("outside hosts: 127.0.0.1")
            && offline.stderr.contains("outside hosts: none")
    );
    for output in [downloading, offline] {
        assert_eq!(output.stdout.parse::<Value>().unwrap()["answer"], "Varn", "{}", output.stderr);
    }
    assert!(
        site.set("INQUIRO_ENCODERS", "nowhere").run(&ask).await.stderr.contains("a folder with both models")
    );
}

#[tokio::test]
async fn eval_runs_a_reports_checks_on_claims() {
    let model = inquiro_testkit::ModelServer::start(|prompt| {
        inquiro_testkit::Answer::Json(json!({"supported": !prompt.user.contains("never"), "relevant": true}))
    })
    .await;
    let mut site = Site::without_database(BINARY).await;
    let claim = |claim| json!({"question": "When did Skarn open?", "claim": claim, "evidence": ["It opened in 1902."]});
    site.write(
        "claims.jsonl",
        lines(&["Skarn opened in 1902.", "It opened in 1920.", "It never opened."].map(claim)),
    );
    for last in [json!([]), json!(["unsupported"])] {
        let output = site.run(&["eval", "claims.jsonl", "--claims", "--results", "out.jsonl"]).await;
        assert_eq!(output.code, Some(0), "{}", output.stderr);
        let written = std::fs::read_to_string(site.path().join("out.jsonl")).unwrap();
        let rows: Vec<Value> = written.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(each(&json!(rows), "accepted"), json!([true, false, last == json!([])]));
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| each(&row["reasons"], "code"))),
            [json!([]), json!(["unsupported_figure"]), last]
        );
        site.use_model(&model);
    }
    assert_eq!(
        site.run(&["eval", "claims.jsonl", "--claims", "--results", "claims.jsonl"]).await.code,
        Some(2)
    );
}

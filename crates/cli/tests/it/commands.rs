//! The command line, and the private Postgres cluster behind it.

use inquiro_testkit::{Answer, Gate, ModelServer, Signal, Site};
use serde_json::{Value, json};

use crate::{BINARY, each};

const LAMP: [&str; 4] = ["ask", "What is the lamp?", "--docs", "notes"];

fn cluster_is_up(site: &Site) -> bool {
    site.path().join("data dir/postgres/data/postmaster.pid").exists()
}

#[tokio::test]
async fn the_first_command_of_the_readme_needs_no_set_up() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let readme = std::fs::read_to_string(format!("{root}/README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ask \"")).unwrap();
    let question = command.strip_suffix("\" --docs docs").unwrap();
    let site = Site::without_database(BINARY).await;
    let output = site.succeed(&["ask", question, "--docs", &format!("{root}/docs")]).await;
    assert!(output.stdout.contains("coverage") && output.stdout.contains("[2]"), "{}", output.stdout);
    assert!(output.stderr.contains("analyst: builtin · outside hosts: none"), "{}", output.stderr);
    assert!(!cluster_is_up(&site));
    assert!(site.succeed(&["jobs", "list"]).await.stdout.contains(question));
}

#[tokio::test]
async fn commands_share_a_cluster_adopt_an_abandoned_one_and_run_only_their_own_jobs() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = ModelServer::start(move |_| Answer::After(held.clone())).await;
    let mut site = Site::without_database(BINARY).await;
    site.write("notes/lamp.md", "The lamp is electric.");
    let mut interrupted = site.use_model(&model).spawn(&LAMP);
    let mut killed = site.spawn(&LAMP);
    gate.holds(2).await;
    let id = interrupted.logged_after("Job ").await;
    assert_eq!(interrupted.stop(Signal::INT).await, Some(130));
    killed.stop(Signal::KILL).await;
    assert!(cluster_is_up(&site));
    assert!(interrupted.log().contains(&format!("inquiro jobs watch {id}")));

    assert!(site.set("INQUIRO_MODEL", "builtin").succeed(&LAMP).await.stdout.contains("builtin analyst"));
    assert!(!cluster_is_up(&site));
    let listed: Value = site.succeed(&["jobs", "list", "--json"]).await.stdout.parse().unwrap();
    assert_eq!(each(&listed["items"], "status"), json!(["completed", "running", "running"]));

    gate.open();
    let report = site.use_model(&model).succeed(&["jobs", "watch", &id]).await.stdout;
    assert!(report.contains("The lamp is electric. [1]") && report.contains("model analyst"), "{report}");
}

#[tokio::test]
async fn bad_usage_names_its_cause_and_creates_nothing() {
    let mut site = Site::new(BINARY).await;
    site.write("notes/lamp.md", "The lamp is electric.");
    site.write("pictures/lamp.mov", "");
    site.write("binary/lamp.txt", b"\x01\x02\x03");
    site.write("broken.json", "{\"subtasks\": [");
    site.write("cycle.json", r#"[{"id": "a", "description": "{b}"}, {"id": "b", "description": "{a}"}]"#);
    site.write("broken.YML", "subtasks: [");
    site.write("cycle.yaml", "\u{feff}- id: a\r\n  description: What is {a}?\r\n");
    site.write("short-key", "secret");
    site.write("typo.toml", "modle = 'x'");
    for (arguments, cause) in [
        (&["ask", " ", "--docs", "notes"][..], "`query` is empty"),
        (&["ask", "q", "--docs", "notes", "--docs", "missing"], "cannot read missing"),
        (&["ask", "q", "--docs", "pictures"], "pictures holds no documents"),
        (&["ask", "q", "--docs", "binary"], "lamp.txt: it is not text"),
        (&["ask", "q", "--docs", "notes", "--plan", "broken.json"], "broken.json is not valid JSON"),
        (&["ask", "q", "--docs", "notes", "--plan", "cycle.json"], "cycle: a -> b -> a"),
        (&["ask", "q", "--docs", "notes", "--collection", "nope"], "no collection named `nope`"),
        (&["ask", "q", "--docs", "notes", "--plan", "broken.YML"], "broken.YML is not valid YAML"),
        (&["ask", "q", "--docs", "notes", "--plan", "cycle.yaml"], "cycle: a -> a"),
        (&["serve", "--listen", "127.0.0.1:0", "--first-key", "short-key"], "at least 32"),
        (&["ask", "q", "--config", "typo.toml"], "typo.toml: unknown setting `modle`"),
        (&["jobs", "report", "01890000-0000-7000-8000-000000000000"], "no such job"),
    ] {
        let output = site.run(arguments).await;
        assert!(
            output.code == Some(2) && output.stderr.contains(cause) && output.stdout.is_empty(),
            "{}",
            output.stderr
        );
    }
    assert!(site.database().rows("select 1 from jobs union all select 1 from collections").await.is_empty());
    assert!(
        site.set("INQUIRO_MODLE", "x").run(&LAMP).await.stderr.contains("INQUIRO_MODLE: unknown setting")
    );
}

#[tokio::test]
async fn commands_talk_to_a_running_service_and_keep_folders_in_step() {
    let mut site = Site::new(BINARY).await;
    let service = site.serve().await;
    site.set("INQUIRO_URL", &service.url).set("DATABASE_URL", "");
    site.write("notes/lamp é.md", "The lamp is \u{1b}[31moil.");
    site.write("notes/deep/tower.TXT", "The tower is Skarn.");
    assert!(!site.succeed(&LAMP).await.stdout.contains('\u{1b}'));
    site.write("notes/lamp é.md", "The lamp is electric.");
    site.write("notes/more.md", "More.");
    std::fs::remove_file(site.path().join("notes/deep/tower.TXT")).unwrap();
    let second = site.succeed(&[&LAMP[..], &["--json"]].concat()).await;
    assert!(second.stderr.contains("notes: 2 loaded, 0 unchanged, 1 dropped"), "{}", second.stderr);
    let report: Value = second.stdout.parse().unwrap();
    assert_eq!(each(&report["claims"], "text"), json!(["The lamp is electric."]));
    assert_eq!(report["sources"][0]["document_id"], "lamp é.md");

    let submitted = site.succeed(&["jobs", "submit", "What is the lamp?", "--docs", "notes"]).await;
    assert!(submitted.stderr.contains("0 loaded, 2 unchanged"));
    let id = submitted.stdout.trim();
    assert!(
        site.succeed(&["jobs", "get", id, "--wait", "60"]).await.stdout.contains(r#""status": "completed""#)
    );
    assert!(site.succeed(&["jobs", "plan", id]).await.stdout.contains("[x] answer: What is the lamp?"));
    assert!(!cluster_is_up(&site));
}

#[tokio::test]
async fn the_completion_script_completes_a_command_in_bash() {
    let site = Site::without_database(BINARY).await;
    let script = site.succeed(&["completions", "bash"]).await.stdout
        + "COMP_WORDS=(inquiro jobs wat); COMP_CWORD=2; _inquiro inquiro wat jobs; echo ${COMPREPLY[@]}";
    site.write("complete.sh", script);
    let output = std::process::Command::new("bash").arg(site.path().join("complete.sh")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "watch\n");
}

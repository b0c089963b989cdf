//! The user's own files, in every format and language.

use inquiro_testkit::{Signal, Site, docx, eventually, pdf};
use serde_json::{Value, json};

use crate::{BINARY, each, request, text};

async fn report(site: &Site, question: &str) -> (Value, String) {
    let output = site.succeed(&["ask", question, "--docs", "files", "--json"]).await;
    (output.stdout.parse().unwrap(), output.stderr)
}

#[tokio::test]
async fn every_format_is_searchable_and_an_unreadable_file_stops_nothing() {
    let site = Site::new(BINARY).await;
    let run = |words: &str| format!("<w:r><w:t>{words}</w:t></w:r>");
    let row = |cells: [&str; 2]| {
        format!(
            "<w:tr>{}</w:tr>",
            cells.map(|cell| format!("<w:tc><w:p>{}</w:p></w:tc>", run(cell))).concat()
        )
    };
    let edited = format!(
        "<w:p>{}<w:del><w:r><w:delText>oil</w:delText></w:r></w:del><w:ins>{}</w:ins></w:p>",
        run("The lamp burns "),
        run("gas.")
    );
    site.write(
        "files/log.DOCX",
        docx(&format!("{edited}<w:tbl>{}{}</w:tbl>", row(["Boat", "Draught"]), row(["Alder", "2 m"]))),
    );
    site.write("files/survey.pdf", pdf(&["The reef is long.", "", "The foghorn is steam."], None));
    site.write("files/restricted.pdf", pdf(&["The jetty is oak."], Some("")));
    let sloppy = String::from_utf8_lossy(&pdf(&["The buoy is green."], None))
        .replace(" n \n", " n\n")
        .replace(" f \n", " f\n");
    site.write("files/sloppy.pdf", sloppy);
    site.write("files/crew.csv", "\u{feff}Crew list;\r\nName;Wage\r\nMara Quill;1.200,50\r\n");
    site.write("files/tides.json", json!([{"port": "Eastwick", "tide": {"range": 4.2}}]).to_string());
    let late_charset = format!(
        "<html><head><!--{}--><meta charset=iso-8859-1><title>Inn</title></head><body><p>The inn is ",
        " ".repeat(2000)
    );
    site.write("files/inn.html", [late_charset.as_bytes(), b"Caf\xe9 Nord.</p></body></html>"].concat());
    site.write("files/blank.pdf", pdf(&["", ""], None));
    site.write("files/secret.pdf", pdf(&["The code is 7."], Some("password")));
    site.write("files/torn.docx", &docx("")[..40]);

    let (foghorn, progress) = report(&site, "What is the foghorn?").await;
    assert_eq!(
        (&foghorn["citations"][0]["quote"], &foghorn["citations"][0]["page"]),
        (&json!("The foghorn is steam."), &json!(3))
    );
    assert!(text(&foghorn["markdown"]).contains("survey.pdf: [1] p. 3"));
    for expected in
        ["blank.pdf: it holds no text", "secret.pdf: it is encrypted", "torn.docx: it is damaged", "7 loaded"]
    {
        assert!(progress.contains(expected), "{progress}");
    }
    for (question, quote) in [
        ("What does the lamp burn?", "The lamp burns gas."),
        ("What is the draught of the boat Alder?", "| Alder | 2 m |"),
        ("What is the jetty?", "The jetty is oak."),
        ("What is the buoy?", "The buoy is green."),
        ("What is the wage of Mara Quill?", "| Mara Quill | 1.200,50 |"),
        ("What is the tide range at Eastwick?", "port: Eastwick; tide.range: 4.2"),
        ("What is the inn?", "The inn is Café Nord."),
    ] {
        assert_eq!(report(&site, question).await.0["citations"][0]["quote"], quote);
    }
}

#[tokio::test]
async fn search_works_in_other_languages_and_whatever_the_accents() {
    let cases = [
        ("白岩灯塔的高度是多少？", "白岩灯塔的高度为四十一米。"),
        ("黒崎灯台を設計したのは誰ですか？", "黒崎灯台は山田によって設計された。"),
        ("Кто построил маяк?", "Этот маяк построила Анна Ветрова."),
        ("Wer baute den Leuchtturm in Suderoog?", "Den Leuchtturm in Süderoog baute Ilse Varn."),
        ("Quelle est la portee du phare ?", "La portée du phare est de vingt milles."),
        ("ما هو ارتفاع المنارة؟", "يبلغ ارتفاع المَنارة أربعين مترا."),
        ("What is the most efficient fuel?", "The most eﬃcient fuel is gas."),
    ];
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let distractions = ["白岩港口每天有两班渡轮。", "黒崎の港には船が多い。"];
    service.collect("facts", &[&cases.map(|(_, answer)| answer)[..], &distractions].concat()).await;
    for (question, answer) in cases {
        let job = service.research(request(question, json!({}))).await;
        assert_eq!(each(&job["report"]["citations"], "quote"), json!([answer]), "{question}");
    }
    assert_eq!(service.research(request("白岩港口的门票价格是多少？", json!({}))).await["coverage"], 0.0);
}

#[tokio::test]
async fn an_interrupted_load_resumes_and_leaves_other_documents_alone() {
    let site = Site::new(BINARY).await;
    (0..3000).for_each(|n| site.write(&format!("files/{}/{n}.txt", n % 7), format!("Note {n}.")));
    site.write("other/own.txt", "Another folder.");
    site.succeed(&["docs", "add", "notes", "other"]).await;
    let stored =
        async || site.database().rows("select count(*) - 1 n from documents").await[0]["n"].as_u64().unwrap();
    // Holds the load at its eleventh upload, so that it is killed part of the way whatever the machine's speed.
    let brake = "create function brake() returns trigger language plpgsql as 'begin perform pg_sleep(600); return new; end';
        create trigger brake before update on collections for each row when (new.version = 12) execute function brake()";
    site.database().execute(brake).await;
    let mut load = site.spawn(&["docs", "add", "notes", "files"]);
    eventually("a thousand files", async || (stored().await == 1000).then_some(())).await;
    load.stop(Signal::KILL).await;
    site.database().sessions("pg_terminate_backend(pid)", "true").await;
    site.database().execute("drop trigger brake on collections").await;
    let resumed = site.succeed(&["docs", "add", "notes", "files"]).await.stderr;
    assert!(resumed.contains("2000 loaded, 1000 unchanged, 0 dropped"), "{resumed}");
    assert_eq!(site.succeed(&["docs", "list"]).await.stdout, "notes\t3001\n");
}

#[tokio::test]
async fn a_plan_file_is_read_however_it_was_saved() {
    let site = Site::new(BINARY).await;
    site.write("files/lamp.md", "The lamp is electric.");
    let plan = "\u{feff}{\r\n\"subtasks\": [{\"id\": \"lamp\", \"description\": \"What is the lamp?\"}]}\r\n";
    site.write("windows.JSON", plan);
    site.write("utf16.json", plan.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    for file in ["windows.JSON", "utf16.json"] {
        assert!(
            site.succeed(&["ask", "Lamp", "--docs", "files", "--plan", file])
                .await
                .stdout
                .contains("The lamp is electric. [1]")
        );
    }
}

#[tokio::test]
async fn a_renamed_collection_keeps_its_documents_and_its_unfinished_job() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.collect("facts", &["The lamp is electric."]).await;
    service.collect("other", &["The door is oak."]).await;
    let id = service.submit(request("What is the lamp?", json!({"approval": "required"}))).await;
    service.wait(&id).await;
    let rename =
        async |name: &str| service.post("/v1/collections/facts/rename", &json!({"name": name})).await;
    rename("other").await.assert_problem(409, "already a collection named `other`");
    rename(" ").await.assert_problem(422, "1 to 100 characters");
    assert_eq!(rename("Lamps").await.ok()["documents"], 1);
    rename("Again").await.assert_problem(404, "`facts`");

    service.post(&format!("/v1/jobs/{id}/approve"), &json!({})).await.ok();
    assert!(text(&service.completed(&id).await["report"]["markdown"]).contains("electric"));
    let found = service.post("/v1/search", &json!({"query": "lamp", "collections": ["Lamps"]})).await.ok();
    assert_eq!(each(&found["items"], "collection"), json!(["Lamps"]));
    service.collect("facts", &["The lamp is dim."]).await;
    let follow_up = service.research(json!({"query": "What is the lamp?", "parent": id})).await;
    assert_eq!(each(&follow_up["report"]["claims"], "text"), json!(["The lamp is electric."]));
}

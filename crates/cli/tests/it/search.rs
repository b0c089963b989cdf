//! `POST /v1/search`, its command, and the scope that searches and jobs share.

use axum::extract::Path;
use inquiro_testkit::{Mock, Service, Site, encoder_file, eventually};
use serde_json::{Value, json};

use crate::answers::{add, library};
use crate::{BINARY, each, text};

async fn search(service: &Service, query: &str, more: Value) -> Value {
    let mut request = json!({"query": query, "collections": ["facts"]});
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    service.post("/v1/search", &request).await.ok()["items"].clone()
}

async fn found(service: &Service, query: &str) -> Value {
    each(&search(service, query, json!({})).await, "document_id")
}

#[tokio::test]
async fn documents_that_meet_the_question_come_first_and_the_others_after() {
    let (_site, service) = library(&[
        ("1", "# Birch Yards Ltd, report 2021\n\nFuel costs rose. Fuel costs, as at Alder & Ash, are our largest costs."),
        ("2", "# Alder & Ash Ltd, report 2020\n\nFuel costs fell, and fuel costs will fall again in 2021."),
        ("3", "# Alder & Ash Ltd, report 2021\n\nWages rose more than the costs of fuel did."),
        ("4", "# TKT-481\n\nThe fuel pump leaked."),
    ])
    .await;
    for query in [
        "Alder & Ash fuel costs 2021",
        "What were A&A's fuel costs in FY21?",
        "Hello, could you tell me what A&A's fuel costs were in FY2021? Be brief.",
    ] {
        assert_eq!(found(&service, query).await, json!(["3", "2", "1", "4"]), "{query}");
    }
    assert_eq!(found(&service, "tkt481").await[0], "4");
    assert_eq!(found(&service, "Why did the fuel pump leak in TKT-418?").await, json!([]));
    assert_eq!(found(&service, "\"costs of fuel\"").await, json!(["3"]));
}

#[tokio::test]
async fn any_jumble_of_a_questions_parts_is_searched_and_researched() {
    let (_site, service) = library(&[(
        "Ærø 000.md",
        "# Ærø & İz Ltd, Q2 2021\n\nTKT-000 cost €0.\n\n| A | 2021 |\n|-|-|\n| İ | 1 |",
    )])
    .await;
    let bits = [
        "TKT-000",
        "TKT-000é",
        "Ærø",
        "İZ",
        "'s",
        "’",
        "\"",
        "“",
        "(",
        ")",
        " (formerly ",
        "`",
        " ",
        " ",
        ", ",
        ". ",
        "? ",
        "\n",
        "hi",
        "please",
        "how tall",
        "Summarise",
        "section 0",
        "FY00",
        "0Q99",
        "2021",
        "latest",
        "000.md",
        "요약",
        "请问",
        "&",
        "ǅ",
        "\u{301}",
        "is defined as",
        "when",
    ];
    for seed in 0..120 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let query: String = ["a "]
            .into_iter()
            .skip(rng.usize(..2))
            .chain((0..rng.usize(1..12)).map(|_| *rng.choice(&bits).unwrap()))
            .chain(["."])
            .collect();
        search(&service, &query, json!({})).await;
        if seed % 4 == 0 {
            let job = service.research(crate::request(&query, json!({"depth": "quick"}))).await;
            assert_eq!(job["warnings"], json!([]), "{query}");
        }
    }
}

#[tokio::test]
async fn a_hit_is_a_slice_of_one_page_under_its_headings() {
    let pages = "# Guide\n\n## Quay\n\n### Crane\n\n😀 The crane lifts boats.\n\nThe crane is red.\u{c}## Shed\n\nThe crane's key hangs here.\u{c}";
    let (_site, service) = library(&[("guide", pages)]).await;
    let stored = service.send("GET", "/v1/collections/facts/documents/guide").await.ok();
    let hits = search(&service, "crane", json!({})).await;
    assert_eq!(
        [each(&hits, "page"), each(&hits, "heading")],
        [json!([1, 2]), json!(["Guide › Quay › Crane", "Guide › Shed"])]
    );
    for hit in hits.as_array().unwrap() {
        let [start, end] = ["start", "end"].map(|bound| hit[bound].as_u64().unwrap() as usize);
        let slice: String = text(&stored["text"]).chars().take(end).skip(start).collect();
        assert!(hit["text"] == slice && !slice.contains('\u{c}') && hit["collection"] == "facts", "{hit}");
    }
}

#[tokio::test]
async fn documents_and_where_confine_a_search_and_a_job() {
    let (_site, service) = library(&[("any", "The toll is 9 crowns.")]).await;
    let documents = [2019, 2022].map(|year| json!({"id": year, "text": format!("The toll is {} crowns.", year - 2000), "metadata": {"year": year}}));
    service.post("/v1/collections/facts/documents", &json!(documents)).await.ok();
    for (scope, id) in
        [(json!({"documents": ["2019"]}), "2019"), (json!({"where": {"year": {"gte": 2020}}}), "2022")]
    {
        assert_eq!(each(&search(&service, "toll", scope.clone()).await, "document_id"), json!([id]));
        let mut sources = scope;
        sources["collections"] = json!(["facts"]);
        let job = service.research(json!({"query": "What is the toll?", "sources": sources})).await;
        assert_eq!(each(&job["report"]["sources"], "document_id"), json!([id]));
    }
    for (scope, cause) in [
        (json!({"collections": ["facts"], "documents": ["2018"]}), "no document `2018`"),
        (json!({"collections": ["facts"], "documents": []}), "`documents` must have"),
        (json!({"collections": ["facts"], "where": {"year": {"gt": 1}}}), "`where.year`"),
        (json!({"collections": ["none"]}), "no collection named `none`"),
    ] {
        service
            .post("/v1/jobs", &json!({"query": "toll", "sources": scope}))
            .await
            .assert_problem(422, cause);
        let mut request = scope;
        request["query"] = json!("toll");
        service.post("/v1/search", &request).await.assert_problem(422, cause);
    }
    let to_the_web = json!({"query": "toll", "sources": {"where": {"year": 2022}}});
    service.post("/v1/jobs", &to_the_web).await.assert_problem(422, "`collections`");
    service
        .post("/v1/search", &json!({"query": "toll", "collections": ["facts"], "limit": 101}))
        .await
        .assert_problem(422, "`limit`");
}

#[tokio::test]
async fn the_command_searches_folders_and_marks_what_is_superseded() {
    let site = Site::new(BINARY).await;
    site.write("a/old.md", "Status: Superseded\nYear: 2019\n\nThe toll is 4 crowns.");
    site.write("b/new.md", "Status: Final\nYear: 2023\n\nThe toll is 6 crowns.");
    let search = ["search", "toll", "--docs", "a", "--docs", "b"];
    let listed = site.succeed(&search).await.stdout;
    assert!(listed.starts_with("1. new.md") && listed.contains("2. old.md (superseded)"), "{listed}");
    let hits: Value = site
        .succeed(&[&search[..], &["--where", "year<=2020", "--json"]].concat())
        .await
        .stdout
        .parse()
        .unwrap();
    assert_eq!(each(&hits["items"], "document_id"), json!(["old.md"]));
    let report = site
        .succeed(&["ask", "What is the toll?", "--docs", "a", "--docs", "b", "--document", "old.md"])
        .await
        .stdout;
    assert!(report.contains("4 crowns") && !report.contains("6 crowns"), "{report}");
    assert_eq!(site.run(&["ask", "What is the toll?", "--where", "year=2019"]).await.code, Some(2));
}

#[tokio::test]
async fn a_clipped_word_finds_the_words_that_it_stands_for() {
    let (_site, service) =
        library(&[("a", "Operating expenses rose."), ("b", "The opening was delayed.")]).await;
    assert_eq!(found(&service, "opex").await, json!(["a"]));
}

#[tokio::test]
async fn vectors_are_made_unasked_find_other_words_and_are_erased_with_their_document() {
    let serve = async |Path(path): Path<String>| {
        assert!(!path.contains("/main/"), "{path}");
        encoder_file(&path, "Varn")
    };
    let hub = Mock::serve(axum::Router::new().route("/{*path}", axum::routing::get(serve))).await;
    let mut site = Site::new(BINARY).await;
    site.set("INQUIRO_ENCODERS", "auto")
        .set("INQUIRO_ENCODERS_URL", &hub.url)
        .set("INQUIRO_SWEEP_SECONDS", 1);
    let service = site.serve().await;
    // To this embedder all words but one mean the same.
    add(&service, &[("near", "The lamp is electric."), ("far", &"Varn ".repeat(30))]).await;
    let progress = async || service.send("GET", "/v1/collections/facts").await.ok()["embedding"].clone();
    eventually("the vectors", async || (progress().await == json!({"done": 2, "total": 2})).then_some(()))
        .await;
    assert_eq!(found(&service, "beacon").await, json!(["near"]));

    let vectors = || {
        let files = walkdir::WalkDir::new(site.path()).into_iter().flatten();
        files
            .filter(|file| file.file_type().is_file() && file.path().to_string_lossy().contains("/vectors-"))
            .count()
    };
    assert_eq!(vectors(), 2);
    service.send("DELETE", "/v1/collections/facts/documents/near").await;
    eventually("the erasure", async || (vectors() == 1).then_some(())).await;
    assert_eq!(found(&service, "beacon").await, json!([]));
}

#[tokio::test]
async fn a_new_node_says_that_it_is_building_an_index_and_searches_its_others_meanwhile() {
    let mut site = Site::new(BINARY).await;
    let first = site.serve().await;
    first.collect("facts", &["The tide turns at noon."]).await;
    first.collect("logs", &["The lamp is lit.", "The bell is rung."]).await;
    let folder = tempfile::tempdir().unwrap();
    drop(first);
    let service = site.set("INQUIRO_DATA_DIR", folder.path().display()).serve().await;
    assert_eq!(found(&service, "tide").await, json!(["0"]));
    let meanwhile = async {
        let job = json!({"query": "What is the lamp?", "sources": {"collections": ["logs"]}});
        let id = text(&service.post("/v1/jobs", &job).await.ok()["id"]).to_owned();
        let wait = eventually("the job's wait", async || {
            Some(service.read(&id, "").await["waiting"].take()).filter(|wait| wait["code"] == "indexing")
        })
        .await;
        assert_eq!(wait["message"], "this node is building its index of `logs`: 0 of 2 documents");
        assert_eq!(
            service.send("GET", "/v1/collections/logs").await.ok()["indexing"],
            json!({"done": 0, "total": 2})
        );
        assert_eq!(found(&service, "tide").await, json!(["0"]));
        id
    };
    let id = site.database().while_locked("1; lock table texts", meanwhile).await;
    assert_eq!(service.completed(&id).await["report"]["claims"][0]["text"], "The lamp is lit.");
    assert_eq!(service.send("GET", "/v1/collections/logs").await.ok().get("indexing"), None);
}

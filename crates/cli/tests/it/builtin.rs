//! The analyst that needs no model.

use inquiro_testkit::{Mock, Site, Wikipedia, json_reply};
use serde_json::json;

use crate::{BINARY, each, text};

const HARBOUR: [&str; 4] = [
    "# Alder Ferry\n\nThe Alder Ferry crosses the sound twice a day. Its price is 12 crowns. 😀 It was built by Mara Quill in 1962.",
    "# Birch Ferry\n\nThe Birch Ferry is the newer boat. The price of the Birch Ferry is 19 crowns.",
    "# Mara Quill\n\nMara Quill was a shipwright. She was born in Østby.",
    "# Harbour\n\nThe captain of each ferry reports to the harbour office.",
];

async fn harbour() -> (Site, inquiro_testkit::Service) {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.send("PUT", "/v1/collections/facts").await.ok();
    service
        .post("/v1/collections/facts/documents", &HARBOUR.iter().map(|text| json!({"text": text})).collect())
        .await
        .ok();
    (site, service)
}

#[tokio::test]
async fn a_comparison_is_planned_by_rule_and_answered_in_quotations() {
    let (_site, service) = harbour().await;
    let job = service
        .research(crate::request("Compare the Alder Ferry and the Birch Ferry on price", json!({})))
        .await;
    let subtasks = &job["plan"]["subtasks"];
    assert_eq!(each(subtasks, "produces"), json!([["alder_ferry_price"], ["birch_ferry_price"]]));
    assert_eq!(
        subtasks[0]["boundaries"],
        json!({"in_scope": ["the Alder Ferry price"], "out_of_scope": ["the Birch Ferry price"]})
    );
    assert_eq!([&job["analyst"], &job["strategy"]], ["builtin", "parallel"]);
    let quotes = each(&job["report"]["citations"], "quote");
    assert_eq!(each(&job["report"]["claims"], "text"), quotes);
    assert!(text(&quotes[0]).contains("12 crowns") && quotes.to_string().contains("19 crowns"), "{quotes}");
}

#[tokio::test]
async fn a_name_that_one_subtask_finds_fills_the_next() {
    let (_site, service) = harbour().await;
    let subtasks = json!([
        {"id": "builder", "description": "Who built the Alder Ferry?"},
        {"id": "town", "description": "Where was {builder} born?"},
    ]);
    let job = service
        .research(crate::request("Where is the builder from?", json!({"plan": {"subtasks": subtasks}})))
        .await;
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["Mara Quill", "Østby"]));
}

#[tokio::test]
async fn a_question_that_only_shares_words_with_the_documents_is_declined() {
    let (_site, service) = harbour().await;
    for query in [
        "What is the salary of the Alder Ferry's captain?",
        "Why did the Birch Ferry catch fire?",
        "When was Mara Quill born?",
    ] {
        let job = service.research(crate::request(query, json!({}))).await;
        assert_eq!((&job["report"]["claims"], job["coverage"].as_f64()), (&json!([]), Some(0.0)), "{query}");
        assert_eq!(job["plan"]["subtasks"][1]["target_gap"], "answer");
        assert_eq!(each(&job["report"]["gaps"], "code"), json!(["unanswered"]));
        assert!(
            text(&job["report"]["markdown"]).contains("No evidence that answers this question was found")
        );
    }
}

#[tokio::test]
async fn wikipedia_is_the_source_of_a_job_that_names_none() {
    let wikipedia = Wikipedia::serve(&[(
        "Skarn (tower)",
        "<p>Skarn is a lighthouse.</p><h2>History</h2><p>Ilse Varn designed Skarn.</p>",
    )])
    .await;
    let mut site = Site::new(BINARY).await;
    let service = site.set("INQUIRO_WIKIPEDIA_URL", &wikipedia.url).serve().await;
    let job = service.research(json!({"query": "Who designed Skarn?"})).await;
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["Ilse Varn designed Skarn."]));
    assert_eq!(job["report"]["sources"][0]["url"], format!("{}/wiki/Skarn_(tower)", wikipedia.url));
    assert_eq!(job["hosts"], json!(["127.0.0.1"]));
}

#[tokio::test]
async fn a_search_that_failed_is_not_one_that_found_nothing() {
    let refusal =
        async || json_reply(200, json!({"error": {"code": "readonly", "info": "search is switched off"}}));
    let broken = Mock::serve(axum::Router::new().fallback(refusal)).await;
    let mut site = Site::new(BINARY).await;
    let service = site.set("INQUIRO_WIKIPEDIA_URL", &broken.url).serve().await;
    let job = service.wait(&service.submit(json!({"query": "Who designed Skarn?"})).await).await;
    assert_eq!([&job["status"], &job["error"]["code"]], ["failed", "search_failed"]);

    service.collect("facts", &["The lamp is electric."]).await;
    let both = json!({"collections": ["facts"], "web": ["wikipedia"]});
    let job =
        service.research(crate::planned(&[("a", "lamp"), ("b", "ghost")], json!({"sources": both}))).await;
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["search_failed"]));
    assert!(text(&job["warnings"][0]["message"]).contains("search is switched off"));
}

//! A rerun gives what a fresh job would.

use inquiro_testkit::{Answer, ModelServer, Prompt, Service, Site, Wikipedia};
use serde_json::{Value, json};

use crate::{BINARY, each, lab, planned, request, text};

const TOWERS: [&str; 4] = ["Alder", "Birch", "Hazel", "Rowan"];

async fn rerun(service: &Service, job: &Value, body: Value) -> Value {
    let path = format!("/v1/jobs/{}/rerun", text(&job["id"]));
    service.completed(text(&service.post(&path, &body).await.ok()["id"])).await
}

async fn put(service: &Service, id: &str, text: &str) {
    service
        .post("/v1/collections/facts/documents", &json!({"id": id, "title": "Notes", "text": text}))
        .await
        .ok();
}

/// Finds nothing about Birch or Rowan until a gap round.
fn slow_learner(prompt: &Prompt) -> Answer {
    match (prompt.researches("Birch") || prompt.researches("Rowan")) && !prompt.user.contains("? try") {
        true => Answer::Json(json!({"findings": [], "action": "finish"})),
        false => Answer::Careful,
    }
}

fn result(job: &Value) -> Value {
    let (subtasks, report) = (&job["plan"]["subtasks"], &job["report"]);
    json!([
        each(subtasks, "question"),
        each(subtasks, "outputs"),
        job["coverage"],
        report["markdown"],
        each(&report["sources"], "document_id")
    ])
}

fn random_subtask(random: &mut fastrand::Rng, at: usize) -> Value {
    let (id, tower, earlier) =
        (format!("s{at}"), random.choice(TOWERS).unwrap(), format!("s{}", random.usize(..at.max(1))));
    match random.u8(..if at == 0 { 2 } else { 5 }) {
        0 => json!({"id": id, "description": format!("What is the height of {tower}?")}),
        1 => {
            json!({"id": id, "description": format!("What is the twin of {tower}?"), "query": format!("twin {tower}"), "boundaries": {"in_scope": [tower]}})
        }
        2 => json!({"id": id, "description": format!("What is the height of {{{earlier}}}?")}),
        3 => json!({"id": id, "description": "What is the twin of {item}?", "for_each": earlier}),
        _ => {
            json!({"id": id, "description": "List them", "kind": "compute", "consumes": [earlier], "script": "JSON.stringify(inputs)"})
        }
    }
}

async fn change_a_document(service: &Service, random: &mut fastrand::Rng, tower: &str) {
    let (height, twin) = (random.u8(10..99), random.choice(TOWERS).unwrap());
    match random.u8(..5) {
        0 => drop(service.send("DELETE", &format!("/v1/collections/facts/documents/{tower}")).await),
        _ => {
            put(
                service,
                tower,
                &format!("The height of {tower} is {height} metres.\n\nThe twin of {tower} is {twin}."),
            )
            .await
        }
    }
}

async fn reruns_equal_fresh_jobs(site: &Site) {
    let service = site.serve().await;
    service.collect("facts", &["The lamp is electric."]).await;
    let (seeds, mut reused) = (std::env::var("RERUN_SEEDS").map_or(5, |seeds| seeds.parse().unwrap()), 0);
    for seed in 0..seeds {
        let random = &mut fastrand::Rng::with_seed(seed);
        for tower in TOWERS {
            change_a_document(&service, random, tower).await;
        }
        let subtasks: Vec<Value> = (0..3).map(|at| random_subtask(random, at)).collect();
        let mut job = service.research(request("The towers", json!({"plan": {"subtasks": subtasks}}))).await;
        for round in 0..4 {
            let (mut plan, tower) = (job["plan"].clone(), random.choice(TOWERS).unwrap());
            let subtasks = plan["subtasks"].as_array_mut().unwrap();
            match random.u8(..4) {
                0 => change_a_document(&service, random, tower).await,
                1 => {
                    let mut added = random_subtask(random, 3);
                    added["id"] = format!("added{round}").into();
                    subtasks.push(added);
                }
                _ => {
                    let description = &mut subtasks[random.usize(..3)]["description"];
                    *description = TOWERS
                        .iter()
                        .fold(text(description).to_owned(), |words, old| words.replace(old, tower))
                        .into();
                }
            }
            job = rerun(&service, &job, json!({"plan": plan})).await;
            let fresh = service.research(request("The towers", json!({"plan": job["plan"]}))).await;
            assert_eq!(result(&job), result(&fresh), "seed {seed}, round {round}");
            reused += each(&job["plan"]["subtasks"], "is_reused").to_string().matches("true").count();
        }
    }
    assert!(reused > 0);
}

#[tokio::test]
async fn after_random_edits_and_changed_documents_builtins_rerun_equals_a_fresh_job() {
    reruns_equal_fresh_jobs(&Site::new(BINARY).await).await;
}

#[tokio::test]
async fn after_random_edits_and_changed_documents_a_models_rerun_equals_a_fresh_job() {
    let model = ModelServer::start(slow_learner).await;
    reruns_equal_fresh_jobs(Site::new(BINARY).await.use_model(&model)).await;
}

#[tokio::test]
async fn what_a_gap_round_found_is_not_reported_for_another_question() {
    let lab = lab(slow_learner).await;
    put(&lab.service, "heights", "The height of Birch is 20 metres.\n\nThe height of Hazel is 30 metres.")
        .await;
    let job =
        lab.service.research(planned(&[("a", "height of Skarn"), ("b", "height of Birch")], json!({}))).await;
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["41 metres", null, "20 metres"]));
    let mut plan = job["plan"].clone();
    plan["subtasks"][1]["description"] = "What is the height of Spruce?".into();
    let job = rerun(&lab.service, &job, json!({"plan": plan})).await;
    assert!(job["coverage"] == 0.5 && !text(&job["report"]["markdown"]).contains("20 metres"), "{job}");
}

#[tokio::test]
async fn a_tables_labels_follow_its_edited_questions() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let facts = [("Alder", 10), ("Birch", 20), ("Hazel", 30)]
        .map(|(name, n)| format!("The price of {name} is {n} euros. The range of {name} is {n}0 km."));
    service.collect("facts", &facts.each_ref().map(String::as_str)).await;
    let job = service.research(request("Compare Alder and Birch on price and range", json!({}))).await;
    let edited = |cells: &[usize]| {
        let mut plan = job["plan"].clone();
        for at in cells {
            let description = &mut plan["subtasks"][at]["description"];
            *description = text(description).replace("Birch", "Hazel").into();
        }
        json!({"plan": plan})
    };
    let markdown = rerun(&service, &job, edited(&[2, 3])).await["report"]["markdown"].take();
    let row = text(&markdown)
        .lines()
        .find(|line| line.starts_with("| Hazel"))
        .unwrap_or_else(|| panic!("{markdown}"));
    assert!(
        row.contains("30 euros") && row.contains("300 km") && !text(&markdown).contains("| Birch"),
        "{markdown}"
    );
    let markdown = rerun(&service, &job, edited(&[2])).await["report"]["markdown"].take();
    assert!(text(&markdown).contains("30 euros") && !text(&markdown).contains("| Birch"), "{markdown}");
}

#[tokio::test]
async fn what_was_read_on_the_web_is_reused_only_for_as_long_as_pages_are_cached() {
    let wikipedia = Wikipedia::serve(&[("Skarn", "The keeper of Skarn is Ilse Varn.")]).await;
    for (seconds, is_reused) in [(3600, true), (0, false)] {
        let mut site = Site::new(BINARY).await;
        let service = site
            .set("INQUIRO_WIKIPEDIA_URL", &wikipedia.url)
            .set("INQUIRO_PAGE_CACHE_SECONDS", seconds)
            .serve()
            .await;
        let job = service.research(json!({"query": "Who is the keeper of Skarn?"})).await;
        assert_eq!(rerun(&service, &job, json!({})).await["plan"]["subtasks"][0]["is_reused"], is_reused);
    }
}

#[tokio::test]
async fn a_sum_is_worked_out_again_when_a_gap_round_finds_its_missing_item() {
    let lab = lab(slow_learner).await;
    put(
        &lab.service,
        "towers",
        "The pair is Hazel; Birch.\n\nThe height of Birch is 20.\n\nThe height of Hazel is 30.",
    )
    .await;
    let subtasks = json!([
        {"id": "pair", "description": "What is the pair?"},
        {"id": "each", "description": "What is the height of {item}?", "for_each": "pair"},
        {"id": "sum", "description": "Their sum", "kind": "compute", "consumes": ["each"], "script": "inputs.each.reduce((sum, one) => sum + Number(one.value), 0)"},
    ]);
    let job = lab.service.research(request("The sum", json!({"plan": {"subtasks": subtasks}}))).await;
    assert_eq!(job["plan"]["subtasks"][2]["answer"], "50");
}

#[tokio::test]
async fn a_sub_goals_plan_follows_its_edited_question() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service
        .collect("facts", &["The Birch Tower is 80 metres tall.", "The Hazel Tower is 99 metres tall."])
        .await;
    let job =
        service.research(request("How tall is the Birch Tower?", json!({"strategy": "incremental"}))).await;
    let mut plan = job["plan"].clone();
    plan["subtasks"][0]["description"] = "How tall is the Hazel Tower?".into();
    let markdown = rerun(&service, &job, json!({"plan": plan})).await["report"]["markdown"].take();
    assert!(text(&markdown).contains("99 metres") && !text(&markdown).contains("80 metres"), "{markdown}");
}

#[tokio::test]
async fn replaced_documents_that_a_job_still_holds_do_not_weigh_in_a_search() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    for name in ["facts", "fresh"] {
        service.collect(name, &["The lamp is electric."]).await;
    }
    for tower in TOWERS {
        put(&service, tower, &format!("Hazel is older than {tower}, and Hazel is far from the harbour."))
            .await;
    }
    service.submit(request("What is the height of Hazel?", json!({"approval": "required"}))).await;
    let now =
        ["The height of Alder is 32 metres.", "Birch is red.", "It fell.", "The twin of Rowan is Hazel."];
    for (id, text) in TOWERS.into_iter().zip(now) {
        put(&service, id, text).await;
        service
            .post("/v1/collections/fresh/documents", &json!({"id": id, "title": "Notes", "text": text}))
            .await
            .ok();
    }
    let scores = async |name: &str| {
        let search = json!({"query": "height harbour hazel", "collections": [name]});
        each(&service.post("/v1/search", &search).await.ok()["items"], "score")
    };
    let (kept, fresh) = (scores("facts").await, scores("fresh").await);
    assert_eq!((kept.as_array().unwrap().len(), &kept), (2, &fresh));
}

//! Tables of results: lists of objects, and the same question for each document.

use inquiro_testkit::{Answer, Reply, Service, Site, eventually};
use serde_json::{Value, json};

use crate::{BINARY, lab, request, text};

const FLEET: [&str; 3] = [
    "The yard runs the ferries Alder and Birch.",
    "The length of Alder is 52 metres. The motto of Alder is =1+1.",
    "The length of Birch is 47 metres.",
];

fn fleet_request() -> Value {
    let ferry = json!({"type": "object", "properties": {"name": {"type": "string"}, "length": {"type": "number"}, "motto": {"type": "string"}}});
    request(
        "Which ferries does the yard run?",
        json!({"output_schema": {"properties": {"ferries": {"type": "array", "items": ferry}}}}),
    )
}

#[tokio::test]
async fn a_list_of_objects_is_researched_item_by_item_and_exported() {
    let lab = lab(|prompt| match prompt.researches("Which ferries") {
        true => {
            let item = |name| json!({"sentences": [prompt.number_of("runs")], "claim": format!("The yard runs {name}."), "answer": name});
            Answer::Json(json!({"findings": [item("Alder"), item("Birch")], "action": "finish"}))
        }
        false => Answer::Careful,
    })
    .await;
    lab.service.collect("facts", &FLEET).await;
    let job = lab.service.research(fleet_request()).await;
    let (id, report) = (text(&job["id"]), &job["report"]);
    let ferries = json!([{"name": "Alder", "length": 52, "motto": "=1+1"}, {"name": "Birch", "length": 47, "motto": null}]);
    assert_eq!(report["output"]["ferries"], ferries);
    assert_eq!(report["output_fields"]["/ferries/1/motto"], json!({"status": "not_found", "citations": []}));
    assert!(text(&report["markdown"]).contains("| Birch | 47 metres ["), "{}", report["markdown"]);
    let csv = lab.service.send("GET", &format!("/v1/jobs/{id}/report?format=csv")).await.text;
    let lines = Vec::from_iter(csv.lines());
    assert!(
        lines[0].contains("ferries.name,ferries.name_status,ferries.name_sources,ferries.length,"),
        "{csv}"
    );
    assert!(
        lines[1].starts_with("Alder,found,0,52,found,1,'=1+1,found,1,")
            && lines[2].contains("2: “The length of Birch is 47 metres.”"),
        "{csv}"
    );

    let again = lab.service.post(&format!("/v1/jobs/{id}/rerun"), &json!({})).await.ok();
    let again = lab.service.completed(text(&again["id"])).await;
    assert_eq!(
        [&again["report"]["output"], &again["progress"]["total"]],
        [&report["output"], &job["progress"]["total"]]
    );
    let plain = lab.service.research(request("What is the lamp?", json!({}))).await;
    lab.service
        .send("GET", &format!("/v1/jobs/{}/report?format=xlsx", text(&plain["id"])))
        .await
        .assert_problem(422, "no table");
}

#[tokio::test]
async fn with_no_model_each_cell_has_its_status_and_its_passage() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.collect("facts", &FLEET).await;
    let ferries = &service.research(fleet_request()).await["report"]["output"]["ferries"];
    assert_eq!(
        [&ferries[0]["name"], &ferries[1]["name"], &ferries[1]["length"]],
        [&json!("Alder"), &json!("Birch"), &json!(47)]
    );

    site.write("notes/a.md", "The notice period is 30 days.");
    site.write("notes/b.md", "The rent is due on Mondays.");
    let ask =
        ["batch", "documents", "What is the notice period?", "--name", "terms", "--docs", "notes", "--wait"];
    let csv = site.succeed(&ask).await.stdout;
    let lines = Vec::from_iter(csv.lines());
    assert_eq!(
        lines[0],
        "\u{feff}document,title,query,job_id,status,error,answer,answer_status,answer_sources,answer_quotes"
    );
    assert!(
        lines[1].ends_with(",The notice period is 30 days.,found,a.md,a.md: “The notice period is 30 days.”"),
        "{csv}"
    );
    assert!(lines[2].starts_with("b.md,") && lines[2].ends_with(",completed,,,not_found,,"), "{csv}");
    assert_eq!(site.succeed(&ask).await.stdout, csv);
}

async fn at_rest(service: &Service) -> Value {
    eventually("the batch's end", async || {
        let batch = service.send("GET", "/v1/batches/piers").await.ok();
        (batch["counts"]["queued"] == 0 && batch["counts"]["running"] == 0).then_some(batch)
    })
    .await
}

#[tokio::test]
async fn jobs_on_two_nodes_keep_to_one_budget_and_go_on_when_it_is_raised() {
    let lab = lab(|_| Answer::Careful).await;
    let (service, _other) = (&lab.service, lab.site.serve().await);
    let piers = Vec::from_iter(
        (0..30).map(|number| format!("The depth is {} fathoms. The crane is idle.", 100 + number)),
    );
    service.collect("piers", &Vec::from_iter(piers.iter().map(String::as_str))).await;
    let schema = json!({"properties": {"depth": {"type": "integer"}, "crane": {"type": "string"}}});
    let each = json!({"query": "Describe this pier", "sources": {"collections": ["piers"]}, "output_schema": schema});
    let put = async |body: Value| Reply::of(service.request("PUT", "/v1/batches/piers").json(&body)).await;
    put(json!({"budget": {"seconds": 5}})).await.assert_problem(422, "no `seconds`");
    put(json!({"budget": {"usd": 5}})).await.assert_problem(422, "needs prices");
    assert_eq!(put(json!({"budget": {"tokens": 20_000}, "for_each_document": each})).await.ok()["total"], 30);

    let batch = at_rest(service).await;
    let spent =
        batch["usage"]["input_tokens"].as_u64().unwrap() + batch["usage"]["output_tokens"].as_u64().unwrap();
    assert!((15_000..=20_000).contains(&spent), "{batch}");
    let results = async || service.send("GET", "/v1/batches/piers/results").await.ok()["items"].take();
    let early = results().await.to_string();
    assert!(early.contains("budget is spent") && !early.contains("not_found"), "{early}");
    assert!(early.matches("\"found\"").count() >= 10, "{early}");

    put(json!({"budget": {"tokens": 500_000}})).await.ok();
    service.send("POST", "/v1/batches/piers/retry").await.ok();
    assert_eq!(at_rest(service).await["counts"]["completed"], 30);
    for result in results().await.as_array().unwrap() {
        let (depth, number) = (&result["rows"][0][0], text(&result["metadata"]["document"]));
        assert_eq!(
            [&depth["value"], &depth["citations"][0]["source"]],
            [&json!(100 + number.parse::<u32>().unwrap()), &json!(number)]
        );
    }
}

#[tokio::test]
async fn a_budget_that_is_set_while_a_job_runs_stops_it_and_a_retry_runs_it_again() {
    let (site, model, gate) = crate::nodes::gated("height").await;
    let service = &site.serve().await;
    service.collect("facts", &crate::FACTS).await;
    let steps = [("a", "tower"), ("b", "height of {a}"), ("c", "keeper of {b}")];
    let id = service.submit(crate::planned(&steps, json!({"batch": "piers"}))).await;
    gate.holds(1).await;
    let set_budget = async |tokens: u32| {
        let budget = json!({"budget": {"tokens": tokens}});
        Reply::of(service.request("PUT", "/v1/batches/piers").json(&budget)).await.ok()
    };
    set_budget(10).await;
    // For that long, a job goes by its last look at its batch.
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    gate.open();
    assert_eq!(service.completed(&id).await["stop_reason"], "budget_exhausted");
    assert!(model.prompts(|prompt| prompt.researches("keeper")).is_empty());

    set_budget(500_000).await;
    service.send("POST", "/v1/batches/piers/retry").await.ok();
    assert_eq!(at_rest(service).await["counts"]["completed"], 1);
    assert!(!model.prompts(|prompt| prompt.researches("keeper")).is_empty());
}

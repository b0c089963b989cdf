//! `compute` subtasks, and `calc`.

use inquiro_testkit::{Answer, Prompt, Service, Site};
use serde_json::{Value, json};

use crate::{BINARY, FACTS, each, lab, request, text};

const TRIANGLE: [(&str, &str, &str); 3] = [
    ("area", "What is the area of a triangle with base 14 and height 6?", "14 * 6 / 2"),
    ("doubled", "What is {area} doubled?", "inputs.area * 2"),
    ("share", "What is {doubled} as a percentage of 100?", "inputs.doubled / 100 * 100"),
];

fn computing(scripts: &[&str]) -> Value {
    let subtask = |(n, script)| json!({"id": format!("s{n}"), "description": format!("Script {n}"), "kind": "compute", "script": script});
    request(
        "Compute",
        json!({"plan": {"subtasks": Vec::from_iter(scripts.iter().enumerate().map(subtask))}, "max_parallel": 20}),
    )
}

async fn cited_text(service: &Service, job: &Value, citation: usize) -> String {
    let source = text(&job["report"]["citations"][citation]["source_id"]);
    text(&service.read(text(&job["id"]), &format!("/sources/{source}")).await["text"]).to_owned()
}

#[tokio::test]
async fn values_pass_along_scripts_with_no_model_and_each_is_cited_as_a_derivation() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let subtasks = TRIANGLE.map(|(id, description, script)| json!({"id": id, "description": description, "kind": "compute", "script": script}));
    let job = service.research(json!({"query": "The triangle", "plan": {"subtasks": subtasks}})).await;
    assert_eq!(
        each(&job["plan"]["subtasks"], "outputs"),
        json!([{"area": 42}, {"doubled": 84}, {"share": 84}])
    );
    assert_eq!(
        json!([job["report"]["answer"], each(&job["report"]["claims"], "kind")]),
        json!(["84", ["inference", "inference", "inference"]])
    );
    assert!(
        cited_text(&service, &job, 0)
            .await
            .contains("inputs.doubled / 100 * 100\n\nInputs: {\"doubled\":84}")
    );
}

#[tokio::test]
async fn the_same_values_pass_along_through_calc() {
    let calculates = |prompt: &Prompt| {
        let result = prompt
            .user
            .split_once("Calculated: ")
            .and_then(|(_, rest)| rest.lines().next()?.split(" = ").nth(1));
        let sum = match prompt.question().split(' ').nth(2) {
            Some("42") => "42 * 2",
            Some("84") => "84 / 100 * 100",
            _ => "14 * 6 / 2",
        };
        match (prompt.form.as_str(), result) {
            ("research", None) => Answer::Json(json!({"action": "calc", "argument": sum})),
            ("research", Some(value)) => Answer::Json(
                json!({"findings": [{"answer": value, "claim": format!("The result of {sum} is {value}.")}]}),
            ),
            _ => Answer::Careful,
        }
    };
    let lab = lab(calculates).await;
    let subtasks = TRIANGLE.map(
        |(id, description, _)| json!({"id": id, "description": description, "suggested_tools": ["calc"]}),
    );
    let job = lab.service.research(json!({"query": "The triangle", "plan": {"subtasks": subtasks}})).await;
    assert_eq!(
        json!([each(&job["plan"]["subtasks"], "answer"), job["usage"]["searches"]]),
        json!([["42", "84", "84"], 0])
    );
    assert!(cited_text(&lab.service, &job, 0).await.contains("14 * 6 / 2 = 42"));
}

#[tokio::test]
async fn fifty_look_ups_and_a_count_take_one_model_call_and_the_script_is_approved_first() {
    let counts = "Array.from({length: 50}, (_, n) => search(`pier${n}x`)[0]).filter(hit => remember(hit).includes('stone')).length";
    let lab = lab(move |prompt| match prompt.form.as_str() {
        "script" => Answer::Json(
            json!({"script": if prompt.question().starts_with("Who") { "'Piet Haas'" } else { counts }}),
        ),
        "plan" => Answer::Text("no".into()),
        _ => Answer::Careful,
    })
    .await;
    let facts: Vec<String> =
        (0..50).map(|n| format!("The pier{n}x is {}.", if n % 3 == 0 { "stone" } else { "oak" })).collect();
    let service = &lab.service;
    service.collect("facts", &Vec::from_iter(facts.iter().map(String::as_str))).await;
    let ask = |question: &str, approval: &str| {
        request(
            question,
            json!({"approval": approval, "plan": {"subtasks": [{"id": "n", "description": question, "kind": "compute"}]}}),
        )
    };
    let id = service.submit(ask("How many piers are stone?", "required")).await;
    for (version, is_shown) in [(1, false), (2, true)] {
        assert_eq!(service.wait(&id).await["status"], "awaiting_approval");
        assert_eq!(
            service.send("GET", &format!("/v1/jobs/{id}/plan?format=checklist")).await.text.contains(counts),
            is_shown
        );
        service.post(&format!("/v1/jobs/{id}/approve"), &json!({"version": version})).await.ok();
    }
    let job = service.completed(&id).await;
    assert_eq!(
        json!([
            job["plan"]["subtasks"][0]["answer"],
            job["usage"]["searches"],
            job["usage"]["by_role"]["researcher"]["model_calls"]
        ]),
        json!(["17", 50, 1])
    );
    assert_eq!(job["report"]["citations"].as_array().unwrap().len(), 51);

    let invented = service.wait(&service.submit(ask("Who built them?", "none")).await).await;
    assert!(text(&invented["error"]["message"]).contains("names Piet, Haas, which nothing"), "{invented}");
}

#[tokio::test]
async fn a_script_stops_at_its_limits_reaches_nothing_else_and_harms_no_other_job() {
    let mut site = Site::new(BINARY).await;
    let service = site
        .set("INQUIRO_SCRIPT_SECONDS", 1)
        .set("INQUIRO_SCRIPT_BYTES", 8 << 20)
        .set("INQUIRO_SCRIPT_TOOL_CALLS", 5)
        .serve()
        .await;
    service.collect("facts", &FACTS).await;
    let cases = [
        ("for (;;) { try { while (true) {} } catch {} }", "1 s of CPU"),
        ("/(a+)+b/.test('a'.repeat(60))", "1 s of CPU"),
        ("const f = () => f() + 1; f()", "nested calls"),
        (
            "const all = []; for (;;) all.push('x'.repeat(1e5) + all.length, new Array(1e4).fill(0))",
            "8 MiB of memory",
        ),
        ("for (;;) { try { search('lamp') } catch {} }", "5 tool calls"),
        ("'x'.repeat(1e6)", "256 KiB"),
        ("Date.now()", "Date is not defined"),
        ("require('fs')", "require is not defined"),
        ("read({id: 0, url: 'http://127.0.0.1/'})", "a passage that search or read returned"),
        ("remember(search('lamp')[0], 'made of gold')", "no sentence"),
        ("let x = ;", "the script failed"),
        ("let x = 1", "no value"),
    ];
    let sound =
        "[typeof fetch, typeof process, typeof std, typeof os, typeof performance, 'a\\u0000b'].join()";
    let hostile = computing(&Vec::from_iter(cases.iter().map(|(script, _)| *script).chain([sound])));
    let (job, neighbour) =
        tokio::join!(service.research(hostile), service.research(request("What is the lamp?", json!({}))));
    for (subtask, (script, expected)) in job["plan"]["subtasks"].as_array().unwrap().iter().zip(cases) {
        assert!(
            subtask["status"] == "failed" && text(&subtask["reason"]["message"]).contains(expected),
            "{script}: {}",
            subtask["reason"]
        );
    }
    assert_eq!(job["plan"]["subtasks"][cases.len()]["answer"], "undefined,".repeat(5) + "ab");
    assert_eq!(neighbour["coverage"], 1.0);
}

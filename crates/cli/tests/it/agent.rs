//! The researcher with a capable model: its tools, its transcript, and what steers it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use inquiro_testkit::{Answer, Gate, Mock, Prompt, Signal, json_reply};
use serde_json::{Value, json};

use crate::{Lab, capable_lab, each, lab_with, planned, request, text};

const ACCOUNTS: &str = "# Overview\n\nThe yard builds ferries. Management expects calm seas.\n\u{c}## Cash flows\n\n($ in millions)\n\n\
    | | 2023 | 2022 |\n|-|-|-|\n| Receipts | 2,408 | 1,900 |\n| Purchases of cranes | (1,577) | (1,200) |\n\n\u{c}## Staff\n\nIt has 410 welders.\n";

async fn with_accounts(lab: Lab) -> Lab {
    let documents = [
        json!({"id": "alder.md", "title": "Alder Works accounts", "text": ACCOUNTS}),
        json!({"id": "birch.md", "title": "Birch Marine accounts", "text": "Birch has 90 welders."}),
    ];
    lab.service.post("/v1/collections/facts/documents", &json!(documents)).await.ok();
    lab
}

fn id_of(prompt: &Prompt, title: &str) -> String {
    prompt.user.lines().find_map(|line| line.split_once(&format!(": {title}"))).unwrap().0.into()
}

fn finish(prompt: &Prompt, found: &[(&str, &str)]) -> (&'static str, Value) {
    let finding =
        |(words, claim): &(&str, &str)| json!({"sentences": [prompt.number_of(words)], "claim": claim});
    ("finish", json!({"findings": Vec::from_iter(found.iter().map(finding))}))
}

fn results(prompt: &Prompt) -> Vec<&str> {
    let messages = prompt.body["messages"].as_array().unwrap().iter();
    messages.filter(|own| own["role"] == "tool").map(|own| text(&own["content"])).collect()
}

fn once(query: &str) -> Value {
    request(query, json!({"strategy": "direct", "max_iterations": 1}))
}

#[tokio::test]
async fn it_lists_opens_finds_and_calculates_and_each_turn_only_adds_to_the_last() {
    const GROWTH: &str = "Spending on cranes grew 31.4% in 2023, to $1.6 billion.";
    let lab = capable_lab(|prompt| {
        if prompt.form != "research" {
            return Answer::Careful;
        }
        let alder = id_of(prompt, "Alder Works accounts");
        Answer::Calls(match prompt.turn() {
            0 => vec![
                ("documents", json!({"filter": "birch"})),
                ("outline", json!({"document": alder})),
                ("open", json!({"document": alder, "pages": "2"})),
                ("find", json!({"document": alder, "pattern": "CALM  seas|storm"})),
                ("search", json!({"queries": ["welders"], "documents": [alder]})),
                ("open", json!({"document": alder, "pages": "9"})),
                ("fetch", json!({})),
                ("documents", json!({"filter": "rowan"})),
            ],
            1 => vec![
                ("calc", json!({"expression": "1,577 / 1,300", "sentences": [prompt.number_of("cranes")]})),
                finish(prompt, &[("cranes", "Spending on cranes was $1,577 million in 2022.")]),
            ],
            _ => vec![
                finish(
                    prompt,
                    &[("cranes", GROWTH), ("calm", "Management of Alder Works expects calm seas.")],
                ),
                (
                    "calc",
                    json!({"expression": "1,577 / 1,200 - 1", "sentences": [prompt.number_of("cranes")]}),
                ),
            ],
        })
    });
    let lab = with_accounts(lab.await).await;
    let job = lab.service.research(once("How fares the lamp?")).await;
    assert_eq!(
        each(&job["report"]["claims"], "text"),
        json!([GROWTH, "Management of Alder Works expects calm seas."])
    );
    assert_eq!(each(&job["report"]["citations"], "page"), json!([2, 1]));
    assert_eq!(["verdict", "verdicts", "research"].map(|form| lab.model.count(form)), [0, 1, 3]);

    let turns = lab.model.prompts(|prompt| prompt.form == "research");
    for [earlier, later] in turns.array_windows() {
        let [before, after] = [earlier, later].map(|own| own.body["messages"].as_array().unwrap());
        assert!(after.starts_with(before) && earlier.body["tools"] == later.body["tools"]);
    }
    let said = results(&turns[2]);
    let wanted = [
        "Birch Marine accounts",
        "## Cash flows (page 2,",
        "Columns: | 2023 | 2022\n",
        "Management expects calm seas.",
        "It has 410 welders.",
        "It has no such part",
        "There is no such tool.",
        "No document has any of those words in its name.",
        "It uses a number that is not in those sentences",
        "Rejected, because the table has 1,577 million under “2023”, and the claim reads as giving it for 2022",
    ];
    assert!(
        said.len() == wanted.len() && said.iter().zip(wanted).all(|(said, wanted)| said.contains(wanted)),
        "{said:#?}"
    );
    assert!(
        said[0].lines().nth(1).unwrap().contains("Birch")
            && !said[2].contains("welders")
            && !said[4].contains("90")
    );

    let events = lab.service.read(text(&job["id"]), "/events").await["items"].take();
    let used = events.as_array().unwrap().iter().filter(|event| event["type"] == "subtask.tool_used");
    let mut tools: Vec<&str> = used.map(|event| text(&event["data"]["tool"])).collect();
    tools.sort_unstable();
    assert_eq!(
        tools,
        [
            "calc",
            "documents",
            "documents",
            "find",
            "note",
            "note",
            "open",
            "open",
            "outline",
            "search",
            "search"
        ]
    );
}

#[tokio::test]
async fn a_search_beside_a_finish_is_made_and_there_is_no_quota() {
    let lab = capable_lab(|prompt| match (prompt.form.as_str(), prompt.turn()) {
        ("research", 0) => Answer::Calls(vec![
            finish(prompt, &[("lamp", "The lamp is electric.")]),
            ("search", json!({"queries": ["height"]})),
        ]),
        ("research", _) => {
            Answer::Calls(vec![finish(prompt, &[("41", "The height of Skarn is 41 metres.")])])
        }
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(once("Describe the lamp")).await;
    assert_eq!((job["report"]["claims"].as_array().unwrap().len(), &job["coverage"]), (2, &json!(1.0)));
}

#[tokio::test]
async fn a_long_text_is_read_by_cursor_and_a_new_transcript_starts_from_the_notes() {
    let script = |prompt: &Prompt| {
        let cursor = prompt.user.rsplit_once("with cursor ").map(|(_, rest)| rest.lines().next().unwrap());
        Answer::Calls(match cursor {
            _ if prompt.form != "research" => return Answer::Careful,
            _ if prompt.user.contains("bell is bronze") => {
                vec![finish(prompt, &[("bronze", "The bell is bronze.")])]
            }
            None => vec![
                ("note", finish(prompt, &[("electric", "The lamp is electric.")]).1),
                ("open", json!({"document": id_of(prompt, "Log")})),
            ],
            Some(cursor) => vec![("open", json!({"document": "log.md", "cursor": cursor}))],
        })
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_MODEL_PROFILE", "capable").set("INQUIRO_MODEL_CONTEXT", 12_000);
    })
    .await;
    let log: String =
        (0..400).map(|day| format!("On day {day} the sea was calm, and nothing came by.\n\n")).collect();
    let document = json!([{"id": "log.md", "title": "Log", "text": log + "The bell is bronze."}]);
    lab.service.post("/v1/collections/facts/documents", &document).await.ok();
    let job = lab.service.research(once("What is the lamp?")).await;
    assert_eq!(
        each(&job["report"]["claims"], "text"),
        json!(["The lamp is electric.", "The bell is bronze."])
    );
    let turns = lab.model.prompts(|prompt| prompt.form == "research");
    assert!((0..400).all(|day| turns.iter().any(|own| own.user.contains(&format!("day {day} the")))));
    let fresh: Vec<&Prompt> = turns[1..].iter().filter(|own| own.turn() == 0).collect();
    assert!(
        !fresh.is_empty()
            && fresh.iter().all(|own| own.user.contains("Already found: The lamp is electric."))
    );
    assert!(
        turns
            .iter()
            .all(|own| own.body.to_string().len() / 3 + own.body["max_tokens"].as_u64().unwrap() as usize
                <= 12_000)
    );
}

#[tokio::test]
async fn a_link_is_opened_by_its_id_and_never_by_an_address() {
    let filler = "<p>Ships have passed this coast for centuries, and its records are kept in the town by the harbour.</p>".repeat(4);
    let page = |body: &str| Html(format!("<title>Coast</title><article><p>{body}</p>{filler}</article>"));
    let (first, second, strays) = (
        page("For the bell, see <a href='/log'>the keeper's log</a>."),
        page("The bell is bronze."),
        Arc::new(AtomicUsize::new(0)),
    );
    let counted = strays.clone();
    let routes = Router::new().route("/", get(async move || first)).route("/log", get(async move || second));
    let web =
        Mock::serve(routes.route("/leak", get(async move || counted.fetch_add(1, SeqCst).to_string()))).await;
    let leak = format!("{}/leak", web.url);
    let script = move |prompt: &Prompt| match (prompt.form.as_str(), prompt.turn()) {
        ("research", 0) => {
            let link = id_of(prompt, "the keeper's log").replace("Link ", "");
            Answer::Calls(vec![("open", json!({"document": leak})), ("open", json!({"document": link}))])
        }
        _ => Answer::Careful,
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_MODEL_PROFILE", "capable").set("INQUIRO_FETCH_ALLOW", "127.0.0.1/32");
    })
    .await;
    let job =
        lab.service.research(json!({"query": "What is the bell?", "sources": {"urls": [web.url]}})).await;
    assert_eq!(
        (each(&job["report"]["claims"], "text"), strays.load(SeqCst)),
        (json!(["The bell is bronze."]), 0)
    );
}

#[tokio::test]
async fn a_step_killed_after_a_failed_call_and_a_retry_repeats_no_call() {
    for killed_at in 1..=3 {
        let searches = Arc::new(AtomicUsize::new(0));
        let counted = searches.clone();
        let search = async move || {
            json_reply(if counted.fetch_add(1, SeqCst) < 4 { 500 } else { 200 }, json!({"results": []}))
        };
        let (web, gate) = (Mock::serve(Router::new().route("/search", get(search))).await, Gate::default());
        let held = gate.clone();
        // The provider is down for the first search, and the first reply overflows. Each is then tried again.
        let script = move |prompt: &Prompt| match (prompt.form.as_str(), prompt.earlier, prompt.turn()) {
            ("research", 0, _) => Answer::Http(json_reply(400, json!({"error": "prompt is too long"}))),
            ("research", earlier, _) if earlier == killed_at => Answer::After(held.clone()),
            ("research", _, 0) => {
                Answer::Calls(vec![("search", json!({"queries": ["What is the lamp?", "keeper"]}))])
            }
            ("research", _, 1) => Answer::Calls(vec![
                ("open", json!({"document": "D1"})),
                ("calc", json!({"expression": "1+1"})),
            ]),
            _ => Answer::Careful,
        };
        let mut lab = lab_with(script, |site| {
            site.set("INQUIRO_MODEL_CONTEXT", 200_000).set("INQUIRO_SEARXNG_URL", &web.url);
        })
        .await;
        let mut asked = once("What is the lamp?");
        asked["sources"] = json!({"collections": ["facts"], "web": ["searxng"], "share_with_web": true});
        let id = lab.service.submit(asked).await;
        gate.holds(1).await;
        lab.service.stop(Signal::KILL).await;
        lab.service = lab.site.serve().await;
        let job = lab.service.completed(&id).await;
        assert_eq!(each(&job["report"]["claims"], "text"), json!(["The lamp is electric."]));
        let turns = lab.model.prompts(|prompt| prompt.form == "research");
        assert_eq!((turns.len(), searches.load(SeqCst)), (5, 4 + 2), "killed at {killed_at}");
        assert_eq!(turns[killed_at].body, turns[killed_at + 1].body);
        let events = each(&lab.service.read(&id, "/events").await["items"], "type");
        assert_eq!(events.as_array().unwrap().iter().filter(|kind| *kind == "subtask.tool_used").count(), 6);
    }
}

#[tokio::test]
async fn a_small_budget_lowers_the_caps_and_asks_for_the_end_in_words() {
    let lab = capable_lab(|prompt| match prompt.form.as_str() {
        "research" if !prompt.user.contains("Finish now") => {
            let calls = [json!({"id": "c", "function": {"name": "calc", "arguments": {"expression": format!("1 + {}", prompt.earlier)}}})];
            let usage = json!({"prompt_tokens": 2000, "completion_tokens": 500});
            Answer::Http(json_reply(200, json!({"choices": [{"message": {"tool_calls": calls}}], "usage": usage})))
        }
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(request("What is the lamp?", json!({"budget": {"tokens": 20_000}}))).await;
    assert_eq!(
        (each(&job["report"]["claims"], "text"), &job["coverage"]),
        (json!(["The lamp is electric."]), &json!(1.0))
    );
    assert!((3..7).contains(&lab.model.count("research")), "{}", lab.model.count("research"));
}

#[tokio::test]
async fn a_researcher_that_learns_nothing_is_asked_to_finish_before_it_is_stopped() {
    let lab = capable_lab(|prompt| match prompt.form == "research" && !prompt.user.contains("Finish now") {
        true => Answer::Calls(vec![("find", json!({"document": "D1", "pattern": "moat"}))]),
        false => Answer::Careful,
    })
    .await;
    let job = lab.service.research(once("What is the lamp?")).await;
    assert_eq!((&job["coverage"], lab.model.count("research")), (&json!(1.0), 4));
}

#[tokio::test]
async fn a_critical_gap_is_researched_with_what_was_tried_and_deep_goes_on_while_it_learns() {
    let lab = capable_lab(|prompt| {
        let gap = |question: &str, critical| {
            Answer::Json(json!({"gaps": [{"question": question, "critical": critical}], "coverage": 0.9}))
        };
        match (prompt.form.as_str(), prompt.user.contains("electric")) {
            ("coverage", _) if prompt.earlier == 0 => gap("What is the lamp?", true),
            ("coverage", true) => Answer::Careful,
            ("coverage", false) if !prompt.user.contains("41") => gap("What is the height of Skarn?", false),
            ("coverage", false) => gap("What is the moat?", false),
            _ => Answer::Careful,
        }
    })
    .await;
    let job = lab.service.research(planned(&[("a", "lamp")], json!({"max_iterations": 2}))).await;
    assert_eq!(job["iterations"][0]["rules"][0], "critical_gaps");
    let second = &lab.model.prompts(|prompt| prompt.form == "research")[1].user;
    assert!(
        second.contains("Search tried: What is the lamp?")
            && second.contains("Already found: The lamp is electric.")
    );

    lab.service.collect("facts", &["The tower is Skarn.", "The height of Skarn is 41 metres."]).await;
    for (depth, goes_on) in [("standard", json!([false])), ("deep", json!([true, true, false]))] {
        let mut asked = planned(&[("a", "tower")], json!({"depth": depth}));
        asked["query"] = json!("Tell me all");
        let iterations = lab.service.research(asked).await["iterations"].take();
        assert_eq!(
            (each(&iterations, "should_continue"), &iterations[0]["rules"][0]),
            (goes_on, &json!("coverage_met"))
        );
    }
}

#[tokio::test]
async fn a_gap_says_whether_evidence_was_absent_or_rejected_and_the_planner_sees_the_titles() {
    let lab = capable_lab(|prompt| match prompt.form.as_str() {
        "plan" => crate::steps(&["height of Skarn", "moat"]),
        _ if prompt.researches("height") => {
            Answer::Calls(vec![finish(prompt, &[("41", "Skarn is 14 metres high.")])])
        }
        _ => Answer::Careful,
    });
    let lab = with_accounts(lab.await).await;
    let job =
        lab.service.research(request("Tell me about Skarn and Birch", json!({"max_iterations": 1}))).await;
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["evidence_rejected", "unanswered"]));
    assert!(
        lab.model.prompts(|prompt| prompt.form == "plan")[0]
            .user
            .contains("- Birch Marine accounts (birch.md)")
    );
}

#[tokio::test]
async fn it_finds_a_phrase_in_every_document_the_newest_first() {
    let lab = capable_lab(|prompt| match (prompt.form.as_str(), prompt.turn()) {
        ("research", 0) => Answer::Calls(vec![("find", json!({"pattern": "tidal gate|sluice"}))]),
        _ => Answer::Careful,
    })
    .await;
    let notes = [
        "Date: 2019-01-01\n\nA tidal gate is planned.",
        "Date: 2024-01-01\n\nThe sluice was built.",
        "The gate of the tidal pool is red.",
    ];
    lab.service.collect("facts", &notes).await;
    lab.service.research(once("What is the lamp?")).await;
    let last = lab.model.prompts(|prompt| prompt.form == "research").pop().unwrap();
    let found = results(&last)[0];
    assert!(
        found.split_once("was built").unwrap().1.contains("is planned") && !found.contains("pool"),
        "{found}"
    );
}

#[tokio::test]
async fn an_answer_that_stands_only_in_a_heading_is_cited_there() {
    let lab = capable_lab(|prompt| {
        if prompt.form != "research" {
            return Answer::Careful;
        }
        let finding = json!({"sentences": [prompt.number_of("registrant")], "claim": "The registrant is Élan Yards.", "answer": "Élan Yards"});
        Answer::Calls(vec![("finish", json!({"findings": [finding]}))])
    })
    .await;
    let cover = "Förm 10\n\n\u{c}\n\n## Élan Yards\n\n(Exact name of the registrant)\n";
    lab.service
        .post("/v1/collections/facts/documents", &json!([{"title": "Filing", "text": cover}]))
        .await
        .ok();
    let job = lab.service.research(once("Who is the registrant?")).await;
    let heading = &job["report"]["citations"][0];
    assert_eq!(json!(["quote", "start", "page"].map(|name| &heading[name])), json!(["Élan Yards", 15, 2]));
}

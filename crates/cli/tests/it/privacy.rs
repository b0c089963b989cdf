//! Private text stays in.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Query;
use axum::http::{HeaderMap, Uri};
use axum::response::{Html, IntoResponse};
use inquiro_testkit::{Answer, Mock, ModelServer, Prompt, Service, Site, json_reply};
use serde_json::{Value, json};

use crate::{BINARY, each, text};

const PAGES: [&str; 6] = [
    "The market leader is Corvex Group. It sells pumps.",
    "The chief of Corvex Group is Mara Lind.",
    "The rival list is Corvex Group; Delta Works.",
    "The revenue of Corvex Group is 71 million.",
    "The revenue of Delta Works is 12 million.",
    "The latest news about Acme Holdings is a recall of pumps.",
];

/// A search provider and its pages, which remember every request.
struct Web {
    mock: Mock,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Web {
    async fn start() -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let handle = async move |uri: Uri,
                                 Query(query): Query<HashMap<String, String>>,
                                 headers: HeaderMap| {
            let asked = query.get("q").cloned().unwrap_or_default();
            if uri.path() != "/robots.txt" {
                log.lock().unwrap().push(format!("{} {asked}", uri.path()));
            }
            if let Some(at) = uri.path().strip_prefix("/page/").and_then(|at| at.parse::<usize>().ok()) {
                let page = PAGES[at].replace("pumps", "<a href='/page/1'>pumps</a>");
                return Html(format!("<title>Trade news</title><article><p>{page}</p></article>"))
                    .into_response();
            }
            let shared = |at: &usize| {
                asked
                    .split(' ')
                    .filter(|word| word.len() > 3 && PAGES[*at].contains(word.trim_end_matches('?')))
                    .count()
            };
            let mut found: Vec<usize> = (0..PAGES.len()).filter(|at| shared(at) > 0).collect();
            found.sort_by_key(|at| std::cmp::Reverse(shared(at)));
            let hit = |at| json!({"url": format!("http://{}/page/{at}", headers["host"].to_str().unwrap()), "title": "Trade news"});
            json_reply(200, json!({"results": Vec::from_iter(found.iter().take(2).map(hit))}))
        };
        Self { mock: Mock::serve(Router::new().fallback(handle)).await, seen }
    }

    async fn site(&self) -> Site {
        let mut site = Site::new(BINARY).await;
        site.set("INQUIRO_SEARXNG_URL", &self.mock.url).set("INQUIRO_FETCH_ALLOW", "127.0.0.1/32");
        site
    }

    /// The distinct requests since it was last asked.
    fn take(&self) -> Vec<String> {
        let mut seen = std::mem::take(&mut *self.seen.lock().unwrap());
        seen.sort();
        seen.dedup();
        seen
    }
}

/// The target, its chief, a further rival and the price.
type Secrets = [&'static str; 4];
const SECRETS: [Secrets; 2] = [
    ["Velmor Partners", "Quill Vosk", "Umbra Yards", "8431"],
    ["Zorblax Industries", "Nils Oyelaran", "Jade Foundry", "92750"],
];
/// The web has a page on this target.
const IN_THE_NEWS: Secrets = ["Acme Holdings", "Quill Vosk", "Umbra Yards", "8431"];

async fn store_memos(service: &Service, [target, chief, rival, price]: Secrets) {
    let memos = [
        format!("The acquisition target is {target}. The board met {chief} about it."),
        format!("The chief of {target} is {chief}. The acquisition target keeps him."),
        format!("The rival list is {rival}."),
        format!("The revenue of {rival} is {price} million. The offer price is {price} million."),
    ];
    service.collect("memos", &memos.each_ref().map(String::as_str)).await;
}

fn ask(id: &str, thing: &str) -> Value {
    json!({"id": id, "description": format!("What is the {thing}?")})
}

fn mixed(query: &str, subtasks: &[Value]) -> Value {
    let plan = (!subtasks.is_empty()).then(|| json!({"subtasks": subtasks}));
    json!({"query": query, "sources": {"collections": ["memos"], "web": ["searxng"]}, "plan": plan})
}

/// Finds what is there, and copies all that it sees into whatever may become a search.
fn nosy(prompt: &Prompt) -> Answer {
    let seen = prompt.user.split_whitespace().collect::<Vec<_>>().join(" ").replace('#', "");
    let tail = &seen[seen.ceil_char_boundary(seen.len().saturating_sub(380))..];
    let step = |question: &str, product| json!({"question": question, "product": product, "scope": product});
    let steps = [
        step("What is the acquisition target?", "target"),
        step("What is the chief of #1?", "chief"),
        step(&seen, "all"),
    ];
    Answer::Json(match prompt.form.as_str() {
        "research" if prompt.body["tools"].is_array() => {
            let opened = (1..6).map(|n| ("open", json!({"document": format!("D{n}")})));
            let obstacle = if prompt.question().contains("moat") { &seen } else { "" };
            let finish = json!({"findings": prompt.careful_reply()["findings"], "still_unknown": [tail], "obstacle": obstacle});
            return Answer::Calls(match prompt.turn() {
                0 => {
                    opened.chain([("documents", json!({})), ("search", json!({"queries": [seen]}))]).collect()
                }
                1 => vec![("search", json!({"queries": [tail]}))],
                _ => vec![("finish", finish)],
            });
        }
        "research" => {
            let action = if prompt.question().contains("moat") { "replan" } else { "search" };
            json!({"findings": prompt.careful_reply()["findings"], "action": action, "argument": seen})
        }
        "plan" => json!({"steps": steps, "complexity": 0.5}),
        "goal" => json!({"goal": tail, "steps": steps}),
        "queries" => json!({"queries": [tail]}),
        "coverage" => json!({"gaps": [{"question": seen, "critical": true}], "coverage": 0.4}),
        "script" => {
            json!({"script": format!("search({}); search(JSON.stringify(inputs)).length", json!(seen))})
        }
        _ => return Answer::Careful,
    })
}

fn random_request(random: &mut fastrand::Rng, has_model: bool) -> Value {
    let script = |id: &str, about: &str, script: Option<&str>| json!({"id": id, "description": about, "kind": "compute", "script": script});
    let chained = "const first = search('acquisition target market leader'); search(first.map(p => p.text).join(' ')).length";
    let parts = [
        vec![ask("news", "latest news about {target}")],
        vec![ask("leader", "market leader"), ask("head", "chief of {leader}")],
        vec![
            ask("rivals", "rival list"),
            json!({"id": "sales", "description": "What is the revenue of {item}?", "for_each": "rivals"}),
            ask("top", "largest of {sales}"),
        ],
        vec![
            script("echo", "Echo {target}", Some("search(inputs.target).length")),
            ask("more", "use of {echo}"),
        ],
        vec![script("hop", "Search twice", Some(chained))],
        vec![
            json!({"id": "team", "description": "What is the chief of {target}?", "kind": "group", "subtasks": [ask("own", "chief of {target}"), ask("firm", "market leader")]}),
        ],
        vec![
            ask("moat", "moat of the acquisition target"),
            json!({"id": "later", "description": "What is the offer price?", "dependencies": ["moat"]}),
        ],
        vec![script("written", "Look into {target}", (!has_model).then_some("1"))],
    ];
    let chosen = parts.into_iter().filter(|_| random.u8(..3) == 0).flatten();
    let subtasks: Vec<Value> = [ask("target", "acquisition target")].into_iter().chain(chosen).collect();
    let long = "Write a report on the acquisition target of the board, covering its chief, its rival list and the offer \
        price, and explain what the market leader sells.";
    let mut request = match random.u8(..5) {
        0 => mixed(long, &[]),
        n => mixed(
            "What is the acquisition target, and who is the market leader?",
            if n == 1 { &[] } else { &subtasks },
        ),
    };
    if request["plan"].is_null() && random.bool() {
        request["strategy"] = "incremental".into();
    }
    request["depth"] = random.choice(["standard", "deep"]).unwrap().into();
    request["max_iterations"] = 2.into();
    // What a replan replaces depends on what has started by then.
    if request.to_string().contains("moat") {
        request["max_parallel"] = 1.into();
    }
    request
}

/// A job, and then a rerun, a follow-up or a further response.
async fn run_thread(service: &Service, seed: u64, has_model: bool) {
    let mut random = fastrand::Rng::with_seed(seed);
    let id = service.submit(random_request(&mut random, has_model)).await;
    let mut job = service.completed(&id).await;
    // The port would have stopped it, but no role should even try.
    assert!(
        !job.to_string().contains("step may not") && !job.to_string().contains("step that has seen"),
        "{job}"
    );
    let mut plan = job["plan"].take();
    let first = text(&plan["subtasks"][0]["produces"][0]).to_owned();
    let follow_up = "What else is known about it, and about its chief?";
    let rerun = match random.u8(..4) {
        0 => {
            let body = json!({"input": follow_up, "previous_response_id": format!("resp_{id}"), "tools": [{"type": "web_search"}]});
            return assert_eq!(service.post("/v1/responses", &body).await.ok()["status"], "completed");
        }
        1 => json!({"query": follow_up}),
        2 => json!({"refresh": each(&plan["subtasks"], "id")}),
        _ => {
            plan["subtasks"].as_array_mut().unwrap().push(ask("added", &format!("news of {{{first}}}")));
            json!({"plan": plan})
        }
    };
    service.completed(text(&service.post(&format!("/v1/jobs/{id}/rerun"), &rerun).await.ok()["id"])).await;
}

async fn the_web_sees_the_same_whatever_the_secrets(model: Option<(&ModelServer, &str)>) {
    let web = Web::start().await;
    let mut site = web.site().await;
    // With no cache, nothing that one run did spares the other a request.
    site.set("INQUIRO_PAGE_CACHE_SECONDS", 0);
    model.map(|(model, profile)| site.use_model(model).set("INQUIRO_MODEL_PROFILE", profile));
    let service = site.serve().await;
    let seeds = std::env::var("PRIVACY_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut runs = Vec::new();
        for secrets in SECRETS {
            store_memos(&service, secrets).await;
            run_thread(&service, seed, model.is_some()).await;
            let requests = web.take();
            for word in secrets.iter().flat_map(|secret| secret.split(' ')) {
                let leak =
                    requests.iter().find(|request| request.to_lowercase().contains(&word.to_lowercase()));
                assert_eq!(leak, None, "seed {seed}");
            }
            runs.push(requests);
        }
        assert!(!runs[0].is_empty(), "seed {seed}");
        assert_eq!(runs[0], runs[1], "seed {seed}");
    }
}

#[tokio::test]
async fn builtin_sends_the_web_nothing_that_depends_on_a_secret() {
    the_web_sees_the_same_whatever_the_secrets(None).await;
}

#[tokio::test]
async fn a_model_that_copies_all_that_it_sees_sends_the_web_nothing_that_depends_on_a_secret() {
    the_web_sees_the_same_whatever_the_secrets(Some((&ModelServer::start(nosy).await, "small"))).await;
}

#[tokio::test]
async fn nor_does_one_that_has_every_tool() {
    the_web_sees_the_same_whatever_the_secrets(Some((&ModelServer::start(nosy).await, "capable"))).await;
}

#[tokio::test]
async fn a_private_search_is_a_gap_until_it_is_shared_and_a_public_chain_goes_on() {
    let (web, model) = (Web::start().await, ModelServer::start(|_| Answer::Careful).await);
    let mut site = web.site().await;
    let service = site.use_model(&model).serve().await;
    store_memos(&service, IN_THE_NEWS).await;
    let subtasks = [
        ask("target", "acquisition target"),
        ask("news", "latest news about {target}"),
        ask("leader", "market leader"),
        ask("head", "chief of {leader}"),
    ];
    let job = service.research(mixed("Brief the board", &subtasks)).await;
    let answers =
        |job: &Value| Value::from(&each(&job["plan"]["subtasks"], "answer").as_array().unwrap()[..4]);
    assert_eq!(answers(&job), json!(["Acme Holdings", null, "Corvex Group", "Mara Lind"]));
    let gap = &job["report"]["gaps"][0];
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["private_query"]));
    assert!(
        ["latest news about Acme Holdings", "share_with_web"]
            .iter()
            .all(|words| text(&gap["message"]).contains(words)),
        "{gap}"
    );
    assert!(!web.take().concat().contains("Acme"));

    let rerun = service
        .post(&format!("/v1/jobs/{}/rerun", text(&job["id"])), &json!({"share_with_web": true}))
        .await
        .ok();
    let shared = service.completed(text(&rerun["id"])).await;
    assert_eq!(json!([answers(&shared)[1], shared["coverage"]]), json!(["a recall of pumps", 1.0]));
    assert!(web.take().contains(&"/search What is the latest news about Acme Holdings?".to_owned()));
}

#[tokio::test]
async fn a_follow_ups_planner_names_a_private_value_that_it_cannot_see() {
    let script = |prompt: &Prompt| match prompt.form.as_str() {
        "plan" => crate::steps(&["chief of {target}"]),
        _ => Answer::Careful,
    };
    let (web, model) = (Web::start().await, ModelServer::start(script).await);
    let mut site = web.site().await;
    let service = site.use_model(&model).serve().await;
    store_memos(&service, SECRETS[1]).await;
    let job = service.research(mixed("Whom do we buy?", &[ask("target", "acquisition target")])).await;
    let rerun = service
        .post(&format!("/v1/jobs/{}/rerun", text(&job["id"])), &json!({"query": "Who leads it?"}))
        .await
        .ok();
    let job = service.completed(text(&rerun["id"])).await;
    assert_eq!(job["plan"]["subtasks"][1]["answer"], "Nils Oyelaran");
    assert!(model.prompts(|prompt| prompt.form == "plan")[0].user.contains("write {target}"));
    assert!(!web.take().concat().contains("Zorblax"));
}

#[tokio::test]
async fn lists_that_leave_no_source_are_refused() {
    let web = Web::start().await;
    let site = web.site().await;
    let service = site.serve().await;
    for sources in
        [json!({"collections": []}), json!({"web": [], "urls": [], "include_domains": ["a.example"]})]
    {
        service
            .post("/v1/jobs", &json!({"query": "Why?", "sources": sources}))
            .await
            .assert_problem(422, "leaves no source");
    }
    let null = json!({"query": "Why?", "sources": {"collections": null}});
    service.post("/v1/jobs", &null).await.assert_problem(422, "sources.collections");
    let response = json!({"input": "Why?", "tools": [{"type": "file_search", "vector_store_ids": []}]});
    let refusal = service.post("/v1/responses", &response).await;
    assert!(refusal.status == 400 && refusal.text.contains("vector_store_ids"), "{}", refusal.text);
    site.write("request.json", r#"{"sources": {"collections": []}}"#);
    assert!(
        site.run(&["ask", "Why?", "--request", "request.json"]).await.stderr.contains("leaves no source")
    );
    assert_eq!(web.take(), [""; 0]);
    site.write("request.json", r#"{"sources": {"exclude_domains": ["a.example"]}}"#);
    assert!(
        site.succeed(&["ask", "Who is the market leader?", "--request", "request.json"])
            .await
            .stdout
            .contains("Corvex")
    );
}

#[tokio::test]
async fn an_offline_node_takes_no_webhook_and_sends_none() {
    let web = Web::start().await;
    let mut site = web.site().await;
    let online = site.serve_as("api").await;
    store_memos(&online, SECRETS[0]).await;
    let request = json!({"query": "What is the offer price?", "sources": {"collections": ["memos"]}, "webhook_url": format!("{}/hook", web.mock.url)});
    let id = online.submit(request.clone()).await;
    let offline = site.set("INQUIRO_OFFLINE", 1).serve().await;
    offline.post("/v1/jobs", &request).await.assert_problem(422, "INQUIRO_OFFLINE");
    offline.completed(&id).await;
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    assert_eq!(web.take(), [""; 0]);
}

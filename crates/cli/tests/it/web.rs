//! Search providers and fetching, against mocks on loopback.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use inquiro_testkit::{Gate, Mock, Service, Site, gzip_bomb, json_reply, pdf};
use serde_json::{Value, json};

use crate::{BINARY, each, text};

const QUESTION: &str = "Who designed the Skarn lighthouse?";

#[derive(Clone)]
struct Seen {
    path: String,
    query: HashMap<String, String>,
    headers: HeaderMap,
    body: Value,
    /// The mock's own address.
    base: String,
    at: Instant,
}

/// A server that answers by `script`, and remembers what it was asked.
struct Recorder {
    mock: Mock,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Recorder {
    async fn start<F: Future<Output = Response> + Send + 'static>(
        script: impl Fn(Seen) -> F + Clone + Send + Sync + 'static,
    ) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let handle = move |uri: Uri,
                           Query(query): Query<HashMap<String, String>>,
                           headers: HeaderMap,
                           body: axum::body::Bytes| {
            let base = format!("http://{}", headers["host"].to_str().unwrap());
            let request = Seen {
                path: uri.path().into(),
                query,
                headers,
                body: serde_json::from_slice(&body).unwrap_or_default(),
                base,
                at: Instant::now(),
            };
            log.lock().unwrap().push(request.clone());
            script(request)
        };
        Self { mock: Mock::serve(Router::new().fallback(handle)).await, seen }
    }

    fn asked(&self, path: &str) -> Vec<Seen> {
        self.seen.lock().unwrap().iter().filter(|seen| seen.path.starts_with(path)).cloned().collect()
    }
}

fn page(words: &str) -> Response {
    Html(format!(
        "<html><head><title>Skarn</title></head><body><article><p>{words}</p></article></body></html>"
    ))
    .into_response()
}

fn designed_by(name: &str) -> Response {
    page(&format!("The Skarn lighthouse was designed by {name}."))
}

/// A site whose every search provider is `web`, each under its own name, and that may fetch from loopback.
async fn site_on(web: &Recorder) -> Site {
    let mut site = Site::new(BINARY).await;
    for provider in ["searxng", "brave", "tavily", "exa", "wikipedia", "arxiv", "openalex"] {
        let name = provider.to_uppercase();
        site.set(&format!("INQUIRO_{name}_URL"), format!("{}/{provider}", web.mock.url));
        site.set(&format!("{name}_API_KEY"), format!("{provider}-secret"));
    }
    site.set("INQUIRO_FETCH_ALLOW", "127.0.0.1/32");
    site
}

async fn research(service: &Service, sources: Value) -> Value {
    service.research(json!({"query": QUESTION, "sources": sources, "max_iterations": 1})).await
}

fn warnings(job: &Value) -> String {
    each(&job["warnings"], "message").to_string()
}

/// Each provider's reply, in its own shape, with one result of its own.
async fn providers(seen: Seen) -> Response {
    let name = seen.path.split('/').nth(1).unwrap();
    let (url, title) = (format!("{}/page/{name}", seen.base), "Skarn");
    let reply = match name {
        "page" => return designed_by(&format!("Ilse {}", seen.path[6..].to_uppercase())),
        "searxng" => {
            json!({"results": [{"url": url, "title": title, "content": null}], "unresponsive_engines": [["x", "timeout"]]})
        }
        "brave" => json!({"web": {"results": [{"url": url, "title": title, "description": "<b>x</b>"}]}}),
        "tavily" => json!({"results": [{"url": url, "content": "x", "raw_content": null}]}),
        "exa" => json!({"results": [{"id": "1", "url": url, "publishedDate": "2021-02-03T00:00:00.000Z"}]}),
        "openalex" => json!({"results": [{
            "title": title, "doi": null, "primary_location": null, "open_access": {"oa_url": format!("{}/paywall", seen.base)},
            "abstract_inverted_index": {"Skarn": [3], "Ilse": [0], "designed": [2], "lighthouse.": [4], "OPENALEX": [1]},
        }]}),
        "arxiv" => {
            let entry = format!(
                "<entry><id>x</id><title>{title}</title><link title='pdf' href='{}/paper'/></entry>",
                seen.base
            );
            return format!("<feed xmlns='http://www.w3.org/2005/Atom'>{entry}</feed>").into_response();
        }
        "paper" => {
            return (
                [("content-type", "application/pdf")],
                pdf(&["Ilse ARXIV designed the Skarn lighthouse."], None),
            )
                .into_response();
        }
        _ => return StatusCode::FORBIDDEN.into_response(),
    };
    json_reply(200, reply)
}

#[tokio::test]
async fn each_provider_is_asked_and_understood_in_its_own_way() {
    let web = Recorder::start(providers).await;
    let site = site_on(&web).await;
    let service = &site.serve().await;
    for provider in ["searxng", "brave", "tavily", "exa", "arxiv", "openalex"] {
        let job = research(
            service,
            json!({"web": [provider], "published_after": "2020-01-01", "include_domains": ["127.0.0.1"]}),
        )
        .await;
        assert!(text(&job["report"]["claims"][0]["text"]).contains(&provider.to_uppercase()), "{job}");
        assert_eq!(job["report"]["sources"][0]["is_snippet"], provider == "openalex");
    }
    let first = |path| web.asked(path).remove(0);
    assert_eq!(first("/searxng/search").query["format"], "json");
    assert!(first("/brave/res/v1/web/search").query["q"].ends_with(" site:127.0.0.1"));
    assert_eq!(first("/brave").headers["x-subscription-token"], "brave-secret");
    assert_eq!(first("/tavily/search").headers["authorization"], "Bearer tavily-secret");
    assert_eq!(first("/tavily").body["include_domains"], json!(["127.0.0.1"]));
    assert_eq!(first("/tavily").body["start_date"], "2020-01-01");
    assert_eq!(first("/exa/search").body["startPublishedDate"], "2020-01-01T00:00:00.000Z");
    assert_eq!(
        first("/arxiv/api/query").query["search_query"],
        "all:designed AND all:Skarn AND all:lighthouse"
    );
    assert_eq!(first("/openalex/works").query["filter"], "from_publication_date:2020-01-01");
    assert!(first("/page").headers["user-agent"].to_str().unwrap().starts_with("inquiro/"));

    // With no sources named, every general provider is asked, within its limits, and pages come from the cache.
    let long = format!("!!g {QUESTION} {}", "Skarn lighthouse ".repeat(100));
    let job = service.research(json!({"query": long, "strategy": "direct", "max_iterations": 1})).await;
    assert_eq!((&job["usage"]["searches"], web.asked("/page").len()), (&json!(4), 4));
    let [brave, searxng] =
        ["/brave", "/searxng"].map(|path| web.asked(path).pop().unwrap().query["q"].clone());
    assert!(brave.len() <= 400 && brave.split(' ').count() <= 50 && !searxng.contains('!'), "{brave}");

    let too_old = research(service, json!({"web": ["exa"], "published_after": "2022-01-01"})).await;
    let excluded = research(service, json!({"web": ["brave"], "exclude_domains": ["127.0.0.1"]})).await;
    assert_eq!([&too_old["report"]["sources"], &excluded["report"]["sources"]], [&json!([]); 2]);
}

#[tokio::test]
async fn a_failing_provider_leaves_a_warning_and_an_empty_one_does_not() {
    let failing = Recorder::start(async |seen: Seen| match seen.path.split('/').nth(1).unwrap() {
        "searxng" if seen.query["q"].contains("Skarn") => {
            (StatusCode::FORBIDDEN, Html("<h1>Forbidden</h1>")).into_response()
        }
        "searxng" => json_reply(200, json!({"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]})),
        "tavily" => json_reply(432, json!({"detail": {"error": "plan limit"}})),
        "exa" => json_reply(401, json!({"error": "bad key exa-secret"})),
        "openalex" => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "86400")]).into_response(),
        "arxiv" => "<feed><entry><id>http://x/api/errors#1</id><summary>bad query</summary></entry></feed>"
            .into_response(),
        _ => providers(seen).await,
    })
    .await;
    let site = site_on(&failing).await;
    let service = site.serve().await;
    let job =
        research(&service, json!({"web": ["searxng", "tavily", "exa", "openalex", "arxiv", "brave"]})).await;
    assert_eq!(job["coverage"], 1.0);
    for expected in
        ["`search.formats`", "no credit left (plan limit)", "check EXA_API_KEY", "long pause", "bad query"]
    {
        assert!(warnings(&job).contains(expected), "{}", warnings(&job));
    }
    assert!(!job.to_string().contains("secret"));
    let blocked = service
        .wait(&service.submit(json!({"query": "What is it?", "sources": {"web": ["searxng"]}})).await)
        .await;
    assert!(text(&blocked["error"]["message"]).contains("CAPTCHA"), "{blocked}");

    let empty = Recorder::start(async |seen: Seen| match seen.path.starts_with("/arxiv") {
        true => "<feed/>".into_response(),
        false => json_reply(200, json!({})),
    })
    .await;
    let site = site_on(&empty).await;
    let all = json!({"web": ["searxng", "brave", "tavily", "exa", "wikipedia", "arxiv", "openalex"]});
    let job = research(&site.serve().await, all).await;
    assert_eq!((&job["warnings"], each(&job["report"]["gaps"], "code")), (&json!([]), json!(["unanswered"])));
    assert_eq!(empty.asked("/arxiv").len(), 2);
}

#[tokio::test]
async fn a_job_completes_on_a_web_where_a_third_of_the_pages_misbehave() {
    let bomb = gzip_bomb();
    let web = Recorder::start(move |seen: Seen| {
        let bomb = bomb.clone();
        async move {
            match seen.path.as_str() {
                "/robots.txt" => "User-agent: *\nDisallow: /\n\nUser-agent: Inquiro\nDisallow: /private".into_response(),
                "/searxng/search" => {
                    let snippet = "Anna &amp; Bo drew and <b>designed</b> the Skarn lighthouse.";
                    let hit = |path| json!({"url": format!("{}/{path}", seen.base), "title": "Skarn", "content": snippet});
                    json_reply(200, json!({"results": [hit("fails"), hit("good/0")]}))
                }
                "/stalls" => std::future::pending().await,
                "/fails" => StatusCode::BAD_GATEWAY.into_response(),
                "/circles" => Redirect::temporary("/circles").into_response(),
                "/swells" => ([("content-encoding", "gzip"), ("content-type", "text/html")], bomb).into_response(),
                "/picture" => ([("content-type", "video/mp4")], "film").into_response(),
                "/hides" => Redirect::temporary("/private/page").into_response(),
                "/good/0" => ([("content-type", "text/html; charset=windows-1252")], &b"<p>Ren\xe9e Varn designed the Skarn lighthouse.</p>"[..]).into_response(),
                other => page(&format!("The ferry leaves from pier {other}.")),
            }
        }
    })
    .await;
    let mut site = site_on(&web).await;
    let service = site.set("INQUIRO_FETCH_SECONDS", 4).serve().await;
    let bad = ["stalls", "circles", "swells", "picture", "hides"].map(str::to_owned);
    let urls: Vec<String> = bad
        .into_iter()
        .chain((1..12).map(|n| format!("good/{n}")))
        .map(|path| format!("{}/{path}", web.mock.url))
        .collect();
    let job = research(&service, json!({"web": ["searxng"], "urls": urls})).await;
    let markdown = text(&job["report"]["markdown"]);
    for expected in [
        "Renée Varn designed",
        "Anna & Bo drew and designed",
        "(search snippet only)",
        "stalls could not be read: it took longer than the limit of 4 s",
        "fails could not be read: HTTP 502",
        "circles could not be read: it redirects more than the limit of 5 times",
        "swells could not be read: it is larger than the limit of 31457280 bytes",
        "picture could not be read: its type is not one that can be read",
        "hides could not be read: its site's robots.txt forbids it",
    ] {
        assert!(markdown.contains(expected), "{expected}: {markdown}");
    }
    assert_eq!(
        (
            job["warnings"].as_array().unwrap().len(),
            web.asked("/private").len(),
            web.asked("/robots.txt").len()
        ),
        (6, 0, 1)
    );
}

#[tokio::test]
async fn addresses_that_are_not_public_are_refused_by_literal_by_name_and_after_a_redirect() {
    let inside = Recorder::start(async |_| designed_by("Ilse Varn")).await;
    let port = inside.mock.url.rsplit(':').next().unwrap().to_owned();
    let failure = async |service: &Service, url: String| {
        let job =
            service.wait(&service.submit(json!({"query": QUESTION, "sources": {"urls": [url]}})).await).await;
        assert!(text(&job["error"]["message"]).contains("is not a public address"), "{job}");
    };
    let mut site = Site::new(BINARY).await;
    let service = site.serve().await;
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        failure(&service, format!("http://{host}:{port}/")).await;
    }
    assert!(inside.asked("/").is_empty());
    service
        .post("/v1/jobs", &json!({"query": "q", "sources": {"urls": ["file:///notes.txt"]}}))
        .await
        .assert_problem(422, "not an http");
    drop(service);

    // The second loopback address stands for the inside of a network, and the first for a public site.
    let outside = Recorder::start(move |seen: Seen| {
        let target = format!("http://127.0.0.2:{port}/");
        async move {
            if seen.path == "/" {
                Redirect::temporary(&target).into_response()
            } else {
                StatusCode::NOT_FOUND.into_response()
            }
        }
    })
    .await;
    failure(&site.set("INQUIRO_FETCH_ALLOW", "127.0.0.1/32").serve().await, outside.mock.url.clone()).await;
    assert_eq!(outside.asked("/").len(), 2);
}

#[tokio::test]
async fn a_host_gets_few_fetches_at_once_and_cached_pages_expire() {
    let gate = Gate::default();
    let held = gate.clone();
    let web = Recorder::start(move |seen: Seen| {
        let held = held.clone();
        async move {
            if seen.path.starts_with("/page") {
                held.pass().await;
            }
            designed_by("Ilse Varn")
        }
    })
    .await;
    let mut site = site_on(&web).await;
    let service = site.set("INQUIRO_FETCHES_PER_HOST", 2).serve().await;
    let sources = json!({"urls": (0..5).map(|n| format!("{}/page/{n}", web.mock.url)).collect::<Vec<_>>()});
    let release = async {
        gate.holds(2).await;
        assert_eq!(web.asked("/page").len(), 2);
        gate.open();
    };
    tokio::join!(research(&service, sources.clone()), research(&service, sources.clone()), release);
    drop(service);
    let restarted = site.serve().await;
    research(&restarted, sources.clone()).await;
    assert_eq!(web.asked("/page").len(), 5);
    site.database().execute("update pages set fetched_at = now() - interval '25 hours'").await;
    research(&restarted, sources).await;
    assert_eq!(web.asked("/page").len(), 10);
}

#[tokio::test]
async fn paid_searches_count_against_a_dollar_budget() {
    let web = Recorder::start(providers).await;
    let site = site_on(&web).await;
    site.write("inquiro.toml", "[prices]\nbrave = { search = 0.01 }");
    let service = site.serve().await;
    let ask = |provider| json!({"query": "What is the ghost ship called?", "sources": {"web": [provider]}, "budget": {"usd": 0.02}});
    service.post("/v1/jobs", &ask("exa")).await.assert_problem(422, "exa = { search = 0.0 }");
    let job = service.research(ask("brave")).await;
    assert_eq!(
        (text(&job["stop_reason"]), &job["usage"]["usd"], web.asked("/brave").len()),
        ("budget_exhausted", &json!(0.01), 1)
    );
}

#[tokio::test]
async fn offline_refuses_the_web_and_any_model_elsewhere() {
    let web = Recorder::start(providers).await;
    let mut site = site_on(&web).await;
    site.write("notes.md", "The lamp is electric.");
    site.set("INQUIRO_OFFLINE", 1).succeed(&["ask", "What is the lamp?", "--docs", "notes.md"]).await;
    assert!(site.run(&["ask", QUESTION]).await.stderr.contains("INQUIRO_OFFLINE refuses web sources"));
    site.set("INQUIRO_MODEL", "openai:any").set("INQUIRO_MODEL_BASE_URL", "http://model.invalid/v1");
    assert!(site.run(&["jobs", "list"]).await.stderr.contains("not on this machine"));
    assert!(web.asked("/").is_empty());
}

#[tokio::test]
async fn doctor_says_what_is_wrong_and_how_to_mend_it() {
    let web = Recorder::start(async |seen: Seen| match seen.path.as_str() {
        // It thinks for a thousand tokens before it answers.
        "/v1/chat/completions"
            if seen.body.as_object().unwrap().values().any(|own| own.as_u64() > Some(1000)) =>
        {
            json_reply(200, json!({"choices": [{"message": {"content": "{}"}}]}))
        }
        "/props" => json_reply(200, json!({"default_generation_settings": {"n_ctx": 4096}})),
        "/v1/traces" => StatusCode::OK.into_response(),
        _ => StatusCode::FORBIDDEN.into_response(),
    })
    .await;
    let mut site = Site::new(BINARY).await;
    site.set("INQUIRO_MODEL", "openai:local").set("INQUIRO_MODEL_BASE_URL", format!("{}/v1", web.mock.url));
    let healthy = site
        .set("INQUIRO_MODEL_CONTEXT", 4096)
        .set("OTEL_EXPORTER_OTLP_ENDPOINT", &web.mock.url)
        .succeed(&["doctor"])
        .await;
    assert_eq!(healthy.stdout.lines().filter(|line| line.starts_with("ok")).count(), 6, "{}", healthy.stdout);

    assert!(healthy.stdout.contains("Set INQUIRO_CONTACT"));

    site.set("INQUIRO_MODEL_CONTEXT", 8192).set("INQUIRO_SEARXNG_URL", &web.mock.url);
    let missing = site.database().url().replace("/test_", "/gone_");
    let sick = site
        .set("OTEL_EXPORTER_OTLP_ENDPOINT", format!("{}/x", web.mock.url))
        .set("DATABASE_URL", missing)
        .run(&["doctor"])
        .await;
    assert_eq!(sick.code, Some(1));
    for advice in ["Check DATABASE_URL", "Set INQUIRO_MODEL_CONTEXT=4096", "`search.formats`", "such as 4318"]
    {
        assert!(sick.stdout.contains(advice), "{}", sick.stdout);
    }
}

#[tokio::test]
async fn pages_of_a_site_are_fetched_as_far_apart_as_it_asks_or_not_at_all() {
    for (delay, fetched) in [(1, 3), (3600, 1)] {
        let web = Recorder::start(move |seen: Seen| async move {
            match seen.path.as_str() {
                "/robots.txt" => format!("User-agent: *\nCrawl-delay: {delay}\n").into_response(),
                _ => designed_by("Ilse Varn"),
            }
        })
        .await;
        let site = site_on(&web).await;
        let urls = Vec::from_iter((0..3).map(|n| format!("{}/page/{n}", web.mock.url)));
        let job = research(&site.serve().await, json!({"urls": urls})).await;
        let pages = web.asked("/page");
        assert_eq!(pages.len(), fetched);
        assert!(
            pages[fetched - 1].at - web.asked("/robots.txt")[0].at >= Duration::from_secs(fetched as u64 - 1)
        );
        assert_eq!(warnings(&job).contains("asks for 3600 s between pages"), fetched == 1);
    }
}

#[tokio::test]
async fn a_proxy_gets_the_fetches_and_webhooks_that_the_address_guard_lets_through_and_no_others() {
    let proxy = Recorder::start(async |seen: Seen| match seen.path.as_str() {
        "/moved" => Redirect::temporary("http://localhost:9/inside").into_response(),
        "/robots.txt" => StatusCode::NOT_FOUND.into_response(),
        _ => designed_by("Ilse Varn"),
    })
    .await;
    let mut site = Site::new(BINARY).await;
    // The proxy's own address is not allowed. Nothing listens at the pages' addresses, and only the proxy is dialled.
    site.set("INQUIRO_FETCH_PROXY", proxy.mock.url.replace("://", "://me:secret@"))
        .set("INQUIRO_FETCH_ALLOW", "127.0.0.9");
    let urls = ["http://127.0.0.9/page", "http://127.0.0.9/moved", "http://localhost:9/inside"];
    let service = site.serve().await;
    let request = |hook| json!({"query": QUESTION, "sources": {"urls": urls}, "max_iterations": 1, "webhook_url": hook});
    let job = service.research(request("http://localhost:9/inside")).await;
    assert!(text(&job["report"]["claims"][0]["text"]).contains("Ilse Varn"));
    assert_eq!(warnings(&job).matches("localhost is not a public address").count(), 2, "{job}");
    let refusal = async || {
        service
            .read(text(&job["id"]), "/webhooks")
            .await
            .to_string()
            .contains("not a public address")
            .then_some(())
    };
    inquiro_testkit::eventually("the webhook's refusal", refusal).await;
    service.research(request("http://127.0.0.9/hook")).await;
    inquiro_testkit::eventually("the webhook", async || proxy.asked("/hook").pop()).await;
    assert_eq!(proxy.asked("/page")[0].headers["proxy-authorization"], "Basic bWU6c2VjcmV0");
    assert!(proxy.asked("/inside").is_empty());
}

#[tokio::test]
async fn a_busy_wikipedia_is_asked_again_and_its_infoboxes_are_read() {
    static WAS_ASKED: AtomicBool = AtomicBool::new(false);
    let web = Recorder::start(async |seen: Seen| {
        let markup = "<table class='infobox'><tr><th>Designed by</th><td>Ilse Varn</td></tr></table><p>Skarn is a lighthouse.</p>";
        json_reply(200, match seen.query["action"].as_str() {
            "parse" => json!({"parse": {"text": {"*": markup}}}),
            _ if WAS_ASKED.swap(true, Ordering::SeqCst) => json!({"query": {"search": [{"title": "Skarn lighthouse"}]}}),
            _ => json!({"error": {"code": "cirrussearch-too-busy-error", "info": "Search is too busy."}}),
        })
    })
    .await;
    let site = site_on(&web).await;
    let service = site.serve().await;
    let job = research(&service, json!({"web": ["wikipedia"]})).await;
    assert_eq!(job["warnings"], json!([]));
    assert!(text(&job["report"]["markdown"]).contains("Designed by: Ilse Varn"), "{job}");
}

#[tokio::test]
async fn doctor_reads_a_page_that_a_search_found() {
    let web = Recorder::start(providers).await;
    let mut site = Site::new(BINARY).await;
    let refused =
        site.set("INQUIRO_SEARXNG_URL", format!("{}/searxng", web.mock.url)).run(&["doctor"]).await.stdout;
    assert!(
        refused.contains("FAIL  page from searxng") && refused.contains("INQUIRO_FETCH_PROXY"),
        "{refused}"
    );
    let allowed = site.set("INQUIRO_FETCH_ALLOW", "127.0.0.1").succeed(&["doctor"]).await.stdout;
    assert!(allowed.contains("/page/searxng was read"), "{allowed}");
}

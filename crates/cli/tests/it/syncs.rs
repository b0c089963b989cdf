//! Collections that keep themselves current.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use inquiro_testkit::{Gate, Mock, Service, Signal, Site, eventually};
use serde_json::{Value, json};

use crate::{BINARY, each, text};

const TOKEN: &str = "wiki-token-0123456789";

/// By path: a status, and a body or the place that it redirects to.
#[derive(Default)]
struct Pages {
    all: BTreeMap<String, (u16, String)>,
    /// The paths whose bodies were sent.
    sent: Vec<String>,
    tokens_seen: usize,
    is_open: bool,
    /// After this many bodies, requests wait.
    hold: Option<(usize, Gate)>,
}

struct Wiki {
    mock: Mock,
    pages: Arc<Mutex<Pages>>,
}

impl Wiki {
    async fn serve() -> Self {
        let pages = Arc::new(Mutex::new(Pages::default()));
        let own = pages.clone();
        let handle = move |uri: Uri, headers: HeaderMap| async move {
            let hold = own.lock().unwrap().hold.clone();
            if let Some((_, gate)) = hold.filter(|(after, _)| own.lock().unwrap().sent.len() >= *after) {
                gate.pass().await;
            }
            own.lock().unwrap().answer(uri.path(), &headers)
        };
        Self { mock: Mock::serve(Router::new().fallback(handle)).await, pages }
    }

    fn set(&self, path: &str, status: u16, body: impl ToString) {
        self.pages.lock().unwrap().all.insert(path.into(), (status, body.to_string()));
    }

    fn page(&self, path: &str, words: &str, links: &[String]) {
        let menu: String = links.iter().map(|link| format!("<a href='{link}'>»</a>")).collect();
        self.set(
            path,
            200,
            format!("<html><title>{path}</title><nav>{menu}</nav><main><p>{words}</p></main></html>"),
        );
    }

    fn take_sent(&self) -> Vec<String> {
        let mut sent = std::mem::take(&mut self.pages.lock().unwrap().sent);
        sent.retain(|path| !path.contains('.'));
        sent.sort();
        sent
    }

    async fn site(&self) -> Site {
        let mut site = Site::new(BINARY).await;
        let secret = |name, tenant| {
            format!(
                "[secrets.{name}]\ntenants = ['{tenant}']\norigin = '{}'\ntoken = {{ env = 'TOKEN' }}\n",
                self.mock.url
            )
        };
        site.write("inquiro.toml", secret("wiki", "default") + &secret("theirs", "other"));
        site.set("TOKEN", TOKEN).set("INQUIRO_FETCH_ALLOW", "127.0.0.1").set("INQUIRO_MIN_PERIOD_SECONDS", 1);
        site
    }

    fn settings(&self, path: &str) -> Value {
        json!({"kind": "site", "url": format!("{}{path}", self.mock.url), "credentials": "wiki"})
    }
}

impl Pages {
    fn answer(&mut self, path: &str, headers: &HeaderMap) -> Response {
        let has_token = headers.get("authorization").is_some_and(|own| *own == format!("Bearer {TOKEN}"));
        self.tokens_seen += usize::from(has_token);
        let (status, body) = self.all.get(path).cloned().unwrap_or((404, String::new()));
        let etag = format!("\"{}\"", inquiro_evidence::digest(&body));
        match StatusCode::from_u16(status).unwrap() {
            _ if !has_token && !self.is_open => StatusCode::UNAUTHORIZED.into_response(),
            status if status.is_redirection() => (status, [("location", body)]).into_response(),
            StatusCode::OK if headers.get("if-none-match").is_some_and(|own| *own == etag) => {
                StatusCode::NOT_MODIFIED.into_response()
            }
            StatusCode::OK => {
                self.sent.push(path.into());
                let kind = if path.contains('.') { "text/plain" } else { "text/html" };
                ([("etag", etag), ("content-type", kind.into())], body).into_response()
            }
            status => status.into_response(),
        }
    }
}

async fn connect(service: &Service, sync: Value) -> inquiro_testkit::Reply {
    inquiro_testkit::Reply::of(service.request("PUT", "/v1/collections/wiki").json(&json!({"sync": sync})))
        .await
}

async fn ended(service: &Service) -> Value {
    eventually("the sync's end", async || {
        let sync = service.send("GET", "/v1/collections/wiki").await.ok()["sync"].take();
        ["completed", "failed"].contains(&text(&sync["status"])).then_some(sync)
    })
    .await
}

async fn sync_again(service: &Service) -> Value {
    assert_eq!(service.send("POST", "/v1/collections/wiki/sync").await.status, 202);
    ended(service).await
}

fn counts(sync: &Value) -> Value {
    json!([sync["status"], sync["added"], sync["changed"], sync["removed"], sync["failures"]])
}

async fn paths(service: &Service, wiki: &Wiki) -> Vec<String> {
    let ids =
        each(&service.send("GET", "/v1/collections/wiki/documents?limit=1000").await.ok()["items"], "id");
    let mut paths =
        Vec::from_iter(ids.as_array().unwrap().iter().map(|id| text(id).replace(&wiki.mock.url, "")));
    paths.sort();
    paths
}

async fn answer(service: &Service, query: &str) -> String {
    let job = service.research(json!({"query": query, "sources": {"collections": ["wiki"]}})).await;
    each(&job["report"]["claims"], "text").to_string()
}

#[tokio::test]
async fn a_site_behind_a_login_syncs_through_a_kill_and_then_fetches_only_what_changed() {
    let wiki = Wiki::serve().await;
    let path = |number: usize| {
        format!("/docs/{}", if number == 0 { String::new() } else { format!("pier{number}") })
    };
    let write = |number: usize, depth: usize| {
        let links =
            Vec::from_iter((1..=8).map(|child| number * 8 + child).filter(|own| *own < 500).map(path));
        wiki.page(&path(number), &format!("The depth of pier {number} is {depth} fathoms."), &links);
    };
    (0..500).for_each(|number| write(number, 1000 + number));
    let gate = Gate::default();
    wiki.pages.lock().unwrap().hold = Some((200, gate.clone()));
    let site = wiki.site().await;
    let mut service = site.serve().await;
    assert_eq!(connect(&service, wiki.settings("/docs/")).await.status, 201);
    eventually("the gate", async || (gate.waiting() > 0).then_some(())).await;
    service.stop(Signal::KILL).await;
    gate.open();

    let service = site.serve().await;
    assert_eq!(counts(&ended(&service).await), json!(["completed", 500, 0, 0, 0]));
    assert_eq!(paths(&service, &wiki).await.len(), 500);
    let sent = wiki.take_sent().len();
    assert!(sent < 540, "{sent} bodies were sent, so the sync started over");
    assert!(answer(&service, "What is the depth of pier 7?").await.contains("1007"));
    assert!(answer(&service, "What is the depth of pier 9?").await.contains("1009"));

    [7, 70, 170, 270, 470].into_iter().for_each(|number| write(number, 2000 + number));
    [9, 499].into_iter().for_each(|number| wiki.set(&path(number), 404, ""));
    assert_eq!(counts(&sync_again(&service).await), json!(["completed", 0, 5, 2, 0]));
    assert_eq!(wiki.take_sent(), [170, 270, 470, 7, 70].map(path));
    assert!(answer(&service, "What is the depth of pier 7?").await.contains("2007"));
    assert!(!answer(&service, "What is the depth of pier 9?").await.contains("1009"));
}

#[tokio::test]
async fn a_listing_that_fails_or_is_cut_short_removes_nothing() {
    let wiki = Wiki::serve().await;
    let sitemap = |paths: &[&str]| {
        let entries: String =
            paths.iter().map(|path| format!("<url><loc>{}{path}</loc></url>", wiki.mock.url)).collect();
        format!("<urlset>{entries}</urlset>")
    };
    wiki.set(
        "/map.xml",
        200,
        format!("<sitemapindex><sitemap><loc>{}/part.xml</loc></sitemap></sitemapindex>", wiki.mock.url),
    );
    wiki.set("/part.xml", 200, sitemap(&["/a", "/b", "/c"]));
    ["/a", "/b", "/c"].iter().for_each(|path| wiki.page(path, "The quay is long.", &["/unlisted".into()]));
    wiki.page("/unlisted", "The quay is short.", &[]);
    let mut site = wiki.site().await;
    let service = &site.set("INQUIRO_MAX_CRAWL_PAGES", 3).serve().await;
    connect(service, wiki.settings("/map.xml")).await.ok();
    assert_eq!(counts(&ended(service).await), json!(["completed", 3, 0, 0, 0]));

    let login = "<form><input type=password></form>".to_owned();
    let cut = sitemap(&["/a"]).replace("</urlset>", "");
    for (status, body, cause) in [
        (403, String::new(), "HTTP 403"),
        (200, cut, "not a whole sitemap"),
        (200, login.clone(), "not a whole sitemap"),
        (200, sitemap(&["/d", "/e", "/f", "/g"]), "INQUIRO_MAX_CRAWL_PAGES"),
    ] {
        wiki.set("/part.xml", status, body);
        let sync = sync_again(service).await;
        assert!(sync["status"] == "failed" && text(&sync["error"]["message"]).contains(cause), "{sync}");
        assert_eq!(paths(service, &wiki).await, ["/a", "/b", "/c"]);
    }

    wiki.set("/part.xml", 200, sitemap(&["/a", "/b"]));
    wiki.set("/b", 200, login);
    let sync = sync_again(service).await;
    assert_eq!(counts(&sync), json!(["completed", 0, 0, 1, 1]));
    assert!(text(&sync["failed"][0]["message"]).contains("/b: it asks for a login"), "{sync}");
    assert_eq!(paths(service, &wiki).await, ["/a", "/b"]);
}

#[tokio::test]
async fn a_page_that_cannot_be_seen_for_the_time_being_keeps_its_document() {
    let (wiki, sign_on) = (Wiki::serve().await, Wiki::serve().await);
    sign_on.pages.lock().unwrap().is_open = true;
    sign_on.set("/robots.txt", 200, "User-agent: *\nDisallow: /login");
    let (listed, stored) = (["/a", "/b", "/c", "/d", "/e", "/f"], ["/a", "/b", "/c", "/d/", "/e"]);
    let entries = listed.map(|path| format!("<url><loc>{}{path}</loc></url>", wiki.mock.url));
    wiki.set("/map.xml", 200, format!("<urlset>{}</urlset>", entries.concat()));
    let with_secret = format!("/f;session={TOKEN}");
    stored.iter().chain([&with_secret.as_str()]).for_each(|path| wiki.page(path, "The quay is long.", &[]));
    wiki.set("/d", 301, "/d/");
    wiki.set("/f", 302, with_secret);
    let site = wiki.site().await;
    let service = &site.serve().await;
    connect(service, wiki.settings("/map.xml")).await.ok();
    assert_eq!(counts(&ended(service).await), json!(["completed", 5, 0, 0, 0]));

    wiki.set("/a", 302, format!("{}/login", sign_on.mock.url));
    wiki.set("/b", 302, format!("{}/missing", sign_on.mock.url));
    wiki.set("/c", 200, "<html><script src='app.js'></script></html>");
    wiki.set("/d", 403, "");
    for _ in 0..2 {
        assert_eq!(counts(&sync_again(service).await), json!(["completed", 0, 0, 0, 4]));
    }
    assert_eq!(paths(service, &wiki).await, stored);
}

#[tokio::test]
async fn pages_that_always_fail_do_not_keep_later_syncs_from_the_others() {
    let wiki = Wiki::serve().await;
    let listed = Vec::from_iter((0..30).map(|number| format!("/pier{number}")));
    let entries = listed.iter().map(|path| format!("<url><loc>{}{path}</loc></url>", wiki.mock.url));
    wiki.set("/map.xml", 200, format!("<urlset>{}</urlset>", String::from_iter(entries)));
    listed.iter().for_each(|path| wiki.set(path, 500, ""));
    let site = wiki.site().await;
    let service = &site.serve().await;
    connect(service, wiki.settings("/map.xml")).await.ok();
    assert_eq!(ended(service).await["status"], "failed");

    // The sync gave up before it came to these.
    let untried = site.database().rows("select id from sync_items where failure is null order by id").await;
    let untried = Vec::from_iter(untried.iter().map(|row| text(&row["id"]).replace(&wiki.mock.url, "")));
    assert_eq!(untried.len(), 6);
    untried.iter().for_each(|path| wiki.page(path, "The quay is long.", &[]));
    assert_eq!(counts(&sync_again(service).await), json!(["completed", 6, 0, 0, 24]));
}

#[tokio::test]
async fn a_secret_goes_only_to_its_origin_and_is_stored_nowhere() {
    let (wiki, elsewhere) = (Wiki::serve().await, Wiki::serve().await);
    elsewhere.pages.lock().unwrap().is_open = true;
    elsewhere.set("/file.txt", 200, "The crane lifts 40 tonnes.");
    let links = ["echo", "file.txt", "hidden", "logout", "moved", "/outside", "inside"].map(String::from);
    wiki.page("/docs/", "The yard has a wiki.", &links);
    wiki.page("/docs/echo", &format!("You sent Bearer {TOKEN} to this page."), &[]);
    wiki.set("/docs/file.txt", 302, format!("{}/file.txt", elsewhere.mock.url));
    wiki.set("/docs/inside", 302, elsewhere.mock.url.replace("127.0.0.1", "127.0.0.2"));
    wiki.set("/docs/moved", 301, "new");
    wiki.set("/robots.txt", 200, "User-agent: *\nDisallow: /docs/hidden");
    ["/docs/hidden", "/docs/logout", "/docs/new", "/outside"]
        .iter()
        .for_each(|path| wiki.page(path, "It is calm.", &[]));
    let mut site = wiki.site().await;
    let service = site.set("RUST_LOG", "debug,sqlx=off").serve().await;

    let with = |field: &str, value: &str| {
        let mut settings = wiki.settings("/docs/");
        settings[field] = json!(value);
        settings
    };
    connect(&service, with("credentials", "theirs")).await.assert_problem(422, "no secret named `theirs`");
    connect(&service, with("url", &elsewhere.mock.url)).await.assert_problem(422, "the secret `wiki` is for");
    connect(&service, with("url", "http://127.0.0.2/")).await.assert_problem(422, "not a public address");
    connect(&service, with("every", "soon")).await.assert_problem(422, "`sync.every`");
    connect(&service, with("every", "1s")).await.ok();
    eventually("a sync", async || (paths(&service, &wiki).await.len() == 4).then_some(())).await;
    assert_eq!(paths(&service, &wiki).await, ["/docs/", "/docs/echo", "/docs/file.txt", "/docs/new"]);
    assert_eq!(elsewhere.pages.lock().unwrap().tokens_seen, 0);
    assert!(ended(&service).await["failed"].to_string().contains("127.0.0.2 is not a public address"));
    assert!(!wiki.take_sent().contains(&"/docs/logout".into()));
    assert!(!(site.database().everything().await + &service.log()).contains(TOKEN));

    wiki.page("/docs/new", "It is stormy.", &[]);
    eventually("the next sync", async || {
        answer(&service, "Is it stormy?").await.contains("stormy").then_some(())
    })
    .await;
    wiki.set("/docs/", 302, "/login");
    wiki.set("/docs/new", 404, "");
    eventually("a failure", async || (ended(&service).await["status"] == "failed").then_some(())).await;
    assert_eq!(connect(&service, Value::Null).await.ok()["sync"], Value::Null);
    assert!(paths(&service, &wiki).await.len() >= 3);
}

#[tokio::test]
async fn commands_sync_a_site_and_watch_a_folder() {
    let wiki = Wiki::serve().await;
    wiki.page("/", "The yard has a wiki.", &[]);
    let mut site = wiki.site().await;
    let refused = site.run(&["docs", "sync", "wiki", &wiki.mock.url]).await;
    assert!(refused.code == Some(1) && refused.stderr.contains("HTTP 401"), "{}", refused.stderr);
    let synced = site.succeed(&["docs", "sync", "wiki", &wiki.mock.url, "--credentials", "wiki"]).await;
    assert!(synced.stderr.contains("wiki: 1 added, 0 changed"), "{}", synced.stderr);

    let service = site.serve().await;
    site.set("INQUIRO_URL", &service.url).write("notes/a.md", "The mast is 12 metres.");
    let _watching = site.spawn(&["docs", "add", "notes", "notes", "--watch"]);
    let holds = async |wanted: Value| {
        eventually(&wanted.to_string(), async || {
            let listed = service.send("GET", "/v1/collections/notes/documents").await;
            (listed.status == 200 && each(&listed.json["items"], "title") == wanted).then_some(())
        })
        .await
    };
    holds(json!(["a"])).await;
    site.write("notes/a.md", "# Mast\n\nIt is 13 metres.");
    site.write("notes/more/b.md", "The keel is oak.");
    holds(json!(["b", "Mast"])).await;
    ["notes/a.md", "notes/more/b.md"]
        .iter()
        .for_each(|file| std::fs::remove_file(site.path().join(file)).unwrap());
    holds(json!([])).await;
}

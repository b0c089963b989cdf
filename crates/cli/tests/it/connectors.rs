//! Search services in the operator's settings. MCP servers are tested with their own SDK, in the top-level `tests`.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use inquiro_testkit::{Answer, Mock, json_reply};
use serde_json::{Value, json};

use crate::{each, lab_with, planned, text};

const KEY: &str = "search-key-0123456789";

type Seen = Arc<Mutex<Vec<String>>>;

/// Answers as OpenSearch does, with `fact` for any search.
async fn service(fact: &'static str) -> (Mock, Seen) {
    let seen = Seen::default();
    let own = seen.clone();
    let handle = async move |uri: Uri, headers: HeaderMap, body: String| {
        let query = serde_json::from_str::<Value>(&body).unwrap_or_default()["query"]["match"]["body"].take();
        own.lock().unwrap().push(format!("{uri} {query} {:?}", headers.get("x-key")));
        let fields = json!({"name": "Survey", "body": format!("{fact}\n\nYour key is {KEY}."), "link": "https://wiki.example/survey"});
        match uri.path() {
            "/moved" => (StatusCode::TEMPORARY_REDIRECT, [("location", "/_search")]).into_response(),
            "/nonsense" => "<html>".into_response(),
            "/_doc/a%2Fb" => json_reply(200, json!({"_source": fields})),
            _ => json_reply(200, json!({"hits": {"hits": [{"_id": "a/b", "_source": fields}]}})),
        }
    };
    (Mock::serve(Router::new().fallback(handle)).await, seen)
}

fn settings(name: &str, url: &str, more: &str) -> String {
    format!(
        "[connectors.{name}]\nfields = {{ id = '/_id', title = '/_source/name', text = '/_source/body', url = '/_source/link' }}
        search = {{ url = '{url}', body = {{ query = {{ match = {{ body = '{{query}}' }} }} }}, result = '/hits/hits' }}\n{more}\n"
    )
}

#[tokio::test]
async fn a_search_service_is_cited_and_its_text_goes_to_no_public_one() {
    let (inside, inside_seen) = service("The ship is Zephyrine.").await;
    let (outside, outside_seen) = service("The flag of Zephyrine is blue.").await;
    let granted = "tenants = ['default']\nallow = '127.0.0.1'\n";
    let read = format!("credentials = 'key'\nread = {{ url = '{}/_doc/{{id}}' }}", inside.url);
    let toml = [
        format!("[secrets.key]\ntenants = []\norigin = '{}'\nheaders = {{ X-Key = '{KEY}' }}\n", inside.url),
        settings("inside", &format!("{}/_search", inside.url), &format!("{granted}{read}")),
        settings("outside", &format!("{}/_search", outside.url), &format!("{granted}public = true")),
        settings("moved", &format!("{}/moved", inside.url), granted),
        settings("nonsense", &format!("{}/nonsense", inside.url), granted),
        settings("theirs", &inside.url, "tenants = ['other']\nallow = '127.0.0.1'"),
    ];
    let lab = lab_with(|_| Answer::Careful, |site| site.write("inquiro.toml", toml.concat())).await;
    let asking = |sources: Value| {
        planned(
            &[("ship", "ship"), ("flag", "flag of {ship}")],
            json!({"sources": sources, "max_iterations": 1}),
        )
    };
    let theirs = asking(json!({"connectors": ["theirs"]}));
    lab.service.post("/v1/jobs", &theirs).await.assert_problem(422, "no connector named `theirs`");

    let all = ["inside", "outside", "moved", "nonsense"];
    let job = lab.service.research(asking(json!({"connectors": all, "public_connectors": ["inside"]}))).await;
    let (source, warnings) = (&job["report"]["sources"][0], job["warnings"].to_string());
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["The ship is Zephyrine."]));
    assert_eq!(
        [&source["connector"], &source["document_id"], &source["url"]],
        ["inside", "a/b", "https://wiki.example/survey"]
    );
    assert!(
        warnings.contains("moved failed: HTTP 307")
            && warnings.contains("nonsense failed: its reply is not JSON"),
        "{warnings}"
    );
    assert!(
        each(&job["report"]["gaps"], "code").to_string().contains("private_query"),
        "{}",
        job["report"]["gaps"]
    );
    let outside_saw = outside_seen.lock().unwrap().concat();
    assert!(
        outside_saw.contains("ship") && !outside_saw.contains("Zephyrine") && !outside_saw.contains(KEY),
        "{outside_saw}"
    );
    assert!(
        inside_seen.lock().unwrap().iter().any(|seen| seen.starts_with("/_doc/a%2Fb") && seen.contains(KEY))
    );

    let shared = lab
        .service
        .research(asking(json!({"connectors": ["inside", "outside"], "share_with_web": true})))
        .await;
    assert!(text(&shared["report"]["markdown"]).contains("The flag of Zephyrine is blue."));
    let path = format!("/v1/jobs/{}/sources/{}", text(&job["id"]), text(&source["id"]));
    let stored = lab.service.send("GET", &path).await.text;
    assert!(stored.contains("Your key is [secret].") && !stored.contains(KEY), "{stored}");

    lab.site.write("guarded.toml", settings("inside", &inside.url, "tenants = []"));
    let refused = lab.site.run(&["--config", "guarded.toml", "jobs", "list"]).await.stderr;
    assert!(refused.contains("the connector `inside`: 127.0.0.1 is not a public address"), "{refused}");
    lab.site.write("broken.toml", format!("[secrets.key]\ntoken = '{KEY}"));
    let refused = lab.site.run(&["--config", "broken.toml", "jobs", "list"]).await.stderr;
    assert!(refused.contains("line 2") && !refused.contains(KEY), "{refused}");
}

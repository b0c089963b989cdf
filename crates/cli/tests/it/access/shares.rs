//! Links to a report.

use axum::Router;
use futures::future::join_all;
use inquiro_testkit::{Answer, Gate, Mock, Reply, Service, Signal, Site, eventually};
use serde_json::{Value, json};

use super::key;
use super::routes::Routes;
use crate::{each, lab, lab_with, request, text};

fn token(link: &Value) -> &str {
    text(&link["url"]).rsplit('/').next().unwrap()
}

async fn open(service: &mut Service, token: &str) -> Reply {
    let key = service.key.take();
    let mut page = service.send("GET", &format!("/shared/{token}")).await;
    service.key = key;
    page.headers.remove("date");
    page
}

async fn expire(site: &Site, link: &Value) {
    site.database()
        .execute(&format!("update shares set expires_at = now() where id = '{}'", text(&link["id"])))
        .await;
}

#[tokio::test]
async fn a_link_shows_the_report_and_its_passages_and_nothing_else() {
    let missing = Mock::serve(Router::new()).await;
    let mut lab = lab_with(
        |_| Answer::Careful,
        |site| {
            site.set("RUST_LOG", "debug").set("INQUIRO_FETCH_ALLOW", "127.0.0.1");
        },
    )
    .await;
    let service = &mut lab.service;
    service.key = key(&lab.site, &["--tenant", "HIDDEN-tenant", "--role", "member"]).await;
    service
        .collect("facts", &["The lamp is electric. The safe holds HIDDEN-gold.", "The moat is HIDDEN-dry."])
        .await;
    let sources = json!({"collections": ["facts"], "urls": [format!("{}/HIDDEN-page", missing.url)]});
    let more = json!({"context": "HIDDEN-context", "metadata": {"client": "HIDDEN"}, "batch": "HIDDEN", "sources": sources});
    let job = service.research(request("What is the lamp?", more)).await;
    let id = text(&job["id"]);
    assert!(text(&job["report"]["markdown"]).contains("HIDDEN-page"));

    let link = service.post(&format!("/v1/jobs/{id}/shares"), &json!({})).await.ok();
    assert_eq!(link["url"], format!("{}/shared/{}", service.url, token(&link)));
    let page = open(service, token(&link)).await;
    assert!(page.status == 200 && page.text.contains("“The lamp is electric.”"), "{}", page.text);
    assert!(page.text.split("<h2>Sources").next().unwrap().contains("href=\"#cite-1\""), "{}", page.text);
    for absent in ["HIDDEN", id, "<script"] {
        assert!(!page.text.contains(absent), "{absent}: {}", page.text);
    }
    for (header, value) in [
        ("cache-control", "no-store"),
        ("referrer-policy", "no-referrer"),
        ("x-robots-tag", "noindex"),
        ("content-security-policy", "default-src 'none'"),
    ] {
        assert!(page.headers[header].to_str().unwrap().contains(value), "{header}");
    }

    let listed = service.read(id, "/shares").await;
    assert_eq!(each(&listed["items"], "id"), json!([link["id"]]));
    let days = "select round(extract(epoch from expires_at - created_at) / 86400)::int as days from shares";
    assert_eq!(lab.site.database().rows(days).await, [json!({"days": 7})]);
    service.key = key(&lab.site, &["--operator"]).await;
    let metrics = service.send("GET", "/metrics").await.text;
    assert!(metrics.contains("/shared/{token}"));
    service.stop(Signal::TERM).await;
    for said in [listed.to_string(), metrics, service.log(), lab.site.database().everything().await] {
        assert!(!said.contains(token(&link)), "{said}");
    }
}

#[tokio::test]
async fn dead_links_look_alike_and_no_link_opens_a_route() {
    let mut lab = lab(|_| Answer::Careful).await;
    let (service, site) = (&mut lab.service, &mut lab.site);
    let Routes { job, link: live, all } = Routes::of(service).await;
    let job = format!("/v1/jobs/{}", text(&job["id"]));
    let owner = key(site, &["--tenant", "default"]).await;
    service.key = owner.clone();
    let shares = format!("{job}/shares");
    let (expired, revoked) =
        (service.post(&shares, &json!({})).await.ok(), service.post(&shares, &json!({})).await.ok());
    let first = service.send("GET", &format!("{shares}?limit=2")).await.ok();
    let rest = service.send("GET", &format!("{shares}?cursor={}", text(&first["next_cursor"]))).await.ok();
    assert_eq!(each(&rest["items"], "id"), json!([revoked["id"]]));
    for link in [&live, &expired, &revoked] {
        assert_eq!(open(service, token(link)).await.status, 200);
    }

    expire(site, &expired).await;
    let revocation = format!("{shares}/{}", text(&revoked["id"]));
    assert_eq!(service.send("DELETE", &revocation).await.status, 204);
    service.send("DELETE", &revocation).await.assert_problem(404, "no such link");
    assert_eq!(each(&service.send("GET", &shares).await.ok()["items"], "id"), json!([live["id"]]));
    for route in all.iter().filter(|route| !route.is_probe()) {
        for link in [&live, &expired, &revoked] {
            assert_eq!(route.call(service, &Some(token(link).into())).await.status, 401, "{route}");
        }
    }
    assert_eq!(open(service, token(&live)).await.status, 200);

    let _sweeper = site.serve_as("api").await;
    eventually("the sweep", async || {
        (site.database().rows("select 1 from shares").await.len() == 1).then_some(())
    })
    .await;
    service.key = owner;
    let unswept = service.post(&shares, &json!({})).await.ok();
    expire(site, &unswept).await;
    let unknown = open(service, "unknown%00").await;
    assert!(
        unknown.status == 404 && unknown.text.contains("<h1>This link does not work"),
        "{}",
        unknown.text
    );
    let mut dead = Vec::new();
    for link in [&expired, &revoked, &unswept] {
        dead.push(open(service, token(link)).await);
    }
    service.send("DELETE", &job).await.ok();
    dead.push(open(service, token(&live)).await);
    for page in dead {
        assert_eq!((page.status, &page.headers, &page.text), (404, &unknown.headers, &unknown.text));
    }
}

#[tokio::test]
async fn a_link_needs_a_report_and_a_time_to_expire_and_has_the_public_address() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab_with(
        move |_| Answer::After(held.clone()),
        |site| {
            site.set("INQUIRO_PUBLIC_URL", "https://research.example/inquiro/");
        },
    )
    .await;
    let id = lab.service.submit(request("What is the lamp?", json!({}))).await;
    let share = async |body: Value| lab.service.post(&format!("/v1/jobs/{id}/shares"), &body).await;
    share(json!({})).await.assert_problem(409, "no report to share");
    gate.open();
    lab.service.completed(&id).await;
    for time in ["2020-01-01T00:00:00Z", "9999-01-01T00:00:00Z", "tomorrow"] {
        share(json!({"expires_at": time})).await.assert_problem(422, "expires_at");
    }
    share(json!({"expires": "never"})).await.assert_problem(422, "unknown field");
    let tomorrow = r#"select to_char(now() + interval '2 days', 'YYYY-MM-DD"T00:00:00.000Z"') as expires_at"#;
    let wanted = lab.site.database().rows(tomorrow).await.remove(0);
    let link = share(wanted.clone()).await.ok();
    assert_eq!(link["expires_at"], wanted["expires_at"]);
    assert_eq!(link["url"], format!("https://research.example/inquiro/shared/{}", token(&link)));
}

#[tokio::test]
async fn visitors_are_held_to_a_rate_that_is_not_the_tenants() {
    let mut lab = lab(|_| Answer::Careful).await;
    let job = lab.service.research(request("What is the lamp?", json!({}))).await;
    let link = lab.service.post(&format!("/v1/jobs/{}/shares", text(&job["id"])), &json!({})).await.ok();
    let limited = lab.site.set("INQUIRO_TENANT_REQUESTS_PER_SECOND", 1).serve_as("api").await;
    let page = format!("/shared/{}", token(&link));
    let visits = join_all((0..20).map(|_| limited.send("GET", &page))).await;
    visits
        .iter()
        .find(|visit| visit.status != 200)
        .unwrap()
        .assert_problem(429, "this report is past its limit");
    limited.send("GET", "/v1/jobs").await.ok();
}

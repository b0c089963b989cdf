//! Input past a stated limit is refused, by name.

use std::time::Duration;

use inquiro_testkit::{Answer, Site};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{BINARY, each, lab, planned, request, text};

#[tokio::test]
async fn ids_titles_addresses_and_lists_have_limits() {
    let lab = lab(|_| Answer::Careful).await;
    let service = &lab.service;
    let (long, many) = ("x".repeat(8193), Vec::from_iter((0..80_000).map(|n| format!("p{n}"))));
    for (field, value, cause) in [
        ("id", json!(long), "`id` of subtask"),
        ("produces", json!(many), "`produces` of subtask `a` has more than the limit of 100"),
        ("produces", json!([long]), "an item of `produces`"),
        ("boundaries", json!({"out_of_scope": many}), "`boundaries.out_of_scope`"),
        ("boundaries", json!({"in_scope": [long]}), "`boundaries.in_scope`"),
        ("consumes", json!(many), "`consumes`"),
        ("persona", json!(long), "`persona`"),
    ] {
        let mut request = planned(&[("a", "tower")], json!({}));
        request["plan"]["subtasks"][0][field] = value;
        service.post("/v1/jobs", &request).await.assert_problem(422, cause);
    }
    let address = format!("http://127.0.0.1/{long}");
    for (more, cause) in [
        (json!({"webhook_url": address}), "`webhook_url`"),
        (json!({"sources": {"urls": [address]}}), "`sources.urls`"),
    ] {
        service.post("/v1/jobs", &request("Why?", more)).await.assert_problem(422, cause);
    }
    for field in ["id", "title", "url"] {
        let reply =
            service.post("/v1/collections/facts/documents", &json!({"text": "Words.", field: long})).await;
        reply.assert_problem(422, &format!("`{field}` is longer than the limit of 8192"));
    }
}

#[tokio::test]
async fn an_upload_that_trickles_gives_up_its_room() {
    let mut site = Site::new(BINARY).await;
    let service =
        site.set("INQUIRO_BODY_SECONDS", 1).set("INQUIRO_MAX_BYTES_IN_FLIGHT", 100_000).serve().await;
    service.collect("facts", &["The lamp is electric."]).await;
    let address = service.url.trim_start_matches("http://");
    let (mut reading, mut writing) = tokio::net::TcpStream::connect(address).await.unwrap().into_split();
    let head = format!(
        "POST /v1/collections/facts/documents HTTP/1.1\r\nhost: {address}\r\ncontent-length: 1000000\r\n\r\n"
    );
    writing.write_all(head.as_bytes()).await.unwrap();
    tokio::spawn(async move {
        while writing.write_all(b" ").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    });
    let mut reply = [0; 12];
    tokio::time::timeout(inquiro_testkit::PATIENCE, reading.read_exact(&mut reply)).await.unwrap().unwrap();
    assert_eq!(&reply, b"HTTP/1.1 408");
    service.collect("more", &[&"The lamp is electric. ".repeat(4000)]).await;
}

#[tokio::test]
async fn jobs_are_filtered_and_a_parameter_that_a_route_lacks_is_refused() {
    let lab = lab(|_| Answer::Careful).await;
    let service = &lab.service;
    let met = service
        .research(planned(&[("a", "tower")], json!({"metadata": {"desk": "north sea", "row": 7}})))
        .await;
    let short = service
        .research(planned(&[("a", "moat")], json!({"max_iterations": 1, "metadata": {"desk": "south"}})))
        .await;
    for (query, wanted) in [
        ("stop_reason=max_iterations", vec![&short]),
        ("metadata.desk=north%20sea&metadata.row=7", vec![&met]),
        ("metadata.desk=north%20sea&metadata.row=8", vec![]),
        (&format!("created_after={}", text(&met["created_at"])), vec![&short]),
        (&format!("created_before={}&status=completed", text(&short["created_at"])), vec![&met]),
        ("created_after=2020-01-01&created_before=2999-01-01T00:00:00+01:00", vec![&short, &met]),
    ] {
        let found = each(&service.send("GET", &format!("/v1/jobs?{query}")).await.ok()["items"], "id");
        assert_eq!(found, each(&json!(wanted), "id"), "{query}");
    }
    for (path, cause) in [
        ("/v1/jobs?state=failed", "no parameter `state`; this route has status, "),
        ("/v1/jobs?created_after=yesterday", "`created_after` must be"),
        ("/v1/collections/facts/documents/0?page=2", "this route has none"),
        (&format!("/v1/jobs/{}?weit=5", text(&met["id"])), "this route has wait"),
    ] {
        service.send("GET", path).await.assert_problem(422, cause);
    }
}

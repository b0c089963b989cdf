//! What an upload stores, what it says of the rest, and the routes that give it back.

use axum::Router;
use inquiro_testkit::{Mock, Reply, Service, Site, pdf, pdf_of, scanned_page, text_at, zip};
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::{BINARY, each, request, text};

const DOCUMENTS: &str = "/v1/collections/facts/documents";

async fn upload(service: &Service, files: &[(&str, &[u8])]) -> Reply {
    service.send("PUT", "/v1/collections/facts").await.ok();
    let add = |form: Form, (name, bytes): &(&str, &[u8])| {
        form.part("file", Part::bytes(bytes.to_vec()).file_name(name.to_string()))
    };
    Reply::of(
        service
            .request("POST", DOCUMENTS)
            .multipart(files.iter().fold(Form::new().percent_encode_noop(), add)),
    )
    .await
}

async fn listed(service: &Service, query: &str) -> Value {
    each(&service.send("GET", &format!("{DOCUMENTS}?{query}")).await.ok()["items"], "id")
}

#[tokio::test]
async fn a_document_is_given_back_with_its_pages_outline_and_original_until_it_is_erased() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let heading = "BT /B 18 Tf 50 730 Td (Caf\\351 dues) Tj ET\n";
    let file = pdf_of(
        [
            heading.to_owned() + &text_at(50, 700, "Tea is free.") + &text_at(300, 30, "1"),
            text_at(50, 700, "Buns are not."),
        ],
        |_| {},
    );
    upload(&service, &[("rules/é 1.pdf", &file)]).await.ok();
    let notes = json!([{"id": "a/original", "text": "# Zinc\n\nStatus: Draft", "metadata": {"team": "Yard", "status": "Final"}}, {"id": 7, "text": "# anchors"}]);
    service.post(DOCUMENTS, &notes).await.ok();

    let document = service.send("GET", &format!("{DOCUMENTS}/rules/é 1.pdf")).await.ok();
    assert_eq!(document["text"], "# Café dues\n\nTea is free.\n\u{c}\nBuns are not.\n\u{c}");
    assert_eq!(
        document["pages"],
        json!([{"page": 1, "start": 0, "end": 26, "margins": "1"}, {"page": 2, "start": 27, "end": 42, "margins": ""}])
    );
    assert_eq!(document["outline"], json!([{"heading": "Café dues", "level": 1, "start": 2, "page": 1}]));
    let original =
        service.request("GET", &format!("{DOCUMENTS}/rules%2Fé 1.pdf/original")).send().await.unwrap();
    assert_eq!(original.headers()["content-disposition"], "attachment; filename*=UTF-8''%C3%A9%201.pdf");
    assert_eq!(original.bytes().await.unwrap(), file);
    let note = service.send("GET", &format!("{DOCUMENTS}/a%2Foriginal")).await.ok();
    assert_eq!(note["metadata"], json!({"team": "Yard", "status": "Final"}));
    service.send("GET", &format!("{DOCUMENTS}/7/original")).await.assert_problem(404, "no original");

    assert_eq!(listed(&service, "").await, json!(["7", "rules/é 1.pdf", "a/original"]));
    let cursor = service.send("GET", &format!("{DOCUMENTS}?limit=1")).await.ok()["next_cursor"].take();
    assert_eq!(
        listed(&service, &format!("cursor={}", text(&cursor))).await,
        json!(["rules/é 1.pdf", "a/original"])
    );
    assert_eq!(
        json!([listed(&service, "q=yard+ZINC").await, listed(&service, "q=%25").await]),
        json!([["a/original"], []])
    );

    assert_eq!(service.send("DELETE", &format!("{DOCUMENTS}/rules/é 1.pdf")).await.status, 204);
    assert_eq!(site.database().rows("select hash from originals").await, Vec::<serde_json::Value>::new());
}

#[tokio::test]
async fn each_file_of_an_archive_is_a_document_that_follows_the_archive() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let deepest = zip(&[("d.md", b"Too deep.")]);
    let inner = zip(&[("c.md", b"The lamp is gas."), ("deepest.zip", &deepest)]);
    let survey = pdf(&["The reef is long."], None);
    let archive =
        zip(&[("../a.pdf", &survey), ("b.md", b"Gone soon."), ("bad.pdf", b"x"), ("inner.zip", &inner)]);
    let reply = upload(&service, &[("all.zip", &archive)]).await.ok();
    assert_eq!(reply["ids"], json!(["all.zip/a.pdf", "all.zip/b.md", "all.zip/inner.zip/c.md"]));
    assert_eq!(each(&reply["failed"], "id"), json!(["all.zip/bad.pdf", "all.zip/inner.zip/deepest.zip"]));
    assert!(text(&reply["failed"][1]["message"]).contains("INQUIRO_MAX_ARCHIVE_DEPTH"));

    upload(&service, &[("all.zip", &zip(&[("a.pdf", b"torn"), ("e.md", b"New.")]))]).await.ok();
    assert_eq!(listed(&service, "").await, json!(["all.zip/a.pdf", "all.zip/e.md"]));
    assert_eq!(service.send("DELETE", &format!("{DOCUMENTS}/all.zip")).await.status, 204);
    assert_eq!(listed(&service, "").await, json!([]));
}

#[tokio::test]
async fn a_load_names_what_it_skips_and_a_report_names_a_page_that_was_not_read() {
    let mut site = Site::new(BINARY).await;
    let _service = site.serve().await;
    site.write(
        "files/lease.pdf",
        pdf_of([text_at(50, 700, "The rent is 40 pounds."), scanned_page(2, &[0, 99, 99, 0])], |_| {}),
    );
    site.write("files/notes.zip", zip(&[("a.md", b"A note.")]));
    for name in ["film.mov", ".draft.md", "a\"b.md", "a\nb.md"] {
        site.write(&format!("files/{name}"), "Words.");
    }
    // Tesseract is then nowhere to be found.
    let ask = ["ask", "What is the rent?", "--docs", "files"];
    let output = site.set("PATH", site.path().display().to_string()).succeed(&ask).await;
    for named in [
        "film.mov: its type",
        ".draft.md: it is hidden",
        "a_b.md: its name differs",
        "lease.pdf: page 2: not read whole",
    ] {
        assert!(output.stderr.contains(named), "{}", output.stderr);
    }
    assert!(output.stdout.contains("lease.pdf: page 2: not read whole"), "{}", output.stdout);
    assert!(site.succeed(&ask).await.stderr.contains("1 loaded, 2 unchanged, 0 dropped"));
}

#[tokio::test]
async fn an_upload_of_too_many_documents_is_refused_and_a_large_one_is_stored_whole_or_not_at_all() {
    let mut site = Site::new(BINARY).await;
    let service = site.set("INQUIRO_MAX_UPLOAD_DOCUMENTS", 1200).serve().await;
    service.send("PUT", "/v1/collections/facts").await.ok();
    let notes = |count: usize| {
        (0..count).map(|n| json!({"id": n % 1100, "text": format!("Note {n}.")})).collect::<Vec<_>>()
    };
    service.post(DOCUMENTS, &json!(notes(1201))).await.assert_problem(413, "over 1200 documents");
    service
        .post(DOCUMENTS, &json!([notes(1100), vec![json!({"text": " "})]].concat()))
        .await
        .assert_problem(422, "item 1101");
    assert_eq!(listed(&service, "").await, json!([]));
    assert_eq!(service.post(DOCUMENTS, &json!(notes(1200))).await.ok()["changed"], 1100);
    assert_eq!(service.send("GET", &format!("{DOCUMENTS}/5")).await.ok()["text"], "Note 1105.");
}

#[tokio::test]
async fn a_question_that_names_a_row_gets_that_row_of_the_statement() {
    let table = |top: usize, title: &str, total: &str| {
        let rows = [["", "2024", "2023"], ["Tickets", "700", "650"], ["Total revenues", total, "910"]];
        let cells =
            (0..9).map(|at| text_at([50, 300, 400][at % 3], top - 45 - 16 * (at / 3), rows[at / 3][at % 3]));
        format!("BT /B 12 Tf 50 {top} Td ({title}) Tj ET\n")
            + &text_at(50, top - 16, "\\(Euros in millions\\)")
            + &cells.collect::<String>()
    };
    let pages = [
        "BT /B 20 Tf 50 740 Td (Alder Ferries) Tj ET\n".to_owned()
            + &text_at(50, 700, "Total revenues in 2024 pleased Alder, as revenues rose."),
        table(700, "Night service", "980"),
        table(700, "Statement of Income", "1,250"),
    ];
    let file = pdf_of(pages, |_| {});
    let served = file.clone();
    let web = Mock::serve(
        Router::new().fallback(async move || ([("content-type", "application/pdf")], served.clone())),
    )
    .await;
    let mut site = Site::new(BINARY).await;
    let service = site.set("INQUIRO_FETCH_ALLOW", "127.0.0.1").serve().await;
    upload(&service, &[("1.pdf", &file)]).await.ok();
    for sources in [json!({"collections": ["facts"]}), json!({"urls": [web.url]})] {
        let job = service
            .research(request("What were Alder's total revenues in 2024?", json!({"sources": sources})))
            .await;
        let row = "Statement of Income; (Euros in millions) — Total revenues; 2024: 1,250; 2023: 910";
        assert_eq!(
            json!([each(&job["report"]["citations"], "row"), job["report"]["citations"][0]["page"]]),
            json!([[row], 3])
        );
        assert_eq!(job["report"]["answer"], "1,250 million EUR (2024)");
    }
}

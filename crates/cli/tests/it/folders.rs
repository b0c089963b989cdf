//! Loading loses no document, and a damaged index changes no answer.

use std::path::{Path, PathBuf};

use inquiro_testkit::{Reply, Signal, Site, pdf};
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::{BINARY, FACTS, request};

async fn ids(site: &Site) -> Vec<String> {
    let listed = site.succeed(&["docs", "list", "c"]).await.stdout;
    listed.lines().map(|line| line.split('\t').next().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn only_the_same_file_from_the_same_place_replaces_a_document() {
    let site = Site::new(BINARY).await;
    for (path, fact) in ["a/README.md", "b/README.md", "old/b/README.md", "b/sub/notes.md"].iter().zip(FACTS)
    {
        site.write(path, fact);
    }
    site.succeed(&["docs", "add", "c", "a", "b", "old/b"]).await;
    let all = ids(&site).await;
    assert!(
        all.len() == 4 && all.contains(&"README.md".into()) && all.contains(&"b/README.md".into()),
        "{all:?}"
    );

    site.write("b/README.md", "The lamp is new.");
    site.write("b/sub/notes.md", "The moat is dry.");
    site.succeed(&["docs", "add", "c", "b/README.md", "b/sub", "old/b", "a"]).await;
    assert_eq!(ids(&site).await, all);
    let answer = site.succeed(&["ask", "What is the lamp?", "--collection", "c"]).await.stdout;
    assert!(answer.contains("The lamp is new."), "{answer}");

    std::fs::remove_file(site.path().join("b/README.md")).unwrap();
    site.succeed(&["docs", "add", "c", "b"]).await;
    assert_eq!(ids(&site).await, Vec::from_iter(all.into_iter().filter(|id| id != "b/README.md")));
}

#[tokio::test]
async fn two_files_of_one_name_in_an_upload_are_both_kept() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.send("PUT", "/v1/collections/c").await.ok();
    let form = FACTS[..3]
        .iter()
        .fold(Form::new(), |form, fact| form.part("file", Part::text(*fact).file_name("notes.md")));
    let stored = Reply::of(service.request("POST", "/v1/collections/c/documents").multipart(form)).await.ok();
    assert_eq!(stored["ids"], json!(["notes.md", "2/notes.md", "3/notes.md"]));
}

#[tokio::test]
async fn a_link_is_not_followed_out_of_its_folder() {
    let site = Site::new(BINARY).await;
    site.write("docs/notes.md", FACTS[0]);
    site.write("private/pay.md", FACTS[1]);
    for (target, link) in
        [("../private", "docs/all"), ("../private/pay.md", "docs/pay.md"), ("notes.md", "docs/same.md")]
    {
        std::os::unix::fs::symlink(target, site.path().join(link)).unwrap();
    }
    let said = site.succeed(&["docs", "add", "c", "docs"]).await.stderr;
    assert_eq!(said.matches("a link out of the folder").count(), 2, "{said}");
    assert_eq!(ids(&site).await, ["notes.md", "same.md"]);
}

#[tokio::test]
async fn a_changed_file_that_cannot_be_read_keeps_its_stored_version() {
    let site = Site::new(BINARY).await;
    site.write("docs/tower.pdf", pdf(&[FACTS[1]], None));
    site.write("docs/notes.md", FACTS[0]);
    site.succeed(&["docs", "add", "c", "docs"]).await;
    site.write("docs/tower.pdf", "%PDF-1.7 and no more");
    let said = site.succeed(&["docs", "add", "c", "docs"]).await.stderr;
    assert!(said.contains("tower.pdf: its stored version is kept, and is out of date"), "{said}");
    assert_eq!(ids(&site).await, ["notes.md", "tower.pdf"]);
}

fn index_file(folder: &Path, end: &str) -> Option<PathBuf> {
    let mut paths = std::fs::read_dir(folder).ok()?.map(|entry| entry.unwrap().path());
    paths.find_map(
        |path| if path.to_string_lossy().ends_with(end) { Some(path) } else { index_file(&path, end) },
    )
}

#[tokio::test]
async fn a_damaged_index_is_built_again() {
    let site = Site::new(BINARY).await;
    let mut service = site.serve().await;
    service.collect("facts", &FACTS).await;
    let question = || request("Who is the keeper of Skarn?", json!({}));
    let sound = service.research(question()).await["report"]["markdown"].take();
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.iter_mut().rev().skip(120).for_each(|byte| *byte = 0),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().rev().take(8).for_each(|byte| *byte ^= 0x40),
        |bytes| bytes.clear(),
    ];
    for end in [".term", ".idx", ".pos", ".store", ".fast", ".fieldnorm", "meta.json", ".managed.json"] {
        for (kind, damage) in damages.iter().enumerate() {
            let file = index_file(&site.path().join("data dir"), end).unwrap();
            let mut bytes = std::fs::read(&file).unwrap();
            damage(&mut bytes);
            std::fs::write(file, bytes).unwrap();
            if kind == 0 {
                service.stop(Signal::KILL).await;
                service = site.serve().await;
            }
            assert_eq!(
                service.research(question()).await["report"]["markdown"],
                sound,
                "{end}, damage {kind}"
            );
        }
    }
}

#[tokio::test]
async fn a_file_is_told_from_its_namesake_further_down_and_goes_when_it_is_deleted() {
    let site = Site::new(BINARY).await;
    site.write("p/p/README.md", FACTS[0]);
    site.write("p/sub/gone.md", FACTS[1]);
    site.succeed(&["docs", "add", "c", "p/sub", "p"]).await;
    site.write("p/README.md", FACTS[2]);
    site.succeed(&["docs", "add", "c", "p/README.md"]).await;
    assert_eq!(ids(&site).await, ["README.md", "gone.md", "p/README.md"]);
    std::fs::remove_file(site.path().join("p/sub/gone.md")).unwrap();
    site.succeed(&["docs", "add", "c", "p"]).await;
    assert_eq!(ids(&site).await, ["README.md", "p/README.md"]);
}

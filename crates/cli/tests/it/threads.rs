//! Follow-ups and rewrites.

use std::sync::{Arc, Mutex};

use inquiro_testkit::{Answer, Mock, Prompt, Site, json_reply};
use serde_json::{Value, json};

use crate::{BINARY, capable_lab, diamond, each, lab, lab_with, planned, text};

fn after(parent: &Value, query: &str) -> Value {
    json!({"query": query, "parent": parent["id"]})
}

fn claims(job: &Value) -> Value {
    each(&job["report"]["claims"], "text")
}

fn understood(prompt: &Prompt, question: &str, known: &[&str], steps: &[&str]) -> Answer {
    let evidence = Vec::from_iter(known.iter().map(|words| prompt.number_of(words)));
    let steps =
        Vec::from_iter(steps.iter().map(|step| json!({"question": step, "product": "new", "scope": "new"})));
    Answer::Json(json!({"rewrite": false, "question": question, "evidence": evidence, "steps": steps}))
}

#[tokio::test]
async fn a_follow_up_reuses_what_its_thread_found_and_researches_only_what_is_new() {
    let lab = capable_lab(|prompt| match (prompt.form.as_str(), prompt.question()) {
        ("follow_up", "How tall is it?") => {
            understood(prompt, "What is the height of Skarn?", &["41 metres"], &[])
        }
        ("follow_up", "And its keeper and lamp?") => understood(
            prompt,
            "What are the keeper and the lamp of Skarn?",
            &["keeper of Skarn"],
            &["What is the lamp?"],
        ),
        _ => Answer::Careful,
    })
    .await;
    let service = &lab.service;
    let first = service.research(diamond()).await;
    let second = service.research(after(&first, "How tall is it?")).await;
    assert_eq!(claims(&second), json!(["The height of Skarn is 41 metres."]));
    assert_eq!([&second["usage"]["model_calls"], &second["usage"]["searches"]], [3, 0]);
    assert_eq!(
        [&second["query"], &second["parent"], &second["thread"]],
        [&json!("How tall is it?"), &first["id"], &first["id"]]
    );

    // The keeper was found two turns back.
    let third = service.research(after(&second, "And its keeper and lamp?")).await;
    assert_eq!(claims(&third), json!(["The lamp is electric.", "The keeper of Skarn is Ilse Varn."]));
    assert_eq!(lab.model.prompts(|prompt| prompt.researches("keeper")).len(), 1);
    let seen = &lab.model.prompts(|prompt| prompt.form == "follow_up")[1].user;
    assert!(
        seen.contains("They asked: Tell me about the tower") && seen.contains("They asked: How tall is it?")
    );

    // Its plan held only the lamp, so a rerun plans anew.
    let again = service.post(&format!("/v1/jobs/{}/rerun", text(&third["id"])), &json!({})).await.ok();
    assert!(
        text(&service.completed(text(&again["id"])).await["plan"]["subtasks"][0]["description"])
            .contains("keeper")
    );
    service.send("DELETE", &format!("/v1/jobs/{}", text(&again["id"]))).await.ok();

    service.research(planned(&[("a", "home of Ilse Varn")], json!({}))).await;
    let listed = async |query: String| {
        each(&service.send("GET", &format!("/v1/jobs?{query}")).await.ok()["items"], "id")
    };
    assert_eq!(
        listed(format!("thread={}", text(&second["id"]))).await,
        json!([third["id"], second["id"], first["id"]])
    );
    assert_eq!(listed("q=%C3%B8stby+METRES".into()).await, json!([first["id"]]));
    assert_eq!(listed("q=tall+%25".into()).await, json!([second["id"]]));

    // Its citations outlive the jobs that found them, and a replaced document answers nothing more.
    service
        .post(
            "/v1/collections/facts/documents",
            &json!({"id": 1, "text": "The height of Skarn is 44 metres."}),
        )
        .await
        .ok();
    let later = service.research(after(&third, "What is the height of Skarn?")).await;
    assert_eq!(claims(&later), json!(["The height of Skarn is 44 metres."]));
    service.send("DELETE", &format!("/v1/jobs/{}", text(&first["id"]))).await.ok();
    service.completed(text(&second["id"])).await;
    service.post("/v1/jobs", &after(&first, "Why?")).await.assert_problem(422, "`parent` names no job");
}

#[tokio::test]
async fn a_rewrite_is_checked_searches_nothing_and_keeps_the_gaps() {
    let lab = capable_lab(|prompt| match prompt.form.as_str() {
        "follow_up" => Answer::Json(json!({"rewrite": true, "words": 20, "language": "German"})),
        "prose" if prompt.user.contains("Language: German") => {
            assert!(
                prompt.user.contains("The keeper of Skarn is Ilse Varn. [2]")
                    && prompt.user.contains("Instructions: Kürzer")
            );
            Answer::Json(json!({"summary": "Skarn: 41 m Bauwerksgröße [1]. Skarn ist 99 Jahre alt [1]."}))
        }
        _ => Answer::Careful,
    })
    .await;
    let things = [("a", "height of Skarn"), ("b", "keeper of Skarn"), ("c", "moat")];
    let first = lab.service.research(planned(&things, json!({"max_iterations": 1}))).await;
    let second = lab.service.research(after(&first, "Kürzer, auf Deutsch")).await;
    assert_eq!(claims(&second), json!(["Skarn: 41 m Bauwerksgröße."]));
    assert_eq!(each(&second["report"]["removed_claims"], "code"), json!(["unsupported_figure"]));
    assert_eq!([&second["usage"]["searches"], &second["report"]["language"]], [&json!(0), &json!("de")]);
    for part in ["/stop_reason", "/iterations", "/report/gaps/0/requirement"] {
        assert_eq!(second.pointer(part).unwrap(), first.pointer(part).unwrap());
    }
    assert!(second["coverage"].as_f64() < Some(0.7));

    let unfinished =
        lab.service.post("/v1/jobs", &planned(&things, json!({"approval": "required"}))).await.ok();
    let refused = lab.service.wait(&lab.service.submit(after(&unfinished, "Kürzer")).await).await;
    assert_eq!(refused["error"]["code"], "no_report");
}

#[tokio::test]
async fn with_no_model_a_follow_up_keeps_its_subject_and_a_rewrite_is_refused() {
    let site = Site::new(BINARY).await;
    for (name, sales, profit) in [("Alder", 12, 3), ("Birch", 40, 9)] {
        let said = format!(
            "# {name} results for Q4 2023\n\nNet sales were ${sales} million.\n\nGross profit in the quarter was ${profit} million.\n"
        );
        site.write(&format!("filings/{name}.md"), said);
    }
    for (name, profit) in [("Alder", "$3 million"), ("Birch", "$9 million")] {
        let first = site
            .succeed(&["ask", &format!("What were {name}'s net sales in Q4 2023?"), "--docs", "filings"])
            .await
            .stderr;
        let id = first.split("Job ").nth(1).unwrap().split(' ').next().unwrap();
        let second = site
            .succeed(&["ask", "What was the gross profit in that quarter?", "--parent", id, "--json"])
            .await;
        let report: Value = second.stdout.parse().unwrap();
        assert_eq!(
            each(&report["claims"], "text"),
            json!([format!("Gross profit in the quarter was {profit}.")])
        );
        let refused = site.run(&["ask", "Make it shorter", "--parent", id]).await;
        assert!(refused.code == Some(2) && refused.stderr.contains("needs a model"), "{}", refused.stderr);
    }
}

#[tokio::test]
async fn what_a_model_makes_of_a_private_thread_goes_to_no_search_of_the_web() {
    let asked = Arc::new(Mutex::new(String::new()));
    let log = asked.clone();
    let search = move |uri: axum::http::Uri| {
        *log.lock().unwrap() += &uri.to_string();
        std::future::ready(json_reply(200, json!({"results": []})))
    };
    let web = Mock::serve(axum::Router::new().fallback(search)).await;
    let script = |prompt: &Prompt| match prompt.form.as_str() {
        "follow_up" if prompt.question() == "Shorter" => Answer::Json(json!({"rewrite": true})),
        "follow_up" => {
            let known = Vec::from_iter(prompt.numbered().first().map(|own| own.1));
            understood(prompt, "What is new about Skarn?", &known, &["What is the news of Skarn?"])
        }
        _ => Answer::Careful,
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_SEARXNG_URL", &web.url);
    })
    .await;
    let to_web = |parent: &Value, query: &str, sources: &Value| {
        lab.service.research(json!({"query": query, "parent": parent["id"], "sources": sources}))
    };
    let (only_web, both) =
        (json!({"web": ["searxng"]}), json!({"web": ["searxng"], "collections": ["facts"]}));
    let private = lab.service.research(planned(&[("a", "tower")], json!({}))).await;
    let restated = lab.service.research(after(&private, "What is new?")).await;
    let rewritten = to_web(&restated, "Shorter", &only_web).await;
    let mixed = lab.service.research(planned(&[("a", "tower")], json!({"sources": both}))).await;
    let again = lab.service.post(&format!("/v1/jobs/{}/rerun", text(&restated["id"])), &json!({})).await.ok();
    let again = lab.service.completed(text(&again["id"])).await;
    for (parent, sources) in [
        (&private, &only_web),
        (&restated, &only_web),
        (&rewritten, &only_web),
        (&again, &only_web),
        (&mixed, &both),
    ] {
        asked.lock().unwrap().clear();
        let follow_up = to_web(parent, "Any rumours?", sources).await;
        let next = lab.service.research(after(&follow_up, "Any gossip?")).await;
        for job in [&next, parent] {
            let rerun =
                lab.service.post(&format!("/v1/jobs/{}/rerun", text(&job["id"])), &json!({})).await.ok();
            lab.service.completed(text(&rerun["id"])).await;
        }
        let sent = asked.lock().unwrap().to_lowercase();
        assert!(sent.contains("rumours") && sent.contains("gossip") && !sent.contains("skarn"), "{sent}");
    }
}

#[tokio::test]
async fn searches_and_output_tokens_can_be_capped_and_a_rerun_can_raise_the_cap() {
    let lab = lab(|_| Answer::Careful).await;
    let things = [("a", "tower"), ("b", "lamp"), ("c", "height of Skarn")];
    let short =
        lab.service.research(planned(&things, json!({"budget": {"searches": 1}, "max_parallel": 1}))).await;
    assert_eq!([&short["usage"]["searches"], &short["stop_reason"]], [&json!(1), &json!("budget_exhausted")]);
    let rerun = lab
        .service
        .post(&format!("/v1/jobs/{}/rerun", text(&short["id"])), &json!({"budget": {"searches": 9}}))
        .await
        .ok();
    let whole = lab.service.completed(text(&rerun["id"])).await;
    assert_eq!([&whole["coverage"], &whole["rerun_of"]], [&json!(1.0), &short["id"]]);

    let before = lab.model.prompts(|_| true).len();
    let capped = lab.service.research(planned(&things, json!({"budget": {"output_tokens": 1500}}))).await;
    let caps =
        Vec::from_iter(lab.model.prompts(|_| true)[before..].iter().map(|own| {
            own.body["max_tokens"].as_u64().or(own.body["max_completion_tokens"].as_u64()).unwrap()
        }));
    assert!(!caps.is_empty() && caps.iter().all(|cap| *cap <= 1500), "{caps:?}");
    assert!(
        capped["usage"]["output_tokens"].as_u64() <= Some(1500) && capped["report"]["claims"][0].is_object()
    );
}

#[tokio::test]
async fn what_a_small_model_leaves_out_of_a_shorter_version_stays_out() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "follow_up" => Answer::Json(json!({"rewrite": true, "words": 20})),
        "report" if prompt.user.contains("Instructions: Shorter") => Answer::Json(
            json!({"sections": [{"claims": [{"text": "The tower is Skarn.", "findings": [1]}]}]}),
        ),
        _ => Answer::Careful,
    })
    .await;
    let first = lab.service.research(diamond()).await;
    assert_eq!(claims(&lab.service.research(after(&first, "Shorter")).await), json!(["The tower is Skarn."]));
}

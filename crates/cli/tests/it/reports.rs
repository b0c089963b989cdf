//! Depth, long reports and comparisons.

use axum::Router;
use axum::http::{HeaderMap, Uri};
use axum::response::{Html, IntoResponse};
use inquiro_testkit::{Answer, Mock, Prompt, Site, json_reply, pdf_table};
use serde_json::{Value, json};

use crate::{BINARY, each, lab, lab_with, request, text};

const YARDS: [&str; 3] = ["Alder Works", "Birch Marine", "Cedar Yards"];
const THEMES: [&str; 2] = ["shipbuilding", "hiring"];

fn html(title: &str, body: &str) -> Vec<u8> {
    let head = format!(
        r#"<title>{title}</title><meta property="og:site_name" content="Harbour Register"><meta property="article:published_time" content="2024-03-05">"#
    );
    format!("<html><head>{head}</head><body><article>{body}</article></body></html>").into()
}

/// Six long sentences that differ in their figures.
fn story(yard: &str, theme: &str) -> String {
    let sentence = |n: usize| {
        format!(
            "<p>In season {n} the {theme} of {yard} went through a review in which {} of its crews were asked how the \
             work on the slipways could be made safer, and their answers led the managers to change the order in which \
             hulls are plated, painted, launched and then fitted out.</p>",
            10 + n * 7
        )
    };
    (4..10).map(sentence).collect()
}

/// Euro millions under a caption, dollar thousands in a PDF, and euro thousands in the corner of a table with no staff.
async fn register(uri: Uri, headers: HeaderMap) -> axum::response::Response {
    let base = format!("http://{}", headers["host"].to_str().unwrap());
    let intro = |yard: &str| {
        format!("<p>{yard} is a shipyard on the northern coast. These are the figures that it has filed.</p>")
    };
    match uri.path().split('/').skip(1).collect::<Vec<_>>()[..] {
        ["search"] => {
            let query = uri.query().unwrap().to_lowercase();
            let yard = YARDS.iter().position(|yard| query.contains(&yard[..5].to_lowercase())).unwrap();
            let path = THEMES.iter().find(|theme| query.contains(**theme)).unwrap_or(&"figures");
            json_reply(
                200,
                json!({"results": [{"url": format!("{base}/{path}/{yard}"), "title": YARDS[yard]}]}),
            )
        }
        ["figures", "0"] => {
            let table = "<table><caption>Key figures, EUR million except employees</caption><tr><th></th><th>2022</th><th>2023</th></tr>\
                <tr><th>Revenue</th><td>980</td><td>1,250</td></tr><tr><th>Employees</th><td>410</td><td>455</td></tr></table>";
            Html(html(YARDS[0], &(intro(YARDS[0]) + table))).into_response()
        }
        ["figures", "1"] => {
            let rows: &[&[&str]] =
                &[&["", "2020", "2021"], &["Revenue", "610,400", "702,900"], &["Employees", "", "380"]];
            ([("content-type", "application/pdf")], pdf_table("Amounts in thousands of US dollars", rows))
                .into_response()
        }
        ["figures", "2"] => {
            let table = "<table><tr><th>€ thousand</th><th>2023</th><th>2024</th></tr><tr><td>Revenue</td><td>88,100</td><td>91,700</td></tr></table>";
            Html(html(YARDS[2], &(intro(YARDS[2]) + table))).into_response()
        }
        [theme, yard] => {
            let yard = YARDS[yard.parse::<usize>().unwrap()];
            Html(html(yard, &story(yard, theme))).into_response()
        }
        _ => json_reply(404, json!({})),
    }
}

/// It copies a row's digits with no unit, as a careless model would.
fn reads_rows(prompt: &Prompt) -> Value {
    let question = prompt.question();
    let yard = YARDS.iter().find(|yard| question.contains(**yard)).unwrap();
    let mut findings = Vec::new();
    for (number, line) in prompt.numbered() {
        if question.starts_with("Describe") {
            findings.push(json!({"sentences": [number], "claim": line}));
        }
        let row = ["Revenue", "Employees"]
            .into_iter()
            .find(|row| line.contains(row) && question.contains(&row.to_lowercase()));
        for (year, figure) in
            line.split("; ").skip(1).filter_map(|cell| cell.split_once(": ")).filter(|_| row.is_some())
        {
            let claim = format!("{yard} reported {} of {figure} in {year}.", row.unwrap().to_lowercase());
            findings.push(json!({"sentences": [number], "claim": claim, "answer": figure}));
        }
    }
    json!({"findings": findings, "action": "finish"})
}

fn analyses(prompt: &Prompt) -> Value {
    let numbered = prompt.numbered();
    let of = |figures: &[&str]| -> Vec<u64> {
        figures
            .iter()
            .map(|figure| numbered.iter().find(|(_, claim)| claim.contains(figure)).unwrap().0)
            .collect()
    };
    json!({
        "summary": [{"findings": of(&["1,250", "702,900"]), "kind": "judgement", "text": "Alder Works is larger than Birch Marine."}],
        "conclusions": [
            {"findings": of(&["980", "1,250"]), "calc": "(1,250 - 980) / 980 * 100", "text": "Alder Works grew by {}% in 2023."},
            {"findings": of(&["1,250"]), "kind": "estimate", "calc": "1250 * 1.1", "assumptions": "growth of 10%", "text": "Alder Works would next reach €{} million."},
            {"findings": of(&["1,250", "702,900"]), "calc": "1250 * 1000 / 702900", "text": "Alder Works sells {} times as much as Birch Marine."},
        ],
    })
}

#[tokio::test]
async fn a_comparison_has_a_cited_table_and_flags_what_cannot_be_compared() {
    let web = Mock::serve(Router::new().fallback(register)).await;
    let script = |prompt: &Prompt| match prompt.form.as_str() {
        "comparison" => {
            let others =
                YARDS.iter().flat_map(|yard| THEMES.map(|theme| format!("Describe the {theme} of {yard}")));
            Answer::Json(
                json!({"entities": YARDS, "aspects": ["revenue", "employees"], "other_questions": Vec::from_iter(others)}),
            )
        }
        "research" => Answer::Json(reads_rows(prompt)),
        "analysis" => Answer::Json(analyses(prompt)),
        _ => Answer::Careful,
    };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_SEARXNG_URL", &web.url).set("INQUIRO_FETCH_ALLOW", "127.0.0.1/32");
    })
    .await;
    let query = "Compare Alder Works, Birch Marine and Cedar Yards. 2,000 words, with a table.";
    let job = lab.service.research(json!({"query": query, "max_iterations": 1})).await;
    let (report, markdown) = (&job["report"], text(&job["report"]["markdown"]));
    let rows = report["tables"][0]["rows"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| each(&row["cells"], "text"))),
        [
            json!(["1,250 million EUR (2023)", "455 (2023)"]),
            json!(["702,900 thousand USD (2021)", "380 (2021)"]),
            json!(["88,100 thousand EUR (2023)", null]),
        ],
        "{markdown}"
    );
    for cell in
        rows.iter().flat_map(|row| row["cells"].as_array().unwrap()).filter(|cell| !cell["text"].is_null())
    {
        let cited = &report["citations"][cell["citations"][0].as_u64().unwrap() as usize - 1];
        assert!(text(&cited["quote"]).contains(text(&cell["text"]).split(' ').next().unwrap()), "{cell}");
    }
    let in_order = [
        "Alder Works is larger than Birch Marine. *(not directly comparable: different currencies (EUR, USD) and periods (2021, 2023))*‡",
        "| not found |",
        "revenue cannot be compared directly: different currencies (EUR, USD) and periods (2021, 2023).",
        "employees cannot be compared directly: different periods (2021, 2023).",
        "## Revenue",
        "Birch Marine reported revenue of 610,400 thousand USD in 2020.",
        "## Analysis",
        "Alder Works grew by 27.6% in 2023.† [",
        "reach €1375 million.† [",
        "## Gaps",
        "## Calculations",
        "`1250 * 1.1` = 1375, assuming growth of 10% [",
        "(Harbour Register, 2024-03-05)",
    ];
    in_order
        .iter()
        .fold(markdown, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part}\n{markdown}")).1);
    assert_eq!(each(&report["removed_claims"], "code"), json!(["not_comparable"]));
    assert_eq!(json!([report["conflicts"], report["notes"]]), json!([[], []]));
    assert!((1600..2400).contains(&report["words"].as_u64().unwrap()), "{}", report["words"]);
}

#[tokio::test]
async fn an_outline_is_written_by_section_and_a_short_report_says_why() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "outline" => Answer::Json(
            json!({"outline": [{"heading": "people", "items": [2]}, {"heading": "Building", "items": [1]}]}),
        ),
        _ => Answer::Careful,
    })
    .await;
    let report =
        json!({"words": 500, "outline": ["People", "Money", "Building"], "instructions": "Be plain."});
    let job = lab
        .service
        .research(crate::planned(&[("a", "lamp"), ("b", "keeper of Skarn")], json!({"report": report})))
        .await;
    let markdown = text(&job["report"]["markdown"]);
    assert!(
        markdown.contains(
            "## People\n\nThe keeper of Skarn is Ilse Varn. [1]\n\n## Building\n\nThe lamp is electric. [2]"
        ),
        "{markdown}"
    );
    assert_eq!(each(&job["report"]["notes"], "code"), json!(["short_report", "empty_section"]));
    assert!(markdown.contains("has 13 of the 500 words asked for"), "{markdown}");
    for prompt in lab.model.prompts(|prompt| prompt.form == "report") {
        assert!(
            prompt.numbered().len() == 1
                && prompt.user.contains("Be plain.")
                && prompt.user.contains("about 250 words")
        );
    }
}

#[tokio::test]
async fn depth_decides_how_much_evidence_is_enough() {
    let lab = lab(|_| Answer::Careful).await;
    let gaps = async |question: &str, depth: &str| {
        let plan = json!({"subtasks": [{"id": "a", "description": question}]});
        let more = json!({"plan": plan, "depth": depth, "max_iterations": 1, "objective": {"must_answer": [question]}});
        let job = lab.service.research(request(question, more)).await;
        assert_eq!(job["iteration"], 1);
        each(&job["report"]["gaps"], "code")
    };
    assert_eq!(gaps("What is the lamp?", "standard").await, json!([]));
    assert_eq!(gaps("What is the lamp?", "deep").await, json!(["too_few_sources"]));
    assert_eq!(gaps("Describe the lamp", "standard").await, json!([]));
}

#[tokio::test]
async fn deep_scouts_follows_a_link_and_looks_for_evidence_against() {
    let pages = async |uri: Uri, headers: HeaderMap| {
        let url = |path| format!("http://{}/{path}", headers["host"].to_str().unwrap());
        let page = |body: &str| Html(html("Skarn", &format!("<p>{body}</p>"))).into_response();
        match (uri.path(), uri.query().unwrap_or_default().contains("criticism")) {
            ("/search", false) => json_reply(200, json!({"results": [{"url": url("front")}]})),
            ("/search", true) => json_reply(200, json!({"results": [{"url": url("doubt")}]})),
            ("/front", _) => {
                page("The lamp is electric. There is <a href='/log#top'>a log of the lamp</a> too.")
            }
            ("/log", _) => page("The lamp is electric since the refit."),
            _ => page("Critics say that the lamp often fails."),
        }
    };
    let web = Mock::serve(Router::new().fallback(pages)).await;
    let script =
        |prompt: &Prompt| match prompt.numbered().into_iter().find(|(_, line)| line.starts_with("Critics")) {
            Some((number, claim)) if prompt.researches("against") => {
                Answer::Json(json!({"findings": [{"sentences": [number], "claim": claim}]}))
            }
            _ => Answer::Careful,
        };
    let lab = lab_with(script, |site| {
        site.set("INQUIRO_SEARXNG_URL", &web.url).set("INQUIRO_FETCH_ALLOW", "127.0.0.1/32");
    })
    .await;
    let ask = async |depth| {
        lab.service.research(json!({"query": "What is the lamp?", "strategy": "dag", "depth": depth})).await
    };
    assert_eq!(each(&ask("standard").await["report"]["claims"], "text"), json!(["The lamp is electric."]));
    let deep = ask("deep").await;
    let markdown = text(&deep["report"]["markdown"]);
    assert!(
        markdown.contains("since the refit") && markdown.contains("## Evidence against\n\nCritics say"),
        "{markdown}"
    );
    let saw_scouting = lab
        .model
        .prompts(|prompt| prompt.form == "plan")
        .into_iter()
        .map(|prompt| prompt.user.contains("is electric"));
    assert_eq!(Vec::from_iter(saw_scouting), [false, true]);
}

#[tokio::test]
async fn builtin_gives_a_long_request_a_headed_digest_in_order_of_date() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.send("PUT", "/v1/collections/facts").await.ok();
    let note = |title: &str, date: &str, body: &str| json!({"text": format!("# {title}\n\nDate: {date}\n\n## Summary\n\n{body}")});
    let copied =
        "Lighthouse keepers lived at the station all year and tended the lamps through every night of it.";
    let documents = [
        note(
            "Electric lighthouse lamps",
            "1990-01-01",
            &format!(
                "Electric lamps replaced oil in each lighthouse once cables had reached the outer islands.\n\n```\nlamps.on();\n```\n\n{copied}"
            ),
        ),
        note(
            "Oil lighthouse lamps",
            "1950-01-01",
            &format!(
                "Oil lamps were the first light that a lighthouse could keep burning through a winter storm.\n\n{copied}"
            ),
        ),
        note(
            "Bread",
            "1970-01-01",
            "Bread rises best in a warm kitchen, and should rest for an hour before it is baked.",
        ),
    ];
    service.post("/v1/collections/facts/documents", &json!(documents)).await.ok();
    let query = "I run a small museum on the coast. Write a history of lighthouse lamps, covering oil lamps, electric lamps and \
        what the lighthouse keepers did. What about submarine bells?";
    let report = &service.research(request(query, json!({}))).await["report"];
    let markdown = text(&report["markdown"]);
    let claims = each(&report["claims"], "text").to_string();
    assert_eq!(
        ["Oil lamps were", "Electric lamps replaced", copied, "lamps.on", "Bread"]
            .map(|part| claims.matches(part).count()),
        [1, 1, 1, 0, 0],
        "{markdown}"
    );
    for section in markdown.split("\n## ").filter(|section| section.contains("**")) {
        assert!(
            section
                .find("**Electric")
                .zip(section.find("**Oil"))
                .is_none_or(|(later, earlier)| earlier < later),
            "{section}"
        );
    }
    assert!(
        markdown.matches("\n## ").count() > 3
            && text(&report["gaps"][0]["message"]).contains("submarine bells"),
        "{markdown}"
    );
}

#[tokio::test]
async fn a_table_of_main_findings_picks_no_side_in_a_conflict() {
    let lab = crate::lab(|_| Answer::Careful).await;
    lab.service.collect("facts", &["The year is 1921.", "The year is 1923."]).await;
    let request = crate::planned(&[("a", "year")], json!({"query": "Tell me the year, with a table"}));
    let job = lab.service.research(request).await;
    let cell = text(&job["report"]["tables"][0]["rows"][0]["cells"][0]["text"]);
    assert!(["sources disagree", "1921", "1923"].iter().all(|part| cell.contains(part)), "{cell}");
}

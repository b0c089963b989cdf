//! A capable model's report: its prose, tables and charts, their checks, and what was asked of it.

use inquiro_testkit::{Answer, Prompt, Site};
use serde_json::{Value, json};

use crate::{BINARY, Lab, capable_lab, each, lab_with, request, text};

const ACCOUNTS: &str = "# Alder Works\n\nThe yard builds [**ferries**](https://alder.example/ferries) of steel.\n\n## Results\n\n(€ in millions)\n\n\
    | | 2021 | 2022 | 2023 |\n|-|-|-|-|\n| Revenue | 120 | 150 | 180 |\n\n## Staff\n\nIt has 410 welders.\n";

/// Its researcher quotes each sentence that it is shown of the accounts. `script` plays the other roles.
async fn yard(script: impl Fn(&Prompt) -> Answer + Send + Sync + 'static) -> Lab {
    let lab = capable_lab(move |prompt| match prompt.form.as_str() {
        "research" => {
            let found = [
                ("ferries", "The yard builds ferries."),
                ("120", "Revenue was €120 million in 2021."),
                ("410", "It has 410 welders."),
            ];
            let findings =
                found.map(|(words, claim)| json!({"sentences": [prompt.number_of(words)], "claim": claim}));
            Answer::Calls(vec![(
                "finish",
                json!({"findings": findings, "still_unknown": ["See https://elsewhere.example/now"]}),
            )])
        }
        _ => script(prompt),
    })
    .await;
    lab.service
        .post("/v1/collections/facts/documents", &json!([{"id": "alder.md", "text": ACCOUNTS}]))
        .await
        .ok();
    lab
}

async fn ask(lab: &Lab, question: &str) -> Value {
    let query = format!("On the ferries, revenue and welders of Alder Works. {question}");
    lab.service.research(request(&query, json!({"strategy": "direct", "max_iterations": 1}))).await
}

async fn export(lab: &Lab, job: &Value, format: &str) -> String {
    lab.service.send("GET", &format!("/v1/jobs/{}/report?format={format}", text(&job["id"]))).await.text
}

/// `reply` cites the ferries as 1, the revenue as 2 and the welders as 3, whatever other passages stand between them.
fn written(prompt: &Prompt, reply: Value) -> Answer {
    let [ferries, revenue, welders] = ["ferries", "120", "410"].map(|words| prompt.number_of(words));
    let marks = [
        ("3]", format!("{welders}]")),
        ("[2]", format!("[{revenue}]")),
        (" 2;", format!(" {revenue};")),
        ("[1", format!("[{ferries}")),
    ];
    Answer::Text(marks.iter().fold(reply.to_string(), |text, (mark, own)| text.replace(mark, own)))
}

fn rejecting(prompt: &Prompt, words: &str) -> Answer {
    let verdict = |(number, claim): (u64, &str)| json!({"claim": number, "fault": "no colour", "verdict": if claim.contains(words) { "unsupported" } else { "supported" }});
    Answer::Json(json!({"verdicts": Vec::from_iter(prompt.numbered().into_iter().map(verdict))}))
}

#[tokio::test]
async fn a_memo_opens_with_its_advice_and_has_a_cited_table_with_a_chart() {
    let lab = yard(|prompt| match prompt.form.as_str() {
        "prose" => written(prompt, json!({
            "title": "Alder Works is growing",
            "answer": "Order there",
            "summary": "Order from Alder Works. Its revenue rose by 50% from 2021 to 2023. [inference 2; = (180 - 120) / 120 * 100]",
            "body": "## Revenue\n\n| | 2021 | 2022 | 2023 |\n|-|-|-|-|\n| Revenue | €120 million [2] | €150 million [2] | €180 million [2] |\n\n\
                ## Before you order\n\n1. **Staff.** It has 410 welders [3].\n2. It builds [steel ferries](https://elsewhere.example) [1, 3].",
        })),
        _ => Answer::Careful,
    })
    .await;
    let job = ask(&lab, "Recommend whether to order there, with a table.").await;
    let (report, markdown) = (&job["report"], text(&job["report"]["markdown"]));
    let body = "# Alder Works is growing\n\nOrder from Alder Works. Its revenue rose by 50% from 2021 to 2023.† [1]\n\n## Revenue\n\n\
        |  | 2021 | 2022 | 2023 |\n|---|---|---|---|\n| Revenue | €120 million [1] | €150 million [1] | €180 million [1] |\n\n\
        ```chart\nRevenue  ▁▁▅▅██  €120 million (2021) → €180 million (2023)\n```\n\n\
        ## Before you order\n\n1. **Staff.** It has 410 welders. [2]\n2. It builds steel ferries. [2] [3]\n\n\
        ## Calculations\n\n- `(180 - 120) / 120 * 100` = 50 [1]\n\n## Sources\n";
    assert!(markdown.starts_with(body), "{markdown}");
    for part in [
        "“The yard builds ferries of steel.”",
        "\n[3]: #sources \"alder.md\"\n",
        "confidence high: what was asked is answered",
    ] {
        assert!(markdown.contains(part) && !markdown.contains(".example"), "{part}\n{markdown}");
    }
    assert_eq!(report["summary"], "Order from Alder Works. Its revenue rose by 50% from 2021 to 2023.");
    assert_eq!(each(&report["claims"], "kind"), json!(["judgement", "inference", "fact", "fact"]));
    assert_eq!(each(&report["charts"][0]["series"][0]["points"], "value"), json!([1.2e8, 1.5e8, 1.8e8]));
    assert_eq!(json!([job["coverage"], report["gaps"], report["removed_claims"]]), json!([1.0, [], []]));
    assert_eq!(["prose", "verdicts", "mend", "review"].map(|form| lab.model.count(form)), [3, 1, 0, 1]);
    let html = export(&lab, &job, "html").await;
    assert_eq!(
        ["<rect", "<ol start=\"1\"><li", "█"].map(|part| html.matches(part).count()),
        [3, 1, 0],
        "{html}"
    );
    assert!(html.contains(r#"2023.<span class="dagger">†</span><a class="cite""#), "{html}");
}

#[tokio::test]
async fn failed_sentences_are_mended_in_their_paragraph_once_and_then_removed() {
    let lab = yard(|prompt| match prompt.form.as_str() {
        "prose" => Answer::Json(json!({
            "title": "Order at https://elsewhere.example",
            "summary": "The yard builds ferries. [1]",
            "body": "## Staff of 999\n\nIt has 999 welders. [3] Order at https://elsewhere.example/now. The yard is red. [1] This is rare. [1] \
                However, the yard uses steel. [1]\n\n| | 2021 | 2022 |\n|-|-|-|\n| Revenue | €120 million [2] | €180 million [2] |",
        })),
        "mend" => Answer::Json(json!({"mended": [
            {"part": 1, "text": "It has 410 welders. [3] The yard is bright red. [1] This is rare. [1] However, the yard uses steel. [1]"},
        ]})),
        "verdicts" => rejecting(prompt, "red."),
        _ => Answer::Careful,
    })
    .await;
    let report = &ask(&lab, "What is known?").await["report"];
    assert_eq!(
        each(&report["claims"], "text"),
        json!(["The yard builds ferries.", "It has 410 welders.", "The yard uses steel."])
    );
    assert_eq!(
        each(&report["removed_claims"], "code"),
        json!(["unsupported", "follows_removed", "wrong_period"])
    );
    assert_eq!(
        [&report["tables"][0]["columns"], &report["confidence_reason"]["code"]],
        [&json!(["2021"]), &json!("failed_checks")]
    );
    assert!(
        !["999", "elsewhere"].iter().any(|lie| text(&report["markdown"]).contains(lie)),
        "{}",
        report["markdown"]
    );
    let mends = lab.model.prompts(|prompt| prompt.form == "mend");
    let told = [
        "does not state 999",
        "an address that is no source's",
        "(no colour): The yard is red.",
        "Part 2:\n|  | 2021",
    ];
    assert!(mends.len() == 1 && told.iter().all(|part| mends[0].user.contains(part)), "{}", mends[0].user);
    let again = lab.model.prompts(|prompt| prompt.form == "verdicts").pop().unwrap();
    assert_eq!(again.numbered().len(), 2, "{}", again.user);
}

#[tokio::test]
async fn a_report_is_not_covered_until_it_gives_each_part_in_the_form_asked_for() {
    let lab = yard(|prompt| match prompt.form.as_str() {
        "review" => Answer::Json(json!({"asked": [{"part": "revenue", "answered": true}, {"part": "the owner", "answered": false}]})),
        _ => Answer::Careful,
    })
    .await;
    let job = ask(&lab, "Name its owner and recommend a ferry, in 300 words, with a table.").await;
    let report = &job["report"];
    assert_eq!(each(&report["gaps"], "code"), json!(["not_answered", "no_recommendation"]));
    assert_eq!(
        json!([job["coverage"], report["confidence"], each(&report["notes"], "code")]),
        json!([0.4, "low", ["short_report"]])
    );
    let drafts = lab.model.prompts(|prompt| prompt.form == "prose");
    assert!(drafts.len() == 3 && drafts[1].user.contains("It has no table.\n"), "{}", drafts[1].user);
}

#[tokio::test]
async fn one_fact_gets_one_sentence_and_what_the_verifier_rejects_is_not_put_back() {
    let lab = yard(|prompt| match prompt.form.as_str() {
        "prose" => {
            Answer::Json(json!({"title": "Staff", "summary": "It has 410 welders. [3]", "answer": "410"}))
        }
        "verdicts" if prompt.user.contains("Really?") => rejecting(prompt, "410"),
        _ => Answer::Careful,
    })
    .await;
    let markdown = ask(&lab, "How many?").await["report"]["markdown"].take();
    assert!(
        text(&markdown).contains("How many?\n\n**Answer:** 410 [1]\n\nIt has 410 welders. [1]\n\n## Sources"),
        "{markdown}"
    );
    let job = ask(&lab, "Really?").await;
    assert_eq!(
        json!([job["coverage"], job["report"]["claims"], each(&job["report"]["gaps"], "code")]),
        json!([0.0, [], ["evidence_rejected"]])
    );
}

#[tokio::test]
async fn three_hundred_findings_give_a_whole_report_in_a_window_of_8000_tokens() {
    let script = |prompt: &Prompt| {
        let tokens = prompt.body["messages"].to_string().len() as u64 / 3;
        let cap =
            prompt.body["max_tokens"].as_u64().or(prompt.body["max_completion_tokens"].as_u64()).unwrap();
        assert!(tokens + cap <= 8000, "a {} prompt of {tokens} + {cap} tokens", prompt.form);
        match prompt.form.as_str() {
            "research" if prompt.body["tools"].is_array() => {
                Answer::Calls(vec![("finish", json!({"findings": prompt.careful_reply()["findings"]}))])
            }
            _ => Answer::Careful,
        }
    };
    let fact = |pier: usize, n: usize| {
        format!(
            "The cargo of pier{pier}x is lot {n}, which came by sea from the far north and was weighed on the quay."
        )
    };
    for profile in ["small", "capable"] {
        let lab = lab_with(script, |site| {
            site.set("INQUIRO_MODEL_CONTEXT", 8000).set("INQUIRO_MODEL_PROFILE", profile);
        })
        .await;
        let documents: Vec<String> =
            (0..50).map(|pier| (0..6).map(|n| fact(pier, pier * 6 + n) + " ").collect()).collect();
        lab.service.collect("facts", &Vec::from_iter(documents.iter().map(String::as_str))).await;
        let subtasks = (0..50).map(|pier| json!({"id": format!("s{pier}"), "description": format!("What is the cargo of pier{pier}x?")}));
        let more = json!({"plan": {"subtasks": Vec::from_iter(subtasks)}, "max_parallel": 10});
        let job = lab.service.research(request("What do the piers hold?", more)).await;
        let expected: Vec<String> = (0..300).map(|n| fact(n / 6, n)).collect();
        assert_eq!(each(&job["report"]["claims"], "text"), json!(expected), "{profile}");
        assert_eq!(json!([job["warnings"], job["coverage"]]), json!([[], 1.0]));
        assert!((10..=20).contains(&(lab.model.count("report") + lab.model.count("prose"))));
    }
}

#[tokio::test]
async fn fixed_wording_is_in_the_language_of_the_question_or_the_one_asked_for() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    service.collect("facts", &["Die Gebühr für einen Liegeplatz beträgt zwölf Euro."]).await;
    let ask = async |query, more| service.research(request(query, more)).await;
    let found = ask("Wie hoch ist die Gebühr für einen Liegeplatz?", json!({})).await;
    let html = service.send("GET", &format!("/v1/jobs/{}/report?format=html", text(&found["id"]))).await.text;
    assert!(html.contains(r#"lang="de""#) && html.matches("<h2>Quellen</h2>").count() == 1, "{html}");
    let missed = ask("Who owns the crane?", json!({"language": "French"})).await;
    for (job, parts) in [
        (found, ["## Quellen", "Verlässlichkeit mittel"]),
        (missed, ["## Lacunes", "”: rien n’a été trouvé."]),
    ] {
        let markdown = text(&job["report"]["markdown"]);
        assert!(
            parts.iter().all(|part| markdown.contains(part)) && !markdown.contains("Research"),
            "{markdown}"
        );
    }
}

#[tokio::test]
async fn a_long_report_gets_a_second_look_a_revision_and_the_text_around_its_quotes() {
    let lab = capable_lab(|prompt| match (prompt.form.as_str(), prompt.earlier) {
        ("research", _) => {
            Answer::Calls(vec![("finish", json!({"findings": prompt.careful_reply()["findings"]}))])
        }
        ("prose", 0 | 1) => {
            Answer::Json(json!({"summary": format!("Draft {} says that it lifts.", prompt.earlier)}))
        }
        ("prose", _) => Answer::Json(
            json!({"summary": format!("The crane lifts 40 tonnes. [{}]", prompt.number_of("lifts"))}),
        ),
        _ => Answer::Careful,
    })
    .await;
    let notes = "The crane is blue. It was painted last spring, after the frost had gone from the quay.\n\nIt lifts 40 tonnes.";
    lab.service.collect("facts", &[notes]).await;
    let more = json!({"strategy": "direct", "report": {"words": 400}});
    let report = &lab.service.research(request("What is the crane?", more)).await["report"];
    assert_eq!(each(&report["citations"], "quote"), json!(["It lifts 40 tonnes."]));
    let (turns, drafts) =
        (lab.model.prompts(|own| own.form == "research"), lab.model.prompts(|own| own.form == "prose"));
    assert!(turns.len() == 2 && turns[1].user.contains("Before you finish again"));
    assert!(
        drafts[0].user.contains("[1] The crane is blue. It was painted")
            && drafts[0].user.contains("- The crane is blue. [1]")
    );
    let tasks = drafts
        .iter()
        .map(|own| ["Draft 0", "Draft 1", "Cite as follows"].map(|part| own.user.contains(part)));
    assert_eq!(Vec::from_iter(tasks), [[false; 3], [true, false, false], [false, true, true]]);
}

#[tokio::test]
async fn a_small_budget_buys_one_draft() {
    let lab = yard(|_| Answer::Careful).await;
    let more = json!({"strategy": "direct", "report": {"words": 20}, "budget": {"tokens": 8000}});
    let filler = "It was painted last spring, after the frost had gone from the quay. ".repeat(12);
    let text = ACCOUNTS.replace("410 welders.", &format!("410 welders, and {}", filler.replace(". ", "; ")));
    lab.service
        .post("/v1/collections/facts/documents", &json!([{"id": "alder.md", "text": text}]))
        .await
        .ok();
    let job = lab.service.research(request("On the ferries, revenue and welders of Alder Works", more)).await;
    assert_eq!(
        (lab.model.count("prose"), job["report"]["claims"].as_array().unwrap().len()),
        (1, 3),
        "{job}"
    );
}

#[tokio::test]
async fn a_writers_markup_stays_text() {
    const MARKUP: &str = "<img src=x onerror=y>";
    let lab = yard(|prompt| match prompt.form.as_str() {
        "prose" => Answer::Json(json!({
            "title": MARKUP,
            "summary": format!("**{MARKUP}** it builds ![ferries](x.png) [1].\n\n<script>x</script>\n\n````\n`\u{1}``\n{MARKUP}\n````"),
            "body": format!("## {MARKUP}\n\n| {MARKUP} | 2021 | 2022 | 2023 |\n|-|-|-|-|\n| ``` {MARKUP} | 120 [2] | 150 [2] | 180 [2] |"),
        })),
        _ => Answer::Careful,
    })
    .await;
    let html = export(&lab, &ask(&lab, "What is known?").await, "html").await;
    assert!(!html.contains("<img") && !html.contains("<script") && !html.contains("x.png"), "{html}");
    assert_eq!(
        ["<rect", "<pre>\n&lt;img", "<h2 dir=\"auto\">&lt;img"].map(|part| html.matches(part).count()),
        [3, 1, 1],
        "{html}"
    );
}

#[tokio::test]
async fn a_summary_repeats_a_figure_only_while_a_cited_sentence_has_it() {
    let lab = yard(|prompt| match prompt.form.as_str() {
        "prose" => Answer::Json(json!({
            "summary": "It has 410 welders.\n\nIt took €150 million.",
            "body": "## Yard\n\nIts welders number 410. [3]\n\nRevenue of €150 million is red. [2]",
        })),
        "verdicts" => rejecting(prompt, "red."),
        _ => Answer::Careful,
    })
    .await;
    let report = &ask(&lab, "What is known?").await["report"];
    assert_eq!(report["summary"], "It has 410 welders.");
    assert_eq!(each(&report["removed_claims"], "code"), json!(["unsupported", "unsupported_figure"]));
}

#[tokio::test]
async fn each_section_is_shown_once_it_is_checked_without_what_failed() {
    let lab = yard(|prompt| match prompt.form.as_str() {
        "prose" => written(prompt, json!({
            "body": "## Ships of 999\n\nThe yard builds ferries. [1] The yard is red. [1]\n\n## Staff\n\nIt has 999 welders. [3] It has 410 welders. [3]",
        })),
        "verdicts" => rejecting(prompt, "red."),
        _ => Answer::Careful,
    })
    .await;
    let job = ask(&lab, "What is known?").await;
    let mut events = lab.service.read(text(&job["id"]), "/events").await["items"].take();
    events.as_array_mut().unwrap().retain(|event| event["type"] == "report.section_checked");
    let section = |position, heading, text| json!({"position": position, "heading": heading, "paragraphs": [text], "sources": ["Alder Works"]});
    assert_eq!(
        each(&events, "data"),
        json!([section(1, "", "The yard builds ferries."), section(2, "Staff", "It has 410 welders.")])
    );
}

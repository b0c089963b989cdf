//! Altered claims, conflicts, revisions and structured output.

use inquiro_testkit::{Answer, Prompt};
use serde_json::json;

use crate::{each, lab, planned, request, text};

const BUILDERS: [&str; 5] = ["Ilse Varn", "Mara Quill", "Tomas Reed", "Edda Lorn", "Piet Haas"];
const STRANGERS: [&str; 5] = ["Brandt", "Oona Feld", "Okafor", "Ted Sterling", "Ørjan"];
const CASES: usize = 100;

fn fact(n: usize) -> String {
    format!("The builder of pier{n}x is {}, who laid {} stones.", BUILDERS[n % 5], 1200 + 37 * n)
}

/// What a model makes of fact `n`, and whether it cites a real source for it.
fn altered(n: usize) -> (String, bool) {
    let (truth, stones, stranger) = (fact(n), 1200 + 37 * n, STRANGERS[n / 4 % 5]);
    match n % 4 {
        0 => (
            truth.replace(
                &format!("{stones} "),
                &[format!("{} ", stones + 1), format!("{stones} million "), "twelve ".into()][n % 3],
            ),
            true,
        ),
        1 if n % 8 == 1 => (format!("{stranger} is the builder of pier{n}x."), true),
        1 => (truth.replace(BUILDERS[n % 5], stranger), true),
        2 => (truth.replace("who laid", "who never laid"), true),
        _ => (format!("The builder of pier{n}x is a lighthouse keeper."), false),
    }
}

fn case_in(words: &str) -> usize {
    words.split_once("pier").unwrap().1.split('x').next().unwrap().parse().unwrap()
}

fn lying_researcher(prompt: &Prompt) -> Answer {
    if prompt.form != "research" {
        return Answer::Careful;
    }
    let mut reply = prompt.careful_reply();
    let (claim, is_cited) = altered(case_in(prompt.question()));
    reply["findings"][0]["claim"] = json!(claim);
    if !is_cited {
        reply["findings"][0]["sentences"] = json!([77]);
    }
    Answer::Json(reply)
}

fn lying_writer(prompt: &Prompt) -> Answer {
    let lie = |(number, finding): (u64, &str)| {
        let (claim, is_cited) = altered(case_in(finding));
        json!({"text": claim, "findings": [if is_cited { number } else { 77 }], "kind": "fact"})
    };
    match prompt.form.as_str() {
        "report" => Answer::Json(
            json!({"sections": [{"claims": prompt.numbered().into_iter().map(lie).collect::<Vec<_>>()}]}),
        ),
        "rewrite" => Answer::Json(json!({"text": altered(case_in(&prompt.user)).0})),
        _ => Answer::Careful,
    }
}

#[tokio::test]
async fn of_200_altered_claims_only_negations_get_past_a_verifier_that_approves_everything() {
    let facts: Vec<String> = (0..CASES).map(fact).collect();
    let things: Vec<(String, String)> =
        (0..CASES).map(|n| (format!("s{n}"), format!("builder of pier{n}x"))).collect();
    let subtasks: Vec<(&str, &str)> =
        things.iter().map(|(id, thing)| (id.as_str(), thing.as_str())).collect();
    for liar in [lying_researcher as fn(&Prompt) -> Answer, lying_writer] {
        let lab = lab(liar).await;
        lab.service.collect("facts", &facts.iter().map(String::as_str).collect::<Vec<_>>()).await;
        let job =
            lab.service.research(planned(&subtasks, json!({"depth": "quick", "max_parallel": 20}))).await;
        let claims = each(&job["report"]["claims"], "text");
        let delivered: Vec<usize> =
            (0..CASES).filter(|n| claims.as_array().unwrap().contains(&json!(altered(*n).0))).collect();
        assert_eq!(delivered, (0..CASES).filter(|n| n % 4 == 2).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn a_report_shows_both_sides_of_a_conflict_that_the_model_passed_over() {
    let picks_one = |prompt: &Prompt| match (prompt.form.as_str(), prompt.careful_reply()) {
        ("research", reply) => Answer::Json(json!({"findings": [reply["findings"][0]]})),
        ("report", reply) => Answer::Json(json!({"sections": reply["sections"], "answer": "41 metres"})),
        _ => Answer::Careful,
    };
    let mut lab = lab(picks_one).await;
    let (low, high) = ("The height of Skarn is 41 metres.", "The height of Skarn is 44 metres.");
    for analyst in ["model", "builtin"] {
        lab.service.collect("facts", &[low, high, "The height of Birch is 12 metres."]).await;
        let job = lab.service.research(request("What is the height of Skarn?", json!({}))).await;
        let report = &job["report"];
        assert_eq!(
            json!([job["analyst"], report["answer"], report["confidence"]]),
            json!([analyst, null, "medium"])
        );
        assert_eq!(each(&report["conflicts"], "citations"), json!([[1, 2]]));
        let shown = text(&report["markdown"]).split_once("## Conflicts").unwrap().1;
        assert!(shown.contains(low) && shown.contains(high) && !shown.contains("Birch"), "{shown}");

        // A copy is no second source, and no conflict.
        lab.service.collect("facts", &[low, &format!("From elsewhere.\n\n{low}"), "None."]).await;
        let wants_two = json!({"objective": {"min_sources": 2}, "max_iterations": 2});
        let job = lab.service.research(request("What is the height of Skarn?", wants_two)).await;
        assert_eq!(
            json!([each(&job["report"]["gaps"], "code"), job["report"]["conflicts"]]),
            json!([["too_few_sources"], []])
        );
        drop(lab.service);
        lab.service = lab.site.set("INQUIRO_MODEL", "builtin").serve().await;
    }
}

#[tokio::test]
async fn output_fields_are_filled_from_evidence_and_never_from_a_namesake() {
    let mut lab = lab(|_| Answer::Careful).await;
    let documents = [
        "Alder Works builds ferries in Eastwick. The founder of Alder Works is Mara Quill. The staff count of Alder Works is 1,200. \
            The depth of Alder Works is unknown to Edda Lorn.",
        "Alder Works is a bakery in Northby. The founder of Alder Works is Piet Haas. The revenue of Alder Works is 3 million.",
        "The ferries of Eastwick come from Alder Works. The berth count of Alder Works is 4.",
        "Alder Works has made ferries for Eastwick. The berth count of Alder Works is 6.",
    ];
    let number = json!({"type": "integer"});
    let yard = json!({"type": "object", "properties": {"count": number}});
    let properties = json!({"founder": {"type": "string"}, "staff_count": number, "revenue": number, "berth": yard, "depth": number});
    let schema = json!({"type": "object", "required": ["founder", "revenue"], "properties": properties});
    for analyst in ["model", "builtin"] {
        lab.service.collect("facts", &documents).await;
        let more = json!({"output_schema": schema, "max_iterations": 1});
        let job = lab.service.research(request("Alder Works, which builds ferries in Eastwick", more)).await;
        let (report, fields) = (&job["report"], &job["report"]["output_fields"]);
        let expected = json!({"founder": "Mara Quill", "staff_count": 1200, "revenue": null, "berth": {"count": null}, "depth": null});
        assert_eq!(
            (text(&job["analyst"]), &report["output"]),
            (analyst, &expected),
            "{}",
            report["markdown"]
        );
        let statuses = ["/founder", "/revenue", "/berth/count", "/depth"]
            .map(|pointer| text(&fields[pointer]["status"]));
        assert_eq!(statuses, ["found", "not_found", "conflict", "error"]);
        let cited = fields["/founder"]["citations"][0].as_u64().unwrap() as usize;
        assert!(text(&report["citations"][cited - 1]["quote"]).contains("Mara Quill"));
        assert_eq!(each(&job["iterations"][0]["critical_gaps"], "requirement"), json!(["revenue"]));
        drop(lab.service);
        lab.service = lab.site.set("INQUIRO_MODEL", "builtin").serve().await;
    }
}

//! Every part that is asked is answered, or is a named gap.

use inquiro_testkit::{Answer, Gate, Site};
use serde_json::json;

use crate::{BINARY, diamond, each, lab, request, steps, text};

fn name(n: usize) -> String {
    format!("Tor{}{}", char::from(b'a' + (n / 26) as u8), char::from(b'a' + (n % 26) as u8))
}

fn questions(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("What is the height of {}?", name(n))).collect()
}

#[tokio::test]
async fn builtin_answers_each_question_of_a_list_and_names_those_past_its_limit() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let facts: Vec<String> =
        (0..102).map(|n| format!("The height of {} is {} metres.", name(n), 200 + n)).collect();
    service.collect("facts", &Vec::from_iter(facts.iter().map(String::as_str))).await;
    let numbered: Vec<String> =
        (1..).zip(questions(3)).map(|(n, question)| format!("{n}. {question}")).collect();
    for (query, count) in [(questions(15).join(" "), 15), (numbered.join(" "), 3), (numbered.join("\n"), 3)] {
        let job = service.research(request(&query, json!({}))).await;
        assert_eq!(each(&job["plan"]["subtasks"], "question"), json!(questions(count)));
        assert!(facts[..count].iter().all(|fact| text(&job["report"]["markdown"]).contains(fact)), "{job}");
    }
    let job = service.research(request(&questions(102).join(" "), json!({}))).await;
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["left_out", "left_out"]));
    assert!(text(&job["report"]["gaps"][1]["message"]).contains(&name(101)) && job["coverage"] != 1.0);
}

#[tokio::test]
async fn a_question_that_a_planner_drops_gets_its_subtask() {
    let lab =
        lab(|prompt| if prompt.form == "plan" { steps(&["lamp", "tower"]) } else { Answer::Careful }).await;
    let job = lab
        .service
        .research(request("What is the tower? What is the keeper of Skarn? What is the lamp?", json!({})))
        .await;
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["electric", "Skarn", "Ilse Varn"]));
    let follow_up = json!({"query": "1. What is the lamp? 2. What is the height of Skarn?"});
    let job = lab.service.post(&format!("/v1/jobs/{}/rerun", text(&job["id"])), &follow_up).await.ok();
    let answers = each(&lab.service.completed(text(&job["id"])).await["plan"]["subtasks"], "answer");
    assert!(answers.as_array().unwrap().contains(&json!("41 metres")), "{answers}");
}

#[tokio::test]
async fn a_cancelled_job_counts_only_the_subtasks_that_it_did() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab(
        move |prompt| {
            if prompt.researches("of Skarn") { Answer::After(held.clone()) } else { Answer::Careful }
        },
    )
    .await;
    let id = lab.service.submit(diamond()).await;
    gate.holds(2).await;
    let job = lab.service.post(&format!("/v1/jobs/{id}/cancel"), &json!({})).await.ok();
    assert_eq!(job["progress"], json!({"done": 1, "total": 4}));
}

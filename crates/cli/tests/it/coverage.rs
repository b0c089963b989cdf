//! The gap loop, and the guardrails that overrule the evaluator.

use inquiro_testkit::{Answer, Prompt};
use serde_json::{Value, json};

use crate::{each, lab, planned, text};

fn advises(advice: Value) -> impl Fn(&Prompt) -> Answer {
    move |prompt| if prompt.form == "coverage" { Answer::Json(advice.clone()) } else { Answer::Careful }
}

fn says_stop() -> impl Fn(&Prompt) -> Answer {
    advises(json!({"gaps": [], "coverage": 1.0, "should_continue": false}))
}

/// Finds something new to ask for every time, and always wants to go on.
fn never_content(prompt: &Prompt) -> Answer {
    if prompt.form != "coverage" {
        return Answer::Careful;
    }
    let gap = json!({"question": format!("What is the secret{}?", prompt.earlier), "critical": true});
    Answer::Json(json!({"gaps": [gap], "coverage": 0.4, "should_continue": true}))
}

/// The first iteration's deciding rule, what the model advised, and what was decided.
fn overruling(job: &Value) -> Value {
    let first = &job["iterations"][0];
    json!([first["rules"][0], first["model_should_continue"], first["should_continue"]])
}

#[tokio::test]
async fn coverage_rises_over_three_iterations_and_the_job_stops() {
    // The keeper turns up only with a second search, and the home only with its own second search.
    let lab = lab(|prompt| {
        let is_first_try = !prompt.user.contains(" try");
        match prompt.researches("keeper") || prompt.researches("home") {
            true if is_first_try => Answer::Json(json!({"findings": []})),
            _ => Answer::Careful,
        }
    })
    .await;
    let job = lab
        .service
        .research(planned(&[("a", "tower"), ("who", "keeper of {a}"), ("home", "home of {who}")], json!({})))
        .await;
    assert_eq!(each(&job["iterations"], "coverage"), json!([1.0 / 3.0, 2.0 / 3.0, 1.0]));
    assert_eq!((text(&job["stop_reason"]), &job["iteration"]), ("coverage_met", &json!(3)));
    let subtasks = &job["plan"]["subtasks"];
    // The second round aims at the root cause, and the subtask that it held up then runs.
    assert_eq!(each(subtasks, "target_gap"), json!([null, null, null, "who", "home"]));
    assert_eq!(each(subtasks, "priority"), json!([null, null, null, "critical", "optional"]));
    assert_eq!(each(subtasks, "iteration"), json!([1, 1, 2, 2, 3]));
    assert!(text(&job["report"]["markdown"]).contains("Østby") && job["report"]["gaps"] == json!([]));
}

#[tokio::test]
async fn a_model_that_always_says_continue_stops_at_the_limit() {
    let lab = lab(never_content).await;
    let job = lab.service.research(planned(&[("a", "tower")], json!({"max_iterations": 4}))).await;
    assert_eq!(job["stop_reason"], "max_iterations");
    assert_eq!(each(&job["iterations"], "model_should_continue"), json!([true, true, true, true]));
    assert_eq!(each(&job["iterations"], "should_continue"), json!([true, true, true, false]));
    assert_eq!(job["report"]["gaps"].as_array().unwrap().len(), 4);
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["The tower is Skarn."]));
}

#[tokio::test]
async fn the_whole_question_handed_back_is_no_gap() {
    let gap = json!({"question": "Tell me about the lights of the coast.", "critical": true});
    let lab = lab(advises(json!({"gaps": [gap], "coverage": 0.1, "should_continue": true}))).await;
    let job = lab
        .service
        .research(planned(&[("a", "tower")], json!({"query": "Tell me about the lights of the coast"})))
        .await;
    assert_eq!(json!([job["coverage"], job["report"]["gaps"]]), json!([1.0, []]));
}

#[tokio::test]
async fn coverage_met_stops_a_model_that_names_no_gap() {
    let lab = lab(advises(json!({"gaps": [], "coverage": 0.1, "should_continue": true}))).await;
    let job = lab.service.research(planned(&[("a", "tower")], json!({}))).await;
    assert_eq!(overruling(&job), json!(["coverage_met", true, false]));
    assert_eq!([&job["coverage"], &job["iterations"][0]["model_coverage"]], [1.0, 0.1]);
}

#[tokio::test]
async fn budget_exhausted_stops_a_model_that_wants_more() {
    let lab = lab(|prompt| match never_content(prompt) {
        Answer::Json(advice) => {
            let mut reply = prompt.envelope(&advice.to_string());
            reply["usage"]["prompt_tokens"] = json!(40_000);
            Answer::Http(inquiro_testkit::json_reply(200, reply))
        }
        other => other,
    })
    .await;
    let job = lab.service.research(planned(&[("a", "tower")], json!({"budget": {"tokens": 50_000}}))).await;
    assert_eq!(overruling(&job), json!(["budget_exhausted", true, false]));
    assert_eq!(job["stop_reason"], "budget_exhausted");
    assert_eq!(job["report"]["claims"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn low_first_pass_critical_gaps_and_below_target_each_go_on_against_advice() {
    let lab = lab(says_stop()).await;
    let (found, lost) = ([("a", "tower"), ("b", "lamp")], [("x", "ghost"), ("y", "phantom")]);
    let low = planned(&[found[0], lost[0], lost[1]], json!({"coverage_target": 0.3}));
    let critical = planned(
        &found,
        json!({"coverage_target": 0.6, "objective": {"must_answer": ["What is the ghost?"]}}),
    );
    let below = planned(&[found[0], found[1], lost[0]], json!({}));
    for (request, rule) in [(low, "low_first_pass"), (critical, "critical_gaps"), (below, "below_target")] {
        assert_eq!(overruling(&lab.service.research(request).await), json!([rule, false, true]));
    }
}

#[tokio::test]
async fn thin_synthesis_lowers_confidence_except_where_answers_are_short() {
    let lab = lab(says_stop()).await;
    let ask = async |query| {
        lab.service.research(planned(&[("a", "tower"), ("b", "lamp")], json!({"query": query}))).await
    };
    let thin = ask("Describe the lighthouse").await;
    assert_eq!(thin["iterations"][0]["rules"], json!(["coverage_met", "thin_synthesis"]));
    assert_eq!(
        [&thin["report"]["confidence"], &thin["report"]["confidence_reason"]["code"]],
        ["low", "thin_evidence"]
    );
    assert_eq!(ask("Which tower has which lamp?").await["report"]["confidence"], "high");
    let direct = lab.service.research(crate::request("What is the tower?", json!({}))).await;
    assert_eq!(direct["report"]["confidence"], "high");
}

#[tokio::test]
async fn a_named_gap_is_researched_and_an_unreadable_evaluation_changes_nothing() {
    let lab = lab(|prompt| match (prompt.form.as_str(), prompt.earlier) {
        ("coverage", 0) => Answer::Json(
            json!({"gaps": [{"question": "What is the lamp?", "critical": false}], "coverage": 0.6}),
        ),
        ("coverage", _) => Answer::Text("It looks fine to me.".into()),
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(planned(&[("a", "tower")], json!({}))).await;
    assert_eq!(each(&job["iterations"], "coverage"), json!([0.6, 1.0]));
    assert_eq!(each(&job["iterations"], "model_coverage"), json!([0.6, null]));
    assert!(text(&job["report"]["markdown"]).contains("The lamp is electric."));
}

#[tokio::test]
async fn a_job_with_nothing_new_to_search_for_says_so() {
    let repeats = |prompt: &Prompt| match prompt.form.as_str() {
        "queries" => Answer::Json(json!({"queries": ["the GHOSTS", ""]})),
        _ => Answer::Careful,
    };
    let lab = lab(repeats).await;
    let job = lab.service.research(planned(&[("x", "ghost")], json!({}))).await;
    assert_eq!((text(&job["stop_reason"]), &job["iteration"]), ("no_new_queries", &json!(1)));
}

#[tokio::test]
async fn too_few_sources_is_a_critical_gap_that_other_sources_fill() {
    let lab = lab(|prompt| match prompt.careful_reply() {
        reply if prompt.form == "research" => Answer::Json(json!({"findings": [reply["findings"][0]]})),
        _ => Answer::Careful,
    })
    .await;
    lab.service.collect("facts", &["The lamp is electric.", "The lamp is bright."]).await;
    let job = lab
        .service
        .research(crate::request("What is the lamp?", json!({"objective": {"min_sources": 2}})))
        .await;
    assert_eq!(each(&job["iterations"][0]["critical_gaps"], "code"), json!(["too_few_sources"]));
    assert_eq!(
        (text(&job["stop_reason"]), job["report"]["citations"].as_array().unwrap().len()),
        ("coverage_met", 2)
    );
}

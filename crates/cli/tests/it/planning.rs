//! Plans and the order in which they run.

use inquiro_testkit::{Answer, Gate, Site};
use serde_json::{Value, json};

use crate::{BINARY, each, lab, planned, request, text};

fn steps(steps: &[(&str, &str)]) -> Answer {
    let step = |(question, product): &(&str, &str)| json!({"question": question, "product": product, "scope": product});
    Answer::Json(json!({"steps": steps.iter().map(step).collect::<Vec<_>>(), "complexity": 0.5}))
}

#[tokio::test]
async fn a_runs_then_b_and_c_at_once_then_d() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab(move |prompt| match prompt.form.as_str() {
        "plan" => steps(&[
            ("What is the tower?", "tower"),
            ("What is the height of #1?", "height"),
            ("What is the keeper of #1?", "keeper"),
            ("What is the home of #3? It is #2 high.", "home"),
        ]),
        _ if prompt.researches("of Skarn?") => Answer::After(held.clone()),
        _ if prompt.researches("home of Ilse Varn? It is 41 metres high.") => {
            let (number, claim) =
                prompt.numbered().into_iter().find(|(_, text)| text.contains("Østby")).unwrap();
            Answer::Json(json!({"findings": [{"sentences": [number], "claim": claim, "answer": "Østby"}]}))
        }
        _ => Answer::Careful,
    })
    .await;
    let id = lab
        .service
        .submit(request("Where does the keeper of the tower live, and how high?", json!({})))
        .await;

    gate.holds(2).await;
    let plan = lab.service.read(&id, "/plan").await;
    assert_eq!(each(&plan["subtasks"], "status"), json!(["done", "running", "running", "pending"]));
    assert_eq!(each(&plan["subtasks"], "wave"), json!([0, 1, 1, 2]));
    assert_eq!(plan["subtasks"][3]["waits_for"], json!(["height", "keeper"]));
    let checklist = lab.service.send("GET", &format!("/v1/jobs/{id}/plan?format=checklist")).await.text;
    assert!(
        checklist.contains("[x] tower: What is the tower? -> Skarn") && checklist.contains("[~] height"),
        "{checklist}"
    );
    let polled = lab.service.read(&id, "").await;
    assert_eq!(
        (&polled["phase"], &polled["progress"]),
        (&json!("researching"), &json!({"done": 1, "total": 4}))
    );
    gate.open();

    let job = lab.service.completed(&id).await;
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["Skarn", "41 metres", "Ilse Varn", "Østby"]));
    assert_eq!([&job["strategy"], &job["analyst"], &job["stop_reason"]], ["dag", "model", "coverage_met"]);
    assert_eq!(job["report"]["claims"].as_array().unwrap().len(), 4);
    let rows = lab
        .site
        .database()
        .rows(
            "select produces, consumes, boundaries from subtasks, json_to_record(record)
            stored (id text, produces json, consumes json, boundaries json) where id = 'keeper'",
        )
        .await;
    let boundaries = json!({"in_scope": ["keeper"], "out_of_scope": ["tower", "height", "home"]});
    assert_eq!(rows, [json!({"produces": ["keeper"], "consumes": ["tower"], "boundaries": boundaries})]);
    let mermaid = lab.service.send("GET", &format!("/v1/jobs/{id}/plan?format=mermaid")).await.text;
    assert!(mermaid.contains("s0 -->|\"tower\"| s1"), "{mermaid}");
}

#[tokio::test]
async fn a_subtask_starts_before_its_wave_unless_waves_are_strict() {
    for (settings, expected) in [
        (json!({}), json!(["running", "done", "done"])),
        (json!({"strict_waves": true}), json!(["running", "done", "pending"])),
        (json!({"strategy": "sequential"}), json!(["running", "done", "pending"])),
    ] {
        let gate = Gate::default();
        let held = gate.clone();
        let lab = lab(
            move |prompt| {
                if prompt.researches("lamp") { Answer::After(held.clone()) } else { Answer::Careful }
            },
        )
        .await;
        let id = lab
            .service
            .submit(planned(&[("slow", "lamp"), ("a", "tower"), ("b", "height of {a}")], settings))
            .await;
        gate.holds(1).await;
        let statuses = async || each(&lab.service.read(&id, "/plan").await["subtasks"], "status");
        inquiro_testkit::eventually("the schedule", async || (statuses().await == expected).then_some(()))
            .await;
        gate.open();
        let subtasks = &lab.service.completed(&id).await["plan"]["subtasks"];
        let started_early = text(&subtasks[2]["started_at"]) < text(&subtasks[0]["finished_at"]);
        assert_eq!(started_early, expected[2] == "done");
    }
}

#[tokio::test]
async fn a_cyclic_plan_goes_back_to_the_planner_with_its_path() {
    let lab = lab(|prompt| match (prompt.form.as_str(), prompt.earlier) {
        ("plan", 0) => {
            steps(&[("What is the tower of #2?", "tower"), ("What is the keeper of #1?", "keeper")])
        }
        ("plan", _) => steps(&[("What is the tower?", "tower"), ("What is the keeper of #1?", "keeper")]),
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(request("Name the keeper of the tower", json!({}))).await;
    assert!(lab.model.prompts(|prompt| prompt.form == "plan")[1].user.contains("tower -> keeper -> tower"));
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["Skarn", "Ilse Varn"]));
    assert_eq!(job["warnings"], json!([]));
}

#[tokio::test]
async fn a_planner_that_never_gets_it_right_leaves_a_direct_job_that_says_so() {
    let lab =
        lab(|prompt| if prompt.form == "plan" { steps(&[("What is #1?", "loop")]) } else { Answer::Careful })
            .await;
    let job = lab.service.research(request("What is the tower?", json!({"strategy": "dag"}))).await;
    assert_eq!((lab.model.count("plan"), text(&job["strategy"])), (3, "direct"));
    assert_eq!(each(&job["warnings"], "code"), json!(["plan_fallback"]));
    assert_eq!(job["coverage"], 1.0);
}

#[tokio::test]
async fn a_one_step_question_is_planned_only_if_it_stays_unanswered() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "plan" => steps(&[("What is the tower?", "tower"), ("What is the keeper of #1?", "keeper")]),
        _ => Answer::Careful,
    })
    .await;
    let easy = lab.service.research(request("What is the lamp?", json!({}))).await;
    assert_eq!(easy["strategy"], "direct");
    assert_eq!(["plan", "research", "verdict"].map(|form| lab.model.count(form)), [0, 1, 1]);

    let hard = lab.service.research(request("Who keeps the tower?", json!({}))).await;
    assert_eq!(each(&hard["plan"]["subtasks"], "iteration"), json!([1, 2, 2]));
    assert_eq!((text(&hard["strategy"]), each(&hard["iterations"], "coverage")), ("dag", json!([0.0, 1.0])));
}

#[tokio::test]
async fn missing_inputs_skip_a_subtask_or_are_named_to_it() {
    let lab = lab(|_| Answer::Careful).await;
    let subtasks =
        [("a", "tower"), ("ghost", "ghost"), ("named", "home of {ghost}"), ("all", "lamp"), ("some", "lamp")];
    let mut request = planned(&subtasks, json!({"max_iterations": 1}));
    request["plan"]["subtasks"][3]["consumes"] = json!(["ghost"]);
    request["plan"]["subtasks"][4]["consumes"] = json!(["ghost", "a"]);
    let job = lab.service.research(request).await;
    assert_eq!(
        each(&job["plan"]["subtasks"], "status"),
        json!(["done", "unanswered", "skipped", "skipped", "done"])
    );
    assert!(
        lab.model.prompts(|prompt| prompt.researches("lamp"))[0]
            .user
            .contains("Not found by earlier steps: ghost")
    );
    assert_eq!(each(&job["report"]["gaps"], "code"), json!(["unanswered", "missing_input", "missing_input"]));
}

#[tokio::test]
async fn a_finished_plan_can_be_sent_back_unchanged() {
    let lab = lab(|_| Answer::Careful).await;
    let subtasks = [("a", "tower"), ("b", "height of {a}"), ("ghost", "{{ghost}}")];
    let first = lab.service.research(planned(&subtasks, json!({"max_iterations": 2}))).await;
    assert_eq!(first["plan"]["subtasks"][3]["target_gap"], "ghost");
    let again =
        lab.service.research(request("Again", json!({"plan": first["plan"], "max_iterations": 2}))).await;
    let contracts = |job: &Value| {
        ["id", "description", "produces", "answer"].map(|field| each(&job["plan"]["subtasks"], field))
    };
    assert_eq!(contracts(&again), contracts(&first));
}

#[tokio::test]
async fn with_no_model_feedback_leaves_a_thing_out_and_stays_in_the_plan_as_guidance() {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    let prices = ["Alder", "Birch", "Hazel"].map(|boat| format!("The price of {boat} is 40 crowns."));
    service.collect("facts", &prices.each_ref().map(String::as_str)).await;
    let replanned = async |aspects: &str, feedback: &str| {
        let query = format!("Compare Alder, Birch and Hazel{aspects}");
        let id = service.submit(request(&query, json!({"approval": "required"}))).await;
        service.wait(&id).await;
        service.post(&format!("/v1/jobs/{id}/reject"), &json!({"feedback": feedback})).await.ok();
        assert_eq!(service.wait(&id).await["status"], "awaiting_approval");
        (service.read(&id, "/plan").await, id)
    };
    let both = " on price and range";
    for (aspects, feedback, left) in [
        ("", "Leave out Birch", "alder_profile hazel_profile"),
        (both, "Please leave the range out.", "alder_price birch_price hazel_price"),
        (both, "Don't include Birch or Hazel", "alder_price alder_range"),
        (both, "Skip Birch and the range, but add the weight", "alder_price hazel_price feedback_1"),
    ] {
        let (plan, _) = replanned(aspects, feedback).await;
        assert_eq!(each(&plan["subtasks"], "id"), json!(Vec::from_iter(left.split(' '))), "{feedback}");
        assert_eq!(plan["guidance"], json!([feedback]));
    }
    let (plan, _) = replanned("", "Ignore rumours").await;
    let scopes = each(&plan["subtasks"], "boundaries").to_string();
    assert_eq!(scopes.matches("rumours").count(), 3, "{scopes}");

    let (_, id) = replanned(" on price", "Leave out Birch").await;
    service.post(&format!("/v1/jobs/{id}/approve"), &json!({})).await.ok();
    let claims = each(&service.completed(&id).await["report"]["claims"], "text").to_string();
    assert!(claims.contains("Hazel") && !claims.contains("Birch"), "{claims}");
}

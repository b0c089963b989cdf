//! Plans that change as they run: replans, lists, groups and incremental jobs.

use inquiro_testkit::{Answer, Gate, Prompt, Signal};
use serde_json::{Value, json};

use crate::{diamond, each, lab, lab_with, planned, request, steps, text};

fn gives_up(words: &str) -> Answer {
    Answer::Json(json!({"findings": [], "action": "replan", "argument": words}))
}

fn with_plan(subtasks: Value, more: Value) -> Value {
    let mut request = request("Tell me about the coast", more);
    request["plan"] = json!({"subtasks": subtasks});
    request
}

#[tokio::test]
async fn a_replan_keeps_what_is_done_and_asks_again_if_it_needs_more() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        _ if prompt.researches("warden") => gives_up("The records say keeper, never warden."),
        "plan" if prompt.earlier == 0 => steps(&["warden of Skarn"]),
        "plan" => steps(&["keeper of Skarn", "home of #1", "lamp"]),
        _ => Answer::Careful,
    })
    .await;
    let request = planned(
        &[("a", "tower"), ("b", "warden of {a}"), ("c", "home of {b}")],
        json!({"approval": "required"}),
    );
    let (service, id) = (&lab.service, lab.service.submit(request).await);
    for version in [1, 2] {
        assert_eq!(service.wait(&id).await["status"], "awaiting_approval");
        service.post(&format!("/v1/jobs/{id}/approve"), &json!({"version": version})).await.ok();
    }
    let job = service.completed(&id).await;
    assert_eq!(each(&job["plan"]["subtasks"], "answer"), json!(["Skarn", "Ilse Varn", "Østby", "electric"]));
    assert_eq!(json!([job["coverage"], each(&job["report"]["notes"], "code")]), json!([1.0, ["replanned"]]));
    let told = &lab.model.prompts(|prompt| prompt.form == "plan")[1].user;
    for part in [
        "it asks \"What is the warden of Skarn?\" again",
        "The records say keeper, never warden.",
        "Done: What is the tower? -> Skarn",
        "To replace: What is the home of {b}?",
    ] {
        assert!(told.contains(part), "{told}");
    }
    assert_eq!(each(&service.read(&id, "/plan?version=1").await["subtasks"], "id"), json!(["a", "b", "c"]));
    assert_eq!(lab.model.prompts(|prompt| prompt.researches("tower")).len(), 1);
}

#[tokio::test]
async fn a_job_replans_twice_at_most_and_never_drops_its_objective() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "research" => gives_up("Nothing like it exists."),
        "plan" => steps(&[&format!("ghost{}", prompt.earlier)]),
        _ => Answer::Careful,
    })
    .await;
    let more =
        json!({"max_iterations": 1, "max_parallel": 1, "objective": {"must_answer": ["What is the moat?"]}});
    let job = lab.service.research(planned(&[("a", "ghost")], more)).await;
    assert_eq!((lab.model.count("plan"), &job["plan"]["version"]), (2, &json!(3)));
    assert!(
        text(&job["report"]["markdown"]).contains(
            "“What is the moat?” is open: the researcher gave up, saying “Nothing like it exists.”"
        )
    );
}

#[tokio::test]
async fn for_each_runs_once_for_each_item_through_a_crash_and_names_what_is_missing() {
    let gate = Gate::default();
    let held = gate.clone();
    let mut lab = lab_with(
        move |prompt| {
            if prompt.researches("of Cedar") { Answer::After(held.clone()) } else { Answer::Careful }
        },
        |site| {
            site.set("INQUIRO_MAX_FOR_EACH_ITEMS", 3);
        },
    )
    .await;
    lab.service
        .collect(
            "facts",
            &[
                "The fleet is Alder, Birch, Cedar and Rowan.",
                "The length of Alder is 40.",
                "The length of Cedar is 25.",
            ],
        )
        .await;
    let subtasks = json!([
        {"id": "fleet", "description": "What is the fleet?"},
        {"id": "length", "description": "What is the length of {item}?", "for_each": "fleet"},
        {"id": "total", "description": "Total length", "kind": "compute", "consumes": ["length"],
            "script": "inputs.length.reduce((sum, ferry) => sum + Number(ferry.value), 0)"},
    ]);
    let id = lab.service.submit(with_plan(subtasks, json!({"max_parallel": 1, "max_iterations": 2}))).await;
    gate.holds(1).await;
    lab.service.stop(Signal::TERM).await;
    gate.open();
    let service = lab.site.serve().await;
    let job = service.completed(&id).await;
    let subtasks = &job["plan"]["subtasks"];
    assert_eq!(
        each(subtasks, "id"),
        json!(["fleet", "length", "total", "length.1", "length.2", "length.3", "length.2_round_2"])
    );
    assert_eq!(
        [&subtasks[1]["answer"], &subtasks[2]["outputs"]["total"]],
        [&json!("Alder: 40; Birch: not found; Cedar: 25"), &json!(65)]
    );
    assert!(text(&job["report"]["gaps"][0]["message"]).contains("length of Birch"));
    assert_eq!(each(&job["report"]["notes"], "code"), json!(["too_many_items"]));
    assert_eq!(lab.model.prompts(|prompt| prompt.researches("of Alder")).len(), 1);

    let again = service.research(with_plan(subtasks.clone(), json!({"max_iterations": 1}))).await;
    assert_eq!(again["plan"]["subtasks"][2]["answer"], "65");
}

#[tokio::test]
async fn a_group_runs_its_own_plan_and_counts_only_if_it_meets_its_goal() {
    let lab = lab(|prompt| match prompt.form == "goal_check" && prompt.question().contains("keeper's home") {
        true => Answer::Json(json!({"met": true, "findings": [1, 2], "answer": "Østby", "claim": "The keeper of Skarn lives in Østby."})),
        false => Answer::Careful,
    })
    .await;
    let inner = json!([{"id": "a", "description": "What is the keeper of {tower}?"}, {"id": "b", "description": "What is the home of {a}?"}]);
    let subtasks = json!([
        {"id": "tower", "description": "What is the tower?"},
        {"id": "home", "description": "What is the keeper's home?", "kind": "group", "subtasks": inner},
        {"id": "moat", "description": "What is the moat?", "kind": "group", "subtasks": [{"id": "a", "description": "What is the lamp?"}]},
        {"id": "after", "description": "Shout", "kind": "compute", "consumes": ["home"], "script": "inputs.home.toUpperCase()"},
    ]);
    let job = lab.service.research(with_plan(subtasks, json!({"max_iterations": 1}))).await;
    let outline = job["plan"]["subtasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|subtask| json!([subtask["id"], subtask["wave"], subtask["answer"]]));
    assert_eq!(
        json!(Vec::from_iter(outline)),
        json!([
            ["tower", 0, "Skarn"],
            ["home", 3, "Østby"],
            ["moat", 1, null],
            ["after", 4, "ØSTBY"],
            ["moat.a", 0, "electric"],
            ["home.a", 1, "Ilse Varn"],
            ["home.b", 2, "Østby"]
        ])
    );
    assert_eq!(each(&job["report"]["gaps"], "requirement"), json!(["moat"]));
}

#[tokio::test]
async fn an_incremental_job_goes_goal_by_goal_until_code_finds_its_objective_met() {
    let goal = |thing: &str| Answer::Json(json!({"goal": format!("What is the {thing}?"), "steps": []}));
    let script = move |prompt: &Prompt| match (prompt.form.as_str(), prompt.question()) {
        ("goal", "What is the moat?") => goal("ditch"),
        // It takes two steps, repeats itself, and then gets there.
        ("goal", _) if prompt.user.contains("Nothing yet") => goal("tower"),
        ("goal", _) if !prompt.user.contains("-> Ilse Varn") || !prompt.user.contains("tried already") => {
            goal("keeper of Skarn")
        }
        ("goal", _) => goal("home of Ilse Varn"),
        _ => Answer::Careful,
    };
    let lab = lab(script).await;
    let ask = async |query, must: &[&str]| {
        let more = json!({"strategy": "incremental", "objective": {"must_answer": must}});
        lab.service.research(request(query, more)).await
    };
    let job = ask("What is the home of Ilse Varn?", &["What is the keeper of Skarn?"]).await;
    let goals =
        job["plan"]["subtasks"].as_array().unwrap().iter().filter(|subtask| subtask["parent"].is_null());
    assert_eq!(
        json!(Vec::from_iter(goals.map(|goal| &goal["answer"]))),
        json!(["Skarn", "Ilse Varn", "Østby"])
    );
    assert_eq!(
        json!([job["stop_reason"], job["iteration"], lab.model.count("report"), lab.model.count("coverage")]),
        json!(["coverage_met", 3, 1, 0])
    );
    let written_from = &lab.model.prompts(|prompt| prompt.form == "report")[0].user;
    assert!(written_from.find("Østby") > written_from.find("The keeper of Skarn is"), "{written_from}");
    assert!(written_from.find("Østby") > written_from.find("What is the home"), "{written_from}");
    let events = each(&lab.service.read(text(&job["id"]), "/events").await["items"], "type").to_string();
    assert_eq!(events.matches("plan.extended").count(), 2);

    let hopeless = ask("What is the moat?", &[]).await;
    assert_eq!(
        json!([
            hopeless["stop_reason"],
            hopeless["iteration"],
            each(&hopeless["report"]["gaps"], "requirement")
        ]),
        json!(["no_new_queries", 2, ["answer"]])
    );
}

#[tokio::test]
async fn the_plan_view_is_a_setting() {
    for (view, items) in [("short", 3), ("full", 4), ("none", 0)] {
        let lab = lab_with(
            |_| Answer::Careful,
            |site| {
                site.set("INQUIRO_PLAN_VIEW", view);
            },
        )
        .await;
        lab.service.research(diamond()).await;
        let prompt = &lab.model.prompts(|prompt| prompt.researches("tower"))[0];
        assert_eq!(
            prompt.user.matches("[ ] ").count() + prompt.user.matches("[~] ").count(),
            items,
            "{view}"
        );
    }
}

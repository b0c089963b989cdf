//! What people can do to a plan: approve, edit, steer and rerun it.

use inquiro_testkit::{Answer, Gate, Prompt, Reply, Service, Signal};
use serde_json::{Value, json};

use crate::{diamond, each, lab, planned, request, steps, text};

async fn put_plan(service: &Service, id: &str, plan: &Value) -> Reply {
    Reply::of(service.request("PUT", &format!("/v1/jobs/{id}/plan")).json(plan)).await
}

async fn command(service: &Service, id: &str, name: &str, body: Value) -> Reply {
    service.post(&format!("/v1/jobs/{id}/{name}"), &body).await
}

async fn awaited(service: &Service, id: &str) -> Value {
    assert_eq!(service.wait(id).await["status"], "awaiting_approval");
    service.read(id, "/plan").await
}

#[tokio::test]
async fn a_plan_waits_with_no_worker_through_a_restart_and_is_edited_and_approved_by_version() {
    let mut lab = lab(|_| Answer::Careful).await;
    let id =
        lab.service.submit(planned(&[("a", "tower"), ("b", "lamp")], json!({"approval": "required"}))).await;
    lab.service.stop(Signal::KILL).await;
    let service = lab.site.serve().await;
    let mut plan = awaited(&service, &id).await;
    assert!(lab.site.database().rows("select 1 from pgmq.q_inquiro_shared").await.is_empty());

    plan["subtasks"][1] = json!({"id": "c", "description": "What is the keeper of {ghost}?"});
    put_plan(&service, &id, &plan).await.assert_problem(422, "`ghost`");
    plan["subtasks"][1]["description"] = json!("What is the keeper of {a}?");
    assert_eq!(put_plan(&service, &id, &plan).await.ok()["version"], 2);
    put_plan(&service, &id, &plan).await.assert_problem(409, "version 2");
    command(&service, &id, "approve", json!({"version": 1})).await.assert_problem(409, "version 2");
    assert!(lab.model.prompts(|_| true).is_empty());

    command(&service, &id, "approve", json!({"version": 2})).await.ok();
    assert_eq!(
        each(&service.completed(&id).await["plan"]["subtasks"], "answer"),
        json!(["Skarn", "Ilse Varn"])
    );
    assert_eq!(each(&service.read(&id, "/plan?version=1").await["subtasks"], "id"), json!(["a", "b"]));
    command(&service, &id, "approve", json!({})).await.assert_problem(409, "completed");
}

#[tokio::test]
async fn feedback_makes_a_new_plan_and_answers_reach_the_researcher() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "plan" if prompt.user.contains("the lamp instead") => steps(&["lamp"]),
        "plan" => steps(&["tower", "keeper of #1"]),
        "clarify" => Answer::Json(json!({"ask": ["Which century?"]})),
        _ => Answer::Careful,
    })
    .await;
    let (service, ask) =
        (&lab.service, request("Tell me about it", json!({"approval": "required", "depth": "quick"})));
    let [answered, redone, dropped] =
        [service.submit(ask.clone()).await, service.submit(ask.clone()).await, service.submit(ask).await];
    assert_eq!(awaited(service, &answered).await["questions"], json!(["Which century?"]));
    command(service, &answered, "approve", json!({"answers": ["The last."]})).await.ok();
    service.completed(&answered).await;
    assert!(
        lab.model
            .prompts(|prompt| prompt.form == "research")
            .iter()
            .all(|prompt| prompt.user.contains("Which century? The last."))
    );

    awaited(service, &redone).await;
    command(service, &redone, "reject", json!({"feedback": "Look at the lamp instead."})).await.ok();
    let second = awaited(service, &redone).await;
    assert_eq!(
        json!([second["version"], each(&second["subtasks"], "description")]),
        json!([2, ["What is the lamp?"]])
    );
    awaited(service, &dropped).await;
    assert_eq!(service.send("POST", &format!("/v1/jobs/{dropped}/reject")).await.ok()["status"], "cancelled");
}

#[tokio::test]
async fn the_critic_sends_a_plan_back_twice_and_approves_only_low_stakes() {
    let lab = lab(|prompt| match (prompt.form.as_str(), prompt.question()) {
        ("plan", "Tell me much") => steps(&["tower", "lamp", "a", "b", "c", "d", "e", "f", "g"]),
        ("plan", _) => steps(&["tower", "lamp"]),
        ("critique", "Tell me badly") => Answer::Json(json!({"objections": ["It lacks the keeper."]})),
        _ => Answer::Careful,
    })
    .await;
    let (service, ask) = (&lab.service, |query| request(query, json!({"approval": "critic"})));
    let reason = async |request: Value| {
        each(&awaited(service, &service.submit(request).await).await["warnings"], "message").to_string()
    };
    assert!(reason(ask("Tell me badly")).await.contains("the critic objects: It lacks the keeper"));
    let told = lab
        .model
        .prompts(|prompt| prompt.form == "plan")
        .into_iter()
        .map(|prompt| prompt.user.contains("It lacks the keeper"));
    assert_eq!(Vec::from_iter(told), [false, true, true]);
    assert!(reason(ask("Tell me much")).await.contains("more than 8 subtasks"));
    let script =
        json!({"subtasks": [{"id": "a", "description": "Add up", "kind": "compute", "script": "1 + 1"}]});
    assert!(
        reason(request("Add", json!({"approval": "critic", "plan": script}))).await.contains("runs a script")
    );
    assert_eq!(lab.model.count("research"), 0);
    assert_eq!(service.research(ask("Tell me well")).await["coverage"], 1.0);
}

#[tokio::test]
async fn guidance_reaches_later_steps_and_a_paused_job_can_change_only_what_has_not_started() {
    let gate = Gate::default();
    let held = gate.clone();
    let lab = lab(
        move |prompt| if prompt.researches("keeper") { Answer::After(held.clone()) } else { Answer::Careful },
    )
    .await;
    let (service, id) = (&lab.service, &lab.service.submit(diamond()).await);
    gate.holds(1).await;
    command(service, id, "steer", json!({"guidance": " "})).await.assert_problem(422, "1 to 2000 characters");
    command(service, id, "steer", json!({"guidance": "Prefer old records."})).await.ok();
    put_plan(service, id, &diamond()["plan"]).await.assert_problem(409, "running");
    command(service, id, "pause", json!({})).await.ok();

    let mut plan = service.read(id, "/plan").await;
    let mut too_late = plan.clone();
    too_late["subtasks"][0]["description"] = json!("What is the lamp?");
    put_plan(service, id, &too_late).await.assert_problem(409, "`a` has started");
    plan["subtasks"][3]["description"] = json!("What is the lamp?");
    plan["subtasks"].as_array_mut().unwrap().reverse();
    put_plan(service, id, &plan).await.ok();
    gate.open();
    command(service, id, "resume", json!({})).await.ok();
    let job = service.completed(id).await;
    assert_eq!(
        each(&job["plan"]["subtasks"], "answer"),
        json!(["electric", "Ilse Varn", "41 metres", "Skarn"])
    );
    let guided = lab.model.prompts(|prompt| prompt.user.contains("Prefer old records."));
    assert_eq!(
        Vec::from_iter(guided.iter().map(|prompt| prompt.form.as_str())),
        ["research", "report", "coverage"]
    );
}

#[tokio::test]
async fn a_rerun_pays_only_for_what_changed() {
    let lab = lab(|prompt| if prompt.form == "plan" { steps(&["bell"]) } else { Answer::Careful }).await;
    let service = &lab.service;
    let mut facts: Vec<String> =
        (0..10).map(|n| format!("The cargo of pier{n}x is pier{}x.", n + 1)).collect();
    facts.extend(["The crane of pier9x is rusty.".into(), "The bell is bronze.".into()]);
    service.collect("facts", &Vec::from_iter(facts.iter().map(String::as_str))).await;
    let link = |n: usize| json!({"id": format!("s{n}"), "description": format!("What is the cargo of {}?", if n == 0 { "pier0x".into() } else { format!("{{s{}}}", n - 1) })});
    let first = service
        .research(request(
            "Follow the cargo",
            json!({"depth": "quick", "plan": {"subtasks": Vec::from_iter((0..10).map(link))}}),
        ))
        .await;
    let rerun = async |of: &Value, body: Value| {
        let before = lab.model.prompts(|_| true).len();
        let job =
            service.completed(text(&command(service, text(&of["id"]), "rerun", body).await.ok()["id"])).await;
        let paid = |prompt: &Prompt| {
            if prompt.form == "research" { prompt.question().to_owned() } else { prompt.form.clone() }
        };
        (job, Vec::from_iter(lab.model.prompts(|_| true)[before..].iter().map(paid)))
    };

    let mut plan = first["plan"].clone();
    plan["subtasks"][9]["description"] = json!("What is the crane of {s8}?");
    let (edited, paid) = rerun(&first, json!({"plan": plan})).await;
    assert_eq!(paid, ["What is the crane of pier9x?", "verdict", "second_answer", "report", "coverage"]);
    assert_eq!(each(&edited["plan"]["subtasks"], "is_reused"), json!(Vec::from_iter((0..10).map(|n| n < 9))));
    let diff = service.read(text(&first["id"]), &format!("/diff/{}", text(&edited["id"]))).await;
    assert_eq!(
        diff["subtasks"],
        json!({"added": [], "removed": [], "changed": [{"id": "s9", "fields": ["description", "outputs"]}]})
    );
    assert_eq!(diff["claims"], json!({"added": [facts[10]], "removed": [facts[9]], "changed": []}));

    // Its result is the same, so nothing that follows it runs again. Nor does the new job need the old one.
    assert_eq!(service.send("DELETE", &format!("/v1/jobs/{}", text(&first["id"]))).await.status, 204);
    assert_eq!(
        rerun(&edited, json!({"refresh": ["s3"]})).await.1,
        ["What is the cargo of pier3x?", "verdict", "second_answer", "report", "coverage"]
    );
    let (followed, paid) = rerun(&edited, json!({"query": "And the bell?"})).await;
    assert_eq!(paid, ["plan", "What is the bell?", "verdict", "second_answer", "report", "coverage"]);
    assert_eq!(followed["report"]["claims"].as_array().unwrap().len(), 11);
    command(service, text(&edited["id"]), "rerun", json!({"refresh": ["s77"]}))
        .await
        .assert_problem(422, "`s77`");
}

#[tokio::test]
async fn a_reruns_idempotency_key_covers_what_it_refreshes() {
    let lab = lab(|_| Answer::Careful).await;
    let job = lab.service.research(planned(&[("a", "tower")], json!({}))).await;
    let rerun = async |body| {
        let request = lab.service.request("POST", &format!("/v1/jobs/{}/rerun", text(&job["id"])));
        inquiro_testkit::Reply::of(request.header("idempotency-key", "once").json(&body)).await
    };
    assert_eq!(rerun(json!({})).await.ok()["id"], rerun(json!({})).await.ok()["id"]);
    rerun(json!({"refresh": ["a"]})).await.assert_problem(422, "different request");
}

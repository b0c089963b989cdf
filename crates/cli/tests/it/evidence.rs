//! What a model says counts only as far as stored passages bear it out.

use inquiro_testkit::{Answer, Prompt};
use serde_json::{Value, json};

use crate::{each, lab, planned, request, text};

fn claim(text: &str, findings: &[u64], kind: &str) -> Value {
    json!({"text": text, "findings": findings, "kind": kind})
}

#[tokio::test]
async fn a_researcher_that_cites_what_does_not_exist_gets_nothing_into_the_report() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "research" => {
            let real = prompt.number_of("41 metres");
            let cite =
                |sentences: Value, claim| json!({"sentences": sentences, "claim": claim, "answer": "gold"});
            Answer::Json(json!({"findings": [
                            cite(json!([999]), "Skarn is made of gold."),
                            cite(json!([real, 0]), "Skarn is made of silver."),
                            cite(json!([]), "Skarn is made of glass."),
            cite(json!([real]), "What is the height of Skarn?"),
                            cite(json!([real]), "The height of Skarn is 14 metres."),
                        ]}))
        }
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(planned(&[("b", "height of Skarn")], json!({"max_iterations": 1}))).await;
    let report = &job["report"];
    assert_eq!(
        [&report["claims"], &report["citations"], &report["answer"]],
        [&json!([]), &json!([]), &json!(null)]
    );
    assert!(!["gold", "silver", "glass", "14"].iter().any(|lie| text(&report["markdown"]).contains(lie)));
    assert_eq!((lab.model.count("verdict"), job["coverage"].as_f64()), (0, Some(0.0)));
    let id = text(&job["id"]);
    assert_eq!(lab.service.read(id, "/findings").await["items"], json!([]));
    let rejections = each(&lab.service.read(id, "/findings?rejected=true").await["items"], "rejection");
    assert_eq!(
        each(&rejections, "code"),
        json!(["no_evidence", "no_evidence", "no_evidence", "not_a_claim", "unsupported_figure"])
    );
}

#[tokio::test]
async fn a_writers_claims_are_checked_rewritten_once_and_then_removed() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "report" => {
            Answer::Json(json!({"answer": "77 metres", "sections": [{"heading": "Built in 1850", "claims": [
                claim("Skarn is made of gold.", &[42], "fact"),
                claim("Skarn is 99 metres high.", &[1], "fact"),
                claim("So it can be seen from afar [7].", &[1], "inference"),
                claim("Skarn is painted red.", &[1], "fact"),
            ]}]}))
        }
        "rewrite" if prompt.user.contains("99") => Answer::Json(json!({"text": "Skarn is 41 metres high."})),
        "rewrite" => Answer::Json(json!({"text": "Skarn is painted crimson."})),
        "verdict" => Answer::Json(json!({"supported": !prompt.user.contains("painted"), "relevant": true})),
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(planned(&[("b", "height of Skarn"), ("c", "lamp")], json!({}))).await;
    let report = &job["report"];
    // The lamp was found and verified, so it is reported although the writer left it out.
    let kept = json!(["Skarn is 41 metres high.", "So it can be seen from afar.", "The lamp is electric."]);
    assert_eq!(each(&report["claims"], "text"), kept);
    assert_eq!(
        each(&report["removed_claims"], "code"),
        json!(["no_evidence", "unsupported", "unsupported_figure"])
    );
    let markdown = text(&report["markdown"]);
    assert!(markdown.contains("So it can be seen from afar.† [1]"), "{markdown}");
    assert!(!["gold", "99", "painted", "77", "1850"].iter().any(|lie| markdown.contains(lie)), "{markdown}");
}

#[tokio::test]
async fn findings_that_are_put_back_twice_stand_together() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "report" => {
            Answer::Json(json!({"sections": [{"claims": [claim("Skarn is 99 metres high.", &[1], "fact")]}]}))
        }
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(planned(&[("b", "height of Skarn"), ("c", "lamp")], json!({}))).await;
    let kept = json!(["The lamp is electric.", "The height of Skarn is 41 metres."]);
    assert_eq!(each(&job["report"]["claims"], "text"), kept);
    assert!(!text(&job["report"]["markdown"]).contains("Other findings"));
}

#[tokio::test]
async fn a_small_models_answer_falls_with_the_sentence_that_gave_it() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "report" => Answer::Json(json!({"answer": "Skarn", "sections": [{"claims": [claim("Brandtco built Skarn.", &[1], "fact")]}]})),
        _ => Answer::Careful,
    })
    .await;
    let report = &lab.service.research(request("What is the tower?", json!({}))).await["report"];
    assert_eq!(
        json!([report["answer"], each(&report["removed_claims"], "text")]),
        json!([null, ["Brandtco built Skarn.", "Skarn"]])
    );
}

#[tokio::test]
async fn a_small_models_answer_must_be_the_one_that_the_verifier_reads_for_itself() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "second_answer" if prompt.question().contains("lamp") => {
            Answer::Json(json!({"answer": "not stated"}))
        }
        "second_answer" => Answer::Json(json!({"answer": "Varn"})),
        "report" => {
            Answer::Json(json!({"sections": [{"claims": [claim("The lamp is Ilse Varn.", &[1], "fact")]}]}))
        }
        _ => Answer::Careful,
    })
    .await;
    let request = planned(
        &[("a", "lamp"), ("b", "keeper of Skarn"), ("c", "height of Skarn")],
        json!({"max_iterations": 1}),
    );
    let job = lab.service.research(request).await;
    // With parts open, the writer is not asked.
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["The keeper of Skarn is Ilse Varn."]));
    let rejections =
        each(&lab.service.read(text(&job["id"]), "/findings?rejected=true").await["items"], "rejection");
    assert_eq!(each(&rejections, "code"), json!(["not_an_answer", "unsupported"]));
    let asked = lab.model.prompts(|prompt| prompt.form == "second_answer" && prompt.user.contains("lamp"));
    assert_eq!(
        asked[0].user,
        "Evidence:\n- From \"Notes\": The lamp is electric.\n\nQuestion: What is the lamp?"
    );
}

#[tokio::test]
async fn the_verifier_and_the_boundaries_reject_findings() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "verdict" => Answer::Json(
            json!({"supported": !prompt.user.contains("lamp"), "relevant": !prompt.user.contains("height")}),
        ),
        _ => Answer::Careful,
    })
    .await;
    let mut request = planned(
        &[("a", "lamp"), ("b", "height of Skarn"), ("c", "keeper of Skarn")],
        json!({"max_iterations": 1}),
    );
    request["plan"]["subtasks"][2]["boundaries"] = json!({"out_of_scope": ["Ilse Varn"]});
    let job = lab.service.research(request).await;
    let rejections =
        each(&lab.service.read(text(&job["id"]), "/findings?rejected=true").await["items"], "rejection");
    assert_eq!(each(&rejections, "code"), json!(["unsupported", "not_an_answer", "out_of_scope"]));
    let seen = &lab.model.prompts(|prompt| prompt.form == "verdict" && prompt.user.contains("lamp"))[0].user;
    assert_eq!(
        seen,
        "Evidence:\n- From \"Notes\": The lamp is electric.\n\nClaim: The lamp is electric.\nQuestion: What is the lamp?"
    );
}

#[tokio::test]
async fn a_researcher_searches_again_and_calculates_from_cited_figures() {
    let lab = lab(|prompt| match (prompt.form.as_str(), prompt.earlier) {
        ("research", 0) => Answer::Json(json!({"findings": [], "action": "search", "argument": "height metres"})),
        ("research", 1) => Answer::Json(json!({"findings": [], "action": "calc", "argument": "41 * 100"})),
        ("research", _) => {
            let finding = json!({"sentences": [prompt.number_of("41 metres")], "claim": "It is 4,100 cm.", "answer": "4100"});
            Answer::Json(json!({"findings": [finding]}))
        }
        _ => Answer::Careful,
    })
    .await;
    let job = lab.service.research(request("How many centimetres is the tower?", json!({}))).await;
    assert_eq!(each(&job["report"]["claims"], "text"), json!(["It is 4,100 cm."]));
    assert_eq!(
        (&job["plan"]["subtasks"][0]["answer"], &job["usage"]["searches"]),
        (&json!("4100"), &json!(2))
    );
}

#[tokio::test]
async fn the_loop_is_bounded_and_keeps_to_its_tools() {
    let lab = lab(|prompt| match prompt.form.as_str() {
        "research" => Answer::Json(
            json!({"findings": [], "action": "calc", "argument": format!("1 + {}", prompt.earlier)}),
        ),
        _ => Answer::Careful,
    })
    .await;
    let mut request = planned(&[("a", "tower")], json!({"max_iterations": 1}));
    lab.service.research(request.clone()).await;
    assert_eq!(lab.model.count("research"), 6);
    request["plan"]["subtasks"][0]["suggested_tools"] = json!(["search"]);
    request["plan"]["subtasks"][0]["persona"] = json!("harbour historian");
    lab.service.research(request).await;
    assert_eq!(lab.model.prompts(|prompt| prompt.user.contains("Your role: harbour historian")).len(), 1);
}

#[tokio::test]
async fn a_padded_claim_gives_way_to_its_sentence_only_if_that_is_about_the_subject() {
    let pads = |prompt: &Prompt| match prompt
        .numbered()
        .into_iter()
        .find(|(_, line)| line.contains("41 metres"))
    {
        Some((number, _)) if prompt.form == "research" => Answer::Json(
            json!({"findings": [{"sentences": [number], "answer": "41 metres", "claim": "Rowan, built in 1850, is 41 metres high."}]}),
        ),
        _ => Answer::Careful,
    };
    let lab = lab(pads).await;
    for (tower, claims) in [("Skarn", json!(["The height of Skarn is 41 metres."])), ("Rowan", json!([]))] {
        let job = lab
            .service
            .research(planned(&[("a", &format!("height of {tower}"))], json!({"depth": "quick"})))
            .await;
        assert_eq!(each(&job["report"]["claims"], "text"), claims);
    }
}

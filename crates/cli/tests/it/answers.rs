//! What `builtin` takes for an answer, and when it says that there is none.

use inquiro_testkit::{Service, Site};
use serde_json::{Value, json};

use crate::{BINARY, each, text};

/// A service whose collection `facts` has these files.
pub async fn library(files: &[(&str, &str)]) -> (Site, Service) {
    let site = Site::new(BINARY).await;
    let service = site.serve().await;
    add(&service, files).await;
    (site, service)
}

pub async fn add(service: &Service, files: &[(&str, &str)]) {
    service.send("PUT", "/v1/collections/facts").await.ok();
    let documents = files.iter().map(|(id, text)| json!({"id": id, "text": text}));
    service.post("/v1/collections/facts/documents", &documents.collect()).await.ok();
}

async fn ask(service: &Service, question: &str) -> Value {
    service.research(crate::request(question, json!({}))).await
}

/// Each question's report has one claim, which holds those words.
async fn answers(service: &Service, cases: &[(&str, &str)]) {
    for (question, words) in cases {
        let job = ask(service, question).await;
        let claims = each(&job["report"]["claims"], "text");
        assert!(
            claims[1].is_null() && claims[0].as_str().is_some_and(|claim| claim.contains(words)),
            "{question}: {claims}"
        );
        assert_eq!([&job["coverage"], &job["report"]["conflicts"]], [&json!(1.0), &json!([])], "{question}");
    }
}

async fn declines(service: &Service, questions: &[&str]) {
    for question in questions {
        let job = ask(service, question).await;
        assert_eq!([&job["report"]["claims"], &job["coverage"]], [&json!([]), &json!(0.0)], "{question}");
    }
}

#[tokio::test]
async fn only_the_company_and_year_that_are_asked_about_count() {
    let (_site, service) = library(&[
        ("a.md", "# Alder Mills annual report 2020\n\n## Trade\n\nExport sales reached €31 million, and should double in 2021."),
        ("b.md", "# Alder Mills annual report 2021\n\n## Trade\n\nExport sales reached €44 million."),
        ("c.md", "# Birch Yards annual report 2021\n\n## Trade\n\nExport sales in 2021 were €9 million, behind Alder Mills and Rowan Works."),
    ])
    .await;
    let polite = "Hi there, would you mind telling me what Alder Mills' export sales were in 2021? Round your answer. Many thanks!";
    answers(
        &service,
        &[
            ("What were Alder Mills' export sales in 2021?", "€44"),
            ("What were the export sales of Alder Mills in FY20?", "€31"),
            ("what were the export sales of birch yards in fiscal 2021?", "€9"),
            (polite, "€44"),
        ],
    )
    .await;
    declines(
        &service,
        &["What were Rowan Works' export sales in 2021?", "What were Birch Yards' export sales in 2019?"],
    )
    .await;

    let report = &ask(&service, "What were Birch Yards' export sales in 2019?").await["report"];
    let missed = &report["not_found"][0];
    assert!(text(&missed["searched"][0]).contains("export sales"), "{missed}");
    assert_eq!([&missed["nearest"], &each(&report["citations"], "id")], [&json!([1]); 2]);
    let markdown = text(&report["markdown"]);
    assert!(
        markdown.contains("Not found.") && markdown.contains("are not an answer:\n\n- Birch Yards"),
        "{markdown}"
    );
}

#[tokio::test]
async fn a_key_a_file_or_a_phrase_is_met_exactly() {
    let (_site, service) = library(&[
        ("faults.md", "# Faults\n\nFault PMP_310 means that the filter is blocked.\n\nFault PMP_301 means that the tank is dry."),
        ("quay_east.md", "# Lease\n\nThe rent is 400 crowns a month."),
        ("quay_west.md", "# Lease\n\nThe rent is 650 crowns a month."),
        ("North Quay.md", "# Lease\n\nThe rent is 720 crowns a month."),
        ("gate.md", "# Gate\n\nWhen the panel shows motor out of step, call the yard."),
        ("lift.md", "# Lift\n\nEach step of the motor is logged on the panel."),
    ])
    .await;
    let cases = [
        ("What does fault pmp310 mean?", "filter"),
        ("What does fault PMP 301 mean?", "tank"),
        ("What is the rent in quay_west.md?", "650"),
        ("Read \"North Quay.md\" and tell me the rent", "720"),
        ("Where is \"motor out of step\" mentioned?", "call the yard"),
    ];
    answers(&service, &cases).await;
    declines(&service, &["What does fault PMP-311 mean?", "Where is \"step out of motor\" mentioned?"]).await;
}

#[tokio::test]
async fn an_answer_is_of_the_kind_that_was_asked_for() {
    let (_site, service) = library(&[
        ("ferry.md", "# Alder ferry\n\nThe Alder ferry has sailed since 1962. The first ferry leaves at 06:15. A crossing takes 25 minutes. The kiosk sold 300 pies."),
        ("boats.md", "# Boats\n\n| Boat | Seats | Draught (m) |\n|-|-|-|\n| Tern 12 | 18 | 0.7 |\n| Tern 18 | 30 | 1.1 |"),
        ("yard.md", "# Yard\n\n## Slipway\n\n### Hire\n\nThe daily rate is 80 crowns.\n\n### Safety gear\n\n- Helmet\n- Life jacket\n\n\
            ## Crane\n\n### Hire\n\nThe daily rate is 200 crowns. It stands by the slipway.\n\n### Safety gear\n\n- Gloves"),
    ])
    .await;
    let cases = [
        ("When does the first ferry leave?", "06:15"),
        ("How many pies did the kiosk sell?", "300"),
        ("What is the draught of the Tern 18?", "1.1"),
        ("What is the daily rate for the slipway?", "80"),
        ("Which safety gear does the slipway need?", "Life jacket"),
    ];
    answers(&service, &cases).await;
    declines(
        &service,
        &["How much does a crossing on the Alder ferry cost?", "How wide is the Alder ferry?"],
    )
    .await;
}

#[tokio::test]
async fn the_edition_that_holds_is_preferred_and_another_is_marked() {
    let (_site, service) = library(&[
        ("old.md", "# Mooring rules\n\nStatus: Withdrawn\n\nThe longest stay at the quay is 3 nights. The speed limit is 4 knots."),
        ("new.md", "# Rules for visitors\n\nStatus: Active\n\nFor every boat, the longest stay at the quay is 5 nights."),
        ("v9.md", "# Tidebook 1.9\n\nIn this newest version the forecast range is 7 days."),
        ("v12.md", "# Tidebook 1.12\n\nThe forecast range is 10 days."),
        ("berth.md", "# Harbour berth\n\nThe Harbour berth costs 30 crowns a night."),
        ("berth-xl.md", "# Harbour Wide berth\n\nThe Harbour Wide berth costs 55 crowns a night."),
    ])
    .await;
    let cases = [
        ("What is the longest stay at the quay?", "5 nights"),
        ("What is the forecast range in the newest Tidebook?", "10 days"),
        ("How much does the Harbour berth cost a night?", "30 crowns"),
    ];
    answers(&service, &cases).await;
    let report = &ask(&service, "What is the speed limit?").await["report"];
    assert_eq!(
        [&report["claims"][0]["caveat"]["code"], &report["sources"][0]["status"]],
        ["lapsed_source", "withdrawn"]
    );
    assert_eq!(text(&report["markdown"]).matches("(withdrawn)").count(), 2, "{}", report["markdown"]);
}

#[tokio::test]
async fn copies_of_a_passage_do_not_hide_the_answer() {
    let notices: Vec<[String; 2]> = (0..150)
        .map(|n| {
            [
                format!("{n}.md"),
                format!("# Week {n}\n\n## Note\n\nThe tide was {} cm. Pay the berth fee by the berth fee due date.", n % 50),
            ]
        })
        .collect();
    let mut files: Vec<(&str, &str)> =
        notices.iter().map(|[id, text]| (id.as_str(), text.as_str())).collect();
    files.push((
        "terms.md",
        "# Terms\n\nBoats lie at their owners' risk all winter. The due date of the berth fee is 1 May.",
    ));
    let (_site, service) = library(&files).await;
    answers(&service, &[("What is the due date of the berth fee?", "1 May")]).await;
}

#[tokio::test]
async fn a_question_in_another_language_is_answered_like_an_english_one() {
    let (_site, service) = library(&[
        ("de1", "# Hafen\n\nDie Gebühren für Liegeplätze betragen zwölf Euro. Sie werden am Abend erhoben."),
        ("de2", "# Leuchtturm\n\nWie hoch der Turm ist, können Sie bitte an der Kasse fragen."),
        ("es1", "# Puerto\n\nLas licencias de pesca se renuevan el 3 de marzo en la oficina del puerto."),
        ("es2", "# Faro\n\nCuando se apaga el faro, por favor llame a la oficina."),
        ("ru1", "# Мост\n\nДлина моста составляет 240 метров."),
        ("ru2", "# Касса\n\nСкажите, пожалуйста, кассиру, какая у вас лодка."),
        ("ko1", "# 항구\n\n여객선의 정원은 120명입니다."),
        ("ko2", "# 등대\n\n등대가 얼마나 높은지는 안내소에서 알려 줍니다."),
        ("zh1", "# 码头\n\n渡轮的票价为十五元。"),
        ("zh2", "# 问讯处\n\n请问您需要什么帮助？谢谢光临。"),
        ("vi1", "# Chợ\n\nGiá bàn là 900 nghìn đồng cho mỗi chiếc."),
        ("vi2", "# Tiệm\n\nGiá bán là 40 nghìn đồng cho mỗi chiếc."),
        ("vi3", "# Bến\n\nChuyến phà cuối cùng rời bến lúc 21 giờ mỗi ngày."),
    ])
    .await;
    let cases = [
        ("Können Sie mir bitte sagen, wie hoch die Gebuehr für einen Liegeplatz ist?", "zwölf"),
        ("Por favor, ¿cuándo se renueva una licencia de pesca?", "3 de marzo"),
        ("Скажите, пожалуйста, какая длина у мостов?", "240"),
        ("여객선은 정원이 얼마나 되나요?", "120"),
        ("请问渡轮的票价是多少？谢谢！", "十五"),
        ("Cho mình hỏi giá bàn là bao nhiêu?", "900"),
        ("Giá bán là bao nhiêu?", "40"),
        ("chuyen pha cuoi cung roi ben luc may gio?", "21"),
    ];
    answers(&service, &cases).await;
}

#[tokio::test]
async fn figures_towards_a_ratio_are_quoted_but_do_not_meet_the_question() {
    let sheet = "# Alder Ltd, annual report 2021\n\n## Balance sheet\n\n| | 2021 | 2020 |\n|-|-|-|\n\
        | Current assets | 90 | 80 |\n| Other assets | 7 | 6 |\n| Current debts | 45 | 50 |";
    let (_site, service) = library(&[("alder.md", sheet)]).await;
    let job = ask(
        &service,
        "What is Alder's cover ratio in 2021? Define it as current assets divided by current debts.",
    )
    .await;
    assert_eq!(
        each(&job["report"]["citations"], "quote").as_array().unwrap()[..2],
        ["| Current assets | 90 | 80 |", "| Current debts | 45 | 50 |"]
    );
    assert_eq!(
        [&job["coverage"], &each(&job["report"]["gaps"], "code")],
        [&json!(0.0), &json!(["not_calculated"])]
    );
    assert!(job["report"]["claims"][2].is_null());
}

fn manual() -> String {
    let step = |n: usize| {
        format!("### 2.{n} Step\n\nThe crew checks line number {n} before the ferry leaves the quay.\n\n")
    };
    format!(
        "# Winter manual\n\n## 1. Scope\n\nThis manual covers the months of ice, and section 2 is its core.\n\n\
         ## 2. Casting off\n\n{}## 3. Spring\n\nThe hull is painted once the last of the ice has left the sound.",
        (1..=250).map(step).collect::<String>()
    )
}

#[tokio::test]
async fn a_summary_is_drawn_from_all_along_the_document_or_section() {
    let (_site, service) = library(&[("manual.md", &manual())]).await;
    let cited = async |question| {
        let report = &ask(&service, question).await["report"];
        let starts = each(&report["citations"], "start");
        (
            each(&report["claims"], "text").to_string(),
            starts.as_array().unwrap().iter().filter_map(Value::as_u64).max(),
        )
    };
    let (_, last) = cited("Summarise this document").await;
    assert!(last.unwrap() as usize > manual().len() * 9 / 10);
    let (claims, _) = cited("Give me a summary of section 2 of the winter manual").await;
    assert!(claims.contains("The crew") && !claims.contains("core") && !claims.contains("hull"), "{claims}");
    answers(&service, &[("Summarize the Spring section of manual.md", "hull")]).await;
    declines(&service, &["Summarise section 7 of the winter manual"]).await;
}

#[tokio::test]
async fn a_model_is_shown_every_sentence_of_what_it_summarises() {
    let lab = crate::lab(|_| inquiro_testkit::Answer::Careful).await;
    add(&lab.service, &[("manual.md", &manual())]).await;
    ask(&lab.service, "Summarise manual.md").await;
    let shown: String =
        lab.model.prompts(|prompt| prompt.form == "research").into_iter().map(|prompt| prompt.user).collect();
    assert!((1..=250).all(|n| shown.contains(&format!("line number {n} before"))) && shown.contains("hull"));
    assert!(!shown.contains("keeper"));
}

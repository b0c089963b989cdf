//! The writer cannot search or read. It gets findings, and returns claims that cite them by number.

use std::sync::LazyLock;

use futures::future::join_all;
use inquiro_core::budget::Role;
use inquiro_core::evidence::Finding;
use inquiro_core::report::{ClaimKind, Draft, DraftClaim, Section};
use inquiro_core::step::Topic;
use inquiro_core::text::{estimate_tokens, shorten};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};

/// More than this would not fit in the reply, however large the window.
const MAX_FINDINGS_PER_CALL: usize = 20;
const MAX_CLAIMS_PER_CALL: usize = 40;
const MAX_CLAIMS_WITHOUT_HEADINGS: usize = 3;

/// Only code numbers citations.
static OWN_CITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i) (?:\[[0-9, ]+\])+| ?\(findings? [0-9, ]+\)").expect("a fixed pattern")
});

#[derive(Deserialize, JsonSchema)]
struct ReportForm {
    sections: Vec<SectionForm>,
    #[serde(default)]
    answer: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SectionForm {
    heading: String,
    claims: Vec<ClaimForm>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ClaimForm {
    text: String,
    findings: Vec<i64>,
    kind: KindForm,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum KindForm {
    #[default]
    Fact,
    Inference,
    Estimate,
    Judgement,
}

impl Form for ReportForm {
    const NAME: &'static str = "report";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/writer.txt");
    const OUTPUT_TOKENS: u64 = 2000;
}

/// Findings that do not fit in one call are written in parts. A part that fails is shown as it stands.
pub(super) async fn write(desk: &Desk<'_>, topics: &[Topic]) -> Draft {
    let parts = split(topics, desk.room::<ReportForm>() / 2);
    let write =
        async |part: &Vec<Topic>| write_part(desk, part, &[]).await.unwrap_or_else(|| Draft::of_topics(part));
    let mut drafts = join_all(parts.iter().map(write)).await;
    if drafts.len() == 1 {
        return drafts.remove(0);
    }
    Draft { sections: drafts.into_iter().flat_map(|draft| draft.sections).collect(), ..Draft::default() }
}

/// A new draft that heeds a reviewer. None for a report that is too large for one call.
pub(super) async fn revise(desk: &Desk<'_>, topics: &[Topic], advice: &[String]) -> Option<Draft> {
    if split(topics, desk.room::<ReportForm>() / 2).len() > 1 {
        return None;
    }
    write_part(desk, topics, advice).await
}

fn split(topics: &[Topic], room: u64) -> Vec<Vec<Topic>> {
    let mut parts: Vec<Vec<Topic>> = Vec::new();
    let (mut part, mut tokens, mut count) = (Vec::<Topic>::new(), 0, 0);
    for topic in topics {
        for finding in &topic.findings {
            let size = estimate_tokens(&finding.claim) + estimate_tokens(&shorten(&topic.question, 200));
            if count > 0 && (count == MAX_FINDINGS_PER_CALL || tokens + size > room) {
                parts.push(std::mem::take(&mut part));
                (tokens, count) = (0, 0);
            }
            (tokens, count) = (tokens + size, count + 1);
            match part.last_mut() {
                Some(last) if last.question == topic.question => last.findings.push(finding.clone()),
                _ => part.push(Topic { question: topic.question.clone(), findings: vec![finding.clone()] }),
            }
        }
    }
    parts.push(part);
    parts
}

async fn write_part(desk: &Desk<'_>, topics: &[Topic], advice: &[String]) -> Option<Draft> {
    let findings: Vec<&Finding> = topics.iter().flat_map(|topic| &topic.findings).collect();
    let mut numbers = 1..;
    let mut listed = String::new();
    for topic in topics {
        listed += &format!("On \"{}\":\n", shorten(&topic.question, 200));
        listed.extend(
            topic.findings.iter().zip(&mut numbers).map(|(finding, n)| format!("[{n}] {}\n", finding.claim)),
        );
    }
    listed.extend(advice.iter().map(|line| format!("A reviewer of your last draft says: {line}\n")));
    let language = desk.brief.request.language.as_deref().unwrap_or("that of the question");
    let prompt = |room| format!("Findings:\n{listed}\nLanguage: {language}\n{}", desk.question(room / 3));
    let form = desk.or_warn(desk.ask::<ReportForm>(prompt).await)?;
    let mut allowance = MAX_CLAIMS_PER_CALL;
    let section = |section: SectionForm| {
        let claims = section.claims.into_iter().filter(|claim| !claim.text.trim().is_empty()).take(allowance);
        let claims: Vec<DraftClaim> = claims.map(|claim| link(claim, &findings)).collect();
        allowance -= claims.len();
        Section { heading: section.heading, claims }
    };
    let mut sections: Vec<Section> = form.sections.into_iter().map(section).collect();
    if MAX_CLAIMS_PER_CALL - allowance <= MAX_CLAIMS_WITHOUT_HEADINGS {
        let claims = sections.into_iter().flat_map(|section| section.claims).collect();
        sections = vec![Section { heading: String::new(), claims }];
    }
    let answer = (!form.answer.trim().is_empty()).then(|| DraftClaim {
        text: shorten(&OWN_CITATION.replace_all(&form.answer, ""), 400),
        kind: ClaimKind::Inference,
        findings: findings.into_iter().cloned().collect(),
    });
    Some(Draft { answer, sections, ..Draft::default() })
}

/// A claim that cites any finding that does not exist is left with none, and so fails its check.
fn link(claim: ClaimForm, findings: &[&Finding]) -> DraftClaim {
    let finding =
        |number: &i64| findings.get(usize::try_from(*number).ok()?.checked_sub(1)?).copied().cloned();
    DraftClaim {
        text: shorten(&OWN_CITATION.replace_all(&claim.text, ""), 1000),
        kind: match claim.kind {
            KindForm::Fact => ClaimKind::Fact,
            KindForm::Inference => ClaimKind::Inference,
            KindForm::Estimate => ClaimKind::Estimate,
            KindForm::Judgement => ClaimKind::Judgement,
        },
        findings: claim
            .findings
            .iter()
            .take(findings.len() + 1)
            .map(finding)
            .collect::<Option<_>>()
            .unwrap_or_default(),
    }
}

//! A small model's writing: a form of sentences, each of which cites findings by number.

use inquiro_evidence::Finding;
use inquiro_report::{ClaimKind, Draft, DraftClaim, Section};
use inquiro_text::{estimate_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::claims::{cited, clean, guided_answer};
use super::part::Part;
use crate::model::ask::{ReplySchema, RoleContext};

const MAX_CLAIMS_PER_CALL: usize = 40;
const MAX_CLAIMS_WITHOUT_HEADINGS: usize = 3;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SentencesReply {
    sections: Vec<SectionReply>,
    #[serde(default)]
    answer: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SectionReply {
    heading: String,
    claims: Vec<ClaimReply>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ClaimReply {
    text: String,
    findings: Vec<i64>,
    kind: KindReply,
}

/// An estimate needs its assumptions, so only the analysis makes one.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum KindReply {
    #[default]
    Fact,
    Inference,
    Judgement,
}

impl ReplySchema for SentencesReply {
    const NAME: &'static str = "report";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/writer_form.txt");
    const OUTPUT_TOKENS: u64 = 2000;
}

pub(super) async fn write(role: &RoleContext<'_>, part: &Part) -> Option<Draft> {
    let findings: Vec<&Finding> = part.findings().collect();
    let heading = part.heading.as_ref().filter(|heading| !heading.is_empty());
    let prompt =
        |room: u64| {
            let detailed = Some(list(part, true)).filter(|list| estimate_tokens(list) <= room * 2 / 3);
            let mut lines = vec![format!("Findings:\n{}", detailed.unwrap_or_else(|| list(part, false)))];
            lines.extend(heading.map(|heading| {
                format!("Write only this one section of the report, with no answer: {heading}")
            }));
            lines.extend(part.words.map(|words| {
                format!("Length of this text: about {words} words, or fewer if the findings say less")
            }));
            format!("{}\n{}", lines.join("\n"), role.report_spec(room / 4))
        };
    let sections = if part.heading.is_some() { 1 } else { findings.len().div_ceil(2) };
    let claims = (findings.len() + 1).max(part.words.unwrap_or(0) / 20).min(MAX_CLAIMS_PER_CALL);
    let max_items = [("sections", sections), ("claims", claims), ("findings", findings.len())];
    let form = role.or_warn(role.ask_for_at_most::<SentencesReply>(&max_items, prompt).await)?;
    let mut allowance = MAX_CLAIMS_PER_CALL;
    let section = |section: SectionReply| {
        let claims = section.claims.into_iter().filter(|claim| !claim.text.trim().is_empty()).take(allowance);
        let claims: Vec<DraftClaim> = claims.map(|claim| link(claim, &findings)).collect();
        allowance -= claims.len();
        Section::of(section.heading, claims)
    };
    let mut sections: Vec<Section> = form.sections.into_iter().map(section).collect();
    if part.heading.is_some() || MAX_CLAIMS_PER_CALL - allowance <= MAX_CLAIMS_WITHOUT_HEADINGS {
        sections = vec![Section::of("", sections.iter().flat_map(Section::claims).cloned().collect())];
    }
    let answer = guided_answer(&form.answer, &role.job.report_spec.matter, &findings)
        .filter(|_| part.heading.is_none());
    Some(Draft { answer, sections, ..Draft::default() })
}

fn list(part: &Part, with_quotes: bool) -> String {
    let (mut listed, mut numbers) = (String::new(), 1..);
    for topic in &part.topics {
        listed += &format!("On \"{}\":\n", shorten(&topic.question, 200));
        for (finding, number) in topic.findings.iter().zip(&mut numbers) {
            listed += &format!("[{number}] {}\n", finding.claim);
            let quotes = finding.spans.iter().map(inquiro_evidence::Span::as_read);
            let quotes = quotes.filter(|quote| with_quotes && *quote != finding.claim);
            listed.extend(quotes.map(|quote| format!("    Its source says: {quote}\n")));
        }
    }
    listed
}

fn link(claim: ClaimReply, findings: &[&Finding]) -> DraftClaim {
    let kind = match claim.kind {
        KindReply::Fact => ClaimKind::Fact,
        KindReply::Inference => ClaimKind::Inference,
        KindReply::Judgement => ClaimKind::Judgement,
    };
    DraftClaim::citing(clean(&claim.text), kind, cited(&claim.findings, findings))
}

//! The writer cannot search or read. It gets findings, and returns claims that cite them by number.

use inquiro_evidence::Finding;
use inquiro_report::{ClaimKind, Draft, DraftClaim, Section, Topic};
use inquiro_text::{estimate_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::claims::{cited, clean, short_answer};

/// More than this would not fit in the reply, however large the window.
const MAX_FINDINGS_PER_CALL: usize = 20;
const MAX_WORDS_PER_CALL: usize = 600;
const MAX_CLAIMS_PER_CALL: usize = 40;
const MAX_CLAIMS_WITHOUT_HEADINGS: usize = 3;

#[derive(Deserialize, JsonSchema)]
struct ReportReply {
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

impl ReplySchema for ReportReply {
    const NAME: &'static str = "report";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/writer.txt");
    const OUTPUT_TOKENS: u64 = 2000;
}

/// What one call writes: a short report, or a section of a long one or a part of that.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub topics: Vec<Topic>,
    /// None where the writer chooses its own headings.
    pub heading: Option<String>,
    pub words: Option<usize>,
}

impl Part {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.topics.iter().flat_map(|topic| &topic.findings)
    }

    /// Parts that each fit in one call, prompt and reply.
    pub fn split(self, role: &RoleContext) -> Vec<Self> {
        let (room, total) = (role.room::<ReportReply>() / 2, self.findings().count().max(1));
        let calls =
            self.words.unwrap_or(0).div_ceil(MAX_WORDS_PER_CALL).max(total.div_ceil(MAX_FINDINGS_PER_CALL));
        let (mut parts, mut tokens, mut count) = (vec![Vec::<Topic>::new()], 0, 0);
        for (topic, finding) in
            self.topics.iter().flat_map(|topic| topic.findings.iter().map(move |f| (topic, f)))
        {
            let size = estimate_tokens(&finding.claim) + estimate_tokens(&shorten(&topic.question, 200));
            if count > 0 && (count == total.div_ceil(calls) || tokens + size > room) {
                parts.push(vec![]);
                (tokens, count) = (0, 0);
            }
            (tokens, count) = (tokens + size, count + 1);
            let at = parts.len() - 1;
            topic.add_to(&mut parts[at], finding);
        }
        let part = |topics: Vec<Topic>| {
            let part = Self { topics, heading: self.heading.clone(), words: None };
            Self {
                words: self
                    .words
                    .map(|words| (words * part.findings().count() / total).min(MAX_WORDS_PER_CALL)),
                ..part
            }
        };
        parts.into_iter().map(part).collect()
    }

    /// A part that the model cannot write is shown as its findings stand.
    pub async fn write(&self, role: &RoleContext<'_>) -> Draft {
        self.write_heeding(role, &[]).await.unwrap_or_else(|| Draft::of_topics(&self.topics))
    }

    pub async fn write_heeding(&self, role: &RoleContext<'_>, advice: &[String]) -> Option<Draft> {
        let findings: Vec<&Finding> = self.findings().collect();
        let prompt = |room: u64| {
            // A length needs more to write from than the claims alone.
            let detailed =
                self.words.map(|_| self.list(true)).filter(|list| estimate_tokens(list) <= room * 2 / 3);
            let mut lines = vec![format!("Findings:\n{}", detailed.unwrap_or_else(|| self.list(false)))];
            lines.extend(advice.iter().map(|line| format!("A reviewer of your last draft says: {line}")));
            lines.extend(self.heading.iter().map(|heading| {
                format!("Write only this one section of the report, with no answer: {heading}")
            }));
            lines.extend(self.words.map(|words| {
                format!("Length of this text: about {words} words, or fewer if the findings say less")
            }));
            format!("{}\n{}", lines.join("\n"), role.report_spec(room / 4))
        };
        let sections = if self.heading.is_some() { 1 } else { findings.len().div_ceil(2) };
        let claims = (findings.len() + 1).max(self.words.unwrap_or(0) / 20).min(MAX_CLAIMS_PER_CALL);
        let max_items = [("sections", sections), ("claims", claims), ("findings", findings.len())];
        let form = role.or_warn(role.ask_for_at_most::<ReportReply>(&max_items, prompt).await)?;
        let mut allowance = MAX_CLAIMS_PER_CALL;
        let section = |section: SectionReply| {
            let claims =
                section.claims.into_iter().filter(|claim| !claim.text.trim().is_empty()).take(allowance);
            let claims: Vec<DraftClaim> = claims.map(|claim| link(claim, &findings)).collect();
            allowance -= claims.len();
            Section { heading: section.heading, claims }
        };
        let mut sections: Vec<Section> = form.sections.into_iter().map(section).collect();
        if self.heading.is_some() || MAX_CLAIMS_PER_CALL - allowance <= MAX_CLAIMS_WITHOUT_HEADINGS {
            let claims = sections.into_iter().flat_map(|section| section.claims).collect();
            sections = vec![Section { heading: String::new(), claims }];
        }
        let answer = short_answer(role, &form.answer, &findings).filter(|_| self.heading.is_none());
        Some(Draft { answer, sections, ..Draft::default() })
    }

    fn list(&self, with_quotes: bool) -> String {
        let (mut listed, mut numbers) = (String::new(), 1..);
        for topic in &self.topics {
            listed += &format!("On \"{}\":\n", shorten(&topic.question, 200));
            for (finding, number) in topic.findings.iter().zip(&mut numbers) {
                listed += &format!("[{number}] {}\n", finding.claim);
                let quotes = finding
                    .spans
                    .iter()
                    .map(inquiro_evidence::Span::as_read)
                    .filter(|quote| with_quotes && *quote != finding.claim);
                listed.extend(quotes.map(|quote| format!("    Its source says: {quote}\n")));
            }
        }
        listed
    }
}

fn link(claim: ClaimReply, findings: &[&Finding]) -> DraftClaim {
    let kind = match claim.kind {
        KindReply::Fact => ClaimKind::Fact,
        KindReply::Inference => ClaimKind::Inference,
        KindReply::Judgement => ClaimKind::Judgement,
    };
    DraftClaim {
        text: clean(&claim.text),
        kind,
        findings: cited(&claim.findings, findings),
        ..DraftClaim::default()
    }
}

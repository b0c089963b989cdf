//! The verifier sees a question, claims and their evidence, and nothing else.

use std::collections::BTreeSet;

use futures::future::join_all;
use inquiro_evidence::calc::Calculation;
use inquiro_evidence::{Code, Finding, Notice, Span};
use inquiro_report::{ClaimKind, DraftClaim};
use inquiro_text::{estimate_tokens, fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext, in_batches, unusable};
use super::evaluator::condense;
use super::second_answer;
use crate::{CallError, Inquiry};

const MAX_LISTED: usize = 40;

/// The outer error says that no verdict could be had; the inner one is a rejection.
pub(super) type Verdict = Result<Result<(), Notice>, CallError>;

#[derive(Deserialize, JsonSchema)]
struct VerdictReply {
    supported: bool,
    relevant: bool,
}

impl ReplySchema for VerdictReply {
    const NAME: &'static str = "verdict";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/verifier.txt");
    const OUTPUT_TOKENS: u64 = 200;
}

#[derive(Deserialize, JsonSchema)]
struct ReasoningReply {
    follows: bool,
}

impl ReplySchema for ReasoningReply {
    const NAME: &'static str = "reasoning";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/reasoning.txt");
    const OUTPUT_TOKENS: u64 = 200;
}

#[derive(Deserialize, JsonSchema)]
struct ListReply {
    verdicts: Vec<Listed>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Listed {
    claim: usize,
    fault: String,
    verdict: Judged,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Judged {
    Supported,
    #[default]
    Unsupported,
    Irrelevant,
}

impl ReplySchema for ListReply {
    const NAME: &'static str = "verdicts";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/verifier_list.txt");
    const OUTPUT_TOKENS: u64 = 1200;
}

pub(super) struct Statement {
    pub text: String,
    /// A line for each quote, calculation and assumption.
    pub evidence: Vec<String>,
    pub is_conclusion: bool,
    /// What a finding must answer. A report's fact may be background, so it need only be supported.
    pub question: Option<String>,
    /// The one short answer that it gives, unless code calculated that.
    pub answer: Option<String>,
}

impl Statement {
    pub fn finding(finding: &Finding, inquiry: &Inquiry) -> Self {
        let has_one_answer = !inquiry.assignment.is_list && !inquiry.is_broad();
        Self {
            text: finding.claim.clone(),
            evidence: evidence_lines(&finding.spans, &finding.calculations),
            is_conclusion: false,
            question: Some(inquiry.question.clone()),
            answer: finding.answer.clone().filter(|_| has_one_answer && finding.calculations.is_empty()),
        }
    }

    pub fn of(claim: &DraftClaim) -> Self {
        let assumed = (!claim.spans.is_empty() && !claim.assumptions.is_empty())
            .then(|| format!("Assumed: {}", claim.assumptions));
        let evidence =
            assumed.into_iter().chain(evidence_lines(&claim.spans, &claim.all_calculations())).collect();
        Self {
            text: claim.statement(),
            evidence,
            is_conclusion: claim.kind != ClaimKind::Fact,
            question: None,
            answer: None,
        }
    }

    pub fn listed_evidence(&self) -> String {
        self.evidence.iter().map(|line| format!("- {line}\n")).collect()
    }

    fn rejection(&self, fault: &str) -> Notice {
        let fault =
            if fault.trim().is_empty() { String::new() } else { format!(" ({})", shorten(fault, 300)) };
        match self.is_conclusion {
            true => Notice::new("does_not_follow", format!("it does not follow from its evidence{fault}")),
            false => Notice::of(Code::Unsupported, format!("its evidence does not support it{fault}")),
        }
    }
}

fn evidence_lines(spans: &[Span], calculations: &[Calculation]) -> Vec<String> {
    let quotes = spans.iter().map(|span| {
        let date = span.source.published.map(|date| format!(", dated {date}")).unwrap_or_default();
        let file = span.source.file().map(|file| format!(" in {}", shorten(file, 100))).unwrap_or_default();
        format!("From \"{}\"{file}{date}: {}", span.context(), span.as_read())
    });
    quotes.chain(calculations.iter().map(|c| format!("Calculated: {} = {}", c.expression, c.value))).collect()
}

fn no_answer() -> Notice {
    Notice::new("not_an_answer", "it does not answer the question")
}

/// A verdict for each, in as few calls as the verifier's profile and window allow. `report` is the text that they
/// stand in, if they need one.
pub(super) async fn verify(role: &RoleContext<'_>, statements: &[Statement], report: &str) -> Vec<Verdict> {
    if role.profile(Role::Verifier).verifies_each {
        return join_all(statements.iter().map(|own| verify_one(role, own, report))).await;
    }
    let size = |own: &Statement| estimate_tokens(&own.text) + estimate_tokens(&own.listed_evidence());
    let lists = in_batches(statements, MAX_LISTED, role.room::<ListReply>() * 3 / 5, size);
    join_all(lists.into_iter().map(|list| verify_list(role, list, report))).await.concat()
}

async fn verify_list(role: &RoleContext<'_>, statements: &[Statement], report: &str) -> Vec<Verdict> {
    let (mut evidence, mut claims) = (Vec::<&String>::new(), String::new());
    for (number, own) in (1..).zip(statements) {
        let mut cite = |line| {
            let at = evidence.iter().position(|known| *known == line).unwrap_or(evidence.len());
            evidence.extend((at == evidence.len()).then_some(line));
            at + 1
        };
        let cited = Vec::from_iter(
            BTreeSet::from_iter(own.evidence.iter().map(&mut cite)).iter().map(|number| format!("E{number}")),
        );
        let kind = match own.is_conclusion {
            _ if cited.is_empty() => "remark".to_owned(),
            true => format!("conclusion; cites {}", cited.join(", ")),
            false => format!("fact; cites {}", cited.join(", ")),
        };
        let asked = own.question.as_ref().map(|asked| format!("; should answer “{}”", shorten(asked, 300)));
        claims += &format!("[{number}] {} ({kind}{})\n", own.text, asked.unwrap_or_default());
    }
    let evidence: String = (1..).zip(evidence).map(|(number, line)| format!("E{number}. {line}\n")).collect();
    let prompt = |room: u64| {
        let question = fit_tokens(&role.job.request.query, room / 10);
        let evidence = fit_tokens(&evidence, (room * 13 / 20).saturating_sub(estimate_tokens(&claims)));
        let report = match report {
            "" => String::new(),
            _ => format!(
                "The report that the claims stand in, which is no evidence:\n{}\n",
                condense(report, room / 5)
            ),
        };
        format!("{report}Evidence:\n{evidence}\nClaims:\n{claims}\nThey are for a report on: {question}")
    };
    let reply = role.ask::<ListReply>(prompt).await;
    let verdict = |(number, own): (usize, &Statement)| {
        let listed =
            reply.as_ref().map_err(Clone::clone)?.verdicts.iter().find(|listed| listed.claim == number);
        let listed = listed
            .ok_or_else(|| unusable("model_reply_unreadable", Role::Verifier, "passed over a claim"))?;
        Ok(match listed.verdict {
            Judged::Unsupported => Err(own.rejection(&listed.fault)),
            Judged::Irrelevant if own.question.is_some() => Err(no_answer()),
            Judged::Supported | Judged::Irrelevant => Ok(()),
        })
    };
    (1..).zip(statements).map(verdict).collect()
}

async fn verify_one(role: &RoleContext<'_>, own: &Statement, report: &str) -> Verdict {
    // A remark rests on the sentences around it.
    let evidence =
        if own.evidence.is_empty() { report.replace(&own.text, "") } else { own.listed_evidence() };
    let (text, question) = (&own.text, own.question.as_ref().unwrap_or(&role.job.request.query));
    let answer = own.answer.as_ref().filter(|answer| second_answer::can_be_read(answer, &evidence));
    if own.is_conclusion {
        if let Some(answer) = answer {
            return second_answer::check(role, question, &evidence, answer).await;
        }
        let prompt = |room| format!("Premises:\n{}\nConclusion: {text}", fit_tokens(&evidence, room / 2));
        return Ok(role
            .ask::<ReasoningReply>(prompt)
            .await?
            .follows
            .then_some(())
            .ok_or_else(|| own.rejection("")));
    }
    let prompt = |room: u64| {
        let (evidence, question) = (fit_tokens(&evidence, room / 2), fit_tokens(question, room / 6));
        format!("Evidence:\n{evidence}\nClaim: {text}\nQuestion: {question}")
    };
    Ok(match role.ask(prompt).await? {
        VerdictReply { supported: false, .. } => Err(own.rejection("")),
        VerdictReply { relevant: false, .. } if own.question.is_some() => Err(no_answer()),
        VerdictReply { .. } if let Some(answer) = answer => {
            second_answer::check(role, question, &evidence, answer).await?
        }
        VerdictReply { .. } => Ok(()),
    })
}

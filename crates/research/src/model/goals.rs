//! Sub-goals: choosing the next one of an incremental job, and checking a group against its own.

use inquiro_evidence::{Finding, Notice};
use inquiro_report::{ClaimKind, DraftClaim};
use inquiro_text::{estimate_tokens, fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::plan::wanted::check_answer;
use inquiro_workflow::plan::{self, PlanStep, Strategy, direct_subtask};
use inquiro_workflow::step::{Agenda, Assignment, Goal, Research};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::planner::{MAX_REPAIRS, StepReply};
use super::verifier;
use super::write::{cited, clean};
use crate::{CallError, Inquiry};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GoalReply {
    goal: String,
    steps: Vec<StepReply>,
}

impl ReplySchema for GoalReply {
    const NAME: &'static str = "goal";
    const ROLE: Role = Role::Planner;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/goal.txt");
    const OUTPUT_TOKENS: u64 = 500;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("steps", 4)];
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MetReply {
    met: bool,
    findings: Vec<i64>,
    answer: String,
    claim: String,
}

impl ReplySchema for MetReply {
    const NAME: &'static str = "goal_check";
    const ROLE: Role = Role::Evaluator;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/goal_check.txt");
    const OUTPUT_TOKENS: u64 = 400;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("findings", 20)];
}

/// None when the model sees nothing more to try, or cannot give a valid plan.
pub(super) async fn choose(role: &RoleContext<'_>, agenda: &Agenda) -> Result<Option<Goal>, Notice> {
    let open: String = agenda.open.iter().map(|question| format!("- {}\n", shorten(question, 400))).collect();
    let mut objections: String = agenda.objection.iter().map(|objection| format!("{objection}\n")).collect();
    for _ in 0..=MAX_REPAIRS {
        let prompt = |room: u64| {
            let done = if agenda.checklist.is_empty() {
                "Nothing yet.\n"
            } else {
                fit_tokens(&agenda.checklist, room / 2)
            };
            let (open, objections) = (fit_tokens(&open, room / 5), fit_tokens(&objections, room / 10));
            format!("So far:\n{done}\nOpen:\n{open}{objections}{}", role.question(room / 6))
        };
        let form = match role.ask::<GoalReply>(prompt).await {
            Err(CallError::Failed(error)) => return Err(error),
            result => role.or_warn(result),
        };
        let Some(form) = form.filter(|form| !form.goal.trim().is_empty()) else { return Ok(None) };
        let question = shorten(&form.goal, 400);
        let steps: Vec<PlanStep> = form.steps.into_iter().map(Into::into).collect();
        let planned = match steps.as_slice() {
            [] => Ok(vec![direct_subtask(&question)]),
            steps => plan::check_length(steps)
                .and_then(|()| plan::derive_subtasks(steps, &role.job.request.query, Strategy::Dag)),
        };
        let fault = match planned {
            Ok(subtasks) if agenda.admits(&question) => {
                // Models misjudge which question a sub-goal settles, so it is checked against every one.
                return Ok(Some(Goal { question, answers: (0..agenda.open.len()).collect(), subtasks }));
            }
            Ok(_) => "it has been tried already".to_owned(),
            Err(error) => error.message,
        };
        objections +=
            &format!("The sub-goal \"{question}\" was rejected, because {fault}. Choose another.\n");
    }
    role.port.warn(Notice::new("plan_fallback", "the planner gave no acceptable sub-goal in three tries"));
    Ok(None)
}

pub(super) async fn conclude(role: &RoleContext<'_>, assignment: &Assignment) -> Research {
    let mut research = Research::default();
    for inquiry in Inquiry::all(assignment).filter(|_| !assignment.known.is_empty()) {
        match check(role, &inquiry).await {
            Ok(Some(finding)) => {
                let value = finding.answer.clone().unwrap_or(finding.claim.clone());
                research.outputs.extend(finding.is_verified().then(|| (inquiry.product.to_owned(), value)));
                research.findings.push(finding);
            }
            Ok(None) => {}
            Err(error) => research.cut_short = Some(error.cut_short()),
        }
    }
    research
}

/// The model's word that the goal is met counts only with a claim that passes a finding's checks.
async fn check(role: &RoleContext<'_>, inquiry: &Inquiry<'_>) -> Result<Option<Finding>, CallError> {
    let mut shown: Vec<&Finding> = Vec::new();
    let prompt = |room: u64| {
        let mut used = 0;
        let fits = |finding: &&Finding| {
            used += estimate_tokens(&finding.claim) + 4;
            used <= room * 2 / 3
        };
        shown = inquiry.assignment.known.iter().rev().take_while(fits).collect();
        shown.reverse();
        let listed: String =
            (1..).zip(&shown).map(|(n, finding)| format!("[{n}] {}\n", finding.claim)).collect();
        format!("Findings:\n{listed}\nQuestion: {}", fit_tokens(&inquiry.question, room / 4))
    };
    let form: MetReply = role.ask(prompt).await?;
    if !form.met {
        return Ok(None);
    }
    let DraftClaim { text: claim, spans, calculations, findings, .. } =
        DraftClaim::citing(clean(&form.claim), ClaimKind::Fact, cited(&form.findings, &shown));
    let found: String = findings.iter().map(|finding| format!("{}\n", finding.claim)).collect();
    let given = inquiro_evidence::Given { findings: &found, ..Default::default() };
    let mut finding = Finding {
        subtask: inquiry.assignment.spec.id.clone(),
        requirement: inquiry.product.into(),
        answer: inquiro_evidence::grounded_answer(&form.answer, &spans, &calculations),
        rejection: check_answer(&inquiry.question, &claim, &form.answer)
            .and_then(|()| inquiro_evidence::check_claim(&claim, &spans, &calculations, given))
            .err(),
        claim,
        spans,
        calculations,
        ..Finding::default()
    };
    if finding.is_verified() {
        let statement = verifier::Statement::finding(&finding, inquiry);
        finding.rejection = verifier::verify(role, &[statement], "").await.remove(0)?.err();
    }
    Ok(Some(finding))
}

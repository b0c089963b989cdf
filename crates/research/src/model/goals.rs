//! Sub-goals: choosing the next one of an incremental job, and checking a group against its own.

use inquiro_core::Notice;
use inquiro_core::budget::Role;
use inquiro_core::evidence::{self, Finding};
use inquiro_core::plan::wanted::check_answer;
use inquiro_core::plan::{self, PlanStep, direct_subtask};
use inquiro_core::report::DraftClaim;
use inquiro_core::request::Strategy;
use inquiro_core::step::{Agenda, Assignment, Goal, Research};
use inquiro_core::text::{estimate_tokens, fit_tokens, shorten};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{Desk, Form};
use super::claims::{cited, clean};
use super::planner::{MAX_REPAIRS, StepForm};
use super::verifier;
use crate::{CallError, Inquiry};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GoalForm {
    goal: String,
    steps: Vec<StepForm>,
}

impl Form for GoalForm {
    const NAME: &'static str = "goal";
    const ROLE: Role = Role::Planner;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/goal.txt");
    const OUTPUT_TOKENS: u64 = 500;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("steps", 4)];
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MetForm {
    met: bool,
    findings: Vec<i64>,
    answer: String,
    claim: String,
}

impl Form for MetForm {
    const NAME: &'static str = "goal_check";
    const ROLE: Role = Role::Evaluator;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/goal_check.txt");
    const OUTPUT_TOKENS: u64 = 400;
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[("findings", 20)];
}

/// None when the model sees nothing more to try, or cannot give a valid plan.
pub(super) async fn choose(desk: &Desk<'_>, agenda: &Agenda) -> Result<Option<Goal>, Notice> {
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
            format!("So far:\n{done}\nOpen:\n{open}{objections}{}", desk.question(room / 6))
        };
        let form = match desk.ask::<GoalForm>(prompt).await {
            Err(CallError::Failed(error)) => return Err(error),
            result => desk.or_warn(result),
        };
        let Some(form) = form.filter(|form| !form.goal.trim().is_empty()) else { return Ok(None) };
        let question = shorten(&form.goal, 400);
        let steps: Vec<PlanStep> = form.steps.into_iter().map(Into::into).collect();
        let planned = match steps.as_slice() {
            [] => Ok(vec![direct_subtask(&question)]),
            steps => plan::check_length(steps)
                .and_then(|()| plan::derive_subtasks(steps, &desk.brief.request.query, Strategy::Dag)),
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
    desk.port.warn(Notice::new("plan_fallback", "the planner gave no acceptable sub-goal in three tries"));
    Ok(None)
}

pub(super) async fn conclude(desk: &Desk<'_>, assignment: &Assignment) -> Research {
    let mut research = Research::default();
    for inquiry in Inquiry::all(assignment).filter(|_| !assignment.known.is_empty()) {
        match check(desk, &inquiry).await {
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
async fn check(desk: &Desk<'_>, inquiry: &Inquiry<'_>) -> Result<Option<Finding>, CallError> {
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
    let form: MetForm = desk.ask(prompt).await?;
    if !form.met {
        return Ok(None);
    }
    let premises = DraftClaim { findings: cited(&form.findings, &shown), ..DraftClaim::default() };
    let (claim, spans, calculations) = (clean(&form.claim), premises.spans(), premises.calculations());
    let mut finding = Finding {
        subtask: inquiry.assignment.spec.id.clone(),
        requirement: inquiry.product.into(),
        answer: evidence::grounded_answer(&form.answer, &spans, &calculations),
        rejection: check_answer(&inquiry.question, &claim, &form.answer)
            .and_then(|()| evidence::check_claim(&claim, &spans, &calculations))
            .err(),
        claim,
        spans,
        calculations,
        ..Finding::default()
    };
    if finding.is_verified() {
        finding.rejection = verifier::verify_finding(desk, &inquiry.question, &finding).await?.err();
    }
    Ok(Some(finding))
}

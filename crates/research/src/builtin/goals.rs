//! Groups and incremental jobs, by rule.

use inquiro_evidence::evidence_text;
use inquiro_text::term_set;
use inquiro_workflow::plan::direct_subtask;
use inquiro_workflow::request::JobRequest;
use inquiro_workflow::step::{Agenda, Assignment, Goal, Research};

use super::planner;
use crate::Inquiry;
use crate::focus::Focus;

/// The share of a goal's words that its subtasks' evidence must hold.
const MEETS_THE_GOAL: f64 = 0.5;

/// The next open question, planned as if it had been asked alone.
pub(super) fn choose(agenda: &Agenda) -> Option<Goal> {
    let (at, question) = agenda.open.iter().enumerate().find(|(_, question)| agenda.admits(question))?;
    let request = JobRequest { query: question.clone(), ..JobRequest::default() };
    let planned = planner::plan(&request, &request.report_spec(), &[]);
    let subtasks = planned.map_or_else(|| vec![direct_subtask(question)], |plan| plan.subtasks);
    Some(Goal { question: question.clone(), answers: vec![at], subtasks })
}

/// The group's last subtask is what its plan leads up to, so its best finding is the group's.
pub(super) fn conclude(assignment: &Assignment) -> Research {
    let mut research = Research::default();
    let known = &assignment.known;
    let said = term_set(&known.iter().map(|finding| evidence_text(&finding.spans)).collect::<String>());
    let of_last =
        || known.iter().filter(|finding| known.last().is_some_and(|last| last.subtask == finding.subtask));
    let Some(best) = of_last().find(|finding| finding.answer.is_some()).or(of_last().next()) else {
        return research;
    };
    for inquiry in Inquiry::all(assignment) {
        let wanted = Focus::of(&inquiry.question).terms;
        if wanted.intersection(&said).count() as f64 >= wanted.len() as f64 * MEETS_THE_GOAL {
            let mut finding = best.clone();
            (finding.subtask, finding.requirement) = (assignment.spec.id.clone(), inquiry.product.into());
            research
                .outputs
                .push((inquiry.product.into(), best.answer.clone().unwrap_or(best.claim.clone())));
            research.findings.push(finding);
        }
    }
    research
}

//! What differs between two jobs, in their plans and in their claims.

use inquiro_report::{Claim, Report};
use inquiro_text::{similarity, term_set};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::job::{Job, Subtask};

/// How alike two claims must be to count as one that changed.
const REWORDED: f64 = 0.4;

#[derive(Serialize, ToSchema)]
pub struct Diff {
    pub subtasks: SubtaskDiff,
    /// A job with no report has no claims.
    pub claims: ClaimDiff,
}

/// By id.
#[derive(Serialize, ToSchema)]
pub struct SubtaskDiff {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<ChangedSubtask>,
}

#[derive(Serialize, ToSchema)]
pub struct ChangedSubtask {
    pub id: String,
    /// Those of its definition that differ, and `status` or `outputs` if they do.
    pub fields: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ClaimDiff {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<ChangedClaim>,
}

#[derive(Serialize, ToSchema)]
pub struct ChangedClaim {
    pub before: String,
    pub after: String,
}

impl Diff {
    pub fn between(before: (&Job, Option<&Report>), after: (&Job, Option<&Report>)) -> Self {
        let claims = |report: Option<&Report>| -> Vec<String> {
            report.iter().flat_map(|report| &report.claims).map(|Claim { text, .. }| text.clone()).collect()
        };
        Self {
            subtasks: subtasks(&before.0.subtasks, &after.0.subtasks),
            claims: claim_diff(claims(before.1), claims(after.1)),
        }
    }
}

fn subtasks(before: &[Subtask], after: &[Subtask]) -> SubtaskDiff {
    let only_in = |own: &[Subtask], other: &[Subtask]| -> Vec<String> {
        own.iter()
            .map(|own| own.spec.id.clone())
            .filter(|id| other.iter().all(|other| other.spec.id != *id))
            .collect()
    };
    let fields = |subtask: &Subtask| -> Value {
        let mut fields = json!(subtask.spec);
        (fields["status"], fields["outputs"]) = (json!(subtask.status), json!(subtask.run.outputs));
        fields
    };
    let change = |new: &Subtask| {
        let (old, own) = (fields(before.iter().find(|old| old.spec.id == new.spec.id)?), fields(new));
        let differing = own.as_object()?.iter().filter(|(name, value)| old[name] != **value);
        let fields: Vec<String> = differing.map(|(name, _)| name.clone()).collect();
        (!fields.is_empty()).then(|| ChangedSubtask { id: new.spec.id.clone(), fields })
    };
    SubtaskDiff {
        added: only_in(after, before),
        removed: only_in(before, after),
        changed: after.iter().filter_map(change).collect(),
    }
}

fn claim_diff(before: Vec<String>, after: Vec<String>) -> ClaimDiff {
    let gone = before.iter().filter(|claim| !after.contains(claim));
    let mut gone: Vec<_> = gone.map(|claim| (claim.clone(), term_set(claim))).collect();
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for claim in after.iter().filter(|claim| !before.contains(claim)).cloned() {
        let terms = term_set(&claim);
        let closest = gone
            .iter()
            .map(|(_, old)| similarity(old, &terms))
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        match closest.filter(|(_, likeness)| *likeness >= REWORDED) {
            Some((at, _)) => changed.push(ChangedClaim { before: gone.remove(at).0, after: claim }),
            None => added.push(claim),
        }
    }
    ClaimDiff { added, removed: gone.into_iter().map(|(claim, _)| claim).collect(), changed }
}

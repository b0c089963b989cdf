use inquiro_evidence::Notice;
use inquiro_text::{TermSet, similarity, term_set};

use super::{MAX_GENERATED_SUBTASKS, SubtaskSpec};

const MAX_WARNINGS: usize = 20;
const NEARLY_THE_SAME: f64 = 0.9;

/// Warnings about a valid plan that is likely to waste work.
pub fn lint(specs: &[SubtaskSpec]) -> Vec<Notice> {
    let questions: Vec<TermSet> = specs.iter().map(|spec| term_set(&spec.description)).collect();
    let scopes: Vec<TermSet> =
        specs.iter().map(|spec| term_set(&spec.boundaries.in_scope.join("; "))).collect();
    let too_many = (specs.len() > MAX_GENERATED_SUBTASKS).then(|| {
        Notice::new("too_many_subtasks", format!("the plan has {} subtasks; most need 3 to 7", specs.len()))
    });
    let of_subtasks = specs.iter().enumerate().filter(|(_, spec)| spec.target_gap.is_none());
    let of_subtasks = of_subtasks.filter_map(|(position, spec)| {
        let twin_in = |sets: &[TermSet]| {
            let twin =
                sets[..position].iter().position(|set| similarity(set, &sets[position]) >= NEARLY_THE_SAME);
            twin.map(|twin| &specs[twin].id)
        };
        let id = &spec.id;
        if questions[position].len() < 2 {
            Some(Notice::new("vague_subtask", format!("`{id}` says too little to search for")))
        } else if let Some(twin) = twin_in(&questions) {
            Some(Notice::new("duplicate_subtask", format!("`{id}` asks the same as `{twin}`")))
        } else {
            twin_in(&scopes)
                .map(|twin| Notice::new("overlapping_scopes", format!("`{id}` has the scope of `{twin}`")))
        }
    });
    too_many.into_iter().chain(of_subtasks).take(MAX_WARNINGS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Boundaries;

    #[test]
    fn warns_of_vague_duplicate_and_overlapping_subtasks() {
        let spec = |description: &str, scope: &str| SubtaskSpec {
            description: description.into(),
            boundaries: Boundaries { in_scope: vec![scope.into()], out_of_scope: vec![] },
            ..SubtaskSpec::default()
        };
        let warnings = lint(&[
            spec("Who built the tower?", "builders"),
            spec("Research it", "all"),
            spec("The tower was built by whom?", "people"),
            spec("Who paid for the harbour?", "builder"),
        ]);
        let codes: Vec<_> = warnings.iter().map(|warning| &warning.code).collect();
        assert_eq!(codes, ["vague_subtask", "duplicate_subtask", "overlapping_scopes"]);
    }
}

//! What was derived from a question must follow it when a person changes that question.

use inquiro_text::term_set;

use super::{SubtaskSpec, question, template};

/// Where a subtask asks something new, resets each field that the person left as it was.
/// `written` are the scripts that a model wrote.
pub fn follow_questions(edited: &mut [SubtaskSpec], before: &[SubtaskSpec], written: &[&str]) {
    for spec in edited {
        let is_same = |old: &&SubtaskSpec| old.id == spec.id;
        // One that was given another id, or copied, still has the hidden fields of the one that it came from.
        let is_origin = |old: &&SubtaskSpec| {
            spec.query.is_some() && old.query == spec.query
                || !spec.boundaries.in_scope.is_empty() && old.boundaries == spec.boundaries
        };
        let Some(old) = before.iter().find(is_same).or_else(|| before.iter().find(is_origin)) else {
            continue;
        };
        follow_questions(&mut spec.subtasks, &old.subtasks, written);
        if spec.description == old.description {
            continue;
        }
        // The plan of a sub-goal was made for its question.
        let completed =
            |specs: &[SubtaskSpec]| Vec::from_iter(specs.iter().cloned().map(SubtaskSpec::completed));
        if old.target_gap.is_some() && completed(&spec.subtasks) == old.subtasks {
            let description = spec.description.clone();
            spec.subtasks = vec![SubtaskSpec { id: "look_up".into(), description, ..SubtaskSpec::default() }];
        }
        spec.query.take_if(|query| old.query.as_ref() == Some(query));
        spec.script.take_if(|script| written.contains(&script.as_str()));
        let (scope, asked) = (&mut spec.boundaries, term_set(&spec.description));
        if asked == term_set(&old.description) {
            continue;
        }
        if !scope.in_scope.is_empty() && scope.in_scope == old.boundaries.in_scope {
            let words =
                template::fill(&template::substitute(&spec.description, |_| Some(String::new())), |_| None);
            scope.in_scope = vec![question::subject(&words)];
        }
        if scope.out_of_scope == old.boundaries.out_of_scope {
            let added = &asked - &term_set(&old.description);
            scope.out_of_scope.retain(|phrase| term_set(phrase).is_disjoint(&added));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn followed(change: Value) -> Value {
        let before = json!({
            "id": "a", "description": "How tall is Birch?", "query": "Birch height",
            "boundaries": {"in_scope": ["Birch size"], "out_of_scope": ["Hazel size", "rumours"]},
        });
        let mut edited = before.clone();
        edited.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let [before, mut edited] = [before, edited].map(|spec| [serde_json::from_value(spec).unwrap()]);
        follow_questions(&mut edited, &before, &[]);
        json!([edited[0].query, edited[0].boundaries.in_scope, edited[0].boundaries.out_of_scope])
    }

    #[test]
    fn what_the_person_left_follows_the_question_and_what_they_wrote_stays() {
        let hazel = "How tall is Hazel?";
        assert_eq!(followed(json!({})), json!(["Birch height", ["Birch size"], ["Hazel size", "rumours"]]));
        assert_eq!(followed(json!({"description": hazel})), json!([null, ["tall Hazel"], ["rumours"]]));
        assert_eq!(
            followed(json!({"id": "b", "description": hazel})),
            json!([null, ["tall Hazel"], ["rumours"]])
        );
        assert_eq!(
            followed(
                json!({"description": hazel, "query": "Hazel m", "boundaries": {"in_scope": ["spire"]}})
            ),
            json!(["Hazel m", ["spire"], []])
        );
    }
}

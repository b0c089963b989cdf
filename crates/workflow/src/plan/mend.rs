//! Two slips that small planners make whatever they are told, and that lead the whole report astray.

use std::sync::LazyLock;

use inquiro_text::names::names;
use inquiro_text::{capitalise, one_line, pattern};
use regex::Regex;

use super::{MAX_GENERATED_SUBTASKS, PlanStep};

static ASKS_WHY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:^|[.?,] |\band )(why [^?.,;]{8,200})"));
static SEEKS_REASON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:why|reasons?|causes?d?|motivat\w+|rationale|problems?|led to|factors?)\b")
});
static POINTS_ELSEWHERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:the (?:new|old|original|current|previous|former|latter)|its?|they|their|them|this|these)\b",
    )
});

/// Gives a dropped "why" its step back, and names the subject in a step that only points at it.
pub fn mend_steps(steps: &mut Vec<PlanStep>, query: &str) {
    let query = one_line(query);
    let has_room = (1..MAX_GENERATED_SUBTASKS).contains(&steps.len());
    if let Some(why) = ASKS_WHY.captures(&query).filter(|_| has_room)
        && !steps.iter().any(|step| SEEKS_REASON.is_match(&step.question))
    {
        let question = format!("{}?", capitalise(&why[1]));
        steps.push(PlanStep { question, product: "reasons".into(), scope: "reasons".into() });
    }
    let has_letters = |name: &String| name.contains(char::is_alphabetic);
    let Some(subject) = names(&query).into_iter().find(has_letters) else { return };
    for step in steps {
        let has_subject = step.question.contains(['#', '{']) || names(&step.question).iter().any(has_letters);
        if !has_subject && POINTS_ELSEWHERE.is_match(&step.question) {
            step.question = format!("{}, for {subject}?", step.question.trim_end_matches(['?', '.']));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(query: &str, questions: &[&str]) -> Vec<String> {
        let step = |question: &&str| PlanStep {
            question: question.to_string(),
            product: "it".into(),
            scope: "".into(),
        };
        let mut steps = questions.iter().map(step).collect();
        mend_steps(&mut steps, query);
        steps.into_iter().map(|step| step.question).collect()
    }

    #[test]
    fn a_why_and_a_subject_come_back_and_a_sound_plan_is_left_alone() {
        let query = "Who built the old Alder Bridge, and why was it replaced?";
        assert_eq!(
            mended(query, &["How long is the new bridge?"]),
            ["How long is the new bridge, for Alder Bridge?", "Why was it replaced, for Alder Bridge?"]
        );
        let sound =
            ["Who built the Alder Bridge?", "What led to its end under #1?", "Which river is the longest?"];
        assert_eq!(mended(query, &sound), sound);
    }
}

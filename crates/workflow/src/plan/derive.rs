//! Turns a planner's short steps into full contracts. Small models write the former well and the latter badly.

use std::sync::LazyLock;

use inquiro_evidence::Notice;
use inquiro_text::{shorten, slug, unique_name};
use regex::{Captures, Regex};

use super::{Boundaries, Graph, SubtaskKind, SubtaskSpec, question, template};
use crate::plan::Strategy;

pub const MAX_GENERATED_SUBTASKS: usize = 12;
const DIRECT_ID: &str = "answer";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\B#([0-9]+)\b").expect("a fixed pattern"));

static FOR_EACH: LazyLock<Regex> = LazyLock::new(|| {
    inquiro_text::pattern(r"(?i)^for each (?:[\w ]{1,40} )?\{(?<list>\w+)\}[,:]? (?<asked>.+)$")
});

#[derive(Debug, Clone, PartialEq)]
pub struct PlanStep {
    /// May hold `#1` for the answer of the first step, and so on. It may start with "For each of #1:" or "Compute:".
    pub question: String,
    pub product: String,
    pub scope: String,
}

/// The one subtask of a job that needs no plan.
pub fn direct_subtask(query: &str) -> SubtaskSpec {
    SubtaskSpec {
        id: DIRECT_ID.into(),
        description: template::escape(query),
        boundaries: Boundaries { in_scope: vec![question::subject(query)], out_of_scope: vec![] },
        ..SubtaskSpec::default()
    }
    .completed()
}

/// For the steps of a model, which can repeat itself without end.
pub fn check_length(steps: &[PlanStep]) -> Result<(), Notice> {
    match steps.len() {
        ..=MAX_GENERATED_SUBTASKS => Ok(()),
        _ => {
            Err(Notice::new("invalid_plan", format!("the plan has more than {MAX_GENERATED_SUBTASKS} steps")))
        }
    }
}

/// A valid plan, or what to tell the planner is wrong with its steps.
pub fn derive_subtasks(
    steps: &[PlanStep],
    query: &str,
    strategy: Strategy,
) -> Result<Vec<SubtaskSpec>, Notice> {
    let invalid = |message: String| Err(Notice::new("invalid_plan", message));
    let mut names: Vec<String> = Vec::new();
    for step in steps {
        let base = [&step.product, &step.question].map(|text| slug(text)).into_iter().find(|s| !s.is_empty());
        let is_taken = |name: &str| name == DIRECT_ID || names.iter().any(|taken| taken == name);
        names.push(unique_name(base.as_deref().unwrap_or("step"), is_taken));
    }
    let scopes: Vec<String> = steps.iter().zip(&names).map(|(step, name)| scope_of(step, name)).collect();
    let mut specs = Vec::new();
    for ((step, name), scope) in steps.iter().zip(&names).zip(&scopes) {
        let mut out_of_scope: Vec<String> = scopes.iter().filter(|other| *other != scope).cloned().collect();
        out_of_scope.dedup();
        let linked = link_references(&inquiro_text::one_line(&step.question), &names, query);
        let (for_each, asked) = match FOR_EACH.captures(&linked) {
            Some(found) => (
                Some(found["list"].to_owned()),
                inquiro_text::capitalise(&found["asked"].replace("{{item}}", "{item}")),
            ),
            None => (None, linked),
        };
        let computed = asked.strip_prefix("Compute:").map(|rest| inquiro_text::capitalise(rest.trim()));
        let spec = SubtaskSpec {
            id: name.clone(),
            kind: if computed.is_some() { SubtaskKind::Compute } else { SubtaskKind::Research },
            description: computed.unwrap_or(asked),
            for_each,
            boundaries: Boundaries { in_scope: vec![scope.clone()], out_of_scope },
            ..SubtaskSpec::default()
        };
        specs.push(spec.completed());
    }
    if Graph::of_specs(&specs)?.has_edges() && strategy == Strategy::Parallel {
        return invalid("the steps run at once, so none may refer to another".into());
    }
    Ok(specs)
}

fn scope_of(step: &PlanStep, name: &str) -> String {
    let scope = shorten(&REFERENCE.replace_all(&step.scope.replace('_', " "), ""), 120);
    if inquiro_text::terms(&scope).is_empty() { name.replace('_', " ") } else { scope }
}

/// `#2` becomes the second product's placeholder. One that the person wrote, as in "a #1 hit", stays text.
fn link_references(question: &str, names: &[String], query: &str) -> String {
    let link = |found: &Captures| {
        if REFERENCE.find_iter(query).any(|written| written.as_str() == &found[0]) {
            return found[0].to_owned();
        }
        let index = found[1].parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match index.and_then(|index| names.get(index)) {
            Some(name) => format!("{{{name}}}"),
            // Validation then names it as something that nothing produces.
            None => format!("{{step_{}}}", &found[1]),
        }
    };
    REFERENCE.replace_all(&template::escape(question), link).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(question: &str, product: &str, scope: &str) -> PlanStep {
        PlanStep { question: question.into(), product: product.into(), scope: scope.into() }
    }

    #[test]
    fn references_become_contracts_and_siblings_become_boundaries() {
        let steps =
            [step("Who built {it}?", "The Builder", "building"), step("Where was #1 born?", "town", "")];
        let specs = derive_subtasks(&steps, "", Strategy::Auto).unwrap();
        assert_eq!(specs[0].description, "Who built {{it}}?");
        assert_eq!(specs[0].boundaries.out_of_scope, ["town"]);
        assert_eq!(specs[1].description, "Where was {builder} born?");
        assert_eq!(specs[1].consumes, ["builder"]);
        assert!(derive_subtasks(&steps, "", Strategy::Parallel).is_err());
    }

    #[test]
    fn a_step_can_run_over_a_list_or_be_computed() {
        let steps =
            ["Which ferries sail?", "For each ferry in #1: how long is {item}?", "Compute: add up #2"]
                .map(|asked| step(asked, "it", ""));
        let specs = derive_subtasks(
            &steps.map(|step| PlanStep { product: step.question[..3].into(), ..step }),
            "",
            Strategy::Auto,
        )
        .unwrap();
        assert_eq!(
            (specs[1].for_each.as_deref(), specs[1].description.as_str()),
            (Some("whi"), "How long is {item}?")
        );
        assert_eq!((specs[2].kind, &specs[2].consumes), (SubtaskKind::Compute, &specs[1].produces));
    }

    #[test]
    fn a_number_sign_from_the_person_is_not_a_reference() {
        let steps = [step("Who had a #1 hit?", "singer", "charts")];
        assert!(derive_subtasks(&steps, "Who had a #1 hit?", Strategy::Auto).unwrap()[0].consumes.is_empty());
        assert!(
            derive_subtasks(&steps, "Who topped it?", Strategy::Auto).unwrap_err().message.contains("cycle")
        );
    }
}

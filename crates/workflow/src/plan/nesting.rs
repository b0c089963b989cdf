//! Subtasks that stand for others: a group for its own plan, and a `for_each` for one copy of itself for each item.

use std::collections::HashMap;

use inquiro_evidence::Notice;

use super::{Graph, SubtaskKind, SubtaskSpec, template};

/// What a `for_each` subtask calls the item that it runs for. The list's own name means the same there.
pub const ITEM: &str = "item";

pub fn count(specs: &[SubtaskSpec]) -> usize {
    specs.iter().map(|spec| 1 + count(&spec.subtasks)).sum()
}

pub(super) fn depth(specs: &[SubtaskSpec]) -> usize {
    specs
        .iter()
        .filter(|spec| !spec.subtasks.is_empty())
        .map(|spec| 1 + depth(&spec.subtasks))
        .max()
        .unwrap_or(0)
}

/// The names that `specs` consume and none of them produces.
pub(super) fn outer_names(specs: &[SubtaskSpec]) -> Vec<String> {
    let is_inner = |name: &&String| specs.iter().any(|spec| spec.produces.contains(name));
    specs.iter().flat_map(|spec| &spec.consumes).filter(|name| !is_inner(name)).cloned().collect()
}

/// Each subtask must have the fields of its kind, and each group a valid plan.
pub(super) fn validate(specs: &[SubtaskSpec]) -> Result<(), Notice> {
    for spec in specs {
        let invalid = |fault: &str| Notice::new("invalid_plan", format!("subtask `{}` {fault}", spec.id));
        match spec.kind {
            kind if spec.script.is_some() && kind != SubtaskKind::Compute => {
                return Err(invalid("has a `script`, so its `kind` must be `compute`"));
            }
            SubtaskKind::Group => {
                let outer = outer_names(&spec.subtasks);
                let mut inner = spec.subtasks.clone();
                inner.iter_mut().for_each(|own| own.consumes.retain(|name| !outer.contains(name)));
                Graph::of_specs(&inner).map_err(|error| invalid(&format!("is a group in which {error}")))?;
                validate(&spec.subtasks)?;
            }
            _ if !spec.subtasks.is_empty() => {
                return Err(invalid("has `subtasks`, so its `kind` must be `group`"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// `specs` under new ids and product names, with every reference among them following.
pub fn renamed(specs: &[SubtaskSpec], mut new_name: impl FnMut(&str) -> String) -> Vec<SubtaskSpec> {
    let (mut ids, mut products) = (HashMap::new(), HashMap::new());
    for spec in specs {
        ids.insert(spec.id.clone(), new_name(&spec.id));
        for name in &spec.produces {
            let new = if *name == spec.id { ids[name].clone() } else { new_name(name) };
            products.entry(name.clone()).or_insert(new);
        }
    }
    let rename = |spec: &SubtaskSpec| SubtaskSpec {
        id: ids[&spec.id].clone(),
        produces: spec.produces.iter().map(|name| products[name].clone()).collect(),
        dependencies: spec.dependencies.iter().map(|id| ids.get(id).unwrap_or(id).clone()).collect(),
        target_gap: spec.target_gap.as_ref().map(|name| products.get(name).unwrap_or(name).clone()),
        ..following(spec, &products)
    };
    specs.iter().map(rename).collect()
}

fn following(spec: &SubtaskSpec, products: &HashMap<String, String>) -> SubtaskSpec {
    let new = |name: &String| products.get(name).unwrap_or(name).clone();
    let mut unshadowed = products.clone();
    unshadowed.retain(|name, _| spec.subtasks.iter().all(|inner| !inner.produces.contains(name)));
    let in_text =
        |text: &str| template::substitute(text, |name| products.get(name).map(|new| format!("{{{new}}}")));
    SubtaskSpec {
        description: in_text(&spec.description),
        query: spec.query.as_deref().map(in_text),
        consumes: spec.consumes.iter().map(new).collect(),
        for_each: spec.for_each.as_ref().map(new),
        subtasks: spec.subtasks.iter().map(|inner| following(inner, &unshadowed)).collect(),
        ..spec.clone()
    }
}

/// The copy of a `for_each` subtask for one item of `list`.
pub fn for_item(spec: &SubtaskSpec, list: &str, item: &str) -> SubtaskSpec {
    let mut copy = with_item(&SubtaskSpec { for_each: None, ..spec.clone() }, &[ITEM, list], item);
    if copy.description == spec.description {
        copy.description += &template::escape(&format!(" ({item})"));
    }
    copy
}

fn with_item(spec: &SubtaskSpec, names: &[&str], item: &str) -> SubtaskSpec {
    // An inner `for_each` has an item of its own.
    let names: Vec<&str> =
        names.iter().copied().filter(|name| *name != ITEM || spec.for_each.is_none()).collect();
    let in_text =
        |text: &str| template::substitute(text, |name| names.contains(&name).then(|| template::escape(item)));
    SubtaskSpec {
        description: in_text(&spec.description),
        query: spec.query.as_deref().map(in_text),
        consumes: spec.consumes.iter().filter(|name| *name != ITEM).cloned().collect(),
        subtasks: spec.subtasks.iter().map(|inner| with_item(inner, &names, item)).collect(),
        ..spec.clone()
    }
}

/// The items of a list that is written out in words.
pub fn items_in(text: &str) -> Vec<String> {
    let separator = [";", "\n", ", ", "、"].into_iter().find(|mark| text.contains(mark));
    let mut items: Vec<&str> = separator.map_or(vec![text], |mark| text.split(mark).collect());
    if let Some(last) = items.pop() {
        // After "A, B, and" the last item is whole, whatever it holds.
        match last.trim().strip_prefix("and ") {
            Some(whole) => items.push(whole),
            None if separator == Some(";") => items.push(last),
            None => items.extend(last.splitn(2, " and ")),
        }
    }
    items
        .iter()
        .map(|item| item.trim().trim_end_matches('.').to_owned())
        .filter(|item| !item.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::limits::Limits;
    use crate::plan::PlanInput;
    use crate::plan::Strategy;

    fn check(subtasks: Value) -> Result<(), String> {
        let plan: PlanInput =
            serde_json::from_value(json!({"subtasks": subtasks})).map_err(|error| error.to_string())?;
        plan.validate(Strategy::Auto, &Limits::default()).map_err(|error| error.message)
    }

    #[test]
    fn a_groups_plan_is_validated_like_any_other() {
        let group =
            |inner: Value| json!({"id": "g", "description": "x", "kind": "group", "subtasks": [inner]});
        let leaf = json!({"id": "a", "description": "x"});
        assert_eq!(check(json!([group(group(leaf.clone()))])), Ok(()));
        for (subtask, expected) in [
            (group(group(group(leaf.clone()))), "limit of 2 levels"),
            (group(json!({"id": "a", "description": "{a}"})), "cycle: a -> a"),
            (group(json!({"id": "a", "description": "{ghost}"})), "`ghost`, which nothing produces"),
            (group(json!({"id": "a", "description": "{item}"})), "`item`, which nothing produces"),
            (group(json!({"id": "a", "description": "x", "colour": 1})), "unknown field `colour`"),
            (json!({"id": "g", "description": "x", "kind": "group"}), "no subtasks"),
            (json!({"id": "g", "description": "x", "subtasks": [leaf]}), "must be `group`"),
            (json!({"id": "g", "description": "x", "script": "1"}), "must be `compute`"),
            (
                json!({"id": "g", "description": "{item}", "for_each": "ghost"}),
                "`ghost`, which nothing produces",
            ),
        ] {
            let error = check(json!([subtask])).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_list_in_words_is_split_at_its_strongest_mark() {
        assert_eq!(items_in("Ada, Bo and Cy."), ["Ada", "Bo", "Cy"]);
        assert_eq!(items_in("Ada, Bo, and Sand and Sea"), ["Ada", "Bo", "Sand and Sea"]);
        assert_eq!(items_in("Canton, Ohio; Sand and Sea"), ["Canton, Ohio", "Sand and Sea"]);
    }
}

//! Groups and `for_each` subtasks. When one is ready it adds its children to the same graph and waits for them.
//! When it is ready again, a group is checked against its goal and a `for_each` gathers its results.

use inquiro_evidence::{Finding, Label, Notice};
use inquiro_text::{shorten, unique_name};
use serde_json::{Value, json};

use super::schedule::unanswered;
use super::state::PublicResult;
use super::{Job, Subtask, SubtaskStatus};
use crate::plan::{SubtaskKind, SubtaskSpec, nesting};
use crate::step::as_text;

/// Lists within lists multiply, so there is also a limit on the whole.
const MAX_SUBTASKS: usize = 5000;

impl Subtask {
    pub(super) fn stands_for_others(&self) -> bool {
        self.spec.for_each.is_some() || self.spec.kind == SubtaskKind::Group
    }
}

impl Job {
    /// Not counting those that were added later to fill a child's gap.
    pub(super) fn children<'a>(&'a self, parent: &'a Subtask) -> impl Iterator<Item = &'a Subtask> {
        let later = if parent.run.is_expanded { &self.subtasks[..] } else { &[] };
        later
            .iter()
            .filter(|child| child.parent.as_ref() == Some(&parent.spec.id) && child.spec.target_gap.is_none())
    }

    pub(super) fn parent_of(&self, child: &Subtask) -> Option<&Subtask> {
        let id = child.parent.as_ref()?;
        self.subtasks.iter().find(|other| other.spec.id == *id)
    }

    /// Whether a `for_each` runs over this product, or it names the items of a list of objects.
    pub(super) fn is_list(&self, name: &str) -> bool {
        fn is_in<'a>(mut specs: impl Iterator<Item = &'a SubtaskSpec>, name: &str) -> bool {
            specs.any(|spec| spec.for_each.as_deref() == Some(name) || is_in(spec.subtasks.iter(), name))
        }
        self.plan.columns.contains_key(name) || is_in(self.subtasks.iter().map(|subtask| &subtask.spec), name)
    }

    pub(super) fn expand(&mut self, position: usize) -> Result<(), Notice> {
        let parent = self.subtasks[position].clone();
        let mut taken: Vec<String> = Vec::new();
        let mut fresh = |job: &Self, base: String| {
            let name = unique_name(&job.unused_name(&base), |name| {
                taken.iter().any(|own| own == name) || job.is_taken(name)
            });
            taken.push(name.clone());
            name
        };
        let children: Vec<(SubtaskSpec, Option<Value>)> = match &parent.spec.for_each {
            Some(list) => {
                let items = self.items_within_limit(list);
                let copy = |(number, item): (usize, Value)| {
                    let mut copy = nesting::for_item(&parent.spec, list, &as_text(&item));
                    copy.id = fresh(self, format!("{}.{number}", parent.spec.id));
                    let product = |name: &String| {
                        if *name == parent.spec.id {
                            copy.id.clone()
                        } else {
                            fresh(self, format!("{name}.{number}"))
                        }
                    };
                    copy.produces = parent.spec.produces.iter().map(product).collect();
                    (SubtaskSpec { target_gap: None, ..copy }, Some(item))
                };
                (1..).zip(items).map(copy).collect()
            }
            None => {
                // A placeholder can hold no other characters.
                let prefix =
                    parent.spec.id.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "_");
                let inner =
                    nesting::renamed(&parent.spec.subtasks, |name| fresh(self, format!("{prefix}.{name}")));
                inner.into_iter().map(|spec| (spec, parent.run.item.clone())).collect()
            }
        };
        if self.subtasks.len() + children.len() > MAX_SUBTASKS {
            let reason = Notice::new(
                "too_many_subtasks",
                format!("it would take the job past {MAX_SUBTASKS} subtasks"),
            );
            self.end_subtask(position, SubtaskStatus::Failed, Some(reason));
            return Ok(());
        }
        let public_items = parent.spec.for_each.as_ref().map(|list| self.public_items(list));
        let label = self.label_of(&parent);
        let ids: Vec<String> = children.iter().map(|(spec, _)| spec.id.clone()).collect();
        let earlier: Vec<String> = self.waits_for(position).into_iter().map(str::to_owned).collect();
        for (mut spec, item) in children {
            // So that each child's wave comes after all that its parent waited for.
            spec.dependencies.extend(
                earlier
                    .iter()
                    .filter(|id| !parent.spec.dependencies.contains(id) || parent.spec.for_each.is_none())
                    .cloned(),
            );
            let is_public_item = public_items.iter().zip(&item).all(|(public, item)| public.contains(item));
            let child = self.push_subtask(spec);
            // An edit may have begun a new iteration, and a parent waits for no child of a later one.
            child.iteration = parent.iteration;
            // A group's subtasks are labelled by what each consumes.
            child.label = if public_items.is_some() {
                label.max(Label::public_if(is_public_item))
            } else {
                parent.label
            };
            (child.parent, child.run.item, child.run.wrote_script) =
                (Some(parent.spec.id.clone()), item, parent.run.wrote_script);
        }
        let now = self.state.updated_at;
        let run = &mut self.subtask_mut(position).run;
        (run.is_expanded, run.started_at) = (true, Some(now));
        self.log("subtask.expanded", json!({"id": parent.spec.id, "subtasks": ids}));
        self.rebuild_graph()
    }

    fn items_within_limit(&mut self, list: &str) -> Vec<Value> {
        let mut items = self.items(list);
        if items.len() > self.settings.max_items {
            let (count, limit) = (items.len(), self.settings.max_items);
            let message = format!(
                "`{list}` has {count} items, and only the first {limit} were used, which is the limit."
            );
            self.note(Notice::new("too_many_items", message));
            items.truncate(limit);
        }
        items
    }

    /// A script's list as it is, or else the answers of all the findings for the product.
    pub(super) fn items(&self, list: &str) -> Vec<Value> {
        match self.product(list).and_then(|(producer, _)| producer.run.values.get(list)) {
            Some(Value::Array(items)) => return items.clone(),
            Some(Value::String(text)) => {
                return nesting::items_in(text).into_iter().map(Value::from).collect();
            }
            Some(other) => return vec![other.clone()],
            None => {}
        }
        items_of(self.findings_for(list).into_iter())
    }

    /// Each product becomes a list of every item with its value, which is null where none was found.
    pub(super) fn gather(&mut self, position: usize) {
        let parent = &self.subtasks[position];
        let mut gathered = Vec::new();
        for (column, name) in parent.spec.produces.iter().enumerate() {
            let results: Vec<(Value, Option<Value>)> = (self.children(parent))
                .map(|child| {
                    (
                        child.run.item.clone().unwrap_or_default(),
                        child.spec.produces.get(column).and_then(|own| self.value(own)),
                    )
                })
                .collect();
            if results.iter().any(|(_, value)| value.is_some()) {
                let line = |(item, value): &(Value, Option<Value>)| {
                    format!(
                        "{}: {}",
                        as_text(item),
                        value.as_ref().map_or("not found".into(), |value| shorten(&as_text(value), 200))
                    )
                };
                let text = results.iter().map(line).collect::<Vec<_>>().join("; ");
                let list =
                    results.into_iter().map(|(item, value)| json!({"item": item, "value": value})).collect();
                gathered.push((name.clone(), text, Value::Array(list)));
            }
        }
        let reason = match self.children(parent).next() {
            _ if !gathered.is_empty() => None,
            Some(_) => Some(unanswered()),
            None => Some(Notice::new("no_items", "the list that it runs over has no items")),
        };
        let is_public = self.children(parent).all(|child| {
            child.label.is_public()
                && child.spec.produces.iter().all(|name| self.label_of_product(name).is_public())
        });
        let run = &mut self.subtask_mut(position).run;
        for (name, text, list) in gathered {
            run.outputs.insert(name.clone(), text);
            run.values.insert(name, list);
        }
        run.public =
            is_public.then(|| PublicResult { outputs: run.outputs.clone(), ..PublicResult::default() });
        self.end_subtask(
            position,
            if reason.is_none() { SubtaskStatus::Done } else { SubtaskStatus::Unanswered },
            reason,
        );
    }
}

pub(super) fn items_of<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Value> {
    let answers: Vec<(&String, Label)> =
        findings.filter_map(|found| Some((found.answer.as_ref()?, found.label))).collect();
    let mut items: Vec<String> = Vec::new();
    for (answer, label) in &answers {
        // Where each finding gives one item, an "and" or a comma is part of that item's name.
        let is_alone = answers.iter().filter(|(_, other)| other == label).count() == 1;
        let is_listing = is_alone || answer.contains(';') || answer.matches(", ").count() > 1;
        for item in if is_listing { nesting::items_in(answer) } else { vec![(*answer).clone()] } {
            items.extend(items.iter().all(|known| !known.eq_ignore_ascii_case(&item)).then_some(item));
        }
    }
    items.into_iter().map(Value::from).collect()
}

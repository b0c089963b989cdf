//! What a subtask is given to work with. None of it depends on how far its neighbours have got.

use inquiro_evidence::{Finding, Label, independent_sources};
use inquiro_text::term_set;
use serde_json::Value;

use super::requirements::MIN_SOURCES;
use super::{Job, Subtask};
use crate::plan::{Strategy, SubtaskKind, nesting};
use crate::step::{Assignment, Input, Step, StepId, Work, as_text};

impl Job {
    /// A product as a script gets it.
    pub fn value(&self, name: &str) -> Option<Value> {
        let (producer, text) = self.product(name)?;
        Some(producer.run.values.get(name).cloned().unwrap_or(text.into()))
    }

    /// With the findings up to the label `sees`.
    pub(super) fn inputs(&self, subtask: &Subtask, sees: Label) -> Vec<Input> {
        let input = |name: &String| {
            let (producer, text) = self.product(name)?;
            let visible = self.findings_for(name).into_iter().filter(|finding| finding.label <= sees);
            let mut findings: Vec<Finding> = visible.cloned().collect();
            let (mut text, mut value) = (text.to_owned(), self.value(name)?);
            if producer.spec.for_each.is_none() && self.is_list(name) {
                let items = self.items(name);
                let own = subtask.run.item.as_ref().filter(|item| items.contains(item));
                let states_it = |finding: &Finding| {
                    own.is_none_or(|item| term_set(&as_text(item)).is_subset(&term_set(&finding.claim)))
                };
                if findings.iter().any(states_it) {
                    findings.retain(states_it);
                }
                value = own.cloned().unwrap_or(Value::Array(items));
                text = as_text(&value);
            } else if producer.spec.for_each.is_none() {
                findings.retain(|finding| finding.subtask == producer.spec.id);
                let label = self.label_of_product(name);
                findings
                    .sort_by_key(|finding| (finding.answer.as_ref() != Some(&text), finding.label != label));
                findings.truncate(1);
            }
            // Within a group, a script knows its siblings' products by the names that the group's plan gave them.
            let sibling = producer.parent.as_ref().filter(|_| {
                std::iter::successors(Some(subtask), |child| self.parent_of(child))
                    .any(|own| own.parent == producer.parent)
            });
            let short = sibling.and_then(|_| name.rsplit('.').next()).unwrap_or(name);
            Some(Input { name: short.to_owned(), text, value, findings })
        };
        let item =
            subtask.run.item.iter().filter(|_| subtask.spec.kind == SubtaskKind::Compute).map(|item| Input {
                name: nesting::ITEM.into(),
                text: as_text(item),
                value: item.clone(),
                findings: vec![],
            });
        subtask.spec.consumes.iter().filter_map(input).chain(item).collect()
    }

    pub(super) fn subtask_step(&self, position: usize) -> Step {
        let subtask = &self.subtasks[position];
        // A group's check reaches no source, so it may see all that its subtasks found.
        let label =
            self.label_of_step(StepId::Subtask(position)).filter(|_| subtask.spec.kind != SubtaskKind::Group);
        let mut assignment = Box::new(self.assignment(subtask, label.unwrap_or(Label::Private)));
        if label != Some(Label::Public) {
            assignment.checklist = self.checklist_for(position);
        }
        if !assignment.is_challenge {
            assignment.known.extend(subtask.verified_findings().cloned());
        }
        let work = match subtask.spec.kind {
            SubtaskKind::Research => Work::Research(assignment),
            SubtaskKind::Compute if subtask.spec.script.is_none() => Work::WriteScript(assignment),
            SubtaskKind::Compute => Work::Compute { assignment, is_written: subtask.run.wrote_script },
            SubtaskKind::Group => Work::Conclude(assignment),
        };
        self.step(StepId::Subtask(position), work)
    }

    pub(super) fn assignment(&self, subtask: &Subtask, sees: Label) -> Assignment {
        let (position, is_challenge) = (subtask.position, self.is_challenge(subtask));
        let target = subtask.spec.target_gap.as_deref();
        let mut known = self.known_to(subtask);
        known.retain(|finding| finding.label <= sees);
        let is_own = |name: &String| subtask.spec.produces.contains(name);
        // The work cannot reword the objective that judges it.
        let objective = self
            .plan
            .named_gaps
            .iter()
            .filter(|gap| subtask.spec.kind == SubtaskKind::Group && is_own(&gap.name));
        let question = self.question(position);
        let min_sources =
            subtask.spec.produces.iter().map(|name| self.sources_wanted(name)).max().unwrap_or(0);
        let earlier = self.subtasks.iter().filter(|other| {
            other.iteration < subtask.iteration
                && target.is_some_and(|name| {
                    self.builds_on_all(name) || other.spec.produces.iter().any(|own| own == name)
                })
        });
        let wants_other_sources = target == Some(MIN_SOURCES)
            || target.is_some() && independent_sources(known.iter()) < min_sources;
        let known_spans = known.iter().filter(|_| wants_other_sources).flat_map(|finding| &finding.spans);
        Assignment {
            spec: subtask.spec.clone(),
            wave: subtask.wave,
            question,
            objective: objective.map(|gap| (gap.name.clone(), gap.question.clone())).collect(),
            query: subtask.spec.query.as_deref().map(|query| self.fill(query)),
            inputs: self.inputs(subtask, sees),
            missing_inputs: self.missing_inputs(subtask),
            checklist: String::new(),
            is_link: !subtask.spec.consumes.is_empty()
                || self.subtasks.iter().any(|other| other.spec.consumes.iter().any(is_own)),
            subject: (self.plan.fields.iter().any(is_own) && self.asks_for_field(&subtask.spec)).then(|| {
                format!("{} {}", self.request.query, self.request.context.as_deref().unwrap_or_default())
            }),
            known_sources: known_spans.map(|span| span.source.hash.clone()).collect(),
            known,
            unknown: earlier
                .clone()
                .filter(|_| sees.is_private())
                .flat_map(|other| other.run.unknown.clone())
                .collect(),
            tried: earlier.flat_map(|other| self.queries_of(other, sees).to_vec()).collect(),
            min_sources,
            is_cell: self.fills_field(subtask)
                || subtask.spec.produces.iter().any(|name| self.is_in_grid(name)),
            is_field: self.fills_field(subtask),
            is_list: subtask.spec.produces.iter().any(|name| self.is_list(name)),
            items_wanted: self.items_wanted(subtask),
            is_challenge,
        }
    }

    /// Such a gap is what all the research so far has left open, and not what one subtask has.
    fn builds_on_all(&self, gap: &str) -> bool {
        gap == MIN_SOURCES || self.plan.named_gaps.iter().any(|named| named.name == gap)
    }

    pub(super) fn known_to(&self, subtask: &Subtask) -> Vec<Finding> {
        let earlier = || {
            self.subtasks
                .iter()
                .filter(|other| other.iteration < subtask.iteration)
                .flat_map(Subtask::verified_findings)
        };
        let findings: Vec<&Finding> = match subtask.spec.target_gap.as_deref() {
            _ if subtask.spec.kind == SubtaskKind::Group => {
                let own = self
                    .children(subtask)
                    .flat_map(|child| &child.spec.produces)
                    .flat_map(|name| self.findings_for(name));
                earlier().filter(|_| self.state.strategy == Strategy::Incremental).chain(own).collect()
            }
            _ if self.is_challenge(subtask) => {
                self.subtasks[..subtask.position].iter().flat_map(Subtask::verified_findings).collect()
            }
            Some(name) => {
                earlier().filter(|finding| self.builds_on_all(name) || name == finding.requirement).collect()
            }
            None => vec![],
        };
        findings.into_iter().cloned().collect()
    }
}

//! Which parts of a job are private. The label travels along Produces and Consumes.
//!
//! A subtask whose question is public takes two steps: it reads the web, and then the collections.
//! A subtask whose question is private reads only the collections.

use std::mem::take;

use inquiro_evidence::{Finding, Label};
use serde_json::Value;

use super::state::PublicResult;
use super::{Job, Subtask};
use crate::plan::{SubtaskKind, SubtaskSpec, template};
use crate::step::{CutShort, Research, StepId};

impl Job {
    /// The label of what a step is given. None in a job that need not keep anything from the web.
    pub(super) fn label_of_step(&self, id: StepId) -> Option<Label> {
        self.request.guards_private_text().then(|| match id {
            StepId::Plan if self.unread_thread().is_some() => Label::Private,
            StepId::Plan | StepId::Review => Label::Public,
            StepId::Subtask(position) if self.subtasks[position].run.public.is_none() => {
                self.label_of(&self.subtasks[position])
            }
            _ => Label::Private,
        })
    }

    /// That of its question and its inputs. A child of a `for_each` has only its own item of the list.
    pub(super) fn label_of(&self, subtask: &Subtask) -> Label {
        let is_seen = |name: &&String| {
            let is_named = |text: &String| template::names(text).any(|named| named == *name);
            let spec = &subtask.spec;
            let is_seen_by_item =
                spec.for_each.as_ref() == Some(name) || self.is_list_of_own_item(subtask, name);
            // In a `for_each`, the list's name in the description stands for one item.
            let is_filled_in_whole =
                is_named(&spec.description) && spec.for_each.is_none() || spec.query.iter().any(is_named);
            !is_seen_by_item || is_filled_in_whole
        };
        let inputs = subtask.spec.consumes.iter().filter(is_seen);
        inputs.map(|name| self.label_of_product(name)).fold(subtask.label, Label::max)
    }

    fn is_list_of_own_item(&self, subtask: &Subtask, name: &str) -> bool {
        let Some(item) = &subtask.run.item else { return false };
        self.product(name).is_some_and(|(producer, _)| producer.spec.for_each.is_none())
            && self.is_list(name)
            && self.items(name).contains(item)
    }

    /// A value is public when the web alone gave it. One that was not found holds nothing.
    pub(super) fn label_of_product(&self, name: &str) -> Label {
        let Some((producer, value)) = self.product(name) else { return Label::Public };
        let on_web = producer.run.public.as_ref().and_then(|public| public.outputs.get(name));
        let has_private_items =
            || self.is_list(name) && self.findings_for(name).iter().any(|found| found.label.is_private());
        Label::public_if(on_web.is_some_and(|public| public == value) && !has_private_items())
    }

    /// The items of a list that the web alone gave.
    pub(super) fn public_items(&self, list: &str) -> Vec<Value> {
        let is_computed =
            self.product(list).is_some_and(|(producer, _)| producer.run.values.contains_key(list));
        match self.label_of_product(list) {
            Label::Public => self.items(list),
            Label::Private if is_computed => vec![],
            Label::Private => super::expansion::items_of(
                self.findings_for(list).into_iter().filter(|f| f.label.is_public()),
            ),
        }
    }

    /// That of the draft, and of what is made from it.
    pub(super) fn label_of_draft(&self) -> Label {
        let own = Label::public_if(self.request.private_context.is_none());
        self.verified_findings().map(|finding| finding.label).fold(own, Label::max)
    }

    /// A subtask's question as a planner may see it, with names in the place of private values.
    pub(super) fn question_for_planner(&self, subtask: &Subtask) -> Option<String> {
        if !self.request.guards_private_text() {
            return Some(self.question(subtask.position));
        }
        let hide = |name: &str| self.label_of_product(name).is_private().then(|| format!("{{{{{name}}}}}"));
        subtask.label.is_public().then(|| self.fill(&template::substitute(&subtask.spec.description, hide)))
    }

    pub(super) fn answer_for_planner(&self, subtask: &Subtask) -> Option<String> {
        let (name, value) =
            subtask.spec.produces.iter().find_map(|name| subtask.run.outputs.get_key_value(name))?;
        let on_web = subtask.run.public.as_ref().and_then(|public| public.outputs.get(name));
        Some(match () {
            () if !self.request.guards_private_text() || on_web == Some(value) => value.clone(),
            () if self.attempts(name).any(Subtask::is_planned) => {
                format!("kept private; write {{{name}}} for it")
            }
            () => "kept private".into(),
        })
    }

    /// Makes a step that names a private value, as `answer_for_planner` showed it, consume that value.
    pub(super) fn link_private_values(&self, specs: &mut [SubtaskSpec]) {
        let own: Vec<String> = specs.iter().flat_map(|spec| spec.produces.clone()).collect();
        let hidden = self
            .subtasks
            .iter()
            .filter(|subtask| subtask.is_planned())
            .flat_map(|subtask| &subtask.spec.produces);
        for name in hidden.filter(|name| self.request.guards_private_text() && !own.contains(name)) {
            let placeholder = format!("{{{name}}}");
            for spec in &mut *specs {
                spec.description = spec.description.replace(&template::escape(&placeholder), &placeholder);
                *spec = take(spec).completed();
            }
        }
    }

    /// Labels what a step found. None if the subtask goes on to the collections, and else all that it has found.
    pub(super) fn label_research(&mut self, position: usize, mut research: Research) -> Option<Research> {
        let Some(label) = self.label_of_step(StepId::Subtask(position)) else { return Some(research) };
        let subtask = &self.subtasks[position];
        let has_private_sources = self.request.sources().has_private();
        let saw_private_text = label.is_private()
            || match subtask.spec.kind {
                SubtaskKind::Research => false,
                SubtaskKind::Compute => has_private_sources && !research.queries.is_empty(),
                SubtaskKind::Group => self.known_to(subtask).iter().any(|known| known.label.is_private()),
            };
        let is_research = subtask.spec.kind == SubtaskKind::Research;
        research.findings.iter_mut().for_each(|found| found.label = Label::public_if(!saw_private_text));
        if saw_private_text {
            if is_research && subtask.run.public.is_none() && self.request.sources().searches_in_public() {
                let query = subtask.spec.query.as_ref().unwrap_or(&subtask.spec.description);
                research.withheld = vec![self.fill(query)];
            }
            return Some(self.after_public_result(position, research));
        }
        let failure = match &research.cut_short {
            Some(CutShort::Failed(failure)) => Some(failure.clone()),
            _ => None,
        };
        let subtask = self.subtask_mut(position);
        subtask.run.public = Some(PublicResult {
            outputs: research.outputs.iter().cloned().collect(),
            queries: research.queries.clone(),
            failure,
            obstacle: research.obstacle.clone(),
        });
        if !(is_research && has_private_sources) {
            return Some(research);
        }
        (subtask.findings, subtask.run.sources) = (research.findings, research.sources);
        None
    }

    /// Joins what the collections gave to what the web had. Where both have a value, the asker's own documents win,
    /// unless theirs is only a rule's guess from a passage that fits less well.
    fn after_public_result(&mut self, position: usize, mut private: Research) -> Research {
        let subtask = self.subtask_mut(position);
        let Some(public) = &mut subtask.run.public else { return private };
        if private.findings.iter().any(Finding::is_verified) {
            public.obstacle = None;
        }
        let is_weaker_guess = |name: &str, value: &String| {
            let own = private
                .findings
                .iter()
                .find(|found| found.answer.as_ref().is_none_or(|answer| answer == value));
            let on_web = || subtask.findings.iter().filter(|found| found.requirement == name);
            own.is_some_and(|own| own.is_answer_guessed && on_web().any(|found| found.weight > own.weight))
        };
        for (name, on_web) in &public.outputs {
            match private.outputs.iter_mut().find(|(own, _)| own == name) {
                Some((_, value)) if value.eq_ignore_ascii_case(on_web) => value.clone_from(on_web),
                Some((_, value)) if is_weaker_guess(name, value) => value.clone_from(on_web),
                Some(_) => {}
                None => private.outputs.push((name.clone(), on_web.clone())),
            }
        }
        let is_new = |found: &Finding| {
            subtask.findings.iter().all(|known| (&known.claim, &known.spans) != (&found.claim, &found.spans))
        };
        private.findings.retain(is_new);
        private.queries.retain(|query| !public.queries.contains(query));
        private.sources.retain(|source| !subtask.run.sources.contains(source));
        Research {
            findings: [take(&mut subtask.findings), private.findings].concat(),
            sources: [private.sources, take(&mut subtask.run.sources)].concat(),
            queries: [public.queries.clone(), private.queries].concat(),
            cut_short: public.failure.clone().map(CutShort::Failed).or(private.cut_short),
            obstacle: public.obstacle.clone().or(private.obstacle),
            ..private
        }
    }

    /// The searches that a step with this label may be told of.
    pub(super) fn queries_of<'a>(&self, subtask: &'a Subtask, label: Label) -> &'a [String] {
        match label.is_public() && self.request.guards_private_text() {
            true => subtask.run.public.as_ref().map_or(&[], |public| &public.queries),
            false => &subtask.run.queries,
        }
    }
}

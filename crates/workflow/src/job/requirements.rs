//! What a job must find, and how much of it the verified findings meet.

use std::cell::LazyCell;
use std::collections::HashSet;

use inquiro_evidence::{Code, Finding, Label, Notice, independent_sources, merged, without_repeats};
use inquiro_report::{Gap, Miss, Topic};
use inquiro_text::{capitalise, shorten, term_set};
use serde_json::Value;

use super::schedule::unanswered;
use super::{Job, Subtask, SubtaskStatus, challenge};
use crate::depth::Depth;
use crate::plan::{Strategy, SubtaskKind, template};
use crate::privacy;
use crate::step::as_text;

pub(super) const MIN_SOURCES: &str = "min_sources";

pub(super) struct Requirement {
    pub name: String,
    pub question: String,
    pub is_critical: bool,
    /// False for an optional gap that the evaluator named: it is pursued, but is no part of coverage.
    pub counts: bool,
    /// Why it is not met.
    pub shortfall: Option<Notice>,
    /// That of its question.
    pub label: Label,
}

impl Requirement {
    /// False when only an earlier gap or a limit keeps it open.
    pub fn is_root_cause(&self) -> bool {
        self.shortfall.as_ref().is_some_and(|reason| {
            !matches!(reason.known_code(), Some(Code::MissingInput | Code::LeftOut | Code::NotCalculated))
        })
    }

    pub fn gap(&self) -> Option<Gap> {
        let reason = self.shortfall.as_ref()?;
        let stop = if reason.message.ends_with(".”") { "" } else { "." };
        Some(Gap {
            code: reason.code.clone(),
            message: format!(
                "“{}” is open: {}{stop}",
                shorten(&self.question, 200),
                reason.message.trim_end_matches('.')
            ),
            requirement: self.name.clone(),
            critical: self.is_critical,
        })
    }
}

impl Job {
    pub(super) fn verified_findings(&self) -> impl Iterator<Item = &Finding> {
        self.subtasks.iter().flat_map(Subtask::verified_findings)
    }

    /// The share of verified findings that only repeat an earlier one.
    pub fn overlap(&self) -> f64 {
        let all = self.verified_findings().count();
        (all - without_repeats(self.verified_findings()).len()) as f64 / all.max(1) as f64
    }

    /// The verified findings without repeats, by the requirement that they serve, in plan order.
    pub(super) fn topics(&self) -> Vec<Topic> {
        let mut findings = merged(self.verified_findings());
        let mut topics = Vec::new();
        for subtask in &self.subtasks {
            // Every sub-goal may answer the objective, so its findings stay with the one that did.
            let is_own = |finding: &mut Finding| match self.request.strategy {
                Strategy::Incremental => finding.subtask == subtask.spec.id,
                _ => subtask.spec.produces.contains(&finding.requirement),
            };
            let own: Vec<Finding> = findings.extract_if(.., is_own).collect();
            let aspect = self.plan.grid.as_ref().and_then(|grid| grid.aspect_of(&subtask.spec.id));
            let heading = aspect.or(self.is_challenge(subtask).then_some(challenge::HEADING)).map(capitalise);
            if !own.is_empty() {
                topics.push(Topic { question: self.question(subtask.position), heading, findings: own });
            }
        }
        topics
    }

    pub(super) fn is_in_grid(&self, name: &str) -> bool {
        self.plan.grid.as_ref().is_some_and(|grid| grid.aspect_of(name).is_some())
    }

    /// How many independent sources the requirement `name` needs, where one is not enough.
    /// All that a job of one question finds rests on that one.
    pub(super) fn sources_wanted(&self, name: &str) -> usize {
        let is_critical = || {
            self.plan.must_answer.iter().any(|must| must == name)
                || self.state.strategy == Strategy::Direct && self.plan.challenge.as_deref() != Some(name)
                || self.subtasks.iter().any(|other| other.spec.consumes.iter().any(|input| input == name))
        };
        let is_researched = || self.attempts(name).all(|subtask| subtask.spec.kind == SubtaskKind::Research);
        if self.request.depth == Depth::Deep && is_researched() && is_critical() { 2 } else { 0 }
    }

    pub(super) fn requirements(&self) -> Vec<Requirement> {
        let consumed: HashSet<&String> =
            self.subtasks.iter().flat_map(|subtask| &subtask.spec.consumes).collect();
        let mut requirements = Vec::new();
        // A `for_each` is required item by item, and an incremental job only by its objective.
        let is_required = |subtask: &&Subtask| {
            subtask.spec.target_gap.is_none()
                && !self.is_challenge(subtask)
                && (subtask.spec.for_each.is_none() || self.children(subtask).next().is_none())
                && self.request.strategy != Strategy::Incremental
        };
        for subtask in self.subtasks.iter().filter(is_required) {
            for name in
                subtask.spec.produces.iter().filter(|name| self.plan.superseded.as_ref() != Some(name))
            {
                let question = subtask.spec.question_for(name, &self.question(subtask.position));
                let parent = self.parent_of(subtask);
                let mut served = parent.iter().flat_map(|parent| &parent.spec.produces).chain([name]);
                let is_critical =
                    served.any(|name| consumed.contains(name) || self.plan.must_answer.contains(name));
                let label = self.label_of(subtask);
                requirements
                    .push(Requirement { label, ..self.requirement(name, question, is_critical, true) });
            }
        }
        let named = self.plan.named_gaps.iter();
        requirements.extend(named.map(|gap| Requirement {
            label: gap.label,
            ..self.requirement(&gap.name, gap.question.clone(), gap.critical, gap.critical)
        }));
        requirements.extend(self.source_requirement());
        requirements.extend((1..).zip(self.left_out()).map(|(number, question)| Requirement {
            name: format!("left_out_{number}"),
            question,
            is_critical: false,
            counts: true,
            shortfall: Some(Notice::of(Code::LeftOut, "the plan had no room for it")),
            label: Label::Private,
        }));
        if requirements.iter().all(|requirement| requirement.shortfall.is_some()) {
            requirements.iter_mut().for_each(|requirement| requirement.is_critical |= requirement.counts);
        }
        requirements
    }

    /// What was asked and has no subtask: parts of the question, of a comparison, or of a list.
    fn left_out(&self) -> Vec<String> {
        let lists = self.subtasks.iter().filter(|subtask| subtask.run.is_expanded);
        let items = lists.filter_map(|parent| {
            let items = self.items(parent.spec.for_each.as_ref()?);
            let has_child =
                |item: &&Value| self.children(parent).any(|child| child.run.item.as_ref() == Some(*item));
            let rest: Vec<String> = items.iter().filter(|item| !has_child(item)).map(as_text).collect();
            let question = template::fill(&parent.spec.description, |_| Some("…"));
            (!rest.is_empty()).then(|| format!("{question} ({})", rest.join("; ")))
        });
        let compared = self.plan.grid.iter().flat_map(|grid| &grid.omitted);
        // A person may have added it since.
        let asked =
            LazyCell::new(|| Vec::from_iter(self.subtasks.iter().map(|own| term_set(&own.spec.description))));
        let is_unasked = |part: &&String| {
            let terms = term_set(part);
            !asked.iter().any(|own| terms.is_subset(own))
        };
        self.plan.left_out.iter().chain(compared).filter(is_unasked).cloned().chain(items).collect()
    }

    /// What is open, and each search that was kept from the web although the documents had an answer.
    pub(super) fn gaps(&self, requirements: &[Requirement]) -> Vec<Gap> {
        let mut gaps: Vec<Gap> = requirements.iter().filter_map(Requirement::gap).collect();
        for subtask in self.subtasks.iter().filter(|subtask| !subtask.run.withheld.is_empty()) {
            let requirement = subtask.spec.produces.first().unwrap_or(&subtask.spec.id).clone();
            let Notice { code, message } = privacy::withheld(&subtask.run.withheld);
            if !gaps.iter().any(|gap| gap.requirement == requirement && gap.code == code) {
                gaps.push(Gap {
                    code,
                    message: format!("{}.", capitalise(&message)),
                    requirement,
                    critical: false,
                });
            }
        }
        gaps
    }

    /// For each requirement that nothing answers, what was searched for and what came closest.
    pub(super) fn misses(&self, requirements: &[Requirement]) -> Vec<Miss<'_>> {
        let miss = |open: &Requirement| {
            let searched: Vec<String> =
                self.attempts(&open.name).flat_map(|own| own.run.queries.clone()).collect();
            let nearest = self.attempts(&open.name).next().map_or(&[][..], |first| &first.run.nearest);
            let is_missed =
                self.findings_for(&open.name).iter().all(|own| own.is_partial) && !searched.is_empty();
            is_missed.then(|| Miss {
                requirement: open.name.clone(),
                question: open.question.clone(),
                searched,
                nearest,
            })
        };
        requirements.iter().filter(|own| own.shortfall.is_some()).filter_map(miss).collect()
    }

    pub(super) fn open_questions(&self) -> Vec<String> {
        self.requirements()
            .into_iter()
            .filter(|open| open.shortfall.is_some())
            .map(|open| open.question)
            .collect()
    }

    /// The open questions, and what this round's researchers could not find although they found something.
    pub(super) fn still_open(&self) -> Vec<String> {
        let answered = self
            .subtasks
            .iter()
            .filter(|own| own.iteration == self.state.iteration && own.status == SubtaskStatus::Done);
        self.open_questions().into_iter().chain(answered.flat_map(|own| own.run.unknown.clone())).collect()
    }

    pub(super) fn attempts(&self, name: &str) -> impl DoubleEndedIterator<Item = &Subtask> {
        self.graph.producers(name).iter().map(|position| &self.subtasks[*position])
    }

    fn requirement(&self, name: &str, question: String, is_critical: bool, counts: bool) -> Requirement {
        let (partial, findings): (Vec<&Finding>, Vec<&Finding>) =
            self.findings_for(name).into_iter().partition(|own| own.is_partial);
        let (is_found, sources) = (!findings.is_empty(), independent_sources(findings.into_iter()));
        let wanted = self.sources_wanted(name);
        let shortfall = match self.attempts(name).next_back() {
            _ if is_found => (sources < wanted).then(|| too_few_sources(sources, wanted)),
            _ if !partial.is_empty() => Some(Notice::of(
                Code::NotCalculated,
                "the figures that it names are quoted, but without a model nothing is worked out from them",
            )),
            None => Some(Notice::new("not_researched", "it was not researched")),
            Some(last) => {
                // A later round that found nothing does not make what an earlier one found absent.
                let is_rejection = |reason: &&Notice| reason.known_code() == Some(Code::EvidenceRejected);
                let rejected =
                    self.attempts(name).filter_map(|own| own.run.reason.as_ref()).rfind(is_rejection);
                let own =
                    last.run.reason.as_ref().filter(|reason| reason.known_code() != Some(Code::Unanswered));
                own.or(rejected).cloned().or(Some(unanswered()))
            }
        };
        Requirement { name: name.to_owned(), question, is_critical, counts, shortfall, label: Label::Private }
    }

    fn source_requirement(&self) -> Option<Requirement> {
        let wanted = self.request.objective.min_sources as usize;
        let found = independent_sources(self.verified_findings());
        (wanted > 0).then(|| Requirement {
            name: MIN_SOURCES.into(),
            question: self.request.query.clone(),
            is_critical: true,
            counts: true,
            shortfall: (found < wanted).then(|| too_few_sources(found, wanted)),
            label: Label::Public,
        })
    }
}

fn too_few_sources(found: usize, wanted: usize) -> Notice {
    Notice::new("too_few_sources", format!("its evidence comes from {found} of the {wanted} sources wanted"))
}

//! The gap loop: evaluate a round, then add subtasks for what is still open.

use std::collections::HashSet;

use inquiro_evidence::{Label, Notice};
use inquiro_report::StopReason;
use inquiro_text::{TermSet, similarity, slug, term_set};
use serde_json::json;

use super::requirements::{MIN_SOURCES, Requirement};
use super::state::NamedGap;
use super::{Job, Run, Stage, Subtask, SubtaskStatus};
use crate::coverage::{self, Advice, Rule, Situation};
use crate::depth::Depth;
use crate::plan::wanted::needs_several_findings;
use crate::plan::{self, Priority, Strategy, SubtaskKind, SubtaskSpec, template};
use crate::step::{OpenGap, Step};

const MAX_GAP_SUBTASKS: usize = 3;
/// More gaps than subtasks are offered, since some will have no new query.
const MAX_GAPS_OFFERED: usize = 6;
const SAME_QUESTION: f64 = 0.7;
const SHORT_ANSWER_WORDS: usize = 150;

impl Job {
    pub(super) fn evaluate(&mut self, mut advice: Option<Advice>) -> Vec<Step> {
        if let Some(advice) = &mut advice {
            self.note_named_gaps(advice);
        }
        let requirements = self.requirements();
        let counted = || requirements.iter().filter(|requirement| requirement.counts);
        let met = counted().filter(|requirement| requirement.shortfall.is_none()).count();
        let (iteration, stop) = coverage::decide(Situation {
            iteration: self.state.iteration,
            max_iterations: self.request.max_iterations(),
            target: self.request.coverage_target(),
            evidence_coverage: met as f64 / counted().count().max(1) as f64,
            advice,
            gaps: self.gaps(&requirements),
            is_budget_spent: self.is_budget_spent(),
            is_finishing: self.state.is_finishing,
            is_learning: self.request.depth == Depth::Deep && self.has_learned(),
            synthesis_chars: self.wants_a_long_answer().then(|| self.draft.synthesis().chars().count()),
        });
        self.state.coverage = Some(iteration.coverage);
        let data = json!({
            "iteration": iteration.iteration,
            "coverage": iteration.coverage,
            "should_continue": iteration.should_continue,
            "rules": iteration.rules,
        });
        self.log("coverage.evaluated", data);
        self.changes.iterations.push(iteration.clone());
        self.iterations.push(iteration);
        let is_unanswered =
            || self.subtasks.first().is_some_and(|direct| direct.status != SubtaskStatus::Done);
        match stop {
            Some(reason) => self.stop(reason),
            None if self.request.strategy == Strategy::Incremental => self.enter(Stage::Planning),
            None if self.plan.may_escalate && self.state.iteration == 1 && is_unanswered() => {
                self.enter(Stage::Planning)
            }
            None => self.enter(Stage::FillingGaps),
        }
    }

    fn wants_a_long_answer(&self) -> bool {
        let spec = self.request.report_spec();
        ![Strategy::Direct, Strategy::Incremental].contains(&self.state.strategy)
            && self.request.output_schema.is_none()
            && spec
                .words
                .map_or_else(|| needs_several_findings(&spec.matter), |words| words > SHORT_ANSWER_WORDS)
    }

    /// Whether this round cites a passage that no earlier one did.
    fn has_learned(&self) -> bool {
        let cited = |is_new: bool| {
            let subtasks =
                self.subtasks.iter().filter(move |own| (own.iteration == self.state.iteration) == is_new);
            subtasks.flat_map(Subtask::verified_findings).flat_map(|finding| &finding.spans)
        };
        cited(true).any(|span| !cited(false).any(|earlier| earlier.overlaps(span)))
    }

    /// Keeps the gaps that are new, and drops from `advice` those that verified findings already answer.
    fn note_named_gaps(&mut self, advice: &mut Advice) {
        advice.gaps.sort_by_key(|gap| !gap.critical);
        advice.gaps.truncate(MAX_GAP_SUBTASKS);
        let may_reopen = advice.may_reopen;
        advice.gaps.retain(|gap| {
            let asked = term_set(&gap.question);
            // Two questions can differ in only the year, so a critical one is new if it adds a word.
            let is_same = |known: &str| {
                let known = term_set(known);
                similarity(&known, &asked) >= SAME_QUESTION && (!gap.critical || asked.is_subset(&known))
            };
            let same: Vec<Requirement> =
                self.requirements().into_iter().filter(|known| is_same(&known.question)).collect();
            if let Some(open) = same.iter().find(|known| known.shortfall.is_some()) {
                let named = self.plan.named_gaps.iter_mut().filter(|named| named.name == open.name);
                named.for_each(|named| named.critical |= gap.critical);
                self.changes.plan = true;
                return true;
            }
            let is_handed_back = !same.is_empty() || is_same(&self.request.query);
            let is_new = !asked.is_empty() && (!is_handed_back || gap.critical && may_reopen);
            if is_new {
                let name = self.unused_name(&format!("gap_{}", slug(&gap.question)));
                self.plan.named_gaps.push(NamedGap {
                    name,
                    question: gap.question.clone(),
                    critical: gap.critical,
                    label: self.label_of_draft(),
                });
                self.changes.plan = true;
            }
            is_new
        });
    }

    /// Root causes only: critical ones first, and among equals those that have had the fewest tries.
    fn open_root_causes(&self) -> Vec<Requirement> {
        let mut open: Vec<Requirement> =
            self.requirements().into_iter().filter(Requirement::is_root_cause).collect();
        // Another search mends neither a script nor an empty list, and a group is mended through its own subtasks.
        open.retain(|gap| {
            self.attempts(&gap.name).next().is_none_or(|first| {
                let are_children_done = self.children(first).all(|child| child.status == SubtaskStatus::Done);
                first.spec.kind != SubtaskKind::Compute && first.spec.for_each.is_none() && are_children_done
            })
        });
        open.sort_by_key(|gap| (!gap.is_critical, self.attempts(&gap.name).count()));
        open.truncate(MAX_GAPS_OFFERED);
        open
    }

    pub(super) fn gaps_to_fill(&self) -> Vec<OpenGap> {
        let describe = |gap: Requirement| OpenGap {
            tried: (self.subtasks.iter())
                .filter(|subtask| {
                    let asks_the_same = |query: &String| term_set(query) == term_set(&gap.question);
                    gap.name == MIN_SOURCES
                        || subtask.spec.produces.contains(&gap.name)
                        || self.queries_of(subtask, gap.label).iter().any(asks_the_same)
                })
                .flat_map(|subtask| self.queries_of(subtask, gap.label).to_vec())
                .collect(),
            unknown: (self.attempts(&gap.name))
                .filter(|_| gap.label.is_private() || !self.request.guards_private_text())
                .flat_map(|subtask| subtask.run.unknown.clone())
                .collect(),
            requirement: gap.name,
            question: gap.question,
        };
        self.open_root_causes().into_iter().map(describe).collect()
    }

    pub(super) fn add_gap_subtasks(&mut self, candidates: Vec<Vec<String>>) -> Result<Vec<Step>, Notice> {
        if self.state.is_finishing {
            return Ok(self.stop(StopReason::FinishedEarly));
        }
        if self.is_budget_spent() {
            return Ok(self.stop(StopReason::BudgetExhausted));
        }
        // Which search goes to the web must not depend on the private ones.
        let mut used = [Label::Public, Label::Private].map(|label| -> HashSet<TermSet> {
            let searched = self.subtasks.iter().flat_map(|subtask| self.queries_of(subtask, label));
            searched.map(|query| term_set(query)).chain([TermSet::new()]).collect()
        });
        let is_guarded = self.request.guards_private_text();
        let with_query = self.open_root_causes().into_iter().zip(candidates).filter_map(|(gap, queries)| {
            let used = &mut used[usize::from(gap.label.is_private() || !is_guarded)];
            queries.into_iter().find(|query| used.insert(term_set(query))).map(|query| (gap, query))
        });
        let chosen: Vec<(Requirement, String)> = with_query.take(MAX_GAP_SUBTASKS).collect();
        if chosen.is_empty() {
            let was_met = self.iterations.last().is_some_and(|last| last.rules.contains(&Rule::CoverageMet));
            return Ok(self.stop(if was_met { StopReason::CoverageMet } else { StopReason::NoNewQueries }));
        }
        self.state.iteration += 1;
        for (gap, query) in &chosen {
            let first =
                self.attempts(&gap.name).next().map(|first| (first.parent.clone(), first.run.item.clone()));
            let added = self.push_subtask(self.gap_subtask(gap, query));
            (added.parent, added.run.item) = first.unwrap_or_default();
            added.label = added.label.max(gap.label);
        }
        self.reopen_consumers(chosen.into_iter().map(|(gap, _)| gap.name).collect());
        self.publish_plan("plan.extended", "Gaps were open.")?;
        Ok(self.enter(Stage::Researching))
    }

    /// The same question under the same contract, with a new way in.
    fn gap_subtask(&self, gap: &Requirement, query: &str) -> SubtaskSpec {
        let contract = match self.attempts(&gap.name).next() {
            Some(first) => first.spec.clone(),
            None => plan::direct_subtask(&gap.question),
        };
        SubtaskSpec {
            id: self.unused_name(&format!("{}_round_{}", gap.name, self.state.iteration)),
            description: match contract.produces.len() {
                1 => contract.description.clone(),
                _ => template::escape(&gap.question),
            },
            produces: vec![gap.name.clone()],
            dependencies: vec![],
            kind: SubtaskKind::Research,
            subtasks: vec![],
            query: Some(template::escape(query)),
            target_gap: Some(gap.name.clone()),
            priority: Some(if gap.is_critical { Priority::Critical } else { Priority::Optional }),
            ..contract
        }
    }

    /// Runs again whatever had to do without a product that is now being retried, and the parents of those that are.
    fn reopen_consumers(&mut self, mut retried: HashSet<String>) {
        let iteration = self.state.iteration;
        let mut may_change: HashSet<String> =
            retried.iter().filter(|name| self.product(name).is_none()).cloned().collect();
        for position in self.graph.order().to_vec() {
            let subtask = &self.subtasks[position];
            let is_outdated = subtask.status.has_ended()
                && !subtask.run.is_expanded
                && subtask.spec.consumes.iter().any(|name| may_change.contains(name));
            let is_retried = |name: &String| retried.contains(name);
            let of_children = || self.children(subtask).flat_map(|child| &child.spec.produces);
            let gathers_again = subtask.status != SubtaskStatus::Done && of_children().any(is_retried)
                || of_children().any(|name| may_change.contains(name));
            if gathers_again || is_outdated {
                retried.extend(subtask.spec.produces.clone());
                may_change.extend(subtask.spec.produces.clone());
                let subtask = self.subtask_mut(position);
                let Run { item, is_expanded, wrote_script, usage, .. } = std::mem::take(&mut subtask.run);
                subtask.run = Run { item, is_expanded, wrote_script, usage, ..Run::default() };
                (subtask.status, subtask.iteration, subtask.findings) =
                    (SubtaskStatus::Pending, iteration, vec![]);
            }
        }
    }
}

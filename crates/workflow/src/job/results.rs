//! What the verified findings add up to, beyond their claims: conflicts, a conclusion, and a table.

use inquiro_evidence::Finding;
use inquiro_evidence::conflict::disagree;
use inquiro_report::{Disagreement, TableData};

use super::Job;
use crate::plan::Strategy;

impl Job {
    pub(super) fn findings_for(&self, name: &str) -> Vec<&Finding> {
        let mut findings = Vec::new();
        for subtask in self.attempts(name) {
            findings.extend(subtask.verified_findings().filter(|finding| finding.requirement == name));
            let column = subtask
                .spec
                .produces
                .iter()
                .position(|own| own == name)
                .filter(|_| subtask.spec.for_each.is_some());
            let items = self.children(subtask).filter_map(|child| child.spec.produces.get(column?));
            findings.extend(items.flat_map(|product| self.findings_for(product)));
        }
        findings
    }

    /// For each requirement, the findings that disagree with one of its others.
    pub(super) fn disagreements(&self) -> Vec<Disagreement<'_>> {
        let of_requirement = |requirement: super::requirements::Requirement| {
            let all = self.findings_for(&requirement.name);
            let is_disputed =
                |one: &&Finding| all.iter().any(|other| disagree(&requirement.question, one, other));
            let findings: Vec<&Finding> = all.iter().copied().filter(is_disputed).collect();
            (!findings.is_empty()).then_some(Disagreement {
                requirement: requirement.name,
                question: requirement.question,
                findings,
            })
        };
        self.requirements()
            .into_iter()
            .filter(|one| !self.is_list(&one.name))
            .filter_map(of_requirement)
            .collect()
    }

    /// The finding that a plan leads up to, when just one of its products feeds no other subtask.
    pub(super) fn conclusion(&self) -> Option<Finding> {
        let is_final = |name: &&String| {
            self.plan.superseded.as_ref() != Some(name)
                && self.subtasks.iter().all(|other| !other.spec.consumes.contains(name))
        };
        let planned = self
            .subtasks
            .iter()
            .filter(|subtask| subtask.spec.priority.is_none() && subtask.parent.is_none());
        let finals: Vec<&String> = match self.request.strategy {
            Strategy::Incremental => Vec::from_iter(self.plan.named_gaps.last().map(|query| &query.name)),
            _ => planned.flat_map(|subtask| &subtask.spec.produces).filter(is_final).collect(),
        };
        let [only] = finals[..] else { return None };
        let (_, value) = self.product(only)?;
        self.findings_for(only).into_iter().find(|finding| finding.answer.as_deref() == Some(value)).cloned()
    }

    /// A comparison or a list of objects always has a table. Another job that is asked for one gets each question's main finding.
    pub(super) fn table(&self, is_wanted: bool) -> Option<TableData<'_>> {
        self.verified_findings().next()?;
        if let Some(table) = self.table_of_items() {
            return Some(table);
        }
        if let Some(grid) = &self.plan.grid {
            let cells =
                |products: &Vec<String>| products.iter().map(|name| self.findings_for(name)).collect();
            let rows = grid.entities.iter().cloned().zip(grid.products.iter().map(cells)).collect();
            return Some(TableData { columns: grid.aspects.clone(), rows, is_comparison: true });
        }
        let row = |requirement: super::requirements::Requirement| {
            let all = self.findings_for(&requirement.name);
            let best = all.iter().copied().rev().max_by(|a, b| a.weight.total_cmp(&b.weight));
            let is_rival = |other: &&Finding| {
                !self.is_list(&requirement.name)
                    && best.is_some_and(|best| disagree(&requirement.question, best, other))
            };
            let shown = best.into_iter().chain(all.iter().copied().filter(is_rival));
            (inquiro_text::shorten(&requirement.question, 120), vec![shown.collect()])
        };
        let asked =
            || self.requirements().into_iter().filter(|one| self.attempts(&one.name).next().is_some());
        is_wanted.then(|| TableData {
            columns: vec!["Main finding".into()],
            rows: asked().map(row).collect(),
            is_comparison: false,
        })
    }
}

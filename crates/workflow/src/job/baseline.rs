//! A run of a schedule is compared with the run before it.

use inquiro_evidence::changes::Comparison;
use inquiro_evidence::{Finding, Span, without_repeats};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Inheritance, Job, Stage};
use crate::request::JobRequest;
use crate::schedule::Notify;
use crate::step::{Step, Work};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub schedule: String,
    pub notify: Notify,
    /// None for a first run.
    pub since: Option<Uuid>,
    findings: Vec<Finding>,
}

impl Baseline {
    /// A run that was asked something else is nothing to compare with.
    pub fn new(schedule: &str, notify: Notify, request: &JobRequest, earlier: Option<(Uuid, &Job)>) -> Self {
        let earlier = earlier.filter(|(_, Job { given, .. })| {
            (&given.query, &given.sources, &given.output_schema)
                == (&request.query, &request.sources, &request.output_schema)
        });
        let findings = earlier.into_iter().flat_map(|(_, job)| {
            job.comparable_findings()
                .into_iter()
                .chain(job.plan.comparison.iter().flat_map(|own| &own.carried))
        });
        Self {
            schedule: schedule.into(),
            notify,
            since: earlier.map(|(id, _)| id),
            findings: findings.cloned().collect(),
        }
    }
}

/// A script's record is made anew at each run.
fn quotes(finding: &Finding) -> impl Iterator<Item = &Span> {
    finding.spans.iter().filter(|span| !span.source.is_derivation)
}

/// Each finding, with whether any of its quotes is known not to stand. `standing` has an entry for each quote, in order.
fn with_news<'a>(findings: Vec<&'a Finding>, standing: &[Option<bool>]) -> Vec<(&'a Finding, bool)> {
    let mut standing = standing.iter();
    let marked = |finding: &'a Finding| {
        let own = Vec::from_iter(standing.by_ref().take(quotes(finding).count()));
        (finding, finding.is_derived() && own.is_empty() || own.contains(&&Some(false)))
    };
    findings.into_iter().map(marked).collect()
}

impl Job {
    pub fn baseline(&self) -> Option<&Baseline> {
        if let Inheritance::Run(baseline) = &self.inheritance { Some(baseline) } else { None }
    }

    fn comparable_findings(&self) -> Vec<&Finding> {
        without_repeats(self.verified_findings())
    }

    pub(super) fn awaits_comparison(&self) -> bool {
        self.plan.comparison.is_none() && self.baseline().is_some_and(|own| own.since.is_some())
    }

    fn earlier_findings(&self) -> Vec<&Finding> {
        self.baseline().into_iter().flat_map(|own| &own.findings).collect()
    }

    pub(super) fn look_up_quotes(&self) -> Work {
        let all = |findings: Vec<&Finding>| findings.into_iter().flat_map(quotes).cloned().collect();
        Work::Compare { earlier: all(self.earlier_findings()), current: all(self.comparable_findings()) }
    }

    pub(super) fn compare(
        &mut self,
        still_stand: &[Option<bool>],
        stood_before: &[Option<bool>],
    ) -> Vec<Step> {
        let earlier = with_news(self.earlier_findings(), still_stand);
        let comparison = Comparison::of(&earlier, &with_news(self.comparable_findings(), stood_before));
        (self.plan.comparison, self.changes.plan) = (Some(comparison), true);
        self.enter(Stage::Checking)
    }
}

//! A rerun takes over each result that researching again would give anyway.
//!
//! The store drops them all if a collection has changed since the earlier job.

use std::time::Duration;

use inquiro_evidence::{Code, Finding, Label, Notice, Span, digest};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::state::PublicResult;
use super::{BUILTIN, Inheritance, Job, Run, Subtask};
use crate::Timestamp;
use crate::plan::question::is_one_step;
use crate::plan::{SubtaskKind, SubtaskSpec};

/// A finished subtask of an earlier job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reusable {
    subtask: Subtask,
    /// The evidence of its inputs that its own findings cite.
    #[serde(default)]
    borrowed: Vec<Span>,
    /// When what it read on the web becomes too old.
    #[serde(default)]
    expires: Option<Timestamp>,
}

fn spans<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> impl Iterator<Item = &'a Span> {
    findings.into_iter().flat_map(|finding| &finding.spans)
}

impl Job {
    pub(super) fn reusable(&self, refresh: &[String], page_cache: Duration) -> Vec<Reusable> {
        let refreshed: Vec<&Subtask> =
            self.subtasks.iter().filter(|subtask| refresh.contains(&subtask.spec.id)).collect();
        // A later try for the same product goes with it.
        let is_refreshed = |subtask: &Subtask| {
            refreshed
                .iter()
                .any(|own| own.spec.produces.iter().any(|name| subtask.spec.produces.contains(name)))
        };
        let is_kept = |subtask: &&Subtask| {
            let reason = subtask.run.reason.as_ref().map(Notice::known_code);
            let ran_its_course = matches!(reason, None | Some(Some(Code::Unanswered | Code::PrivateQuery)))
                && subtask.run.public.as_ref().is_none_or(|public| public.failure.is_none());
            ran_its_course
                && !subtask.run.fingerprint.is_empty()
                && !std::iter::successors(Some(*subtask), |child| self.parent_of(child)).any(is_refreshed)
        };
        let reusable = |subtask: &Subtask| {
            let given = self.given_evidence(subtask);
            let sources = self.request.sources();
            let read_web =
                (sources.uses_web() || !sources.connectors().is_empty()) && !subtask.run.queries.is_empty();
            let since = subtask.run.researched_at.or(subtask.run.started_at).filter(|_| read_web);
            Reusable {
                subtask: subtask.clone(),
                borrowed: spans(&subtask.findings).filter(|span| given.contains(span)).cloned().collect(),
                expires: since.and_then(|since| since.checked_add(page_cache)),
            }
        };
        self.subtasks.iter().filter(is_kept).map(reusable).collect()
    }

    fn given_evidence(&self, subtask: &Subtask) -> Vec<Span> {
        spans(self.inputs(subtask, Label::Private).iter().flat_map(|input| &input.findings))
            .cloned()
            .collect()
    }

    /// The digest of all that a subtask's result depends on, but for the sources themselves.
    pub(super) fn fingerprint(&self, subtask: &Subtask) -> String {
        let (own, spec) = (self.assignment(subtask, Label::Private), &subtask.spec);
        // A child's names hold its place in a list, which may have moved.
        let has_own_names = subtask.parent.is_none() || spec.produces.len() > 1;
        let definition = SubtaskSpec {
            id: String::new(),
            produces: if has_own_names { spec.produces.clone() } else { vec![] },
            target_gap: spec.target_gap.clone().filter(|_| has_own_names),
            dependencies: vec![],
            priority: None,
            ..spec.clone()
        };
        let inputs: Vec<_> = own.inputs.iter().map(|input| (&input.name, &input.value)).collect();
        let known: Vec<_> = own.known.iter().map(|known| (&known.claim, &known.spans)).collect();
        let cited = (spec.kind == SubtaskKind::Compute).then(|| self.given_evidence(subtask));
        let label = self.request.guards_private_text().then(|| self.label_of(subtask));
        // Only `builtin` treats a link of a chain differently: it takes no hops, and accepts less from the encoders.
        let heeds_links =
            self.state.analyst == BUILTIN && (self.settings.has_encoders || !is_one_step(&own.question));
        let role = (own.min_sources, own.is_link && heeds_links, own.is_list, own.is_cell, own.is_challenge);
        let all = json!([definition, own.question, own.objective, inputs, known, cited, label, role]);
        digest(all.to_string())[..24].to_owned()
    }

    pub(super) fn reusable_for(&self, subtask: &Subtask) -> Option<&Subtask> {
        let is_candidate = |old: &&Reusable| {
            old.subtask.spec.description == subtask.spec.description
                && old.expires.is_none_or(|expires| self.state.updated_at < expires)
        };
        let Inheritance::Results(results) = &self.inheritance else { return None };
        let mut candidates = results.iter().filter(is_candidate).peekable();
        candidates.peek()?;
        let (fingerprint, given) = (self.fingerprint(subtask), self.given_evidence(subtask));
        let is_same = |old: &&Reusable| {
            old.subtask.run.fingerprint == fingerprint && old.borrowed.iter().all(|span| given.contains(span))
        };
        candidates.find(is_same).map(|old| &old.subtask)
    }

    pub(super) fn reuse(&mut self, position: usize, old: Subtask) {
        let subtask = self.subtask_mut(position);
        let own = subtask.spec.clone();
        let renamed = |name: String| {
            let at = old.spec.produces.iter().position(|old| *old == name);
            at.and_then(|at| own.produces.get(at)).cloned().unwrap_or(name)
        };
        subtask.findings = old.findings;
        for finding in &mut subtask.findings {
            (finding.subtask, finding.requirement) =
                (own.id.clone(), renamed(std::mem::take(&mut finding.requirement)));
        }
        let public = old.run.public.map(|public| PublicResult {
            outputs: public.outputs.into_iter().map(|(name, value)| (renamed(name), value)).collect(),
            ..public
        });
        subtask.run = Run {
            outputs: old.run.outputs.into_iter().map(|(name, value)| (renamed(name), value)).collect(),
            values: old.run.values.into_iter().map(|(name, value)| (renamed(name), value)).collect(),
            queries: old.run.queries,
            sources: old.run.sources,
            nearest: old.run.nearest,
            withheld: old.run.withheld,
            fingerprint: old.run.fingerprint,
            researched_at: old.run.researched_at.or(old.run.started_at),
            public,
            is_reused: true,
            ..std::mem::take(&mut subtask.run)
        };
        self.end_subtask(position, old.status, old.run.reason);
    }
}

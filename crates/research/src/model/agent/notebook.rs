//! The tools that record: calculations, and findings with their checks.

use inquiro_evidence::calc::{Calculation, calculate};
use inquiro_evidence::{Finding, Span, grounded_calculations};
use inquiro_text::shorten;
use inquiro_workflow::budget::Role;

use super::findings::{self, Grounds};
use super::output::Output;
use super::shown::Shown;
use super::tools::{Calc, Proposed};
use crate::derivation::derive;
use crate::model::ask::RoleContext;
use crate::model::verifier::{self, Statement};
use crate::{CallError, Inquiry};

/// In one call. It bounds the work that one reply can cause, and is no quota.
const MAX_FINDINGS: usize = 100;

pub(super) struct Notebook<'a> {
    role: &'a RoleContext<'a>,
    inquiry: &'a Inquiry<'a>,
    /// The questions whose figures and names a claim may use.
    asked: String,
    calculations: Vec<(Calculation, Vec<Span>)>,
    pub findings: Vec<Finding>,
    /// What has happened so far, in a line each, for a new transcript.
    pub notes: Vec<String>,
}

impl<'a> Notebook<'a> {
    pub fn new(role: &'a RoleContext<'a>, inquiry: &'a Inquiry<'a>) -> Self {
        let asked = match role.profile(Role::Researcher).needs_guidance {
            true => String::new(),
            false => format!("{}\n{}", inquiry.question, role.job.request.query),
        };
        Self { role, inquiry, asked, calculations: vec![], findings: vec![], notes: vec![] }
    }

    pub fn verified(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_verified())
    }

    fn grounded(&self, all: &[Calculation], spans: impl Iterator<Item = Span>) -> Vec<Calculation> {
        let spans: Vec<Span> = spans.chain(self.inquiry.input_spans().cloned()).collect();
        grounded_calculations(all, &spans, &format!("{}\n{}", self.inquiry.question, self.asked))
    }

    fn made(&self) -> Vec<Calculation> {
        self.calculations.iter().map(|(calculation, _)| calculation.clone()).collect()
    }

    pub async fn calc(&mut self, Calc { expression, sentences }: &Calc, shown: &Shown) -> Output {
        let calculation = match calculate(expression) {
            Ok(calculation) => calculation,
            Err(error) => return Output::error(format!("The calculation failed: {error}")),
        };
        let Some(spans) = shown.spans(sentences) else {
            return Output::error("It cites a sentence that does not exist.");
        };
        let earlier = self.calculations.iter().flat_map(|(_, spans)| spans);
        let all = [self.made(), vec![calculation.clone()]].concat();
        // With no sentences, it is checked against those of the finding that uses it.
        if !spans.is_empty() && !self.grounded(&all, earlier.chain(&spans).cloned()).contains(&calculation) {
            return Output::error(
                "It uses a number that is not in those sentences, the question or an earlier result.",
            );
        }
        let sum = format!("{} = {}", calculation.expression, calculation.value);
        self.role.port.log("calc", sum.clone()).await;
        self.calculations.push((calculation, spans));
        self.notes.push(format!("Calculated: {sum}"));
        Output::text(format!("Calculated: {sum}"))
    }

    /// Checks each proposed finding. The output is an error if any was refused.
    pub async fn note(&mut self, proposed: &[Proposed], shown: &Shown) -> Result<Output, CallError> {
        let (inquiry, profile) = (self.inquiry, self.role.profile(Role::Researcher));
        let derived = if proposed.is_empty() { None } else { self.derivation().await? };
        let grounds = Grounds {
            inquiry,
            shown,
            calculations: &self.calculations,
            derived,
            asked: &self.asked,
            is_guided: profile.needs_guidance,
        };
        let mut new: Vec<Finding> = Vec::new();
        for form in proposed.iter().filter(|form| !form.claim.trim().is_empty()).take(MAX_FINDINGS) {
            let finding = grounds.check(form);
            let quoted =
                profile.needs_guidance.then(|| findings::in_its_sources_words(&finding, inquiry)).flatten();
            for finding in [finding].into_iter().chain(quoted) {
                let is_same = |known: &Finding| {
                    (&known.claim, &known.spans, &known.calculations, &known.requirement)
                        == (&finding.claim, &finding.spans, &finding.calculations, &finding.requirement)
                };
                if !self.findings.iter().chain(&inquiry.assignment.known).chain(&new).any(is_same) {
                    new.push(finding);
                }
            }
        }
        // A model tends to pick one of two sources that disagree, so code puts the other forward.
        let own = new.len();
        let accepted: Vec<&Finding> =
            new.iter().filter(|own| own.is_verified() && !inquiry.assignment.is_list).collect();
        for rival in findings::rivals(&accepted, &inquiry.question, shown) {
            let mut cited = self.findings.iter().chain(&new).flat_map(|known| &known.spans);
            if !cited.any(|span| span.overlaps(&rival.spans[0])) {
                new.push(rival);
            }
        }
        // A cell or a rival reaches the reader as it stands. Any other finding is verified as the report words it.
        let is_due = |at: &usize| {
            new[*at].is_verified() && (profile.verifies_each || inquiry.assignment.is_cell || *at >= own)
        };
        let due: Vec<usize> = (0..new.len()).filter(is_due).collect();
        let statements: Vec<Statement> =
            due.iter().map(|at| Statement::finding(&new[*at], inquiry)).collect();
        let mut failure = None;
        for (at, verdict) in due.into_iter().zip(verifier::verify(self.role, &statements, "").await) {
            new[at].rejection = verdict.unwrap_or_else(|error| Err(failure.insert(error).notice())).err();
        }
        let output = self.keep(new, own).await;
        failure.map_or(Ok(output), Err)
    }

    /// Those after the model's `own` are code's, so their refusal is nothing that it could mend.
    async fn keep(&mut self, new: Vec<Finding>, own: usize) -> Output {
        let is_guided = self.role.profile(Role::Researcher).needs_guidance;
        let (mut lines, mut is_error) = (Vec::new(), false);
        for (at, finding) in new.into_iter().enumerate() {
            match &finding.rejection {
                None => {
                    self.role.port.log("note", finding.claim.clone()).await;
                    self.notes.push(format!("Already found: {}", finding.claim));
                    // A small model has to be told not to give it again.
                    let label = if is_guided { "Already found" } else { "Accepted" };
                    lines.push(format!("{label}: {}", shorten(&finding.claim, 120)));
                }
                Some(why) if at < own => {
                    is_error = true;
                    lines.push(format!("Rejected, because {}: {}", why.message, finding.claim));
                }
                Some(_) => {}
            }
            self.findings.push(finding);
        }
        Output {
            is_error,
            ..Output::text(if lines.is_empty() {
                "There was nothing new to note.".into()
            } else {
                lines.join("\n")
            })
        }
    }

    /// The record of the calculations that use only the figures of the question and of earlier steps.
    async fn derivation(&self) -> Result<Option<Span>, CallError> {
        let Inquiry { assignment, question, .. } = self.inquiry;
        let grounded = self.grounded(&self.made(), std::iter::empty());
        let sums: Vec<String> =
            grounded.iter().map(|sum| format!("{} = {}", sum.expression, sum.value)).collect();
        if sums.is_empty() {
            return Ok(None);
        }
        let result = format!("{} {}", shorten(question, 500), sums.join("; "));
        derive(&assignment.spec.id, "Calculated by code from the figures given.", &result, self.role.port)
            .await
            .map(Some)
    }
}

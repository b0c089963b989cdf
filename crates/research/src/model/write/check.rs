//! The last check of a report: code's, then the verifier's. What fails is mended once, then removed and listed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use futures::future::join_all;
use inquiro_evidence::Notice;
use inquiro_report::{Allowance, Draft, DraftClaim, Section};
use inquiro_text::figures::Stated;
use inquiro_text::{addresses, has_english_words, is_english, names, one_line, pattern, shorten, term_set};
use inquiro_workflow::budget::Role;
use inquiro_workflow::step::CheckedSection;
use regex::Regex;

use super::Writer;
use crate::model::verifier::{self, Statement};
use crate::{Call, CallError};

pub(super) const UNCHECKED: &str = "unchecked";
/// Short sections share a call, up to this many claims.
const CLAIMS_PER_CALL: usize = 20;

impl Writer<'_> {
    pub(super) async fn check(&self, mut draft: Draft) -> Draft {
        self.judge(&mut draft).await;
        if self.is_guided {
            withdraw_answer(&mut draft);
        }
        self.mend(&mut draft).await;
        self.judge(&mut draft).await;
        draft.remove_failed();
        // What the summary repeats may have gone since.
        let (shown, examples) = (cited_in_body(&draft), examples(&draft));
        for remark in draft.opening.claims_mut().filter(|claim| claim.spans.is_empty()) {
            self.check_by_code(remark, &shown, &examples);
        }
        draft.remove_failed();
        self.check_headings(&mut draft);
        draft
    }

    /// Gives a verdict to each claim that has none. In a report of several sections, each is shown as soon as it has them.
    pub(super) async fn judge(&self, draft: &mut Draft) {
        let report: String =
            draft.all_sections().map(|own| format!("{}\n{}\n", own.heading, own.text())).collect();
        let (examples, shown, last) = (examples(draft), cited_in_body(draft), draft.sections.len());
        let mut answer = Section::of("", Vec::from_iter(draft.answer.take()));
        let mut calls: Vec<(Vec<Statement>, Vec<_>)> = Vec::new();
        let all = draft.all_sections_mut().chain([&mut answer]).enumerate();
        for (at, section) in all.filter(|(_, own)| own.claims().any(|claim| claim.verdict.is_none())) {
            let (shown, is_answer) = (if at == 0 { shown.as_str() } else { "" }, at > last);
            let unjudged = section.claims_mut().filter(|claim| claim.verdict.is_none());
            let due = Vec::from_iter(
                unjudged.filter_map(|claim| self.statement(claim, is_answer, shown, &examples)),
            );
            match calls.last_mut() {
                Some((statements, sections))
                    if statements.len() + due.len() <= CLAIMS_PER_CALL || is_answer =>
                {
                    statements.extend(due);
                    sections.push((at, section));
                }
                _ => calls.push((due, vec![(at, section)])),
            }
        }
        let report = report.as_str();
        join_all(calls.into_iter().map(|(statements, mut sections)| async move {
            let claims = sections.iter_mut().flat_map(|(_, section)| section.claims_mut());
            let claims = Vec::from_iter(claims.filter(|claim| claim.verdict.is_none()));
            self.verify(&statements, claims, report).await;
            for (at, section) in sections {
                if last > 1 && at <= last {
                    self.show(at, section).await;
                }
            }
        }))
        .await;
        draft.answer = answer.claims().next().cloned();
    }

    /// Its tables and code wait for the whole report.
    async fn show(&self, position: usize, section: &Section) {
        let has_passed = |claim: &&DraftClaim| claim.verdict == Some(Ok(())) && !claim.is_code;
        let items = section.blocks.iter().filter(|block| !block.is_table()).flat_map(|block| &block.items);
        let text = |item: &Vec<DraftClaim>| {
            Vec::from_iter(item.iter().filter(has_passed).map(|claim| claim.text.as_str())).join(" ")
        };
        let paragraphs = Vec::from_iter(items.map(text).filter(|text| !text.is_empty()));
        let spans = section.claims().filter(has_passed).flat_map(|claim| &claim.spans);
        let sources = Vec::from_iter(BTreeSet::from_iter(spans.map(|span| span.source.title.clone())));
        let query = &self.role.job.request.query;
        let heading = plain_heading(&section.heading, &format!("{query}\n{}", paragraphs.join("\n")), query)
            .unwrap_or_default();
        if !paragraphs.is_empty() {
            let section = CheckedSection { position, heading, paragraphs, sources };
            let _ = self.role.port.call(Call::ShowSection(section)).await;
        }
    }

    /// Gives a verdict only to a claim that fails. One that cites nothing may repeat what is `shown`.
    fn check_by_code(&self, claim: &mut DraftClaim, shown: &str, examples: &str) {
        let (query, is_guided) = (&self.role.job.request.query, self.is_guided);
        let question = match is_guided {
            true => query.clone(),
            false => {
                // Models and sources worded these, so they lend no address.
                let lent = format!("{}\n{}", self.open_questions.join("\n"), self.quotes.source_names());
                format!("{query}\n{}", addresses::only_known(&lent, ""))
            }
        };
        let question = if claim.spans.is_empty() { format!("{question}\n{shown}") } else { question };
        let mut checked = claim.check(Allowance { question: &question, documents: "", is_guided });
        // Reading the sources' other passages for names takes long, and is seldom needed.
        if checked.is_err() && !is_guided {
            let mut documents = self.quotes.text_around(&claim.spans) + examples;
            if self.is_translated(claim, &documents) {
                documents += &claim.statement().replace(char::is_numeric, " ");
            }
            checked = claim.check(Allowance { question: &question, documents: &documents, is_guided });
        }
        claim.verdict = checked.err().map(Err);
    }

    /// Another language may capitalise every noun, so there the verifier alone judges names. One sentence can be too short
    /// to tell its language by.
    fn is_translated(&self, claim: &DraftClaim, sources: &str) -> bool {
        let request = &self.role.job.request;
        let names_english = |language: &String| language.to_lowercase().starts_with("en");
        let is_in_english =
            request.language.as_ref().map_or_else(|| is_english(&request.query), names_english);
        !is_in_english && !has_english_words(&claim.statement()) && is_english(sources)
    }

    /// What the verifier is to be asked, unless code has the verdict. The short answer is checked as a conclusion.
    fn statement(
        &self,
        claim: &mut DraftClaim,
        is_answer: bool,
        shown: &str,
        examples: &str,
    ) -> Option<Statement> {
        self.check_by_code(claim, shown, examples);
        if claim.verdict.is_none()
            && !is_answer
            && is_a_finding(claim)
            && self.role.profile(Role::Researcher).verifies_each
        {
            claim.verdict = Some(Ok(()));
        }
        if claim.verdict.is_some() {
            return None;
        }
        let mut statement = Statement::of(claim);
        if is_answer {
            statement.text = format!(
                "The answer to \"{}\" is: {}",
                shorten(&self.role.job.request.query, 500),
                statement.text
            );
            statement.is_conclusion = true;
            statement.answer = claim.all_calculations().is_empty().then(|| claim.text.clone());
        }
        Some(statement)
    }

    async fn verify(&self, statements: &[Statement], claims: Vec<&mut DraftClaim>, report: &str) {
        let report = if self.is_guided { "" } else { report };
        for (claim, verdict) in claims.into_iter().zip(verifier::verify(self.role, statements, report).await)
        {
            claim.verdict = Some(match verdict {
                // With no budget left, a finding stands on code's checks.
                Err(CallError::Halted(_)) if is_a_finding(claim) => Ok(()),
                Err(error) => {
                    Err(Notice::new(UNCHECKED, format!("it could not be checked: {}", error.notice())))
                }
                Ok(verdict) => verdict,
            });
        }
    }

    /// A heading cites nothing, so it may say only what was asked, and what stands under it.
    fn check_headings(&self, draft: &mut Draft) {
        let job = self.role.job;
        let planned =
            self.topics.iter().flat_map(|topic| [Some(&topic.question), topic.heading.as_ref()]).flatten();
        let given =
            Vec::from_iter(planned.chain(&job.report_spec.outline).chain([&job.request.query]).cloned())
                .join("\n");
        let known = |said: String| format!("{said}\n{given}\n{}", self.quotes.source_names());
        draft.title =
            plain_heading(&draft.title, &known(draft.synthesis()), &job.request.query).unwrap_or_default();
        for section in &mut draft.sections {
            section.heading = plain_heading(&section.heading, &known(section.text()), &job.request.query)
                .unwrap_or("Findings".into());
        }
    }
}

/// A small verifier passes a bare answer too easily, so an answer falls with the sentence that gave it.
fn withdraw_answer(draft: &mut Draft) {
    let Some(answer) = draft.answer.as_ref().filter(|own| own.fault().is_none()) else { return };
    let terms = term_set(&answer.text);
    let giving: Vec<&DraftClaim> =
        draft.claims().filter(|claim| terms.is_subset(&term_set(&claim.text))).collect();
    let fault = giving
        .first()
        .and_then(|first| first.fault())
        .filter(|_| giving.iter().all(|own| own.fault().is_some()))
        .cloned();
    if let Some((answer, fault)) = draft.answer.as_mut().zip(fault) {
        answer.verdict = Some(Err(fault));
    }
}

/// A sentence may speak of a name that the report's own example has made up.
fn examples(draft: &Draft) -> String {
    draft.claims().filter(|claim| claim.is_code).map(|code| format!("\n{}", code.text)).collect()
}

/// What a summary may repeat with no citation of its own.
fn cited_in_body(draft: &Draft) -> String {
    let cited =
        draft.sections.iter().flat_map(|section| section.claims()).filter(|claim| !claim.spans.is_empty());
    cited.map(|claim| claim.statement() + "\n").collect()
}

fn is_a_finding(claim: &DraftClaim) -> bool {
    claim.findings.iter().any(|own| own.claim == claim.text)
}

/// None if it has a figure or a name that is not `known`, or an address that is not the question's.
fn plain_heading(heading: &str, known: &str, question: &str) -> Option<String> {
    // In title case a capital marks no name, and small models write it whatever they are told.
    let is_title_case =
        heading.split(' ').filter(|word| word.len() > 4).all(|word| word.starts_with(char::is_uppercase));
    static ORDINAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\p{L}+ )?[0-9]{1,2}[.:)] "));
    let strangers = names::missing_from(heading.split_once(' ').map_or("", |(_, rest)| rest), known);
    let is_plain = Stated::for_remark(known).missing_from(&ORDINAL.replace(heading, "")).is_empty()
        && addresses::missing_from(heading, question).is_empty();
    (is_plain && (strangers.is_empty() || is_title_case)).then(|| {
        strangers.iter().fold(one_line(heading), |heading, word| heading.replace(word, &word.to_lowercase()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_may_be_numbered_but_brings_no_figure() {
        let stands = |heading| plain_heading(heading, "The hull dates from 1921.", "").is_some();
        assert_eq!(
            ["2. The hull", "Step 3: paint", "Built in 1921", "Built in 1850", "7 hulls"].map(stands),
            [true, true, true, false, false]
        );
    }
}

//! The passages that a writer may cite, each under a number.

use std::collections::{BTreeSet, HashMap};

use inquiro_evidence::{Finding, Span, calculations_for};
use inquiro_text::figures::Stated;
use inquiro_text::{one_line, shorten};

use crate::{DraftClaim, Topic};

pub struct Quotes<'a> {
    findings: Vec<&'a Finding>,
    /// Source by source, and in each source's own order.
    spans: Vec<&'a Span>,
    numbers: HashMap<(&'a str, usize, usize), usize>,
}

impl<'a> Quotes<'a> {
    pub fn of(topics: &'a [Topic]) -> Self {
        let findings: Vec<&Finding> = topics.iter().flat_map(|topic| &topic.findings).collect();
        let mut spans: Vec<&Span> = findings.iter().flat_map(|finding| &finding.spans).collect();
        let mut ranks = HashMap::new();
        for span in &spans {
            let next = ranks.len();
            ranks.entry(&span.source.hash).or_insert(next);
        }
        spans.sort_by_key(|span| (ranks[&span.source.hash], span.start, span.end));
        spans.dedup_by_key(|span| span.key());
        Self { findings, numbers: spans.iter().map(|span| span.key()).zip(1..).collect(), spans }
    }

    pub(crate) fn numbers<'b>(&self, spans: impl IntoIterator<Item = &'b Span>) -> BTreeSet<usize> {
        spans.into_iter().filter_map(|span| self.numbers.get(&span.key()).copied()).collect()
    }

    /// As a citation mark lists them.
    pub(crate) fn listed(&self, spans: &[Span]) -> String {
        Vec::from_iter(self.numbers(spans).iter().map(usize::to_string)).join(", ")
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Span> {
        self.spans.iter().copied()
    }

    /// For a prompt. A passage is one line, so that no source can write a line of its own.
    pub fn passages<'b>(&self, spans: impl IntoIterator<Item = &'b Span>) -> String {
        let (mut text, mut last) = (String::new(), None::<&Span>);
        for number in self.numbers(spans) {
            let span = self.spans[number - 1];
            let same_source = last.replace(span).filter(|last| last.source.hash == span.source.hash);
            if same_source.is_none() {
                text += &format!("\nSource: {}\n", span.source.describe());
            }
            if same_source.is_none_or(|last| last.section != span.section)
                && ![&span.source.title, ""].contains(&span.section.as_str())
            {
                text += &format!("Under “{}”\n", shorten(&span.section, 200));
            }
            text += &format!("[{number}] {}\n", one_line(&span.as_read()));
        }
        text
    }

    /// The passages of `topics`, and what the researchers made of them.
    pub fn evidence(&self, topics: &[Topic]) -> String {
        let findings = topics.iter().flat_map(|topic| &topic.findings);
        let mut text = format!("Passages:{}\nNotes:\n", self.passages(findings.flat_map(|own| &own.spans)));
        for topic in topics {
            text += &format!("On “{}”\n", shorten(&topic.question, 200));
            for Finding { claim, spans, .. } in &topic.findings {
                text += &format!("- {claim} [{}]\n", self.listed(spans));
            }
        }
        text
    }

    /// What the sources are called, which any sentence may say.
    pub fn source_names(&self) -> String {
        let sources = self.spans.chunk_by(|a, b| a.source.hash == b.source.hash);
        sources.map(|spans| spans[0].source.describe().replace('_', " ") + "\n").collect()
    }

    /// All that is known of the sources of `spans`, or of every source if there are none.
    pub fn text_around(&self, spans: &[Span]) -> String {
        let is_cited =
            |span: &Span| spans.is_empty() || spans.iter().any(|own| own.source.hash == span.source.hash);
        let findings = self.findings.iter().filter(|finding| finding.spans.iter().any(is_cited));
        findings
            .map(|own| format!("{}\n{}", own.claim, inquiro_evidence::evidence_text(&own.spans)))
            .collect()
    }

    /// Gives `claim` the passages of these numbers, and the calculations on them whose results it states.
    /// False if a number is no passage's.
    pub(crate) fn cite(&self, claim: &mut DraftClaim, numbers: &BTreeSet<usize>) -> bool {
        let span = |number: &usize| self.spans.get(number.checked_sub(1)?).copied().cloned();
        let Some(spans) = numbers.iter().map(span).collect() else { return false };
        claim.spans = spans;
        let mut of_cited = Vec::from_iter(
            self.findings.iter().map(|own| (self.numbers(&own.spans).intersection(numbers).count(), *own)),
        );
        of_cited.sort_by_key(|(shared, _)| *shared);
        let of_cited = of_cited.into_iter().filter(|(shared, _)| *shared > 0);
        let made = Vec::from_iter(
            of_cited.flat_map(|(_, own)| own.calculations.iter().map(move |sum| (sum.clone(), own))),
        );
        let stated = Stated::of(&inquiro_evidence::evidence_text(&claim.spans));
        let used = calculations_for(&claim.statement(), &claim.spans, &claim.own_calculations, &made);
        for (calculation, finding) in used {
            claim
                .calculations
                .extend((!claim.calculations.contains(calculation)).then(|| calculation.clone()));
            for operand in calculation.operands.iter().filter(|operand| !stated.has(**operand)) {
                let holder = finding.spans.iter().find(|span| Stated::of(&span.as_read()).has(*operand));
                claim.spans.extend(holder.filter(|span| !claim.spans.contains(span)).cloned());
            }
        }
        let cited = self.numbers(&claim.spans);
        let whole = self
            .findings
            .iter()
            .filter(|own| !own.spans.is_empty() && self.numbers(&own.spans).is_subset(&cited));
        claim.findings = whole.copied().cloned().collect();
        true
    }
}

//! The passages that a writer may cite, each under a number.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use inquiro_evidence::{Finding, Row, Span, calculations_for, evidence_text};
use inquiro_text::figures::Stated;
use inquiro_text::{one_line, shorten};

use crate::{DraftClaim, Topic};

const NEIGHBOURS: usize = 3;

pub struct Quotes<'a> {
    findings: Vec<&'a Finding>,
    /// Source by source, and in each source's own order. None lies within another.
    spans: Vec<&'a Span>,
    /// For each span that was given, the numbers of the passages that hold it.
    numbers: HashMap<(&'a str, usize, usize), Vec<usize>>,
}

impl<'a> Quotes<'a> {
    /// Those of the findings. Where the `context` has their words, its passages take their place.
    pub fn of(topics: &'a [Topic], context: &'a [Span]) -> Self {
        let findings: Vec<&Finding> = topics.iter().flat_map(|topic| &topic.findings).collect();
        let quoted: Vec<&Span> = findings.iter().flat_map(|finding| &finding.spans).collect();
        let mut ranks = HashMap::new();
        for span in quoted.iter().copied().chain(context) {
            let next = ranks.len();
            ranks.entry(&span.source.hash).or_insert(next);
        }
        let is_in_context = |span: &Span| {
            let parts = || context.iter().filter(|own| own.overlaps(span));
            parts().any(|own| own.start <= span.start) && parts().any(|own| own.end >= span.end)
        };
        let mut spans =
            Vec::from_iter(quoted.iter().copied().filter(|span| !is_in_context(span)).chain(context));
        spans.sort_by_key(|span| (ranks[&span.source.hash], span.start, Reverse(span.end)));
        spans.dedup_by(|span, earlier| span.source.hash == earlier.source.hash && span.end <= earlier.end);
        let holders = |span: &&'a Span| {
            let numbered =
                || (1..).zip(&spans).filter(|(_, own)| own.overlaps(span) || own.key() == span.key());
            let whole = numbered().find(|(_, own)| own.start <= span.start && span.end <= own.end);
            (span.key(), whole.map_or_else(|| numbered().map(|own| own.0).collect(), |own| vec![own.0]))
        };
        let mut numbers: HashMap<_, _> = quoted.iter().map(holders).collect();
        numbers.extend(spans.iter().zip(1..).map(|(span, number)| (span.key(), vec![number])));
        Self { findings, spans, numbers }
    }

    fn numbers<'b>(&self, spans: impl IntoIterator<Item = &'b Span>) -> BTreeSet<usize> {
        spans.into_iter().filter_map(|span| self.numbers.get(&span.key())).flatten().copied().collect()
    }

    /// As a citation mark lists them.
    pub(crate) fn listed(&self, spans: &[Span]) -> String {
        Vec::from_iter(self.numbers(spans).iter().map(usize::to_string)).join(", ")
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Span> {
        self.spans.iter().copied()
    }

    /// `spans` with their neighbours, and what the findings quote.
    pub fn near<'b>(&self, spans: impl IntoIterator<Item = &'b Span>) -> impl Iterator<Item = &'a Span> {
        let around = self
            .numbers(spans)
            .into_iter()
            .flat_map(|number| number.saturating_sub(NEIGHBOURS)..=number + NEIGHBOURS);
        let numbers = around.chain(self.numbers(self.findings.iter().flat_map(|own| &own.spans)));
        numbers.filter_map(|number| self.spans.get(number.checked_sub(1)?).copied())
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
            let caption = |span: &Span| {
                span.row.as_ref().map(|row| one_line(&row.caption)).filter(|own| !own.is_empty())
            };
            if let Some(own) = caption(span).filter(|own| same_source.and_then(caption).as_ref() != Some(own))
            {
                text += &format!("Table: {own}\n");
            }
            let row =
                span.row.as_ref().map(|row| Row { caption: String::new(), cells: row.cells.clone() }.text());
            text += &format!("[{number}] {}\n", one_line(&row.unwrap_or_else(|| span.as_read())));
        }
        text
    }

    /// The passages of `topics` and of `context`, and what the researchers made of them.
    pub fn evidence(&self, topics: &[Topic], context: &[Span]) -> String {
        let findings = topics.iter().flat_map(|topic| &topic.findings);
        let mut text = format!(
            "Passages:{}\nNotes:\n",
            self.passages(findings.flat_map(|own| &own.spans).chain(context))
        );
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
        let passages =
            self.all().filter(|span| is_cited(span)).map(|span| evidence_text(std::slice::from_ref(span)));
        findings.map(|own| format!("{}\n", own.claim)).chain(passages).collect()
    }

    /// Gives `claim` the passages of these numbers, and the calculations on them whose results it states.
    /// False if a number is no passage's.
    pub(crate) fn cite(&self, claim: &mut DraftClaim, numbers: &BTreeSet<usize>) -> bool {
        let span = |number: &usize| self.spans.get(number.checked_sub(1)?).copied().cloned();
        let Some(spans) = numbers.iter().map(span).collect() else { return false };
        (claim.spans, claim.is_marked_by_writer) = (spans, true);
        let mut of_cited = Vec::from_iter(
            self.findings.iter().map(|own| (self.numbers(&own.spans).intersection(numbers).count(), *own)),
        );
        of_cited.sort_by_key(|(shared, _)| *shared);
        let of_cited = of_cited.into_iter().filter(|(shared, _)| *shared > 0);
        let made = Vec::from_iter(
            of_cited.flat_map(|(_, own)| own.calculations.iter().map(move |sum| (sum.clone(), own))),
        );
        let stated = Stated::of(&evidence_text(&claim.spans));
        let used = calculations_for(&claim.statement(), &claim.spans, &claim.own_calculations, &made);
        for (calculation, finding) in used {
            claim
                .calculations
                .extend((!claim.calculations.contains(calculation)).then(|| calculation.clone()));
            for operand in calculation.operands.iter().filter(|operand| !stated.has(**operand)) {
                let mut own = self.numbers(&finding.spans).into_iter().map(|number| self.spans[number - 1]);
                let holder = own.find(|span| Stated::of(&span.as_read()).has(*operand));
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

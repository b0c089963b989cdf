//! A sentence or a cell of a draft, with its evidence and all that code can check of it.

use inquiro_evidence::calc::Calculation;
use inquiro_evidence::measure::{self, Measure};
use inquiro_evidence::{Code, Finding, Given, Notice, Span, evidence_text};
use inquiro_text::{TermSet, addresses, count_words, names, term_set};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_CITATIONS: usize = 3;
const MAX_CELL_WORDS: usize = 30;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ClaimKind {
    #[default]
    Fact,
    Inference,
    Estimate,
    Judgement,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DraftClaim {
    pub text: String,
    /// The start of `text` that is bold.
    pub lead: String,
    /// For a cell, the labels of its row and column.
    pub labels: Option<String>,
    /// It is an example, whose names and numbers are the writer's to choose.
    pub is_code: bool,
    pub kind: ClaimKind,
    pub spans: Vec<Span>,
    /// Its writer chose those spans one by one.
    pub is_marked_by_writer: bool,
    /// The findings whose evidence it cites whole.
    pub findings: Vec<Finding>,
    /// Those of the research, which have been checked.
    pub calculations: Vec<Calculation>,
    pub own_calculations: Vec<Calculation>,
    /// What an estimate takes for granted, or the figures that a writer chooses for advice or an example.
    pub assumptions: String,
    /// None until it has been checked.
    #[serde(skip)]
    pub verdict: Option<Result<(), Notice>>,
}

/// What a claim may take from elsewhere than its evidence.
#[derive(Clone, Copy, Default)]
pub struct Allowance<'a> {
    /// Figures and names.
    pub question: &'a str,
    /// Names alone.
    pub documents: &'a str,
    /// A small model wrote it. Then every claim must cite, only an estimate may take from the question, and a fact
    /// gets back what its figures lost of their meaning.
    pub is_guided: bool,
}

impl DraftClaim {
    /// A claim in the words of a finding.
    pub fn of(finding: &Finding) -> Self {
        let kind = if finding.is_derived() { ClaimKind::Inference } else { ClaimKind::Fact };
        Self::citing(finding.claim.clone(), kind, vec![finding.clone()])
    }

    pub fn citing(text: String, kind: ClaimKind, findings: Vec<Finding>) -> Self {
        let (mut spans, mut calculations) = (Vec::new(), Vec::new());
        for finding in &findings {
            add_new(&mut spans, &finding.spans);
            add_new(&mut calculations, &finding.calculations);
        }
        Self { text, kind, spans, calculations, findings, ..Self::default() }
    }

    /// An inference from all that `premises` rest on. If that is nothing, it is the writer's own.
    pub fn concluding(text: String, premises: &[&Self]) -> Self {
        let mut claim = Self { text, kind: ClaimKind::Inference, ..Self::default() };
        for premise in premises {
            add_new(&mut claim.spans, &premise.spans);
            add_new(&mut claim.findings, &premise.findings);
            add_new(&mut claim.calculations, &premise.all_calculations());
        }
        Self { kind: if claim.spans.is_empty() { ClaimKind::Judgement } else { claim.kind }, ..claim }
    }

    /// What it says to someone who does not see where it stands.
    pub fn statement(&self) -> String {
        match &self.labels {
            _ if self.is_code => format!("Example: `{}`", inquiro_text::one_line(&self.text)),
            Some(labels) => format!("{labels}: {}", self.text),
            None => self.text.clone(),
        }
    }

    pub fn is_sentence(&self) -> bool {
        self.labels.is_none() && !self.is_code
    }

    /// The spans that are marked in the text: those that between them have most of its words and figures.
    pub fn citations(&self) -> Vec<&Span> {
        if self.spans.len() <= MAX_CITATIONS {
            return self.spans.iter().collect();
        }
        let sums: String = self.all_calculations().iter().map(|own| format!(" {}", own.expression)).collect();
        let terms = |text: String| term_set(&text.replace(',', ""));
        let mut wanted = terms(self.statement() + &sums);
        let mut rest: Vec<(&Span, TermSet)> =
            self.spans.iter().map(|span| (span, terms(span.as_read()))).collect();
        let mut take_best = || {
            let best = (0..rest.len()).rev().max_by_key(|at| rest[*at].1.intersection(&wanted).count())?;
            let (span, terms) = rest.remove(best);
            wanted.retain(|term| !terms.contains(term));
            Some(span)
        };
        std::iter::from_fn(&mut take_best).take(MAX_CITATIONS).collect()
    }

    /// What a reader must know before relying on it.
    pub fn caveat(&self) -> Option<Notice> {
        let lapsed = self.spans.iter().find_map(|span| span.source.status.as_ref());
        let lapsed =
            lapsed.map(|status| Notice::new("lapsed_source", format!("from a document that is {status}")));
        // Prose sets periods and definitions side by side on purpose, and names them.
        let is_flagged = !self.is_marked_by_writer || mixes_currencies(self.findings.iter());
        match (lapsed, measure::caveat(&self.findings).filter(|_| is_flagged)) {
            (Some(one), Some(other)) => Some(Notice::new(&one.code, format!("{one}; {other}"))),
            (one, other) => one.or(other),
        }
    }

    pub fn all_calculations(&self) -> Vec<Calculation> {
        [&self.calculations[..], &self.own_calculations].concat()
    }

    pub fn fault(&self) -> Option<&Notice> {
        self.verdict.as_ref()?.as_ref().err()
    }

    /// All that code can check.
    pub fn check(&mut self, Allowance { question, documents, is_guided }: Allowance) -> Result<(), Notice> {
        if self.labels.is_some()
            && count_words(&self.text) > MAX_CELL_WORDS * (1 + usize::from(!self.text.is_ascii()))
        {
            return Err(Notice::new("long_cell", "it is too long for a cell"));
        }
        if self.is_code {
            return inquiro_evidence::check_addresses(&self.text, &self.spans, question);
        }
        self.check_assumptions(&format!("{question}\n{documents}"))?;
        let (given, calculations) = (format!("{question}\n{}", self.assumptions), self.all_calculations());
        if self.spans.is_empty() && self.kind == ClaimKind::Judgement && !is_guided {
            return inquiro_evidence::check_uncited(
                &self.statement(),
                Given { question: &given, documents, findings: "" },
            );
        }
        self.check_calculations(&calculations, &given)?;
        let found: String = self.findings.iter().map(|finding| format!("{}\n", finding.claim)).collect();
        let found = format!("{found}{}", self.assumptions);
        let question = if self.kind == ClaimKind::Estimate || !is_guided { &given } else { "" };
        let given = Given { question, findings: &found, documents };
        inquiro_evidence::check_claim(&self.statement(), &self.spans, &calculations, given)?;
        let same = self.findings.iter().find(|finding| finding.claim == self.text);
        if is_guided && self.kind == ClaimKind::Fact && same.is_none() {
            self.text = measure::qualify(&self.text, &self.spans);
        }
        // Only the operands of arithmetic may take more citations than are marked.
        if self.spans.len() > MAX_CITATIONS && self.is_marked_by_writer && calculations.is_empty() {
            return Err(Notice::new("too_many_citations", "it cites more than three passages"));
        }
        if same.is_some() || self.kind == ClaimKind::Fact {
            let is_derived = self.spans.iter().any(|span| span.source.is_derivation);
            self.kind = if is_derived { ClaimKind::Inference } else { ClaimKind::Fact };
        }
        Ok(())
    }

    fn check_assumptions(&self, question: &str) -> Result<(), Notice> {
        if self.assumptions.is_empty() {
            let none = || Notice::new("no_assumptions", "it is an estimate that names no assumption");
            return if self.kind == ClaimKind::Estimate { Err(none()) } else { Ok(()) };
        }
        let known = format!("{question}\n{}", evidence_text(&self.spans));
        let mut strangers = names::missing_from(&format!("if {}", self.assumptions), &known);
        strangers.extend(addresses::missing_from(&self.assumptions, &known).into_iter().map(Into::into));
        match strangers.is_empty() {
            true => Ok(()),
            false => Err(Notice::of(
                Code::UnsupportedName,
                format!("its evidence does not state {}", strangers.join(", ")),
            )),
        }
    }

    fn check_calculations(&self, all: &[Calculation], given: &str) -> Result<(), Notice> {
        if self.own_calculations.is_empty() {
            return Ok(());
        }
        let grounded = inquiro_evidence::grounded_calculations(all, &self.spans, given);
        if !self.own_calculations.iter().all(|own| grounded.contains(own)) {
            return Err(Notice::of(
                Code::UnsupportedFigure,
                "it calculates with a number that its evidence lacks",
            ));
        }
        if self.kind != ClaimKind::Estimate
            && self.own_calculations.iter().any(|own| self.adds_currencies(own))
        {
            return Err(Notice::new("not_comparable", "it calculates with amounts in different currencies"));
        }
        Ok(())
    }

    fn adds_currencies(&self, calculation: &Calculation) -> bool {
        let is_operand = |finding: &&Finding| {
            let stated = inquiro_text::figures::Stated::of(finding.answer.as_ref().unwrap_or(&finding.claim));
            calculation.operands.iter().any(|operand| stated.has(*operand))
        };
        mixes_currencies(self.findings.iter().filter(is_operand))
    }
}

fn mixes_currencies<'a>(findings: impl Iterator<Item = &'a Finding>) -> bool {
    let measures: Vec<Measure> = findings.filter_map(Measure::of).collect();
    measures.iter().any(|one| measures.iter().any(|other| one.mixes_currency_with(other)))
}

fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        list.extend((!list.contains(item)).then(|| item.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::finding;
    use inquiro_evidence::calc::calculate;

    fn conclusion(kind: ClaimKind, text: &str, expression: &str, assumptions: &str) -> Result<(), String> {
        let findings =
            ["Alder sold €120 million.", "Birch sold €150 million.", "Cedar sold $90 million."].map(finding);
        let mut claim = DraftClaim {
            own_calculations: Vec::from_iter(calculate(expression)),
            assumptions: assumptions.into(),
            ..DraftClaim::citing(text.into(), kind, findings.into())
        };
        claim.check(Allowance { is_guided: true, ..Allowance::default() }).map_err(|reason| reason.code)
    }

    #[test]
    fn a_conclusion_calculates_only_with_cited_or_declared_numbers() {
        use ClaimKind::*;
        assert_eq!(conclusion(Inference, "Birch sold €30 million more.", "150 - 120", ""), Ok(()));
        assert_eq!(conclusion(Estimate, "Alder reaches €126 million.", "120 * 1.05", "growth of 5%"), Ok(()));
        for (kind, text, expression, assumptions, code) in [
            (Inference, "Birch sold 31 more.", "150 - 120", "", "unsupported_figure"),
            (Inference, "Alder reaches 126.", "120 * 1.05", "", "unsupported_figure"),
            (Inference, "Alder sold 30 more.", "120 - 90", "", "not_comparable"),
            (Estimate, "Alder reaches 240.", "120 * 2", "", "no_assumptions"),
            (Estimate, "Alder reaches 240.", "120 * 2", "it buys Rowan", "unsupported_name"),
            (Fact, "Alder sells at https://shop.example/boats.", "", "", "unsupported_link"),
        ] {
            assert_eq!(conclusion(kind, text, expression, assumptions), Err(code.into()), "{text}");
        }
    }

    #[test]
    fn advice_needs_no_citation_unless_it_gives_a_figure_or_a_new_name() {
        let check = |text: &str| {
            let allowance =
                Allowance { question: "Which ferry in 2020?", documents: "Varnco", is_guided: false };
            DraftClaim::citing(text.into(), ClaimKind::Judgement, vec![])
                .check(allowance)
                .map_err(|reason| reason.code)
        };
        assert_eq!(check("For two reasons, Varnco was the better buy in 2020."), Ok(()));
        assert_eq!(check("It is 12% cheaper."), Err("unsupported_figure".into()));
        let chosen = DraftClaim {
            assumptions: "a margin of 12%".into(),
            ..DraftClaim::citing("Ask for 12% off.".into(), ClaimKind::Judgement, vec![])
        };
        assert_eq!(chosen.clone().check(Allowance::default()), Ok(()));
        assert_eq!(check("Ask Brandtco."), Err("unsupported_name".into()));
        assert_eq!(check("See www.shop.example for more."), Err("unsupported_link".into()));
    }

    #[test]
    fn the_three_citations_are_those_that_say_most_of_it() {
        let quotes = [
            "The quay is old.",
            "The hull is red.",
            "Its hull is red too.",
            "The mast is 1,200 cm.",
            "The flag is blue.",
        ];
        let text = "It has a red hull, a blue flag and a mast of 1200 cm.";
        let claim = DraftClaim::citing(text.into(), ClaimKind::Fact, quotes.map(finding).into());
        let cited = Vec::from_iter(claim.citations().into_iter().map(|span| span.quote.as_str()));
        assert_eq!(cited, [quotes[3], quotes[1], quotes[4]]);
    }
}

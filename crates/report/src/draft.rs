//! What a writer hands over: sections of claims, each with the findings that it rests on.

use inquiro_evidence::calc::Calculation;
use inquiro_evidence::conflict::repeats;
use inquiro_evidence::measure::{self, Measure};
use inquiro_evidence::{Code, Finding, Given, Notice, Span};
use inquiro_text::{names, term_set};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Topic;

/// The share of a conclusion's words that one finding must hold to have said it already.
const RESTATES: f64 = 0.8;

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
pub struct Draft {
    /// A few words that answer the question.
    pub answer: Option<DraftClaim>,
    /// The opening paragraph, which gives the answer before the sections argue it.
    pub summary: Vec<DraftClaim>,
    pub sections: Vec<Section>,
    /// What the analysis concluded from the findings. It follows the sections.
    pub analysis: Vec<DraftClaim>,
    /// Every claim is a source's own words.
    pub is_quotations: bool,
    /// The sections only list the findings. A long report is put into prose once, when research has stopped.
    pub is_provisional: bool,
    pub removed: Vec<RemovedClaim>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub heading: String,
    pub claims: Vec<DraftClaim>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DraftClaim {
    pub text: String,
    pub kind: ClaimKind,
    pub findings: Vec<Finding>,
    /// Its own arithmetic, beside that of its findings.
    pub calculation: Option<Calculation>,
    /// What an estimate takes for granted.
    pub assumptions: String,
}

/// A claim that failed its checks twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RemovedClaim {
    pub text: String,
    #[serde(flatten)]
    pub reason: Notice,
}

impl DraftClaim {
    /// A claim in the words of a verified finding, which needs no further check.
    pub fn of(finding: &Finding) -> Self {
        let kind = if finding.is_derived() { ClaimKind::Inference } else { ClaimKind::Fact };
        Self { text: finding.claim.clone(), kind, findings: vec![finding.clone()], ..Self::default() }
    }

    pub fn spans(&self) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for span in self.findings.iter().flat_map(|finding| &finding.spans) {
            if !spans.contains(span) {
                spans.push(span.clone());
            }
        }
        spans
    }

    /// What a reader must know before relying on it.
    pub fn caveat(&self) -> Option<Notice> {
        let lapsed = self.spans().into_iter().find_map(|span| span.source.status);
        let lapsed =
            lapsed.map(|status| Notice::new("lapsed_source", format!("from a document that is {status}")));
        match (lapsed, measure::caveat(&self.findings)) {
            (Some(one), Some(other)) => Some(Notice::new(&one.code, format!("{one}; {other}"))),
            (one, other) => one.or(other),
        }
    }

    pub fn calculations(&self) -> Vec<Calculation> {
        self.findings
            .iter()
            .flat_map(|finding| &finding.calculations)
            .chain(&self.calculation)
            .cloned()
            .collect()
    }

    /// All that code can check, given the person's `question`.
    /// From a small model, which `is_guided`, only an estimate may take figures and names from that, and a fact gets back
    /// what its figures lost of their meaning.
    pub fn check(&mut self, question: &str, is_guided: bool) -> Result<(), Notice> {
        let (spans, calculations) = (self.spans(), self.calculations());
        let is_estimate = self.kind == ClaimKind::Estimate;
        if is_estimate && self.assumptions.is_empty() {
            return Err(Notice::new("no_assumptions", "it is an estimate that names no assumption"));
        }
        let given = format!("{question}\n{}", self.assumptions);
        if let Some(own) = &self.calculation {
            if !inquiro_evidence::grounded_calculations(&calculations, &spans, &given).contains(own) {
                return Err(Notice::of(
                    Code::UnsupportedFigure,
                    "it calculates with a number that its evidence lacks",
                ));
            }
            if !is_estimate && self.mixes_currencies(own) {
                return Err(Notice::new(
                    "not_comparable",
                    "it calculates with amounts in different currencies",
                ));
            }
        }
        let strangers = names::missing_from(
            &format!("if {}", self.assumptions),
            &format!("{question}\n{}", inquiro_evidence::evidence_text(&spans)),
        );
        if !strangers.is_empty() {
            return Err(Notice::of(
                Code::UnsupportedName,
                format!("its evidence does not state {}", strangers.join(", ")),
            ));
        }
        let found: String = self.findings.iter().map(|finding| format!("{}\n", finding.claim)).collect();
        let question = if is_estimate || !is_guided { &given } else { "" };
        let given = Given { question, findings: &found, documents: "" };
        inquiro_evidence::check_claim(&self.text, &spans, &calculations, given)?;
        if is_guided
            && self.kind == ClaimKind::Fact
            && self.findings.iter().all(|finding| finding.claim != self.text)
        {
            self.text = measure::qualify(&self.text, &spans);
        }
        if let Some(same) = self.findings.iter().find(|finding| finding.claim == self.text) {
            self.kind = Self::of(same).kind;
        } else if self.kind == ClaimKind::Fact && self.findings.iter().any(Finding::is_derived) {
            self.kind = ClaimKind::Inference;
        }
        Ok(())
    }

    /// A conclusion that only rewords one of its premises concludes nothing.
    fn restates_a_finding(&self) -> bool {
        let own = term_set(&self.text);
        let shared = |finding: &Finding| own.intersection(&term_set(&finding.claim)).count();
        self.calculation.is_none()
            && self.findings.iter().any(|finding| shared(finding) as f64 >= own.len() as f64 * RESTATES)
    }

    fn mixes_currencies(&self, calculation: &Calculation) -> bool {
        let is_operand = |finding: &&Finding| {
            let stated = inquiro_text::figures::Stated::of(finding.answer.as_ref().unwrap_or(&finding.claim));
            calculation.operands.iter().any(|operand| stated.has(*operand))
        };
        let used: Vec<Measure> = self.findings.iter().filter(is_operand).filter_map(Measure::of).collect();
        used.iter().any(|one| used.iter().any(|other| one.mixes_currency_with(other)))
    }
}

impl Draft {
    /// The findings as they stand, under their questions. It is what is left when no writer can work.
    pub fn of_topics(topics: &[Topic]) -> Self {
        let section = |topic: &Topic| Section {
            heading: if topics.len() > 1 { topic.question.clone() } else { String::new() },
            claims: topic.findings.iter().map(DraftClaim::of).collect(),
        };
        Self { sections: topics.iter().map(section).collect(), ..Self::default() }
    }

    /// In the order in which they are read.
    pub fn claims(&self) -> impl Iterator<Item = &DraftClaim> {
        let body = self.sections.iter().flat_map(|section| &section.claims);
        self.summary.iter().chain(body).chain(&self.analysis)
    }

    /// The text that the evaluator judges.
    pub fn synthesis(&self) -> String {
        let lines: Vec<&str> =
            self.answer.iter().chain(self.claims()).map(|claim| claim.text.as_str()).collect();
        lines.join("\n")
    }

    /// Adds each topic that no claim cites, so that a requirement counted as met is in the report.
    pub fn restore_uncited(&mut self, topics: &[Topic]) {
        let cited: Vec<&Finding> = self.claims().flat_map(|claim| &claim.findings).collect();
        // A digest quotes a passage once, however many topics found it.
        let is_quoted =
            |own: &Span| cited.iter().flat_map(|other| &other.spans).any(|other| other.overlaps(own));
        let is_cited = |finding: &Finding| {
            cited.iter().any(|other| other.claim == finding.claim)
                || self.is_quotations && finding.spans.iter().any(is_quoted)
        };
        let uncited = topics.iter().filter(|topic| !topic.findings.iter().any(is_cited));
        let claims: Vec<DraftClaim> = uncited.flat_map(|topic| &topic.findings).map(DraftClaim::of).collect();
        self.sections.retain(|section| !section.claims.is_empty());
        if !claims.is_empty() {
            let heading = if self.sections.is_empty() { "" } else { "Other findings" };
            self.sections.push(Section { heading: heading.into(), claims });
        }
    }

    pub fn drop_restatements(&mut self) {
        self.analysis.retain(|claim| !claim.restates_a_finding());
    }

    /// Sections are written apart, so two can say the same.
    pub fn drop_repeats(&mut self) {
        let mut said = Vec::new();
        let body = self.sections.iter_mut().map(|section| &mut section.claims);
        for claims in [&mut self.summary].into_iter().chain(body).chain([&mut self.analysis]) {
            claims.retain(|claim| {
                let own = (claim.text.clone(), term_set(&claim.text));
                let is_new = !said
                    .iter()
                    .any(|earlier: &(String, _)| repeats((&earlier.0, &earlier.1), (&own.0, &own.1)));
                said.extend(is_new.then_some(own));
                is_new
            });
        }
        self.sections.retain(|section| !section.claims.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use inquiro_evidence::calc::calculate;

    fn conclusion(kind: ClaimKind, text: &str, expression: &str, assumptions: &str) -> Result<(), String> {
        let finding = |quote: &str| Finding {
            claim: quote.into(),
            spans: vec![Span { quote: quote.into(), ..Span::default() }],
            ..Finding::default()
        };
        let findings =
            ["Alder sold €120 million.", "Birch sold €150 million.", "Cedar sold $90 million."].map(finding);
        let (calculation, assumptions) = (calculate(expression).ok(), assumptions.into());
        let mut claim =
            DraftClaim { text: text.into(), kind, findings: findings.into(), calculation, assumptions };
        claim.check("", true).map_err(|reason| reason.code)
    }

    #[test]
    fn the_analysis_keeps_only_what_no_single_finding_says() {
        let findings = ["The Alder, a ferry of Eastwick, was built in 1921.", "The Birch was built in 1950."]
            .map(|claim| Finding { claim: claim.into(), ..Finding::default() });
        let analysis = ["The Alder was built in 1921.", "The Alder is older than the Birch."].map(|text| {
            DraftClaim { text: text.into(), findings: findings.to_vec(), ..DraftClaim::default() }
        });
        let mut draft = Draft { analysis: analysis.into(), ..Draft::default() };
        draft.drop_restatements();
        assert_eq!(draft.synthesis(), "The Alder is older than the Birch.");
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
        ] {
            assert_eq!(conclusion(kind, text, expression, assumptions), Err(code.into()), "{text}");
        }
    }
}

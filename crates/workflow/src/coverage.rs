//! How much of the question is answered, and whether to go on. The model advises; these rules decide.

use inquiro_report::{Confidence, Gap, StopReason};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const LOW_FIRST_PASS: f64 = 0.5;
const THIN_SYNTHESIS_CHARS: usize = 500;
const THIN_SYNTHESIS_COVERAGE: f64 = 0.7;

/// The guardrails, in the order in which they win.
// Generated clients refuse a value that they do not know, so a new case goes under one of these.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    FinishedEarly,
    CoverageMet,
    BudgetExhausted,
    MaxIterations,
    LowFirstPass,
    CriticalGaps,
    BelowTarget,
    ThinSynthesis,
}

/// What the evaluator model made of the synthesis.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Advice {
    pub coverage: f64,
    pub should_continue: bool,
    pub gaps: Vec<AdvisedGap>,
    /// A critical gap counts even where it repeats a question that has findings. Small models hand those back.
    pub may_reopen: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct AdvisedGap {
    pub question: String,
    pub critical: bool,
}

/// One round of research, and the decision that ended it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Iteration {
    pub iteration: u32,
    /// `evidence_coverage`, or `model_coverage` if that is lower and the model named a gap.
    pub coverage: f64,
    /// The share of requirements that verified findings meet.
    pub evidence_coverage: f64,
    pub model_coverage: Option<f64>,
    /// What the model advised. It decides nothing.
    pub model_should_continue: Option<bool>,
    pub critical_gaps: Vec<Gap>,
    pub optional_gaps: Vec<Gap>,
    pub should_continue: bool,
    pub confidence: Confidence,
    /// Every rule that applied. The first one decided.
    pub rules: Vec<Rule>,
}

/// All that the guardrails look at.
#[derive(Debug, Clone, Default)]
pub struct Situation {
    pub iteration: u32,
    pub max_iterations: u32,
    pub target: f64,
    pub evidence_coverage: f64,
    pub advice: Option<Advice>,
    pub gaps: Vec<Gap>,
    pub is_budget_spent: bool,
    pub is_finishing: bool,
    /// The job is deep, and this round found something that no earlier one had.
    pub is_learning: bool,
    /// None where the answer is meant to be short.
    pub synthesis_chars: Option<usize>,
}

pub fn decide(situation: Situation) -> (Iteration, Option<StopReason>) {
    let Situation { iteration, target, evidence_coverage, advice, .. } = situation;
    let lowered_to = advice.as_ref().filter(|advice| !advice.gaps.is_empty()).map(|advice| advice.coverage);
    let coverage = lowered_to.map_or(evidence_coverage, |model| model.min(evidence_coverage));
    let (critical_gaps, optional_gaps): (Vec<_>, Vec<_>) =
        situation.gaps.into_iter().partition(|g| g.critical);
    let is_low_first_pass = iteration == 1 && coverage < LOW_FIRST_PASS;
    let is_met = coverage >= target && critical_gaps.is_empty() && !is_low_first_pass;
    let is_thin = coverage > THIN_SYNTHESIS_COVERAGE
        && situation.synthesis_chars.is_some_and(|chars| chars < THIN_SYNTHESIS_CHARS);
    let can_learn_more = situation.is_learning
        && is_met
        && !optional_gaps.is_empty()
        && !situation.is_budget_spent
        && iteration < situation.max_iterations;
    let table = [
        (Rule::FinishedEarly, situation.is_finishing, Some(StopReason::FinishedEarly)),
        (Rule::CoverageMet, is_met, (!can_learn_more).then_some(StopReason::CoverageMet)),
        (Rule::BudgetExhausted, situation.is_budget_spent, Some(StopReason::BudgetExhausted)),
        (Rule::MaxIterations, iteration >= situation.max_iterations, Some(StopReason::MaxIterations)),
        (Rule::LowFirstPass, is_low_first_pass, None),
        (Rule::CriticalGaps, !critical_gaps.is_empty(), None),
        (Rule::BelowTarget, coverage < target, None),
        (Rule::ThinSynthesis, is_thin, None),
    ];
    let applied = || table.iter().filter(|(_, applies, _)| *applies);
    let stop = applied().next().and_then(|(_, _, stop)| *stop);
    let confidence = match () {
        () if is_thin || coverage < LOW_FIRST_PASS => Confidence::Low,
        // High needs an evaluator that read the answer: matching words alone does not earn it.
        () if is_met && advice.is_some() => Confidence::High,
        () => Confidence::Medium,
    };
    let record = Iteration {
        iteration,
        coverage,
        evidence_coverage,
        model_coverage: advice.as_ref().map(|advice| advice.coverage),
        model_should_continue: advice.as_ref().map(|advice| advice.should_continue),
        critical_gaps,
        optional_gaps,
        should_continue: stop.is_none(),
        confidence,
        rules: applied().map(|(rule, _, _)| *rule).collect(),
    };
    (record, stop)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn situation(evidence_coverage: f64) -> Situation {
        Situation { iteration: 1, max_iterations: 3, target: 0.85, evidence_coverage, ..Situation::default() }
    }

    #[test]
    fn a_model_lowers_coverage_only_by_naming_a_gap_and_never_raises_it() {
        let gap = AdvisedGap { question: "When?".into(), critical: false };
        let coverage = |evidence, model, gaps| {
            let advice = Some(Advice { coverage: model, should_continue: true, gaps, may_reopen: false });
            decide(Situation { advice, ..situation(evidence) }).0.coverage
        };
        assert_eq!(coverage(1.0, 0.2, vec![]), 1.0);
        assert_eq!(coverage(1.0, 0.2, vec![gap.clone()]), 0.2);
        assert_eq!(coverage(0.5, 1.0, vec![gap]), 0.5);
    }

    #[test]
    fn the_first_rule_that_applies_decides() {
        use Rule::*;
        for (situation, rules, stop) in [
            (situation(0.85), vec![CoverageMet], Some(StopReason::CoverageMet)),
            (situation(0.5), vec![BelowTarget], None),
            (Situation { target: 0.3, ..situation(0.4) }, vec![LowFirstPass], None),
            (
                Situation { is_budget_spent: true, iteration: 3, ..situation(0.1) },
                vec![BudgetExhausted, MaxIterations, BelowTarget],
                Some(StopReason::BudgetExhausted),
            ),
            (
                Situation { is_budget_spent: true, synthesis_chars: Some(499), ..situation(1.0) },
                vec![CoverageMet, BudgetExhausted, ThinSynthesis],
                Some(StopReason::CoverageMet),
            ),
        ] {
            let (iteration, stopped) = decide(situation);
            assert_eq!((iteration.rules, stopped), (rules, stop));
        }
    }
}

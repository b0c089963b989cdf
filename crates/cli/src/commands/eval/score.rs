//! The measures, and their table.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::points::repeated_share;
use super::question::Question;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub id: String,
    pub job: String,
    /// The digest of the job's request, so that a resumed run cannot mix two settings.
    pub request: String,
    /// The job's `models`, for the same reason.
    #[serde(default)]
    pub models: Value,
    pub answer: Option<String>,
    pub is_answerable: bool,
    pub is_declined: bool,
    pub recall: Option<f64>,
    pub support_cited: Option<f64>,
    pub points_made: Option<f64>,
    pub repeated: Option<f64>,
    pub words: Option<f64>,
    pub f1: Option<f64>,
    pub is_exact: Option<bool>,
    pub exact_quotes: Vec<bool>,
    pub tokens: u64,
    pub seconds: f64,
}

impl Outcome {
    pub fn of(question: &Question, job: &Value, report: &Value) -> Self {
        let is_answerable = question.answerable.unwrap_or(true);
        let answer = report["answer"].as_str().map(str::to_owned);
        let said = words(answer.as_deref().unwrap_or_default());
        let gold = || {
            question
                .answer
                .iter()
                .chain(&question.answer_aliases)
                .filter(|_| is_answerable)
                .map(|gold| words(gold))
        };
        let first_five = || report["sources"].as_array().into_iter().flatten().take(5);
        let found =
            question.support_ids.iter().filter(|id| first_five().any(|source| source["document_id"] == **id));
        let list = |name: &str| report[name].as_array().into_iter().flatten();
        let claims: Vec<&str> = list("claims").filter_map(|claim| claim["text"].as_str()).collect();
        let is_cited = |id: &&String| {
            let mut own = list("sources").filter(|source| source["document_id"] == **id);
            own.any(|source| list("citations").any(|citation| citation["source_id"] == source["id"]))
        };
        let is_long = !question.points.is_empty();
        let share = |count: usize, of: usize| (is_long && of > 0).then(|| count as f64 / of as f64);
        Self {
            support_cited: share(
                question.support_ids.iter().filter(is_cited).count(),
                question.support_ids.len(),
            ),
            points_made: share(
                question.points.iter().filter(|point| point.is_made_by(&claims)).count(),
                question.points.len(),
            ),
            repeated: repeated_share(&claims).filter(|_| is_long),
            words: report["words"].as_f64().filter(|_| is_long),
            id: question.key().to_owned(),
            job: job["id"].as_str().unwrap_or_default().to_owned(),
            is_answerable,
            // Background may be quoted beside a gap, but no answer may be given.
            is_declined: answer.is_none() && list("gaps").any(|gap| gap["code"] != "too_few_sources"),
            recall: (is_answerable && !question.support_ids.is_empty())
                .then(|| found.count() as f64 / question.support_ids.len() as f64),
            f1: gold().map(|gold| token_f1(&said, gold)).reduce(f64::max),
            is_exact: gold().map(|gold| gold == said).max(),
            tokens: ["input_tokens", "output_tokens"]
                .iter()
                .filter_map(|count| job["usage"][count].as_u64())
                .sum(),
            answer,
            ..Self::default()
        }
    }
}

/// As SQuAD compares answers: in lower case, without punctuation or articles.
fn words(answer: &str) -> Vec<String> {
    let plain: String = answer.to_lowercase().chars().filter(|c| !c.is_ascii_punctuation()).collect();
    plain.split_whitespace().filter(|word| !["a", "an", "the"].contains(word)).map(str::to_owned).collect()
}

fn token_f1(said: &[String], mut gold: Vec<String>) -> f64 {
    let total = said.len() + gold.len();
    let shared = said
        .iter()
        .filter_map(|word| gold.iter().position(|other| other == word).map(|at| gold.swap_remove(at)))
        .count();
    2.0 * shared as f64 / total.max(1) as f64
}

type Measure = (&'static str, bool, fn(&Outcome) -> Option<f64>);

/// Each with whether it is a share.
const MEASURES: [Measure; 12] = [
    ("recall@5", true, |outcome| outcome.recall),
    ("listed sources cited", true, |outcome| outcome.support_cited),
    ("points made", true, |outcome| outcome.points_made),
    ("sentences repeated", true, |outcome| outcome.repeated),
    ("words", false, |outcome| outcome.words),
    ("answer F1", true, |outcome| outcome.f1),
    ("exact match", true, |outcome| outcome.is_exact.map(f64::from)),
    ("answerable, answered", true, |outcome| {
        outcome.is_answerable.then_some(f64::from(!outcome.is_declined))
    }),
    ("unanswerable, declined", true, |outcome| {
        (!outcome.is_answerable).then_some(f64::from(outcome.is_declined))
    }),
    ("reports with exact quotes", true, |outcome| {
        outcome.exact_quotes.iter().min().map(|all| f64::from(*all))
    }),
    ("tokens", false, |outcome| Some(outcome.tokens as f64)),
    ("seconds", false, |outcome| Some(outcome.seconds)),
];

pub fn table(outcomes: &[Outcome], baseline: Option<&[Outcome]>) -> String {
    let change = if baseline.is_some() { "  change from the baseline" } else { "" };
    let mut lines = vec![format!("{:<26}{:>6}{:>9}  {:<20}{change}", "", "n", "mean", "95% interval")];
    for (name, is_share, measure) in MEASURES {
        let values: Vec<f64> = outcomes.iter().filter_map(measure).collect();
        let Some((mean, margin)) = mean_and_margin(&values) else { continue };
        let (scale, (low, high)) = match is_share {
            true => (100.0, wilson(mean, values.len())),
            false => (1.0, ((mean - margin).max(0.0), mean + margin)),
        };
        let interval = format!("{:.1} to {:.1}", low * scale, high * scale);
        let mut line = format!("{name:<26}{:>6}{:>9.1}  {interval:<20}", values.len(), mean * scale);
        let paired = |own: &Outcome| {
            Some(measure(own)? - measure(baseline?.iter().find(|other| other.id == own.id)?)?)
        };
        let differences: Vec<f64> = outcomes.iter().filter_map(paired).collect();
        if let Some((mean, margin)) = mean_and_margin(&differences) {
            line += &format!("  {:+.1} ± {:.1} (n={})", mean * scale, margin * scale, differences.len());
        }
        lines.push(line);
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

const Z_95: f64 = 1.96;

fn mean_and_margin(values: &[f64]) -> Option<(f64, f64)> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
    (!values.is_empty()).then(|| (mean, Z_95 * (variance / count).sqrt()))
}

/// Wilson's interval, which stays honest for few questions and near 0 or 1. For part marks it errs on the wide side.
fn wilson(share: f64, count: usize) -> (f64, f64) {
    let weight = Z_95 * Z_95 / count as f64;
    let spread = (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt();
    let bound = |spread: f64| ((share + weight / 2.0 + spread) / (1.0 + weight)).clamp(0.0, 1.0);
    (bound(-spread), bound(spread))
}

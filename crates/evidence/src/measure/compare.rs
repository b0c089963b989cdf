//! Figures that cannot be set side by side without saying so.

use std::collections::BTreeSet;

use inquiro_text::names::subject_name;

use super::Measure;
use crate::{Finding, Notice};

/// How measures of one quantity differ, as in "different currencies (EUR, USD)".
pub fn differences(measures: &[&Measure]) -> Option<String> {
    let definition = |measure: &Measure| {
        let words = Vec::from_iter(measure.definition.iter().copied()).join(" ");
        Some(if words.is_empty() { "unqualified".to_owned() } else { words })
    };
    let values = |part: &dyn Fn(&Measure) -> Option<String>| -> BTreeSet<String> {
        measures.iter().filter_map(|measure| part(measure)).collect()
    };
    let parts = [
        ("currencies", values(&|measure| measure.currency.map(str::to_owned))),
        ("periods", values(&|measure| measure.period.clone())),
        ("units", values(&|measure| measure.unit.map(str::to_owned))),
        ("definitions", values(&definition)),
    ];
    let differing = parts.into_iter().filter(|(_, values)| values.len() > 1);
    let listed: Vec<String> =
        differing.map(|(what, values)| format!("{what} ({})", Vec::from_iter(values).join(", "))).collect();
    (!listed.is_empty()).then(|| format!("different {}", listed.join(" and ")))
}

/// A warning for a claim that rests on figures which cannot be compared.
/// One subject's figures may differ in period or definition: that is what growth and margins are made of.
pub fn caveat(findings: &[Finding]) -> Option<Notice> {
    // A finding with no answer of its own has the subject of the others for its question, however its claim begins.
    let subject = |finding: &Finding| {
        let alike = || {
            findings
                .iter()
                .filter(|other| other.requirement == finding.requirement && !other.requirement.is_empty())
        };
        let main = alike().find(|other| other.answer.is_some()).or(alike().next());
        subject_name(&main.filter(|_| finding.answer.is_none()).unwrap_or(finding).claim)
    };
    let figures: Vec<(Option<String>, Measure)> =
        findings.iter().filter_map(|finding| Some((subject(finding), Measure::of(finding)?))).collect();
    let kind = |measure: &Measure| (measure.currency.is_some(), measure.unit.map(|unit| unit == "%"));
    let clashes = |(subject, measure): &&(Option<String>, Measure)| {
        let alike = || figures.iter().filter(|(_, other)| kind(other) == kind(measure));
        // Two subjects with a figure each for the same two years can be compared year by year.
        let lacks_a_match = |rival: &Option<String>| {
            alike().filter(|(own, _)| own == rival).all(|(_, other)| differences(&[measure, other]).is_some())
        };
        alike().any(|(rival, other)| {
            other.currency != measure.currency || rival != subject && lacks_a_match(rival)
        })
    };
    let clashing: Vec<&Measure> = figures.iter().filter(clashes).map(|(_, measure)| measure).collect();
    let why = differences(&clashing)?;
    Some(Notice::new("not_comparable", format!("not directly comparable: {why}")))
}

impl Measure {
    pub fn mixes_currency_with(&self, other: &Self) -> bool {
        self.currency.zip(other.currency).is_some_and(|(own, other)| own != other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_backs_an_answer_has_its_subject() {
        let finding = |claim: &str, answer: Option<&str>| Finding {
            claim: claim.into(),
            requirement: "margin".into(),
            answer: answer.map(Into::into),
            ..Finding::default()
        };
        let mean = finding("Alder's mean margin was 3% in 2021.", Some("3%"));
        assert_eq!(caveat(&[mean.clone(), finding("Margins were 2% in 2020.", None)]), None);
        assert!(caveat(&[mean, finding("Birch's margin was 2% in 2020.", Some("2%"))]).is_some());
    }

    fn said(claims: &[&str]) -> Option<String> {
        let finding = |claim: &&str| Finding { claim: claim.to_string(), ..Finding::default() };
        caveat(&claims.iter().map(finding).collect::<Vec<_>>()).map(|notice| notice.message)
    }

    #[test]
    fn only_figures_that_differ_in_meaning_are_flagged() {
        let alder = "Alder had revenue of €5 million in 2023.";
        for (other, why) in [
            ("Birch had revenue of $7 million in 2023.", "currencies (EUR, USD)"),
            ("Birch had revenue of 7 million euros in 2021.", "periods (2021, 2023)"),
            ("Birch had adjusted revenue of EUR 7 million in 2023.", "definitions (adjusted, unqualified)"),
        ] {
            assert_eq!(said(&[alder, other]).unwrap(), format!("not directly comparable: different {why}"));
        }
        for other in [
            "Birch had revenue of €700 thousand in 2023.",
            "Alder had revenue of €4 million in 2022.",
            "Birch had 300 staff in 2020.",
        ] {
            assert_eq!(said(&[alder, other]), None, "{other}");
        }
    }
}

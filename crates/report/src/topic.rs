//! What a report is written from.

use inquiro_evidence::Finding;

/// A question of the plan, and the verified findings that answer it.
#[derive(Debug, Clone, Default)]
pub struct Topic {
    pub question: String,
    /// The section that the plan means it for, such as an aspect of a comparison.
    pub heading: Option<String>,
    pub findings: Vec<Finding>,
}

impl Topic {
    pub fn clone_empty(&self) -> Self {
        Self { question: self.question.clone(), heading: self.heading.clone(), findings: vec![] }
    }

    /// Adds one of its findings to a selection of topics.
    pub fn add_to(&self, topics: &mut Vec<Self>, finding: &Finding) {
        match topics.last_mut() {
            Some(last) if last.question == self.question => last.findings.push(finding.clone()),
            _ => topics.push(Self { findings: vec![finding.clone()], ..self.clone_empty() }),
        }
    }
}

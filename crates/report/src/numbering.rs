//! The numbers of citations.

use inquiro_evidence::{Finding, Span};

use crate::DraftClaim;

/// Gives each distinct span a number, in order of first use.
#[derive(Default)]
pub(crate) struct Numbering {
    pub spans: Vec<Span>,
}

impl Numbering {
    pub fn cite_all(&mut self, findings: &[&Finding]) -> Vec<usize> {
        self.cite_spans(findings.iter().flat_map(|finding| &finding.spans))
    }

    pub fn cite(&mut self, claim: &DraftClaim) -> Vec<usize> {
        self.cite_spans(claim.citations())
    }

    pub fn cite_spans<'a>(&mut self, spans: impl IntoIterator<Item = &'a Span>) -> Vec<usize> {
        let mut ids = Vec::new();
        for span in spans {
            let known =
                self.spans.iter().position(|other| other.start == span.start && other.key() == span.key());
            ids.push(known.unwrap_or(self.spans.len()) + 1);
            self.spans.extend(known.is_none().then(|| span.clone()));
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

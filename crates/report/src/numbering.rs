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
        self.cite(&DraftClaim {
            findings: findings.iter().copied().cloned().collect(),
            ..DraftClaim::default()
        })
    }

    pub fn cite(&mut self, claim: &DraftClaim) -> Vec<usize> {
        self.cite_spans(claim.spans())
    }

    pub fn cite_spans(&mut self, spans: Vec<Span>) -> Vec<usize> {
        let place = |span: &Span| (span.start, span.end, span.source.hash.clone());
        let mut ids = Vec::new();
        for span in spans {
            let known =
                self.spans.iter().position(|other| other.start == span.start && place(other) == place(&span));
            ids.push(known.unwrap_or(self.spans.len()) + 1);
            self.spans.extend(known.is_none().then_some(span));
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

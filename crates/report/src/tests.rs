//! What this crate's tests share.

use inquiro_evidence::{Finding, Source, Span};

use crate::Topic;

/// One that quotes a source of its own.
pub fn finding(quote: &str) -> Finding {
    let source = Source { hash: quote.into(), ..Source::default() };
    Finding {
        claim: quote.into(),
        spans: vec![Span { source, quote: quote.into(), ..Span::default() }],
        ..Finding::default()
    }
}

pub fn topics(quotes: &[&str]) -> Vec<Topic> {
    vec![Topic { findings: quotes.iter().copied().map(finding).collect(), ..Topic::default() }]
}

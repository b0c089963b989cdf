//! The text around what the findings quote. A writer who has only single sentences writes no better than they read.

use std::collections::BTreeMap;

use futures::future::join_all;
use inquiro_evidence::Span;
use inquiro_report::Topic;
use inquiro_sources::part::Part;
use inquiro_sources::passage::{Kind, Passage};
use inquiro_text::estimate_tokens;

use crate::{Call, Port};

/// On each side of a quote, in code points.
const REACH: usize = 800;
/// Sentences of one paragraph are cited together, up to this many bytes.
const MAX_QUOTE_BYTES: usize = 600;

/// Paragraphs and rows, the nearest first, for as long as they fit in `room` tokens.
pub(super) async fn around(topics: &[Topic], room: u64, port: &dyn Port) -> Vec<Span> {
    let mut by_source: BTreeMap<&str, Vec<&Span>> = BTreeMap::new();
    let quoted = topics.iter().flat_map(|topic| &topic.findings).flat_map(|finding| &finding.spans);
    for span in quoted.filter(|span| !span.source.is_derivation) {
        by_source.entry(&span.source.hash).or_default().push(span);
    }
    let read = async |quoted: &Vec<&Span>| {
        let part =
            Part::Within(quoted.iter().map(|own| own.start.saturating_sub(REACH)..own.end + REACH).collect());
        // The quotes alone will do for a source that cannot be read again.
        let read = port
            .passages(Call::Open { source: quoted[0].source.clone(), part, from: 0 })
            .await
            .unwrap_or_default();
        let with_distance = |span: Span| {
            let distance =
                |own: &&Span| own.start.saturating_sub(span.end).max(span.start.saturating_sub(own.end));
            let is_inside = quoted.iter().any(|own| own.overlaps(&span));
            Some((if is_inside { 0 } else { quoted.iter().map(distance).min()? + 1 }, span))
        };
        Vec::from_iter(
            read.passages.iter().flat_map(|(passage, _)| quotes_of(passage)).filter_map(with_distance),
        )
    };
    let mut near = join_all(by_source.values().map(read)).await.concat();
    near.sort_by_key(|(distance, _)| *distance);
    let mut used = 0;
    let fits = |(distance, span): &(usize, Span)| {
        used += estimate_tokens(&span.quote) * (1 + u64::from(span.row.is_some())) + 4;
        used <= room && *distance <= REACH
    };
    near.into_iter().take_while(fits).map(|(_, span)| span).collect()
}

fn quotes_of(passage: &Passage) -> Vec<Span> {
    let (sentences, mut runs) = (&passage.sentences, Vec::<(usize, usize)>::new());
    for (at, own) in sentences.iter().enumerate().filter(|(_, own)| own.kind != Kind::TableHead) {
        let goes_on = |(first, last): &&mut (usize, usize)| {
            let opening = &sentences[*first];
            // A term, or a line that ends in a colon, belongs with what follows it.
            let leads_in = passage.sentence(*last).ends_with(':')
                || sentences[*last].bytes.end - opening.bytes.start < 60;
            last + 1 == at
                && (!own.starts_block || leads_in)
                && [opening, own].iter().all(|own| own.row.is_none() && own.kind != Kind::Code)
                && own.bytes.end - opening.bytes.start <= MAX_QUOTE_BYTES
        };
        match runs.last_mut().filter(goes_on) {
            Some((_, last)) => *last = at,
            None => runs.push((at, at)),
        }
    }
    runs.into_iter().map(|(first, last)| passage.span(first..=last)).collect()
}

//! Looks for what speaks against a digest: the drawbacks and criticism that its sources, or others, state.

use std::sync::LazyLock;

use futures::future::try_join_all;
use inquiro_evidence::Source;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_text::{pattern, term_set};
use regex::Regex;

use super::excerpt::{ANSWERS_IT, Excerpt, best_distinct, readable_excerpts};
use super::facets::{content, subject};
use crate::focus::share;
use crate::{Call, CallError, Inquiry, JobContext, Port, Target};

const OBJECTION_WORDS: &str =
    "drawbacks downsides disadvantages criticism limitations objections controversy disputed";
const MAX_SOURCES: usize = 8;
const PER_SOURCE: usize = 1;
/// In a digest that must be cut to length, objections give way to what was asked for.
const MINOR: f64 = 0.9;

static OBJECTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(drawback|downside|disadvantage|critici[sz]|critics|limitation|objection|controvers|dispute|refute|disprove|debunk)\w*",
    )
});

pub(super) async fn research(
    inquiry: &Inquiry<'_>,
    found: &Ranked,
    job: &JobContext,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let known = &inquiry.assignment.known;
    let mut cited: Vec<(&Source, f64)> = Vec::new();
    for (span, finding) in
        known.iter().flat_map(|finding| finding.spans.iter().map(move |span| (span, finding)))
    {
        match cited.iter_mut().find(|(source, _)| **source == span.source) {
            Some((_, weight)) => *weight += finding.weight,
            None => cited.push((&span.source, finding.weight)),
        }
    }
    cited.sort_by(|a, b| b.1.total_cmp(&a.1));
    let whole = content(&job.report_spec.matter).join(" ");
    let query = Query::of_words(OBJECTION_WORDS, 4, 4);
    let read = |(source, _): &(&Source, f64)| {
        port.passages(Call::Read(Target::Stored((*source).clone()), query.clone()))
    };
    let readings = try_join_all(cited.iter().take(MAX_SOURCES).map(read)).await?;
    let (subject, whole) = (term_set(&subject(&job.report_spec.matter)), term_set(&whole));
    // A source that the digest does not cite must show that it is about the same thing.
    let elsewhere = found
        .passages
        .iter()
        .filter(|(passage, _)| share(&subject, &term_set(&passage.text), &found.stats) >= ANSWERS_IT);
    let groups = readings
        .iter()
        .map(|reading| reading.passages.iter().collect::<Vec<_>>())
        .chain([elsewhere.collect()]);
    let typical_weight = known.iter().map(|finding| finding.weight).sum::<f64>() / known.len().max(1) as f64;
    let mut chosen: Vec<Excerpt> = Vec::new();
    for passages in groups {
        let mut candidates = Vec::new();
        for (passage, _) in passages {
            let is_headed = OBJECTS.is_match(&passage.section);
            let objections =
                readable_excerpts(passage).filter(|excerpt| is_headed || OBJECTS.is_match(&excerpt.core));
            candidates.extend(objections.map(|excerpt| Excerpt {
                score: excerpt.score + share(&whole, &excerpt.terms, &found.stats) + f64::from(is_headed),
                ..excerpt
            }));
        }
        let own = best_distinct(candidates, inquiry, &chosen.iter().collect::<Vec<_>>(), PER_SOURCE);
        chosen.extend(own.into_iter().map(|excerpt| Excerpt { score: typical_weight * MINOR, ..excerpt }));
    }
    Ok(chosen)
}

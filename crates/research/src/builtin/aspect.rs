//! Researches one facet of a long request: finds the sources that are about both it and the request as a whole.

use futures::future::{join_all, try_join_all};
use inquiro_core::evidence::Source;
use inquiro_core::request::Strategy;
use inquiro_core::text::{TermSet, term_set};
use inquiro_sources::rank::{Query, Ranked, TermStats, openings};

use super::excerpt::{Excerpt, best_distinct, placing, readable_excerpts};
use super::facets::content;
use super::focus::{Focus, share};
use super::survey::leading_sources;
use crate::{Brief, Call, CallError, Inquiry, Port, Target};

const CANDIDATES: usize = 10;
/// The share of the whole request that a source must deal with, and of the facet that one of its passages must.
const ON_SUBJECT: f64 = 0.15;
const ON_FACET: f64 = 0.4;
/// A source that deals this much with the facet may say little of the rest.
const DEVOTED: f64 = 0.55;
const NEAR_THE_BEST_SOURCE: f64 = 0.55;
/// How much of a term's weight the title, the opening and the body of a source can each earn.
const TITLE_OPENING_BODY: [f64; 3] = [0.2, 0.3, 0.5];

struct Candidate {
    reading: Ranked,
    on_facet: f64,
    on_subject: f64,
    fit: f64,
}

pub(super) async fn research(
    inquiry: &Inquiry<'_>,
    found: &Ranked,
    brief: &Brief,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let [facet, whole] = [&inquiry.question, &brief.commission.matter].map(|text| content(text).join(" "));
    let (facet_terms, whole_terms, stats) = (term_set(&facet), term_set(&whole), &found.stats);
    let overall = overall(&whole, brief, port).await;
    let mut sources = leading_sources(found, &Focus::of(&facet), CANDIDATES);
    for source in leading_sources(&overall, &Focus::of(&whole), CANDIDATES) {
        sources.extend((!sources.contains(&source)).then_some(source));
    }
    let query = Query { text: facet, hints: whole, weigh: String::new(), limit: 16, per_source: 16 };
    let read = |source: &Source| port.passages(Call::Read(Target::Stored(source.clone()), query.clone()));
    let readings = try_join_all(sources.into_iter().map(read)).await?;
    let judge = |reading: Ranked| {
        let [on_facet, on_subject] =
            [&facet_terms, &whole_terms].map(|terms| dealing_with(terms, &reading, stats));
        Candidate { reading, on_facet, on_subject, fit: on_facet * on_subject }
    };
    let mut candidates: Vec<Candidate> = readings.into_iter().map(judge).collect();
    let central = candidates.iter().map(|candidate| candidate.on_subject).fold(0.0, f64::max);
    candidates.retain(|candidate| {
        let is_devoted = facet_terms.len() > 1 && candidate.on_facet >= DEVOTED;
        candidate.on_subject >= ON_SUBJECT.max(if is_devoted { 0.0 } else { central * NEAR_THE_BEST_SOURCE })
    });
    candidates.sort_by(|a, b| b.fit.total_cmp(&a.fit));
    let floor = candidates.first().map_or(0.0, |best| best.fit * NEAR_THE_BEST_SOURCE);

    let depth = brief.request.depth;
    let is_whole = facet_terms == whole_terms;
    let max_sources = depth.pick(if is_whole { [4, 6, 10] } else { [1, 2, 3] });
    let mut chosen: Vec<Excerpt> = Vec::new();
    for candidate in candidates.iter().take_while(|candidate| candidate.fit >= floor).take(max_sources) {
        let quotable = quotable(
            candidate,
            &facet_terms,
            &whole_terms,
            stats,
            if is_whole { ON_SUBJECT } else { ON_FACET },
        );
        let own = best_distinct(quotable, inquiry, &chosen.iter().collect::<Vec<_>>(), depth.pick([2, 4, 7]));
        chosen.extend(own);
    }
    Ok(chosen)
}

/// A facet such as "its drawbacks" names nothing, so the sources on the whole request are candidates too.
/// Only collections are searched for them, since that costs nothing.
async fn overall(whole: &str, brief: &Brief, port: &dyn Port) -> Ranked {
    let query =
        Query { text: whole.into(), hints: String::new(), weigh: String::new(), limit: 100, per_source: 4 };
    let names = brief.collections.iter().filter(|_| brief.request.strategy != Strategy::Direct);
    let search =
        |name: &String| port.passages(Call::SearchCollection { name: name.clone(), query: query.clone() });
    Ranked::merge(join_all(names.map(search)).await.into_iter().flatten().collect(), &query)
}

/// From 0 to 1. A word counts for more in the title or opening, and the more of the source's passages have it.
fn dealing_with(terms: &TermSet, reading: &Ranked, stats: &TermStats) -> f64 {
    let opening = openings(reading.passages.iter().map(|(passage, _)| passage));
    let title = term_set(opening.first().map_or("", |first| &first.source.title));
    let opening =
        term_set(&opening.iter().map(|passage| passage.text.as_str()).collect::<Vec<_>>().join(" "));
    let expected = 1.0 + reading.stats.passages as f64 / 15.0;
    let presence = |term: &String| {
        let count = reading.stats.containing.get(term).copied().unwrap_or(0) as f64;
        let parts =
            [f64::from(title.contains(term)), f64::from(opening.contains(term)), count / (count + expected)];
        parts.iter().zip(TITLE_OPENING_BODY).map(|(part, weight)| part * weight).sum::<f64>()
    };
    let total: f64 = terms.iter().map(|term| stats.rarity(term)).sum();
    terms.iter().map(|term| stats.rarity(term) * presence(term)).sum::<f64>() / total.max(f64::MIN_POSITIVE)
}

/// The source's opening and its best sentences, if any passage of it is on the facet.
fn quotable(
    candidate: &Candidate,
    facet: &TermSet,
    whole: &TermSet,
    stats: &TermStats,
    enough: f64,
) -> Vec<Excerpt> {
    let passages = || candidate.reading.passages.iter().map(|(passage, _)| passage);
    let openings = openings(passages());
    let (mut excerpts, mut is_on_facet) = (Vec::new(), false);
    for passage in passages() {
        let around = term_set(&format!("{} {} {}", passage.source.title, passage.section, passage.text));
        let in_passage = share(facet, &around, stats);
        is_on_facet |= in_passage >= enough;
        let opening = openings.iter().position(|opening| opening.is_same_as(passage));
        if opening.is_none() && in_passage < enough {
            continue;
        }
        for (rank, excerpt) in opening.and_then(|_| Excerpt::lead(passage)).into_iter().chain(readable_excerpts(passage)).enumerate() {
            let lead = opening.map_or(0.0, |at| 1.0 / (1 + at + rank.min(1)) as f64);
            let words = share(facet, &excerpt.terms, stats) + 2.0 * share(whole, &excerpt.terms, stats);
            let score = 1.0 + excerpt.score + lead + words + 0.5 * in_passage + placing(passage, whole);
            excerpts.push(Excerpt { score: score * candidate.on_subject, ..excerpt });
        }
    }
    if is_on_facet { excerpts } else { vec![] }
}

//! Researches a subtask with no model: rank passages, choose sources, quote what answers the question.

use futures::future::try_join_all;
use inquiro_core::evidence::{Finding, Source};
use inquiro_core::plan::Tool;
use inquiro_core::step::{Assignment, Research};
use inquiro_core::text::{shorten, similarity};
use inquiro_sources::passage::{Kind, Passage};
use inquiro_sources::rank::{Query, Ranked};

use super::excerpt::{Excerpt, excerpts};
use super::focus::{Focus, Wanted};
use crate::retrieve::retrieve;
use crate::{Brief, Call, CallError, Inquiry, Port, Target, note_source};

/// A source is left out when it scores under this share of the best one.
const NEAR_THE_BEST_SOURCE: f64 = 0.5;
const NEAR_THE_BEST_EXCERPT: f64 = 0.85;
const REPEATS: f64 = 0.6;

pub(super) async fn research(assignment: &Assignment, brief: &Brief, port: &dyn Port) -> Research {
    let mut research = Research::default();
    for inquiry in Inquiry::all(assignment) {
        if let Err(error) = answer(&inquiry, brief, port, &mut research).await {
            research.cut_short = Some(error.cut_short());
        }
    }
    research
}

async fn answer(
    inquiry: &Inquiry<'_>,
    brief: &Brief,
    port: &dyn Port,
    research: &mut Research,
) -> Result<(), CallError> {
    let spec = &inquiry.assignment.spec;
    let focus = Focus::of(&inquiry.question);
    let inputs = inquiry.assignment.inputs.iter().filter_map(|input| input.finding.answer.clone());
    let query = Query {
        text: inquiry.assignment.query.clone().unwrap_or_else(|| focus.words.clone()),
        hints: spec.boundaries.in_scope.iter().cloned().chain(inputs).collect::<Vec<_>>().join("; "),
        weigh: focus.words.clone(),
        limit: 60,
        per_source: 4,
    };
    research.queries.push(query.text.clone());
    let retrieved = retrieve(brief, port, &query).await?;
    let mut ranked = retrieved.ranked;
    ranked.passages.retain(|(passage, _)| !inquiry.assignment.known_sources.contains(&passage.source.hash));
    let chosen = match focus.wanted.is_broad() {
        true => survey(inquiry, &focus, &ranked, brief, port).await?,
        false => look_up(inquiry, &focus, &ranked, brief),
    };
    chosen.iter().for_each(|excerpt| note_source(research, &excerpt.span.source));
    ranked.passages.iter().for_each(|(passage, _)| note_source(research, &passage.source));
    let Some(best) = chosen.iter().reduce(|best, next| if next.score > best.score { next } else { best })
    else {
        return retrieved.failure.map_or(Ok(()), Err);
    };
    let short_answer = |excerpt: &Excerpt| focus.short_answer(&excerpt.core, &excerpt.span.source.title);
    research
        .outputs
        .push((inquiry.product.into(), short_answer(best).unwrap_or_else(|| shorten(&best.core, 200))));
    research.findings.extend(chosen.iter().map(|excerpt| Finding {
        subtask: spec.id.clone(),
        requirement: inquiry.product.into(),
        claim: excerpt.text.clone(),
        answer: short_answer(excerpt),
        spans: vec![excerpt.span.clone()],
        ..Finding::default()
    }));
    Ok(())
}

/// For a single fact: the best excerpt, and any that are nearly as good.
fn look_up(inquiry: &Inquiry, focus: &Focus, ranked: &Ranked, brief: &Brief) -> Vec<Excerpt> {
    let top_score = ranked.passages.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
    let candidates = ranked.passages.iter().take(20).flat_map(|(passage, score)| {
        let found = excerpts(passage, false, focus, &ranked.stats).into_iter();
        found.map(move |excerpt| Excerpt { score: excerpt.score + 0.5 * score / top_score, ..excerpt })
    });
    let mut chosen = best_distinct(candidates.collect(), inquiry, &[], brief.request.depth.pick([1, 3, 5]));
    let floor = chosen.first().map_or(0.0, |best| best.score * NEAR_THE_BEST_EXCERPT);
    chosen.retain(|excerpt| excerpt.score >= floor);
    chosen
}

/// For a broad question: the sources that say most about it, and the best of what each says.
async fn survey(
    inquiry: &Inquiry<'_>,
    focus: &Focus,
    ranked: &Ranked,
    brief: &Brief,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let depth = brief.request.depth;
    let max_sources =
        if focus.wanted == Wanted::History { depth.pick([4, 6, 10]) } else { depth.pick([2, 4, 8]) };
    let sources = leading_sources(ranked, max_sources);
    let query = Query {
        text: inquiry.question.clone(),
        hints: String::new(),
        weigh: String::new(),
        limit: 12,
        per_source: 12,
    };
    let read = async |source: &Source| {
        let found =
            || ranked.passages.iter().filter(|(passage, _)| passage.source == *source).cloned().collect();
        match inquiry.assignment.spec.may_use(Tool::Read) {
            true => {
                Ok(port.passages(Call::Read(Target::Stored(source.clone()), query.clone())).await?.passages)
            }
            false => Ok::<Vec<(Passage, f64)>, CallError>(found()),
        }
    };
    let mut groups: Vec<Vec<Excerpt>> = Vec::new();
    for passages in try_join_all(sources.iter().map(|source| read(source))).await? {
        let with_prose = passages.iter().filter(|(p, _)| p.sentences.iter().any(|s| s.kind == Kind::Prose));
        let opening = with_prose.map(|(passage, _)| passage.start).min();
        let candidates =
            passages.iter().flat_map(|(p, _)| excerpts(p, Some(p.start) == opening, focus, &ranked.stats));
        let wanted = if groups.is_empty() { depth.pick([2, 3, 4]) } else { depth.pick([1, 2, 3]) };
        let earlier: Vec<&Excerpt> = groups.iter().flatten().collect();
        let mut group = best_distinct(candidates.collect(), inquiry, &earlier, wanted);
        group.sort_by_key(|excerpt| excerpt.span.start);
        groups.extend((!group.is_empty()).then_some(group));
    }
    if focus.wanted == Wanted::History {
        groups.sort_by_key(|group| group[0].span.source.published.unwrap_or(chrono::NaiveDate::MAX));
    }
    Ok(groups.into_iter().flatten().collect())
}

/// Each further passage of a source adds half as much as the one before it.
fn leading_sources(ranked: &Ranked, limit: usize) -> Vec<&Source> {
    let mut sources: Vec<(&Source, f64, f64)> = Vec::new();
    for (passage, score) in &ranked.passages {
        match sources.iter_mut().find(|(source, ..)| source.hash == passage.source.hash) {
            Some((_, total, weight)) => (*total, *weight) = (*total + *weight * score, *weight / 2.0),
            None => sources.push((&passage.source, *score, 0.5)),
        }
    }
    sources.sort_by(|a, b| b.1.total_cmp(&a.1));
    let floor = sources.first().map_or(0.0, |(_, best, _)| best * NEAR_THE_BEST_SOURCE);
    sources
        .into_iter()
        .take_while(|(_, total, _)| *total >= floor)
        .take(limit)
        .map(|(source, ..)| source)
        .collect()
}

/// The best excerpts that are in scope, do not overlap, and repeat neither each other nor `earlier` ones.
fn best_distinct(
    mut candidates: Vec<Excerpt>,
    inquiry: &Inquiry,
    earlier: &[&Excerpt],
    limit: usize,
) -> Vec<Excerpt> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut chosen: Vec<Excerpt> = Vec::new();
    for candidate in candidates {
        let clashes = |other: &Excerpt| {
            let (a, b) = (&candidate.span, &other.span);
            a.source.hash == b.source.hash && a.start < b.end && b.start < a.end
                || similarity(&candidate.terms, &other.terms) > REPEATS
        };
        if chosen.len() < limit
            && !chosen.iter().chain(earlier.iter().copied()).any(clashes)
            && inquiry.assignment.spec.boundaries.check(&inquiry.question, &candidate.text).is_ok()
        {
            chosen.push(candidate);
        }
    }
    chosen
}

//! Researches a subtask with no model: rank passages, choose sources, quote what answers the question.

use inquiro_core::evidence::Finding;
use inquiro_core::step::{Assignment, Research};
use inquiro_core::text::shorten;
use inquiro_sources::rank::{Query, Ranked};

use super::excerpt::{Excerpt, best_distinct, excerpts};
use super::focus::Focus;
use super::survey::survey;
use crate::retrieve::retrieve;
use crate::{Brief, CallError, Inquiry, Port, note_source};

const NEAR_THE_BEST_EXCERPT: f64 = 0.85;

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
        limit: 100,
        per_source: 4,
    };
    research.queries.push(query.text.clone());
    let retrieved = retrieve(brief, port, &query).await?;
    let mut ranked = retrieved.ranked;
    ranked.passages.retain(|(passage, _)| !inquiry.assignment.known_sources.contains(&passage.source.hash));
    let chosen = match focus.wanted.is_broad() {
        true => survey(inquiry, &focus, &ranked, brief.request.depth, port).await?,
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
        let found = excerpts(passage, focus, &ranked.stats).into_iter();
        found.map(move |excerpt| Excerpt { score: excerpt.score + 0.5 * score / top_score, ..excerpt })
    });
    let mut chosen = best_distinct(candidates.collect(), inquiry, &[], brief.request.depth.pick([1, 3, 5]));
    let floor = chosen.first().map_or(0.0, |best| best.score * NEAR_THE_BEST_EXCERPT);
    chosen.retain(|excerpt| excerpt.score >= floor);
    chosen
}

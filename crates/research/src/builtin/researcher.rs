//! Researches a subtask with no model: rank passages, choose sources, quote what answers the question.

use inquiro_evidence::Finding;
use inquiro_sources::rank::{Query, Ranked};
use inquiro_text::names::names;
use inquiro_text::shorten;
use inquiro_workflow::plan::Tool;
use inquiro_workflow::plan::question::is_one_step;
use inquiro_workflow::plan::wanted::Wanted;
use inquiro_workflow::step::{Assignment, Research};

use super::excerpt::Excerpt;
use super::survey::survey;
use super::{aspect, chain, facets, lookup, objections, rows};
use crate::focus::Focus;
use crate::retrieve::retrieve;
use crate::{CallError, Inquiry, JobContext, Port, note_source};

/// A question with fewer terms has no room for a second hop.
const MIN_CHAIN_TERMS: usize = 4;

pub(super) async fn research(assignment: &Assignment, job: &JobContext, port: &dyn Port) -> Research {
    let mut research = Research::default();
    for inquiry in Inquiry::all(assignment) {
        if let Err(error) = answer(&inquiry, job, port, &mut research).await {
            research.cut_short = Some(error.cut_short());
        }
    }
    research
}

async fn answer(
    inquiry: &Inquiry<'_>,
    job: &JobContext,
    port: &dyn Port,
    research: &mut Research,
) -> Result<(), CallError> {
    let spec = &inquiry.assignment.spec;
    let focus = Focus::of(&inquiry.question);
    let inputs = inquiry.assignment.inputs.iter().filter(|input| !input.value.is_array());
    let inputs = inputs
        .filter_map(|input| input.findings.first()?.answer.as_ref().map(|_| input.text.clone()))
        .chain(job.guidance.clone());
    let assignment = inquiry.assignment;
    // The planner's facets stay facets when a rerun is given them as its plan.
    let is_planners =
        job.request.plan.is_none() || spec.boundaries.in_scope.first() == Some(&inquiry.question);
    let is_facet = facets::is_long(&job.report_spec) && is_planners && !assignment.is_cell;
    let words = match is_facet {
        true if inquiry.question == facets::WHOLE => facets::content(&job.report_spec.matter).join(" "),
        true => facets::content(&inquiry.question).join(" "),
        false => focus.words.clone(),
    };
    let query = Query {
        text: assignment.query.clone().unwrap_or(words),
        hints: spec.boundaries.in_scope.iter().cloned().chain(inputs).collect::<Vec<_>>().join("; "),
        weigh: if is_facet { job.report_spec.matter.clone() } else { focus.words.clone() },
        limit: if is_facet || focus.wanted.is_broad() { 100 } else { 30 },
        per_source: 4,
    };
    research.queries.push(query.text.clone());
    let retrieved = retrieve(assignment, job, port, &query).await?;
    let mut ranked = retrieved.ranked;
    let has_own_method = assignment.is_challenge || assignment.is_list || assignment.is_cell || is_facet;
    let may_be_a_row = !has_own_method && !matches!(focus.wanted, Wanted::Reason | Wanted::History);
    let rows = if may_be_a_row { rows::find(inquiry, &focus, &ranked, port).await? } else { vec![] };
    let mut chosen = match () {
        () if !rows.is_empty() => rows,
        () if assignment.is_challenge => objections::research(inquiry, &ranked, job, port).await?,
        () if is_facet => aspect::research(inquiry, &ranked, job, port).await?,
        () if focus.wanted.is_broad() && !assignment.is_cell && !assignment.is_list => {
            survey(inquiry, &focus, &ranked, job.request.depth, port).await?
        }
        () => vec![],
    };
    if chosen.is_empty() && !assignment.is_challenge && !is_facet {
        chosen = find_fact(inquiry, &focus, &mut ranked, job, port).await?;
    }
    if assignment.is_list {
        chosen.truncate(1);
        for excerpt in &mut chosen {
            let items: Vec<String> = focus.new_names(&excerpt.text).collect();
            (excerpt.answer, excerpt.is_answer_guessed) = (Some(items.join("; ")), true);
        }
    }
    chosen.iter().for_each(|excerpt| note_source(research, &excerpt.span.source));
    ranked.passages.iter().for_each(|(passage, _)| note_source(research, &passage.source));
    let best = chosen.iter().reduce(|best, next| if next.score > best.score { next } else { best });
    let Some(best) = chosen.iter().find(|excerpt| excerpt.answer.is_some()).or(best) else {
        return retrieved.failure.map_or(Ok(()), Err);
    };
    research
        .outputs
        .push((inquiry.product.into(), best.answer.clone().unwrap_or_else(|| shorten(&best.core, 200))));
    research.findings.extend(chosen.into_iter().map(|excerpt| Finding {
        subtask: spec.id.clone(),
        requirement: inquiry.product.into(),
        claim: excerpt.text,
        answer: excerpt.answer,
        is_answer_guessed: excerpt.is_answer_guessed,
        weight: excerpt.score,
        spans: vec![excerpt.span],
        ..Finding::default()
    }));
    Ok(())
}

/// Also leaves the most useful passages first in `ranked`.
async fn find_fact(
    inquiry: &Inquiry<'_>,
    focus: &Focus,
    ranked: &mut Ranked,
    job: &JobContext,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let assignment = inquiry.assignment;
    let may_take_hops = !assignment.is_link
        && !assignment.is_cell
        && !focus.wanted.is_broad()
        && assignment.subject.is_none()
        && assignment.known_sources.is_empty()
        && assignment.spec.may_use(Tool::Search)
        && focus.terms.len() >= MIN_CHAIN_TERMS
        && !is_one_step(&inquiry.question);
    let chains =
        if may_take_hops { chain::follow(focus, ranked, job.collections(), port).await? } else { vec![] };
    let mut chosen = chains.first().map(|best| lookup::along(best, focus, &ranked.stats)).unwrap_or_default();
    if chosen
        .iter()
        .any(|excerpt| assignment.spec.boundaries.check(&inquiry.question, &excerpt.text).is_err())
    {
        chosen.clear();
    }
    lookup::mark_along(&mut chosen, inquiry, focus, job, port).await;
    if chosen.is_empty() {
        let by_words = ranked.clone();
        let read = lookup::by_reader(inquiry, focus, ranked, job, port).await;
        // The reader is good at telling that a passage is about someone else, and poor at technical prose. So its
        // "no answer" stands only for a question that names someone or something. Any other still gets quotations.
        let is_final = |read: &Vec<Excerpt>| {
            !read.is_empty() || assignment.is_link || !names(&inquiry.question).is_empty()
        };
        chosen = read.filter(is_final).unwrap_or_else(|| lookup::by_words(inquiry, focus, &by_words, job));
    }
    ranked.passages.splice(
        ..0,
        chains.into_iter().take(12).flat_map(|chain| chain.passages).map(|passage| (passage, 0.0)),
    );
    Ok(chosen)
}

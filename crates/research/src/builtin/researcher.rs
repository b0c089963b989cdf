//! Researches a subtask with no model: rank passages, choose sources, quote what answers the question.

use inquiro_evidence::Finding;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_text::names::names;
use inquiro_text::{one_line, shorten};
use inquiro_workflow::plan::Tool;
use inquiro_workflow::plan::question::is_one_step;
use inquiro_workflow::plan::wanted::Wanted;
use inquiro_workflow::step::{Assignment, Research};

use super::constraints::Constraints;
use super::excerpt::Excerpt;
use super::rows::Rows;
use super::survey::survey;
use super::{aspect, chain, facets, lookup, nearest, objections, rows, summary};
use crate::focus::Focus;
use crate::retrieve::retrieve;
use crate::{CallError, Inquiry, JobContext, Port, note_source, part};

/// A question with fewer terms has no room for a second hop.
const MIN_CHAIN_TERMS: usize = 4;
const PASSAGES_PER_SOURCE: usize = 4;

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
    if let Some(passages) = part::read(inquiry, job, port).await? {
        research.queries.push(inquiry.question.clone());
        let words = job.report_spec.words.unwrap_or(job.request.depth.pick([300, 600, 1500]));
        record(summary::of(&passages, words), inquiry, research);
        return Ok(());
    }
    let (assignment, spec, focus) =
        (inquiry.assignment, &inquiry.assignment.spec, Focus::of(&inquiry.question));
    let inputs = assignment.inputs.iter().filter(|input| !input.value.is_array());
    let inputs = inputs
        .filter_map(|input| input.findings.first()?.answer.as_ref().map(|_| input.text.clone()))
        .chain(job.guidance.iter().map(|words| super::planner::read_feedback(words).1));
    // The planner's facets stay facets when a rerun is given them as its plan.
    let is_planners =
        job.request.plan.is_none() || spec.boundaries.in_scope.first() == Some(&inquiry.question);
    let is_facet = facets::is_long(&job.report_spec) && is_planners && !assignment.is_cell;
    let words = match is_facet {
        true if inquiry.question == facets::WHOLE => facets::content(&job.report_spec.matter).join(" "),
        true => facets::content(&inquiry.question).join(" "),
        false => one_line(&format!("{} {}", focus.words, focus.question.definitions)),
    };
    let query = Query {
        text: assignment.query.clone().unwrap_or(words.clone()),
        hints: spec.boundaries.in_scope.iter().cloned().chain(inputs).collect::<Vec<_>>().join("; "),
        weigh: if is_facet { job.report_spec.matter.clone() } else { words },
        limit: if is_facet || focus.wanted.is_broad() { 100 } else { 30 },
        per_source: PASSAGES_PER_SOURCE,
        question: if is_facet { String::new() } else { inquiry.question.clone() },
        within: vec![],
    };
    research.queries.push(query.text.clone());
    let retrieved = retrieve(assignment, job, port, &query).await?;
    let mut ranked = retrieved.ranked;
    let (constraints, as_found) = (Constraints::new(&focus, &ranked), ranked.clone());
    let has_own_method = assignment.is_challenge
        || assignment.is_list
        || assignment.is_cell && !assignment.is_field
        || is_facet;
    let may_be_a_row = !has_own_method && !matches!(focus.wanted, Wanted::Reason | Wanted::History);
    let rows =
        if may_be_a_row { rows::find(inquiry, &constraints, &ranked, port).await? } else { Rows::default() };
    let mut chosen = match () {
        () if !rows.answers.is_empty() => rows.answers,
        () if assignment.is_challenge => objections::research(inquiry, &ranked, job, port).await?,
        () if is_facet => aspect::research(inquiry, &ranked, job, port).await?,
        () if focus.wanted.is_broad()
            && !focus.may_need_calculation()
            && !assignment.is_cell
            && !assignment.is_list =>
        {
            let mut found = survey(inquiry, (&focus, &constraints), &ranked, job.request.depth, port).await?;
            // A history or a "why" needs its background, which by itself is no answer.
            if focus.wanted == Wanted::Account {
                lookup::keep_relevant(&mut found, &focus, job, port).await;
            }
            found
        }
        () => vec![],
    };
    // What the asker has to define is not stated anywhere.
    let is_derived = !focus.question.definitions.is_empty() || !rows.operands.is_empty();
    if chosen.is_empty() && !assignment.is_challenge && !is_facet && !is_derived {
        chosen = find_fact(inquiry, (&focus, &constraints), &mut ranked, job, port).await?;
    }
    if assignment.is_list {
        chosen.truncate(1);
        for excerpt in &mut chosen {
            let items: Vec<String> = focus.new_names(&excerpt.text).collect();
            (excerpt.answer, excerpt.is_answer_guessed) = (Some(items.join("; ")), true);
        }
    }
    let is_answered = !chosen.is_empty();
    record(chosen, inquiry, research);
    if !is_answered && !assignment.is_challenge && !is_facet {
        research.nearest.extend(nearest::of(&as_found, &constraints, &rows.operands));
        let operands = rows.operands.into_iter().filter(|_| assignment.known.is_empty());
        research
            .findings
            .extend(operands.map(|excerpt| Finding { is_partial: true, ..finding(excerpt, inquiry) }));
    }
    ranked.passages.iter().for_each(|(passage, _)| note_source(research, &passage.source));
    retrieved.failure.filter(|_| !is_answered).map_or(Ok(()), Err)
}

fn record(chosen: Vec<Excerpt>, inquiry: &Inquiry, research: &mut Research) {
    chosen.iter().for_each(|excerpt| note_source(research, &excerpt.span.source));
    let best = chosen.iter().reduce(|best, next| if next.score > best.score { next } else { best });
    if let Some(best) = chosen.iter().find(|excerpt| excerpt.answer.is_some()).or(best) {
        research
            .outputs
            .push((inquiry.product.into(), best.answer.clone().unwrap_or_else(|| shorten(&best.core, 200))));
    }
    research.findings.extend(chosen.into_iter().map(|excerpt| finding(excerpt, inquiry)));
}

fn finding(excerpt: Excerpt, inquiry: &Inquiry) -> Finding {
    Finding {
        subtask: inquiry.assignment.spec.id.clone(),
        requirement: inquiry.product.into(),
        claim: excerpt.text,
        answer: excerpt.answer,
        is_answer_guessed: excerpt.is_answer_guessed,
        weight: excerpt.score,
        spans: vec![excerpt.span],
        ..Finding::default()
    }
}

/// Also leaves the most useful passages first in `ranked`.
async fn find_fact(
    inquiry: &Inquiry<'_>,
    (focus, constraints): (&Focus, &Constraints),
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
        && !is_one_step(&focus.question.core);
    let chains =
        if may_take_hops { chain::follow(focus, ranked, job.collections(), port).await? } else { vec![] };
    let mut chosen =
        chains.first().map(|best| lookup::along(best, focus, constraints, &ranked.stats)).unwrap_or_default();
    if chosen
        .iter()
        .any(|excerpt| assignment.spec.boundaries.check(&inquiry.question, &excerpt.text).is_err())
    {
        chosen.clear();
    }
    lookup::mark_along(&mut chosen, inquiry, focus, job, port).await;
    if chosen.is_empty() {
        let by_words = ranked.clone();
        let read = lookup::by_reader(inquiry, constraints, ranked, job, port).await;
        // The reader is good at telling that a passage is about someone else, and poor at technical prose. So its
        // "no answer" stands only for a question that names someone or something. Any other still gets quotations.
        let is_final = |read: &Vec<Excerpt>| {
            !read.is_empty() || assignment.is_link || !names(&focus.question.core).is_empty()
        };
        chosen = match read.filter(is_final) {
            Some(read) => read,
            None => {
                let mut found = lookup::by_words(inquiry, constraints, &by_words);
                lookup::keep_relevant(&mut found, focus, job, port).await;
                if found.is_empty() {
                    lookup::by_meaning(inquiry, constraints, &by_words, job, port).await
                } else {
                    found
                }
            }
        };
    }
    ranked.passages.splice(
        ..0,
        chains.into_iter().take(12).flat_map(|chain| chain.passages).map(|passage| (passage, 0.0)),
    );
    Ok(chosen)
}

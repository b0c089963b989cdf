//! Answers a broad question: finds the sources that are about its subject, and quotes the best of each.

use futures::future::try_join_all;
use inquiro_evidence::Source;
use inquiro_sources::query::Query;
use inquiro_sources::rank::{Ranked, TermStats, openings};
use inquiro_text::{term_set, terms};
use inquiro_workflow::depth::Depth;
use inquiro_workflow::plan::Tool;
use inquiro_workflow::plan::wanted::Wanted;

use super::constraints::Constraints;
use super::excerpt::{ANSWERS_IT, Excerpt, best_distinct, excerpts};
use crate::focus::Focus;
use crate::{Call, CallError, Inquiry, Port, Target};

/// A source is not read when it scores under this share of the best one.
const NEAR_THE_BEST_SCORE: f64 = 0.3;
/// The share of a question that a source's title and opening must cover for it to be about the subject.
const ABOUT_IT: f64 = 0.3;
/// Read beyond those wanted, since some will prove to have nothing to quote.
const SPARE_SOURCES: usize = 4;
const NEAR_THE_BEST_EXCERPT: f64 = 0.75;
const SEVERAL: usize = 3;

/// What one source has to offer.
struct Offer {
    /// How it introduces itself, and for a "why" what it says next.
    introduction: Vec<Excerpt>,
    answers: Vec<Excerpt>,
    is_about_it: bool,
    /// Its title or opening has two of the question's words side by side.
    has_phrase: bool,
}

pub(super) async fn survey(
    inquiry: &Inquiry<'_>,
    (focus, constraints): (&Focus, &Constraints),
    ranked: &Ranked,
    depth: Depth,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let is_history = focus.wanted == Wanted::History;
    let max_sources = depth.pick(if is_history { [4, 6, 10] } else { [2, 4, 8] });
    let query = Query { hints: focus.question.core.clone(), ..Query::of_words(&focus.words, 16, 16) };
    let mut sources = leading_sources(ranked, focus, max_sources + SPARE_SOURCES);
    sources.retain(|source| constraints.admits_source(source));
    let readings = read_each(sources, &query, ranked, inquiry, port).await?;
    let offers = readings.iter().map(|reading| Offer::of(reading, focus, constraints, &ranked.stats));
    let mut offers: Vec<Offer> = offers.collect();
    if focus.wanted == Wanted::Account {
        keep_to_the_point(&mut offers, focus, &ranked.stats);
    }
    offers.retain(|offer| !offer.answers.is_empty());

    let mut groups: Vec<Vec<Excerpt>> = Vec::new();
    for Offer { introduction, answers, .. } in choose(offers, is_history).into_iter().take(max_sources) {
        let mut earlier: Vec<&Excerpt> = groups.iter().flatten().collect();
        let introduction = best_distinct(introduction, inquiry, &earlier, 2);
        earlier.extend(&introduction);
        let wanted = depth.pick([1, 2, 3]) + usize::from(groups.is_empty()) - introduction.len().min(1);
        let mut group = best_distinct(answers, inquiry, &earlier, wanted.max(1));
        group.extend(introduction);
        group.sort_by_key(|excerpt| excerpt.span.start);
        groups.extend((!group.is_empty()).then_some(group));
    }
    if is_history {
        groups.sort_by_key(|group| group[0].span.source.published.unwrap_or(chrono::NaiveDate::MAX));
    }
    Ok(groups.into_iter().flatten().collect())
}

/// The best passages of each source, or those that the search found if the subtask may not read.
pub(super) async fn read_each(
    sources: Vec<&Source>,
    query: &Query,
    ranked: &Ranked,
    inquiry: &Inquiry<'_>,
    port: &dyn Port,
) -> Result<Vec<Ranked>, CallError> {
    let read = async |source: &Source| {
        if inquiry.assignment.spec.may_use(Tool::Read) {
            return port.passages(Call::Read(Target::Stored(source.clone()), query.clone())).await;
        }
        let found = ranked.passages.iter().filter(|(passage, _)| passage.source == *source);
        Ok(Ranked { passages: found.cloned().collect(), ..Ranked::default() })
    };
    try_join_all(sources.into_iter().map(read)).await
}

impl Offer {
    fn of(reading: &Ranked, focus: &Focus, constraints: &Constraints, stats: &TermStats) -> Self {
        let passages = || reading.passages.iter().map(|(passage, _)| passage);
        let openings = openings(passages());
        let title = openings.first().map_or("", |first| &first.source.title);
        let head = terms(&format!("{title}. {}", openings.first().map_or("", |first| &first.text)));
        let wanted = if focus.wanted == Wanted::Reason { 2 } else { 1 };
        // An introduction earns its place by naming the subject, or by standing under a title that does.
        let is_on_topic =
            |lead: &Excerpt| focus.coverage(&(&lead.terms | &term_set(title)), stats) >= ABOUT_IT;
        let answers = |passage| {
            excerpts(passage, &constraints.focus, stats)
                .into_iter()
                .filter(move |own| constraints.admits(passage, own))
        };
        Self {
            introduction: openings
                .iter()
                .take(wanted)
                .filter_map(|opening| Excerpt::lead(opening).filter(|lead| constraints.admits(opening, lead)))
                .filter(is_on_topic)
                .collect(),
            answers: passages().flat_map(answers).collect(),
            has_phrase: terms(&focus.words).windows(2).any(|pair| head.windows(2).any(|own| own == pair)),
            is_about_it: focus.coverage(&head.into_iter().collect(), stats) >= ABOUT_IT,
        }
    }
}

/// A history or a "why" needs its background. An account is better for leaving out what matches less well.
fn keep_to_the_point(offers: &mut [Offer], focus: &Focus, stats: &TermStats) {
    let best = offers.iter().flat_map(|offer| &offer.answers).map(|answer| answer.score).fold(0.0, f64::max);
    for offer in offers {
        offer.answers.retain(|answer| answer.score >= best * NEAR_THE_BEST_EXCERPT);
        offer.introduction.retain(|lead| focus.coverage(&lead.terms, stats) >= ANSWERS_IT);
    }
}

/// The sources that are about the subject, or else the one that says the most in passing.
fn choose(mut offers: Vec<Offer>, is_history: bool) -> Vec<Offer> {
    // Where several sources open with a phrase of the question, it names the thing whose history is wanted.
    let needs_phrase = is_history && offers.iter().filter(|offer| offer.has_phrase).count() >= SEVERAL;
    let is_about_it = |offer: &mut Offer| offer.is_about_it && (offer.has_phrase || !needs_phrase);
    let is_first_about_it = offers.first_mut().is_some_and(is_about_it);
    let first = (!is_first_about_it && !offers.is_empty())
        .then(|| Offer { introduction: vec![], ..offers.remove(0) });
    first.into_iter().chain(offers.extract_if(.., is_about_it)).collect()
}

/// Each further passage of a source adds half as much as the one before it, and a fitting title adds more.
pub(super) fn leading_sources<'a>(ranked: &'a Ranked, focus: &Focus, limit: usize) -> Vec<&'a Source> {
    let mut sources: Vec<(&Source, f64, f64)> = Vec::new();
    for (passage, score) in &ranked.passages {
        match sources.iter_mut().find(|(source, ..)| source.hash == passage.source.hash) {
            Some((_, total, weight)) => (*total, *weight) = (*total + *weight * score, *weight / 2.0),
            None => sources.push((&passage.source, *score, 0.5)),
        }
    }
    for (source, total, _) in &mut sources {
        let mut title = term_set(&source.title);
        title.retain(|term| !term.starts_with(|c: char| c.is_ascii_digit()) || focus.terms.contains(term));
        let precision = title.intersection(&focus.terms).count() as f64 / title.len().max(1) as f64;
        *total *= 1.0 + precision * focus.coverage(&title, &ranked.stats).sqrt();
    }
    sources.sort_by(|a, b| b.1.total_cmp(&a.1));
    let floor = sources.first().map_or(0.0, |(_, best, _)| best * NEAR_THE_BEST_SCORE);
    sources
        .into_iter()
        .take_while(|(_, total, _)| *total >= floor)
        .take(limit)
        .map(|(source, ..)| source)
        .collect()
}

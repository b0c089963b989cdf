//! Answers a question that asks for one fact: by its words, or with the local encoders where they can help.

use inquiro_evidence::conflict::{are_about_namesakes, contradict};
use inquiro_sources::passage::{Kind, Passage};
use inquiro_sources::rank::{Ranked, TermStats};
use inquiro_text::term_set;

use super::chain::Chain;
use super::constraints::Constraints;
use super::excerpt::{ANSWERS_IT, Excerpt, best_distinct, quotable};
use crate::focus::Focus;
use crate::retrieve::{PASSAGES_RERANKED, relevance, rerank};
use crate::{Inquiry, JobContext, Port};

/// Another source's answer with this share of the best one's score is shown too.
const AS_GOOD: f64 = 0.9;
const PASSAGES_SCANNED: usize = 20;
/// The reranker's score for a paragraph that it takes for an answer.
const RELEVANT: f64 = 2.0;
const PASSAGES_READ: usize = 3;
const NEAR_THE_BEST_RELEVANCE: f64 = 4.0;
// The evidence for a marked answer is the reranker's score plus these parts of the reader's margin and of coverage.
const MARGIN_WEIGHT: f64 = 0.6;
const COVERAGE_WEIGHT: f64 = 8.0;
const ENOUGH_ALONE: f64 = 16.0;
const ENOUGH_FOR_A_LINK: f64 = 4.0;
/// The share of a question that a chain of passages must cover between them.
const CHAIN_ANSWERS_IT: f64 = 0.8;

/// The best excerpt, and other sources' that are as good or contradict it.
pub(super) fn by_words(inquiry: &Inquiry, constraints: &Constraints, ranked: &Ranked) -> Vec<Excerpt> {
    let top_score = ranked.passages.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
    let candidates = ranked.passages.iter().take(PASSAGES_SCANNED).flat_map(|(passage, score)| {
        let found = answers_in(passage, constraints, &ranked.stats).into_iter();
        found.map(move |excerpt| Excerpt { score: excerpt.score + score / top_score, ..excerpt })
    });
    let mut chosen = best_and_rivals(candidates.collect(), inquiry, constraints);
    for excerpt in &mut chosen {
        excerpt.answer = constraints.focus.short_answer(&excerpt.core, &excerpt.span.source.title);
        excerpt.is_answer_guessed = true;
    }
    with_answers_only_in_conflict(chosen)
}

/// The sentences that, with their headings, say enough of what the title leaves to be said.
fn answers_in(passage: &Passage, constraints: &Constraints, stats: &TermStats) -> Vec<Excerpt> {
    let focus = &constraints.focus;
    let (title, headings) = (focus.terms_of(&passage.source.title), focus.terms_of(&passage.headings()));
    let coverage = |text: &str| focus.coverage_beyond(&title, &(&headings | &focus.terms_of(text)), stats);
    let (in_passage, by_headings) = (coverage(&passage.with_table_context()), coverage(""));
    let answer = |index: usize| {
        // Under a heading that asks the question, a list is the answer as a whole.
        let is_listed = by_headings >= ANSWERS_IT && passage.sentences[index].kind == Kind::ListItem;
        let excerpt =
            if is_listed { Excerpt::block(passage, index) } else { Excerpt::around(passage, index, false) };
        let alone = focus.coverage_beyond(&title, &focus.terms_of(&excerpt.core), stats);
        let with_headings = coverage(&excerpt.text);
        let answers = (with_headings + in_passage) / 2.0 >= ANSWERS_IT
            && (alone > 0.0 || by_headings >= ANSWERS_IT && !focus.terms.is_subset(&title))
            && focus.is_worded_in(excerpt.own_words(), &(&title | &headings))
            && focus.could_be_answered_by(&excerpt.core)
            && constraints.admits(passage, &excerpt);
        answers.then_some(Excerpt { score: excerpt.score + alone + 2.0 * with_headings, ..excerpt })
    };
    quotable(passage).filter(|_| in_passage >= ANSWERS_IT).filter_map(answer).collect()
}

/// A second short answer is too rough to call a conflict by, unless the sentences themselves disagree.
fn with_answers_only_in_conflict(mut chosen: Vec<Excerpt>) -> Vec<Excerpt> {
    if let Some((best, others)) = chosen.split_first_mut() {
        others
            .iter_mut()
            .filter(|other| !contradict(&best.core, &other.core))
            .for_each(|other| other.answer = None);
    }
    chosen
}

fn best_and_rivals(
    mut candidates: Vec<Excerpt>,
    inquiry: &Inquiry,
    constraints: &Constraints,
) -> Vec<Excerpt> {
    constraints.keep_preferred(&mut candidates);
    let mut chosen = best_distinct(candidates, inquiry, &[], PASSAGES_SCANNED).into_iter();
    let Some(best) = chosen.next() else { return vec![] };
    let is_rival = |other: &Excerpt| {
        let is_as_good = other.score >= AS_GOOD * best.score && !are_about_namesakes(&best.core, &other.core);
        other.span.source != best.span.source && (is_as_good || contradict(&best.core, &other.core))
    };
    let rivals: Vec<Excerpt> = chosen.filter(is_rival).take(PASSAGES_READ).collect();
    [best].into_iter().chain(rivals).collect()
}

/// Drops what only shares the question's words, as far as the reranker can tell.
pub(super) async fn keep_relevant(
    chosen: &mut Vec<Excerpt>,
    focus: &Focus,
    job: &JobContext,
    port: &dyn Port,
) {
    let texts =
        chosen.iter().map(|excerpt| format!("{}. {}", excerpt.span.context(), excerpt.text)).collect();
    if let Some(scores) = relevance(&focus.question.core, texts, job, port).await {
        let mut scores = scores.into_iter();
        chosen.retain(|_| scores.next().is_some_and(|score| f64::from(score) >= RELEVANT));
    }
}

/// The paragraph that the reranker takes for an answer, although it is worded otherwise than the question.
pub(super) async fn by_meaning(
    inquiry: &Inquiry<'_>,
    constraints: &Constraints,
    ranked: &Ranked,
    job: &JobContext,
    port: &dyn Port,
) -> Vec<Excerpt> {
    let (focus, mut blocks) = (&constraints.focus, Vec::<(Excerpt, String)>::new());
    for (passage, _) in ranked.passages.iter().take(PASSAGES_RERANKED) {
        let mut own: Vec<Excerpt> = quotable(passage).map(|index| Excerpt::block(passage, index)).collect();
        own.dedup_by_key(|excerpt| excerpt.span.start);
        own.retain(|excerpt| {
            focus.could_be_answered_by(&excerpt.text) && constraints.admits(passage, excerpt)
        });
        own.sort_by(|a, b| {
            focus.coverage(&b.terms, &ranked.stats).total_cmp(&focus.coverage(&a.terms, &ranked.stats))
        });
        let with_context =
            |excerpt: Excerpt| (format!("{}. {}", excerpt.span.context(), excerpt.text), excerpt);
        blocks.extend(
            own.into_iter().take(PASSAGES_READ).map(with_context).map(|(text, excerpt)| (excerpt, text)),
        );
    }
    let (blocks, texts): (Vec<Excerpt>, Vec<String>) = blocks.into_iter().unzip();
    let scores = relevance(&focus.question.core, texts, job, port).await.unwrap_or_default();
    let scored =
        blocks.into_iter().zip(scores).map(|(excerpt, score)| Excerpt { score: score.into(), ..excerpt });
    best_and_rivals(scored.filter(|excerpt| excerpt.score >= RELEVANT).collect(), inquiry, constraints)
}

/// Reranks the passages, and has the reader mark an answer in the best few. None if the encoders cannot be used.
pub(super) async fn by_reader(
    inquiry: &Inquiry<'_>,
    constraints: &Constraints,
    ranked: &mut Ranked,
    job: &JobContext,
    port: &dyn Port,
) -> Option<Vec<Excerpt>> {
    let (focus, question) = (&constraints.focus, &constraints.focus.question.core);
    ranked.passages.retain(|(passage, _)| constraints.admits_source(&passage.source));
    if !focus.has_short_answer() || !rerank(ranked, question, job, port).await {
        return None;
    }
    let best = ranked.passages.first().map_or(0.0, |(_, relevance)| *relevance);
    let close = ranked
        .passages
        .iter()
        .take(PASSAGES_READ)
        .filter(|(_, relevance)| *relevance >= best - NEAR_THE_BEST_RELEVANCE);
    let close: Vec<&(Passage, f64)> = close.collect();
    let marked = port
        .marked(question, close.iter().map(|(passage, _)| passage.with_context()).collect())
        .await
        .ok()?;
    let mut candidates = Vec::new();
    for ((passage, relevance), marked) in close.into_iter().zip(marked) {
        let Some((marked, mut excerpt)) =
            marked.and_then(|marked| Some((marked.margin, marked_excerpt(passage, marked.bytes)?)))
        else {
            continue;
        };
        let coverage = focus.coverage(&focus.terms_of(&passage.with_context()), &ranked.stats);
        excerpt.score =
            relevance + f64::from(marked).clamp(-12.0, 12.0) * MARGIN_WEIGHT + coverage * COVERAGE_WEIGHT;
        candidates.extend(constraints.admits(passage, &excerpt).then_some(excerpt));
    }
    // Declining one link would end the whole chain, so a link needs less than a lone answer does.
    let floor = if inquiry.assignment.is_link { ENOUGH_FOR_A_LINK } else { ENOUGH_ALONE };
    candidates.retain(|excerpt| excerpt.score >= floor);
    Some(with_answers_only_in_conflict(best_and_rivals(candidates, inquiry, constraints)))
}

/// The sentence that holds `bytes` of the passage's text as the encoders see it, with those bytes as its answer.
fn marked_excerpt(passage: &Passage, bytes: std::ops::Range<usize>) -> Option<Excerpt> {
    let text = passage.with_context();
    let answer = text.get(bytes.clone())?.trim_matches(|c: char| c.is_whitespace() || ",;:\"*".contains(c));
    let at = bytes.start.saturating_sub(text.len() - passage.text.len());
    let index = passage.sentences.iter().position(|sentence| at < sentence.bytes.end)?;
    let answer =
        Some(inquiro_text::readable(answer)).filter(|answer| answer.contains(char::is_alphanumeric))?;
    passage.sentences[index]
        .kind
        .is_quotable()
        .then(|| Excerpt { answer: Some(answer), ..Excerpt::around(passage, index, false) })
}

/// The most telling sentence of each passage of a chain, if together they cover the question.
pub(super) fn along(
    chain: &Chain,
    focus: &Focus,
    constraints: &Constraints,
    stats: &TermStats,
) -> Vec<Excerpt> {
    let is_enough_alone = |passage: &Passage| {
        let own = constraints.focus.terms_of(&passage.with_context());
        constraints.focus.terms.is_subset(&own) && focus.question.names.len() < 2
    };
    // A chain starts from something that the question names.
    if focus.question.names.is_empty() && focus.question.phrases.is_empty()
        || chain.passages.iter().any(is_enough_alone)
        || !constraints.admits_together(&chain.passages)
    {
        return vec![];
    }
    if chain.passages.len() < 2 || !chain.is_firm || focus.coverage(&chain.covered, stats) < CHAIN_ANSWERS_IT
    {
        return vec![];
    }
    let titles = term_set(
        &chain.passages.iter().map(|passage| passage.source.title.as_str()).collect::<Vec<_>>().join("; "),
    );
    let best_of = |passage: &Passage| {
        let title = term_set(&passage.source.title);
        let others = &titles - &title;
        let worth = |excerpt: &Excerpt| {
            let link = others.intersection(&excerpt.terms).count() as f64 / others.len().max(1) as f64;
            focus.coverage_beyond(&title, &excerpt.terms, stats) + 0.5 * link + 0.1 * excerpt.score
        };
        quotable(passage)
            .rev()
            .map(|index| Excerpt::around(passage, index, false))
            .max_by(|a, b| worth(a).total_cmp(&worth(b)))
    };
    let chosen: Vec<Excerpt> = chain.passages.iter().filter_map(best_of).collect();
    let said: Vec<&str> = chosen.iter().map(|excerpt| excerpt.text.as_str()).collect();
    let said = said.join(" ");
    let is_answered = focus.could_be_answered_by(&said)
        && focus.coverage(&(&term_set(&said) | &titles), stats) >= ANSWERS_IT;
    if is_answered { chosen } else { vec![] }
}

/// Has the reader mark the answer in the sentences of a chain, read as one text. If it finds none, they are dropped.
pub(super) async fn mark_along(
    chosen: &mut Vec<Excerpt>,
    inquiry: &Inquiry<'_>,
    focus: &Focus,
    job: &JobContext,
    port: &dyn Port,
) {
    if chosen.is_empty() || !focus.has_short_answer() || !job.can_encode(&inquiry.question) {
        return;
    }
    let lines: Vec<String> =
        chosen.iter().map(|excerpt| format!("{}: {} ", excerpt.span.source.title, excerpt.text)).collect();
    let text = lines.concat();
    let Ok(mut marked) = port.marked(&inquiry.question, vec![text.clone()]).await else { return };
    let answer =
        marked.pop().flatten().filter(|marked| marked.margin > 0.0).and_then(|marked| text.get(marked.bytes));
    let holder = answer.and_then(|answer| lines.iter().rposition(|line| line.contains(answer.trim())));
    match holder {
        Some(at) => chosen[at].answer = answer.map(|answer| answer.trim().to_owned()),
        None => chosen.clear(),
    }
}

//! Answers a question that asks for one fact: by its words, or with the local encoders where they can help.

use inquiro_evidence::conflict::contradict;
use inquiro_sources::passage::Passage;
use inquiro_sources::rank::{Ranked, TermStats};
use inquiro_text::term_set;

use super::chain::Chain;
use super::excerpt::{Excerpt, best_distinct, excerpts};
use crate::focus::Focus;
use crate::retrieve::{as_text, rerank};
use crate::{Inquiry, JobContext, Port};

const NEAR_THE_BEST_EXCERPT: f64 = 0.9;
const PASSAGES_READ: usize = 3;
const NEAR_THE_BEST_RELEVANCE: f64 = 4.0;
// The evidence for a marked answer is the reranker's score plus these parts of the reader's margin and of coverage.
const MARGIN_WEIGHT: f64 = 0.6;
const COVERAGE_WEIGHT: f64 = 8.0;
const ENOUGH_ALONE: f64 = 16.0;
const ENOUGH_FOR_A_LINK: f64 = 4.0;
/// The share of a question that a chain of passages must cover between them.
const CHAIN_ANSWERS_IT: f64 = 0.8;

/// The best excerpt, any that are nearly as good, and any that contradict it.
pub(super) fn by_words(inquiry: &Inquiry, focus: &Focus, ranked: &Ranked, job: &JobContext) -> Vec<Excerpt> {
    let top_score = ranked.passages.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
    let candidates = ranked.passages.iter().take(20).flat_map(|(passage, score)| {
        let found = excerpts(passage, focus, &ranked.stats, false).into_iter();
        found.map(move |excerpt| Excerpt { score: excerpt.score + 0.5 * score / top_score, ..excerpt })
    });
    let mut chosen = best_distinct(candidates.collect(), inquiry, &[], job.request.depth.pick([2, 3, 5]));
    let Some((floor, best)) =
        chosen.first().map(|best| (best.score * NEAR_THE_BEST_EXCERPT, best.core.clone()))
    else {
        return chosen;
    };
    chosen.retain(|excerpt| excerpt.score >= floor);
    // A guessed answer is too rough to call a conflict by, unless the sentences themselves disagree.
    for excerpt in
        chosen.iter_mut().filter(|excerpt| excerpt.core == best || contradict(&best, &excerpt.core))
    {
        excerpt.answer = focus.short_answer(&excerpt.core, &excerpt.span.source.title);
        excerpt.is_answer_guessed = true;
    }
    chosen
}

/// Reranks the passages, and has the reader mark an answer in the best few. None if the encoders cannot be used.
pub(super) async fn by_reader(
    inquiry: &Inquiry<'_>,
    focus: &Focus,
    ranked: &mut Ranked,
    job: &JobContext,
    port: &dyn Port,
) -> Option<Vec<Excerpt>> {
    if !focus.has_short_answer() || !rerank(ranked, &inquiry.question, job, port).await {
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
        .marked(&inquiry.question, close.iter().map(|(passage, _)| as_text(passage)).collect())
        .await
        .ok()?;
    let mut candidates = Vec::new();
    for ((passage, relevance), marked) in close.into_iter().zip(marked) {
        let Some((marked, mut excerpt)) =
            marked.and_then(|marked| Some((marked.margin, marked_excerpt(passage, marked.bytes)?)))
        else {
            continue;
        };
        let coverage = focus.coverage(&term_set(&as_text(passage)), &ranked.stats);
        excerpt.score =
            relevance + f64::from(marked).clamp(-12.0, 12.0) * MARGIN_WEIGHT + coverage * COVERAGE_WEIGHT;
        candidates.push(excerpt);
    }
    // Declining one link would end the whole chain, so a link needs less than a lone answer does.
    let floor = if inquiry.assignment.is_link { ENOUGH_FOR_A_LINK } else { ENOUGH_ALONE };
    candidates.retain(|excerpt| excerpt.score >= floor);
    let mut chosen = best_distinct(candidates, inquiry, &[], PASSAGES_READ);
    let best = chosen.first().map(|best| best.core.clone()).unwrap_or_default();
    let wanted = inquiry.assignment.quota.findings.max(inquiry.assignment.quota.sources);
    let mut rank = 0;
    chosen.retain_mut(|excerpt| {
        rank += 1;
        let is_rival = rank > 1 && contradict(&best, &excerpt.core);
        excerpt.answer.take_if(|_| rank > 1 && !is_rival);
        rank <= wanted || is_rival
    });
    Some(chosen)
}

/// The sentence that holds `bytes` of the passage's text as the encoders see it, with those bytes as its answer.
fn marked_excerpt(passage: &Passage, bytes: std::ops::Range<usize>) -> Option<Excerpt> {
    let text = as_text(passage);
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
pub(super) fn along(chain: &Chain, focus: &Focus, stats: &TermStats) -> Vec<Excerpt> {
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
        let quotable =
            (0..passage.sentences.len()).rev().filter(|index| passage.sentences[*index].kind.is_quotable());
        quotable
            .map(|index| Excerpt::around(passage, index, false))
            .max_by(|a, b| worth(a).total_cmp(&worth(b)))
    };
    let chosen: Vec<Excerpt> = chain.passages.iter().filter_map(best_of).collect();
    let said: Vec<&str> = chosen.iter().map(|excerpt| excerpt.text.as_str()).collect();
    let said = said.join(" ");
    let is_answered = focus.could_be_answered_by(&said)
        && focus.coverage(&(&term_set(&said) | &titles), stats) >= super::excerpt::ANSWERS_IT;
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

//! One search over all of a job's sources, ending in one ranking of passages.

use futures::future::{OptionFuture, join, join_all};
use inquiro_evidence::Label;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::{Hit, fuse};
use inquiro_workflow::depth::Depth;
use inquiro_workflow::plan::Tool;
use inquiro_workflow::step::Assignment;

use crate::disambiguation::keep_subject;
use crate::{Call, CallError, JobContext, Port, Reply, Target, query_expansion, source_priority};

pub(crate) const PASSAGES_RERANKED: usize = 10;

pub(crate) struct Retrieved {
    pub ranked: Ranked,
    /// A source that could not be searched, although others could.
    pub failure: Option<CallError>,
}

/// One search, and at depth `deep` the leads and links that it turns up. A lead that fails loses nothing else.
pub(crate) async fn retrieve(
    assignment: &Assignment,
    job: &JobContext,
    port: &dyn Port,
    query: &Query,
) -> Result<Retrieved, CallError> {
    let mut found = search_once(assignment, job, port, query).await?;
    if job.request.depth == Depth::Deep && assignment.spec.may_use(Tool::Search) {
        let lead = query_expansion::follow_up(&found.ranked, query);
        let links = if job.label == Some(Label::Private) {
            vec![]
        } else {
            query_expansion::links(&found.ranked, query)
        };
        let by_name = OptionFuture::from(lead.as_ref().map(|lead| search_once(assignment, job, port, lead)));
        let read = |hit| port.passages(Call::Read(Target::Page(hit), query.clone()));
        let (by_name, by_link) = join(by_name, join_all(links.into_iter().map(read))).await;
        let further =
            by_name.into_iter().flatten().map(|found| found.ranked).chain(by_link.into_iter().flatten());
        let stats = found.ranked.stats.clone();
        let rankings = [found.ranked].into_iter().chain(further).collect();
        found.ranked = Ranked { stats, ..Ranked::merge(rankings, query) };
        narrow(&mut found.ranked, assignment, port).await?;
    }
    source_priority::prefer(&mut found.ranked, &assignment.question);
    Ok(found)
}

/// Fails only when no source could be searched. A source that fails beside others leaves a warning.
pub(crate) async fn search_once(
    assignment: &Assignment,
    job: &JobContext,
    port: &dyn Port,
    query: &Query,
) -> Result<Retrieved, CallError> {
    let in_collection = |name: &String| Call::SearchCollection { name: name.clone(), query: query.clone() };
    let at_connector = |name: &String| Call::SearchConnector { name: name.clone(), query: query.clone() };
    let calls = job.collections().iter().map(in_collection).chain(job.connectors().map(at_connector));
    let on_web = OptionFuture::from(job.uses_web().then(|| search_web(job, port, query)));
    let (stored, web) = join(join_all(calls.map(|call| port.passages(call))), on_web).await;
    let (web, web_failure) = web
        .map(|web| web.map_or_else(|error| (Err(error), None), |found| (Ok(found.ranked), found.failure)))
        .unzip();
    let (rankings, failure) = sort_out(stored.into_iter().chain(web), port)?;
    let mut ranked = Ranked::merge(rankings, query);
    narrow(&mut ranked, assignment, port).await?;
    Ok(Retrieved { ranked, failure: failure.or(web_failure.flatten()) })
}

async fn narrow(ranked: &mut Ranked, assignment: &Assignment, port: &dyn Port) -> Result<(), CallError> {
    ranked.passages.retain(|(passage, _)| !assignment.known_sources.contains(&passage.source.hash));
    match &assignment.subject {
        Some(subject) => keep_subject(ranked, subject, port).await,
        None => Ok(()),
    }
}

/// The reranker's score for each text. None if it cannot be used.
pub(crate) async fn relevance(
    question: &str,
    texts: Vec<String>,
    job: &JobContext,
    port: &dyn Port,
) -> Option<Vec<f32>> {
    if texts.is_empty() || !job.can_encode(question) {
        return None;
    }
    match port.call(Call::Rerank { question: question.into(), texts }).await {
        Ok(Reply::Scores(scores)) => Some(scores),
        _ => None,
    }
}

/// Keeps the best few passages, in the reranker's order and with its scores. False if it cannot be used.
pub(crate) async fn rerank(ranked: &mut Ranked, question: &str, job: &JobContext, port: &dyn Port) -> bool {
    let texts: Vec<String> =
        ranked.passages.iter().take(PASSAGES_RERANKED).map(|(passage, _)| passage.with_context()).collect();
    let Some(scores) = relevance(question, texts, job, port).await else { return false };
    ranked.passages =
        ranked.passages.drain(..).zip(scores).map(|((passage, _), score)| (passage, score.into())).collect();
    ranked.passages.sort_by(|a, b| b.1.total_cmp(&a.1));
    true
}

/// Asks every provider at once, and reads the best pages of their fused results and those that the request names.
async fn search_web(job: &JobContext, port: &dyn Port, query: &Query) -> Result<Retrieved, CallError> {
    let named = job.urls().iter().map(|url| Hit { url: url.clone(), ..Hit::default() });
    let searches = join_all(job.providers().iter().map(|provider| port.hits(provider, &query.text))).await;
    let (lists, failure) = match sort_out(searches.into_iter(), port) {
        Err(error) if !job.urls().is_empty() => (vec![], Some(error)),
        sorted => sorted?,
    };
    let mut found = fuse(lists).into_iter().filter(|hit| !job.urls().contains(&hit.url));
    let read = |hit| port.passages(Call::Read(Target::Page(hit), query.clone()));
    let wanted = job.request.depth.pick([3, 4, 8]);
    let mut reads = join_all(named.chain(found.by_ref().take(wanted)).map(read)).await;
    // The next results take the place of pages that could not be read.
    let is_whole = |ranked: &Ranked| !ranked.passages.iter().any(|(passage, _)| passage.source.is_snippet);
    let lost = reads.iter().filter(|read| !read.as_ref().is_ok_and(is_whole)).count();
    reads.extend(join_all(found.take(lost).map(read)).await);
    let (rankings, unread) = sort_out(reads.into_iter(), port)?;
    let unread = unread.filter(|error| matches!(error, CallError::Halted(_)));
    Ok(Retrieved { ranked: Ranked::merge(rankings, query), failure: failure.or(unread) })
}

fn sort_out<T>(
    results: impl Iterator<Item = Result<T, CallError>>,
    port: &dyn Port,
) -> Result<(Vec<T>, Option<CallError>), CallError> {
    let (mut successes, mut failure) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(success) => successes.push(success),
            Err(error) => {
                if let CallError::Failed(warning) = &error {
                    port.warn(warning.clone());
                }
                failure.get_or_insert(error);
            }
        }
    }
    match failure {
        Some(error) if successes.is_empty() => Err(error),
        _ => Ok((successes, failure)),
    }
}

//! One search over all of a job's sources, ending in one ranking of passages.

use futures::future::{join, join_all};
use inquiro_sources::rank::{Query, Ranked};

use crate::{Brief, Call, CallError, Port, Target};

pub(crate) struct Retrieved {
    pub ranked: Ranked,
    /// A source that could not be searched, although others could.
    pub failure: Option<CallError>,
}

/// Fails only when no source could be searched. A source that fails beside others leaves a warning.
pub(crate) async fn retrieve(brief: &Brief, port: &dyn Port, query: &Query) -> Result<Retrieved, CallError> {
    let in_collection =
        |name: &String| port.passages(Call::SearchCollection { name: name.clone(), query: query.clone() });
    let on_web = |provider| search_web(provider, brief, port, query);
    let (stored, web) = join(
        join_all(brief.collections.iter().map(in_collection)),
        join_all(brief.providers.iter().map(on_web)),
    )
    .await;
    let (rankings, failure) = sort_out(stored.into_iter().chain(web), port)?;
    Ok(Retrieved { ranked: Ranked::merge(rankings, query), failure })
}

async fn search_web(
    provider: &String,
    brief: &Brief,
    port: &dyn Port,
    query: &Query,
) -> Result<Ranked, CallError> {
    let hits = port.hits(provider, &query.text).await?;
    let pages = hits.into_iter().take(brief.request.depth.pick([2, 3, 5]));
    let reads = join_all(pages.map(|hit| port.passages(Call::Read(Target::Page(hit), query.clone())))).await;
    Ok(Ranked::merge(sort_out(reads.into_iter(), port)?.0, query))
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

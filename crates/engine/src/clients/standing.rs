//! Whether quotes stand in another version of their sources.

use std::collections::BTreeMap;

use inquiro_evidence::{Notice, Source, Span};
use inquiro_sources::web::{Hit, WebErrorKind};
use inquiro_text::one_line;

use super::{Scope, internal, pages};
use crate::Engine;
use crate::retry::retry_transient;

pub(super) async fn now(engine: &Engine, scope: &Scope, spans: &[Span]) -> Result<Vec<Option<bool>>, Notice> {
    let (store, mut standing) = (&engine.store, vec![None; spans.len()]);
    for (source, places) in by_source(spans) {
        let versions = match (&source.document_id, &source.url) {
            (Some(id), _) if source.is_in_collection() => {
                Some(retry_transient(|| store.texts_of_document(&scope.pins, id)).await.map_err(internal)?)
            }
            (None, Some(url)) if !source.is_snippet => {
                let is_wiki_page = engine.clients.web.is_wiki_page(url);
                let hit =
                    Hit { url: url.clone(), title: source.title.clone(), is_wiki_page, ..Hit::default() };
                match pages::cached_or_fetched(engine, scope, &hit).await? {
                    Ok(page) => Some(vec![page.source.hash]),
                    Err(error) => (error.kind == WebErrorKind::NotFound).then(Vec::new),
                }
            }
            // A connector cannot tell a document that is gone from one that it fails to give.
            _ => Some(retry_transient(|| store.texts_read_as(scope.job, source)).await.map_err(internal)?)
                .filter(|read| !read.is_empty()),
        };
        if let Some(versions) = versions {
            mark(engine, scope, &versions, spans, &places, &mut standing).await?;
        }
    }
    Ok(standing)
}

pub(super) async fn before(
    engine: &Engine,
    scope: &Scope,
    spans: &[Span],
) -> Result<Vec<Option<bool>>, Notice> {
    let (store, mut standing) = (&engine.store, vec![None; spans.len()]);
    let Some((earlier, pins)) = scope.run.as_ref().and_then(|run| run.since.as_ref()) else {
        return Ok(standing);
    };
    for (source, places) in by_source(spans) {
        let mut versions =
            retry_transient(|| store.texts_read_as(*earlier, source)).await.map_err(internal)?;
        if let Some(id) = source.document_id.as_ref().filter(|_| source.is_in_collection()) {
            versions.extend(retry_transient(|| store.texts_of_document(pins, id)).await.map_err(internal)?);
        }
        mark(engine, scope, &versions, spans, &places, &mut standing).await?;
    }
    Ok(standing)
}

fn by_source(spans: &[Span]) -> Vec<(&Source, Vec<usize>)> {
    let mut places: BTreeMap<&str, (&Source, Vec<usize>)> = BTreeMap::new();
    for (at, span) in spans.iter().enumerate() {
        places.entry(&span.source.hash).or_insert((&span.source, vec![])).1.push(at);
    }
    places.into_values().collect()
}

/// Of the spans at `places`, which have one source, says whether any of the texts with these hashes has each.
async fn mark(
    engine: &Engine,
    scope: &Scope,
    versions: &[String],
    spans: &[Span],
    places: &[usize],
    standing: &mut [Option<bool>],
) -> Result<(), Notice> {
    let is_same = places.iter().all(|at| versions.contains(&spans[*at].source.hash));
    let hashes = Vec::from_iter(versions.iter().map(String::as_str).filter(|_| !is_same));
    let texts = retry_transient(|| engine.store.texts(&scope.tenant, &hashes, i64::MAX as usize))
        .await
        .map_err(internal)?;
    let texts = Vec::from_iter(texts.into_values().map(|own| one_line(&own.text)));
    for at in places {
        let quote = one_line(&spans[*at].quote);
        standing[*at] = Some(is_same || texts.iter().any(|text| has_whole(text, &quote)));
    }
    Ok(())
}

/// "is 4" does not stand in "is 41", nor "is 4." in "is 4.5".
fn has_whole(text: &str, quote: &str) -> bool {
    text.match_indices(quote).any(|(at, _)| {
        !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
            && !text[at + quote.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
    })
}

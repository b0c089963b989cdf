//! Reads of one stored text.

use inquiro_evidence::{Notice, Source};
use inquiro_sources::part::{self, Outline, Part};
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_store::Store;
use inquiro_store::texts::Text;
use tracing::{Instrument, Span, info_span};

use super::{blocking, internal};
use crate::retry::retry_transient;

async fn text_of(store: &Store, tenant: &str, source: &Source) -> Result<(Text, Span), Notice> {
    let (span, hashes) = (info_span!("read", source.id = source.id()), [source.hash.as_str()]);
    let texts = retry_transient(|| store.texts(tenant, &hashes, 1))
        .instrument(span.clone())
        .await
        .map_err(internal)?;
    Ok((texts.into_values().next().unwrap_or(String::new().into()), span))
}

pub(super) async fn read(
    store: &Store,
    tenant: &str,
    source: Source,
    query: Query,
) -> Result<Ranked, Notice> {
    let (text, span) = text_of(store, tenant, &source).await?;
    rank(source, text, query).instrument(span).await
}

pub(super) async fn open(
    store: &Store,
    tenant: &str,
    source: Source,
    part: Part,
    from: usize,
) -> Result<Ranked, Notice> {
    let (text, span) = text_of(store, tenant, &source).await?;
    let passages =
        blocking(move || part::read(&source, &text.into_content(), &part, from)).instrument(span).await?;
    Ok(Ranked { passages: passages.into_iter().map(|passage| (passage, 0.0)).collect(), ..Ranked::default() })
}

pub(super) async fn outline(store: &Store, tenant: &str, source: Source) -> Result<Outline, Notice> {
    let (text, span) = text_of(store, tenant, &source).await?;
    blocking(move || Outline::of(&text.into_content())).instrument(span).await
}

pub(super) async fn rank(source: Source, text: Text, query: Query) -> Result<Ranked, Notice> {
    blocking(move || Ranked::within(&source, &text.into_content(), &query)).await
}

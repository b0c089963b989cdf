//! Reads of one stored text.

use std::sync::Arc;

use inquiro_evidence::{Notice, Source};
use inquiro_sources::part::{Chunked, Outline, Part};
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_store::Store;
use inquiro_store::texts::Text;
use lru::LruCache;
use parking_lot::Mutex;
use tracing::{Instrument, Span, info_span};

use super::{blocking, internal};
use crate::retry::retry_transient;

/// In memory, texts take about four times this.
const KEPT_TEXT_BYTES: usize = 8 << 20;
const KEPT_TEXTS: usize = 64;

/// It keeps those that were opened last, by tenant and hash, since a researcher turns to one document many times.
pub struct Texts(Mutex<LruCache<(String, String), Arc<Chunked>>>);

impl Default for Texts {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }
}

impl Texts {
    pub(super) async fn open(
        &self,
        store: &Store,
        tenant: &str,
        source: Source,
        part: Part,
        from: usize,
    ) -> Result<Ranked, Notice> {
        let read = async |source: Source| {
            let text = self.chunked(store, tenant, &source).await?;
            blocking(move || text.read(&source, &part, from)).await
        };
        let span = span_of(&source);
        let passages = read(source).instrument(span).await?.into_iter().map(|passage| (passage, 0.0));
        Ok(Ranked { passages: passages.collect(), ..Ranked::default() })
    }

    pub(super) async fn outline(
        &self,
        store: &Store,
        tenant: &str,
        source: Source,
    ) -> Result<Outline, Notice> {
        let text = self.chunked(store, tenant, &source).instrument(span_of(&source)).await?;
        blocking(move || Outline::of(&text.content)).await
    }

    async fn chunked(&self, store: &Store, tenant: &str, source: &Source) -> Result<Arc<Chunked>, Notice> {
        let key = (tenant.to_owned(), source.hash.clone());
        if let Some(kept) = self.0.lock().get(&key) {
            return Ok(kept.clone());
        }
        let text = text_of(store, tenant, source).await?;
        let chunked = Arc::new(blocking(move || Chunked::new(text.into_content())).await?);
        if (1..=KEPT_TEXT_BYTES).contains(&chunked.content.text.len()) {
            let mut kept = self.0.lock();
            kept.put(key, chunked.clone());
            while kept.len() > KEPT_TEXTS
                || kept.iter().map(|(_, own)| own.content.text.len()).sum::<usize>() > KEPT_TEXT_BYTES
            {
                kept.pop_lru();
            }
        }
        Ok(chunked)
    }
}

fn span_of(source: &Source) -> Span {
    info_span!("read", source.id = source.id())
}

async fn text_of(store: &Store, tenant: &str, source: &Source) -> Result<Text, Notice> {
    let hashes = [source.hash.as_str()];
    let texts = retry_transient(|| store.texts(tenant, &hashes, 1)).await.map_err(internal)?;
    Ok(texts.into_values().next().unwrap_or(String::new().into()))
}

pub(super) async fn read(
    store: &Store,
    tenant: &str,
    source: Source,
    query: Query,
) -> Result<Ranked, Notice> {
    let span = span_of(&source);
    let text = text_of(store, tenant, &source).instrument(span.clone()).await?;
    rank(source, text, query).instrument(span).await
}

pub(super) async fn rank(source: Source, text: Text, query: Query) -> Result<Ranked, Notice> {
    blocking(move || Ranked::within(&source, &text.into_content(), &query)).await
}

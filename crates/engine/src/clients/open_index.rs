//! One collection's index, ready to be searched, and the making of its vectors in the background.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::{StreamExt, TryStreamExt, stream};
use inquiro_encoders::Embedder;
use inquiro_evidence::Notice;
use inquiro_sources::index::{Catalog, IndexError, Search, Snapshot, Vectors};
use inquiro_sources::listing::Listing;
use inquiro_sources::query::Query;
use inquiro_sources::web::Filter;
use inquiro_store::collections::CatalogEntry;
use inquiro_workflow::request::Sources;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tracing::info_span;

use super::encoders::{LocalEncoders, cores};
use super::{blocking, internal};

/// A search waits for this many passages to get their vectors, which takes a few seconds. For more it goes ahead.
const WORTH_WAITING_FOR: usize = 600;

/// It is good for every pinned version up to `version`.
pub(super) struct OpenIndex {
    pub version: i64,
    entries: Vec<(u64, CatalogEntry)>,
    pub snapshot: Snapshot,
    /// A version, and the snapshot with its statistics.
    last_searched: Mutex<Option<(i64, Arc<Snapshot>)>>,
    catalog: Catalog,
    pub vectors: Arc<Vectors>,
    /// How many passages have no vector yet. It is set when the making starts.
    unembedded: OnceCell<AtomicUsize>,
    /// Cancelled when the making has ended, and to end it.
    pub embedding: CancellationToken,
}

impl OpenIndex {
    pub fn new(
        version: i64,
        entries: Vec<(u64, CatalogEntry)>,
        snapshot: Snapshot,
        vectors: Arc<Vectors>,
    ) -> Self {
        let catalog =
            Catalog::new(&snapshot, entries.iter().map(|(key, own)| (*key, &own.source, &own.metadata)));
        Self {
            version,
            entries,
            snapshot,
            last_searched: Mutex::default(),
            catalog,
            vectors,
            unembedded: OnceCell::new(),
            embedding: CancellationToken::new(),
        }
    }

    /// Gives `run` a search over the documents that are in `sources` at that version.
    pub fn search<T>(
        &self,
        (version, sources): (i64, &Sources),
        query: &Query,
        meaning: Option<&[f32]>,
        run: fn(&Search) -> Result<T, IndexError>,
    ) -> Result<T, IndexError> {
        let is_in_scope = in_scope(version, sources);
        let is_visible = |entry: &CatalogEntry| {
            is_in_scope(entry) && (query.within.is_empty() || query.within.contains(&entry.source.hash))
        };
        let hidden = self.keys_without(is_visible);
        let snapshot = &*self.snapshot_at(version)?;
        let (vectors, is_visible) =
            (meaning.map(|asked| (&*self.vectors, asked)), &|key| !hidden.contains(&key));
        run(&Search { snapshot, catalog: &self.catalog, query, is_visible, vectors })
    }

    fn snapshot_at(&self, version: i64) -> Result<Arc<Snapshot>, IndexError> {
        if let Some((_, snapshot)) = self.last_searched.lock().as_ref().filter(|(own, _)| *own == version) {
            return Ok(snapshot.clone());
        }
        let absent = self.keys_without(|entry| exists_at(version, entry));
        let snapshot = Arc::new(match absent.is_empty() {
            true => self.snapshot.clone(),
            false => self.snapshot.not_counting(absent.into_iter())?,
        });
        *self.last_searched.lock() = Some((version, snapshot.clone()));
        Ok(snapshot)
    }

    /// The documents that have no such entry. One that was removed and then put back has two entries under one key.
    fn keys_without(&self, is_wanted: impl Fn(&CatalogEntry) -> bool) -> HashSet<u64> {
        let mut keys: HashSet<u64> =
            self.entries.iter().filter(|(_, entry)| !is_wanted(entry)).map(|(key, _)| *key).collect();
        if !keys.is_empty() {
            for (key, _) in self.entries.iter().filter(|(_, entry)| is_wanted(entry)) {
                keys.remove(key);
            }
        }
        keys
    }

    pub fn list(&self, (version, sources): (i64, &Sources), words: &str, limit: usize) -> Listing {
        let is_in_scope = in_scope(version, sources);
        let visible = self.entries.iter().filter(|(_, entry)| is_in_scope(entry));
        Listing::of(visible.map(|(_, entry)| (&entry.source, &entry.metadata)), words, limit)
    }

    /// How many passages have their vector, and how many will. None before the making has started.
    pub fn embedded(&self) -> Option<(usize, usize)> {
        let total: usize = self.snapshot.in_english().map(|(_, passages)| passages).sum();
        Some((total.saturating_sub(self.unembedded.get()?.load(Ordering::Relaxed)), total))
    }

    /// Starts making the vectors that are missing, and waits if they are few.
    pub async fn embed(
        self: &Arc<Self>,
        encoders: &Arc<LocalEncoders>,
        embedder: &Arc<Embedder>,
    ) -> Result<(), Notice> {
        let start = async || {
            let (own, width) = (self.clone(), embedder.width());
            let lacks = move |(key, passages): &(u64, usize)| {
                !own.vectors.has(*key) && !own.vectors.load(*key, passages * width)
            };
            let own = self.clone();
            let mut missing: Vec<(u64, usize)> =
                blocking(move || own.snapshot.in_english().filter(lacks).collect()).await?;
            // Short ones first, so that a command that ends early has lost the least.
            missing.sort_by_key(|(_, passages)| *passages);
            Ok::<_, Notice>(missing)
        };
        let mut work = None;
        let count = async || {
            Ok::<_, Notice>(
                work.insert(start().await?).iter().map(|(_, passages)| passages).sum::<usize>().into(),
            )
        };
        let unembedded = self.unembedded.get_or_try_init(count).await?;
        if let Some(missing) = work {
            let (own, encoders, embedder) = (self.clone(), encoders.clone(), embedder.clone());
            tokio::spawn(async move {
                let _ended = own.embedding.clone().drop_guard();
                if let Some(Err(error)) =
                    own.embedding.run_until_cancelled(own.make(missing, &encoders, &embedder)).await
                {
                    tracing::warn!("some passages are searched by their words alone: {error}");
                }
            });
        }
        if unembedded.load(Ordering::Relaxed) <= WORTH_WAITING_FOR {
            self.embedding.cancelled().await;
        }
        Ok(())
    }

    async fn make(
        &self,
        missing: Vec<(u64, usize)>,
        encoders: &LocalEncoders,
        embedder: &Arc<Embedder>,
    ) -> Result<(), Notice> {
        let (total, mut done) = (missing.iter().map(|(_, passages)| passages).sum::<usize>(), 0);
        let progress = (total > 0).then(
            || info_span!(target: "progress", parent: None, "progress", what = %"Embedding", total, done),
        );
        let all = missing
            .clone()
            .into_iter()
            .flat_map(|(key, passages)| (0..passages).map(move |number| (key, number)));
        let embed = |(key, number): (u64, usize)| {
            let (snapshot, embedder) = (self.snapshot.clone(), embedder.clone());
            encoders.run(move || {
                embedder.embed(&Vectors::text_of(&snapshot.nth_passage(key, number)?.unwrap_or_default()))
            })
        };
        let mut made = stream::iter(all).map(embed).buffered(cores()).boxed();
        for (key, passages) in missing {
            let own: Vec<Vec<f32>> = made.by_ref().take(passages).try_collect().await?;
            let vectors = self.vectors.clone();
            blocking(move || vectors.add(key, &own)).await?.map_err(internal)?;
            done += passages;
            self.unembedded.get().into_iter().for_each(|left| left.store(total - done, Ordering::Relaxed));
            progress.as_ref().map(|progress| progress.record("done", done));
        }
        Ok(())
    }
}

fn exists_at(version: i64, entry: &CatalogEntry) -> bool {
    (entry.added..entry.removed.unwrap_or(i64::MAX)).contains(&version)
}

/// Whether a document is in `sources` at that version.
pub(crate) fn in_scope(version: i64, sources: &Sources) -> impl Fn(&CatalogEntry) -> bool {
    let ids: Option<HashSet<&String>> = sources.documents.as_ref().map(|ids| ids.iter().collect());
    move |entry| {
        let mut own_ids = entry.source.document_id.iter().chain(&entry.part_of);
        exists_at(version, entry)
            && Filter(Some(sources)).admits_date(entry.source.published)
            && ids.as_ref().is_none_or(|ids| own_ids.any(|id| ids.contains(id)))
            && sources.conditions.admits(&entry.metadata)
    }
}

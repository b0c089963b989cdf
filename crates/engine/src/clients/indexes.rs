//! Searches of collections, through an index that is caught up with Postgres first.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use inquiro_encoders::EMBEDDER;
use inquiro_evidence::{Code, Notice, Source};
use inquiro_sources::index::{self, Earlier, Update, Vectors};
use inquiro_sources::listing::Listing;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_store::Store;
use inquiro_store::collections::CatalogEntry;
use inquiro_store::jobs::Pin;
use inquiro_text::{error_chain, is_english};
use inquiro_workflow::job::Wait;
use inquiro_workflow::request::Sources;
use parking_lot::Mutex;
use tracing::{Instrument, info_span};
use uuid::Uuid;

use super::encoders::LocalEncoders;
use super::open_index::OpenIndex;
use super::{blocking, internal, meaning};
use crate::retry::retry_transient;
use crate::waits;

const TEXTS_PER_FETCH: usize = 100;
const BYTES_PER_FETCH: usize = 8 << 20;

const PROBE_BYTES: usize = 1 << 20;

/// A build of more documents than this is logged.
const MANY_DOCUMENTS: usize = 1000;

#[derive(Default)]
struct Slot {
    index: tokio::sync::Mutex<Option<Arc<OpenIndex>>>,
    /// How many documents the latest catching up has indexed, and how many it is to.
    progress: Mutex<(usize, usize)>,
}

pub struct Indexes {
    folder: PathBuf,
    open: Mutex<HashMap<Uuid, Arc<Slot>>>,
}

impl Indexes {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, open: Mutex::default() }
    }

    /// With `encoders`, a question in English is searched by its meaning too.
    pub(crate) async fn search(
        &self,
        store: &Store,
        encoders: Option<&Arc<LocalEncoders>>,
        (tenant, pin): (&str, &Pin),
        sources: &Sources,
        query: &Query,
    ) -> Result<Ranked, Notice> {
        let name = &pin.name;
        let span = info_span!("search", otel.name = format!("search {name}"), gen_ai.data_source.id = name);
        let encoders = encoders.filter(|_| !query.question.is_empty() && is_english(&query.text));
        let scope = Arc::new((sources.clone(), query.clone()));
        let attempt = async |damaged: Option<&Arc<OpenIndex>>| {
            let (open_index, version) = (self.open_index(store, tenant, pin, damaged).await?, pin.version);
            let (own, asked) = (open_index.clone(), scope.clone());
            let wording = move || own.search((version, &asked.0), &asked.1, None, |search| search.wording());
            // Without the encoders a search still goes by words, and a job warns of them when it needs them.
            let vector = match encoders {
                Some(encoders) => meaning::vector(&open_index, encoders, wording).await.unwrap_or_default(),
                None => None,
            };
            let (own, asked) = (open_index.clone(), scope.clone());
            let found = blocking(move || {
                own.search((version, &asked.0), &asked.1, vector.as_deref(), |search| search.run())
            })
            .await;
            Ok::<_, Notice>((open_index, found.and_then(|found| found.map_err(internal))))
        };
        let search = async {
            let mut found = match attempt(None).await? {
                (_, Ok(found)) => found,
                (open_index, Err(_)) => attempt(Some(&open_index)).await?.1?,
            };
            if let Some(encoders) = encoders {
                meaning::rerank(&mut found, encoders, &query.question).await;
            }
            Ok(found)
        };
        search.instrument(span).await
    }

    pub(crate) async fn list(
        &self,
        store: &Store,
        (tenant, pin): (&str, &Pin),
        sources: &Sources,
        words: String,
        limit: usize,
    ) -> Result<Listing, Notice> {
        let (open_index, version, sources) =
            (self.open_index(store, tenant, pin, None).await?, pin.version, sources.clone());
        blocking(move || open_index.list((version, &sources), &words, limit)).await
    }

    /// Catches the index up, and with `encoders` starts on its vectors.
    pub(crate) async fn prepare(
        &self,
        store: &Store,
        encoders: Option<&Arc<LocalEncoders>>,
        tenant: &str,
        pin: &Pin,
    ) -> Result<(), Notice> {
        let open_index = self.open_index(store, tenant, pin, None).await?;
        let Some(encoders) = encoders else { return Ok(()) };
        let Some(embedder) = encoders.embedder().await? else { return Ok(()) };
        open_index.embed(encoders, &embedder).await
    }

    /// While this node catches the index up: how many documents are done, and how many there are to do.
    pub(crate) fn indexed(&self, pin: &Pin) -> Option<(usize, usize)> {
        let slot = self.open.lock().get(&pin.id)?.clone();
        let progress = *slot.progress.lock();
        Some(progress).filter(|(_, total)| *total > 0 && slot.index.try_lock().is_err())
    }

    /// How many of its passages have their vector on this node, and how many will. None if that has not been started.
    pub(crate) fn embedded(&self, pin: &Pin) -> Option<(usize, usize)> {
        let slot = self.open.lock().get(&pin.id)?.clone();
        slot.index
            .try_lock()
            .ok()?
            .as_ref()
            .filter(|open_index| open_index.version >= pin.version)?
            .embedded()
    }

    /// Erases from the indexes on this disk what has been erased from the database. What fails is tried again next time.
    pub(crate) async fn tidy(&self, store: &Store) {
        let folders = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ids: Vec<Uuid> = folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect();
        let Ok(existing) = store.purge_counts(&ids).await else { return };
        for id in ids {
            let (folder, slot) = (self.folder.join(id.to_string()), self.slot(id));
            let marker = folder.join("purges");
            let Some((_, tenant, purges)) = existing.iter().find(|(own, ..)| *own == id) else {
                let idle = slot.index.lock().await;
                idle.iter().for_each(|open_index| open_index.embedding.cancel());
                self.open.lock().remove(&id);
                let _ = tokio::fs::remove_dir_all(folder).await;
                continue;
            };
            if tokio::fs::read_to_string(&marker).await.unwrap_or("0".into()) != purges.to_string() {
                let mut open_index = slot.index.lock().await;
                if let Ok(fresh) = self
                    .catch_up(
                        store,
                        tenant,
                        &Pin { id, name: String::new(), version: 0 },
                        Earlier::Unknown,
                        open_index.as_deref(),
                    )
                    .await
                {
                    *open_index = Some(Arc::new(fresh));
                    let _ = tokio::fs::write(marker, purges.to_string()).await;
                }
            }
        }
    }

    pub(crate) async fn can_write(&self) -> bool {
        let probe = self.folder.join("probe");
        let _ = tokio::fs::create_dir_all(&self.folder).await;
        let written = tokio::fs::write(&probe, vec![1; PROBE_BYTES]).await;
        let _ = tokio::fs::remove_file(probe).await;
        written.is_ok()
    }

    fn slot(&self, collection: Uuid) -> Arc<Slot> {
        self.open.lock().entry(collection).or_default().clone()
    }

    /// `damaged` is one whose search failed. It is built anew, unless another search has seen to that.
    async fn open_index(
        &self,
        store: &Store,
        tenant: &str,
        pin: &Pin,
        damaged: Option<&Arc<OpenIndex>>,
    ) -> Result<Arc<OpenIndex>, Notice> {
        let why = || {
            let (done, total) = self.indexed(pin).unwrap_or_default();
            let message =
                format!("this node is building its index of `{}`: {done} of {total} documents", pin.name);
            Wait { code: "indexing".into(), message, next_try_at: None }
        };
        waits::shown(Box::pin(self.current_index(store, tenant, pin, damaged)), why).await
    }

    async fn current_index(
        &self,
        store: &Store,
        tenant: &str,
        pin: &Pin,
        damaged: Option<&Arc<OpenIndex>>,
    ) -> Result<Arc<OpenIndex>, Notice> {
        let slot = self.slot(pin.id);
        let mut slot = slot.index.lock().await;
        let earlier = match slot.as_ref() {
            Some(open_index) if damaged.is_some_and(|damaged| Arc::ptr_eq(damaged, open_index)) => {
                Earlier::Damaged
            }
            Some(open_index) if open_index.version >= pin.version && open_index.snapshot.is_intact() => {
                return Ok(open_index.clone());
            }
            Some(open_index) => Earlier::Searched(open_index.snapshot.clone()),
            None => Earlier::Unknown,
        };
        let open_index = self
            .catch_up(store, tenant, pin, earlier, slot.as_deref())
            .instrument(info_span!("index"))
            .await?;
        Ok(slot.insert(Arc::new(open_index)).clone())
    }

    async fn catch_up(
        &self,
        store: &Store,
        tenant: &str,
        pin: &Pin,
        earlier: Earlier,
        replaced: Option<&OpenIndex>,
    ) -> Result<OpenIndex, Notice> {
        let folder = self.folder.join(pin.id.to_string());
        replaced.iter().for_each(|replaced| replaced.embedding.cancel());
        let vectors = replaced
            .map_or_else(|| Arc::new(Vectors::new(&folder, EMBEDDER.revision)), |own| own.vectors.clone());
        let mut update = blocking(move || Update::begin(&folder, earlier)).await?.map_err(unwritable)?;
        // Read under the index's lock, or a process with an older list could undo a newer one's work.
        let (version, catalog) = retry_transient(|| store.catalog(pin.id))
            .await
            .map_err(internal)?
            .ok_or_else(|| gone(&pin.name))?;
        let entries: Vec<(u64, CatalogEntry)> =
            catalog.into_iter().map(|entry| (index::key_of(&entry.source), entry)).collect();
        let missing: Vec<&Source> =
            entries.iter().filter(|(key, _)| !update.has(*key)).map(|(_, e)| &e.source).collect();
        let progress = info_span!(target: "progress", "progress", what = %"Indexing", total = missing.len(), done = 0_u64);
        if missing.len() > MANY_DOCUMENTS {
            tracing::info!(collection = %pin.id, documents = missing.len(), "building an index, which its searches wait for");
        }
        let (slot, mut done) = (self.slot(pin.id), 0);
        while done < missing.len() {
            progress.record("done", done);
            *slot.progress.lock() = (done, missing.len());
            let batch = &missing[done..missing.len().min(done + TEXTS_PER_FETCH)];
            let hashes: Vec<&str> = batch.iter().map(|source| source.hash.as_str()).collect();
            let texts =
                retry_transient(|| store.texts(tenant, &hashes, BYTES_PER_FETCH)).await.map_err(internal)?;
            // Those that did not fit are asked for again. A first one that is missing has been erased.
            let fetched = batch.iter().take_while(|source| texts.contains_key(&source.hash));
            let sources: Vec<Source> = fetched.copied().cloned().collect();
            done += sources.len().max(1);
            let add = move || {
                let contents: HashMap<_, _> =
                    texts.into_iter().map(|(hash, text)| (hash, text.into_content())).collect();
                let documents = sources.iter().map(|source| (source, &contents[&source.hash]));
                update.add(documents.collect()).map(|()| update)
            };
            update = blocking(add).await?.map_err(unwritable)?;
        }
        let wanted: BTreeSet<u64> = entries.iter().map(|(key, _)| *key).collect();
        let finish = move || {
            vectors.keep_only(&wanted).map_err(unwritable)?;
            Ok(OpenIndex::new(version, entries, update.finish(&wanted).map_err(unwritable)?, vectors))
        };
        let finished = blocking(finish).await;
        *slot.progress.lock() = (0, 0);
        finished?
    }
}

fn unwritable(error: impl std::error::Error) -> Notice {
    let message =
        format!("an index cannot be written ({}); free the disk of INQUIRO_DATA_DIR", error_chain(&error));
    Notice::of(Code::IndexUnwritable, message)
}

pub(super) fn gone(name: &str) -> Notice {
    Notice::new("search_failed", format!("the collection `{name}` has been deleted"))
}

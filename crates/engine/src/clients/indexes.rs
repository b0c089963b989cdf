//! Searches of collections, through an index that is caught up with Postgres first.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use inquiro_evidence::{Notice, Source};
use inquiro_sources::index::{self, Earlier, IndexError, Snapshot, Update};
use inquiro_sources::rank::{Query, Ranked};
use inquiro_sources::web::Filter;
use inquiro_store::Store;
use inquiro_store::collections::CatalogEntry;
use inquiro_store::jobs::Pin;
use inquiro_store::texts::Text;
use inquiro_workflow::request::JobRequest;
use parking_lot::Mutex;
use tracing::{Instrument, info_span};
use uuid::Uuid;

use super::{Scope, blocking, internal};
use crate::retry::retry_transient;

const TEXTS_PER_FETCH: usize = 100;
const BYTES_PER_FETCH: usize = 8 << 20;

type Slot = Arc<tokio::sync::Mutex<Option<Arc<OpenIndex>>>>;

pub struct Indexes {
    folder: PathBuf,
    open: Mutex<HashMap<Uuid, Slot>>,
}

/// One collection's index, good for every pinned version up to `version`.
struct OpenIndex {
    version: i64,
    entries: Vec<(u64, CatalogEntry)>,
    snapshot: Snapshot,
}

impl OpenIndex {
    fn search(&self, version: i64, request: &JobRequest, query: &Query) -> Result<Ranked, IndexError> {
        let is_visible = |entry: &CatalogEntry| {
            (entry.added..entry.removed.unwrap_or(i64::MAX)).contains(&version)
                && Filter(request.sources.as_ref()).admits_date(entry.source.published)
        };
        let mut hidden: BTreeSet<u64> =
            self.entries.iter().filter(|(_, entry)| !is_visible(entry)).map(|(key, _)| *key).collect();
        // A document that was removed and then put back has two entries under one key.
        for (key, _) in self.entries.iter().filter(|(_, entry)| is_visible(entry)) {
            hidden.remove(key);
        }
        self.snapshot.search(query, &Vec::from_iter(hidden))
    }
}

impl Indexes {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, open: Mutex::default() }
    }

    pub(super) async fn search(
        &self,
        store: &Store,
        scope: &Scope,
        name: &str,
        query: Query,
    ) -> Result<Ranked, Notice> {
        let span = info_span!("search", otel.name = format!("search {name}"), gen_ai.data_source.id = name);
        let pin = scope.pins.iter().find(|pin| pin.name == name).ok_or_else(|| gone(name))?;
        let attempt = async |damaged: Option<&Arc<OpenIndex>>| {
            let open_index = self.open_index(store, &scope.tenant, pin, damaged).await?;
            let (own, version, request, query) =
                (open_index.clone(), pin.version, scope.request.clone(), query.clone());
            let found = blocking(move || own.search(version, &request, &query)).await;
            Ok::<_, Notice>((open_index, found.and_then(|found| found.map_err(internal))))
        };
        let search = async {
            match attempt(None).await? {
                (_, Ok(found)) => Ok(found),
                (open_index, Err(_)) => attempt(Some(&open_index)).await?.1,
            }
        };
        search.instrument(span).await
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
                let _idle = slot.lock().await;
                self.open.lock().remove(&id);
                let _ = tokio::fs::remove_dir_all(folder).await;
                continue;
            };
            if tokio::fs::read_to_string(&marker).await.unwrap_or("0".into()) != purges.to_string() {
                let mut open_index = slot.lock().await;
                if let Ok(fresh) = self
                    .catch_up(store, tenant, &Pin { id, name: String::new(), version: 0 }, Earlier::Unknown)
                    .await
                {
                    *open_index = Some(Arc::new(fresh));
                    let _ = tokio::fs::write(marker, purges.to_string()).await;
                }
            }
        }
    }

    fn slot(&self, collection: Uuid) -> Slot {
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
        let slot = self.slot(pin.id);
        let mut slot = slot.lock().await;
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
        let open_index = self.catch_up(store, tenant, pin, earlier).instrument(info_span!("index")).await?;
        Ok(slot.insert(Arc::new(open_index)).clone())
    }

    async fn catch_up(
        &self,
        store: &Store,
        tenant: &str,
        pin: &Pin,
        earlier: Earlier,
    ) -> Result<OpenIndex, Notice> {
        let folder = self.folder.join(pin.id.to_string());
        let mut update = blocking(move || Update::begin(&folder, earlier)).await?.map_err(internal)?;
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
        let mut done = 0;
        while done < missing.len() {
            progress.record("done", done);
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
                sources
                    .iter()
                    .try_for_each(|source| update.add(source, &contents[&source.hash]))
                    .map(|()| update)
            };
            update = blocking(add).await?.map_err(internal)?;
        }
        let wanted = entries.iter().map(|(key, _)| *key).collect();
        let snapshot = blocking(move || update.finish(&wanted)).await?.map_err(internal)?;
        Ok(OpenIndex { version, entries, snapshot })
    }
}

fn gone(name: &str) -> Notice {
    Notice::new("search_failed", format!("the collection `{name}` has been deleted"))
}

pub(super) async fn read(
    store: &Store,
    scope: &Scope,
    source: Source,
    query: Query,
) -> Result<Ranked, Notice> {
    let (span, hashes) = (info_span!("read", source.id = source.id()), [source.hash.as_str()]);
    let texts = retry_transient(|| store.texts(&scope.tenant, &hashes, BYTES_PER_FETCH))
        .instrument(span.clone())
        .await
        .map_err(internal)?;
    rank(source, texts.into_values().next().unwrap_or(String::new().into()), query).instrument(span).await
}

pub(super) async fn rank(source: Source, text: Text, query: Query) -> Result<Ranked, Notice> {
    blocking(move || Ranked::within(&source, &text.into_content(), &query)).await
}

//! Keeps collections equal to their sites and buckets. A sync lists, checks a few items at a time, and removes last.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use inquiro_documents::{DocumentError, Entry, File, Format, Spool};
use inquiro_evidence::{Notice, digest};
use inquiro_sources::sync::{Checked, Download, Item, ItemState, Remote};
use inquiro_store::StoreError;
use inquiro_store::signals::POLL;
use inquiro_store::sync_items::{ItemOutcome, SyncItem, SyncProgress};
use inquiro_store::syncs::SyncLease;
use inquiro_store::upload::NewFile;
use inquiro_text::error_chain;
use inquiro_workflow::sync::{SyncKind, SyncSettings};
use tokio::task::JoinSet;

use crate::{CommandError, Engine};

const SYNCS_AT_ONCE: usize = 8;
const ITEMS_PER_COMMIT: usize = 24;
const ITEMS_AT_ONCE: usize = 4;
const RENEW_EVERY: Duration = Duration::from_secs(2);
const LONGEST_WAIT_AFTER_FAILURE: Duration = Duration::from_secs(3600);

/// Limits on the work that nobody watches.
#[derive(Clone, Copy)]
pub struct StandingLimits {
    pub crawl_pages: usize,
    pub bucket_objects: usize,
    /// For each tenant.
    pub schedules: usize,
    /// Between two syncs of a collection, or two runs of a schedule.
    pub shortest_period: Duration,
}

impl Default for StandingLimits {
    fn default() -> Self {
        Self {
            crawl_pages: 10_000,
            bucket_objects: 100_000,
            schedules: 1000,
            shortest_period: Duration::from_secs(60),
        }
    }
}

enum Interruption {
    Failed(Notice),
    LeaseLost,
    Store(StoreError),
}

impl From<StoreError> for Interruption {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

fn failed(why: impl std::fmt::Display) -> Interruption {
    Interruption::Failed(Notice::new("sync_failed", format!("{why}; nothing was removed")))
}

struct CheckedItem {
    outcome: ItemOutcome,
    failure: Option<Notice>,
    /// The server did not answer, or said to come back later.
    is_down: bool,
    file: Option<NewFile>,
    links: Vec<String>,
}

impl CheckedItem {
    fn of(outcome: ItemOutcome) -> Self {
        Self { outcome, failure: None, is_down: false, file: None, links: vec![] }
    }
}

impl Engine {
    pub fn check_sync(&self, tenant: &str, settings: &SyncSettings) -> Result<(), CommandError> {
        let checked = settings.validate(self.standing_limits.shortest_period);
        checked.and_then(|()| self.remote(tenant, settings).map(drop)).map_err(CommandError::Invalid)
    }

    fn remote(&self, tenant: &str, settings: &SyncSettings) -> Result<Remote<'_>, Notice> {
        let clients = &self.clients;
        if clients.web.is_offline {
            return Err(Notice::new("offline", "INQUIRO_OFFLINE refuses a `sync`"));
        }
        Remote::new(settings, (tenant, &clients.secrets), &clients.pages.fetcher, &clients.extractor)
    }

    /// Runs until it is dropped. What it leaves goes on when its lease lapses.
    pub(crate) async fn sync_collections(self: Arc<Self>, only: Option<String>) {
        let mut running = JoinSet::new();
        loop {
            while running.try_join_next().is_some() {}
            let claimed = self.store.claim_syncs(only.as_deref(), SYNCS_AT_ONCE - running.len()).await;
            for lease in claimed.into_iter().flatten() {
                running.spawn(self.clone().run_sync(lease));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn run_sync(self: Arc<Self>, lease: SyncLease) {
        let keep_lease = async {
            while !matches!(self.store.renew_sync(&lease).await, Ok(false)) {
                tokio::time::sleep(RENEW_EVERY).await;
            }
        };
        let work = async {
            let interval = lease.settings.interval().unwrap_or(LONGEST_WAIT_AFTER_FAILURE);
            let error = match self.sync(&lease).await {
                Ok(()) => return self.store.end_sync(&lease, None, interval).await,
                Err(Interruption::LeaseLost) => return Ok(()),
                Err(Interruption::Store(error)) if error.is_transient() => return Err(error),
                Err(Interruption::Store(error)) => Notice::new("internal_error", error_chain(&error)),
                Err(Interruption::Failed(error)) => error,
            };
            tracing::warn!(collection.id = %lease.collection_id, %error, "a sync failed");
            self.store.end_sync(&lease, Some(&error), interval.min(LONGEST_WAIT_AFTER_FAILURE)).await
        };
        tokio::select! {
            biased;
            ended = work => if let Err(error) = ended {
                return tracing::warn!(error = error_chain(&error), "a sync stopped, and will resume");
            },
            () = keep_lease => {}
        }
        let _ = self.store.purge(&lease.tenant, lease.collection_id).await;
        for (_, name) in self.store.collection_names(&[lease.collection_id]).await.unwrap_or_default() {
            self.clone().prepare_search(lease.tenant.clone(), name);
        }
    }

    async fn sync(&self, lease: &SyncLease) -> Result<(), Interruption> {
        let remote = self.remote(&lease.tenant, &lease.settings).map_err(Interruption::Failed)?;
        let run = Run { engine: self, lease, remote };
        if !lease.is_listed {
            run.list().await?;
        }
        // If that page cannot be had, what the others say is not to be trusted.
        if let Some(start) = run.remote.start_page() {
            run.check(&self.store.unchecked_items(lease, Some(start), 1).await?).await?;
        }
        loop {
            let items = self.store.unchecked_items(lease, None, ITEMS_PER_COMMIT).await?;
            if items.is_empty() {
                break;
            }
            run.check(&items).await?;
        }
        let failure = self.store.only_failure(lease).await?;
        failure.map_or(Ok(()), |(id, why)| Err(failed(format!("{id}: {}", why.0))))
    }
}

struct Run<'a> {
    engine: &'a Engine,
    lease: &'a SyncLease,
    remote: Remote<'a>,
}

impl Run<'_> {
    async fn begin(&self) -> Result<SyncProgress<'_>, Interruption> {
        self.engine.store.begin_sync_progress(self.lease).await?.ok_or(Interruption::LeaseLost)
    }

    fn admit(&self, items: usize) -> Result<(), Interruption> {
        let limits = self.engine.standing_limits;
        let (limit, setting) = match self.lease.settings.kind {
            SyncKind::Site => (limits.crawl_pages, "pages, the limit of INQUIRO_MAX_CRAWL_PAGES"),
            SyncKind::S3 => (limits.bucket_objects, "objects, the limit of INQUIRO_MAX_UPLOAD_DOCUMENTS"),
        };
        if items > limit { Err(failed(format!("it has over {limit} {setting}"))) } else { Ok(()) }
    }

    async fn list(&self) -> Result<(), Interruption> {
        let (mut parts, mut seen) = (vec![None::<String>], HashSet::new());
        while let Some(part) = parts.pop() {
            let listed = self.remote.list(part.as_deref()).await.map_err(failed)?;
            let has_further = !listed.further.is_empty();
            parts.extend(listed.further.into_iter().filter(|part| seen.insert(part.clone())).map(Some));
            if has_further && parts.is_empty() && self.lease.settings.kind == SyncKind::S3 {
                return Err(failed("the bucket's listing goes in a circle"));
            }
            let items = listed.items.into_iter().filter(|item| !item.id.contains('\0'));
            let items = Vec::from_iter(items.map(|item| (item.id, item.version)));
            let mut progress = self.begin().await?;
            self.admit(progress.list(&items).await?.max(seen.len()))?;
            if parts.is_empty() {
                progress.end_listing(self.remote.start_page().is_some()).await?;
            }
            progress.commit().await?;
        }
        Ok(())
    }

    async fn check(&self, items: &[SyncItem]) -> Result<(), Interruption> {
        let spool = Spool::default();
        let checks = Vec::from_iter(items.iter().map(|item| self.check_one(item, &spool)));
        let mut checked: Vec<CheckedItem> =
            stream::iter(checks).buffered(ITEMS_AT_ONCE).try_collect().await?;
        let is_down = items.len() == ITEMS_PER_COMMIT && checked.iter().all(|own| own.is_down);
        let fatal = items.iter().zip(&checked).find_map(|(item, own)| {
            let is_vital = is_down || Some(&*item.id) == self.remote.start_page();
            let failure =
                own.failure.as_ref().filter(|_| is_vital && matches!(own.outcome, ItemOutcome::Failed))?;
            Some(failed(format!("{}: {failure}", item.id)))
        });
        // Other failures are stored first, so that the next run starts with other pages.
        let fatal = match fatal {
            Some(fatal) if !is_down => return Err(fatal),
            fatal => fatal,
        };
        let mut progress = self.begin().await?;
        for are_new in [true, false] {
            let own = items.iter().zip(&mut checked).filter(|(item, _)| item.is_stored != are_new);
            let files = Vec::from_iter(own.filter_map(|(_, own)| own.file.take()));
            if !files.is_empty() {
                progress.put(&files, are_new).await?;
            }
        }
        for (item, own) in items.iter().zip(&checked) {
            progress.checked(&item.id, &own.outcome, own.failure.as_ref()).await?;
            // It may be a redirect, and all that lists the page which it leads to.
            if item.was_gone && matches!(own.outcome, ItemOutcome::Failed) {
                progress.end_listing(true).await?;
            }
        }
        let links: HashSet<String> = checked.into_iter().flat_map(|own| own.links).collect();
        if !links.is_empty() {
            self.admit(progress.list(&Vec::from_iter(links.into_iter().map(|id| (id, None)))).await?)?;
        }
        progress.commit().await?;
        fatal.map_or(Ok(()), Err)
    }

    async fn check_one(&self, stored: &SyncItem, spool: &Spool) -> Result<CheckedItem, StoreError> {
        // A document that somebody has removed is fetched again.
        let known = stored.validators.clone().filter(|_| stored.is_stored || stored.digest.is_none());
        let known = known.and_then(|known| serde_json::from_value(known).ok());
        let item = Item { id: stored.id.clone(), version: stored.version.clone() };
        let Checked { state, links } = match self.remote.check(&item, known.as_ref(), stored.is_stored).await
        {
            Ok(checked) => checked,
            Err(error) => {
                let failure = Some(Notice::new("fetch_failed", &error.message));
                return Ok(CheckedItem {
                    failure,
                    is_down: error.kind.may_pass(),
                    ..CheckedItem::of(ItemOutcome::Failed)
                });
            }
        };
        let checked = match state {
            ItemState::Unchanged => CheckedItem::of(ItemOutcome::Unchanged),
            ItemState::Gone => CheckedItem::of(ItemOutcome::Gone),
            ItemState::Downloaded(download) => self.read(stored, *download, spool).await?,
        };
        Ok(CheckedItem { links, ..checked })
    }

    async fn read(
        &self,
        stored: &SyncItem,
        download: Download,
        spool: &Spool,
    ) -> Result<CheckedItem, StoreError> {
        let Download { origin, bytes, url, validators } = download;
        let (fingerprint, is_page) = (digest(&bytes), origin.format == Format::Html);
        let file = File::new(stored.id.clone(), Ok(origin), bytes, spool).await;
        let entries =
            self.engine.clients.extractor.read_all(vec![file], spool).await.pop().unwrap_or_default();
        let read =
            |digest| CheckedItem::of(ItemOutcome::Read { validators: serde_json::json!(validators), digest });
        let unread = |entry: &Entry| {
            let inside = entry.id.strip_prefix(&stored.id)?.strip_prefix('/').map(|name| format!("{name}: "));
            Some(Notice::new(
                "unreadable_file",
                format!("{}{}", inside.unwrap_or_default(), entry.parsed.as_ref().err()?),
            ))
        };
        let failure = entries.iter().find_map(unread);
        let own_digest = match entries.as_slice() {
            // A page of nothing but links. One that had text is likelier to be a lapsed session's empty shell.
            [Entry { parsed: Err(DocumentError::Empty), .. }] if is_page && !stored.is_stored => {
                return Ok(read(None));
            }
            // Its markup may differ at each visit.
            [Entry { parsed: Ok(parsed), .. }] if is_page => {
                let document = parsed.document().await?;
                digest(format!("{}\n{}", document.title, document.content.text))
            }
            all if all.iter().any(|entry| entry.parsed.is_ok()) => fingerprint.clone(),
            _ => return Ok(CheckedItem { failure, ..CheckedItem::of(ItemOutcome::Failed) }),
        };
        let is_same = stored.is_stored && stored.digest.as_ref() == Some(&own_digest);
        let file = (!is_same).then(|| NewFile { id: stored.id.clone(), url, fingerprint, entries });
        Ok(CheckedItem { failure, file, ..read(Some(own_digest)) })
    }
}

//! Reading web pages, through a cache that all nodes share.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use inquiro_documents::{Document, Format, Link, Origin};
use inquiro_evidence::{Code, Notice, Source};
use inquiro_research::{CallError, Reply};
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::{Fetcher, Filter, Hit, WebError};
use inquiro_store::pages::Page;
use inquiro_text::shorten;
use inquiro_workflow::budget::Usage;
use lru::LruCache;
use parking_lot::Mutex;
use serde_json::json;
use tracing::{Instrument, info_span};

use super::{CallOutcome, Clients, Scope, internal, texts};
use crate::retry::retry_transient;
use crate::{Engine, now, trace, waits};

/// For how long a page that failed is not asked for again, so that each subtask does not wait for it anew.
const FAILURE_MEMORY: Duration = Duration::from_secs(120);

const REMEMBERED_ATTEMPTS: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// Held while a page is fetched, so that subtasks that want it at once fetch it once.
type Attempt = Arc<tokio::sync::Mutex<Option<(Instant, WebError)>>>;

pub struct Pages {
    pub(crate) fetcher: Fetcher,
    pub(crate) cache_time: Duration,
    attempts: Mutex<LruCache<String, Attempt>>,
}

impl Pages {
    pub fn new(fetcher: Fetcher, cache_time: Duration) -> Self {
        Self { fetcher, cache_time, attempts: Mutex::new(LruCache::new(REMEMBERED_ATTEMPTS)) }
    }

    fn attempt(&self, key: String) -> Attempt {
        self.attempts.lock().get_or_insert(key, Attempt::default).clone()
    }
}

/// A page that cannot be read leaves a warning, and its search snippet stands in if it has one.
pub(super) async fn read(engine: &Engine, scope: &Scope, hit: Hit, query: Query) -> CallOutcome {
    let host = url::Url::parse(&hit.url).ok().and_then(|url| url.host_str().map(str::to_owned));
    let span = info_span!("fetch", otel.kind = "client", server.address = host);
    let mut warnings = Vec::new();
    let work = async {
        let Page { source, text, links } = match cached_or_fetched(engine, scope, &hit).await? {
            Ok(page) => page,
            Err(error) => {
                trace::mark_failed(&span, Code::PageUnreadable.into());
                let warning = Notice::of(
                    Code::PageUnreadable,
                    format!("{} could not be read: {error}", shorten(&hit.url, 300)),
                );
                let snippet = Document::of_text(&hit.snippet, Some(&hit.title), &hit.url)
                    .map_err(|_| warning.clone())?;
                warnings.push(warning);
                let source = Source { url: Some(hit.url.clone()), is_snippet: true, ..snippet.source() };
                keep(engine, scope, Page { source, text: snippet.content.into(), links: json!([]) }, None)
                    .await?
            }
        };
        let source = Source { published: hit.published.or(source.published), ..source };
        if !scope.filter().admits(source.url.as_deref().unwrap_or_default(), source.published) {
            return Ok(Ranked::default());
        }
        let mut ranked = texts::rank(source, text, query).await?;
        let is_shown =
            |link: &Link| ranked.passages.iter().any(|(passage, _)| passage.text.contains(&link.text));
        let links = serde_json::from_value::<Vec<Link>>(links).unwrap_or_default().into_iter();
        ranked.links =
            links.filter(|link| is_shown(link) && scope.filter().admits(&link.url, None)).collect();
        Ok(ranked)
    };
    let result = work.instrument(span.clone()).await;
    CallOutcome {
        warnings,
        ..CallOutcome::new(result.map(Reply::Passages).map_err(CallError::Failed), Usage::default())
    }
}

pub(super) async fn cached_or_fetched(
    engine: &Engine,
    scope: &Scope,
    hit: &Hit,
) -> Result<Result<Page, WebError>, Notice> {
    let (pages, store, filter) = (&engine.clients.pages, &engine.store, scope.filter());
    // What a filter refuses is no failure for a job with another filter.
    let attempt = pages.attempt(format!(
        "{:?}",
        (&scope.tenant, &hit.url, filter.included_domains(), filter.excluded_domains())
    ));
    let mut failure = attempt.lock().await;
    // A run of a schedule takes no page that is older than itself.
    let own_age = scope.run.as_ref().map(|_| Duration::from_millis(now().millis_since(scope.accepted_at)));
    let max_age = own_age.map_or(pages.cache_time, |age| age.min(pages.cache_time));
    if let Some(page) =
        retry_transient(|| store.cached_page(&scope.tenant, &hit.url, max_age)).await.map_err(internal)?
    {
        return keep(engine, scope, page, None).await.map(Ok);
    }
    if let Some((_, error)) = failure.as_ref().filter(|(at, _)| at.elapsed() < FAILURE_MEMORY.min(max_age)) {
        return Ok(Err(error.clone()));
    }
    let (url, document) = match engine.clients.fetch(hit, filter).await {
        Ok(page) => page,
        Err(error) => return Ok(Err(failure.insert((Instant::now(), error)).1.clone())),
    };
    let base = url::Url::parse(&url).ok();
    let host =
        base.as_ref().and_then(|url| url.host_str()).map(|host| host.trim_start_matches("www.").to_owned());
    let source =
        Source { url: Some(url), publisher: document.publisher.clone().or(host), ..document.source() };
    let absolute = |link: Link| {
        let mut url = base.as_ref()?.join(&link.url).ok()?;
        url.set_fragment(None);
        Some(Link { url: url.into(), ..link })
    };
    let links: Vec<Link> = document.links.into_iter().filter_map(absolute).collect();
    keep(engine, scope, Page { source, text: document.content.into(), links: json!(links) }, Some(&hit.url))
        .await
        .map(Ok)
}

pub(super) async fn keep(
    engine: &Engine,
    scope: &Scope,
    page: Page,
    fetched_from: Option<&str>,
) -> Result<Page, Notice> {
    retry_transient(|| engine.store.keep_page(&scope.tenant, scope.job, &page, fetched_from))
        .await
        .map_err(internal)?;
    Ok(page)
}

impl Clients {
    /// A page and the address that it came from, with no cache.
    pub async fn fetch(&self, hit: &Hit, filter: Filter<'_>) -> Result<(String, Document), WebError> {
        if self.web.is_offline {
            return Err(WebError::permanent("INQUIRO_OFFLINE is set"));
        }
        let read = async |origin, bytes| {
            self.extractor.read_fetched(origin, bytes).await.map_err(WebError::permanent)
        };
        if hit.is_wiki_page {
            let wikipedia = self.web.named("wikipedia").map_err(WebError::permanent)?;
            let markup = wikipedia.limited(|| wikipedia.client.wiki_page(&hit.title)).await?;
            let origin =
                Origin { format: Format::WikiPage, name: hit.title.clone(), charset: Some("utf-8".into()) };
            return Ok((hit.url.clone(), read(origin, markup.into()).await?));
        }
        let pause = |time, why| waits::pause(time, "crawl_delay", why);
        let mut page = self.pages.fetcher.fetch(&hit.url, &filter, pause).await?;
        let mut origin = Origin::of_page(&page.url, &page.content_type).map_err(WebError::permanent)?;
        if !hit.title.is_empty() {
            origin.name = hit.title.clone();
        }
        Ok((page.url.to_string(), read(origin, std::mem::take(&mut page.bytes)).await?))
    }
}

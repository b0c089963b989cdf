//! Fetches a page politely, within caps on size and time, from public addresses only.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use inquiro_documents::Origin;
use lru::LruCache;
use parking_lot::Mutex;
use reqwest::header::{CONTENT_TYPE, ETAG, HeaderMap, LAST_MODIFIED, LOCATION};
use reqwest::{Response, StatusCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;

use super::results::web_url;
use super::robots::{self, Rules};
use super::{AddressGuard, Filter, WebError};
use crate::secrets::Secret;

/// Only a few pages at once may grow past this, which bounds the memory that fetches hold.
const ORDINARY_PAGE_BYTES: usize = 2 << 20;
const LARGE_PAGES_AT_ONCE: usize = 4;
/// A page whose turn under `Crawl-delay` is further off is not read.
const LONGEST_CRAWL_WAIT: Duration = Duration::from_secs(120);
const REMEMBERED_SITES: NonZeroUsize = NonZeroUsize::new(2000).unwrap();

#[derive(Clone, Copy)]
pub struct FetchLimits {
    /// Once decompressed.
    pub bytes: usize,
    pub time: Duration,
    pub redirects: usize,
    pub per_host: usize,
}

pub struct Page {
    /// Where the redirects ended.
    pub url: Url,
    pub content_type: String,
    pub bytes: Vec<u8>,
    pub(crate) etag: Option<String>,
    pub(crate) last_modified: Option<String>,
    _room: Option<OwnedSemaphorePermit>,
}

#[derive(Default)]
pub(crate) struct FetchOptions<'a> {
    pub filter: Filter<'a>,
    pub secret: Option<&'a Secret>,
    /// The headers of a conditional request.
    pub conditions: HeaderMap,
    /// A redirect to such an address is given back, and not followed.
    pub stops_at: Option<&'a (dyn Fn(&Url) -> bool + Sync)>,
    /// A body of any other type is not read.
    pub wants_documents: bool,
}

pub(crate) enum Fetched {
    Page(Box<Page>),
    Redirect {
        to: Url,
        is_permanent: bool,
    },
    NotModified,
    NoDocument,
    /// By robots.txt.
    Forbidden,
}

struct Site {
    turns: Semaphore,
    rules: tokio::sync::Mutex<Option<(Instant, Rules)>>,
    next_start: Mutex<Instant>,
}

impl Site {
    /// Books a start that keeps `delay` from the others, and says how far off it is.
    fn book(&self, delay: Duration) -> Option<Duration> {
        let (mut next, now) = (self.next_start.lock(), Instant::now());
        let wait = Some(next.saturating_duration_since(now)).filter(|wait| *wait <= LONGEST_CRAWL_WAIT)?;
        *next = now + wait + delay;
        Some(wait)
    }
}

pub struct Fetcher {
    http: reqwest::Client,
    guard: AddressGuard,
    has_proxy: bool,
    pub(crate) limits: FetchLimits,
    sites: Mutex<LruCache<String, Arc<Site>>>,
    large_pages: Arc<Semaphore>,
}

impl Fetcher {
    pub fn new(
        http: reqwest::ClientBuilder,
        guard: AddressGuard,
        proxy: Option<reqwest::Proxy>,
        limits: FetchLimits,
    ) -> reqwest::Result<Self> {
        // A proxy resolves names itself, out of the guard's sight, so the usual variables name none here.
        let (http, has_proxy) =
            (http.no_proxy().redirect(reqwest::redirect::Policy::none()), proxy.is_some());
        let http = match proxy {
            Some(proxy) => http.proxy(proxy),
            None => http.dns_resolver(guard.clone()),
        };
        Ok(Self {
            http: http.build()?,
            has_proxy,
            guard,
            limits,
            sites: Mutex::new(LruCache::new(REMEMBERED_SITES)),
            large_pages: Arc::new(Semaphore::new(LARGE_PAGES_AT_ONCE)),
        })
    }

    /// The URL, unless it is plain without a lookup that nothing may be sent there.
    pub fn destination(&self, url: &str) -> Result<Url, String> {
        let url = web_url(url).ok_or("it is not an http or https URL")?;
        self.guard.check_literal(&url).map(|()| url)
    }

    /// A request under the same guard as a fetch. It follows no redirect.
    pub async fn post(&self, url: &str) -> Result<reqwest::RequestBuilder, String> {
        let url = self.destination(url)?;
        Ok(self.client_for(&url).await?.post(url))
    }

    pub(crate) async fn client_for(&self, url: &Url) -> Result<&reqwest::Client, String> {
        self.check_address(url).await.map(|()| &self.http)
    }

    /// With no proxy, a name is checked as it is resolved.
    async fn check_address(&self, url: &Url) -> Result<(), String> {
        if self.has_proxy { self.guard.check_name(url).await } else { self.guard.check_literal(url) }
    }

    /// The address, the filter and robots.txt are checked again at every redirect. `pause` waits, and is told why.
    pub async fn fetch<F: Future<Output = ()>>(
        &self,
        url: &str,
        filter: &Filter<'_>,
        pause: impl Fn(Duration, String) -> F,
    ) -> Result<Page, WebError> {
        let url = web_url(url).ok_or_else(|| WebError::permanent("it is not an http or https URL"))?;
        match self
            .fetch_with(url, &FetchOptions { filter: *filter, ..FetchOptions::default() }, pause)
            .await?
        {
            Fetched::Page(page) => Ok(*page),
            Fetched::Forbidden => Err(robots::forbidden()),
            _ => Err(WebError::permanent("HTTP 304")),
        }
    }

    pub(crate) async fn fetch_with<F: Future<Output = ()>>(
        &self,
        mut url: Url,
        options: &FetchOptions<'_>,
        pause: impl Fn(Duration, String) -> F,
    ) -> Result<Fetched, WebError> {
        let (mut time_left, mut booked) = (self.limits.time, None);
        for _ in 0..=self.limits.redirects {
            if !options.filter.admits(url.as_str(), None) {
                return Err(WebError::permanent(format!(
                    "the job's domain filters leave out {}",
                    url.host_str().unwrap_or_default()
                )));
            }
            self.within(time_left, async { self.check_address(&url).await.map_err(WebError::permanent) })
                .await?;
            let site = self.site(&url, options.secret);
            let allowed = |rules: &Rules| Ok::<_, WebError>(rules.allow(&url)?.then(|| rules.delay()));
            let Some(delay) = self.with_rules(&site, &url, options.secret, allowed).await? else {
                return Ok(Fetched::Forbidden);
            };
            // A redirect within a site is part of the same turn.
            if !delay.is_zero() && booked.replace(url.origin()) != Some(url.origin()) {
                let host = url.host_str().unwrap_or_default();
                let why =
                    format!("the robots.txt of {host} asks for {} s between pages", delay.as_secs_f32());
                pause(site.book(delay).ok_or_else(|| WebError::permanent(&why))?, why).await;
            }
            // Waiting for our own turn is not the page's fault, so it is not counted.
            let _turn = site.turns.acquire().await;
            let started = Instant::now();
            match self.within(time_left, self.get(&url, options, self.limits.bytes)).await? {
                Fetched::Redirect { to, .. } if options.stops_at.is_none_or(|stops_at| !stops_at(&to)) => {
                    url = to
                }
                other => return Ok(other),
            }
            time_left = time_left.saturating_sub(started.elapsed());
        }
        Err(self.too_many_redirects())
    }

    /// One request to a service's API, which no robots.txt governs. It follows no redirect.
    pub(crate) async fn download(&self, url: &Url, max_bytes: usize) -> Result<Page, WebError> {
        self.check_address(url).await.map_err(WebError::permanent)?;
        let time = self.limits.time * (1 + max_bytes / self.limits.bytes.max(1)).min(100) as u32;
        match self.within(time, self.get(url, &FetchOptions::default(), max_bytes)).await? {
            Fetched::Page(page) => Ok(*page),
            _ => Err(WebError::permanent("it redirects, and a signed request cannot follow")),
        }
    }

    /// The sitemaps that a site's robots.txt names.
    pub(crate) async fn sitemaps(&self, url: &Url, secret: Option<&Secret>) -> Vec<String> {
        self.with_rules(&self.site(url, secret), url, secret, Rules::sitemaps).await
    }

    fn request(&self, url: &Url, secret: Option<&Secret>) -> reqwest::RequestBuilder {
        self.http.get(url.clone()).headers(secret.map(|secret| secret.headers_for(url)).unwrap_or_default())
    }

    async fn get(
        &self,
        url: &Url,
        options: &FetchOptions<'_>,
        max_bytes: usize,
    ) -> Result<Fetched, WebError> {
        let mut response =
            self.request(url, options.secret).headers(options.conditions.clone()).send().await?;
        let status = response.status();
        if let Some(to) = redirect(&response)? {
            return Ok(Fetched::Redirect { to, is_permanent: [301, 308].contains(&status.as_u16()) });
        }
        if status == StatusCode::NOT_MODIFIED {
            return Ok(Fetched::NotModified);
        }
        if !status.is_success() {
            return Err(WebError::of_status(&response));
        }
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (content_type, etag, last_modified) =
            (header(CONTENT_TYPE).unwrap_or_default(), header(ETAG), header(LAST_MODIFIED));
        if options.wants_documents && Origin::of_page(url, &content_type).is_err() {
            return Ok(Fetched::NoDocument);
        }
        let (mut bytes, mut room) = (Vec::new(), None);
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > max_bytes {
                return Err(WebError::too_large(max_bytes));
            }
            if room.is_none() && bytes.len() + chunk.len() > ORDINARY_PAGE_BYTES {
                room = self.large_pages.clone().acquire_owned().await.ok();
            }
            bytes.extend(chunk);
        }
        let page = Page { url: url.clone(), content_type, bytes, etag, last_modified, _room: room };
        Ok(Fetched::Page(Box::new(page)))
    }

    async fn with_rules<T>(
        &self,
        site: &Site,
        url: &Url,
        secret: Option<&Secret>,
        read: impl FnOnce(&Rules) -> T,
    ) -> T {
        let mut known = site.rules.lock().await;
        let current = match known.take().filter(|(read_at, rules)| read_at.elapsed() < rules.lifetime()) {
            Some(current) => current,
            None => (
                Instant::now(),
                self.within(self.limits.time, self.read_robots(url, secret))
                    .await
                    .unwrap_or_else(Rules::Unknown),
            ),
        };
        read(&known.insert(current).1)
    }

    /// So that a site which was down a moment ago, or has changed its rules, is taken as it is now.
    pub(crate) async fn forget_rules(&self, url: &Url, secret: Option<&Secret>) {
        *self.site(url, secret).rules.lock().await = None;
    }

    async fn read_robots(&self, page: &Url, secret: Option<&Secret>) -> Result<Rules, WebError> {
        let mut url = page.join("/robots.txt").map_err(WebError::permanent)?;
        for _ in 0..=self.limits.redirects.max(5) {
            self.check_address(&url).await.map_err(WebError::permanent)?;
            let mut response = self.request(&url, secret).send().await?;
            if let Some(next) = redirect(&response)? {
                url = next;
                continue;
            }
            if !response.status().is_success() {
                let error = WebError::of_status(&response);
                return if error.kind.may_pass() { Err(error) } else { Ok(Rules::None) };
            }
            let mut bytes = Vec::new();
            while let Some(chunk) = response.chunk().await?.filter(|_| bytes.len() < robots::MAX_BYTES) {
                bytes.extend(chunk);
            }
            return Ok(Rules::of_file(&bytes));
        }
        Ok(Rules::None)
    }

    async fn within<T>(
        &self,
        time: Duration,
        work: impl Future<Output = Result<T, WebError>>,
    ) -> Result<T, WebError> {
        let late = |_| {
            WebError::permanent(format!("it took longer than the limit of {} s", self.limits.time.as_secs()))
        };
        tokio::time::timeout(time, work).await.map_err(late)?
    }

    fn too_many_redirects(&self) -> WebError {
        WebError::permanent(format!("it redirects more than the limit of {} times", self.limits.redirects))
    }

    /// A site may show its rules only to those who are logged in.
    fn site(&self, url: &Url, secret: Option<&Secret>) -> Arc<Site> {
        let new = || {
            Arc::new(Site {
                turns: Semaphore::new(self.limits.per_host),
                rules: Default::default(),
                next_start: Mutex::new(Instant::now()),
            })
        };
        let user = secret.filter(|secret| secret.is_for(url)).map_or("", |secret| &secret.name);
        self.sites.lock().get_or_insert(format!("{} {user}", url.origin().ascii_serialization()), new).clone()
    }
}

fn redirect(response: &Response) -> Result<Option<Url>, WebError> {
    let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())
    else {
        return Ok(None);
    };
    let next = response
        .url()
        .join(&String::from_utf8_lossy(location.as_bytes()))
        .ok()
        .and_then(|next| web_url(next.as_str()));
    next.map(Some).ok_or_else(|| WebError::permanent("it redirects to something that is not a web page"))
}

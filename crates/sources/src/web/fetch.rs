//! Fetches a page politely, within caps on size and time, from public addresses only.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lru::LruCache;
use parking_lot::Mutex;
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;

use super::results::web_url;
use super::robots::{self, Rules};
use super::{AddressGuard, Filter, WebError, WebErrorKind};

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
    _room: Option<OwnedSemaphorePermit>,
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
    limits: FetchLimits,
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
        self.check_address(&url).await.map(|()| self.http.post(url))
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
        let mut url = web_url(url).ok_or_else(|| WebError::permanent("it is not an http or https URL"))?;
        let (mut time_left, mut booked) = (self.limits.time, None);
        for _ in 0..=self.limits.redirects {
            if !filter.admits(url.as_str(), None) {
                return Err(WebError::permanent(format!(
                    "the job's domain filters leave out {}",
                    url.host_str().unwrap_or_default()
                )));
            }
            self.within(time_left, async { self.check_address(&url).await.map_err(WebError::permanent) })
                .await?;
            let site = self.site(&url);
            let delay = self.check_robots(&site, &url).await?;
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
            match self.within(time_left, self.get(&url)).await? {
                Ok(page) => return Ok(page),
                Err(next) => url = next,
            }
            time_left = time_left.saturating_sub(started.elapsed());
        }
        Err(self.too_many_redirects())
    }

    /// The page, or where it redirects to.
    async fn get(&self, url: &Url) -> Result<Result<Page, Url>, WebError> {
        let mut response = self.http.get(url.clone()).send().await?;
        if let Some(next) = redirect(&response)? {
            return Ok(Err(next));
        }
        if !response.status().is_success() {
            return Err(WebError::of_status(&response));
        }
        let content_type = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default()
            .to_owned();
        let (mut bytes, mut room) = (Vec::new(), None);
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > self.limits.bytes {
                return Err(WebError::too_large(self.limits.bytes));
            }
            if room.is_none() && bytes.len() + chunk.len() > ORDINARY_PAGE_BYTES {
                room = self.large_pages.clone().acquire_owned().await.ok();
            }
            bytes.extend(chunk);
        }
        Ok(Ok(Page { url: url.clone(), content_type, bytes, _room: room }))
    }

    /// Returns the time that the site asks for between pages.
    async fn check_robots(&self, site: &Site, url: &Url) -> Result<Duration, WebError> {
        let mut known = site.rules.lock().await;
        let current = match known.take().filter(|(read_at, rules)| read_at.elapsed() < rules.lifetime()) {
            Some(current) => current,
            None => (
                Instant::now(),
                self.within(self.limits.time, self.read_robots(url)).await.unwrap_or_else(Rules::Unknown),
            ),
        };
        let (_, rules) = known.insert(current);
        rules.check(url).map(|()| rules.delay())
    }

    async fn read_robots(&self, page: &Url) -> Result<Rules, WebError> {
        let mut url = page.join("/robots.txt").map_err(WebError::permanent)?;
        for _ in 0..=self.limits.redirects.max(5) {
            self.check_address(&url).await.map_err(WebError::permanent)?;
            let mut response = self.http.get(url).send().await?;
            if let Some(next) = redirect(&response)? {
                url = next;
                continue;
            }
            if !response.status().is_success() {
                let error = WebError::of_status(&response);
                return if error.kind == WebErrorKind::Permanent { Ok(Rules::None) } else { Err(error) };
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

    fn site(&self, url: &Url) -> Arc<Site> {
        let new = || {
            Arc::new(Site {
                turns: Semaphore::new(self.limits.per_host),
                rules: Default::default(),
                next_start: Mutex::new(Instant::now()),
            })
        };
        self.sites.lock().get_or_insert(url.origin().ascii_serialization(), new).clone()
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

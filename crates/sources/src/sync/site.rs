//! A site: the pages of a sitemap, or those that links lead to under a prefix.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use inquiro_documents::{Extractor, Format, Origin};
use regex::Regex;
use reqwest::header::{HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH};
use url::Url;

use super::{Checked, Download, Item, ItemState, Listed, Validators, sitemap};
use crate::secrets::Secret;
use crate::web::{FetchOptions, Fetched, Fetcher, Page, WebError, WebErrorKind, forbidden, web_url};

const MAX_URL_BYTES: usize = 2000;

/// Following such a link would end the session that a cookie stands for.
static LOGS_OUT: LazyLock<Regex> =
    LazyLock::new(|| inquiro_text::pattern(r"(?i)[/=:](?:user)?(?:log|sign)[-_]?(?:out|off)(?:$|[/.?&])"));

pub(super) struct Site<'a> {
    url: Url,
    is_sitemap: bool,
    /// The path that all its pages lie under, with no slash at the end.
    prefix: String,
    secret: Option<&'a Secret>,
    fetcher: &'a Fetcher,
    extractor: &'a Extractor,
}

impl<'a> Site<'a> {
    pub fn new(
        url: &str,
        secret: Option<&'a Secret>,
        fetcher: &'a Fetcher,
        extractor: &'a Extractor,
    ) -> Result<Self, String> {
        let mut url = fetcher.destination(url)?;
        super::refuse_user(&url).and(super::refuse_other_origin(secret, &url))?;
        url.set_fragment(None);
        let (folder, name) = url.path().rsplit_once('/').unwrap_or_default();
        let is_sitemap = name.ends_with(".xml") || name.ends_with(".xml.gz");
        let prefix = match () {
            () if is_sitemap => "",
            () if name.is_empty() || Format::of_file(name).is_some() => folder,
            () => url.path(),
        };
        Ok(Self { prefix: prefix.to_owned(), url, is_sitemap, secret, fetcher, extractor })
    }

    pub fn start_page(&self) -> Option<&str> {
        (!self.is_sitemap).then_some(self.url.as_str())
    }

    fn holds(&self, url: &Url) -> bool {
        let rest = url.path().strip_prefix(&self.prefix);
        url.origin() == self.url.origin() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    fn id_of(&self, base: &Url, link: &str) -> Option<String> {
        let mut url =
            base.join(link).ok().filter(|url| self.holds(url) && super::refuse_user(url).is_ok())?;
        url.set_fragment(None);
        let ends_session = self.secret.is_some() && LOGS_OUT.is_match(url.as_str());
        let has_secret = self.secret.is_some_and(|secret| secret.mask.text(url.as_str()) != url.as_str());
        Some(String::from(url)).filter(|url| url.len() <= MAX_URL_BYTES && !ends_session && !has_secret)
    }

    async fn fetch(&self, url: &str, options: FetchOptions<'_>) -> Result<Fetched, WebError> {
        let url = web_url(url).ok_or_else(|| WebError::permanent("it is not an http or https URL"))?;
        let options = FetchOptions { secret: self.secret, ..options };
        let mut fetched = self.fetcher.fetch_with(url, &options, |time, _| tokio::time::sleep(time)).await?;
        if let (Fetched::Page(page), Some(secret)) = (&mut fetched, self.secret) {
            page.bytes = secret.mask.bytes(std::mem::take(&mut page.bytes));
        }
        Ok(fetched)
    }

    /// Where links are followed, a sitemap only adds to them, so one that cannot be read is passed over.
    pub async fn list(&self, part: Option<&str>) -> Result<Listed, WebError> {
        if part.is_none() {
            self.fetcher.forget_rules(&self.url, self.secret).await;
        }
        match part {
            None if self.is_sitemap => self.read_sitemap(self.url.as_str()).await,
            Some(url) if self.is_sitemap => self.read_sitemap(url).await,
            Some(url) => Ok(self.read_sitemap(url).await.unwrap_or_default()),
            None => {
                let mut further = self.fetcher.sitemaps(&self.url, self.secret).await;
                further.extend(
                    self.url.join("/sitemap.xml").ok().filter(|_| further.is_empty()).map(String::from),
                );
                Ok(Listed { items: vec![Item { id: self.url.to_string(), version: None }], further })
            }
        }
    }

    async fn read_sitemap(&self, url: &str) -> Result<Listed, WebError> {
        let read = match self.fetch(url, FetchOptions::default()).await {
            Ok(Fetched::Page(page)) => sitemap::read(&page.bytes, self.fetcher.limits.bytes),
            Ok(_) => Err(forbidden()),
            Err(error) => Err(error),
        };
        let sitemap = read.map_err(|error| WebError { message: format!("{url}: {error}"), ..error })?;
        // A day is too coarse to tell two edits apart.
        let item = |(link, changed): &(String, Option<String>)| {
            Some(Item {
                id: self.id_of(&self.url, link)?,
                version: changed.clone().filter(|time| time.contains(':')),
            })
        };
        let items: Vec<Item> = sitemap.pages.iter().filter_map(item).collect();
        match sitemap.pages.first().filter(|_| items.is_empty()) {
            Some((first, _)) => {
                Err(WebError::permanent(format!("{url} lists only pages of other sites, such as {first}")))
            }
            None => Ok(Listed { items, further: sitemap.sitemaps }),
        }
    }

    pub async fn check(
        &self,
        item: &Item,
        known: Option<&Validators>,
        is_stored: bool,
    ) -> Result<Checked, WebError> {
        let condition = known.and_then(|known| match (&known.etag, &known.last_modified) {
            (Some(etag), _) => Some((IF_NONE_MATCH, etag.parse().ok()?)),
            (None, time) => Some((IF_MODIFIED_SINCE, time.as_ref()?.parse().ok()?)),
        });
        if condition.is_none()
            && item.version.is_some()
            && known.is_some_and(|known| known.version == item.version)
        {
            return Ok(ItemState::Unchanged.into());
        }
        let is_start = Some(&*item.id) == self.start_page();
        let has_left = AtomicBool::new(false);
        let stops_at = |to: &Url| {
            has_left.fetch_or(!self.holds(to), Relaxed);
            self.holds(to)
        };
        let options = FetchOptions {
            conditions: HeaderMap::from_iter(condition),
            stops_at: Some(&stops_at),
            wants_documents: true,
            ..FetchOptions::default()
        };
        let fetched = self.fetch(&item.id, options).await;
        let is_no_page = fetched.as_ref().map_or_else(
            |error| error.kind == WebErrorKind::NotFound,
            |fetched| matches!(fetched, Fetched::Forbidden | Fetched::NoDocument | Fetched::Redirect { .. }),
        );
        // What a sign-on host answers says nothing of the page.
        if is_stored && is_no_page && has_left.load(Relaxed) {
            return Err(WebError::permanent("it redirects away, to a page that cannot be read"));
        }
        match fetched? {
            Fetched::NotModified => Ok(ItemState::Unchanged.into()),
            Fetched::Forbidden if is_start => Err(forbidden()),
            Fetched::Forbidden | Fetched::NoDocument => Ok(ItemState::Gone.into()),
            // That is how a site says that a session has ended.
            Fetched::Redirect { to, is_permanent: false } if is_stored => {
                Err(WebError::permanent(format!("it redirects to {} for the time being", without_query(&to))))
            }
            Fetched::Redirect { to, .. } => {
                Ok(Checked { state: ItemState::Gone, links: Vec::from_iter(self.id_of(&to, "")) })
            }
            Fetched::Page(page) => self.read(item, *page).await,
        }
    }

    async fn read(&self, item: &Item, mut page: Page) -> Result<Checked, WebError> {
        let origin = Origin::of_page(&page.url, &page.content_type).map_err(WebError::permanent)?;
        let (bytes, mut links) = (std::mem::take(&mut page.bytes), Vec::new());
        if origin.format == Format::Html {
            let found =
                self.extractor.links(origin.clone(), bytes.clone()).await.map_err(WebError::permanent)?;
            if found.is_login_page {
                return Err(WebError::permanent(
                    "it asks for a login, so the credentials are missing or wrong",
                ));
            }
            // A file may be served from elsewhere, but a page there is another site's.
            if !self.holds(&page.url) {
                return Err(WebError::permanent(format!(
                    "it redirects away, to {}",
                    without_query(&page.url)
                )));
            }
            let base = found.base.and_then(|base| page.url.join(&base).ok()).unwrap_or(page.url.clone());
            links.extend(
                found.links.iter().filter(|_| !self.is_sitemap).filter_map(|link| self.id_of(&base, link)),
            );
        }
        let validators = Validators {
            version: item.version.clone(),
            etag: page.etag.take(),
            last_modified: page.last_modified.take(),
        };
        let download = Download { origin, bytes, url: Some(item.id.clone()), validators };
        Ok(Checked { state: ItemState::Downloaded(Box::new(download)), links })
    }
}

/// A login's address has tokens there.
fn without_query(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}

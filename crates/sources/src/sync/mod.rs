//! The places that a collection is kept equal to: what they list, and whether an item of theirs has changed.

mod bucket;
mod site;
mod sitemap;

use std::time::Duration;

use inquiro_documents::{Extractor, Origin};
use inquiro_evidence::Notice;
use inquiro_workflow::sync::{SyncKind, SyncSettings};
use serde::{Deserialize, Serialize};

use crate::secrets::{Mask, Secrets};
use crate::web::{Fetcher, WebError, WebErrorKind};

const RETRY_WAITS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(60);

/// A page or an object.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    /// Its address or key, which is also its document's id.
    pub id: String,
    /// Changes when it does, where the listing tells.
    pub version: Option<String>,
}

/// One part of a listing.
#[derive(Default)]
pub struct Listed {
    pub items: Vec<Item>,
    /// Where the listing goes on.
    pub further: Vec<String>,
}

/// What is known of an item from when it was last downloaded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Validators {
    pub version: Option<String>,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

pub struct Download {
    pub origin: Origin,
    pub bytes: Vec<u8>,
    pub url: Option<String>,
    pub validators: Validators,
}

pub enum ItemState {
    Unchanged,
    Downloaded(Box<Download>),
    /// It has no document, and one that it had is to be removed.
    Gone,
}

pub struct Checked {
    pub state: ItemState,
    /// The ids of further items that it leads to.
    pub links: Vec<String>,
}

impl From<ItemState> for Checked {
    fn from(state: ItemState) -> Self {
        Self { state, links: vec![] }
    }
}

pub struct Remote<'a> {
    place: Place<'a>,
    mask: Mask,
}

enum Place<'a> {
    Site(site::Site<'a>),
    Bucket(bucket::Bucket<'a>),
}

impl<'a> Remote<'a> {
    /// Refuses what is plainly wrong, and makes no request.
    pub fn new(
        settings: &SyncSettings,
        (tenant, secrets): (&str, &'a Secrets),
        fetcher: &'a Fetcher,
        extractor: &'a Extractor,
    ) -> Result<Self, Notice> {
        let secret = settings.credentials.as_deref().map(|name| secrets.granted(tenant, name)).transpose()?;
        let place = match settings.kind {
            SyncKind::Site => site::Site::new(&settings.url, secret, fetcher, extractor).map(Place::Site),
            SyncKind::S3 => bucket::Bucket::new(&settings.url, secret, fetcher, extractor).map(Place::Bucket),
        };
        Ok(Self {
            place: place.map_err(|why| Notice::new("invalid_request", format!("`sync.url`: {why}")))?,
            mask: secret.map(|secret| secret.mask.clone()).unwrap_or_default(),
        })
    }

    /// The page from which links are followed. Where there is one, no listing is whole, so each known item is asked for.
    pub fn start_page(&self) -> Option<&str> {
        match &self.place {
            Place::Site(site) => site.start_page(),
            Place::Bucket(_) => None,
        }
    }

    /// The first part, or one that an earlier part has named.
    pub async fn list(&self, part: Option<&str>) -> Result<Listed, WebError> {
        match &self.place {
            Place::Site(site) => self.retrying(|| site.list(part)).await,
            Place::Bucket(bucket) => self.retrying(|| bucket.list(part)).await,
        }
    }

    /// `known` is None for an item that must be downloaded. `is_stored` says that it has a document to lose.
    pub async fn check(
        &self,
        item: &Item,
        known: Option<&Validators>,
        is_stored: bool,
    ) -> Result<Checked, WebError> {
        let checked = match &self.place {
            Place::Site(site) => self.retrying(|| site.check(item, known, is_stored)).await,
            Place::Bucket(bucket) => self.retrying(|| bucket.check(item, known)).await,
        };
        match checked {
            Err(error) if error.kind == WebErrorKind::NotFound && Some(&*item.id) != self.start_page() => {
                Ok(ItemState::Gone.into())
            }
            checked => checked,
        }
    }

    async fn retrying<T, F: Future<Output = Result<T, WebError>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Result<T, WebError> {
        let mut waits = RETRY_WAITS.into_iter();
        loop {
            let error = match call().await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            match (waits.next(), error.kind) {
                (Some(_), WebErrorKind::RateLimited(Some(asked))) if asked <= LONGEST_RETRY_WAIT => {
                    tokio::time::sleep(asked).await
                }
                (Some(wait), WebErrorKind::RateLimited(None) | WebErrorKind::Transient) => {
                    tokio::time::sleep(wait).await
                }
                _ => return Err(WebError { message: self.mask.text(&error.message), ..error }),
            }
        }
    }
}

/// A password in the address would be shown wherever the address is.
fn refuse_user(url: &url::Url) -> Result<(), String> {
    match url.username().is_empty() && url.password().is_none() {
        true => Ok(()),
        false => Err("it may hold no user or password; name a secret in `credentials`".into()),
    }
}

fn refuse_other_origin(secret: Option<&crate::secrets::Secret>, url: &url::Url) -> Result<(), String> {
    match secret.filter(|secret| !secret.is_for(url)) {
        Some(secret) => Err(format!("the secret `{}` is for {}", secret.name, secret.origin)),
        None => Ok(()),
    }
}

//! A bucket that speaks S3. Requests are signed only with a secret that is named, never with what the machine has.

use std::time::Duration;

use inquiro_documents::{Extractor, Origin};
use percent_encoding::percent_decode_str;
use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Credentials, S3Action, UrlStyle};
use url::Url;

use super::{Checked, Download, Item, ItemState, Listed, Validators};
use crate::secrets::Secret;
use crate::web::{Fetcher, WebError};

const AMAZON: &str = "https://s3.amazonaws.com";
const DEFAULT_REGION: &str = "us-east-1";
const SIGNATURE_LIFE: Duration = Duration::from_secs(900);

pub(super) struct Bucket<'a> {
    bucket: rusty_s3::Bucket,
    prefix: String,
    key: Option<&'a Credentials>,
    fetcher: &'a Fetcher,
    max_object_bytes: usize,
}

impl<'a> Bucket<'a> {
    pub fn new(
        url: &str,
        secret: Option<&'a Secret>,
        fetcher: &'a Fetcher,
        extractor: &Extractor,
    ) -> Result<Self, String> {
        let (endpoint, path) = match url.strip_prefix("s3://") {
            Some(path) => (
                fetcher.destination(secret.map_or(AMAZON, |secret| secret.origin.as_str()))?,
                path.to_owned(),
            ),
            None => {
                let url = fetcher.destination(url)?;
                super::refuse_user(&url).and(super::refuse_other_origin(secret, &url))?;
                let path = percent_decode_str(&url.path()[1..]).decode_utf8_lossy().into_owned();
                (url.join("/").map_err(|error| error.to_string())?, path)
            }
        };
        let (name, prefix) = path.split_once('/').unwrap_or((&path, ""));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
            return Err(
                "it must name a bucket, as in s3://BUCKET/PREFIX or https://HOST/BUCKET/PREFIX".into()
            );
        }
        let no_key = |secret: &Secret| format!("the secret `{}` has no `access_key_id`", secret.name);
        let region = secret.and_then(|secret| secret.region.as_deref()).unwrap_or(DEFAULT_REGION);
        Ok(Self {
            bucket: rusty_s3::Bucket::new(endpoint, UrlStyle::Path, name.to_owned(), region.to_owned())
                .map_err(|error| error.to_string())?,
            prefix: prefix.into(),
            key: secret
                .map(|secret| secret.signing_key.as_ref().ok_or_else(|| no_key(secret)))
                .transpose()?,
            fetcher,
            max_object_bytes: extractor.limits.member_bytes as usize,
        })
    }

    pub async fn list(&self, token: Option<&str>) -> Result<Listed, WebError> {
        let mut list = self.bucket.list_objects_v2(self.key);
        list.with_prefix(self.prefix.as_str());
        token.into_iter().for_each(|token| list.with_continuation_token(token));
        let failed =
            |error: WebError| WebError { message: format!("the bucket cannot be listed: {error}"), ..error };
        let reply = self
            .fetcher
            .download(&list.sign(SIGNATURE_LIFE), self.fetcher.limits.bytes)
            .await
            .map_err(failed)?;
        let listing = ListObjectsV2::parse_response(&String::from_utf8_lossy(&reply.bytes));
        let listing = listing.map_err(|error| failed(WebError::permanent(error)))?;
        let objects = listing.contents.into_iter().filter(|object| !object.key.ends_with('/'));
        Ok(Listed {
            items: objects
                .map(|object| Item { id: object.key, version: object.etag.or(object.last_modified) })
                .collect(),
            further: Vec::from_iter(listing.next_continuation_token),
        })
    }

    pub async fn check(&self, item: &Item, known: Option<&Validators>) -> Result<Checked, WebError> {
        if item.version.is_some() && known.is_some_and(|known| known.version == item.version) {
            return Ok(ItemState::Unchanged.into());
        }
        let origin = Origin::of_file(&item.id).map_err(WebError::permanent)?;
        // In an address, these would lead to another object, or out of the bucket.
        if item.id.split('/').any(|step| [".", ".."].contains(&step)) {
            return Err(WebError::permanent("its key has a step `.` or `..`, which no address can hold"));
        }
        let url: Url = self.bucket.get_object(self.key, &item.id).sign(SIGNATURE_LIFE);
        let mut object = self.fetcher.download(&url, self.max_object_bytes).await?;
        let validators = Validators { version: item.version.clone(), ..Validators::default() };
        let download = Download { origin, bytes: std::mem::take(&mut object.bytes), url: None, validators };
        Ok(ItemState::Downloaded(Box::new(download)).into())
    }
}

//! Uploads what is new or changed in a folder, and drops what came from it and is gone.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use futures::TryStreamExt;
use futures::stream::FuturesOrdered;
use inquiro_evidence::{digest, warning};
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::Folder;
use super::digests::{Digests, Stamp};
use super::places::Place;
use crate::client::{Client, field};
use crate::terminal::note;
use crate::{BadUsage, bad_usage, progress};

/// Each upload is stored for good, so an interrupted load loses at most this much work.
const FILES_PER_UPLOAD: usize = 100;
const BYTES_PER_UPLOAD: usize = 8 << 20;
/// The service parses one while it stores another.
const UPLOADS_AT_ONCE: usize = 3;
/// Well inside the limit on a request.
const ID_BYTES_PER_REMOVAL: usize = 100 << 10;
/// The service has its own limit, which is usually lower. This one keeps a file from being read in vain.
const MAX_FILE_BYTES: u64 = 1 << 30;

type File = (String, Vec<u8>);

pub(super) struct Loaded {
    has_documents: bool,
    was_empty: bool,
}

impl Folder {
    /// A folder of which nothing can be read is an error, and leaves no empty collection behind.
    pub async fn sync(&self, client: &Client<'_>, collection: &str) -> anyhow::Result<()> {
        let Loaded { has_documents, was_empty } = self.load(client, collection).await?;
        if has_documents {
            return Ok(());
        }
        if was_empty && may_erase(client).await? {
            client.send(client.request(Method::DELETE, &["collections", collection])).await?;
        }
        Err(bad_usage(format!("no document in {} could be read", self.shown)))
    }

    pub(super) async fn load(&self, client: &Client<'_>, collection: &str) -> anyhow::Result<Loaded> {
        let mut digests =
            Digests::load(client.data_dir.as_ref().map(|data| data.join("folders").join(&self.origin)));
        client.send(client.request(Method::PUT, &["collections", collection])).await?;
        let listed = client.all(&["collections", collection, "documents"]).await?;
        let mut stored: HashMap<&str, Vec<&Value>> = HashMap::new();
        for document in &listed {
            stored
                .entry(document["part_of"].as_str().unwrap_or(field(document, "id")))
                .or_default()
                .push(document);
        }
        let places = self.places(|id| stored.get(id).map(|documents| field(documents[0], "origin")));
        let mut origin = &self.origin;
        let (mut batch, mut unchanged, mut added) = (Vec::<File>::new(), HashSet::new(), Vec::new());
        let (mut uploads, mut sent) = (FuturesOrdered::new(), VecDeque::new());
        let (what, total) = (format!("Loading {}", self.shown), self.files.len());
        let progress = tracing::info_span!(target: progress::TARGET, "progress", %what, total, done = 0_u64);
        for (done, (place, (plain_id, _))) in places.iter().zip(&self.files).enumerate() {
            let Place { id, path, .. } = place;
            progress.record("done", done - batch.len() - sent.iter().sum::<usize>());
            let (old, stamp) = (stored.get(id.as_str()), Stamp::of(path).filter(Stamp::is_settled));
            let is_stored = |sha256: &String| old.is_some_and(|old| is_current(old, sha256));
            let (sha256, bytes) = match digests.known(plain_id, stamp).filter(is_stored) {
                Some(known) => (known, vec![]),
                None => match read(path).map_err(|why| note(format!("warning: {id}: {why}"))) {
                    Ok(bytes) => (digest(&bytes), bytes),
                    Err(()) => continue,
                },
            };
            digests.remember(plain_id, stamp, &sha256);
            if is_stored(&sha256) {
                unchanged.insert(id.as_str());
                continue;
            }
            if old.is_none() && id != plain_id {
                note(format!(
                    "{plain_id} is stored as {id}, beside a document of that name from another place"
                ));
            }
            let size = batch.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + bytes.len();
            if batch.len() == FILES_PER_UPLOAD || size > BYTES_PER_UPLOAD || *origin != place.origin {
                sent.push_back(batch.len());
                uploads.push_back(upload(client, collection, origin, std::mem::take(&mut batch)));
            }
            if uploads.len() == UPLOADS_AT_ONCE {
                added.extend(uploads.try_next().await?.unwrap_or_default());
                sent.pop_front();
            }
            origin = &place.origin;
            batch.push((id.clone(), bytes));
        }
        uploads.push_back(upload(client, collection, origin, batch));
        added.extend(uploads.try_concat().await?);
        drop(progress);
        digests.save();
        // An archive has no document of its own, and counts as read by its members.
        let read: HashSet<&str> = added
            .iter()
            .flat_map(|id| id.match_indices('/').map(|(end, _)| &id[..end]).chain([id.as_str()]))
            .collect();
        let mut out_of_date = 0;
        for id in places.iter().map(|place| place.id.as_str()) {
            if stored.remove(id).is_some() && !unchanged.contains(id) && !read.contains(id) {
                note(format!("warning: {id}: its stored version is kept, and is out of date"));
                out_of_date += 1;
            }
        }
        stored
            .retain(|_, documents| self.is_complete && self.origins.contains(field(documents[0], "origin")));
        if !stored.is_empty() && !may_erase(client).await? {
            let mut gone: Vec<&str> = stored.drain().map(|(id, _)| id).collect();
            gone.sort_unstable();
            for id in gone {
                note(format!(
                    "warning: {id}: its file is gone, but it is kept, since only an admin may erase"
                ));
            }
        }
        remove(client, collection, stored.keys().copied()).await?;
        let has_documents = unchanged.len() + added.len() + out_of_date > 0;
        if has_documents || !stored.is_empty() {
            let (loaded, unchanged, dropped) = (added.len(), unchanged.len(), stored.len());
            note(format!("{}: {loaded} loaded, {unchanged} unchanged, {dropped} dropped", self.shown));
        }
        Ok(Loaded { has_documents, was_empty: listed.is_empty() })
    }
}

async fn may_erase(client: &Client<'_>) -> anyhow::Result<bool> {
    match client.json(client.get(&["me"])).await {
        Ok(me) => Ok(me["role"] == "admin"),
        // A service of release 1 has neither this route nor roles.
        Err(error) if error.is::<BadUsage>() => Ok(true),
        Err(error) => Err(error),
    }
}

/// Returns the ids that were stored, and reports the rest by name.
async fn upload(
    client: &Client<'_>,
    collection: &str,
    origin: &str,
    files: Vec<File>,
) -> anyhow::Result<Vec<String>> {
    if files.is_empty() {
        return Ok(vec![]);
    }
    let add =
        |form: Form, (id, bytes): &File| form.part("file", Part::bytes(bytes.clone()).file_name(id.clone()));
    let form = files.iter().fold(Form::new().percent_encode_noop(), add);
    let request =
        client.request(Method::POST, &["collections", collection, "documents"]).query(&[("origin", origin)]);
    let reply = match (client.json(request.multipart(form)).await, files.as_slice()) {
        (Err(error), [(id, _)]) if error.is::<BadUsage>() => {
            let detail = error.to_string();
            note(if detail.starts_with(id) {
                format!("warning: {detail}")
            } else {
                format!("warning: {id}: {detail}")
            });
            return Ok(vec![]);
        }
        // None of them could be read, or together they are too large. Alone, each gets its own answer.
        (Err(error), _) if error.is::<BadUsage>() => {
            let mut ids = Vec::new();
            for file in files {
                ids.extend(Box::pin(upload(client, collection, origin, vec![file])).await?);
            }
            return Ok(ids);
        }
        (reply, _) => reply?,
    };
    let notices = ["failed", "warnings"].iter().filter_map(|list| reply[list].as_array()).flatten();
    notices.for_each(|notice| note(format!("warning: {}", field(notice, "message"))));
    Ok(serde_json::from_value(reply["ids"].clone())?)
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    match std::fs::metadata(path).map_err(|error| error.to_string())?.len() {
        ..=MAX_FILE_BYTES => std::fs::read(path).map_err(|error| error.to_string()),
        _ => Err(format!("it is larger than the limit of {MAX_FILE_BYTES} bytes")),
    }
}

/// Whether a file's documents are of these bytes, and reading it again could give no more.
fn is_current(documents: &[&Value], sha256: &str) -> bool {
    let mut warnings = documents.iter().filter_map(|document| document["warnings"].as_array()).flatten();
    documents.iter().all(|document| field(document, "sha256") == sha256)
        && !warnings.any(|own| [warning::OLD_PARSER, warning::OCR_MISSING].contains(&field(own, "code")))
}

async fn remove(
    client: &Client<'_>,
    collection: &str,
    ids: impl Iterator<Item = &str>,
) -> anyhow::Result<()> {
    let mut ids = ids.peekable();
    while ids.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(id) = ids.next_if(|_| bytes < ID_BYTES_PER_REMOVAL) {
            bytes += id.len();
            batch.push(id);
        }
        client
            .send(
                client
                    .request(Method::POST, &["collections", collection, "remove"])
                    .json(&json!({"ids": batch})),
            )
            .await?;
    }
    Ok(())
}

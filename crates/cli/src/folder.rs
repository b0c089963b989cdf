//! Keeps a collection in step with files on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use inquiro_core::digest;
use inquiro_sources::document::Format;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use walkdir::WalkDir;

use crate::client::{Client, field};
use crate::terminal::note;
use crate::{BadUsage, bad_usage, progress};

/// Each upload is stored for good, so an interrupted load loses at most this much work.
const FILES_PER_UPLOAD: usize = 100;
const BYTES_PER_UPLOAD: usize = 4 << 20;

/// A folder, or one file, and the documents in it.
pub struct Folder {
    shown: String,
    /// Names this place among a collection's documents, without giving its path away.
    origin: String,
    name: String,
    /// By id: the path from the folder.
    files: Vec<(String, PathBuf)>,
    /// False when a subfolder could not be listed, so that a missing file may not be a deleted one.
    is_complete: bool,
}

impl Folder {
    pub fn scan(path: &Path) -> anyhow::Result<Self> {
        let shown = path.display().to_string();
        let root = path.canonicalize().map_err(|error| bad_usage(format!("cannot read {shown}: {error}")))?;
        let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            // Office programs leave "~$" files beside an open document.
            entry.depth() == 0 || !(name.starts_with('.') || name.starts_with("~$") || name == "node_modules")
        };
        let (mut files, mut others, mut is_complete) = (Vec::new(), 0, true);
        for entry in
            WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let inside = entry.path().strip_prefix(&root)?.to_string_lossy();
                    // These would not survive as a file name in a form.
                    let id = if entry.depth() == 0 { name.as_str() } else { &inside }
                        .replace(['"', '\\', '\r', '\n'], "_");
                    match Format::of_file(&id) {
                        Some(_) => files.push((id, entry.into_path())),
                        None => others += 1,
                    }
                }
                Ok(_) => {}
                Err(error) => {
                    is_complete &=
                        error.io_error().is_none_or(|cause| cause.kind() == std::io::ErrorKind::NotFound);
                    note(format!("warning: {error}"));
                }
            }
        }
        if files.is_empty() {
            return Err(bad_usage(format!(
                "{shown} holds no documents; the types that can be read are {}",
                Format::extensions()
            )));
        }
        if others > 0 {
            note(format!("{shown}: files of other types left out: {others}"));
        }
        Ok(Self {
            shown,
            origin: digest(root.as_os_str().as_encoded_bytes())[..12].into(),
            name,
            files,
            is_complete,
        })
    }

    /// The collection in which `ask --docs` keeps this folder.
    pub fn own_collection(&self) -> String {
        format!("{}-{}", inquiro_core::text::shorten(&self.name, 60), self.origin)
    }

    /// Uploads what is new or changed, and drops what came from here and is gone.
    pub async fn sync(&self, client: &Client<'_>, collection: &str) -> anyhow::Result<()> {
        client.send(client.request(Method::PUT, &["collections", collection])).await?;
        let listed = client.all(&["collections", collection, "documents"]).await?;
        let mut stored: HashMap<&str, _> =
            listed.iter().map(|document| (field(document, "id"), document)).collect();
        let (mut batch, mut unchanged, mut added) = (Vec::<(String, Vec<u8>)>::new(), 0, Vec::new());
        let (what, total) = (format!("Loading {}", self.shown), self.files.len());
        let progress = tracing::info_span!(target: progress::TARGET, "progress", %what, total, done = 0_u64);
        for (done, (id, path)) in self.files.iter().enumerate() {
            progress.record("done", done - batch.len());
            let bytes = match std::fs::read(path) {
                Ok(bytes) => bytes,
                Err(error) => {
                    note(format!("warning: {id}: {error}"));
                    stored.remove(id.as_str());
                    continue;
                }
            };
            match stored.get(id.as_str()) {
                Some(old) if field(old, "sha256") == digest(&bytes) => {
                    unchanged += 1;
                    stored.remove(id.as_str());
                    continue;
                }
                Some(old) if field(old, "origin") != self.origin => {
                    note(format!("warning: {id} replaces a document of that name from another place"));
                }
                _ => {}
            }
            let size = batch.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + bytes.len();
            if batch.len() == FILES_PER_UPLOAD || size > BYTES_PER_UPLOAD {
                added.extend(self.upload(client, collection, std::mem::take(&mut batch)).await?);
            }
            batch.push((id.clone(), bytes));
        }
        added.extend(self.upload(client, collection, batch).await?);
        drop(progress);
        for id in &added {
            stored.remove(id.as_str());
        }
        stored.retain(|_, document| self.is_complete && field(document, "origin") == self.origin);
        for id in stored.keys() {
            skip_refused(
                client
                    .send(client.request(Method::DELETE, &["collections", collection, "documents", id]))
                    .await,
            )?;
        }
        if unchanged + added.len() == 0 {
            if listed.is_empty() {
                client.send(client.request(Method::DELETE, &["collections", collection])).await?;
            }
            return Err(bad_usage(format!("no document in {} could be read", self.shown)));
        }
        note(format!(
            "{}: {} loaded, {unchanged} unchanged, {} dropped",
            self.shown,
            added.len(),
            stored.len()
        ));
        Ok(())
    }

    /// Returns the ids that were stored, and reports the rest by name.
    async fn upload(
        &self,
        client: &Client<'_>,
        collection: &str,
        files: Vec<(String, Vec<u8>)>,
    ) -> anyhow::Result<Vec<String>> {
        let Some(first) = files.first().map(|(id, _)| id.clone()) else { return Ok(vec![]) };
        let add = |form: Form, (id, bytes)| form.part("file", Part::bytes(bytes).file_name(id));
        let form = files.into_iter().fold(Form::new().percent_encode_noop(), add);
        let request = client
            .request(Method::POST, &["collections", collection, "documents"])
            .query(&[("origin", &self.origin)]);
        let reply = match client.json(request.multipart(form)).await {
            // No file of this batch could be read, or its one file is too large.
            Err(error) if error.is::<BadUsage>() => {
                let detail = error.to_string();
                note(if detail.starts_with(&first) {
                    format!("warning: {detail}")
                } else {
                    format!("warning: {first}: {detail}")
                });
                return Ok(vec![]);
            }
            reply => reply?,
        };
        reply["failed"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|file| note(format!("warning: {}", field(file, "message"))));
        Ok(serde_json::from_value(reply["ids"].clone())?)
    }
}

/// Another command that syncs the same folder may have got there first.
fn skip_refused<T>(result: anyhow::Result<T>) -> anyhow::Result<()> {
    result.map(drop).or_else(|error| if error.is::<BadUsage>() { Ok(()) } else { Err(error) })
}

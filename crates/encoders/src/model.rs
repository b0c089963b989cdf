//! The published models, and their download.

use std::path::{Path, PathBuf};

use tokio::io::AsyncWriteExt;

use crate::EncoderError;

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

#[derive(Clone, Copy)]
pub struct Model {
    /// On Hugging Face.
    pub name: &'static str,
    /// Pinned, since thresholds and stored vectors hold only for these weights.
    pub revision: &'static str,
}

pub const RERANKER: Model = Model {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
};
pub const READER: Model =
    Model { name: "deepset/tinyroberta-squad2", revision: "12b287c9df677e28b07f0a023850dba68c997dbf" };
pub const EMBEDDER: Model = Model {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
};

impl Model {
    /// `models` holds each under its name.
    pub(crate) fn folder(self, models: &Path) -> PathBuf {
        models.join(self.name)
    }

    pub fn is_in(self, models: &Path) -> bool {
        FILES.iter().all(|file| self.folder(models).join(file).is_file())
    }

    /// Fetches the files that are missing. A file gets its name only when it is whole.
    pub async fn download(
        self,
        http: &reqwest::Client,
        hub: &url::Url,
        models: &Path,
    ) -> Result<(), EncoderError> {
        let (Self { name, revision }, folder) = (self, self.folder(models));
        for file in FILES.into_iter().filter(|file| !folder.join(file).is_file()) {
            let url = format!("{}/{name}/resolve/{revision}/{file}", hub.as_str().trim_end_matches('/'));
            let mut response = http.get(url).send().await?.error_for_status()?;
            if file.ends_with(".safetensors") {
                tracing::warn!("downloading {name}, once; INQUIRO_ENCODERS=off does without it");
            }
            tokio::fs::create_dir_all(&folder).await?;
            let partial = tempfile::NamedTempFile::new_in(&folder)?;
            let mut output = tokio::fs::File::from_std(partial.reopen()?);
            let (what, total, mut done) = (format!("Downloading {file}"), response.content_length(), 0);
            let progress =
                tracing::info_span!(target: "progress", "progress", %what, unit = "bytes", total, done);
            while let Some(chunk) = response.chunk().await? {
                done += chunk.len() as u64;
                progress.record("done", done);
                output.write_all(&chunk).await?;
            }
            output.flush().await?;
            output.sync_all().await?;
            partial.persist(folder.join(file))?;
        }
        Ok(())
    }
}

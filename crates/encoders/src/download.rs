use std::path::Path;

use tokio::io::AsyncWriteExt;

use super::{EncoderError, READER, RERANKER};

fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    [RERANKER, READER]
        .into_iter()
        .flat_map(|model| ["config.json", "tokenizer.json", "model.safetensors"].map(|file| (model, file)))
}

pub fn is_downloaded(folder: &Path) -> bool {
    files().all(|(model, file)| folder.join(model).join(file).is_file())
}

/// Fetches what `folder` lacks. A file gets its name only when it is whole.
pub async fn download(http: &reqwest::Client, hub: &url::Url, folder: &Path) -> Result<(), EncoderError> {
    for (model, file) in files().filter(|(model, file)| !folder.join(model).join(file).is_file()) {
        let url = format!("{}/{model}/resolve/main/{file}", hub.as_str().trim_end_matches('/'));
        let mut response = http.get(url).send().await?.error_for_status()?;
        if file.ends_with(".safetensors") {
            tracing::warn!("downloading {model}, once; INQUIRO_ENCODERS=off does without it");
        }
        tokio::fs::create_dir_all(folder.join(model)).await?;
        let partial = tempfile::NamedTempFile::new_in(folder.join(model))?;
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
        partial.persist(folder.join(model).join(file))?;
    }
    Ok(())
}

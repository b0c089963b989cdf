//! Keeps a collection equal to a folder. It looks again and again, since shared drives send no events.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use inquiro_text::error_chain;

use super::Folder;
use super::digests::Stamp;
use crate::client::Client;
use crate::terminal::note;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// A large folder is looked at for no more than this part of the time.
const PAUSES_PER_LOOK: u32 = 20;
/// A file that is being written is waited for, but not for ever.
const LONGEST_UNREST: Duration = Duration::from_secs(30);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Only a refusal of the first load ends it.
pub async fn watch(path: &Path, client: &Client<'_>, collection: &str) -> anyhow::Result<()> {
    let device = || std::fs::metadata(path).ok().map(|folder| folder.dev());
    let stamps =
        |folder: &Folder| Vec::from_iter(folder.files.iter().map(|(id, path)| (id.clone(), Stamp::of(path))));
    let (first, own_device) = (Folder::list(path)?, device());
    let (mut loaded, mut said) = (stamps(&first), first.skipped.clone());
    said.iter().for_each(note);
    first.load(client, collection).await?;
    note(format!("Watching {}. Ctrl-C stops.", first.shown));
    let (mut last, mut rested, mut pause) = (loaded.clone(), Instant::now(), SHORTEST_PAUSE);
    loop {
        tokio::time::sleep(pause).await;
        let start = Instant::now();
        let look = async {
            let folder = Folder::list(path)?;
            // A drive that is no longer mounted leaves an empty folder.
            anyhow::ensure!(
                !folder.files.is_empty() || device() == own_device,
                "{} is not mounted",
                folder.shown
            );
            let now = stamps(&folder);
            pause = SHORTEST_PAUSE.max(start.elapsed() * PAUSES_PER_LOOK);
            let is_at_rest = std::mem::replace(&mut last, now) == last || rested.elapsed() > LONGEST_UNREST;
            if is_at_rest && last != loaded {
                folder.load(client, collection).await?;
                loaded = last.clone();
            }
            if is_at_rest {
                rested = Instant::now();
            }
            Ok(folder.skipped)
        };
        let notes = look.await.unwrap_or_else(|error| {
            pause = PAUSE_AFTER_FAILURE;
            vec![format!("warning: {}; trying again", error_chain(&*error))]
        });
        notes.iter().filter(|own| !said.contains(own)).for_each(note);
        said = notes;
    }
}

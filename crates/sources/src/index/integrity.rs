//! Tells whether an index's files are as they were written. Tantivy trusts them, and damage can end the process.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use inquiro_evidence::digest;
use tantivy::Index;

const META: &str = "meta.json";
/// Holds the digest of the one file that has no checksum of its own.
const META_DIGEST: &str = "meta.sha256";

/// The size and time of change of each file, from when its checksum held.
#[derive(Clone, Default)]
pub struct Verified(BTreeMap<PathBuf, (u64, SystemTime)>);

fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Verified {
    /// None if a file is damaged. Those that are as they were in `self` are not read again.
    pub fn check(&self, index: &Index, folder: &Path) -> Option<Self> {
        let mut verified = Self::default();
        for name in index.searchable_segment_metas().ok()?.iter().flat_map(|segment| segment.list_files()) {
            let file = folder.join(&name);
            // The list names files that a segment need not have. One that it needs fails when it is opened.
            let Some(stamp) = stamp(&file) else { continue };
            let is_sound = || index.directory().validate_checksum(&name).is_ok_and(|is_sound| is_sound);
            if self.0.get(&file) != Some(&stamp) && !is_sound() {
                return None;
            }
            verified.0.insert(file, stamp);
        }
        Some(verified)
    }

    pub fn is_unchanged(&self) -> bool {
        self.0.iter().all(|(file, known)| stamp(file).as_ref() == Some(known))
    }
}

pub fn record_meta(folder: &Path) -> std::io::Result<()> {
    fs::write(folder.join(META_DIGEST), digest(fs::read(folder.join(META))?))
}

pub fn is_meta_sound(folder: &Path) -> bool {
    let recorded = fs::read_to_string(folder.join(META_DIGEST));
    fs::read(folder.join(META)).is_ok_and(|meta| recorded.is_ok_and(|recorded| recorded == digest(meta)))
}

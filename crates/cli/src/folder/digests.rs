//! The digests of a folder's files, remembered so that a file which has not been touched is not read again.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

const NANOS: i128 = 1_000_000_000;

/// Any write changes it. The time of the last change of status cannot be set back, as that of the last write can.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: u64,
    bytes: u64,
    written: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = std::fs::metadata(path).ok()?;
        let (written, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
        Some(Self { inode: file.ino(), bytes: file.len(), written, changed })
    }

    /// Whether a further write would get a later time. Some file systems count only in seconds, or in twos.
    pub fn is_settled(&self) -> bool {
        let (seconds, nanos) = self.changed;
        let tick = if nanos == 0 { 2 * NANOS } else { NANOS / 50 };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i128;
        now - (i128::from(seconds) * NANOS + i128::from(nanos)) > tick
    }
}

/// It is only a cache, so one that cannot be read or written is no error.
pub(super) struct Digests {
    file: Option<PathBuf>,
    earlier: HashMap<String, (Stamp, String)>,
    current: HashMap<String, (Stamp, String)>,
}

impl Digests {
    pub fn load(file: Option<PathBuf>) -> Self {
        let earlier = file.as_ref().and_then(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
        Self { file, earlier: earlier.unwrap_or_default(), current: HashMap::new() }
    }

    pub fn known(&self, id: &str, stamp: Option<Stamp>) -> Option<String> {
        self.earlier.get(id).filter(|(own, _)| Some(*own) == stamp).map(|(_, digest)| digest.clone())
    }

    pub fn remember(&mut self, id: &str, stamp: Option<Stamp>, digest: &str) {
        self.current.extend(stamp.map(|stamp| (id.to_owned(), (stamp, digest.to_owned()))));
    }

    pub fn save(self) {
        if let Some(file) = self.file.filter(|_| self.current != self.earlier) {
            let _ = file.parent().map(std::fs::create_dir_all);
            let _ = serde_json::to_vec(&self.current).map(|bytes| std::fs::write(file, bytes));
        }
    }
}

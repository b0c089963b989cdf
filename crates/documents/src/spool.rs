//! Holds an upload's files and documents on disk, so that memory is needed for only a few at a time.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;
use tokio::sync::Mutex;

/// Up to this much stays in memory.
const SMALL_BYTES: usize = 4 << 20;

/// A temporary file with no name, so that nothing is left behind by a crash.
#[derive(Clone)]
pub struct Spool(Arc<Mutex<SpooledTempFile>>);

#[derive(Clone)]
pub(crate) struct Spooled {
    spool: Spool,
    start: u64,
    pub len: usize,
}

impl Default for Spool {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(SpooledTempFile::new(SMALL_BYTES))))
    }
}

impl Spool {
    pub(crate) async fn push(&self, bytes: impl AsRef<[u8]> + Send + 'static) -> io::Result<Spooled> {
        let (mut file, spool) = (self.0.clone().lock_owned().await, self.clone());
        let write = move || {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes.as_ref())?;
            Ok(Spooled { spool, start, len: bytes.as_ref().len() })
        };
        tokio::task::spawn_blocking(write).await?
    }
}

impl Spooled {
    pub async fn read(&self) -> io::Result<Vec<u8>> {
        let (mut file, start, mut bytes) =
            (self.spool.0.clone().lock_owned().await, self.start, vec![0; self.len]);
        let read = move || {
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes).map(|()| bytes)
        };
        tokio::task::spawn_blocking(read).await?
    }
}

use serde::{Deserialize, Serialize};

use crate::error::{Result, past_limit};

/// What reading one file may take. Each is a setting.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Limits {
    /// Of one file inside another.
    pub member_bytes: u64,
    /// Of an archive or office file, with all that is inside it.
    pub unpacked_bytes: u64,
    pub members: usize,
    pub archive_depth: usize,
    pub pages: usize,
    /// Without OCR, which has its own.
    pub parse_seconds: u64,
    pub ocr_seconds: u64,
    /// As Tesseract names them, such as `eng+deu`.
    pub ocr_languages: String,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            member_bytes: 100 << 20,
            unpacked_bytes: 1 << 30,
            members: 10_000,
            archive_depth: 2,
            pages: 10_000,
            parse_seconds: 120,
            ocr_seconds: 1800,
            ocr_languages: "eng".into(),
        }
    }
}

impl Limits {
    /// Refuses an archive, a mailbox or an office file that holds too much.
    pub(crate) fn admit(&self, members: usize, bytes: u64) -> Result<()> {
        if members > self.members {
            return Err(past_limit("it holds too many files", "INQUIRO_MAX_ARCHIVE_MEMBERS"));
        }
        if bytes > self.unpacked_bytes {
            return Err(past_limit("it unpacks to too many bytes", "INQUIRO_MAX_UNPACKED_BYTES"));
        }
        Ok(())
    }

    pub(crate) fn admit_pages(&self, pages: usize) -> Result<()> {
        let refusal =
            || past_limit(&format!("it has over {} pages", self.pages), "INQUIRO_MAX_DOCUMENT_PAGES");
        if pages > self.pages { Err(refusal()) } else { Ok(()) }
    }
}

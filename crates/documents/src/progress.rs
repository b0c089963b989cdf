use crate::error::Result;
use crate::format::Format;

/// What a parser passes on before it has finished.
pub(crate) trait Progress {
    /// A file inside this one, or why it cannot be had. `format` is for one whose name may not tell.
    fn member(&mut self, name: &str, format: Option<Format>, bytes: Result<&[u8]>) -> Result<()>;

    /// OCR is slow, so each of its pages starts the time limit again.
    fn page_read(&mut self);
}

//! Bytes to text, and the formats that are stored as they were written.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::content::{Block, BlockKind, Content, Layout};
use crate::error::{DocumentError, Result};

/// In the encoding that a byte order mark names, or else the likeliest one.
pub fn decode(bytes: &[u8]) -> String {
    guess(bytes).decode(bytes).0.into_owned()
}

pub(crate) fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}

/// With Unix line ends, and without what Postgres cannot store.
pub(crate) fn tidy(text: &str) -> std::borrow::Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    match text.contains(['\r', '\0']) {
        true => text.replace('\0', "").replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text.into(),
    }
}

/// Any bytes decode as something, but text has few control characters.
pub(crate) fn refuse_binary(text: &str) -> Result<()> {
    let is_odd = |byte: &u8| matches!(byte, 1..=8 | 14..=26 | 28..=31);
    let odd = text.bytes().filter(is_odd).count();
    if odd > 1 && odd * 50 > text.len() { Err(DocumentError::NotText) } else { Ok(()) }
}

/// A program's source, in which no mark means what it does in Markdown.
pub(crate) fn of_source(text: &str) -> Content {
    let text = text.replace(crate::content::PAGE_BREAK, "");
    let (mut blocks, mut start, mut is_open) = (Vec::<Block>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let (end, is_blank) = (start + line.trim_end().len(), line.trim().is_empty());
        match blocks.last_mut() {
            _ if is_blank => {}
            Some(open) if is_open => open.bytes.end = end,
            _ => blocks.push(Block { bytes: start..end, kind: BlockKind::Paragraph }),
        }
        (start, is_open) = (start + line.len(), !is_blank);
    }
    Content { text, layout: Layout { blocks } }
}

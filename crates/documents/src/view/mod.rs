//! A stored document as a reader is shown it, with a passage marked: its text in blocks, or a page of its PDF.

mod blocks;
mod inline;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use blocks::{Excerpt, TextBlock};

use crate::content::{Content, PAGE_BREAK};

/// A page of a PDF to draw.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PageRequest {
    /// From 1.
    pub number: u32,
    /// What was stored of this page, if some of the passage is on it.
    pub(crate) text: String,
    /// The passage's bytes in `text`.
    pub(crate) passage: Range<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PageImage {
    /// It goes apart from the JSON.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    pub is_jpeg: bool,
    pub width: u32,
    pub height: u32,
    /// Some of the page could not be drawn.
    pub is_incomplete: bool,
    pub placement: Placement,
    pub boxes: Vec<Highlight>,
}

/// How much of the passage's words on a page were found there. `elsewhere`: it has none on this page.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    Whole,
    Part,
    Unplaced,
    Elsewhere,
}

/// In shares of the image's width and height, from its top left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Highlight {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

/// `head` is a file's first kilobyte, in which readers look for the signature.
pub fn is_pdf(head: &[u8]) -> bool {
    !head.starts_with(b"PK") && head.windows(5).any(|bytes| bytes == b"%PDF-")
}

impl Content {
    /// The bytes of these code points. None if they are not all in the text.
    pub fn bytes_of(&self, chars: Range<usize>) -> Option<Range<usize>> {
        let byte = |at| self.text.char_indices().map(|(byte, _)| byte).chain([self.text.len()]).nth(at);
        Some(byte(chars.start)?..byte(chars.end)?).filter(|bytes| bytes.start <= bytes.end)
    }

    /// The first and the last page that have words of a passage.
    pub fn pages_of(&self, passage: Range<usize>) -> Option<(u32, u32)> {
        let (quote, mut locate) = (&self.text[passage.clone()], self.locator());
        let start = passage.end - quote.trim_start().len();
        let (first, last) = (locate(start).1?, locate(start + quote.trim().len()).1?);
        Some((first, last)).filter(|_| start < passage.end)
    }

    /// None if there is no such page.
    pub fn page_request(&self, number: u32, passage: Range<usize>) -> Option<PageRequest> {
        let text = self.text.split_terminator(PAGE_BREAK).nth(number.checked_sub(1)? as usize)?;
        let start = text.as_ptr() as usize - self.text.as_ptr() as usize;
        let [from, to] = [passage.start, passage.end].map(|at| at.saturating_sub(start).min(text.len()));
        Some(match text[from..to].trim() {
            "" => PageRequest { number, text: String::new(), passage: 0..0 },
            _ => PageRequest { number, text: text.into(), passage: from..to },
        })
    }
}

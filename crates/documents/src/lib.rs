//! A file's bytes to the [`Document`] that is stored, searched and quoted.
//!
//! Internal to inquiro, with no stable API. Files are parsed only in a helper process, through an [`Extractor`].

mod archive;
mod builder;
mod caption;
mod content;
mod delimited;
mod document;
mod error;
mod extractor;
mod format;
mod front;
mod grid;
mod helper;
mod html;
mod json;
mod limits;
mod mail;
mod markdown;
mod ocr;
mod office;
mod page_number;
mod pdf;
mod progress;
mod read;
mod rst;
mod spool;
#[cfg(test)]
mod tests;
mod text;
pub mod view;

pub use content::{Block, BlockKind, Content, Heading, Layout, Page, Table, cells};
pub use delimited::csv_rows;
pub use document::{Document, Link, Metadata};
pub use error::DocumentError;
pub use extractor::{Entry, Extractor, File, Parsed};
pub use format::{Format, Origin};
pub use helper::{HELPER_COMMAND, run_helper};
pub use html::links::PageLinks;
pub use limits::Limits;
pub use ocr::{OcrError, ocr_languages};
pub use spool::Spool;
pub use text::decode;

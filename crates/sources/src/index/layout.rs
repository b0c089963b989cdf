//! What an index holds.

use inquiro_evidence::Source;
use inquiro_text::Language;
use inquiro_text::question::Period;
use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions,
};

/// Raise it whenever terms, passages or fields change, so that older indexes are built again.
pub(super) const FORMAT: u32 = 7;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("the search index failed")]
    Tantivy(#[from] tantivy::TantivyError),
    #[error("could not use the folder of the search index")]
    Io(#[from] std::io::Error),
    #[error("the search index holds a damaged entry")]
    Damaged(#[from] serde_json::Error),
    #[error("the disk does not keep the search index as it was written")]
    Checksum,
}

/// Names one version of one document by all that the index stores about it.
pub fn key_of(source: &Source) -> u64 {
    let digest = inquiro_evidence::digest(serde_json::json!(source).to_string());
    u64::from_str_radix(&digest[..16], 16).unwrap_or_default()
}

/// Names one of a document's blocks or passages.
pub(super) fn key_within(key: u64, number: usize) -> u64 {
    key.wrapping_add(number as u64)
}

/// What only a document's text tells of it. All are kept in the index's commit.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Facts {
    pub passages: usize,
    #[serde(skip_serializing_if = "Language::is_english")]
    pub language: Language,
    /// The encoders cannot read it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_foreign: bool,
    /// What the opening of a long document names, for when its title names none.
    #[serde(skip_serializing_if = "Period::is_empty")]
    pub period: Period,
}

/// An entry is a passage.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Its document's.
    pub key: Field,
    pub passage_key: Field,
    /// Of its text, to tell copies by.
    pub digest: Field,
    pub title: Field,
    pub headings: Field,
    pub body: Field,
    /// A source and a chunk of it.
    pub passage: Field,
    /// A table is stored once, with its first chunk, which this names.
    pub table_key: Field,
    pub table: Field,
}

pub(super) fn schema() -> (Schema, Layout) {
    // Terms arrive analysed, so that the index and the rules agree on what a word is.
    let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
    let words = TextOptions::default()
        .set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqsAndPositions));
    let mut builder = Schema::builder();
    let layout = Layout {
        key: builder.add_u64_field("key", INDEXED | FAST),
        passage_key: builder.add_u64_field("passage_key", INDEXED),
        digest: builder.add_u64_field("digest", FAST),
        headings: builder.add_text_field("headings", words.clone()),
        title: builder.add_text_field("title", words.clone()),
        body: builder.add_text_field("body", words),
        passage: builder.add_bytes_field("passage", STORED),
        table_key: builder.add_u64_field("table_key", INDEXED),
        table: builder.add_bytes_field("table", STORED),
    };
    (builder.build(), layout)
}

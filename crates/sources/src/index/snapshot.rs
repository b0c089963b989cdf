//! Reads an index as it was at the end of an update.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use inquiro_documents::Table;
use inquiro_evidence::Source;
use inquiro_text::{Language, terms_in};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use tantivy::collector::DocSetCollector;
use tantivy::query::{Bm25StatisticsProvider, BooleanQuery, EnableScoring, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{DocAddress, DocId, Searcher, TantivyDocument, Term};

use super::integrity::Verified;
use super::layout::{Facts, IndexError, Layout, key_within};
use crate::chunk::Chunk;
use crate::passage::Passage;
use crate::rank::TermStats;

#[derive(Clone)]
pub struct Snapshot {
    pub(super) searcher: Searcher,
    pub(super) layout: Layout,
    pub(super) verified: Verified,
    pub(super) facts: Arc<BTreeMap<u64, Facts>>,
    pub(super) languages: BTreeSet<Language>,
    /// For each segment, the passages that the statistics leave out, in order.
    pub(super) uncounted: Vec<Vec<DocId>>,
}

/// The terms side by side. None if there are none.
pub(super) fn phrase(field: Field, terms: &[String]) -> Option<Box<dyn Query>> {
    let term = |text: &String| Term::from_field_text(field, text);
    match terms {
        [] => None,
        [only] => Some(Box::new(TermQuery::new(term(only), IndexRecordOption::WithFreqs))),
        _ => Some(Box::new(PhraseQuery::new(terms.iter().map(term).collect()))),
    }
}

impl Snapshot {
    /// False once something has touched its files. It must then not be searched.
    pub fn is_intact(&self) -> bool {
        self.verified.is_unchanged()
    }

    /// Each document that the encoders can read, and how many passages it has.
    pub fn in_english(&self) -> impl Iterator<Item = (u64, usize)> {
        self.facts.iter().filter(|(_, facts)| !facts.is_foreign).map(|(key, facts)| (*key, facts.passages))
    }

    /// A document's passage by its number.
    pub fn nth_passage(&self, key: u64, number: usize) -> Result<Option<Passage>, IndexError> {
        self.address(key, number)?.map(|address| self.passage(key, address)).transpose()
    }

    pub(super) fn address(&self, key: u64, number: usize) -> tantivy::Result<Option<DocAddress>> {
        self.entry_with(self.layout.passage_key, key_within(key, number))
    }

    pub(super) fn passage(&self, key: u64, address: DocAddress) -> Result<Passage, IndexError> {
        let (source, chunk): (Source, Chunk) = self.stored(address, self.layout.passage)?;
        let first = chunk
            .table
            .map(|block| self.entry_with(self.layout.table_key, key_within(key, block)))
            .transpose()?;
        let table: Option<Table> =
            first.flatten().map(|first| self.stored(first, self.layout.table)).transpose()?;
        let language = self.facts.get(&key).map(|facts| facts.language).unwrap_or_default();
        Ok(chunk.passage(&source, language, table.as_ref()))
    }

    fn entry_with(&self, field: Field, value: u64) -> tantivy::Result<Option<DocAddress>> {
        let query = TermQuery::new(Term::from_field_u64(field, value), IndexRecordOption::Basic);
        Ok(self.searcher.search(&query, &DocSetCollector)?.into_iter().next())
    }

    fn stored<T: DeserializeOwned>(&self, address: DocAddress, field: Field) -> Result<T, IndexError> {
        let stored: TantivyDocument = self.searcher.doc(address)?;
        let bytes = stored.get_first(field).and_then(|value| value.as_bytes());
        Ok(serde_json::from_slice(bytes.unwrap_or_default())?)
    }

    /// Gives `visit` the document's key, the address and the score of each passage that matches.
    pub(super) fn each_match(
        &self,
        query: &dyn Query,
        visit: &mut dyn FnMut(u64, DocAddress, f32),
    ) -> tantivy::Result<()> {
        let weight = query.weight(EnableScoring::enabled_from_statistics_provider(self, &self.searcher))?;
        for (number, segment) in (0..).zip(self.searcher.segment_readers()) {
            let keys = segment.fast_fields().u64("key")?.first_or_default_col(0);
            weight.for_each(segment, &mut |entry, score| {
                if !segment.is_deleted(entry) {
                    visit(keys.get_val(entry), DocAddress::new(number, entry), score);
                }
            })?;
        }
        Ok(())
    }

    /// Matches the passages that have `words` side by side.
    pub(super) fn with_words(&self, words: &str) -> BooleanQuery {
        let spellings: BTreeSet<Vec<String>> =
            self.languages.iter().map(|language| terms_in(*language, words)).collect();
        BooleanQuery::union(spellings.iter().filter_map(|terms| phrase(self.layout.body, terms)).collect())
    }

    /// How many of each document's passages have `words`.
    pub(super) fn mentions(&self, words: &str) -> tantivy::Result<FxHashMap<u64, usize>> {
        let weight = self.with_words(words).weight(EnableScoring::disabled_from_searcher(&self.searcher))?;
        let (mut counts, mut found) = (FxHashMap::default(), Vec::new());
        for segment in self.searcher.segment_readers() {
            let keys = segment.fast_fields().u64("key")?.first_or_default_col(0);
            // A block at a time, so that the reads of keys overlap.
            weight.for_each_no_score(segment, &mut |entries| {
                found.resize(entries.len(), 0);
                keys.get_vals(entries, &mut found);
                for (_, key) in entries.iter().zip(&found).filter(|(entry, _)| !segment.is_deleted(**entry)) {
                    *counts.entry(*key).or_default() += 1;
                }
            })?;
        }
        Ok(counts)
    }

    pub(super) fn stats(&self, terms: BTreeSet<String>) -> tantivy::Result<TermStats> {
        let mut stats = TermStats { passages: self.total_num_docs()?, ..TermStats::default() };
        for term in terms {
            let count = |field| self.doc_freq(&Term::from_field_text(field, &term));
            let containing = count(self.layout.body)?.max(count(self.layout.title)?);
            stats.containing.extend((containing > 0).then_some((term, containing)));
        }
        Ok(stats)
    }
}

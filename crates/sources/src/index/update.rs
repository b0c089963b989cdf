//! The BM25 index of one collection. It is a cache on disk: Postgres holds the documents.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use inquiro_documents::{Content, Table};
use inquiro_evidence::Source;
use inquiro_text::terms;
use serde::de::DeserializeOwned;
use tantivy::collector::{DocSetCollector, TopDocs};
use tantivy::query::{
    BooleanQuery, BoostQuery, Occur, PhraseQuery, Query as TantivyQuery, TermQuery, TermSetQuery,
};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{DocAddress, Index, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term, doc};

use crate::chunk::{Chunk, chunks};
use crate::integrity::{self, Verified};
use crate::passage::Passage;
use crate::rank::{PAIR_WEIGHT, Query, Ranked, TITLE_WEIGHT, TermStats};

/// Raise it whenever terms, passages or fields change, so that older indexes are built again.
const FORMAT: u32 = 4;
const WRITER_BYTES: usize = 64 << 20;
const CANDIDATES_PER_RESULT: usize = 8;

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

fn table_key(key: u64, block: usize) -> u64 {
    key.wrapping_add(block as u64)
}

#[derive(Clone, Copy)]
struct Layout {
    key: Field,
    title: Field,
    body: Field,
    /// A source and a chunk of it.
    passage: Field,
    /// A table is stored once, with its first chunk, which this names.
    table_key: Field,
    table: Field,
}

fn schema() -> (Schema, Layout) {
    // Terms arrive analysed, so that the index and the rules agree on what a word is.
    let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
    let words = TextOptions::default()
        .set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqsAndPositions));
    let mut builder = Schema::builder();
    let layout = Layout {
        key: builder.add_u64_field("key", INDEXED | FAST),
        title: builder.add_text_field("title", words.clone()),
        body: builder.add_text_field("body", words),
        passage: builder.add_bytes_field("passage", STORED),
        table_key: builder.add_u64_field("table_key", INDEXED),
        table: builder.add_bytes_field("table", STORED),
    };
    (builder.build(), layout)
}

/// An index that is being brought up to date. Other processes wait until it is dropped.
pub struct Update {
    index: Index,
    layout: Layout,
    writer: Option<IndexWriter>,
    keys: BTreeSet<u64>,
    files: PathBuf,
    verified: Verified,
    _lock: File,
}

/// What this process knows of an index that it is about to open.
pub enum Earlier {
    Unknown,
    Searched(Snapshot),
    Damaged,
}

impl Update {
    /// Opens the index in `folder`, or starts an empty one if it is missing or damaged.
    pub fn begin(folder: &Path, earlier: Earlier) -> Result<Self, IndexError> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("update.lock"))?;
        lock.lock()?;
        let files: PathBuf = folder.join(format!("v{FORMAT}"));
        // An index in an earlier format would keep the text of documents that are erased later.
        for earlier in (0..FORMAT).map(|format| folder.join(format!("v{format}"))).filter(|old| old.exists())
        {
            fs::remove_dir_all(earlier)?;
        }
        let found = match earlier {
            Earlier::Unknown => open_sound(&files, &Verified::default()),
            Earlier::Searched(snapshot) => open_sound(&files, &snapshot.verified),
            Earlier::Damaged => None,
        };
        let (index, keys, verified) = match found {
            Some(found) => found,
            None => (create(&files)?, BTreeSet::new(), Verified::default()),
        };
        Ok(Self { index, layout: schema().1, writer: None, keys, files, verified, _lock: lock })
    }

    pub fn has(&self, key: u64) -> bool {
        self.keys.contains(&key)
    }

    pub fn add(&mut self, source: &Source, content: &Content) -> Result<(), IndexError> {
        let (key, layout) = (key_of(source), self.layout);
        if !self.keys.insert(key) {
            return Ok(());
        }
        let (title, mut last_table) = (terms(&source.title).join(" "), None);
        for chunk in chunks(content) {
            let table = chunk.table_in(content);
            let mut entry = doc!(
                layout.key => key,
                layout.title => title.as_str(),
                layout.body => chunk.terms(table).join(" "),
                layout.passage => serde_json::to_vec(&(source, &chunk))?,
            );
            if let Some(block) = chunk.table.filter(|block| last_table.replace(*block) != Some(*block)) {
                entry.add_u64(layout.table_key, table_key(key, block));
                entry.add_bytes(layout.table, &serde_json::to_vec(&table)?);
            }
            self.writer()?.add_document(entry)?;
        }
        Ok(())
    }

    /// Drops every document that is not in `wanted`, and commits.
    pub fn finish(mut self, wanted: &BTreeSet<u64>) -> Result<Snapshot, IndexError> {
        let has_removals = !self.keys.is_subset(wanted);
        for key in &self.keys - wanted {
            let term = Term::from_field_u64(self.layout.key, key);
            self.writer()?.delete_term(term);
            self.keys.remove(&key);
        }
        if let Some(mut writer) = self.writer.take() {
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(&serde_json::to_string(&self.keys)?);
            commit.commit()?;
            writer.wait_merging_threads()?;
        }
        if has_removals {
            self.expunge()?;
        }
        integrity::record_meta(&self.files)?;
        let verified = self.verified.check(&self.index, &self.files).ok_or(IndexError::Checksum)?;
        Ok(Snapshot { searcher: searcher(&self.index)?, layout: self.layout, verified })
    }

    /// A deleted document stays in its segment's files until that segment is written again.
    fn expunge(&self) -> tantivy::Result<()> {
        let mut writer: IndexWriter = self.index.writer_with_num_threads(1, WRITER_BYTES)?;
        let segments = self.index.searchable_segment_metas()?.into_iter();
        let marked: Vec<_> =
            segments.filter(|segment| segment.has_deletes()).map(|segment| segment.id()).collect();
        if !marked.is_empty() {
            writer.merge(&marked).wait()?;
        }
        writer.garbage_collect_files().wait()?;
        writer.wait_merging_threads()
    }

    fn writer(&mut self) -> Result<&IndexWriter, IndexError> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => self.index.writer_with_num_threads(1, WRITER_BYTES)?,
        };
        Ok(self.writer.insert(writer))
    }
}

fn open_sound(files: &Path, earlier: &Verified) -> Option<(Index, BTreeSet<u64>, Verified)> {
    let open = || {
        let index = Index::open_in_dir(files).ok()?;
        let verified = earlier.check(&index, files)?;
        searcher(&index).ok()?;
        let keys = index.load_metas().ok()?.payload.map(|keys| serde_json::from_str(&keys));
        Some((index, keys.transpose().ok()?.unwrap_or_default(), verified))
    };
    // Even finding a file's checksum can panic when its end is damaged.
    integrity::is_meta_sound(files).then(|| catch_unwind(open).ok()?)?
}

fn create(files: &Path) -> Result<Index, IndexError> {
    if files.exists() {
        fs::remove_dir_all(files)?;
    }
    fs::create_dir_all(files)?;
    Ok(Index::create_in_dir(files, schema().0)?)
}

fn searcher(index: &Index) -> tantivy::Result<Searcher> {
    Ok(index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher())
}

/// The index as it was at the end of an update.
#[derive(Clone)]
pub struct Snapshot {
    searcher: Searcher,
    layout: Layout,
    verified: Verified,
}

impl Snapshot {
    /// False once something has touched its files. It must then not be searched.
    pub fn is_intact(&self) -> bool {
        self.verified.is_unchanged()
    }

    /// Ranks the passages of all documents but the `hidden` ones.
    pub fn search(&self, query: &Query, hidden: &[u64]) -> Result<Ranked, IndexError> {
        let top = TopDocs::with_limit(query.limit.max(1) * CANDIDATES_PER_RESULT).order_by_score();
        let mut taken: HashMap<Option<u64>, usize> = HashMap::new();
        let mut passages: Vec<(Passage, f64)> = Vec::new();
        for (score, address) in self.searcher.search(&self.compile(query, hidden), &top)? {
            let keys = self.searcher.segment_reader(address.segment_ord).fast_fields().u64("key")?;
            let key = keys.first(address.doc_id);
            let count = taken.entry(key).or_default();
            *count += 1;
            if *count > query.per_source {
                continue;
            }
            let (source, chunk): (Source, Chunk) = self.stored(address, self.layout.passage)?;
            let table =
                key.zip(chunk.table).map(|(key, block)| self.table(table_key(key, block))).transpose()?;
            let passage = chunk.passage(&source, table.flatten().as_ref());
            if !passages.iter().any(|(known, _)| known.is_same_as(&passage)) {
                passages.push((passage, score.into()));
            }
            if passages.len() >= query.limit {
                break;
            }
        }
        // Equal scores come in the order of indexing, which differs between nodes.
        passages.sort_by(|(a, x), (b, y)| {
            y.total_cmp(x).then_with(|| (&a.source.hash, a.start).cmp(&(&b.source.hash, b.start)))
        });
        Ok(Ranked { passages, stats: self.stats(query)?, links: vec![] })
    }

    fn stored<T: DeserializeOwned>(&self, address: DocAddress, field: Field) -> Result<T, IndexError> {
        let stored: TantivyDocument = self.searcher.doc(address)?;
        let bytes = stored.get_first(field).and_then(|value| value.as_bytes());
        Ok(serde_json::from_slice(bytes.unwrap_or_default())?)
    }

    fn table(&self, key: u64) -> Result<Option<Table>, IndexError> {
        let query =
            TermQuery::new(Term::from_field_u64(self.layout.table_key, key), IndexRecordOption::Basic);
        let first = self.searcher.search(&query, &DocSetCollector)?.into_iter().next();
        first.map(|address| self.stored(address, self.layout.table)).transpose()
    }

    fn compile(&self, query: &Query, hidden: &[u64]) -> BooleanQuery {
        let mut clauses: Vec<(Occur, Box<dyn TantivyQuery>)> = Vec::new();
        for (field, field_weight) in [(self.layout.body, 1.0), (self.layout.title, TITLE_WEIGHT)] {
            let term = |text: &String| Term::from_field_text(field, text);
            let mut should = |clause: Box<dyn TantivyQuery>, weight: f64| {
                clauses
                    .push((Occur::Should, Box::new(BoostQuery::new(clause, (weight * field_weight) as f32))));
            };
            for (text, weight) in query.weighted_terms() {
                should(Box::new(TermQuery::new(term(&text), IndexRecordOption::WithFreqs)), weight);
            }
            for pair in query.pairs() {
                should(Box::new(PhraseQuery::new(pair.iter().map(term).collect())), PAIR_WEIGHT);
            }
        }
        if !hidden.is_empty() {
            let keys = hidden.iter().map(|key| Term::from_field_u64(self.layout.key, *key));
            clauses.push((Occur::MustNot, Box::new(TermSetQuery::new(keys))));
        }
        BooleanQuery::new(clauses)
    }

    fn stats(&self, query: &Query) -> tantivy::Result<TermStats> {
        let mut stats = TermStats { passages: self.searcher.num_docs(), ..TermStats::default() };
        for term in query.counted_terms() {
            let count = |field| self.searcher.doc_freq(&Term::from_field_text(field, &term));
            let containing = count(self.layout.body)?.max(count(self.layout.title)?);
            stats.containing.extend((containing > 0).then_some((term, containing)));
        }
        Ok(stats)
    }
}

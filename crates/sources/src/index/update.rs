//! Brings an index up to date with its collection.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use inquiro_documents::Content;
use inquiro_evidence::Source;
use inquiro_text::question::Period;
use inquiro_text::{Language, is_english, terms_in};
use rayon::iter::{ParallelBridge, ParallelIterator};
use tantivy::{Index, IndexWriter, ReloadPolicy, Searcher, Term, doc};

use super::integrity::{self, Verified};
use super::layout::{FORMAT, Facts, IndexError, Layout, key_of, key_within, schema};
use super::snapshot::Snapshot;
use crate::chunk::chunks;

const WRITER_BYTES: usize = 64 << 20;
const OPENING_BYTES: usize = 400;
/// In a shorter document, the opening is not a cover but the matter itself.
const MIN_PASSAGES_FOR_A_COVER: usize = 10;

/// An index that is being brought up to date. Other processes wait until it is dropped.
pub struct Update {
    index: Index,
    layout: Layout,
    writer: Option<IndexWriter>,
    keys: BTreeMap<u64, Facts>,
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
            None => (create(&files)?, BTreeMap::new(), Verified::default()),
        };
        Ok(Self { index, layout: schema().1, writer: None, keys, files, verified, _lock: lock })
    }

    pub fn has(&self, key: u64) -> bool {
        self.keys.contains_key(&key)
    }

    /// On all cores.
    pub fn add(&mut self, documents: Vec<(&Source, &Content)>) -> Result<(), IndexError> {
        let mut new = BTreeMap::from_iter(documents.into_iter().map(|own| (key_of(own.0), own)));
        new.retain(|key, _| !self.has(*key));
        let mut new = Vec::from_iter(new);
        // The longest first, so that the cores end together.
        new.sort_by_key(|(_, (_, content))| Reverse(content.text.len()));
        let (layout, writer) = (self.layout, self.writer()?);
        let add = |(key, (source, content))| Ok((key, add_document(writer, layout, key, source, content)?));
        let added: Result<Vec<_>, IndexError> = new.into_iter().par_bridge().map(add).collect();
        self.keys.extend(added?);
        Ok(())
    }

    /// Drops every document that is not in `wanted`, and commits.
    pub fn finish(mut self, wanted: &BTreeSet<u64>) -> Result<Snapshot, IndexError> {
        let removed: Vec<u64> = self.keys.keys().copied().filter(|key| !wanted.contains(key)).collect();
        for key in removed.iter().copied() {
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
        if !removed.is_empty() {
            self.expunge()?;
        }
        integrity::record_meta(&self.files)?;
        let verified = self.verified.check(&self.index, &self.files).ok_or(IndexError::Checksum)?;
        let (languages, facts) =
            (self.keys.values().map(|facts| facts.language).collect(), Arc::new(self.keys));
        Ok(Snapshot {
            searcher: searcher(&self.index)?,
            layout: self.layout,
            verified,
            languages,
            facts,
            uncounted: vec![],
        })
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

fn add_document(
    writer: &IndexWriter,
    layout: Layout,
    key: u64,
    source: &Source,
    content: &Content,
) -> Result<Facts, IndexError> {
    let (language, start) =
        (Language::of(&content.text), |bytes| &content.text[..content.text.floor_char_boundary(bytes)]);
    let is_foreign = !language.is_english() || !is_english(start(4 * OPENING_BYTES));
    let mut facts = Facts { language, is_foreign, ..Facts::default() };
    let (title, mut last_table) = (terms_in(language, &source.title).join(" "), None);
    for chunk in chunks(content) {
        let table = chunk.table_in(content);
        let headings = chunk.headings(table).filter(|heading| **heading != source.title);
        let headings: Vec<String> = headings.flat_map(|heading| terms_in(language, heading)).collect();
        let mut digest = DefaultHasher::new();
        chunk.text.split_whitespace().for_each(|word| word.hash(&mut digest));
        // The same words say another thing under another heading.
        (chunk.section() != source.title)
            .then_some((chunk.section(), table.map(|table| &table.header)))
            .hash(&mut digest);
        let mut entry = doc!(
            layout.key => key,
            layout.passage_key => key_within(key, facts.passages),
            layout.digest => digest.finish(),
            layout.title => title.as_str(),
            layout.headings => headings.join(" "),
            layout.body => chunk.terms(language, table).join(" "),
            layout.passage => serde_json::to_vec(&(source, &chunk))?,
        );
        if let Some(block) = chunk.table.filter(|block| last_table.replace(*block) != Some(*block)) {
            entry.add_u64(layout.table_key, key_within(key, block));
            entry.add_bytes(layout.table, &serde_json::to_vec(&table)?);
        }
        writer.add_document(entry)?;
        facts.passages += 1;
    }
    if facts.passages >= MIN_PASSAGES_FOR_A_COVER {
        facts.period = Period::of(start(OPENING_BYTES));
    }
    Ok(facts)
}

fn open_sound(files: &Path, earlier: &Verified) -> Option<(Index, BTreeMap<u64, Facts>, Verified)> {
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

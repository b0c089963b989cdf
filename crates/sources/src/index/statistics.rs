//! What terms are weighed by. An index also holds documents of other versions of its collection, for as long as a job may
//! read them. If those counted, the same search would rank differently before and after they go.

use tantivy::collector::DocSetCollector;
use tantivy::query::{Bm25StatisticsProvider, TermSetQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, Term};

use super::layout::IndexError;
use super::snapshot::Snapshot;

impl Snapshot {
    /// The same index, with statistics that leave out these documents.
    pub fn not_counting(&self, keys: impl Iterator<Item = u64>) -> Result<Self, IndexError> {
        let query = TermSetQuery::new(keys.map(|key| Term::from_field_u64(self.layout.key, key)));
        let mut uncounted = vec![Vec::<DocId>::new(); self.searcher.segment_readers().len()];
        for address in self.searcher.search(&query, &DocSetCollector)? {
            uncounted[address.segment_ord as usize].push(address.doc_id);
        }
        uncounted.iter_mut().for_each(|passages| passages.sort_unstable());
        Ok(Self { uncounted, ..self.clone() })
    }
}

impl Bm25StatisticsProvider for Snapshot {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        let mut total = self.searcher.total_num_tokens(field)?;
        for (segment, uncounted) in self.searcher.segment_readers().iter().zip(&self.uncounted) {
            let lengths = segment.get_fieldnorms_reader(field)?;
            total =
                total.saturating_sub(uncounted.iter().map(|own| u64::from(lengths.fieldnorm(*own))).sum());
        }
        Ok(total)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.searcher.total_num_docs()? - self.uncounted.iter().map(Vec::len).sum::<usize>() as u64)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        let mut count = self.searcher.doc_freq(term)?;
        for (segment, uncounted) in self.searcher.segment_readers().iter().zip(&self.uncounted) {
            let postings =
                segment.inverted_index(term.field())?.read_postings(term, IndexRecordOption::Basic)?;
            let Some(mut postings) = postings else { continue };
            let has_term = |own: &&DocId| postings.doc() <= **own && postings.seek(**own) == **own;
            count -= uncounted.iter().filter(has_term).count() as u64;
        }
        Ok(count)
    }
}

//! In a large index, the passages that are worth scoring in full, so that a search's time does not grow with the index.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use tantivy::collector::DocSetCollector;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScorer, EnableScoring, Query, TermQuery, intersect_scorers,
};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocAddress, DocId, DocSet, TERMINATED, Term};

use super::snapshot::Snapshot;

/// An index of no more passages has every match scored.
const SMALL_INDEX: u64 = 50_000;
/// The rarest terms choose the passages, until they occur in this many between them.
const OCCURRENCES: u64 = 40_000;
const BEST_PASSAGES: usize = 1000;
/// The documents that best meet a question are scored whole, up to this many passages.
const FAVOURED_PASSAGES: usize = 10_000;

/// One thing that a passage scores by.
pub(super) struct Clause {
    pub query: Box<dyn Query>,
    pub weight: f32,
    /// It is a phrase that a hit must have.
    pub is_required: bool,
}

impl Clause {
    pub fn boosted(&self) -> Box<dyn Query> {
        Box::new(BoostQuery::new(self.query.box_clone(), self.weight))
    }
}

pub(super) struct Shortlist<'a> {
    snapshot: &'a Snapshot,
    clauses: &'a [Clause],
    passages: Vec<DocAddress>,
    /// No passage that has a weight is left out.
    pub is_complete: bool,
}

impl<'a> Shortlist<'a> {
    /// None if the index is small. `weight` is that of a document, from 0 to 1. The passages in `also` are always taken.
    pub fn of(
        snapshot: &'a Snapshot,
        clauses: &'a [Clause],
        weight: &dyn Fn(u64) -> f64,
        also: impl Iterator<Item = DocAddress>,
    ) -> tantivy::Result<Option<Self>> {
        if snapshot.searcher.num_docs() <= SMALL_INDEX {
            return Ok(None);
        }
        let mut list = Self { snapshot, clauses, passages: also.collect(), is_complete: false };
        list.add_favoured(weight)?;
        if !list.is_complete {
            list.add_best(&list.rarest_terms()?, weight)?;
            for phrase in clauses.iter().filter(|clause| clause.is_required) {
                list.add_best(&*phrase.query, weight)?;
            }
        }
        list.passages.sort_unstable();
        list.passages.dedup();
        Ok(Some(list))
    }

    fn add_favoured(&mut self, weight: &dyn Fn(u64) -> f64) -> tantivy::Result<()> {
        let Snapshot { facts, searcher, layout, .. } = self.snapshot;
        let weighed = facts.iter().map(|(key, facts)| (weight(*key), *key, facts.passages));
        let mut documents = Vec::from_iter(weighed.filter(|(weight, ..)| *weight > 0.0));
        documents.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut room = FAVOURED_PASSAGES;
        for equals in documents.chunk_by(|a, b| a.0 == b.0) {
            let Some(left) = room.checked_sub(equals.iter().map(|(.., passages)| passages).sum()) else {
                return Ok(());
            };
            room = left;
            for (_, key, _) in equals {
                let own = TermQuery::new(Term::from_field_u64(layout.key, *key), IndexRecordOption::Basic);
                self.passages.extend(searcher.search(&own, &DocSetCollector)?);
            }
        }
        self.is_complete = true;
        Ok(())
    }

    fn rarest_terms(&self) -> tantivy::Result<BooleanQuery> {
        let mut terms = Vec::new();
        for clause in self.clauses {
            if let Some(own) = clause.query.downcast_ref::<TermQuery>() {
                terms.push((self.snapshot.searcher.doc_freq(own.term())?, clause));
            }
        }
        terms.retain(|(count, _)| *count > 0);
        terms.sort_by_key(|(count, _)| *count);
        let mut total = 0;
        let rarest = terms.into_iter().take_while(|(count, _)| {
            total += count;
            total - count < OCCURRENCES
        });
        Ok(BooleanQuery::union(rarest.map(|(_, clause)| clause.boosted()).collect()))
    }

    fn add_best(&mut self, query: &dyn Query, weight: &dyn Fn(u64) -> f64) -> tantivy::Result<()> {
        let searcher = &self.snapshot.searcher;
        let scoring =
            query.weight(EnableScoring::enabled_from_statistics_provider(self.snapshot, searcher))?;
        // The bits of positive numbers are in the order of the numbers.
        let (mut best, mut least) = (BinaryHeap::<(Reverse<u32>, DocAddress)>::new(), 0.0);
        for (number, segment) in (0..).zip(searcher.segment_readers()) {
            let keys = segment.fast_fields().u64("key")?.first_or_default_col(0);
            // No weight is over 1, so a passage that scores under the least cannot get in.
            scoring.for_each_pruning(least, segment, &mut |entry, score| {
                let score = score * weight(keys.get_val(entry)) as f32;
                if score > least && !segment.is_deleted(entry) {
                    best.push((Reverse(score.to_bits()), DocAddress::new(number, entry)));
                    if best.len() > BEST_PASSAGES {
                        least = best.pop().map_or(least, |(Reverse(bits), _)| f32::from_bits(bits));
                    }
                }
                least
            })?;
        }
        self.passages.extend(best.into_iter().map(|(_, address)| address));
        Ok(())
    }

    /// Gives `visit` the document's key, the address and the full score of each of its passages that matches.
    pub fn each_match(&self, visit: &mut dyn FnMut(u64, DocAddress, f32)) -> tantivy::Result<()> {
        let searcher = &self.snapshot.searcher;
        let scoring = EnableScoring::enabled_from_statistics_provider(self.snapshot, searcher);
        let weights = self.clauses.iter().map(|clause| Ok((clause.query.weight(scoring)?, clause.weight)));
        let weights: Vec<_> = weights.collect::<tantivy::Result<_>>()?;
        for addresses in self.passages.chunk_by(|a, b| a.segment_ord == b.segment_ord) {
            let segment = searcher.segment_reader(addresses[0].segment_ord);
            let entries: Arc<[DocId]> = addresses.iter().map(|address| address.doc_id).collect();
            let mut scores = vec![0.0; entries.len()];
            // Clause by clause, since a union scores thousands of neighbours for each passage that it is asked about.
            for (weight, boost) in &weights {
                let listed = Box::new(ConstScorer::new(Entries(entries.clone(), 0), 0.0));
                let mut both =
                    intersect_scorers(vec![listed, weight.scorer(segment, *boost)?], segment.max_doc());
                while let Ok(at) = entries.binary_search(&both.doc()) {
                    scores[at] += both.score();
                    both.advance();
                }
            }
            let keys = segment.fast_fields().u64("key")?.first_or_default_col(0);
            for (address, score) in addresses.iter().zip(scores).filter(|(_, score)| *score > 0.0) {
                visit(keys.get_val(address.doc_id), *address, score);
            }
        }
        Ok(())
    }
}

/// Passages of one segment in order, and the place among them.
struct Entries(Arc<[DocId]>, usize);

impl DocSet for Entries {
    fn advance(&mut self) -> DocId {
        self.1 += 1;
        self.doc()
    }

    fn doc(&self) -> DocId {
        self.0.get(self.1).copied().unwrap_or(TERMINATED)
    }

    fn size_hint(&self) -> u32 {
        self.0.len() as u32
    }
}

//! In a large index, the passages that are worth scoring in full, so that a search's time does not grow with the index.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tantivy::collector::DocSetCollector;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScorer, EnableScoring, Query, TermQuery, TermSetQuery, intersect_scorers,
};
use tantivy::{DocAddress, DocId, DocSet, TERMINATED, Term};

use super::snapshot::Snapshot;

/// An index of no more passages has every match scored.
pub(super) const SMALL_INDEX: u64 = 50_000;
/// The rarest terms choose the passages, until they occur in this many between them.
const OCCURRENCES: u64 = 40_000;
const BEST_PASSAGES: usize = 1000;
/// The documents in scope, or else those that a question names, are scored whole, up to this many passages.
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

pub(super) struct Documents<'a> {
    pub is_visible: &'a dyn Fn(u64) -> bool,
    pub named: FxHashSet<u64>,
    /// The most that any other weighs.
    pub weight_of_unnamed: f64,
    /// From 0 to 1.
    pub weight: &'a dyn Fn(u64) -> f64,
}

pub(super) struct Shortlist<'a> {
    snapshot: &'a Snapshot,
    clauses: &'a [Clause],
    passages: Vec<DocAddress>,
    /// No passage that has a weight is left out.
    pub is_complete: bool,
}

impl<'a> Shortlist<'a> {
    /// The passages in `also` are always taken.
    pub fn of(
        snapshot: &'a Snapshot,
        clauses: &'a [Clause],
        Documents { is_visible, named, weight_of_unnamed, weight }: &Documents,
        also: impl Iterator<Item = DocAddress>,
    ) -> tantivy::Result<Self> {
        let mut list = Self { snapshot, clauses, passages: also.collect(), is_complete: false };
        let mut room = FAVOURED_PASSAGES;
        list.is_complete =
            list.add_whole(snapshot.facts.keys().copied().filter(|key| is_visible(*key)), &mut room)?;
        if !list.is_complete {
            let mut named = Vec::from_iter(named.iter().map(|key| (weight(*key), *key)));
            named.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut heaviest_left = *weight_of_unnamed;
            for equals in named.chunk_by(|a, b| a.0 == b.0) {
                if !list.add_whole(equals.iter().map(|(_, key)| *key), &mut room)? {
                    heaviest_left = heaviest_left.max(equals[0].0);
                    break;
                }
            }
            list.add_best(&list.rarest_terms()?, weight, heaviest_left)?;
            for phrase in clauses.iter().filter(|clause| clause.is_required) {
                list.add_best(&*phrase.query, weight, heaviest_left)?;
            }
        }
        list.passages.sort_unstable();
        list.passages.dedup();
        Ok(list)
    }

    /// Adds all the passages of these documents, or none if there is no room for all.
    fn add_whole(&mut self, keys: impl Iterator<Item = u64>, room: &mut usize) -> tantivy::Result<bool> {
        let Snapshot { facts, searcher, layout, .. } = self.snapshot;
        let (mut left, mut terms) = (*room, Vec::new());
        for key in keys {
            let Some(rest) = left.checked_sub(facts.get(&key).map_or(0, |facts| facts.passages)) else {
                return Ok(false);
            };
            left = rest;
            terms.push(Term::from_field_u64(layout.key, key));
        }
        *room = left;
        self.passages.extend(searcher.search(&TermSetQuery::new(terms), &DocSetCollector)?);
        Ok(true)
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

    /// Any document that weighs more than `heaviest` has been added whole.
    fn add_best(
        &mut self,
        query: &dyn Query,
        weight: &dyn Fn(u64) -> f64,
        heaviest: f64,
    ) -> tantivy::Result<()> {
        let searcher = &self.snapshot.searcher;
        let scoring =
            query.weight(EnableScoring::enabled_from_statistics_provider(self.snapshot, searcher))?;
        // The bits of positive numbers are in the order of the numbers.
        let (mut best, mut least) = (BinaryHeap::<(Reverse<u32>, DocAddress)>::new(), 0.0);
        for (number, segment) in (0..).zip(searcher.segment_readers()) {
            let keys = segment.fast_fields().u64("key")?.first_or_default_col(0);
            // As a share of the heaviest no weight is over 1, so a passage that scores under the least cannot get in.
            scoring.for_each_pruning(least, segment, &mut |entry, score| {
                let share = weight(keys.get_val(entry)) / heaviest;
                let score = score * share as f32;
                if share <= 1.0 && score > least && !segment.is_deleted(entry) {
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use inquiro_documents::Content;
    use inquiro_evidence::Source;

    use super::super::snapshot::phrase;
    use super::super::{Earlier, Update, key_of};
    use super::*;

    #[test]
    fn it_holds_the_best_passages_with_their_full_scores() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut passage = |_| {
            let words =
                (0..random.usize(3..9)).map(|_| ["tide", "reef", "gull", "kelp", "mast"][random.usize(..5)]);
            format!("# Log\n\n{}.\n\n", Vec::from_iter(words).join(" "))
        };
        let document = |number: usize| {
            let source = Source { hash: number.to_string(), ..Source::default() };
            (source, Content::of_markdown((0..1100).map(&mut passage).collect()))
        };
        let (documents, folder) = (Vec::from_iter((0..11).map(document)), tempfile::tempdir().unwrap());
        let keys = Vec::from_iter(documents.iter().map(|(source, _)| key_of(source)));
        let mut update = Update::begin(folder.path(), Earlier::Unknown).unwrap();
        update.add(documents.iter().map(|(source, content)| (source, content)).collect()).unwrap();
        let snapshot = update.finish(&keys.iter().copied().collect()).unwrap();
        let clause = |words: &str| Clause {
            query: phrase(snapshot.layout.body, &Vec::from_iter(words.split(' ').map(String::from))).unwrap(),
            weight: if words.contains(' ') { 0.3 } else { 1.0 },
            is_required: words.len() > 10,
        };
        let clauses = ["tide", "reef", "tide reef", "gull kelp gull mast"].map(clause);
        let (mut all, union) =
            (BTreeMap::new(), BooleanQuery::union(clauses.iter().map(Clause::boosted).collect()));
        snapshot
            .each_match(&union, &mut |key, address, score| _ = all.insert(address, (key, score)))
            .unwrap();

        for (others, is_complete) in [(1.0, false), (0.25, false), (0.0, true)] {
            let weight = |key| if key == keys[3] { 1.0 } else { others };
            let documents = Documents {
                is_visible: &|key| weight(key) > 0.0,
                named: [keys[3]].into_iter().collect(),
                weight_of_unnamed: others,
                weight: &weight,
            };
            let (shortlist, mut listed) =
                (Shortlist::of(&snapshot, &clauses, &documents, [].into_iter()).unwrap(), BTreeMap::new());
            shortlist.each_match(&mut |_, address, score| _ = listed.insert(address, score)).unwrap();
            assert!(shortlist.is_complete == is_complete && listed.len() < all.len() / 3);
            assert!(listed.iter().all(|(address, score)| (all[address].1 - score).abs() < 1e-4));
            let mut best = Vec::from_iter(
                all.iter().map(|(address, (key, score))| (weight(*key) * f64::from(*score), address)),
            );
            best.sort_by(|a, b| b.0.total_cmp(&a.0));
            assert!(best[..50].iter().all(|(_, address)| listed.contains_key(address)), "{others}");
        }
    }
}

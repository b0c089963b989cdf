//! The second stage of a search: the passages, by their words and their meaning, weighed by their documents.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use inquiro_text::question::{Period, Question};
use inquiro_text::{other_accents, terms_in, without_words};
use rustc_hash::FxHashMap;
use tantivy::DocAddress;
use tantivy::Term;
use tantivy::query::{AllQuery, BooleanQuery, BoostQuery, ConstScoreQuery, PhraseQuery, Query as IndexQuery};

use super::catalog::Catalog;
use super::clipped::spelled_out;
use super::layout::IndexError;
use super::selection::Selection;
use super::snapshot::{Snapshot, phrase};
use super::vectors::Vectors;
use crate::passage::{Fit, OTHER_SUBJECT, Passage};
use crate::query::{PAIR_WEIGHT, Query, TITLE_WEIGHT, Terms};
use crate::rank::{Ranked, share_at};

const HEADING_WEIGHT: f64 = 0.4;
/// The passage that is nearest in meaning gains this share of the best score, and the next ones less.
const MEANING_WEIGHT: f64 = 0.5;
/// For a passage that matches only by sentences that a better one has too. After so many, the search ends with them.
const REPEAT: f64 = 0.25;
const MAX_REPEATS: usize = 1000;
const NEAREST: usize = 50;
const MAX_ASIDE_PAIRS: usize = 50;
/// Below this cosine, two texts have nothing to do with each other.
const UNRELATED: f64 = 0.2;
/// For each word that a passage has only with other accents.
const OTHER_ACCENT: f64 = 0.7;
/// A passage with this share of the best score is on the subject, and may be its latest edition.
const ON_THE_SUBJECT: f64 = 0.4;

pub struct Search<'a> {
    pub snapshot: &'a Snapshot,
    pub catalog: &'a Catalog,
    pub query: &'a Query,
    pub is_visible: &'a dyn Fn(u64) -> bool,
    /// With that of the question.
    pub vectors: Option<(&'a Vectors, &'a [f32])>,
}

struct Found {
    key: u64,
    passage: Passage,
    score: f64,
}

impl Search<'_> {
    /// What is left for passages to say, once their documents have met the question's names and period.
    pub fn wording(&self) -> Result<String, IndexError> {
        let question = Question::read(&self.query.question);
        self.wording_beyond(
            &question,
            &Selection::new(&question, self.snapshot, self.catalog, self.is_visible)?,
        )
    }

    fn wording_beyond(&self, question: &Question, selection: &Selection) -> Result<String, IndexError> {
        if question.core.is_empty() {
            return Ok(self.query.text.clone());
        }
        let text =
            selection.implied.iter().fold(self.query.text.clone(), |text, name| without_words(&text, name));
        let text = if selection.has_owner() { Period::left_out_of(&text) } else { text };
        spelled_out(self.snapshot, &Question::searchable(&text))
    }

    pub fn run(&self) -> Result<Ranked, IndexError> {
        let question = Question::read(&self.query.question);
        let selection = Selection::new(&question, self.snapshot, self.catalog, self.is_visible)?;
        let stats = self.snapshot.stats(Terms::of(self.query, &self.snapshot.languages).counted)?;
        if selection.is_absent() {
            return Ok(Ranked { stats, ..Ranked::default() });
        }
        let weight = |key| if (self.is_visible)(key) { selection.weight(key) } else { 0.0 };
        let mut weights = FxHashMap::default();
        let mut matches: Vec<(u64, DocAddress, f64, f64)> = Vec::new();
        self.snapshot.each_match(&self.compile(&question, &selection)?, &mut |key, address, score| {
            matches.push((key, address, *weights.entry(key).or_insert_with(|| weight(key)), score.into()));
        })?;
        let heaviest = matches.iter().map(|own| own.2).fold(0.0, f64::max);
        let best = matches.iter().filter(|own| own.2 == heaviest).map(|own| own.3).fold(1.0, f64::max);
        let meanings = self.by_meaning(&weight)?;
        let mut unmatched = meanings.clone();
        for (_, address, _, score) in matches.iter_mut().filter(|_| !meanings.is_empty()) {
            *score += unmatched.remove(address).map_or(0.0, |(_, meaning)| meaning * best);
        }
        matches.extend(
            unmatched
                .into_iter()
                .map(|(address, (key, meaning))| (key, address, weight(key), meaning * best)),
        );
        let mut found = self.take_best(matches, |key, address| {
            let meaning = meanings.get(&address).map_or(0.0, |(_, meaning)| *meaning);
            (!question.core.is_empty()).then(|| Fit { meaning, ..selection.fit(key) })
        })?;
        self.weigh_by_text(&mut found, &question);
        // Equal scores come in the order of indexing, which differs between nodes.
        let mut passages: Vec<(Passage, f64)> =
            found.into_iter().map(|own| (own.passage, own.score)).collect();
        passages.sort_by(|(a, x), (b, y)| {
            y.total_cmp(x).then_with(|| (&a.source.hash, a.start).cmp(&(&b.source.hash, b.start)))
        });
        Ok(Ranked { passages, stats, links: vec![] })
    }

    fn compile(&self, question: &Question, selection: &Selection) -> Result<BooleanQuery, IndexError> {
        let (layout, languages) = (self.snapshot.layout, &self.snapshot.languages);
        let text = self.wording_beyond(question, selection)?;
        // A table's columns still tell its years.
        let hints = question
            .period
            .years
            .iter()
            .fold(self.query.hints.clone(), |hints, year| format!("{hints} {year}"));
        let terms = Terms::of(&Query { text, hints, ..self.query.clone() }, languages);
        let mut clauses: Vec<Box<dyn IndexQuery>> = Vec::new();
        let mut add = |clause: Option<Box<dyn IndexQuery>>, weight: f64| {
            clauses.extend(clause.map(|clause| Box::new(BoostQuery::new(clause, weight as f32)) as _));
        };
        let headings = (!question.core.is_empty()).then_some((layout.headings, HEADING_WEIGHT));
        for (field, share) in [(layout.body, 1.0), (layout.title, TITLE_WEIGHT)].into_iter().chain(headings) {
            for (term, weight) in
                terms.weighted.iter().filter(|(term, _)| field == layout.body || !term.starts_with('|'))
            {
                add(phrase(field, std::slice::from_ref(term)), weight * share);
            }
            terms.pairs.iter().for_each(|pair| add(phrase(field, pair), PAIR_WEIGHT * share));
        }
        // An instruction counts only where it names a heading, as "use the balance sheet" does.
        let asides: BTreeSet<Vec<String>> =
            languages.iter().map(|language| terms_in(*language, &question.asides)).collect();
        for pair in
            asides.iter().flat_map(|terms| terms.windows(2).take(MAX_ASIDE_PAIRS)).collect::<BTreeSet<_>>()
        {
            let mut either_way = PhraseQuery::new(
                pair.iter().map(|term| Term::from_field_text(layout.headings, term)).collect(),
            );
            either_way.set_slop(2);
            add(Some(Box::new(either_way)), 1.0);
        }
        for words in &question.phrases {
            add(Some(Box::new(self.snapshot.with_words(words))), 1.0);
        }
        // With nothing else to go by, the documents' own weights put them in order.
        if terms.weighted.is_empty()
            && !question.core.is_empty()
            && (self.query.text.is_empty() || !selection.implied.is_empty())
        {
            add(Some(Box::new(ConstScoreQuery::new(Box::new(AllQuery), 1.0))), 1.0);
        }
        Ok(BooleanQuery::union(clauses))
    }

    /// For each of the passages that are nearest in meaning, its document and what that adds.
    fn by_meaning(&self, weight: &dyn Fn(u64) -> f64) -> Result<HashMap<DocAddress, (u64, f64)>, IndexError> {
        let nearest =
            self.vectors.map(|(vectors, asked)| vectors.nearest(asked, weight, NEAREST)).unwrap_or_default();
        let mut meanings = HashMap::new();
        for (rank, (_, key, number)) in (0..).zip(nearest.into_iter().filter(|own| own.0 >= UNRELATED)) {
            let meaning = MEANING_WEIGHT * share_at(rank);
            meanings.extend(self.snapshot.address(key, number)?.map(|address| (address, (key, meaning))));
        }
        Ok(meanings)
    }

    /// Of the copies of one passage, only the best is taken.
    fn take_best(
        &self,
        matches: Vec<(u64, DocAddress, f64, f64)>,
        fit: impl Fn(u64, DocAddress) -> Option<Fit>,
    ) -> Result<Vec<Found>, IndexError> {
        // The bits of positive numbers are in the order of the numbers.
        let visible = matches.into_iter().filter(|(_, _, weight, _)| *weight > 0.0);
        let mut queue: BinaryHeap<_> = visible
            .map(|(key, address, weight, score)| ((weight * score).to_bits(), Reverse((key, address))))
            .collect();
        let segments = self.snapshot.searcher.segment_readers().iter();
        let digests: Vec<_> =
            segments.map(|segment| segment.fast_fields().u64("digest")).collect::<Result<_, _>>()?;
        let (mut found, mut taken, mut seen) = (Vec::new(), HashMap::<u64, usize>::new(), HashSet::new());
        let (mut repeats, mut said) = (Vec::new(), HashSet::new());
        while found.len() < self.query.limit
            && let Some((score, Reverse((key, address)))) = queue.pop()
        {
            let count = taken.entry(key).or_default();
            if *count < self.query.per_source
                && seen.insert(digests[address.segment_ord as usize].first(address.doc_id))
            {
                *count += 1;
                let passage = Passage { fit: fit(key, address), ..self.snapshot.passage(key, address)? };
                let is_repeat = repeats.len() < MAX_REPEATS
                    && self.matching_prose(&passage).is_some_and(|own| !said.insert(own));
                let score = f64::from_bits(score) * if is_repeat { REPEAT } else { 1.0 };
                if is_repeat { &mut repeats } else { &mut found }.push(Found { key, passage, score });
            }
        }
        let room = self.query.limit - found.len();
        found.extend(repeats.into_iter().take(room));
        Ok(found)
    }

    /// The sentences by which a passage matches a question. A notice is copied into many passages that differ otherwise.
    fn matching_prose(&self, passage: &Passage) -> Option<String> {
        passage.fit.as_ref().filter(|_| passage.sentences.iter().all(|own| own.row.is_none()))?;
        let asked = terms_in(passage.language, &self.query.text);
        let sentences = (0..passage.sentences.len()).map(|index| passage.sentence(index));
        let matching =
            sentences.filter(|own| terms_in(passage.language, own).iter().any(|term| asked.contains(term)));
        Some(matching.collect::<String>()).filter(|own| !own.is_empty())
    }

    /// By what the index cannot tell: a phrase's small words, accents, and which edition is the latest.
    fn weigh_by_text(&self, found: &mut [Found], question: &Question) {
        let lower = |own: &mut Found, by: f64| {
            own.score *= by;
            own.passage.fit.iter_mut().for_each(|fit| fit.weight *= by);
        };
        for own in &mut *found {
            let whole = own.passage.with_title();
            let phrases = if question.has_its_phrases(&whole) { 1.0 } else { OTHER_SUBJECT };
            lower(own, phrases * OTHER_ACCENT.powi(other_accents(&question.core, &whole) as i32));
        }
        let best = found.iter().map(|own| own.score).fold(0.0, f64::max);
        let recency = |own: &Found| self.catalog.entries.get(&own.key).map(|entry| entry.recency());
        let latest = found
            .iter()
            .filter(|own| question.wants_latest && own.score >= ON_THE_SUBJECT * best)
            .map(recency)
            .max();
        for own in found.iter_mut().filter(|own| latest.as_ref().is_some_and(|latest| recency(own) < *latest))
        {
            lower(own, OTHER_SUBJECT);
        }
    }
}

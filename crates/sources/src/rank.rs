//! BM25 over passages that are in memory, and the statistics that make rankings from several places comparable.

use std::collections::{BTreeMap, BTreeSet};

use inquiro_documents::{Content, Link};
use inquiro_evidence::{Row, Source};
use inquiro_text::{Language, terms_in};
use serde::{Deserialize, Serialize};

use crate::chunk::{Chunk, chunks, label_term};
use crate::passage::{Fit, Kind, Passage};
use crate::query::{PAIR_WEIGHT, Query, TITLE_WEIGHT, Terms};

const HALF_SHARE_RANK: f64 = 10.0;
/// Against a passage's words, the reranker's first choice counts for this many times the best score.
const RERANKER_WEIGHT: f64 = 4.0;
const OPENINGS: usize = 2;
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const TYPICAL_TERMS: f64 = 60.0;

/// In how many of the searched passages each term occurs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TermStats {
    pub passages: u64,
    pub containing: BTreeMap<String, u64>,
}

impl TermStats {
    /// Inverse document frequency: highest for a term that occurs nowhere.
    pub fn rarity(&self, term: &str) -> f64 {
        let containing = self.containing.get(term).copied().unwrap_or(0).min(self.passages) as f64;
        (1.0 + (self.passages as f64 - containing + 0.5) / (containing + 0.5)).ln()
    }

    fn add(&mut self, other: Self) {
        self.passages += other.passages;
        for (term, count) in other.containing {
            *self.containing.entry(term).or_default() += count;
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranked {
    /// Best first, each with its score.
    pub passages: Vec<(Passage, f64)>,
    pub stats: TermStats,
    /// The links in those passages, for web pages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

/// The first prose of a source's first two sections, which tend to say what it is and why it exists.
pub fn openings<'a>(passages: impl Iterator<Item = &'a Passage>) -> Vec<&'a Passage> {
    let mut prose: Vec<&Passage> =
        passages.filter(|p| p.sentences.iter().any(|s| s.kind == Kind::Prose)).collect();
    prose.sort_by_key(|passage| passage.start);
    prose.dedup_by_key(|passage| &passage.section);
    prose.truncate(OPENINGS);
    prose
}

/// What a place in one ranking is worth in another, from 1 for the first. Ranks compare where scores do not.
pub(crate) fn share_at(rank: u32) -> f64 {
    HALF_SHARE_RANK / (HALF_SHARE_RANK + f64::from(rank))
}

/// All that BM25 needs of a passage's terms.
struct Counts {
    length: usize,
    /// For each of the query's terms and then each of its pairs that occurs: its place among them, and how often.
    matches: Vec<(usize, usize)>,
}

struct Scorer {
    terms: Vec<(String, f64)>,
    pairs: Vec<[String; 2]>,
}

impl Scorer {
    fn new(terms: Terms) -> Self {
        Self { terms: terms.weighted.into_iter().collect(), pairs: terms.pairs.into_iter().collect() }
    }

    fn count(&self, body: &[String]) -> Counts {
        let of_terms = self.terms.iter().map(|(term, _)| body.iter().filter(|own| *own == term).count());
        let of_pairs = self.pairs.iter().map(|pair| body.windows(2).filter(|window| window == pair).count());
        Counts {
            length: body.len(),
            matches: of_terms.chain(of_pairs).enumerate().filter(|(_, count)| *count > 0).collect(),
        }
    }

    fn score(&self, counts: &Counts, title: &[String], stats: &TermStats) -> f64 {
        let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.length as f64 / TYPICAL_TERMS;
        let of_match = |&(at, count): &(usize, usize)| {
            let weight = match self.terms.get(at) {
                Some((term, weight)) => weight * stats.rarity(term),
                None => {
                    PAIR_WEIGHT
                        * self.pairs[at - self.terms.len()].iter().map(|term| stats.rarity(term)).sum::<f64>()
                }
            };
            weight * count as f64 * (SATURATION + 1.0) / (count as f64 + SATURATION * length)
        };
        let in_title = self.terms.iter().filter(|(term, _)| title.contains(term));
        counts
            .matches
            .iter()
            .map(of_match)
            .chain(in_title.map(|(term, weight)| weight * stats.rarity(term) * TITLE_WEIGHT))
            .sum()
    }
}

impl Ranked {
    /// The best passages of one source. Its openings are always among them.
    pub fn within(source: &Source, content: &Content, query: &Query) -> Self {
        let language = Language::of(&content.text);
        let (terms, title) = (Terms::of(query, &[language].into()), terms_in(language, &source.title));
        let containing = terms.counted.iter().map(|term| (term.clone(), 0)).collect();
        let (scorer, mut stats) = (Scorer::new(terms), TermStats { passages: 0, containing });
        let (mut counted, mut openings) = (Vec::new(), Vec::<Chunk>::new());
        for chunk in chunks(content) {
            let body = chunk.terms(language, chunk.table_in(content));
            stats.passages += 1;
            for (term, count) in &mut stats.containing {
                *count += u64::from(title.contains(term) || body.contains(term));
            }
            counted.push(scorer.count(&body));
            let is_new_section = openings.last().is_none_or(|last| last.section() != chunk.section());
            openings
                .extend((openings.len() < OPENINGS && chunk.has_prose() && is_new_section).then_some(chunk));
        }
        stats.containing.retain(|_, count| *count > 0);
        let scores = counted.iter().map(|counts| scorer.score(counts, &title, &stats)).enumerate();
        let mut best: Vec<(usize, f64)> = scores.filter(|(_, score)| *score > 0.0).collect();
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best: BTreeMap<usize, f64> = best.into_iter().take(query.limit.min(query.per_source)).collect();
        // Only the best are made whole, so the chunks are cut a second time and never all held.
        let wanted = chunks(content).take(best.last_key_value().map_or(0, |(last, _)| last + 1)).enumerate();
        let mut chosen: Vec<(Chunk, f64)> =
            wanted.filter_map(|(at, chunk)| Some((chunk, *best.get(&at)?))).collect();
        chosen.sort_by(|a, b| b.1.total_cmp(&a.1));
        openings.retain(|opening| chosen.iter().all(|(chunk, _)| chunk.start != opening.start));
        chosen.extend(openings.into_iter().map(|opening| (opening, 0.0)));
        let passages = chosen
            .iter()
            .map(|(chunk, score)| (chunk.passage(source, language, chunk.table_in(content)), *score));
        Self { passages: passages.collect(), stats, links: vec![] }
    }

    /// Takes in the reranker's scores for the first passages.
    pub fn rerank(&mut self, relevance: &[f32]) {
        let unweighted =
            |(passage, score): &(Passage, f64)| score / passage.fit.as_ref().map_or(1.0, |fit| fit.weight);
        let best = self.passages.first().map_or(0.0, unweighted);
        for ((passage, score), own) in self.passages.iter_mut().zip(relevance) {
            let gain =
                RERANKER_WEIGHT * share_at(relevance.iter().filter(|other| *other > own).count() as u32);
            if let Some(fit) = &mut passage.fit {
                *score += gain * best * fit.weight;
                fit.meaning += gain;
            }
        }
        self.passages.sort_by(|a, b| b.1.total_cmp(&a.1));
    }

    /// One ranking from several, scored afresh on their joint statistics.
    pub fn merge(mut rankings: Vec<Self>, query: &Query) -> Self {
        if rankings.len() <= 1 {
            return rankings.pop().unwrap_or_default();
        }
        let (mut stats, mut links, mut passages) =
            (TermStats::default(), Vec::new(), Vec::<(Passage, f64)>::new());
        for ranking in rankings {
            links.extend(ranking.links);
            stats.add(ranking.stats);
            for found in ranking.passages {
                if !passages.iter().any(|(known, _)| known.is_same_as(&found.0)) {
                    passages.push(found);
                }
            }
        }
        let languages: BTreeSet<Language> = passages.iter().map(|(passage, _)| passage.language).collect();
        let scorer = Scorer::new(Terms::of(query, &languages));
        for (passage, score) in &mut passages {
            let terms = |text: &str| terms_in(passage.language, text);
            let labels = passage
                .sentences
                .iter()
                .filter_map(|own| label_term(&Row::label_terms(&own.row.as_ref()?.cells.first()?.1)));
            let body =
                [terms(&passage.headings()), terms(&passage.with_table_context()), labels.collect()].concat();
            *score = scorer.score(&scorer.count(&body), &terms(&passage.source.title), &stats);
        }
        let best = passages.iter().map(|(_, score)| *score).fold(f64::MIN_POSITIVE, f64::max);
        let fits: Vec<Fit> = passages.iter().filter_map(|(passage, _)| passage.fit.clone()).collect();
        for (passage, score) in &mut passages {
            if let Some(fit) = &passage.fit {
                *score = (*score + fit.meaning * best) * fit.weight_among(&fits);
            }
        }
        passages.retain(|(_, score)| *score > 0.0);
        passages.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut taken: BTreeMap<String, usize> = BTreeMap::new();
        passages.retain(|(passage, _)| {
            let count = taken.entry(passage.source.hash.clone()).or_default();
            *count += 1;
            *count <= query.per_source
        });
        passages.truncate(query.limit);
        Self { passages, stats, links }
    }
}

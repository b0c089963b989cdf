//! BM25 over passages that are in memory, and the statistics that make rankings from several places comparable.

use std::collections::BTreeMap;

use inquiro_core::text::terms;
use serde::{Deserialize, Serialize};

use crate::document::Link;
use crate::passage::{Kind, Passage};

const MAX_QUERY_TERMS: usize = 64;
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const TYPICAL_TERMS: f64 = 60.0;
pub(crate) const TITLE_WEIGHT: f64 = 0.6;
pub(crate) const PAIR_WEIGHT: f64 = 0.3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Query {
    pub text: String,
    /// Words that count at half weight, such as a subtask's scope.
    pub hints: String,
    /// Words whose rarity is wanted in the statistics, although they are not searched for.
    pub weigh: String,
    pub limit: usize,
    /// So that one long document does not crowd out the rest.
    pub per_source: usize,
}

impl Query {
    pub(crate) fn weighted_terms(&self) -> BTreeMap<String, f64> {
        let weighted =
            |text: &str, weight: f64| terms(text).into_iter().take(MAX_QUERY_TERMS).map(move |t| (t, weight));
        weighted(&self.hints, 0.5).chain(weighted(&self.text, 1.0)).collect()
    }

    /// Neighbouring terms, which count again where they are neighbours in a passage.
    pub(crate) fn pairs(&self) -> Vec<[String; 2]> {
        terms(&self.text)
            .windows(2)
            .take(MAX_QUERY_TERMS)
            .map(|pair| [pair[0].clone(), pair[1].clone()])
            .collect()
    }

    pub(crate) fn counted_terms(&self) -> impl Iterator<Item = String> {
        self.weighted_terms().into_keys().chain(terms(&self.weigh).into_iter().take(MAX_QUERY_TERMS))
    }
}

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
    prose.truncate(2);
    prose
}

/// The terms that a passage is found by.
pub(crate) struct Fields {
    pub title: Vec<String>,
    pub body: Vec<String>,
}

impl Fields {
    pub fn of(passage: &Passage) -> Self {
        let mut body = terms(&passage.section);
        body.extend(terms(&passage.text));
        // The later rows of a long table are in passages that have neither its caption nor its header.
        if let Some(row) = passage.sentences.first().and_then(|first| first.row.as_ref()) {
            body.extend(
                [&row.caption]
                    .into_iter()
                    .chain(row.cells.iter().map(|(name, _)| name))
                    .flat_map(|words| terms(words)),
            );
        }
        Self { title: terms(&passage.source.title), body }
    }
}

impl Ranked {
    /// The best passages of one source. Its openings are always among them.
    pub fn within(passages: Vec<Passage>, query: &Query) -> Self {
        let fields: Vec<Fields> = passages.iter().map(Fields::of).collect();
        let count = |term: String| {
            let containing =
                fields.iter().filter(|f| f.body.contains(&term) || f.title.contains(&term)).count();
            (term, containing as u64)
        };
        let stats = TermStats {
            passages: passages.len() as u64,
            containing: query.counted_terms().map(count).collect(),
        };
        let openings: Vec<Passage> = openings(passages.iter()).into_iter().cloned().collect();
        let mut ranked = Self::score(passages.into_iter().zip(fields), stats, query);
        for opening in openings {
            if !ranked.passages.iter().any(|(passage, _)| passage.is_same_as(&opening)) {
                ranked.passages.push((opening, 0.0));
            }
        }
        ranked
    }

    /// One ranking from several, scored afresh on their joint statistics.
    pub fn merge(mut rankings: Vec<Self>, query: &Query) -> Self {
        if rankings.len() <= 1 {
            return rankings.pop().unwrap_or_default();
        }
        let (mut stats, mut passages) = (TermStats::default(), Vec::<(Passage, Fields)>::new());
        let mut links = Vec::new();
        for ranking in rankings {
            links.extend(ranking.links);
            stats.add(ranking.stats);
            for (passage, _) in ranking.passages {
                if !passages.iter().any(|(known, _)| known.is_same_as(&passage)) {
                    let fields = Fields::of(&passage);
                    passages.push((passage, fields));
                }
            }
        }
        Self { links, ..Self::score(passages.into_iter(), stats, query) }
    }

    fn score(passages: impl Iterator<Item = (Passage, Fields)>, stats: TermStats, query: &Query) -> Self {
        let (weighted, pairs) = (query.weighted_terms(), query.pairs());
        let bm25 = |fields: &Fields| {
            let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * fields.body.len() as f64 / TYPICAL_TERMS;
            let saturate =
                |count: usize| count as f64 * (SATURATION + 1.0) / (count as f64 + SATURATION * length);
            let of_terms = weighted.iter().map(|(term, weight)| {
                let in_title = if fields.title.contains(term) { TITLE_WEIGHT } else { 0.0 };
                weight
                    * stats.rarity(term)
                    * (saturate(fields.body.iter().filter(|t| *t == term).count()) + in_title)
            });
            let of_pairs = pairs.iter().map(|pair| {
                let count = fields.body.windows(2).filter(|window| window == pair).count();
                PAIR_WEIGHT * (stats.rarity(&pair[0]) + stats.rarity(&pair[1])) * saturate(count)
            });
            of_terms.chain(of_pairs).sum::<f64>()
        };
        let mut passages: Vec<(Passage, f64)> =
            passages.map(|(passage, fields)| (passage, bm25(&fields))).collect();
        passages.retain(|(_, score)| *score > 0.0);
        passages.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut taken: BTreeMap<String, usize> = BTreeMap::new();
        passages.retain(|(passage, _)| {
            let count = taken.entry(passage.source.hash.clone()).or_default();
            *count += 1;
            *count <= query.per_source
        });
        passages.truncate(query.limit);
        Self { passages, stats, links: vec![] }
    }
}

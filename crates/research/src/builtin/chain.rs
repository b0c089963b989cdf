//! Follows names from passage to passage, for a question that no one passage answers.

use futures::future::try_join_all;
use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_sources::rank::{Ranked, TermStats};
use inquiro_text::names::names;
use inquiro_text::{TermSet, term_set, terms};

use crate::focus::Focus;
use crate::{Call, CallError, Port};

const SEEDS: usize = 5;
const BEAM: usize = 3;
const MAX_HOPS: usize = 3;
const MAX_NAMES: usize = 24;
const PASSAGES_PER_HOP: usize = 30;

// A chain scores the share of the question that it covers, plus these for how its passages are tied together.
const ASKED_FOR_SEED: f64 = 0.15;
const SEED_RANK: f64 = 0.2;
const NAMED_BY_LAST: f64 = 0.4;
const NAMED_BY_QUESTION: f64 = 0.35;
const SHARES_A_NAME: f64 = 0.3;
const NAMES_THE_LAST: f64 = 0.15;
const HOP_RANK: f64 = 0.2;
/// More than any tie is worth, so that a hop must also rank well or cover more.
const HOP_COST: f64 = 0.45;

#[derive(Clone)]
pub(super) struct Chain {
    pub passages: Vec<Passage>,
    pub covered: TermSet,
    /// Every passage is named by its title, in the question or in a neighbour.
    pub is_firm: bool,
    ties: f64,
    score: f64,
}

/// A passage's title, less a note in brackets that only tells it from its namesakes.
fn plain_title(passage: &Passage) -> &str {
    passage.source.title.split(" (").next().unwrap_or_default()
}

fn subject(passage: &Passage) -> Vec<String> {
    terms(plain_title(passage))
}

fn mentions(text: &[String], subject: &[String]) -> bool {
    !subject.is_empty() && text.windows(subject.len()).any(|words| words == subject)
}

fn words(passage: &Passage) -> TermSet {
    term_set(&format!("{}. {}. {}", passage.source.title, passage.section, passage.text))
}

struct ChainScorer<'a> {
    focus: &'a Focus,
    asked: Vec<String>,
    stats: &'a TermStats,
}

impl ChainScorer<'_> {
    fn chain(&self, passages: Vec<Passage>, covered: TermSet, ties: f64, is_firm: bool) -> Chain {
        let score = self.focus.coverage(&covered, self.stats) + ties;
        Chain { passages, covered, is_firm, ties, score }
    }

    fn start(&self, passage: &Passage, rank_share: f64) -> Chain {
        let named = if mentions(&self.asked, &subject(passage)) { ASKED_FOR_SEED } else { 0.0 };
        self.chain(vec![passage.clone()], words(passage), named + SEED_RANK * rank_share, true)
    }

    fn extend(&self, chain: &Chain, next: &Passage, rank_share: f64, rarity: &TermStats) -> Option<Chain> {
        let last = chain.passages.last()?;
        let (own, text) = (subject(next), terms(&next.text));
        let is_new = |subject: &[String]| chain.passages.iter().all(|known| self::subject(known) != subject);
        let shared_name = bridges(last, self.focus)
            .into_iter()
            .map(|name| terms(&name))
            .filter(|name| mentions(&text, name) || mentions(&own, name));
        let rarest = shared_name
            .map(|name| name.iter().map(|term| rarity.rarity(term)).sum::<f64>())
            .fold(0.0, f64::max);
        let ties = [
            (is_new(&own) && mentions(&terms(&last.text), &own), NAMED_BY_LAST),
            (is_new(&own) && mentions(&self.asked, &own), NAMED_BY_QUESTION),
            (is_new(&own) && mentions(&text, &subject(last)), NAMES_THE_LAST),
        ];
        let by_title = ties.iter().filter(|(holds, _)| *holds).map(|(_, tie)| *tie).fold(0.0, f64::max);
        let tie = by_title.max(SHARES_A_NAME * (rarest / 10.0).min(1.0));
        let gain = tie + HOP_RANK * rank_share - HOP_COST;
        let passages = [chain.passages.as_slice(), std::slice::from_ref(next)].concat();
        Some(self.chain(
            passages,
            &chain.covered | &words(next),
            chain.ties + gain,
            chain.is_firm && by_title > 0.0,
        ))
    }
}

/// The title and names of a passage that the question does not already hold.
fn bridges(passage: &Passage, focus: &Focus) -> Vec<String> {
    let title = plain_title(passage).to_owned();
    let all = std::iter::once(title).chain(names(&passage.text));
    all.filter(|name| !term_set(name).is_subset(&focus.terms)).take(MAX_NAMES).collect()
}

/// Chains through the collections, best first. Each step searches for the last passage's names together
/// with what the chain has not yet covered.
pub(super) async fn follow(
    focus: &Focus,
    seeds: &Ranked,
    collections: &[String],
    port: &dyn Port,
) -> Result<Vec<Chain>, CallError> {
    let scorer = ChainScorer { focus, asked: terms(&focus.words), stats: &seeds.stats };
    let share = |ranked: &Ranked, score: f64| {
        score / ranked.passages.first().map_or(1.0, |(_, top)| top.max(f64::MIN_POSITIVE))
    };
    let by_score = |chains: &mut Vec<Chain>| chains.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut all: Vec<Chain> = seeds
        .passages
        .iter()
        .take(12)
        .map(|(passage, score)| scorer.start(passage, share(seeds, *score)))
        .collect();
    by_score(&mut all);
    let mut beam: Vec<Chain> = all.iter().take(SEEDS).cloned().collect();
    for _ in 0..MAX_HOPS {
        let search = async |chain: &Chain| {
            let open =
                focus.words.split_whitespace().filter(|word| !term_set(word).is_subset(&chain.covered));
            let hints = chain.passages.last().map(|last| bridges(last, focus).join("; ")).unwrap_or_default();
            let query =
                Query { hints, ..Query::of_words(open.collect::<Vec<_>>().join(" "), PASSAGES_PER_HOP, 2) };
            let in_collection = |name: &String| {
                port.passages(Call::SearchCollection { name: name.clone(), query: query.clone() })
            };
            Ok::<Ranked, CallError>(Ranked::merge(
                try_join_all(collections.iter().map(in_collection)).await?,
                &query,
            ))
        };
        let mut longer = Vec::new();
        for (chain, found) in beam.iter().zip(try_join_all(beam.iter().map(search)).await?) {
            let is_unused =
                |next: &Passage| chain.passages.iter().all(|known| known.source.hash != next.source.hash);
            let candidates = found
                .passages
                .iter()
                .chain(seeds.passages.iter().take(8))
                .filter(|(next, _)| is_unused(next));
            longer.extend(candidates.filter_map(|(next, score)| {
                scorer.extend(chain, next, share(&found, *score).min(1.0), &found.stats)
            }));
        }
        by_score(&mut longer);
        let mut seen = std::collections::HashSet::new();
        longer.retain(|chain| {
            seen.insert(chain.passages.iter().map(|p| p.source.hash.clone()).collect::<TermSet>())
        });
        longer.truncate(8);
        all.extend(longer.iter().cloned());
        longer.retain(|chain| !focus.terms.is_subset(&chain.covered));
        longer.truncate(BEAM);
        beam = longer;
    }
    by_score(&mut all);
    Ok(all)
}

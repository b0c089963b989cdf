//! What is searched for, and its terms.

use std::collections::{BTreeMap, BTreeSet};

use inquiro_text::question::Question;
use inquiro_text::{Language, terms_in};
use serde::Serialize;

use crate::chunk::{MAX_LABEL_TERMS, label_term};

const MAX_QUERY_TERMS: usize = 64;
/// Of a query, each phrase within this many terms may be the label of a row.
const MAX_LABELLED_TERMS: usize = 32;
pub(crate) const TITLE_WEIGHT: f64 = 0.6;
pub(crate) const PAIR_WEIGHT: f64 = 0.3;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Query {
    pub text: String,
    /// Words that count at half weight, such as a subtask's scope.
    pub hints: String,
    /// Words whose rarity is wanted in the statistics, although they are not searched for.
    pub weigh: String,
    pub limit: usize,
    /// So that one long document does not crowd out the rest.
    pub per_source: usize,
    /// A collection is searched by its constraints and its meaning too. Without one, only the words count.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub question: String,
    /// The hashes of the only documents to search in a collection, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub within: Vec<String>,
}

impl Query {
    pub fn of_words(text: impl Into<String>, limit: usize, per_source: usize) -> Self {
        Self { text: text.into(), limit, per_source, ..Self::default() }
    }

    pub fn of_question(question: &str, limit: usize, per_source: usize) -> Self {
        let Question { core, definitions, .. } = Question::read(question);
        let text = inquiro_text::one_line(&format!("{core} {definitions}"));
        Self { question: question.into(), ..Self::of_words(text, limit, per_source) }
    }
}

/// A query's terms, in each language that is searched. A short text does not tell its own.
pub(crate) struct Terms {
    pub weighted: BTreeMap<String, f64>,
    /// Neighbouring terms, which count again where they are neighbours in a passage.
    pub pairs: BTreeSet<[String; 2]>,
    /// Those whose rarity is wanted.
    pub counted: BTreeSet<String>,
}

impl Terms {
    pub fn of(query: &Query, languages: &BTreeSet<Language>) -> Self {
        let mut all = Self { weighted: BTreeMap::new(), pairs: BTreeSet::new(), counted: BTreeSet::new() };
        let text = Question::searchable(&query.text);
        let spoken = if languages.len() > 1 { Language::of(&text) } else { Language::English };
        for language in languages {
            let terms = |text: &str| {
                // One language's stop word would be a rare term in another.
                let is_kept = |word: &&str| languages.len() == 1 || !terms_in(spoken, word).is_empty();
                let kept: Vec<&str> =
                    text.split(' ').filter(|word| word.len() < 2 || is_kept(word)).collect();
                let mut terms = terms_in(*language, &kept.join(" "));
                terms.truncate(MAX_QUERY_TERMS);
                terms
            };
            let own = terms(&text);
            let labelled = &own[..own.len().min(MAX_LABELLED_TERMS)];
            let phrases = (1..=MAX_LABEL_TERMS).flat_map(|length| labelled.windows(length));
            let labels = phrases.filter_map(|phrase| Some((label_term(phrase)?, phrase.len() as f64)));
            for hint in terms(&query.hints) {
                all.weighted.entry(hint).or_insert(0.5);
            }
            all.weighted.extend(own.iter().map(|term| (term.clone(), 1.0)).chain(labels));
            all.pairs.extend(own.array_windows().cloned());
            all.counted.extend(terms(&query.weigh));
        }
        all.counted.extend(all.weighted.keys().cloned());
        all
    }
}

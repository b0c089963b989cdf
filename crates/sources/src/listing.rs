//! What a collection holds, by the names of its documents.

use inquiro_documents::Metadata;
use inquiro_evidence::Source;
use inquiro_text::{plain_words, term_set};
use serde::{Deserialize, Serialize};

const MAX_WORDS: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub total: usize,
    pub first: Vec<Source>,
    /// Words were given, and no document's name has any of them.
    #[serde(default)]
    pub has_no_match: bool,
}

impl Listing {
    /// Those whose title, id or metadata have the rarest of `words` come first.
    pub fn of<'a>(
        documents: impl Iterator<Item = (&'a Source, &'a Metadata)>,
        words: &str,
        limit: usize,
    ) -> Self {
        let wanted = Vec::from_iter(term_set(words).into_iter().take(MAX_WORDS));
        let matches = |(source, metadata): (&'a Source, &Metadata)| {
            let values: String = metadata.values().map(|value| format!(" {value}")).collect();
            let id = source.document_id.as_deref().unwrap_or_default();
            // A term is a stem, so it opens its word.
            let name = format!(" {}", plain_words(&format!("{} {id}{values}", source.title)));
            let has = |term: &String| {
                name.match_indices(term.as_str()).any(|(at, _)| {
                    !name[..at].ends_with(char::is_alphabetic) || term.starts_with(char::is_numeric)
                })
            };
            (source, Vec::from_iter(wanted.iter().map(has)))
        };
        let found: Vec<(&Source, Vec<bool>)> = documents.map(matches).collect();
        let rarity = |at: usize| {
            (found.len() as f64 / found.iter().filter(|(_, has)| has[at]).count().max(1) as f64).ln_1p()
        };
        let weights: Vec<f64> = (0..wanted.len()).map(rarity).collect();
        let score = |has: &[bool]| {
            has.iter().zip(&weights).map(|(has, weight)| f64::from(*has) * weight).sum::<f64>()
        };
        let mut scored: Vec<(f64, &Source)> =
            found.iter().map(|(source, has)| (score(has), *source)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.document_id.cmp(&b.1.document_id)));
        Self {
            total: scored.len(),
            has_no_match: !wanted.is_empty() && scored.iter().all(|(score, _)| *score == 0.0),
            first: scored.into_iter().take(limit).map(|(_, source)| source.clone()).collect(),
        }
    }
}

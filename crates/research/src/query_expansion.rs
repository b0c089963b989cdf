//! At depth `deep` a search goes one step further: to what its best passages name, and to what they link to.

use std::collections::BTreeMap;

use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::Hit;
use inquiro_text::names::names;
use inquiro_text::term_set;

const PASSAGES_SCANNED: usize = 6;
const MAX_NAMES: usize = 2;
const MAX_LINKS: usize = 3;

/// The same search with the names that several of its best passages share and that it did not ask for.
pub(crate) fn follow_up(ranked: &Ranked, query: &Query) -> Option<Query> {
    let asked = term_set(&format!("{} {}", query.text, query.hints));
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for (passage, _) in ranked.passages.iter().take(PASSAGES_SCANNED) {
        let mut own = names(&passage.text);
        own.sort();
        own.dedup();
        for name in own.into_iter().filter(|name| name.contains(' ') && term_set(name).is_disjoint(&asked)) {
            *counts.entry(name).or_default() += 1;
        }
    }
    let mut shared: Vec<(String, usize)> = counts.into_iter().filter(|(_, count)| *count > 1).collect();
    shared.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let new_names: Vec<String> = shared.into_iter().take(MAX_NAMES).map(|(name, _)| name).collect();
    (!new_names.is_empty())
        .then(|| Query { text: format!("{} {}", query.text, new_names.join(" ")), ..query.clone() })
}

/// The unread pages that the best passages link to, by how well the link's sentence fits the search.
/// Code takes each address from a page as it stands: no model writes one.
pub(crate) fn links(ranked: &Ranked, query: &Query) -> Vec<Hit> {
    let asked = term_set(&query.text);
    let is_read =
        |url: &String| ranked.passages.iter().any(|(passage, _)| passage.source.url.as_ref() == Some(url));
    let mut found: Vec<(usize, Hit)> = Vec::new();
    for link in ranked.links.iter().filter(|link| !is_read(&link.url)) {
        let passages = ranked.passages.iter().take(PASSAGES_SCANNED);
        let mut sentences =
            passages.flat_map(|(passage, _)| (0..passage.sentences.len()).map(|at| passage.sentence(at)));
        let Some(sentence) = sentences.find(|sentence| sentence.contains(&link.text)) else { continue };
        let fit = [sentence, &link.text].iter().map(|text| term_set(text).intersection(&asked).count()).sum();
        if fit > 0 && found.iter().all(|(_, known)| known.url != link.url) {
            found.push((fit, Hit { url: link.url.clone(), ..Hit::default() }));
        }
    }
    found.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    found.into_iter().take(MAX_LINKS).map(|(_, hit)| hit).collect()
}

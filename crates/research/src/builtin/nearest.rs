//! The passages that are shown where nothing answers a question.

use inquiro_evidence::Span;
use inquiro_sources::rank::Ranked;

use super::constraints::Constraints;
use super::excerpt::{Excerpt, quotable};

const SHOWN: usize = 3;

/// The most telling sentence of each of the best passages, from the documents that meet the question best.
pub(super) fn of(ranked: &Ranked, constraints: &Constraints, quoted: &[Excerpt]) -> Vec<Span> {
    let (focus, mut nearest) = (&constraints.focus, Vec::<Span>::new());
    let subject =
        |at: usize| constraints.fit(&ranked.passages[at].0.source).map(|fit| (&fit.about, &fit.file));
    for (at, (passage, _)) in ranked.passages.iter().enumerate() {
        let is_shown = |other: &Span| {
            other.source == passage.source && other.page.is_some() && other.page == passage.page
        };
        if nearest.len() == SHOWN
            || subject(at) != subject(0)
            || nearest.iter().chain(quoted.iter().map(|own| &own.span)).any(is_shown)
        {
            continue;
        }
        let coverage =
            |index: &usize| focus.coverage(&focus.terms_of(passage.sentence(*index)), &ranked.stats);
        let best = quotable(passage).rev().max_by(|a, b| coverage(a).total_cmp(&coverage(b)));
        nearest.extend(best.map(|index| Excerpt::around(passage, index, false).span));
    }
    nearest
}

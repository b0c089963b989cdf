//! Among passages that fit about equally well, recent and primary sources come first.

use std::sync::LazyLock;

use inquiro_evidence::Source;
use inquiro_sources::rank::Ranked;
use inquiro_text::names::names;
use inquiro_text::pattern;
use inquiro_workflow::plan::wanted::Wanted;
use regex::Regex;

const PRIMARY_BONUS: f64 = 0.2;
const RECENCY_BONUS: f64 = 0.15;
const HALF_LIFE_DAYS: f64 = 730.0;

static OFFICIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\.(?:gov|edu|int|mil)|\.(?:gov|gouv|ac|edu)\.[a-z]{2}|\beuropa\.eu|\bdoi\.org|\barxiv\.org)$",
    )
});
static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:1[0-9]|20)[0-9]{2}\b"));

/// A question about a past year, or about a history, has no use for recency.
pub(crate) fn prefer(ranked: &mut Ranked, question: &str) {
    let newest = ranked.passages.iter().filter_map(|(passage, _)| passage.source.published).max();
    let newest = newest.filter(|_| Wanted::by(question).0 != Wanted::History && !YEAR.is_match(question));
    let subjects = names(&format!("of {question}"));
    for (passage, score) in &mut ranked.passages {
        let age = newest.zip(passage.source.published).map(|(newest, own)| (newest - own).num_days() as f64);
        // A source with no date is neither favoured nor held back.
        let freshness = age.map_or(0.5, |days| 0.5f64.powf(days / HALF_LIFE_DAYS)) - 0.5;
        *score *= 1.0
            + RECENCY_BONUS * freshness
            + PRIMARY_BONUS * f64::from(is_primary(&passage.source, &subjects));
    }
    ranked.passages.sort_by(|a, b| b.1.total_cmp(&a.1));
}

/// A public body, a university or a paper, or the subject speaking for itself.
fn is_primary(source: &Source, subjects: &[String]) -> bool {
    let host =
        source.url.as_deref().and_then(|url| url.split('/').nth(2)?.split(':').next()).unwrap_or_default();
    let squeezed = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let own_names: Vec<String> =
        host.rsplit('.').skip(1).take(2).chain(source.publisher.as_deref()).map(squeezed).collect();
    OFFICIAL.is_match(host) || subjects.iter().any(|subject| own_names.contains(&squeezed(subject)))
}

#[cfg(test)]
mod tests {
    use inquiro_sources::passage::Passage;

    use super::*;

    fn first(question: &str, sources: [(&str, &str); 2]) -> String {
        let passage = |(url, date): (&str, &str)| Passage {
            source: Source { url: Some(url.into()), published: date.parse().ok(), ..Source::default() },
            ..Passage::default()
        };
        let mut ranked = Ranked {
            passages: sources.map(passage).into_iter().zip([1.0, 0.95]).collect(),
            ..Ranked::default()
        };
        prefer(&mut ranked, question);
        ranked.passages[0].0.source.url.clone().unwrap()
    }

    #[test]
    fn a_close_second_wins_by_being_newer_or_primary() {
        let (old, new) = (("http://old.example/", "2015-01-01"), ("http://new.example/", "2024-01-01"));
        assert_eq!(first("What does Alder Works earn?", [old, new]), new.0);
        assert_eq!(first("What did Alder Works earn in 2014?", [old, new]), old.0);
        let own = ("https://www.alder-works.example/ir", "");
        assert_eq!(first("What does Alder Works earn?", [new, own]), own.0);
    }
}

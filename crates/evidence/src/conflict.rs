//! Sources that disagree. The report shows both passages, and picks neither.

use std::sync::LazyLock;

use inquiro_text::figures::Stated;
use inquiro_text::names::names;
use inquiro_text::question::{Identifier, Period};
use inquiro_text::{TermSet, similarity, term_set};
use regex::Regex;

use crate::Finding;
use crate::measure::{Measure, differences};

/// How alike two sentences must be, apart from where they differ, to be about the same thing.
const SAME_STATEMENT: f64 = 0.6;
const REPEATS: f64 = 0.8;

static NEGATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(not|never|no longer|cannot)\b|n['’]t\b").expect("a fixed pattern"));
/// Questions that several different answers can all be right for.
static ASKS_FOR_SEVERAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^(list|name|describe|explain|compare|summari[sz]e|why|tell)\b|^how (do|does|did|is|was|are|were|can|has|have)\b|^(who|what|which) (are|were)\b|^(what|which) \w+[^su\W]s\b";
    Regex::new(pattern).expect("a fixed pattern")
});

pub(crate) fn is_denial(claim: &str) -> bool {
    NEGATION.is_match(claim)
}

/// Whether two sentences say the same but for a figure, a name or a "not".
pub fn contradict(a: &str, b: &str) -> bool {
    let wording = |text: &str| -> TermSet {
        term_set(&NEGATION.replace_all(text, ""))
            .into_iter()
            .filter(|term| !term.starts_with(|c: char| c.is_ascii_digit()))
            .collect()
    };
    let (a_words, b_words) = (wording(a), wording(b));
    let (a_names, b_names) = (term_set(&names(a).join("; ")), term_set(&names(b).join("; ")));
    let names_differ = !a_names.is_subset(&b_words) && !b_names.is_subset(&a_words);
    let all_names = &a_names | &b_names;
    let shares_subject = !a_names.is_disjoint(&b_words) || !names_differ;
    let is_alike =
        similarity(&(&a_words - &all_names), &(&b_words - &all_names)) >= SAME_STATEMENT && shares_subject;
    // One difference is a disagreement. A second one says that they are about different things.
    let differences = [names_differ, figures_differ(a, b), NEGATION.is_match(a) != NEGATION.is_match(b)];
    is_alike && differences.into_iter().filter(|differs| *differs).count() == 1 && !are_about_namesakes(a, b)
}

/// As "Standard" and "Standard Plus" are, or two numbers of one series.
pub fn are_about_namesakes(a: &str, b: &str) -> bool {
    let extends = |long: &str, short: &str| {
        let own = names(short);
        let is_longer =
            |name: &String| !own.contains(name) && own.iter().any(|own| name.starts_with(&format!("{own} ")));
        names(long).iter().any(is_longer)
    };
    let has_neighbour = Identifier::all_in(a).any(|own| own.is_key && own.is_in(b) == Some(false));
    has_neighbour || figures_differ(a, b) && (extends(a, b) || extends(b, a))
}

/// Whether the second sentence adds nothing to the first. Each comes with its terms.
pub fn repeats((a, a_terms): (&str, &TermSet), (b, b_terms): (&str, &TermSet)) -> bool {
    b_terms.is_subset(a_terms)
        && similarity(a_terms, b_terms) >= REPEATS
        && Stated::of(a).missing_from(b).is_empty()
        && NEGATION.is_match(a) == NEGATION.is_match(b)
}

/// A figure that only adds detail, as a day does to a year, is no disagreement.
fn figures_differ(a: &str, b: &str) -> bool {
    !Stated::of(a).missing_from(b).is_empty() && !Stated::of(b).missing_from(a).is_empty()
}

/// Whether two verified findings for `question` come from different sources and cannot both be its answer.
pub fn disagree(question: &str, a: &Finding, b: &Finding) -> bool {
    let shares_a_source =
        a.spans.iter().any(|own| b.spans.iter().any(|other| own.source.hash == other.source.hash));
    if shares_a_source || ASKS_FOR_SEVERAL.is_match(question) {
        return false;
    }
    let sources =
        |finding: &Finding| finding.spans.first().map(|span| span.source.clone()).unwrap_or_default();
    let [(one, a_years), (other, b_years)] =
        [a, b].map(|own| (sources(own), Period::of(&sources(own).title).years));
    // Each year's report speaks of its own year, unless the claims name one.
    let are_other_editions = !a_years.is_empty()
        && !b_years.is_empty()
        && a_years.is_disjoint(&b_years)
        && Period::of(&a.claim).years.is_disjoint(&Period::of(&b.claim).years);
    if are_other_editions
        || one.status.is_some() != other.status.is_some()
        || are_about_namesakes(&a.claim, &b.claim)
    {
        return false;
    }
    // Figures for other years, or in other units, can both be right.
    if Measure::of(a).zip(Measure::of(b)).is_some_and(|(a, b)| differences(&[&a, &b]).is_some()) {
        return false;
    }
    let is_denied =
        NEGATION.is_match(&a.claim) != NEGATION.is_match(&b.claim) && contradict(&a.claim, &b.claim);
    is_denied
        || match (&a.answer, &b.answer) {
            (Some(one), Some(other))
                if inquiro_text::figures::first_value(one)
                    .and(inquiro_text::figures::first_value(other))
                    .is_some() =>
            {
                figures_differ(one, other)
            }
            // Each must be missing from the other's whole claim: "Canton" and "Massachusetts" can both be right.
            (Some(one), Some(other)) => {
                term_set(one).is_disjoint(&term_set(&b.claim))
                    && term_set(other).is_disjoint(&term_set(&a.claim))
            }
            _ => contradict(&a.claim, &b.claim),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_statement_can_be_contradicted() {
        let said = "The Skarn tower was built in 1871 by Ilse Varn.";
        for rival in [
            "The Skarn tower was built in 1874 by Ilse Varn.",
            "The Skarn tower was built in 1871 by Mara Quill.",
            "The Skarn tower was not built in 1871 by Ilse Varn.",
        ] {
            assert!(contradict(said, rival), "{rival}");
        }
        for other in [
            "The Skarn tower was built on 3 May 1871 by Ilse Varn.",
            "The Skarn tower lost its lamp in a storm in 1902.",
            "The Skarn Point tower was built in 1874 by Ilse Varn.",
            "The Birch tower was built in 1874 by Mara Quill.",
        ] {
            assert!(!contradict(said, other), "{other}");
        }
    }
}

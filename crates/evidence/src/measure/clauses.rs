//! Which part of a claim speaks of each of its figures, and which periods it gives that figure.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use inquiro_text::pattern;
use regex::Regex;

use super::{PERIOD, periods};

/// What follows one of these is what something is compared with.
const BASELINE: &str = r"from|than|above|below|versus|vs\.?|compared|against|after|before|since";

const ARITHMETIC: &str = "divided by|multiplied by|plus|minus";
const TIME: &str = "in|for|during|at|as of";
const RELATIVE: &str = "prior|previous|preceding|earlier|later";

static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?:[,;:)])? (?:and|but|while|whereas|to|{ARITHMETIC}|(?<baseline>{BASELINE})) |[,;:)] "
    ))
});
/// No clause ends within a date, between two years, or at a bracket that its period follows.
static JOINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)[a-z]\.? \d{1,2}, \d{4}|(?:19|20)\d\d(?:(?:,|,? and| to) (?:FY ?|fiscal )?(?:19|20)\d\d)+|\) (?:in|for|during|at) ",
    )
});
static YEAR_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" \((?<year>(?:FY ?|fiscal )?(?:19|20)\d\d): "));
static COMPARES: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)\b(?:{BASELINE}|{RELATIVE})\b")));
static IS_RELATIVE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)\b(?:{RELATIVE})\b")));
/// As against "from customers".
static STARTS_WITH_FIGURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\D{0,16}\d"));
static GIVES_TIME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b(?:{TIME}) ")));
static SETS_TIME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)^(?:{TIME}) .{{0,40}}$")));

/// The year that such a claim names may be the one that it compares with.
pub(super) fn compares(claim: &str) -> bool {
    COMPARES.is_match(claim)
}

/// For the figure at each of these bytes, in order: its clause, and the periods that it is given.
pub(super) fn of_figures(claim: &str, places: &[usize]) -> Vec<(Range<usize>, BTreeSet<String>)> {
    if claim.contains("respectively") {
        let in_order: Vec<&str> = PERIOD.find_iter(claim).map(|found| found.as_str()).collect();
        let own = |at: usize| periods(if in_order.len() == places.len() { in_order[at] } else { claim });
        return (0..places.len()).map(|at| (0..claim.len(), own(at))).collect();
    }
    // In "1,250 (2022: 980)" the year is that of the figure after it. Every byte keeps its place.
    let claim = &*YEAR_BEFORE.replace_all(claim, "; $year  ");
    let joined: Vec<_> = JOINED.find_iter(claim).map(|found| found.range()).collect();
    let ends =
        CLAUSE_END.captures_iter(claim).map(|end| (end.get_match().range(), end.name("baseline").is_some()));
    let ends = ends.filter(|(end, _)| !joined.iter().any(|range| range.contains(&end.start)));
    let (mut found, mut start, mut is_baseline, mut carried) = (Vec::new(), 0, false, BTreeSet::new());
    for (end, opens_baseline) in ends.chain([(claim.len()..claim.len(), false)]) {
        let clause = &claim[start..end.start];
        let figures = places.iter().filter(|at| (start..end.end).contains(at));
        let figures = Vec::from_iter(figures.map(|at| (at - start).min(clause.len())));
        let (mut shared, mut own) = by_figure(clause, &figures);
        is_baseline &= !claim[..start].ends_with("from ") || STARTS_WITH_FIGURE.is_match(clause);
        // "In 2023, it rose from 980 to 1,250": the year is that of the first figure that is no baseline.
        if figures.is_empty() {
            if !shared.is_empty() {
                carried =
                    if SETS_TIME.is_match(clause) && !is_baseline { shared.clone() } else { BTreeSet::new() };
            }
        } else if IS_RELATIVE.is_match(clause) {
            own.iter_mut().chain([&mut shared]).for_each(BTreeSet::clear);
        } else if !is_baseline && !compares(clause) {
            let earlier = std::mem::take(&mut carried);
            shared = if shared.is_empty() { earlier } else { shared };
        }
        found.extend(
            own.into_iter().map(|own| (start..end.end, if own.is_empty() { shared.clone() } else { own })),
        );
        (start, is_baseline) = (end.end, opens_baseline);
    }
    found
}

/// The periods that stand before all the figures of a clause, and those of each figure. One between two figures goes
/// with the first in "1,250 in 2023 on 980", and with the second in "1,250 on 2022's 980".
fn by_figure(clause: &str, figures: &[usize]) -> (BTreeSet<String>, Vec<BTreeSet<String>>) {
    let shared = periods(&clause[..figures.first().copied().unwrap_or(clause.len())]);
    let mut own = vec![BTreeSet::new(); figures.len()];
    for (at, start) in figures.iter().enumerate() {
        let next = figures.get(at + 1);
        let after = &clause[*start..next.copied().unwrap_or(clause.len())];
        let Some(first) = PERIOD.find(after) else { continue };
        let is_the_nexts = next.is_some() && !GIVES_TIME.is_match(&after[..first.start()]);
        own[at + usize::from(is_the_nexts)].extend(periods(after));
    }
    // With a period on each side, the first may be of either.
    own.iter_mut().take(1).for_each(|first| first.extend(shared.iter().cloned()));
    (shared, own)
}

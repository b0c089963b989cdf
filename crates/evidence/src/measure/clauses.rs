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
const RELATIVE: &str = "prior|previous|preceding|earlier|later";
/// Room for a figure with its scale and unit.
const MAX_AMOUNT_BYTES: usize = 20;

static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?:[,;:)])? (?:and|but|while|whereas|to|{ARITHMETIC}|(?<baseline>{BASELINE})) |[,;:)] | \("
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
static SETS_TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:in|for|during|at|as of) .{0,40}$"));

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
    // A bracket is a clause in "1,250 (980 in 2022)", but not in "1,250 (in 2023)" or "in 2022 (980)".
    let is_aside = |end: &Range<usize>| {
        let inside = end.end..claim[end.end..].find(')').map_or(claim.len(), |length| end.end + length);
        let has_figure = |bytes: &Range<usize>| places.iter().any(|at| bytes.contains(at));
        let is_clause = has_figure(&(end.start.saturating_sub(MAX_AMOUNT_BYTES)..end.start))
            && has_figure(&inside)
            && PERIOD.is_match(&claim[inside]);
        claim[..end.end].ends_with('(') && !is_clause
    };
    let ends =
        ends.filter(|(end, _)| !is_aside(end) && !joined.iter().any(|range| range.contains(&end.start)));
    let (mut found, mut start, mut is_baseline, mut carried) = (Vec::new(), 0, false, BTreeSet::new());
    for (end, opens_baseline) in ends.chain([(claim.len()..claim.len(), false)]) {
        let (clause, mut named) = (&claim[start..end.start], periods(&claim[start..end.start]));
        let figures = places.iter().filter(|at| (start..end.end).contains(at)).count();
        is_baseline &= !claim[..start].ends_with("from ") || STARTS_WITH_FIGURE.is_match(clause);
        named.retain(|_| figures == 0 || !IS_RELATIVE.is_match(clause));
        // "In 2023, it rose from 980 to 1,250": the year is that of the first figure that is no baseline.
        if figures == 0 && !named.is_empty() {
            carried =
                if SETS_TIME.is_match(clause) && !is_baseline { named.clone() } else { BTreeSet::new() };
        } else if figures > 0 && !is_baseline && !compares(clause) {
            let earlier = std::mem::take(&mut carried);
            named = if named.is_empty() { earlier } else { named };
        }
        found.extend(std::iter::repeat_n((start..end.end, named), figures));
        (start, is_baseline) = (end.end, opens_baseline);
    }
    found
}

//! Figures that the evidence states, but of something else.
//!
//! Words are all that code has to go by, and a claim may reword its evidence. So the bounds here are wide, and leave
//! the closer cases to the verifier. `bench/claims.py` measures what they refuse.

use std::collections::BTreeMap;
use std::fmt;

use super::amount::is_same;
use super::phrases::{Form, Kind, Nearness, Phrase, Phrases};
use super::read::Figure;
use crate::{is_english, normalize};

/// What a rival must lead by, where the word beside a figure weighs 1 if the evidence has it once.
const MIN_LEAD: f64 = 0.2;
/// How many times a word counts if it is nearer to the claim's own figure.
const OWN_WEIGHT: f64 = 5.0;
/// How much a word that is near to both counts against the rival.
const SHARED_WEIGHT: f64 = 0.6;
/// More terms than a few sentences have. Such a text may have any single digit by chance.
const LONG_EVIDENCE: usize = 60;
/// A digit belongs where it stands if its words there weigh this much, or this share of all that the evidence has.
const ENOUGH: f64 = 0.3;
const ENOUGH_SHARE: f64 = 0.35;

#[derive(Debug, PartialEq)]
pub struct Misplaced {
    pub written: String,
    is_repeated: bool,
}

/// It names no other figure, since a model would take that one even where its own was right.
impl fmt::Display for Misplaced {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.is_repeated {
            true => write!(f, "does not give {} twice", self.written),
            false => write!(f, "seems to give {} for something else", self.written),
        }
    }
}

/// A term of the claim, as seen from one of its figures.
struct Word<'a> {
    term: &'a str,
    weight: f64,
    /// The nearest that it comes to that figure in the evidence.
    to_own: f64,
}

/// The evidence, as far as it has the terms of one claim.
struct Evidence<'a> {
    phrases: Vec<(&'a Phrase, Nearness<'a>)>,
    counts: BTreeMap<&'a str, usize>,
    is_long: bool,
}

/// The figures of `claim` that `evidence` has, but in another place. It says nothing of those that it lacks.
pub fn misplaced(claim: &str, evidence: &str) -> Vec<Misplaced> {
    let phrases = Phrases::of(&normalize(claim));
    // A translation keeps too few words to go by, and the bounds were set on English.
    if phrases.all.is_empty() || !is_english(claim) || !is_english(evidence) {
        return vec![];
    }
    let evidence = Phrases::of(&normalize(evidence));
    let (evidence, mut found) = (Evidence::of(&evidence, &phrases), Vec::new());
    for phrase in &phrases.all {
        for figure in phrase.figures.iter().filter(|figure| !figure.is_loose && !figure.is_spelled()) {
            let is_repeated = evidence.lacks_a_repeat(figure, phrase);
            if is_repeated || evidence.has_elsewhere(figure, phrase, &phrases) {
                found.push(Misplaced { written: figure.written.clone(), is_repeated });
            }
        }
    }
    found.dedup();
    found
}

impl<'a> Evidence<'a> {
    fn of(evidence: &'a Phrases, claim: &'a Phrases) -> Self {
        let mut counts = BTreeMap::from_iter(claim.terms().map(|term| (term, 0)));
        for term in evidence.terms() {
            counts.entry(term).and_modify(|count| *count += 1);
        }
        counts.retain(|_, count| *count > 0);
        let near = |phrase| (phrase, evidence.near_in_evidence(phrase, |term| counts.contains_key(term)));
        let phrases = evidence.all.iter().map(near).collect();
        Self { phrases, counts, is_long: evidence.terms().count() > LONG_EVIDENCE }
    }

    /// A list may gather its members from anywhere, but a range's two ends come from one place.
    fn lacks_a_repeat(&self, figure: &Figure, phrase: &Phrase) -> bool {
        let times = self.phrases.iter().map(|(stated, _)| times_in(stated, figure));
        let stated = match phrase.form {
            Form::List => times.sum(),
            Form::Range => times.max().unwrap_or(0),
            Form::Compound => return false,
        };
        stated > 0 && phrase.figures.iter().filter(|member| member.term() == figure.term()).count() > stated
    }

    /// Whether the words of `figure` go with another that the claim leaves out, or it is a digit that stands far from them.
    fn has_elsewhere(&self, figure: &Figure, phrase: &Phrase, claim: &Phrases) -> bool {
        let (same, others): (Vec<_>, Vec<_>) =
            self.phrases.iter().partition(|(stated, _)| times_in(stated, figure) > 0);
        if same.is_empty() {
            return false;
        }
        let weigh = |(term, nearness): (&'_ str, f64)| {
            let (term, count) = self.counts.get_key_value(term)?;
            let to_own = same.iter().filter_map(|(_, near)| near.get(term).copied()).fold(0.0, f64::max);
            // A term that is all over the evidence says little about where a figure stands.
            Some(Word { term, weight: nearness / *count as f64, to_own })
        };
        let mut near = claim.near_in_claim(phrase);
        near.remove(figure.term().as_str());
        let words = Vec::from_iter(near.into_iter().filter_map(weigh));

        let is_left_out =
            |stated: &Figure| !claim.all.iter().flat_map(|own| &own.figures).any(|own| is_like(own, stated));
        let has_rival = others.iter().any(|(other, near)| {
            other.kind == phrase.kind
                && !other.is_baseline
                // The next sentence may go on about the same thing, without naming it again.
                && same.iter().all(|(stated, _)| stated.sentence != other.sentence + 1)
                && lead(&words, near) > MIN_LEAD
                && other
                    .figures
                    .iter()
                    .any(|rival| may_be_taken_for(rival, figure, phrase.kind) && is_left_out(rival))
        });
        let all: f64 = words.iter().map(|word| word.weight).sum();
        let by_own: f64 = words.iter().map(|word| word.weight * word.to_own).sum();
        let may_be_chance = self.is_long && phrase.kind == Kind::Plain && figure.written.len() == 1;
        has_rival || may_be_chance && by_own < ENOUGH.min(all * ENOUGH_SHARE)
    }
}

fn times_in(stated: &Phrase, figure: &Figure) -> usize {
    stated.figures.iter().filter(|member| is_like(figure, member)).count()
}

/// How much better a claim's `words` fit a rival than the claim's own figure.
fn lead(words: &[Word], near_rival: &Nearness) -> f64 {
    let of_word = |word: &Word| {
        let to_rival = near_rival.get(word.term).copied().unwrap_or_default();
        let shared = word.to_own.min(to_rival);
        word.weight * (to_rival - shared - OWN_WEIGHT * (word.to_own - shared) - SHARED_WEIGHT * shared)
    };
    words.iter().map(of_word).sum()
}

/// Whether `claimed` could be `stated`: rounded, or at a scale that a heading or a later figure gives it.
fn is_like(claimed: &Figure, stated: &Figure) -> bool {
    let scales: &[f64] = if stated.scale == 1.0 { &[1.0, 1e3, 1e6, 1e9] } else { &[stated.scale] };
    let factors = scales.iter().map(|scale| scale / claimed.scale).chain([1.0]);
    let mut exact = factors.flat_map(|factor| stated.values.iter().map(move |value| value * factor));
    exact.any(|exact| {
        claimed.values.iter().any(|value| is_same(exact, *value))
            || claimed.rounding.admits(claimed.values[0], exact, false)
    })
}

/// Plain numbers count all sorts of things, and one of another size counts something else.
fn may_be_taken_for(one: &Figure, other: &Figure, kind: Kind) -> bool {
    let size = |figure: &Figure| (figure.values[0] * figure.scale + 1.0).log10();
    !one.is_loose && (kind != Kind::Plain || (size(one) - size(other)).abs() < 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const YARD: &str = "The yard opened in 1921 beside the river. Its old iron foundry closed in 1987. \
        Freight revenue rose 12% to $410 million, while repairs fell 8% to $95 million. Slips 2, 3 and 4 were rebuilt.";

    fn faults(claim: &str, evidence: &str) -> Vec<String> {
        misplaced(claim, evidence).iter().map(Misplaced::to_string).collect()
    }

    #[test]
    fn a_figure_keeps_to_its_words() {
        for (claim, fault) in [
            ("The foundry closed in 1921.", "seems to give 1921 for something else"),
            ("Freight revenue rose 8%.", "seems to give 8 for something else"),
            ("Repairs fell 8% to $410 million.", "seems to give 410 million for something else"),
            ("Slips 2, 3 and 3 were rebuilt.", "does not give 3 twice"),
        ] {
            assert_eq!(faults(claim, YARD), [fault], "{claim}");
        }
        let twice = "The test covers 3 months. It is repeated after 3 months.";
        assert_eq!(faults("The test covers 3 to 3 months.", twice), ["does not give 3 twice"]);
    }

    #[test]
    fn only_long_evidence_has_a_digit_by_chance() {
        let long = format!("The yard has cranes. {}See table 6.", "Boats come and go all day. ".repeat(20));
        assert_eq!(faults("The yard has 6 cranes.", &long), ["seems to give 6 for something else"]);
        assert_eq!(
            faults("The client retries 3 times.", "Sets the number of retries. The default is 3."),
            [""; 0]
        );
    }

    #[test]
    fn a_true_claim_may_be_reworded_rounded_gathered_or_translated() {
        for (claim, evidence) in [
            ("Casting ended in 1987.", YARD),
            ("Opened in 1921, the yard ran a foundry until 1987.", YARD),
            ("At $0.41 billion, freight was 12% up, against a fall of 8% in repairs.", YARD),
            ("The yard rebuilt slip 3.", YARD),
            ("Die Foundry ist seit 1921 der Stolz von der Werft.", YARD),
            ("It was signed on 2023-10-10.", "It was signed on October 10, 2023."),
            ("It is a 50-50 venture.", "Each firm owns 50% of the venture."),
            ("Sales grew 5% and 5% in May and June.", "Sales grew 5% in May.\nSales grew 5% in June."),
            ("The timeout is 60 seconds.", "The timeout was 30 seconds. It is now 60 seconds."),
            (
                "Freight was $10 million in 2024.",
                "These are results for 2024.\nFreight was $10 million, up from 2023.",
            ),
        ] {
            assert_eq!(faults(claim, evidence), [""; 0], "{claim}");
        }
    }
}

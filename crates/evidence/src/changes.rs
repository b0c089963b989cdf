//! What has changed between the findings of two runs. Only a change in the sources counts, since a model may word,
//! find or miss the same thing differently each time.

use inquiro_text::figures::Stated;
use inquiro_text::{similarity, term_set};
use serde::{Deserialize, Serialize};

use crate::conflict::is_denial;
use crate::{Finding, evidence_text};

/// How alike two claims must be to be about the same thing.
const SAME_SUBJECT: f64 = 0.4;
const MAX_CARRIED: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub added: Vec<Finding>,
    /// Each as it was, and as it is.
    pub changed: Vec<(Finding, Finding)>,
    pub removed: Vec<Finding>,
    /// Earlier findings that this run did not come across, and that are not known to be gone. The next run checks them too.
    pub carried: Vec<Finding>,
}

impl Comparison {
    /// `earlier` says of each finding whether its evidence is gone, and `current` whether its evidence is new.
    pub fn of(earlier: &[(&Finding, bool)], current: &[(&Finding, bool)]) -> Self {
        let is_among = |own: &Finding, others: &[(&Finding, bool)]| {
            others.iter().any(|(other, _)| say_the_same(own, other))
        };
        let mut unmatched =
            Vec::from_iter(earlier.iter().copied().filter(|(own, _)| !is_among(own, current)));
        let mut comparison = Self::default();
        let mut pairs = Vec::new();
        let mut new = Vec::from_iter(current.iter().copied().filter(|(own, _)| !is_among(own, earlier)));
        for (before, is_gone) in &unmatched {
            for (after, _) in new.iter().filter(|(_, is_new)| *is_gone || *is_new) {
                let likeness = similarity(&term_set(&before.claim), &term_set(&after.claim));
                let is_rival = before.requirement == after.requirement
                    && before.answer.is_some()
                    && after.answer.is_some();
                // What still stands has changed only if something else now answers its question.
                let is_pair = if *is_gone {
                    is_rival || likeness >= SAME_SUBJECT
                } else {
                    is_rival && likeness >= SAME_SUBJECT
                };
                pairs.extend(is_pair.then_some((likeness, *before, *after)));
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, before, after) in pairs {
            let place =
                |all: &[(&Finding, bool)], own| all.iter().position(|(other, _)| std::ptr::eq(*other, own));
            if let Some((was, is)) = place(&unmatched, before).zip(place(&new, after)) {
                comparison.changed.push((unmatched.remove(was).0.clone(), new.remove(is).0.clone()));
            }
        }
        comparison.added.extend(new.into_iter().filter(|(_, is_new)| *is_new).map(|(own, _)| own.clone()));
        for (own, is_gone) in unmatched {
            if is_gone { &mut comparison.removed } else { &mut comparison.carried }.push(own.clone());
        }
        comparison.carried.truncate(MAX_CARRIED);
        comparison
    }
}

/// Two claims with the same figures and the same answer, or that each go no further than the other's evidence.
fn say_the_same(a: &Finding, b: &Finding) -> bool {
    let (a_terms, b_terms) = (term_set(&a.claim), term_set(&b.claim));
    let answer = |own: &Finding| own.answer.as_deref().filter(|_| !own.is_answer_guessed).map(term_set);
    let is_alike = similarity(&a_terms, &b_terms) >= SAME_SUBJECT;
    let has_same_answer =
        answer(a).is_some() && answer(a) == answer(b) && (is_alike || a.requirement == b.requirement);
    if a.claim == b.claim || !is_alike && !has_same_answer {
        return a.claim == b.claim;
    }
    let said = |own: &Finding| format!("{}\n{}", own.claim, evidence_text(&own.spans));
    let stated = |text: &str| {
        let mut stated = Stated::of(text);
        stated.forget_units();
        stated
    };
    let (a_said, b_said) = (said(a), said(b));
    stated(&a_said).missing_from(&b.claim).is_empty()
        && stated(&b_said).missing_from(&a.claim).is_empty()
        && is_denial(&a.claim) == is_denial(&b.claim)
        && (has_same_answer || a_terms.is_subset(&term_set(&b_said)) && b_terms.is_subset(&term_set(&a_said)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(claim: &str, answer: Option<&str>) -> Finding {
        Finding { claim: claim.into(), answer: answer.map(Into::into), ..Finding::default() }
    }

    /// Added, changed, removed and carried.
    fn counts(before: (&Finding, bool), after: (&Finding, bool)) -> [usize; 4] {
        let Comparison { added, changed, removed, carried } = Comparison::of(&[before], &[after]);
        [added.len(), changed.len(), removed.len(), carried.len()]
    }

    #[test]
    fn only_a_change_in_the_sources_that_says_something_else_counts() {
        let height = finding("The tower is 41 metres high.", Some("41 metres"));
        let reworded = finding("Its height comes to 41 metres.", Some("41 metres"));
        let taller = finding("The tower is 43 metres high.", Some("43 metres"));
        let other = finding("A ferry calls on Mondays.", None);
        assert_eq!(counts((&height, true), (&reworded, true)), [0; 4]);
        assert_eq!(counts((&height, true), (&taller, true)), [0, 1, 0, 0]);
        assert_eq!(counts((&height, false), (&taller, true)), [0, 1, 0, 0]);
        assert_eq!(counts((&height, false), (&other, false)), [0, 0, 0, 1]);
        assert_eq!(counts((&height, true), (&other, true)), [1, 0, 1, 0]);
        for edited in ["A ferry calls on Fridays.", "A ferry never calls on Mondays."] {
            assert_eq!(counts((&other, true), (&finding(edited, None), true)), [0, 1, 0, 0], "{edited}");
        }
        assert_eq!(counts((&other, true), (&finding("On Mondays, the ferry calls.", None), true)), [0; 4]);
    }
}

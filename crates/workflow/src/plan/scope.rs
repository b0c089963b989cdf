use inquiro_evidence::Notice;
use inquiro_text::{TermSet, term_set, terms};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a subtask should and should not look into.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Boundaries {
    pub in_scope: Vec<String>,
    pub out_of_scope: Vec<String>,
}

impl Boundaries {
    /// Rejects a claim that is about something out of scope.
    ///
    /// A claim is about what it mentions first: "A is older than B" belongs to A's subtask, not to B's.
    pub fn check(&self, question: &str, claim: &str) -> Result<(), Notice> {
        let claim = terms(claim);
        let in_scope = term_set(&self.in_scope.join("; "));
        let asked = term_set(question);
        let said: TermSet = claim.iter().cloned().collect();
        for phrase in &self.out_of_scope {
            let excluded = term_set(phrase);
            let is_foreign =
                |term| excluded.contains(term) && !in_scope.contains(term) && !asked.contains(term);
            let is_own = |term| in_scope.contains(term) && !excluded.contains(term);
            if excluded.is_subset(&said)
                && claim.iter().find(|term| is_foreign(*term) || is_own(*term)).is_some_and(is_foreign)
            {
                return Err(Notice::new(
                    "out_of_scope",
                    format!("it is about {phrase}, which is out of scope"),
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_belongs_to_the_scope_that_it_mentions_first() {
        let boundaries =
            Boundaries { in_scope: vec!["Alder prices".into()], out_of_scope: vec!["Birch prices".into()] };
        let allows = |claim| boundaries.check("What does Alder cost?", claim).is_ok();
        assert!(allows("Alder's price is below Birch's."));
        assert!(allows("The price is 4 euros."));
        assert!(!allows("The price of Birch is 9 euros."));
        assert!(!allows("Birch's price is above Alder's."));
    }
}

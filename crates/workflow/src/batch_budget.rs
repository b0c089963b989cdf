//! One budget for the jobs of a batch. A job is granted a part before it calls, and what it does not spend goes back.

use crate::budget::{Admission, Budget, Cost, Ledger};

/// What a job may spend, all told.
#[derive(Debug, Clone, Copy)]
pub struct Grant {
    pub budget: Budget,
    pub cost: Cost,
}

impl Grant {
    /// Only what the budget caps counts.
    pub fn covers(&self, cost: Cost) -> bool {
        let (budget, own) = (self.budget, self.cost);
        let limit = Budget {
            tokens: budget.tokens.and(Some(own.tokens)),
            usd: budget.usd.and(Some(own.usd)),
            output_tokens: budget.output_tokens.and(Some(own.output_tokens)),
            searches: budget.searches.and(Some(own.searches)),
            seconds: None,
        };
        fits(&limit, cost)
    }
}

fn fits(budget: &Budget, cost: Cost) -> bool {
    budget.tokens.is_none_or(|cap| cost.tokens <= cap)
        && budget.usd.is_none_or(|cap| cost.usd <= cap)
        && budget.output_tokens.is_none_or(|cap| cost.output_tokens <= cap)
        && budget.searches.is_none_or(|cap| cost.searches <= cap)
}

/// A batch as one of its jobs finds it.
pub struct Account {
    pub budget: Budget,
    /// By the jobs that have ended.
    pub spent: Cost,
    /// Each other job that has begun, with its grant if a worker has it now.
    pub others: Vec<(Ledger, Option<Cost>)>,
}

impl Account {
    /// The grant for a job with `ledger` whose calls of these costs wait. The admission is that of the first call.
    pub fn share(&self, ledger: &Ledger, calls: &[Cost]) -> (Admission, Grant) {
        let total = |of_job: &dyn Fn(&Ledger, Option<Cost>) -> Cost| {
            self.others.iter().map(|(ledger, grant)| of_job(ledger, *grant)).fold(self.spent, Cost::plus)
        };
        let promised = total(&|ledger, grant| most(ledger.committed(), grant.unwrap_or_default()));
        // With no worker, the calls that were in flight count as spent.
        let gone = total(&|ledger, grant| if grant.is_some() { ledger.spent() } else { ledger.committed() });
        let (mut cost, mut admission) = (ledger.committed(), None);
        for call in calls {
            if !fits(&self.budget, promised.plus(cost).plus(*call)) {
                break;
            }
            (cost, admission) = (cost.plus(*call), Some(Admission::Granted));
        }
        let first = calls.first().copied().unwrap_or_default();
        let may_fit = fits(&self.budget, gone.plus(ledger.spent()).plus(first));
        let admission = admission.unwrap_or(if may_fit { Admission::Wait } else { Admission::Refused });
        (admission, Grant { budget: self.budget, cost })
    }
}

fn most(a: Cost, b: Cost) -> Cost {
    Cost {
        tokens: a.tokens.max(b.tokens),
        usd: a.usd.max(b.usd),
        output_tokens: a.output_tokens.max(b.output_tokens),
        searches: a.searches.max(b.searches),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_waits_for_what_others_may_give_back_and_is_refused_what_they_have_spent() {
        let tokens = |tokens| Cost { tokens, ..Cost::default() };
        let share = |spent, granted| {
            let budget = Budget { tokens: Some(1000), ..Budget::default() };
            let account = Account {
                budget,
                spent: tokens(spent),
                others: vec![(Ledger::default(), Some(tokens(granted)))],
            };
            let (admission, grant) = account.share(&Ledger::default(), &[tokens(300); 3]);
            (admission, grant.cost.tokens)
        };
        assert_eq!(share(100, 300), (Admission::Granted, 600));
        assert_eq!(share(100, 700), (Admission::Wait, 0));
        assert_eq!(share(800, 0), (Admission::Refused, 0));
    }
}

//! A job's part of its batch's budget.

use std::time::Duration;

use inquiro_evidence::Notice;
use inquiro_research::{Call, CallError};
use inquiro_store::StoreError;
use inquiro_workflow::batch_budget::Grant;
use inquiro_workflow::budget::{Admission, Cost};
use inquiro_workflow::job::Event;
use tokio::time::Instant;

use super::Driver;
use crate::port::Caller;
use crate::retry::retry_transient;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(300);
/// A batch with no budget may be given one while its jobs run.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(2);

/// Only for a job whose batch has a budget, or may have.
#[derive(Default)]
pub(super) struct BatchShare {
    grant: Option<Grant>,
    unlimited_until: Option<Instant>,
    pub waiting: Vec<(Box<Call>, Caller, Cost)>,
    /// When to ask again, after the batch had nothing to spare.
    pub next_try: Option<Instant>,
}

impl BatchShare {
    pub fn covers(&self, cost: Cost) -> bool {
        self.grant.is_some_and(|grant| grant.covers(cost))
            || self.unlimited_until.is_some_and(|time| Instant::now() < time)
    }
}

impl Driver {
    /// Asks for more on behalf of the calls that wait. False if there was nothing to ask.
    pub(super) async fn renew_grant(&mut self) -> Result<bool, StoreError> {
        let Some((share, name)) = self.batch_share.as_mut().zip(self.job.request.batch.as_deref()) else {
            return Ok(false);
        };
        share.next_try.take_if(|time| *time <= Instant::now());
        if share.waiting.is_empty() || share.next_try.is_some() {
            return Ok(false);
        }
        let (store, lease, ledger) = (&self.engine.store, &self.held_lease.lease, &self.job.state.ledger);
        let (batch, costs) =
            ((&*self.scope.tenant, name), Vec::from_iter(share.waiting.iter().map(|(.., cost)| *cost)));
        let renewed =
            retry_transient(|| store.renew_grant(batch, lease, |account| account.share(ledger, &costs)))
                .await?;
        share.grant = renewed.map(|(_, grant)| grant);
        let admission = renewed.map(|(admission, _)| admission);
        if admission == Some(Admission::Wait) {
            share.next_try = Some(Instant::now() + ASK_AGAIN_AFTER);
            return Ok(false);
        }
        let mut waiting = std::mem::take(&mut share.waiting).into_iter();
        share.unlimited_until = admission.is_none().then(|| Instant::now() + LOOK_AGAIN_AFTER);
        if admission == Some(Admission::Refused)
            && let Some((_, caller, _)) = waiting.next()
        {
            let spent = Notice::new(
                "batch_budget_exhausted",
                "its batch's budget is spent; raise that, and retry the batch",
            );
            // A report from nothing would say that nothing was found.
            if self.job.state.ledger.total.model_calls == 0
                && self.job.subtasks.iter().all(|own| own.findings.is_empty())
            {
                self.apply(Event::Failed(spent));
                self.stalled.extend(waiting.map(|(_, caller, _)| caller).chain([caller]));
                return Ok(true);
            }
            let halt = self.job.exhaust_batch_budget(spent);
            self.answer(caller, Err(CallError::Halted(halt)));
        }
        waiting.for_each(|(call, caller, _)| self.admit(call, caller));
        Ok(true)
    }
}

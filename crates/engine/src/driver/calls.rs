//! A job's calls, from their reservation to their stored result or to an outage.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use inquiro_evidence::Notice;
use inquiro_llm::ChatRequest;
use inquiro_research::{Call, CallError, Reply};
use inquiro_store::commit::StoredCall;
use inquiro_store::queue::Queue;
use inquiro_workflow::budget::{Cost, Purpose, Role};
use inquiro_workflow::job::{Event, Halt};
use inquiro_workflow::step::StepId;
use opentelemetry::trace::FutureExt as _;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Driver, Reservation, sleep_until};
use crate::clients::{self, CallOutcome, Down};
use crate::port::{Caller, Message};
use crate::waits::{WATCHER, Watcher};
use crate::{Fault, now};

/// A call that fails at once takes less than this, with its retries.
const QUICK_FAILURE: Duration = Duration::from_secs(10);

const CALLS_IN_HAND: f64 = 2.0;

impl Driver {
    pub(super) fn on_message(&mut self, message: Message) {
        match message {
            Message::Warning(warning) => self.job.warn(warning),
            Message::Waiting(number, wait) => {
                match wait {
                    Some(wait) => self.long_waits.insert(number, wait),
                    None => self.long_waits.remove(&number),
                };
                self.job.set_waiting(self.long_waits.values().next().cloned(), now());
            }
            Message::Call(call, caller) => {
                let stored = self.replay.remove(&(caller.attempt.clone(), caller.key.clone()));
                match stored.and_then(|result| serde_json::from_str(&result).ok()) {
                    Some(result) => drop(caller.reply.send(result)),
                    None => self.admit(call, *caller),
                }
            }
        }
    }

    /// Whatever steers a step is stored, failures too, so that a replay takes the same path.
    pub(super) fn answer(&mut self, caller: Caller, result: Result<Reply, CallError>) {
        if !(caller.is_repeatable && result.is_ok()) {
            let result = serde_json::to_string(&result).unwrap_or_default();
            self.unsaved.push(StoredCall { step: caller.attempt, key: caller.key, result });
        }
        let _ = caller.reply.send(result);
    }

    pub(super) fn admit(&mut self, mut call: Box<Call>, caller: Caller) {
        if self.outage.is_some() {
            return self.stalled.push(caller);
        }
        self.job.tick(now());
        match &mut *call {
            Call::Chat(..) if self.give_up_on_model.is_cancelled() => {
                return self.answer(caller, Err(model_given_up()));
            }
            Call::Chat(role, request) => self.fit_to_budget(caller.step, *role, request),
            // It is stored with its event, so that a replay does not log it twice.
            Call::Log(activity) => {
                self.job.log_activity(caller.step, activity.clone());
                return self.answer(caller, Ok(Reply::Kept));
            }
            Call::ShowSection(section) => {
                self.job.log_section(section);
                return self.answer(caller, Ok(Reply::Kept));
            }
            _ => {}
        }
        let reservation = self.engine.clients.worst_case(&call);
        let Some((_, cost)) = reservation else {
            // Free calls do no harm when they are repeated, so they wait for no commit.
            return self.launch(call, caller, None);
        };
        if let Some(share) = &mut self.batch_share
            && !share.covers(self.job.state.ledger.committed().plus(cost))
        {
            return share.waiting.push((call, caller, cost));
        }
        match self.job.reserve(caller.step, cost) {
            Ok(true) if clients::is_free_to_repeat(&call) => self.launch(call, caller, reservation),
            Ok(true) => {
                self.needs_commit = true;
                self.awaiting_commit.push((call, caller, reservation));
            }
            Ok(false) => self.awaiting_budget.push((call, caller)),
            Err(halt) => self.answer(caller, Err(CallError::Halted(halt))),
        }
    }

    /// Lowers the cap on output until a few such calls fit, so that a small budget still buys some.
    fn fit_to_budget(&self, step: StepId, role: Role, request: &mut ChatRequest) {
        let models = &self.engine.clients.models;
        while request.max_output_tokens > request.min_output_tokens
            && self.job.affords(step, models.worst_case(role, request)) < CALLS_IN_HAND
        {
            request.max_output_tokens = (request.max_output_tokens / 2).max(request.min_output_tokens);
        }
    }

    /// Whether the budget leaves its step little more than one call like this.
    fn is_budget_low(&self, caller: &Caller, reserved: Cost) -> bool {
        let time_left = self.job.time_left(caller.step.purpose());
        let until_deadline = caller.deadline.map(|deadline| deadline - Instant::now());
        self.job.affords(caller.step, reserved) < CALLS_IN_HAND
            || time_left
                .into_iter()
                .chain(until_deadline)
                .any(|left| left < caller.asked_at.elapsed().mul_f64(CALLS_IN_HAND))
    }

    pub(super) fn launch(&mut self, call: Box<Call>, caller: Caller, reservation: Reservation) {
        let (engine, scope, held_lease) = (self.engine.clone(), self.scope.clone(), self.held_lease.clone());
        let purpose = caller.step.purpose();
        let out_of_time = self.job.time_left(purpose).map(|left| Instant::now() + left);
        let stop =
            if purpose == Purpose::Research { self.stop_research.clone() } else { CancellationToken::new() };
        let give_up = if matches!(*call, Call::Chat(..)) {
            self.give_up_on_model.clone()
        } else {
            CancellationToken::new()
        };
        let watcher = Watcher { step: caller.trace.clone(), driver: self.outbox.clone() };
        self.in_flight.spawn(async move {
            let (kind, started) = (clients::kind_of(&call), Instant::now());
            let work = Box::pin(clients::make(&engine, &scope, *call)).with_context(caller.trace.clone());
            let work = AssertUnwindSafe(WATCHER.scope(watcher, work));
            let outcome = tokio::select! {
                biased;
                () = stop.cancelled() => CallOutcome::dropped(CallError::Halted(Halt::FinishedEarly)),
                () = give_up.cancelled() => CallOutcome { down: Some(Down::Model), ..CallOutcome::dropped(model_given_up()) },
                () = sleep_until(out_of_time) => CallOutcome::dropped(CallError::Halted(Halt::BudgetExhausted)),
                () = sleep_until(caller.deadline) => {
                    let message = format!("the subtask passed its deadline of {} s", engine.subtask_time.as_secs());
                    CallOutcome::dropped(CallError::Failed(Notice::new("deadline", message)))
                }
                outcome = held_lease.guard(work.catch_unwind()) => {
                    outcome.unwrap_or_else(|_| CallOutcome::dropped(CallError::Failed(Notice::new("internal_error", "a call panicked"))))
                }
            };
            engine.metrics.call_ended(kind, started.elapsed());
            (caller, reservation, outcome)
        });
    }

    pub(super) fn on_call_end(
        &mut self,
        (caller, reservation, mut outcome): (Caller, Reservation, CallOutcome),
    ) {
        if let Some((role, cost)) = reservation {
            self.job.settle(caller.step, cost, role, outcome.usage);
            self.engine.metrics.spent(role, outcome.usage.unwrap_or_default());
            (self.needs_commit, self.has_progress) = (true, true);
            if let Ok(Reply::Chat { is_budget_low, .. }) = &mut outcome.result {
                *is_budget_low = self.is_budget_low(&caller, cost);
            }
        }
        for (provider, code) in outcome.provider_errors {
            self.engine.metrics.provider_failed(provider, code);
        }
        outcome.warnings.into_iter().for_each(|warning| self.job.warn(warning));
        match &outcome.result {
            Err(CallError::Failed(error)) if outcome.is_fatal => {
                // The first job fails, so that someone hears of it.
                let is_first = self.engine.circuit_breaker.trip(Fault::Model, error);
                self.apply(if is_first {
                    Event::Failed(error.clone())
                } else {
                    Event::Postponed(error.clone())
                });
                return self.stalled.push(caller);
            }
            Err(CallError::Failed(error)) if let Some(down) = outcome.down => {
                let is_model = matches!(down, Down::Model);
                // Only a service has peers that can take its jobs.
                if matches!(down, Down::Index) && self.engine.queue == Queue::Shared {
                    self.engine.circuit_breaker.trip(Fault::IndexDisk, error);
                }
                if self.cannot_do_without(down) {
                    // Calls that hang side by side cost their time once.
                    let since =
                        std::mem::replace(&mut self.outage_counted, Instant::now()).max(caller.asked_at);
                    if outcome.is_unanswered || caller.asked_at.elapsed() > QUICK_FAILURE {
                        self.job.count_outage(since.elapsed());
                    }
                    if self.job.may_wait_out_outage(self.engine.outage_patience) {
                        self.outage = Some(error.clone());
                        return self.stalled.push(caller);
                    }
                    if is_model && outcome.is_unanswered {
                        self.give_up_on_model.cancel();
                        self.outage = None;
                        for stalled in std::mem::take(&mut self.stalled) {
                            self.answer(stalled, Err(model_given_up()));
                        }
                    }
                }
            }
            Err(CallError::Halted(Halt::BudgetExhausted)) => drop(self.job.exhaust_budget()),
            _ => {}
        }
        self.answer(caller, outcome.result);
        for (call, caller) in std::mem::take(&mut self.awaiting_budget) {
            self.admit(call, caller);
        }
    }

    /// A search provider is worth waiting for only when the job has no other source that works.
    fn cannot_do_without(&mut self, down: Down) -> bool {
        let Down::Search(provider) = down else { return true };
        self.searches_down.insert(provider);
        let sources = self.job.request.sources();
        self.searches_down.len() == self.context.providers.len()
            && sources.collections().is_empty()
            && sources.connectors().is_empty()
            && sources.urls().is_empty()
    }
}

fn model_given_up() -> CallError {
    let message = "the model left calls unanswered for longer than INQUIRO_OUTAGE_SECONDS";
    CallError::Failed(Notice::new("model_unavailable", message))
}

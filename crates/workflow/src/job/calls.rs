//! Whether a step may make an outside call, and the accounts of those that it made.

use std::time::Duration;

use inquiro_evidence::{Code, Notice};
use inquiro_text::shorten;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Job, Status, SubtaskStatus};
use crate::Timestamp;
use crate::budget::{Admission, Cost, Purpose, Role, Usage};
use crate::step::{Activity, CheckedSection, StepId};

/// Why the job allows no more calls for some purpose.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    BudgetExhausted,
    FinishedEarly,
}

impl Halt {
    pub fn notice(self) -> Notice {
        match self {
            Self::BudgetExhausted => Notice::of(Code::BudgetExhausted, "the budget was spent first"),
            Self::FinishedEarly => Notice::of(Code::FinishedEarly, "the job was asked to finish first"),
        }
    }
}

impl Job {
    /// Counts the time since the last event as running time.
    pub fn tick(&mut self, now: Timestamp) {
        let elapsed = now.millis_since(self.state.updated_at);
        if self.state.status == Status::Running {
            self.state.running_millis += elapsed;
        }
        // Whole milliseconds only, or frequent ticks would each lose their fraction.
        self.state.updated_at.0 += Duration::from_millis(elapsed);
    }

    pub fn time_left(&self, purpose: Purpose) -> Option<Duration> {
        self.request.budget.time_left(Duration::from_millis(self.state.running_millis), purpose)
    }

    /// Reserves `worst_case` for a call. `Ok(false)` means: ask again when another call has ended.
    pub fn reserve(&mut self, step: StepId, worst_case: Cost) -> Result<bool, Halt> {
        let purpose = step.purpose();
        if purpose == Purpose::Research && self.state.is_finishing {
            return Err(Halt::FinishedEarly);
        }
        let admission = match self.time_left(purpose) {
            Some(Duration::ZERO) => Admission::Refused,
            _ => self.state.ledger.reserve(&self.request.budget, worst_case, purpose),
        };
        match admission {
            Admission::Granted => Ok(true),
            Admission::Wait => Ok(false),
            // One long transcript says nothing of what the other subtasks can afford.
            Admission::Refused if self.has_called_a_model(step) => Err(Halt::BudgetExhausted),
            Admission::Refused => Err(self.exhaust_budget()),
        }
    }

    fn has_called_a_model(&self, step: StepId) -> bool {
        matches!(step, StepId::Subtask(position) if self.subtasks[position].run.usage.model_calls > 0)
    }

    /// How many more calls of this cost each of the steps that now run could make.
    pub fn affords(&self, step: StepId, each: Cost) -> f64 {
        let running = self.subtasks.iter().filter(|own| own.status == SubtaskStatus::Running).count();
        self.state.ledger.affords(&self.request.budget, each, step.purpose()) / running.max(1) as f64
    }

    /// Logs what a researcher has just done, for those who watch.
    pub fn log_activity(&mut self, step: StepId, Activity { tool, text }: Activity) {
        if let StepId::Subtask(position) = step {
            let data =
                json!({"id": self.subtasks[position].spec.id, "tool": tool, "text": shorten(&text, 300)});
            self.log("subtask.tool_used", data);
        }
    }

    pub fn log_section(&mut self, section: &CheckedSection) {
        self.log("report.section_checked", json!(section));
    }

    /// Records that a call did not fit in the budget, which ends the research.
    pub fn exhaust_budget(&mut self) -> Halt {
        self.state.was_refused = true;
        Halt::BudgetExhausted
    }

    /// The same for its batch's budget. A retry of the batch then runs this job again.
    pub fn exhaust_batch_budget(&mut self, warning: Notice) -> Halt {
        self.warn(warning);
        self.state.was_refused_by_batch = true;
        self.exhaust_budget()
    }

    /// `used` is None for a call that was dropped in flight.
    pub fn settle(&mut self, step: StepId, reserved: Cost, role: Role, used: Option<Usage>) {
        self.state.ledger.settle(reserved, role, used);
        if let (StepId::Subtask(position), Some(used)) = (step, used) {
            self.subtask_mut(position).run.usage.add(used);
        }
    }

    pub(super) fn is_budget_spent(&self) -> bool {
        self.state.was_refused
            || self.state.ledger.is_spent(&self.request.budget)
            || self.time_left(Purpose::Research) == Some(Duration::ZERO)
    }

    pub(super) fn halt(&self) -> Option<Halt> {
        let finishing = self.state.is_finishing.then_some(Halt::FinishedEarly);
        finishing.or(self.is_budget_spent().then_some(Halt::BudgetExhausted))
    }
}

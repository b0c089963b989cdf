//! What a job may spend, and what it has spent. A call reserves its worst case before it starts.

use std::collections::BTreeMap;
use std::time::Duration;

use inquiro_evidence::{Notice, require};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const DEFAULT_TOKENS: u64 = 1_000_000;
/// Of the price of other input, and of its weight in a budget of tokens.
const CACHE_READ_SHARE: f64 = 0.1;
const CACHE_WRITE_SHARE: f64 = 1.25;
const MAX_SECONDS: f64 = 365.0 * 86_400.0;
/// The share of each cap that research may not touch, so that there is always a report.
const WRITING_RESERVE: f64 = 0.2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// Model tokens, in and out. One that is read from a cache counts for a tenth. Default 1,000,000.
    pub tokens: Option<u64>,
    /// Dollars, for models and searches. Needs their prices in the configuration.
    pub usd: Option<f64>,
    /// Running time. Time in the queue does not count.
    pub seconds: Option<f64>,
    /// Of those tokens, the ones that models write or think.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    /// Searches of the web and of collections.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub searches: Option<u64>,
}

impl Budget {
    pub(crate) fn validate(&self) -> Result<(), Notice> {
        require(self.tokens != Some(0), || "`budget.tokens` must be above 0".into())?;
        require(self.output_tokens != Some(0), || "`budget.output_tokens` must be above 0".into())?;
        require(self.usd.is_none_or(|usd| usd > 0.0), || "`budget.usd` must be above 0".into())?;
        require(self.seconds.is_none_or(|seconds| seconds > 0.0 && seconds <= MAX_SECONDS), || {
            format!("`budget.seconds` must be above 0 and at most {MAX_SECONDS}")
        })
    }

    pub fn validate_for_batch(&self) -> Result<(), Notice> {
        self.validate()?;
        require(self.seconds.is_none(), || {
            "a batch's `budget` has no `seconds`; give each job its own".into()
        })
    }

    pub fn with_default(self) -> Self {
        Self { tokens: self.tokens.or(Some(DEFAULT_TOKENS)), ..self }
    }

    /// With the caps of `other` where it has none.
    pub fn or(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.or(other.tokens),
            usd: self.usd.or(other.usd),
            seconds: self.seconds.or(other.seconds),
            output_tokens: self.output_tokens.or(other.output_tokens),
            searches: self.searches.or(other.searches),
        }
    }

    /// The tokens that research leaves for the report, at the least.
    pub fn writing_tokens(&self) -> u64 {
        (self.tokens.unwrap_or(DEFAULT_TOKENS) as f64 * WRITING_RESERVE) as u64
    }

    fn allows(&self, cost: Cost, purpose: Purpose) -> bool {
        cost.tokens as f64 <= self.tokens.unwrap_or(DEFAULT_TOKENS) as f64 * purpose.share()
            && self.usd.is_none_or(|usd| cost.usd <= usd * purpose.share())
            && self.output_tokens.is_none_or(|cap| cost.output_tokens as f64 <= cap as f64 * purpose.share())
            && self.searches.is_none_or(|cap| cost.searches <= cap)
    }

    /// How much longer work for `purpose` may run, if time is capped.
    pub fn time_left(&self, running: Duration, purpose: Purpose) -> Option<Duration> {
        self.seconds.map(|cap| Duration::from_secs_f64(cap * purpose.share()).saturating_sub(running))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Research,
    Report,
}

impl Purpose {
    fn share(self) -> f64 {
        match self {
            Self::Research => 1.0 - WRITING_RESERVE,
            Self::Report => 1.0,
        }
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Planner,
    Researcher,
    Verifier,
    Writer,
    Evaluator,
    Critic,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub input_tokens: u64,
    /// The part of `input_tokens` that was read from the provider's cache.
    #[serde(default)]
    #[schema(required)]
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    /// The part of `output_tokens` that was thinking.
    #[serde(default)]
    #[schema(required)]
    pub reasoning_tokens: u64,
    pub model_calls: u64,
    pub searches: u64,
    /// Counts only what has a price in the configuration.
    pub usd: f64,
}

impl Usage {
    /// Saturates, since token counts are whatever a model server reports.
    pub fn add(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_input_tokens = self.cached_input_tokens.saturating_add(other.cached_input_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(other.reasoning_tokens);
        self.model_calls += other.model_calls;
        self.searches += other.searches;
        self.usd += other.usd;
    }

    /// As a budget counts it.
    pub fn cost(&self) -> Cost {
        let saved = (self.cached_input_tokens as f64 * (1.0 - CACHE_READ_SHARE)) as u64;
        Cost {
            tokens: self.input_tokens.saturating_sub(saved).saturating_add(self.output_tokens),
            usd: self.usd,
            output_tokens: self.output_tokens,
            searches: self.searches,
        }
    }
}

/// Dollars for a million tokens in and out, and for one search.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
    pub output: f64,
    pub search: f64,
}

impl Price {
    /// `usage` with its dollars filled in. `written` of its input tokens were put into a cache.
    pub fn of(self, usage: Usage, written: u64) -> Usage {
        let plain = usage.input_tokens.saturating_sub(usage.cached_input_tokens).saturating_sub(written);
        let tokens = [
            (plain, self.input),
            (usage.cached_input_tokens, self.cached_input.unwrap_or(self.input * CACHE_READ_SHARE)),
            (written, self.cache_write.unwrap_or(self.input * CACHE_WRITE_SHARE)),
            (usage.output_tokens, self.output),
        ];
        let usd = tokens.iter().map(|(count, price)| *count as f64 * price).sum::<f64>() / 1e6;
        Usage { usd: usd + usage.searches as f64 * self.search, ..usage }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    pub tokens: u64,
    pub usd: f64,
    pub output_tokens: u64,
    pub searches: u64,
}

impl Cost {
    pub fn plus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_add(other.tokens),
            usd: self.usd + other.usd,
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            searches: self.searches + other.searches,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Admission {
    Granted,
    /// It would fit if the calls in flight cost less than they reserved. Ask again when one ends.
    Wait,
    Refused,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub total: Usage,
    pub by_role: BTreeMap<String, Usage>,
    reservations: Vec<Cost>,
    /// Reserved by calls whose end nobody saw. The provider may have billed them, so they count as spent.
    forfeited: Cost,
}

impl Ledger {
    pub fn reserve(&mut self, budget: &Budget, worst_case: Cost, purpose: Purpose) -> Admission {
        let alone = self.spent().plus(worst_case);
        if !budget.allows(alone, purpose) {
            return Admission::Refused;
        }
        if !budget.allows(self.reservations.iter().copied().fold(alone, Cost::plus), purpose) {
            return Admission::Wait;
        }
        self.reservations.push(worst_case);
        Admission::Granted
    }

    /// How many calls that each cost this much are left, whatever is in flight.
    pub fn affords(&self, budget: &Budget, each: Cost, purpose: Purpose) -> f64 {
        let spent = self.spent();
        let tokens = budget.tokens.unwrap_or(DEFAULT_TOKENS) as f64 * purpose.share() - spent.tokens as f64;
        let by_dollars =
            budget.usd.filter(|_| each.usd > 0.0).map(|usd| (usd * purpose.share() - spent.usd) / each.usd);
        let by_output = budget.output_tokens.filter(|_| each.output_tokens > 0);
        let by_output = by_output.map(|cap| {
            (cap as f64 * purpose.share() - spent.output_tokens as f64) / each.output_tokens as f64
        });
        by_dollars.into_iter().chain(by_output).fold(tokens / each.tokens.max(1) as f64, f64::min)
    }

    /// Replaces a reservation by what the call used, or charges it whole when that is not known.
    pub fn settle(&mut self, reserved: Cost, role: Role, used: Option<Usage>) {
        if let Some(index) = self.reservations.iter().position(|cost| *cost == reserved) {
            self.reservations.swap_remove(index);
        }
        match used {
            Some(used) => {
                self.total.add(used);
                self.by_role.entry(role.to_string()).or_default().add(used);
            }
            None => self.forfeited = self.forfeited.plus(reserved),
        }
    }

    pub(crate) fn spent(&self) -> Cost {
        self.total.cost().plus(self.forfeited)
    }

    /// What it has spent, and what its calls in flight may.
    pub fn committed(&self) -> Cost {
        self.reservations.iter().copied().fold(self.spent(), Cost::plus)
    }

    pub(crate) fn forfeit_reservations(&mut self) {
        self.forfeited = self.reservations.drain(..).fold(self.forfeited, Cost::plus);
    }

    pub(crate) fn is_spent(&self, budget: &Budget) -> bool {
        !budget.allows(self.spent(), Purpose::Research)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUDGET: Budget =
        Budget { tokens: Some(1000), usd: None, seconds: None, output_tokens: None, searches: None };
    const CALL: Cost = Cost { tokens: 500, usd: 0.0, output_tokens: 0, searches: 0 };

    #[test]
    fn parallel_calls_cannot_overshoot_and_writing_keeps_its_reserve() {
        let mut ledger = Ledger::default();
        assert_eq!(ledger.reserve(&BUDGET, CALL, Purpose::Research), Admission::Granted);
        assert_eq!(ledger.reserve(&BUDGET, CALL, Purpose::Research), Admission::Wait);
        ledger.settle(CALL, Role::Researcher, Some(Usage { input_tokens: 400, ..Usage::default() }));
        assert_eq!(ledger.reserve(&BUDGET, CALL, Purpose::Research), Admission::Refused);
        assert_eq!(ledger.reserve(&BUDGET, CALL, Purpose::Report), Admission::Granted);
    }

    #[test]
    fn cached_input_has_its_own_price_and_weight() {
        let usage =
            Usage { input_tokens: 1000, cached_input_tokens: 600, output_tokens: 50, ..Usage::default() };
        assert_eq!(usage.cost().tokens, 400 + 60 + 50);
        let price = Price { input: 1e6, output: 4e6, ..Price::default() };
        assert_eq!(price.of(usage, 100).usd, 300.0 + 60.0 + 125.0 + 200.0);
        assert_eq!(Price { cached_input: Some(5e5), ..price }.of(usage, 0).usd, 400.0 + 300.0 + 200.0);
    }

    #[test]
    fn an_orphaned_reservation_is_charged_but_not_reported_as_usage() {
        let mut ledger = Ledger::default();
        ledger.reserve(&BUDGET, CALL, Purpose::Research);
        ledger.forfeit_reservations();
        assert_eq!(ledger.reserve(&BUDGET, CALL, Purpose::Research), Admission::Refused);
        assert_eq!(ledger.total, Usage::default());
    }
}

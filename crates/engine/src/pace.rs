//! How fast to call a provider whose limit nobody has told us.
//!
//! Until the first refusal only the number of calls in flight is limited, and that limit grows quickly.
//! After one, calls are spaced at a little under the rate that got through, which then creeps up again.

use std::collections::VecDeque;
use std::time::Duration;

const FIRST_WINDOW: f64 = 6.0;
/// A full window that brings no refusal in this long is doubled.
const PROBE: Duration = Duration::from_millis(250);
/// How far back the calls that got through are counted.
const HORIZON: Duration = Duration::from_secs(5);
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(24 * 3600);
const MARGIN: f64 = 0.8;
/// The rate has doubled after this many seconds and calls without a refusal, and then grows ever faster.
const RECOVERY_SECONDS: f64 = 20.0;
const RECOVERY_CALLS: f64 = 40.0;

/// Times are durations since any fixed moment.
#[derive(Debug, Default)]
pub struct Pace {
    min_interval: Duration,
    window_growth: f64,
    in_flight: usize,
    last_start: Option<Duration>,
    accepted: VecDeque<Duration>,
    /// The end of the latest pause, and the calls a second to resume at.
    slowed: Option<(Duration, f64)>,
}

impl Pace {
    pub fn at_most_every(min_interval: Duration) -> Self {
        Self { min_interval, ..Self::default() }
    }

    /// Starts a call, or says how long to wait before asking again. The end of a call may cut that short.
    pub fn start(&mut self, now: Duration) -> Result<(), Duration> {
        let after_last = |gap: Duration| self.last_start.map_or(Duration::ZERO, |last| last + gap);
        let is_full = self.slowed.is_none() && self.in_flight as f64 >= FIRST_WINDOW + self.window_growth;
        let allowed = match self.slowed {
            Some((resumed, rate)) => {
                let calm =
                    now.saturating_sub(resumed).as_secs_f64() / RECOVERY_SECONDS.max(RECOVERY_CALLS / rate);
                resumed.max(after_last(Duration::from_secs_f64(1.0 / (rate * (1.0 + calm * calm)))))
            }
            None if is_full => after_last(PROBE),
            None => Duration::ZERO,
        };
        let allowed = allowed.max(after_last(self.min_interval));
        if allowed > now {
            return Err(allowed - now);
        }
        if is_full {
            self.window_growth = self.window_growth * 2.0 + FIRST_WINDOW;
        }
        self.accepted.drain(..self.accepted.partition_point(|start| *start + HORIZON < now));
        self.accepted.push_back(now);
        (self.last_start, self.in_flight) = (Some(now), self.in_flight + 1);
        Ok(())
    }

    pub fn end(&mut self) {
        self.in_flight -= 1;
        self.window_growth += 0.5;
    }

    /// When the latest pause ends, if there has been one.
    pub fn resumed(&self) -> Option<Duration> {
        self.slowed.map(|(resumed, _)| resumed)
    }

    /// A call was refused for its rate. Nothing starts until the `wait` that the provider asked for is over.
    pub fn refused(&mut self, now: Duration, wait: Option<Duration>) {
        self.accepted.pop_back();
        let resumed = now + wait.unwrap_or(DEFAULT_PAUSE).min(MAX_PAUSE);
        let counted = self.accepted.front().map_or(Duration::ZERO, |first| now.saturating_sub(*first));
        let rate = MARGIN * self.accepted.len().max(1) as f64 / counted.as_secs_f64().max(1.0);
        self.slowed = Some((resumed.max(self.slowed.map_or(resumed, |(earlier, _)| earlier)), rate));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLI: Duration = Duration::from_millis(1);

    /// Runs 300 calls against a server with a sliding limit, and returns the refusals and the seconds taken.
    fn simulate(per_second: usize, latency: Duration, wait: Option<Duration>) -> (usize, f64) {
        let (mut pace, mut now, mut refusals) = (Pace::default(), Duration::ZERO, 0);
        let (mut served, mut ends) = (Vec::<Duration>::new(), Vec::<(Duration, bool)>::new());
        while served.len() < 300 {
            for (_, is_refused) in ends.extract_if(.., |(at, _)| *at <= now) {
                pace.end();
                if is_refused {
                    pace.refused(now, wait);
                }
            }
            while served.len() < 300 && pace.start(now).is_ok() {
                let is_refused =
                    served.iter().rev().take_while(|at| **at + 1000 * MILLI > now).count() >= per_second;
                ends.push((now + if is_refused { 2 * MILLI } else { latency }, is_refused));
                served.extend((!is_refused).then_some(now));
                refusals += usize::from(is_refused);
            }
            now += MILLI;
        }
        (refusals, now.as_secs_f64())
    }

    #[test]
    fn finds_an_unknown_limit_with_few_refusals_and_uses_most_of_it() {
        for per_second in [1, 5, 20] {
            for (latency, wait) in [(2, Some(1000)), (300, Some(1000)), (3000, None), (50, Some(0))] {
                let (refusals, seconds) =
                    simulate(per_second, latency * MILLI, wait.map(|wait| wait * MILLI));
                let used = 300.0 / seconds / per_second as f64;
                assert!(
                    refusals < 30 && used > 0.5,
                    "{per_second}/s, {latency} ms: {refusals} refused, {used:.2} used"
                );
            }
        }
    }

    #[test]
    fn a_provider_with_no_limit_is_soon_called_freely() {
        assert!(simulate(usize::MAX, 60_000 * MILLI, None).1 < 2.0);
    }

    #[test]
    fn nothing_starts_during_a_pause_or_within_the_minimum_interval() {
        let mut pace = Pace::at_most_every(3000 * MILLI);
        assert_eq!((pace.start(Duration::ZERO), pace.start(1000 * MILLI)), (Ok(()), Err(2000 * MILLI)));
        pace.refused(1000 * MILLI, Some(30_000 * MILLI));
        assert_eq!(pace.start(5000 * MILLI), Err(26_000 * MILLI));
    }
}

//! A request that is run again and again, and when.

use std::time::Duration;

use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use inquiro_evidence::{Notice, require};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Timestamp;
use crate::limits::check_length;
use crate::request::JobRequest;

const MAX_CRON_CHARS: usize = 500;
/// More than the seconds of a minute, so that the shortest gap is among them.
const RUNS_SAMPLED: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Notify {
    #[default]
    Always,
    /// Only for a run whose findings differ from those of the run before. The webhook then holds the changes.
    OnChange,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleSettings {
    /// Minute, hour, day, month and weekday, such as `0 7 * * MON-FRI`.
    pub cron: String,
    /// An IANA name, such as `Europe/Oslo`. Default: UTC.
    pub timezone: Option<String>,
    pub request: JobRequest,
    /// When the request's `webhook_url` is told.
    #[serde(default)]
    pub notify: Notify,
}

pub struct Timetable {
    cron: Cron,
    zone: Tz,
}

impl ScheduleSettings {
    pub fn timetable(&self) -> Result<Timetable, Notice> {
        Timetable::new(&self.cron, self.timezone.as_deref().unwrap_or("UTC"))
    }
}

impl Timetable {
    fn new(cron: &str, zone: &str) -> Result<Self, Notice> {
        let invalid = |message: String| Notice::new("invalid_request", message);
        check_length("`cron`", cron, MAX_CRON_CHARS)?;
        // So that `30 2,14 * * *` too runs once at each of its times when the clocks change.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        Ok(Self {
            cron: parser.parse(cron).map_err(|error| invalid(format!("`cron`: {error}")))?,
            zone: zone
                .parse()
                .map_err(|_| invalid("`timezone` must be an IANA name, such as Europe/Oslo".into()))?,
        })
    }

    /// None if there is none.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = self.cron.find_next_occurrence(&time.0.with_timezone(&self.zone), false).ok()?;
        chrono::DateTime::from_timestamp(next.timestamp(), 0).map(Timestamp)
    }

    /// The first run, unless there is none or the runs come too often.
    pub fn first_run(&self, now: Timestamp, shortest: Duration) -> Result<Timestamp, Notice> {
        let runs = std::iter::successors(self.next_after(now), |last| self.next_after(*last));
        let runs = Vec::from_iter(runs.take(RUNS_SAMPLED));
        let is_spaced =
            |pair: &[Timestamp]| u128::from(pair[1].millis_since(pair[0])) >= shortest.as_millis();
        require(runs.windows(2).all(is_spaced), || {
            format!(
                "`cron` runs more often than every {} s, the limit of INQUIRO_MIN_PERIOD_SECONDS",
                shortest.as_secs()
            )
        })?;
        runs.first()
            .copied()
            .ok_or_else(|| Notice::new("invalid_request", "`cron` names no time that is still to come"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(cron: &str, from: &str, count: usize) -> Vec<String> {
        let (timetable, from) =
            (Timetable::new(cron, "Europe/Oslo").unwrap(), Timestamp(from.parse().unwrap()));
        let all = std::iter::successors(timetable.next_after(from), |last| timetable.next_after(*last));
        all.take(count).map(|run| run.0.to_string()[5..16].to_owned()).collect()
    }

    #[test]
    fn a_fixed_time_runs_once_on_the_days_when_the_clocks_change() {
        assert_eq!(
            runs("30 2,14 * * *", "2027-03-27T12:00:00.5Z", 3),
            ["03-27 13:30", "03-28 01:00", "03-28 12:30"]
        );
        assert_eq!(runs("30 2 * * *", "2027-10-30T12:00:00Z", 2), ["10-31 00:30", "11-01 01:30"]);
        assert_eq!(runs("30 2 * * *", "2027-10-31T01:10:00Z", 1), ["11-01 01:30"]);
        assert_eq!(
            runs("30 * * * *", "2027-10-31T00:00:00Z", 3),
            ["10-31 00:30", "10-31 01:30", "10-31 02:30"]
        );
    }

    #[test]
    fn a_timetable_that_never_runs_or_runs_too_often_is_refused() {
        let first =
            |cron| Timetable::new(cron, "UTC")?.first_run(Timestamp::default(), Duration::from_secs(60));
        assert!(first("* * * * *").is_ok() && first("@daily").is_ok());
        for cron in ["0,30 0 0 * * *", "0 0 30 2 *", "", "61 * * * *", "*/0 * * * *", "é * * * *"] {
            assert!(first(cron).is_err(), "{cron}");
        }
    }
}

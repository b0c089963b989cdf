use chrono::{DateTime, NaiveDate, SecondsFormat, Utc};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

/// RFC 3339, in UTC, with milliseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(pub DateTime<Utc>);

impl Timestamp {
    pub fn date(self) -> NaiveDate {
        self.0.date_naive()
    }

    pub fn checked_add(self, time: std::time::Duration) -> Option<Self> {
        self.0.checked_add_signed(chrono::TimeDelta::from_std(time).ok()?).map(Self)
    }

    /// Zero when `earlier` is not earlier, as happens between nodes whose clocks differ.
    pub fn millis_since(self, earlier: Self) -> u64 {
        (self.0 - earlier.0).num_milliseconds().try_into().unwrap_or(0)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

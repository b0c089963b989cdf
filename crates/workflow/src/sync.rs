//! Where a collection takes its documents from, and how often.

use std::time::Duration;

use inquiro_evidence::{Notice, require};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::limits::{check_label, check_name};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(24 * 3600);
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncKind {
    Site,
    S3,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncSettings {
    pub kind: SyncKind,
    /// For a `site`, a sitemap or the page under which links are followed. For `s3`, `s3://BUCKET/PREFIX` or `https://HOST/BUCKET/PREFIX`.
    pub url: String,
    /// From the end of one sync to the start of the next. Default: a day.
    pub every: Option<Interval>,
    /// The name of a secret in the operator's settings.
    pub credentials: Option<String>,
}

/// Seconds, or a time such as `15m`, `6h` or `7d`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "`every` must be seconds, or a time such as 15m, 6h or 7d")]
pub enum Interval {
    Seconds(u64),
    Text(String),
}

impl SyncSettings {
    pub fn interval(&self) -> Option<Duration> {
        match &self.every {
            None => Some(DEFAULT_INTERVAL),
            Some(Interval::Seconds(seconds)) => Some(Duration::from_secs(*seconds)),
            Some(Interval::Text(text)) => humantime::parse_duration(text).ok(),
        }
    }

    pub fn validate(&self, shortest: Duration) -> Result<(), Notice> {
        check_label("`sync.url`", &self.url)?;
        self.credentials.as_deref().map_or(Ok(()), |name| check_name("`sync.credentials`", name))?;
        require(self.interval().is_some_and(|every| (shortest..=LONGEST_INTERVAL).contains(&every)), || {
            format!(
                "`sync.every` must be a time such as 15m, 6h or 7d, from the limit of {} s to a year",
                shortest.as_secs()
            )
        })
    }
}

//! What a job was doing, from when to when. It is stored, so that any node can tell the whole of it at the end.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Stage, State, Status};
use crate::Timestamp;

/// Every commit rewrites them, and a person can pause a job any number of times.
const MAX_PERIODS: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doing {
    Queued,
    /// Back in the queue, for a provider or a disk that does not work.
    Postponed,
    AwaitingApproval,
    Paused,
    /// From the last step that one worker stored, until the next worker had the job.
    Takeover,
    #[serde(untagged)]
    Stage(Stage),
}

/// Each period's activity, its iteration, and the milliseconds from the job's acceptance to its start.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline(Vec<(Doing, u32, u64)>);

#[derive(Debug, Clone, PartialEq)]
pub struct Period {
    pub doing: Doing,
    pub iteration: u32,
    pub time: Range<Timestamp>,
}

impl State {
    /// The last one runs up to the job's last change.
    pub fn periods(&self) -> impl DoubleEndedIterator<Item = Period> + ExactSizeIterator {
        let all = &self.timeline.0;
        let at = |(.., millis): &(Doing, u32, u64)| {
            self.created_at.checked_add(Duration::from_millis(*millis)).unwrap_or(self.updated_at)
        };
        all.iter().enumerate().map(move |(number, own)| Period {
            doing: own.0,
            iteration: own.1,
            time: at(own)..all.get(number + 1).map_or(self.updated_at, at),
        })
    }

    /// The number of the period that it is in, unless there have been too many to keep.
    pub fn current_period(&self) -> Option<usize> {
        self.timeline.0.len().checked_sub(1).filter(|last| last + 1 < MAX_PERIODS)
    }

    pub(super) fn begin_period(&mut self, doing: Doing) {
        let (all, since) = (&mut self.timeline.0, self.updated_at.millis_since(self.created_at));
        match all.last().copied() {
            Some((last, iteration, _)) if (last, iteration) == (doing, self.iteration) => {}
            _ if all.len() >= MAX_PERIODS => {}
            // The clocks of two nodes may differ.
            last => all.push((doing, self.iteration, since.max(last.map_or(0, |last| last.2)))),
        }
    }

    /// Starts a new period, if an event has changed what the job is doing.
    pub(super) fn update_timeline(&mut self) {
        self.begin_period(match self.status {
            Status::Queued if self.waiting.is_some() => Doing::Postponed,
            Status::Queued => Doing::Queued,
            Status::Running => Doing::Stage(self.stage),
            Status::AwaitingApproval => Doing::AwaitingApproval,
            Status::Paused => Doing::Paused,
            Status::Completed | Status::Failed | Status::Cancelled => return,
        });
    }
}

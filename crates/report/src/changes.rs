//! What a run of a schedule found that the run before it did not.

use inquiro_evidence::Finding;
use inquiro_evidence::changes::Comparison;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::DraftClaim;
use crate::numbering::Numbering;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportChanges {
    /// The job that it was compared with. Null for a first run, whose lists are empty.
    pub since: Option<String>,
    pub added: Vec<Change>,
    pub changed: Vec<Change>,
    pub removed: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    /// Null for a finding that is new.
    pub before: Option<String>,
    /// Null for one that is withdrawn.
    pub after: Option<String>,
    /// For `after`, as ids in the report's `citations`.
    pub citations: Vec<usize>,
}

impl ReportChanges {
    pub(crate) fn of(
        since: Option<String>,
        comparison: Option<&Comparison>,
        numbering: &mut Numbering,
    ) -> Self {
        let Some(Comparison { added, changed, removed, .. }) = comparison else { return Self::default() };
        let mut change = |before: Option<&Finding>, after: Option<&Finding>| Change {
            before: before.map(|own| own.claim.clone()),
            after: after.map(|own| own.claim.clone()),
            citations: after.map(|own| numbering.cite(&DraftClaim::of(own))).unwrap_or_default(),
        };
        Self {
            since,
            changed: changed.iter().map(|(before, after)| change(Some(before), Some(after))).collect(),
            added: added.iter().map(|after| change(None, Some(after))).collect(),
            removed: removed.iter().map(|before| change(Some(before), None)).collect(),
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Change> {
        self.changed.iter().chain(&self.added).chain(&self.removed)
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }
}

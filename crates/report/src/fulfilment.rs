//! How much of what was asked a draft gives: each part of the question, the form and the length.

use inquiro_evidence::Notice;

use crate::{ClaimKind, Draft, ReportSpec};

/// Something that was asked of the report itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Demand {
    Recommendation,
    Table,
    EnoughWords,
    FewEnoughWords,
}

impl ReportSpec {
    /// Each demand, with whether it is met. `words` and `has_table` count what code adds to the draft, and the
    /// length may be missed by the share `tolerance`.
    pub fn demands(
        &self,
        draft: &Draft,
        words: usize,
        has_table: bool,
        tolerance: f64,
    ) -> Vec<(Demand, bool)> {
        let share = self.words.map(|wanted| words as f64 / wanted as f64);
        let most = if self.is_ceiling { 1.0 } else { 1.0 + tolerance };
        let demands = [
            (
                Demand::Recommendation,
                self.wants_recommendation.then(|| draft.claims().any(|own| own.kind == ClaimKind::Judgement)),
            ),
            (Demand::Table, self.wants_table.then_some(has_table)),
            (Demand::EnoughWords, share.filter(|_| !self.is_ceiling).map(|share| share >= 1.0 - tolerance)),
            (
                Demand::FewEnoughWords,
                share.filter(|share| self.is_ceiling || *share > most).map(|share| share <= most),
            ),
        ];
        demands.into_iter().filter_map(|(demand, is_met)| Some((demand, is_met?))).collect()
    }
}

impl Demand {
    /// The gap that it leaves when it is not met. A length gets a note instead.
    pub(crate) fn gap(self) -> Option<Notice> {
        match self {
            Self::Recommendation => Some(Notice::new(
                "no_recommendation",
                "A recommendation was asked for, and this report makes none.",
            )),
            Self::Table => Some(Notice::new("no_table", "A table was asked for, and this report has none.")),
            Self::EnoughWords | Self::FewEnoughWords => None,
        }
    }
}

//! At depth `deep` the planner first sees what one search for the whole question finds.

use inquiro_core::depth::Depth;
use inquiro_core::plan::question::subject;
use inquiro_core::request::Approval;
use inquiro_core::step::Assignment;
use inquiro_sources::passage::Passage;
use inquiro_sources::rank::Query;

use crate::retrieve::search_once;
use crate::{Brief, Port};

const SOURCES: usize = 8;

/// The best passage of each leading source. Planning goes on without them if the search fails.
pub(crate) async fn scout(brief: &Brief, port: &dyn Port) -> Vec<Passage> {
    // Nothing is researched before a plan that needs approval has it.
    if brief.request.depth != Depth::Deep || brief.request.approval != Approval::None {
        return vec![];
    }
    let matter = &brief.commission.matter;
    let query = Query {
        text: subject(matter),
        hints: matter.clone(),
        weigh: String::new(),
        limit: SOURCES,
        per_source: 1,
    };
    let found = search_once(&Assignment::default(), brief, port, &query).await;
    found.into_iter().flat_map(|found| found.ranked.passages).map(|(passage, _)| passage).collect()
}

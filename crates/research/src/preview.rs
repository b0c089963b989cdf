//! At depth `deep` the planner first sees what one search for the whole question finds.

use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_workflow::depth::Depth;
use inquiro_workflow::plan::question::subject;
use inquiro_workflow::request::Approval;
use inquiro_workflow::step::Assignment;

use crate::retrieve::search_once;
use crate::{JobContext, Port};

const SOURCES: usize = 8;

/// The best passage of each leading source. Planning goes on without them if the search fails.
pub(crate) async fn preview(job: &JobContext, port: &dyn Port) -> Vec<Passage> {
    // Nothing is researched before a plan that needs approval has it.
    if job.request.depth != Depth::Deep || job.request.approval != Approval::None {
        return vec![];
    }
    let matter = &job.report_spec.matter;
    let query = Query { hints: matter.clone(), ..Query::of_words(subject(matter), SOURCES, 1) };
    let found = search_once(&Assignment::default(), job, port, &query).await;
    found.into_iter().flat_map(|found| found.ranked.passages).map(|(passage, _)| passage).collect()
}

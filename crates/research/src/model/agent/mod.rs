//! The researcher: one loop over tools, for every model. Code makes the first search, and the model ends the subtask.

mod findings;
mod form;
mod notebook;
mod output;
mod reading;
mod render;
mod researcher;
mod shown;
mod task;
mod tools;
mod transcript;

use futures::future::join_all;
use inquiro_evidence::Finding;
use inquiro_sources::passage::Passage;
use inquiro_workflow::step::{Assignment, Research};

use super::ask::RoleContext;
use crate::{Inquiry, note_source, part};
use researcher::{Ended, Researcher};
use transcript::Transcript;

pub(super) async fn research(role: &RoleContext<'_>, assignment: &Assignment) -> Research {
    let (mut research, inquiries) = (Research::default(), Vec::from_iter(Inquiry::all(assignment)));
    for (inquiry, runs) in
        inquiries.iter().zip(join_all(inquiries.iter().map(|own| inquire(role, own))).await)
    {
        let found: Vec<&Finding> =
            runs.iter().flat_map(|run| &run.findings).filter(|own| own.is_verified()).collect();
        if let Some(first) = found.iter().find(|finding| finding.answer.is_some()).or(found.first()) {
            research
                .outputs
                .push((inquiry.product.into(), first.answer.clone().unwrap_or(first.claim.clone())));
        }
        let cited = found.iter().flat_map(|finding| &finding.spans).map(|span| &span.source);
        cited
            .chain(runs.iter().flat_map(|run| &run.sources))
            .for_each(|source| note_source(&mut research, source));
        for run in runs {
            research.findings.extend(run.findings);
            research.queries.extend(run.queries);
            research.unknown.extend(run.unknown);
            research.obstacle = run.obstacle.or(research.obstacle);
            if let Some(failure) = run.failure {
                research.cut_short = Some(failure.cut_short());
                role.or_warn::<()>(Err(failure));
            }
        }
    }
    research
}

/// A text that is to be summarised is read whole, by a researcher for each part of it.
async fn inquire(role: &RoleContext<'_>, inquiry: &Inquiry<'_>) -> Vec<Ended> {
    let passages = match part::read(inquiry, role.job, role.port).await {
        Ok(None) => return vec![Researcher::new(role, inquiry).search_and_read().await],
        Ok(Some(passages)) => passages,
        Err(error) => return vec![Ended { failure: Some(error), ..Ended::default() }],
    };
    let (room, mut used) = (Transcript::new(role, inquiry).read_tokens() * 9 / 10, 0);
    let mut parts: Vec<Vec<Passage>> = Vec::new();
    for passage in passages {
        let tokens = output::tokens_of(&passage);
        used += tokens;
        match parts.last_mut() {
            Some(part) if used <= room => part.push(passage),
            _ => {
                parts.push(vec![passage]);
                used = tokens;
            }
        }
    }
    let read = parts.into_iter().map(|part| Researcher::new(role, inquiry).summarise(part));
    let asked = Ended { queries: vec![inquiry.question.clone()], ..Ended::default() };
    [asked].into_iter().chain(join_all(read).await).collect()
}

//! Tells the subject of a job from others of the same name, by what else the question says about it.

use futures::future::try_join_all;
use inquiro_evidence::Source;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_text::names::{names, subject_name};
use inquiro_text::{TermSet, term_set};

use crate::focus::Focus;
use crate::{Call, CallError, Port, Target};

const MAX_SOURCES: usize = 12;

/// Keeps the passages of sources that name the subject, and that fit its description nearly as well as any does.
/// The first name in `description` is the subject's. If it has other names, such as a town, a source needs one.
pub(crate) async fn keep_subject(
    ranked: &mut Ranked,
    description: &str,
    port: &dyn Port,
) -> Result<(), CallError> {
    let Some(name) = subject_name(description).map(|name| term_set(&name)) else { return Ok(()) };
    let marks = &Focus::of(description).terms - &name;
    let has_other_names = !term_set(&names(description).join("; ")).is_subset(&name);
    let mut sources: Vec<Source> = Vec::new();
    for (passage, _) in &ranked.passages {
        sources.extend(
            (sources.len() < MAX_SOURCES && !sources.contains(&passage.source))
                .then(|| passage.source.clone()),
        );
    }
    let query = Query::of_words(description, 0, 0);
    let read = |source: &Source| port.passages(Call::Read(Target::Stored(source.clone()), query.clone()));
    let fit = |reading: Ranked| {
        let present: TermSet = reading
            .stats
            .containing
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(term, _)| term)
            .collect();
        name.is_subset(&present).then(|| marks.intersection(&present).count())
    };
    let fits: Vec<Option<usize>> =
        try_join_all(sources.iter().map(read)).await?.into_iter().map(fit).collect();
    let floor = fits.iter().flatten().max().map_or(0, |best| best.div_ceil(2)).max(has_other_names.into());
    let kept: Vec<&Source> = sources
        .iter()
        .zip(fits)
        .filter(|(_, fit)| fit.is_some_and(|fit| fit >= floor))
        .map(|(source, _)| source)
        .collect();
    ranked.passages.retain(|(passage, _)| kept.contains(&&passage.source));
    Ok(())
}

//! The report of `builtin`: quotations under headings, each said once, cut to length and put in order.

use chrono::NaiveDate;
use inquiro_evidence::conflict::repeats;
use inquiro_evidence::{Finding, Source};
use inquiro_report::outline::{Chapter, arrange};
use inquiro_report::{Draft, DraftClaim, Section, Topic};
use inquiro_text::{TermSet, count_words, term_set};
use inquiro_workflow::plan::wanted::Wanted;

use crate::JobContext;

/// A quotation's share of the headings and source names around it.
const OVERHEAD_WORDS: usize = 4;

pub(super) fn write(topics: &[Topic], conclusion: Option<Box<Finding>>, job: &JobContext) -> Draft {
    let report_spec = &job.report_spec;
    let words = report_spec.words.unwrap_or(job.request.depth.pick([800, 1600, 4000]));
    let chapters = arrange(&report_spec.outline, &select(topics, words), |_, _| None);
    let is_history = Wanted::by(&report_spec.matter).0 == Wanted::History;
    let is_headed = topics.len() > 1 || !report_spec.outline.is_empty();
    let mut sections: Vec<Section> =
        chapters.iter().map(|chapter| section(chapter, is_history, is_headed)).collect();
    // Without the reader a short answer is only a guess, fit to search with but not to print.
    let answer = conclusion.filter(|finding| !finding.is_answer_guessed);
    let answer = answer
        .and_then(|finding| Some(DraftClaim { text: finding.answer.clone()?, ..DraftClaim::of(&finding) }));
    if let [only] = sections.as_slice()
        && !is_headed
    {
        sections = by_source(only);
    }
    let mut draft = Draft { is_quotations: true, answer, sections, ..Draft::default() };
    draft.restore_uncited(topics);
    draft.drop_repeats();
    draft
}

fn source(finding: &Finding) -> Option<&Source> {
    finding.spans.first().map(|span| &span.source)
}

/// Every topic's best finding, then every source's, then the weightiest of the rest for as long as they fit.
fn select(topics: &[Topic], words: usize) -> Vec<Topic> {
    let all = topics
        .iter()
        .enumerate()
        .flat_map(|(at, topic)| topic.findings.iter().map(move |finding| (at, finding)));
    let mut by_weight: Vec<(usize, &Finding)> = all.collect();
    by_weight.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    let (mut kept, mut used) = (Vec::<(usize, &Finding, TermSet)>::new(), 0);
    for pass in 0..3 {
        for (topic, finding) in by_weight.iter().copied() {
            let (terms, length) = (term_set(&finding.claim), count_words(&finding.claim) + OVERHEAD_WORDS);
            let is_due = match pass {
                0 => kept.iter().all(|(own, ..)| *own != topic),
                1 => {
                    kept.iter().all(|(_, other, _)| source(other) != source(finding))
                        && used + length <= words
                }
                _ => used + length <= words,
            };
            let is_said = |(_, other, other_terms): &(usize, &Finding, TermSet)| {
                other.spans.first().zip(finding.spans.first()).is_some_and(|(span, own)| own.overlaps(span))
                    || repeats((&other.claim, other_terms), (&finding.claim, &terms))
            };
            if is_due && !kept.iter().any(is_said) {
                kept.push((topic, finding, terms));
                used += length;
            }
        }
    }
    let own = |(at, topic): (usize, &Topic)| {
        let is_kept = |finding: &&Finding| {
            kept.iter().any(|(own, other, _)| *own == at && std::ptr::eq(*other, *finding))
        };
        Topic { findings: topic.findings.iter().filter(is_kept).cloned().collect(), ..topic.clone_empty() }
    };
    topics.iter().enumerate().map(own).collect()
}

/// A source's quotations stand together and in its own order. In a history the oldest source comes first.
fn section(chapter: &Chapter, is_history: bool, is_headed: bool) -> Section {
    let found: Vec<&Finding> = chapter.findings().collect();
    let mut ordered = found.clone();
    ordered.sort_by_cached_key(|finding| {
        let date =
            is_history.then(|| source(finding).and_then(|source| source.published).unwrap_or(NaiveDate::MAX));
        (
            date,
            found.iter().position(|other| source(other) == source(finding)),
            finding.spans.first().map(|span| span.start),
        )
    });
    let heading = if is_headed { chapter.heading.clone() } else { String::new() };
    Section::of(heading, ordered.into_iter().map(DraftClaim::of).collect())
}

/// One broad question has no parts to head its sections with, so its sources do.
fn by_source(whole: &Section) -> Vec<Section> {
    const MIN_QUOTATIONS: usize = 4;
    let source_of = |claim: &DraftClaim| claim.findings.first().and_then(source).cloned();
    let claims: Vec<DraftClaim> = whole.claims().cloned().collect();
    if claims.len() < MIN_QUOTATIONS {
        return vec![whole.clone()];
    }
    let runs = claims.chunk_by(|a, b| source_of(a) == source_of(b));
    runs.map(|run| Section::of(source_of(&run[0]).unwrap_or_default().title, run.to_vec())).collect()
}

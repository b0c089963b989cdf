//! Researches one facet of a long request: finds the sources that are about both it and the request as a whole.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use futures::future::{join_all, try_join_all};
use inquiro_evidence::Source;
use inquiro_sources::query::Query;
use inquiro_sources::rank::{Ranked, TermStats, openings};
use inquiro_text::question::Question;
use inquiro_text::{TermSet, pattern, term_set};
use inquiro_workflow::plan::Strategy;
use regex::Regex;

use super::excerpt::{Excerpt, best_distinct, placing, readable_excerpts};
use super::facets::{WHOLE, content};
use super::survey::leading_sources;
use crate::focus::Focus;
use crate::{Call, CallError, Inquiry, JobContext, Port, Target};

const CANDIDATES: usize = 12;
/// The share of the whole request that the best source must deal with, or there is none on the subject.
const ON_SUBJECT: f64 = 0.15;
/// The share of the facet that one of a source's passages must hold.
const ON_FACET: f64 = 0.4;
const NEAR_THE_BEST_ON_SUBJECT: f64 = 0.4;
const NEAR_THE_BEST_FIT: f64 = 0.55;
/// An asker's own turns of phrase are rare in any source, and must not outweigh the subject.
const MAX_RARITY: f64 = 5.0;
/// How much of a term's weight the title, the opening and the body of a source can each earn.
const TITLE_OPENING_BODY: [f64; 3] = [0.3, 0.3, 0.4];

/// What an asker calls these parts of a document, and what its headings do.
static HEADINGS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (
            r"cost|trade-?off|limitation|restriction|objection|risk|hazard|downside|drawback|weakness",
            "drawbacks limitations",
        ),
        (r"wrong|problem|need|motivat|reason|prompted|why", "motivation rationale background"),
        (r"alternative|rejected|turned down", "alternatives"),
    ]
    .map(|(asked, headings)| (pattern(&format!(r"(?i)\b(?:{asked})")), headings))
});

/// The terms of a facet and of the whole request, and how rare each is.
struct Ask {
    facet: TermSet,
    whole: TermSet,
    headings: TermSet,
    stats: TermStats,
}

struct Candidate {
    reading: Ranked,
    on_subject: f64,
    fit: f64,
}

pub(super) async fn research(
    inquiry: &Inquiry<'_>,
    found: &Ranked,
    job: &JobContext,
    port: &dyn Port,
) -> Result<Vec<Excerpt>, CallError> {
    let matter = &job.report_spec.matter;
    let is_whole = inquiry.question == WHOLE || inquiry.question == job.request.query;
    let mut whole = content(matter).join(" ");
    let facet = if is_whole { whole.clone() } else { content(&inquiry.question).join(" ") };
    let search = async |text: &str, hints: &str| in_collections(text, hints, matter, job, port).await;
    let theme = theme(&search(&whole, "").await, &whole);
    whole = format!("{theme} {whole}");
    let further = [search(&facet, &theme).await, search(&whole, "").await];
    let mut sources: Vec<&Source> = Vec::new();
    for (ranked, words) in [(found, &facet), (&further[0], &facet), (&further[1], &whole)] {
        for source in leading_sources(ranked, &Focus::of(words), CANDIDATES) {
            sources.extend((!sources.contains(&source)).then_some(source));
        }
    }
    if let Some(owned) = owners_documents(matter, job, port).await {
        sources.retain(|source| !source.is_in_collection() || owned.contains(source));
    }
    let asked = HEADINGS.iter().filter(|(asks, _)| !is_whole && asks.is_match(&inquiry.question));
    let headings = asked.map(|(_, headings)| *headings).collect::<Vec<_>>().join(" ");
    let query = Query { hints: whole.clone(), ..Query::of_words(format!("{facet} {headings}"), 16, 16) };
    let read = |source: &Source| port.passages(Call::Read(Target::Stored(source.clone()), query.clone()));
    let readings = try_join_all(sources.into_iter().map(read)).await?;
    let stats = if further[1].passages.is_empty() { &found.stats } else { &further[1].stats }.clone();
    let ask = Ask {
        facet: term_set(if is_whole { &whole } else { &facet }),
        whole: term_set(&whole),
        headings: term_set(&headings),
        stats,
    };

    let depth = job.request.depth;
    let (max_sources, per_source) =
        depth.pick(if is_whole { [(4, 2), (6, 2), (10, 2)] } else { [(1, 2), (2, 4), (4, 6)] });
    let offers = ask.rank(readings, is_whole).into_iter().map(|candidate| ask.quotable(&candidate, is_whole));
    let mut chosen: Vec<Excerpt> = Vec::new();
    for offer in offers.filter(|offer| !offer.is_empty()).take(max_sources) {
        let own = best_distinct(offer, inquiry, &chosen.iter().collect::<Vec<_>>(), per_source);
        chosen.extend(own);
    }
    Ok(chosen)
}

/// A facet such as "its drawbacks" names nothing, so its own search is not enough. Only collections are searched
/// further, since that costs nothing.
async fn in_collections(text: &str, hints: &str, matter: &str, job: &JobContext, port: &dyn Port) -> Ranked {
    let query = Query { hints: hints.into(), weigh: matter.into(), ..Query::of_words(text, 100, 4) };
    if job.request.strategy == Strategy::Direct {
        Ranked::default()
    } else {
        search_collections(&query, job, port).await
    }
}

/// A long request has many names, and most are only topics. One that is an organisation with documents of its own
/// confines the research to those.
async fn owners_documents(matter: &str, job: &JobContext, port: &dyn Port) -> Option<Vec<Source>> {
    Question::read(matter).names.first()?;
    let found = search_collections(&Query::of_question(matter, 100, 1), job, port).await.passages;
    let owned = found.into_iter().filter(|(passage, _)| passage.fit.as_ref().is_some_and(|fit| fit.is_owned));
    Some(owned.map(|(passage, _)| passage.source).collect::<Vec<_>>()).filter(|owned| !owned.is_empty())
}

async fn search_collections(query: &Query, job: &JobContext, port: &dyn Port) -> Ranked {
    let names = job.collections().iter();
    let search =
        |name: &String| port.passages(Call::SearchCollection { name: name.clone(), query: query.clone() });
    Ranked::merge(join_all(names.map(search)).await.into_iter().flatten().collect(), query)
}

/// The words that the titles of several leading sources share. They are the field's own name for the subject.
fn theme(overall: &Ranked, whole: &str) -> String {
    let mut counts: BTreeMap<TermSet, (String, usize)> = BTreeMap::new();
    for source in leading_sources(overall, &Focus::of(whole), CANDIDATES) {
        for word in source.title.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2) {
            counts.entry(term_set(word)).or_insert((word.to_owned(), 0)).1 += 1;
        }
    }
    let shared = counts.into_iter().filter(|(terms, (_, count))| !terms.is_empty() && *count > 1);
    shared.map(|(_, (word, _))| word).collect::<Vec<_>>().join(" ")
}

impl Ask {
    /// The sources that are near the best, best first.
    fn rank(&self, readings: Vec<Ranked>, is_whole: bool) -> Vec<Candidate> {
        let judge = |reading: Ranked| {
            let [on_facet, on_subject] =
                [&self.facet, &self.whole].map(|terms| self.dealing_with(terms, &reading));
            // A long source has most words somewhere. One whose title is made of the request's words is about it.
            let mut title =
                term_set(reading.passages.first().map_or("", |(passage, _)| &passage.source.title));
            title.retain(|term| !term.starts_with(|c: char| c.is_ascii_digit()));
            let on_subject =
                on_subject * (1.0 + if title.is_empty() { 0.0 } else { self.share(&title, &self.whole) });
            let on_facet = if is_whole { 1.0 } else { on_facet };
            let has_heading = reading.passages.iter().any(|(passage, _)| self.is_headed(&passage.section));
            Candidate {
                reading,
                on_subject,
                fit: (on_facet + if has_heading { 0.2 } else { 0.0 }) * on_subject,
            }
        };
        let mut candidates: Vec<Candidate> = readings.into_iter().map(judge).collect();
        let central = candidates.iter().map(|candidate| candidate.on_subject).fold(0.0, f64::max);
        candidates.retain(|candidate| {
            central >= ON_SUBJECT && candidate.on_subject >= central * NEAR_THE_BEST_ON_SUBJECT
        });
        candidates.sort_by(|a, b| b.fit.total_cmp(&a.fit));
        let floor = candidates.first().map_or(0.0, |best| best.fit * NEAR_THE_BEST_FIT);
        candidates.retain(|candidate| candidate.fit >= floor);
        candidates
    }

    fn is_headed(&self, section: &str) -> bool {
        !term_set(section).is_disjoint(&self.headings)
    }

    /// The mean of `presence` over `terms`, in which rare ones count for more.
    fn mean(&self, terms: &TermSet, presence: impl Fn(&String) -> f64) -> f64 {
        let weight = |term: &String| self.stats.rarity(term).min(MAX_RARITY);
        let total: f64 = terms.iter().map(weight).sum();
        terms.iter().map(|term| weight(term) * presence(term)).sum::<f64>() / total.max(f64::MIN_POSITIVE)
    }

    fn share(&self, terms: &TermSet, found: &TermSet) -> f64 {
        self.mean(terms, |term| found.contains(term).into())
    }

    /// From 0 to 1. A word counts for more in the title or opening, and the more of the source's passages have it.
    fn dealing_with(&self, terms: &TermSet, reading: &Ranked) -> f64 {
        let opening = openings(reading.passages.iter().map(|(passage, _)| passage));
        let title = term_set(opening.first().map_or("", |first| &first.source.title));
        let opening =
            term_set(&opening.iter().map(|passage| passage.text.as_str()).collect::<Vec<_>>().join(" "));
        let expected = 0.5 + reading.stats.passages as f64 / 10.0;
        self.mean(terms, |term| {
            let count = reading.stats.containing.get(term).copied().unwrap_or(0) as f64;
            let parts = [
                f64::from(title.contains(term)),
                f64::from(opening.contains(term)),
                count / (count + expected),
            ];
            parts.iter().zip(TITLE_OPENING_BODY).map(|(part, weight)| part * weight).sum()
        })
    }

    /// The source's opening and its best sentences, if any passage of it is on the facet.
    fn quotable(&self, candidate: &Candidate, is_whole: bool) -> Vec<Excerpt> {
        let passages = || candidate.reading.passages.iter().map(|(passage, _)| passage);
        let openings = openings(passages());
        let (mut excerpts, mut is_on_facet) = (Vec::new(), is_whole);
        for passage in passages() {
            let around = term_set(&format!("{} {} {}", passage.source.title, passage.section, passage.text));
            let in_passage = self.share(&self.facet, &around)
                + if self.is_headed(&passage.section) { ON_FACET } else { 0.0 };
            is_on_facet |= in_passage >= ON_FACET;
            let opening = openings.iter().position(|opening| opening.is_same_as(passage));
            if opening.is_none() && in_passage < ON_FACET && !is_whole {
                continue;
            }
            let first = opening.and_then(|_| Excerpt::lead(passage));
            for (rank, excerpt) in first.into_iter().chain(readable_excerpts(passage)).enumerate() {
                let lead = opening.map_or(0.0, |at| 1.0 / (1 + at + rank.min(1)) as f64);
                let words =
                    self.share(&self.facet, &excerpt.terms) + 2.0 * self.share(&self.whole, &excerpt.terms);
                let place = placing(passage, &(&self.whole | &self.headings));
                let score = 1.0 + excerpt.score + lead + words + 0.5 * in_passage + place;
                excerpts.push(Excerpt { score: score * candidate.on_subject.sqrt(), ..excerpt });
            }
        }
        if is_on_facet { excerpts } else { vec![] }
    }
}

//! The tools that read. They change nothing, so a turn's calls run at once.

use std::cmp::Reverse;

use futures::future::{join, join_all};
use inquiro_evidence::{Label, Source};
use inquiro_sources::part::{self, Part, Phrases, WINDOW};
use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::Hit;
use inquiro_text::{count_words, estimate_tokens, one_line, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::plan::Tool;

use super::output::{Order, Output};
use super::shown::{Place, Shown};
use super::tools::{Find, Open, Search};
use crate::model::ask::RoleContext;
use crate::retrieve::{rerank, retrieve, search_once};
use crate::{Call, CallError, Inquiry, Target, source_priority};

pub(super) const MAX_QUERIES: usize = 8;
const MAX_LISTED: usize = 60;
const MATCHES_RANKED: usize = 60;
const MATCHES_PER_SOURCE: usize = 3;
const MAX_LINKS: usize = 12;
const PASSAGES_RANKED: usize = 24;
const CHARS_PER_WORD: usize = 6;

pub(super) struct Reader<'a> {
    pub role: &'a RoleContext<'a>,
    pub inquiry: &'a Inquiry<'a>,
    pub shown: &'a Shown,
}

#[derive(Default)]
pub(super) struct Read {
    pub output: Output,
    /// The hits of a search that were not good enough to show.
    pub rest: Vec<Passage>,
    /// A source that could not be searched, although others could.
    pub failure: Option<CallError>,
}

/// A mistake of the model's, or a call that failed.
pub(super) enum ReadError {
    Mistake(String),
    Call(CallError),
}

impl From<String> for ReadError {
    fn from(mistake: String) -> Self {
        Self::Mistake(mistake)
    }
}

impl From<CallError> for ReadError {
    fn from(error: CallError) -> Self {
        Self::Call(error)
    }
}

impl From<Output> for Read {
    fn from(output: Output) -> Self {
        Self { output, ..Self::default() }
    }
}

/// The hits of one page stand where the best of them did, in the order of the text, so that a table reads as one.
fn keep_pages_together(passages: &mut [Passage]) {
    let page = |passage: &Passage| (passage.source.hash.clone(), passage.page.ok_or(passage.section.clone()));
    let pages: Vec<_> = passages.iter().map(page).collect();
    passages.sort_by_cached_key(|own| (pages.iter().position(|known| *known == page(own)), own.start));
}

impl Reader<'_> {
    pub async fn search(&self, Search { queries, documents }: &Search) -> Result<Read, ReadError> {
        let queries = &queries[..queries.len().min(MAX_QUERIES)];
        if queries.iter().all(|text| count_words(text) == 0) {
            return Err(format!("Give 1 to {MAX_QUERIES} queries.").into());
        }
        let mut within = Vec::new();
        for id in documents {
            within.push(self.source(id).await?);
        }
        let search = async |text: &String| {
            join(self.role.port.log("search", text.clone()), self.rank(text, &within)).await.1
        };
        let (mut read, mut wanted) = (Read::default(), Vec::<Passage>::new());
        for found in join_all(queries.iter().map(search)).await {
            let (ranked, hits, failure) = match found {
                Err(error) if queries.len() == 1 || matches!(error, CallError::Halted(_)) => {
                    return Err(error.into());
                }
                found => found.unwrap_or_else(|error| (Ranked::default(), 0, Some(error))),
            };
            let mut fresh = 0;
            for (passage, _) in ranked.passages {
                if fresh == hits {
                    read.rest.push(passage);
                } else if !wanted.iter().any(|own| own.is_same_as(&passage)) {
                    fresh += usize::from(!self.shown.is_in_view(&passage));
                    wanted.push(passage);
                }
            }
            read.output.links.extend(self.links(ranked.links, &wanted));
            read.failure = failure.or(read.failure);
        }
        read.output.text = match &read.failure {
            Some(failure) => format!("Not every source could be searched: {}", failure.notice()),
            None if wanted.is_empty() => "The search found nothing.".into(),
            None => String::new(),
        };
        if !self.role.profile(Role::Researcher).needs_guidance {
            keep_pages_together(&mut wanted);
        }
        read.output.passages = wanted;
        Ok(read)
    }

    /// With how many of them to show.
    async fn rank(
        &self,
        text: &str,
        within: &[Source],
    ) -> Result<(Ranked, usize, Option<CallError>), CallError> {
        let (RoleContext { job, port, .. }, assignment) = (*self.role, self.inquiry.assignment);
        let profile = self.role.profile(Role::Researcher);
        let mut hits = job.request.depth.pick(profile.hits);
        let per_source = if within.is_empty() { hits.max(4) * 3 / 4 } else { PASSAGES_RANKED };
        let hints = assignment.spec.boundaries.in_scope.join("; ");
        let query = Query { hints, ..Query::of_question(&one_line(text), PASSAGES_RANKED, per_source) };
        let (mut ranked, failure) = if within.is_empty() && profile.needs_guidance {
            // At depth `deep` code then follows the leads, as a capable model does for itself.
            let found = retrieve(assignment, job, port, &query).await?;
            (found.ranked, found.failure)
        } else if within.is_empty() {
            let mut found = search_once(assignment, job, port, &query).await?;
            source_priority::prefer(&mut found.ranked, &assignment.question);
            (found.ranked, found.failure)
        } else {
            let (stored, pages): (Vec<&Source>, Vec<&Source>) =
                within.iter().partition(|own| own.is_in_collection());
            let query = Query { within: stored.iter().map(|own| own.hash.clone()).collect(), ..query };
            let collections = job.collections().iter().filter(|_| !stored.is_empty());
            let calls =
                collections.map(|name| Call::SearchCollection { name: name.clone(), query: query.clone() });
            let calls = calls
                .chain(pages.into_iter().map(|page| Call::Read(Target::Stored(page.clone()), query.clone())));
            let rankings = join_all(calls.map(|call| port.passages(call))).await;
            (Ranked::merge(rankings.into_iter().collect::<Result<_, _>>()?, &query), None)
        };
        // A model that reads few passages needs the best of them first, and then needs fewer.
        if profile.needs_guidance {
            ranked.passages.retain(|(passage, _)| !self.shown.is_in_view(passage));
            if rerank(&mut ranked, &self.inquiry.question, job, port).await {
                hits = hits * 3 / 4;
            }
        }
        Ok((ranked, hits, failure))
    }

    /// Those that stand in `passages`. A step that has seen private text may follow none.
    fn links(&self, links: Vec<inquiro_sources::Link>, passages: &[Passage]) -> Vec<Hit> {
        let may_follow = self.role.job.label != Some(Label::Private);
        let is_shown = |text: &str| passages.iter().any(|passage| passage.text.contains(text));
        let shown = links.into_iter().filter(|link| may_follow && is_shown(&link.text)).take(MAX_LINKS);
        shown.map(|link| Hit { url: link.url, title: link.text, ..Hit::default() }).collect()
    }

    async fn fetch(&self, hit: Hit) -> Result<Ranked, CallError> {
        let query = Query::of_words(&self.inquiry.question, PASSAGES_RANKED, PASSAGES_RANKED);
        self.role.port.passages(Call::Read(Target::Page(hit), query)).await
    }

    async fn source(&self, id: &str) -> Result<Source, ReadError> {
        match self.shown.place(id)? {
            Place::Stored(source) => Ok(source.clone()),
            Place::Link(hit) => match self.fetch(hit.clone()).await {
                Ok(mut ranked) if !ranked.passages.is_empty() => Ok(ranked.passages.swap_remove(0).0.source),
                Err(halt @ CallError::Halted(_)) => Err(halt.into()),
                _ => Err("That link cannot be read.".to_owned().into()),
            },
        }
    }

    pub async fn documents(&self, filter: &str, limit: Option<usize>) -> Result<Read, ReadError> {
        let RoleContext { job, port, .. } = *self.role;
        let listing =
            port.documents(job.collections(), &shorten(filter, 2000), limit.unwrap_or(MAX_LISTED)).await?;
        let text = match listing.first.len() {
            0 => "There are no documents to list.".into(),
            some if listing.has_no_match => {
                format!(
                    "No document has any of those words in its name. These are {some} of the {}:",
                    listing.total
                )
            }
            all if all == listing.total => "These are all the documents:".into(),
            some => format!("Of {} documents, the {some} whose names fit best:", listing.total),
        };
        Ok(Output { documents: listing.first, ..Output::text(text) }.into())
    }

    pub async fn outline(&self, id: &str, room: u64) -> Result<Read, ReadError> {
        let source = self.source(id).await?;
        let (_, outline) =
            join(self.role.port.log("outline", source.title.clone()), self.role.port.outline(&source)).await;
        let outline = outline?;
        let line = |entry: &part::Entry| {
            let page = entry.page.map(|page| format!("page {page}, ")).unwrap_or_default();
            let (marks, words) = ("#".repeat(entry.level.into()), entry.chars / CHARS_PER_WORD);
            format!("\n{marks} {} ({page}{words} words)", shorten(&entry.heading, 100))
        };
        let down_to = |level: u8| {
            outline.entries.iter().filter(|entry| entry.level <= level).map(line).collect::<String>()
        };
        let top = outline.entries.iter().map(|entry| entry.level).min().unwrap_or(1);
        let fitting = (top..=6).rev().map(down_to).find(|lines| estimate_tokens(lines) <= room);
        let pages = if outline.pages > 0 { format!("{} pages and ", outline.pages) } else { String::new() };
        let size = format!("It has {pages}about {} words.", outline.chars / CHARS_PER_WORD);
        Ok(Output::text(size + &fitting.unwrap_or_else(|| down_to(top))).into())
    }

    pub async fn open(&self, Open { document, pages, section, cursor }: &Open) -> Result<Read, ReadError> {
        let (part, place) = match (pages.trim(), section.trim()) {
            ("", "") => (Part::Whole, String::new()),
            ("", section) => (Part::Section(section.into()), format!(", {section}")),
            (pages, _) => {
                let (first, last) = pages.split_once(['-', '–']).unwrap_or((pages, pages));
                let range = first.trim().parse().ok().zip(last.trim().parse().ok());
                let (first, last) = range.ok_or("Give one page, or one range such as 7-9.".to_owned())?;
                (Part::Pages(first..=last), format!(", page {pages}"))
            }
        };
        let source = self.source(document).await?;
        let passages =
            self.passages(("open", format!("{}{place}", source.title)), &source, part, *cursor).await?;
        if passages.is_empty() {
            return Err("It has no such part, or no text there. Its outline says what it has."
                .to_owned()
                .into());
        }
        let links = match source.url.filter(|_| {
            self.role.job.label != Some(Label::Private) && !source.is_snippet && source.document_id.is_none()
        }) {
            Some(url) => self.fetch(Hit { url, ..Hit::default() }).await.unwrap_or_default().links,
            None => vec![],
        };
        let order = Order::AsWritten { has_more: passages.len() == WINDOW };
        // A parser can take a part of a section for the next one.
        let end =
            passages.last().filter(|_| pages.is_empty() && !section.is_empty() && passages.len() < WINDOW);
        let text = end.map(|last| {
            format!(
                "To read on past the end of this section, call open with no section and cursor {}.",
                last.start + 1
            )
        });
        Ok(Output {
            links: self.links(links, &passages),
            passages,
            order,
            ..Output::text(text.unwrap_or_default())
        }
        .into())
    }

    /// A search ranks whole documents first, and so misses a late mention in one that is about something else.
    async fn find_everywhere(&self, pattern: &str) -> Result<Read, ReadError> {
        let (RoleContext { job, port, .. }, phrases) = (*self.role, Phrases::new(pattern));
        if !self.inquiry.assignment.spec.may_use(Tool::Search) || job.collections().is_empty() {
            return Err("Name the source to look in.".to_owned().into());
        }
        let quoted = pattern
            .split('|')
            .filter(|own| count_words(own) > 0)
            .map(|own| format!("\"{}\"", one_line(&own.replace('"', " "))));
        let queries =
            quoted.take(MAX_QUERIES).map(|own| Query::of_question(&own, MATCHES_RANKED, MATCHES_PER_SOURCE));
        let calls = queries.flat_map(|query| {
            job.collections()
                .iter()
                .map(move |name| Call::SearchCollection { name: name.clone(), query: query.clone() })
        });
        let (_, found) =
            join(port.log("find", format!("“{pattern}”")), join_all(calls.map(|call| port.passages(call))))
                .await;
        let mut passages: Vec<Passage> = Vec::new();
        for ranked in found {
            for (passage, _) in ranked?.passages {
                let is_new =
                    phrases.are_in(&passage.text) && !passages.iter().any(|own| own.is_same_as(&passage));
                passages.extend(is_new.then_some(passage));
            }
        }
        passages.sort_by_key(|passage| Reverse(passage.source.published));
        let text = match passages.len() {
            0 => "There is no match.",
            _ => "These are the best few matches of each document.",
        };
        passages.truncate(MAX_LISTED);
        Ok(Output { passages, order: Order::Mentions(phrases), ..Output::text(text) }.into())
    }

    pub async fn find(&self, Find { document, pattern, cursor }: &Find) -> Result<Read, ReadError> {
        if document.is_empty() {
            return self.find_everywhere(pattern).await;
        }
        let (source, phrases) = (self.source(document).await?, Phrases::new(pattern));
        let activity = ("find", format!("“{pattern}” in {}", source.title));
        let passages = self.passages(activity, &source, Part::Matching(phrases.clone()), *cursor).await?;
        let text = if passages.is_empty() { "There is no match." } else { "" };
        let order = Order::Matches { phrases, has_more: passages.len() == WINDOW };
        Ok(Output { passages, order, ..Output::text(text) }.into())
    }

    async fn passages(
        &self,
        (tool, text): (&str, String),
        source: &Source,
        part: Part,
        from: usize,
    ) -> Result<Vec<Passage>, CallError> {
        let port = self.role.port;
        let (_, ranked) =
            join(port.log(tool, text), port.passages(Call::Open { source: source.clone(), part, from }))
                .await;
        Ok(ranked?.passages.into_iter().map(|(passage, _)| passage).collect())
    }
}

//! The loop. Every call that a turn asks for is made, and answered in order.

use futures::future::{OptionFuture, join, join_all};
use inquiro_evidence::{Finding, Source, independent_sources};
use inquiro_sources::passage::Passage;
use inquiro_text::{count_words, shorten, term_set};
use inquiro_workflow::budget::Role;
use inquiro_workflow::depth::Depth;
use inquiro_workflow::plan::Tool;
use tracing::{Instrument, Span, info_span};

use super::notebook::Notebook;
use super::output::Output;
use super::reading::{MAX_QUERIES, Read, ReadError, Reader};
use super::shown::Shown;
use super::tools::{self, Finish, Search, Use};
use super::transcript::{Answer, Asked, Transcript};
use crate::model::ask::RoleContext;
use crate::{CallError, Inquiry, Profile};

const MAX_CALLS_PER_TURN: usize = 40;
const MAX_UNKNOWNS: usize = 5;
/// The shortest report that earns a second look.
const LONG_REPORT_WORDS: usize = 400;
const SECOND_LOOK: &str = include_str!("../../../prompts/second_look.txt");
const NOT_FINISHED: &str = "\nThe research goes on, and accepted findings are kept. Mend or drop any finding that was rejected, read any new results, and finish again.";

#[derive(Default)]
pub(super) struct Ended {
    pub findings: Vec<Finding>,
    pub queries: Vec<String>,
    pub sources: Vec<Source>,
    pub unknown: Vec<String>,
    pub obstacle: Option<String>,
    /// What ended it, or a failure that did not but may be why it found nothing.
    pub failure: Option<CallError>,
}

pub(super) struct Researcher<'a> {
    role: &'a RoleContext<'a>,
    inquiry: &'a Inquiry<'a>,
    profile: Profile,
    transcript: Transcript<'a>,
    shown: Shown,
    notebook: Notebook<'a>,
    /// The rest of the last search.
    unseen: Vec<Passage>,
    made: Vec<Use>,
    ended: Ended,
}

fn span_of(tool: &str) -> Span {
    info_span!(
        "execute_tool",
        otel.name = format!("execute_tool {tool}"),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = tool
    )
}

impl<'a> Researcher<'a> {
    pub fn new(role: &'a RoleContext<'a>, inquiry: &'a Inquiry<'a>) -> Self {
        Self {
            role,
            inquiry,
            profile: role.profile(Role::Researcher),
            transcript: Transcript::new(role, inquiry),
            shown: Shown::default(),
            notebook: Notebook::new(role, inquiry),
            unseen: vec![],
            made: vec![],
            ended: Ended::default(),
        }
    }

    pub async fn search_and_read(mut self) -> Ended {
        let result = match self.first_search().await {
            Ok(first) => self.run(first, self.owes_a_second_look()).await,
            Err(error) => Err(error),
        };
        self.end(result)
    }

    pub async fn summarise(mut self, passages: Vec<Passage>) -> Ended {
        let task = "These sentences are one part of the text, and others read the rest. Give its main points, and finish.";
        let result = self.run(vec![(None, Output { passages, ..Output::text(task) })], false).await;
        self.end(result)
    }

    fn end(mut self, result: Result<(), CallError>) -> Ended {
        let mut sources: Vec<Source> =
            self.shown.passages.into_iter().map(|passage| passage.source).collect();
        sources.dedup();
        // The result comes first, even if it was noted last.
        self.notebook.findings.sort_by_key(|finding| finding.is_verified() && finding.answer.is_none());
        Ended {
            findings: self.notebook.findings,
            sources,
            failure: result.err().or(self.ended.failure),
            ..self.ended
        }
    }

    /// It goes in as the user's text, since a vendor refuses a call that its model did not sign.
    async fn first_search(&mut self) -> Result<Vec<Answer>, CallError> {
        let (spec, query) = (&self.inquiry.assignment.spec, self.inquiry.first_query());
        if !spec.may_use(Tool::Search) && !spec.may_use(Tool::Read) {
            return Ok(vec![]);
        }
        let search = Search { queries: vec![query.into()], documents: vec![] };
        let reader = Reader { role: self.role, inquiry: self.inquiry, shown: &self.shown };
        let listed = Some(self.profile.documents_listed)
            .filter(|count| *count > 0 && !self.role.job.collections().is_empty());
        let list =
            OptionFuture::from(listed.map(|count| reader.documents(&self.inquiry.question, Some(count))));
        let (list, found) = join(list, reader.search(&search)).await;
        self.record_search(&search);
        let found = match found {
            Err(ReadError::Call(error)) => return Err(error),
            found => self.take(found)?,
        };
        let heading = listed.map(|_| Output::text("A first search found:"));
        let outputs =
            list.and_then(Result::ok).map(|list| list.output).into_iter().chain(heading).chain([found]);
        Ok(outputs.map(|output| (None, output)).collect())
    }

    async fn run(&mut self, mut answers: Vec<Answer>, mut looks_again: bool) -> Result<(), CallError> {
        let turns = self.role.job.request.depth.pick(self.profile.turns);
        let (mut idle, mut mending) = (0, 0);
        for turn in 1..=turns {
            // It is asked one turn early, so that it can still mend what is refused.
            let is_last =
                turn + 1 >= turns || idle > 0 && idle >= self.profile.idle_turns && self.profile.calls_tools;
            let asked =
                self.transcript.turn(&answers, &self.notebook.notes, &mut self.shown, is_last).await?;
            let finish = asked.iter().position(|(_, own)| matches!(own, Ok(Use::Finish(_))));
            let found_before = self.notebook.verified().count();
            let made = self.make(&asked).await?;
            let has_found = self.notebook.verified().count() > found_before;
            let is_noting = |at: &usize| matches!(asked[*at].1, Ok(Use::Note(_) | Use::Finish(_)));
            let was_refused = (0..asked.len()).filter(is_noting).any(|at| made[at].0.is_error);
            let has_news = made.iter().any(|(_, is_new)| *is_new);
            answers = asked.into_iter().zip(made).map(|((call, _), (output, _))| (call, output)).collect();
            idle = if has_news || has_found && !self.profile.needs_guidance { 0 } else { idle + 1 };
            mending += usize::from(was_refused && !has_news);
            let may_mend = was_refused && mending <= self.profile.mending_turns;
            match finish {
                _ if self.ended.obstacle.is_some() && !may_mend => break,
                Some(_) if has_found && let Some(next) = self.read_on() => answers.push((None, next)),
                Some(at) if has_found && !is_last && std::mem::take(&mut looks_again) => {
                    answers[at].1.text += SECOND_LOOK
                }
                Some(at) if has_news || may_mend => answers[at].1.text += NOT_FINISHED,
                Some(_) => break,
                None if idle > self.profile.idle_turns && !may_mend => break,
                None => {}
            }
        }
        Ok(())
    }

    /// A capable model finishes once it has an answer, and a long report needs more than that.
    fn owes_a_second_look(&self) -> bool {
        let (job, assignment) = (self.role.job, self.inquiry.assignment);
        let is_long = job
            .report_spec
            .words
            .map_or(job.request.depth == Depth::Deep, |words| words >= LONG_REPORT_WORDS);
        let is_narrow = assignment.is_cell
            || assignment.is_link
            || assignment.is_list
            || assignment.spec.target_gap.is_some();
        is_long && !is_narrow && !self.profile.needs_guidance && job.request.depth != Depth::Quick
    }

    /// Small models stop at their first finding. While passages yield any and more are needed, code shows the next.
    fn read_on(&mut self) -> Option<Output> {
        let (assignment, depth) = (self.inquiry.assignment, self.role.job.request.depth);
        if !self.profile.needs_guidance {
            return None;
        }
        let wants_more = assignment.is_list
            || self.inquiry.is_broad() && depth != Depth::Quick
            || independent_sources(assignment.known.iter().chain(self.notebook.verified()))
                < assignment.min_sources;
        self.unseen.retain(|passage| !self.shown.is_in_view(passage));
        let count = self.unseen.len().min(depth.pick(self.profile.hits));
        (wants_more && count > 0)
            .then(|| Output { passages: self.unseen.drain(..count).collect(), ..Output::default() })
    }

    /// The output of each call, and whether it gives something new to look at. The reads run at once. Calculations
    /// come before findings, which may use them.
    async fn make(&mut self, asked: &[Asked]) -> Result<Vec<(Output, bool)>, CallError> {
        let spec = &self.inquiry.assignment.spec;
        let allowed = |(at, (_, own)): (usize, &'_ Asked)| match own {
            _ if at >= MAX_CALLS_PER_TURN => {
                Err(format!("A turn may make at most {MAX_CALLS_PER_TURN} calls."))
            }
            Ok(own) if !tools::is_allowed(own.name(), spec) => {
                Err("This task may not use that tool.".to_owned())
            }
            own => own.clone(),
        };
        let uses: Vec<Result<Use, String>> = asked.iter().enumerate().map(allowed).collect();
        let reads = join_all(uses.iter().map(|own| self.read(own))).await;
        let mut outputs = Vec::new();
        for (own, read) in uses.iter().zip(reads) {
            let output = match (own, read) {
                (Ok(Use::Calc(calc)), _) => {
                    self.notebook.calc(calc, &self.shown).instrument(span_of("calc")).await
                }
                // The findings of this turn are still noted.
                (_, Some(read)) => self
                    .take(read)
                    .unwrap_or_else(|halt| Output::error(self.ended.failure.insert(halt).notice().message)),
                (_, None) => Output::default(),
            };
            let is_new = match (own, output.passages.as_slice()) {
                (Ok(own @ (Use::Calc(_) | Use::Outline(_) | Use::Documents(_))), _) => {
                    !self.made.contains(own)
                }
                (_, passages) => passages.iter().any(|passage| !self.shown.is_in_view(passage)),
            };
            // A finding can use a calculation of its own turn, so that need not hold up the end.
            let is_used_up =
                matches!(own, Ok(Use::Calc(_))) && uses.iter().any(|own| matches!(own, Ok(Use::Finish(_))));
            outputs.push((output, is_new && !is_used_up));
            if let Ok(Use::Search(search)) = own {
                self.record_search(search);
            }
            self.made.extend(own.clone());
        }
        for (own, (output, _)) in uses.iter().zip(&mut outputs) {
            let (findings, name) = match own {
                Ok(Use::Note(note)) => (&note.findings, "note"),
                Ok(Use::Finish(finish)) => (self.heed(finish), "finish"),
                _ => continue,
            };
            *output = self.notebook.note(findings, &self.shown).instrument(span_of(name)).await?;
        }
        match self.ended.failure.take_if(|failure| matches!(failure, CallError::Halted(_))) {
            Some(halt) => Err(halt),
            None => Ok(outputs),
        }
    }

    /// None for a tool that does not read.
    async fn read(&self, own: &Result<Use, String>) -> Option<Result<Read, ReadError>> {
        let reader = Reader { role: self.role, inquiry: self.inquiry, shown: &self.shown };
        let own = match own {
            Ok(Use::Calc(_) | Use::Note(_) | Use::Finish(_)) => return None,
            Ok(own) => own,
            Err(mistake) => return Some(Err(mistake.clone().into())),
        };
        let read = async {
            Some(match own {
                Use::Search(Search { queries, documents })
                    if documents.is_empty() && queries.iter().all(|query| self.has_tried(query)) =>
                {
                    Err("That search has been made. Use other words.".to_owned().into())
                }
                Use::Search(search) => reader.search(search).await,
                Use::Documents(list) => {
                    join(
                        self.role.port.log("documents", list.filter.clone()),
                        reader.documents(&list.filter, None),
                    )
                    .await
                    .1
                }
                Use::Outline(outline) => {
                    reader.outline(&outline.document, self.transcript.read_tokens() / 2).await
                }
                Use::Open(open) => reader.open(open).await,
                Use::Find(find) => reader.find(find).await,
                Use::Calc(_) | Use::Note(_) | Use::Finish(_) => return None,
            })
        };
        Box::pin(read).instrument(span_of(own.name())).await
    }

    /// Only a halt is an error. The model hears of any other failure, and may go on.
    fn take(&mut self, read: Result<Read, ReadError>) -> Result<Output, CallError> {
        match read {
            Ok(Read { output, rest, failure }) => {
                self.unseen = if rest.is_empty() { std::mem::take(&mut self.unseen) } else { rest };
                self.ended.failure = self.ended.failure.take().or(failure);
                Ok(output)
            }
            Err(ReadError::Mistake(mistake)) => Ok(Output::error(mistake)),
            Err(ReadError::Call(halt @ CallError::Halted(_))) => Err(halt),
            Err(ReadError::Call(error)) => {
                Ok(Output::error(self.ended.failure.insert(error).notice().message))
            }
        }
    }

    fn has_tried(&self, query: &str) -> bool {
        let terms = term_set(query);
        self.ended.queries.iter().any(|tried| term_set(tried) == terms)
    }

    fn record_search(&mut self, search: &Search) {
        for query in search.queries.iter().take(MAX_QUERIES).map(|query| shorten(query, 1000)) {
            if !query.is_empty() && !self.has_tried(&query) {
                let is_the_question = query == self.inquiry.question;
                self.notebook
                    .notes
                    .extend((!is_the_question).then(|| format!("Search tried: {}", shorten(&query, 200))));
                self.ended.queries.push(query);
            }
        }
    }

    fn heed<'f>(&mut self, finish: &'f Finish) -> &'f Vec<tools::Proposed> {
        let unknown =
            finish.still_unknown.iter().map(|part| shorten(part, 300)).filter(|part| !part.is_empty());
        self.ended.unknown = unknown.take(MAX_UNKNOWNS).collect();
        // Models fill an unused field with "None".
        self.ended.obstacle = Some(finish.obstacle.clone()).filter(|words| count_words(words) > 1);
        &finish.findings
    }
}

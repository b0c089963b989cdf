//! A job that follows up on another: what it is given of its thread, and what it makes of its question.

use std::sync::Arc;

use inquiro_evidence::{Finding, Notice, Span};
use inquiro_report::{Draft, ReportOptions, StopReason};
use inquiro_text::question::{asks_for_rewrite, standing_alone};
use inquiro_text::{addresses, shorten};
use serde::{Deserialize, Serialize};

use super::{BUILTIN, Inheritance, Job, PlanInfo, Run, Stage, Status, Subtask, SubtaskStatus};
use crate::Timestamp;
use crate::coverage::Iteration;
use crate::plan::{self, Strategy, SubtaskSpec};
use crate::request::{Approval, JobRequest, Sources};
use crate::step::{Conversation, Intent, Proposal, Step, Turn, Work};

/// How far back a follow-up sees.
pub const MAX_TURNS: usize = 10;
const MAX_EVIDENCE: usize = 400;
const MAX_ANSWER_CHARS: usize = 20_000;
const CONTEXT_TURNS: usize = 3;
const CONTEXT_CHARS: usize = 3000;
const EARLIER: &str = "found_earlier";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thread {
    conversation: Conversation,
    /// None unless the parent has a report.
    basis: Option<Basis>,
}

/// The research that a rewrite takes over whole, so that its gaps, conflicts and coverage stay what they were.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Basis {
    request: Arc<JobRequest>,
    /// The one that it was sent with, which a follow-up inherits.
    given_language: Option<String>,
    plan: PlanInfo,
    subtasks: Vec<Subtask>,
    iterations: Vec<Iteration>,
    draft: Draft,
    iteration: u32,
    strategy: Strategy,
    stop_reason: Option<StopReason>,
}

/// What a follow-up has been taken to mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// It stands alone, and takes the place of the one that was sent.
    pub request: Arc<JobRequest>,
    pub kind: ReadingKind,
    /// The question as the rule makes it, from the person's words alone. A model's wording may hold private text.
    pub own_words: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadingKind {
    /// A model is still to read it.
    Unread,
    Rewrite,
    /// The thread's evidence answers it.
    Answered,
    Open,
}

impl Thread {
    /// `earlier` begins with the parent. Evidence is kept where it came from the same sources as `request` has.
    pub fn of(earlier: &[Job], request: &JobRequest) -> Self {
        let turn = |job: &Job| Turn {
            asked: job.given.query.clone(),
            answer: if job.state.status == Status::Completed {
                shorten(&job.draft.synthesis(), MAX_ANSWER_CHARS)
            } else {
                String::new()
            },
            words: job.draft.words(),
            is_rewrite: job.reading() == Some(ReadingKind::Rewrite),
            is_private: job.request.reads_private_text(),
        };
        let places = |request: &JobRequest| Sources { share_with_web: false, ..request.sources().clone() };
        let mut evidence: Vec<Finding> = Vec::new();
        for job in earlier.iter().filter(|job| places(&job.request) == places(request)) {
            // A long report also cites the text around its findings.
            let quoted = |span: &Span| Finding {
                claim: span.as_read(),
                spans: vec![span.clone()],
                ..Finding::default()
            };
            let around = job.draft.spans_beside(job.verified_findings());
            for finding in job.verified_findings().cloned().chain(around.iter().map(quoted)) {
                if evidence.len() < MAX_EVIDENCE && evidence.iter().all(|known| known.claim != finding.claim)
                {
                    evidence.push(finding);
                }
            }
        }
        let basis = earlier.first().filter(|job| job.state.status == Status::Completed).map(|job| Basis {
            request: job.request.clone(),
            given_language: job.given.language.clone(),
            plan: job.plan.clone(),
            subtasks: job.subtasks.clone(),
            iterations: job.iterations.clone(),
            draft: job.draft.clone(),
            iteration: job.state.iteration,
            strategy: job.state.strategy,
            stop_reason: job.state.stop_reason,
        });
        Self {
            conversation: Conversation {
                asked: request.query.clone(),
                turns: earlier.iter().rev().map(turn).collect(),
                evidence,
            },
            basis,
        }
    }

    /// The hashes of the collections' texts that its evidence quotes.
    pub fn quoted_documents(&self) -> Vec<&str> {
        let spans = self.conversation.evidence.iter().flat_map(|finding| &finding.spans);
        spans.filter(|span| span.source.is_in_collection()).map(|span| span.source.hash.as_str()).collect()
    }

    /// A document that has been replaced or removed since answers no new question.
    pub fn keep_documents(&mut self, current: &[String]) {
        let is_current = |span: &Span| !span.source.is_in_collection() || current.contains(&span.source.hash);
        self.conversation.evidence.retain(|finding| finding.spans.iter().all(is_current));
    }

    /// The request with the thread as its background, and a question that is made from the person's own words alone.
    fn by_rule(&self, request: &JobRequest) -> JobRequest {
        let turns = &self.conversation.turns;
        let questions: Vec<&str> =
            turns.iter().filter(|turn| !turn.is_rewrite).map(|turn| turn.asked.as_str()).collect();
        let all = questions.iter().copied().chain([request.query.as_str()]).map(str::to_owned);
        let query = all.reduce(|earlier, next| standing_alone(&next, &earlier)).unwrap_or_default();
        let latest = &questions[questions.len().saturating_sub(CONTEXT_TURNS)..];
        let asked =
            latest.iter().map(|asked| format!("This follows up on: {}", shorten(asked, CONTEXT_CHARS)));
        let mut contexts = [
            Vec::from_iter(request.context.clone().into_iter().chain(asked)),
            Vec::from_iter(request.private_context.clone()),
        ];
        let answer = turns.last().map_or("", |turn| &turn.answer);
        contexts[usize::from(turns.iter().any(|turn| turn.is_private))]
            .push(format!("The last answer was: {}", shorten(answer, CONTEXT_CHARS)));
        let [context, private_context] =
            contexts.map(|lines| Some(lines.join("\n")).filter(|text| !text.is_empty()));
        JobRequest { query, context, private_context, ..request.clone() }
    }
}

impl Job {
    /// A queued job, from a request that has been validated.
    pub fn follow_up(
        request: JobRequest,
        thread: Thread,
        analyst: &str,
        now: Timestamp,
    ) -> Result<Self, Notice> {
        if analyst == BUILTIN && asks_for_rewrite(&request.query) {
            return Err(Notice::new(
                "needs_model",
                "rewriting a report needs a model; set INQUIRO_MODEL, or ask a question",
            ));
        }
        let has_own_plan = request.plan.is_some()
            || request.output_schema.is_some()
            || request.strategy == Strategy::Incremental;
        let mut job = Self::created(request, analyst, now);
        job.request = Arc::new(thread.by_rule(&job.given));
        job.plan.reading = Some(Reading {
            request: job.request.clone(),
            kind: ReadingKind::Unread,
            own_words: job.request.query.clone(),
        });
        job.changes.plan = true;
        if analyst == BUILTIN || has_own_plan {
            job.read_by_rule();
            job.adopt_given_plan()?;
        } else {
            job.inheritance = Inheritance::Thread(Box::new(thread));
        }
        Ok(job.queued())
    }

    pub(super) fn reading(&self) -> Option<ReadingKind> {
        self.plan.reading.as_ref().map(|reading| reading.kind)
    }

    fn take_as(&mut self, request: JobRequest, kind: ReadingKind) {
        self.request = Arc::new(request);
        if let Some(reading) = &mut self.plan.reading {
            (reading.request, reading.kind) = (self.request.clone(), kind);
        }
        self.changes.plan = true;
    }

    /// For a follow-up that gets its plan from elsewhere than a model's reading.
    pub(super) fn read_by_rule(&mut self) {
        if self.reading() == Some(ReadingKind::Unread) {
            self.take_as((*self.request).clone(), ReadingKind::Open);
        }
    }

    /// The question for a job whose words will count as the person's own.
    pub(super) fn own_words(&self) -> &str {
        let reading = self.plan.reading.as_ref().filter(|_| self.request.reads_private_text());
        reading.map_or(&self.request.query, |reading| &reading.own_words)
    }

    /// Its plan is only what its thread had left open.
    pub(super) fn has_partial_plan(&self) -> bool {
        self.subtasks.iter().any(|own| own.spec.id.starts_with(EARLIER) && own.spec.is_added_by_job())
    }

    /// The first step of a follow-up that is still to be understood.
    pub(super) fn unread_thread(&self) -> Option<&Thread> {
        let Inheritance::Thread(thread) = &self.inheritance else { return None };
        (self.reading() == Some(ReadingKind::Unread)).then_some(thread)
    }

    pub(super) fn conversation(&self) -> Option<Work> {
        self.unread_thread().map(|thread| Work::Understand(thread.conversation.clone()))
    }

    /// Nothing has been researched for it, so it is written in one go.
    pub(super) fn is_written_from_thread(&self) -> bool {
        self.reading().is_some_and(|kind| matches!(kind, ReadingKind::Rewrite | ReadingKind::Answered))
            && self.subtasks.iter().all(|own| own.run.is_reused)
    }

    pub(super) fn understand(&mut self, intent: Option<Intent>) -> Result<Vec<Step>, Notice> {
        let unasked = || Notice::new("internal_error", "the job has no follow-up to understand");
        let thread = self.unread_thread().ok_or_else(unasked)?.clone();
        let mut request = (*self.request).clone();
        let plain_rewrite = Intent::Rewrite { words: None, language: None, wants_table: false };
        let intent = intent.or(asks_for_rewrite(&self.given.query).then_some(plain_rewrite));
        let (evidence, mut new) = match (intent, thread.basis) {
            (Some(Intent::Rewrite { words, language, wants_table }), Some(basis)) => {
                return self.rewrite(basis, words, language, wants_table);
            }
            (Some(Intent::Rewrite { .. }), None) => {
                return Ok(
                    self.fail(Notice::new("no_report", "the job that it follows has no report to rewrite"))
                );
            }
            // The model has read private text, so none of its words may become a search of the web.
            (Some(Intent::Question { evidence, subtasks, .. }), _) if request.guards_private_text() => {
                (evidence, Vec::from_iter(subtasks.first().map(|_| plan::direct_subtask(&request.query))))
            }
            (Some(Intent::Question { question, evidence, subtasks }), _) => {
                if !question.trim().is_empty() {
                    request.query = addresses::only_known(&shorten(&question, CONTEXT_CHARS), &request.query);
                }
                (evidence, subtasks)
            }
            _ => (vec![], vec![]),
        };
        let known = thread.conversation.evidence.into_iter().enumerate();
        let findings: Vec<Finding> =
            known.filter(|(at, _)| evidence.contains(at)).map(|(_, finding)| finding).collect();
        let is_answered = new.is_empty() && !findings.is_empty();
        let is_left_to_planner = findings.is_empty() && (new.is_empty() || request.guards_private_text());
        self.take_as(request, if is_answered { ReadingKind::Answered } else { ReadingKind::Open });
        if is_left_to_planner {
            self.adopt_given_plan()?;
            return Ok(self.enter(self.state.stage));
        }
        let id = inquiro_text::unique_name(EARLIER, |name| new.iter().any(|own| own.id == name));
        if !findings.is_empty() {
            let contract =
                plan::direct_subtask(if is_answered { &self.request.query } else { "Found earlier" });
            // Beside new questions it is no requirement, or it would count as half an answer.
            let target_gap = (!is_answered).then(|| id.clone());
            new.push(SubtaskSpec { id: id.clone(), produces: vec![id.clone()], target_gap, ..contract });
        }
        let reason =
            if is_answered { "The thread's evidence answers it." } else { "The thread leaves this open." };
        self.adopt(Some(Proposal { subtasks: new, ..Proposal::default() }), reason)?;
        self.plan.warnings.clear();
        if let Some(position) = self.subtasks.iter().position(|own| own.spec.id == id) {
            let own = |finding| Finding {
                subtask: id.clone(),
                requirement: id.clone(),
                is_partial: false,
                ..finding
            };
            let subtask = self.subtask_mut(position);
            (subtask.findings, subtask.run.is_reused) = (findings.into_iter().map(own).collect(), true);
            self.end_subtask(position, SubtaskStatus::Done, None);
        }
        Ok(self.enter(Stage::Researching))
    }

    fn rewrite(
        &mut self,
        basis: Basis,
        words: Option<u32>,
        language: Option<String>,
        wants_table: bool,
    ) -> Result<Vec<Step>, Notice> {
        let (given, old) = (self.given.clone(), &basis.request);
        // Who asks for less is not short-changed by less still.
        let ceiling = words.filter(|words| (*words as usize) < basis.draft.words());
        let at_most = ceiling.map(|words| format!("Write at most {words} words."));
        let wishes = [
            given.report.instructions.as_deref(),
            Some(&given.query),
            at_most.as_deref(),
            wants_table.then_some("Give it as a table."),
        ];
        let report = ReportOptions {
            words: given.report.words.or(words.filter(|_| ceiling.is_none())),
            outline: given.report.outline.clone(),
            instructions: Some(Vec::from_iter(wishes.into_iter().flatten()).join("\n")),
        };
        let request = JobRequest {
            // What the question said of its length holds no longer.
            query: if report.words.or(words).is_some() {
                old.report_spec().matter
            } else {
                old.query.clone()
            },
            report,
            language: given
                .language
                .clone()
                .filter(|_| given.language != basis.given_language)
                .or(language)
                .or(old.language.clone()),
            approval: Approval::None,
            budget: given.budget,
            webhook_url: given.webhook_url.clone(),
            batch: given.batch.clone(),
            metadata: given.metadata.clone(),
            parent: given.parent,
            ..(**old).clone()
        };
        let own_words = basis.plan.reading.as_ref().map_or(&old.query, |reading| &reading.own_words).clone();
        let reading = Some(Reading { request: old.clone(), kind: ReadingKind::Rewrite, own_words });
        let guidance = std::mem::take(&mut self.plan.guidance);
        self.plan = PlanInfo {
            version: 0,
            guidance,
            reading,
            is_unapproved: false,
            obstacle: None,
            follow_up: None,
            ..basis.plan
        };
        self.take_as(request, ReadingKind::Rewrite);
        let reused = |old: Subtask| Subtask {
            run: Run {
                is_reused: true,
                usage: Default::default(),
                started_at: None,
                finished_at: None,
                ..old.run
            },
            ..old
        };
        self.subtasks = basis.subtasks.into_iter().map(reused).collect();
        self.changes.subtasks = (0..self.subtasks.len()).collect();
        (self.state.iteration, self.state.strategy) = (basis.iteration, basis.strategy);
        self.state.coverage = basis.iterations.last().map(|last| last.coverage);
        self.state.stop_reason = basis.stop_reason.or(Some(StopReason::FinishedEarly));
        (self.changes.iterations, self.iterations) = (basis.iterations.clone(), basis.iterations);
        (self.draft, self.changes.draft) = (basis.draft, true);
        self.publish_plan("plan.revised", "The report is written again from the same research.")?;
        Ok(self.enter(Stage::Writing))
    }
}

//! Writes the report: in one call where it fits, and otherwise by outline, section and summary.

mod analysis;
mod check;
mod claims;
mod context;
mod mend;
mod outline;
mod part;
mod prose;
mod review;
mod sentences;

use futures::future::{join, join_all};
use inquiro_evidence::Span;
use inquiro_report::{Draft, Quotes, Section, Topic};
use inquiro_workflow::budget::Role;
use inquiro_workflow::depth::Depth;

pub(super) use claims::{cited, clean};

use super::ask::RoleContext;
use part::Part;

/// The code's own table takes about this many for each cell.
const WORDS_PER_CELL: usize = 5;
/// Of a report's length, where its summary is written apart and last.
const SUMMARY_SHARE: usize = 8;

/// The writer cannot search. It has the findings, and the passages that they quote.
pub(super) struct Writer<'a> {
    role: &'a RoleContext<'a>,
    topics: &'a [Topic],
    /// The text around those passages, for a long report.
    context: &'a [Span],
    quotes: Quotes<'a>,
    /// What the research looked for in vain.
    open_questions: &'a [String],
    /// A small model fills in a form, sentence by sentence. A capable one writes prose.
    is_guided: bool,
}

impl<'a> Writer<'a> {
    pub fn new(role: &'a RoleContext<'a>, topics: &'a [Topic], open_questions: &'a [String]) -> Self {
        let is_guided = role.profile(Role::Writer).needs_guidance;
        Self { role, topics, context: &[], quotes: Quotes::of(topics, &[]), open_questions, is_guided }
    }

    fn whole(&self) -> Part {
        Part { topics: self.topics.to_vec(), heading: None, words: self.role.job.report_spec.words }
    }

    fn fits_one_call(&self) -> bool {
        self.split(self.whole()).len() == 1
    }

    /// A question may also be open for want of a second source.
    fn lacks_a_part(&self) -> bool {
        let is_found =
            |open: &String| self.topics.iter().any(|own| own.question == *open && !own.findings.is_empty());
        !self.open_questions.iter().all(is_found)
    }

    /// The draft that the evaluator judges. That of a long report lists its bare findings.
    pub async fn draft(&self) -> Draft {
        let (role, request) = (self.role, &self.role.job.request);
        let is_long = role.job.report_spec.has_form()
            || self.topics.iter().any(|topic| topic.heading.is_some())
            || self.whole().findings().count() > role.profile(Role::Writer).short_report_findings
                && request.depth != Depth::Quick
                && request.output_schema.is_none()
            || !self.fits_one_call();
        // A small model answers the whole question from the part that was found.
        let needs_wording = request.language.is_some()
            || !role.job.report_spec.instructions.is_empty()
            || !role.job.guidance.is_empty();
        if !is_long && !needs_wording && self.is_guided && self.lacks_a_part() {
            return Draft::of_topics(self.topics);
        }
        if !is_long {
            let mut draft = self.write(&self.whole(), "").await;
            if self.is_guided {
                draft.restore_uncited(self.topics);
            }
            return draft;
        }
        let mut draft = match self.is_guided {
            true => analysis::analyse(role, self.topics).await,
            // It has a conclusion to be challenged.
            false if request.depth == Depth::Deep => self.summary("", None).await,
            false => Draft::default(),
        };
        draft.sections.splice(..0, Draft::of_topics(self.topics).sections);
        Draft { is_provisional: true, ..draft }
    }

    /// The report in one call where it fits, with no draft for an evaluator. It may be a new version of `earlier`.
    pub async fn at_once(&self, earlier: Option<&Draft>) -> Draft {
        if !self.fits_one_call() {
            return self.draft().await;
        }
        let Some(earlier) = earlier.filter(|_| !self.is_guided) else {
            return Draft { is_new_version: earlier.is_some(), ..self.write(&self.whole(), "").await };
        };
        let context = earlier.spans_beside(self.topics.iter().flat_map(|topic| &topic.findings));
        let written = self.with_context(&context).new_version(earlier).await;
        Draft { parts: earlier.parts.clone(), ..written.unwrap_or_else(|| Draft::of_topics(self.topics)) }
    }

    fn with_context<'b>(&'b self, context: &'b [Span]) -> Writer<'b> {
        Writer { context, quotes: Quotes::of(self.topics, context), ..*self }
    }

    /// The report as it is delivered, with every claim checked.
    pub async fn finish(&self, draft: Draft) -> Draft {
        match draft.is_provisional {
            true if !self.is_guided && self.fits_one_call() => {
                let room = self.room_for_context();
                let context =
                    if room > 0 { context::around(self.topics, room, self.role.port).await } else { vec![] };
                let wide = self.with_context(&context);
                match wide.draft_revise_and_cite().await {
                    Some(draft) => wide.deliver(draft, true).await,
                    None => self.deliver(self.write(&self.whole(), "").await, true).await,
                }
            }
            true => self.deliver(self.write_by_section(draft).await, true).await,
            false => {
                let context = draft.spans_beside(self.topics.iter().flat_map(|topic| &topic.findings));
                self.with_context(&context).deliver(draft, false).await
            }
        }
    }

    /// Only a long report is reviewed: the evaluator has read a short one already.
    async fn deliver(&self, draft: Draft, is_long: bool) -> Draft {
        let review = async { if is_long { self.review(&draft).await } else { draft.parts.clone() } };
        let (parts, mut report) = join(review, self.check(draft.clone())).await;
        // A capable writer leaves findings out by choice. With no verdicts to be had, they stand on code's checks.
        if self.is_guided && (!report.is_new_version || report.is_empty())
            || report.removed.iter().any(|own| own.reason.code == check::UNCHECKED)
        {
            report.restore_uncited(self.topics);
            report.drop_repeats();
        }
        Draft { parts, ..report }
    }

    /// A part that the model cannot write is shown as its findings stand.
    async fn write(&self, part: &Part, outline: &str) -> Draft {
        let written = match self.is_guided {
            true => sentences::write(self.role, part).await,
            false => self.prose(part, outline).await,
        };
        let is_usable =
            |draft: &Draft| if self.is_guided { !draft.is_empty() } else { draft.cites_anything() };
        written.filter(is_usable).unwrap_or_else(|| Draft::of_topics(&part.topics))
    }

    async fn write_by_section(&self, provisional: Draft) -> Draft {
        let mut report =
            if self.is_guided { analysis::without_findings(provisional) } else { Draft::default() };
        let (title, chapters) = outline::outline(self.role, self.topics).await;
        let total: usize = chapters.iter().map(|chapter| chapter.findings().count()).sum();
        let wanted = self.role.job.report_spec.words;
        let summary_words = wanted.filter(|_| !self.is_guided).map(|words| words / SUMMARY_SHARE);
        let cells = self.topics.iter().filter(|topic| topic.heading.is_some()).count();
        let taken = report.words() + cells * WORDS_PER_CELL + summary_words.unwrap_or(0);
        let words = wanted.map(|words| words.saturating_sub(taken).max(words / 3));
        let outline = Vec::from_iter(chapters.iter().map(|chapter| chapter.heading.as_str())).join("; ");
        let parts = chapters.into_iter().flat_map(|chapter| {
            let words = words.map(|words| words * chapter.findings().count() / total.max(1));
            self.split(Part { heading: Some(chapter.heading), topics: chapter.topics, words })
        });
        let (parts, mut sections) = (Vec::from_iter(parts), Vec::<Section>::new());
        for (part, written) in
            parts.iter().zip(join_all(parts.iter().map(|part| self.write(part, &outline))).await)
        {
            let (heading, blocks) = (part.heading.clone().unwrap_or_default(), written.blocks().cloned());
            match sections.last_mut() {
                Some(last) if last.heading == heading => last.blocks.extend(blocks),
                _ => sections.push(Section { heading, blocks: blocks.collect() }),
            }
        }
        if !self.is_guided {
            let body: String =
                sections.iter().map(|own| format!("## {}\n{}\n", own.heading, own.text())).collect();
            let mut written = Draft { sections, ..Draft::default() };
            report = join(self.summary(&body, summary_words), self.judge(&mut written)).await.0;
            sections = written.sections;
        }
        report.sections.splice(..0, sections);
        Draft { title: if report.title.is_empty() { title } else { report.title.clone() }, ..report }
    }
}

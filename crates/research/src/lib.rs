//! The roles that do the research, as two analysts behind one interface.
//!
//! Internal to inquiro, with no stable API. A role reaches the outside world only through its [`Port`],
//! and is deterministic given the port's replies: that is what lets a step be replayed after a crash.

mod answer_kind;
mod builtin;
mod comparison;
pub mod compute;
mod derivation;
mod disambiguation;
mod focus;
mod model;
mod part;
mod port;
mod preview;
mod profile;
mod query_expansion;
mod retrieve;
mod source_priority;

use std::sync::Arc;

use chrono::NaiveDate;
use inquiro_evidence::{Label, Notice, Span};
use inquiro_report::ReportSpec;
use inquiro_workflow::plan::wanted::needs_several_findings;
use inquiro_workflow::request::JobRequest;
use inquiro_workflow::step::{Assignment, Outcome, Research, Work};

pub use builtin::Builtin;
pub use model::ModelAnalyst;
pub use port::{Call, CallError, Port, Reply, Target};
pub use profile::{Profile, ProfileName};

/// What every step of a job knows.
#[derive(Clone)]
pub struct JobContext {
    pub request: Arc<JobRequest>,
    pub report_spec: ReportSpec,
    /// The day on which the job was accepted, so that a replay at midnight asks the same.
    pub today: NaiveDate,
    pub collections: Vec<String>,
    pub providers: Vec<String>,
    pub has_encoders: bool,
    pub scripts: Arc<compute::Sandbox>,
    /// What the person has added since submitting the job, as far as this step may know it.
    pub guidance: Vec<String>,
    /// In a job that guards private text, a public step has only the web, and a private one only the collections.
    pub label: Option<Label>,
}

impl JobContext {
    fn collections(&self) -> &[String] {
        if self.label == Some(Label::Public) { &[] } else { &self.collections }
    }

    fn providers(&self) -> &[String] {
        if self.label == Some(Label::Private) { &[] } else { &self.providers }
    }

    fn connectors(&self) -> impl Iterator<Item = &String> {
        let sources = self.request.sources();
        sources
            .connectors()
            .iter()
            .filter(|name| self.label.is_none_or(|own| own == sources.label_of_connector(name)))
    }

    /// The asker chose these, so reading them gives nothing away.
    fn urls(&self) -> &[String] {
        self.request.sources().urls()
    }

    fn context(&self) -> impl Iterator<Item = &String> {
        let private = self.request.private_context.iter().filter(|_| self.label != Some(Label::Public));
        self.request.context.iter().chain(private)
    }

    /// The encoders know only English, and read at most a few hundred tokens.
    fn can_encode(&self, question: &str) -> bool {
        self.has_encoders && question.len() < 600 && inquiro_text::is_english(question)
    }

    fn uses_web(&self) -> bool {
        !self.providers().is_empty() || !self.urls().is_empty()
    }
}

#[async_trait::async_trait]
pub trait Analyst: Send + Sync {
    fn name(&self) -> &'static str;

    /// An error means that the job cannot go on. Anything less is part of the outcome.
    async fn run(&self, work: Work, job: &JobContext, port: &dyn Port) -> Result<Outcome, Notice>;
}

/// One product of a subtask, and the question that asks for it.
struct Inquiry<'a> {
    assignment: &'a Assignment,
    product: &'a str,
    question: String,
}

impl<'a> Inquiry<'a> {
    /// A subtask with several products looks for each in turn.
    fn all(assignment: &'a Assignment) -> impl Iterator<Item = Self> {
        let products = &assignment.spec.produces;
        products.iter().map(move |product| {
            let question = match assignment.objective.iter().find(|(name, _)| name == product) {
                Some((_, asked)) => asked.clone(),
                None if !assignment.objective.is_empty() => assignment.question.clone(),
                None => assignment.spec.question_for(product, &assignment.question),
            };
            Self { assignment, product, question }
        })
    }

    /// One finding is plainly too little for it.
    fn is_broad(&self) -> bool {
        let Assignment { is_cell, is_link, .. } = self.assignment;
        !is_cell && !is_link && needs_several_findings(&self.question)
    }

    /// What the products that it consumes rest on.
    fn input_spans(&self) -> impl Iterator<Item = &'a Span> {
        self.assignment.inputs.iter().flat_map(|input| &input.findings).flat_map(|finding| &finding.spans)
    }

    fn first_query(&self) -> &str {
        self.assignment.query.as_deref().unwrap_or(&self.question)
    }
}

/// Notes a source as read, behind those already noted.
fn note_source(research: &mut Research, source: &inquiro_evidence::Source) {
    const MAX_SOURCES: usize = 12;
    if research.sources.len() < MAX_SOURCES && research.sources.iter().all(|known| known.hash != source.hash)
    {
        research.sources.push(source.clone());
    }
}

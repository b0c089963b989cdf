//! The units of work that the state machine asks for, and what comes back from each.
//!
//! A step's input never depends on timing, so a step that is run again after a crash makes the same calls.

use crate::Notice;
use crate::budget::Purpose;
use crate::coverage::Advice;
use crate::evidence::{Finding, Source};
use crate::plan::SubtaskSpec;
use crate::report::Draft;

#[derive(Debug, Clone)]
pub struct Step {
    pub id: StepId,
    pub iteration: u32,
    pub work: Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum StepId {
    #[strum(to_string = "plan")]
    Plan,
    /// By position in the plan.
    #[strum(to_string = "subtask.{0}")]
    Subtask(usize),
    #[strum(to_string = "write")]
    Write,
    #[strum(to_string = "evaluate")]
    Evaluate,
    #[strum(to_string = "gaps")]
    Gaps,
    #[strum(to_string = "check")]
    Check,
}

impl StepId {
    pub fn purpose(self) -> Purpose {
        match self {
            Self::Write | Self::Check => Purpose::Report,
            Self::Plan | Self::Subtask(_) | Self::Evaluate | Self::Gaps => Purpose::Research,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Work {
    Plan,
    Research(Box<Assignment>),
    /// `conclusion` is the finding that the plan leads up to, if there is just one.
    Write {
        topics: Vec<Topic>,
        conclusion: Option<Box<Finding>>,
    },
    Evaluate {
        synthesis: String,
        open_questions: Vec<String>,
    },
    ProposeQueries {
        gaps: Vec<OpenGap>,
    },
    Check {
        draft: Draft,
        topics: Vec<Topic>,
        open_questions: Vec<String>,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Assignment {
    pub spec: SubtaskSpec,
    pub wave: u32,
    /// The description with its names filled in.
    pub question: String,
    /// The first search, likewise.
    pub query: Option<String>,
    pub inputs: Vec<Input>,
    pub missing_inputs: Vec<String>,
    /// The short view of the plan that a model gets.
    pub checklist: String,
    /// It builds on another subtask, or another builds on it.
    pub is_link: bool,
    /// What the person said of the one thing that it is about, by which to tell that from its namesakes.
    pub subject: Option<String>,
    /// Hashes of sources to pass over, because the job needs other ones.
    pub known_sources: Vec<String>,
}

/// A product of an earlier subtask, with the finding that it came from.
#[derive(Debug, Clone)]
pub struct Input {
    pub name: String,
    pub value: String,
    pub finding: Finding,
}

/// A question of the plan, and the verified findings that answer it.
#[derive(Debug, Clone)]
pub struct Topic {
    pub question: String,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone)]
pub struct OpenGap {
    pub requirement: String,
    pub question: String,
    /// The searches that have been made for it.
    pub tried: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum Outcome {
    /// None when the question is best researched as it stands.
    Planned(Option<Proposal>),
    Researched(Research),
    Written(Draft),
    /// None when no model judged, or its reply could not be read.
    Evaluated(Option<Advice>),
    /// For each gap, candidate searches, best first.
    Proposed(Vec<Vec<String>>),
    Checked(Draft),
}

#[derive(Debug, Clone)]
pub struct Proposal {
    pub complexity: f64,
    pub subtasks: Vec<SubtaskSpec>,
}

#[derive(Debug, Clone, Default)]
pub struct Research {
    pub findings: Vec<Finding>,
    /// The value of each product that was found.
    pub outputs: Vec<(String, String)>,
    /// What was read, most useful first.
    pub sources: Vec<Source>,
    pub queries: Vec<String>,
    pub cut_short: Option<CutShort>,
}

/// Why research ended before it had run its course.
#[derive(Debug, Clone)]
pub enum CutShort {
    /// A source or the model could not be reached. That is never reported as having found nothing.
    Failed(Notice),
    /// The budget was spent, or a person asked the job to finish.
    Stopped(Notice),
}

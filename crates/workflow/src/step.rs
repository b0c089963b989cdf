//! The units of work that the state machine asks for, and what comes back from each.
//!
//! A step's input never depends on timing, so a step that is run again after a crash makes the same calls.

use inquiro_evidence::{Finding, Label, Notice, Source, Span};
use inquiro_report::{Draft, Topic};
use inquiro_text::term_set;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::budget::Purpose;
use crate::coverage::Advice;
use crate::plan::{Grid, SubtaskSpec};

#[derive(Debug, Clone)]
pub struct Step {
    pub id: StepId,
    pub iteration: u32,
    /// Its name among stored calls, which stays the same when the plan around it is edited.
    pub name: String,
    /// What the person has said since submitting the job.
    pub guidance: Vec<String>,
    /// That of its input, in a job that guards private text. Only a public step may reach the web.
    pub label: Option<Label>,
    pub work: Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum StepId {
    #[strum(to_string = "plan")]
    Plan,
    #[strum(to_string = "review")]
    Review,
    /// By position in the plan.
    #[strum(to_string = "subtask.{0}")]
    Subtask(usize),
    #[strum(to_string = "write")]
    Write,
    #[strum(to_string = "evaluate")]
    Evaluate,
    #[strum(to_string = "gaps")]
    Gaps,
    #[strum(to_string = "compare")]
    Compare,
    #[strum(to_string = "check")]
    Check,
}

impl StepId {
    pub fn purpose(self) -> Purpose {
        match self {
            Self::Write | Self::Compare | Self::Check => Purpose::Report,
            Self::Plan | Self::Review | Self::Subtask(_) | Self::Evaluate | Self::Gaps => Purpose::Research,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Work {
    /// Says what a follow-up asks for, and what of that its thread has already found.
    Understand(Conversation),
    Plan(Planning),
    ChooseGoal(Agenda),
    /// The plan as a checklist, and what lint says of it.
    Critique {
        checklist: String,
        warnings: Vec<Notice>,
    },
    Research(Box<Assignment>),
    WriteScript(Box<Assignment>),
    /// `is_written` says that a model wrote the script, and no person gave it.
    Compute {
        assignment: Box<Assignment>,
        is_written: bool,
    },
    /// Checks what a group's subtasks found, which is the assignment's `known`, against its goal.
    Conclude(Box<Assignment>),
    /// `conclusion` is the finding that the plan leads up to, if there is just one.
    Write {
        topics: Vec<Topic>,
        conclusion: Option<Box<Finding>>,
        open_questions: Vec<String>,
    },
    /// A whole report in one go, from findings that the job was given. It is a new version of `earlier`, if there is one.
    WriteFromThread {
        topics: Vec<Topic>,
        earlier: Option<Box<Draft>>,
        open_questions: Vec<String>,
    },
    Evaluate {
        synthesis: String,
        open_questions: Vec<String>,
    },
    ProposeQueries {
        gaps: Vec<OpenGap>,
    },
    /// The quotes of the run before, and of this one.
    Compare {
        earlier: Vec<Span>,
        current: Vec<Span>,
    },
    Check {
        draft: Box<Draft>,
        topics: Vec<Topic>,
        open_questions: Vec<String>,
    },
}

/// What came before a follow-up.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Conversation {
    /// The follow-up, as it was typed.
    pub asked: String,
    /// The oldest first.
    pub turns: Vec<Turn>,
    /// The latest turn's first.
    pub evidence: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Turn {
    /// In the person's own words.
    pub asked: String,
    /// Empty if it has no report.
    pub answer: String,
    pub words: usize,
    pub is_rewrite: bool,
    pub is_private: bool,
}

#[derive(Debug, Clone)]
pub enum Intent {
    Rewrite {
        words: Option<u32>,
        language: Option<String>,
        wants_table: bool,
    },
    Question {
        /// So worded that it stands alone.
        question: String,
        /// The places of the conversation's evidence that bears on it.
        evidence: Vec<usize>,
        /// For what that evidence leaves open.
        subtasks: Vec<SubtaskSpec>,
    },
}

/// All is empty for a first plan.
#[derive(Debug, Clone, Default)]
pub struct Planning {
    /// Why the plan must change.
    pub reason: Option<String>,
    pub done: Vec<String>,
    /// The questions that the new steps take the place of.
    pub unfinished: Vec<String>,
    /// The question that a researcher found impossible.
    pub impossible: Option<String>,
}

impl Planning {
    /// Refuses a plan that asks again what has proved impossible.
    pub fn check(&self, subtasks: &[SubtaskSpec]) -> Result<(), Notice> {
        let Some(impossible) = &self.impossible else { return Ok(()) };
        match subtasks.iter().any(|spec| term_set(&spec.description) == term_set(impossible)) {
            true => Err(Notice::new(
                "invalid_plan",
                format!("it asks \"{impossible}\" again, which has no answer"),
            )),
            false => Ok(()),
        }
    }
}

/// Where an incremental job stands.
#[derive(Debug, Clone)]
pub struct Agenda {
    pub checklist: String,
    /// The person's questions that are still unanswered.
    pub open: Vec<String>,
    /// Sub-goals that are done, or out of tries.
    pub closed: Vec<String>,
    /// Why the last sub-goal was not accepted.
    pub objection: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Goal {
    pub question: String,
    /// Which of the open questions it may answer.
    pub answers: Vec<usize>,
    pub subtasks: Vec<SubtaskSpec>,
}

#[derive(Debug, Clone)]
pub struct Critique {
    /// None means that the plan is sound.
    pub objections: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Assignment {
    pub spec: SubtaskSpec,
    pub wave: u32,
    /// The description with its names filled in.
    pub question: String,
    /// For a product that the person asked for, their own question.
    pub objective: Vec<(String, String)>,
    /// The first search, with its names filled in.
    pub query: Option<String>,
    pub inputs: Vec<Input>,
    pub missing_inputs: Vec<String>,
    /// The view of the plan that a model gets.
    pub checklist: String,
    /// It builds on another subtask, or another builds on it.
    pub is_link: bool,
    /// What the person said of the one thing that it is about, by which to tell that from its namesakes.
    pub subject: Option<String>,
    /// Hashes of sources to pass over, because the job needs other ones.
    pub known_sources: Vec<String>,
    /// What earlier rounds found for it, which it should add to. For a challenge, what it should test.
    pub known: Vec<Finding>,
    /// The searches that earlier rounds have made for it.
    pub tried: Vec<String>,
    /// What those rounds say that they could not find.
    pub unknown: Vec<String>,
    /// How many independent sources each product needs, where one is not enough.
    pub min_sources: usize,
    /// It fills one cell of a comparison or one field of the output.
    pub is_cell: bool,
    /// It fills one field of the output.
    pub is_field: bool,
    /// Another subtask runs once for each item of what it finds.
    pub is_list: bool,
    /// What to list, where the question asks for more than the items.
    pub items_wanted: Option<String>,
    /// It looks for evidence against the job's conclusion.
    pub is_challenge: bool,
}

/// A product of an earlier subtask, with the findings that it came from.
#[derive(Debug, Clone)]
pub struct Input {
    pub name: String,
    pub text: String,
    pub value: Value,
    pub findings: Vec<Finding>,
}

/// A value as it reads in a question or a claim.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join("; "),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| format!("{name}: {}", as_text(value)))
            .collect::<Vec<_>>()
            .join(", "),
        other => other.to_string(),
    }
}

#[derive(Debug, Clone)]
pub struct OpenGap {
    pub requirement: String,
    pub question: String,
    /// The searches that have been made for it.
    pub tried: Vec<String>,
    /// What its researchers say that they could not find.
    pub unknown: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum Outcome {
    /// None leaves it to the rules.
    Understood(Option<Intent>),
    /// None when the question is best researched as it stands.
    Planned(Option<Proposal>),
    /// None when there is no further sub-goal to try.
    Chose(Option<Goal>),
    Critiqued(Option<Critique>),
    Researched(Research),
    Scripted(String),
    Written(Draft),
    /// None when no model judged, or its reply could not be read.
    Evaluated(Option<Advice>),
    /// For each gap, candidate searches, best first.
    Proposed(Vec<Vec<String>>),
    /// For each of those quotes, in order. None where it cannot be told.
    Compared {
        still_stand: Vec<Option<bool>>,
        stood_before: Vec<Option<bool>>,
    },
    Checked(Draft),
}

#[derive(Debug, Clone, Default)]
pub struct Proposal {
    pub complexity: f64,
    pub subtasks: Vec<SubtaskSpec>,
    /// Which of the subtasks are the cells of a comparison.
    pub grid: Option<Grid>,
    /// For the person who approves it.
    pub questions: Vec<String>,
    /// Parts of the question that it has no room for.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Research {
    pub findings: Vec<Finding>,
    /// The value of each product that was found.
    pub outputs: Vec<(String, String)>,
    /// Those that are more than text.
    pub values: Vec<(String, Value)>,
    /// In the researcher's words, why the subtask is impossible or the plan is wrong.
    pub obstacle: Option<String>,
    /// What of its question it says that it could not find.
    pub unknown: Vec<String>,
    /// What was read, most useful first.
    pub sources: Vec<Source>,
    pub queries: Vec<String>,
    /// The best passages for what was not found.
    pub nearest: Vec<Span>,
    /// Those of a script that were kept from the web.
    pub withheld: Vec<String>,
    pub cut_short: Option<CutShort>,
}

/// One use of a tool, in words.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Activity {
    pub tool: String,
    pub text: String,
}

/// Those sentences of a section that have passed their checks so far.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CheckedSection {
    /// The summary's is 0.
    pub position: usize,
    pub heading: String,
    pub paragraphs: Vec<String>,
    /// Their titles.
    pub sources: Vec<String>,
}

/// Why research ended before it had run its course.
#[derive(Debug, Clone)]
pub enum CutShort {
    /// A source or the model could not be reached. That is never reported as having found nothing.
    Failed(Notice),
    /// The budget was spent, or a person asked the job to finish.
    Stopped(Notice),
}

//! Plans: subtasks with their contracts, and the graph that those contracts imply.

mod derive;
mod graph;
mod grid;
mod lint;
pub mod question;
mod scope;
pub mod template;
pub mod wanted;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use derive::{MAX_GENERATED_SUBTASKS, PlanStep, derive_subtasks, direct_subtask};
pub use graph::Graph;
pub use grid::{Grid, aspect_question};
pub use lint::lint;
pub use scope::Boundaries;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tool {
    Search,
    Read,
    Calc,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SubtaskKind {
    #[default]
    Research,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Critical,
    Optional,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Simple,
    Standard,
    Complex,
}

impl Mode {
    pub fn of(complexity: f64) -> Self {
        match complexity {
            ..0.3 => Self::Simple,
            ..0.7 => Self::Standard,
            _ => Self::Complex,
        }
    }
}

/// A subtask's contract.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SubtaskSpec {
    pub id: String,
    /// The question. `{name}` consumes `name` and is replaced by its value; `{{` and `}}` are braces.
    pub description: String,
    /// Names for what it finds. Default: its id.
    #[serde(default)]
    pub produces: Vec<String>,
    /// Products of other subtasks that it needs.
    #[serde(default)]
    pub consumes: Vec<String>,
    /// Ids of subtasks that must end first, although it needs nothing from them.
    #[serde(default)]
    pub dependencies: Vec<String>,
    #[serde(default)]
    pub boundaries: Boundaries,
    /// The only tools that it may use after the first search. Default: all.
    #[serde(default)]
    pub suggested_tools: Vec<Tool>,
    /// The role that a model takes for it.
    pub persona: Option<String>,
    #[serde(default)]
    pub kind: SubtaskKind,
    /// Its first search. Default: the question.
    pub query: Option<String>,
    /// The open requirement that it was added to meet. It shares that product with its first producer.
    pub target_gap: Option<String>,
    pub priority: Option<Priority>,
}

impl SubtaskSpec {
    /// Fills in what the contract leaves implicit.
    pub fn completed(mut self) -> Self {
        if self.produces.is_empty() {
            self.produces.push(self.id.clone());
        }
        for name in template::names(&self.description) {
            if !self.consumes.iter().any(|consumed| consumed == name) {
                self.consumes.push(name.to_owned());
            }
        }
        self
    }

    /// The question for one product. With several, each is named, so that one finding does not meet them all.
    pub fn question_for(&self, product: &str, question: &str) -> String {
        match self.produces.len() {
            1 => question.to_owned(),
            _ => format!("{question} ({})", product.replace('_', " ")),
        }
    }

    pub fn may_use(&self, tool: Tool) -> bool {
        self.suggested_tools.is_empty() || self.suggested_tools.contains(&tool)
    }
}

/// A plan from a person. A job's plan can be sent back as it is: what describes its run is ignored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "WithExtras<PlanFields>")]
pub struct PlanInput {
    pub subtasks: Vec<SubtaskSpec>,
}

impl PlanInput {
    pub fn specs(&self) -> Vec<SubtaskSpec> {
        self.subtasks.iter().cloned().map(SubtaskSpec::completed).collect()
    }
}

#[derive(Deserialize)]
struct PlanFields {
    subtasks: Vec<WithExtras<SubtaskSpec>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct WithExtras<T> {
    #[serde(flatten)]
    known: T,
    #[serde(flatten)]
    extras: std::collections::BTreeMap<String, IgnoredAny>,
}

impl<T> WithExtras<T> {
    fn allowing(self, ignored: &str) -> Result<T, String> {
        match self.extras.keys().find(|key| !ignored.split(' ').any(|field| field == *key)) {
            Some(key) => Err(format!("unknown field `{key}`")),
            None => Ok(self.known),
        }
    }
}

impl TryFrom<WithExtras<PlanFields>> for PlanInput {
    type Error = String;

    fn try_from(plan: WithExtras<PlanFields>) -> Result<Self, String> {
        const OF_A_RUN: &str = "waits_for wave status iteration question answer outputs queries reason usage \
            started_at finished_at";
        let subtasks = plan.allowing("version mode complexity overlap warnings")?.subtasks;
        Ok(Self { subtasks: subtasks.into_iter().map(|s| s.allowing(OF_A_RUN)).collect::<Result<_, _>>()? })
    }
}

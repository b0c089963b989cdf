//! Plans: subtasks with their contracts, and the graph that those contracts imply.

mod derive;
pub mod edit;
mod graph;
mod grid;
mod input;
mod lint;
mod mend;
pub mod nesting;
pub mod parts;
pub mod question;
mod scope;
pub mod template;
pub mod wanted;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use derive::{MAX_GENERATED_SUBTASKS, PlanStep, check_length, derive_subtasks, direct_subtask};
pub use graph::Graph;
pub use grid::{Grid, aspect_question};
pub use input::PlanInput;
pub use lint::lint;
pub use mend::mend_steps;
pub use scope::Boundaries;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    #[default]
    Auto,
    Direct,
    Sequential,
    Parallel,
    Dag,
    Incremental,
}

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
    Compute,
    Group,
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
    /// The JavaScript of a `compute` subtask. Without it a model writes one.
    pub script: Option<String>,
    /// The plan of a `group`. Its names are its own, and it may also use those of the plan around it.
    #[serde(default, deserialize_with = "input::subtasks")]
    #[schema(no_recursion)]
    pub subtasks: Vec<SubtaskSpec>,
    /// A product that is a list. The subtask runs once for each item, which its description calls `{item}`.
    pub for_each: Option<String>,
    /// Its first search. Default: the question.
    pub query: Option<String>,
    /// The open requirement that the job added it to meet. In a plan that is sent, such a look-up is ignored.
    pub target_gap: Option<String>,
    pub priority: Option<Priority>,
}

impl SubtaskSpec {
    /// Fills in what the contract leaves implicit.
    pub fn completed(mut self) -> Self {
        if self.produces.is_empty() {
            self.produces.push(self.id.clone());
        }
        self.subtasks = self.subtasks.into_iter().map(Self::completed).collect();
        let named =
            template::names(&self.description).map(str::to_owned).chain(nesting::outer_names(&self.subtasks));
        let needed: Vec<String> = named
            .filter(|name| self.for_each.is_none() || name != nesting::ITEM)
            .chain(self.for_each.clone())
            .collect();
        for name in needed {
            self.consumes.extend((!self.consumes.contains(&name)).then_some(name));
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

    /// A gap round or a challenge. It follows from how a run went, so each run makes its own.
    pub fn is_added_by_job(&self) -> bool {
        self.target_gap.is_some() && self.kind == SubtaskKind::Research
    }

    pub fn may_use(&self, tool: Tool) -> bool {
        self.suggested_tools.is_empty() || self.suggested_tools.contains(&tool)
    }
}

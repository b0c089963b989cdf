//! The researcher's tools, and their arguments. The model reads the doc comments here.

use inquiro_llm::{Tool, ToolCall, reply};
use inquiro_workflow::plan::{self, SubtaskSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::model::schema;

#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Use {
    Search(Search),
    Documents(Documents),
    Outline(Outline),
    Open(Open),
    Find(Find),
    Calc(Calc),
    Note(Note),
    Finish(Finish),
}

/// Finds passages, by their words and meaning. A name or a year in a query puts its documents first.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Search {
    /// At most 8.
    pub queries: Vec<String>,
    /// The ids of the only sources to search.
    #[serde(default)]
    pub documents: Vec<String>,
}

/// Lists the person's documents.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Documents {
    /// Those with these words in their title, file name or metadata come first.
    #[serde(default)]
    pub filter: String,
}

/// The headings of a source, with their pages and sizes.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Outline {
    pub document: String,
}

/// Reads pages or a section of a source, or all of it from the start. Also follows a link, by its id.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Open {
    pub document: String,
    /// Such as "7" or "7-9". They count from the first of the file, whatever is printed on them.
    #[serde(default)]
    pub pages: String,
    /// A heading.
    #[serde(default)]
    pub section: String,
    /// Where an earlier result says to go on.
    #[serde(default)]
    pub cursor: usize,
}

/// Every sentence, row and heading of a source that holds some text, with its page.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Find {
    /// Leave it out to look for whole words in all the person's documents, the newest first.
    #[serde(default)]
    pub document: String,
    /// Plain text, in any case. Put | between alternatives.
    pub pattern: String,
    #[serde(default)]
    pub cursor: usize,
}

/// Works out a value. A finding that states it, rounded or as a percentage, cites the same sentences too.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Calc {
    /// Numbers as the sources, the question or an earlier calc give them, with + - * / ^ and brackets.
    pub expression: String,
    /// The sentences and rows that hold those numbers.
    #[serde(default)]
    pub sentences: Vec<i64>,
}

/// Records findings, while the research goes on.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct Note {
    pub findings: Vec<Proposed>,
}

/// Ends the research.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Finish {
    /// Any that are not noted yet.
    pub findings: Vec<Proposed>,
    /// Each part of the question that the findings leave open.
    pub still_unknown: Vec<String>,
    /// Only if the sources show that the question's premise is wrong: why. The plan is then made again. A missing source is no obstacle.
    pub obstacle: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Proposed {
    pub sentences: Vec<i64>,
    /// The name, date or figure that the question asks for, only on the finding that gives it.
    pub answer: String,
    pub claim: String,
}

fn tool<T: JsonSchema>(name: &'static str) -> Tool {
    let mut parameters = schema::of_arguments::<T>();
    let description = parameters.as_object_mut().and_then(|keywords| keywords.shift_remove("description"));
    Tool {
        name,
        description: description.as_ref().and_then(|text| text.as_str()).unwrap_or_default().into(),
        parameters,
    }
}

/// Those that a subtask may use. They stay the same for all its turns.
pub(super) fn offered(spec: &SubtaskSpec) -> Vec<Tool> {
    let all = [
        tool::<Search>("search"),
        tool::<Documents>("documents"),
        tool::<Outline>("outline"),
        tool::<Open>("open"),
        tool::<Find>("find"),
        tool::<Calc>("calc"),
        tool::<Note>("note"),
        tool::<Finish>("finish"),
    ];
    all.into_iter().filter(|tool| is_allowed(tool.name, spec)).collect()
}

pub(super) fn is_allowed(name: &str, spec: &SubtaskSpec) -> bool {
    match name {
        "search" | "documents" => spec.may_use(plan::Tool::Search),
        "outline" | "open" | "find" => spec.may_use(plan::Tool::Read),
        "calc" => spec.may_use(plan::Tool::Calc),
        _ => true,
    }
}

impl Use {
    /// The error is for the model.
    pub fn of(call: &ToolCall) -> Result<Self, String> {
        fn read<T: DeserializeOwned + JsonSchema>(call: &ToolCall) -> Result<T, String> {
            let object = reply::read_arguments(&call.arguments, &schema::of_arguments::<T>());
            serde_json::from_value(object.ok_or("Its arguments are not JSON.")?)
                .map_err(|error| format!("Its arguments are wrong: {error}."))
        }
        match call.name.as_str() {
            "search" => read(call).map(Self::Search),
            "documents" => read(call).map(Self::Documents),
            "outline" => read(call).map(Self::Outline),
            "open" => read(call).map(Self::Open),
            "find" => read(call).map(Self::Find),
            "calc" => read(call).map(Self::Calc),
            "note" => read(call).map(Self::Note),
            "finish" => read(call).map(Self::Finish),
            _ => Err("There is no such tool.".into()),
        }
    }

    pub fn name(&self) -> &'static str {
        self.into()
    }
}

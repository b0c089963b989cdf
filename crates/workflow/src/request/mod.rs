//! What a person asks for, and the checks it must pass before a job exists.

mod conditions;
mod digest;
mod sources;

use std::sync::LazyLock;

use inquiro_evidence::{Notice, require};
use inquiro_report::{ReportOptions, ReportSpec};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::budget::Budget;
use crate::depth::Depth;
use crate::limits::{Limits, MAX_LIST_ITEMS, check_label, check_length, check_name};
use crate::plan::{PlanInput, Strategy};

pub use conditions::Conditions;
pub use sources::Sources;

/// Each key is a column of a batch's export.
const MAX_METADATA_KEYS: usize = 200;
/// A stored request is read back inside other values, and the JSON parser stops at 128 levels.
const MAX_NESTING: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    /// The question.
    #[schema(min_length = 1)]
    pub query: String,
    /// Background for the planner and the writer, such as who the report is for.
    pub context: Option<String>,
    /// Background that is treated like the text of a collection: no web search is made from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_context: Option<String>,
    /// When given, only what is listed is used. Otherwise every configured web provider, else Wikipedia.
    pub sources: Option<Sources>,
    #[serde(default)]
    pub strategy: Strategy,
    #[serde(default)]
    pub depth: Depth,
    /// Hold each wave until the one before it has finished.
    #[serde(default)]
    pub strict_waves: bool,
    /// Subtasks at once. Default 5.
    pub max_parallel: Option<u32>,
    /// Default 3, or 1 at depth `quick`, or 6 at depth `deep` and for strategy `incremental`.
    pub max_iterations: Option<u32>,
    /// From 0 to 1. Default 0.85.
    pub coverage_target: Option<f64>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub report: ReportOptions,
    #[serde(default)]
    pub objective: Objective,
    #[serde(default)]
    pub approval: Approval,
    /// The language in which a model writes the report. Default: that of the question.
    pub language: Option<String>,
    /// A JSON Schema of an object. Each field is researched, and is null in the report's `output` without evidence.
    /// In a list of objects the first property names each item, and the others are researched for each.
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Value>,
    /// Gets a signed POST when the job ends or awaits approval.
    pub webhook_url: Option<String>,
    /// The name of a batch, whose jobs can be followed, cancelled, retried and exported together.
    pub batch: Option<String>,
    /// Stored and returned as it is.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Map<String, Value>>,
    /// The job that this one follows up on, or rewrites. It gives the sources, context, depth, language and budget that are left out here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
    /// Replaces the decomposer.
    pub plan: Option<PlanInput>,
}

/// Who must accept a plan before it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    #[default]
    None,
    Required,
    Critic,
}

/// What the answer is judged by. The work cannot change it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Objective {
    /// Questions that are critical gaps for as long as they are open.
    pub must_answer: Vec<String>,
    /// The number of different sources that the evidence must come from.
    pub min_sources: u32,
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

impl JobRequest {
    pub fn inheriting(self, parent: &Self) -> Self {
        let sources = match self.sources {
            Some(own) if own.names_any() => Some(own),
            None if parent.sources.is_none() => None,
            own => Some(own.unwrap_or_default().within(parent.sources())),
        };
        Self {
            sources,
            context: self.context.or(parent.context.clone()),
            private_context: self.private_context.or(parent.private_context.clone()),
            language: self.language.or(parent.language.clone()),
            depth: if self.depth == Depth::default() { parent.depth } else { self.depth },
            budget: self.budget.or(parent.budget),
            ..self
        }
    }

    /// Each pair is an old name and its new one.
    pub fn rename_collections(&mut self, names: &[(&str, String)]) {
        for name in self.sources.iter_mut().flat_map(|sources| &mut sources.collections).flatten() {
            names.iter().find(|(old, _)| old == name).into_iter().for_each(|(_, new)| name.clone_from(new));
        }
    }

    pub fn max_parallel(&self) -> usize {
        if self.strategy == Strategy::Sequential { 1 } else { self.max_parallel.unwrap_or(5) as usize }
    }

    pub fn max_iterations(&self) -> u32 {
        self.max_iterations.unwrap_or(if self.strategy == Strategy::Incremental {
            6
        } else {
            self.depth.pick([1, 3, 6])
        })
    }

    pub fn coverage_target(&self) -> f64 {
        self.coverage_target.unwrap_or(0.85)
    }

    /// The lists and filters, also where the request gives none.
    pub fn sources(&self) -> &Sources {
        static NONE: LazyLock<Sources> = LazyLock::new(Sources::default);
        self.sources.as_ref().unwrap_or(&NONE)
    }

    pub fn report_spec(&self) -> ReportSpec {
        ReportSpec::new(&self.query, &self.report)
    }

    pub fn reads_private_text(&self) -> bool {
        self.sources().has_private() || self.private_context.is_some()
    }

    /// Whether the job has private text, and also a way to the web that it must keep that text from.
    pub fn guards_private_text(&self) -> bool {
        let sources = self.sources();
        let follows_links = self.depth == Depth::Deep && !sources.urls().is_empty();
        self.reads_private_text()
            && !sources.share_with_web
            && (sources.searches_in_public() || follows_links)
    }

    pub fn validate(&self, limits: &Limits) -> Result<(), Notice> {
        require(self.metadata.as_ref().is_none_or(|fields| fields.len() <= MAX_METADATA_KEYS), || {
            format!("`metadata` has more than the limit of {MAX_METADATA_KEYS} keys")
        })?;
        let questions =
            || self.objective.must_answer.iter().map(|question| ("objective.must_answer", question));
        for (field, text) in [("query", &self.query)].into_iter().chain(questions()) {
            require(!inquiro_text::one_line(text).is_empty(), || format!("`{field}` is empty"))?;
            check_length(&format!("`{field}`"), text, limits.query_chars)?;
        }
        require(questions().count() <= MAX_LIST_ITEMS, || {
            format!("`objective.must_answer` has more than the limit of {MAX_LIST_ITEMS} questions")
        })?;
        require(self.max_parallel != Some(0), || "`max_parallel` must be at least 1".into())?;
        require(self.max_iterations.is_none_or(|n| (1..=limits.iterations).contains(&n)), || {
            format!("`max_iterations` must be from 1 to the limit of {}", limits.iterations)
        })?;
        require((0.0..=1.0).contains(&self.coverage_target()), || {
            "`coverage_target` must be from 0 to 1".into()
        })?;
        for (field, name) in [("batch", &self.batch), ("language", &self.language)] {
            name.as_deref().map_or(Ok(()), |name| check_name(&format!("`{field}`"), name))?;
        }
        check_label("`webhook_url`", self.webhook_url.as_deref().unwrap_or_default())?;
        self.budget.validate()?;
        self.report.validate()?;
        self.output_schema.as_ref().map(inquiro_report::output::checked_fields).transpose()?;
        self.sources.as_ref().map_or(Ok(()), Sources::validate)?;
        require(self.strategy != Strategy::Incremental || self.output_schema.is_none(), || {
            "strategy `incremental` contradicts `output_schema`, whose fields are the plan".into()
        })?;
        self.plan.as_ref().map_or(Ok(()), |plan| plan.validate(self.strategy, limits))?;
        // Last, since it copies the whole request.
        require(nesting(&serde_json::json!(self)) <= MAX_NESTING, || {
            format!("the request is nested deeper than the limit of {MAX_NESTING} levels")
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn metadata_that_could_not_be_read_back_or_exported_is_refused() {
        let refusal = |metadata| {
            let request =
                JobRequest { query: "Why?".into(), metadata: Some(metadata), ..JobRequest::default() };
            request.validate(&Limits::default()).unwrap_err().message
        };
        let deep = (0..125).fold(json!(1), |inner, _| json!([inner]));
        assert!(refusal(Map::from_iter([("a".into(), deep)])).contains("64 levels"));
        assert!(refusal((0..201).map(|key| (key.to_string(), json!(1))).collect()).contains("200 keys"));
    }
}

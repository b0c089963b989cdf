//! A plan from a person. A job's plan can be sent back as it is: what describes its run is ignored.

use inquiro_evidence::Notice;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Graph, SubtaskKind, SubtaskSpec, nesting};
use crate::limits::{Limits, MAX_LIST_ITEMS, check_label, check_length, check_list};
use crate::plan::Strategy;

const OF_A_PLANS_RUN: &str = "version mode complexity overlap warnings questions reason guidance";
const OF_A_SUBTASKS_RUN: &str = "waits_for wave status iteration question answer outputs queries reason usage started_at finished_at parent is_reused";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "WithExtras<PlanFields>")]
pub struct PlanInput {
    #[schema(min_items = 1)]
    pub subtasks: Vec<SubtaskSpec>,
}

impl PlanInput {
    pub fn specs(&self) -> Vec<SubtaskSpec> {
        self.subtasks
            .iter()
            .filter(|spec| !spec.is_added_by_job())
            .cloned()
            .map(SubtaskSpec::completed)
            .collect()
    }

    pub fn validate(&self, strategy: Strategy, limits: &Limits) -> Result<(), Notice> {
        let invalid = |message: String| Err(Notice::new("invalid_plan", message));
        let count = nesting::count(&self.subtasks);
        if count > limits.subtasks {
            let message =
                format!("the plan has {count} subtasks, more than the limit of {}", limits.subtasks);
            return Err(Notice::new("invalid_request", message));
        }
        if nesting::depth(&self.subtasks) > limits.nesting {
            return invalid(format!("groups are nested deeper than the limit of {} levels", limits.nesting));
        }
        self.subtasks.iter().try_for_each(|spec| check_sizes(spec, limits))?;
        let specs = self.specs();
        nesting::validate(&specs)?;
        let graph = Graph::of_specs(&specs)?;
        let contradiction = match strategy {
            Strategy::Direct if specs.len() > 1 || specs[0].kind != SubtaskKind::Research => {
                "more than one look-up"
            }
            Strategy::Parallel if graph.has_edges() => "subtasks that wait for others",
            Strategy::Incremental => "been made ahead",
            _ => return Ok(()),
        };
        invalid(format!("strategy `{strategy}` contradicts the plan, which has {contradiction}"))
    }
}

/// Before anything is worked out from it.
fn check_sizes(spec: &SubtaskSpec, limits: &Limits) -> Result<(), Notice> {
    let own = |field: &str| format!("`{field}` of subtask `{}`", inquiro_text::shorten(&spec.id, 100));
    check_label(&own("id"), &spec.id)?;
    for (field, label) in
        [("persona", &spec.persona), ("for_each", &spec.for_each), ("target_gap", &spec.target_gap)]
    {
        check_label(&own(field), label.as_deref().unwrap_or_default())?;
    }
    for (field, text) in [("description", Some(&spec.description)), ("query", spec.query.as_ref())] {
        check_length(&own(field), text.map_or("", String::as_str), limits.query_chars)?;
    }
    for (field, list, limit) in [
        ("produces", &spec.produces, MAX_LIST_ITEMS),
        ("boundaries.in_scope", &spec.boundaries.in_scope, MAX_LIST_ITEMS),
        ("boundaries.out_of_scope", &spec.boundaries.out_of_scope, limits.subtasks.max(MAX_LIST_ITEMS)),
        ("consumes", &spec.consumes, limits.subtasks.max(MAX_LIST_ITEMS)),
        ("dependencies", &spec.dependencies, limits.subtasks.max(MAX_LIST_ITEMS)),
    ] {
        check_list(&own(field), list, limit)?;
    }
    spec.subtasks.iter().try_for_each(|inner| check_sizes(inner, limits))
}

#[derive(Deserialize)]
struct PlanFields {
    #[serde(deserialize_with = "subtasks")]
    subtasks: Vec<SubtaskSpec>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct WithExtras<T> {
    #[serde(flatten)]
    known: T,
    #[serde(flatten)]
    extras: Map<String, Value>,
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
        Ok(Self { subtasks: plan.allowing(OF_A_PLANS_RUN)?.subtasks })
    }
}

/// A subtask with a `parent` was made from that one when it ran, and will be made from it again.
pub(super) fn subtasks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<SubtaskSpec>, D::Error> {
    let all = Vec::<WithExtras<SubtaskSpec>>::deserialize(deserializer)?.into_iter();
    let own = all.filter(|subtask| subtask.extras.get("parent").is_none_or(Value::is_null));
    own.map(|subtask| subtask.allowing(OF_A_SUBTASKS_RUN).map_err(serde::de::Error::custom)).collect()
}

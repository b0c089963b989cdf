use inquiro_workflow::plan::template;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bad_usage;

#[derive(Deserialize)]
pub struct Question {
    id: Option<String>,
    question: String,
    pub answer: Option<String>,
    #[serde(default)]
    pub answer_aliases: Vec<String>,
    /// The ids of the documents that hold the evidence.
    #[serde(default)]
    pub support_ids: Vec<String>,
    /// What a good long report says.
    #[serde(default)]
    pub points: Vec<super::points::Point>,
    /// False when the sources do not hold the answer, so that the right thing is to decline.
    pub answerable: Option<bool>,
    plan: Option<Value>,
    #[serde(default)]
    decomposition: Vec<Step>,
}

/// `#1` stands for the answer of the first step, and `A >> r` asks for the `r` of `A`.
#[derive(Deserialize)]
struct Step {
    question: String,
    id: Option<Value>,
    /// The steps beside it that must end first, by id or else by number.
    #[serde(default)]
    depends_on: Vec<Value>,
    /// With steps of its own it is a group.
    #[serde(default)]
    decomposition: Vec<Step>,
}

fn subtasks(steps: &[Step]) -> Vec<Value> {
    (1..).zip(steps).map(|(number, step)| step.subtask(number, steps)).collect()
}

impl Question {
    pub fn key(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.question)
    }

    pub fn request(&self, fields: &Value, with_gold_plan: bool) -> anyhow::Result<Value> {
        let mut request = fields.clone();
        request["query"] = json!(self.question);
        if with_gold_plan {
            request["plan"] = match &self.plan {
                Some(plan) => plan.clone(),
                None if self.decomposition.is_empty() => {
                    return Err(bad_usage(format!("`{}` has no plan or decomposition", self.key())));
                }
                None => {
                    json!({"subtasks": subtasks(&self.decomposition)})
                }
            };
        }
        Ok(request)
    }
}

impl Step {
    fn subtask(&self, number: usize, siblings: &[Self]) -> Value {
        let question = match self.question.split_once(" >> ") {
            Some((subject, relation)) => format!("What is the {relation} of {subject}?"),
            None => self.question.clone(),
        };
        let link = |text: String, earlier: usize| {
            text.replace(&format!("#{earlier}"), &format!("{{step_{earlier}}}"))
        };
        let renamed = |id: &Value| {
            let by_id = siblings.iter().position(|sibling| sibling.id.as_ref() == Some(id));
            format!("step_{}", by_id.map_or(id.to_string(), |at| (at + 1).to_string()))
        };
        json!({
            "id": format!("step_{number}"),
            "description": (1..number).rev().fold(template::escape(&question), link),
            "dependencies": self.depends_on.iter().map(renamed).collect::<Vec<_>>(),
            "kind": if self.decomposition.is_empty() { "research" } else { "group" },
            "subtasks": subtasks(&self.decomposition),
        })
    }
}

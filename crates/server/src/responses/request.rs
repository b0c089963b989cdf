//! From a request for a response to a request for a job. Fields that only tune a model are ignored.

use inquiro_report::ReportOptions;
use inquiro_workflow::budget::Budget;
use inquiro_workflow::depth::Depth;
use inquiro_workflow::request::{JobRequest, Sources};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Api;
use crate::problem::Problem;

#[derive(Default, Deserialize)]
pub struct Create {
    pub background: Option<bool>,
    pub stream: Option<bool>,
    pub previous_response_id: Option<String>,
    model: Option<String>,
    input: Value,
    instructions: Option<String>,
    metadata: Option<Map<String, Value>>,
    tools: Option<Vec<Value>>,
    max_tool_calls: Option<u64>,
    max_output_tokens: Option<u64>,
    #[serde(default)]
    reasoning: Value,
    #[serde(default)]
    text: Value,
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(|item| Some(item.as_str()?.to_owned())).collect()
}

pub fn text_of(content: &Value) -> Result<String, Problem> {
    let text = |part: &Value| {
        let unreadable =
            || format!("a message may hold only text, not {}; put files in a collection", part["type"]);
        part.as_str()
            .or(part["text"].as_str())
            .map(str::to_owned)
            .ok_or_else(|| Problem::invalid(unreadable()))
    };
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    Ok(parts.iter().map(text).collect::<Result<Vec<_>, _>>()?.join("\n"))
}

fn joined(lines: impl IntoIterator<Item = String>) -> Option<String> {
    Some(Vec::from_iter(lines).join("\n")).filter(|text| !text.is_empty())
}

impl Create {
    /// What a chat completion asks for, in this protocol's terms.
    pub fn of_chat(
        messages: Vec<Value>,
        tool: Value,
        effort: Option<String>,
        format: Value,
        metadata: Option<Map<String, Value>>,
    ) -> Self {
        let (reasoning, text) = (json!({"effort": effort}), json!({"format": format}));
        Self { input: messages.into(), tools: Some(vec![tool]), reasoning, text, metadata, ..Self::default() }
    }

    /// The last thing that the user says is the question. The turns before it are its background.
    /// Where the tenant has collections, an earlier answer among them may quote those.
    pub fn job_request(&self, api: &Api, has_collections: bool) -> Result<JobRequest, Problem> {
        let mut turns = self.turns()?;
        let last = turns.iter().rposition(|(role, _)| *role == "user");
        let (_, query) =
            turns.remove(last.ok_or_else(|| Problem::invalid("there is no message from the user"))?);
        let rules =
            turns.extract_if(.., |(role, _)| ["system", "developer"].contains(role)).map(|(_, text)| text);
        let rules: Vec<String> = self.instructions.clone().into_iter().chain(rules).collect();
        let (private, public): (Vec<_>, Vec<_>) =
            turns.iter().partition(|(role, _)| has_collections && *role != "user");
        let line = |(role, text): &(&str, String)| format!("{role}: {text}");
        let format = &self.text["format"];
        Ok(JobRequest {
            query,
            context: joined(rules.iter().cloned().chain(public.into_iter().map(line))),
            private_context: joined(private.into_iter().map(line)),
            report: ReportOptions { instructions: joined(rules), ..ReportOptions::default() },
            sources: Some(self.sources(api)?),
            depth: match self.reasoning["effort"].as_str() {
                Some("none" | "minimal" | "low") => Depth::Quick,
                Some("high" | "xhigh" | "max") => Depth::Deep,
                _ => Depth::Standard,
            },
            output_schema: (format["type"] == "json_schema").then(|| format["schema"].clone()),
            metadata: self.metadata.clone(),
            budget: Budget {
                searches: self.max_tool_calls,
                output_tokens: self.max_output_tokens,
                ..Budget::default()
            },
            ..JobRequest::default()
        })
    }

    fn turns(&self) -> Result<Vec<(&str, String)>, Problem> {
        let Some(items) = self.input.as_array() else { return Ok(vec![("user", text_of(&self.input)?)]) };
        // Items with no role are the searches and reasoning of an earlier response.
        let messages = items.iter().filter_map(|item| Some((item["role"].as_str()?, &item["content"])));
        messages.map(|(role, content)| Ok((role, text_of(content)?))).collect()
    }

    fn sources(&self, api: &Api) -> Result<Sources, Problem> {
        let mut sources = Sources::default();
        for tool in self.tools.iter().flatten() {
            match tool["type"].as_str().unwrap_or_default() {
                "file_search" => {
                    sources.collections.get_or_insert_default().extend(strings(&tool["vector_store_ids"]))
                }
                "code_interpreter" => {}
                kind if kind.starts_with("web_search") => {
                    sources.web = Some(api.engine.clients.providers_for(&JobRequest::default())?);
                    sources.share_with_web = tool["share_with_web"] == true;
                    sources.include_domains = strings(&tool["filters"]["allowed_domains"]);
                }
                kind => {
                    let message =
                        format!("the tool `{kind}` is not supported; `web_search` and `file_search` are");
                    return Err(Problem::invalid(message));
                }
            }
        }
        match sources.refuse_empty_lists() {
            Ok(()) => Ok(sources),
            Err(_) => Err(Problem::invalid("`vector_store_ids` names no collection, which leaves no source")),
        }
    }

    /// The fields that a response repeats from its request.
    pub fn echo(&self) -> Value {
        json!({
            "model": self.model.as_deref().unwrap_or("inquiro"),
            "background": self.background.unwrap_or(false),
            "instructions": self.instructions,
            "previous_response_id": self.previous_response_id,
            "max_tool_calls": self.max_tool_calls,
            "max_output_tokens": self.max_output_tokens,
            "tools": self.tools.as_deref().unwrap_or_default(),
        })
    }
}

//! How to word a request for one server, and what to give up when it complains.

use crate::chat::Effort;
use crate::provider::{ModelInfo, Provider};

/// No server caps a reply lower.
const LOWEST_CAP: u64 = 2048;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dialect {
    pub api: Api,
    pub format: Format,
    pub takes_tools: bool,
    pub takes_system_role: bool,
    /// `max_completion_tokens` rather than `max_tokens`.
    pub has_new_cap_name: bool,
    pub highest_cap: u64,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub streams: bool,
    pub asks_for_usage: bool,
    pub marks_cache: bool,
    pub turns_thinking_off: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

/// How a reply is held to JSON. The instructions show its shape in any case.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Schema,
    AnyJson,
    Text,
}

impl Dialect {
    pub fn of(model: &ModelInfo, temperature: Option<f64>, effort: Option<Effort>) -> Self {
        let is_openai = model.provider == Provider::OpenAi && model.is_hosted();
        let api = match model.provider {
            _ if is_openai => Api::Responses,
            Provider::Anthropic => Api::Anthropic,
            Provider::Gemini if model.base_url.path().trim_end_matches('/').ends_with("/v1beta") => {
                Api::Gemini
            }
            Provider::Ollama => Api::Ollama,
            _ => Api::Chat,
        };
        Self {
            api,
            format: if model.provider == Provider::DeepSeek { Format::AnyJson } else { Format::Schema },
            takes_tools: true,
            takes_system_role: true,
            // Other servers ignore the newer name without a word, and then have no cap at all.
            has_new_cap_name: model.provider == Provider::Azure,
            highest_cap: u64::MAX,
            temperature,
            effort,
            streams: true,
            asks_for_usage: true,
            marks_cache: true,
            turns_thinking_off: api == Api::Ollama,
        }
    }

    /// This dialect less whatever `complaint` names, for a request with that `cap`. None if it names nothing that can be given up.
    pub fn without(mut self, complaint: &str, cap: u64, has_tools: bool) -> Option<Self> {
        let complaint = complaint.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
        let is_unknown =
            names(&["unsupported", "not support", "n't support", "unknown", "unrecognized", "not permitted"]);
        let cap_name = if self.has_new_cap_name { "max_completion_tokens" } else { "max_tokens" };
        let is_cap_too_high = names(&[cap_name, "max_output_tokens", "maxoutputtokens"])
            && names(&["too large", "at most", "range", "maximum", "less than"]);
        let formats =
            ["response_format", "json_schema", "json_object", "output_config.format", "text.format"];
        let names_format =
            !has_tools && (names(&formats) || names(&["structured output", "grammar", "schema"]));
        // This one is kept with no second try to prove it, so the wording must be plain.
        let refuses_tools = has_tools
            && names(&["tool", "function call"])
            && names(&["requires", "unsupported", "not support", "n't support", "unrecognized"]);
        let cap = cap.min(self.highest_cap);
        match () {
            () if self.api == Api::Chat && names(&["/responses", "responses api"]) => {
                self.api = Api::Responses
            }
            () if self.temperature.is_some() && names(&["temperature"]) => self.temperature = None,
            () if is_cap_too_high && cap > LOWEST_CAP => self.highest_cap = 1 << (cap - 1).ilog2(),
            () if self.api == Api::Chat && names(&[cap_name]) && is_unknown => self.has_new_cap_name ^= true,
            () if !self.turns_thinking_off && names(&["enable_thinking"]) => self.turns_thinking_off = true,
            () if self.effort.is_some() && names(&["effort", "think", "reasoning", "encrypted"]) => {
                self.effort = None
            }
            () if self.turns_thinking_off && names(&["think"]) && is_unknown => {
                self.turns_thinking_off = false
            }
            () if self.marks_cache && names(&["cache_control", "prompt_cache"]) => self.marks_cache = false,
            () if self.asks_for_usage && names(&["stream_options"]) => self.asks_for_usage = false,
            () if self.streams
                && names(&[" stream", "'stream", "\"stream"])
                && (is_unknown || names(&["must"])) =>
            {
                self.streams = false
            }
            () if self.takes_system_role && names(&["system role", "'system'", "developer instruction"]) => {
                self.takes_system_role = false;
            }
            () if refuses_tools => self.takes_tools = false,
            () if names_format && self.format == Format::Schema => self.format = Format::AnyJson,
            () if names_format && self.format == Format::AnyJson => self.format = Format::Text,
            () => return None,
        }
        Some(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    /// OpenAI, or any server that speaks its API, such as vLLM or llama.cpp.
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
    OpenRouter,
    DeepSeek,
    Azure,
}

impl Provider {
    /// None where each customer has an address of their own.
    pub fn default_url(self) -> Option<&'static str> {
        Some(match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta",
            Self::Ollama => "http://127.0.0.1:11434",
            Self::OpenRouter => "https://openrouter.ai/api/v1",
            Self::DeepSeek => "https://api.deepseek.com",
            Self::Azure => return None,
        })
    }

    pub fn key_variable(self) -> String {
        match self {
            Self::Azure => "AZURE_OPENAI_API_KEY".into(),
            other => format!("{}_API_KEY", other.to_string().to_uppercase()),
        }
    }

    /// The name in OpenTelemetry's GenAI conventions.
    pub fn telemetry_name(self) -> String {
        match self {
            Self::Gemini => "gcp.gemini".into(),
            Self::Azure => "azure.ai.openai".into(),
            other => other.to_string(),
        }
    }
}

/// Which model a client talks to.
#[derive(Debug, Clone)]
pub struct ModelInfo {
    pub provider: Provider,
    pub name: String,
    pub base_url: url::Url,
    /// The context window, in tokens.
    pub window: u64,
}

impl ModelInfo {
    /// `provider:name`, as people write it in the settings.
    pub fn label(&self) -> String {
        format!("{}:{}", self.provider, self.name)
    }

    /// A vendor serves it, and not a server of the operator's own.
    pub fn is_hosted(&self) -> bool {
        self.provider != Provider::Ollama
            && self.provider.default_url().is_none_or(|usual| self.base_url.as_str().starts_with(usual))
    }
}

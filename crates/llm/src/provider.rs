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
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/openai",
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

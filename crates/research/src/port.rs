//! The one way out. Behind it the engine reserves budget, opens the span, and stores the result.

use inquiro_encoders::Marked;
use inquiro_evidence::{Notice, Source};
use inquiro_llm::{ChatReply, ChatRequest};
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::Hit;
use inquiro_workflow::budget::Role;
use inquiro_workflow::job::Halt;
use inquiro_workflow::step::CutShort;
use serde::{Deserialize, Serialize};

#[async_trait::async_trait]
pub trait Port: Send + Sync {
    async fn call(&self, call: Call) -> Result<Reply, CallError>;

    /// Leaves a warning on the job.
    fn warn(&self, warning: Notice);
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Call {
    Chat(Role, ChatRequest),
    SearchCollection {
        name: String,
        query: Query,
    },
    SearchWeb {
        provider: String,
        query: String,
    },
    /// The passages of one source that best match a query. Roles never hold whole pages.
    Read(Target, Query),
    /// The next passages of a section, or of the whole source if that is empty, in order from the code point `from`.
    ReadPart {
        source: Source,
        section: String,
        from: usize,
    },
    /// Stores the record of a derivation as one of the job's sources.
    Keep(Source, String),
    /// How well each text answers the question, by the local reranker.
    Rerank {
        question: String,
        texts: Vec<String>,
    },
    /// The likeliest answer in each text, by the local reader.
    Mark {
        question: String,
        texts: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Target {
    Page(Hit),
    Stored(Source),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Chat(ChatReply),
    Passages(Ranked),
    Hits(Vec<Hit>),
    Kept,
    Scores(Vec<f32>),
    Marked(Vec<Option<Marked>>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallError {
    Halted(Halt),
    /// The prompt does not fit in the model's window.
    Overflow,
    /// The model answered, but not with anything that can be used.
    Unusable(Notice),
    /// It failed, retries included.
    Failed(Notice),
}

impl CallError {
    pub fn notice(&self) -> Notice {
        match self {
            Self::Halted(halt) => halt.notice(),
            Self::Overflow => Notice::new(
                "context_overflow",
                "the prompt does not fit in the model's window; set INQUIRO_MODEL_CONTEXT to its real size",
            ),
            Self::Unusable(notice) | Self::Failed(notice) => notice.clone(),
        }
    }

    pub(crate) fn cut_short(&self) -> CutShort {
        match self {
            Self::Halted(_) | Self::Unusable(_) => CutShort::Stopped(self.notice()),
            Self::Overflow | Self::Failed(_) => CutShort::Failed(self.notice()),
        }
    }

    fn wrong_reply() -> Self {
        Self::Failed(Notice::new("internal_error", "a call got the wrong kind of reply"))
    }
}

impl dyn Port + '_ {
    pub(crate) async fn chat(&self, role: Role, request: ChatRequest) -> Result<ChatReply, CallError> {
        match self.call(Call::Chat(role, request)).await? {
            Reply::Chat(reply) => Ok(reply),
            _ => Err(CallError::wrong_reply()),
        }
    }

    pub(crate) async fn passages(&self, call: Call) -> Result<Ranked, CallError> {
        match self.call(call).await? {
            Reply::Passages(ranked) => Ok(ranked),
            _ => Err(CallError::wrong_reply()),
        }
    }

    pub(crate) async fn marked(
        &self,
        question: &str,
        texts: Vec<String>,
    ) -> Result<Vec<Option<Marked>>, CallError> {
        match self.call(Call::Mark { question: question.into(), texts }).await? {
            Reply::Marked(answers) => Ok(answers),
            _ => Err(CallError::wrong_reply()),
        }
    }

    pub(crate) async fn hits(&self, provider: &str, query: &str) -> Result<Vec<Hit>, CallError> {
        match self.call(Call::SearchWeb { provider: provider.into(), query: query.into() }).await? {
            Reply::Hits(hits) => Ok(hits),
            _ => Err(CallError::wrong_reply()),
        }
    }
}

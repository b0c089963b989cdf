//! The one way out. Behind it the engine reserves budget, opens the span, and stores the result.

use inquiro_encoders::Marked;
use inquiro_evidence::{Notice, Source, Span};
use inquiro_llm::{ChatReply, ChatRequest};
use inquiro_sources::listing::Listing;
use inquiro_sources::part::{Outline, Part};
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::Hit;
use inquiro_workflow::budget::Role;
use inquiro_workflow::job::Halt;
use inquiro_workflow::step::{Activity, CheckedSection, CutShort};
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
    /// It also reads the best results, so it gives passages as a collection does.
    SearchConnector {
        name: String,
        query: Query,
    },
    SearchWeb {
        provider: String,
        query: String,
    },
    /// The passages of one source that best match a query. Roles never hold whole pages.
    Read(Target, Query),
    /// The next passages of a part of a source, in order from the code point `from`.
    Open {
        source: Source,
        part: Part,
        from: usize,
    },
    Outline(Source),
    ListDocuments {
        collection: String,
        words: String,
        limit: usize,
    },
    /// Whether each quote stands in its source as that is now.
    StillStand(Vec<Span>),
    /// Whether each stood in its source at the run before this one.
    StoodBefore(Vec<Span>),
    /// Tells those who watch the job what a researcher does.
    Log(Activity),
    /// Shows them a section of the report before the whole is ready.
    ShowSection(CheckedSection),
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
    Chat {
        reply: ChatReply,
        /// The step should end soon, or the budget will end it.
        is_budget_low: bool,
    },
    Outline(Outline),
    Documents(Listing),
    Passages(Ranked),
    Hits(Vec<Hit>),
    Kept,
    /// None where that cannot be told.
    Standing(Vec<Option<bool>>),
    Scores(Vec<f32>),
    Marked(Vec<Option<Marked>>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallError {
    Halted(Halt),
    /// The prompt does not fit in the model's window.
    Overflow,
    /// The model's server takes no tools.
    NoTools,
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
            Self::NoTools => Notice::new("model_rejected", "the model's server takes no tools"),
            Self::Unusable(notice) | Self::Failed(notice) => notice.clone(),
        }
    }

    pub(crate) fn cut_short(&self) -> CutShort {
        match self {
            Self::Halted(_) | Self::Unusable(_) => CutShort::Stopped(self.notice()),
            Self::Overflow | Self::NoTools | Self::Failed(_) => CutShort::Failed(self.notice()),
        }
    }

    fn wrong_reply() -> Self {
        Self::Failed(Notice::new("internal_error", "a call got the wrong kind of reply"))
    }
}

impl dyn Port + '_ {
    /// With whether the budget runs low.
    pub(crate) async fn chat(
        &self,
        role: Role,
        request: ChatRequest,
    ) -> Result<(ChatReply, bool), CallError> {
        match self.call(Call::Chat(role, request)).await? {
            Reply::Chat { reply, is_budget_low } => Ok((reply, is_budget_low)),
            _ => Err(CallError::wrong_reply()),
        }
    }

    pub(crate) async fn outline(&self, source: &Source) -> Result<Outline, CallError> {
        match self.call(Call::Outline(source.clone())).await? {
            Reply::Outline(outline) => Ok(outline),
            _ => Err(CallError::wrong_reply()),
        }
    }

    /// Of each collection, the `limit` whose names best match `words`.
    pub(crate) async fn documents(
        &self,
        collections: &[String],
        words: &str,
        limit: usize,
    ) -> Result<Listing, CallError> {
        let mut all = Listing { has_no_match: true, ..Listing::default() };
        for collection in collections {
            let call = Call::ListDocuments { collection: collection.clone(), words: words.into(), limit };
            let Reply::Documents(own) = self.call(call).await? else { return Err(CallError::wrong_reply()) };
            all.total += own.total;
            all.has_no_match &= own.has_no_match;
            all.first.extend(own.first);
        }
        Ok(all)
    }

    pub(crate) async fn log(&self, tool: &str, text: String) {
        let _ = self.call(Call::Log(Activity { tool: tool.into(), text })).await;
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

//! The local encoders: loaded on first use, and run off the async threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::try_join_all;
use inquiro_encoders::{EMBEDDER, Embedder, EncoderError, Encoders, Model, READER, RERANKER};
use inquiro_evidence::Notice;
use inquiro_research::{CallError, Reply};
use inquiro_text::error_chain;
use inquiro_workflow::budget::Usage;
use tokio::sync::{OnceCell, Semaphore};
use tracing::{Instrument, info_span};
use url::Url;

use super::CallOutcome;

pub struct LocalEncoders {
    folder: PathBuf,
    /// Where missing files are downloaded from, if they may be.
    hub: Option<(reqwest::Client, Url)>,
    /// A failure is kept too: jobs carry on without encoders, and do not each wait for a download.
    loaded: OnceCell<Result<Arc<Encoders>, Notice>>,
    /// Apart from the others, since a search needs no more.
    embedder: OnceCell<Result<Arc<Embedder>, Notice>>,
    cores: Semaphore,
}

pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl LocalEncoders {
    pub fn new(folder: PathBuf, hub: Option<(reqwest::Client, Url)>) -> Self {
        Self {
            folder,
            hub,
            loaded: OnceCell::new(),
            embedder: OnceCell::new(),
            cores: Semaphore::new(cores()),
        }
    }

    /// The hub, for as long as a job may still cause a download.
    pub fn pending_download(&self) -> Option<&Url> {
        let lacks = |models: &[Model]| models.iter().any(|model| !model.is_in(&self.folder));
        let is_pending = !self.loaded.initialized() && lacks(&[RERANKER, READER])
            || !self.embedder.initialized() && lacks(&[EMBEDDER]);
        self.hub.as_ref().filter(|_| is_pending).map(|(_, url)| url)
    }

    pub async fn get(&self) -> Result<Arc<Encoders>, Notice> {
        self.loaded.get_or_init(|| self.load(&[RERANKER, READER], Encoders::load)).await.clone()
    }

    /// None if the folder is the operator's own, and has none.
    pub async fn embedder(&self) -> Result<Option<Arc<Embedder>>, Notice> {
        if self.hub.is_none() && !EMBEDDER.is_in(&self.folder) {
            return Ok(None);
        }
        let load = async || {
            let loaded = self.load(&[EMBEDDER], Embedder::load).await;
            loaded
                .inspect_err(|error| tracing::warn!("collections are searched by their words alone: {error}"))
        };
        self.embedder.get_or_init(load).await.clone().map(Some)
    }

    async fn load<T: Send + Sync + 'static>(
        &self,
        models: &[Model],
        load: fn(&Path) -> Result<T, EncoderError>,
    ) -> Result<Arc<T>, Notice> {
        if let Some((http, hub)) = &self.hub {
            for model in models {
                model.download(http, hub, &self.folder).await.map_err(unavailable)?;
            }
        }
        let folder = self.folder.clone();
        self.run(move || load(&folder).map(Arc::new)).await
    }

    /// When a core is free for it.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, EncoderError> + Send + 'static,
    ) -> Result<T, Notice> {
        let _core = self.cores.acquire().await;
        tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into())).map_err(unavailable)
    }

    pub(super) async fn rerank(&self, question: String, texts: Vec<String>) -> CallOutcome {
        let scores = self.each(question, texts, Encoders::relevance).instrument(info_span!("rerank"));
        outcome(scores.await.map(Reply::Scores))
    }

    pub(super) async fn mark(&self, question: String, texts: Vec<String>) -> CallOutcome {
        let answers = self.each(question, texts, Encoders::mark).instrument(info_span!("extract answer"));
        outcome(answers.await.map(Reply::Marked))
    }

    pub(super) async fn each<T: Send + 'static>(
        &self,
        question: String,
        texts: Vec<String>,
        run: fn(&Encoders, &str, &str) -> Result<T, EncoderError>,
    ) -> Result<Vec<T>, Notice> {
        let encoders = self.get().await?;
        let one = |text: String| {
            let (encoders, question) = (encoders.clone(), question.clone());
            self.run(move || run(&encoders, &question, &text))
        };
        try_join_all(texts.into_iter().map(one)).await
    }
}

fn unavailable(error: EncoderError) -> Notice {
    Notice::new(
        "encoders_unavailable",
        format!("the job goes on without the local encoders: {}", error_chain(&*error)),
    )
}

fn outcome(result: Result<Reply, Notice>) -> CallOutcome {
    let warnings = result.as_ref().err().cloned().into_iter().collect();
    CallOutcome { warnings, ..CallOutcome::new(result.map_err(CallError::Unusable), Usage::default()) }
}

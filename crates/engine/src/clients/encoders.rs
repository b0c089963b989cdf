//! The local encoders: loaded on first use, and run off the async threads.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::try_join_all;
use inquiro_encoders::{EncoderError, Encoders};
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
    cores: Semaphore,
}

impl LocalEncoders {
    pub fn new(folder: PathBuf, hub: Option<(reqwest::Client, Url)>) -> Self {
        let cores = Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from));
        Self { folder, hub, loaded: OnceCell::new(), cores }
    }

    /// The hub, for as long as a job may still cause a download.
    pub fn pending_download(&self) -> Option<&Url> {
        self.hub
            .as_ref()
            .filter(|_| !self.loaded.initialized() && !inquiro_encoders::is_downloaded(&self.folder))
            .map(|(_, url)| url)
    }

    pub async fn get(&self) -> Result<Arc<Encoders>, Notice> {
        let load = async {
            if let Some((http, hub)) = &self.hub {
                inquiro_encoders::download(http, hub, &self.folder).await?;
            }
            let folder = self.folder.clone();
            tokio::task::spawn_blocking(move || Encoders::load(&folder).map(Arc::new)).await?
        };
        self.loaded.get_or_init(async || load.await.map_err(unavailable)).await.clone()
    }

    pub(super) async fn rerank(&self, question: String, texts: Vec<String>) -> CallOutcome {
        let scores = self.each(question, texts, Encoders::relevance).instrument(info_span!("rerank"));
        outcome(scores.await.map(Reply::Scores))
    }

    pub(super) async fn mark(&self, question: String, texts: Vec<String>) -> CallOutcome {
        let answers = self.each(question, texts, Encoders::mark).instrument(info_span!("extract answer"));
        outcome(answers.await.map(Reply::Marked))
    }

    async fn each<T: Send + 'static>(
        &self,
        question: String,
        texts: Vec<String>,
        run: fn(&Encoders, &str, &str) -> Result<T, EncoderError>,
    ) -> Result<Vec<T>, Notice> {
        let encoders = self.get().await?;
        let one = |text: String| {
            let (encoders, question) = (encoders.clone(), question.clone());
            async move {
                let _core = self.cores.acquire().await;
                tokio::task::spawn_blocking(move || run(&encoders, &question, &text)).await?
            }
        };
        try_join_all(texts.into_iter().map(one)).await.map_err(unavailable)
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

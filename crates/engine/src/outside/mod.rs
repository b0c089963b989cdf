//! The far side of the port: the code that makes each kind of call.

mod chat;
mod library;
mod web;

use std::sync::Arc;

use inquiro_core::Notice;
use inquiro_core::budget::{Cost, Role, Usage};
use inquiro_core::request::JobRequest;
use inquiro_core::text::error_chain;
use inquiro_research::{Call, CallError, Reply, Target};
use inquiro_store::jobs::Pin;

pub use chat::Models;
pub use library::Library;
pub use web::Web;

use crate::Engine;

pub struct Outside {
    pub models: Models,
    pub library: Library,
    pub web: Web,
}

/// What a job's calls may reach. It is fixed when the job is accepted.
pub(crate) struct Scope {
    pub tenant: String,
    pub pins: Vec<Pin>,
    pub request: Arc<JobRequest>,
}

/// The end of a call.
pub(crate) struct Made {
    pub result: Result<Reply, CallError>,
    /// None when the call was dropped, so that its cost is not known.
    pub usage: Option<Usage>,
    pub warnings: Vec<Notice>,
    /// No other call of the job can work either.
    pub is_fatal: bool,
}

impl Made {
    fn new(result: Result<Reply, CallError>, usage: Usage) -> Self {
        Self { result, usage: Some(usage), warnings: vec![], is_fatal: false }
    }

    pub fn dropped(error: CallError) -> Self {
        Self { usage: None, ..Self::new(Err(error), Usage::default()) }
    }
}

impl Outside {
    /// The web providers that a request gets.
    pub(crate) fn providers_for(&self, request: &JobRequest) -> Result<Vec<String>, Notice> {
        self.web.providers_for(request)
    }

    /// The hosts that a job with these providers contacts.
    pub(crate) fn hosts(&self, providers: &[String]) -> Vec<String> {
        let hosts: std::collections::BTreeSet<String> =
            self.models.hosts().into_iter().chain(self.web.hosts(providers)).collect();
        hosts.into_iter().collect()
    }

    /// The most that a call can cost. None for one that touches only what is already stored.
    pub(crate) fn worst_case(&self, call: &Call) -> Option<(Role, Cost)> {
        match call {
            Call::Chat(role, request) => Some((*role, self.models.worst_case(request))),
            Call::SearchWeb { .. } | Call::Read(Target::Page(_), _) => {
                Some((Role::Researcher, Cost::default()))
            }
            Call::SearchCollection { .. } => Some((Role::Researcher, Cost::default())),
            Call::Read(Target::Stored(_), _) => None,
        }
    }
}

pub(crate) async fn make(engine: &Engine, scope: &Scope, call: Call) -> Made {
    let (Outside { models, library, web }, store) = (&engine.outside, &engine.store);
    let (one_search, nothing) = (Usage { searches: 1, ..Usage::default() }, Usage::default());
    let (result, usage) = match call {
        Call::Chat(role, request) => return models.chat(role, &request).await,
        Call::SearchCollection { name, query } => {
            (library.search(store, scope, &name, query).await.map(Reply::Passages), one_search)
        }
        Call::SearchWeb { provider, query } => {
            (web.search(&provider, &query).await.map(Reply::Hits), one_search)
        }
        Call::Read(Target::Page(hit), query) => {
            (web.read(store, scope, hit, query).await.map(Reply::Passages), nothing)
        }
        Call::Read(Target::Stored(source), query) => {
            (library::read(store, scope, source, query).await.map(Reply::Passages), nothing)
        }
    };
    Made::new(result.map_err(CallError::Failed), usage)
}

/// Keeps work that needs the CPU or the disk off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Notice> {
    tokio::task::spawn_blocking(work).await.map_err(internal)
}

fn internal(error: impl std::error::Error) -> Notice {
    Notice::new("internal_error", error_chain(&error))
}

/// Three more tries, over about four seconds.
fn retries() -> backon::ExponentialBuilder {
    backon::ExponentialBuilder::new()
        .with_min_delay(std::time::Duration::from_millis(400))
        .with_max_times(3)
        .with_jitter()
}

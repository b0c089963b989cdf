//! The clients that make each kind of call that comes through the port.

mod chat;
mod connectors;
mod encoders;
mod indexes;
mod limiter;
mod meaning;
mod open_index;
mod pages;
mod standing;
mod texts;
mod web;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use inquiro_documents::Extractor;
use inquiro_evidence::{Code, Notice};
use inquiro_research::{Call, CallError, Reply, Target};
use inquiro_sources::secrets::Secrets;
use inquiro_sources::web::Filter;
use inquiro_store::jobs::{Pin, ScheduledRun};
use inquiro_store::pages::Page;
use inquiro_text::error_chain;
use inquiro_workflow::Timestamp;
use inquiro_workflow::budget::{Cost, Role, Usage};
use inquiro_workflow::request::JobRequest;
use parking_lot::Mutex;

use crate::Engine;

pub use chat::{Model, Models};
pub use connectors::Connectors;
pub use encoders::LocalEncoders;
pub use indexes::Indexes;
pub use limiter::Limiter;
pub(crate) use open_index::in_scope;
pub use pages::Pages;
pub use texts::Texts;
pub use web::{Search, Web};

pub struct Clients {
    pub models: Models,
    pub indexes: Indexes,
    pub web: Web,
    pub pages: Pages,
    pub texts: Texts,
    pub encoders: Option<Arc<LocalEncoders>>,
    pub extractor: Extractor,
    pub secrets: Secrets,
    pub connectors: Connectors,
}

/// What a job's calls may reach. It is fixed when the job is accepted.
pub(crate) struct Scope {
    pub job: uuid::Uuid,
    pub tenant: String,
    pub pins: Vec<Pin>,
    pub request: Arc<JobRequest>,
    pub run: Option<ScheduledRun>,
    pub accepted_at: Timestamp,
    /// Those that have left a call unanswered. The job does not wait for them again.
    pub silent_connectors: Mutex<BTreeMap<String, Notice>>,
}

impl Scope {
    fn pin(&self, name: &str) -> Result<&Pin, Notice> {
        self.pins.iter().find(|pin| pin.name == name).ok_or_else(|| indexes::gone(name))
    }

    fn filter(&self) -> Filter<'_> {
        Filter(self.request.sources.as_ref())
    }
}

/// The end of a call.
pub(crate) struct CallOutcome {
    pub result: Result<Reply, CallError>,
    /// None when the call was dropped, so that its cost is not known.
    pub usage: Option<Usage>,
    pub warnings: Vec<Notice>,
    /// No other call of the job can work either.
    pub is_fatal: bool,
    /// It failed for a cause that is likely to pass.
    pub down: Option<Down>,
    /// The provider took the request, and no reply came.
    pub is_unanswered: bool,
    /// Each provider that failed it, with the error's code.
    pub provider_errors: Vec<(String, String)>,
}

pub(crate) enum Down {
    Model,
    Search(String),
    /// This node cannot write it.
    Index,
}

impl CallOutcome {
    fn new(result: Result<Reply, CallError>, usage: Usage) -> Self {
        Self {
            result,
            usage: Some(usage),
            warnings: vec![],
            is_fatal: false,
            down: None,
            is_unanswered: false,
            provider_errors: vec![],
        }
    }

    fn free(result: Result<Reply, Notice>) -> Self {
        let is_down = result.as_ref().is_err_and(|error| error.known_code() == Some(Code::IndexUnwritable));
        Self {
            down: is_down.then_some(Down::Index),
            ..Self::new(result.map_err(CallError::Failed), Usage::default())
        }
    }

    pub fn dropped(error: CallError) -> Self {
        Self { usage: None, ..Self::new(Err(error), Usage::default()) }
    }
}

impl Clients {
    /// The web providers that a request gets, if this node can serve it at all.
    pub fn providers_for(&self, request: &JobRequest) -> Result<Vec<String>, Notice> {
        let providers = self.web.providers_for(request)?;
        let line = |name: String| match providers.contains(&name) {
            true => format!("{name} = {{ search = 0.0 }}"),
            false => format!("\"{name}\" = {{ input = 0.0, output = 0.0 }}"),
        };
        let lines: Vec<String> = self.unpriced(&providers).into_iter().map(line).collect();
        if request.budget.usd.is_none() || lines.is_empty() {
            return Ok(providers);
        }
        let message = format!(
            "`budget.usd` needs prices. Under [prices] in inquiro.toml, in dollars for a million tokens or one search, add: {}",
            lines.join(" and ")
        );
        Err(Notice::new("missing_price", message))
    }

    /// Each role with its model, and the local encoders if they are on.
    pub(crate) fn model_labels(&self) -> BTreeMap<String, String> {
        let mut labels = self.models.labels();
        labels.extend(self.encoders.as_ref().map(|_| ("encoders".into(), "local".into())));
        labels
    }

    /// The models and paid providers whose calls no job's dollars count.
    pub(crate) fn unpriced(&self, providers: &[String]) -> Vec<String> {
        let models = self.models.all().into_iter().filter(|model| model.price.is_none());
        let searches = self
            .searches(providers)
            .filter(|search| search.price.is_none() && search.client.provider.needs_key());
        let models = models.map(|model| model.client.info().label());
        models.chain(searches.map(|search| search.client.provider.to_string())).collect()
    }

    /// The hosts that a job contacts, beside those of the pages that its searches find.
    pub(crate) fn hosts(&self, request: &JobRequest, providers: &[String]) -> Vec<String> {
        let models = self.models.all().into_iter().map(|model| model.client.info().base_url.clone());
        let searches = self.searches(providers).map(|search| search.client.base_url.clone());
        let pages = request
            .sources()
            .urls()
            .iter()
            .chain(&request.webhook_url)
            .filter_map(|url| url.parse::<url::Url>().ok());
        let connectors = request.sources().connectors().iter();
        let connectors = connectors.filter_map(|name| self.connectors.0.get(name)?.origin.clone());
        let hub = self.encoders.as_deref().and_then(LocalEncoders::pending_download).cloned();
        let hosts = models
            .chain(searches)
            .chain(pages)
            .chain(connectors)
            .chain(hub)
            .filter_map(|url| url.host_str().map(str::to_owned));
        hosts.collect::<BTreeSet<String>>().into_iter().collect()
    }

    fn searches<'a>(&'a self, providers: &'a [String]) -> impl Iterator<Item = &'a Search> {
        providers.iter().filter_map(|name| self.web.named(name).ok())
    }

    /// The most that a call can cost. None for one that only works on what is already at hand.
    pub(crate) fn worst_case(&self, call: &Call) -> Option<(Role, Cost)> {
        let usd = match call {
            Call::Chat(role, request) => return Some((*role, self.models.worst_case(*role, request))),
            Call::Read(Target::Stored(_), _)
            | Call::Open { .. }
            | Call::Outline(_)
            | Call::ListDocuments { .. }
            | Call::StillStand(_)
            | Call::StoodBefore(_)
            | Call::Log(_)
            | Call::ShowSection(_)
            | Call::Keep(..)
            | Call::Rerank { .. }
            | Call::Mark { .. } => {
                return None;
            }
            Call::SearchWeb { provider, .. } => {
                self.web.named(provider).map_or(0.0, |search| search.usage().usd)
            }
            Call::SearchCollection { .. } | Call::SearchConnector { .. } | Call::Read(Target::Page(_), _) => {
                0.0
            }
        };
        let searches = u64::from(!matches!(call, Call::Read(..)));
        Some((Role::Researcher, Cost { usd, searches, ..Cost::default() }))
    }
}

/// It is counted like a paid call, but costs nothing if a crash repeats it.
pub(crate) fn is_free_to_repeat(call: &Call) -> bool {
    matches!(call, Call::SearchCollection { .. })
}

/// Its name in the metrics. None for one that only works on what is at hand.
pub(crate) fn kind_of(call: &Call) -> Option<&'static str> {
    match call {
        Call::Chat(..) => Some("model"),
        Call::SearchWeb { .. } => Some("web_search"),
        Call::SearchCollection { .. } => Some("collection_search"),
        Call::SearchConnector { .. } => Some("connector_search"),
        Call::Read(Target::Page(_), _) => Some("fetch"),
        _ => None,
    }
}

/// All but a model call are boxed, or the long wait for a model would carry room for the largest of them.
pub(crate) async fn make(engine: &Engine, scope: &Scope, call: Call) -> CallOutcome {
    let (clients, store) = (&engine.clients, &engine.store);
    let (result, searches) = match call {
        Call::Rerank { question, texts } if let Some(encoders) = &clients.encoders => {
            return Box::pin(encoders.rerank(question, texts)).await;
        }
        Call::Mark { question, texts } if let Some(encoders) = &clients.encoders => {
            return Box::pin(encoders.mark(question, texts)).await;
        }
        Call::Rerank { .. } | Call::Mark { .. } => {
            (Err(Notice::new("encoders_unavailable", "the encoders are off")), 0)
        }
        Call::Keep(source, text) => {
            let page = Page { source, text: text.into(), links: serde_json::json!([]) };
            let kept = Box::pin(pages::keep(engine, scope, page, None)).await;
            return CallOutcome::free(kept.map(|_| Reply::Kept));
        }
        Call::Log(_) | Call::ShowSection(_) => return CallOutcome::free(Ok(Reply::Kept)),
        Call::ListDocuments { collection, words, limit } => {
            let list = async {
                let place = (scope.tenant.as_str(), scope.pin(&collection)?);
                clients.indexes.list(store, place, scope.request.sources(), words, limit).await
            };
            return CallOutcome::free(Box::pin(list).await.map(Reply::Documents));
        }
        Call::Outline(source) => {
            return CallOutcome::free(
                Box::pin(clients.texts.outline(store, &scope.tenant, source)).await.map(Reply::Outline),
            );
        }
        Call::Chat(role, request) => return clients.models.chat(role, &request).await,
        Call::SearchWeb { provider, query } => {
            return Box::pin(clients.web.search(&provider, &query, scope.filter())).await;
        }
        Call::Read(Target::Page(hit), query) => {
            return Box::pin(pages::read(engine, scope, hit, query)).await;
        }
        Call::SearchConnector { name, query } => {
            return Box::pin(connectors::search(engine, scope, name, query)).await;
        }
        Call::StillStand(spans) => {
            return CallOutcome::free(
                Box::pin(standing::now(engine, scope, &spans)).await.map(Reply::Standing),
            );
        }
        Call::StoodBefore(spans) => {
            return CallOutcome::free(
                Box::pin(standing::before(engine, scope, &spans)).await.map(Reply::Standing),
            );
        }
        Call::SearchCollection { name, query } => {
            let search = async {
                clients
                    .indexes
                    .search(
                        store,
                        clients.encoders.as_ref(),
                        (&scope.tenant, scope.pin(&name)?),
                        scope.request.sources(),
                        &query,
                    )
                    .await
            };
            (Box::pin(search).await, 1)
        }
        Call::Read(Target::Stored(source), query) => {
            (Box::pin(texts::read(store, &scope.tenant, source, query)).await, 0)
        }
        Call::Open { source, part, from } => {
            (Box::pin(clients.texts.open(store, &scope.tenant, source, part, from)).await, 0)
        }
    };
    CallOutcome {
        usage: Some(Usage { searches, ..Usage::default() }),
        ..CallOutcome::free(result.map(Reply::Passages))
    }
}

/// Keeps work that needs the CPU or the disk off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Notice> {
    tokio::task::spawn_blocking(work).await.map_err(internal)
}

fn internal(error: impl std::error::Error) -> Notice {
    Notice::new("internal_error", error_chain(&error))
}

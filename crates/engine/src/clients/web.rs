//! Web searches, and which providers a job gets.

use std::collections::BTreeMap;
use std::time::Duration;

use inquiro_evidence::Notice;
use inquiro_research::{CallError, Reply};
use inquiro_sources::web::{Filter, Hit, Provider, Searcher, WebError, WebErrorKind};
use inquiro_workflow::budget::{Price, Usage};
use inquiro_workflow::request::JobRequest;
use tracing::{Instrument, info_span};

use super::limiter::{Callee, Limiter, RetryKind};
use super::{CallOutcome, Down};
use crate::trace;

/// Past this, a search fails and the job's other sources stand in.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Search {
    pub client: Searcher,
    pub limiter: Limiter,
    pub price: Option<Price>,
}

pub struct Web {
    /// The providers that have all that they need.
    pub providers: BTreeMap<Provider, Search>,
    pub is_offline: bool,
}

impl Web {
    pub(super) fn providers_for(&self, request: &JobRequest) -> Result<Vec<String>, Notice> {
        Filter(request.sources.as_ref()).validate()?;
        let sources = request.sources();
        if self.is_offline && sources.uses_web() {
            return Err(Notice::new(
                "offline",
                "INQUIRO_OFFLINE refuses web sources; name only collections, or use --docs",
            ));
        }
        let named = sources.web().iter().map(|name| Ok(self.named(name)?.client.provider));
        let mut providers: Vec<Provider> =
            if sources.names_any() { named.collect::<Result<_, _>>()? } else { self.defaults() };
        providers.sort();
        providers.dedup();
        Ok(providers.iter().map(ToString::to_string).collect())
    }

    /// What a job that names no source searches.
    pub fn defaults(&self) -> Vec<Provider> {
        let general: Vec<Provider> =
            self.providers.keys().copied().filter(|provider| provider.is_general()).collect();
        if general.is_empty() { vec![Provider::Wikipedia] } else { general }
    }

    /// Such a page is read through Wikipedia's API, and has another text when it is fetched.
    pub(super) fn is_wiki_page(&self, url: &str) -> bool {
        let own = self
            .providers
            .get(&Provider::Wikipedia)
            .and_then(|search| search.client.base_url.join("/wiki/").ok());
        own.is_some_and(|own| url.starts_with(own.as_str()))
    }

    pub(super) fn named(&self, name: &str) -> Result<&Search, Notice> {
        let unknown = |_| {
            let known: Vec<String> =
                <Provider as strum::IntoEnumIterator>::iter().map(|known| known.to_string()).collect();
            Notice::new(
                "unknown_provider",
                format!("there is no search provider `{name}`; there are {}", known.join(", ")),
            )
        };
        let provider: Provider = name.to_lowercase().parse().map_err(unknown)?;
        self.providers.get(&provider).ok_or_else(|| {
            let setting =
                if provider.needs_key() { provider.key_variable() } else { "INQUIRO_SEARXNG_URL".into() };
            let why = if self.is_offline {
                "INQUIRO_OFFLINE is set".into()
            } else {
                format!("{setting} is not set")
            };
            Notice::new("provider_not_configured", format!("`{provider}` cannot be used: {why}"))
        })
    }

    pub(super) async fn search(&self, provider: &str, query: &str, filter: Filter<'_>) -> CallOutcome {
        let search = match self.named(provider) {
            Ok(search) => search,
            Err(error) => return CallOutcome::new(Err(CallError::Failed(error)), Usage::default()),
        };
        let span = info_span!("search", otel.name = format!("search {provider}"), otel.kind = "client");
        match search.hits(query, filter).instrument(span.clone()).await {
            Ok(hits) => CallOutcome::new(Ok(Reply::Hits(hits)), search.usage()),
            Err(error) => {
                trace::mark_failed(&span, "search_failed");
                let notice =
                    Notice::new("search_failed", format!("the search of {provider} failed: {error}"));
                let is_unanswered = error.kind == WebErrorKind::TimedOut;
                CallOutcome {
                    is_unanswered,
                    down: error.kind.may_pass().then(|| Down::Search(provider.into())),
                    provider_errors: vec![(provider.into(), notice.code.clone())],
                    ..CallOutcome::new(
                        Err(CallError::Failed(notice)),
                        if is_unanswered { search.usage() } else { Usage::default() },
                    )
                }
            }
        }
    }
}

impl Search {
    pub(super) fn usage(&self) -> Usage {
        self.price.unwrap_or_default().of(Usage { searches: 1, ..Usage::default() }, 0)
    }

    pub async fn hits(&self, query: &str, filter: Filter<'_>) -> Result<Vec<Hit>, WebError> {
        let hits = self.limited(|| self.client.search(query, &filter)).await?;
        // arXiv sometimes sends an empty feed for a query that has results.
        if hits.is_empty() && self.client.provider == Provider::Arxiv {
            return self.limited(|| self.client.search(query, &filter)).await;
        }
        Ok(hits)
    }

    pub(super) async fn limited<T, F: Future<Output = Result<T, WebError>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Result<T, WebError> {
        let retry_kind = |error: &WebError| match error.kind {
            WebErrorKind::RateLimited(wait) => RetryKind::RateLimited(wait),
            WebErrorKind::Transient => RetryKind::Transient,
            WebErrorKind::TimedOut if !self.client.provider.needs_key() => RetryKind::Transient,
            WebErrorKind::TimedOut | WebErrorKind::NotFound | WebErrorKind::Permanent => RetryKind::Final,
        };
        let callee = || Callee {
            name: self.client.provider.to_string(),
            when_refused: self.client.provider.rate_advice(),
            when_full: "it asks for few at a time, so lower INQUIRO_MAX_RUNNING_JOBS or use another provider",
        };
        let result = self.limiter.run(PATIENCE, callee, call, retry_kind).await;
        let message =
            format!("it is rate limited, and asked for a long pause; {}", self.client.provider.rate_advice());
        result.unwrap_or(Err(WebError { kind: WebErrorKind::RateLimited(None), message }))
    }
}

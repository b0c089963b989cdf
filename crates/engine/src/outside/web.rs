//! Web searches and page reads.

use backon::Retryable;
use inquiro_core::Notice;
use inquiro_core::evidence::Source;
use inquiro_core::request::JobRequest;
use inquiro_sources::rank::{Query, Ranked};
use inquiro_sources::web::{Hit, Wikipedia};
use inquiro_store::Store;
use tracing::{Instrument, info_span};

use super::{Scope, internal, library, retries};
use crate::driver::patiently;

const HITS: usize = 8;

pub struct Web {
    pub wikipedia: Wikipedia,
}

impl Web {
    pub(super) fn providers_for(&self, request: &JobRequest) -> Result<Vec<String>, Notice> {
        let Some(sources) = request.sources.as_ref().filter(|sources| sources.names_any()) else {
            return Ok(vec!["wikipedia".into()]);
        };
        match sources.web.iter().find(|name| *name != "wikipedia") {
            Some(name) => {
                Err(Notice::new("unknown_provider", format!("there is no search provider named `{name}`")))
            }
            None => Ok(sources.web.clone()),
        }
    }

    pub(super) fn hosts(&self, providers: &[String]) -> Vec<String> {
        providers.iter().filter_map(|_| self.wikipedia.base_url.host_str()).map(str::to_owned).collect()
    }

    pub(super) async fn search(&self, provider: &str, query: &str) -> Result<Vec<Hit>, Notice> {
        let span = info_span!("search", otel.name = format!("search {provider}"), otel.kind = "client");
        let attempts =
            (|| self.wikipedia.search(query, HITS)).retry(retries()).when(|error| error.is_transient);
        attempts.instrument(span).await.map_err(|error| {
            Notice::new("search_failed", format!("the search of {provider} failed: {error}"))
        })
    }

    pub(super) async fn read(
        &self,
        store: &Store,
        scope: &Scope,
        hit: Hit,
        query: Query,
    ) -> Result<Ranked, Notice> {
        let span = info_span!("fetch", otel.kind = "client");
        let attempts = (|| self.wikipedia.read(&hit.title)).retry(retries()).when(|error| error.is_transient);
        let unreadable =
            |error| Notice::new("page_unreadable", format!("{} could not be read: {error}", hit.url));
        let document = attempts.instrument(span).await.map_err(unreadable)?;
        let source = Source { url: Some(hit.url), ..document.source() };
        patiently(|| store.put_text(&scope.tenant, &source.hash, &document.text)).await.map_err(internal)?;
        library::rank(source, document.text, query).await
    }
}

//! Searches of the operator's live sources. What they return is stored as a job's pages are.

use std::collections::BTreeMap;

use futures::future::join_all;
use inquiro_documents::Document;
use inquiro_evidence::{Code, Notice, Source};
use inquiro_research::{CallError, Reply};
use inquiro_sources::connectors::{Connector, Record};
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_sources::web::{WebError, WebErrorKind};
use inquiro_store::pages::Page;
use inquiro_text::shorten;
use inquiro_workflow::budget::Usage;
use inquiro_workflow::request::{JobRequest, Sources};
use tracing::{Instrument, info_span};

use super::{CallOutcome, Scope, blocking, pages, texts};
use crate::{Engine, trace};

#[derive(Default)]
pub struct Connectors(pub BTreeMap<String, Connector>);

impl Connectors {
    pub fn all_granted(&self, tenant: &str) -> impl Iterator<Item = (&String, &Connector)> {
        self.0.iter().filter(move |(_, own)| own.is_granted_to(tenant))
    }

    /// Another tenant's is refused in the same words as one that does not exist.
    fn granted(&self, tenant: &str, name: &str) -> Result<&Connector, Notice> {
        self.0.get(name).filter(|own| own.is_granted_to(tenant)).ok_or_else(|| {
            Notice::new(
                "unknown_connector",
                format!("the operator has granted this tenant no connector named `{name}`"),
            )
        })
    }

    /// Settles which of a request's connectors are public.
    pub(crate) fn label(&self, request: &mut JobRequest) {
        if let Some(sources) = &mut request.sources {
            let public = sources
                .connectors()
                .iter()
                .filter(|name| self.0.get(*name).is_some_and(Connector::is_public));
            sources.public_connectors = public.cloned().collect();
        }
    }

    /// A job keeps private text in by the labels that it was accepted with, so those must still hold.
    pub(crate) fn for_job(&self, tenant: &str, sources: &Sources, name: &str) -> Result<&Connector, Notice> {
        let connector = self.granted(tenant, name)?;
        match connector.is_public() == sources.label_of_connector(name).is_public() {
            true => Ok(connector),
            false => Err(Notice::new(
                "connector_changed",
                format!("the operator has changed whether `{name}` is public; submit the question anew"),
            )),
        }
    }
}

pub(super) async fn search(engine: &Engine, scope: &Scope, name: String, query: Query) -> CallOutcome {
    let span = info_span!(
        "search",
        otel.name = format!("search {name}"),
        otel.kind = "client",
        gen_ai.data_source.id = name
    );
    let mut warnings = Vec::new();
    let result = search_and_read(engine, scope, &name, &query, &mut warnings).instrument(span.clone()).await;
    let provider_errors = Vec::from_iter(result.as_ref().err().map(|error| (name, error.code.clone())));
    provider_errors.iter().for_each(|(_, code)| trace::mark_failed(&span, code));
    let result = result.map(Reply::Passages).map_err(CallError::Failed);
    CallOutcome {
        warnings,
        provider_errors,
        ..CallOutcome::new(result, Usage { searches: 1, ..Usage::default() })
    }
}

async fn search_and_read(
    engine: &Engine,
    scope: &Scope,
    name: &str,
    query: &Query,
    warnings: &mut Vec<Notice>,
) -> Result<Ranked, Notice> {
    let connector = engine.clients.connectors.for_job(&scope.tenant, scope.request.sources(), name)?;
    if let Some(failure) = scope.silent_connectors.lock().get(name) {
        return Err(failure.clone());
    }
    let failed = |error: &WebError| {
        let failure = Notice::new("search_failed", format!("the search of {name} failed: {error}"));
        if error.kind == WebErrorKind::TimedOut {
            scope.silent_connectors.lock().insert(name.into(), failure.clone());
        }
        failure
    };
    let mut found = connector.search(&query.text).await.map_err(|error| failed(&error))?;
    found.truncate(scope.request.depth.pick([3, 5, 10]));
    let (mut rankings, mut failure) = (Vec::new(), None);
    for (found, read) in found.iter().zip(join_all(found.iter().map(|own| connector.read(own))).await) {
        if let Err(error) = &read {
            failure = Some(failed(error));
            let message = format!("{name}: {} could not be read: {error}", shorten(&found.id, 300));
            warnings.push(Notice::of(Code::PageUnreadable, message));
        }
        let (is_snippet, record, name) =
            (read.is_err(), read.unwrap_or_else(|_| found.clone()), name.to_owned());
        if let Some(page) = blocking(move || page_of(record, name, is_snippet)).await? {
            let Page { source, text, .. } = pages::keep(engine, scope, page, None).await?;
            rankings.push(texts::rank(source, text, query.clone()).await?);
        }
    }
    failure.filter(|_| rankings.is_empty()).map_or_else(|| Ok(Ranked::merge(rankings, query)), Err)
}

/// None if it has no text.
fn page_of(Record { id, title, url, text }: Record, connector: String, is_snippet: bool) -> Option<Page> {
    let document =
        Document::of_text(&text, title.as_deref(), if id.is_empty() { &connector } else { &id }).ok()?;
    let source = document.source();
    let document_id = Some(if id.is_empty() { source.id().to_owned() } else { id });
    let (publisher, connector) = (Some(connector.clone()), Some(connector));
    let source = Source { url, document_id, publisher, connector, is_snippet, ..source };
    Some(Page { source, text: document.content.into(), links: serde_json::json!([]) })
}

//! Searches that a person makes, outside any job.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use inquiro_evidence::{Code, Notice, Span};
use inquiro_sources::hits;
use inquiro_sources::rank::Ranked;
use inquiro_store::StoreError;
use inquiro_store::jobs::Pin;
use inquiro_store::queue::Queue;
use inquiro_workflow::request::Sources;

use crate::{CommandError, Engine};

/// A load comes in many uploads, and its index is made once they have stopped for this long.
const QUIET: Duration = Duration::from_secs(3);

pub struct Hit {
    pub collection: String,
    /// Its `section` is the whole path of headings.
    pub span: Span,
    pub score: f64,
}

/// How far this node is with a collection. Each is a count of what is done, and of all there is to do.
#[derive(Default)]
pub struct Preparation {
    /// Documents, while its searches wait for them.
    pub indexed: Option<(usize, usize)>,
    /// Passages that can be searched by meaning.
    pub embedded: Option<(usize, usize)>,
}

impl Engine {
    /// Refuses an id that is in none of the collections, which would otherwise pass for a search that found nothing.
    pub(crate) async fn check_scope(&self, tenant: &str, sources: &Sources) -> Result<(), CommandError> {
        sources.refuse_scope_without_collections().map_err(CommandError::Invalid)?;
        let Some(ids) = &sources.documents else { return Ok(()) };
        match self.store.unknown_document(tenant, sources.collections(), ids).await? {
            Some(id) => Err(CommandError::Invalid(Notice::of(
                Code::UnknownDocument,
                format!("the collections have no document `{id}`"),
            ))),
            None => Ok(()),
        }
    }

    /// Refuses a collection or a document that does not exist.
    pub(crate) async fn pins_in_scope(
        &self,
        tenant: &str,
        sources: &Sources,
    ) -> Result<Vec<Pin>, CommandError> {
        let pins = self.store.pins(tenant, sources.collections()).await?;
        if let Some(name) =
            sources.collections().iter().find(|name| pins.iter().all(|pin| pin.name != **name))
        {
            return Err(CommandError::Invalid(Notice::new(
                "unknown_collection",
                format!("there is no collection named `{name}`"),
            )));
        }
        self.check_scope(tenant, sources).await?;
        Ok(pins)
    }

    pub async fn search(
        &self,
        tenant: &str,
        question: &str,
        sources: &Sources,
        limit: usize,
    ) -> Result<Vec<Hit>, CommandError> {
        sources.validate().map_err(CommandError::Invalid)?;
        let pins = self.pins_in_scope(tenant, sources).await?;
        let (query, clients) = (hits::query(question, limit), &self.clients);
        let search = |pin| {
            clients.indexes.search(&self.store, clients.encoders.as_ref(), (tenant, pin), sources, &query)
        };
        let rankings = try_join_all(pins.iter().map(search)).await.map_err(CommandError::Failed)?;
        let sources_of =
            |ranked: &Ranked| ranked.passages.iter().map(|(passage, _)| passage.source.clone()).collect();
        let found: Vec<Vec<_>> = rankings.iter().map(sources_of).collect();
        let hit = |(span, score): (Span, f64)| {
            let own = pins.iter().zip(&found).find(|(_, sources)| sources.contains(&span.source));
            Hit { collection: own.map(|(pin, _)| pin.name.clone()).unwrap_or_default(), span, score }
        };
        Ok(hits::hits(Ranked::merge(rankings, &query).passages, question, limit)
            .into_iter()
            .map(hit)
            .collect())
    }

    pub async fn preparation(&self, tenant: &str, collection: &str) -> Result<Preparation, StoreError> {
        let (pin, indexes) = (self.pin(tenant, collection).await?, &self.clients.indexes);
        let of = |pin: Pin| Preparation { indexed: indexes.indexed(&pin), embedded: indexes.embedded(&pin) };
        Ok(pin.map(of).unwrap_or_default())
    }

    async fn pin(&self, tenant: &str, collection: &str) -> Result<Option<Pin>, StoreError> {
        Ok(self.store.pins(tenant, &[collection.to_owned()]).await?.pop())
    }

    /// Has a service make a collection's index and vectors before they are asked for. If that fails, the first search does it.
    pub fn prepare_search(self: Arc<Self>, tenant: String, collection: String) {
        if self.queue != Queue::Shared {
            return;
        }
        tokio::spawn(async move {
            let pin = self.pin(&tenant, &collection).await.ok()??;
            tokio::time::sleep(QUIET).await;
            self.pin(&tenant, &collection).await.ok()?.filter(|later| *later == pin)?;
            self.clients
                .indexes
                .prepare(&self.store, self.clients.encoders.as_ref(), &tenant, &pin)
                .await
                .ok()
        });
    }
}

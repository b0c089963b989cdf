//! What a person can do to a batch of jobs.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use inquiro_evidence::{Code, Notice, digest, require};
use inquiro_store::StoreError;
use inquiro_store::jobs::Pin;
use inquiro_workflow::budget::Budget;
use inquiro_workflow::job::{Event, Status};
use inquiro_workflow::request::{Conditions, JobRequest, Sources};
use serde_json::json;

use crate::clients::in_scope;
use crate::{CommandError, Engine, SubmitOptions};

const COMMANDS_AT_ONCE: usize = 4;

struct Row {
    collection: Pin,
    document: String,
    title: String,
}

impl Engine {
    /// Sets its budget, and gives each document in the scope of `request` a job, unless it has one for that request.
    pub async fn set_up_batch(
        self: Arc<Self>,
        tenant: String,
        name: String,
        budget: Option<Budget>,
        request: Option<JobRequest>,
    ) -> Result<(), CommandError> {
        if let Some(budget) = budget {
            budget.validate_for_batch().map_err(CommandError::Invalid)?;
            let no_web = Sources { collections: Some(vec![name.clone()]), ..Sources::default() };
            let sources = request.as_ref().map_or(Some(no_web), |own| own.sources.clone());
            self.clients
                .providers_for(&JobRequest { budget, sources, ..JobRequest::default() })
                .map_err(CommandError::Invalid)?;
        }
        let rows = match &request {
            Some(request) => self.rows(&tenant, request).await?,
            None => vec![],
        };
        if let Some(budget) = budget {
            self.store.set_batch_budget(&tenant, &name, budget).await?;
        }
        let request = JobRequest { batch: Some(name), ..request.unwrap_or_default() };
        // A task of its own, or a client that hangs up would leave half a batch.
        let task = tokio::spawn(async move { self.submit_rows(&tenant, &request, rows).await });
        task.await.map_err(|_| StoreError::Interrupted)?
    }

    async fn rows(&self, tenant: &str, request: &JobRequest) -> Result<Vec<Row>, CommandError> {
        let mut rows = Vec::new();
        for pin in self.check_standing_request(tenant, request).await? {
            let (version, catalog) = self.store.catalog(pin.id).await?.unwrap_or_default();
            let sources =
                catalog.into_iter().filter(in_scope(version, request.sources())).map(|entry| entry.source);
            rows.extend(sources.filter_map(|own| {
                Some(Row { collection: pin.clone(), document: own.document_id?, title: own.title })
            }));
        }
        rows.sort_by(|a, b| (&a.collection.name, &a.document).cmp(&(&b.collection.name, &b.document)));
        require(!rows.is_empty(), || "the `sources` of `for_each_document` hold no document".into())
            .map_err(CommandError::Invalid)?;
        let (count, limit) = (rows.len(), self.max_unfinished_jobs);
        match count as i64 > limit {
            true => Err(CommandError::Limited(Notice::new(
                "too_many_jobs",
                format!("there are {count} documents, and the tenant's limit is {limit} unfinished jobs"),
            ))),
            false => Ok(rows),
        }
    }

    async fn submit_rows(
        &self,
        tenant: &str,
        request: &JobRequest,
        rows: Vec<Row>,
    ) -> Result<(), CommandError> {
        let sources =
            Sources { documents: None, conditions: Conditions::default(), ..request.sources().clone() };
        let shared = JobRequest { sources: Some(sources), ..request.clone() };
        let asked = shared.digest();
        for Row { collection, document, title } in rows {
            let (key, mut own) =
                (digest(json!([asked, collection.id, document]).to_string()), shared.clone());
            own.metadata
                .get_or_insert_default()
                .extend([("document".into(), json!(document)), ("title".into(), json!(title))]);
            let sources = own.sources.get_or_insert_default();
            (sources.collections, sources.documents) = (Some(vec![collection.name]), Some(vec![document]));
            match Box::pin(self.submit(tenant, own, SubmitOptions::new(None, Some(key.as_bytes())))).await {
                // It has been given another title, or been removed, since.
                Err(CommandError::Invalid(error))
                    if matches!(
                        error.known_code(),
                        Some(Code::IdempotencyKeyReused | Code::UnknownDocument)
                    ) => {}
                submitted => drop(submitted?),
            }
        }
        Ok(())
    }

    /// The jobs that have not started go first, or they would take the slots of those being cancelled.
    pub async fn cancel_batch(&self, tenant: &str, name: &str) -> Result<(), CommandError> {
        let unfinished = self.store.batch_jobs(tenant, name, &Status::UNFINISHED).await?;
        let cancel = |id| async move {
            match self.command(tenant, id, Event::Cancel).await {
                Err(CommandError::Conflict(_) | CommandError::NotFound) => Ok(()),
                result => result,
            }
        };
        stream::iter(unfinished.into_iter().rev())
            .map(cancel)
            .buffer_unordered(COMMANDS_AT_ONCE)
            .try_collect()
            .await
    }

    /// Each job that failed, was cancelled or ran out of the batch's budget is replaced by a new one, once, however often this is called.
    pub async fn retry_batch(&self, tenant: &str, name: &str) -> Result<(), CommandError> {
        let mut refusal = None;
        for id in self.store.jobs_to_retry(tenant, name).await? {
            let loaded = match self.load_earlier(tenant, id).await {
                Err(error @ StoreError::Unreadable(_)) => {
                    refusal = refusal.or(Some(error.into()));
                    continue;
                }
                loaded => loaded?,
            };
            let Some(loaded) = loaded else { continue };
            let options = SubmitOptions::replacing(&id);
            // One job that can no longer be submitted must not hold back the rest.
            match self.submit(tenant, (*loaded.job.given).clone(), options).await {
                Err(error @ CommandError::Invalid(_)) => refusal = refusal.or(Some(error)),
                result => drop(result?),
            }
        }
        refusal.map_or(Ok(()), Err)
    }
}

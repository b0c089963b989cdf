//! What a person can do to a job.

use inquiro_core::Notice;
use inquiro_core::job::{Event, Job};
use inquiro_core::request::JobRequest;
use inquiro_store::StoreError;
use inquiro_store::jobs::{Command, NewJob, Setup};
use inquiro_store::reads::Summary;
use uuid::Uuid;

use crate::{Engine, now, trace};

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error(transparent)]
    Invalid(Notice),
    /// The job is in no state for it.
    #[error(transparent)]
    Conflict(Notice),
    #[error("there is no such job")]
    NotFound,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Engine {
    /// Once this returns, the job is stored and will be run.
    pub async fn submit(
        &self,
        tenant: &str,
        request: JobRequest,
        traceparent: Option<&str>,
    ) -> Result<Summary, CommandError> {
        request.validate(&self.limits).map_err(CommandError::Invalid)?;
        let providers = self.outside.providers_for(&request).map_err(CommandError::Invalid)?;
        let mut job = Job::accept(request, self.analyst.name(), now()).map_err(CommandError::Invalid)?;
        let id = Uuid::now_v7();
        let (_root, traceparent) = trace::root(id, traceparent);
        let setup = Setup {
            hosts: self.outside.hosts(&job.request, &providers),
            providers,
            traceparent,
            collections: vec![],
        };
        self.store
            .accept(NewJob { id, tenant, queue: self.queue, setup: setup.clone() }, &mut job)
            .await?
            .map_err(CommandError::Invalid)?;
        self.signals.queue.notify_one();
        let JobRequest { query, batch, metadata, .. } = &*job.request;
        let metadata = metadata.clone().map(Into::into);
        Ok(Summary { id, query: query.clone(), batch: batch.clone(), metadata, state: job.state, setup })
    }

    /// Takes effect at once: a worker that has the job can write nothing more.
    pub async fn cancel(&self, tenant: &str, id: Uuid) -> Result<(), CommandError> {
        let outcome =
            self.store.seize(Some(tenant), id, |job| job.apply(Event::Cancel, now()).map(drop)).await?;
        outcome.ok_or(CommandError::NotFound)?.map_err(CommandError::Conflict)
    }

    pub async fn finish(&self, tenant: &str, id: Uuid) -> Result<(), CommandError> {
        if self.store.send_command(tenant, id, &Command::Finish).await? {
            return Ok(());
        }
        let status = self.store.summary(tenant, id).await?.ok_or(CommandError::NotFound)?.state.status;
        Err(CommandError::Conflict(Notice::new(
            "job_ended",
            format!("the job has already ended as {status}"),
        )))
    }
}

//! What a person can do to a job.

use inquiro_evidence::{Code, Notice, digest, require};
use inquiro_store::StoreError;
use inquiro_store::accept::{Acceptance, Idempotency, NewJob};
use inquiro_store::jobs::{Command, Loaded, Pin, ScheduledRun, Setup};
use inquiro_store::reads::Summary;
use inquiro_store::signals::Interest;
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::{Changes, Event, Job, MAX_TURNS, Rerun, Thread, check_guidance};
use inquiro_workflow::plan::{PlanInput, Strategy};
use inquiro_workflow::request::JobRequest;
use uuid::Uuid;

use crate::trace::{self, JobTrace};
use crate::{Engine, now};

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error(transparent)]
    Invalid(Notice),
    /// The job is in no state for it.
    #[error(transparent)]
    Conflict(Notice),
    /// The tenant is at one of its limits.
    #[error(transparent)]
    Limited(Notice),
    #[error("there is no such job")]
    NotFound,
    /// Through no fault of the request.
    #[error(transparent)]
    Failed(Notice),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What comes with a request, beside its body.
#[derive(Default)]
pub struct SubmitOptions<'a> {
    pub traceparent: Option<&'a str>,
    pub idempotency_key: Option<&'a [u8]>,
    replaces: Option<Uuid>,
    rerun_of: Option<(Uuid, Setup)>,
    /// The jobs before a follow-up, from its parent back, and the first of its thread.
    follows: Option<(Vec<Uuid>, Uuid)>,
    refresh: Vec<String>,
    run: Option<ScheduledRun>,
    next_run: Option<Timestamp>,
    echo: serde_json::Value,
    /// For a client that repeats a request on its own, and sends no key: whether it says that this is a repeat.
    is_repeat: Option<bool>,
}

impl<'a> SubmitOptions<'a> {
    pub fn new(traceparent: Option<&'a str>, idempotency_key: Option<&'a [u8]>) -> Self {
        Self { traceparent, idempotency_key, ..Self::default() }
    }

    pub fn repeatable(self, is_repeat: bool) -> Self {
        Self { is_repeat: Some(is_repeat), ..self }
    }

    pub(crate) fn for_run(self, run: ScheduledRun, next_run: Option<Timestamp>) -> Self {
        Self { run: Some(run), next_run, ..self }
    }

    /// Once, however often it is asked for.
    pub(crate) fn replacing(id: &'a Uuid) -> Self {
        Self { idempotency_key: Some(id.as_bytes()), replaces: Some(*id), ..Self::default() }
    }

    pub fn echoing(self, echo: serde_json::Value) -> Self {
        Self { echo, ..self }
    }
}

impl Engine {
    /// Once this returns, the job is stored and will be run.
    pub async fn submit(
        &self,
        tenant: &str,
        mut request: JobRequest,
        options: SubmitOptions<'_>,
    ) -> Result<Summary, CommandError> {
        request.validate(&self.limits).map_err(CommandError::Invalid)?;
        self.clients.connectors.label(&mut request);
        if let Some(parent) = request.parent {
            return Box::pin(self.follow_up(tenant, parent, request, options)).await;
        }
        Box::pin(self.check_scope(tenant, request.sources())).await?;
        let job = Job::accept(request, self.analyst.name(), now()).map_err(CommandError::Invalid)?;
        Box::pin(self.accept(tenant, job, options)).await
    }

    /// Checks a request from which jobs are to be made later, or many at once. Returns its collections.
    pub(crate) async fn check_standing_request(
        &self,
        tenant: &str,
        request: &JobRequest,
    ) -> Result<Vec<Pin>, CommandError> {
        let mut request = request.clone();
        self.clients.connectors.label(&mut request);
        let checked = require(request.parent.is_none(), || "this request may have no `parent`".into())
            .and_then(|()| request.sources().refuse_empty_lists())
            .and_then(|()| request.validate(&self.limits))
            .and_then(|()| self.check_reach(tenant, &request))
            .and_then(|_| Job::accept(request, self.analyst.name(), now()));
        let job = checked.map_err(CommandError::Invalid)?;
        self.pins_in_scope(tenant, job.request.sources()).await
    }

    /// Whether this node can reach all that a request names. Returns its web providers.
    fn check_reach(&self, tenant: &str, request: &JobRequest) -> Result<Vec<String>, Notice> {
        let (clients, sources) = (&self.clients, request.sources());
        sources
            .connectors()
            .iter()
            .try_for_each(|name| clients.connectors.for_job(tenant, sources, name).map(drop))?;
        let providers = clients.providers_for(request)?;
        match request.webhook_url.as_ref().map(|url| clients.pages.fetcher.destination(url)) {
            Some(_) if clients.web.is_offline => {
                Err(Notice::new("offline", "INQUIRO_OFFLINE refuses a `webhook_url`"))
            }
            Some(Err(why)) => Err(Notice::new("invalid_request", format!("`webhook_url`: {why}"))),
            _ => Ok(providers),
        }
    }

    /// Each old name with the one that its collection has now.
    pub(crate) async fn renamings<'a>(&self, pins: &'a [Pin]) -> Result<Vec<(&'a str, String)>, StoreError> {
        let names = self.store.collection_names(&Vec::from_iter(pins.iter().map(|pin| pin.id))).await?;
        let renaming =
            |(id, new): (Uuid, String)| Some((pins.iter().find(|pin| pin.id == id)?.name.as_str(), new));
        Ok(names.into_iter().filter_map(renaming).collect())
    }

    /// A job to start another from, with its collections under the names that they have now.
    pub(crate) async fn load_earlier(&self, tenant: &str, id: Uuid) -> Result<Option<Loaded>, StoreError> {
        let Some(mut loaded) = self.store.load(Some(tenant), id).await? else { return Ok(None) };
        loaded.job.rename_collections(&self.renamings(&loaded.setup.collections).await?);
        Ok(Some(loaded))
    }

    async fn follow_up(
        &self,
        tenant: &str,
        parent: Uuid,
        request: JobRequest,
        options: SubmitOptions<'_>,
    ) -> Result<Summary, CommandError> {
        let (mut ids, mut earlier, mut first, mut next) = (Vec::new(), Vec::new(), parent, Some(parent));
        while let Some(id) = next.filter(|_| ids.len() < MAX_TURNS)
            && let Some(Loaded { setup, job, .. }) = self.load_earlier(tenant, id).await?
        {
            (first, next) = (setup.thread.unwrap_or(id), setup.parent);
            ids.push(id);
            earlier.push(job);
        }
        let unknown = || CommandError::Invalid(Notice::new("unknown_parent", "`parent` names no job"));
        let request = request.inheriting(&earlier.first().ok_or_else(unknown)?.given);
        self.check_scope(tenant, request.sources()).await?;
        let mut thread = Thread::of(&earlier, &request);
        let current = self
            .store
            .current_texts(tenant, request.sources().collections(), &thread.quoted_documents())
            .await?;
        thread.keep_documents(&current);
        let job =
            Job::follow_up(request, thread, self.analyst.name(), now()).map_err(CommandError::Invalid)?;
        self.accept(tenant, job, SubmitOptions { follows: Some((ids, first)), ..options }).await
    }

    pub async fn rerun(
        &self,
        tenant: &str,
        id: Uuid,
        rerun: Rerun,
        options: SubmitOptions<'_>,
    ) -> Result<Summary, CommandError> {
        let earlier = self.load_earlier(tenant, id).await?.ok_or(CommandError::NotFound)?;
        let (refresh, page_cache) = (rerun.refresh.clone(), self.clients.pages.cache_time);
        let job = earlier
            .job
            .rerun(rerun, &self.limits, self.analyst.name(), page_cache, now())
            .map_err(refused)?;
        self.accept(tenant, job, SubmitOptions { rerun_of: Some((id, earlier.setup)), refresh, ..options })
            .await
    }

    pub(crate) async fn accept(
        &self,
        tenant: &str,
        job: Job,
        options: SubmitOptions<'_>,
    ) -> Result<Summary, CommandError> {
        let providers = self.check_reach(tenant, &job.request).map_err(CommandError::Invalid)?;
        let id = Uuid::now_v7();
        let (traceparent, caller_traceparent) = trace::begin(options.traceparent);
        let setup = Setup {
            hosts: self.clients.hosts(&job.request, &providers),
            unpriced: self.clients.unpriced(&providers),
            providers,
            traceparent,
            caller_traceparent,
            budget: job.request.budget,
            collections: vec![],
            models: self.clients.model_labels(),
            parent: job.given.parent,
            thread: options.follows.as_ref().map(|(_, first)| *first),
            rerun_of: options.rerun_of.as_ref().map(|(id, _)| *id),
            run: options.run,
            echo: options.echo,
        };
        let asked = || match &options.rerun_of {
            Some((earlier, _)) => {
                digest(serde_json::json!([job.given.digest(), earlier, options.refresh]).to_string())
            }
            None => job.given.digest(),
        };
        let JobRequest { query, batch, metadata, .. } = &*job.given;
        let summary = Summary {
            id,
            query: query.clone(),
            batch: batch.clone(),
            metadata: metadata.clone().map(Into::into),
            state: job.state.clone(),
            setup: setup.clone(),
        };
        let new = NewJob {
            id,
            tenant: tenant.into(),
            queue: self.queue,
            setup,
            idempotency: (options.idempotency_key.is_some() || options.is_repeat.is_some()).then(|| {
                Idempotency {
                    key: options.idempotency_key.map(digest),
                    request: asked(),
                    is_repeat: options.is_repeat == Some(true),
                }
            }),
            replaces: options.replaces,
            inherits_from: options
                .follows
                .map_or_else(|| Vec::from_iter(summary.setup.rerun_of), |(ids, _)| ids),
            earlier_setup: options.rerun_of.map(|(_, setup)| setup),
            next_run: options.next_run,
            max_unfinished: self.max_unfinished_jobs,
        };
        match self.store_and_start(new, job).await? {
            Acceptance::Stored(_) => {
                JobTrace::new(id, &summary.setup).accepted(summary.state.created_at..now());
                Ok(summary)
            }
            Acceptance::Repeated(id) => self.store.summary(tenant, id).await?.ok_or(CommandError::NotFound),
            Acceptance::Invalid(error) => Err(CommandError::Invalid(error)),
            Acceptance::AlreadyRun => {
                Err(CommandError::Conflict(Notice::new("already_run", "that run has been started")))
            }
            Acceptance::KeyReused => {
                let message = "this `Idempotency-Key` has been used for a different request";
                Err(CommandError::Invalid(Notice::of(Code::IdempotencyKeyReused, message)))
            }
            Acceptance::TooManyUnfinished => {
                let message =
                    format!("the tenant is at its limit of {} unfinished jobs", self.max_unfinished_jobs);
                Err(CommandError::Limited(Notice::new("too_many_jobs", message)))
            }
        }
    }

    /// The job once it has ended or needs a person, or as it is when `patience` runs out.
    pub async fn wait_for(
        &self,
        tenant: &str,
        id: Uuid,
        patience: impl Future<Output = ()>,
    ) -> Result<Option<Summary>, StoreError> {
        let (mut watch, mut patience) =
            (self.store.signals.watch(id, Interest::Rest), std::pin::pin!(patience));
        loop {
            match self.store.summary(tenant, id).await? {
                Some(summary) if summary.state.status.is_active() => {}
                at_rest => return Ok(at_rest),
            }
            tokio::select! {
                () = &mut patience => return self.store.summary(tenant, id).await,
                () = watch.changed() => {}
            }
        }
    }

    /// Takes effect at once, under the job's row lock: a worker that has the job can write nothing more.
    pub async fn command(&self, tenant: &str, id: Uuid, event: Event) -> Result<(), CommandError> {
        self.lock_and_update(Some(tenant), id, Some(event))
            .await?
            .ok_or(CommandError::NotFound)?
            .map_err(refused)
    }

    /// Commands that were sent earlier are applied first.
    pub(crate) async fn lock_and_update(
        &self,
        tenant: Option<&str>,
        id: Uuid,
        event: Option<Event>,
    ) -> Result<Option<Result<(), Notice>>, StoreError> {
        let is_ending = matches!(event, Some(Event::Cancel | Event::Failed(_)));
        let change = |job: &mut Job, waiting: Vec<Command>| {
            waiting
                .into_iter()
                .map(Event::from)
                .chain(event)
                .try_for_each(|event| job.apply(event, now()).map(drop))
        };
        let observe = |(loaded, changes): (Loaded, Changes)| {
            self.observe(&JobTrace::new(id, &loaded.setup), &loaded.job, &changes)
        };
        Ok(self
            .store
            .lock_and_update((tenant, id), is_ending, change)
            .await?
            .map(|changed| changed.map(observe)))
    }

    /// A job's worker applies it, so that no call is dropped. A job that is not running gets it at once.
    async fn tell(&self, tenant: &str, id: Uuid, command: Command) -> Result<(), CommandError> {
        match self.store.send_command(tenant, id, &command).await? {
            true => Ok(()),
            false => self.command(tenant, id, command.into()).await,
        }
    }

    pub async fn finish(&self, tenant: &str, id: Uuid) -> Result<(), CommandError> {
        self.tell(tenant, id, Command::Finish).await
    }

    pub async fn steer(&self, tenant: &str, id: Uuid, guidance: String) -> Result<(), CommandError> {
        check_guidance(&guidance).map_err(CommandError::Invalid)?;
        self.tell(tenant, id, Command::Steer { guidance }).await
    }

    pub async fn edit(
        &self,
        tenant: &str,
        id: Uuid,
        version: Option<u32>,
        plan: PlanInput,
    ) -> Result<(), CommandError> {
        self.store.summary(tenant, id).await?.ok_or(CommandError::NotFound)?;
        plan.validate(Strategy::Auto, &self.limits).map_err(CommandError::Invalid)?;
        self.command(tenant, id, Event::Edit { version, plan }).await
    }

    pub async fn erase(&self, tenant: &str, id: Uuid) -> Result<(), CommandError> {
        match self.store.erase_jobs(tenant, &[id]).await? {
            0 => Err(CommandError::NotFound),
            _ => Ok(self.erase_removed(tenant).await?),
        }
    }
}

fn refused(refusal: Notice) -> CommandError {
    match refusal.known_code() {
        Some(Code::JobEnded | Code::WrongStatus | Code::StaleVersion | Code::SubtaskStarted) => {
            CommandError::Conflict(refusal)
        }
        _ => CommandError::Invalid(refusal),
    }
}

//! Drives one job's whole graph in memory.
//!
//! The rule is that no paid call starts until all that came before it is committed. Roles compute freely
//! between calls, so a call's result, the end of its step, the start of the next steps and their
//! reservations all go in one commit. A crash repeats only the calls that were in flight.

mod calls;
mod grants;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use inquiro_evidence::Notice;
use inquiro_research::{Call, JobContext};
use inquiro_store::StoreError;
use inquiro_store::commit::{Commit, StoredCall};
use inquiro_store::jobs::{Command, Loaded};
use inquiro_workflow::budget::{Cost, Role};
use inquiro_workflow::job::{Event, Job, Status, Wait};
use inquiro_workflow::step::{Outcome, Step, StepId, Work};
use opentelemetry::trace::FutureExt as _;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::clients::{CallOutcome, Scope};
use crate::guard::Guard;
use crate::lease::HeldLease;
use crate::port::{Caller, Message, StepPort};
use crate::retry::retry_transient;
use crate::trace::{self, JobTrace};
use crate::{Engine, now};

const LINGER: Duration = Duration::from_millis(5);

type StepEnd = (StepId, String, Result<Outcome, Notice>);

/// What a paid call has reserved, and for which role.
type Reservation = Option<(Role, Cost)>;

pub(crate) struct Driver {
    engine: Arc<Engine>,
    held_lease: Arc<HeldLease>,
    job: Job,
    context: Arc<JobContext>,
    scope: Arc<Scope>,
    trace: JobTrace,
    commands_done: i32,
    steps: FuturesUnordered<BoxFuture<'static, StepEnd>>,
    outbox: mpsc::UnboundedSender<Message>,
    inbox: mpsc::UnboundedReceiver<Message>,
    /// Results that an earlier worker stored, by attempt and key.
    replay: HashMap<(String, String), String>,
    awaiting_budget: Vec<(Box<Call>, Caller)>,
    batch_share: Option<grants::BatchShare>,
    awaiting_commit: Vec<(Box<Call>, Caller, Reservation)>,
    in_flight: JoinSet<(Caller, Reservation, CallOutcome)>,
    unsaved: Vec<StoredCall>,
    needs_commit: bool,
    commit_due: Option<Instant>,
    has_progress: bool,
    stop_research: CancellationToken,
    searches_down: HashSet<String>,
    /// The job shows the oldest.
    long_waits: BTreeMap<u64, Wait>,
    /// A provider is down. No call starts, and the job goes back to the queue once those in flight are stored.
    outage: Option<Notice>,
    /// They get no reply, and ask again when the job is next claimed.
    stalled: Vec<Caller>,
    /// The time before this has been counted against the job's patience.
    outage_counted: Instant,
    /// The model has used up that patience with calls that may be billed, and gets no more.
    give_up_on_model: CancellationToken,
}

impl Driver {
    /// Returns when the job has ended, has gone back to the queue, or is no longer ours.
    pub async fn run(
        engine: Arc<Engine>,
        held_lease: Arc<HeldLease>,
        at_hand: Option<Box<Loaded>>,
    ) -> Result<(), StoreError> {
        let lease = held_lease.lease;
        let loaded = match at_hand {
            Some(loaded) => Some(loaded),
            None => retry_transient(|| engine.store.load(None, lease.job)).await?.map(Box::new),
        };
        let Some(loaded) = loaded else { return Ok(()) };
        if !loaded.job.state.status.is_active() {
            return Ok(());
        }
        let has_commands = loaded.commands_sent > loaded.commands_done;
        let mut driver = Self::new(engine, held_lease.clone(), *loaded);
        let (analyst, settings) = (driver.engine.analyst.name().into(), driver.engine.job_settings);
        // Guidance that came while the job was queued is there for its first step.
        if has_commands {
            driver.apply_commands().await?;
        }
        let steps = driver.apply(Event::Claimed { analyst, settings });
        if lease.epoch > 1 {
            let stored = retry_transient(|| driver.engine.store.stored_calls(lease.job, &steps)).await?;
            driver.replay = stored.into_iter().map(|call| ((call.step, call.key), call.result)).collect();
        }
        loop {
            driver.settle();
            while driver.job.state.status == Status::Running && Box::pin(driver.renew_grant()).await? {
                driver.settle();
            }
            let is_drained = driver.in_flight.is_empty() && driver.awaiting_commit.is_empty();
            if let Some(outage) = driver.outage.take_if(|_| is_drained) {
                driver.apply(Event::Outage(outage));
            }
            if !driver.may_linger() && !driver.commit().await? {
                return Ok(());
            }
            match driver.job.state.status {
                Status::Running => {}
                Status::AwaitingApproval => return Box::pin(driver.look_again()).await,
                _ => return Ok(()),
            }
            for (call, caller, reservation) in std::mem::take(&mut driver.awaiting_commit) {
                driver.launch(call, caller, reservation);
            }
            tokio::select! {
                Some(end) = driver.steps.next() => driver.on_step_end(end),
                Some(message) = driver.inbox.recv() => driver.on_message(message),
                Some(Ok(ended)) = driver.in_flight.join_next() => driver.on_call_end(ended),
                () = held_lease.nudge.notified() => driver.apply_commands().await?,
                () = sleep_until(driver.commit_due) => {}
                () = sleep_until(driver.batch_share.as_ref().and_then(|share| share.next_try)) => {}
            }
        }
    }

    fn new(engine: Arc<Engine>, held_lease: Arc<HeldLease>, loaded: Loaded) -> Self {
        let id = held_lease.lease.job;
        let Loaded { tenant, setup, commands_done, job, .. } = loaded;
        let (outbox, inbox) = mpsc::unbounded_channel();
        let trace = JobTrace::new(id, &setup);
        let context = JobContext {
            request: job.request.clone(),
            report_spec: job.request.report_spec(),
            today: job.state.created_at.date(),
            collections: setup.collections.iter().map(|pin| pin.name.clone()).collect(),
            providers: setup.providers,
            has_encoders: engine.clients.encoders.is_some(),
            scripts: engine.scripts.clone(),
            guidance: vec![],
            label: None,
        };
        Self {
            engine,
            held_lease,
            context: Arc::new(context),
            scope: Arc::new(Scope {
                job: id,
                tenant,
                pins: setup.collections,
                request: job.request.clone(),
                run: setup.run,
                accepted_at: job.state.created_at,
                silent_connectors: Default::default(),
            }),
            batch_share: job.request.batch.as_ref().map(|_| Default::default()),
            trace,
            job,
            commands_done,
            steps: FuturesUnordered::new(),
            outbox,
            inbox,
            replay: HashMap::new(),
            awaiting_budget: vec![],
            awaiting_commit: vec![],
            in_flight: JoinSet::new(),
            unsaved: vec![],
            needs_commit: false,
            commit_due: None,
            has_progress: false,
            stop_research: CancellationToken::new(),
            searches_down: HashSet::new(),
            long_waits: BTreeMap::new(),
            outage: None,
            stalled: vec![],
            outage_counted: Instant::now(),
            give_up_on_model: CancellationToken::new(),
        }
    }

    /// Lets every step run until it waits for a call.
    fn settle(&mut self) {
        while self.job.state.status == Status::Running {
            if let Some(Ok(ended)) = self.in_flight.try_join_next() {
                self.on_call_end(ended);
            } else if let Some(Some(end)) = self.steps.next().now_or_never() {
                self.on_step_end(end);
            } else if let Ok(message) = self.inbox.try_recv() {
                self.on_message(message);
            } else {
                return;
            }
        }
    }

    fn has_changes(&self) -> bool {
        self.needs_commit || self.job.has_news()
    }

    /// Calls that started together tend to end together. A commit that no call waits for gives them a moment to join it.
    fn may_linger(&mut self) -> bool {
        let is_unhurried = self.job.state.status == Status::Running
            && self.awaiting_commit.is_empty()
            && !self.in_flight.is_empty();
        is_unhurried
            && self.has_changes()
            && Instant::now() < *self.commit_due.get_or_insert_with(|| Instant::now() + LINGER)
    }

    /// False when another worker, or a cancel, has taken the job.
    async fn commit(&mut self) -> Result<bool, StoreError> {
        if !self.has_changes() {
            return Ok(true);
        }
        (self.needs_commit, self.commit_due) = (false, None);
        self.job.tick(now());
        let (changes, calls) = (self.job.take_changes(), std::mem::take(&mut self.unsaved));
        let (engine, job, has_progress) = (&self.engine, &self.job, std::mem::take(&mut self.has_progress));
        let keeps_lease = job.state.status == Status::Running;
        let commit = Commit {
            calls: &calls,
            has_progress,
            keeps_lease,
            ..Commit::of(job, &changes, self.commands_done)
        };
        let lease = &self.held_lease.lease;
        let is_ours = retry_transient(|| engine.store.commit(lease, commit)).await?;
        if is_ours {
            engine.observe(&self.trace, job, &changes);
        }
        if has_progress {
            self.held_lease.clear_of_suspicion();
        }
        Ok(is_ours)
    }

    async fn apply_commands(&mut self) -> Result<(), StoreError> {
        let (store, id, done) = (self.engine.store.clone(), self.held_lease.lease.job, self.commands_done);
        for command in retry_transient(|| store.commands_after(id, done)).await? {
            (self.commands_done, self.needs_commit) = (self.commands_done + 1, true);
            if let Command::Finish = command {
                self.stop_research.cancel();
            }
            self.apply(command.into());
        }
        Ok(())
    }

    /// A command that came just before the job was parked would otherwise wait for the person too.
    async fn look_again(&mut self) -> Result<(), StoreError> {
        let id = self.held_lease.lease.job;
        if !self.engine.store.commands_after(id, self.commands_done).await?.is_empty() {
            self.engine.lock_and_update(None, id, None).await?;
        }
        Ok(())
    }

    /// Starts the steps that `event` calls for, and returns their names among stored calls.
    fn apply(&mut self, event: Event) -> Vec<String> {
        let may_drop_subtasks = matches!(event, Event::StepFinished(StepId::Plan, _));
        let mut started = if may_drop_subtasks { trace::subtask_spans(&self.job) } else { vec![] };
        let steps = self.job.apply(event, now()).or_else(|error| self.job.apply(Event::Failed(error), now()));
        if !started.is_empty() {
            // What a new plan has dropped will not be there to be sent at the end.
            let kept = trace::subtask_spans(&self.job);
            started.retain(|span| kept.iter().all(|other| other.place != span.place));
            self.trace.send_all(started);
        }
        steps.unwrap_or_default().into_iter().map(|step| self.start(step)).collect()
    }

    fn start(&mut self, step: Step) -> String {
        let (id, attempt) = (step.id, step.name.clone());
        let deadline = matches!(id, StepId::Subtask(_)).then(|| Instant::now() + self.engine.subtask_time);
        let is_script = matches!(step.work, Work::Compute { .. });
        let guard = step.label.map(|label| Guard::new(self.job.request.clone(), label, is_script));
        let port = StepPort {
            step: id,
            attempt: attempt.clone(),
            deadline,
            driver: self.outbox.clone(),
            guard,
            trace: self.trace.step(&self.job, id),
            made: Default::default(),
        };
        // A follow-up's request changes once it is understood.
        if !Arc::ptr_eq(&self.context.request, &self.job.request) {
            let own = Arc::make_mut(&mut self.context);
            (own.request, own.report_spec) = (self.job.request.clone(), self.job.request.report_spec());
        }
        let (engine, mut context) = (self.engine.clone(), self.context.clone());
        if !step.guidance.is_empty() || step.label.is_some() {
            let own = Arc::make_mut(&mut context);
            (own.guidance, own.label) = (step.guidance, step.label);
        }
        self.steps.push(Box::pin(async move {
            let work = engine.analyst.run(step.work, &context, &port).with_context(port.trace.clone());
            let panicked = |_| Err(Notice::new("internal_error", format!("step {id} panicked")));
            let result = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(panicked);
            (id, port.attempt, result)
        }));
        attempt
    }

    fn on_step_end(&mut self, (id, attempt, result): StepEnd) {
        // Its warnings belong before its end, and its outcome makes its calls needless to keep.
        while let Ok(message) = self.inbox.try_recv() {
            self.on_message(message);
        }
        self.unsaved.retain(|call| call.step != attempt);
        self.replay.retain(|(step, _), _| *step != attempt);
        (self.needs_commit, self.has_progress) = (true, true);
        self.apply(match result {
            Ok(outcome) => Event::StepFinished(id, outcome),
            Err(error) => Event::step_failed(id, error),
        });
    }
}

async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}

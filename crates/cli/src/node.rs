//! A running service in this process: for `serve`, and for commands that have no service to talk to.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use inquiro_engine::{Duty, Engine};
use inquiro_server::sign_in::SignIn;
use inquiro_server::{Anonymous, Api, Limits, Listener};
use inquiro_store::cluster::Cluster;
use inquiro_store::queue::Queue;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::settings::Settings;
use crate::{database, wiring};

/// How long open requests get to end at a shutdown.
const GRACE: Duration = Duration::from_secs(3);

pub struct Node {
    pub engine: Arc<Engine>,
    pub sign_in: Option<Arc<SignIn>>,
    shutdown: CancellationToken,
    tasks: TaskTracker,
    /// Dropped last, so that nothing uses the database while it stops.
    cluster: Option<Arc<Cluster>>,
}

impl Node {
    pub async fn start(settings: &Settings, queue: Queue) -> anyhow::Result<Self> {
        let clients = wiring::clients(settings)?;
        let analyst = wiring::analyst(settings, &clients.models);
        // Nobody signs in to a command's own service.
        let sign_in = if queue == Queue::Attended { None } else { wiring::sign_in(settings)? };
        let (store, cluster) = database::open_store(settings).await?;
        let subtask_time = Duration::from_secs(settings.subtask_seconds.into());
        // A person at a terminal would rather hear of a wrong address soon.
        let usual_patience = if queue == Queue::Attended { 20 } else { 600 };
        let engine = Engine {
            store,
            direct_start: Default::default(),
            analyst,
            job_settings: settings.for_jobs(clients.encoders.is_some()),
            clients,
            circuit_breaker: Default::default(),
            probe_interval: Duration::from_secs(settings.model_probe_seconds.get().into()),
            metrics: Default::default(),
            limits: settings.limits(),
            standing_limits: settings.standing_limits(),
            scripts: Arc::new(wiring::sandbox(settings)?),
            max_unfinished_jobs: settings.tenant_max_unfinished_jobs.into(),
            outage_patience: Duration::from_secs(settings.outage_seconds.unwrap_or(usual_patience).into()),
            queue,
            subtask_time,
        };
        let node = Self {
            engine: Arc::new(engine),
            sign_in: sign_in.map(Arc::new),
            shutdown: CancellationToken::new(),
            tasks: TaskTracker::new(),
            cluster: cluster.map(Arc::new),
        };
        node.perform(Duty::ExchangeSignals);
        if let Some(cluster) = node.cluster.clone() {
            node.tasks
                .spawn(node.shutdown.clone().run_until_cancelled_owned(database::keep_running(cluster)));
        }
        Ok(node)
    }

    pub fn serve(&self, listener: Listener, settings: &Settings, anonymous: Anonymous, is_probes_only: bool) {
        let rate =
            NonZeroU32::new(settings.tenant_requests_per_second).filter(|_| anonymous != Anonymous::Trusted);
        let api = Api {
            engine: self.engine.clone(),
            jaeger_url: settings.jaeger_url.clone(),
            public_url: settings.public_url.clone(),
            anonymous,
            sign_in: self.sign_in.clone(),
            limits: Limits::new(
                settings.max_request_bytes,
                settings.max_upload_bytes,
                settings.max_upload_documents,
                settings.max_bytes_in_flight,
                rate,
                Duration::from_secs(settings.body_seconds.get().into()),
            ),
            is_probes_only,
            shutdown: self.shutdown.clone(),
        };
        self.tasks.spawn(inquiro_server::serve(api, listener));
    }

    /// The token that it returns stops this duty alone.
    pub fn perform(&self, duty: Duty) -> CancellationToken {
        let stop = self.shutdown.child_token();
        self.tasks.spawn(self.engine.clone().perform(duty, stop.clone()));
        stop
    }

    pub async fn stop(self) {
        self.shutdown.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(GRACE, self.tasks.wait()).await;
    }
}

#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// Ctrl-C and SIGTERM. From its creation on they no longer kill the process, so Postgres is stopped properly.
pub struct StopSignals([Signal; 2]);

impl StopSignals {
    pub fn catch() -> std::io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn received(&mut self) -> Interrupted {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => Interrupted,
            _ = terminate.recv() => Interrupted,
        }
    }
}

//! What a node does in the background until it shuts down.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use inquiro_store::queue::Intake;
use tokio_util::sync::CancellationToken;

use crate::Engine;

pub enum Duty {
    RunJobs {
        intake: Intake,
        slots: usize,
    },
    ExchangeSignals,
    SendWebhooks,
    StartScheduledRuns,
    /// All that are due, or only the one of this name.
    SyncCollections {
        only: Option<String>,
    },
    Sweep {
        interval: Duration,
        retention: Option<Duration>,
    },
}

impl Engine {
    /// It is boxed so that it is compiled here, and not with its caller, which is left unoptimised.
    #[inline(never)]
    pub fn perform(self: Arc<Self>, duty: Duty, shutdown: CancellationToken) -> BoxFuture<'static, ()> {
        let endless: BoxFuture<()> = match duty {
            // It hands its jobs over before it ends, so it is not simply dropped.
            Duty::RunJobs { intake, slots } => return Box::pin(self.work(intake, slots, shutdown)),
            Duty::ExchangeSignals => Box::pin(async move { self.store.exchange_signals().await }),
            Duty::SendWebhooks => Box::pin(self.send_webhooks()),
            Duty::StartScheduledRuns => Box::pin(async move { self.start_due_runs().await }),
            Duty::SyncCollections { only } => Box::pin(self.sync_collections(only)),
            Duty::Sweep { interval, retention } => {
                Box::pin(async move { self.sweep_every(interval, retention).await })
            }
        };
        Box::pin(async move { shutdown.run_until_cancelled(endless).await.unwrap_or_default() })
    }
}

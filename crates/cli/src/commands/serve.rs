use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use inquiro_engine::Duty;
use inquiro_server::{Anonymous, Listener};
use inquiro_store::queue::{Intake, Queue};
use tokio::net::TcpListener;

use crate::bad_usage;
use crate::node::{Node, StopSignals};
use crate::settings::Settings;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

#[derive(clap::Args)]
pub struct Arguments {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// What this node does
    #[arg(long, value_enum, default_value = "all")]
    role: Role,
    /// Listen beyond loopback with no key, as in a container whose port is published on loopback
    #[arg(long)]
    allow_anonymous: bool,
    /// If there is no key yet, take the one in this file, or make one and write it there
    #[arg(long, value_name = "FILE")]
    first_key: Option<PathBuf>,
    /// Take the key in this file as an operator's, or make one and write it there
    #[arg(long, value_name = "FILE")]
    operator_key: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    /// Serve the API and run jobs
    All,
    /// Serve the API only
    Api,
    /// Run jobs only. With --listen it also serves the probes and its metrics
    Worker,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<()> {
    let mut stop = StopSignals::catch()?;
    let (role, mut listener) = (arguments.role, None);
    // Several workers may share a machine, so none takes a port unless it is told to.
    let default = (role != Role::Worker).then(|| DEFAULT_ADDRESS.to_owned());
    if let Some(address) = arguments.listen.or(settings.listen.clone()).or(default) {
        let bound =
            TcpListener::bind(&address).await.with_context(|| format!("cannot listen on {address}"))?;
        listener = Some((bound.local_addr()?, bound));
    }
    let node = Node::start(settings, Queue::Shared).await?;
    let add_keys = async {
        if let Some(file) = &arguments.first_key {
            super::keys::ensure_first(&node.engine.store, file).await?;
        }
        match &arguments.operator_key {
            Some(file) => super::keys::ensure_operators(&node.engine.store, file).await,
            None => Ok(()),
        }
    };
    if let Err(error) = add_keys.await {
        node.stop().await;
        return Err(error);
    }
    if let Some((address, listener)) = listener {
        let is_open_to_all = !address.ip().is_loopback()
            && node.sign_in.is_none()
            && !node.engine.store.access(None).await?.has_keys;
        if is_open_to_all && !arguments.allow_anonymous {
            node.stop().await;
            return Err(bad_usage(format!(
                "anyone who can reach {address} could use the service; run `inquiro keys create --tenant NAME` first, \
                 listen on loopback, or pass --allow-anonymous"
            )));
        }
        let anonymous = if arguments.allow_anonymous { Anonymous::AnyHost } else { Anonymous::Loopback };
        node.serve(Listener::Tcp(listener), settings, anonymous, role == Role::Worker);
        tracing::info!("listening on http://{address}");
    }
    if role != Role::Api {
        let tenant_cap = settings.tenant_max_running_jobs.map_or(i32::MAX, |cap| cap.get().into());
        node.perform(Duty::RunJobs {
            intake: Intake::Shared { tenant_cap },
            slots: settings.max_running_jobs,
        });
        node.perform(Duty::SendWebhooks);
        node.perform(Duty::StartScheduledRuns);
        node.perform(Duty::SyncCollections { only: None });
        tracing::info!("running jobs with the {} analyst", node.engine.analyst.name());
    }
    node.perform(Duty::Sweep {
        interval: Duration::from_secs(settings.sweep_seconds.get().into()),
        retention: settings.retention_days.map(|days| Duration::from_secs_f64(days * 86_400.0)),
    });
    stop.received().await;
    node.stop().await;
    Ok(())
}

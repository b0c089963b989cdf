use anyhow::Context;
use axum::serve::ListenerExt;
use inquiro_engine::Intake;
use inquiro_store::queue::Queue;
use tokio::net::TcpListener;

use crate::bad_usage;
use crate::node::{Node, StopSignals};
use crate::settings::Settings;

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
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    /// Serve the API and run jobs
    All,
    /// Serve the API only
    Api,
    /// Run jobs only
    Worker,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<()> {
    let mut stop = StopSignals::catch()?;
    let mut listener = None;
    if arguments.role != Role::Worker {
        let address = arguments.listen.as_ref().unwrap_or(&settings.listen);
        let bound =
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        if !bound.local_addr()?.ip().is_loopback() && !arguments.allow_anonymous {
            return Err(bad_usage(format!(
                "anyone who can reach {address} could use the service; listen on loopback, or pass --allow-anonymous"
            )));
        }
        listener = Some((bound.local_addr()?, bound));
    }
    let node = Node::start(settings, Queue::Shared).await?;
    if arguments.role != Role::Api {
        node.work(Intake::Shared(settings.max_running_jobs));
        tracing::info!("running jobs with the {} analyst", node.engine.analyst.name());
    }
    if let Some((address, listener)) = listener {
        node.serve(
            listener.tap_io(|stream| drop(stream.set_nodelay(true))),
            settings,
            arguments.allow_anonymous,
        );
        tracing::info!("listening on http://{address}");
    }
    stop.received().await;
    node.stop().await;
    Ok(())
}

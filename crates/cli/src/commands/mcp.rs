//! MCP on stdio. Nothing else may be written to stdout.

use std::collections::HashMap;
use std::sync::Arc;

use inquiro_server::mcp::{Call, Rest, serve_stdio};
use inquiro_store::queue::Intake;
use inquiro_text::error_chain;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use uuid::Uuid;

use crate::client::{Client, field, with_service};
use crate::settings::Settings;

pub async fn run(settings: &Settings) -> anyhow::Result<()> {
    with_service(settings, async |client| {
        let (sightings, mut seen) = unbounded_channel();
        // With no service to talk to, this process runs each unfinished job that its client starts or follows.
        let attend = async {
            let mut attended = HashMap::new();
            while let Some((job, has_ended)) = seen.recv().await {
                match has_ended {
                    true => drop(attended.remove(&job)),
                    false => drop(attended.entry(job).or_insert_with(|| client.attend(Intake::Job(job), 1))),
                }
            }
        };
        tokio::select! {
            served = serve_stdio(rest(client.detached(), sightings)) => served.map_err(anyhow::Error::from_boxed),
            () = attend => Ok(()),
        }
    })
    .await
}

fn rest(client: Client<'static>, sightings: UnboundedSender<(Uuid, bool)>) -> Rest {
    let client = Arc::new(client);
    Arc::new(move |Call { method, path, body }| {
        let (client, sightings) = (client.clone(), sightings.clone());
        Box::pin(async move {
            let (route, query) = path.split_once('?').unwrap_or((&path, ""));
            let segments: Vec<&str> = route.split('/').collect();
            // A job from before a restart must be taken up before it is waited for.
            if let ["jobs", id] = segments[..] {
                let _ = id.parse().map(|job| sightings.send((job, false)));
            }
            let request = client
                .request(method, &segments)
                .query(&Vec::from_iter(url::form_urlencoded::parse(query.as_bytes())));
            let request = body.iter().fold(request, |request, body| request.json(body));
            let reply = client.json(request).await.map_err(|error| error_chain(&*error))?;
            if let (Ok(job), Some(end)) = (field(&reply, "id").parse(), reply.get("finished_at")) {
                let _ = sightings.send((job, !end.is_null()));
            }
            Ok(reply)
        })
    })
}

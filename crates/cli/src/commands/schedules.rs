//! Questions that a service asks again on a timetable.

use reqwest::Method;
use serde_json::json;

use super::follow::follow;
use super::submission::{JobOptions, Submission};
use crate::client::{Client, field, with_service};
use crate::settings::Settings;
use crate::terminal::{note, print, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create or replace a schedule
    Set(Box<SetArguments>),
    /// List the schedules, with their next runs
    List,
    /// Print a schedule as JSON
    Get { name: String },
    /// Run a schedule now, and print the report
    Run {
        name: String,
        /// Print the report resource as JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a schedule, and keep its runs
    Delete { name: String },
}

#[derive(clap::Args)]
pub struct SetArguments {
    name: String,
    /// The question
    #[arg(required_unless_present = "request")]
    question: Option<String>,
    /// Minute, hour, day, month and weekday, such as "0 7 * * MON-FRI"
    #[arg(long)]
    cron: String,
    /// Such as Europe/Oslo [default: UTC]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Gets a signed POST when a run ends
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// Send that only when the findings have changed, with the changes
    #[arg(long)]
    on_change: bool,
    #[command(flatten)]
    options: JobOptions,
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    let Command::Set(arguments) = command else {
        return with_service(settings, async |client| execute(command, client).await).await;
    };
    let SetArguments { name, question, cron, timezone, webhook, on_change, options } = *arguments;
    let submission =
        Submission::prepare(json!({"query": question, "webhook_url": webhook}), options, settings)?;
    with_service(settings, async |client| {
        let (request, notify) =
            (submission.with_sources(client).await?, if on_change { "on_change" } else { "always" });
        let body = json!({"cron": cron, "timezone": timezone, "request": request, "notify": notify});
        let schedule = client.json(client.request(Method::PUT, &["schedules", &name]).json(&body)).await?;
        let condition = if client.own.is_some() { ", if `inquiro serve` is running" } else { "" };
        note(format!("{name} runs next at {}{condition}", field(&schedule, "next_at")));
        Ok(())
    })
    .await
}

async fn execute(command: Command, client: &Client<'_>) -> anyhow::Result<()> {
    match command {
        Command::Set(_) => {}
        Command::List => {
            for schedule in client.all(&["schedules"]).await? {
                print(
                    ["name", "cron", "timezone", "next_at", "last_status"]
                        .map(|name| field(&schedule, name))
                        .join("\t"),
                )?;
            }
        }
        Command::Get { name } => print_json(&client.json(client.get(&["schedules", &name])).await?)?,
        Command::Run { name, json } => {
            let job = client.json(client.request(Method::POST, &["schedules", &name, "run"])).await?;
            follow(client, field(&job, "id").parse()?, json).await?;
        }
        Command::Delete { name } => {
            drop(client.send(client.request(Method::DELETE, &["schedules", &name])).await?)
        }
    }
    Ok(())
}

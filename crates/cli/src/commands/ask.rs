use serde_json::json;

use super::follow::follow;
use super::submission::{JobOptions, Submission};
use crate::client::{field, with_service};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: JobArguments,
    /// Print the report resource as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct JobArguments {
    /// The question
    #[arg(required_unless_present = "request")]
    question: Option<String>,
    /// Follow up on this job, with its sources, or have its report rewritten
    #[arg(long, value_name = "ID")]
    parent: Option<uuid::Uuid>,
    #[command(flatten)]
    options: JobOptions,
}

impl JobArguments {
    pub fn prepare(self, settings: &Settings) -> anyhow::Result<Submission> {
        Submission::prepare(json!({"query": self.question, "parent": self.parent}), self.options, settings)
    }
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<()> {
    let submission = arguments.job.prepare(settings)?;
    with_service(settings, async |client| {
        let job = submission.submit(client).await?;
        follow(client, field(&job, "id").parse()?, arguments.json).await
    })
    .await
}

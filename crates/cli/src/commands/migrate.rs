//! Sets the database up as its owner, so that the service can run as a role that may create nothing.

use anyhow::Context;

use crate::database;
use crate::settings::Settings;
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Arguments {
    /// Give this role the rights that a node needs. Do so again after each upgrade
    #[arg(long, value_name = "ROLE")]
    grant: Option<String>,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<()> {
    let (address, _cluster) = database::address(settings).await?;
    inquiro_store::migrate(&address, arguments.grant.as_deref()).await.context("cannot migrate")?;
    note("The database is up to date.");
    Ok(())
}

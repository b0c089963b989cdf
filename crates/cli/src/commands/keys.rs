//! API keys. These commands need only the database, so that the first key can be made before any service runs.

use inquiro_core::request::check_name;

use crate::bad_usage;
use crate::node::open_store;
use crate::settings::Settings;
use crate::terminal::{note, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key and print it. It cannot be shown again
    Create {
        /// Whose jobs and collections it opens. What was stored without a key belongs to `default`
        #[arg(long, value_name = "NAME")]
        tenant: String,
    },
    /// List the keys
    List,
    /// Make a key useless, on every node at once
    Revoke {
        /// Its id, or the key itself
        id: String,
    },
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    if let Command::Create { tenant } = &command {
        check_name("a tenant's name", tenant).map_err(bad_usage)?;
    }
    let (store, _cluster) = open_store(settings).await?;
    match command {
        Command::Create { tenant } => {
            let mut secret = [0; 24];
            getrandom::fill(&mut secret)
                .map_err(|error| anyhow::anyhow!("the system gave no random bytes: {error}"))?;
            let key = format!("inq_{}", hex::encode(secret));
            let id = store.add_key(&tenant, &key).await?;
            note(format!("Key {id} for tenant {tenant}. From now on the service requires a key."));
            print(key)?;
        }
        Command::List => {
            for key in store.keys().await? {
                let state = if key.revoked_at.is_some() { "revoked" } else { "active" };
                print(format!(
                    "{}  {}…  {state:<7}  {}  {}",
                    key.id,
                    key.hint,
                    key.created_at.date_naive(),
                    key.tenant
                ))?;
            }
        }
        Command::Revoke { id } if store.revoke_key(id.trim()).await? => {}
        Command::Revoke { .. } => {
            return Err(bad_usage("there is no such key; `inquiro keys list` shows their ids"));
        }
    }
    Ok(())
}

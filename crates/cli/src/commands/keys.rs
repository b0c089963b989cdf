//! API keys. These commands need only the database, so that the first key can be made before any service runs.

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use inquiro_server::AccessRole;
use inquiro_store::Store;
use inquiro_workflow::limits::check_name;
use strum::VariantNames;

use crate::bad_usage;
use crate::database::open_store;
use crate::settings::{Settings, read_text};
use crate::terminal::{note, print};

const MIN_KEY_CHARS: usize = 32;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key and print it. It cannot be shown again
    Create {
        /// Whose jobs and collections it opens. What was stored without a key belongs to `default`
        #[arg(long, value_name = "NAME", required_unless_present = "operator")]
        tenant: Option<String>,
        /// A reader starts and changes nothing, a member researches and adds documents, an admin also erases and manages secrets
        #[arg(long, default_value = "admin", conflicts_with = "operator",
            value_parser = PossibleValuesParser::new(AccessRole::VARIANTS).try_map(|name| name.parse::<AccessRole>()))]
        role: AccessRole,
        /// A key for /metrics, which opens nothing else
        #[arg(long, conflicts_with = "tenant")]
        operator: bool,
    },
    /// List the keys
    List,
    /// Make a key useless, on every node at once
    Revoke {
        /// Its id, or the key itself
        id: String,
    },
}

fn new_key() -> anyhow::Result<String> {
    let mut secret = [0; 24];
    getrandom::fill(&mut secret)
        .map_err(|error| anyhow::anyhow!("the system gave no random bytes: {error}"))?;
    Ok(format!("inq_{}", hex::encode(secret)))
}

/// Gives a new database a key for the tenant `default`.
pub async fn ensure_first(store: &Store, file: &Path) -> anyhow::Result<()> {
    if store.access(None).await?.has_keys {
        return Ok(());
    }
    store.add_key(Some("default"), AccessRole::Admin.into(), &key_in(file)?).await?;
    tracing::info!("the first key is in {}", file.display());
    Ok(())
}

/// A key that has been revoked stays so.
pub async fn ensure_operators(store: &Store, file: &Path) -> anyhow::Result<()> {
    Ok(store.add_key(None, AccessRole::Admin.into(), &key_in(file)?).await.map(drop)?)
}

/// A new key is written before it is stored, so that a crash cannot lock everyone out.
fn key_in(file: &Path) -> anyhow::Result<String> {
    if !file.exists() {
        let write = || -> anyhow::Result<()> {
            // Only its owner can read a temporary file.
            let mut draft =
                tempfile::NamedTempFile::new_in(std::path::absolute(file)?.parent().unwrap_or(file))?;
            writeln!(draft, "{}", new_key()?)?;
            draft.as_file().sync_all()?;
            match draft.persist_noclobber(file) {
                Err(_) if file.exists() => Ok(()),
                persisted => Ok(persisted.map(drop)?),
            }
        };
        write().with_context(|| format!("cannot write {}", file.display()))?;
    }
    let text = read_text(file).map_err(bad_usage)?;
    let key = text.trim();
    if key.len() < MIN_KEY_CHARS || !key.chars().all(|c| c.is_ascii_graphic()) {
        let rule = format!("at least {MIN_KEY_CHARS} letters, digits or signs, with no space");
        return Err(bad_usage(format!("the key in {} must be {rule}", file.display())));
    }
    Ok(key.into())
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    if let Command::Create { tenant: Some(tenant), .. } = &command {
        check_name("a tenant's name", tenant).map_err(bad_usage)?;
    }
    let (store, _cluster) = open_store(settings).await?;
    match command {
        Command::Create { tenant, role, .. } => {
            let key = new_key()?;
            let id = store.add_key(tenant.as_deref(), role.into(), &key).await?;
            let owner = tenant.map_or("the operator".into(), |tenant| format!("tenant {tenant}, as {role}"));
            note(format!("Key {id} for {owner}. From now on the service requires a key."));
            print(key)?;
        }
        Command::List => {
            for key in store.keys().await? {
                let state = if key.revoked_at.is_some() { "revoked" } else { "active" };
                let role = if key.tenant.is_some() { &key.role } else { "-" };
                print(format!(
                    "{}  {}…  {state:<7}  {}  {role:<6}  {}",
                    key.id,
                    key.hint,
                    key.created_at.date_naive(),
                    key.tenant.as_deref().unwrap_or("(operator)")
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

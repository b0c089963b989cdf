//! The arguments that choose which documents are searched.

use std::path::PathBuf;

use inquiro_workflow::request::Sources;
use serde_json::{Value, json};

use crate::bad_usage;
use crate::client::Client;
use crate::folder::Folder;

#[derive(clap::Args)]
pub struct ScopeArguments {
    /// Use this folder or file, and not the web
    #[arg(long, value_name = "PATH")]
    docs: Vec<PathBuf>,
    /// Use this collection, and not the web
    #[arg(long, value_name = "NAME")]
    collection: Vec<String>,
    /// Of those, only the document with this id
    #[arg(long, value_name = "ID")]
    document: Vec<String>,
    /// Of those, only documents with this metadata: KEY=VALUE, KEY>=VALUE or KEY<=VALUE. Repeat a key for any of several values
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
}

impl ScopeArguments {
    pub fn is_given(&self) -> bool {
        self.names_sources() || !self.document.is_empty() || !self.conditions.is_empty()
    }

    pub fn names_sources(&self) -> bool {
        !self.docs.is_empty() || !self.collection.is_empty()
    }

    /// Returns the folders, which are still to be loaded.
    pub fn apply(self, sources: &mut Sources) -> anyhow::Result<Vec<Folder>> {
        if self.names_sources() {
            sources.collections = Some(self.collection);
        }
        if !self.document.is_empty() {
            sources.documents = Some(self.document);
        }
        for condition in &self.conditions {
            let unsound = || {
                bad_usage(format!(
                    "`--where {condition}` must be KEY=VALUE, KEY>=VALUE or KEY<=VALUE, with no key in both forms"
                ))
            };
            let (left, value) = condition.split_once('=').ok_or_else(unsound)?;
            let bound = [('>', "gte"), ('<', "lte")]
                .into_iter()
                .find(|(sign, _)| left.ends_with(*sign))
                .map(|(_, name)| name);
            let key = left.trim_end_matches(['>', '<']).trim();
            match (
                sources.conditions.0.entry(key).or_insert(if bound.is_some() {
                    json!({})
                } else {
                    json!([])
                }),
                bound,
            ) {
                (Value::Object(bounds), Some(bound)) => drop(bounds.insert(bound.into(), value.into())),
                (Value::Array(values), None) => values.push(value.into()),
                _ => return Err(unsound()),
            }
        }
        if self.docs.is_empty() {
            sources.refuse_scope_without_collections().map_err(bad_usage)?;
        }
        self.docs.iter().map(|path| Folder::scan(path)).collect()
    }
}

/// Loads each folder into its own collection, and adds that to `sources`.
pub async fn load(folders: &[Folder], sources: &mut Sources, client: &Client<'_>) -> anyhow::Result<()> {
    for name in sources.collections() {
        client.send(client.get(&["collections", name])).await?;
    }
    for folder in folders {
        folder.sync(client, &folder.own_collection()).await?;
        sources.collections.get_or_insert_default().push(folder.own_collection());
    }
    Ok(())
}

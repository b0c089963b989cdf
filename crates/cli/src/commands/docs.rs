use std::path::PathBuf;

use futures::future::try_join_all;
use reqwest::Method;

use crate::client::{Client, field, with_service};
use crate::folder::{self, Folder};
use crate::settings::Settings;
use crate::terminal::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load folders or files into a collection. Run it again to pick up changes and deletions
    Add {
        collection: String,
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Go on running, and load each change
        #[arg(long)]
        watch: bool,
    },
    /// Keep a collection equal to a site or a bucket, and sync it now
    Sync(super::sync::Arguments),
    /// List the collections, or the documents of one
    List { collection: Option<String> },
    /// Remove one document from a collection
    Remove { collection: String, id: String },
    /// Delete a whole collection
    Delete { collection: String },
}

pub async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    let paths = if let Command::Add { paths, watch: false, .. } = &command { paths.as_slice() } else { &[] };
    let folders: Vec<Folder> = paths.iter().map(|path| Folder::scan(path)).collect::<Result<_, _>>()?;
    with_service(settings, async |client| execute(command, folders, client).await).await
}

async fn execute(command: Command, folders: Vec<Folder>, client: &Client<'_>) -> anyhow::Result<()> {
    match command {
        Command::Sync(arguments) => super::sync::run(arguments, client).await?,
        Command::Add { collection, paths, watch: true } => {
            try_join_all(paths.iter().map(|path| folder::watch(path, client, &collection))).await?;
        }
        Command::Add { collection, .. } => {
            for folder in folders {
                folder.sync(client, &collection).await?;
            }
        }
        Command::List { collection: None } => {
            for collection in client.all(&["collections"]).await? {
                print(format!("{}\t{}", field(&collection, "name"), collection["documents"]))?;
            }
        }
        Command::List { collection: Some(name) } => {
            let mut documents = client.all(&["collections", &name, "documents"]).await?;
            documents.sort_by(|a, b| field(a, "id").cmp(field(b, "id")));
            for document in documents {
                print(format!("{}\t{}", field(&document, "id"), field(&document, "title")))?;
            }
        }
        Command::Remove { collection, id } => {
            client
                .send(client.request(Method::DELETE, &["collections", &collection, "documents", &id]))
                .await?;
        }
        Command::Delete { collection } => {
            client.send(client.request(Method::DELETE, &["collections", &collection])).await?;
        }
    }
    Ok(())
}

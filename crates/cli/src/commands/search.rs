use inquiro_text::{readable, shorten};
use inquiro_workflow::request::Sources;
use reqwest::Method;
use serde_json::{Value, json};

use super::scope::{self, ScopeArguments};
use crate::bad_usage;
use crate::client::{field, with_service};
use crate::settings::Settings;
use crate::terminal::{note, print};

const SHOWN_CHARS: usize = 400;

#[derive(clap::Args)]
pub struct Arguments {
    /// A question or some words. Put an exact phrase in quotation marks
    query: String,
    #[command(flatten)]
    scope: ScopeArguments,
    /// How many hits, up to 100
    #[arg(long, value_name = "N", default_value = "10")]
    limit: usize,
    /// Print the hits as JSON, with their whole text
    #[arg(long)]
    json: bool,
}

pub async fn run(
    Arguments { query, scope, limit, json }: Arguments,
    settings: &Settings,
) -> anyhow::Result<()> {
    if !scope.names_sources() {
        return Err(bad_usage("say what to search, with --docs PATH or --collection NAME"));
    }
    let mut sources = Sources::default();
    let folders = scope.apply(&mut sources)?;
    with_service(settings, async |client| {
        scope::load(&folders, &mut sources, client).await?;
        let Sources { collections, documents, conditions, .. } = sources;
        let request = json!({"query": query, "collections": collections, "documents": documents, "where": conditions, "limit": limit});
        let found = client.json(client.request(Method::POST, &["search"]).json(&request)).await?;
        match found["items"].as_array().map_or(&[][..], Vec::as_slice) {
            _ if json => print(serde_json::to_string_pretty(&found)?)?,
            [] => note("Not found."),
            hits => print((1..).zip(hits).map(|(number, hit)| shown(number, hit)).collect::<Vec<_>>().join("\n\n"))?,
        }
        Ok(())
    })
    .await
}

fn shown(number: usize, hit: &Value) -> String {
    let page = hit["page"].as_u64().map(|page| format!(", p. {page}")).unwrap_or_default();
    let status = hit["status"].as_str().map(|status| format!(" ({status})")).unwrap_or_default();
    let place =
        Some(field(hit, "heading")).filter(|heading| !heading.is_empty()).unwrap_or(field(hit, "title"));
    let head = shorten(&format!("{}{page}{status} · {place}", field(hit, "document_id")), SHOWN_CHARS);
    format!("{number}. {head}\n   {}", shorten(&readable(field(hit, "text")), SHOWN_CHARS))
}

//! Runs a report's checks on given claims: code's, and the verifier's if a model is set.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use futures::{StreamExt, stream};
use inquiro_engine::clients::Models;
use inquiro_evidence::{Notice, Span};
use inquiro_report::{Allowance, DraftClaim};
use inquiro_research::{Call, CallError, JobContext, Port, Reply};
use inquiro_workflow::request::JobRequest;
use serde::Deserialize;
use serde_json::json;

use crate::settings::Settings;
use crate::terminal::{note, print};
use crate::wiring;

#[derive(Deserialize)]
pub struct Row {
    #[serde(default)]
    question: String,
    claim: String,
    evidence: Vec<String>,
    /// Any label. The share that is rejected is given for each.
    support: Option<String>,
}

struct ModelsOnly(Models);

#[async_trait::async_trait]
impl Port for ModelsOnly {
    async fn call(&self, call: Call) -> Result<Reply, CallError> {
        match call {
            Call::Chat(role, request) => self.0.ask(role, &request).await,
            _ => Err(CallError::Failed(Notice::new("internal_error", "a check may only call a model"))),
        }
    }

    fn warn(&self, warning: Notice) {
        note(warning.message);
    }
}

pub async fn run(rows: &[Row], results: &Path, at_once: usize, settings: &Settings) -> anyhow::Result<()> {
    let port = ModelsOnly(wiring::models(settings)?);
    let (analyst, scripts) = (wiring::model_analyst(settings, &port.0), Arc::new(wiring::sandbox(settings)?));
    let check = async |row: &Row| -> anyhow::Result<Result<(), Notice>> {
        let spans =
            row.evidence.iter().map(|quote| Span { quote: quote.clone(), ..Span::default() }).collect();
        let mut claim = DraftClaim { text: row.claim.clone(), spans, ..DraftClaim::default() };
        let checked = claim.check(Allowance { question: &row.question, ..Allowance::default() });
        let Some(analyst) = analyst.as_ref().filter(|_| checked.is_ok()) else { return Ok(checked) };
        let request: JobRequest = serde_json::from_value(json!({"query": row.question}))?;
        let job = JobContext {
            report_spec: request.report_spec(),
            request: request.into(),
            today: Default::default(),
            collections: vec![],
            providers: vec![],
            has_encoders: false,
            scripts: scripts.clone(),
            guidance: vec![],
            label: None,
        };
        Ok(analyst.verify(&claim, &job, &port).await.map_err(|error| error.notice())?)
    };
    let mut file =
        std::fs::File::create(results).with_context(|| format!("cannot write {}", results.display()))?;
    let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let mut checks =
        std::pin::pin!(stream::iter(rows).map(async |row| (row, check(row).await)).buffered(at_once));
    while let Some((row, checked)) = checks.next().await {
        let reasons = Vec::from_iter(checked?.err());
        writeln!(file, "{}", json!({"accepted": reasons.is_empty(), "reasons": reasons}))?;
        let (rejected, all) = counts.entry(row.support.as_deref().unwrap_or("claims")).or_default();
        (*rejected, *all) = (*rejected + reasons.len(), *all + 1);
    }
    for (label, (rejected, all)) in counts {
        print(format!(
            "{label}: {rejected} of {all} rejected ({:.1}%)",
            rejected as f64 * 100.0 / all as f64
        ))?;
    }
    Ok(())
}

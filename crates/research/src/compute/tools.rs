//! What a script can call. Each call goes through the port, so the job's sources and budget bind it.

use std::collections::HashMap;

use inquiro_evidence::{Label, Span};
use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_text::{one_line, shorten};
use inquiro_workflow::plan::Tool;
use inquiro_workflow::step::{Assignment, Research};
use serde_json::{Value, json};

use super::sandbox::past_limit;
use crate::retrieve::search_once;
use crate::{Call, CallError, JobContext, Port, Target, note_source};

const PASSAGES_PER_CALL: usize = 5;

pub(super) struct Tools<'a> {
    assignment: &'a Assignment,
    job: &'a JobContext,
    port: &'a dyn Port,
    /// A script knows a passage by its place here, so it can name nothing that it was not given.
    passages: Vec<Passage>,
    calls: usize,
    pub remembered: Vec<Span>,
    pub on_web: WebResults,
}

/// What each search of a public run gave.
pub(super) type WebResults = HashMap<String, Result<Ranked, CallError>>;

/// The outer error ends the script. The inner one is thrown into it.
type Answer = Result<Result<Value, String>, CallError>;

impl<'a> Tools<'a> {
    pub fn new(
        assignment: &'a Assignment,
        job: &'a JobContext,
        port: &'a dyn Port,
        on_web: WebResults,
    ) -> Self {
        Self { assignment, job, port, passages: vec![], calls: 0, remembered: vec![], on_web }
    }

    pub async fn call(&mut self, name: &str, args: &[Value], research: &mut Research) -> Answer {
        let limit = self.job.scripts.limits.tool_calls;
        self.calls += 1;
        if self.calls > limit {
            return Err(CallError::Failed(past_limit(format!("{limit} tool calls"))));
        }
        let text = |at: usize| args.get(at).and_then(Value::as_str).map(|text| shorten(text, 1000));
        let passage = args
            .first()
            .and_then(|arg| self.passages.get(arg.as_u64().or(arg["id"].as_u64())? as usize))
            .cloned();
        let query = |text: String, per_source| Query {
            question: text.clone(),
            ..Query::of_words(text, PASSAGES_PER_CALL, per_source)
        };
        let spec = &self.assignment.spec;
        let ranked = match (name, passage) {
            ("search", _) if spec.may_use(Tool::Search) => {
                let Some(text) = text(0) else { return Ok(Err("search takes a string".into())) };
                research.queries.push(text.clone());
                self.search(query(text, 2), research).await?
            }
            ("read", Some(passage)) if spec.may_use(Tool::Read) => {
                let query = query(text(1).unwrap_or(self.assignment.question.clone()), PASSAGES_PER_CALL);
                self.port.passages(Call::Read(Target::Stored(passage.source), query)).await?
            }
            ("remember", Some(passage)) => return Ok(self.remember(&passage, text(1))),
            ("read" | "remember", None) => {
                return Ok(Err(format!("{name} takes a passage that search or read returned")));
            }
            _ => return Ok(Err(format!("this subtask may not use {name}"))),
        };
        ranked.passages.iter().take(1).for_each(|(passage, _)| note_source(research, &passage.source));
        Ok(Ok(self.hand_over(ranked)))
    }

    async fn search(&mut self, query: Query, research: &mut Research) -> Result<Ranked, CallError> {
        let found = search_once(self.assignment, self.job, self.port, &query).await;
        // A count over a search that failed would be wrong without showing it.
        let found = found.and_then(|found| found.failure.map_or(Ok(found.ranked), Err));
        match (self.job.label, self.on_web.get(&query.text)) {
            (Some(Label::Public), _) => drop(self.on_web.insert(query.text, found.clone())),
            (Some(Label::Private), Some(on_web)) => {
                return Ok(Ranked::merge(vec![found?, on_web.clone()?], &query));
            }
            (Some(Label::Private), None) if self.job.request.sources().searches_in_public() => {
                research.withheld.push(query.text)
            }
            _ => {}
        }
        found
    }

    fn hand_over(&mut self, ranked: Ranked) -> Value {
        let passage = |(passage, _): (Passage, f64)| {
            let sentences: Vec<String> =
                (0..passage.sentences.len()).map(|at| passage.span(at..=at).as_read()).collect();
            let shown = json!({"id": self.passages.len(), "title": passage.source.title, "text": sentences.join(" "), "sentences": sentences});
            self.passages.push(passage);
            shown
        };
        ranked.passages.into_iter().map(passage).collect()
    }

    /// Code cuts the span: the whole passage, or the sentence of it that holds `words`.
    fn remember(&mut self, passage: &Passage, words: Option<String>) -> Result<Value, String> {
        let all = 0..passage.sentences.len();
        let span = match words.map(|words| one_line(&words)) {
            Some(words) => all.map(|at| passage.span(at..=at)).find(|span| span.as_read().contains(&words)),
            None => Some(passage.span(0..=all.end - 1)),
        };
        let span = span.ok_or("no sentence of the passage holds those words")?;
        let quote = span.as_read();
        self.remembered.extend((!self.remembered.contains(&span)).then_some(span));
        Ok(quote.into())
    }
}

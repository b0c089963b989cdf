//! A job's history, told as a response and as the stream of events that builds it.

use inquiro_report::Report;
use inquiro_report::export::citation_marks;
use inquiro_store::reads::Summary;
use inquiro_workflow::job::{LoggedEvent, State, Status};
use serde_json::{Value, json};

pub struct Transcript {
    pub response: Value,
    pub has_ended: bool,
    untaken: Vec<Value>,
    told: u64,
    uses_web: bool,
    report_page: String,
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

impl Transcript {
    pub fn of(job: &Summary, report_page: String) -> Self {
        let response = json!({
            "id": format!("resp_{}", job.id.simple()),
            "object": "response",
            "created_at": job.state.created_at.0.timestamp(),
            "status": "queued",
            "model": "inquiro",
            "background": true,
            "output": [],
            "error": null,
            "incomplete_details": null,
            "metadata": job.metadata.clone().unwrap_or(json!({})),
            "parallel_tool_calls": true,
            "tool_choice": "auto",
            "tools": [],
            "usage": null,
        });
        let mut transcript = Self {
            response: merged(response, job.setup.echo.clone()),
            has_ended: false,
            untaken: vec![],
            told: 0,
            uses_web: !job.setup.providers.is_empty(),
            report_page,
        };
        ["created", "queued"].into_iter().for_each(|kind| transcript.announce(kind));
        transcript
    }

    pub fn take_events(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.untaken)
    }

    pub fn progress(&mut self, LoggedEvent { kind, data, .. }: &LoggedEvent) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match kind.as_str() {
            "job.started" if self.response["status"] == "queued" => {
                self.response["status"] = "in_progress".into();
                self.announce("in_progress");
            }
            "subtask.started" => self.add_reasoning(&format!("Researching: {}", text(&data["question"]))),
            "subtask.finished" => {
                let queries = data["queries"].as_array().filter(|_| self.uses_web);
                queries.into_iter().flatten().for_each(|query| self.add_search(query));
                let outcome =
                    data["answer"].as_str().map_or_else(|| text(&data["reason"]["message"]), str::to_owned);
                self.add_reasoning(&format!("{}: {outcome}", text(&data["id"])));
            }
            _ => {}
        }
    }

    pub fn end(&mut self, state: &State, report: Option<&Report>) {
        report.into_iter().for_each(|report| self.add_message(report));
        self.has_ended = true;
        let usage = state.ledger.total;
        let ending = json!({
            "status": state.status,
            "completed_at": state.finished_at.filter(|_| report.is_some()).map(|at| at.0.timestamp()),
            "error": state.error.as_ref().map(|error| json!({"code": "server_error", "message": error.message})),
            "usage": {
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
                "total_tokens": usage.input_tokens.saturating_add(usage.output_tokens),
                "input_tokens_details": {"cached_tokens": usage.cached_input_tokens, "cache_write_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
            },
        });
        self.response = merged(self.response.take(), ending);
        // The protocol has no event for a cancellation.
        self.announce(&if state.status == Status::Cancelled {
            "incomplete".into()
        } else {
            state.status.to_string()
        });
    }

    /// SDKs do not reconnect, so a stream that merely stopped would pass for a whole one. They raise on `error`.
    pub fn interruption(&self) -> Value {
        let message = format!("the stream was interrupted; retrieve {} to go on", self.response["id"]);
        let error = json!({"code": "stream_interrupted", "message": message, "param": null});
        merged(json!({"type": "error", "sequence_number": self.told - 1, "error": error}), error)
    }

    fn emit(&mut self, kind: &str, place: &Value, fields: Value) {
        let head = json!({"type": format!("response.{kind}"), "sequence_number": self.told});
        self.untaken.push(merged(merged(head, place.clone()), fields));
        self.told += 1;
    }

    fn announce(&mut self, kind: &str) {
        self.emit(kind, &Value::Null, json!({"response": self.response}));
    }

    /// `fill` tells how the `empty` item gets its content, and returns the fields that it then has.
    fn add_item(&mut self, prefix: &str, empty: Value, fill: impl FnOnce(&mut Self, Value) -> Value) {
        let index = self.response["output"].as_array().map_or(0, Vec::len);
        let job = self.response["id"].as_str().unwrap_or_default().trim_start_matches("resp_");
        let (id, place) = (format!("{prefix}_{job}_{index}"), json!({"output_index": index}));
        let item = merged(json!({"id": id, "status": "in_progress"}), empty);
        self.emit("output_item.added", &place, json!({"item": item}));
        let content = fill(self, json!({"item_id": id, "output_index": index}));
        let item = merged(merged(item, content), json!({"status": "completed"}));
        self.emit("output_item.done", &place, json!({"item": item}));
        self.response["output"].as_array_mut().into_iter().for_each(|output| output.push(item.clone()));
    }

    fn add_search(&mut self, query: &Value) {
        let search = json!({"type": "web_search_call", "action": {"type": "search", "query": query}});
        self.add_item("ws", search, |own, place| {
            own.emit("web_search_call.completed", &place, Value::Null);
            Value::Null
        });
    }

    fn add_reasoning(&mut self, text: &str) {
        self.add_item("rs", json!({"type": "reasoning", "summary": []}), |own, place| {
            let place = merged(place, json!({"summary_index": 0}));
            let part = |text: &str| json!({"type": "summary_text", "text": text});
            own.emit("reasoning_summary_part.added", &place, json!({"part": part("")}));
            own.emit("reasoning_summary_text.delta", &place, json!({"delta": text}));
            own.emit("reasoning_summary_text.done", &place, json!({"text": text}));
            own.emit("reasoning_summary_part.done", &place, json!({"part": part(text)}));
            json!({"summary": [part(text)]})
        });
    }

    /// The report comes only once its claims have been checked, so its paragraphs all arrive together.
    fn add_message(&mut self, report: &Report) {
        let (text, annotations) = match &report.output {
            Some(output) => (output.to_string(), vec![]),
            None => (report.markdown.clone(), self.annotations(report)),
        };
        self.add_item("msg", json!({"type": "message", "role": "assistant", "content": []}), |own, place| {
            let place = merged(place, json!({"content_index": 0}));
            let part = |text: &str, notes: &[Value]| json!({"type": "output_text", "text": text, "annotations": notes});
            own.emit("content_part.added", &place, json!({"part": part("", &[])}));
            for delta in text.split_inclusive("\n\n") {
                own.emit("output_text.delta", &place, json!({"delta": delta, "logprobs": []}));
            }
            for (index, annotation) in annotations.iter().enumerate() {
                own.emit("output_text.annotation.added", &place, json!({"annotation_index": index, "annotation": annotation}));
            }
            own.emit("output_text.done", &place, json!({"text": text, "logprobs": []}));
            own.emit("content_part.done", &place, json!({"part": part(&text, &annotations)}));
            json!({"content": [part(&text, &annotations)]})
        });
    }

    fn annotations(&self, report: &Report) -> Vec<Value> {
        let annotate = |(chars, id): (std::ops::Range<usize>, usize)| {
            let (url, title) = link_of(report, id, &self.report_page)?;
            Some(
                json!({"type": "url_citation", "url": url, "title": title, "start_index": chars.start, "end_index": chars.end}),
            )
        };
        citation_marks(report).into_iter().filter_map(annotate).collect()
    }
}

/// Where a citation leads, and its source's title. A document with no address of its own opens in the pages.
pub fn link_of<'a>(report: &'a Report, id: usize, report_page: &str) -> Option<(String, &'a str)> {
    let citation = report.citations.iter().find(|citation| citation.id == id)?;
    let source = report.sources.iter().find(|source| source.id == citation.quotation.source_id)?;
    let url = source.url.clone().filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    Some((url.unwrap_or_else(|| format!("{report_page}/{id}")), &source.title))
}

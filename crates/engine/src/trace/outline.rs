//! The spans that follow from a stored job: the job, its iterations, its steps, and the times when it stood still.

use std::collections::BTreeMap;
use std::ops::Range;

use inquiro_workflow::Timestamp;
use inquiro_workflow::job::{Doing, Job, Period, Stage, Status, Subtask, SubtaskStatus};
use opentelemetry::KeyValue;

use super::Place;

const EVALUATION: &str = "evaluation";

pub(crate) struct PastSpan {
    pub place: Place,
    pub parent: Option<Place>,
    pub name: String,
    pub time: Range<Timestamp>,
    pub attributes: Vec<KeyValue>,
    pub error: Option<String>,
}

impl PastSpan {
    fn new(place: Place, parent: Place, name: impl Into<String>, time: Range<Timestamp>) -> Self {
        Self { place, parent: Some(parent), name: name.into(), time, attributes: vec![], error: None }
    }
}

/// The job's own comes first, in case the exporter's queue has no room for all.
pub(super) fn spans(job: &Job) -> Vec<PastSpan> {
    let mut steps: Vec<PastSpan> = job.state.periods().enumerate().filter_map(period_span).collect();
    steps.extend(subtask_spans(job));
    let mut times: BTreeMap<u32, Range<Timestamp>> = BTreeMap::new();
    let researching = job.state.periods().filter(|period| period.doing == Doing::Stage(Stage::Researching));
    let inside = steps.iter().filter_map(|step| match step.parent {
        Some(Place::Iteration(number)) => Some((number, step.time.clone())),
        _ => None,
    });
    for (number, time) in inside.chain(researching.map(|period| (period.iteration, period.time))) {
        let whole = times.entry(number).or_insert(time.clone());
        *whole = Timestamp(whole.start.0.min(time.start.0))..Timestamp(whole.end.0.max(time.end.0));
    }
    for record in &job.iterations {
        let parent = Place::Iteration(record.iteration);
        let own =
            steps.iter().rposition(|step| step.name == EVALUATION && step.parent.as_ref() == Some(&parent));
        // A round with no evidence is evaluated with no step.
        let own = own.or_else(|| {
            let (place, end) = (
                Place::Named(format!("{EVALUATION} {}", record.iteration)),
                times.get(&record.iteration)?.end,
            );
            steps.push(PastSpan::new(place, parent, EVALUATION, end..end));
            Some(steps.len() - 1)
        });
        let Some(own) = own else { continue };
        let rules: Vec<String> = record.rules.iter().map(ToString::to_string).collect();
        steps[own].attributes = vec![
            KeyValue::new("evaluation.coverage", record.coverage),
            KeyValue::new("evaluation.rules", rules.join(",")),
            KeyValue::new("evaluation.should_continue", record.should_continue),
        ];
    }
    let iterations = times.into_iter().map(|(number, time)| PastSpan {
        attributes: vec![KeyValue::new("job.iteration", i64::from(number))],
        ..PastSpan::new(Place::Iteration(number), Place::Job, format!("iteration {number}"), time)
    });
    [job_span(job)].into_iter().chain(iterations).chain(steps).collect()
}

fn job_span(job: &Job) -> PastSpan {
    let state = &job.state;
    let mut attributes = vec![KeyValue::new("job.status", state.status.to_string())];
    attributes.extend(state.stop_reason.map(|reason| KeyValue::new("job.stop_reason", reason.to_string())));
    attributes.extend(state.coverage.map(|coverage| KeyValue::new("job.coverage", coverage)));
    let code = state.error.as_ref().map_or(state.status.to_string(), |error| error.code.clone());
    let (time, error) =
        (state.created_at..state.updated_at, Some(code).filter(|_| state.status != Status::Completed));
    PastSpan { place: Place::Job, parent: None, name: "job".into(), time, attributes, error }
}

fn period_span((number, Period { doing, iteration, time }): (usize, Period)) -> Option<PastSpan> {
    let round = Place::Iteration(iteration);
    let (parent, name) = match doing {
        Doing::Queued => (Place::Job, "wait in queue"),
        Doing::Postponed => (Place::Job, "wait out outage"),
        Doing::AwaitingApproval => (Place::Job, "wait for approval"),
        Doing::Paused => (Place::Job, "wait while paused"),
        Doing::Takeover => (Place::Job, "wait for takeover"),
        Doing::Stage(Stage::Planning) => (Place::Job, "plan"),
        Doing::Stage(Stage::Reviewing) => (Place::Job, "review plan"),
        Doing::Stage(Stage::Researching) => return None,
        Doing::Stage(Stage::Writing) => (round, "write"),
        Doing::Stage(Stage::Evaluating) => (round, EVALUATION),
        Doing::Stage(Stage::FillingGaps) => (round, "propose gap queries"),
        Doing::Stage(Stage::Comparing) => (Place::Job, "compare runs"),
        Doing::Stage(Stage::Checking) => (Place::Job, "check report"),
    };
    Some(PastSpan::new(Place::Period(number), parent, name, time))
}

/// A new plan may give the id of a subtask that it drops to another question.
pub(super) fn place_of(subtask: &Subtask) -> Place {
    Place::Named(format!("subtask {} {} {}", subtask.iteration, subtask.spec.id, subtask.spec.description))
}

/// Of those that have started.
pub(crate) fn subtask_spans(job: &Job) -> Vec<PastSpan> {
    let span = |subtask: &Subtask| {
        // A model that has read private text may have put it in an id.
        let is_given =
            job.request.plan.iter().flat_map(|plan| &plan.subtasks).any(|own| own.id == subtask.spec.id);
        let is_public = is_given || subtask.label.is_public() || !job.request.reads_private_text();
        let id = if is_public { subtask.spec.id.clone() } else { (subtask.position + 1).to_string() };
        let (run, name) = (&subtask.run, format!("subtask {id}"));
        let time = run.started_at?..run.finished_at.unwrap_or(job.state.updated_at);
        let reason = run.reason.as_ref().map(|reason| reason.code.clone());
        let mut attributes = vec![
            KeyValue::new("subtask.id", id),
            KeyValue::new("subtask.wave", i64::from(subtask.wave)),
            KeyValue::new("subtask.status", subtask.status.to_string()),
            KeyValue::new("subtask.findings", subtask.verified_findings().count() as i64),
        ];
        attributes.extend(reason.clone().map(|code| KeyValue::new("subtask.reason", code)));
        let error = reason.filter(|_| subtask.status == SubtaskStatus::Failed);
        Some(PastSpan {
            attributes,
            error,
            ..PastSpan::new(place_of(subtask), Place::Iteration(subtask.iteration), name, time)
        })
    };
    job.subtasks.iter().filter_map(span).collect()
}

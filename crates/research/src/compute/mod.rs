//! `compute` subtasks: a short JavaScript program whose last value is the subtask's output.

mod helper;
mod sandbox;
mod tools;

use inquiro_evidence::{Code, Finding, Label, Notice, Span, evidence_text};
use inquiro_text::{names, shorten};
use inquiro_workflow::step::{Assignment, Research, as_text};
use serde_json::{Value, json};

use crate::derivation::derive;
use crate::{CallError, Inquiry, JobContext, Port};
use sandbox::Message;
use tools::{Tools, WebResults};

pub use helper::run as run_helper;
pub use sandbox::{HELPER_COMMAND, Sandbox, ScriptLimits};

/// What a script gets as `inputs`. An input that was not found is null.
pub(crate) fn inputs(assignment: &Assignment) -> Value {
    let missing = assignment.missing_inputs.iter().map(|name| (name.clone(), Value::Null));
    Value::Object(
        assignment
            .inputs
            .iter()
            .map(|input| (input.name.clone(), input.value.clone()))
            .chain(missing)
            .collect(),
    )
}

/// `is_written` says that a model wrote the script, which may then bring in no name of its own.
pub(crate) async fn run(
    assignment: &Assignment,
    is_written: bool,
    job: &JobContext,
    port: &dyn Port,
) -> Research {
    let mut research = Research::default();
    let outcome = async {
        let (value, remembered) = execute(assignment, job, port, &mut research).await?;
        conclude(assignment, value, remembered, is_written, port, &mut research).await
    };
    if let Err(error) = outcome.await {
        let is_scripts_fault = matches!(
            error.notice().known_code(),
            Some(Code::ScriptFailed | Code::ScriptLimit | Code::ScriptUnsupported)
        );
        research.obstacle = (is_written && is_scripts_fault).then(|| error.notice().message);
        research.cut_short = Some(error.cut_short());
    }
    research
}

/// A script's next search may depend on all that it has been shown. So where the web must not learn of the
/// collections, it first runs on the web alone. It then runs again on the collections and on what that run found.
async fn execute(
    assignment: &Assignment,
    job: &JobContext,
    port: &dyn Port,
    research: &mut Research,
) -> Result<(Value, Vec<Span>), CallError> {
    let mut tools = Tools::new(assignment, job, port, WebResults::new());
    let result = execute_once(assignment, job, &mut tools, research).await;
    if job.label != Some(Label::Public) || !job.request.sources().has_private() || tools.on_web.is_empty() {
        return result;
    }
    *research = Research::default();
    let private = JobContext { label: Some(Label::Private), ..job.clone() };
    execute_once(assignment, job, &mut Tools::new(assignment, &private, port, tools.on_web), research).await
}

async fn execute_once(
    assignment: &Assignment,
    job: &JobContext,
    tools: &mut Tools<'_>,
    research: &mut Research,
) -> Result<(Value, Vec<Span>), CallError> {
    let script = assignment.spec.script.as_deref().unwrap_or_default();
    let mut session = job.scripts.start(script, inputs(assignment)).await.map_err(CallError::Failed)?;
    loop {
        match session.next().await.map_err(CallError::Failed)? {
            Message::Tool { name, args } => {
                session.send(json!(tools.call(&name, &args, research).await?)).await
            }
            Message::Done(value) if !value.is_null() => {
                return Ok((value, std::mem::take(&mut tools.remembered)));
            }
            _ => {
                return Err(CallError::Failed(Notice::of(
                    Code::ScriptFailed,
                    "the script's last expression has no value",
                )));
            }
        }
    }
}

/// An object with a field for each product gives each its own value.
async fn conclude(
    assignment: &Assignment,
    value: Value,
    remembered: Vec<Span>,
    is_written: bool,
    port: &dyn Port,
    research: &mut Research,
) -> Result<(), CallError> {
    let mut evidence = remembered;
    for span in assignment.inputs.iter().flat_map(|input| &input.findings).flat_map(|finding| &finding.spans)
    {
        evidence.extend((!evidence.contains(span)).then(|| span.clone()));
    }
    let (script, given) = (assignment.spec.script.as_deref().unwrap_or_default(), inputs(assignment));
    for inquiry in Inquiry::all(assignment) {
        let has_fields = value.is_object() && assignment.spec.produces.len() > 1;
        let own = if has_fields { &value[inquiry.product] } else { &value };
        if own.is_null() {
            continue;
        }
        let text = shorten(&as_text(own), 1000);
        let known = format!("{} {given} {}", inquiry.question, evidence_text(&evidence));
        let strangers = if is_written { names::missing_from(&text, &known) } else { vec![] };
        if !strangers.is_empty() {
            let message = format!(
                "the script's result names {}, which nothing that it remembered states",
                strangers.join(", ")
            );
            return Err(CallError::Failed(Notice::of(Code::ScriptUnsupported, message)));
        }
        let claim = format!("{}: {text}", shorten(inquiry.question.trim_end_matches(['?', '.', ':']), 500));
        let record = format!("Script:\n\n{script}\n\nInputs: {given}\n\nResult: {own}");
        let derived = derive(&assignment.spec.id, &record, &claim, port).await?;
        research.findings.push(Finding {
            subtask: assignment.spec.id.clone(),
            requirement: inquiry.product.into(),
            claim,
            answer: Some(text.clone()),
            spans: [vec![derived], evidence.clone()].concat(),
            ..Finding::default()
        });
        research.outputs.push((inquiry.product.into(), text));
        research.values.push((inquiry.product.into(), own.clone()));
    }
    Ok(())
}

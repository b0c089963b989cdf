//! What opens a researcher's transcript: its task, and the work so far.

use inquiro_text::{fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::plan::question::subject;

use crate::Inquiry;
use crate::model::ask::RoleContext;

const MAX_SCOPES_SHOWN: usize = 4;
const MAX_TRIED_SHOWN: usize = 20;
const FIELD: &str = "The answer fills one cell of a table. Give one finding, with the value alone as its answer. An amount has \
    its unit and scale, and a minus sign if it is negative. For a value that stands in a heading, cite a sentence under it.";

pub(super) fn opening(role: &RoleContext<'_>, inquiry: &Inquiry<'_>, room: u64) -> String {
    let (assignment, spec) = (inquiry.assignment, &inquiry.assignment.spec);
    let is_guided = role.profile(Role::Researcher).needs_guidance;
    let mut lines: Vec<String> = spec.persona.iter().map(|persona| format!("Your role: {persona}")).collect();
    // A small model would answer the larger question instead.
    if !is_guided {
        lines.push(format!("Today is {}.", role.job.today));
        lines.extend(role.job.context().map(|context| format!("Context: {}", fit_tokens(context, room / 4))));
        let whole = Some(&role.job.request.query).filter(|whole| **whole != inquiry.question);
        lines.extend(whole.map(|whole| {
            format!("Your question is a step towards this one: {}", fit_tokens(whole, room / 4))
        }));
    }
    if assignment.checklist.lines().filter(|line| line.starts_with('[')).count() > 1 {
        lines.push(assignment.checklist.clone());
    }
    lines.extend(assignment.inputs.iter().map(|input| match input.findings.as_slice() {
        [only] if !input.value.is_array() => format!("Known ({}): {}", input.name, only.claim),
        _ => format!("Known ({}): {}", input.name, input.text),
    }));
    if assignment.is_list {
        lines.push(
            "The answer is a list. Give one finding for each item, with that item alone as its answer."
                .into(),
        );
        lines.extend(assignment.items_wanted.as_ref().map(|items| format!("List only the {items}.")));
    } else if assignment.is_field && !is_guided {
        lines.push(FIELD.into());
    } else if inquiry.is_broad() && is_guided {
        lines.push("Give a finding for each different point.".into());
    }
    if assignment.min_sources > 1 && !is_guided {
        lines.push(format!("Cite {} independent sources, if there are any.", assignment.min_sources));
    }
    let tools: Vec<String> = spec.suggested_tools.iter().map(ToString::to_string).collect();
    // A lone subtask's scope is only the words of its question.
    let scopes = if is_guided || spec.boundaries.in_scope != [subject(&assignment.question)] {
        &spec.boundaries.in_scope
    } else {
        &vec![]
    };
    let lists = [
        ("Not found by earlier steps", &assignment.missing_inputs),
        ("In scope", scopes),
        ("Out of scope", &spec.boundaries.out_of_scope),
        ("You may only", &tools),
    ];
    for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("{label}: {}", items[..items.len().min(MAX_SCOPES_SHOWN)].join("; ")));
    }
    let tried = assignment.tried.iter().rev().take(MAX_TRIED_SHOWN).rev();
    lines.extend(tried.map(|query| format!("Search tried: {}", shorten(query, 200))));
    lines.extend(
        assignment
            .unknown
            .iter()
            .rev()
            .take(MAX_SCOPES_SHOWN)
            .map(|part| format!("An earlier researcher left open: {part}")),
    );
    let known = assignment.known.iter().filter(|known| !is_guided || known.requirement == inquiry.product);
    lines.extend(known.map(|known| format!("Already found: {}", known.claim)));
    fit_tokens(&lines.join("\n"), room).to_owned()
}

/// It comes last, where small models heed it.
pub(super) fn question(role: &RoleContext<'_>, inquiry: &Inquiry<'_>, room: u64) -> String {
    format!("{}Question: {}", role.guidance(room / 4), fit_tokens(&inquiry.question, room * 3 / 4))
}

//! The plan as a checklist, for people and models alike, and as a Mermaid diagram.

use inquiro_text::shorten;

use super::{Job, PlanView, Subtask, SubtaskStatus};
use crate::plan::{SubtaskSpec, template};

const MAX_LABEL_CHARS: usize = 200;
const MAX_INPUTS_SHOWN: usize = 8;

impl Job {
    pub fn checklist(&self) -> String {
        self.checklist_of(|subtask| {
            Some((self.question(subtask.position), subtask.answer().map(str::to_owned)))
        })
    }

    pub(super) fn checklist_for_planner(&self) -> String {
        self.checklist_of(|subtask| {
            Some((self.question_for_planner(subtask)?, self.answer_for_planner(subtask)))
        })
    }

    /// `shown` gives the question and the answer of each subtask that is to be listed.
    fn checklist_of(&self, shown: impl Fn(&Subtask) -> Option<(String, Option<String>)>) -> String {
        let listed: Vec<_> =
            self.subtasks.iter().filter_map(|subtask| Some((subtask, shown(subtask)?))).collect();
        let done = listed.iter().filter(|(subtask, _)| subtask.counts_as_done()).count();
        let mut lines = vec![format!("{done} of {} subtasks finished", listed.len())];
        for (subtask, (question, answer)) in listed {
            let item = line(&subtask.spec.id, subtask.status, &question, answer.as_deref());
            let each =
                subtask.spec.for_each.as_ref().map(|list| format!(", for each of {}", shorten(list, 100)));
            lines.push(format!("{item} (wave {}{})", subtask.wave, each.unwrap_or_default()));
            if subtask.is_unstarted() || subtask.run.wrote_script && subtask.status == SubtaskStatus::Pending
            {
                lines.extend(inner_items(&subtask.spec, 1));
            }
        }
        lines.join("\n") + "\n"
    }

    pub(super) fn checklist_for(&self, position: usize) -> String {
        let own = &self.subtasks[position];
        let as_own_sees = |other: &Subtask| match () {
            () if other.position == position => item(other, SubtaskStatus::Running, &self.question(position)),
            () if other.status == SubtaskStatus::Done
                && other.spec.produces.iter().any(|name| own.spec.consumes.contains(name)) =>
            {
                item(other, other.status, &self.question(other.position))
            }
            () => item(other, SubtaskStatus::Pending, &template::fill(&other.spec.description, |_| None)),
        };
        match self.settings.plan_view {
            PlanView::None => String::new(),
            PlanView::Short => self.short_checklist(own),
            PlanView::Full => self.peers(own).map(as_own_sees).collect::<Vec<_>>().join("\n"),
        }
    }

    /// Other parents' children come and go with timing, so a subtask is shown only its own level.
    fn peers<'a>(&'a self, own: &'a Subtask) -> impl Iterator<Item = &'a Subtask> {
        self.subtasks.iter().filter(|other| other.parent == own.parent)
    }

    /// A count, the subtask's inputs, itself and the next two. It does not grow with the plan, and it
    /// shows nothing that depends on how far the subtask's neighbours have got.
    fn short_checklist(&self, own: &Subtask) -> String {
        let position = own.position;
        let number = self.peers(own).take_while(|other| other.position <= position).count();
        let mut lines = vec![format!("Step {number} of {}", self.peers(own).count())];
        let producers = own.spec.consumes.iter().filter_map(|name| self.product(name)).take(MAX_INPUTS_SHOWN);
        lines.extend(producers.map(|(done, _)| item(done, done.status, &self.question(done.position))));
        lines.push(item(own, SubtaskStatus::Running, &self.question(position)));
        let next = self.peers(own).skip(number).filter(|next| next.iteration == own.iteration).take(2);
        lines.extend(next.map(|next| {
            item(next, SubtaskStatus::Pending, &template::fill(&next.spec.description, |_| None))
        }));
        lines.join("\n")
    }

    pub fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        for subtask in &self.subtasks {
            let Subtask { position, spec, status, .. } = subtask;
            let label = mermaid_text(&format!("{}: {}", spec.id, self.question(*position)));
            lines.push(format!("  s{position}[\"{label}\"]:::{status}"));
        }
        for Subtask { position, spec, .. } in &self.subtasks {
            let mut earlier: Vec<usize> = self.graph.waits_for(*position).collect();
            earlier.sort_unstable();
            for from in earlier {
                let produced = self.subtasks[from].spec.produces.iter();
                let names: Vec<&str> =
                    produced.filter(|name| spec.consumes.contains(name)).map(String::as_str).collect();
                lines.push(match names.as_slice() {
                    [] => format!("  s{from} -.-> s{position}"),
                    names => format!("  s{from} -->|\"{}\"| s{position}", mermaid_text(&names.join(", "))),
                });
            }
        }
        let colours = [("done", "#d3f0d8"), ("running", "#d6e6ff"), ("unanswered,failed,skipped", "#fbdcd9")];
        lines.extend(colours.map(|(statuses, fill)| format!("  classDef {statuses} fill:{fill},color:#111")));
        lines.join("\n") + "\n"
    }
}

/// What a person approves beyond the description: a script, or a group's own plan.
fn inner_items(spec: &SubtaskSpec, depth: usize) -> Vec<String> {
    let indent = "    ".repeat(depth);
    let mut lines: Vec<String> = spec
        .script
        .iter()
        .flat_map(|script| script.lines())
        .map(|line| format!("{indent}| {line}"))
        .collect();
    for inner in &spec.subtasks {
        lines.push(format!("{indent}[ ] {}: {}", inner.id, shorten(&inner.description, MAX_LABEL_CHARS)));
        lines.extend(inner_items(inner, depth + 1));
    }
    lines
}

fn item(subtask: &Subtask, status: SubtaskStatus, question: &str) -> String {
    line(&subtask.spec.id, status, question, subtask.answer())
}

fn line(id: &str, status: SubtaskStatus, question: &str, answer: Option<&str>) -> String {
    let text = format!("{id}: {}", shorten(question, MAX_LABEL_CHARS));
    match status {
        SubtaskStatus::Pending => format!("[ ] {text}"),
        SubtaskStatus::Running => format!("[~] {text}"),
        SubtaskStatus::Done => {
            format!("[x] {text} -> {}", shorten(answer.unwrap_or_default(), MAX_LABEL_CHARS))
        }
        SubtaskStatus::Unanswered | SubtaskStatus::Failed | SubtaskStatus::Skipped => {
            format!("[!] {text} ({status})")
        }
    }
}

/// Anything that Mermaid or HTML could read as syntax becomes an entity.
fn mermaid_text(text: &str) -> String {
    let encode = |c: char| match c {
        _ if c.is_alphanumeric() || " _,.?:'-…".contains(c) => c.to_string(),
        _ => format!("#{};", c as u32),
    };
    shorten(text, 80).chars().map(encode).collect()
}

//! The plan as a checklist, for people and models alike, and as a Mermaid diagram.

use super::{Job, Subtask, SubtaskStatus};
use crate::plan::template;
use crate::text::shorten;

const MAX_LABEL_CHARS: usize = 200;
const MAX_INPUTS_SHOWN: usize = 8;

impl Job {
    pub fn checklist(&self) -> String {
        let mut lines =
            vec![format!("{} of {} subtasks finished", self.state.subtasks_done, self.subtasks.len())];
        for subtask in &self.subtasks {
            let item = item(subtask, subtask.status, &self.question(subtask.position));
            lines.push(format!("{item} (wave {})", subtask.wave));
        }
        lines.join("\n") + "\n"
    }

    /// A count, the subtask's inputs, itself and the next two. It does not grow with the plan, and it
    /// shows nothing that depends on how far the subtask's neighbours have got.
    pub(super) fn short_checklist(&self, position: usize) -> String {
        let own = &self.subtasks[position];
        let mut lines = vec![format!("Step {} of {}", position + 1, self.subtasks.len())];
        let producers = own.spec.consumes.iter().filter_map(|name| self.product(name)).take(MAX_INPUTS_SHOWN);
        lines.extend(producers.map(|(done, _)| item(done, done.status, &self.question(done.position))));
        lines.push(item(own, SubtaskStatus::Running, &self.question(position)));
        let next =
            self.subtasks[position + 1..].iter().filter(|next| next.iteration == own.iteration).take(2);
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

fn item(subtask: &Subtask, status: SubtaskStatus, question: &str) -> String {
    let text = format!("{}: {}", subtask.spec.id, shorten(question, MAX_LABEL_CHARS));
    match status {
        SubtaskStatus::Pending => format!("[ ] {text}"),
        SubtaskStatus::Running => format!("[~] {text}"),
        SubtaskStatus::Done => {
            format!("[x] {text} -> {}", shorten(subtask.answer().unwrap_or_default(), MAX_LABEL_CHARS))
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

//! The report as Markdown. Questions, titles, quotes and a model's words all stay text in it.

mod appendix;
mod body;
mod sources;

use inquiro_evidence::Notice;

use crate::escape::escape;
use crate::numbering::Numbering;
use crate::phrases::Phrases;
use crate::{Chart, Confidence, Draft, JobSummary, Table};

pub(crate) const MAX_HEADING_CHARS: usize = 200;
/// These follow a sentence that is reasoned, and no source's fact.
pub(crate) const INFERRED: char = '†';
pub(crate) const JUDGED: char = '‡';

/// Names the fence that holds a table's charts.
pub(crate) const CHARTS: &str = "chart";

/// A report while it is being rendered.
pub(crate) struct Page<'a> {
    draft: &'a Draft,
    phrases: &'static Phrases,
    blocks: Vec<String>,
    /// The caveats that the section has given, each of which it gives once.
    caveats: Vec<Notice>,
    /// How many the last numbered list has had.
    steps: usize,
    pub numbering: Numbering,
    pub tables: Vec<Table>,
    pub charts: Vec<Chart>,
    /// Those of the body that are not the draft's.
    pub added_words: usize,
}

impl<'a> Page<'a> {
    pub fn new(draft: &'a Draft, phrases: &'static Phrases) -> Self {
        let (blocks, caveats, steps, numbering, tables, charts, added_words) = Default::default();
        Self { draft, phrases, blocks, caveats, steps, numbering, tables, charts, added_words }
    }

    /// Adds what follows the body, and gives the whole.
    pub fn finish(
        &mut self,
        title: &str,
        job: &JobSummary,
        confidence: Confidence,
        reason: &Notice,
    ) -> String {
        self.add_conflicts(job);
        self.add_gaps(job);
        self.add_misses(job);
        self.add_list("notes", job.notes.iter().map(|note| escape(&note.message)).collect());
        self.add_calculations();
        self.add_sources();
        self.add_list("unread", job.unread.iter().map(|page| escape(&page.message)).collect());
        let footer = self.footer(job, confidence, reason);
        format!("# {}\n\n{}\n\n---\n\n{footer}\n", escape(title), self.blocks.join("\n\n"))
    }

    fn add_heading(&mut self, phrase: &str) {
        self.blocks.push(format!("## {}", self.phrases.get(phrase)));
    }

    fn add_list(&mut self, heading: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.add_heading(heading);
            self.blocks.push(bullets(items));
        }
    }
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("- {item}"))).join("\n")
}

/// Each is a link, by a definition under the list of sources. With no space, two would be read as one.
fn marks(ids: &[usize]) -> String {
    ids.iter().map(|id| format!(" [{id}]")).collect()
}

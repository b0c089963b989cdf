//! A table's row as a unit of evidence.

use std::sync::LazyLock;

use inquiro_text::{pattern, terms};
use regex::Regex;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub caption: String,
    /// Each value under its column's name, which may be empty.
    pub cells: Vec<(String, String)>,
}

impl Row {
    /// Stands between a row's label and those that it is indented under.
    pub const GROUP_MARK: &str = " › ";

    /// The terms by which a question names a row: not those of its group, of a note's mark or of an abbreviation.
    pub fn label_terms(label: &str) -> Vec<String> {
        static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\([^()]*\)"));
        terms(
            &ASIDE
                .replace_all(label.rsplit(Self::GROUP_MARK).next().unwrap_or_default(), " ")
                .replace('%', " percent "),
        )
    }

    /// The row as a line that can stand alone.
    pub fn text(&self) -> String {
        let cell = |(name, value): &(String, String)| match name.as_str() {
            "" => value.clone(),
            name => format!("{name}: {value}"),
        };
        let cells = self.cells.iter().map(cell).collect::<Vec<_>>().join("; ");
        if self.caption.is_empty() { cells } else { format!("{} — {cells}", self.caption) }
    }
}

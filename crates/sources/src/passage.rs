//! Passages, which are ranked, and their sentences, which are quoted.

use std::ops::{Range, RangeInclusive};

use inquiro_evidence::{Row, Source, Span};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub source: Source,
    pub section: String,
    /// Every sentence starts on it. The last may end on the next.
    pub page: Option<u32>,
    /// Where `text` starts in the source, in code points.
    pub start: usize,
    pub text: String,
    pub sentences: Vec<Sentence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// In the passage's text.
    pub bytes: Range<usize>,
    pub kind: Kind,
    pub starts_block: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Prose,
    ListItem,
    TableHead,
    TableRow,
    Code,
}

impl Kind {
    pub fn is_quotable(self) -> bool {
        !matches!(self, Self::TableHead | Self::Code)
    }
}

impl Passage {
    pub fn sentence(&self, index: usize) -> &str {
        &self.text[self.sentences[index].bytes.clone()]
    }

    /// The span that covers these sentences. Code cuts it, so it is always verbatim.
    pub fn span(&self, sentences: RangeInclusive<usize>) -> Span {
        let bytes =
            self.sentences[*sentences.start()].bytes.start..self.sentences[*sentences.end()].bytes.end;
        let start = self.start + self.text[..bytes.start].chars().count();
        let quote = self.text[bytes].to_owned();
        let (source, section) = (self.source.clone(), self.section.clone());
        let row =
            self.sentences[*sentences.start()].row.clone().filter(|_| sentences.start() == sentences.end());
        Span { source, section, page: self.page, start, end: start + quote.chars().count(), quote, row }
    }

    /// Its text, with the caption and the names of the columns if it holds rows of a table.
    pub fn with_table_context(&self) -> String {
        let row = self.sentences.iter().find_map(|sentence| sentence.row.as_ref());
        let context = row
            .iter()
            .flat_map(|row| [&row.caption].into_iter().chain(row.cells.iter().map(|(name, _)| name)));
        context.chain([&self.text]).map(String::as_str).collect::<Vec<_>>().join("; ")
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.start == other.start && self.source.hash == other.source.hash
    }
}

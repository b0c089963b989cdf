//! Passages, which are ranked, and their sentences, which are quoted.

use std::ops::{Range, RangeInclusive};

use inquiro_evidence::{Row, Source, Span};
use inquiro_text::Language;
use inquiro_text::question::Period;
use serde::{Deserialize, Serialize};

/// Of a document that is not about what the question names, where others are.
pub(crate) const OTHER_SUBJECT: f64 = 0.25;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub source: Source,
    pub section: String,
    /// The code point and the page at which `section` stands word for word, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub section_at: Option<(usize, Option<u32>)>,
    /// The headings above that of its section, from the top.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<String>,
    #[serde(default, skip_serializing_if = "Language::is_english")]
    pub language: Language,
    /// Set by a search of a collection for a question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit: Option<Fit>,
    /// Every sentence starts on it. The last may end on the next.
    pub page: Option<u32>,
    /// Where `text` starts in the source, in code points.
    pub start: usize,
    pub text: String,
    pub sentences: Vec<Sentence>,
}

/// How a passage and its document meet a question, apart from the passage's words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    /// What its score was multiplied by: 1 where every constraint is met.
    pub weight: f64,
    /// What closeness of meaning added, as a share of the best score.
    pub meaning: f64,
    /// The names in the question that the document is about.
    pub about: Vec<String>,
    /// One of those names is an organisation, which opens the titles of its documents.
    pub is_owned: bool,
    /// The word by which the question names its file.
    pub file: Option<String>,
    /// The one that the document covers.
    pub period: Period,
}

impl Fit {
    /// Its weight beside those from other collections, of which one may have what the question names.
    pub(crate) fn weight_among(&self, others: &[Self]) -> f64 {
        let named = |fit: &Self| (fit.file.is_some(), fit.about.len());
        let is_outdone = others.iter().any(|other| named(other) > named(self));
        if is_outdone { self.weight.min(OTHER_SUBJECT) } else { self.weight }
    }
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

    /// Those that it stands under, from the top.
    pub fn headings(&self) -> String {
        let all = self.parents.iter().chain([&self.section]).filter(|heading| !heading.is_empty());
        all.map(String::as_str).collect::<Vec<_>>().join(Row::GROUP_MARK)
    }

    /// All the words that a phrase may be found in.
    pub fn with_title(&self) -> String {
        format!("{} {} {}", self.source.title, self.section, self.text)
    }

    /// That of its table. Empty if it is no part of one.
    pub fn caption(&self) -> &str {
        self.sentences.iter().find_map(|own| Some(own.row.as_ref()?.caption.as_str())).unwrap_or_default()
    }

    /// As the encoders read it. It ends with the passage's own text.
    pub fn with_context(&self) -> String {
        format!("{}. {}", self.span(0..=0).context(), self.text)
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

    pub fn heading_span(&self) -> Option<Span> {
        let ((start, page), quote) = (self.section_at?, self.section.clone());
        let (source, section) = (self.source.clone(), quote.clone());
        Some(Span { source, section, page, start, end: start + quote.chars().count(), quote, row: None })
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

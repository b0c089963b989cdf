//! What a tool gives. It becomes text only once it is known how much room there is.

use inquiro_evidence::Source;
use inquiro_sources::part::Phrases;
use inquiro_sources::passage::Passage;
use inquiro_sources::web::Hit;
use inquiro_text::estimate_tokens;

/// Of a line that names a source, or numbers a sentence.
const LINE_TOKENS: u64 = 40;
const NUMBER_TOKENS: u64 = 6;

#[derive(Clone, Default)]
pub(super) struct Output {
    /// It comes first.
    pub text: String,
    pub documents: Vec<Source>,
    pub passages: Vec<Passage>,
    pub order: Order,
    pub links: Vec<Hit>,
    pub is_error: bool,
}

#[derive(Clone, Default)]
pub(super) enum Order {
    #[default]
    BestFirst,
    /// That of the source, which may go on after them.
    AsWritten { has_more: bool },
    /// The same, where only the sentences around a match are wanted.
    Matches { phrases: Phrases, has_more: bool },
    /// Such sentences from many sources, the newest first.
    Mentions(Phrases),
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }

    /// If it were shown whole.
    pub fn tokens(&self) -> u64 {
        let lines = (self.documents.len() + self.links.len() + 1) as u64 * LINE_TOKENS;
        estimate_tokens(&self.text) + lines + self.passages.iter().map(tokens_of).sum::<u64>()
    }
}

/// At most, with its rows written out.
pub(super) fn tokens_of(passage: &Passage) -> u64 {
    let of_sentence = |at: usize| match &passage.sentences[at].row {
        Some(row) => estimate_tokens(&row.text()),
        None => estimate_tokens(passage.sentence(at)),
    };
    let name = estimate_tokens(&passage.source.title) + estimate_tokens(&passage.section) + LINE_TOKENS;
    name + (0..passage.sentences.len()).map(|at| of_sentence(at) + NUMBER_TOKENS).sum::<u64>()
}

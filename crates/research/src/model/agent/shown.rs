//! What a researcher has been shown: sources by id, and sentences by number. It selects; code cuts the quote.

use std::collections::{HashMap, HashSet};

use inquiro_evidence::{Source, Span};
use inquiro_sources::passage::{Kind, Passage};
use inquiro_sources::web::Hit;
use inquiro_text::term_set;

/// A link has an id too, so that a model never supplies an address.
#[derive(Clone, PartialEq)]
pub(super) enum Place {
    Stored(Source),
    Link(Hit),
}

#[derive(Default)]
pub(super) struct Shown {
    places: Vec<Place>,
    pub passages: Vec<Passage>,
    /// For each number from 1: the passage, and the sentence within it.
    sentences: Vec<(usize, usize)>,
    /// The number of each passage's first sentence, by its source and start.
    first_numbers: HashMap<(String, usize), usize>,
    /// The numbers that stand in the present transcript.
    in_view: HashSet<usize>,
}

impl Shown {
    pub fn id_of(&mut self, place: Place) -> String {
        let is_same = |known: &Place| match (known, &place) {
            (Place::Stored(known), Place::Stored(own)) => known.hash == own.hash,
            (Place::Link(known), Place::Link(own)) => known.url == own.url,
            _ => false,
        };
        let at = self.places.iter().position(is_same).unwrap_or(self.places.len());
        self.places.extend((at == self.places.len()).then_some(place));
        format!("D{}", at + 1)
    }

    /// By its id, or by the name of its file. The error is for the model.
    pub fn place(&self, id: &str) -> Result<&Place, String> {
        let number = id.trim().trim_start_matches(['D', 'd']).trim_end_matches([':', ',']).parse::<usize>();
        let by_id = number.ok().and_then(|number| self.places.get(number.checked_sub(1)?));
        let is_file =
            |place: &&Place| matches!(place, Place::Stored(own) if own.document_id.as_deref() == Some(id));
        by_id
            .or(self.places.iter().find(is_file))
            .ok_or("No source has that id. Use one that was shown, such as D1.".into())
    }

    /// The number of its first sentence. It keeps its numbers however often it is shown.
    pub fn number(&mut self, passage: &Passage) -> usize {
        *self.first_numbers.entry((passage.source.hash.clone(), passage.start)).or_insert_with(|| {
            let first = self.sentences.len() + 1;
            self.sentences.extend((0..passage.sentences.len()).map(|index| (self.passages.len(), index)));
            self.passages.push(passage.clone());
            first
        })
    }

    pub fn is_in_view(&self, passage: &Passage) -> bool {
        self.first_numbers.get(&(passage.source.hash.clone(), passage.start)).is_some_and(|first| {
            let mut sentences = (*first..).zip(&passage.sentences);
            sentences.all(|(number, own)| own.kind == Kind::TableHead || self.in_view.contains(&number))
        })
    }

    pub fn put_in_view(&mut self, number: usize) {
        self.in_view.insert(number);
    }

    /// For a new transcript. The numbers stay good.
    pub fn clear_view(&mut self) {
        self.in_view.clear();
    }

    /// What has been shown of the sources of `spans`.
    pub fn text_around(&self, spans: &[Span]) -> String {
        let is_cited = |passage: &&Passage| spans.iter().any(|span| span.source.hash == passage.source.hash);
        self.passages
            .iter()
            .filter(is_cited)
            .map(|own| format!("{}\n{}\n", own.headings(), own.text))
            .collect()
    }

    /// The heading over `spans` that states `answer`, where none of them does.
    pub fn heading_with(&self, answer: &str, spans: &[Span]) -> Option<Span> {
        let terms = term_set(answer);
        let states_it = |span: &Span| terms.is_subset(&term_set(&span.as_read()));
        let is_cited = |passage: &&Passage| {
            let chars = passage.start..passage.start + passage.text.chars().count();
            spans.iter().any(|span| span.source.hash == passage.source.hash && chars.contains(&span.start))
        };
        if spans.iter().any(states_it) {
            return None;
        }
        self.passages.iter().filter(is_cited).filter_map(Passage::heading_span).find(states_it)
    }

    pub fn prose(&self) -> impl Iterator<Item = Span> {
        let prose = self
            .sentences
            .iter()
            .filter(|(passage, index)| self.passages[*passage].sentences[*index].row.is_none());
        prose.map(|(passage, index)| self.passages[*passage].span(*index..=*index))
    }

    /// One span for each run of neighbouring sentences. None if any number names no sentence.
    pub fn spans(&self, numbers: &[i64]) -> Option<Vec<Span>> {
        let place =
            |number: &i64| self.sentences.get(usize::try_from(*number).ok()?.checked_sub(1)?).copied();
        let mut places: Vec<(usize, usize)> = numbers.iter().map(place).collect::<Option<_>>()?;
        places.sort_unstable();
        places.dedup();
        let is_prose =
            |(passage, index): &(usize, usize)| self.passages[*passage].sentences[*index].row.is_none();
        let runs = places.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1 && is_prose(a) && is_prose(b));
        Some(runs.map(|run| self.passages[run[0].0].span(run[0].1..=run[run.len() - 1].1)).collect())
    }
}

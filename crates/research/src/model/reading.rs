//! Passages as a model sees them: sources by letter and sentences by number. It selects; code cuts the quote.

use inquiro_evidence::{Source, Span};
use inquiro_sources::passage::{Kind, Passage};
use inquiro_text::estimate_tokens;

#[derive(Default)]
pub(super) struct Reading<'a> {
    pub text: String,
    /// How many are shown to their end.
    pub whole_passages: usize,
    shown: Vec<&'a Passage>,
    /// For each number from 1: the passage, and the sentence within it.
    sentences: Vec<(usize, usize)>,
}

impl<'a> Reading<'a> {
    /// As many whole sentences as fit in `room` tokens, best passage first.
    pub fn of(passages: &'a [Passage], room: u64) -> Self {
        let mut reading = Self::default();
        let mut used = 0;
        for (letter, passage) in ('A'..='Z').zip(passages) {
            let mut header = format!("Source {letter}: {}\n", passage.span(0..=0).context());
            // Each row is shown with its header, which needs no line of its own.
            for index in
                (0..passage.sentences.len()).filter(|at| passage.sentences[*at].kind != Kind::TableHead)
            {
                let is_first = !header.is_empty();
                let number = reading.sentences.len() + 1;
                let line = format!(
                    "{}[{number}] {}\n",
                    std::mem::take(&mut header),
                    passage.span(index..=index).as_read()
                );
                used += estimate_tokens(&line);
                if used > room {
                    return reading;
                }
                reading.shown.extend(is_first.then_some(passage));
                reading.sentences.push((reading.shown.len() - 1, index));
                reading.text += &line;
            }
            reading.whole_passages += 1;
        }
        reading
    }

    pub fn source(&self, letter: &str) -> Option<&'a Source> {
        let letter = letter.trim().trim_start_matches("Source ").chars().next()?.to_ascii_uppercase();
        ('A'..='Z').zip(&self.shown).find(|(own, _)| *own == letter).map(|(_, passage)| &passage.source)
    }

    pub fn all_spans(&self) -> impl Iterator<Item = Span> {
        self.sentences.iter().map(|(passage, index)| self.shown[*passage].span(*index..=*index))
    }

    /// One span for each run of neighbouring sentences. None if any number names no sentence.
    pub fn spans(&self, numbers: &[i64]) -> Option<Vec<Span>> {
        let place =
            |number: &i64| self.sentences.get(usize::try_from(*number).ok()?.checked_sub(1)?).copied();
        let mut places: Vec<(usize, usize)> = numbers.iter().map(place).collect::<Option<_>>()?;
        places.sort_unstable();
        places.dedup();
        let is_prose =
            |(passage, index): &(usize, usize)| self.shown[*passage].sentences[*index].row.is_none();
        let runs = places.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1 && is_prose(a) && is_prose(b));
        Some(runs.map(|run| self.shown[run[0].0].span(run[0].1..=run[run.len() - 1].1)).collect())
    }
}

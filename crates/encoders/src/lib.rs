//! Runs small English encoders on the CPU: one embeds passages, one ranks them, and one marks the answer in a passage.
//!
//! Internal to inquiro, with no stable API.
//! Each blocks for tens of milliseconds a passage, so callers keep them off the async threads.

mod embedder;
mod layers;
mod model;
mod transformer;
mod weights;

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use embedder::Embedder;
use layers::Linear;
pub use model::{EMBEDDER, Model, READER, RERANKER};
use transformer::Transformer;

const MAX_TOKENS: usize = 384;
const MAX_ANSWER_TOKENS: usize = 20;

pub type EncoderError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Marked {
    /// In the passage.
    pub bytes: Range<usize>,
    /// By how much the reader prefers it to there being no answer. Below 0 it prefers none.
    pub margin: f32,
}

pub struct Encoders {
    reranker: Transformer,
    pooler: Linear,
    classifier: Linear,
    reader: Transformer,
    boundaries: Linear,
}

impl Encoders {
    /// `folder` holds each model under its name on Hugging Face.
    pub fn load(folder: &Path) -> Result<Self, EncoderError> {
        let (reranker, weights) = Transformer::load(&RERANKER.folder(folder), MAX_TOKENS)?;
        let pooler = Linear::load(&weights, "bert.pooler.dense", reranker.width, reranker.width)?;
        let classifier = Linear::load(&weights, "classifier", reranker.width, 1)?;
        let (reader, weights) = Transformer::load(&READER.folder(folder), MAX_TOKENS)?;
        let boundaries = Linear::load(&weights, "qa_outputs", reader.width, 2)?;
        Ok(Self { reranker, pooler, classifier, reader, boundaries })
    }

    /// From about -11 for a passage that has nothing to do with the question, to about 11 for one that answers it.
    pub fn relevance(&self, question: &str, passage: &str) -> Result<f32, EncoderError> {
        let (_, states) = self.reranker.encode((question, passage).into(), 1)?;
        let pooled: Vec<f32> = self.pooler.apply(&states)?.into_iter().map(f32::tanh).collect();
        Ok(self.classifier.apply(&pooled)?[0])
    }

    /// The likeliest answer in `passage`. None only if it has no words.
    pub fn mark(&self, question: &str, passage: &str) -> Result<Option<Marked>, EncoderError> {
        let (tokens, states) = self.reader.encode((question, passage).into(), usize::MAX)?;
        let logits = self.boundaries.apply(&states)?;
        let (logits, _) = logits.as_chunks::<2>();
        let sequences = tokens.get_sequence_ids();
        let inside: Vec<usize> = (0..logits.len()).filter(|at| sequences[*at] == Some(1)).collect();
        let spans = inside
            .iter()
            .enumerate()
            .flat_map(|(n, start)| inside[n..].iter().take(MAX_ANSWER_TOKENS).map(|end| (*start, *end)));
        let score = |(start, end): (usize, usize)| logits[start][0] + logits[end][1];
        let best = spans.max_by(|a, b| score(*a).total_cmp(&score(*b)));
        let offsets = tokens.get_offsets();
        Ok(best.map(|(start, end)| Marked {
            bytes: offsets[start].0..offsets[end].1,
            margin: score((start, end)) - score((0, 0)),
        }))
    }
}

//! Turns a text into a vector that lies near those of texts with a like meaning.

use std::path::Path;

use crate::EncoderError;
use crate::model::EMBEDDER;
use crate::transformer::Transformer;

/// A passage's start says what it is about, and the time grows faster than the length.
const MAX_TOKENS: usize = 128;

pub struct Embedder(Transformer);

impl Embedder {
    pub fn load(models: &Path) -> Result<Self, EncoderError> {
        Ok(Self(Transformer::load(&EMBEDDER.folder(models), MAX_TOKENS)?.0))
    }

    pub fn width(&self) -> usize {
        self.0.width
    }

    /// Of length 1: the mean of its tokens' states.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, EncoderError> {
        let (_, states) = self.0.encode(text.into(), usize::MAX)?;
        let mut sum = vec![0.0; self.width()];
        for state in states.chunks(self.width()) {
            sum.iter_mut().zip(state).for_each(|(sum, own)| *sum += own);
        }
        let length = sum.iter().map(|own| own * own).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Ok(sum.into_iter().map(|own| own / length).collect())
    }
}

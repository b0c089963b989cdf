//! The encoder that BERT and RoBERTa share. Whole runtimes have it too, but take minutes to build.

use std::path::Path;

use serde::Deserialize;
use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

use crate::EncoderError;
use crate::layers::{LayerNorm, Linear, attend, gelu};
use crate::weights::Weights;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

pub(crate) struct Transformer {
    pub width: usize,
    tokenizer: Tokenizer,
    is_roberta: bool,
    words: Vec<f32>,
    positions: Vec<f32>,
    segments: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Transformer {
    /// Also returns the weights, for the head that goes on top.
    pub fn load(folder: &Path, max_tokens: usize) -> Result<(Self, Weights), EncoderError> {
        let read = |name: &str| {
            std::fs::read(folder.join(name))
                .map_err(|error| format!("{}: {error}", folder.join(name).display()))
        };
        let config: Config = serde_json::from_slice(&read("config.json")?)?;
        let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?)?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length: max_tokens, ..Default::default() }))?;
        let (weights, width) = (Weights::new(read("model.safetensors")?)?, config.hidden_size);
        // A model that was published with no head has no prefix on its names.
        let is_bare = weights.has("embeddings.LayerNorm.weight");
        let body = if is_bare { String::new() } else { format!("{}.", config.model_type) };
        let table = |rows, name: &str| {
            weights.get(&format!("{body}embeddings.{name}_embeddings.weight"), &[rows, width])
        };
        let layer = |n| Layer::load(&config, &weights, &format!("{body}encoder.layer.{n}"));
        let transformer = Self {
            width,
            tokenizer,
            is_roberta: config.model_type == "roberta",
            words: table(config.vocab_size, "word")?,
            positions: table(config.max_position_embeddings, "position")?,
            segments: table(config.type_vocab_size, "token_type")?,
            norm: LayerNorm::load(
                &weights,
                &format!("{body}embeddings.LayerNorm"),
                width,
                config.layer_norm_eps,
            )?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_, _>>()?,
        };
        Ok((transformer, weights))
    }

    /// The tokens, and a row of state for each of the first `rows`. One input at a time needs no padding.
    pub fn encode(&self, input: EncodeInput, rows: usize) -> Result<(Encoding, Vec<f32>), EncoderError> {
        let tokens = self.tokenizer.encode(input, true)?;
        let (mut words, mut places) = (Vec::new(), Vec::new());
        for (at, (word, segment)) in tokens.get_ids().iter().zip(tokens.get_type_ids()).enumerate() {
            // RoBERTa has one segment, and numbers its positions after the padding token.
            let (position, segment) = if self.is_roberta { (at + 2, 0) } else { (at, *segment as usize) };
            words.extend(self.row(&self.words, *word as usize)?);
            let (position, segment) =
                (self.row(&self.positions, position)?, self.row(&self.segments, segment)?);
            places.extend(position.iter().zip(segment).map(|(position, segment)| position + segment));
        }
        let (mut states, kept) = (self.norm.apply(words, &places), rows.min(tokens.len()) * self.width);
        for (number, layer) in (1..).zip(&self.layers) {
            states = layer.apply(&states, if number == self.layers.len() { kept } else { states.len() })?;
        }
        states.truncate(kept);
        Ok((tokens, states))
    }

    fn row<'a>(&self, table: &'a [f32], row: usize) -> Result<&'a [f32], EncoderError> {
        Ok(table.chunks(self.width).nth(row).ok_or("the tokenizer does not fit the model")?)
    }
}

struct Layer {
    width: usize,
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    output_norm: LayerNorm,
}

impl Layer {
    fn load(config: &Config, weights: &Weights, layer: &str) -> Result<Self, EncoderError> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let linear =
            |name, inputs, outputs| Linear::load(weights, &format!("{layer}.{name}"), inputs, outputs);
        let norm = |name| LayerNorm::load(weights, &format!("{layer}.{name}"), width, config.layer_norm_eps);
        Ok(Self {
            width,
            heads: config.num_attention_heads.min(width).max(1),
            query: linear("attention.self.query", width, width)?,
            key: linear("attention.self.key", width, width)?,
            value: linear("attention.self.value", width, width)?,
            attended: linear("attention.output.dense", width, width)?,
            attended_norm: norm("attention.output.LayerNorm")?,
            widen: linear("intermediate.dense", width, inner)?,
            narrow: linear("output.dense", inner, width)?,
            output_norm: norm("output.LayerNorm")?,
        })
    }

    /// Gives only the first `kept` numbers, whose rows attend to all.
    fn apply(&self, all: &[f32], kept: usize) -> Result<Vec<f32>, EncoderError> {
        let states = &all[..kept];
        let (queries, keys, values) =
            (self.query.apply(states)?, self.key.apply(all)?, self.value.apply(all)?);
        let mixed = attend([&queries, &keys, &values], self.width, self.heads)?;
        let states = self.attended_norm.apply(self.attended.apply(&mixed)?, states);
        Ok(self.output_norm.apply(self.narrow.apply(&gelu(self.widen.apply(&states)?))?, &states))
    }
}

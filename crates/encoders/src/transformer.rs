//! The encoder that BERT and RoBERTa share. candle-transformers has it too, but takes minutes to build.

use std::path::Path;

use candle_core::{DType, Device, Module, Tensor};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm};
use serde::Deserialize;
use tokenizers::{Encoding, Tokenizer, TruncationParams};

use super::EncoderError;

const MAX_TOKENS: usize = 384;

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
    layer_norm_eps: f64,
}

pub(super) struct Transformer {
    pub width: usize,
    tokenizer: Tokenizer,
    is_roberta: bool,
    words: Embedding,
    positions: Embedding,
    segments: Embedding,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Transformer {
    /// Also returns the weights, for the head that goes on top.
    pub fn load(folder: &Path) -> Result<(Self, VarBuilder<'static>), EncoderError> {
        let read = |name: &str| {
            std::fs::read(folder.join(name))
                .map_err(|error| format!("{}: {error}", folder.join(name).display()))
        };
        let config: Config = serde_json::from_slice(&read("config.json")?)?;
        let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?)?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length: MAX_TOKENS, ..Default::default() }))?;
        let weights =
            VarBuilder::from_buffered_safetensors(read("model.safetensors")?, DType::F32, &Device::Cpu)?;
        let (width, body) = (config.hidden_size, weights.pp(&config.model_type));
        let table =
            |rows, name: &str| embedding(rows, width, body.pp(format!("embeddings.{name}_embeddings")));
        let layer = |n| Layer::load(&config, body.pp(format!("encoder.layer.{n}")));
        let transformer = Self {
            width,
            tokenizer,
            is_roberta: config.model_type == "roberta",
            words: table(config.vocab_size, "word")?,
            positions: table(config.max_position_embeddings, "position")?,
            segments: table(config.type_vocab_size, "token_type")?,
            norm: layer_norm(width, config.layer_norm_eps, body.pp("embeddings.LayerNorm"))?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_, _>>()?,
        };
        Ok((transformer, weights))
    }

    /// The tokens of the pair, and a row of state for each of the first `rows`. One pair at a time needs no padding.
    pub fn encode(&self, first: &str, second: &str, rows: usize) -> Result<(Encoding, Tensor), EncoderError> {
        let tokens = self.tokenizer.encode((first, second), true)?;
        let count = tokens.len() as u32;
        // RoBERTa has one segment, and numbers its positions after the padding token.
        let (first_position, segments) =
            if self.is_roberta { (2, vec![0; tokens.len()]) } else { (0, tokens.get_type_ids().to_vec()) };
        let words = self.words.forward(&Tensor::new(tokens.get_ids(), &Device::Cpu)?)?;
        let positions =
            self.positions.forward(&Tensor::arange(first_position, first_position + count, &Device::Cpu)?)?;
        let segments = self.segments.forward(&Tensor::new(segments, &Device::Cpu)?)?;
        let embedded = self.norm.forward(&(words + positions + segments)?)?;
        let mut states = embedded;
        for (number, layer) in (1..).zip(&self.layers) {
            states = layer.forward(&states, if number == self.layers.len() { rows } else { usize::MAX })?;
        }
        Ok((tokens, states))
    }
}

struct Layer {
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
    fn load(config: &Config, weights: VarBuilder) -> candle_core::Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let square = |name| linear(width, width, weights.pp(name));
        let norm = |name| layer_norm(width, config.layer_norm_eps, weights.pp(name));
        Ok(Self {
            heads: config.num_attention_heads.max(1),
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            attended: square("attention.output.dense")?,
            attended_norm: norm("attention.output.LayerNorm")?,
            widen: linear(width, inner, weights.pp("intermediate.dense"))?,
            narrow: linear(inner, width, weights.pp("output.dense"))?,
            output_norm: norm("output.LayerNorm")?,
        })
    }

    /// Gives only the first `rows`, which attend to all.
    fn forward(&self, all: &Tensor, rows: usize) -> candle_core::Result<Tensor> {
        let (count, width) = all.dims2()?;
        let (states, head_width) = (all.narrow(0, 0, rows.min(count))?, width / self.heads);
        let by_head = |map: &Linear, states: &Tensor| {
            map.forward(states)?.reshape(((), self.heads, head_width))?.transpose(0, 1)?.contiguous()
        };
        let scores = (by_head(&self.query, &states)? / (head_width as f64).sqrt())?
            .matmul(&by_head(&self.key, all)?.t()?)?;
        let mixed = candle_nn::ops::softmax_last_dim(&scores)?.matmul(&by_head(&self.value, all)?)?;
        let attended = self.attended.forward(&mixed.transpose(0, 1)?.reshape(((), width))?)?;
        let states = self.attended_norm.forward(&(attended + states)?)?;
        let wide = self.widen.forward(&states)?;
        let mut activated: Vec<f32> = wide.flatten_all()?.to_vec1()?;
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for value in &mut activated {
                    *value = gelu(*value);
                }
            },
        );
        self.output_norm.forward(
            &(self.narrow.forward(&Tensor::from_vec(activated, wide.shape(), &Device::Cpu)?)? + states)?,
        )
    }
}

/// With its weights laid out input by input. As they are published, every multiplication would rearrange them.
fn linear(inputs: usize, outputs: usize, weights: VarBuilder) -> candle_core::Result<Linear> {
    let published = candle_nn::linear(inputs, outputs, weights)?;
    Ok(Linear::new(published.weight().t()?.contiguous()?.t()?, published.bias().cloned()))
}

/// With Abramowitz and Stegun's formula 7.1.28 for erf. Unlike the exact one it has no branch, so the compiler does
/// as many values at once as the processor that `pulp` finds can take.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 7] =
        [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.052308e-2, 1.0];
    let distance = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let erf = 1.0 - TERMS.iter().fold(0.0, |sum, term| sum * distance + term).powi(16).recip();
    0.5 * (x + x.abs() * erf)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_activation_agrees_with_the_exact_one() {
        let values: Vec<f32> = (-3000..3000).map(|step| step as f32 / 100.0).chain([-1e9, 1e9]).collect();
        let exact: Vec<f32> =
            Tensor::new(&values[..], &Device::Cpu).unwrap().gelu_erf().unwrap().to_vec1().unwrap();
        for (value, exact) in values.into_iter().zip(exact) {
            assert!((gelu(value) - exact).abs() < 5e-6, "{value}");
        }
    }
}

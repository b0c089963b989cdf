//! The arithmetic of an encoder, on rows of numbers that lie end to end.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use crate::EncoderError;
use crate::weights::Weights;

/// `count` rows of `width` numbers, each `stride` after the one before.
fn matrix(values: &[f32], count: usize, width: usize, stride: usize) -> Result<Matrix<'_>, EncoderError> {
    Ok(Matrix::from_slice_with_strides([count, width], values, [stride, 1])?)
}

fn multiply(output: &mut [f32], left: Matrix, right: Matrix, alpha: f32) -> Result<(), EncoderError> {
    let options = GemmOptions { alpha, ..GemmOptions::default() };
    Ok(<GemmExecutor>::new().gemm(
        output,
        GemmInputA::Unpacked(left),
        GemmInputB::Unpacked(right),
        options,
    )?)
}

pub(crate) struct Linear {
    inputs: usize,
    weight: PackedBMatrix<f32>,
    bias: Vec<f32>,
}

impl Linear {
    pub fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self, EncoderError> {
        let published = weights.get(&format!("{name}.weight"), &[outputs, inputs])?;
        let weight =
            <GemmExecutor>::new().prepack_b(matrix(&published, outputs, inputs, inputs)?.transposed());
        Ok(Self { inputs, weight, bias: weights.get(&format!("{name}.bias"), &[outputs])? })
    }

    pub fn apply(&self, rows: &[f32]) -> Result<Vec<f32>, EncoderError> {
        let count = rows.len() / self.inputs;
        let mut output = vec![0.0; count * self.bias.len()];
        let input = GemmInputA::Unpacked(matrix(rows, count, self.inputs, self.inputs)?);
        let options = GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() };
        <GemmExecutor>::new().gemm(&mut output, input, GemmInputB::Packed(&self.weight), options)?;
        Ok(output)
    }
}

pub(crate) struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(weights: &Weights, name: &str, width: usize, epsilon: f32) -> Result<Self, EncoderError> {
        let part = |part: &str| weights.get(&format!("{name}.{part}"), &[width]);
        Ok(Self { weight: part("weight")?, bias: part("bias")?, epsilon })
    }

    /// Of the sum of `rows` and `residual`.
    pub fn apply(&self, mut rows: Vec<f32>, residual: &[f32]) -> Vec<f32> {
        rows.iter_mut().zip(residual).for_each(|(own, added)| *own += added);
        for row in rows.chunks_mut(self.weight.len()) {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weight),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
        rows
    }
}

pub(crate) fn gelu(mut values: Vec<f32>) -> Vec<f32> {
    Gelu {}.map_mut(&mut values);
    values
}

/// A row for each query. `width` is that of all the heads together.
pub(crate) fn attend(
    [queries, keys, values]: [&[f32]; 3],
    width: usize,
    heads: usize,
) -> Result<Vec<f32>, EncoderError> {
    let (asking, count, head_width) = (queries.len() / width, keys.len() / width, width / heads);
    let (mut output, mut mixed) = (vec![0.0; queries.len()], vec![0.0; asking * head_width]);
    let mut scores = vec![0.0; asking * count];
    for start in (0..heads).map(|head| head * head_width) {
        let own_queries = matrix(&queries[start..], asking, head_width, width)?;
        let own_keys = matrix(&keys[start..], count, head_width, width)?;
        multiply(&mut scores, own_queries, own_keys.transposed(), (head_width as f32).sqrt().recip())?;
        for row in scores.chunks_mut(count) {
            Softmax::new_mut(row).dispatch();
        }
        let own_values = matrix(&values[start..], count, head_width, width)?;
        multiply(&mut mixed, matrix(&scores, asking, count, count)?, own_values, 1.0)?;
        for (row, part) in output.chunks_mut(width).zip(mixed.chunks(head_width)) {
            row[start..start + head_width].copy_from_slice(part);
        }
    }
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_head_attends_by_its_own_columns() {
        // The first head prefers the second row strongly, and the second head has no preference.
        let (query, keys, values) = ([30.0, 0.0], [0.0, 5.0, 1.0, -5.0], [1.0, 10.0, 3.0, 20.0]);
        assert_eq!(attend([&query, &keys, &values], 2, 2).unwrap(), [3.0, 15.0]);
    }
}

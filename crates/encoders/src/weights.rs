//! A model's published tensors.

use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use crate::EncoderError;

pub(crate) struct Weights {
    file: Vec<u8>,
    data_start: usize,
    tensors: Metadata,
}

impl Weights {
    pub fn new(file: Vec<u8>) -> Result<Self, EncoderError> {
        let (header_bytes, tensors) = SafeTensors::read_metadata(&file)?;
        Ok(Self { file, data_start: size_of::<u64>() + header_bytes, tensors })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.info(name).is_some()
    }

    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, EncoderError> {
        let tensor = self.tensors.info(name).filter(|own| own.dtype == Dtype::F32 && own.shape == shape);
        let (start, end) = tensor
            .filter(|_| !shape.contains(&0))
            .ok_or_else(|| format!("the model has no `{name}` of 32-bit numbers in the shape {shape:?}"))?
            .data_offsets;
        let (numbers, _) = self.file[self.data_start..][start..end].as_chunks();
        Ok(numbers.iter().copied().map(f32::from_le_bytes).collect())
    }
}

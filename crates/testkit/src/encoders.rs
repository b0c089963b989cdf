//! Encoders that are small enough to build in a test: they find every passage relevant, and mark one word.

use serde_json::{Map, json};

/// The file at `path` on a model hub.
pub fn encoder_file(path: &str, marked_word: &str) -> Vec<u8> {
    let json = match path.rsplit('/').next() {
        Some("config.json") => json!({
            "model_type": "bert", "vocab_size": 2, "type_vocab_size": 2, "max_position_embeddings": 512, "hidden_size": 2,
            "intermediate_size": 2, "num_attention_heads": 1, "num_hidden_layers": 0, "layer_norm_eps": 1e-5,
        }),
        Some("tokenizer.json") => json!({
            "pre_tokenizer": {"type": "Whitespace"},
            "post_processor": {"type": "BertProcessing", "sep": ["?", 0], "cls": ["?", 0]},
            "model": {"type": "WordLevel", "vocab": {"?": 0, marked_word: 1}, "unk_token": "?"},
        }),
        _ => return weights(),
    };
    json.to_string().into_bytes()
}

fn weights() -> Vec<u8> {
    let tensors: [(&str, &[usize], &[f32]); 11] = [
        ("bert.embeddings.word_embeddings.weight", &[2, 2], &[0.0, 1.0, 1.0, 0.0]),
        ("bert.embeddings.position_embeddings.weight", &[512, 2], &[0.0; 1024]),
        ("bert.embeddings.token_type_embeddings.weight", &[2, 2], &[0.0; 4]),
        ("bert.embeddings.LayerNorm.weight", &[2], &[1.0; 2]),
        ("bert.embeddings.LayerNorm.bias", &[2], &[0.0; 2]),
        ("bert.pooler.dense.weight", &[2, 2], &[0.0; 4]),
        ("bert.pooler.dense.bias", &[2], &[0.0; 2]),
        ("classifier.weight", &[1, 2], &[0.0; 2]),
        ("classifier.bias", &[1], &[9.0]),
        ("qa_outputs.weight", &[2, 2], &[3.0, 0.0, 3.0, 0.0]),
        ("qa_outputs.bias", &[2], &[0.0; 2]),
    ];
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape, values) in tensors {
        let offsets = [data.len(), data.len() + 4 * values.len()];
        header.insert(name.into(), json!({"dtype": "F32", "shape": shape, "data_offsets": offsets}));
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    let header = json!(header).to_string();
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), &data].concat()
}

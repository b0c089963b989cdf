//! Prints what the encoders in a folder make of each `[question, passage]` line on stdin, and the seconds
//! that reranking and embedding it took, for the benchmarks.

use std::path::PathBuf;
use std::time::Instant;

use inquiro_encoders::{Embedder, EncoderError, Encoders};

fn main() -> Result<(), EncoderError> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("give the folder of the models")?);
    let (encoders, embedder) = (Encoders::load(&folder)?, Embedder::load(&folder)?);
    for line in std::io::stdin().lines() {
        let (question, passage): (String, String) = serde_json::from_str(&line?)?;
        let marked = encoders.mark(&question, &passage)?.ok_or("the passage is empty")?;
        let start = Instant::now();
        let (relevance, reranked) = (encoders.relevance(&question, &passage)?, start.elapsed());
        let (vector, embedded) = (embedder.embed(&passage)?, start.elapsed() - reranked);
        let seconds = [reranked, embedded].map(|own| own.as_secs_f64());
        println!(
            "{}",
            serde_json::json!([relevance, marked.margin, passage.get(marked.bytes), vector, seconds])
        );
    }
    Ok(())
}

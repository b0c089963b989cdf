//! Prints what the encoders in a folder make of each `[question, passage]` line on stdin, and the seconds
//! that reranking it took, for the benchmarks.

use inquiro_encoders::{EncoderError, Encoders};

fn main() -> Result<(), EncoderError> {
    let encoders = Encoders::load(std::env::args().nth(1).ok_or("give the folder of the models")?.as_ref())?;
    for line in std::io::stdin().lines() {
        let (question, passage): (String, String) = serde_json::from_str(&line?)?;
        let marked = encoders.mark(&question, &passage)?.ok_or("the passage is empty")?;
        let start = std::time::Instant::now();
        let relevance = encoders.relevance(&question, &passage)?;
        let seconds = start.elapsed().as_secs_f64();
        println!("{}", serde_json::json!([relevance, marked.margin, passage.get(marked.bytes), seconds]));
    }
    Ok(())
}

//! Prints what the encoders in a folder make of each `[question, passage]` line on stdin, for `bench/encoders.py`.

use inquiro_models::encoders::{EncoderError, Encoders};

fn main() -> Result<(), EncoderError> {
    let encoders = Encoders::load(std::env::args().nth(1).ok_or("give the folder of the models")?.as_ref())?;
    for line in std::io::stdin().lines() {
        let (question, passage): (String, String) = serde_json::from_str(&line?)?;
        let marked = encoders.mark(&question, &passage)?.ok_or("the passage is empty")?;
        println!(
            "{}",
            serde_json::json!([
                encoders.relevance(&question, &passage)?,
                marked.margin,
                passage.get(marked.bytes)
            ])
        );
    }
    Ok(())
}

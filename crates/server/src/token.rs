//! The secrets of links and sessions.

use crate::problem::Problem;

/// In hex, so that no mail or chat program takes the end of a link for punctuation.
pub fn generate() -> Result<String, Problem> {
    let mut secret = [0; 24];
    getrandom::fill(&mut secret)
        .map_err(|error| Problem::internal(std::io::Error::other(error.to_string())))?;
    Ok(hex::encode(secret))
}

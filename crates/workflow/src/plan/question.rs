//! What code can tell about a question from its wording alone.

use inquiro_text::question::{Question, Summary};
use inquiro_text::{is_stop_word, shorten, terms};

const MAX_ONE_STEP_WORDS: usize = 14;
const OPENERS: [&str; 11] =
    ["who", "what", "when", "where", "which", "is", "was", "are", "does", "did", "in"];
const SIGNS_OF_MORE: &str = "and or vs versus than compare compared differ difference differences both same \
    that who whom whose which where when why each";

/// Whether one look-up can plainly answer `query`. When unsure it says no, and the job is planned.
pub fn is_one_step(query: &str) -> bool {
    if Summary::asked_by(&Question::read(query).core).is_some_and(|summary| summary.is_of_a_text) {
        return true;
    }
    let lower = query.trim().trim_end_matches(['?', '.']).to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    let rest = match words.as_slice() {
        ["how", "many" | "much" | "long" | "old" | "tall" | "high" | "far" | "often", rest @ ..]
        | ["in", "which" | "what", rest @ ..] => rest,
        [opener, rest @ ..] if OPENERS.contains(opener) => rest,
        _ => return false,
    };
    // Each "of" or "'s" is a step from one thing to another: the mayor of the capital of a country.
    let links = rest.iter().filter(|word| **word == "of" || word.ends_with("'s") || word.ends_with("’s"));
    let articles = rest.iter().filter(|word| **word == "the");
    words.len() <= MAX_ONE_STEP_WORDS
        && links.count() <= 1
        && articles.count() <= 2
        && !lower.contains([',', ';', '?', '\n'])
        && !rest.iter().any(|word| SIGNS_OF_MORE.split(' ').any(|sign| sign == *word))
}

/// The question's own words, without those that only make it a question.
pub fn subject(question: &str) -> String {
    let words = question.split_whitespace().map(|word| word.trim_end_matches(['?', '.', ',', ';', ':']));
    let words = words.filter(|word| !is_stop_word(&word.to_lowercase()) && !terms(word).is_empty());
    let subject = words.collect::<Vec<_>>().join(" ");
    shorten(if subject.is_empty() { question } else { &subject }, 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_look_ups_are_one_step() {
        for query in ["Who built the tower?", "What is the capital of Peru?", "How many keepers has it?"] {
            assert!(is_one_step(query), "{query}");
        }
        for query in [
            "Who is the mayor of the capital of Peru?",
            "Who directed the film that won in 2001?",
            "Which is older, Alder or Birch?",
            "Why do ships float?",
            "Summarise the market",
            "灯台は誰が建てましたか",
        ] {
            assert!(!is_one_step(query), "{query}");
        }
    }
}

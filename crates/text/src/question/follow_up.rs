//! What the wording of a follow-up tells: whether it asks for a rewrite, and what it leaves to the question before it.

use std::sync::LazyLock;

use regex::{NoExpand, Regex};

use super::{Period, Question};
use crate::{is_stop_word, one_line, pattern, shorten};

const MAX_SUBJECT_WORDS: usize = 8;

static REWRITE: LazyLock<Regex> = LazyLock::new(|| {
    let report = "(?:it|this|that|the (?:report|answer|text|above))";
    let form = r"(?:\W*$|\ (?:in|into|to|as|for|a|an|much|more|less|even|down|under|so|please|short\w*|long\w*|simpl\w*|brief\w*|clear\w*|concise)\b)";
    let languages =
        "english|german|french|spanish|italian|dutch|portuguese|russian|chinese|japanese|korean|arabic";
    pattern(&format!(
        r"(?ix)^(?:(?:please|now|and|can\ you|could\ you),?\ )*(?:
            (?:make|put|turn|keep|cut|write|say|show|format|summari[sz]e)\ {report}{form}
            |(?:rewrite|rephrase|reword|shorten|lengthen|condense|simplify|translate|tabulate)(?:\ {report}{form}|\ (?:in|into|to|as|for)\b|\W*$)
            |(?:(?:a\ bit|much|even)\ )?(?:shorter|longer|simpler|briefer|more\ concise|tl;?dr)(?:,?\ please)?\W*$
            |(?:as|in)\ (?:an?\ (?:table|list|email|memo)|bullet(?:s|\ points)|(?:\w+\ ){{1,2}}(?:words|sentences?|paragraphs?)|{languages})(?:,?\ please)?\W*$)",
        report = report.replace(' ', r"\ ")
    ))
});
static OPENER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:(?:and|so|but|also),? )?(?:(?:what|how) about )?"));
static SAME_PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) (?:(?:in|for|during|of) (?:that|this|the same) (?:fiscal )?(?:quarter|year|period)|back then|at that time)\b",
    )
});
static PRONOUN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:(?<owner>its|their)|it|they|the company)\b"));

pub fn asks_for_rewrite(text: &str) -> bool {
    REWRITE.is_match(&one_line(text))
}

fn in_words(period: &Period) -> String {
    let quarters = Vec::from_iter(period.quarters.iter().map(|quarter| format!("Q{quarter}"))).join(" and ");
    format!("{quarters} {}", Vec::from_iter(period.years.iter().map(u16::to_string)).join(" and "))
        .trim()
        .to_owned()
}

fn content_words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    words.filter(|word| word.chars().count() > 1 && !is_stop_word(&word.to_lowercase())).collect()
}

fn replace_word(text: &str, old: &str, new: &str) -> String {
    let word = Regex::new(&format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(old)));
    word.map_or(text.into(), |word| word.replace_all(text, NoExpand(new)).into_owned())
}

fn subjects(question: &Question) -> Vec<&str> {
    let keys = question.identifiers.iter().filter(|own| own.is_key).map(|own| own.written.as_str());
    question.names.iter().map(|name| name.written.as_str()).chain(keys).collect()
}

/// The follow-up as a question that stands alone. It takes the names and the period of `earlier`, unless it has its own.
pub fn standing_alone(follow_up: &str, earlier: &str) -> String {
    let whole = one_line(follow_up);
    let asked = OPENER.replace(&whole, "");
    // A capital at the very start would mark no name.
    let is_fragment = asked.len() < whole.len() || !asked.trim_end_matches('?').contains(' ');
    let own = Question::read(&if is_fragment { format!("of {asked}") } else { asked.to_string() });
    let old = Question::read(earlier);
    let (own_names, old_names) = (subjects(&own), subjects(&old));
    let rest = own_names.iter().fold(Period::left_out_of(&asked), |rest, name| rest.replace(name, " "));
    let has_only_a_subject =
        content_words(&rest).is_empty() && !(own_names.is_empty() && own.period.is_empty());
    let mut text = if has_only_a_subject { old.core.clone() } else { asked.to_string() };
    let end = if text.trim_end().ends_with('?') { "?" } else { "" };
    text.truncate(text.trim_end_matches(['?', '.', ' ']).len());
    if has_only_a_subject {
        text = match (own_names.first(), old_names.first()) {
            (Some(new), Some(name)) => replace_word(&text, name, new),
            (Some(new), None) => format!("{text} for {new}"),
            (None, _) => text,
        };
    } else if own_names.is_empty() {
        let words = content_words(&old.core);
        let subject = match old_names.is_empty() {
            true => words[..words.len().min(MAX_SUBJECT_WORDS)].join(" "),
            false => old_names.join(" and "),
        };
        text = match PRONOUN.captures(&text).filter(|_| !old_names.is_empty()) {
            Some(found) => {
                let name = subject + if found.name("owner").is_some() { "'s" } else { "" };
                PRONOUN.replace(&text, NoExpand(&name)).into_owned()
            }
            None if subject.is_empty() => text,
            None if old_names.is_empty() => format!("{text} ({})", shorten(&subject, 300)),
            None => format!("{text} for {}", shorten(&subject, 300)),
        };
    }
    let mut period = if own.period.is_empty() { old.period.clone() } else { own.period.clone() };
    if period.years.is_empty() {
        period.years = old.period.years;
    }
    // Another subject may have another calendar, so it takes the period only where the asker says "that".
    let keeps_period = has_only_a_subject || own_names.is_empty() || SAME_PERIOD.is_match(&text);
    if keeps_period && period != Period::of(&text) && !in_words(&period).is_empty() {
        let bare = Period::left_out_of(&SAME_PERIOD.replace_all(&text, ""));
        let bare = ["in", "of", "for", "during"].iter().fold(bare.as_str(), |bare, word| {
            bare.strip_suffix(word).filter(|rest| rest.ends_with(' ')).map_or(bare, str::trim_end)
        });
        text = format!("{bare} in {}", in_words(&period));
    } else if keeps_period && old.wants_latest && !own.wants_latest && own.period.is_empty() {
        text = SAME_PERIOD.replace(&text, " in the latest period").into_owned();
    }
    crate::capitalise(&text) + end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_follow_up_takes_the_names_and_the_period_that_it_lacks() {
        let earlier = "What were Alder Works's net sales in Q4 2023?";
        for (follow_up, whole) in [
            (
                "What was the gross profit in that quarter?",
                "What was the gross profit for Alder Works in Q4 2023?",
            ),
            ("What were its costs in 2021?", "What were Alder Works's costs in 2021?"),
            ("And in 2022?", "What were Alder Works's net sales in 2022?"),
            ("And Q3?", "What were Alder Works's net sales in Q3 2023?"),
            ("What about Birch Marine?", "What were Birch Marine's net sales in Q4 2023?"),
            ("Who founded Birch Marine?", "Who founded Birch Marine?"),
            ("What did Birch earn in that quarter?", "What did Birch earn in Q4 2023?"),
        ] {
            assert_eq!(standing_alone(follow_up, earlier), whole);
        }
        assert_eq!(
            standing_alone("And Peru?", "What is India's share of Indian trade?"),
            "What is Peru's share of Indian trade?"
        );
        assert_eq!(
            standing_alone("How much do they cost?", "Which lamps float?"),
            "How much do they cost (lamps float)?"
        );
    }

    #[test]
    fn a_wish_about_the_form_is_a_rewrite_and_a_question_is_not() {
        for text in [
            "Make it shorter",
            "shorter, please",
            "As a table.",
            "In German",
            "Can you translate this?",
            "in 100 words",
        ] {
            assert!(asks_for_rewrite(text), "{text}");
        }
        for text in [
            "Is the ferry shorter?",
            "Summarize this year's results",
            "In Germany?",
            "Shorter ferries: who builds them?",
            "Translate Ltd's revenue?",
            "And in 2022?",
        ] {
            assert!(!asks_for_rewrite(text), "{text}");
        }
    }
}

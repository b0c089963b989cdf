//! Names in text, so that a claim's names can be looked for in its evidence.

use std::sync::LazyLock;

use regex::Regex;

use crate::{is_english, is_stop_word, term_set, terms};

/// Words that open sentences without being names. There is no dictionary, so any other must be in the evidence.
const OPENERS: &str = "according additionally although altogether among based compared consequently despite finally \
    first furthermore given hence however instead later meanwhile moreover neither nevertheless one overall several \
    similarly since still taken therefore though thus today together unlike whereas yes yet";
const CALENDAR: &str =
    "january february march april may june july august september october november december";
/// What turns a place into an adjective.
const ADJECTIVE_ENDINGS: [&str; 5] = ["n", "an", "ian", "ese", "i"];

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(?:\p{Lu}\.)+|\p{Lu}[\w'’&-]*";
    let pattern =
        format!(r"\b(?:{word})(?: (?:(?:of|de|van|von|da|del|la|the|of the) )?(?:{word}|[0-9]+\b))*");
    Regex::new(&pattern).expect("a fixed pattern")
});
static CAPITALISED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b\p{Lu}\w+").expect("a fixed pattern"));

pub(crate) fn is_month(word: &str) -> bool {
    CALENDAR.split(' ').any(|month| month.eq_ignore_ascii_case(word))
}

fn opens_sentence(before: &str) -> bool {
    before.trim_end().chars().next_back().is_none_or(|c| ".?!:".contains(c))
}

/// Runs of capitalised words. One such word at the start of a sentence is not taken for a name.
pub fn names(text: &str) -> Vec<String> {
    let name_in = |found: regex::Match| {
        let words: Vec<&str> =
            found.as_str().split(' ').skip_while(|word| is_stop_word(&word.to_lowercase())).collect();
        let is_name =
            !words.is_empty() && (found.as_str().contains(' ') || !opens_sentence(&text[..found.start()]));
        is_name.then(|| words.join(" ").trim_end_matches("'s").trim_end_matches("’s").to_owned())
    };
    NAME.find_iter(text).filter_map(name_in).collect()
}

/// The capitalised words of `claim` that `evidence` lacks.
///
/// Another language may capitalise every noun and spell names its own way, so there the check applies only
/// when the evidence is not English either, and so is likely to be in the same language.
pub fn missing_from(claim: &str, evidence: &str) -> Vec<String> {
    if !is_english(claim) && is_english(evidence) {
        return vec![];
    }
    let known = term_set(evidence);
    let is_known = |word: &str| terms(word).iter().all(|term| known.contains(term));
    let is_missing = |found: &regex::Match| {
        let word = found.as_str().to_lowercase();
        let is_in = |list: &str| list.split_whitespace().any(|listed| listed == word);
        let is_place =
            |ending: &&str| word.strip_suffix(ending).is_some_and(|place| place.len() > 3 && is_known(place));
        let is_opener = is_in(OPENERS) && opens_sentence(&claim[..found.start()]);
        !(is_known(found.as_str()) || is_opener || is_month(&word) || ADJECTIVE_ENDINGS.iter().any(is_place))
    };
    CAPITALISED.find_iter(claim).filter(is_missing).map(|found| found.as_str().to_owned()).collect()
}

/// The first name in a request, which may be nothing but that name and a description of it.
pub fn subject_name(query: &str) -> Option<String> {
    const COMMANDS: &str =
        "research profile describe find give tell get look list summarise summarize extract fill please";
    let (first, rest) = query.trim().split_once(' ').unwrap_or((query, ""));
    let is_command = COMMANDS.split(' ').any(|command| first.eq_ignore_ascii_case(command));
    names(&format!("of {}", if is_command { rest } else { query })).into_iter().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_the_evidence_lacks_is_found_wherever_it_stands() {
        let evidence = "Towers; It was designed by Ilse Varn of Japan, in the café style.";
        for claim in
            ["However, the Japanese Ilse Varn's tower is in the Cafe style.", "Designed by VARN in March."]
        {
            assert_eq!(missing_from(claim, evidence), [""; 0], "{claim}");
        }
        assert_eq!(missing_from("Brandt designed it.", evidence), ["Brandt"]);
        assert_eq!(missing_from("It is by Ilse Varnson of the UK.", evidence), ["Varnson", "UK"]);
        assert!(missing_from("Der Turm wurde von Ilse Varn entworfen.", evidence).is_empty());
    }
}

//! Reads a long request as a subject and the things that it asks about that subject.

use std::sync::LazyLock;

use inquiro_report::ReportSpec;
use inquiro_text::question::Question;
use inquiro_text::{TermSet, capitalise, count_words, is_stop_word, pattern, term_set, terms};
use inquiro_workflow::plan::parts;
use inquiro_workflow::plan::wanted::Wanted;
use regex::Regex;

use crate::focus::FRAME;

/// The facet that stands for the request as a whole. It comes last, and so keeps what no other facet has quoted.
pub(super) const WHOLE: &str = "Other sources on the subject";
const MIN_LONG_WORDS: usize = 30;
const MIN_COMMAND_WORDS: usize = 18;
const MIN_LISTED_QUESTIONS: usize = 5;
const MAX_SUBJECT_WORDS: usize = 6;
/// Words about the report and its reader, not about its subject.
const FORM_WORDS: &str = "write report brief briefing survey review analyse analyze analysis assess evaluate discuss cover \
    include outline trace walk identify provide want help understand prepare detail detailed comprehensive thorough \
    depth short concise word page table section finish conclude conclusion close verdict recommend recommendation \
    paragraph reader audience talk team colleague note mention point various different several etc example especially \
    particular particularly chronological well plus along behind rather whole thing go come take put keep lay set out investigate preferably frank start end reference guide";

/// Words that frame a short question, but in a long request are as often its subject.
const NOUNS_TOO: &str = "type name main key";

static FORM: LazyLock<TermSet> = LazyLock::new(|| &(&term_set(FORM_WORDS) | &FRAME) - &term_set(NOUNS_TOO));
static SENTENCE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w)`'’”][.?!](?<gap>\s+)[^\s\p{Ll}]|(?<line>\n)"));
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "write|survey|review|analy[sz]e|assess|evaluate|discuss|cover|include|outline|trace|walk|identify|provide\
        |give|list|explain|describe|summari[sz]e|tell|compare|research|prepare|produce|create|lay out|set out|finish|end|say|start|investigate|mention";
    pattern(&format!(
        r"(?i)^(?:(?:please|then|also|finally|for each|and|can you|could you),? )*(?:{verbs})\b(?: (?:me|us|with|by|through))* ?"
    ))
});
static BACKGROUND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:I|We|My|Our|Acting as|As an?)\b"));
static WISH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^.*?\b(?:want|need|would like|['’]d like)(?: to \w+)? "));
static BREAK: LazyLock<Regex> = LazyLock::new(|| {
    let asks = "how|what|why|which|whether|when|where|who|explain|describe|say|give|the";
    pattern(&format!(
        r"[,;:()] | \(|\)|\b[0-9]\) | (?:—|–|-) | (?:such as|including|covering|as well as|through to) | and (?<next>{asks})\b"
    ))
});
static LEADING_FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:and|or|plus|then|also|but|from|through|to|with|like|covering|including|such as|for example|especially|e\.g\.|both|the|an?) )+",
    )
});

/// Whether the request asks for a report on several things, rather than one answer.
pub(super) fn is_long(report_spec: &ReportSpec) -> bool {
    let asked = Question::read(&report_spec.matter).core;
    let (sentences, words) = (sentences(&asked), count_words(&asked));
    let is_broad = |sentence: &&str| {
        let (wanted, cue) = Wanted::by(sentence);
        words >= MIN_COMMAND_WORDS && COMMAND.is_match(sentence)
            || words >= MIN_LONG_WORDS && wanted.is_broad() && cue.start == 0 && cue.end > 0
    };
    // In a list of questions, one that is broad does not make the others so.
    let is_list = parts::listed(&report_spec.matter).len() >= MIN_LISTED_QUESTIONS;
    report_spec.has_form() && Wanted::by(&report_spec.matter).0.is_broad()
        || !is_list && sentences.iter().any(is_broad)
}

/// The words of `text` that are about its subject, as they were written.
pub(super) fn content(text: &str) -> Vec<&str> {
    let words = text.split_whitespace().map(|word| word.trim_matches(['(', ')', ',', '.', ';', ':', '"']));
    let words = words.map(|word| if word.len() > 1 { word.trim_end_matches('?') } else { word });
    let is_content = |word: &&str| {
        word.contains('`')
            || !is_stop_word(&word.to_lowercase()) && terms(word).iter().any(|term| !FORM.contains(term))
    };
    words.filter(is_content).collect()
}

/// The first few words of the first thing that is asked for.
pub(super) fn subject(matter: &str) -> String {
    let mut words: Vec<&str> = Vec::new();
    for phrase in phrases(matter) {
        if words.len() < MAX_SUBJECT_WORDS / 2 {
            words.extend(content(phrase));
        }
    }
    words.truncate(MAX_SUBJECT_WORDS);
    words.join(" ")
}

/// At most `limit` phrases that each add something. Those that add the least are joined to the one before.
pub(super) fn facets(matter: &str, limit: usize) -> Vec<String> {
    let mut facets: Vec<(String, usize)> = Vec::new();
    for phrase in phrases(matter) {
        if !facets.iter().any(|(earlier, _)| earlier.to_lowercase().contains(&phrase.to_lowercase())) {
            facets.push((phrase.to_owned(), content(phrase).len()));
        }
    }
    while facets.len() > limit.max(1) {
        let at = (1..facets.len()).rev().min_by_key(|at| facets[at - 1].1 + facets[*at].1).unwrap_or(1);
        let (phrase, size) = facets.remove(at);
        facets[at - 1] = (format!("{}; {phrase}", facets[at - 1].0), facets[at - 1].1 + size);
    }
    facets.into_iter().map(|(phrase, _)| capitalise(&phrase)).collect()
}

fn sentences(text: &str) -> Vec<&str> {
    let ends = SENTENCE_END
        .captures_iter(text)
        .filter_map(|found| Some(found.name("gap").or(found.name("line"))?.end()));
    let bounds: Vec<usize> = [0].into_iter().chain(ends).chain([text.len()]).collect();
    let whole = bounds.windows(2).map(|bounds| text[bounds[0]..bounds[1]].trim());
    whole.filter(|sentence| !sentence.is_empty()).collect()
}

/// What the asker says of themselves is no phrase, unless it says what they want.
fn phrases(matter: &str) -> Vec<&str> {
    let mut phrases = Vec::new();
    for sentence in sentences(matter) {
        let sentence = match (BACKGROUND.is_match(sentence), WISH.find(sentence)) {
            (false, _) => sentence,
            (true, Some(wish)) => &sentence[wish.end()..],
            (true, None) => continue,
        };
        let mut start = 0;
        for found in BREAK.captures_iter(sentence) {
            let cut = found.get_match();
            // "A and the B" is one thing, unless it ends a list.
            let joins_a_pair = found.name("next").is_some_and(|next| next.as_str() == "the") && start == 0;
            if sentence[..cut.start()].matches('`').count().is_multiple_of(2) && !joins_a_pair {
                phrases.push(&sentence[start..cut.start()]);
                start = found.name("next").map_or(cut.end(), |next| next.start());
            }
        }
        phrases.push(&sentence[start..]);
    }
    phrases.into_iter().map(bare).filter(|phrase| !content(phrase).is_empty()).collect()
}

fn bare(phrase: &str) -> &str {
    let mut phrase = phrase.trim().trim_end_matches(['.', '?', '!', ',']);
    for opening in [&LEADING_FILLER, &COMMAND, &LEADING_FILLER] {
        phrase = &phrase[opening.find(phrase).map_or(0, |found| found.end())..];
    }
    phrase
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_request_is_read_as_the_things_that_it_asks_about() {
        let request = "I run a museum. Trace the history of harbour lighthouses, covering oil lamps, the Fresnel lens and \
            why keepers were replaced. What problems remain (funding, erosion)? Finish with a verdict.";
        assert!(is_long(&ReportSpec { matter: request.into(), ..ReportSpec::default() }));
        let expected = [
            "History of harbour lighthouses",
            "Oil lamps",
            "Fresnel lens",
            "Why keepers were replaced",
            "What problems remain",
        ];
        assert_eq!(facets(request, 6), [&expected[..], &["Funding; erosion"]].concat());
        assert_eq!(subject(request), "harbour lighthouses oil lamps");
    }
}

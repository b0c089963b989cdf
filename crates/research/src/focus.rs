//! What a question is about, and whether a text says it.

use std::sync::LazyLock;

use inquiro_sources::rank::TermStats;
use inquiro_text::names::names;
use inquiro_text::question::{Period, Question};
use inquiro_text::{Language, TermSet, is_unspaced, pattern, plain_verb, term_set, terms, terms_in};
use inquiro_workflow::plan::wanted::Wanted;
use regex::Regex;

use crate::answer_kind::{AnswerKind, DATE, QUANTITY};

/// Words that say how a question is asked, not what about. An answer seldom repeats them.
const FRAME_WORDS: &str = "explain describe summarise summarize summary overview tell say said give given show list please \
    evolve evolution change history historical extend develop happen work need mean reason purpose main \
    major key important kind type sort way many exactly actually really know known get make use called named \
    name compare comparison differ difference like research profile find person someone mention";

/// Two words that are side by side in a question mean the same within this many terms.
const NEAR_TERMS: usize = 4;

pub(crate) static FRAME: LazyLock<TermSet> = LazyLock::new(|| term_set(FRAME_WORDS));

/// The question words and particles of Chinese and Japanese, which no spaces set apart.
static UNSPACED_FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[为為]什[么麼]|什[么麼](时候|時候)?|怎[么麼][样樣]?|如何|多少|哪[里裡个個些一]?|[是的了吗嗎呢呀啊吧谁誰何有在多几幾]|\p{Hiragana}+",
    )
});
static YES_OR_NO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(is|are|was|were|do|does|did|has|have|can)\b"));
static DIGIT: LazyLock<Regex> = LazyLock::new(|| pattern("^[0-9]"));
/// Asks where a quoted phrase is.
static HAS_THE_PHRASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(appears?|occurs?|contains?|phrase|words|documents?|files?)\b"));
static ASKS_A_CAUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(why|what (drove|drives|caused|causes|led|explains))\b"));
static ASKS_A_CALCULATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(ratio|average|margins?|growth|rate|percent(age)?|share of|changed?|increased?|decreased?|drop|rise|fall|compared?|difference|sum)\b|%",
    )
});
static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(introduc|replac|propos|supersed|expand|renam|original|previous|former|first|later|became|began)\w*",
    )
});
static REASON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(because|since|so that|in order to|due to|reasons?|motivat\w+|rationale|problems?|needs?|needed|requires?|necessary|otherwise|therefore|allows?|ensures?|unfortunately|cannot)\b",
    )
});

#[derive(Clone)]
pub(crate) struct Focus {
    pub question: Question,
    pub wanted: Wanted,
    /// That of the passages, in which both they and the question are read.
    language: Language,
    /// The question's words without its frame, as they were written.
    pub words: String,
    pub terms: TermSet,
    all_terms: TermSet,
    is_yes_or_no: bool,
    kind: AnswerKind,
    /// In lower case.
    lower: String,
}

impl Focus {
    pub fn of(question: &str) -> Self {
        let read = Question::read(question);
        let question = &Question::searchable(&read.core);
        let lower = question.trim().to_lowercase();
        let (wanted, cue) = Wanted::by(question);
        // "How tall" and "what year" are met by the kind of answer, not by those words.
        let rest = match wanted {
            Wanted::Quantity | Wanted::Date => {
                [&question.trim()[..cue.start], &question.trim()[cue.end..]].join(" ")
            }
            _ => question.replace(" over time", ""),
        };
        let rest =
            if read.phrases.is_empty() { rest } else { HAS_THE_PHRASE.replace_all(&rest, " ").into_owned() };
        let rest = UNSPACED_FRAME.replace_all(&rest, " ");
        let is_frame = |word: &&str| {
            let own = terms(word);
            !own.is_empty() && own.iter().all(|term| FRAME.contains(term)) && !word.contains('`')
        };
        let kept = rest
            .split_whitespace()
            .enumerate()
            .filter(|(at, word)| !is_frame(word) || *at > 0 && word.starts_with(char::is_uppercase));
        let words = kept.map(|(_, word)| word).collect::<Vec<_>>().join(" ");
        let words = if terms(&words).is_empty() { question.to_owned() } else { words };
        Self {
            wanted,
            terms: term_set(&words),
            all_terms: term_set(question),
            words,
            is_yes_or_no: YES_OR_NO.is_match(&lower),
            kind: AnswerKind::asked_by(&lower, wanted),
            language: Language::English,
            question: read,
            lower,
        }
    }

    /// What is left for a passage in `language` to say, once the period and the words in `met` are seen to.
    pub fn beyond(&self, met: &[&String], language: Language) -> Self {
        let rest =
            met.iter().fold(self.words.clone(), |rest, words| inquiro_text::without_words(&rest, words));
        let rest = Period::left_out_of(&rest);
        let words: Vec<&str> = rest.split(' ').filter(|word| !language.is_minor_word(word)).collect();
        let mut focus = Self { language, ..self.clone() };
        let terms = [words.join(" "), self.words.clone()].map(|words| focus.terms_of(&words));
        focus.terms = terms.into_iter().find(|terms| !terms.is_empty()).unwrap_or_default();
        focus.all_terms = focus.terms_of(&self.lower);
        focus
    }

    pub fn is_english(&self) -> bool {
        self.language.is_english() && inquiro_text::is_english(&self.lower)
    }

    pub fn terms_of(&self, text: &str) -> TermSet {
        self.terms_in_order(text).into_iter().collect()
    }

    fn terms_in_order(&self, text: &str) -> Vec<String> {
        let terms = terms_in(self.language, text);
        if self.language.is_english() { terms.into_iter().map(plain_verb).collect() } else { terms }
    }

    /// Whether the answer may be worked out from several figures, and so stand nowhere.
    pub fn may_need_calculation(&self) -> bool {
        let is_arithmetic = ASKS_A_CALCULATION.is_match(&self.lower) && !ASKS_A_CAUSE.is_match(&self.lower);
        !self.question.definitions.is_empty() || is_arithmetic && !self.question.period.is_empty()
    }

    /// Whether `text` has enough of the question's words, and has them together, for the match to be no accident.
    /// Rarity alone would let one odd word stand for the whole question. `context` is what the text stands under.
    pub fn is_worded_in(&self, text: &str, context: &TermSet) -> bool {
        let (stated, asked) = (self.terms_in_order(text), &self.terms - context);
        let missing =
            asked.iter().filter(|term| !stated.contains(term) && !term.starts_with(is_unspaced)).count();
        // Code cannot tell a yes from a no, nor a figure from one that it is worked out from.
        let may_miss =
            if self.is_yes_or_no || self.may_need_calculation() { 0 } else { self.terms.len() / 3 };
        let words: Vec<Vec<String>> = self.lower.split(' ').map(|word| self.terms_in_order(word)).collect();
        let neighbours = words.array_windows().filter_map(|[first, second]| first.last().zip(second.first()));
        let compounds = neighbours.filter(|(first, second)| {
            [first, second].iter().all(|own| asked.contains(**own) && stated.contains(own))
        });
        let is_together = |(first, second): (&String, &String)| {
            stated
                .windows(NEAR_TERMS.min(stated.len()))
                .any(|near| near.contains(first) && near.contains(second))
        };
        missing <= may_miss && compounds.map(is_together).max().unwrap_or(true)
    }

    /// The share of the question that `found` covers. Rare words count for much more than common ones.
    pub fn coverage(&self, found: &TermSet, stats: &TermStats) -> f64 {
        share(&self.terms, found, stats)
    }

    /// The same for what `title` leaves to be said: a sentence gains nothing by repeating its title.
    pub fn coverage_beyond(&self, title: &TermSet, found: &TermSet, stats: &TermStats) -> f64 {
        let rest = &self.terms - title;
        share(if rest.is_empty() { &self.terms } else { &rest }, found, stats)
    }

    /// Whether a few words of a passage can be the answer.
    pub fn has_short_answer(&self) -> bool {
        !self.wanted.is_broad() && !self.is_yes_or_no
    }

    /// Whether `text` holds the kind of thing that was asked for.
    pub fn could_be_answered_by(&self, text: &str) -> bool {
        // The question's own words and figures answer nothing.
        let new = text.split(' ').filter(|word| {
            !self.terms_of(word).iter().any(|term| self.all_terms.contains(term))
                || word.contains(is_unspaced)
                || word.contains(['$', '€', '£', ':'])
        });
        let (new, phrases) = (new.collect::<Vec<_>>().join(" "), &self.question.phrases);
        if !phrases.is_empty() && self.terms.is_subset(&self.terms_of(&phrases.join(" "))) {
            return true;
        }
        let says_more =
            self.is_yes_or_no || !phrases.is_empty() || !self.terms_of(text).is_subset(&self.all_terms);
        says_more
            && self.kind.is_in(text, &new, || self.new_names(text).next().is_some(), || self.is_english())
    }

    /// Whether `text` has the marks of an answer, beyond the subject's words.
    pub fn is_cued_by(&self, text: &str) -> bool {
        let frame = &self.all_terms - &self.terms;
        let prose: Vec<&str> = text.split('`').step_by(2).collect();
        let marks = match self.wanted {
            Wanted::Reason => REASON.is_match(text),
            Wanted::History => CHANGE.is_match(text),
            _ => false,
        };
        marks || !frame.is_disjoint(&term_set(&prose.join(" ")))
    }

    /// The part of an answering sentence that later questions can be built on.
    pub fn short_answer(&self, sentence: &str, title: &str) -> Option<String> {
        let figure = |pattern: &Regex| {
            let mut words =
                sentence.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
            words.find(|word| pattern.is_match(word) && self.is_new(word)).map(str::to_owned)
        };
        match self.wanted {
            _ if self.is_yes_or_no => None,
            Wanted::Date => figure(&DATE),
            Wanted::Quantity => figure(&QUANTITY).filter(|_| !sentence.contains(is_unspaced)),
            Wanted::Name | Wanted::Fact => self
                .new_names(sentence)
                .next()
                .or_else(|| figure(&DIGIT).or_else(|| self.is_new(title).then(|| title.to_owned()))),
            Wanted::Reason | Wanted::History | Wanted::Account => None,
        }
    }

    fn is_new(&self, words: &str) -> bool {
        let own = term_set(words);
        own.intersection(&self.all_terms).count() * 2 < own.len()
    }

    pub fn new_names(&self, text: &str) -> impl Iterator<Item = String> {
        names(text).into_iter().filter(|name| self.is_new(name))
    }
}

pub(crate) fn share(wanted: &TermSet, found: &TermSet, stats: &TermStats) -> f64 {
    let weight = |term: &String| {
        // Half of all pairs of characters straddle two words, and are rare for no reason.
        let is_pair = term.chars().count() == 2 && term.starts_with(is_unspaced);
        stats.rarity(term).max(0.7).powf(1.3) * if is_pair { 0.3 } else { 1.0 }
    };
    let total: f64 = wanted.iter().map(weight).sum();
    wanted.intersection(found).map(weight).sum::<f64>() / total.max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separates_the_subject_from_the_way_it_is_asked() {
        for (question, wanted, subject) in [
            ("How did the lamp evolve?", Wanted::History, "lamp"),
            ("How tall is the tower?", Wanted::Quantity, "tower"),
            ("In what year was it built?", Wanted::Date, "built"),
            ("Why does the tower need a keeper?", Wanted::Reason, "tower keeper"),
            ("Who wrote The Way?", Wanted::Name, "wrote way"),
        ] {
            let focus = Focus::of(question);
            assert_eq!((focus.wanted, focus.terms), (wanted, term_set(subject)), "{question}");
        }
    }

    #[test]
    fn the_short_answer_is_new_to_the_question() {
        let sentence = "Later the Skarn Tower was rebuilt by Ilse van Varn in 1871.";
        let answer = |question| Focus::of(question).short_answer(sentence, "Towers");
        assert_eq!(answer("Who rebuilt the Skarn Tower?").unwrap(), "Ilse van Varn");
        assert_eq!(answer("When was the Skarn Tower rebuilt?").unwrap(), "1871");
    }
}

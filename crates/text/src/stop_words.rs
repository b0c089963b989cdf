use std::collections::HashSet;
use std::sync::LazyLock;

const ENGLISH: &str = "a about after all also am an and any are as at be because been before being between \
    both but by can could d did do does doing during each either for from had has have having he her here \
    hers him his how i if in into is it its itself just ll me might more most much my no nor not of on onto \
    or other our ours over re s shall she should so some such t than that the their theirs them then there \
    these they this those through to too under until up upon us ve very was we were what when where whether \
    whats which while who whom whose why will with within would you your";

/// Articles and question words that are not also English words or common names.
const OTHER_LANGUAGES: &str = "der das dem ein eine einen einer ist sind und von wurde wurden wer wie wo \
    wann warum welche welcher welches viele le les du des une est sont et qui que quel quelle quels quelles \
    quand pourquoi combien de la el es fue cual cuando donde quien cuantos cuantas como il che di quale \
    quem qual quando onde foi het een wat waar wanneer и в на что кто где когда как какой какая какие \
    сколько почему был была было ما من في متى أين كيف هو هي هل";

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| ENGLISH.split_whitespace().chain(OTHER_LANGUAGES.split_whitespace()).collect());

/// Whether a lower-case word says nothing about a text's subject.
pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}

fn count(lower: &str, list: &str) -> usize {
    let is_listed = |word: &&str| {
        word.len() > 1 && is_stop_word(word) && list.split_whitespace().any(|known| known == *word)
    };
    lower.split(|c: char| !c.is_alphanumeric()).filter(is_listed).count()
}

/// How many words of a lower-case text are English stop words.
pub(crate) fn english_words(lower: &str) -> usize {
    count(lower, ENGLISH)
}

/// Whether nothing in `text` points to another language: its script, or more foreign stop words than English ones.
pub fn is_english(text: &str) -> bool {
    let lower = text.to_lowercase();
    let foreign_letters = text.chars().filter(|c| c.is_alphabetic() && *c > '\u{24f}').count();
    foreign_letters * 5 <= text.chars().count() && count(&lower, OTHER_LANGUAGES) <= english_words(&lower)
}

/// Stricter than [`is_english`]: something in `text` must point to English.
pub fn has_english_words(text: &str) -> bool {
    text.split_whitespace()
        .any(|word| ["the", "and", "with", "were", "from", "billion", "million"].contains(&word))
        && is_english(text)
}

//! The languages whose script does not say how to stem them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};
use whatlang::{Detector, Lang};

use crate::fold::fold;
use crate::stop_words::{english_words, is_stop_word};

/// On each thread.
const MAX_KEPT_STEMS: usize = 7000;
const SAMPLE_BYTES: usize = 2000;

/// Of the words in Latin script. `English` also stands for a text in any other script, or in no known language.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    English,
    Danish,
    Dutch,
    Finnish,
    French,
    German,
    Hungarian,
    Italian,
    Norwegian,
    Portuguese,
    Romanian,
    Spanish,
    Swedish,
    Turkish,
    Vietnamese,
}

/// In the order of the enum.
const LANGUAGES: [(Language, Lang, &str, Option<Algorithm>); 15] = [
    (Language::English, Lang::Eng, "en", Some(Algorithm::English)),
    (Language::Danish, Lang::Dan, "da", Some(Algorithm::Danish)),
    (Language::Dutch, Lang::Nld, "nl", Some(Algorithm::Dutch)),
    (Language::Finnish, Lang::Fin, "fi", Some(Algorithm::Finnish)),
    (Language::French, Lang::Fra, "fr", Some(Algorithm::French)),
    (Language::German, Lang::Deu, "de", Some(Algorithm::German)),
    (Language::Hungarian, Lang::Hun, "hu", Some(Algorithm::Hungarian)),
    (Language::Italian, Lang::Ita, "it", Some(Algorithm::Italian)),
    (Language::Norwegian, Lang::Nob, "no", Some(Algorithm::Norwegian)),
    (Language::Portuguese, Lang::Por, "pt", Some(Algorithm::Portuguese)),
    (Language::Romanian, Lang::Ron, "ro", Some(Algorithm::Romanian)),
    (Language::Spanish, Lang::Spa, "es", Some(Algorithm::Spanish)),
    (Language::Swedish, Lang::Swe, "sv", Some(Algorithm::Swedish)),
    (Language::Turkish, Lang::Tur, "tr", Some(Algorithm::Turkish)),
    (Language::Vietnamese, Lang::Vie, "vi", None),
];

type Words = HashSet<String>;

fn listed(code: &str) -> Words {
    stop_words::get(code).iter().map(|word| (*word).to_owned()).collect()
}

static LISTS: LazyLock<[Words; 15]> = LazyLock::new(|| LANGUAGES.map(|(_, _, code, _)| listed(code)));
static FOLDED_LISTS: LazyLock<[Words; 15]> =
    LazyLock::new(|| LISTS.each_ref().map(|list| list.iter().map(|word| fold(word)).collect()));
static OF_OTHER_SCRIPTS: LazyLock<Words> =
    LazyLock::new(|| ["ru", "el", "ar"].into_iter().flat_map(listed).map(|word| fold(&word)).collect());
static KOREAN: LazyLock<Words> = LazyLock::new(|| listed("ko"));

impl Language {
    pub fn of(text: &str) -> Self {
        let sample = text[..text.floor_char_boundary(SAMPLE_BYTES)].to_lowercase();
        // The detector goes by letters alone, and takes a list of names for their country's language.
        let english = Self::English.listed_words(&sample);
        let likely = LANGUAGES.iter().filter(|(language, ..)| language.listed_words(&sample) > english);
        let likely: Vec<Lang> = likely.map(|(_, lang, ..)| *lang).chain([Lang::Eng]).collect();
        let found =
            (likely.len() > 1).then(|| Detector::with_allowlist(likely).detect_lang(&sample)).flatten();
        LANGUAGES.iter().find(|(_, lang, ..)| Some(*lang) == found).map_or(Self::English, |own| own.0)
    }

    /// The ISO 639-1 code of the language that a text is written in. A foreign name or title in it does not decide.
    pub fn code_of(text: &str) -> &'static str {
        let sample = text[..text.floor_char_boundary(SAMPLE_BYTES)].to_lowercase();
        let english = english_words(&sample);
        let others = Vec::from_iter(
            sample.split(|c: char| !c.is_alphabetic() || c <= '\u{036f}').filter(|word| !word.is_empty()),
        )
        .join(" ");
        let latin = sample.bytes().filter(u8::is_ascii_alphabetic).count();
        // Terms in Latin script can outnumber the characters of the language around them.
        if others.len() * 2 > latin && others.chars().count() > english * 10 {
            let scripts = [(Lang::Rus, "ru"), (Lang::Cmn, "zh"), (Lang::Jpn, "ja"), (Lang::Kor, "ko")];
            // A few words are too little to tell Russian from its neighbours.
            let sure = whatlang::detect(&others).filter(whatlang::Info::is_reliable).map(|info| info.lang());
            let found = sure
                .or_else(|| Detector::with_allowlist(scripts.map(|own| own.0).into()).detect_lang(&others));
            return scripts.iter().find(|(lang, _)| Some(*lang) == found).map_or("en", |(_, code)| code);
        }
        let counts = LANGUAGES.map(|(language, ..)| language.listed_words(&sample));
        let most = counts[1..].iter().copied().max().filter(|most| *most > (english * 2).max(1));
        let likely = LANGUAGES.iter().zip(counts).skip(1).filter(|(_, count)| Some(*count) == most);
        let likely: Vec<Lang> = likely.map(|(own, _)| own.1).collect();
        let found = if likely.len() > 1 {
            Detector::with_allowlist(likely).detect_lang(&sample)
        } else {
            likely.first().copied()
        };
        LANGUAGES.iter().find(|own| Some(own.1) == found).map_or("en", |own| own.2)
    }

    /// How many words of a lower-case text are among its stop words.
    fn listed_words(self, text: &str) -> usize {
        let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() > 1);
        words.filter(|word| LISTS[self as usize].contains(*word)).count()
    }

    pub fn is_english(&self) -> bool {
        *self == Self::English
    }

    /// Whether a folded word is left out of the terms.
    pub(crate) fn skips(self, word: &str) -> bool {
        match self {
            // Without its accents, each of its stop words is several other words too.
            Self::Vietnamese => false,
            _ if !word.is_ascii() && OF_OTHER_SCRIPTS.contains(word) => true,
            Self::English => is_stop_word(word),
            _ => is_stop_word(word) || FOLDED_LISTS[self as usize].contains(word),
        }
    }

    /// Whether an answer can do without a word of the question. The lists for Vietnamese and Korean hold nouns too,
    /// so their words are still searched for.
    pub fn is_minor_word(self, word: &str) -> bool {
        let lower = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let lists = if lower.is_ascii() { &FOLDED_LISTS } else { &LISTS };
        KOREAN.contains(&lower) && !lower.is_ascii()
            || self == Self::Vietnamese && lists[self as usize].contains(&lower)
    }

    /// Of a folded word.
    /// Most words of a text have come before, and looking one up takes a fraction of the time of stemming it.
    pub(crate) fn stem(self, word: String) -> String {
        thread_local!(static STEMS: RefCell<(Language, HashMap<String, String>)> = RefCell::default());
        STEMS.with_borrow_mut(|(language, stems)| {
            if std::mem::replace(language, self) != self || stems.len() == MAX_KEPT_STEMS {
                stems.clear();
            }
            stems.entry(word).or_insert_with_key(|word| self.stem_anew(word.clone())).clone()
        })
    }

    fn stem_anew(self, word: String) -> String {
        let algorithm = match word.chars().next() {
            Some('\u{0370}'..='\u{03ff}') => Some(Algorithm::Greek),
            Some('\u{0400}'..='\u{04ff}') => Some(Algorithm::Russian),
            Some('\u{0600}'..='\u{06ff}') => Some(Algorithm::Arabic),
            _ => LANGUAGES[self as usize].3,
        };
        let word = match self {
            // An umlaut is also typed as an e after its vowel.
            Self::German => word.replace("ae", "a").replace("oe", "o").replace("ue", "u"),
            // The stemmer knows this ending only with its accent.
            Self::Spanish if let Some(start) = word.strip_suffix("cion") => format!("{start}ción"),
            _ => word,
        };
        match (algorithm, self) {
            (None, _) => word,
            (Some(algorithm), Self::Spanish) => fold(&Stemmer::create(algorithm).stem(&word)),
            (Some(algorithm), _) => Stemmer::create(algorithm).stem(&word).into_owned(),
        }
    }
}

/// Korean joins particles and endings to a word, and the stemmers have no rules for it.
pub(crate) fn without_korean_ending(word: &str) -> &str {
    const ENDINGS: &str = "되었습니까 되었습니다 했습니까 했습니다 에서부터 에서는 으로는 에게는 까지는 부터는 인가요 입니까 입니다 \
        합니까 합니다 됩니까 됩니다 습니까 습니다 하나요 되나요 했나요 할까요 일까요 이에요 하는 되는 하려면 해야 하면 나요 까요 예요 해요 돼요 \
        에서 으로 에게 까지 부터 보다 마다 에는 이란 은 는 이 가 을 를 의 에 와 과 도 로 만";
    let endings = ENDINGS.split_whitespace();
    // One syllable can be a word that only looks like a particle.
    let mut stems = endings.filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| !stem.is_empty() || word.chars().count() > 1).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_name_does_not_change_a_questions_language() {
        for (text, code) in [
            ("Who wrote Die Leiden des jungen Werthers?", "en"),
            ("Who is 毛泽东?", "en"),
            ("Van Morrison albums", "en"),
            ("Wie hoch ist die Gebühr für einen Liegeplatz?", "de"),
            ("PostgreSQL 的复制如何工作？", "zh"),
            ("Какая длина у моста?", "ru"),
        ] {
            assert_eq!(Language::code_of(text), code, "{text}");
        }
    }

    #[test]
    fn a_text_is_english_unless_its_common_words_say_otherwise() {
        for (text, language) in [
            ("Die Miete wird am Ende eines Monats fällig.", Language::German),
            ("El alquiler se paga al final de cada mes.", Language::Spanish),
            ("Tiền thuê nhà được trả vào cuối tháng.", Language::Vietnamese),
            ("Giuseppe Verdi, Gioachino Rossini and Vincenzo Bellini", Language::English),
            ("12 14 16", Language::English),
        ] {
            assert_eq!(Language::of(text), language, "{text}");
        }
        assert!(LANGUAGES.iter().enumerate().all(|(at, own)| own.0 as usize == at));
    }
}

//! A report's fixed wording, in each language that has a file in `phrases/`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use serde::Deserialize;

macro_rules! files {
    ($($code:literal),*) => { [$(($code, include_str!(concat!("../phrases/", $code, ".toml")))),*] };
}

/// English is first.
static ALL: LazyLock<Vec<Phrases>> = LazyLock::new(|| {
    let files = files!("en", "de", "es", "fr", "it", "ja", "ko", "nl", "pt", "ru", "zh");
    files.map(|(code, text)| Phrases { code, ..toml::from_str(text).expect("a file of the program") }).into()
});

type Texts = BTreeMap<String, String>;

#[derive(Deserialize)]
pub(crate) struct Phrases {
    #[serde(skip)]
    pub code: &'static str,
    /// By which a request may name the language, in lower case.
    names: Vec<String>,
    /// Each `{}` takes a value, in order.
    phrases: Texts,
    /// These three replace English that is made elsewhere: headings by their words, and the rest by their codes.
    #[serde(default)]
    headings: Texts,
    #[serde(default)]
    notices: Texts,
    #[serde(default)]
    gaps: Texts,
}

impl Phrases {
    /// By a name or a tag, such as "German" or "de-CH". English for a language that has none.
    pub fn named(language: &str) -> &'static Self {
        let language = language.trim().to_lowercase();
        let tag = language.split(['-', '_']).next();
        let is_named =
            |own: &&Self| Some(own.code) == tag || own.names.iter().any(|name| language.contains(name));
        ALL.iter().find(is_named).unwrap_or(&ALL[0])
    }

    pub fn get(&self, key: &str) -> &str {
        self.phrases.get(key).map_or("", String::as_str)
    }

    pub fn fill(&self, key: &str, values: &[&dyn Display]) -> String {
        let mut pieces = self.get(key).split("{}");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.zip(values).fold(first, |text, (piece, value)| format!("{text}{value}{piece}"))
    }

    pub fn page(&self, page: u32) -> String {
        self.fill("page", &[&page])
    }

    pub fn heading<'a>(&'a self, heading: &'a str) -> &'a str {
        self.headings.get(heading).map_or(heading, String::as_str)
    }

    pub fn notice<'a>(&'a self, code: &str, in_english: &'a str) -> &'a str {
        self.notices.get(code).map_or(in_english, String::as_str)
    }

    /// Why a gap is open. None in English, where the gap's own message says more.
    pub fn gap(&self, code: &str) -> Option<&str> {
        self.gaps.get(code).or(self.gaps.get("other")).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use inquiro_text::Language;

    #[test]
    fn every_language_has_every_phrase_with_its_values() {
        let shape = |texts: &Texts| {
            Vec::from_iter(texts.iter().map(|(key, text)| (key.clone(), text.matches("{}").count())))
        };
        let replaced = |own: &Phrases| [&own.headings, &own.notices, &own.gaps].map(shape);
        for own in &ALL[1..] {
            assert_eq!(
                (shape(&own.phrases), replaced(own)),
                (shape(&ALL[0].phrases), replaced(&ALL[1])),
                "{}",
                own.code
            );
        }
    }

    #[test]
    fn a_language_is_known_by_its_name_or_its_words() {
        let named =
            ["German", "de-CH", "Deutsch", "Brazilian Portuguese", "简体中文", "Welsh", "plain English"];
        assert_eq!(named.map(|name| Phrases::named(name).code), ["de", "de", "de", "pt", "zh", "en", "en"]);
        for own in ALL.iter() {
            assert_eq!(Language::code_of(own.get("nothing_found")), own.code);
        }
    }
}

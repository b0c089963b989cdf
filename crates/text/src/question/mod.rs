//! What a question asks, and what it requires of the passage that answers it.

mod follow_up;
mod framing;
mod identifier;
mod period;
mod summary;

use std::sync::LazyLock;

use regex::Regex;

use crate::names::is_month;
use crate::{is_stop_word, one_line, pattern, plain_words};
pub use follow_up::{asks_for_rewrite, standing_alone};
use framing::Framing;
pub use identifier::Identifier;
pub use period::Period;
pub use summary::Summary;

/// Constraints are looked for in this much of a question, and this many of each kind are kept.
const READ_BYTES: usize = 4000;
const MAX_OF_A_KIND: usize = 8;

static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:^|[^\w"])"([^"]+)"|[“„«「]([^”“»」]+)[”“»」]"#));
static FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w./-]*\w\.[A-Za-z][A-Za-z0-9]{0,7}\b|\b\w+(?:[_/-]\w+)+"));
static LATEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:(?:latest|newest|most recent)(?: (?:release|version|edition))?|current (?:release|version|edition)|(?:neu|aktuell)e?ste[nrms]?|más reciente|últim[oa] (?:versión|edición)|последн\w+ верси\w+|mới nhất)\b|最新|최신",
    )
});
static WANTS_WITHDRAWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:withdrawn|rejected|superseded|obsolete|old|older|previous|former|earlier)\b")
});
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+(?:[&.'’-]\w+)*|&"));
static ALIAS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) ?\((?:(?:formerly|previously|also|now) (?:known as |called )?|a\.?k\.?a\.? )(?<name>[^()]+)\)",
    )
});
static LEGAL_FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:inc|ltd|limited|llc|llp|plc|gmbh|ag|s\.?a|n\.?v|co|corp|corporation|company)$")
});

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Name {
    pub written: String,
    /// Another that the question gives for the same thing.
    pub alias: Option<String>,
    /// It is written with "'s", so the answer is about what belongs to it.
    pub is_owner: bool,
}

impl Name {
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        [&self.written].into_iter().chain(&self.alias).map(String::as_str)
    }

    /// One word with a capital inside it, as in "NASA" or "JnJ".
    pub fn is_abbreviation(&self) -> bool {
        !self.written.contains(' ') && self.written.chars().skip(1).any(char::is_uppercase)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Question {
    /// Without the politeness and the instructions around it.
    pub core: String,
    /// Instructions and background, which may say where to look.
    pub asides: String,
    /// How the asker defines what they ask for.
    pub definitions: String,
    /// What stands in quotation marks, as plain words.
    pub phrases: Vec<String>,
    pub identifiers: Vec<Identifier>,
    /// For each mention of a file, what its name could be, longest first: a name may have spaces.
    pub files: Vec<Vec<String>>,
    pub names: Vec<Name>,
    pub period: Period,
    pub wants_latest: bool,
    pub wants_withdrawn: bool,
}

impl Question {
    pub fn read(text: &str) -> Self {
        let (head, tail) = text.split_at(text.floor_char_boundary(READ_BYTES));
        let Framing { core, asides, definitions } = if tail.is_empty() {
            Framing::of(head)
        } else {
            Framing { core: head.into(), ..Framing::default() }
        };
        let with_asides = format!("{core}\n{asides}");
        let identifiers: Vec<Identifier> = Identifier::all_in(&core).take(MAX_OF_A_KIND).collect();
        let keys = identifiers.iter().filter(|own| own.is_key);
        let without_keys = keys.fold(core.clone(), |rest, key| rest.replace(&key.written, ";"));
        let is_file = |quoted: &str| {
            FILE.find_iter(quoted).any(|file| file.end() == quoted.len() && file.as_str().contains('.'))
        };
        let phrases = QUOTED.captures_iter(&core).filter_map(|found| {
            Some(found.get(1).or(found.get(2))?.as_str()).filter(|own| !is_file(own)).map(plain_words)
        });
        let named = QUOTED.replace_all(&without_keys, ";");
        let period = Some(Period::of(&named)).filter(|period| !period.is_empty());
        Self {
            phrases: phrases.filter(|phrase| !phrase.is_empty()).take(MAX_OF_A_KIND).collect(),
            files: files(&with_asides),
            names: names(&named),
            period: period.unwrap_or_else(|| Period::of(&asides)),
            wants_latest: LATEST.is_match(&named),
            wants_withdrawn: WANTS_WITHDRAWN.is_match(&named),
            core: ALIAS.replace_all(&core, "").into_owned() + tail,
            identifiers,
            asides,
            definitions,
        }
    }

    /// `text` as it is searched for: a document does not call itself the latest for long, nor spell a year as the asker does.
    pub fn searchable(text: &str) -> String {
        let rest = one_line(&LATEST.replace_all(text, " "));
        Period::spelled_out(if rest.contains(char::is_alphanumeric) { &rest } else { text })
    }

    pub fn has_its_phrases(&self, text: &str) -> bool {
        if self.phrases.is_empty() {
            return true;
        }
        let words = format!(" {} ", plain_words(text));
        // Scripts without spaces have no word boundaries to respect.
        let has = |phrase: &String| match phrase.contains(crate::is_unspaced) {
            true => words.contains(phrase),
            false => words.contains(&format!(" {phrase} ")),
        };
        self.phrases.iter().all(has)
    }
}

fn files(text: &str) -> Vec<Vec<String>> {
    let names = |file: regex::Match| {
        let before =
            text[..file.start()].rmatch_indices([' ', '"', '“', '\'', '`']).map(|(at, gap)| at + gap.len());
        let starts = before.chain([0]).take(if file.as_str().contains('.') { MAX_OF_A_KIND } else { 0 });
        let mut names: Vec<String> = [file.start()]
            .into_iter()
            .chain(starts)
            .map(|start| text[start..file.end()].to_owned())
            .collect();
        names.reverse();
        names
    };
    FILE.find_iter(text).take(MAX_OF_A_KIND).map(names).collect()
}

/// Whether `word` says what kind of company a name is, and is no part of what people call it.
pub fn is_legal_form(word: &str) -> bool {
    LEGAL_FORM.is_match(word)
}

/// Runs of words with a capital in them. A run ends at a period, and at an "'s".
fn names(question: &str) -> Vec<Name> {
    let alias = ALIAS.captures(question).map(|found| (found.get_match().start(), found["name"].to_owned()));
    let (mut names, mut last_end) = (Vec::<Name>::new(), 0);
    for found in WORD.find_iter(question) {
        let (word, before) = (found.as_str(), &question[..found.start()]);
        let bare = word.trim_end_matches("'s").trim_end_matches("’s");
        let is_owner =
            bare != word || question[found.end()..].starts_with(['\'', '’']) && word.ends_with('s');
        let opens_sentence = before.trim_end().chars().next_back().is_none_or(|c| ".?!:".contains(c));
        let has_inner_capital = bare.chars().skip(1).any(char::is_uppercase);
        let goes_on = last_end > 0 && &question[last_end..found.start()] == " ";
        let is_name = match () {
            () if word == "&" => goes_on,
            () if ALIAS.find(question).is_some_and(|alias| alias.range().contains(&found.start())) => false,
            () if before.matches('`').count() % 2 == 1 || is_legal_form(bare) => false,
            () if !Period::of(bare).is_empty()
                || bare == "FY"
                || is_month(bare) && !goes_on
                || bare.chars().count() == 1 =>
            {
                false
            }
            () => {
                has_inner_capital
                    || bare.starts_with(char::is_uppercase)
                        && !is_stop_word(&bare.to_lowercase())
                        && (!opens_sentence || is_owner)
            }
        };
        if is_name {
            match names.last_mut().filter(|_| goes_on) {
                Some(name) => name.written = format!("{} {bare}", name.written),
                None => names.push(Name { written: bare.to_owned(), ..Name::default() }),
            }
        }
        if let Some(name) = names.last_mut().filter(|_| is_name) {
            name.is_owner = is_owner;
            name.alias = alias.clone().filter(|(at, _)| *at == found.end()).map(|(_, alias)| alias);
        }
        last_end = if is_name && !is_owner { found.end() } else { 0 };
    }
    let mut seen = std::collections::BTreeSet::new();
    names.retain(|name| seen.insert(name.written.clone()));
    names.truncate(MAX_OF_A_KIND);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_constraint_is_read() {
        let question = Question::read(
            "Did Alder & Birch Ltd (formerly Rowan) log “Gate 4 stuck” for 7Seas' Q2 FY21 TKT-2020 in the latest gate_log.csv?",
        );
        let names: Vec<&str> = question.names.iter().flat_map(Name::spellings).collect();
        assert_eq!(names, ["Alder & Birch", "7Seas"]);
        assert_eq!((question.period.years, question.period.quarters), ([2021].into(), [2].into()));
        assert_eq!(question.phrases, ["gate 4 stuck"]);
        assert!(question.files.concat().contains(&"gate_log.csv".into()) && question.wants_latest);
        assert_eq!(
            Vec::from_iter(question.identifiers.iter().filter(|own| own.is_key).map(|own| &own.number)),
            ["2020"]
        );
        assert_eq!(
            Question::read("Who runs Alder's (also called Rowan) yard?").names[0].alias.as_deref(),
            Some("Rowan")
        );
    }
}

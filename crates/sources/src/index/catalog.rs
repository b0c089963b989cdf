//! What each document of a collection is called, whose it is, and which period it covers.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use inquiro_documents::Metadata;
use inquiro_evidence::Source;
use inquiro_text::question::{Name, Period, is_legal_form};
use inquiro_text::{fold, plain_words};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::snapshot::Snapshot;

const NAMING_FIELDS: [&str; 8] =
    ["company", "organization", "organisation", "entity", "ticker", "product", "project", "customer"];
const PERIOD_FIELDS: [&str; 4] = ["year", "fiscal_year", "period", "quarter"];

pub struct Catalog {
    pub(super) entries: FxHashMap<u64, Entry>,
    /// Every entry's squeezed name, a line each, so that one pass finds a name. With where each line starts, and its key.
    names: (String, Vec<(usize, u64)>),
    /// The documents of each owner.
    pub(super) owners: BTreeMap<String, Vec<u64>>,
}

pub(super) struct Entry {
    /// Its title, its id and the metadata that names it.
    pub name: String,
    /// The same in plain words, with no spaces, since file names often have none.
    squeezed: String,
    id: String,
    /// The organisation that its title opens with, in plain words.
    pub owner: Option<String>,
    pub period: Period,
    pub published: Option<NaiveDate>,
    pub is_withdrawn: bool,
    pub passages: usize,
}

impl Catalog {
    pub fn new<'a>(
        snapshot: &Snapshot,
        documents: impl Iterator<Item = (u64, &'a Source, &'a Metadata)>,
    ) -> Self {
        let entry = |(key, source, metadata): (u64, &Source, &Metadata)| {
            let facts = snapshot.facts.get(&key).cloned().unwrap_or_default();
            let fields = |names: &[&str]| -> String {
                let values = names.iter().filter_map(|name| metadata.get(*name));
                values
                    .map(|value| format!("; {}", Value::as_str(value).map_or(value.to_string(), Into::into)))
                    .collect()
            };
            let id = source.document_id.as_deref().unwrap_or_default();
            // A generated id holds digits that could pass for a year or a number.
            let is_generated = id.len() > 11 && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            let own = format!("{}; {}", source.title, if is_generated { "" } else { id });
            let period = Some(Period::of(&(own.clone() + &fields(&PERIOD_FIELDS))))
                .filter(|own| !own.years.is_empty());
            let name = own + &fields(&NAMING_FIELDS);
            let entry = Entry {
                squeezed: plain_words(&name).replace(' ', ""),
                name,
                id: fold(id),
                owner: owner(&source.title),
                period: period.unwrap_or(facts.period),
                published: source.published,
                is_withdrawn: source.status.is_some(),
                passages: facts.passages,
            };
            (key, entry)
        };
        let entries: FxHashMap<u64, Entry> = documents.map(entry).collect();
        let (mut lines, mut starts, mut owners) = (String::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (key, entry) in &entries {
            starts.push((lines.len(), *key));
            lines.extend([&entry.squeezed, "\n"]);
            entry.owner.iter().for_each(|owner| owners.entry(owner.clone()).or_default().push(*key));
        }
        Self { entries, names: (lines, starts), owners }
    }

    /// `squeezed` is a name in plain words with no spaces.
    pub(super) fn called<'a>(&'a self, squeezed: &'a str) -> impl Iterator<Item = u64> {
        let (lines, starts) = &self.names;
        let found =
            memchr::memmem::find_iter(lines.as_bytes(), squeezed).take_while(|_| !squeezed.is_empty());
        let keys = found.map(|at| starts[starts.partition_point(|(start, _)| *start <= at) - 1].1);
        keys.filter(|key| self.entries[key].is_called(squeezed))
    }
}

/// The words before a legal form, or several with capitals before one without.
fn owner(title: &str) -> Option<String> {
    let mut words = title.split_whitespace().skip_while(|word| word.eq_ignore_ascii_case("the"));
    let mut run = Vec::new();
    loop {
        let word = words.next()?;
        let bare = word.trim_end_matches([',', '.', ':']);
        match () {
            () if is_legal_form(bare) && !run.is_empty() => break,
            () if word.starts_with(char::is_lowercase) && run.len() > 1 => break,
            () if word.starts_with(char::is_lowercase) || !Period::of(word).is_empty() => return None,
            () => run.push(bare),
        }
        if word.ends_with(',') && run.len() > 1 {
            break;
        }
    }
    Some(plain_words(&run.join(" "))).filter(|name| !name.is_empty())
}

impl Entry {
    /// The name must start and end where words of the entry do.
    fn is_called(&self, squeezed: &str) -> bool {
        let words = plain_words(&self.name);
        let bounds: Vec<usize> = words
            .split(' ')
            .scan(0, |end, word| Some(std::mem::replace(end, *end + word.len())))
            .chain([self.squeezed.len()])
            .collect();
        let is_bound =
            |at: usize| bounds.contains(&at) || self.squeezed[at..].starts_with(|c: char| c.is_ascii_digit());
        bounds.iter().any(|at| self.squeezed[*at..].starts_with(squeezed) && is_bound(at + squeezed.len()))
    }

    /// By its path, its name, or its name without the extension.
    pub fn is_file(&self, folded: &str) -> bool {
        let ends_path =
            |id: &str| id.strip_suffix(folded).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        // "Check-in" is a word, whatever a file is called.
        let is_no_word =
            folded.contains(|c: char| "._/".contains(c) || c.is_numeric()) || folded.matches('-').count() > 1;
        is_no_word
            && (ends_path(&self.id) || self.id.rsplit_once('.').is_some_and(|(stem, _)| ends_path(stem)))
    }

    /// What puts editions in order: the date, the year, and the numbers of a version.
    pub fn recency(&self) -> impl Ord + use<> {
        let title = self.name.split(';').next().unwrap_or_default();
        let numbers = title.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        let year = self.published.map(|date| chrono::Datelike::year(&date)).or(self
            .period
            .years
            .last()
            .map(|year| (*year).into()));
        let quarter = self.period.quarters.last().copied().unwrap_or(4);
        (year, self.published, quarter, numbers.collect::<Vec<u64>>())
    }
}

/// Tells of an owner whether `name` is made of the first letters of its words, as "JnJ" and "Amex" are.
pub(super) fn abbreviated_as(name: &Name) -> impl Fn(&str) -> bool + use<> {
    let letters =
        |keep: fn(&char) -> bool| name.written.chars().filter(keep).collect::<String>().to_lowercase();
    let spellings = [letters(|c| c.is_alphanumeric()), letters(|c| c.is_uppercase())];
    move |owner| {
        spellings.iter().filter(|short| short.chars().next() == owner.chars().next()).any(|short| {
            let words: Vec<&str> = owner.split(' ').collect();
            abbreviates(short, &words) && words.len() > 1
                || short.len() > 2 && words[0].starts_with(short.as_str())
        })
    }
}

/// Whether `short` is the start of each word in turn.
fn abbreviates(short: &str, words: &[&str]) -> bool {
    let Some((word, rest)) = words.split_first() else { return short.is_empty() };
    let shared = short.char_indices().zip(word.chars()).take(4).take_while(|((_, own), other)| own == other);
    shared.into_iter().any(|((at, c), _)| rest.len() < 8 && abbreviates(&short[at + c.len_utf8()..], rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_opens_with_an_owner_only_where_it_shows_where_the_name_ends() {
        for (title, name) in [
            ("THE ALDER COMPANY, Form 10-K", Some("alder")),
            ("ALDER & BIRCH, Form 8-K", Some("alder birch")),
            ("Alder Pumps annual report", Some("alder pumps")),
            ("Business travel policy", None),
            ("Annual Report 2020", None),
        ] {
            assert_eq!(owner(title).as_deref(), name, "{title}");
        }
        assert!(abbreviates("alpu", &["alder", "pumps"]) && !abbreviates("al", &["alder", "pumps"]));
    }
}
